/* Copies the rows of tables in which a store and a snapshot may differ. tables/writes.h says which those are.
 *
 * Whole chunks, and all values that own something, go through transfers. Single rows of plain columns need no
 * plan, so they are copied straight from the write log. */
#include "change/commit.h"
#include "state/kinds/tables.h"

enum {
    QUEUED_STRIPS = 64 /* of each class */
};

enum {
    STRIP_OTHER,
    STRIP_SHORT, /* 4 to 15 bytes */
    STRIP_LONG,  /* 16 to 64 bytes */
    STRIP_CLASSES
};

/* Gives the live tables room for the snapshot's rows. */
static cvy_result reserve_live_tables(cvy_store *store, const cvy_kept_tables *self)
{
    for (size_t id = 0; id < self->tables.count; id++) {
        const cvy_kept_table *kept = &self->tables.items[id];
        if (kept->live->count < kept->count) {
            cvy_result result = cvy_table_reserve(store, kept->live, kept->count);
            if (result) {
                return result;
            }
            /* Should the restore fail, rows that count as written only cost a copy. */
            cvy_writes_note_filled(store, kept->live, kept->live->count, kept->count - kept->live->count);
        }
    }
    return CVY_OK;
}

/* Values that own something must be copied once each, and in order. So while they are planned, the dirty bits
 * of their tables, which have just been collected, hold the union of the log's entries. */
static void borrow_dirty_bits(const cvy_mirror *mirror, bool borrows)
{
    const cvy_write_log *log = &mirror->store->writes;
    for (uint64_t number = cvy_write_log_seek(log, mirror->since); number < log->end; number++) {
        const cvy_write_entry *entry = cvy_write_log_at(log, number);
        const cvy_table *table = mirror->store->tables.items[entry->table];
        if (table->traits & CVY_TABLE_OWNS) {
            _Atomic uint64_t *word = &table->dirty.bits[entry->word];
            uint64_t rows = atomic_load_explicit(word, memory_order_relaxed) | entry->rows;
            atomic_store_explicit(word, borrows ? rows : 0, memory_order_relaxed);
        }
    }
}

/* The rows of a block that the borrowed bits name, or that only one side has. */
static uint64_t owned_rows_to_copy(const cvy_table *live, size_t column, size_t block,
                                   const cvy_partial_copy *partial)
{
    const uint64_t held = cvy_block_rows_below(block, partial->whole.held);
    const uint64_t coming = cvy_block_rows_below(block, partial->whole.count);
    uint64_t written = 0;
    if (block * CVY_BLOCK_ROWS < live->tracked_rows) {
        _Atomic uint64_t *words = &live->dirty.bits[block * live->stored];
        written = atomic_load_explicit(&words[0], memory_order_relaxed) |
                  atomic_load_explicit(&words[column], memory_order_relaxed);
    }
    return (written & coming) | (held ^ coming);
}

static cvy_result plan_column(const cvy_mirror *mirror, const cvy_kept_table *kept, size_t index)
{
    const cvy_table *live = kept->live;
    const cvy_column *column = &live->columns[index];
    char *copy = kept->columns ? kept->columns[index] : NULL;
    cvy_partial_copy partial = {.mirror = mirror,
                                .whole = {.to = cvy_mirror_to(mirror, column->data, copy),
                                          .from = cvy_mirror_from(mirror, column->data, copy),
                                          .size = column->size,
                                          .count = mirror->restoring ? kept->count : live->count,
                                          .held = mirror->restoring ? live->count : kept->count,
                                          .owner = cvy_column_owner(live, column)}};
    const bool owns = partial.whole.owner != NULL;
    const size_t shared = CVY_MIN(kept->count, live->count);
    const size_t rows = owns ? CVY_MAX(kept->count, live->count) : partial.whole.count;
    for (size_t row = 0; row < rows; row += CVY_CHUNK_ROWS) {
        const size_t end = CVY_MIN(row + CVY_CHUNK_ROWS, rows);
        if (row >= shared || cvy_chunk_is_newer(live, row / CVY_CHUNK_ROWS, index, mirror->since)) {
            cvy_partial_copy_add(&partial, row, end);
            continue;
        }
        for (size_t at = row; owns && at < end; at += CVY_BLOCK_ROWS) {
            uint64_t set = owned_rows_to_copy(live, index, at / CVY_BLOCK_ROWS, &partial);
            if (set) {
                cvy_partial_copy_add(&partial, at + cvy_lowest_bit(set), at + cvy_highest_bit(set) + 1);
            }
        }
    }
    return cvy_partial_copy_finish(&partial);
}

/* True if some of the rows in which the two sides differ are not in whole chunks that have a later epoch. */
static bool single_rows_differ(const cvy_mirror *mirror, const cvy_kept_table *kept)
{
    return kept->live->dirty.epoch > mirror->since || kept->live->count != kept->count;
}

static cvy_result plan_table(const cvy_mirror *mirror, cvy_kept_table *kept)
{
    const cvy_table *live = kept->live;
    const size_t rows = CVY_MAX(live->count, kept->count);
    kept->differs = false;
    if (!rows) {
        return CVY_OK;
    }
    const bool owns = live->traits & CVY_TABLE_OWNS;
    const bool has_whole_chunks =
        !live->count || !kept->count || cvy_table_has_newer_chunk(live, rows, mirror->since);
    kept->differs = has_whole_chunks || single_rows_differ(mirror, kept);
    /* The commit needs the addresses of the kept columns, and the first versions after them. */
    for (size_t at = 0; kept->differs && at < 2 * sizeof(uint64_t) * live->stored + CVY_CACHE_LINE;
         at += CVY_CACHE_LINE) {
        CVY_PREFETCH((const void *)((uintptr_t)kept->columns + at));
    }

    size_t most = live->stored * ((cvy_divide_up(rows, CVY_CHUNK_ROWS) + 1) / 2);
    for (size_t i = 0; owns && i < live->stored; i++) {
        most += cvy_column_owner(live, &live->columns[i]) ? cvy_divide_up(rows, CVY_BLOCK_ROWS) : 0;
    }
    cvy_result result = cvy_transfers_expect(mirror->store, mirror->transfers, most);
    for (size_t i = 0; (has_whole_chunks || (owns && kept->differs)) && i < live->stored && !result; i++) {
        result = plan_column(mirror, kept, i);
    }
    return result;
}

cvy_result cvy_tables_plan_copy(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_store *store = state->store;
    cvy_kept_tables *self = copy;
    if (!cvy_kept_tables_list(store, self) || (!mirror->restoring && !cvy_kept_tables_reserve(store, self))) {
        return cvy_fail_memory(&store->context, "adding a table to a snapshot");
    }
    cvy_result result = mirror->restoring ? reserve_live_tables(store, self) : CVY_OK;
    if (result || !cvy_writes_collect(store)) {
        return result ? result : cvy_fail_memory(&store->context, "listing what differs from a snapshot");
    }
    const bool may_own = store->tables.any_needs_teardown;
    if (may_own) {
        borrow_dirty_bits(mirror, true);
    }
    for (size_t i = 0; i < self->order.count && !result; i++) {
        cvy_kept_table *kept = &self->tables.items[self->order.items[i].id];
        result = plan_table(mirror, kept);
    }
    if (may_own) {
        borrow_dirty_bits(mirror, false);
    }
    return result;
}

typedef struct queued_strip {
    char *to;
    const char *from;
    size_t size;
} queued_strip;

/* Strips of bytes that have been prefetched, and wait to be copied. They lie far apart, so their copies
 * take no longer than memory needs to serve many requests at once. Their sizes come in no order that the
 * processor could predict, so they are dealt into classes, each of which is copied without a branch. */
typedef struct strip_queue {
    queued_strip *ends[STRIP_CLASSES];
    queued_strip items[STRIP_CLASSES][QUEUED_STRIPS];
} strip_queue;

/* Copies strips of one to four pieces, as four pieces that may overlap. */
CVY_INLINE void copy_in_four_pieces(const queued_strip *at, const queued_strip *end, size_t piece)
{
    for (; at < end; at++) {
        const queued_strip strip = *at;
        const size_t last = strip.size - piece;
        const size_t second = CVY_MIN(piece, last);
        memcpy(strip.to, strip.from, piece);
        memcpy(strip.to + second, strip.from + second, piece);
        memcpy(strip.to + last - second, strip.from + last - second, piece);
        memcpy(strip.to + last, strip.from + last, piece);
    }
}

static void copy_queued_strips(strip_queue *queue)
{
    copy_in_four_pieces(queue->items[STRIP_SHORT], queue->ends[STRIP_SHORT], 4);
    copy_in_four_pieces(queue->items[STRIP_LONG], queue->ends[STRIP_LONG], 16);
    for (const queued_strip *at = queue->items[STRIP_OTHER]; at < queue->ends[STRIP_OTHER]; at++) {
        memcpy(at->to, at->from, at->size);
    }
    for (size_t i = 0; i < STRIP_CLASSES; i++) {
        queue->ends[i] = queue->items[i];
    }
}

CVY_INLINE void queue_rows(strip_queue *queue, const cvy_kept_table *kept, size_t index, size_t row,
                           size_t count, bool restoring)
{
    const cvy_column *column = &kept->live->columns[index];
    if (CVY_UNLIKELY(cvy_column_owner(kept->live, column))) {
        return;
    }
    char *ours = cvy_column_at(column, row);
    char *theirs = kept->columns[index] + row * column->size;
    const size_t size = count * column->size;
    CVY_PREFETCH(ours);
    CVY_PREFETCH(theirs);
    CVY_PREFETCH(ours + size - 1);
    CVY_PREFETCH(theirs + size - 1);
    const size_t kind = (size_t)(size - 4 <= 64 - 4) + (size - 16 <= 64 - 16);
    *queue->ends[kind]++ = (queued_strip){restoring ? ours : theirs, restoring ? theirs : ours, size};
    if (CVY_UNLIKELY(queue->ends[kind] == queue->items[kind] + QUEUED_STRIPS)) {
        copy_queued_strips(queue);
    }
}

CVY_INLINE void queue_write_entry(strip_queue *queue, const cvy_write_entry *entry,
                                  const cvy_kept_table *kept, bool restoring)
{
    const cvy_table *live = kept->live;
    const size_t first_row = entry->word / live->stored * CVY_BLOCK_ROWS;
    const size_t column = entry->word % live->stored;
    const size_t held = restoring ? kept->count : live->count;
    uint64_t rows = entry->rows;
    if (CVY_LIKELY(column && !(rows & (rows - 1)) && first_row + cvy_lowest_bit(rows) < held)) {
        queue_rows(queue, kept, column, first_row + cvy_lowest_bit(rows), 1, restoring);
        return;
    }
    for (rows &= cvy_block_rows_below(first_row / CVY_BLOCK_ROWS, held); rows;) {
        const uint64_t carried = rows + (rows & -rows); /* clears the lowest strip, and sets the next bit */
        const size_t row = first_row + cvy_lowest_bit(rows);
        const size_t count = (carried ? cvy_lowest_bit(carried) : CVY_BLOCK_ROWS) - cvy_lowest_bit(rows);
        rows &= carried;
        for (size_t i = column; i < (column ? column + 1 : live->stored); i++) {
            queue_rows(queue, kept, i, row, count, restoring);
        }
    }
}

/* A restore writes just what the entries name, so it gives them the current epoch instead of adding more. */
CVY_INLINE void copy_logged_rows(const cvy_mirror *mirror, const cvy_kept_table *tables, bool restoring)
{
    const cvy_write_log log = mirror->store->writes;
    strip_queue queue;
    for (size_t i = 0; i < STRIP_CLASSES; i++) {
        queue.ends[i] = queue.items[i];
    }
    for (uint64_t number = cvy_write_log_seek(&log, mirror->since); number < log.end; number++) {
        cvy_write_entry *entry = cvy_write_log_at(&log, number);
        if (restoring) {
            entry->epoch = mirror->store->epoch;
        }
        queue_write_entry(&queue, entry, &tables[entry->table], restoring);
    }
    copy_queued_strips(&queue);
}

/* Copies the versions of the chunks that may differ. A restore also counts as writing what it has replaced.
 */
CVY_INLINE void copy_versions(const cvy_mirror *mirror, const cvy_kept_table *kept, bool restoring)
{
    const size_t stored = kept->live->stored;
    const size_t end = cvy_divide_up(restoring ? kept->count : kept->live->count, CVY_CHUNK_ROWS) * stored;
    const bool all = single_rows_differ(mirror, kept);
    const uint64_t since = mirror->since;
    cvy_stamp *stamps = kept->live->stamps;
    uint64_t *versions = end ? cvy_kept_versions(kept) : NULL;
    for (size_t first = 0; first < end; first += stored) {
        const bool whole = all || cvy_stamp_epoch(&stamps[first]) > since;
        for (size_t i = first; i < first + stored; i++) {
            const uint64_t epoch = cvy_stamp_epoch(&stamps[i]);
            if (!whole && epoch <= since) {
                continue;
            }
            if (restoring) {
                cvy_stamp_set(&stamps[i], versions[i], epoch > since ? mirror->store->epoch : epoch);
            } else {
                versions[i] = cvy_stamp_version(&stamps[i]);
            }
        }
    }
}

static void commit_tables_take(const cvy_mirror *mirror, cvy_kept_tables *self)
{
    if (mirror->since) {
        copy_logged_rows(mirror, self->tables.items, false);
    }
    for (size_t id = 0; id < self->tables.count; id++) {
        cvy_kept_table *kept = &self->tables.items[id];
        if (kept->differs) {
            copy_versions(mirror, kept, false);
            kept->count = kept->live->count;
        }
    }
}

static void commit_tables_restore(const cvy_mirror *mirror, const cvy_kept_tables *self)
{
    cvy_store *store = mirror->store;
    copy_logged_rows(mirror, self->tables.items, true);
    for (size_t id = 0; id < self->tables.count; id++) {
        const cvy_kept_table *kept = &self->tables.items[id];
        cvy_table *live = kept->live;
        if (kept->differs) {
            copy_versions(mirror, kept, true);
            live->dirty.epoch = single_rows_differ(mirror, kept) ? store->epoch : live->dirty.epoch;
            cvy_table_set_count(store, live, kept->count);
        }
        /* Chunks that have no rows may have had some in the frames that are undone, and keep their versions.
         */
        const size_t used = cvy_divide_up(live->count, CVY_CHUNK_ROWS);
        if (used < live->stamp_chunks) {
            memset(live->stamps + used * live->stored, 0,
                   (live->stamp_chunks - used) * live->stored * sizeof(cvy_stamp));
        }
    }
    cvy_journal_replaced(store);
}

void cvy_tables_commit_copy(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    (void)state;
    CVY_ASSERT(((cvy_kept_tables *)copy)->tables.count == state->store->tables.count);
    if (mirror->restoring) {
        commit_tables_restore(mirror, copy);
    } else {
        commit_tables_take(mirror, copy);
    }
}

void cvy_tables_trim_copy(cvy_state *state, void *copy)
{
    cvy_kept_tables_trim(state->store, copy);
}

void cvy_tables_release_copy(cvy_state *state, void *copy)
{
    cvy_kept_tables_release(state->store, copy);
}
