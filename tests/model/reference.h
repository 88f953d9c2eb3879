/* A serial ECS that is small enough to be obviously right: an array of entities, changed one at a time. It
 * has no tables, ids or row order. Copying the struct is a snapshot. */
#ifndef COVEY_TESTS_MODEL_REFERENCE_H
#define COVEY_TESTS_MODEL_REFERENCE_H

#include <covey/covey.h>

enum {
    MOST_ENTITIES = 8192,
    MOST_ITEMS = 6,
    NOBODY = 0
};

/* One of each kind of component. Those up to ITEMS have data. */
typedef enum kind {
    PLAIN,
    OTHER,
    ALIGNED,
    SWITCHED,
    OWNING,
    CLEANUP,
    ITEMS,
    TAG,
    DISABLED,
    KINDS
} kind;

typedef struct thing {
    bool alive, lingers, off;
    bool has[KINDS];
    uint32_t value[KINDS]; /* of ITEMS: their number */
    uint32_t items[MOST_ITEMS];
    uint64_t written[KINDS]; /* the model's clock at the last write */
    int target, parent;
    uint64_t attached; /* the clock when it got its parent: siblings are in this order */
    uint64_t label;    /* also in the real entity, so that the two can be paired */
    int born;          /* the frame */
    cvy_entity id;     /* once it has been paired */
} thing;

typedef struct reference {
    uint64_t clock;
    int count; /* things ever made; the first is NOBODY */
    thing things[MOST_ENTITIES];
} reference;

typedef enum verb {
    SET,
    ADD,
    REMOVE,
    APPEND,
    ENABLE,
    DISABLE,
    DESTROY,
    ATTACH,
    AIM,
    SPAWN,
    VERBS
} verb;

typedef struct action {
    verb verb;
    kind kind;
    uint32_t value;
    int subject, object; /* the object of ATTACH and AIM; of SPAWN, the new thing's target */
} action;

/* A thing that a SPAWN can bring to life. */
int reference_conceive(reference *model, uint64_t label, int frame);

/* What the direct call would return. */
cvy_result reference_apply(reference *model, action action);

/* Copies a tree, parents first and children in order, and returns the copy of its root. */
int reference_instantiate(reference *model, int root, int frame);

/* The child after `previous`, or the first; NOBODY at the end. */
int reference_child(const reference *model, int parent, int previous);

#endif
