/* Hashes tables chunk by chunk, and narrows a difference between two worlds down from chunk to entity and
 * component. */
#include "state/kinds/tables.h"

enum {
    HASHED_ROWS_PER_PART = 16384
};

static uint64_t hash_column(cvy_hasher *hasher, const cvy_table *table, const cvy_column *column, size_t row,
                            size_t count)
{
    const cvy_owned_values values = {&column->component->type, cvy_column_at(column, row),
                                     cvy_table_entities(table) + row, count};
    if (cvy_column_is_component(column)) {
        return cvy_hash_values(hasher, &values);
    }
    uint64_t salt = cvy_hash_word(values.type->key, CVY_SALT_SWITCH);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values.values[i] ? cvy_term_of_word(salt, values.owners[i], 0) : 0;
    }
    return sum;
}

static uint64_t hash_rows(cvy_hasher *hasher, const cvy_table *table, size_t begin, size_t end)
{
    uint64_t salt = cvy_hash_word(table->signature, CVY_SALT_ROW);
    uint64_t sum = 0;
    for (size_t row = begin; row < end; row++) {
        sum += cvy_term_of_word(salt, cvy_table_entities(table)[row], row);
    }
    for (size_t i = 1; begin < end && i < table->stored; i++) {
        sum += hash_column(hasher, table, &table->columns[i], begin, end - begin);
    }
    return sum;
}

/* The terms of one chunk, which may have no rows: their order, values and switches. */
static uint64_t hash_chunk(cvy_hasher *hasher, const cvy_table *table, size_t chunk)
{
    size_t begin = chunk * CVY_CHUNK_ROWS;
    return hash_rows(hasher, table, begin, CVY_MIN(begin + CVY_CHUNK_ROWS, table->count));
}

typedef struct table_sum {
    cvy_store *store;
    const cvy_table *table;
    size_t chunks, parts;
    _Atomic uint64_t sum; /* relaxed: the join of the spread orders it */
} table_sum;

static uint64_t hash_chunks(cvy_hasher *hasher, const cvy_table *table, size_t begin, size_t end)
{
    uint64_t sum = 0;
    for (size_t chunk = begin; chunk < end; chunk++) {
        sum += hash_chunk(hasher, table, chunk);
    }
    return sum;
}

static void hash_part_of_table(void *context, size_t part)
{
    table_sum *self = context;
    uint64_t sum = hash_chunks(&(cvy_hasher){.store = self->store}, self->table,
                               cvy_part_begin(self->chunks, self->parts, part),
                               cvy_part_begin(self->chunks, self->parts, part + 1));
    atomic_fetch_add_explicit(&self->sum, sum, memory_order_relaxed);
}

/* Save hooks run only on the calling thread. */
static uint64_t hash_table(cvy_hasher *hasher, const cvy_table *table)
{
    size_t chunks = cvy_divide_up(table->count, CVY_CHUNK_ROWS);
    for (size_t i = 1; i < table->stored; i++) {
        if (cvy_type_hashes_by_hook(&table->columns[i].component->type)) {
            return hash_chunks(hasher, table, 0, chunks);
        }
    }
    cvy_executor *executor = &hasher->store->context.executor;
    table_sum self = {hasher->store, table, chunks,
                      cvy_count_parts(executor, chunks, HASHED_ROWS_PER_PART / CVY_CHUNK_ROWS), 0};
    cvy_spread(executor, NULL, self.parts, hash_part_of_table, &self);
    return atomic_load_explicit(&self.sum, memory_order_relaxed);
}

uint64_t cvy_tables_hash(cvy_state *state, cvy_hasher *hasher)
{
    const cvy_tables *tables = &state->store->tables;
    uint64_t sum = 0;
    for (size_t i = 0; i < tables->count; i++) {
        sum += tables->items[i]->count ? hash_table(hasher, tables->items[i]) : 0;
    }
    return sum;
}

uint64_t cvy_tables_hash_type(cvy_state *state, cvy_hasher *hasher, const cvy_component *component)
{
    const cvy_store *store = state->store;
    const uint64_t key = component->type.key;
    uint64_t sum = 0;
    for (size_t i = 0; i < store->tables.count; i++) {
        const cvy_table *table = store->tables.items[i];
        const cvy_column *column = table->count ? cvy_table_column(table, key) : NULL;
        if (column) {
            const cvy_column *switches = cvy_table_column(table, cvy_switch_key(key));
            sum += cvy_hash_presence(key, cvy_table_entities(table), table->count);
            sum += column->size ? hash_column(hasher, table, column, 0, table->count) : 0;
            sum += switches ? hash_column(hasher, table, switches, 0, table->count) : 0;
        }
    }
    return sum;
}

static bool component_differs(cvy_comparison *self, cvy_entity entity, const cvy_type *type)
{
    cvy_value_pair pair = {.owner = entity};
    bool off[2];
    for (size_t side = 0; side < 2; side++) {
        cvy_cell cell = cvy_cell_find(self->sides[side].store, entity, type->key);
        if (!cell.column) {
            cvy_diff_name_place(self, entity, type);
            return cvy_diff_say_either(self->out, side, "present", "absent");
        }
        pair.types[side] = &cell.column->component->type;
        pair.values[side] = cell.column->size ? cvy_cell_value(cell) : NULL;
        cell.column = cvy_table_column(cell.table, cvy_switch_key(type->key));
        off[side] = cell.column && *(const char *)cvy_cell_value(cell);
    }
    if (off[0] != off[1]) {
        cvy_diff_name_place(self, entity, type);
        return cvy_diff_say_either(self->out, off[0], "off", "on");
    }
    return cvy_values_differ(self, &pair);
}

/* Goes through the components of both sides, and describes the first by name that differs. */
static bool entity_differs(cvy_comparison *self, cvy_entity entity)
{
    const cvy_record *records[2];
    for (size_t side = 0; side < 2; side++) {
        records[side] = cvy_index_find(&self->sides[side].store->index, entity);
        if (!records[side]) {
            cvy_diff_name_place(self, entity, NULL);
            return cvy_diff_say_either(self->out, side, "alive", "not");
        }
    }
    const char *found = NULL;
    for (size_t side = 0; side < 2; side++) {
        const cvy_table *table = cvy_table_of_record(self->sides[side].store, records[side]);
        for (size_t i = 1; i < table->column_count; i++) {
            const cvy_type *type = &table->columns[i].component->type;
            if ((!found || strcmp(type->name, found) < 0) && component_differs(self, entity, type)) {
                found = type->name;
            }
        }
    }
    return found != NULL;
}

/* `lowest` is the lowest id that is known to differ, and which the description is about. */
static void compare_table(cvy_comparison *self, size_t side, const cvy_table *table, size_t *lowest)
{
    const cvy_table *twin = cvy_map_find(&self->sides[!side].store->tables.by_signature, table->signature);
    for (size_t chunk = 0; chunk < cvy_divide_up(table->count, CVY_CHUNK_ROWS); chunk++) {
        if (twin &&
            hash_chunk(&self->sides[side], table, chunk) == hash_chunk(&self->sides[!side], twin, chunk)) {
            continue;
        }
        for (size_t row = chunk * CVY_CHUNK_ROWS; row < CVY_MIN((chunk + 1) * CVY_CHUNK_ROWS, table->count);
             row++) {
            cvy_entity entity = cvy_table_entities(table)[row];
            if ((uint32_t)entity < *lowest && entity_differs(self, entity)) {
                *lowest = (uint32_t)entity;
            }
        }
    }
}

bool cvy_tables_diff(cvy_state *const sides[2], cvy_comparison *self)
{
    size_t lowest = SIZE_MAX;
    for (size_t side = 0; side < 2; side++) {
        const cvy_tables *tables = &sides[side]->store->tables;
        for (size_t id = 0; id < tables->count; id++) {
            compare_table(self, side, tables->items[id], &lowest);
        }
    }
    return lowest != SIZE_MAX;
}
