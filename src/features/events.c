/* Grows and shortens event logs. They are a kind of state that snapshots and saves keep, and hashes leave
 * out. */
#include "features/events.h"

#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

cvy_result cvy_events_keep(cvy_store *store, const cvy_component *component, cvy_events **out)
{
    cvy_result result = cvy_component_check_channel(&store->context, component);
    *out = result ? NULL : cvy_type_record_keep(store, cvy_event_logs(store), component, sizeof **out);
    return result || *out ? result : CVY_ERROR_MEMORY;
}

bool cvy_events_reserve(cvy_store *store, cvy_events *events, size_t extra)
{
    size_t size = events->component->type.size;
    if (extra <= events->capacity - events->count) {
        return true;
    }
    if (extra > SIZE_MAX / 8 / size) {
        return false;
    }
    size_t capacity = CVY_MAX(events->count + extra, 2 * events->capacity);
    char *items = cvy_reallocate(&store->context.allocator, events->items, events->capacity * size,
                                 capacity * size, events->count * size, events->component->type.alignment);
    if (!items) {
        return false;
    }
    events->items = items;
    events->capacity = capacity;
    return true;
}

const void *cvy_events_since(const cvy_events *events, uint64_t cursor, size_t *count)
{
    uint64_t end = cvy_events_end(events);
    /* A cursor can lie outside the log after a restore or a load. */
    cursor = CVY_MIN(CVY_MAX(cursor, events->first), end);
    *count = (size_t)(end - cursor);
    return *count ? events->items + (size_t)(cursor - events->first) * events->component->type.size : NULL;
}

void cvy_events_begin_step(cvy_store *store)
{
    const cvy_type_records *logs = cvy_event_logs(store);
    CVY_EACH_RECORD (cvy_events, events, logs) {
        if (!events->host_reads) {
            events->host_cursor = cvy_events_end(events);
        }
        uint64_t oldest = events->host_cursor;
        for (size_t i = 0; i < events->cursors.count; i++) {
            oldest = CVY_MIN(oldest, *events->cursors.items[i]);
        }
        size_t kept = 0;
        const void *unread = cvy_events_since(events, oldest, &kept);
        if (kept && kept < events->count) {
            memmove(events->items, unread, kept * events->component->type.size);
        }
        events->first += events->count - kept;
        events->count = kept;
    }
}

void cvy_events_end_step(cvy_store *store)
{
    const cvy_type_records *logs = cvy_event_logs(store);
    CVY_EACH_RECORD (cvy_events, events, logs) {
        events->recent = cvy_events_end(events);
    }
}

void cvy_events_remove_cursor(cvy_events *events, const uint64_t *cursor)
{
    for (size_t i = events->cursors.count; i-- > 0;) {
        if (events->cursors.items[i] == cursor) {
            events->cursors.items[i] = events->cursors.items[--events->cursors.count];
            return;
        }
    }
}

static void free_event_items(cvy_store *store, cvy_events *events)
{
    cvy_release(&store->context.allocator, events->items, events->capacity * events->component->type.size,
                events->component->type.alignment);
    events->items = NULL;
    events->capacity = 0;
}

static bool validate_events(const cvy_state *state, cvy_flaw *flaw)
{
    CVY_EACH_RECORD (const cvy_events, events, state->data) {
        if (events->count > events->capacity || cvy_events_end(events) < events->first) {
            return cvy_flaw_found(flaw, "type %s has more events than room", events->component->type.name);
        }
    }
    return true;
}

/* Logs have no epochs, so they are copied whole. */
static cvy_result plan_events(cvy_state *state, void *copies, const cvy_mirror *mirror)
{
    cvy_store *store = state->store;
    CVY_EACH_RECORD (cvy_events, live, state->data) {
        cvy_events *copy = cvy_type_record_keep(store, copies, live->component, sizeof *copy);
        if (!copy || cvy_transfers_expect(store, mirror->transfers, 1)) {
            return CVY_ERROR_MEMORY;
        }
        cvy_events *to = cvy_mirror_to(mirror, live, copy);
        const cvy_events *from = cvy_mirror_from(mirror, live, copy);
        const cvy_type *type = &live->component->type;
        if (!cvy_events_reserve(store, to, from->count - CVY_MIN(from->count, to->count))) {
            return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while copying the events of %s",
                            type->name);
        }
        cvy_transfers_add_bytes(mirror->transfers, to->items, from->items, from->count * type->size);
    }
    return CVY_OK;
}

/* Copies all but the events themselves and the systems' cursors, which belong to those systems' progress. */
static void copy_event_numbers(cvy_events *to, const cvy_events *from)
{
    CVY_ASSERT(from->count <= to->capacity);
    to->count = from->count;
    to->first = from->first;
    to->resolved = from->resolved;
    to->recent = from->recent;
    to->host_cursor = from->host_cursor;
    to->host_reads = from->host_reads;
}

static void commit_events(cvy_state *state, void *copies, const cvy_mirror *mirror)
{
    CVY_EACH_RECORD (cvy_events, live, state->data) {
        cvy_events *copy = cvy_type_record_find(copies, live->component);
        copy_event_numbers(cvy_mirror_to(mirror, live, copy), cvy_mirror_from(mirror, live, copy));
    }
}

static void empty_event_log(cvy_store *store, void *record)
{
    cvy_events *events = record;
    free_event_items(store, events);
    CVY_FREE(&store->context.allocator, &events->cursors);
}

static void release_event_logs(cvy_state *state, void *logs)
{
    cvy_type_records_release(state->store, logs, sizeof(cvy_events), empty_event_log);
}

static bool log_was_used(const cvy_events *events)
{
    return cvy_events_end(events) || events->host_reads;
}

static void mark_event_types(const cvy_state *state, bool *used)
{
    CVY_EACH_RECORD (const cvy_events, events, state->data) {
        used[events->component->id] |= log_was_used(events);
    }
}

static void encode_events(const cvy_state *state, cvy_encoder *encoder)
{
    CVY_EACH_RECORD (const cvy_events, events, state->data) {
        if (log_was_used(events)) {
            cvy_section_begin(encoder);
            cvy_encode_u64(encoder, events->component->type.key);
            cvy_encode_u64(encoder, events->first);
            cvy_encode_u64(encoder, events->recent);
            cvy_encode_u64(encoder, events->host_cursor);
            cvy_encode_u32(encoder, events->host_reads);
            cvy_encode_u64(encoder, events->count);
            cvy_encode_values(encoder, &events->component->type, events->items, events->count);
            cvy_section_end(encoder);
        }
    }
}

static void decode_events(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    cvy_events *events = NULL;
    if (saved) {
        decoder->result = cvy_events_keep(loaded->store, saved->component, &events);
    }
    if (!events || !cvy_decode_require(decoder, !events->count, "repeats a type")) {
        return;
    }
    events->first = cvy_decode_counter(decoder);
    events->recent = cvy_decode_counter(decoder);
    events->host_cursor = cvy_decode_counter(decoder);
    events->host_reads = cvy_decode_flag(decoder);
    uint64_t count = cvy_decode_u64(decoder);
    if (cvy_decode_admit(decoder, saved, count) &&
        cvy_decode_allocated(decoder, cvy_events_reserve(loaded->store, events, (size_t)count))) {
        events->count = (size_t)count;
        events->resolved = cvy_events_end(events);
        cvy_decode_values(decoder, saved, events->items, events->count);
    }
}

static void replace_event_log(cvy_store *store, void *record, void *loaded_record)
{
    cvy_events *events = record;
    cvy_events *loaded = loaded_record ? loaded_record : &(cvy_events){0};
    free_event_items(store, events);
    CVY_EXCHANGE(char *, events->items, loaded->items);
    CVY_EXCHANGE(size_t, events->capacity, loaded->capacity);
    copy_event_numbers(events, loaded);
}

static void install_events(cvy_state *live, cvy_state *loaded)
{
    cvy_type_records_install(live, loaded, replace_event_log);
}

static void trim_events(cvy_state *state)
{
    CVY_EACH_RECORD (cvy_events, events, state->data) {
        if (!events->count) {
            free_event_items(state->store, events);
        }
    }
}

static void release_events(cvy_state *state)
{
    release_event_logs(state, state->data);
}

const cvy_state_kind cvy_events_kind = {
    .name = "event",
    .size = sizeof(cvy_type_records),
    .validate = validate_events,
    .copy_size = sizeof(cvy_type_records),
    .plan_copy = plan_events,
    .commit_copy = commit_events,
    .release_copy = release_event_logs,
    .tag = "EVNT",
    .mark_types = mark_event_types,
    .encode = encode_events,
    .decode = decode_events,
    .prepare_install = cvy_type_records_prepare_install,
    .install = install_events,
    .trim = trim_events,
    .release = release_events,
};
