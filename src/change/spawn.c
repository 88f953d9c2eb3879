/* Spawns entities from lists of values. New rows are built past the end of their table, and only then
 * counted.
 */
#include "change/spawn.h"

#include "change/sparse.h"
#include "change/tree.h"

enum {
    SPAWNS_PER_PART = 16384
};

/* The table for a list of values, after checking their types. Null on failure, with the code in `result`. */
static cvy_table *table_of_values(cvy_store *store, const cvy_value *values, size_t count, cvy_result *result)
{
    store->workspace.components.count = 0;
    if ((count && !values) || count > CVY_MAX_TYPES) {
        *result = values ? cvy_fail(&store->context, CVY_ERROR_LIMIT,
                                    "%zu values are more than CVY_MAX_TYPES", count)
                         : cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "the values to spawn with are null");
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        cvy_change change = {.kind = CVY_CHANGE_ADD};
        *result = cvy_change_prepare(store, &change, values[i].type);
        if (*result) {
            return NULL;
        }
        if (cvy_value_has_unknown_bits(&values[i]) && !cvy_value_is_default(&values[i])) {
            *result =
                cvy_fail(&store->context, CVY_ERROR_ARGUMENT, CVY_UNKNOWN_VALUE_FORMAT, values[i].type->name);
            return NULL;
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (store->workspace.components.items[earlier] == change.component) {
                *result = cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "a spawn has %s twice",
                                   values[i].type->name);
                return NULL;
            }
        }
        if (!CVY_PUSH(&store->context.allocator, &store->workspace.components, change.component)) {
            *result = cvy_fail_memory(&store->context, "spawning");
            return NULL;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        store->workspace.components.items[kept] = store->workspace.components.items[i];
        kept += !cvy_type_is_sparse(values[i].type);
    }
    store->workspace.components.count = kept;
    cvy_table *table = cvy_table_of_list(store);
    *result = table ? CVY_OK : CVY_ERROR_MEMORY;
    return table;
}

/* The rows that one call spawns, past the end of their table. */
typedef struct new_rows {
    cvy_store *store;
    cvy_table *table;
    const cvy_value *values;
    size_t value_count;
    size_t count, parts;
    bool has_sparse; /* some value is of a sparse type, and goes to its set instead */
} new_rows;

static cvy_component *component_of_value(const new_rows *self, size_t value)
{
    return cvy_component_find(&self->store->types, cvy_key_of(self->values[value].type));
}

static const void *data_of_value(const new_rows *self, size_t value)
{
    return self->values[value].reserved ? component_of_value(self, value)->initial : self->values[value].data;
}

/* Null for a sparse type. */
static const cvy_column *column_of_value(const new_rows *self, size_t value)
{
    return cvy_table_column(self->table, cvy_key_of(self->values[value].type));
}

static size_t value_bytes(const new_rows *self, size_t value)
{
    return (self->values[value].is_array ? self->count : 1) * self->values[value].type->size;
}

static cvy_result check_new_values(const new_rows *self)
{
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < self->value_count && !result; i++) {
        const cvy_value *value = &self->values[i];
        const cvy_component *component = component_of_value(self, i);
        if (!value->data || !(component->owns || component->has_entities)) {
            continue;
        }
        if (!value->is_array && self->count > 1) {
            result = cvy_component_check_copy(&self->store->context, component,
                                              "spawn many entities from one value");
        }
        for (size_t at = 0; at < value_bytes(self, i) && !result; at += component->type.size) {
            result = cvy_value_check(&self->store->context, component, (const char *)value->data + at);
        }
    }
    return result;
}

/* True if the bytes of a value lie in the table, or in a set that the spawn may grow. */
static bool value_may_move(const new_rows *self, const void *data)
{
    bool moves = cvy_table_holds(self->table, data);
    for (size_t i = 0; self->has_sparse && !moves && i < self->value_count; i++) {
        const cvy_sparse_set *set = component_of_value(self, i)->set;
        moves = set && cvy_lies_in(data, set->values, set->count * set->component->type.size);
    }
    return moves;
}

/* Returns the room that a value needs if it, or the items of its buffers, may move; otherwise zero. Unless
 * `aside` is null, copies it there. */
static size_t set_value_aside(const new_rows *self, size_t index, char *aside)
{
    const cvy_value *value = &self->values[index];
    const cvy_type *type = value->type;
    const size_t size = value->data ? value_bytes(self, index) : 0;
    size_t room = cvy_round_up(size, CVY_VECTOR_ALIGNMENT);
    bool moves = value_may_move(self, value->data);
    if (aside) {
        memcpy(aside, value->data, size);
    }
    for (size_t at = 0; type->item_size && at < size; at += type->size) {
        const cvy_buffer *buffer = (const void *)((const char *)value->data + at);
        const char *items = cvy_buffer_items(type, buffer);
        if (buffer->spilled && value_may_move(self, items)) {
            const size_t bytes = (size_t)buffer->count * type->item_size;
            if (aside) {
                cvy_buffer_point(type, aside + at, memcpy(aside + room, items, bytes), buffer->spilled);
            }
            room += cvy_round_up(bytes, CVY_VECTOR_ALIGNMENT);
            moves = true;
        }
    }
    return moves ? room : 0;
}

/* Growing the table or a set moves its values, so what comes from there is copied aside first. */
static cvy_result stage_new_values(new_rows *self)
{
    cvy_store *store = self->store;
    size_t size = 0;
    for (size_t i = 0; i < self->value_count; i++) {
        size += set_value_aside(self, i, NULL);
    }
    if (!size) {
        return CVY_OK;
    }
    if (!CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, size) ||
        !CVY_RESERVE(&store->context.allocator, &store->workspace.values, self->value_count)) {
        return cvy_fail_memory(&store->context, "spawning");
    }
    char *at = store->workspace.bytes.items;
    for (size_t i = 0; i < self->value_count; i++) {
        store->workspace.values.items[i] = self->values[i];
        if (set_value_aside(self, i, NULL)) {
            store->workspace.values.items[i].data = at;
            at += set_value_aside(self, i, at);
        }
    }
    self->values = store->workspace.values.items;
    return CVY_OK;
}

static void fill_part_of_new_rows(void *context, size_t part)
{
    const new_rows *self = context;
    const cvy_table *table = self->table;
    size_t begin = cvy_part_begin(self->count, self->parts, part);
    size_t count = cvy_part_begin(self->count, self->parts, part + 1) - begin;
    for (size_t i = 0; i < self->value_count; i++) {
        const cvy_value *value = &self->values[i];
        const cvy_column *column = column_of_value(self, i);
        if (!column) {
            continue;
        }
        if (column->size && value->data && value->is_array) {
            memcpy(cvy_column_at(column, table->count + begin),
                   (const char *)value->data + begin * column->size, count * column->size);
        } else if (column->size) {
            cvy_bytes_repeat(cvy_column_at(column, table->count + begin), data_of_value(self, i),
                             column->size, count);
        }
        if (value->type->kind & CVY_ENABLEABLE) {
            memset(cvy_column_at(cvy_table_column(table, cvy_switch_key(column->key)), table->count + begin),
                   0, count);
        }
    }
}

/* Makes each new value independent of the one that was given. Buffers go first, since copying them can fail,
 * and a hook that has run cannot be undone. */
static cvy_result separate_new_values(const new_rows *self)
{
    cvy_store *store = self->store;
    size_t row = self->table->count;
    for (size_t i = 0; i < self->value_count; i++) {
        const cvy_type *type = self->values[i].type;
        if (type->item_size && column_of_value(self, i) &&
            !cvy_values_separate(&store->context, type, cvy_column_at(column_of_value(self, i), row),
                                 self->count, NULL, 0)) {
            for (size_t done = 0; done < i; done++) {
                if (self->values[done].type->item_size && column_of_value(self, done)) {
                    cvy_values_drop(&store->context, self->values[done].type,
                                    cvy_column_at(column_of_value(self, done), row), self->count);
                }
            }
            return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while copying buffer %s",
                            type->name);
        }
    }
    for (size_t i = 0; i < self->value_count; i++) {
        const cvy_value *value = &self->values[i];
        if (value->type->copy && value->data && !value->is_array) {
            /* The first entity adopts the value, and the rest copy that. */
            const cvy_sparse_set *set = component_of_value(self, i)->set;
            char *first =
                set ? cvy_sparse_value(set, set->count) : cvy_column_at(column_of_value(self, i), row);
            cvy_values_separate(&store->context, value->type, first + value->type->size, self->count - 1,
                                first, 0);
        }
    }
    return CVY_OK;
}

static cvy_result stage_sparse_values(const new_rows *self, const cvy_entity *ids)
{
    for (size_t i = 0; i < self->value_count; i++) {
        const cvy_value *value = &self->values[i];
        if (cvy_type_is_sparse(value->type)) {
            cvy_sparse_set *set = cvy_sparse_keep(self->store, component_of_value(self, i));
            if (!set || cvy_sparse_expect(self->store, set, ids, self->count) ||
                cvy_sparse_stage(self->store, set, data_of_value(self, i), self->count, value->is_array)) {
                return CVY_ERROR_MEMORY;
            }
        }
    }
    return CVY_OK;
}

/* The new rows are the last of their table by now. */
static void commit_sparse_values(const new_rows *self)
{
    const cvy_entity *end = cvy_table_entities(self->table) + self->table->count;
    for (size_t i = 0; i < self->value_count; i++) {
        cvy_sparse_set *set = component_of_value(self, i)->set;
        for (const cvy_entity *entity = end - self->count; set && entity < end; entity++) {
            cvy_sparse_commit(self->store, set, *entity, self->table);
        }
    }
}

static void drop_unused_values(const new_rows *self)
{
    for (size_t i = 0; i < self->value_count; i++) {
        const cvy_value *value = &self->values[i];
        if (value->type->destroy && value->data && !value->is_array) {
            cvy_values_drop(&self->store->context, value->type, (void *)value->data, 1);
        }
    }
}

/* Zeroes a new child's links, and makes room for its parent to get links too. That may move the values of
 * another table, so it comes after the child's values have been read. */
static cvy_result prepare_for_parent(const new_rows *self, cvy_entity parent)
{
    cvy_store *store = self->store;
    const cvy_column *links = cvy_table_column(self->table, store->types.links->type.key);
    CVY_ASSUME(links);
    memset(cvy_column_at(links, self->table->count), 0, links->size);
    cvy_table *linked = cvy_tree_linked_table(store, parent);
    return linked ? cvy_table_reserve(store, linked, linked->count + (size_t)1) : CVY_ERROR_MEMORY;
}

cvy_result cvy_spawn_rows(cvy_store *store, const cvy_spawn_ids *spawns, const cvy_value *values,
                          size_t value_count)
{
    cvy_result result = CVY_OK;
    cvy_table *table = table_of_values(store, values, value_count, &result);
    if (!table) {
        return result;
    }
    if (spawns->parent) {
        CVY_ASSERT(spawns->count == 1);
        table = cvy_tree_joined_table(store, table, cvy_table_of_entity(store, spawns->parent));
        if (!table) {
            return CVY_ERROR_MEMORY;
        }
    }
    new_rows self = {store, table, values, value_count, spawns->count, 1, false};
    for (size_t i = 0; i < value_count; i++) {
        self.has_sparse |= cvy_type_is_sparse(values[i].type);
    }
    if (!spawns->count) {
        drop_unused_values(&self);
        return CVY_OK;
    }
    result = spawns->ids ? CVY_OK : cvy_index_reserve(store, spawns->count);
    result = result ? result : check_new_values(&self);
    /* A parent may follow its first child into this table. */
    const size_t rows = table->count + spawns->count + (spawns->parent != 0);
    if (!result && (rows > table->capacity || self.has_sparse)) {
        result = stage_new_values(&self);
        result = result ? result : cvy_table_reserve(store, table, rows);
    }
    if (result) {
        return result;
    }
    self.parts = cvy_count_parts(&store->context.executor, spawns->count, SPAWNS_PER_PART);
    cvy_spread(&store->context.executor, NULL, self.parts, fill_part_of_new_rows, &self);
    result = self.has_sparse ? stage_sparse_values(&self, spawns->ids) : CVY_OK;
    result = result || !spawns->parent ? result : prepare_for_parent(&self, spawns->parent);
    if (!result && ((table->traits & CVY_TABLE_OWNS) || self.has_sparse)) {
        result = separate_new_values(&self);
    }
    if (result) {
        cvy_sparse_unstage(store);
        return result;
    }
    if (spawns->ids) {
        memcpy(cvy_table_entities(table) + table->count, spawns->ids, spawns->count * sizeof(cvy_entity));
    }
    cvy_commit_spawns(store, table, spawns->count, spawns->ids != NULL, spawns->out);
    if (self.has_sparse) {
        commit_sparse_values(&self);
    }
    if (spawns->parent) {
        cvy_tree_adopt(store, spawns->parent, cvy_table_entities(table)[table->count - 1]);
    }
    return CVY_OK;
}

const char *cvy_spawn_desc_read(cvy_spawn_desc *desc, const cvy_spawn_desc *given, size_t given_size)
{
    if (!given) {
        return "the descriptor of a spawn is null";
    }
    *desc = (cvy_spawn_desc){0};
    if (!cvy_descriptor_read(desc, offsetof(cvy_spawn_desc, reserved), given, given_size)) {
        return "the descriptor of a spawn sets a field that this version of Covey lacks";
    }
    if (desc->values && (desc->prefab || desc->part_count)) {
        return "an entity is spawned from a prefab and its parts or from values, but not from both";
    }
    if (desc->value_count && !desc->values) {
        return "the values to spawn with are null";
    }
    return desc->part_count && !desc->parts ? "the parts of the prefab to instantiate are null" : NULL;
}
