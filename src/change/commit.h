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
    bool has_values;           /* the caller has written every column of the new rows */
    const cvy_column *written; /* or else this one column of them, unless it is null */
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

/* Copies the columns that both tables have, and zeroes those that only `to` has. The tables may belong to
 * different stores. */
CVY_INLINE void cvy_move_copy_values(const cvy_move *move)
{
    const cvy_column *source = move->from->columns + 1;
    const cvy_column *sources_end = move->from->columns + move->from->stored;
    const cvy_column *end = move->to->columns + move->to->stored;
    for (const cvy_column *column = move->to->columns + 1; column < end; column++) {
        if (column == move->written) {
            continue;
        }
        /* Both tables keep their columns in order of key. */
        while (move->from != move->to && source < sources_end && source->key < column->key) {
            source++;
        }
        if (move->from == move->to) {
            cvy_column_copy_rows(column, move->to_row, column, &move->rows);
        } else if (source < sources_end && source->key == column->key) {
            cvy_column_copy_rows(column, move->to_row, source++, &move->rows);
        } else {
            cvy_bytes_copy(cvy_column_at(column, move->to_row), NULL, move->rows.count * column->size);
        }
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
    for (size_t i = 0; i < count; i++) {
        const cvy_entity entity = cvy_move_entity(move, i);
        CVY_ASSERT(cvy_index_match(&index, entity) || !move->from->id);
        CVY_ASSERT(index.records.items[(uint32_t)entity].table == move->from->id);
        entities[i] = entity;
        cvy_index_place(&index, entity, to_id, (uint32_t)(move->to_row + i), epoch);
    }
}

/* Moves the row `filler` over the row `hole`, whose entity has left. */
CVY_INLINE void cvy_commit_fill(const cvy_store *store, cvy_table *table, size_t hole, size_t filler,
                                cvy_commit_cursor *cursor)
{
    CVY_ASSERT(hole < filler);
    CVY_ASSUME(table->id);
    cvy_commit(store, &(cvy_move){table, table, {.first = filler, .count = 1}, .to_row = hole}, cursor);
}

/* The driving thread calls this once the rows below `count` are in place. */
CVY_INLINE void cvy_table_set_count(cvy_store *store, cvy_table *table, size_t count)
{
    CVY_ASSERT(count <= table->capacity);
    const bool fills_or_empties = !table->count != !count;
    table->count = (uint32_t)count;
    table->revision = ++store->tables.revision;
    if (CVY_UNLIKELY(fills_or_empties)) {
        cvy_journal_filled_or_emptied(store, table);
    }
}

/* Commits one entity's move to the end of another table, or to nowhere, and fills the hole that it leaves
 * with the last row. The caller gives the tables, the entity, its first row and what it has written. */
CVY_INLINE void cvy_commit_one(cvy_store *store, cvy_move move)
{
    cvy_table *from = move.from;
    cvy_table *to = move.to;
    const bool leaves = from->id != 0;
    const bool arrives = to->id != 0;
    CVY_ASSERT(from != to && move.entities && (!leaves || move.rows.first < from->count));
    cvy_journal_entry entries[2];
    cvy_commit_cursor cursor = {store->index.free.count, {entries, 0}};
    move.rows.count = 1;
    move.to_row = to->count;
    cvy_commit(store, &move, &cursor);
    if (leaves) {
        const size_t last = from->count - 1;
        if (move.rows.first != last) {
            cvy_commit_fill(store, from, move.rows.first, last, &cursor);
        }
        cvy_table_set_count(store, from, last);
    } else {
        cvy_index_count_spawned(&store->index, 1);
    }
    if (arrives) {
        cvy_table_set_count(store, to, move.to_row + 1);
    } else {
        cvy_index_count_ended(&store->index, 1, cursor.free_count);
    }
    if (CVY_UNLIKELY(cursor.page.count)) {
        cvy_journal_publish(store, &(cvy_journal_page){entries, cursor.page.count});
    }
}

/* cvy_commit_one as a call, for a living entity. `written` is as in cvy_move. */
void cvy_commit_entity(cvy_store *store, cvy_entity entity, cvy_table *to, const cvy_column *written);

/* Moves every row of `from` to the end of `to`, or to nowhere. It hands over whole columns where it can. */
void cvy_commit_table(cvy_store *store, cvy_table *from, cvy_table *to);

/* Spawns the `count` rows that the caller has written past the end of a table. Unless it `has_ids` there too,
 * this takes them, for which the index has room. It lists them in `out` unless that is null. */
void cvy_commit_spawns(cvy_store *store, cvy_table *table, size_t count, bool has_ids, cvy_entity *out);

#endif
