/* Takes a chain's tiles through its members. */
#include "schedule/chain.h"

/* The rows [row, row + count) of a stop's table. */
typedef struct tile {
    const cvy_stop *stop;
    uint32_t row, count;
} tile;

/* Returns the first of the plan's pieces [low, high), all in one table, that starts at or after a row. */
static size_t piece_at_row(const cvy_plan *plan, size_t low, size_t high, size_t row)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (plan->pieces.items[middle].row < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

CVY_INLINE void bind_tile(cvy_call *call, tile rows)
{
    const cvy_stop *stop = rows.stop;
    call->extent = &stop->extent;
    call->stamp_offset = (size_t)(rows.row / CVY_CHUNK_ROWS) * stop->extent.stamp_stride;
    call->shares_stamps = stop->visit_count > 1 && rows.count < CVY_MIN(stop->extent.count, CVY_CHUNK_ROWS);
}

static CVY_NOINLINE void visit_by_plan(cvy_call *call, const cvy_member *member, const cvy_visit *visit,
                                       tile rows)
{
    cvy_system_record *system = member->system;
    size_t begin = visit->first_piece;
    size_t end = visit->end_piece;
    if (rows.count < rows.stop->extent.count) {
        begin = piece_at_row(&system->plan, begin, end, rows.row);
        end = piece_at_row(&system->plan, begin, end, rows.row + rows.count);
    }
    if (begin < end) {
        cvy_span_begin(&call->context->executor, call->slot, CVY_SPAN_BATCHES, system);
        cvy_call_pieces(call, &system->dispatch, begin, end);
        cvy_span_end(&call->context->executor, call->slot, CVY_SPAN_BATCHES, system, end - begin);
        bind_tile(call, rows);
    }
}

/* Puts what a piece has recorded in its system's inbox. */
static CVY_NOINLINE void deliver_piece(cvy_call *call, cvy_chain *chain)
{
    cvy_call_end_piece(call);
    if (call->commands.recordings.first) {
        cvy_inbox_drop(&call->system->dispatch.inbox, &call->commands.recordings, call->origin.piece);
        if (!atomic_load_explicit(&chain->has_recorded, memory_order_relaxed)) {
            atomic_store_explicit(&chain->has_recorded, true, memory_order_relaxed);
        }
    }
}

CVY_INLINE void visit_tile(cvy_call *call, cvy_chain *chain, const cvy_member *member, const cvy_visit *visit,
                           tile rows, bool observed)
{
    cvy_system_record *system = member->system;
    if (observed) {
        cvy_span_begin(&call->context->executor, call->slot, CVY_SPAN_BATCHES, system);
    }
    call->system = system;
    call->dispatch = &system->dispatch;
    call->batch.total = member->end.rows;
    call->batch.context = member->context;
    call->batch.state = member->state;
    call->batch.queries = member->queries;
    call->batch.finder_ = member->finder;
    call->origin.name = system->item.name;
    call->origin.version = chain->version + member->version_offset;
    call->origin.permit = &system->permit;
    call->bindings = chain->bindings.items + visit->first_binding;
    call->bindings_end = call->bindings + member->column_count;
    uint32_t row = rows.row;
    const uint32_t end = rows.row + rows.count;
    do {
        const uint32_t grain = 1U << member->grain_shift;
        call->origin.piece = visit->start.pieces + (row >> member->grain_shift);
        call->row = row;
        call->batch.entities = rows.stop->extent.entities + row;
        call->batch.count = CVY_MIN(grain, end - row);
        call->batch.first = visit->start.rows + row;
        row += grain;
        member->each(&call->batch);
        if (CVY_UNLIKELY(call->commands.in_use)) {
            deliver_piece(call, chain);
        }
    } while (row < end);
    if (observed) {
        cvy_span_end(&call->context->executor, call->slot, CVY_SPAN_BATCHES, system,
                     (row - rows.row) >> member->grain_shift);
    }
}

CVY_INLINE void run_tile(cvy_call *call, cvy_chain *chain, tile rows, bool observed)
{
    CVY_ASSERT(rows.stop->extent.count == rows.stop->extent.table->count);
    bind_tile(call, rows);
    const cvy_visit *visit = chain->visits.items + rows.stop->first_visit;
    for (const cvy_visit *end = visit + rows.stop->visit_count; visit != end; visit++) {
        const cvy_member *member = &chain->members.items[visit->member];
        if (CVY_UNLIKELY(member->has_plan)) {
            visit_by_plan(call, member, visit, rows);
        } else if (CVY_LIKELY(member->runs)) {
            visit_tile(call, chain, member, visit, rows, observed);
        }
    }
}

/* Returns the stop that has a tile: the last one whose tiles start at or before it. */
static const cvy_stop *stop_of_tile(const cvy_chain *chain, size_t index)
{
    const cvy_stop *stop = chain->stops.items;
    for (size_t left = index ? chain->stops.count : 0; left > 1; left -= left / 2) {
        stop += stop[left / 2].first_tile <= index ? left / 2 : 0;
    }
    return stop;
}

CVY_INLINE void run_tiles(cvy_call *call, cvy_chain *chain, size_t begin, size_t end, bool observed)
{
    const cvy_stop *stop = stop_of_tile(chain, begin);
    uint32_t row = (uint32_t)(begin - stop->first_tile) << stop->tile_shift;
    for (size_t left = end - begin; left; left--) {
        while (row >= stop->extent.count) {
            stop++;
            row = 0;
        }
        const tile rows = {stop, row, CVY_MIN(1U << stop->tile_shift, stop->extent.count - row)};
        run_tile(call, chain, rows, observed);
        row += rows.count;
    }
}

void cvy_chain_run(cvy_call *call, cvy_chain *chain, size_t begin, size_t end)
{
    CVY_ASSERT(begin < end && end <= chain->tiles);
    cvy_call_bind_moment(call, &chain->schedule->moment);
    call->origin.caller = NULL;
    if (CVY_UNLIKELY(call->context->executor.observer)) {
        run_tiles(call, chain, begin, end, true);
    } else {
        run_tiles(call, chain, begin, end, false);
    }
    call->shares_stamps = false;
}
