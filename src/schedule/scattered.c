/* Calls the callback for a piece of which only some rows pass: once with the list of those rows if the query
 * asks for that, and otherwise once for each run of adjacent rows. */
#include "schedule/call.h"

/* Points the batch at the rows from `offset` in the piece, of which it may use `span`. */
CVY_INLINE void aim_batch(cvy_call *call, const cvy_piece *piece, size_t offset, size_t span,
                          const void *const *parents)
{
    call->row = piece->row + offset;
    call->batch.entities = call->extent->entities + call->row;
    if (parents) {
        call->batch.parents_.values = parents + offset;
        call->batch.parents_.rows = span;
    }
}

static void call_with_list(cvy_call *call, const cvy_piece *piece, const cvy_mask *mask,
                           const void *const *parents)
{
    const size_t begin = piece->row % CVY_CHUNK_ROWS;
    uint16_t rows[CVY_MASK_LIST_ROOM];
    aim_batch(call, piece, 0, piece->count, parents);
    call->batch.count = cvy_mask_list(mask, begin, begin + piece->count, rows);
    call->batch.first = piece->first;
    call->batch.rows = rows;
    call->listed = mask;
    CVY_ASSERT(call->batch.count);
    call->dispatch->each(&call->batch);
    call->batch.rows = cvy_consecutive_rows;
    call->listed = NULL;
}

static void call_runs(cvy_call *call, const cvy_piece *piece, const cvy_mask *mask)
{
    const size_t begin = piece->row % CVY_CHUNK_ROWS;
    uint16_t bounds[CVY_MASK_LIST_ROOM];
    const uint16_t *end = bounds + cvy_mask_list_runs(mask, begin, begin + piece->count, bounds);
    size_t first = piece->first;
    for (const uint16_t *run = bounds; run < end; run += 2) {
        const size_t count = (size_t)run[1] - run[0];
        aim_batch(call, piece, run[0], count, NULL);
        call->batch.count = count;
        call->batch.first = first;
        first += count;
        call->dispatch->each(&call->batch);
        if (call->scratch) {
            cvy_call_return_scratch(call);
        }
    }
}

/* Each run of a level has a place of its own in replay order, on which the values of its pending handles
 * depend. Its `first` counts the rows of every depth that pass before it. */
static void call_runs_of_level(cvy_call *call, const cvy_piece *piece, const cvy_mask *mask,
                               const cvy_level_piece *level, const void *const *parents)
{
    const size_t begin = piece->row % CVY_CHUNK_ROWS;
    const cvy_batch_fn each = call->dispatch->each;
    uint16_t bounds[CVY_MASK_LIST_ROOM];
    const uint16_t *end = bounds + cvy_mask_list_runs(mask, begin, begin + piece->count, bounds);
    size_t first = piece->first;
    size_t counted = 0;
    call->origin.piece = level->first_batch;
    for (const uint16_t *run = bounds; run < end; run += 2, call->origin.piece++) {
        const size_t count = (size_t)run[1] - run[0];
        first += level->passing ? cvy_mask_count(level->passing, begin + counted, begin + run[0])
                                : run[0] - counted;
        counted = run[0];
        aim_batch(call, piece, run[0], count, parents);
        call->batch.count = count;
        call->batch.first = first;
        each(&call->batch);
        if (CVY_UNLIKELY(call->commands.in_use)) {
            cvy_call_end_piece(call);
        }
    }
}

void cvy_call_scattered(cvy_call *call, const cvy_piece *piece)
{
    const cvy_plan *plan = call->dispatch->plan;
    const bool lists_rows = call->dispatch->query->lists_rows;
    if (piece->mask != CVY_LEVEL_MASK) {
        const cvy_mask *mask = &plan->masks.items[piece->mask];
        lists_rows ? call_with_list(call, piece, mask, NULL) : call_runs(call, piece, mask);
        return;
    }
    const cvy_level_piece *level = &plan->levels.pieces.items[piece - plan->pieces.items];
    const void *const *parents = level->parent_values + piece->row % CVY_CHUNK_ROWS;
    const cvy_type *type = &call->system->ancestry->value_type->component->type;
    cvy_mask both;
    const cvy_mask *mask = cvy_level_piece_rows(level, &both);
    call->batch.parents_.key_plus_size = type->key + type->size;
    lists_rows ? call_with_list(call, piece, mask, parents)
               : call_runs_of_level(call, piece, mask, level, parents);
    call->batch.parents_.rows = 0;
}
