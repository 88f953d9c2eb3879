/* Moves the folded entities of a stretch. Each part counts what it sends to each table; a prefix sum turns
 * the counts into places; and then no two parts write the same row. */
#include "commands/lookahead.h"

static cvy_tally *tallies_of(const cvy_merge *merge, size_t part)
{
    return merge->tallies.items + part * merge->tally_stride;
}

static cvy_op *op_after(const cvy_op *op)
{
    return (cvy_op *)op + (op->leads ? op->series : 1);
}

static bool op_ends_entity(const cvy_op *op)
{
    return !op->to && (op->from || op->spawned);
}

CVY_INLINE cvy_tally *tally_for(cvy_tally *tallies, cvy_part_total *total, uint32_t table)
{
    cvy_tally *tally = &tallies[table];
    if (CVY_UNLIKELY(!(tally->arrivals | tally->departures))) {
        tally->next = total->tables;
        total->tables = table;
    }
    return tally;
}

static void count_part(void *context, size_t part)
{
    cvy_merge *merge = context;
    cvy_tally *tallies = tallies_of(merge, part);
    cvy_part_total total = {0};
    cvy_op_range range = cvy_merge_part(merge, part);
    for (const cvy_op *op = range.begin; op < range.end; op = op_after(op)) {
        total.skipped += op->role == CVY_OP_SKIPPED;
        if (!op->leads) {
            continue;
        }
        total.spawned += op->spawned ? op->series : 0;
        if (op_ends_entity(op)) {
            total.ended += op->series;
            total.recycled += op->command->target >> 32 != CVY_LAST_GENERATION ? op->series : 0;
        }
        if (op->from != op->to && op->from) {
            tally_for(tallies, &total, op->from)->departures += op->series;
        }
        if (op->from != op->to && op->to) {
            tally_for(tallies, &total, op->to)->arrivals += op->series;
        }
    }
    merge->totals[part] = total;
}

/* Turns the counts into first places, and makes the room. */
static bool place_parts(cvy_merge *merge)
{
    cvy_store *store = merge->store;
    store->tables.reservation++;
    for (size_t part = 0; part < merge->parts; part++) {
        cvy_tally *tallies = tallies_of(merge, part);
        for (uint32_t id = merge->totals[part].tables; id; id = tallies[id].next) {
            cvy_table *table = store->tables.items[id];
            if (cvy_table_expect(store, table, tallies[id].arrivals)) {
                return false;
            }
            if (tallies[id].arrivals) {
                cvy_row_prefetch(table, table->count);
            }
            table->departing += tallies[id].departures;
            tallies[id].arrivals = (uint32_t)(table->count + table->expected - tallies[id].arrivals);
            tallies[id].departures = (uint32_t)(table->departing - tallies[id].departures);
        }
    }
    return true;
}

/* The rows of a series, in the table where its entities end up. */
typedef struct series_rows {
    const cvy_store *store;
    const cvy_table *table;
    const cvy_op *ops;
    size_t count;
    bool stays;       /* the entities keep the rows that they had */
    size_t first_row; /* if they do not stay, their rows are consecutive */
} series_rows;

static void stamp_column(const series_rows *self, const cvy_column *column)
{
    for (size_t i = 0; self->stays && i < self->count; i++) {
        cvy_rows_stamp(self->store, self->table, column, self->ops[i].row, 1);
    }
}

/* Switches a component off, or else gives its switch or value what adding it would. */
static void fill_column(const series_rows *self, uint64_t key, bool switches_off)
{
    const cvy_column *column = cvy_table_column(self->table, key);
    if (column && column->size) {
        for (size_t i = 0; i < self->count; i++) {
            const size_t row = self->stays ? self->ops[i].row : self->first_row + i;
            if (switches_off) {
                *(char *)cvy_column_at(column, row) = 1;
            } else {
                cvy_column_initialise(column, row, 1);
            }
        }
        stamp_column(self, column);
    }
}

/* Writes one value of the command to the first row. The commands of a series are laid out alike, so each
 * other row takes the value at the same offset in its own command. */
CVY_INLINE void write_column(const series_rows *self, const cvy_command *command, const cvy_packed *value)
{
    const cvy_column *column = cvy_table_column(self->table, cvy_key_of(value->type));
    if (!column || !column->size) {
        return;
    }
    const size_t size = column->size;
    const size_t count = self->count;
    const size_t offset = (size_t)(value->data - (const char *)command);
    const cvy_op *ops = self->ops;
    char *values = cvy_column_at(column, self->stays ? 0 : self->first_row);
    for (size_t i = 0; i < count; i++) {
        const char *from = (const char *)(i ? ops[i].command : command) + offset;
        cvy_bytes_move(values + (self->stays ? ops[i].row : i) * size, from, size);
    }
    stamp_column(self, column);
}

/* Replays a command where its entity ends up. If the table lacks a column, a later command removed it. */
CVY_INLINE void replay_command(const series_rows *self, const cvy_command *command)
{
    const cvy_packed *value = cvy_command_packed(command);
    if (command->kind == CVY_COMMAND_SPAWN) {
        for (; (const void *)value < (void *)cvy_command_next(command); value = cvy_packed_next(value)) {
            write_column(self, command, value);
        }
    } else if (command->change == CVY_CHANGE_SET) {
        write_column(self, command, value);
    } else if (command->change != CVY_CHANGE_ADD) {
        uint64_t key = cvy_key_of(value->type);
        if (command->change == CVY_CHANGE_REMOVE) {
            fill_column(self, key, false);
        }
        fill_column(self, cvy_switch_key(key), command->change == CVY_CHANGE_DISABLE);
    }
}

/* Commits the move of a series whose entities change tables, and returns the first of their new rows. */
CVY_INLINE size_t commit_series(const cvy_merge *merge, cvy_tally *tallies, const cvy_op *leader,
                                size_t count, cvy_commit_cursor *cursor)
{
    cvy_table *const *tables = merge->store->tables.items;
    cvy_move move = {tables[leader->from],
                     tables[leader->to],
                     {.count = count, .list = &leader->row, .stride = sizeof *leader},
                     .to_row = tallies[leader->to].arrivals};
    tallies[leader->to].arrivals += leader->to ? (uint32_t)count : 0;
    if (!leader->from) {
        cvy_entity *entities = cvy_table_entities(move.to) + move.to_row;
        for (size_t i = 0; i < count; i++) {
            entities[i] = leader[i].command->target;
        }
        move.entities = entities;
        /* A spawn with no later command writes every column but the switches. */
        move.has_values = leader->next == CVY_NO_OP && !(move.to->traits & CVY_TABLE_SWITCHES);
    }
    cvy_commit(merge->store, &move, cursor);
    return move.to_row;
}

CVY_INLINE void replay_series(const cvy_merge *merge, const cvy_op *leader, size_t count, size_t first_row)
{
    const series_rows self = {
        merge->store, merge->store->tables.items[leader->to], leader, count, leader->from == leader->to,
        first_row};
    for (const cvy_op *op = leader;; op = &merge->ops.items[op->next]) {
        if (op->role == CVY_OP_APPLIES) {
            replay_command(&self, op->command);
        }
        if (op->next == CVY_NO_OP) {
            break;
        }
    }
}

/* Moves a series of `count` entities. In each row that is left, it writes the row's rank among the table's
 * departures in place of the entity. No handle is that small, so fill_part can tell the two apart. */
CVY_INLINE void move_series(const cvy_merge *merge, cvy_tally *tallies, cvy_op *op, size_t count,
                            cvy_commit_cursor *cursor)
{
    const cvy_store *store = merge->store;
    const size_t first_row = op->from != op->to ? commit_series(merge, tallies, op, count, cursor) : 0;
    if (op->to) {
        replay_series(merge, op, count, first_row);
    } else if (op->spawned) {
        /* The entity was spawned and destroyed in this stretch, so it never had a row. */
        CVY_ASSERT(count == 1);
        cursor->free_count +=
            cvy_index_end(&store->index, op->command->target, cursor->free_count, store->epoch);
    }
    if (op->from && op->from != op->to) {
        cvy_entity *entities = cvy_table_entities(store->tables.items[op->from]);
        const uint32_t rank = op->next = tallies[op->from].departures;
        tallies[op->from].departures += (uint32_t)count;
        for (size_t i = 0; i < count; i++) {
            entities[op[i].row] = rank + i;
        }
    }
}

/* Prefetches the rows of an op some places ahead. The processor does that by itself for a long series. */
CVY_INLINE void prefetch_op_ahead(const cvy_store *store, const cvy_op *op, const cvy_op *end,
                                  bool is_filling)
{
    if (end - op <= CVY_ROW_LOOKAHEAD || !op[CVY_ROW_LOOKAHEAD].leads || !op[CVY_ROW_LOOKAHEAD].from) {
        return;
    }
    op += CVY_ROW_LOOKAHEAD;
    const cvy_table *table = store->tables.items[op->from];
    if (op->from != op->to && (op->to || is_filling)) {
        cvy_prefetch_row(table, op->row);
    } else if (op->from != op->to) {
        CVY_PREFETCH(cvy_table_entities(table) + op->row);
    } else if (!is_filling && op->command->change == CVY_CHANGE_SET) {
        const cvy_column *column = cvy_table_column(table, cvy_key_of(cvy_command_packed(op->command)->type));
        CVY_PREFETCH(column && column->size ? cvy_column_at(column, op->row) : NULL);
    }
}

static void move_part(void *context, size_t part)
{
    cvy_merge *merge = context;
    const cvy_store *store = merge->store;
    cvy_tally *tallies = tallies_of(merge, part);
    cvy_commit_cursor cursor = merge->totals[part].cursor;
    cvy_op_range range = cvy_merge_part(merge, part);
    for (cvy_op *op = range.begin; op < range.end; op = op_after(op)) {
        prefetch_op_ahead(store, op, range.end, false);
        /* Unlike commands make series of one, for which the compiler drops the loops over rows. */
        if (op->leads && op->series == 1) {
            move_series(merge, tallies, op, 1, &cursor);
        } else if (op->leads) {
            move_series(merge, tallies, op, op->series, &cursor);
        }
    }
    merge->totals[part].cursor = cursor;
}

static size_t final_count(const cvy_table *table)
{
    CVY_ASSERT(table->departing <= table->count);
    return table->count + table->expected - table->departing;
}

/* The departure of rank k takes the k-th row past the final count. If that row departs too, it takes the row
 * that that one would have. No two holes can reach the same row. */
static void fill_part(void *context, size_t part)
{
    cvy_merge *merge = context;
    cvy_commit_cursor cursor = merge->totals[part].cursor;
    cvy_op_range range = cvy_merge_part(merge, part);
    for (const cvy_op *op = range.begin; op < range.end; op = op_after(op)) {
        prefetch_op_ahead(merge->store, op, range.end, true);
        if (!op->leads || !op->from || op->from == op->to) {
            continue;
        }
        cvy_table *table = merge->store->tables.items[op->from];
        const size_t count = final_count(table);
        const cvy_entity *tail = cvy_table_entities(table) + count;
        CVY_ASSERT(op->next + op->series <= table->departing);
        for (size_t i = 0; i < op->series; i++) {
            if (op[i].row < count) {
                size_t rank = op->next + i;
                while (tail[rank] <= UINT32_MAX) {
                    rank = (size_t)tail[rank];
                }
                cvy_commit_fill(merge->store, table, op[i].row, count + rank, false, &cursor);
            }
        }
    }
    merge->totals[part].cursor = cursor;
}

static bool leaves_holes(const cvy_merge *merge)
{
    for (size_t part = 0; part < merge->parts; part++) {
        for (uint32_t id = merge->totals[part].tables; id; id = tallies_of(merge, part)[id].next) {
            const cvy_table *table = merge->store->tables.items[id];
            if (table->departing && final_count(table)) {
                return true;
            }
        }
    }
    return false;
}

static void clear_tallies(const cvy_merge *merge, bool commit)
{
    for (size_t part = 0; part < merge->parts; part++) {
        cvy_tally *tallies = tallies_of(merge, part);
        for (uint32_t id = merge->totals[part].tables; id; id = tallies[id].next) {
            cvy_table *table = merge->store->tables.items[id];
            if (commit) {
                cvy_table_set_count(merge->store, table, final_count(table));
                table->expected = table->departing = 0;
            }
            tallies[id].arrivals = tallies[id].departures = 0;
        }
    }
}

static bool reserve_tallies(cvy_merge *merge)
{
    /* The gap keeps parts off one another's cache lines. */
    merge->tally_stride = merge->store->tables.count + CVY_CACHE_LINE / sizeof(cvy_tally) + 1;

    size_t needed = merge->parts * merge->tally_stride;
    const cvy_allocator *allocator = &merge->store->context.allocator;
    if (!CVY_RESERVE(allocator, &merge->tallies, needed) ||
        (merge->store->journal.watched_traits && !CVY_RESERVE(allocator, &merge->journal, merge->count))) {
        cvy_fail_memory(&merge->store->context, "merging commands");
        return false;
    }
    while (merge->tallies.count < needed) {
        merge->tallies.items[merge->tallies.count++] = (cvy_tally){0};
    }
    return true;
}

/* Spreads a pass that commits, and publishes the parts' pages in order. */
static void commit_in_parts(cvy_merge *merge, void (*work)(void *merge, size_t part))
{
    cvy_merge_spread(merge, work);
    for (size_t part = 0; merge->store->journal.watched_traits && part < merge->parts; part++) {
        cvy_journal_publish(merge->store, &merge->totals[part].cursor.page);
    }
}

bool cvy_merge_move(cvy_merge *merge, uint64_t *skipped)
{
    if (!reserve_tallies(merge)) {
        return false;
    }
    cvy_merge_spread(merge, count_part);
    if (!place_parts(merge)) {
        clear_tallies(merge, false);
        return false;
    }
    cvy_index *index = &merge->store->index;
    for (size_t part = 0; part < merge->parts; part++) {
        cvy_part_total *total = &merge->totals[part];
        total->cursor.free_count = index->free.count;
        if (merge->store->journal.watched_traits) {
            total->cursor.page.entries =
                merge->journal.items + cvy_part_begin(merge->count, merge->parts, part);
        }
        cvy_index_count_spawned(index, total->spawned);
        cvy_index_count_ended(index, total->ended, index->free.count + total->recycled);
        *skipped += total->skipped;
    }
    if (merge->store->journal.watched_traits & CVY_TABLE_FOLLOWED) {
        cvy_merge_tell_news(merge);
    }
    commit_in_parts(merge, move_part);
    if (leaves_holes(merge)) {
        commit_in_parts(merge, fill_part);
    }
    clear_tallies(merge, true);
    return true;
}
