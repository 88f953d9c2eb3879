/* Hashes tables. It keeps the sum of each block of each column, and computes again only the blocks that were
 * written. A save hook may depend on anything, so a column that has one is computed every time. */
#include "state/kinds/tables.h"

enum {
    HASHED_BLOCKS_PER_PART = 512
};

static bool column_hashes_by_hook(const cvy_column *column)
{
    return cvy_column_is_component(column) && cvy_type_hashes_by_hook(&column->component->type);
}

/* The summands of the rows from `begin` up to `end` in one column: their order, values or switches. */
static uint64_t hash_column(cvy_hasher *hasher, const cvy_table *table, const cvy_column *column,
                            size_t begin, size_t end)
{
    const cvy_entity *owners = cvy_table_entities(table);
    if (cvy_column_is_component(column)) {
        return cvy_hash_values(hasher,
                               &(cvy_owned_values){&column->component->type, cvy_column_at(column, begin),
                                                   owners + begin, end - begin});
    }
    uint64_t sum = 0;
    if (column->component) {
        uint64_t salt = cvy_hash_word(column->component->type.key, CVY_SALT_SWITCH);
        for (size_t row = begin; row < end; row++) {
            sum += column->data[row] ? cvy_summand_of_word(salt, owners[row], 0) : 0;
        }
    } else {
        uint64_t salt = cvy_hash_word(table->signature, CVY_SALT_ROW);
        for (size_t row = begin; row < end; row++) {
            sum += cvy_summand_of_word(salt, owners[row], row);
        }
    }
    return sum;
}

static size_t chunk_end(const cvy_table *table, size_t chunk)
{
    return CVY_MIN((chunk + 1) * CVY_CHUNK_ROWS, table->count);
}

uint64_t cvy_chunk_hash(cvy_hasher *hasher, const cvy_table *table, size_t chunk)
{
    uint64_t sum = 0;
    for (size_t i = 0; chunk * CVY_CHUNK_ROWS < table->count && i < table->stored; i++) {
        sum +=
            hash_column(hasher, table, &table->columns[i], chunk * CVY_CHUNK_ROWS, chunk_end(table, chunk));
    }
    return sum;
}

/* One hash of all tables, or of one type in them. */
typedef struct tables_sum {
    cvy_store *store;
    const cvy_tables_data *data;
    const cvy_component *only;
    size_t blocks; /* of all columns that take part, which is how the parts share the work */
    size_t parts;
    _Atomic uint64_t sum; /* relaxed: the join of the spread orders it */
} tables_sum;

static size_t columns_summed(const tables_sum *self, const cvy_table *table)
{
    return !table->count ? 0 : self->only ? cvy_table_has(table, self->only) : table->stored;
}

static uint64_t *sums_of_table(const cvy_tables_data *data, const cvy_table *table)
{
    return table->id < data->sums.count && data->sums.items[table->id].blocks.count
               ? data->sums.items[table->id].blocks.items
               : NULL;
}

/* Computes a column's unknown sums for the blocks from `first` up to `end`. They lie `stored` apart. */
static void refresh_block_sums(cvy_hasher *hasher, const cvy_table *table, const cvy_column *column,
                               uint64_t *sums, size_t first, size_t end)
{
    uint64_t fresh[CVY_CHUNK_BLOCKS] = {0};
    const size_t row = first * CVY_BLOCK_ROWS;
    const size_t count = CVY_MIN(end * CVY_BLOCK_ROWS, table->count) - row;
    if (cvy_column_is_component(column)) {
        cvy_hash_blocks(&(cvy_owned_values){&column->component->type, cvy_column_at(column, row),
                                            cvy_table_entities(table) + row, count},
                        fresh);
    }
    for (size_t at = 0; !cvy_column_is_component(column) && at < count; at += CVY_BLOCK_ROWS) {
        fresh[at / CVY_BLOCK_ROWS] =
            hash_column(hasher, table, column, row + at, row + CVY_MIN(at + CVY_BLOCK_ROWS, count));
    }
    for (size_t block = first; block < end; block++) {
        sums[block * table->stored] = fresh[block - first] + 1;
    }
}

/* A chunk's summands, less those that need a hook. */
static uint64_t sum_chunk(const tables_sum *self, const cvy_table *table, size_t chunk)
{
    cvy_hasher hasher = {.store = self->store};
    uint64_t *sums = sums_of_table(self->data, table);
    const size_t stored = table->stored;
    const size_t first = chunk * CVY_CHUNK_BLOCKS;
    const size_t end = cvy_divide_up(chunk_end(table, chunk), CVY_BLOCK_ROWS);
    uint64_t sum = 0;
    for (size_t i = 0; i < stored; i++) {
        const cvy_column *column = &table->columns[i];
        if (column_hashes_by_hook(column)) {
            continue;
        }
        if (!sums) {
            sum += hash_column(&hasher, table, column, chunk * CVY_CHUNK_ROWS, chunk_end(table, chunk));
            continue;
        }
        for (size_t block = first; block < end; block++) {
            size_t beyond = block;
            while (beyond < end && !sums[beyond * stored + i]) {
                beyond++;
            }
            if (beyond > block) {
                refresh_block_sums(&hasher, table, column, sums + i, block, beyond);
            }
            sum += sums[block * stored + i] - 1;
        }
    }
    return sum;
}

/* The same for one type, with the summands that say who has it. */
static uint64_t sum_chunk_of_type(const tables_sum *self, const cvy_table *table, size_t chunk)
{
    cvy_hasher hasher = {.store = self->store};
    const uint64_t key = self->only->type.key;
    const cvy_column *column = cvy_table_column(table, key);
    const cvy_column *switches = cvy_table_column(table, cvy_switch_key(key));
    const size_t begin = chunk * CVY_CHUNK_ROWS;
    const size_t end = chunk_end(table, chunk);
    return cvy_hash_presence(key, cvy_table_entities(table) + begin, end - begin) +
           (column->size && !column_hashes_by_hook(column) ? hash_column(&hasher, table, column, begin, end)
                                                           : 0) +
           (switches ? hash_column(&hasher, table, switches, begin, end) : 0);
}

/* A part takes the chunks whose first block falls into its share, whichever tables they belong to. */
static void sum_part_of_tables(void *context, size_t part)
{
    tables_sum *self = context;
    const cvy_tables *tables = &self->store->tables;
    const size_t low = cvy_part_begin(self->blocks, self->parts, part);
    const size_t high = cvy_part_begin(self->blocks, self->parts, part + 1);
    uint64_t sum = 0;
    for (size_t id = 0, at = 0; id < tables->count && at < high; id++) {
        const cvy_table *table = tables->items[id];
        const size_t columns = columns_summed(self, table);
        const size_t end = at + columns * cvy_divide_up(table->count, CVY_BLOCK_ROWS);
        const size_t step = columns * CVY_CHUNK_BLOCKS;
        for (size_t chunk = columns && at < low ? cvy_divide_up(low - at, step) : 0;
             at + chunk * step < CVY_MIN(end, high); chunk++) {
            sum += self->only ? sum_chunk_of_type(self, table, chunk) : sum_chunk(self, table, chunk);
        }
        at = end;
    }
    atomic_fetch_add_explicit(&self->sum, sum, memory_order_relaxed);
}

/* Save hooks run only on the calling thread. */
static uint64_t sum_hooked_columns(cvy_hasher *hasher, const cvy_table *table, const cvy_component *only)
{
    uint64_t sum = 0;
    for (size_t i = 1; table->count && i < table->stored; i++) {
        const cvy_column *column = &table->columns[i];
        if ((!only || column->component == only) && column_hashes_by_hook(column)) {
            sum += hash_column(hasher, table, column, 0, table->count);
        }
    }
    return sum;
}

/* About `unknown` blocks must be computed. */
static uint64_t sum_tables(cvy_state *state, cvy_hasher *hasher, const cvy_component *only, size_t unknown)
{
    cvy_store *store = state->store;
    tables_sum self = {.store = store, .data = state->data, .only = only};
    uint64_t hooked = 0;
    for (size_t id = 0; id < store->tables.count; id++) {
        const cvy_table *table = store->tables.items[id];
        self.blocks += columns_summed(&self, table) * cvy_divide_up(table->count, CVY_BLOCK_ROWS);
        hooked += sum_hooked_columns(hasher, table, only);
    }
    self.parts =
        cvy_count_parts(&store->context.executor, CVY_MIN(unknown, self.blocks), HASHED_BLOCKS_PER_PART);
    cvy_spread(&store->context.executor, NULL, self.parts, sum_part_of_tables, &self);
    return hooked + atomic_load_explicit(&self.sum, memory_order_relaxed);
}

/* Fits a table's sums to its rows, and forgets those of whole chunks that were written. Returns about how
 * many it does not know. */
static size_t forget_written_chunks(cvy_store *store, const cvy_table *table, cvy_table_sums *sums,
                                    uint64_t since)
{
    const size_t stored = table->stored;
    const size_t blocks = cvy_divide_up(table->count, CVY_BLOCK_ROWS);
    if (sums->rows != table->count) {
        sums->blocks.count =
            CVY_MIN(sums->blocks.count, CVY_MIN(sums->rows, table->count) / CVY_BLOCK_ROWS * stored);
        sums->rows = table->count;
    }
    size_t unknown = blocks * stored - sums->blocks.count;
    if (!CVY_EXTEND(&store->context.allocator, &sums->blocks, blocks * stored)) {
        sums->blocks.count = 0;
        return blocks * stored;
    }
    if (!cvy_table_has_newer_chunk(table, table->count, since)) {
        return unknown;
    }
    for (size_t block = 0; block < blocks; block++) {
        for (size_t i = 0; i < stored; i++) {
            const bool written = cvy_chunk_is_newer(table, block / CVY_CHUNK_BLOCKS, i, since);
            sums->blocks.items[block * stored + i] *= !written;
            unknown += written;
        }
    }
    return unknown;
}

static size_t forget_logged_blocks(const cvy_store *store, const cvy_tables_data *data, uint64_t since)
{
    const cvy_write_log *log = &store->writes;
    size_t unknown = 0;
    for (uint64_t number = cvy_write_log_seek(log, since); number < log->end; number++) {
        const cvy_write_entry *entry = cvy_write_log_at(log, number);
        if (entry->table < data->sums.count && entry->word < data->sums.items[entry->table].blocks.count) {
            const size_t stored = store->tables.items[entry->table]->stored;
            const size_t count = entry->word % stored ? 1 : stored;
            memset(data->sums.items[entry->table].blocks.items + entry->word, 0, count * sizeof(uint64_t));
            unknown += count;
        }
    }
    return unknown;
}

/* Without memory for the cache, the hash is slower but the same. */
uint64_t cvy_tables_hash(cvy_state *state, cvy_hasher *hasher)
{
    cvy_store *store = state->store;
    cvy_tables_data *data = state->data;
    (void)cvy_writes_collect(store);
    size_t unknown = 0;
    const bool has_all = CVY_EXTEND(&store->context.allocator, &data->sums, store->tables.count);
    for (size_t id = 0; id < data->sums.count; id++) {
        unknown +=
            forget_written_chunks(store, store->tables.items[id], &data->sums.items[id], hasher->since);
    }
    unknown += forget_logged_blocks(store, data, hasher->since);
    return sum_tables(state, hasher, NULL, has_all ? unknown : SIZE_MAX);
}

uint64_t cvy_tables_hash_type(cvy_state *state, cvy_hasher *hasher, const cvy_component *component)
{
    return sum_tables(state, hasher, component, SIZE_MAX);
}

void cvy_tables_forget_sums(cvy_state *state)
{
    cvy_tables_data *data = state->data;
    for (size_t id = 0; id < data->sums.count; id++) {
        CVY_FREE(&state->store->context.allocator, &data->sums.items[id].blocks);
    }
    CVY_FREE(&state->store->context.allocator, &data->sums);
}
