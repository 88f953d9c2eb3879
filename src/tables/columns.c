/* The memory of a table's columns. A small table packs them into one block. A large one has a block for each,
 * so that each can grow by remapping, and be handed to another table. */
#include "tables/store.h"
#include "types/values.h"

#include <string.h>

enum {
    PACKED_BYTES = 16384,
    PACKED_AT_ONCE_BYTES = 1000000, /* a larger block would be mapped, and the kernel would zero it */
    FIRST_ROWS = 4
};

static size_t column_alignment(const cvy_column *column)
{
    return CVY_MAX(column->component ? column->component->type.alignment : 1, CVY_CACHE_LINE);
}

typedef struct packing {
    size_t size, alignment;
} packing;

/* Measures the packed block for `capacity` rows. Given the block, moves the columns into it. */
static packing pack_columns(cvy_table *table, size_t capacity, char *block)
{
    packing whole = {0, CVY_CACHE_LINE};
    for (size_t i = 0; i < table->stored; i++) {
        cvy_column *column = &table->columns[i];
        size_t offset = cvy_round_up(whole.size, column_alignment(column));
        if (block && table->count) {
            memcpy(block + offset, column->data, (size_t)table->count * column->size);
        }
        whole.size = cvy_block_bytes(offset, capacity, column->size);
        whole.alignment = CVY_MAX(whole.alignment, column_alignment(column));
    }
    return whole;
}

static void free_column(cvy_store *store, const cvy_column *column, char *data, size_t capacity)
{
    cvy_release(&store->context.allocator, data, capacity * column->size, column_alignment(column));
}

static void free_data(cvy_store *store, cvy_table *table)
{
    if (table->packed) {
        packing whole = pack_columns(table, table->capacity, NULL);
        cvy_release(&store->context.allocator, table->packed, whole.size, whole.alignment);
    }
    for (size_t i = 0; i < table->stored; i++) {
        cvy_column *column = &table->columns[i];
        if (!table->packed) {
            free_column(store, column, column->data, column->capacity);
        }
        column->data = NULL;
        column->capacity = 0;
    }
    table->packed = NULL;
    table->capacity = 0;
}

static bool repack(cvy_store *store, cvy_table *table, size_t capacity, packing whole)
{
    char *block = cvy_allocate(&store->context.allocator, whole.size, whole.alignment);
    if (!block) {
        return false;
    }
    pack_columns(table, capacity, block);
    free_data(store, table);
    size_t offset = 0;
    for (size_t i = 0; i < table->stored; i++) {
        cvy_column *column = &table->columns[i];
        offset = cvy_round_up(offset, column_alignment(column));
        column->data = block + offset;
        column->capacity = (uint32_t)capacity;
        offset += capacity * column->size;
    }
    table->packed = block;
    return true;
}

static bool unpack(cvy_store *store, cvy_table *table, size_t capacity)
{
    CVY_VECTOR(char *) blocks = {0};
    bool whole = CVY_RESERVE(&store->context.allocator, &blocks, table->stored);
    while (whole && blocks.count < table->stored) {
        const cvy_column *column = &table->columns[blocks.count];
        char *block = cvy_allocate(&store->context.allocator, cvy_block_bytes(0, capacity, column->size),
                                   column_alignment(column));
        whole = block != NULL;
        blocks.items[blocks.count++] = block;
    }
    for (size_t i = 0; i < blocks.count; i++) {
        const cvy_column *column = &table->columns[i];
        if (whole) {
            memcpy(blocks.items[i], column->data, (size_t)table->count * column->size);
        } else {
            free_column(store, column, blocks.items[i], capacity);
        }
    }
    if (whole) {
        free_data(store, table);
        for (size_t i = 0; i < blocks.count; i++) {
            table->columns[i].data = blocks.items[i];
            table->columns[i].capacity = (uint32_t)capacity;
        }
    }
    CVY_FREE(&store->context.allocator, &blocks);
    return whole;
}

static bool resize_each(cvy_store *store, cvy_table *table, size_t capacity, bool shrink)
{
    for (size_t i = 0; i < table->stored; i++) {
        cvy_column *column = &table->columns[i];
        if (column->capacity == capacity || (column->capacity > capacity && !shrink)) {
            continue;
        }
        char *data =
            cvy_reallocate(&store->context.allocator, column->data, (size_t)column->capacity * column->size,
                           cvy_block_bytes(0, capacity, column->size), (size_t)table->count * column->size,
                           column_alignment(column));
        if (!data) {
            return false;
        }
        column->data = data;
        column->capacity = (uint32_t)capacity;
    }
    return true;
}

static bool resize_stamps(cvy_store *store, cvy_table *table, size_t chunks)
{
    size_t stride = table->stored * sizeof(cvy_stamp);
    size_t kept = CVY_MIN(chunks, table->stamp_chunks) * stride;
    char *stamps = cvy_reallocate(&store->context.allocator, table->stamps, table->stamp_chunks * stride,
                                  cvy_block_bytes(0, chunks, stride), kept, _Alignof(cvy_stamp));
    if (!stamps) {
        return false;
    }
    memset(stamps + kept, 0, chunks * stride - kept);
    table->stamps = (cvy_stamp *)(void *)stamps;
    table->stamp_chunks = (uint32_t)chunks;
    return true;
}

static void find_capacity(cvy_table *table)
{
    uint64_t capacity = (uint64_t)table->stamp_chunks * CVY_CHUNK_ROWS;
    for (size_t i = 0; i < table->stored; i++) {
        capacity = CVY_MIN(capacity, table->columns[i].capacity);
    }
    table->capacity = (uint32_t)capacity;
}

static bool resize_table(cvy_store *store, cvy_table *table, size_t capacity, bool shrink, size_t most_packed)
{
    table->revision = ++store->tables.revision;
    size_t chunks = cvy_divide_up(capacity, CVY_CHUNK_ROWS);
    if (chunks > table->stamp_chunks && !resize_stamps(store, table, chunks)) {
        return false;
    }
    packing whole = pack_columns(table, capacity, NULL);
    bool resized = whole.size <= most_packed ? repack(store, table, capacity, whole)
                   : table->packed           ? unpack(store, table, capacity)
                                             : resize_each(store, table, capacity, shrink);
    find_capacity(table);
    cvy_column_lists_follow(store, table);
    return resized;
}

cvy_result cvy_table_reserve(cvy_store *store, cvy_table *table, size_t rows)
{
    if (rows <= table->capacity) {
        return CVY_OK;
    }
    /* A merge appends its arrivals before it fills its holes, so a table can briefly hold twice the limit. */
    const size_t most = (size_t)CVY_MAX_ENTITIES * 2;
    size_t doubled = table->capacity ? 2 * (size_t)table->capacity
                     : pack_columns(table, FIRST_ROWS, NULL).size <= PACKED_BYTES ? FIRST_ROWS
                                                                                  : 1;
    if (rows > most ||
        !resize_table(store, table, CVY_MIN(CVY_MAX(rows, doubled), most), false, PACKED_BYTES)) {
        return cvy_fail(&store->context, CVY_ERROR_MEMORY,
                        "out of memory while growing a table to %zu entities", rows);
    }
    return CVY_OK;
}

bool cvy_table_allocate(cvy_store *store, cvy_table *table, size_t rows)
{
    CVY_ASSERT(rows && rows <= CVY_MAX_ENTITIES && !table->capacity);
    return resize_table(store, table, rows, false, PACKED_AT_ONCE_BYTES);
}

cvy_result cvy_table_expect(cvy_store *store, cvy_table *table, size_t extra)
{
    if (table->reservation != store->tables.reservation) {
        table->reservation = store->tables.reservation;
        table->expected = 0;
        table->departing = 0;
    }
    table->expected += extra;
    return cvy_table_reserve(store, table, table->count + table->expected);
}

bool cvy_table_swap_columns(const cvy_store *store, cvy_table *to, cvy_table *from)
{
    if (to->packed || from->packed) {
        return false;
    }
    for (size_t i = 0; i < to->stored; i++) {
        cvy_column *ours = &to->columns[i];
        cvy_column *theirs = i ? cvy_table_column(from, ours->key) : &from->columns[0];
        if (theirs) {
            cvy_column held = *ours;
            *ours = *theirs;
            *theirs = held;
        }
    }
    find_capacity(to);
    find_capacity(from);
    cvy_column_lists_follow(store, to);
    cvy_column_lists_follow(store, from);
    return true;
}

void cvy_rows_drop(cvy_store *store, const cvy_table *table, size_t row, size_t count, const cvy_table *kept)
{
    if (!(table->traits & CVY_TABLE_OWNS) || !count) {
        return;
    }
    for (size_t i = 1; i < table->stored; i++) {
        const cvy_column *column = &table->columns[i];
        if (column->component->owns && cvy_column_is_component(column) &&
            !(kept && cvy_table_column(kept, column->key))) {
            cvy_values_drop(&store->context, &column->component->type, cvy_column_at(column, row), count);
        }
    }
}

bool cvy_table_holds(const cvy_table *table, const void *address)
{
    for (size_t i = 0; i < table->stored; i++) {
        const cvy_column *column = &table->columns[i];
        if (cvy_lies_in(address, column->data, (size_t)column->capacity * column->size)) {
            return true;
        }
    }
    return false;
}

void cvy_table_free_columns(cvy_store *store, cvy_table *table)
{
    free_data(store, table);
    cvy_column_lists_follow(store, table);
    cvy_release(&store->context.allocator, table->stamps,
                (size_t)table->stamp_chunks * table->stored * sizeof(cvy_stamp), _Alignof(cvy_stamp));
    table->stamps = NULL;
    table->stamp_chunks = 0;
    table->revision = ++store->tables.revision;
}

void cvy_table_trim(cvy_store *store, cvy_table *table)
{
    if (!table->count) {
        cvy_table_free_columns(store, table);
    } else if (resize_table(store, table, table->count, true, PACKED_BYTES)) {
        resize_stamps(store, table, cvy_divide_up(table->count, CVY_CHUNK_ROWS));
        find_capacity(table);
    }
}
