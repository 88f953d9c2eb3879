/* Operations on many rows at once. */
#include "change/rows.h"

enum {
    ROWS_PER_PART = 8192
};

typedef struct arrival {
    const cvy_store *store;
    const cvy_table *table;
    size_t count, parts;
} arrival;

static void index_part_of_arrival(void *context, size_t part)
{
    const arrival *self = context;
    const cvy_index index = self->store->index;
    const uint64_t epoch = self->store->epoch;
    const uint32_t id = self->table->id;
    const cvy_entity *entities = cvy_table_entities(self->table);
    size_t end = self->table->count + cvy_part_begin(self->count, self->parts, part + 1);
    for (size_t row = self->table->count + cvy_part_begin(self->count, self->parts, part); row < end; row++) {
        cvy_index_place(&index, entities[row], id, (uint32_t)row, epoch);
    }
}

static void count_rows_in(cvy_store *store, cvy_table *table, size_t count)
{
    cvy_rows_stamp(store, table, table->columns, table->count, count);
    cvy_table_set_count(store, table, table->count + count);
}

void cvy_rows_commit(cvy_store *store, cvy_table *table, size_t count)
{
    arrival self = {store, table, count, cvy_count_parts(&store->context.executor, count, ROWS_PER_PART)};
    cvy_spread(&store->context.executor, NULL, self.parts, index_part_of_arrival, &self);
    count_rows_in(store, table, count);
}

void cvy_rows_commit_new(cvy_store *store, cvy_table *table, size_t count, cvy_entity *out)
{
    cvy_index_take_many(store, table, out, count);
    store->index.alive += count;
    count_rows_in(store, table, count);
}

void cvy_rows_move_all(cvy_store *store, cvy_table *to, cvy_table *from)
{
    size_t count = from->count;
    /* Whatever else is expected must still fit in the columns that `to` would get. */
    if (!to->count && to->expected <= from->capacity && cvy_table_swap_columns(store, to, from)) {
        for (const cvy_column *column = to->columns + 1; column < to->columns + to->stored; column++) {
            if (!cvy_table_column(from, column->key)) {
                memset(column->data, 0, count * column->size);
            }
        }
    } else {
        memcpy(cvy_table_entities(to) + to->count, cvy_table_entities(from), count * sizeof(cvy_entity));
        cvy_rows_copy(to, to->count, from, 0, count);
    }
    cvy_table_set_count(store, from, 0);
    cvy_rows_commit(store, to, count);
}

void cvy_rows_end_all(cvy_store *store, cvy_table *table)
{
    /* Last row first, so that the next spawns take these ids in the order that they had. */
    const cvy_entity *entities = cvy_table_entities(table);
    for (size_t row = table->count; row-- > 0;) {
        cvy_index_free(&store->index, entities[row], store->epoch);
    }
    store->index.alive -= table->count;
    cvy_table_set_count(store, table, 0);
}
