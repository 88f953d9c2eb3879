/* Writes tables to a file, and reads them. A type whose kind has changed since the save may belong in another
 * place now, so two of a file's tables can become one. */
#include "state/kinds/tables.h"

#include "change/commit.h"
#include "state/kinds/sparse.h"

enum {
    LOADED_RECORDS_AHEAD = 16 /* how many rows before its use a record is prefetched */
};

void cvy_tables_mark_types(const cvy_state *state, bool *used)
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

void cvy_tables_encode(const cvy_state *state, cvy_encoder *encoder)
{
    cvy_store *store = state->store;
    if (cvy_encode_allocated(encoder, CVY_RESERVE(&store->context.allocator, &store->workspace.components,
                                                  store->types.count))) {
        cvy_encode_each(encoder, &store->tables.by_signature, encode_table);
    }
}

/* One section's rows, which are the last of their table. */
typedef struct loaded_rows {
    cvy_decoder *decoder;
    cvy_table *table;
    uint32_t first, count;
    const char *keys;
    uint32_t key_count;
    bool are_destroyed; /* they await cleanup */
} loaded_rows;

static cvy_saved_type *saved_type_at(const loaded_rows *self, size_t i)
{
    uint64_t key = 0;
    memcpy(&key, self->keys + i * sizeof key, sizeof key);
    return cvy_map_find(&self->decoder->types, key);
}

/* An entity that awaits cleanup loses what is no longer a cleanup component. */
static bool stays_with_rows(const loaded_rows *self, const cvy_saved_type *saved)
{
    const bool was_cleanup = saved->was->type.kind & ~saved->component->type.kind & CVY_CLEANUP;
    return !cvy_type_is_local(&saved->component->type) && !(self->are_destroyed && was_cleanup);
}

static void read_table_keys(loaded_rows *self)
{
    cvy_decoder *decoder = self->decoder;
    size_t row_bytes = sizeof(uint32_t);
    self->key_count = cvy_decode_u32(decoder);
    self->keys = decoder->at;
    for (size_t i = 0; i < self->key_count && !decoder->result; i++) {
        cvy_saved_type *saved = cvy_decode_type_key(decoder);
        if (saved &&
            cvy_decode_require(decoder,
                               !i || saved_type_at(self, i - 1)->was->type.key < saved->was->type.key,
                               "lists its components out of order") &&
            cvy_decode_require(decoder, !cvy_type_is_sparse(&saved->was->type), "has a sparse type") &&
            cvy_decode_admit(decoder, saved, self->count)) {
            row_bytes += saved->least_bytes + ((saved->was->type.kind & CVY_ENABLEABLE) != 0);
            self->are_destroyed |= saved->component == decoder->store.types.destroyed;
        }
    }
    cvy_decode_fits(decoder, self->count, row_bytes);
}

static void make_room_for_rows(loaded_rows *self)
{
    cvy_decoder *decoder = self->decoder;
    cvy_store *store = &decoder->store;
    store->workspace.components.count = 0;
    for (size_t i = 0; i < self->key_count && !decoder->result; i++) {
        const cvy_saved_type *saved = saved_type_at(self, i);
        if (stays_with_rows(self, saved) && !cvy_type_is_sparse(&saved->component->type)) {
            cvy_decode_allocated(
                decoder, CVY_PUSH(&store->context.allocator, &store->workspace.components, saved->component));
        }
    }
    cvy_table *table = self->table = decoder->result ? NULL : cvy_table_of_list(store);
    if (!table) {
        cvy_decode_outcome(decoder,
                           decoder->result ? decoder->result : store->context.failures.reporter.code);
    } else if (cvy_decode_require(decoder, self->count && (!table->count || decoder->reshapes),
                                  "is empty, or repeats a table") &&
               cvy_decode_require(decoder, self->count <= store->index.records.count - table->count,
                                  "has more rows than there are ids")) {
        self->first = table->count;
        cvy_decode_allocated(
            decoder, table->capacity ? !cvy_table_reserve(store, table, (size_t)self->first + self->count)
                                     : cvy_table_allocate(store, table, self->count));
    }
}

/* Reads the versions of one column, and gives them to `column` unless that is null. Returns the latest. */
static uint64_t read_versions(const loaded_rows *self, const cvy_column *column)
{
    uint64_t latest = 0;
    for (size_t row = 0; row < self->count; row += CVY_CHUNK_ROWS) {
        const uint64_t version = cvy_decode_version(self->decoder);
        const size_t ends[] = {row, CVY_MIN(row + CVY_CHUNK_ROWS, self->count) - 1};
        for (size_t i = 0; column && i < CVY_LENGTH(ends); i++) {
            cvy_stamp *stamp = cvy_table_stamp(self->table, column, self->first + ends[i]);
            cvy_stamp_set(stamp, CVY_MAX(version, cvy_stamp_version(stamp)), self->decoder->store.epoch);
        }
        latest = CVY_MAX(latest, version);
    }
    return latest;
}

static uint32_t saved_id_at(const char *ids, size_t row)
{
    uint32_t id = 0;
    memcpy(&id, ids + row * sizeof id, sizeof id);
    return id;
}

static uint64_t read_entity_column(const loaded_rows *self)
{
    cvy_decoder *decoder = self->decoder;
    cvy_index *index = &decoder->store.index;
    const char *ids = cvy_decode_bytes(decoder, self->count, sizeof(uint32_t));
    for (uint32_t row = 0; ids && row < self->count; row++) {
        const uint32_t id = saved_id_at(ids, row);
        const size_t later = saved_id_at(ids, CVY_MIN(row + LOADED_RECORDS_AHEAD, self->count - 1));
        CVY_PREFETCH(&index->records.items[CVY_MIN(later, index->records.count - 1)]);
        if (id >= index->records.count || index->records.items[id].table) {
            cvy_decode_require(decoder, false, "has an entity that does not exist, or is in another row too");
            return 0;
        }
        cvy_entity entity = cvy_entity_make(id, index->records.items[id].generation);
        cvy_table_entities(self->table)[self->first + row] = entity;
        cvy_index_place(index, entity, self->table->id, self->first + row);
    }
    index->alive += self->count;
    return read_versions(self, self->table->columns);
}

/* `filled` is when the rows last changed, which is all that a file says of a tag. */
static void read_values_into_set(const loaded_rows *self, cvy_saved_type *saved, uint64_t filled)
{
    cvy_decoder *decoder = self->decoder;
    for (size_t row = self->first; row < self->table->count && !decoder->result; row++) {
        cvy_sparse_decode_holder(decoder, saved, cvy_table_entities(self->table)[row], filled);
    }
    const uint64_t written = saved->was->type.size ? read_versions(self, NULL) : filled;
    const cvy_sparse_set *set = saved->component->set;
    for (size_t i = 0; !decoder->result && i < self->count; i++) {
        set->versions[set->count - 1 - i] = written;
    }
}

static void read_column(const loaded_rows *self, cvy_saved_type *saved, uint64_t filled)
{
    cvy_decoder *decoder = self->decoder;
    const cvy_type *type = &saved->component->type;
    if (stays_with_rows(self, saved) && cvy_type_is_sparse(type)) {
        read_values_into_set(self, saved, filled);
        return;
    }
    const cvy_column *column = cvy_table_column(self->table, type->key);
    if (column) {
        cvy_decode_column(decoder, saved, column->size ? cvy_column_at(column, self->first) : NULL,
                          self->count);
    } else {
        if (!cvy_decode_leaves_out(saved)) {
            cvy_decode_lose(saved,
                            "is no longer a cleanup type, so the entities that awaited cleanup lost it");
        }
        cvy_decode_skip(decoder, saved, self->count);
    }
    if (saved->was->type.size) {
        read_versions(self, column && column->size ? column : NULL);
    }
}

static void read_switches(const loaded_rows *self, cvy_saved_type *saved)
{
    const cvy_column *switches = cvy_table_column(self->table, cvy_switch_key(saved->component->type.key));
    const bool were_saved = saved->was->type.kind & CVY_ENABLEABLE;
    const char *bytes = were_saved ? cvy_decode_bytes(self->decoder, self->count, 1) : NULL;
    if (switches) {
        cvy_bytes_copy(cvy_column_at(switches, self->first), bytes, self->count);
    } else if (bytes && memchr(bytes, 1, self->count)) {
        cvy_decode_lose(saved, "is no longer enableable, so it is on where it was switched off");
    }
    if (were_saved) {
        read_versions(self, switches);
    }
}

void cvy_tables_decode(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_store *store = loaded->store;
    loaded_rows self = {.decoder = decoder, .count = cvy_decode_u32(decoder)};
    read_table_keys(&self);
    if (!decoder->result) {
        make_room_for_rows(&self);
    }
    if (decoder->result) {
        return;
    }
    /* From here its values will be dropped, so every column is filled, even after a failure. */
    cvy_table *table = self.table;
    CVY_ASSUME(table);
    cvy_table_set_count(store, table, (size_t)self.first + self.count);
    const uint64_t filled = read_entity_column(&self);
    for (size_t i = 0; i < self.key_count; i++) {
        read_column(&self, saved_type_at(&self, i), filled);
        read_switches(&self, saved_type_at(&self, i));
    }
    if (!decoder->result && self.are_destroyed && self.key_count > 1 && table->column_count == 2) {
        cvy_commit_table(store, table, cvy_nowhere(store)); /* nothing is left to clean up */
    }
}
