/* Keeps the notes on uniform trees, and finds the tables of entities that join a tree. */
#include "change/tree.h"

enum {
    SHORTEST_NOTED_WALK = 16, /* so a world of small trees keeps no notes */
    LONGEST_CHECK = 64 /* of a tree that joins a noted one; a check that fails leaves no note to pay for it */
};

uint32_t cvy_tree_tag_bit(cvy_store *store, const cvy_component *tag)
{
    uint64_t *keys = store->uniform_trees.tag_keys;
    for (size_t i = 0; i < CVY_LENGTH(store->uniform_trees.tag_keys); i++) {
        if (!keys[i] || keys[i] == tag->type.key) {
            keys[i] = tag->type.key;
            return UINT32_C(1) << i;
        }
    }
    return 0;
}

bool cvy_tree_prepare_notes(cvy_store *store, size_t walked)
{
    return walked >= SHORTEST_NOTED_WALK &&
           CVY_EXTEND(&store->context.allocator, &store->uniform_trees, store->index.records.count);
}

void cvy_tree_note_uniform(cvy_store *store, cvy_entity root, uint32_t tags)
{
    CVY_ASSERT((uint32_t)root < store->uniform_trees.count);
    store->uniform_trees.items[(uint32_t)root] =
        (cvy_uniform_tree){(uint32_t)(root >> 32), cvy_tree_uniform_tags(store, root) | tags};
}

void cvy_tree_forget_uniform(cvy_store *store, cvy_entity entity, uint32_t tags)
{
    while (entity && (cvy_tree_uniform_tags(store, entity) & tags)) {
        store->uniform_trees.items[(uint32_t)entity].tags &= ~tags;
        const cvy_links *links = cvy_links_find(store, entity);
        entity = links ? links->parent : 0;
    }
}

cvy_table *cvy_tree_joined_table(cvy_store *store, cvy_table *table, const cvy_table *parent)
{
    if (!(table->traits & CVY_TABLE_LINKS)) {
        table = cvy_table_toggle(store, table, store->types.links);
    }
    for (size_t i = parent->stored; table && i < parent->column_count; i++) {
        cvy_component *tag = parent->columns[i].component;
        if (cvy_tree_passes_on(store, parent, tag) && !cvy_table_has(table, tag)) {
            table = cvy_table_toggle(store, table, tag);
        }
    }
    return table;
}

cvy_result cvy_tree_check_member(cvy_store *store, cvy_entity entity, const char *action)
{
    const cvy_table *table = cvy_table_of_entity(store, entity);
    return table && !(table->traits & CVY_TABLE_DESTROYED) ? CVY_OK
                                                           : cvy_fail_entity(store, entity, action, NULL);
}

cvy_table *cvy_tree_linked_table(cvy_store *store, cvy_entity entity)
{
    cvy_table *table = cvy_table_of_record(store, cvy_record_of(&store->index, entity));
    return table->traits & CVY_TABLE_LINKS ? table : cvy_table_toggle(store, table, store->types.links);
}

/* Returns those of the tags in which two tables agree. */
static uint32_t tags_in_agreement(const cvy_store *store, const cvy_table *a, const cvy_table *b,
                                  uint32_t tags)
{
    for (uint32_t left = a != b ? tags : 0; left; left &= left - 1) {
        const uint64_t key = store->uniform_trees.tag_keys[cvy_lowest_bit(left)];
        if (!cvy_table_column(a, key) != !cvy_table_column(b, key)) {
            tags &= ~(UINT32_C(1) << cvy_lowest_bit(left));
        }
    }
    return tags;
}

/* Notes a new child's tree for the tags in which its parent's tree stays uniform, and returns those. */
static uint32_t extend_notes(cvy_store *store, cvy_entity parent, cvy_entity child)
{
    const cvy_table *above = cvy_table_of_entity(store, parent);
    uint32_t tags = cvy_tree_uniform_tags(store, parent);
    cvy_entity checked[LONGEST_CHECK];
    size_t count = 0;
    for (cvy_entity at = child; at && tags;) {
        if (count == LONGEST_CHECK) {
            return 0;
        }
        checked[count++] = at;
        tags = tags_in_agreement(store, above, cvy_table_of_entity(store, at), tags);
        at = cvy_tree_next(store, child, at, !(tags & ~cvy_tree_uniform_tags(store, at)));
    }
    if (!tags || !cvy_tree_prepare_notes(store, SHORTEST_NOTED_WALK)) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        cvy_tree_note_uniform(store, checked[i], tags);
    }
    return tags;
}

void cvy_tree_adopt(cvy_store *store, cvy_entity parent, cvy_entity child)
{
    cvy_table *linked = cvy_tree_linked_table(store, parent);
    CVY_ASSUME(linked);
    if (linked != cvy_table_of_entity(store, parent)) {
        cvy_commit_entity(store, parent, linked, CVY_NOTHING_COPIED);
    }
    cvy_tree_forget_uniform(store, parent, ~extend_notes(store, parent, child));
    cvy_tree_link(store, child, parent);
}
