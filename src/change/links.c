/* Walks trees of entities, and edits their links. */
#include "change/links.h"

#include "change/journal.h"

cvy_entity cvy_tree_next(const cvy_store *store, cvy_entity root, cvy_entity at, bool skip_children)
{
    const cvy_links *links = cvy_links_find(store, at);
    if (links && links->first_child && !skip_children) {
        return links->first_child;
    }
    for (; links && at != root; at = links->parent, links = cvy_links_find(store, at)) {
        if (links->next_sibling) {
            return links->next_sibling;
        }
    }
    return 0;
}

/* Returns the links of an entity that has them, and counts them as written. */
static cvy_links *edit_links(cvy_store *store, cvy_entity entity)
{
    const cvy_record *record = cvy_record_of(&store->index, entity);
    cvy_table *table = cvy_table_of_record(store, record);
    cvy_cell cell = {table, cvy_table_column(table, store->types.links->type.key), record->row};
    CVY_ASSUME(cell.column);
    cvy_cell_stamp(store, cell);
    return cvy_cell_value(cell);
}

void cvy_tree_detach(cvy_store *store, cvy_entity child)
{
    const cvy_links *found = cvy_links_find(store, child);
    if (!found || !cvy_links_find(store, found->parent)) {
        return;
    }
    cvy_links *links = edit_links(store, child);
    cvy_links *parent = edit_links(store, links->parent);
    *(links->previous_sibling ? &edit_links(store, links->previous_sibling)->next_sibling
                              : &parent->first_child) = links->next_sibling;
    *(links->next_sibling ? &edit_links(store, links->next_sibling)->previous_sibling : &parent->last_child) =
        links->previous_sibling;
    links->parent = links->previous_sibling = links->next_sibling = 0;
    cvy_journal_reparented(store, child);
}

void cvy_tree_link(cvy_store *store, cvy_entity child, cvy_entity parent)
{
    cvy_links *links = edit_links(store, child);
    cvy_links *above = edit_links(store, parent);
    CVY_ASSERT(!links->parent && !links->previous_sibling && !links->next_sibling);
    links->parent = parent;
    links->previous_sibling = above->last_child;
    *(above->last_child ? &edit_links(store, above->last_child)->next_sibling : &above->first_child) = child;
    above->last_child = child;
    cvy_journal_reparented(store, child);
}
