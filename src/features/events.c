/* Grows and shortens event logs. They are a kind of state that snapshots and saves keep, and hashes leave
 * out. */
#include "features/events.h"

#include "features/echo.h"
#include "state/retyping.h"

cvy_result cvy_events_keep(cvy_store *store, const cvy_component *component, cvy_events **out)
{
    cvy_result result = cvy_type_check_channel(&store->context, &component->type);
    *out = result ? NULL : cvy_type_record_keep(cvy_state_of(store, &cvy_events_kind), component);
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

static void drop_seen_events(cvy_events *events)
{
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

void cvy_events_begin_step(cvy_store *store)
{
    const cvy_type_records *logs = cvy_event_logs(store);
    CVY_EACH_RECORD (cvy_events, events, logs) {
        drop_seen_events(events);
        if (events->echo) {
            drop_seen_events(&events->echo->log);
            cvy_echo_age(events->echo);
        }
    }
}

void cvy_events_end_step(cvy_store *store)
{
    const cvy_type_records *logs = cvy_event_logs(store);
    CVY_EACH_RECORD (cvy_events, events, logs) {
        events->recent = cvy_events_end(events);
        if (events->echo) {
            events->echo->log.recent = cvy_events_end(&events->echo->log);
        }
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

static const char *event_log_fault(const void *record)
{
    const cvy_events *events = record;
    bool broken = events->count > events->capacity || cvy_events_end(events) < events->first;
    return broken ? "has more events than room" : NULL;
}

/* Logs have no epochs, so they are copied whole. */
static cvy_result plan_events(const cvy_mirror *mirror, void *to_record, const void *from_record)
{
    cvy_events *to = to_record;
    const cvy_events *from = from_record;
    const cvy_type *type = &to->component->type;
    if (!cvy_events_reserve(mirror->store, to, from->count - CVY_MIN(from->count, to->count))) {
        return cvy_fail(&mirror->store->context, CVY_ERROR_MEMORY,
                        "out of memory while copying the events of %s", type->name);
    }
    return cvy_mirror_add_bytes(mirror, to->items, from->items, from->count * type->size);
}

/* Copies all but the events themselves and the systems' cursors, which belong to those systems' progress. */
static void copy_event_numbers(cvy_store *store, void *to_record, const void *from_record)
{
    (void)store;
    cvy_events *to = to_record;
    const cvy_events *from = from_record;
    CVY_ASSERT(from->count <= to->capacity);
    to->count = from->count;
    to->first = from->first;
    to->resolved = from->resolved;
    to->recent = from->recent;
    to->host_cursor = from->host_cursor;
    to->host_reads = from->host_reads;
    if (to->echo) {
        to->echo->next = cvy_events_end(to);
    }
}

static void rewind_echoes(cvy_state *state, uint64_t since)
{
    CVY_EACH_RECORD (cvy_events, events, state->data) {
        if (events->echo) {
            cvy_echo_rewind(state->store, events->echo, since);
        }
    }
}

static void empty_event_log(cvy_store *store, void *record)
{
    cvy_events *events = record;
    free_event_items(store, events);
    CVY_FREE(&store->context.allocator, &events->cursors);
    if (events->echo) {
        cvy_echo_rewind(store, events->echo, 0);
        empty_event_log(store, &events->echo->log);
        CVY_DELETE(&store->context.allocator, cvy_echo, events->echo);
    }
}

static bool log_was_used(const void *record)
{
    const cvy_events *events = record;
    return cvy_events_end(events) || events->host_reads;
}

static void encode_events(cvy_encoder *encoder, const void *record)
{
    const cvy_events *events = record;
    cvy_encode_u64(encoder, events->first);
    cvy_encode_u64(encoder, events->recent);
    cvy_encode_u64(encoder, events->host_cursor);
    cvy_encode_u32(encoder, events->host_reads);
    cvy_encode_u64(encoder, events->count);
    cvy_encode_values(encoder, &events->component->type, events->items, events->count);
}

static void decode_events(cvy_decoder *decoder, cvy_saved_type *saved, void *record)
{
    cvy_events *events = record;
    decoder->result = cvy_type_check_channel(&decoder->store.context, &saved->component->type);
    if (!cvy_decode_require(decoder, !events->count, "repeats a type")) {
        return;
    }
    events->first = cvy_decode_counter(decoder);
    events->recent = cvy_decode_counter(decoder);
    events->host_cursor = cvy_decode_counter(decoder);
    events->host_reads = cvy_decode_flag(decoder);
    uint64_t count = cvy_decode_u64(decoder);
    if (cvy_decode_admit(decoder, saved, count) &&
        cvy_decode_allocated(decoder, cvy_events_reserve(&decoder->store, events, (size_t)count))) {
        events->count = (size_t)count;
        events->resolved = cvy_events_end(events);
        cvy_decode_values(decoder, saved, events->items, events->count);
    }
}

static void install_events(cvy_store *store, void *record, void *loaded_record)
{
    cvy_events *events = record;
    cvy_events *loaded = loaded_record ? loaded_record : &(cvy_events){0};
    free_event_items(store, events);
    CVY_EXCHANGE(char *, events->items, loaded->items);
    CVY_EXCHANGE(size_t, events->capacity, loaded->capacity);
    copy_event_numbers(store, events, loaded);
}

/* Systems may yet move the list of cursors, so only the members before it are set aside. */
static cvy_result retype_events(cvy_retyping *retyping, void *record)
{
    cvy_events *events = record;
    const cvy_type *old = cvy_former_type(retyping, events->component);
    const cvy_type *type = &events->component->type;
    const cvy_result refusal = cvy_type_check_channel(&retyping->store->context, type);
    if (refusal || !cvy_retyping_set_aside(retyping, events, offsetof(cvy_events, cursors), NULL)) {
        return refusal ? refusal : CVY_ERROR_MEMORY;
    }
    const cvy_allocation before = {events->capacity * old->size, old->alignment};
    events->capacity = events->count;
    const cvy_result result = cvy_retyping_convert_array(
        retyping, events->component, &events->items, events->count, before,
        (cvy_allocation){cvy_block_bytes(0, events->count, type->size), type->alignment});
    if (result || !events->echo) {
        return result;
    }
    /* An echo lags only after a lack of memory was reported, and must not grow while it can be put back. */
    events->echo->next = cvy_events_end(events);
    return retype_events(retyping, &events->echo->log);
}

static void trim_events(cvy_store *store, void *record)
{
    cvy_events *events = record;
    const cvy_type *type = &events->component->type;
    void *items = events->items;
    if (cvy_shrink(&store->context.allocator, &items, events->capacity * type->size,
                   events->count * type->size, type->alignment)) {
        events->items = items;
        events->capacity = events->count;
    }
    CVY_SHRINK(&store->context.allocator, &events->cursors);
    if (events->echo) {
        trim_events(store, &events->echo->log);
        CVY_SHRINK(&store->context.allocator, &events->echo->counts);
        cvy_map_shrink(&store->context.allocator, &events->echo->places);
    }
}

static const cvy_record_operations event_log_operations = {
    .size = sizeof(cvy_events),
    .fault = event_log_fault,
    .plan_copy = plan_events,
    .commit_copy = copy_event_numbers,
    .is_saved = log_was_used,
    .encode = encode_events,
    .decode = decode_events,
    .install = install_events,
    .retype = retype_events,
    .trim = trim_events,
    .release = empty_event_log,
};

const cvy_state_kind cvy_events_kind = {.name = "event",
                                        .tag = "EVNT",
                                        .before_replacing = rewind_echoes,
                                        CVY_RECORD_FOR_EACH_TYPE(&event_log_operations)};
