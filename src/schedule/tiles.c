/* Takes a chain's tiles through its members. */
#include "schedule/chain.h"

#include "base/os.h"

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

CVY_INLINE void bind_row(cvy_call *call, tile rows)
{
    call->row = rows.row;
    call->batch.entities = rows.stop->extent.entities + rows.row;
}

CVY_INLINE void bind_tile(cvy_call *call, tile rows, bool is_cut)
{
    const cvy_stop *stop = rows.stop;
    bind_row(call, rows);
    call->extent = &stop->extent;
    call->stamp_offset = (size_t)(rows.row / CVY_CHUNK_ROWS) * stop->extent.stamp_stride;
    call->shares_stamps =
        is_cut && stop->visit_count > 1 && stop->tile_rows < CVY_MIN(stop->extent.count, CVY_CHUNK_ROWS);
}

static void visit_by_plan(cvy_call *call, cvy_member *member, const cvy_visit *visit, tile rows, bool is_cut)
{
    cvy_system_record *system = member->system;
    size_t begin = is_cut ? visit->first_piece : member->next.pieces;
    size_t end = is_cut ? visit->end_piece
                        : cvy_member_pass_pieces(member, rows.stop->extent.table, rows.row + rows.count);
    if (is_cut && rows.count < rows.stop->extent.count) {
        begin = piece_at_row(&system->plan, begin, end, rows.row);
        end = piece_at_row(&system->plan, begin, end, rows.row + rows.count);
    }
    if (begin < end) {
        cvy_span_begin(&call->context->executor, call->slot, CVY_SPAN_BATCHES, system);
        cvy_call_pieces(call, &system->dispatch, begin, end);
        cvy_span_end(&call->context->executor, call->slot, CVY_SPAN_BATCHES, system, end - begin);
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

CVY_INLINE void bind_member(cvy_call *call, const cvy_chain *chain, const cvy_member *member,
                            const cvy_visit *visit)
{
    call->system = member->system;
    call->dispatch = member->dispatch;
    call->origin.name = member->name;
    call->origin.permit = member->permit;
    call->batch.total = member->total;
    call->batch.context = member->context;
    call->batch.state = member->state;
    call->batch.queries = member->queries;
    call->batch.finder_ = member->finder;
    call->origin.version = chain->version + member->version_offset;
    call->bindings = chain->bindings.items + visit->first_binding;
    call->bindings_end = call->bindings + member->column_count;
}

CVY_INLINE cvy_position position_in_cut(const cvy_member *member, const cvy_visit *visit, tile rows)
{
    return (cvy_position){visit->start.rows + rows.row,
                          visit->start.pieces + (rows.row >> member->grain_shift)};
}

CVY_INLINE void call_piece(cvy_call *call, cvy_chain *chain, const cvy_member *member, size_t count,
                           cvy_position at)
{
    call->origin.piece = at.pieces;
    call->batch.count = count;
    call->batch.first = at.rows;
    member->each(&call->batch);
    if (CVY_UNLIKELY(call->commands.in_use)) {
        deliver_piece(call, chain);
    }
}

/* Calls a bound member for each of its pieces in a tile, and returns the position after them. */
CVY_INLINE cvy_position call_tile(cvy_call *call, cvy_chain *chain, const cvy_member *member, tile rows,
                                  cvy_position at)
{
    const uint32_t first_piece = at.pieces;
    cvy_span_begin(&call->context->executor, call->slot, CVY_SPAN_BATCHES, member->system);
    for (const uint32_t end = rows.row + rows.count; rows.row < end; rows.row += rows.count) {
        rows.count = CVY_MIN(1U << member->grain_shift, end - rows.row);
        bind_row(call, rows);
        call_piece(call, chain, member, rows.count, at);
        at = (cvy_position){at.rows + rows.count, at.pieces + 1};
    }
    cvy_span_end(&call->context->executor, call->slot, CVY_SPAN_BATCHES, member->system,
                 at.pieces - first_piece);
    return at;
}

/* Prefetches a visit's share of what a later stop needs first, since the processor cannot guess where another
 * table's columns lie. */
CVY_INLINE void fetch_later_stop(const cvy_chain *chain, const cvy_stop *stop, size_t share)
{
    enum {
        MOST_BYTES = 20 * CVY_CACHE_LINE
    };
    /* A single visit is over before the memory that it asks for arrives. */
    const size_t index = (size_t)(stop - chain->stops.items) + (stop->visit_count == 1 ? 2 : 1);
    if (index >= chain->stops.count) {
        return;
    }
    const cvy_stop *later = &chain->stops.items[index];
    const size_t stride = (chain->fetch == CVY_FETCH_CACHED_STARTS ? 4 : 1) * (size_t)CVY_CACHE_LINE;
    for (size_t i = share; i < later->visit_count; i += stop->visit_count) {
        const cvy_member *member = &chain->members.items[chain->visits.items[later->first_visit + i].member];
        CVY_PREFETCH(member);
        CVY_PREFETCH((const char *)member + CVY_CACHE_LINE);
        CVY_PREFETCH((const char *)(member + 1) - 1);
    }
    for (size_t i = share; i < later->binding_count; i += stop->visit_count) {
        const cvy_binding *binding = &chain->bindings.items[later->first_binding + i];
        const size_t bytes = binding->repeats ? 0 : (size_t)later->extent.count * binding->size;
        CVY_PREFETCH(binding->stamps);
        for (size_t at = 0; at < CVY_MIN(bytes, MOST_BYTES); at += stride) {
            CVY_PREFETCH(binding->data + at);
        }
    }
}

/* Prefetches a visit's share of the table's next tile. */
CVY_INLINE void fetch_next_tile(const cvy_chain *chain, tile rows, size_t share)
{
    const cvy_stop *stop = rows.stop;
    const size_t next = rows.row + rows.count;
    const size_t count = CVY_MIN(rows.count, stop->extent.count - next);
    const size_t begin = next + cvy_part_begin(count, stop->visit_count, share);
    const size_t end = next + cvy_part_begin(count, stop->visit_count, share + 1);
    const cvy_binding *binding = chain->bindings.items + stop->first_binding;
    for (const cvy_binding *last = binding + stop->binding_count; binding != last; binding++) {
        /* Systems seldom read every line of a large value. */
        const size_t size = binding->repeats || binding->size > CVY_CACHE_LINE ? 0 : binding->size;
        for (size_t at = begin * size; at < end * size; at += CVY_CACHE_LINE) {
            if (chain->fetch == CVY_FETCH_TILE_TO_L1) {
                CVY_PREFETCH(binding->data + at);
            } else {
                CVY_PREFETCH_TO_L2(binding->data + at);
            }
        }
    }
}

CVY_INLINE void fetch_ahead(const cvy_chain *chain, tile rows, const cvy_visit *visit)
{
    const size_t share = (size_t)(visit - chain->visits.items) - rows.stop->first_visit;
    if (rows.row + rows.count == rows.stop->extent.count) {
        fetch_later_stop(chain, rows.stop, share);
    } else if (chain->fetch < CVY_FETCH_STARTS) {
        fetch_next_tile(chain, rows, share);
    }
}

/* Any visit but the usual one: of a member that is skipped, has a plan, or has several pieces in the tile. */
static CVY_NOINLINE void visit_slowly(cvy_call *call, cvy_chain *chain, const cvy_visit *visit, tile rows)
{
    cvy_member *member = &chain->members.items[visit->member];
    if (!member->runs) {
        return;
    }
    if (member->has_plan) {
        visit_by_plan(call, member, visit, rows, chain->is_cut);
        return;
    }
    bind_member(call, chain, member, visit);
    if (chain->fetch != CVY_FETCH_NOTHING) {
        fetch_ahead(chain, rows, visit);
    }
    if (chain->is_cut) {
        call_tile(call, chain, member, rows, position_in_cut(member, visit, rows));
    } else {
        member->next = call_tile(call, chain, member, rows, member->next);
    }
}

CVY_INLINE void run_tile(cvy_call *call, cvy_chain *chain, tile rows, bool is_cut, bool fetches)
{
    CVY_ASSERT(rows.stop->extent.count == rows.stop->extent.table->count);
    bind_tile(call, rows, is_cut);
    cvy_member *members = chain->members.items;
    const bool is_observed = is_cut && call->context->executor.observer;
    const cvy_visit *visit = chain->visits.items + rows.stop->first_visit;
    for (const cvy_visit *end = visit + rows.stop->visit_count; visit != end; visit++) {
        cvy_member *member = &members[visit->member];
        if (CVY_UNLIKELY(rows.count > member->batch_rows || is_observed)) {
            visit_slowly(call, chain, visit, rows);
            bind_tile(call, rows, is_cut);
            continue;
        }
        bind_member(call, chain, member, visit);
        if (fetches) {
            fetch_ahead(chain, rows, visit);
        }
        const cvy_position at = is_cut ? position_in_cut(member, visit, rows) : member->next;
        if (!is_cut) {
            member->next = (cvy_position){at.rows + rows.count, at.pieces + 1};
        }
        call_piece(call, chain, member, rows.count, at);
    }
}

/* Runs a stop's only visit over some whole chunks that are not the table's last, and returns their number, or
 * zero if the visit is not the usual one. It binds the member once for all of them, because a loop that waits
 * for memory has no loads in flight between its batches. */
static CVY_NOINLINE uint32_t stream_chunks(cvy_call *call, cvy_chain *chain, tile rows, size_t most)
{
    const cvy_stop *stop = rows.stop;
    const cvy_visit *visit = &chain->visits.items[stop->first_visit];
    cvy_member *member = &chain->members.items[visit->member];
    if (rows.count != CVY_CHUNK_ROWS || member->batch_rows < CVY_CHUNK_ROWS ||
        chain->fetch < CVY_FETCH_STARTS || call->context->executor.observer) {
        return 0;
    }
    const uint32_t chunks = (uint32_t)CVY_MIN(most, (stop->extent.count - 1 - rows.row) / CVY_CHUNK_ROWS);
    cvy_position at = chain->is_cut ? position_in_cut(member, visit, rows) : member->next;
    bind_tile(call, rows, chain->is_cut);
    bind_member(call, chain, member, visit);
    for (uint32_t i = 0; i < chunks; i++, rows.row += CVY_CHUNK_ROWS) {
        bind_row(call, rows);
        call_piece(call, chain, member, CVY_CHUNK_ROWS, at);
        call->stamp_offset += stop->extent.stamp_stride;
        at = (cvy_position){at.rows + CVY_CHUNK_ROWS, at.pieces + 1};
    }
    if (!chain->is_cut) {
        member->next = at;
    }
    return chunks;
}

CVY_INLINE bool stop_may_stream(const cvy_stop *stop, uint32_t row)
{
    return CVY_UNLIKELY(stop->extent.count - row > CVY_CHUNK_ROWS) && stop->visit_count == 1;
}

CVY_INLINE void run_route(cvy_call *call, cvy_chain *chain, bool fetches)
{
    cvy_chain_rewind(chain);
    const cvy_stop *end = chain->stops.items + chain->stops.count;
    for (const cvy_stop *stop = chain->stops.items; stop != end; stop++) {
        uint32_t row = 0;
        if (stop_may_stream(stop, 0)) {
            row = CVY_CHUNK_ROWS * stream_chunks(call, chain, (tile){stop, 0, CVY_CHUNK_ROWS}, SIZE_MAX);
        }
        for (; row < stop->extent.count; row += CVY_CHUNK_ROWS) {
            run_tile(call, chain, (tile){stop, row, CVY_MIN(CVY_CHUNK_ROWS, stop->extent.count - row)}, false,
                     fetches);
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

static CVY_NOINLINE void run_tiles(cvy_call *call, cvy_chain *chain, size_t begin, size_t end)
{
    const cvy_stop *stop = stop_of_tile(chain, begin);
    uint32_t row = (uint32_t)(begin - stop->first_tile) * stop->tile_rows;
    for (size_t left = end - begin; left; left--) {
        while (row >= stop->extent.count) {
            stop++;
            row = 0;
        }
        if (left > 1 && stop_may_stream(stop, row)) {
            const uint32_t chunks = stream_chunks(call, chain, (tile){stop, row, stop->tile_rows}, left - 1);
            left -= chunks;
            row += chunks * CVY_CHUNK_ROWS;
        }
        run_tile(call, chain, (tile){stop, row, CVY_MIN(stop->tile_rows, stop->extent.count - row)}, true,
                 chain->fetch != CVY_FETCH_NOTHING);
        row += stop->tile_rows;
    }
    call->shares_stamps = false;
}

void cvy_chain_run(cvy_call *call, cvy_chain *chain, size_t begin, size_t end)
{
    CVY_ASSERT(begin < end && end <= chain->pieces);
    cvy_call_bind_moment(call, &chain->schedule->moment);
    call->origin.caller = NULL;
    const uint64_t started = chain->is_trial ? cvy_os_nanoseconds() : 0;
    if (chain->is_cut) {
        run_tiles(call, chain, begin, end);
    } else if (chain->fetch == CVY_FETCH_NOTHING) {
        run_route(call, chain, false);
    } else {
        run_route(call, chain, true);
    }
    if (chain->is_trial) {
        atomic_fetch_add_explicit(&chain->trial_time, cvy_os_nanoseconds() - started, memory_order_relaxed);
    }
}
