/* Runs nodes. A fused chain takes each tile of rows through all its systems while the rows are in cache. */
#include "schedule/node.h"

static bool tile_precedes(const void *a, const void *b)
{
    const cvy_tile *left = a;
    const cvy_tile *right = b;
    return left->signature != right->signature ? left->signature < right->signature : left->row < right->row;
}

/* True if the node's tiles, which are sorted, hold the extent's table. `at` keeps its place between calls. */
static bool lists_extent(const cvy_node *node, size_t count, size_t *at, const cvy_extent *extent)
{
    while (*at < count && node->tiles.items[*at].signature < extent->signature) {
        *at += cvy_divide_up(node->tiles.items[*at].table_rows, node->tile_rows);
    }
    return *at < count && node->tiles.items[*at].signature == extent->signature;
}

static bool add_tiles(const cvy_store *store, cvy_node *node, const cvy_plan *plan)
{
    size_t known = node->tiles.count;
    size_t at = 0;
    for (size_t i = 0; i < plan->extents.count; i++) {
        const cvy_extent *extent = &plan->extents.items[i];
        bool listed = lists_extent(node, known, &at, extent);
        for (size_t row = 0; !listed && row < extent->count; row += node->tile_rows) {
            if (!CVY_PUSH(&store->context.allocator, &node->tiles,
                          (cvy_tile){extent->signature, (uint32_t)row, extent->count})) {
                return false;
            }
        }
    }
    if (known && node->tiles.count > known) {
        cvy_sort(node->tiles.items, node->tiles.count, sizeof(cvy_tile), tile_precedes);
    }
    return true;
}

/* Lists the tiles of every member's tables, of a size that no member's piece straddles. False, so that the
 * chain runs unfused, if that would leave workers idle or memory runs out. */
static CVY_NOINLINE bool fuse_chain(cvy_call *call, cvy_node *node, size_t workers)
{
    size_t tile_rows = 1;
    size_t least_grain = CVY_CHUNK_ROWS;
    bool all_run = true;
    for (cvy_node *member = node; member; member = cvy_next_fused(member)) {
        cvy_system_record *system = member->system;
        cvy_update_plan(call, system);
        all_run &= system->update.runs;
        if (system->update.runs && system->plan.extents.count) {
            size_t grain = system->plan.grain;
            tile_rows = CVY_MAX(tile_rows, grain & (grain - 1) ? CVY_CHUNK_ROWS : grain);
            least_grain = CVY_MIN(least_grain, grain);
        }
    }
    if (node->tiles_revision != call->store->tables.revision || node->tile_rows != tile_rows || !all_run) {
        node->tiles_revision = 0;
        node->tile_rows = tile_rows;
        node->tiles.count = 0;
        for (const cvy_node *member = node; member; member = cvy_next_fused(member)) {
            if (member->system->update.runs && !add_tiles(call->store, node, &member->system->plan)) {
                return false;
            }
        }
        node->tiles_revision = all_run ? call->store->tables.revision : 0;
    }
    return node->tiles.count >= workers || (node->is_sequence && least_grain >= tile_rows);
}

void cvy_node_open(cvy_call *call, cvy_node *node, size_t workers)
{
    cvy_system_record *system = node->system;
    cvy_executor *executor = &call->store->context.executor;
    node->fused = false;
    if (!system) {
        node->pieces = 0;
        return;
    }
    cvy_span_begin(executor, call->slot, CVY_SPAN_SERIAL, system);
    if (node->chain_length > 1 && !executor->unfused && !(executor->chaotic && cvy_chaos_draw(executor, 2))) {
        node->fused = fuse_chain(call, node, workers);
    }
    cvy_update_plan(call, system);
    for (cvy_node *member = node; member; member = cvy_node_member_after(node, member)) {
        cvy_update_open(call, member->system);
    }
    node->in_order = system->item.kind != CVY_SYSTEM_EACH || system->declared.serial_reason ||
                     system->pinned || system->declared.parents_first;
    node->pieces = node->fused            ? node->tiles.count
                   : !system->update.runs ? 0
                   : node->in_order       ? system->item.kind != CVY_SYSTEM_EACH || system->plan.pieces.count
                                          : system->plan.pieces.count;
    if (executor->chaotic) {
        node->shuffle = cvy_chaos_shuffle(executor, node->pieces);
    }
    cvy_span_end(executor, call->slot, CVY_SPAN_SERIAL, system, 0);
}

CVY_INLINE void run_batches(cvy_call *call, cvy_system_record *system, size_t begin, size_t end)
{
    cvy_span_begin(&call->store->context.executor, call->slot, CVY_SPAN_BATCHES, system);
    cvy_call_pieces(call, &system->dispatch, begin, end);
    cvy_span_end(&call->store->context.executor, call->slot, CVY_SPAN_BATCHES, system, end - begin);
}

CVY_INLINE bool piece_precedes(const cvy_plan *plan, size_t at, uint64_t signature, size_t row)
{
    const cvy_piece *piece = &plan->pieces.items[at];
    uint64_t own = plan->extents.items[piece->extent].signature;
    return own != signature ? own < signature : piece->row < row;
}

/* The first piece that is not before a tile. Most members have one piece for each tile. */
static size_t piece_at_tile(const cvy_plan *plan, const cvy_tile *tile, size_t guess)
{
    size_t low = 0;
    size_t high = plan->pieces.count;
    if (guess < high && !piece_precedes(plan, guess, tile->signature, tile->row) &&
        (!guess || piece_precedes(plan, guess - 1, tile->signature, tile->row))) {
        return guess;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (piece_precedes(plan, middle, tile->signature, tile->row)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static CVY_NOINLINE void run_tiles(cvy_call *call, const cvy_node *node, size_t begin, size_t end)
{
    struct {
        cvy_system_record *system;
        size_t next;
    } members[CVY_MAX_CHAIN];
    size_t count = 0;
    for (const cvy_node *member = node; member; member = cvy_next_fused(member)) {
        if (member->system->update.runs) {
            CVY_ASSERT(count < CVY_MAX_CHAIN);
            members[count].system = member->system;
            members[count++].next = piece_at_tile(&member->system->plan, &node->tiles.items[begin], begin);
        }
    }
    call->shares_stamps = node->tile_rows < CVY_CHUNK_ROWS;
    for (const cvy_tile *tile = node->tiles.items + begin; tile < node->tiles.items + end; tile++) {
        for (size_t i = 0; i < count; i++) {
            const cvy_plan *plan = &members[i].system->plan;
            size_t first = members[i].next;
            size_t last = first;
            while (last < plan->pieces.count &&
                   piece_precedes(plan, last, tile->signature, tile->row + node->tile_rows)) {
                last++;
            }
            if (last > first) {
                members[i].next = last;
                run_batches(call, members[i].system, first, last);
            }
        }
    }
    call->shares_stamps = false;
}

CVY_INLINE void run_node_pieces(cvy_call *call, cvy_node *node, size_t begin, size_t end)
{
    cvy_system_record *system = node->system;
    if (node->fused) {
        run_tiles(call, node, begin, end);
    } else if (!node->in_order) {
        run_batches(call, system, begin, end);
    } else {
        cvy_span_begin(&call->store->context.executor, call->slot, CVY_SPAN_SERIAL, system);
        if (system->item.kind == CVY_SYSTEM_EACH) {
            /* The last of the costs, as parallel-fors inside it take them from the first. */
            cvy_dispatch_run(&system->dispatch, call->slot, &system->row_costs[CVY_COSTED_CALLS - 1]);
        } else {
            cvy_call_once(call, system);
        }
        cvy_span_end(&call->store->context.executor, call->slot, CVY_SPAN_SERIAL, system, 0);
    }
}

static CVY_NOINLINE void run_shuffled(cvy_call *call, cvy_node *node, size_t begin, size_t end)
{
    for (size_t at = begin; at < end; at++) {
        size_t piece = cvy_shuffled(&node->shuffle, at);
        run_node_pieces(call, node, piece, piece + 1);
    }
}

void cvy_node_run(cvy_call *call, cvy_node *node, size_t begin, size_t end)
{
    CVY_ASSERT(end <= node->pieces);
    if (CVY_UNLIKELY(call->store->context.executor.chaotic)) {
        run_shuffled(call, node, begin, end);
    } else if (begin < end) {
        run_node_pieces(call, node, begin, end);
    }
}

bool cvy_node_close(cvy_call *call, cvy_node *node)
{
    bool recorded = false;
    for (cvy_node *member = node; member; member = cvy_node_member_after(node, member)) {
        if (member->system) {
            cvy_update_close(call, member->system);
            recorded |= member->system->update.output.first != NULL;
        }
    }
    return recorded;
}
