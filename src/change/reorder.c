/* Moves the values first, and then commits the rows that they are in. */
#include "change/reorder.h"

enum {
    REORDERED_PER_PART = 16384,
    REORDERED_PER_PAGE = 256,
    MOST_RECORDS_FETCHED = 256,
    GATHER_LOOKAHEAD = 16
};

typedef struct reorderer {
    cvy_store *store;
    const cvy_reordering *order;
    char *room;
    const cvy_column *column; /* that the parts are gathering */
    size_t parts;
    cvy_journal_entry *entries; /* room for a page, if anyone watches; there is then one part */
} reorderer;

size_t cvy_reorder_bytes(const cvy_reordering *order)
{
    size_t all = 0;
    size_t widest = 0;
    for (size_t i = 0; i < order->table->stored; i++) {
        all += order->table->columns[i].size;
        widest = CVY_MAX(widest, order->table->columns[i].size);
    }
    return order->stray_count * (order->to ? all : widest);
}

CVY_INLINE void gather_sized(char *to, const char *values, const uint32_t *rows, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        CVY_PREFETCH(values + rows[CVY_MIN(i + GATHER_LOOKAHEAD, count - 1)] * size);
        memcpy(to + i * size, values + rows[i] * size, size);
    }
}

static void gather_values(char *to, const cvy_column *column, const uint32_t *rows, size_t count)
{
    const size_t size = column->size;
    size == 4    ? gather_sized(to, column->data, rows, count, 4)
    : size == 8  ? gather_sized(to, column->data, rows, count, 8)
    : size == 12 ? gather_sized(to, column->data, rows, count, 12)
    : size == 16 ? gather_sized(to, column->data, rows, count, 16)
    : size == 24 ? gather_sized(to, column->data, rows, count, 24)
                 : gather_sized(to, column->data, rows, count, size);
}

static void gather_part_of_column(void *context, size_t part)
{
    const reorderer *self = context;
    const size_t begin = cvy_part_begin(self->order->stray_count, self->parts, part);
    const size_t end = cvy_part_begin(self->order->stray_count, self->parts, part + 1);
    gather_values(self->room + begin * self->column->size, self->column, self->order->from + begin,
                  end - begin);
}

static void put_back_part_of_column(void *context, size_t part)
{
    const reorderer *self = context;
    const size_t begin = cvy_part_begin(self->order->stray_count, self->parts, part) * self->column->size;
    const size_t end = cvy_part_begin(self->order->stray_count, self->parts, part + 1) * self->column->size;
    memcpy(self->column->data + begin, self->room + begin, end - begin);
}

static void shift_values(const cvy_column *column, const cvy_shift *shift)
{
    memmove(cvy_column_at(column, shift->to), cvy_column_at(column, shift->from),
            (size_t)shift->count * column->size);
}

/* With the strays set aside, rows that go down can move first to last, and those that go up last to first. */
static void shift_column(const cvy_reordering *order, const cvy_column *column, char *room)
{
    gather_values(room, column, order->from, order->stray_count);
    for (size_t i = 0; i < order->shift_count; i++) {
        if (order->shifts[i].to < order->shifts[i].from) {
            shift_values(column, &order->shifts[i]);
        }
    }
    for (size_t i = order->shift_count; i-- > 0;) {
        if (order->shifts[i].to > order->shifts[i].from) {
            shift_values(column, &order->shifts[i]);
        }
    }
    for (size_t i = 0; i < order->stray_count; i++) {
        cvy_bytes_move(cvy_column_at(column, order->to[i]), room + i * column->size, column->size);
    }
}

static void shift_part_of_columns(void *context, size_t part)
{
    const reorderer *self = context;
    const cvy_table *table = self->order->table;
    char *room = self->room;
    for (size_t i = 0; i < table->stored; i++) {
        if (i % self->parts == part) {
            shift_column(self->order, &table->columns[i], room);
        }
        room += self->order->stray_count * table->columns[i].size;
    }
}

CVY_INLINE void commit_reordered(const reorderer *self, cvy_rows rows, size_t to_row)
{
    cvy_table *table = self->order->table;
    for (size_t left = rows.count; left; left -= rows.count, to_row += rows.count) {
        cvy_commit_cursor cursor = {.page = {self->entries, 0}};
        rows.count = self->entries ? CVY_MIN(left, REORDERED_PER_PAGE) : left;
        cvy_commit(self->store,
                   &(cvy_move){table, table, rows, to_row, cvy_table_entities(table) + to_row, true},
                   &cursor);
        if (self->entries) {
            cvy_journal_publish(self->store, &cursor.page);
        }
        rows.first += rows.count;
        rows.list = rows.list ? rows.list + rows.count : NULL;
    }
}

static void commit_part_of_order(void *context, size_t part)
{
    const reorderer *self = context;
    const cvy_reordering *order = self->order;
    const size_t begin = cvy_part_begin(order->stray_count, self->parts, part);
    const size_t end = cvy_part_begin(order->stray_count, self->parts, part + 1);
    if (!order->to) {
        commit_reordered(
            self,
            (cvy_rows){.count = end - begin, .list = order->from + begin, .stride = sizeof *order->from},
            begin);
        return;
    }
    /* The entities' records lie all over the index, so each is fetched some time before it is written. */
    const cvy_index *index = &self->store->index;
    const cvy_entity *entities = cvy_table_entities(order->table);
    for (size_t i = begin; i < end; i++) {
        cvy_prefetch_record(index, entities[order->to[CVY_MIN(i + GATHER_LOOKAHEAD, end - 1)]]);
        if (order->from[i] != order->to[i]) {
            commit_reordered(self, (cvy_rows){.first = order->from[i], .count = 1}, order->to[i]);
        }
    }
    const cvy_shift *last = order->shifts + cvy_part_begin(order->shift_count, self->parts, part + 1);
    for (const cvy_shift *shift = order->shifts + cvy_part_begin(order->shift_count, self->parts, part);
         shift < last; shift++) {
        for (size_t i = 0; shift + 1 < last && i < CVY_MIN(shift[1].count, MOST_RECORDS_FETCHED); i++) {
            cvy_prefetch_record(index, entities[shift[1].to + i]);
        }
        commit_reordered(self, (cvy_rows){.first = shift->from, .count = shift->count}, shift->to);
    }
}

void cvy_reorder(cvy_store *store, const cvy_reordering *order, char *room)
{
    cvy_table *table = order->table;
    cvy_executor *executor = &store->context.executor;
    const size_t parts = cvy_count_parts(executor, table->count, REORDERED_PER_PART);
    reorderer self = {
        .store = store, .order = order, .parts = order->to ? CVY_MIN(parts, table->stored) : parts};
    self.room = room;
    if (order->to) {
        cvy_spread(executor, NULL, self.parts, shift_part_of_columns, &self);
    }
    for (self.column = table->columns; !order->to && self.column < table->columns + table->stored;
         self.column++) {
        cvy_spread(executor, NULL, parts, gather_part_of_column, &self);
        cvy_spread(executor, NULL, parts, put_back_part_of_column, &self);
    }
    cvy_journal_entry entries[REORDERED_PER_PAGE];
    self.entries = cvy_journal_watches(store, table, table) ? entries : NULL;
    self.parts = self.entries ? 1 : parts;
    cvy_spread(executor, NULL, self.parts, commit_part_of_order, &self);
    cvy_table_set_count(store, table, table->count);
}
