/* The one path by which entities are spawned, change tables and end.
 *
 * Every structural change is a number of moves, and cvy_commit carries out one: it copies the rows' bytes,
 * brings the entity index and the stamps up to date, and writes the journal. It cannot fail, since the caller
 * has reserved the room, and it runs no hook. It touches only the rows and ids of its move, so the parts of a
 * merge call it at once. The driving thread then sets the tables' counts and publishes the journal.
 * The functions at the end of this file take all those steps, for the direct calls. */
#ifndef COVEY_CHANGE_COMMIT_H
#define COVEY_CHANGE_COMMIT_H

#include "change/journal.h"
#include "tables/active.h"

enum {
    CVY_FEW_COLUMNS = 5
};

/* Some rows of a table: `count` from `first` on or, given a list, those whose numbers lie `stride` bytes
 * apart in it. */
typedef struct cvy_rows {
    size_t first, count;
    const uint32_t *list;
    size_t stride;
} cvy_rows;

/* Entities that go from some rows of one table to consecutive rows of another. A spawn comes from nowhere,
 * and an entity that ends goes there. A row that fills a hole has the same table for both. */
typedef struct cvy_move {
    cvy_table *from, *to;
    cvy_rows rows; /* in `from`; a spawn gives only their count */
    size_t to_row;
    /* The entities of those rows, or null to read them from `from`. A spawn gives the ids that it took. */
    const cvy_entity *entities;
    bool has_values; /* the caller writes every column of the new rows */
} cvy_move;

/* Where commits put what must be in order: each part of a merge has its own. */
typedef struct cvy_commit_cursor {
    size_t free_count;     /* the place in the free stack for the next id that is recycled */
    cvy_journal_page page; /* has room for every row that is moved, or has no entries if nobody watches */
} cvy_commit_cursor;

CVY_INLINE size_t cvy_rows_at(const cvy_rows *rows, size_t i)
{
    return rows->list ? *(const uint32_t *)(const void *)((const char *)rows->list + i * rows->stride)
                      : rows->first + i;
}

CVY_INLINE void cvy_column_copy_rows(const cvy_column *to, size_t to_row, const cvy_column *from,
                                     const cvy_rows *rows)
{
    const size_t size = to->size;
    char *target = cvy_column_at(to, to_row);
    const char *values = from->data;
    if (!rows->list) {
        cvy_bytes_move(target, values + rows->first * size, rows->count * size);
    }
    for (size_t i = 0; rows->list && i < rows->count; i++) {
        cvy_bytes_move(target + i * size, values + cvy_rows_at(rows, i) * size, size);
    }
}

/* Gives rows the value that an added component has: zero, unless the type has defaults. */
CVY_INLINE void cvy_column_initialise(const cvy_column *column, size_t row, size_t count)
{
    if (CVY_UNLIKELY(column->component->initial) && cvy_column_is_component(column)) {
        cvy_bytes_repeat(cvy_column_at(column, row), column->component->initial, column->size, count);
    } else {
        cvy_bytes_copy(cvy_column_at(column, row), NULL, count * column->size);
    }
}

/* Copies the columns that both tables have, and initialises those that only `to` has. The tables may belong
 * to different stores. */
CVY_INLINE void cvy_move_copy_values(const cvy_move *move)
{
    const cvy_column *source = move->from->columns + 1;
    const cvy_column *sources_end = move->from->columns + move->from->stored;
    const cvy_column *end = move->to->columns + move->to->stored;
    for (const cvy_column *column = move->to->columns + 1; column < end; column++) {
        /* Both tables keep their columns in order of key. */
        while (move->from != move->to && source < sources_end && source->key < column->key) {
            source++;
        }
        if (move->from == move->to) {
            cvy_column_copy_rows(column, move->to_row, column, &move->rows);
        } else if (source < sources_end && source->key == column->key) {
            cvy_column_copy_rows(column, move->to_row, source++, &move->rows);
        } else {
            cvy_column_initialise(column, move->to_row, move->rows.count);
        }
    }
}

/* Copies one row's values to the end of a table that differs only by the column `odd`, which it either lacks
 * or the caller writes. In the same pass this copies the last row's values over them, since the row will be a
 * hole. */
CVY_INLINE void cvy_row_shift_values(const cvy_table *from, size_t row, const cvy_table *to,
                                     const cvy_column *odd, bool removes)
{
    const size_t last = from->count - (size_t)1;
    const size_t to_row = to->count;
    const cvy_column *target = to->columns + 1;
    const cvy_column *end = from->columns + from->stored;
    for (const cvy_column *column = from->columns + 1; column < end; column++, target++) {
        const size_t size = column->size;
        char *value = column->data + row * size;
        const char *filler = column->data + last * size;
        if (removes && column == odd) {
            cvy_bytes_move(value, filler, size);
            target--;
            continue;
        }
        target += !removes && target == odd;
        CVY_ASSERT(target->key == column->key);
        cvy_bytes_shift(target->data + to_row * size, value, filler, size);
    }
}

CVY_INLINE cvy_entity cvy_move_entity(const cvy_move *move, size_t i)
{
    return move->entities ? move->entities[i] : cvy_table_entities(move->from)[cvy_rows_at(&move->rows, i)];
}

CVY_INLINE void cvy_move_write_journal(const cvy_move *move, cvy_journal_page *page)
{
    for (size_t i = 0; i < move->rows.count; i++) {
        page->entries[page->count++] = (cvy_journal_entry){
            .entity = cvy_move_entity(move, i),
            .from = move->from->id,
            .from_row = move->from->id ? (uint32_t)cvy_rows_at(&move->rows, i) : 0,
            .to = move->to->id,
            .to_row = move->to->id ? (uint32_t)(move->to_row + i) : 0,
        };
    }
}

CVY_INLINE void cvy_commit(const cvy_store *store, const cvy_move *move, cvy_commit_cursor *cursor)
{
    const cvy_table *to = move->to;
    const size_t count = move->rows.count;
    const uint32_t to_id = to->id;
    CVY_ASSERT(count && (move->from->id || (to_id && move->entities)));
    CVY_ASSERT(!to_id || move->to_row + count <= to->capacity);
    if (cursor->page.entries && cvy_journal_watches(store, move->from, to)) {
        cvy_move_write_journal(move, &cursor->page);
    }
    if (to_id && !move->has_values) {
        cvy_move_copy_values(move);
    }
    const cvy_index index = store->index;
    const uint64_t epoch = store->epoch;
    if (!to_id) {
        /* A range ends last row first, so that the next spawns take its ids in the order that they had. */
        for (size_t i = 0; i < count; i++) {
            cvy_entity entity = cvy_move_entity(move, move->rows.list ? i : count - 1 - i);
            cursor->free_count += cvy_index_end(&index, entity, cursor->free_count, epoch);
        }
        return;
    }
    cvy_rows_stamp(store, to, to->columns, move->to_row, count);
    cvy_entity *entities = cvy_table_entities(to) + move->to_row;
    for (size_t i = 0; move->entities != entities && i < count; i++) {
        entities[i] = cvy_move_entity(move, i);
    }
    for (size_t i = 0; i < count; i++) {
        CVY_ASSERT(index.records.items[(uint32_t)entities[i]].generation == entities[i] >> 32);
        CVY_ASSERT(index.records.items[(uint32_t)entities[i]].table == move->from->id);
    }
    cvy_index_move_to_rows(&store->index, entities, count, to_id, move->to_row, epoch);
}

/* Moves the row `filler` over the row `hole`, whose entity has left. */
CVY_INLINE void cvy_commit_fill(const cvy_store *store, cvy_table *table, size_t hole, size_t filler,
                                bool has_values, cvy_commit_cursor *cursor)
{
    CVY_ASSERT(hole < filler);
    CVY_ASSUME(table->id);
    cvy_commit(store,
               &(cvy_move){table, table, {.first = filler, .count = 1}, hole, .has_values = has_values},
               cursor);
}

/* Starts to fetch a row of a table of many columns. Copying it would meet the misses nearly one at a time, as
 * the branches on its columns' sizes are hard to predict. */
CVY_INLINE void cvy_row_prefetch(const cvy_table *table, size_t row)
{
    for (size_t i = 0; table->stored > CVY_FEW_COLUMNS && i < table->stored; i++) {
        CVY_PREFETCH(cvy_column_at(&table->columns[i], row));
    }
}

/* The driving thread calls this once the rows below `count` are in place. */
CVY_INLINE void cvy_table_set_count(cvy_store *store, cvy_table *table, size_t count)
{
    CVY_ASSERT(count <= table->capacity);
    const bool fills_or_empties = !table->count != !count;
    table->count = (uint32_t)count;
    table->revision = ++store->tables.revision;
    if (CVY_UNLIKELY(fills_or_empties)) {
        cvy_table_activate(&store->tables, table);
        cvy_journal_filled_or_emptied(store, table);
    }
}

/* How much of a single entity's move its caller has done. */
typedef enum cvy_copied {
    CVY_NOTHING_COPIED,
    CVY_NEW_ROW_WRITTEN,
    CVY_ROWS_SHIFTED /* by cvy_row_shift_values, and the odd column is written too */
} cvy_copied;

/* The steps of cvy_commit_one. `entries` has room for one, or is null if nobody watches. */
CVY_INLINE void cvy_commit_and_close(cvy_store *store, cvy_entity entity, cvy_table *from, size_t row,
                                     cvy_table *to, cvy_copied copied, cvy_journal_entry *entries)
{
    const bool leaves = from->id != 0;
    const bool arrives = to->id != 0;
    const size_t last = from->count - (size_t)1;
    CVY_ASSERT(from != to && (!leaves || row <= last));
    const cvy_move move = {from,      to,      {.first = row, .count = 1},
                           to->count, &entity, copied != CVY_NOTHING_COPIED};
    cvy_commit_cursor cursor = {store->index.free.count, {entries, 0}};
    cvy_commit(store, &move, &cursor);
    if (entries) {
        cvy_journal_publish(store, &cursor.page); /* while the row still has what the entity lost */
    }
    if (!leaves) {
        cvy_index_count_spawned(&store->index, 1);
    } else if (row != last) {
        if (copied != CVY_ROWS_SHIFTED) {
            cvy_row_prefetch(from, row);
            cvy_row_prefetch(from, last);
        }
        cvy_commit_fill(store, from, row, last, copied == CVY_ROWS_SHIFTED, &cursor);
    }
    if (arrives) {
        cvy_table_set_count(store, to, move.to_row + 1);
    } else {
        cvy_index_count_ended(&store->index, 1, cursor.free_count);
    }
    if (leaves) {
        cvy_table_set_count(store, from, last);
    }
    if (entries) {
        cvy_journal_publish(store, &cursor.page);
    }
}

/* Commits one entity's move to the end of another table, or to nowhere, and fills the hole that it leaves
 * with the last row. The entity is alive, or reserved for a spawn. */
void cvy_commit_entity(cvy_store *store, cvy_entity entity, cvy_table *to, cvy_copied copied);

/* The same inline, for the commonest calls, which have found the entity's table and row already. */
CVY_INLINE void cvy_commit_one(cvy_store *store, cvy_entity entity, cvy_table *from, size_t row,
                               cvy_table *to, cvy_copied copied)
{
    if (cvy_journal_watches(store, from, to)) {
        cvy_commit_entity(store, entity, to, copied);
    } else {
        cvy_commit_and_close(store, entity, from, row, to, copied, NULL);
    }
}

/* Moves every row of `from` to the end of `to`, or to nowhere. It hands over whole columns where it can. */
void cvy_commit_table(cvy_store *store, cvy_table *from, cvy_table *to);

/* Spawns the `count` rows that the caller has written past the end of a table. Unless it `has_ids` there too,
 * this takes them, for which the index has room. It lists them in `out` unless that is null. */
void cvy_commit_spawns(cvy_store *store, cvy_table *table, size_t count, bool has_ids, cvy_entity *out);

#endif
