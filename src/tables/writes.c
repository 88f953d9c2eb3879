/* Sets dirty bits, collects them into the write log, and folds them into stamps. */
#include "tables/writes.h"

#include "tables/store.h"

enum {
    /* Finding and copying a strip of rows takes about as long as copying this many more within one. */
    ROWS_WORTH_A_STRIP = 16,
    COLUMNS_AT_ONCE = 32,
    SMALLEST_LOG = 64
};

_Static_assert(CVY_CHUNK_BLOCKS <= 16, "cvy_dirty_rows.chunks has a flag for each");

uint64_t cvy_write_log_seek(const cvy_write_log *log, uint64_t since)
{
    uint64_t low = log->begin;
    for (uint64_t high = log->end; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (cvy_write_log_at(log, middle)->epoch > since) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* Writers test before they write, so that threads which come back to a word leave its cache line shared. */
CVY_INLINE void set_dirty_bits(const cvy_table *table, size_t column, size_t block, uint64_t rows)
{
    _Atomic uint64_t *word = &table->dirty.bits[block * table->stored + column];
    if (~atomic_load_explicit(word, memory_order_relaxed) & rows) {
        atomic_fetch_or_explicit(word, rows, memory_order_relaxed);
        _Atomic uint16_t *blocks = &table->dirty.chunks[block / CVY_CHUNK_BLOCKS];
        const uint16_t flag = (uint16_t)(1U << block % CVY_CHUNK_BLOCKS);
        if (!(atomic_load_explicit(blocks, memory_order_relaxed) & flag)) {
            atomic_fetch_or_explicit(blocks, flag, memory_order_relaxed);
        }
    }
}

void cvy_writes_stamp(const cvy_table *table, const cvy_column *column, size_t row, size_t count,
                      uint64_t version)
{
    CVY_ASSERT(count && row + count <= table->tracked_rows);
    for (size_t block = row / CVY_BLOCK_ROWS; block * CVY_BLOCK_ROWS < row + count; block++) {
        cvy_stamp *stamp = cvy_table_stamp(table, column, block * CVY_BLOCK_ROWS);
        if (cvy_stamp_version(stamp) != version) {
            atomic_store_explicit(&stamp->version, version, memory_order_relaxed);
        }
        set_dirty_bits(table, (size_t)(column - table->columns), block,
                       cvy_block_rows_below(block, row + count) & ~cvy_block_rows_below(block, row));
    }
}

void cvy_writes_note_filled(const cvy_store *store, const cvy_table *table, size_t row, size_t count)
{
    for (size_t block = row / CVY_BLOCK_ROWS; block * CVY_BLOCK_ROWS < row + count; block++) {
        if (block * CVY_BLOCK_ROWS < table->tracked_rows) {
            set_dirty_bits(table, 0, block,
                           cvy_block_rows_below(block, row + count) & ~cvy_block_rows_below(block, row));
        } else {
            cvy_epoch_set(&cvy_table_stamp(table, table->columns, block * CVY_BLOCK_ROWS)->epoch,
                          store->epoch);
        }
    }
}

/* A chunk that has lost its stamps has no rows. */
static void fold_write_entry(const cvy_store *store, const cvy_write_entry *entry)
{
    const cvy_table *table = store->tables.items[entry->table];
    size_t chunk = entry->word / table->stored / CVY_CHUNK_BLOCKS;
    if (chunk < table->stamp_chunks) {
        cvy_stamp *stamp = &table->stamps[chunk * table->stored + entry->word % table->stored];
        cvy_epoch_set(&stamp->epoch, CVY_MAX(cvy_stamp_epoch(stamp), entry->epoch));
    }
}

static void log_write_entry(cvy_store *store, cvy_write_entry entry)
{
    cvy_write_log *log = &store->writes;
    if (!log->capacity) {
        fold_write_entry(store, &entry);
        return;
    }
    if (log->end - log->begin == log->capacity) {
        fold_write_entry(store, cvy_write_log_at(log, log->begin++));
    }
    *cvy_write_log_at(log, log->end++) = entry;
}

static size_t cost_of_dirty_rows(uint64_t rows)
{
    return rows & (rows - 1) ? ROWS_WORTH_A_STRIP * cvy_count_bits(rows & ~(rows << 1)) + cvy_count_bits(rows)
                             : ROWS_WORTH_A_STRIP + 1;
}

/* Collects the bits of a chunk's dirty blocks, for at most COLUMNS_AT_ONCE columns from `first` on. */
static void collect_dirty_columns(cvy_store *store, cvy_table *table, size_t chunk, uint64_t dirty_blocks,
                                  size_t first)
{
    const size_t stored = table->stored;
    const size_t columns = CVY_MIN(stored - first, COLUMNS_AT_ONCE);
    const size_t blocks =
        CVY_MIN(table->tracked_rows / CVY_BLOCK_ROWS - chunk * CVY_CHUNK_BLOCKS, CVY_CHUNK_BLOCKS);
    const size_t origin = chunk * CVY_CHUNK_BLOCKS * stored + first;
    _Atomic uint64_t *bits = table->dirty.bits + origin;
    uint16_t found[CVY_CHUNK_BLOCKS * COLUMNS_AT_ONCE]; /* a block times COLUMNS_AT_ONCE, plus a column */
    size_t count = 0;
    for (; dirty_blocks; dirty_blocks &= dirty_blocks - 1) {
        const size_t block = cvy_lowest_bit(dirty_blocks);
        for (size_t column = 0; column < columns; column++) {
            found[count] = (uint16_t)(block * COLUMNS_AT_ONCE + column);
            count += atomic_load_explicit(&bits[block * stored + column], memory_order_relaxed) ? 1 : 0;
        }
    }
    uint16_t costs[COLUMNS_AT_ONCE] = {0}; /* in rows, of copying just the dirty ones */
    for (size_t i = 0; i < count; i++) {
        const size_t column = found[i] % COLUMNS_AT_ONCE;
        uint64_t set =
            atomic_load_explicit(&bits[found[i] / COLUMNS_AT_ONCE * stored + column], memory_order_relaxed);
        costs[column] += (uint16_t)cost_of_dirty_rows(set);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t column = found[i] % COLUMNS_AT_ONCE;
        const size_t word = found[i] / COLUMNS_AT_ONCE * stored + column;
        const cvy_write_entry entry = {atomic_load_explicit(&bits[word], memory_order_relaxed), store->epoch,
                                       table->id, (uint32_t)(origin + word)};
        atomic_store_explicit(&bits[word], 0, memory_order_relaxed);
        if (costs[column] > blocks * CVY_BLOCK_ROWS / 2 + 2 * (size_t)ROWS_WORTH_A_STRIP) {
            fold_write_entry(store, &entry);
        } else {
            log_write_entry(store, entry);
        }
    }
}

static void collect_dirty_table(cvy_store *store, cvy_table *table)
{
    for (size_t chunk = 0; chunk * CVY_CHUNK_ROWS < table->tracked_rows; chunk++) {
        const uint16_t blocks = atomic_load_explicit(&table->dirty.chunks[chunk], memory_order_relaxed);
        if (blocks) {
            atomic_store_explicit(&table->dirty.chunks[chunk], 0, memory_order_relaxed);
            table->dirty.epoch = store->epoch;
            for (size_t first = 0; first < table->stored; first += COLUMNS_AT_ONCE) {
                collect_dirty_columns(store, table, chunk, blocks, first);
            }
        }
    }
}

static size_t dirty_words(const cvy_table *table, size_t rows)
{
    return cvy_divide_up(rows, CVY_BLOCK_ROWS) * table->stored;
}

static size_t dirty_bytes(const cvy_table *table, size_t rows)
{
    return dirty_words(table, rows) * sizeof *table->dirty.bits +
           cvy_divide_up(rows, CVY_CHUNK_ROWS) * sizeof *table->dirty.chunks;
}

static void free_dirty_bits(cvy_store *store, cvy_table *table)
{
    cvy_release(&store->context.allocator, (void *)table->dirty.bits, dirty_bytes(table, table->tracked_rows),
                sizeof(uint64_t));
    table->dirty.bits = NULL;
    table->dirty.chunks = NULL;
    table->tracked_rows = 0;
}

/* Replaces bits that are all clear. Their number follows the table's count, and not its capacity, so that the
 * hooks which a snapshot runs depend on nothing but the program. */
static bool grow_dirty_bits(cvy_store *store, cvy_table *table)
{
    size_t rows = cvy_round_up((size_t)table->count + table->count / 2, CVY_BLOCK_ROWS);
    if (rows > UINT32_MAX || (uint64_t)(rows / CVY_BLOCK_ROWS) * table->stored > UINT32_MAX) {
        return true; /* an entry could not name such rows, so their stamps must do */
    }
    _Atomic uint64_t *bits =
        cvy_allocate_zeroed(&store->context.allocator, dirty_bytes(table, rows), sizeof(uint64_t));
    if (bits) {
        free_dirty_bits(store, table);
        table->dirty.bits = bits;
        table->dirty.chunks = (void *)(bits + dirty_words(table, rows));
        table->tracked_rows = (uint32_t)rows;
    }
    return bits != NULL;
}

static void free_write_log(cvy_store *store)
{
    cvy_release(&store->context.allocator, store->writes.entries,
                store->writes.capacity * sizeof(cvy_write_entry), _Alignof(cvy_write_entry));
}

static bool grow_write_log(cvy_store *store, size_t least)
{
    const cvy_write_log *log = &store->writes;
    cvy_write_log grown = {.capacity = SMALLEST_LOG, .begin = log->begin, .end = log->end};
    while (grown.capacity < least) {
        grown.capacity *= 2;
    }
    grown.entries = cvy_allocate(&store->context.allocator, grown.capacity * sizeof(cvy_write_entry),
                                 _Alignof(cvy_write_entry));
    if (!grown.entries) {
        return false;
    }
    for (uint64_t number = log->begin; number < log->end; number++) {
        *cvy_write_log_at(&grown, number) = *cvy_write_log_at(log, number);
    }
    free_write_log(store);
    store->writes = grown;
    return true;
}

bool cvy_writes_collect(cvy_store *store)
{
    bool had_memory = true;
    size_t words = 0;
    for (size_t id = 0; id < store->tables.count; id++) {
        cvy_table *table = store->tables.items[id];
        collect_dirty_table(store, table);
        if (table->count > table->tracked_rows) {
            had_memory = had_memory && grow_dirty_bits(store, table);
        }
        words += dirty_words(table, table->count);
    }
    /* With many more entries than blocks, copying whole chunks is as quick. */
    const size_t wanted = words + words / 2;
    return had_memory && (wanted <= store->writes.capacity || grow_write_log(store, wanted));
}

void cvy_writes_release(cvy_store *store)
{
    cvy_write_log *log = &store->writes;
    for (size_t id = 0; id < store->tables.count; id++) {
        collect_dirty_table(store, store->tables.items[id]);
        free_dirty_bits(store, store->tables.items[id]);
    }
    for (; log->begin < log->end; log->begin++) {
        fold_write_entry(store, cvy_write_log_at(log, log->begin));
    }
    free_write_log(store);
    *log = (cvy_write_log){0};
}
