/* Commits for the direct calls, of which those with many rows are spread over the pool. */
#include "change/commit.h"

enum {
    ROWS_PER_PART = 8192,
    ROWS_PER_SLICE = 128 /* their ids stay in the first-level cache, and their journal fits on the stack */
};

void cvy_commit_entity(cvy_store *store, cvy_entity entity, cvy_table *to, cvy_copied copied)
{
    const cvy_record *record = cvy_record_of(&store->index, entity);
    cvy_journal_entry entries[1];
    cvy_commit_and_close(store, entity, cvy_table_of_record(store, record), record->row, to, copied, entries);
}

/* A move of all the rows of a table, or of new rows, that is cut into parts and those into slices. */
typedef struct range_commit {
    cvy_store *store;
    cvy_move move;
    bool takes_ids;
    cvy_entity *out;
    size_t parts;
} range_commit;

static cvy_move slice_of(const cvy_move *whole, size_t begin, size_t end)
{
    return (cvy_move){whole->from,
                      whole->to,
                      {.first = begin, .count = CVY_MIN(end - begin, ROWS_PER_SLICE)},
                      .to_row = whole->to_row + begin,
                      .entities = whole->entities + begin,
                      .has_values = whole->has_values};
}

static void commit_part_of_range(void *context, size_t part)
{
    const range_commit *self = context;
    const size_t end = cvy_part_begin(self->move.rows.count, self->parts, part + 1);
    for (size_t at = cvy_part_begin(self->move.rows.count, self->parts, part); at < end;
         at += ROWS_PER_SLICE) {
        const cvy_move slice = slice_of(&self->move, at, end);
        if (self->takes_ids) {
            cvy_index_preview(&self->store->index, at, slice.rows.count,
                              cvy_table_entities(slice.to) + slice.to_row);
        }
        cvy_commit(self->store, &slice, &(cvy_commit_cursor){0});
        if (self->out) {
            memcpy(self->out + at, slice.entities, slice.rows.count * sizeof *self->out);
        }
    }
}

/* The journal of a range follows from its move, so the parts need not keep one. */
static CVY_NOINLINE void publish_range(const cvy_store *store, const cvy_move *move)
{
    cvy_journal_entry entries[ROWS_PER_SLICE];
    cvy_journal_page page = {entries, 0};
    for (size_t at = 0; at < move->rows.count; at += ROWS_PER_SLICE) {
        const cvy_move slice = slice_of(move, at, move->rows.count);
        cvy_move_write_journal(&slice, &page);
        cvy_journal_publish(store, &page);
    }
}

static void commit_range(range_commit *self)
{
    cvy_store *store = self->store;
    const cvy_move *move = &self->move;
    if (move->to->id) {
        self->parts = cvy_count_parts(&store->context.executor, move->rows.count, ROWS_PER_PART);
        cvy_spread(&store->context.executor, NULL, self->parts, commit_part_of_range, self);
        cvy_table_set_count(store, move->to, move->to_row + move->rows.count);
    } else {
        cvy_commit_cursor cursor = {.free_count = store->index.free.count};
        cvy_commit(store, move, &cursor);
        cvy_index_count_ended(&store->index, move->rows.count, cursor.free_count);
    }
    if (move->from->id) {
        cvy_table_set_count(store, move->from, 0);
    }
    if (cvy_journal_watches(store, move->from, move->to)) {
        publish_range(store, move);
    }
}

void cvy_commit_table(cvy_store *store, cvy_table *from, cvy_table *to)
{
    CVY_ASSERT(from != to && from->count);
    range_commit self = {store,
                         {from, to, {.count = from->count}, to->count, .entities = cvy_table_entities(from)},
                         .takes_ids = false};
    /* Whatever else is expected must still fit in the columns that `to` would get. */
    self.move.has_values =
        to->id && !to->count && to->expected <= from->capacity && cvy_table_swap_columns(store, to, from);
    if (self.move.has_values) {
        self.move.entities = cvy_table_entities(to);
    }
    for (size_t i = 1; self.move.has_values && i < to->stored; i++) {
        if (!cvy_table_column(from, to->columns[i].key)) {
            cvy_column_initialise(&to->columns[i], 0, from->count);
        }
    }
    commit_range(&self);
}

void cvy_commit_spawns(cvy_store *store, cvy_table *table, size_t count, bool has_ids, cvy_entity *out)
{
    range_commit self = {store,
                         {cvy_nowhere(store),
                          table,
                          {.count = count},
                          table->count,
                          cvy_table_entities(table) + table->count,
                          .has_values = true},
                         .takes_ids = !has_ids};
    self.out = out;
    commit_range(&self);
    if (!has_ids) {
        cvy_index_advance(&store->index, count);
    }
    cvy_index_count_spawned(&store->index, count);
}
