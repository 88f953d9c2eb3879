/* Moves rows within and between tables. Bytes only: the callers run hooks, and have reserved the room. */
#ifndef COVEY_CHANGE_ROWS_H
#define COVEY_CHANGE_ROWS_H

#include "tables/store.h"

/* Copies `count` rows in the columns that both tables have, and zeroes them in those that only `to` has. */
CVY_INLINE void cvy_rows_copy(const cvy_table *to, size_t to_row, const cvy_table *from, size_t from_row,
                              size_t count)
{
    const cvy_column *source = from->columns + 1;
    const cvy_column *last = from->columns + from->stored;
    const cvy_column *end = to->columns + to->stored;
    for (const cvy_column *column = to->columns + 1; column < end; column++) {
        while (source < last && source->key < column->key) {
            source++;
        }
        bool shared = source < last && source->key == column->key;
        cvy_bytes_copy(cvy_column_at(column, to_row), shared ? cvy_column_at(source, from_row) : NULL,
                       count * column->size);
    }
}

/* Records that the entity is now in this row. Parts of a merge call it at once. */
CVY_INLINE void cvy_row_place(const cvy_store *store, const cvy_table *table, uint32_t row, cvy_entity entity)
{
    uint64_t epoch = store->epoch;
    cvy_stamp_refresh(cvy_table_stamp(table, table->columns, row), store->context.version, epoch);
    cvy_index_place(&store->index, entity, table->id, row, epoch);
    cvy_table_entities(table)[row] = entity;
}

/* Moves a row over a hole in the same table. */
CVY_INLINE void cvy_row_fill(const cvy_store *store, const cvy_table *table, uint32_t hole, uint32_t filler)
{
    const cvy_column *end = table->columns + table->stored;
    for (const cvy_column *column = table->columns + 1; column < end; column++) {
        CVY_ASSUME(column->data);
        cvy_bytes_copy(cvy_column_at(column, hole), cvy_column_at(column, filler), column->size);
    }
    cvy_row_place(store, table, hole, cvy_table_entities(table)[filler]);
}

static inline void cvy_table_set_count(cvy_store *store, cvy_table *table, size_t count)
{
    table->count = (uint32_t)count;
    table->revision = ++store->tables.revision;
}

/* Closes the hole that an entity left, with the last row. */
CVY_INLINE void cvy_row_remove(cvy_store *store, cvy_table *table, uint32_t row)
{
    uint32_t last = table->count - 1;
    if (row != last) {
        cvy_row_fill(store, table, row, last);
    }
    cvy_table_set_count(store, table, last);
}

/* Ends an entity whose values need no dropping, or have been dropped. */
CVY_INLINE void cvy_row_end(cvy_store *store, cvy_table *table, uint32_t row, cvy_entity entity)
{
    cvy_row_remove(store, table, row);
    cvy_index_free(&store->index, entity, store->epoch);
    store->index.alive--;
}

/* Makes the row past the end of `to` the entity's, once it is filled, and removes the row that it had. */
CVY_INLINE void cvy_row_commit_move(cvy_store *store, cvy_table *to, cvy_table *from, uint32_t row,
                                    cvy_entity entity)
{
    cvy_row_place(store, to, to->count, entity);
    cvy_table_set_count(store, to, to->count + (size_t)1);
    cvy_row_remove(store, from, row);
}

/* Makes the `count` rows past the end, whose entities and values are written, part of the table. */
void cvy_rows_commit(cvy_store *store, cvy_table *table, size_t count);

/* The same for rows that have only values: takes their ids in the same pass, and lists them in `out` unless
 * that is null. */
void cvy_rows_commit_new(cvy_store *store, cvy_table *table, size_t count, cvy_entity *out);

/* Moves every row of `from` to the end of `to`, handing over whole columns where it can. */
void cvy_rows_move_all(cvy_store *store, cvy_table *to, cvy_table *from);

/* Ends every entity of a table. */
void cvy_rows_end_all(cvy_store *store, cvy_table *table);

#endif
