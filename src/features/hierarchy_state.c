/* The hierarchy as a kind of state. Its links are components, which the tables hash, copy and save, so all
 * that is left to do here is to check that they form trees. */
#include "features/hierarchy.h"
#include "state/validate.h"

static bool neighbours_agree(const cvy_store *store, cvy_entity entity, const cvy_links *links)
{
    const cvy_links *parent = cvy_links_find(store, links->parent);
    const cvy_links *first = cvy_links_find(store, links->first_child);
    const cvy_links *last = cvy_links_find(store, links->last_child);
    const cvy_links *previous = cvy_links_find(store, links->previous_sibling);
    const cvy_links *next = cvy_links_find(store, links->next_sibling);
    if ((links->first_child || links->last_child) &&
        !(first && last && first->parent == entity && last->parent == entity && !first->previous_sibling &&
          !last->next_sibling)) {
        return false;
    }
    if (!parent) {
        return !links->parent && !links->previous_sibling && !links->next_sibling;
    }
    return (links->previous_sibling ? previous && previous->next_sibling == entity
                                    : parent->first_child == entity) &&
           (links->next_sibling ? next && next->previous_sibling == entity && next->parent == links->parent
                                : parent->last_child == entity);
}

/* Once neighbours agree, each entity has one way in, so a walk from a root ends and no two walks meet. What
 * none of them reaches hangs from a cycle. */
static bool links_are_sound(const cvy_state *state, cvy_flaw *flaw)
{
    const cvy_store *store = state->store;
    size_t linked = 0;
    size_t reached = 0;
    for (int walking = 0; walking < 2; walking++) {
        for (size_t id = 0; id < store->tables.count; id++) {
            const cvy_table *table = store->tables.items[id];
            const cvy_column *column = cvy_table_column(table, store->types.links->type.key);
            for (size_t row = 0; column && row < table->count; row++) {
                const cvy_links *links = cvy_column_at(column, row);
                cvy_entity entity = cvy_table_entities(table)[row];
                if (!walking && !neighbours_agree(store, entity, links)) {
                    return cvy_flaw_of_entity(flaw, entity,
                                              "disagrees with its parent, children or siblings");
                }
                linked += !walking;
                for (cvy_entity at = walking && !links->parent ? entity : 0; at;
                     at = cvy_tree_next(store, entity, at, false)) {
                    reached++;
                }
            }
        }
    }
    return linked == reached || cvy_flaw_found(flaw, "the parents or siblings of some entities form a cycle");
}

const cvy_state_kind cvy_hierarchy_kind = {.name = "link", .validate = links_are_sound};
