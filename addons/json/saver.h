/* A save outlines the world's entities in an order that depends on their content (save_outline.c), writes
 * what each does not inherit (save_values.c), and then nests the results (save.c). It nests them last since
 * an entity gets an id only when a reference needs one. */
#ifndef COVEY_JSON_SAVER_H
#define COVEY_JSON_SAVER_H

#include "catalog.h"

typedef LIST(const cvy_type *) cvy_json_type_list;

typedef struct cvy_json_saver {
    const cvy_json_place *document;
    cvy_world *world;
    bool handles;
    cvy_json_catalog catalog;
    cvy_json_outline outline; /* it owns each node's name and JSON */
    LIST(cvy_json_id) by_index;
    cvy_json_id node;                    /* whose values are being written */
    cvy_json_type_list all_types, types; /* of the world; of that node, its base and its parent */
    LIST(char) ours;                     /* a value, with the numbers of nodes in its entity fields */
    LIST(char) theirs;                   /* the same for what the node inherits */
    LIST(bool) wanted;
    json_t *blobs;          /* from each handle's bytes to the blob's */
    json_t *id_counts;      /* how many ids each name has had */
    json_t *prefabs;        /* how many prefabs have each name */
    cvy_result hook_result; /* of the first save hook that failed, which was reported */
    bool out_of_memory;     /* once set, the JSON is incomplete */
} cvy_json_saver;

cvy_result cvy_json_save_outline(cvy_json_saver *self);

/* Zero for an entity that the scene leaves out. */
cvy_json_id cvy_json_node_of(const cvy_json_saver *self, cvy_entity entity);

/* "#" and the node's id, which it gets now if it has none. */
json_t *cvy_json_write_id(cvy_json_saver *self, cvy_json_id id);

/* Adds the node's "components", "enabled" and "pins" to its JSON. */
cvy_result cvy_json_save_entity(cvy_json_saver *self, cvy_json_id id);
cvy_result cvy_json_save_resources(cvy_json_saver *self, json_t *resources);

/* The blobs that the written values name, and those that these name. */
json_t *cvy_json_save_blobs(cvy_json_saver *self);

/* These take `value`, which may be null, and note a failure in `out_of_memory`. */
static inline void cvy_json_put(cvy_json_saver *self, json_t *object, const char *key, json_t *value)
{
    self->out_of_memory |= json_object_set_new_nocheck(object, key, value) != 0;
}

static inline void cvy_json_put_unless_empty(cvy_json_saver *self, json_t *object, const char *key,
                                             json_t *value)
{
    if (value && !json_object_size(value) && !json_array_size(value)) {
        json_decref(value);
    } else {
        cvy_json_put(self, object, key, value);
    }
}

#endif
