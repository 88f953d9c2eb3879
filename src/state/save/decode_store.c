/* Reads entities, tables and the data that belongs to no entity. These check what keeps their own writes in
 * bounds, and leave the rest to the validator. */
#include "state/save/decoder.h"

#include "change/commit.h"
#include "features/blobs.h"
#include "features/resources.h"

void cvy_decode_slots(cvy_decoder *decoder)
{
    cvy_index *index = &decoder->store.index;
    uint32_t count = cvy_decode_u32(decoder);
    const char *generations = cvy_decode_bytes(decoder, count, sizeof(uint32_t));
    uint32_t free_count = cvy_decode_u32(decoder);
    const char *free_slots = cvy_decode_bytes(decoder, free_count, sizeof(uint32_t));
    if (!cvy_decode_require(decoder, count <= CVY_MAX_ENTITIES && free_count <= count,
                            "has too many slots") ||
        !cvy_decode_allocated(decoder, cvy_index_grow(&decoder->store.context.allocator, index, count))) {
        return;
    }
    for (size_t slot = 0; slot < count; slot++) {
        index->records.items[slot] = (cvy_record){0};
        memcpy(&index->records.items[slot].generation, generations + slot * sizeof(uint32_t),
               sizeof(uint32_t));
    }
    if (free_count) {
        memcpy(index->free.items, free_slots, free_count * sizeof(uint32_t));
    }
    index->records.count = count;
    index->free.count = free_count;
}

void cvy_decode_query(cvy_decoder *decoder)
{
    const cvy_allocator *allocator = &decoder->store.context.allocator;
    cvy_query handle = cvy_decode_u64(decoder);
    uint64_t last_version = cvy_decode_version(decoder);
    uint32_t count = cvy_decode_u32(decoder);
    CVY_VECTOR(cvy_term) terms = {0};
    while (terms.count < count && !decoder->result) {
        cvy_saved_type *saved = cvy_decode_type_key(decoder);
        cvy_term term = {.type = saved ? &saved->component->type : NULL};
        term.access = cvy_decode_u32(decoder);
        term.flags = cvy_decode_u32(decoder);
        cvy_decode_allocated(decoder, CVY_PUSH(allocator, &terms, term));
    }
    if (cvy_decode_require(decoder, handle && !cvy_map_find(&decoder->catalog.by_handle, handle),
                           "has a handle that is null or taken")) {
        cvy_decode_outcome(decoder,
                           cvy_catalog_add(&decoder->catalog, &(cvy_terms){terms.items, count}, &handle));
    }
    if (!decoder->result) {
        cvy_query_record *query = cvy_map_find(&decoder->catalog.by_handle, handle);
        query->last_version = last_version;
    }
    CVY_FREE(allocator, &terms);
}

void cvy_decode_serial(cvy_decoder *decoder)
{
    cvy_map *serials = &decoder->catalog.serials;
    uint64_t terms = cvy_decode_u64(decoder);
    uintptr_t serial = (uintptr_t)cvy_decode_counter(decoder);
    if (cvy_decode_require(decoder, serial && !cvy_map_find(serials, terms), "is zero, or repeats another") &&
        cvy_decode_allocated(decoder, cvy_map_reserve(&decoder->store.context.allocator, serials, 1))) {
        cvy_map_insert(serials, terms, (void *)serial);
    }
}

/* Leaves the table's components in component_list. */
static cvy_table *read_archetype(cvy_decoder *decoder, uint32_t rows)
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
    } else if (cvy_decode_require(decoder, rows && !table->count, "is empty, or repeats a table")) {
        decoder->result = cvy_table_reserve(store, table, rows);
    }
    return decoder->result ? NULL : table;
}

static void read_versions(cvy_decoder *decoder, const cvy_table *table, const cvy_column *column)
{
    for (size_t row = 0; row < table->count; row += CVY_CHUNK_ROWS) {
        cvy_stamp_set(cvy_table_stamp(table, column, row), cvy_decode_version(decoder), decoder->store.epoch);
    }
}

static void read_entity_column(cvy_decoder *decoder, const cvy_table *table)
{
    cvy_index *index = &decoder->store.index;
    const char *slots = cvy_decode_bytes(decoder, table->count, sizeof(uint32_t));
    for (uint32_t row = 0; slots && row < table->count; row++) {
        uint32_t slot = 0;
        memcpy(&slot, slots + row * sizeof slot, sizeof slot);
        if (slot >= index->records.count || index->records.items[slot].table) {
            cvy_decode_require(decoder, false, "has an entity that does not exist, or is in another row too");
            return;
        }
        cvy_entity entity = cvy_entity_make(slot, index->records.items[slot].generation);
        cvy_table_entities(table)[row] = entity;
        cvy_index_place(index, entity, table->id, row, decoder->store.epoch);
    }
    index->alive += table->count;
    read_versions(decoder, table, table->columns);
}

void cvy_decode_table(cvy_decoder *decoder)
{
    cvy_store *store = &decoder->store;
    uint32_t rows = cvy_decode_u32(decoder);
    cvy_table *table = read_archetype(decoder, rows);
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
            cvy_decode_values(decoder, cvy_map_find(&decoder->types, type->key), column->data, rows);
            read_versions(decoder, table, column);
        }
        if (type->kind & CVY_ENABLEABLE) {
            const cvy_column *switches = cvy_table_column(table, cvy_switch_key(type->key));
            cvy_bytes_copy(switches->data, cvy_decode_bytes(decoder, rows, 1), rows);
            read_versions(decoder, table, switches);
        }
    }
}

void cvy_decode_resource(cvy_decoder *decoder)
{
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    if (saved && cvy_decode_require(decoder, !saved->component->resource, "repeats a resource") &&
        cvy_decode_admit(decoder, saved, 1)) {
        cvy_decode_outcome(decoder, cvy_resource_store(&decoder->store, saved->component, NULL));
        cvy_decode_values(decoder, saved, saved->component->resource, decoder->result ? 0 : 1);
    }
}

static cvy_saved_type *read_channel(cvy_decoder *decoder)
{
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    if (saved) {
        decoder->result = cvy_component_make_channel(&decoder->store.types, saved->component);
    }
    return decoder->result ? NULL : saved;
}

void cvy_decode_events(cvy_decoder *decoder)
{
    cvy_saved_type *saved = read_channel(decoder);
    if (!saved || !cvy_decode_require(decoder, !saved->component->events.count, "repeats a type")) {
        return;
    }
    cvy_events *events = &saved->component->events;
    events->first = cvy_decode_counter(decoder);
    events->recent = cvy_decode_counter(decoder);
    events->host_cursor = cvy_decode_counter(decoder);
    events->host_reads = cvy_decode_flag(decoder);
    uint64_t count = cvy_decode_u64(decoder);
    if (cvy_decode_admit(decoder, saved, count) &&
        cvy_decode_allocated(decoder, cvy_events_reserve(&decoder->store, saved->component, (size_t)count))) {
        events->count = (size_t)count;
        events->resolved = cvy_events_end(events);
        cvy_decode_values(decoder, saved, events->items, events->count);
    }
}

/* Builds the list as a system would have. */
static void collect_saved_items(cvy_decoder *decoder, cvy_component *component, const char *keys,
                                const char *items, size_t count)
{
    cvy_store *store = &decoder->store;
    const cvy_collection_input input = {.slices = &(cvy_slice){items, keys, count},
                                        .slice_count = 1,
                                        .item_size = component->type.size,
                                        .item_alignment = component->type.alignment,
                                        .keyed = keys != NULL};
    cvy_decode_allocated(decoder, !cvy_collection_append(&component->collection, &store->context.allocator,
                                                         &store->context.executor, &input));
    component->resolved_items = component->collection.list.count;
}

void cvy_decode_list(cvy_decoder *decoder)
{
    cvy_saved_type *saved = read_channel(decoder);
    uint32_t count = cvy_decode_u32(decoder);
    const char *keys = cvy_decode_flag(decoder) ? cvy_decode_bytes(decoder, count, sizeof(uint64_t)) : NULL;
    if (!saved ||
        !cvy_decode_require(decoder, count && !saved->component->collection.list.count,
                            "is empty, or repeats a type") ||
        !cvy_decode_admit(decoder, saved, count)) {
        return;
    }
    const cvy_type *type = &saved->component->type;
    size_t size = (size_t)count * type->size;
    char *items = cvy_allocate(&decoder->store.context.allocator, size, type->alignment);
    if (cvy_decode_allocated(decoder, items)) {
        cvy_decode_values(decoder, saved, items, count);
    }
    if (items && !decoder->result) {
        collect_saved_items(decoder, saved->component, keys, items, count);
    }
    cvy_release(&decoder->store.context.allocator, items, size, type->alignment);
}

void cvy_decode_blob(cvy_decoder *decoder)
{
    uint64_t references = cvy_decode_counter(decoder);
    uint64_t size = cvy_decode_u64(decoder);
    const char *bytes = cvy_decode_bytes(decoder, size, 1);
    cvy_blob handle = 0;
    if (cvy_decode_require(decoder, references, "has a blob that nothing refers to")) {
        cvy_decode_outcome(decoder, cvy_blobs_add(&decoder->store, bytes, (size_t)size, &handle));
    }
    cvy_blob_record *blob = cvy_map_find(&decoder->store.blobs, handle);
    if (blob && cvy_decode_require(decoder, blob->references == 1, "repeats a blob")) {
        blob->references = references;
    }
}
