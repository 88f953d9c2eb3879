/* Saves, loads and installs tables, and gathers all their operations as a kind of state.
 *
 * Systems, queries and snapshots point to a world's tables, so a load keeps those objects, and only exchanges
 * their memory for that of the loaded ones. */
#include "state/kinds/tables.h"

#include "change/commit.h"
#include "state/kinds/kinds.h"
#include "tables/renumber.h"

enum {
    LOADED_RECORDS_AHEAD = 16 /* how many rows before its use a record is prefetched */
};

static void mark_types_in_tables(const cvy_state *state, bool *used)
{
    for (size_t id = 0; id < state->store->tables.count; id++) {
        const cvy_table *table = state->store->tables.items[id];
        for (size_t i = 1; table->count && i < table->column_count; i++) {
            used[table->columns[i].component->id] = true;
        }
    }
}

/* New rows count as a write to every column, which hides whatever version the column had before. */
static void encode_versions(cvy_encoder *encoder, const cvy_table *table, const cvy_column *column)
{
    for (size_t row = 0; row < table->count; row += CVY_CHUNK_ROWS) {
        uint64_t written = cvy_stamp_version(cvy_table_stamp(table, column, row));
        uint64_t filled = cvy_stamp_version(cvy_table_stamp(table, table->columns, row));
        cvy_encode_u64(encoder, CVY_MAX(written, filled));
    }
}

/* Lists a table's components by key. Those with bytes are in that order already, and so are the tags. */
static uint32_t list_components_by_key(const cvy_table *table, cvy_component **components)
{
    uint32_t count = 0;
    const cvy_column *columns = table->columns;
    for (size_t stored = 1, tag = table->stored; stored < table->stored || tag < table->column_count;) {
        const bool takes_tag =
            stored == table->stored || (tag < table->column_count && columns[tag].key < columns[stored].key);
        const cvy_column *column = &columns[takes_tag ? tag++ : stored++];
        if (cvy_column_is_component(column)) {
            components[count++] = column->component;
        }
    }
    return count;
}

static void encode_table(cvy_encoder *encoder, cvy_map_bucket entry)
{
    const cvy_table *table = entry.value;
    if (!table->count) {
        return;
    }
    cvy_component **components = encoder->store->workspace.components.items;
    const uint32_t count = list_components_by_key(table, components);
    cvy_section_begin(encoder);
    cvy_encode_u32(encoder, table->count);
    cvy_encode_u32(encoder, count);
    for (size_t i = 0; i < count; i++) {
        cvy_encode_u64(encoder, components[i]->type.key);
    }
    cvy_encode_u32_of_each(encoder, cvy_table_entities(table), table->count, sizeof(cvy_entity));
    encode_versions(encoder, table, table->columns);
    for (size_t i = 0; i < count; i++) {
        const cvy_type *type = &components[i]->type;
        if (type->size) {
            const cvy_column *column = cvy_table_column(table, type->key);
            cvy_encode_values(encoder, type, column->data, table->count);
            encode_versions(encoder, table, column);
        }
        if (type->kind & CVY_ENABLEABLE) {
            const cvy_column *switches = cvy_table_column(table, cvy_switch_key(type->key));
            cvy_encode_array(encoder, switches->data, table->count);
            encode_versions(encoder, table, switches);
        }
    }
    cvy_section_end(encoder);
}

static void encode_tables(const cvy_state *state, cvy_encoder *encoder)
{
    cvy_store *store = state->store;
    if (cvy_encode_allocated(encoder, CVY_RESERVE(&store->context.allocator, &store->workspace.components,
                                                  store->types.count))) {
        cvy_encode_each(encoder, &store->tables.by_signature, encode_table);
    }
}

/* Leaves the table's components in the store's workspace. */
static cvy_table *read_table_components(cvy_decoder *decoder, uint32_t rows)
{
    cvy_store *store = &decoder->store;
    uint32_t count = cvy_decode_u32(decoder);
    size_t row_bytes = sizeof(uint32_t);
    store->workspace.components.count = 0;
    for (size_t i = 0; i < count && !decoder->result; i++) {
        cvy_saved_type *saved = cvy_decode_type_key(decoder);
        if (saved &&
            cvy_decode_require(decoder,
                               !i || store->workspace.components.items[i - 1]->type.key <
                                         saved->component->type.key,
                               "lists its components out of order") &&
            cvy_decode_admit(decoder, saved, rows)) {
            cvy_decode_allocated(
                decoder, CVY_PUSH(&store->context.allocator, &store->workspace.components, saved->component));
            row_bytes += saved->least_bytes + ((saved->component->type.kind & CVY_ENABLEABLE) != 0);
        }
    }
    if (!cvy_decode_fits(decoder, rows, row_bytes)) {
        return NULL;
    }
    cvy_table *table = cvy_table_of_list(store);
    if (!table) {
        cvy_decode_outcome(decoder, store->context.failures.reporter.code);
    } else if (cvy_decode_require(decoder, rows && !table->count, "is empty, or repeats a table") &&
               cvy_decode_require(decoder, rows <= store->index.records.count,
                                  "has more rows than there are ids")) {
        cvy_decode_allocated(decoder, cvy_table_allocate(store, table, rows));
    }
    return decoder->result ? NULL : table;
}

static void read_versions(cvy_decoder *decoder, const cvy_table *table, const cvy_column *column)
{
    for (size_t row = 0; row < table->count; row += CVY_CHUNK_ROWS) {
        cvy_stamp_set(cvy_table_stamp(table, column, row), cvy_decode_version(decoder), decoder->store.epoch);
    }
}

static uint32_t saved_id_at(const char *ids, size_t row)
{
    uint32_t id = 0;
    memcpy(&id, ids + row * sizeof id, sizeof id);
    return id;
}

static void read_entity_column(cvy_decoder *decoder, const cvy_table *table)
{
    cvy_index *index = &decoder->store.index;
    const char *ids = cvy_decode_bytes(decoder, table->count, sizeof(uint32_t));
    for (uint32_t row = 0; ids && row < table->count; row++) {
        const uint32_t id = saved_id_at(ids, row);
        const size_t later = saved_id_at(ids, CVY_MIN(row + LOADED_RECORDS_AHEAD, table->count - 1));
        CVY_PREFETCH(&index->records.items[CVY_MIN(later, index->records.count - 1)]);
        if (id >= index->records.count || index->records.items[id].table) {
            cvy_decode_require(decoder, false, "has an entity that does not exist, or is in another row too");
            return;
        }
        cvy_entity entity = cvy_entity_make(id, index->records.items[id].generation);
        cvy_table_entities(table)[row] = entity;
        cvy_index_place(index, entity, table->id, row);
    }
    index->alive += table->count;
    read_versions(decoder, table, table->columns);
}

static void decode_table(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_store *store = loaded->store;
    uint32_t rows = cvy_decode_u32(decoder);
    cvy_table *table = read_table_components(decoder, rows);
    if (!table) {
        return;
    }
    /* From here its values will be dropped, so every column is filled, even after a failure. */
    cvy_table_set_count(store, table, rows);
    read_entity_column(decoder, table);
    for (size_t i = 0; i < store->workspace.components.count; i++) {
        const cvy_type *type = &store->workspace.components.items[i]->type;
        if (type->size) {
            const cvy_column *column = cvy_table_column(table, type->key);
            cvy_decode_column(decoder, cvy_map_find(&decoder->types, type->key), column->data, rows);
            read_versions(decoder, table, column);
        }
        if (type->kind & CVY_ENABLEABLE) {
            const cvy_column *switches = cvy_table_column(table, cvy_switch_key(type->key));
            cvy_bytes_copy(switches->data, cvy_decode_bytes(decoder, rows, 1), rows);
            read_versions(decoder, table, switches);
        }
    }
}

/* Finds or makes the live table with the components of a loaded one. Reports failure, and returns null. */
static cvy_table *provide_table(cvy_store *store, const cvy_table *loaded)
{
    store->workspace.components.count = 0;
    for (size_t i = 0; i < loaded->column_count; i++) {
        const cvy_column *column = &loaded->columns[i];
        if (cvy_column_is_component(column) &&
            !CVY_PUSH(&store->context.allocator, &store->workspace.components,
                      cvy_component_counterpart(&store->types, column->component))) {
            cvy_fail_memory(&store->context, "loading a world");
            return NULL;
        }
    }
    return cvy_table_of_list(store);
}

/* Queries are prepared before tables, so that none has seen a table that is withdrawn again. */
static cvy_result provide_tables(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    const cvy_tables *incoming = &loaded->store->tables;
    cvy_tables_data *self = loaded->data;
    self->count_before = store->tables.count;
    if (!cvy_map_sort(&store->context.allocator, &store->tables.by_signature, &self->before) ||
        !CVY_RESERVE(&store->context.allocator, &self->homes, incoming->count)) {
        return cvy_fail_memory(&store->context, "loading a world");
    }
    for (size_t id = 0; id < incoming->count; id++) {
        self->homes.items[id] = id ? provide_table(store, incoming->items[id]) : cvy_nowhere(store);
        if (!self->homes.items[id]) {
            return store->context.failures.reporter.code;
        }
    }
    return CVY_OK;
}

static void withdraw_tables(cvy_state *live, cvy_state *loaded)
{
    while (live->store->tables.count > ((cvy_tables_data *)loaded->data)->count_before) {
        cvy_tables_remove_last(live->store);
    }
}

/* The two tables have the same components, and so the same columns. */
static void take_table_memory(cvy_store *store, cvy_table *home, cvy_table *loaded)
{
    CVY_ASSERT(home->stored == loaded->stored && !home->count);
    for (size_t i = 0; i < home->stored; i++) {
        CVY_EXCHANGE(char *, home->columns[i].data, loaded->columns[i].data);
        CVY_EXCHANGE(uint32_t, home->columns[i].capacity, loaded->columns[i].capacity);
    }
    CVY_EXCHANGE(char *, home->packed, loaded->packed);
    CVY_EXCHANGE(uint32_t, home->capacity, loaded->capacity);
    CVY_EXCHANGE(cvy_stamp *, home->stamps, loaded->stamps);
    CVY_EXCHANGE(uint32_t, home->stamp_chunks, loaded->stamp_chunks);
    cvy_column_lists_follow(store, home);
    cvy_table_set_count(store, home, loaded->count);
    loaded->count = 0;
}

static void install_tables(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    const cvy_tables_data *self = loaded->data;
    for (size_t i = 0; i < self->before.count; i++) {
        cvy_table *table = self->before.items[i].value;
        cvy_rows_drop(store, table, 0, table->count, NULL);
        cvy_table_set_count(store, table, 0);
        /* Its versions may lie in the loaded world's future. */
        cvy_table_free_columns(store, table);
    }
    for (size_t id = 1; id < loaded->store->tables.count; id++) {
        take_table_memory(store, self->homes.items[id], loaded->store->tables.items[id]);
    }
    for (size_t id = 0; id < store->index.records.count; id++) {
        cvy_record *record = &store->index.records.items[id];
        record->table = self->homes.items[record->table]->id;
    }
    store->tables.revision++;
    cvy_journal_replaced(store);
}

static void trim_table_and_buffers(cvy_store *store, cvy_table *table)
{
    for (size_t i = 1; i < table->stored; i++) {
        if (cvy_column_is_component(&table->columns[i])) {
            cvy_buffers_trim(&store->context, &table->columns[i].component->type, table->columns[i].data,
                             table->count);
        }
    }
    cvy_table_trim(store, table);
}

static void trim_tables(cvy_state *state)
{
    cvy_tables_retire_empty(&state->store->tables);
    cvy_tables_forget_sums(state);
    for (size_t id = 0; id < state->store->tables.count; id++) {
        trim_table_and_buffers(state->store, state->store->tables.items[id]);
    }
}

/* The store would release its tables too, but their destroy hooks must run before those of later kinds. */
static void release_tables(cvy_state *state, void *data)
{
    cvy_tables_data *self = data;
    CVY_FREE(&state->store->context.allocator, &self->before);
    CVY_FREE(&state->store->context.allocator, &self->homes);
    cvy_tables_forget_sums(state);
    cvy_tables_release(state->store);
}

static void hold_kept_tables(void *copy)
{
    const cvy_kept_tables *self = copy;
    for (size_t id = 1; id < self->tables.count; id++) {
        if (self->tables.items[id].count) {
            cvy_table_hold(self->tables.items[id].live);
        }
    }
}

static void renumber_kept_tables(cvy_state *state, void *copy)
{
    cvy_kept_tables *self = copy;
    size_t placed = 0, kept = 0;
    for (size_t i = 0; i < self->order.count; i++) {
        const cvy_table_order order = self->order.items[i];
        const size_t id = self->tables.items[order.id].live->id;
        if (id || !order.id) {
            self->order.items[placed++] = (cvy_table_order){order.signature, id};
        }
    }
    for (size_t id = 0; id < self->tables.count; id++) {
        if (!id || self->tables.items[id].live->id) {
            self->tables.items[kept++] = self->tables.items[id];
        }
    }
    CVY_ASSERT(placed == kept);
    self->tables.count = self->order.count = kept;
    CVY_SHRINK(&state->store->context.allocator, &self->tables);
    CVY_SHRINK(&state->store->context.allocator, &self->order);
}

const cvy_state_kind cvy_tables_kind = {
    .name = "table",
    .size = sizeof(cvy_tables_data),
    .hash = cvy_tables_hash,
    .hash_type = cvy_tables_hash_type,
    .diff = cvy_tables_diff,
    .validate = cvy_tables_validate,
    .copy_size = sizeof(cvy_kept_tables),
    .plan_copy = cvy_tables_plan_copy,
    .commit_copy = cvy_tables_commit_copy,
    .trim_copy = cvy_tables_trim_copy,
    .hold_tables = hold_kept_tables,
    .renumber_tables = renumber_kept_tables,
    .release_copy = cvy_tables_release_copy,
    .tag = "TABL",
    .mark_types = mark_types_in_tables,
    .encode = encode_tables,
    .decode = decode_table,
    .prepare_install = provide_tables,
    .cancel_install = withdraw_tables,
    .install = install_tables,
    .trim = trim_tables,
    .release = release_tables,
};
