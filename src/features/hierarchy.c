/* Gives an entity a parent: both get links, and the child's tree gets the parent's inherited tags. */
#include "features/hierarchy.h"

#include "change/commit.h"

/* Climbs from `entity` for no more steps than the tree has entities, so that building a deep tree from
 * either end takes linear time. */
static bool tree_contains(const cvy_store *store, cvy_entity root, cvy_entity entity)
{
    for (cvy_entity budget = root; budget && entity; budget = cvy_tree_next(store, root, budget, false)) {
        if (entity == root) {
            return true;
        }
        const cvy_links *links = cvy_links_find(store, entity);
        entity = links ? links->parent : 0;
    }
    return false;
}

/* The table with links, and with the inherited tags of `parent`. */
static cvy_table *joined_table(cvy_store *store, cvy_table *table, const cvy_table *parent)
{
    if (!(table->traits & CVY_TABLE_LINKS)) {
        table = cvy_table_toggle(store, table, store->types.links);
    }
    for (size_t i = parent->stored; table && i < parent->column_count; i++) {
        cvy_component *tag = parent->columns[i].component;
        if ((tag->type.kind & CVY_INHERITED) && !cvy_table_has(table, tag)) {
            table = cvy_table_toggle(store, table, tag);
        }
    }
    return table;
}

/* Reserves for the entity's move to its joined table, or makes that move. */
static cvy_result join_entity(cvy_store *store, cvy_entity entity, const cvy_table *parent, bool reserving)
{
    cvy_table *from = cvy_table_of_record(store, cvy_record_of(&store->index, entity));
    cvy_table *to = joined_table(store, from, parent);
    if (!to || to == from) {
        return to ? CVY_OK : CVY_ERROR_MEMORY;
    }
    if (reserving) {
        return cvy_table_expect(store, to, 1);
    }
    cvy_commit_entity(store, entity, to, CVY_NOTHING_COPIED);
    return CVY_OK;
}

static bool passes_on_tags(const cvy_table *parent)
{
    for (size_t i = parent->stored; i < parent->column_count; i++) {
        if (parent->columns[i].component->type.kind & CVY_INHERITED) {
            return true;
        }
    }
    return false;
}

static cvy_result join_family(cvy_store *store, cvy_entity child, cvy_entity parent, bool reserving)
{
    const cvy_table *table = cvy_table_of_record(store, cvy_record_of(&store->index, parent));
    bool child_only = !passes_on_tags(table);
    cvy_result result = join_entity(store, parent, table, reserving);
    for (cvy_entity at = child; at && !result; at = cvy_tree_next(store, child, at, child_only)) {
        result = join_entity(store, at, table, reserving);
    }
    return result;
}

static bool can_have_links(const cvy_store *store, cvy_entity entity)
{
    const cvy_record *record = cvy_index_find(&store->index, entity);
    return record && cvy_table_accepts(cvy_table_of_record(store, record), &store->types.links->type);
}

cvy_result cvy_tree_attach(cvy_store *store, cvy_entity child, cvy_entity parent)
{
    if (!can_have_links(store, child)) {
        return cvy_fail_entity(store, child, "set the parent of", NULL);
    }
    if (!parent) {
        cvy_tree_detach(store, child);
        return CVY_OK;
    }
    if (!can_have_links(store, parent)) {
        return cvy_fail_entity(store, parent, "give a child to", NULL);
    }
    if (tree_contains(store, child, parent)) {
        return cvy_fail(&store->context, CVY_ERROR_CYCLE,
                        "making " CVY_ENTITY_FORMAT " a child of " CVY_ENTITY_FORMAT
                        " would form a cycle: it would be its own ancestor",
                        CVY_ENTITY_PARTS(child), CVY_ENTITY_PARTS(parent));
    }
    store->tables.reservation++;
    cvy_result result = join_family(store, child, parent, true);
    if (result) {
        return result;
    }
    join_family(store, child, parent, false);
    cvy_tree_detach(store, child);
    cvy_tree_link(store, child, parent);
    return CVY_OK;
}
