/* Parents and ordered children, which the built-in component cvy_links holds. This is the part that
 * structural changes need: walking a tree, and editing its links. Nothing here recurses or moves a row. */
#ifndef COVEY_CHANGE_LINKS_H
#define COVEY_CHANGE_LINKS_H

#include "tables/store.h"

/* Null if the entity is dead or has no links. */
static inline const cvy_links *cvy_links_find(const cvy_store *store, cvy_entity entity)
{
    cvy_cell cell = cvy_cell_find(store, entity, store->types.links->type.key);
    return cell.column ? cvy_cell_value(cell) : NULL;
}

/* The entity after `at` in a walk of the tree under `root`, parents first; zero at its end. */
cvy_entity cvy_tree_next(const cvy_store *store, cvy_entity root, cvy_entity at, bool skip_children);

/* Takes a living entity out of its parent's children, if that parent still has links. */
void cvy_tree_detach(cvy_store *store, cvy_entity child);

/* Makes a root the last child of `parent`. Both have links. */
void cvy_tree_link(cvy_store *store, cvy_entity child, cvy_entity parent);

#endif
