/* Calls the callback for a piece of which only some rows pass: once with the list of those rows if the query
 * asks for that, and otherwise once for each run of adjacent rows. Sparse values and CVY_GROUP_BY cut those
 * batches further. */
#include "schedule/call.h"

#include "types/field_values.h"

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

/* Points the batch at the entries [begin, end) of a whole one's list, which are adjacent rows. The whole one
 * begins at `row`. */
static void narrow_batch(cvy_call *call, const cvy_batch *whole, size_t row, size_t begin, size_t end)
{
    const size_t offset = whole->rows[begin];
    call->row = row + offset;
    call->batch.entities = whole->entities + offset;
    call->batch.rows = cvy_consecutive_rows;
    call->batch.count = end - begin;
    call->batch.first = whole->first + begin;
    if (whole->parents_.rows) {
        call->batch.parents_.values = whole->parents_.values + offset;
        call->batch.parents_.rows = end - begin;
    }
}

static bool has_sparse_value(const cvy_query_record *query, cvy_entity entity)
{
    for (size_t i = 0; i < query->column_count; i++) {
        const cvy_sparse_set *set = query->terms.items[i].component->set;
        if (cvy_sparse_value(set, cvy_sparse_place_of_living(set, entity))) {
            return true;
        }
    }
    return false;
}

/* Sparse values do not lie side by side, so a row that has one is a batch by itself. The rows between those
 * go in runs. */
static void call_split_batch(cvy_batch *batch)
{
    cvy_call *call = cvy_call_of(batch);
    const cvy_query_record *query = call->dispatch->query;
    const cvy_batch whole = call->batch;
    const size_t row = call->row;
    call->listed = NULL;
    for (size_t begin = 0, end = 1; begin < whole.count; begin = end++) {
        const size_t offset = whole.rows[begin];
        const bool is_alone = has_sparse_value(query, whole.entities[offset]);
        while (!is_alone && end < whole.count && whole.rows[end] == offset + end - begin &&
               !has_sparse_value(query, whole.entities[whole.rows[end]])) {
            end++;
        }
        narrow_batch(call, &whole, row, begin, end);
        call->dispatch->each(&call->batch);
        cvy_call_return_scratch(call);
    }
}

static cvy_batch_fn callback_of_group(const cvy_call *call)
{
    return call->dispatch->query->has_sparse_columns ? call_split_batch : call->dispatch->each;
}

/* The keys are read before any callback, which may change them. A member that a union lacks counts as zero.
 */
static void read_group_keys(const cvy_call *call, uint64_t *keys)
{
    const cvy_term_record *term = call->dispatch->query->grouping;
    const cvy_sparse_set *set = term->component->set;
    const cvy_column *column = cvy_table_column(call->extent->table, term->component->type.key);
    for (size_t n = 0; n < call->batch.count; n++) {
        const size_t row = call->batch.rows[n];
        const void *value =
            column ? cvy_column_at(column, call->row + row)
                   : cvy_sparse_value(set, cvy_sparse_place_of_living(set, call->batch.entities[row]));
        cvy_field_pass pass = cvy_field_pass_begin(&term->component->type, term->field, value);
        keys[n] = 0;
        cvy_field_pass_next(&pass, &keys[n]);
    }
}

/* Cuts a batch of adjacent rows wherever the key changes. */
static void call_runs_of_keys(cvy_batch *batch)
{
    cvy_call *call = cvy_call_of(batch);
    const cvy_batch whole = call->batch;
    const size_t row = call->row;
    uint64_t keys[CVY_CHUNK_ROWS];
    read_group_keys(call, keys);
    for (size_t begin = 0, end = 1; begin < whole.count; begin = end++) {
        while (end < whole.count && keys[end] == keys[begin]) {
            end++;
        }
        narrow_batch(call, &whole, row, begin, end);
        callback_of_group(call)(&call->batch);
        cvy_call_return_scratch(call);
    }
}

/* Links each of `count` keys to the next that is equal, or to zero. Lists the first of each, and counts
 * those. */
static size_t link_equal_keys(const uint64_t *keys, size_t count, uint16_t *next, uint16_t *firsts)
{
    enum {
        BUCKETS = 2 * CVY_CHUNK_ROWS
    };
    uint16_t lasts[BUCKETS] = {0}; /* counted from one */
    size_t distinct = 0;
    size_t at = 0;
    for (size_t n = 0; n < count; n++) {
        at = n && keys[n] == keys[n - 1] ? at : cvy_mix(keys[n]) % BUCKETS;
        while (lasts[at] && keys[lasts[at] - 1] != keys[n]) {
            at = (at + 1) % BUCKETS;
        }
        *(lasts[at] ? &next[lasts[at] - 1] : &firsts[distinct++]) = (uint16_t)n;
        lasts[at] = (uint16_t)(n + 1);
        next[n] = 0;
    }
    return distinct;
}

/* Cuts a list of rows into one list for each key, in the order in which the keys first appear. */
static void call_lists_of_keys(cvy_batch *batch)
{
    cvy_call *call = cvy_call_of(batch);
    cvy_batch whole = call->batch;
    const size_t row = call->row;
    uint64_t keys[CVY_CHUNK_ROWS];
    uint16_t next[CVY_CHUNK_ROWS];
    uint16_t firsts[CVY_CHUNK_ROWS];
    uint16_t rows[CVY_CHUNK_ROWS];
    read_group_keys(call, keys);
    const size_t distinct = link_equal_keys(keys, whole.count, next, firsts);
    for (size_t key = 0; key < distinct; key++) {
        cvy_mask mask = {0};
        size_t count = 0;
        for (size_t n = firsts[key]; n || !count; n = next[n]) {
            rows[count++] = whole.rows[n];
            cvy_mask_flip(&mask, row % CVY_CHUNK_ROWS + whole.rows[n]);
        }
        call->batch = whole;
        call->batch.rows = rows;
        call->batch.count = count;
        call->row = row;
        call->listed = &mask;
        whole.first += count;
        callback_of_group(call)(&call->batch);
        cvy_call_return_scratch(call);
    }
    call->batch.rows = cvy_consecutive_rows;
    call->listed = NULL;
}

static cvy_batch_fn callback_of(const cvy_call *call)
{
    const cvy_query_record *query = call->dispatch->query;
    return !query->grouping    ? callback_of_group(call)
           : query->lists_rows ? call_lists_of_keys
                               : call_runs_of_keys;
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
    callback_of(call)(&call->batch);
    call->batch.rows = cvy_consecutive_rows;
    call->listed = NULL;
}

static void call_runs(cvy_call *call, const cvy_piece *piece, const cvy_mask *mask)
{
    const size_t begin = piece->row % CVY_CHUNK_ROWS;
    uint16_t bounds[CVY_MASK_LIST_ROOM];
    const uint16_t *end = bounds + cvy_mask_list_runs(mask, begin, begin + piece->count, bounds);
    const cvy_batch_fn each = callback_of(call);
    size_t first = piece->first;
    for (const uint16_t *run = bounds; run < end; run += 2) {
        const size_t count = (size_t)run[1] - run[0];
        aim_batch(call, piece, run[0], count, NULL);
        call->batch.count = count;
        call->batch.first = first;
        first += count;
        each(&call->batch);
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
    const cvy_batch_fn each = callback_of(call);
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
    const cvy_component *parent = call->system->ancestry->value_type->component;
    cvy_mask both;
    const cvy_mask *mask = cvy_level_piece_rows(level, &both);
    call->batch.parents_.key_plus_size = cvy_component_quick_key(parent) + parent->type.size;
    lists_rows ? call_with_list(call, piece, mask, parents)
               : call_runs_of_level(call, piece, mask, level, parents);
    call->batch.parents_.rows = 0;
}
