/* Copies an entity and its descendants, straight into their final tables. The copies of each original are
 * consecutive rows, so instances of one depth make long batches. */
#include "change/spawn.h"

#include "change/sparse.h"
#include "change/tree.h"

#include <covey/variants.h>

/* An entity of the prefab's tree. While its copies are made, its mark is its number, counted from one. */
typedef struct original {
    cvy_entity entity;
    cvy_table *to;
    size_t row;  /* of its first copy */
    size_t part; /* its place among the parts that were asked for, counted from one; or zero */
} original;

typedef struct cloning {
    cvy_store *store;
    size_t count;
    cvy_entity parent;   /* of the copy, or null */
    original *originals; /* parents first; they lie in the store's workspace */
    size_t original_count;
    size_t copy;            /* the one whose entity fields are being rewritten */
    cvy_component *lineage; /* null unless the copies are linked to their originals */
    const cvy_graft *graft;
} cloning;

static cvy_result plan_original(cloning *self, original *node)
{
    cvy_store *store = self->store;
    const cvy_table *from = cvy_table_of_record(store, cvy_record_of(&store->index, node->entity));
    node->to = cvy_table_without(store, from, CVY_CLEANUP, store->types.prefab);
    if (node->to && self->lineage && !cvy_table_has(node->to, self->lineage)) {
        node->to = cvy_table_toggle(store, node->to, self->lineage);
    }
    if (node->to && self->parent) {
        node->to = cvy_tree_joined_table(store, node->to, cvy_table_of_entity(store, self->parent));
    }
    if (!node->to) {
        return CVY_ERROR_MEMORY;
    }
    cvy_result result = CVY_OK;
    for (size_t i = 1; i < node->to->stored && !result; i++) {
        result = cvy_component_check_copy(&store->context, node->to->columns[i].component, "instantiate");
    }
    result = result ? result : cvy_table_expect(store, node->to, self->count);
    node->row = node->to->count + node->to->expected - self->count;
    return result;
}

/* Returns the marked original that is this entity, or null. */
static original *find_original(const cloning *self, cvy_entity entity)
{
    bool markable = (uint32_t)entity < self->store->workspace.marks.count;
    uint32_t mark = markable ? cvy_mark_get(self->store, entity) : 0;
    return mark && self->originals[mark - 1].entity == entity ? &self->originals[mark - 1] : NULL;
}

/* Tells each original which part it is. This comes before any table grows, since the list may lie in one. */
static cvy_result number_parts(const cloning *self, const cvy_prefab_parts *parts)
{
    cvy_store *store = self->store;
    for (size_t i = 0; i < self->original_count; i++) {
        cvy_mark_set(store, self->originals[i].entity, (uint32_t)i + 1);
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < parts->count && !result; i++) {
        original *node = find_original(self, parts->originals[i]);
        if (node && node != self->originals && !node->part) {
            node->part = i + 1;
        } else {
            result =
                cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                         "cannot instantiate " CVY_ENTITY_FORMAT ": parts[%zu], " CVY_ENTITY_FORMAT ", %s",
                         CVY_ENTITY_PARTS(self->originals->entity), i, CVY_ENTITY_PARTS(parts->originals[i]),
                         node && node->part ? "is listed twice" : "is not its descendant");
        }
    }
    for (size_t i = 0; i < self->original_count; i++) {
        cvy_mark_set(store, self->originals[i].entity, 0);
    }
    return result;
}

static cvy_result plan_cloning(cloning *self, const cvy_spawn_ids *roots, cvy_entity prefab)
{
    cvy_store *store = self->store;
    size_t size = 1;
    for (cvy_entity at = prefab; (at = cvy_tree_next(store, prefab, at, false));) {
        size++;
    }
    if (self->count > CVY_MAX_ENTITIES / size) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT,
                        "%zu copies of %zu entities would pass CVY_MAX_ENTITIES", self->count, size);
    }
    const size_t with_ids = roots->ids ? 1 + CVY_MIN(roots->parts.count, size - 1) : 0;
    cvy_result result = cvy_index_reserve(store, (size - with_ids) * self->count);
    if (result) {
        return result;
    }
    if (!CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, size * sizeof(original)) ||
        !cvy_store_reserve_marks(store)) {
        return cvy_fail_memory(&store->context, "instantiating");
    }
    self->originals = (original *)(void *)store->workspace.bytes.items;
    store->tables.reservation++;
    for (cvy_entity at = prefab; at; at = cvy_tree_next(store, prefab, at, false)) {
        self->originals[self->original_count++] = (original){.entity = at};
    }
    result = roots->parts.count ? number_parts(self, &roots->parts) : CVY_OK;
    for (size_t i = 0; i < self->original_count && !result; i++) {
        result = plan_original(self, &self->originals[i]);
    }
    if (!result && self->parent) {
        cvy_table *linked = cvy_tree_linked_table(store, self->parent);
        result = linked ? cvy_table_expect(store, linked, 1) : CVY_ERROR_MEMORY;
    }
    return result;
}

/* Returns null for the links or the lineage of an original that has none. */
static const void *original_value(const cloning *self, const original *node, const cvy_column *column)
{
    const cvy_cell cell = cvy_cell_find(self->store, node->entity, column->key);
    return cell.column ? cvy_cell_value(cell) : NULL;
}

static bool is_buffer_column(const cvy_column *column)
{
    return cvy_column_is_component(column) && column->component->type.item_size;
}

/* Frees the copied buffers of all that comes before this column of this original. */
static void undo_copies(const cloning *self, const original *failed, const cvy_column *failed_column)
{
    for (const original *node = self->originals; node <= failed; node++) {
        const cvy_column *end = node == failed ? failed_column : node->to->columns + node->to->stored;
        for (const cvy_column *column = node->to->columns + 1; column < end; column++) {
            if (is_buffer_column(column)) {
                cvy_values_drop(&self->store->context, &column->component->type,
                                cvy_column_at(column, node->row), self->count);
            }
        }
    }
}

static cvy_result copy_originals(const cloning *self)
{
    for (const original *node = self->originals; node < self->originals + self->original_count; node++) {
        for (const cvy_column *column = node->to->columns + 1; column < node->to->columns + node->to->stored;
             column++) {
            void *values = cvy_column_at(column, node->row);
            cvy_bytes_repeat(values, original_value(self, node, column), column->size, self->count);
            if (is_buffer_column(column) &&
                !cvy_values_separate(&self->store->context, &column->component->type, values, self->count,
                                     NULL, 0)) {
                undo_copies(self, node, column);
                return cvy_fail(&self->store->context, CVY_ERROR_MEMORY,
                                "out of memory while copying buffer %s", column->component->type.name);
            }
        }
    }
    return CVY_OK;
}

static cvy_entity map_into_copy(void *context, cvy_entity entity)
{
    const cloning *self = context;
    const original *node = find_original(self, entity);
    return node          ? cvy_table_entities(node->to)[node->row + self->copy]
           : self->graft ? self->graft->map(self->graft->argument, entity)
                         : entity;
}

static void link_copies(const cloning *self, const original *node, cvy_lineage *lineages)
{
    const cvy_entity *roots = cvy_table_entities(self->originals->to) + self->originals->row;
    for (size_t i = 0; i < self->count; i++) {
        const cvy_entity root = node == self->originals ? 0 : roots[i];
        lineages[i] = (cvy_lineage){node->entity, self->graft ? self->graft->root : root};
    }
}

static void finish_copies(cloning *self, const original *node)
{
    for (const cvy_column *column = node->to->columns + 1; column < node->to->columns + node->to->stored;
         column++) {
        const cvy_component *component = column->component;
        if (!cvy_column_is_component(column)) {
            continue;
        }
        if (component == self->lineage) {
            link_copies(self, node, cvy_column_at(column, node->row));
            continue;
        }
        if (component->type.copy) {
            cvy_values_separate(&self->store->context, &component->type, cvy_column_at(column, node->row),
                                self->count, original_value(self, node, column), 0);
        }
        for (self->copy = 0; component->has_entities && self->copy < self->count; self->copy++) {
            void *value = cvy_column_at(column, node->row + self->copy);
            if (component == self->store->types.links && node == self->originals) {
                cvy_links *links = value;
                links->parent = links->previous_sibling = links->next_sibling = 0;
            }
            cvy_values_map_entities(&component->type, value, 1, map_into_copy, self);
        }
    }
}

/* The original's place in a set whose values instances get, or CVY_NO_PLACE. A linked copy overrides nothing,
 * so it gets no pins. */
static size_t place_to_copy(const cloning *self, const cvy_sparse_set *set, const original *node)
{
    const cvy_type *type = &set->component->type;
    return cvy_type_is_local(type) || (self->lineage && type->key == cvy_key_of(CVY_TYPE(cvy_pins)))
               ? CVY_NO_PLACE
               : cvy_sparse_place(set, node->entity);
}

static cvy_result stage_sparse_copies(const cloning *self, const cvy_spawn_ids *roots, cvy_sparse_set *set)
{
    cvy_store *store = self->store;
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < self->original_count && !result; i++) {
        const size_t place = place_to_copy(self, set, &self->originals[i]);
        if (place != CVY_NO_PLACE) {
            result = cvy_component_check_copy(&store->context, set->component, "instantiate");
            result = result ? result
                            : cvy_sparse_stage(store, set, cvy_sparse_value(set, place), self->count, false);
        }
    }
    if (result || !set->staged) {
        return result;
    }
    result = cvy_sparse_expect(store, set, NULL, self->original_count * self->count);
    return result || !roots->ids
               ? result
               : cvy_sparse_expect(store, set, roots->ids, self->count + roots->parts.count);
}

/* Gives the copies their values of one sparse type. They have their ids by now. */
static void commit_sparse_copies(cloning *self, cvy_sparse_set *set)
{
    const cvy_type *type = &set->component->type;
    for (const original *node = self->originals; set->staged; node++) {
        const size_t place = place_to_copy(self, set, node);
        for (self->copy = 0; place != CVY_NO_PLACE && self->copy < self->count; self->copy++) {
            void *value = cvy_sparse_value(set, set->count);
            if (type->copy) {
                cvy_values_separate(&self->store->context, type, value, 1, cvy_sparse_value(set, place), 0);
            }
            cvy_values_map_entities(type, value, set->component->has_entities, map_into_copy, self);
            cvy_sparse_commit(self->store, set, cvy_table_entities(node->to)[node->row + self->copy],
                              node->to);
        }
    }
}

cvy_result cvy_spawn_copies(cvy_store *store, const cvy_spawn_ids *roots, cvy_entity prefab)
{
    const cvy_record *record = cvy_index_find(&store->index, prefab);
    if (!record || (cvy_table_of_record(store, record)->traits & CVY_TABLE_DESTROYED)) {
        return cvy_fail_entity(store, prefab, "instantiate", NULL);
    }
    if (cvy_is_elsewhere(store, prefab)) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                        "cannot instantiate " CVY_ENTITY_FORMAT
                        ": it is a stand-in or a ghost of an entity that is not in this world",
                        CVY_ENTITY_PARTS(prefab));
    }
    if (!roots->count) {
        return CVY_OK;
    }
    cloning self = {.store = store, .count = roots->count, .parent = roots->parent, .graft = roots->graft};
    CVY_ASSERT(!(self.parent || roots->parts.count) || self.count == 1);
    const bool links = self.graft || (store->types.has_relations &&
                                      cvy_cell_find(store, prefab, cvy_key_of(CVY_TYPE(cvy_lineage))).column);
    cvy_result result =
        links ? cvy_component_resolve(&store->types, CVY_TYPE(cvy_lineage), &self.lineage) : CVY_OK;
    result = result ? result : plan_cloning(&self, roots, prefab);
    for (size_t i = 0; i < store->sparse_sets.count && !result; i++) {
        result = stage_sparse_copies(&self, roots, store->sparse_sets.items[i]);
    }
    result = result ? result : copy_originals(&self);
    if (result) {
        cvy_sparse_unstage(store);
        return result;
    }
    CVY_ASSUME(self.originals);
    cvy_entity first_root = 0;
    for (size_t i = 0; i < self.original_count; i++) {
        const original *node = &self.originals[i];
        cvy_entity *copies = cvy_table_entities(node->to) + node->row;
        if ((!i || node->part) && roots->ids) {
            memcpy(copies, roots->ids + node->part, self.count * sizeof *copies);
        } else {
            cvy_index_take_many(store, copies, self.count);
        }
        if (node->part && roots->parts.out) {
            roots->parts.out[node->part - 1] = copies[0];
        }
        first_root = i ? first_root : copies[0];
        cvy_mark_set(store, node->entity, (uint32_t)i + 1);
    }
    for (size_t i = 0; i < self.original_count; i++) {
        finish_copies(&self, &self.originals[i]);
    }
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        commit_sparse_copies(&self, store->sparse_sets.items[i]);
    }
    for (size_t i = 0; i < self.original_count; i++) {
        cvy_mark_set(store, self.originals[i].entity, 0);
        CVY_ASSERT(self.originals[i].row == self.originals[i].to->count);
        cvy_commit_spawns(store, self.originals[i].to, self.count, true, i ? NULL : roots->out);
    }
    if (self.parent) {
        cvy_tree_adopt(store, self.parent, first_root);
    }
    return CVY_OK;
}
