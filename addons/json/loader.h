/* A load has three stages, and only the last touches the user's world.
 *
 *   load_outline.c   makes a node for each entity, the parts of instances included;
 *   load_values.c    spawns each node in the catalog's private world, straight into its table;
 *   load.c           moves them all into the user's world, with the resources, or else none.
 *
 * A reference may point forwards, so an entity field holds a node's number until all have been spawned. */
#ifndef COVEY_JSON_LOADER_H
#define COVEY_JSON_LOADER_H

#include "catalog.h"

/* The keys of an entity. */
enum {
    KEY_NAME,
    KEY_COMPONENTS,
    KEY_PREFAB,
    KEY_CHILDREN,
    KEY_PARTS,
    KEY_ID,
    KEY_ENABLED,
    KEY_PINS,
    ENTITY_KEYS
};
extern const char *const cvy_json_entity_keys[ENTITY_KEYS + 1];

/* A component with entity fields. */
typedef struct cvy_json_holder {
    cvy_entity entity;
    const cvy_json_type *type;
} cvy_json_holder;

typedef struct cvy_json_loader {
    const cvy_json_place *document;
    cvy_json_catalog catalog;
    cvy_json_outline outline;
    json_t *prefabs;         /* from the name of each prefab to its node; zero if several have it */
    LIST(cvy_json_id) order; /* the roots, each after the prefabs that it uses */
    size_t value_bytes;

    /* The draft: the values of the entity that is spawned next, or at last the resources. The loader owns
     * them until a world takes them. */
    LIST(cvy_json_type *) draft;
    uint64_t draft_number;
    cvy_json_id node;
    LIST(cvy_pin_keys) pins;

    LIST(cvy_value) values;
    LIST(char) inherited; /* what a component held before the file's overrides */
    LIST(cvy_json_holder) holders;
} cvy_json_loader;

/* Where a node lies within the place of its parent, or for a root within the document. */
#define NODE_PLACE(outer_, node)                                                                             \
    (&(const cvy_json_place){.outer = MEMBER(outer_, cvy_json_list_key(node)),                               \
                             .key = (node)->key,                                                             \
                             .index = (node)->place,                                                         \
                             .entity = json_string_value((node)->name)})
static inline const char *cvy_json_list_key(const cvy_json_node *node)
{
    return node->root ? "parts" : node->parent ? "children" : node->is_prefab ? "prefabs" : "entities";
}

/* Either array may be null. */
cvy_result cvy_json_load_outline(cvy_json_loader *self, const json_t *prefabs, const json_t *entities);

/* Spawns every node, and then turns the numbers in their entity fields into handles. */
cvy_result cvy_json_spawn_nodes(cvy_json_loader *self);

/* Makes the draft hold the resources. */
cvy_result cvy_json_draft_resources(cvy_json_loader *self, const json_t *resources);

/* Empties the draft, and destroys the values that are still present in it. */
void cvy_json_drop_draft(cvy_json_loader *self);

/* A cvy_json_map from a node's number to its entity. Its context is the loader. */
cvy_entity cvy_json_entity_of(void *context, cvy_entity number);

#endif
