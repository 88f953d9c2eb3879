/* Parents and ordered children, kept in the built-in cvy_links component. Nothing here recurses. */
#ifndef COVEY_FEATURES_HIERARCHY_H
#define COVEY_FEATURES_HIERARCHY_H

#include "tables/store.h"

/* Null if the entity is dead or has no links. */
static inline const cvy_links *cvy_links_find(const cvy_store *store, cvy_entity entity)
{
    cvy_cell cell = cvy_cell_find(store, entity, store->types.links->type.key);
    return cell.column ? cvy_cell_value(cell) : NULL;
}

/* The entity after `at` in a walk of the tree under `root`, parents first; zero at its end. */
cvy_entity cvy_tree_next(const cvy_store *store, cvy_entity root, cvy_entity at, bool skip_children);

/* Takes a living entity out of its parent's children, if that parent still has any. */
void cvy_tree_detach(cvy_store *store, cvy_entity child);

/* cvy_set_parent. */
cvy_result cvy_tree_attach(cvy_store *store, cvy_entity child, cvy_entity parent);

#endif
