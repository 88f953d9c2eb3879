/* Gives an entity a parent: both get links, and the child's tree gets the parent's inherited tags. */
#include "features/hierarchy.h"

#include "change/tree.h"

static cvy_entity linked_parent_of(const cvy_store *store, cvy_entity entity)
{
    const cvy_links *links = cvy_links_find(store, entity);
    return links ? links->parent : 0;
}

/* Climbs from `entity` in search of `root`. It stops after as many steps as the tree has entities, so that
 * building a deep tree from either end takes linear time. It also stops where it meets the root's parent, or
 * where a climb from the root meets `entity`, so that a short move within a deep tree takes few steps. */
static bool tree_contains(const cvy_store *store, cvy_entity root, cvy_entity entity)
{
    const cvy_links *links = cvy_links_find(store, root);
    if (!links || !links->first_child) {
        return entity == root;
    }
    const cvy_entity old_parent = links->parent;
    cvy_entity above_root = old_parent;
    cvy_entity at = entity;
    for (cvy_entity budget = root; budget && at && at != old_parent && above_root != entity;
         budget = cvy_tree_next(store, root, budget, false)) {
        if (at == root) {
            return true;
        }
        at = linked_parent_of(store, at);
        above_root = at ? linked_parent_of(store, above_root) : 0;
    }
    return false;
}

/* A child's tree on its way to a new parent. */
typedef struct joining {
    cvy_store *store;
    cvy_entity child;
    const cvy_table *parent;
    bool inherits;     /* the parent has inherited tags, so the child's descendants are concerned too */
    uint32_t tag_bits; /* of those tags; zero if some tag has no bit */
    size_t walked;
} joining;

static joining begin_joining(cvy_store *store, cvy_entity child, const cvy_table *parent)
{
    joining self = {.store = store, .child = child, .parent = parent};
    for (size_t i = parent->stored; i < parent->column_count; i++) {
        const cvy_component *tag = parent->columns[i].component;
        if (cvy_tree_passes_on(store, parent, tag)) {
            const uint32_t bit = cvy_tree_tag_bit(store, tag);
            self.tag_bits = bit && (self.tag_bits || !self.inherits) ? self.tag_bits | bit : 0;
            self.inherits = true;
        }
    }
    return self;
}

/* Reserves the room for the moves of the child's tree, or makes those moves. */
static cvy_result join_tree(joining *self, bool reserving)
{
    cvy_store *store = self->store;
    const bool notes = !reserving && self->tag_bits && cvy_tree_prepare_notes(store, self->walked);
    for (cvy_entity at = self->child; at;) {
        cvy_table *from = cvy_table_of_record(store, cvy_record_of(&store->index, at));
        cvy_table *to = cvy_tree_joined_table(store, from, self->parent);
        if (!to || (reserving && to != from && cvy_table_expect(store, to, 1))) {
            return CVY_ERROR_MEMORY;
        }
        if (!reserving && to != from) {
            cvy_commit_entity(store, at, to, CVY_NOTHING_COPIED);
        }
        const bool is_done =
            to == from && self->tag_bits && !(self->tag_bits & ~cvy_tree_uniform_tags(store, at));
        if (notes) {
            cvy_tree_note_uniform(store, at, self->tag_bits);
        }
        self->walked++;
        at = self->inherits ? cvy_tree_next(store, self->child, at, is_done) : 0;
    }
    return CVY_OK;
}

cvy_result cvy_tree_attach(cvy_store *store, cvy_entity child, cvy_entity parent)
{
    cvy_result result = cvy_tree_check_member(store, child, "set the parent of");
    if (!result && !parent) {
        cvy_tree_detach(store, child);
        return CVY_OK;
    }
    result = result ? result : cvy_tree_check_member(store, parent, "give a child to");
    if (result) {
        return result;
    }
    if (tree_contains(store, child, parent)) {
        return cvy_fail(&store->context, CVY_ERROR_CYCLE,
                        "making " CVY_ENTITY_FORMAT " a child of " CVY_ENTITY_FORMAT
                        " would form a cycle: it would be its own ancestor",
                        CVY_ENTITY_PARTS(child), CVY_ENTITY_PARTS(parent));
    }
    const cvy_table *table = cvy_table_of_record(store, cvy_record_of(&store->index, parent));
    cvy_table *linked = cvy_tree_linked_table(store, parent);
    joining self = begin_joining(store, child, table);
    store->tables.reservation++;
    if (!linked || (linked != table && cvy_table_expect(store, linked, 1)) || join_tree(&self, true)) {
        return CVY_ERROR_MEMORY;
    }
    /* The parent moves before the child does, and row order shows that. */
    if (linked != table) {
        cvy_commit_entity(store, parent, linked, CVY_NOTHING_COPIED);
    }
    join_tree(&self, false);
    cvy_tree_detach(store, child);
    cvy_tree_adopt(store, parent, child);
    return CVY_OK;
}
