/* Writes a store and its queries. Everything goes in the order of its key, and what has left no trace (an
 * empty table, a type that nothing uses) is left out, so that the bytes do not depend on how the world got
 * here. */
#include "state/save/encoder.h"

#include "features/blobs.h"

typedef struct store_listing {
    cvy_sorted_map components, tables, queries, serials, blobs;
    CVY_VECTOR(bool) used; /* by component id: a row or a query needs it */
} store_listing;

static bool has_saved_resource(const cvy_component *component)
{
    return component->resource && !component->resource_is_bound;
}

static bool has_saved_events(const cvy_component *component)
{
    return cvy_events_end(&component->events) || component->events.host_reads;
}

static bool list_store(cvy_store *store, const cvy_catalog *catalog, store_listing *listing)
{
    const cvy_allocator *allocator = &store->context.allocator;
    if (!cvy_map_sort(allocator, &store->types.by_key, &listing->components) ||
        !cvy_map_sort(allocator, &store->tables.by_signature, &listing->tables) ||
        !cvy_map_sort(allocator, &catalog->by_handle, &listing->queries) ||
        !cvy_map_sort(allocator, &catalog->serials, &listing->serials) ||
        !cvy_map_sort(allocator, &store->blobs, &listing->blobs) ||
        !CVY_RESERVE(allocator, &listing->used, store->types.count) ||
        !CVY_RESERVE(allocator, &store->workspace.components, store->types.count)) {
        return false;
    }
    for (size_t id = 0; id < store->types.count; id++) {
        const cvy_component *component = store->types.items[id];
        listing->used.items[id] =
            has_saved_resource(component) || has_saved_events(component) || component->collection.list.count;
    }
    for (size_t id = 0; id < store->tables.count; id++) {
        const cvy_table *table = store->tables.items[id];
        for (size_t i = 1; table->count && i < table->column_count; i++) {
            listing->used.items[table->columns[i].component->id] = true;
        }
    }
    for (size_t i = 0; i < listing->queries.count; i++) {
        const cvy_query_record *query = listing->queries.items[i].value;
        for (size_t term = 0; term < query->terms.count; term++) {
            listing->used.items[query->terms.items[term].component->id] |= !query->terms.items[term].implicit;
        }
    }
    return true;
}

static void encode_slots(cvy_encoder *encoder, const cvy_index *index)
{
    cvy_section_begin(encoder, CVY_SECTION_SLOTS);
    cvy_encode_u32(encoder, (uint32_t)index->records.count);
    for (size_t slot = 0; slot < index->records.count; slot++) {
        cvy_encode_u32(encoder, index->records.items[slot].generation);
    }
    cvy_encode_u32(encoder, (uint32_t)index->free.count);
    cvy_encode_bytes(encoder, index->free.items, index->free.count * sizeof *index->free.items);
    cvy_section_end(encoder);
}

static void encode_type(cvy_encoder *encoder, const cvy_component *component)
{
    const cvy_type *type = &component->type;
    cvy_section_begin(encoder, CVY_SECTION_TYPE);
    cvy_encode_name(encoder, type->name);
    const uint32_t numbers[] = {type->kind,
                                type->size,
                                type->alignment,
                                type->item_size,
                                type->inline_capacity,
                                cvy_type_has_hooks(type),
                                (uint32_t)component->fields.count};
    cvy_encode_bytes(encoder, numbers, sizeof numbers);
    for (size_t i = 0; i < component->fields.count; i++) {
        const cvy_field *field = &component->fields.items[i];
        cvy_encode_name(encoder, field->name);
        cvy_encode_u32(encoder, field->kind);
        cvy_encode_u32(encoder, field->offset);
        cvy_encode_u32(encoder, field->count);
    }
    cvy_section_end(encoder);
}

static void encode_query(cvy_encoder *encoder, const cvy_query_record *query)
{
    size_t count = cvy_query_written_terms(query);
    cvy_section_begin(encoder, CVY_SECTION_QUERY);
    cvy_encode_u64(encoder, query->handle);
    cvy_encode_u64(encoder, query->last_version);
    cvy_encode_u32(encoder, (uint32_t)count);
    for (const cvy_term_record *term = query->terms.items; term < query->terms.items + count; term++) {
        cvy_encode_u64(encoder, term->component->type.key);
        cvy_encode_u32(encoder, term->access);
        cvy_encode_u32(encoder, term->flags);
    }
    cvy_section_end(encoder);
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

static bool saved_component_precedes(const void *a, const void *b)
{
    return (*(cvy_component *const *)a)->type.key < (*(cvy_component *const *)b)->type.key;
}

static void encode_table(cvy_encoder *encoder, const cvy_table *table)
{
    cvy_component **components = encoder->store->workspace.components.items;
    uint32_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (cvy_column_is_component(&table->columns[i])) {
            components[count++] = table->columns[i].component;
        }
    }
    cvy_sort(components, count, sizeof *components, saved_component_precedes);

    cvy_section_begin(encoder, CVY_SECTION_TABLE);
    cvy_encode_u32(encoder, table->count);
    cvy_encode_u32(encoder, count);
    for (size_t i = 0; i < count; i++) {
        cvy_encode_u64(encoder, components[i]->type.key);
    }
    for (size_t row = 0; row < table->count; row++) {
        cvy_encode_u32(encoder, (uint32_t)cvy_table_entities(table)[row]);
    }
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
            cvy_encode_bytes(encoder, switches->data, table->count);
            encode_versions(encoder, table, switches);
        }
    }
    cvy_section_end(encoder);
}

static void encode_resource(cvy_encoder *encoder, const cvy_component *component)
{
    if (has_saved_resource(component)) {
        cvy_section_begin(encoder, CVY_SECTION_RESOURCE);
        cvy_encode_u64(encoder, component->type.key);
        cvy_encode_values(encoder, &component->type, component->resource, 1);
        cvy_section_end(encoder);
    }
}

static void encode_events(cvy_encoder *encoder, const cvy_component *component)
{
    const cvy_events *events = &component->events;
    if (has_saved_events(component)) {
        cvy_section_begin(encoder, CVY_SECTION_EVENTS);
        cvy_encode_u64(encoder, component->type.key);
        cvy_encode_u64(encoder, events->first);
        cvy_encode_u64(encoder, events->recent);
        cvy_encode_u64(encoder, events->host_cursor);
        cvy_encode_u32(encoder, events->host_reads);
        cvy_encode_u64(encoder, events->count);
        cvy_encode_values(encoder, &component->type, events->items, events->count);
        cvy_section_end(encoder);
    }
}

static void encode_list(cvy_encoder *encoder, const cvy_component *component)
{
    const cvy_list *list = &component->collection.list;
    if (!list->count) {
        return;
    }
    cvy_section_begin(encoder, CVY_SECTION_LIST);
    cvy_encode_u64(encoder, component->type.key);
    cvy_encode_u32(encoder, (uint32_t)list->count);
    cvy_encode_u32(encoder, list->key_count != 0);
    for (size_t key = 0; key < list->key_count; key++) {
        for (size_t item = list->starts[key]; item < list->starts[key + 1]; item++) {
            cvy_encode_u64(encoder, list->keys[key]);
        }
    }
    cvy_encode_values(encoder, &component->type, list->items, list->count);
    cvy_section_end(encoder);
}

static void encode_blob(cvy_encoder *encoder, const cvy_blob_record *blob)
{
    cvy_section_begin(encoder, CVY_SECTION_BLOB);
    cvy_encode_u64(encoder, blob->references);
    cvy_encode_u64(encoder, blob->size);
    cvy_encode_bytes(encoder, blob->bytes, blob->size);
    cvy_section_end(encoder);
}

static void encode_each_type(cvy_encoder *encoder, const store_listing *listing,
                             void (*encode)(cvy_encoder *encoder, const cvy_component *component))
{
    for (size_t i = 0; i < listing->components.count; i++) {
        const cvy_component *component = listing->components.items[i].value;
        if (listing->used.items[component->id]) {
            encode(encoder, component);
        }
    }
}

static void encode_listing(cvy_encoder *encoder, const store_listing *listing)
{
    encode_slots(encoder, &encoder->store->index);
    encode_each_type(encoder, listing, encode_type);
    for (size_t i = 0; i < listing->queries.count; i++) {
        encode_query(encoder, listing->queries.items[i].value);
    }
    for (size_t i = 0; i < listing->serials.count; i++) {
        cvy_section_begin(encoder, CVY_SECTION_SERIAL);
        cvy_encode_u64(encoder, listing->serials.items[i].key);
        cvy_encode_u64(encoder, (uintptr_t)listing->serials.items[i].value);
        cvy_section_end(encoder);
    }
    for (size_t i = 0; i < listing->tables.count; i++) {
        const cvy_table *table = listing->tables.items[i].value;
        if (table->count) {
            encode_table(encoder, table);
        }
    }
    encode_each_type(encoder, listing, encode_resource);
    encode_each_type(encoder, listing, encode_events);
    encode_each_type(encoder, listing, encode_list);
    for (size_t i = 0; i < listing->blobs.count; i++) {
        encode_blob(encoder, listing->blobs.items[i].value);
    }
}

void cvy_encode_store(cvy_encoder *encoder, const cvy_catalog *catalog)
{
    const cvy_allocator *allocator = &encoder->store->context.allocator;
    store_listing listing = {0};
    if (!encoder->result && list_store(encoder->store, catalog, &listing)) {
        encode_listing(encoder, &listing);
    } else {
        cvy_encoder_fail_memory(encoder);
    }
    CVY_FREE(allocator, &listing.components);
    CVY_FREE(allocator, &listing.tables);
    CVY_FREE(allocator, &listing.queries);
    CVY_FREE(allocator, &listing.serials);
    CVY_FREE(allocator, &listing.blobs);
    CVY_FREE(allocator, &listing.used);
}
