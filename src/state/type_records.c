/* Makes, installs and frees the records that a kind of state keeps for types. */
#include "state/type_records.h"

static const cvy_component **component_of_record(void *record)
{
    return record;
}

static bool reserve_type_records(cvy_store *store, cvy_type_records *records, size_t extra)
{
    return CVY_EXTEND(&store->context.allocator, &records->by_id, store->types.count) &&
           CVY_RESERVE(&store->context.allocator, &records->by_key, records->by_key.count + extra);
}

static void insert_type_record(cvy_type_records *records, void *record, const cvy_component *component)
{
    CVY_ASSERT(!records->by_id.items[component->id] && records->by_key.count < records->by_key.capacity);
    *component_of_record(record) = component;
    records->by_id.items[component->id] = record;
    void **sorted = records->by_key.items;
    size_t at = records->by_key.count++;
    for (; at && (*component_of_record(sorted[at - 1]))->type.key > component->type.key; at--) {
        sorted[at] = sorted[at - 1];
    }
    sorted[at] = record;
}

void *cvy_type_record_keep(cvy_store *store, cvy_type_records *records, const cvy_component *component,
                           size_t size)
{
    void *record = cvy_type_record_find(records, component);
    if (record) {
        return record;
    }
    if (reserve_type_records(store, records, 1)) {
        record = cvy_allocate_zeroed(&store->context.allocator, size, CVY_VECTOR_ALIGNMENT);
    }
    if (!record) {
        cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while making room for %s",
                 component->type.name);
        return NULL;
    }
    insert_type_record(records, record, component);
    return record;
}

void cvy_type_records_release(cvy_store *store, cvy_type_records *records, size_t size,
                              void (*empty)(cvy_store *store, void *record))
{
    for (size_t i = 0; i < records->by_key.count; i++) {
        empty(store, records->by_key.items[i]);
        cvy_release(&store->context.allocator, records->by_key.items[i], size, CVY_VECTOR_ALIGNMENT);
    }
    CVY_FREE(&store->context.allocator, &records->by_id);
    CVY_FREE(&store->context.allocator, &records->by_key);
}

cvy_result cvy_type_records_prepare_install(cvy_state *live, cvy_state *loaded)
{
    const cvy_type_records *incoming = loaded->data;
    return !incoming->by_key.count || reserve_type_records(live->store, live->data, incoming->by_key.count)
               ? CVY_OK
               : cvy_fail_memory(&live->store->context, "loading a world");
}

void cvy_type_records_install(cvy_state *live, cvy_state *loaded,
                              void (*replace)(cvy_store *store, void *record, void *loaded_record))
{
    cvy_type_records *records = live->data;
    cvy_type_records *incoming = loaded->data;
    for (size_t i = 0; i < records->by_key.count; i++) {
        void *record = records->by_key.items[i];
        const cvy_component *theirs =
            cvy_component_counterpart(&loaded->store->types, *component_of_record(record));
        replace(live->store, record, theirs ? cvy_type_record_find(incoming, theirs) : NULL);
    }
    size_t left = 0;
    for (size_t i = 0; i < incoming->by_key.count; i++) {
        void *record = incoming->by_key.items[i];
        const cvy_component *ours =
            cvy_component_counterpart(&live->store->types, *component_of_record(record));
        if (cvy_type_record_find(records, ours)) {
            incoming->by_key.items[left++] = record;
        } else {
            insert_type_record(records, record, ours);
        }
    }
    incoming->by_key.count = left;
}
