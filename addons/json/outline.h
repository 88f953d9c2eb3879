/* The entities of a scene as a forest of numbered nodes, with their names and what each is a copy of. The
 * loader makes it from JSON and the saver from a world, and both find references in it. So the saver can test
 * that a name which it writes will lead back to the entity that it means. */
#ifndef COVEY_JSON_OUTLINE_H
#define COVEY_JSON_OUTLINE_H

#include "errors.h"

#include <stdlib.h>

#define LIST(T)                                                                                              \
    struct {                                                                                                 \
        T *items;                                                                                            \
        size_t count, capacity;                                                                              \
    }

/* Makes room for `wanted` items in all, or gives false. New room is zero. */
#define RESERVE(list, wanted)                                                                                \
    ((wanted) <= (list)->capacity ||                                                                         \
     cvy_json_grow((void *)&(list)->items, &(list)->capacity, wanted, sizeof *(list)->items))
#define PUSH(list, item) (RESERVE(list, (list)->count + 1) && ((list)->items[(list)->count++] = (item), true))
bool cvy_json_grow(void *items, size_t *capacity, size_t wanted, size_t size);

/* A node's number. Zero is none. */
typedef uint32_t cvy_json_id;

typedef enum cvy_json_progress {
    NOT_BEGUN,
    BEGUN,
    DONE
} cvy_json_progress;

typedef struct cvy_json_node {
    cvy_entity entity;
    json_t *json;    /* what the file says of it; null for a part of which it says nothing */
    json_t *name;    /* a text, or null */
    const char *key; /* of a part, in its parent's "parts" */
    uint32_t place;  /* of any other, in its array */
    cvy_json_id parent, first_child, last_child, next_sibling;
    cvy_json_id top;        /* the root of its tree */
    uint32_t ordinal, size; /* its number within that tree; in the root, the nodes of the tree */
    cvy_json_id base, root; /* as in cvy_lineage */
    uint32_t copies;        /* in the root of a copy: where its entries in the outline's `copies` begin */
    uint16_t depth;         /* one in a root */
    uint16_t height;  /* in a root: the longest way down through children and the prefabs that they copy */
    uint8_t progress; /* of a tree, since a base is dealt with before all that derive from it */
    bool has_own_name, is_prefab, is_base;
} cvy_json_node;

typedef struct cvy_json_outline {
    LIST(cvy_json_node) nodes;
    LIST(cvy_json_id) copies; /* for each instance, the copy of each node of its prefab, by ordinal */
    json_t *ids;              /* from each id to its node */
    json_t *names;            /* from a scope and a name to a node; made when first needed */
    LIST(char) key;
} cvy_json_outline;

bool cvy_json_outline_init(cvy_json_outline *self);
void cvy_json_outline_release(cvy_json_outline *self);

/* Adds a last child, or a root. It may move the nodes. Zero if memory runs out. */
cvy_json_id cvy_json_add_node(cvy_json_outline *self, cvy_json_id parent);

/* False if a copy of `base` at this node would nest deeper than CVY_JSON_MAX_DEPTH. */
static inline bool cvy_json_copy_fits(const cvy_json_outline *self, cvy_json_id node, cvy_json_id base)
{
    return self->nodes.items[node].depth + self->nodes.items[base].height <= CVY_JSON_MAX_DEPTH;
}

/* Makes a node the root of a copy of the tree `base`. False if memory runs out. */
bool cvy_json_begin_copy(cvy_json_outline *self, cvy_json_id node, cvy_json_id base);

/* Makes a node the copy of `base`, which is a child of its parent's base. */
void cvy_json_continue_copy(cvy_json_outline *self, cvy_json_id node, cvy_json_id base);

/* What a reference to `target` becomes when `node` inherits it: the copy of the target if that lies in the
 * prefab, or zero if that copy was removed, and otherwise the target itself. */
cvy_json_id cvy_json_counterpart(const cvy_json_outline *self, cvy_json_id node, cvy_json_id target);

/* Finds a name, a path or an #id that `from`, which may be zero, refers to. With a null place, it reports
 * nothing. */
cvy_result cvy_json_resolve(cvy_json_outline *self, const cvy_json_place *place, cvy_json_id from,
                            const char *text, cvy_json_id *found);

#endif
