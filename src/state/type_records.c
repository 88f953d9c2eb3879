/* The operations of a kind of state that keeps a record for each type. */
#include "state/type_records.h"

static const cvy_component **component_of_record(void *record)
{
    return record;
}

/* Snapshots, saves and loads leave the records of local types alone. */
static bool record_is_local(void *record)
{
    return cvy_type_is_local(&(*component_of_record(record))->type);
}

static bool record_is_saved(const cvy_state *state, void *record)
{
    return !record_is_local(record) && state->kind->records->is_saved(record);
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

static void *keep_record_in(const cvy_state *state, cvy_type_records *records, const cvy_component *component)
{
    cvy_store *store = state->store;
    void *record = cvy_type_record_find(records, component);
    if (record) {
        return record;
    }
    if (reserve_type_records(store, records, 1)) {
        record =
            cvy_allocate_zeroed(&store->context.allocator, state->kind->records->size, CVY_VECTOR_ALIGNMENT);
    }
    if (!record) {
        cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while making room for %s",
                 component->type.name);
        return NULL;
    }
    insert_type_record(records, record, component);
    return record;
}

void *cvy_type_record_keep(const cvy_state *state, const cvy_component *component)
{
    return keep_record_in(state, state->data, component);
}

bool cvy_records_validate(const cvy_state *state, cvy_flaw *flaw)
{
    CVY_EACH_RECORD (void, record, state->data) {
        const char *fault = state->kind->records->fault(record);
        if (fault) {
            return cvy_flaw_found(flaw, "type %s %s", (*component_of_record(record))->type.name, fault);
        }
    }
    return true;
}

/* A record that was made after the take gets an empty copy, so a restore empties it. */
cvy_result cvy_records_plan_copy(cvy_state *state, void *copies, const cvy_mirror *mirror)
{
    CVY_EACH_RECORD (void, live, state->data) {
        if (record_is_local(live)) {
            continue;
        }
        void *copy = keep_record_in(state, copies, *component_of_record(live));
        cvy_result result = copy ? state->kind->records->plan_copy(mirror, cvy_mirror_to(mirror, live, copy),
                                                                   cvy_mirror_from(mirror, live, copy))
                                 : CVY_ERROR_MEMORY;
        if (result) {
            return result;
        }
    }
    return CVY_OK;
}

void cvy_records_commit_copy(cvy_state *state, void *copies, const cvy_mirror *mirror)
{
    CVY_EACH_RECORD (void, live, state->data) {
        void *copy = cvy_type_record_find(copies, *component_of_record(live));
        CVY_ASSERT(!copy == record_is_local(live));
        if (copy) {
            state->kind->records->commit_copy(state->store, cvy_mirror_to(mirror, live, copy),
                                              cvy_mirror_from(mirror, live, copy));
        }
    }
}

void cvy_records_mark_types(const cvy_state *state, bool *used)
{
    CVY_EACH_RECORD (void, record, state->data) {
        used[(*component_of_record(record))->id] |= record_is_saved(state, record);
    }
}

void cvy_records_encode(const cvy_state *state, cvy_encoder *encoder)
{
    CVY_EACH_RECORD (void, record, state->data) {
        if (record_is_saved(state, record)) {
            cvy_section_begin(encoder);
            cvy_encode_u64(encoder, (*component_of_record(record))->type.key);
            state->kind->records->encode(encoder, record);
            cvy_section_end(encoder);
        }
    }
}

void cvy_records_decode(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    if (!saved || cvy_decode_leaves_out(saved)) {
        return;
    }
    if (saved->was->type.size && !saved->component->type.size) {
        cvy_decode_lose(saved, "is a tag now, so its resource, events and list were left out");
        return;
    }
    void *record = cvy_type_record_keep(loaded, saved->component);
    if (cvy_decode_allocated(decoder, record)) {
        loaded->kind->records->decode(decoder, saved, record);
    }
}

cvy_result cvy_records_prepare_install(cvy_state *live, cvy_state *loaded)
{
    const cvy_type_records *incoming = loaded->data;
    return !incoming->by_key.count || reserve_type_records(live->store, live->data, incoming->by_key.count)
               ? CVY_OK
               : cvy_fail_memory(&live->store->context, "loading a world");
}

/* Live records stay where they are. The loaded records of other types move into the live store. */
void cvy_records_install(cvy_state *live, cvy_state *loaded)
{
    cvy_type_records *records = live->data;
    cvy_type_records *incoming = loaded->data;
    for (size_t i = 0; i < records->by_key.count; i++) {
        void *record = records->by_key.items[i];
        const cvy_component *theirs =
            cvy_component_counterpart(&loaded->store->types, *component_of_record(record));
        if (!record_is_local(record)) {
            live->kind->records->install(live->store, record,
                                         theirs ? cvy_type_record_find(incoming, theirs) : NULL);
        }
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

void cvy_records_trim_copy(cvy_state *state, void *copies)
{
    CVY_EACH_RECORD (void, record, copies) {
        state->kind->records->trim(state->store, record);
    }
}

void cvy_records_trim(cvy_state *state)
{
    cvy_records_trim_copy(state, state->data);
}

void cvy_records_release(cvy_state *state, void *data)
{
    const cvy_allocator *allocator = &state->store->context.allocator;
    cvy_type_records *records = data;
    CVY_EACH_RECORD (void, record, records) {
        state->kind->records->release(state->store, record);
        cvy_release(allocator, record, state->kind->records->size, CVY_VECTOR_ALIGNMENT);
    }
    CVY_FREE(allocator, &records->by_id);
    CVY_FREE(allocator, &records->by_key);
}
