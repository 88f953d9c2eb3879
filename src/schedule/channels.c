/* A callback's access to what belongs to no entity: resources, scratch memory and channels. A channel carries
 * events, a list or a reduction. An update opens its channels, its callbacks record items for them, and
 * closing the update publishes those items in replay order. */
#include "schedule/access.h"

#include "features/echo.h"
#include "features/sums.h"
#include "types/values.h"

static const cvy_request reading_resource = {CVY_ALLOWS(READ_RESOURCE) | CVY_ALLOWS(WRITE_RESOURCE) |
                                                 CVY_ALLOWS(REDUCE),
                                             0, "read resource", "CVY_READ_RESOURCE"};
static const cvy_request writing_resource = {CVY_ALLOWS(WRITE_RESOURCE), CVY_ALLOWS(READ_RESOURCE),
                                             "write resource", "CVY_WRITE_RESOURCE"};
static const cvy_request sending = {CVY_ALLOWS(SEND), 0, "send", "CVY_SEND"};
static const cvy_request receiving = {CVY_ALLOWS(RECEIVE), 0, "receive", "CVY_RECEIVE"};
static const cvy_request collecting = {CVY_ALLOWS(COLLECT), 0, "collect", "CVY_COLLECT"};
static const cvy_request collecting_by_key = {CVY_ALLOWS(COLLECT_BY_KEY), 0, "collect", "CVY_COLLECT_BY_KEY"};
static const cvy_request reading_list = {CVY_ALLOWS(READ_COLLECTED) | CVY_ALLOWS(COLLECT) |
                                             CVY_ALLOWS(COLLECT_BY_KEY),
                                         0, "read the list of", "CVY_READ_COLLECTED"};
static const cvy_request reducing = {CVY_ALLOWS(REDUCE), 0, "reduce", "CVY_REDUCE"};

void cvy_update_open_channels(cvy_call *call, cvy_system_record *system)
{
    cvy_call_blame(call, system, false);
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        cvy_grant *grant = &system->declared.grants.items[i];
        if (grant->allows & CVY_ALLOWS(RECEIVE)) {
            grant->update_end = cvy_events_end(grant->received);
        }
        if (grant->sums) {
            cvy_sums_open(grant->sums);
        }
    }
    for (size_t i = 0; i < system->declared.emitters.count; i++) {
        cvy_emitter_open(call->store, &system->declared.emitters.items[i]);
    }
}

static void publish_emitted(cvy_store *store, cvy_emitter *emitter, const cvy_system_record *system)
{
    const bool echoes = emitter->access == CVY_ACCESS_SEND && emitter->held && emitter->shared.events->echo;
    cvy_emitter_publish(store, emitter, system, system->dispatch.context);
    if (echoes) {
        cvy_echo_follow(store, emitter->shared.events, system->update.moment->tick);
    }
}

void cvy_update_close_channels(cvy_call *call, cvy_system_record *system)
{
    /* Cursors move before this update publishes, so a system receives its own events in its next update. */
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        cvy_grant *grant = &system->declared.grants.items[i];
        if (grant->allows & CVY_ALLOWS(RECEIVE)) {
            grant->cursor = system->update.runs ? grant->update_end : cvy_events_end(grant->received);
        }
    }
    cvy_call_blame(call, system, true);
    for (size_t i = 0; i < system->declared.emitters.count && !system->update.runs; i++) {
        cvy_emitter_skip(call->store, &system->declared.emitters.items[i]);
    }
    cvy_span_begin(&call->store->context.executor, call->slot, CVY_SPAN_SERIAL, system);
    cvy_update_settle(system, true);
    for (size_t i = 0; i < system->declared.emitters.count; i++) {
        cvy_emitter *emitter = &system->declared.emitters.items[i];
        if (system->update.output.first) {
            cvy_emitter_take(call->store, emitter, &system->update.output);
        }
        if (emitter->access != CVY_ACCESS_SEND || !system->update.holds_events) {
            publish_emitted(call->store, emitter, system);
        }
    }
    cvy_span_end(&call->store->context.executor, call->slot, CVY_SPAN_SERIAL, system, 0);
}

void cvy_update_publish_events(cvy_call *call, cvy_system_record *system, const cvy_component *component)
{
    for (size_t i = 0; i < system->declared.emitters.count; i++) {
        cvy_emitter *emitter = &system->declared.emitters.items[i];
        if (emitter->access == CVY_ACCESS_SEND && emitter->component == component && emitter->held) {
            cvy_call_blame(call, system, true);
            cvy_span_begin(&call->context->executor, call->slot, CVY_SPAN_SERIAL, system);
            publish_emitted(call->store, emitter, system);
            cvy_span_end(&call->context->executor, call->slot, CVY_SPAN_SERIAL, system, 0);
        }
    }
}

/* Events wait for the close of the update, since the callback may hold a pointer into the log that publishing
 * would move. Each publishing sorts a keyed list again, so until the system asks for that list, its items
 * wait until they would double it. */
void cvy_call_publish_so_far(cvy_call *call)
{
    cvy_system_record *system = call->system;
    cvy_update_settle(system, false);
    for (size_t i = 0; i < system->declared.emitters.count; i++) {
        cvy_emitter *emitter = &system->declared.emitters.items[i];
        if (emitter->access == CVY_ACCESS_SEND) {
            continue;
        }
        cvy_emitter_take(call->store, emitter, &call->commands.recordings);
        if (emitter->access != CVY_ACCESS_COLLECT_BY_KEY ||
            emitter->held >= emitter->shared.list->list.count ||
            atomic_load_explicit(&emitter->is_watched, memory_order_relaxed)) {
            cvy_emitter_publish(call->store, emitter, system, system->dispatch.context);
        }
    }
    cvy_recordings_append(&system->update.output, &call->commands.recordings);
}

const void *cvy_read_resource_type(cvy_batch *batch, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &reading_resource, &(cvy_result){CVY_OK});
    return grant ? grant->shared.resource->value : NULL;
}

void *cvy_write_resource_type(cvy_batch *batch, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &writing_resource, &(cvy_result){CVY_OK});
    return grant ? grant->shared.resource->value : NULL;
}

const void *cvy_receive_type(cvy_batch *batch, const cvy_type *type, size_t *count)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &receiving, &(cvy_result){CVY_OK});
    size_t found = 0;
    const void *events = grant ? cvy_events_since(grant->received, grant->cursor, &found) : NULL;
    /* An exclusive system may have added to the log since. */
    found -= grant ? CVY_MIN(found, (size_t)(cvy_events_end(grant->received) - grant->update_end)) : 0;
    if (count) {
        *count = found;
    }
    return events;
}

cvy_result cvy_access_refuse_callers_batch(const cvy_call *call)
{
    return cvy_fail(call->context, CVY_ERROR_BUSY,
                    "a parallel-for's callback used its caller's batch instead of its own");
}

/* Opens a writer with room for `size` bytes. First closes the emitter's full writer, or if too many writers
 * are open, another emitter's. */
static CVY_NOINLINE cvy_writer *open_writer(cvy_call *call, const cvy_emitter *emitter, size_t count,
                                            size_t size, cvy_result *result)
{
    if (call->commands.suspended) {
        *result = cvy_access_refuse_callers_batch(call);
        return NULL;
    }
    size_t at = 0;
    while (at < call->writer_count && call->writers[at].recording->emitter != emitter) {
        at++;
    }
    if (at < call->writer_count || at == CVY_MOST_OPEN_WRITERS) {
        at %= CVY_MOST_OPEN_WRITERS;
        cvy_writer_close(&call->writers[at], call->commands.arena);
        call->writers[at] = call->writers[--call->writer_count];
    }
    cvy_commands_touch(&call->commands);
    cvy_writer *writer = &call->writers[call->writer_count];
    *writer = (cvy_writer){0}; /* those past the count are unset, or copies of open ones */
    if (!cvy_writer_open(writer, call->commands.arena, &call->commands.queue->slabs,
                         &call->commands.recordings, size)) {
        *result = cvy_fail(call->context, CVY_ERROR_MEMORY, "out of memory while recording %zu of %s", count,
                           emitter->component->type.name);
        return NULL;
    }
    writer->recording->emitter = emitter;
    call->writer_count++;
    return writer;
}

CVY_INLINE cvy_emitter *granted_emitter(const cvy_call *call, const cvy_grant *grant,
                                        const cvy_request *request)
{
    cvy_emitter *emitter = call->system->declared.emitters.items;
    while (emitter->key != grant->key || 1U << emitter->access != request->allowed_by) {
        emitter++;
    }
    CVY_ASSERT(emitter < call->system->declared.emitters.items + call->system->declared.emitters.count);
    return emitter;
}

/* Publishes what cvy_call_publish_so_far has held back, and what earlier systems left unsorted. Many batches
 * may ask at once. */
static CVY_NOINLINE void watch_own_list(const cvy_call *call, cvy_emitter *emitter)
{
    cvy_system_record *system = call->system;
    cvy_mutex_lock(&system->list_lock);
    if (!atomic_load_explicit(&emitter->is_watched, memory_order_relaxed)) {
        cvy_emitter_publish(call->store, emitter, system, NULL);
        cvy_emitter_complete_list(call->store, emitter, system);
        atomic_store_explicit(&emitter->is_watched, true, memory_order_release);
    }
    cvy_mutex_unlock(&system->list_lock);
}

const cvy_list *cvy_collected_type(cvy_batch *batch, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &reading_list, &(cvy_result){CVY_OK});
    const cvy_call *call = cvy_call_of(batch);
    if (grant && (grant->allows & CVY_ALLOWS(COLLECT_BY_KEY))) {
        cvy_emitter *emitter = granted_emitter(call, grant, &collecting_by_key);
        if ((call->system->item.kind == CVY_SYSTEM_RUN || emitter->finds_unsorted) &&
            !atomic_load_explicit(&emitter->is_watched, memory_order_acquire)) {
            watch_own_list(call, emitter);
        }
    }
    return grant ? &grant->shared.list->list : NULL;
}

/* Records items for an emitter. `labels` is null, or has a key or a combining function for each item. */
CVY_INLINE cvy_result record_items(cvy_batch *batch, const cvy_type *type, const cvy_request *request,
                                   const void *items, const uint64_t *labels, size_t count)
{
    cvy_result result = CVY_OK;
    const cvy_grant *grant = cvy_access_grant(batch, type, request, &result);
    if (!grant || !count) {
        return result;
    }
    cvy_call *call = cvy_call_of(batch);
    if (CVY_UNLIKELY(!items || count > UINT32_MAX)) {
        return cvy_fail(call->context, items ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                        "what to %s of %s is null, or more than UINT32_MAX items", request->verb, type->name);
    }
    const cvy_emitter *emitter = granted_emitter(call, grant, request);
    const size_t size = cvy_block_bytes(0, count, type->size + (labels ? sizeof *labels : 0));
    cvy_writer *writer = call->writers;
    while (writer < call->writers + call->writer_count && writer->recording->emitter != emitter) {
        writer++;
    }
    if (CVY_UNLIKELY(writer == call->writers + call->writer_count || !cvy_writer_has_room(writer, size))) {
        writer = open_writer(call, emitter, count, size, &result);
        if (!writer) {
            return result;
        }
    }
    cvy_bytes_copy(writer->cursor, items, count * type->size);
    writer->cursor += count * type->size;
    writer->recording->count += count;
    if (labels) {
        uint64_t *top = (uint64_t *)(void *)writer->limit;
        writer->limit -= count * sizeof *labels;
        for (size_t i = 0; i < count; i++) {
            *--top = labels[i];
        }
    }
    return CVY_OK;
}

cvy_result cvy_send_type(cvy_batch *batch, const cvy_type *type, const void *events, size_t count)
{
    return record_items(batch, type, &sending, events, NULL, count);
}

cvy_result cvy_collect_type(cvy_batch *batch, const cvy_type *type, const uint64_t *keys, const void *items,
                            size_t count)
{
    return record_items(batch, type, keys ? &collecting_by_key : &collecting, items, keys, count);
}

void *cvy_collect_in_place_type(cvy_batch *batch, const cvy_type *type, const uint64_t *keys, size_t count,
                                uint32_t *places)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &collecting_by_key, &(cvy_result){CVY_OK});
    if (!grant) {
        return NULL;
    }
    cvy_call *call = cvy_call_of(batch);
    if (call->system->item.kind != CVY_SYSTEM_RUN || call->origin.caller || call->commands.suspended) {
        cvy_fail(call->context, CVY_ERROR_BUSY,
                 "system \"%s\" asked to collect %s in place, which only a `run` callback may",
                 call->system->item.name, type->name);
        return NULL;
    }
    if (count && (!keys || !places || cvy_list_holds(grant->shared.list, keys) ||
                  cvy_list_holds(grant->shared.list, places))) {
        cvy_fail(call->context, CVY_ERROR_ARGUMENT,
                 "the keys or places with which to collect %s are null, or lie in the list that they would "
                 "replace",
                 type->name);
        return NULL;
    }
    return cvy_emitter_arrange(call->store, granted_emitter(call, grant, &collecting_by_key), call->system,
                               keys, count, places);
}

cvy_result cvy_reduce_type(cvy_batch *batch, const cvy_type *type, cvy_combine_fn combine, const void *part)
{
    uint64_t label = 0;
    memcpy(&label, &combine, sizeof combine);
    return record_items(batch, type, &reducing, combine ? part : NULL, &label, 1);
}

void *cvy_scratch_bytes(cvy_batch *batch, size_t size, size_t alignment, size_t count)
{
    if (!batch) {
        cvy_report(NULL, CVY_ERROR_ARGUMENT, "asked for scratch memory with a null batch");
        return NULL;
    }
    cvy_call *call = cvy_call_of(batch);
    if (call->commands.suspended) {
        cvy_access_refuse_callers_batch(call);
        return NULL;
    }
    if (!alignment || (alignment & (alignment - 1)) || alignment > CVY_MAX_ALIGNMENT) {
        cvy_fail(call->context, CVY_ERROR_ARGUMENT, "scratch memory cannot be aligned to %zu", alignment);
        return NULL;
    }
    size_t needed = size && count > SIZE_MAX / 4 / size ? SIZE_MAX / 4 : size * count + alignment;
    /* The slabs' own cursors do not move, so putting the slabs back frees all scratch memory. */
    if (!call->scratch || (size_t)(call->scratch->limit - call->scratch_cursor) < needed) {
        cvy_commands_touch(&call->commands);
        cvy_slab *slab = cvy_arena_take(call->commands.arena, &call->commands.queue->slabs, needed);
        if (!slab) {
            cvy_fail(call->context, CVY_ERROR_MEMORY, "out of memory for scratch of %zu times %zu bytes",
                     count, size);
            return NULL;
        }
        slab->next = call->scratch;
        call->scratch = slab;
        call->scratch_cursor = slab->cursor;
    }
    uintptr_t address = (uintptr_t)call->scratch_cursor;
    char *memory = call->scratch_cursor + (cvy_round_up(address, alignment) - address);
    call->scratch_cursor = memory + size * count;
    return memory;
}
