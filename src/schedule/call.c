/* Calls callbacks, piece by piece. */
#include "schedule/call.h"

#include "schedule/scope.h"

void cvy_call_begin(cvy_call *call, cvy_schedule *schedule, cvy_slot *slot)
{
    call->batch.commands = &call->commands;
    call->batch.world = schedule->world;
    call->batch.rows = cvy_consecutive_rows;
    call->batch.parents_ = (cvy_parents_){0};
    call->listed = NULL;
    call->epoch = schedule->store->epoch;
    call->shares_stamps = false;
    call->store = schedule->store;
    call->context = schedule->context;
    call->slot = slot;
    call->origin = (cvy_origin){.context = schedule->context, .name = ""};
    call->outer = cvy_running;
    call->commands = (cvy_commands){.queue = schedule->queue,
                                    .arena = &schedule->queue->arenas[cvy_slot_index(slot)],
                                    .origin = &call->origin};
    call->scratch = NULL;
    call->writer_count = 0;
    cvy_running = &call->origin;
}

void cvy_call_blame(cvy_call *call, const cvy_system_record *system, bool after)
{
    call->origin.caller = NULL;
    call->origin.name = system->item.name;
    call->origin.version = system->update.version;
    call->origin.piece = after ? UINT64_MAX : 0;
    call->origin.permit = &system->permit;
}

CVY_INLINE void bind_dispatch(cvy_call *call, const cvy_dispatch *dispatch)
{
    cvy_system_record *system = dispatch->system;
    call->system = system;
    call->dispatch = dispatch;
    call->batch.context = dispatch->context;
    call->batch.state = system->state;
    call->batch.queries = system->declared.query_handles.items;
    call->batch.finder_ = cvy_system_finder(system);
    cvy_call_bind_moment(call, system->update.moment);
    call->origin.caller = dispatch->caller;
    call->origin.name = system->item.name;
    call->origin.version = dispatch->caller ? dispatch->caller->version : system->update.version;
    call->origin.permit = system->is_direct ? NULL : &system->permit;
}

static void bind_no_rows(cvy_call *call, size_t total)
{
    call->batch.entities = NULL;
    call->batch.count = call->batch.first = 0;
    call->batch.total = total;
    call->bindings = call->bindings_end = NULL;
    call->extent = NULL;
}

void cvy_call_close_writers(cvy_call *call)
{
    cvy_writer_close(&call->commands.writer, call->commands.arena);
    while (call->writer_count) {
        cvy_writer_close(&call->writers[--call->writer_count], call->commands.arena);
    }
}

void cvy_call_return_scratch(cvy_call *call)
{
    while (call->scratch) {
        cvy_slab *slab = call->scratch;
        call->scratch = slab->next;
        cvy_arena_put_back(call->commands.arena, slab);
    }
}

CVY_NOINLINE void cvy_call_end_piece(cvy_call *call)
{
    cvy_call_close_writers(call);
    cvy_call_return_scratch(call);
    call->commands.in_use = false;
    call->commands.spawned = 0;
    call->origin.calls = 0;
}

CVY_INLINE void call_rows(cvy_call *call, const cvy_dispatch *dispatch, size_t begin, size_t end)
{
    const cvy_plan *plan = dispatch->plan;
    const size_t columns = plan->column_count;
    call->batch.total = plan->total;
    for (size_t at = begin; at < end; at++) {
        const cvy_piece *piece = &plan->pieces.items[at];
        const cvy_extent *extent = &plan->extents.items[piece->extent];
        CVY_ASSERT(extent->count == extent->table->count && piece->row + piece->count <= extent->count);
        call->origin.piece = at;
        call->extent = extent;
        call->bindings = plan->bindings.items + piece->extent * columns;
        call->bindings_end = call->bindings + columns;
        call->stamp_offset = (size_t)(piece->row / CVY_CHUNK_ROWS) * extent->stamp_stride;
        if (piece->row + piece->count == extent->count) {
            cvy_plan_prefetch(plan, piece->extent + (size_t)2, false); /* one table ahead of the next */
        }
        if (CVY_LIKELY(piece->mask == CVY_NO_MASK)) {
            call->row = piece->row;
            call->batch.entities = extent->entities + piece->row;
            call->batch.count = piece->count;
            call->batch.first = piece->first;
            dispatch->each(&call->batch);
        } else {
            cvy_call_scattered(call, piece);
        }
        if (call->commands.in_use) {
            cvy_call_end_piece(call);
        }
    }
}

static CVY_NOINLINE void call_ranges(cvy_call *call, const cvy_dispatch *dispatch, size_t begin, size_t end)
{
    bind_no_rows(call, dispatch->count);
    for (size_t at = begin; at < end; at++) {
        call->origin.piece = at;
        call->batch.first = at * dispatch->grain;
        call->batch.count = CVY_MIN(dispatch->grain, dispatch->count - call->batch.first);
        dispatch->each(&call->batch);
        if (call->commands.in_use) {
            cvy_call_end_piece(call);
        }
    }
}

void cvy_call_pieces(cvy_call *call, cvy_dispatch *dispatch, size_t begin, size_t end)
{
    CVY_ASSERT(begin <= end && end <= cvy_dispatch_pieces(dispatch));
    bind_dispatch(call, dispatch);
    if (CVY_LIKELY(dispatch->plan)) {
        call_rows(call, dispatch, begin, end);
    } else {
        call_ranges(call, dispatch, begin, end);
    }
    if (call->commands.recordings.first) {
        cvy_inbox_drop(&dispatch->inbox, &call->commands.recordings, begin);
    }
}

void cvy_call_once(cvy_call *call, cvy_system_record *system)
{
    bind_dispatch(call, &system->dispatch);
    bind_no_rows(call, 0);
    call->origin.piece = 0;
    system->dispatch.each(&call->batch);
    if (call->commands.in_use) {
        cvy_call_end_piece(call);
    }
    cvy_recordings_append(&system->update.output, &call->commands.recordings);
}

void cvy_update_open_lookups(cvy_system_record *system)
{
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        const cvy_grant *grant = &system->declared.grants.items[i];
        if (!grant->column_list) {
            continue;
        }
        if (grant->scope) {
            cvy_scope_open(system, grant);
        } else if (grant->allows & (CVY_ALLOWS(LOOKUP) | CVY_ALLOWS(LOOKUP_WRITE))) {
            cvy_shortcuts_add(system->finder->shortcuts, CVY_BATCH_SHORTCUTS_, grant->column_list);
        }
    }
}
