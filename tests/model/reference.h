/* A serial ECS that is small enough to be obviously right: an array of entities, changed one at a time. It
 * has no tables, ids or row order. Copying the struct is a snapshot. */
#ifndef COVEY_TESTS_MODEL_REFERENCE_H
#define COVEY_TESTS_MODEL_REFERENCE_H

#include <covey/covey.h>

enum {
    MOST_ENTITIES = 8192,
    MOST_ITEMS = 6,
    MOST_WATCHERS = 10,
    PREFAB_VALUE = 7,
    NOBODY = 0
};

/* One of each kind of component. Those up to ITEMS have data. */
typedef enum kind {
    PLAIN,
    OTHER,
    ALIGNED,
    SWITCHED,
    OWNING, /* this and the next have hooks */
    OTHER_OWNING,
    CLEANUP,
    ITEMS,
    TAG,
    DISABLED,
    KINDS
} kind;

/* How a thing stood at the last run of a system with a change filter. */
typedef struct sighting {
    uint16_t parent;
    bool matched; /* whatever its switch */
    bool had_read, parent_had_read;
} sighting;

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
    sighting seen[MOST_WATCHERS];
} thing;

/* A kind may also be a resource, which has nothing to do with the components of that kind. */
typedef struct resource {
    bool exists;
    uint32_t value; /* zero unless it exists */
} resource;

typedef struct reference {
    uint64_t clock;
    resource resources[KINDS];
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
    CLONE, /* a SPAWN from the prefab, which gives OTHER the value PREFAB_VALUE */
    SET_RESOURCE,
    REMOVE_RESOURCE,
    VERBS
} verb;

typedef struct action {
    verb verb;
    kind kind;
    uint32_t value;
    int subject, object; /* the object of ATTACH and AIM; of SPAWN, the new thing's target */
    bool joins_previous; /* the two are one command, on a list of things or a whole query */
    bool is_child;       /* a SPAWN or CLONE of one thing, whose object is its parent too */
} action;

static inline bool gives_birth(action act)
{
    return act.verb == SPAWN || act.verb == CLONE;
}

/* A thing that a SPAWN can bring to life. */
int reference_conceive(reference *model, uint64_t label, int frame);

/* Whether the action names a thing that is dead, or asks of a lingering one what it cannot do. */
bool reference_refuses(const reference *model, action action);

/* What the direct call would return. */
cvy_result reference_apply(reference *model, action action);

/* Copies a tree, parents first and children in order, and returns the copy of its root. */
int reference_instantiate(reference *model, int root, int frame);

/* Whether the query that asks only for `over` matches the thing. */
bool reference_selects(const thing *it, kind over);

/* Takes what `over` selects, with its descendants, to another world and back. The originals end if they are
 * `moved_out`; cleanup components stay behind if either trip is a copy. `arrivals` gets, for each thing, the
 * one that came back for it, or NOBODY. */
void reference_round_trip(reference *model, kind over, bool moved_out, bool moved_back, int frame,
                          int arrivals[MOST_ENTITIES]);

/* How many ancestors the thing has. */
int reference_depth(const reference *model, int subject);

/* The child after `previous`, or the first; NOBODY at the end. */
int reference_child(const reference *model, int parent, int previous);

#endif
