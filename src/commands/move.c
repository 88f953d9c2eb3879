/* Moves the folded entities of a stretch. Each part counts what it sends to each table; a prefix sum turns
 * the counts into places; and then no two parts write the same row. */
#include "commands/merge.h"

#include "storage/rows.h"

static cvy_tally *tallies_of(const cvy_merge *merge, size_t part)
{
    return merge->tallies.items + part * merge->tally_stride;
}

static bool op_ends_entity(const cvy_op *op)
{
    return !op->to && (op->from || op->born);
}

CVY_INLINE cvy_tally *tally_for(cvy_tally *tallies, cvy_part *total, uint32_t table)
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
    cvy_part total = {0};
    cvy_op_range range = cvy_merge_part(merge, part);
    for (const cvy_op *op = range.begin; op < range.end; op++) {
        total.skipped += op->role == CVY_OP_SKIPPED;
        if (!op->leads) {
            continue;
        }
        total.born += op->born;
        if (op_ends_entity(op)) {
            total.ended++;
            total.freed += op->command->target >> 32 != CVY_LAST_GENERATION;
        }
        if (op->from != op->to && op->from) {
            tally_for(tallies, &total, op->from)->departures++;
        }
        if (op->from != op->to && op->to) {
            tally_for(tallies, &total, op->to)->arrivals++;
        }
    }
    merge->totals[part] = total;
}

/* Turns the counts into first places, and makes the room. */
static bool place_parts(cvy_merge *merge)
{
    cvy_store *store = merge->store;
    store->epoch++;
    for (size_t part = 0; part < merge->parts; part++) {
        cvy_tally *tallies = tallies_of(merge, part);
        for (uint32_t id = merge->totals[part].tables; id; id = tallies[id].next) {
            cvy_table *table = store->tables.items[id];
            if (cvy_table_expect(store, table, tallies[id].arrivals)) {
                return false;
            }
            table->departing += tallies[id].departures;
            tallies[id].arrivals = (uint32_t)(table->count + table->expected - tallies[id].arrivals);
            tallies[id].departures = (uint32_t)(table->departing - tallies[id].departures);
        }
    }
    return true;
}

/* `mark` is false for a row that arrives, which is marked as a whole. */
CVY_INLINE void write_cell(const cvy_store *store, const cvy_table *table, uint32_t row, uint64_t key,
                           const void *data, bool mark)
{
    const cvy_column *column = cvy_table_column(table, key);
    if (column && column->size) {
        cvy_bytes_copy(cvy_column_at(column, row), data, column->size);
        if (mark) {
            cvy_mark_refresh(cvy_table_mark(table, column, row), store->version, store->stamp);
        }
    }
}

/* Replays a command on the row in which its entity ends up. What the table lacks was removed later. */
CVY_INLINE void replay_command(const cvy_store *store, const cvy_table *table, uint32_t row,
                               const cvy_command *command, bool mark)
{
    const cvy_packed *value = cvy_command_packed(command);
    if (command->kind == CVY_COMMAND_SPAWN) {
        for (; (const void *)value < (void *)cvy_command_next(command); value = cvy_packed_next(value)) {
            write_cell(store, table, row, cvy_key_of(value->type), value->data, false);
        }
        return;
    }
    uint64_t key = cvy_key_of(value->type);
    if (command->change == CVY_CHANGE_SET) {
        write_cell(store, table, row, key, value->data, mark);
    } else if (command->change == CVY_CHANGE_REMOVE) {
        write_cell(store, table, row, key, NULL, mark);
        write_cell(store, table, row, cvy_switch_key(key), NULL, mark);
    } else if (command->change != CVY_CHANGE_ADD) {
        static const char off[16] = {1}; /* as long as the widest small copy */
        write_cell(store, table, row, cvy_switch_key(key), command->change == CVY_CHANGE_DISABLE ? off : NULL,
                   mark);
    }
}

CVY_INLINE void settle_entity(const cvy_merge *merge, cvy_tally *tallies, const cvy_op *leader)
{
    const cvy_store *store = merge->store;
    const cvy_table *to = store->tables.items[leader->to];
    bool stays = leader->from == leader->to;
    uint32_t row = stays ? leader->row : tallies[leader->to].arrivals++;
    if (!stays) {
        /* A spawn alone writes every column but the switches. */
        if (leader->from || leader->next != CVY_NO_OP || (to->traits & CVY_TABLE_SWITCHES)) {
            cvy_rows_copy(to, row, store->tables.items[leader->from], leader->row, 1);
        }
        cvy_row_place(store, to, row, leader->command->target);
    }
    for (const cvy_op *op = leader;; op = &merge->ops.items[op->next]) {
        if (op->role == CVY_OP_APPLIES) {
            replay_command(store, to, row, op->command, stays);
        }
        if (op->next == CVY_NO_OP) {
            break;
        }
    }
}

/* A row that is left holds its rank among the departures, in place of its entity: no handle is that small. */
static void move_part(void *context, size_t part)
{
    const cvy_merge *merge = context;
    const cvy_store *store = merge->store;
    cvy_tally *tallies = tallies_of(merge, part);
    size_t freed = merge->totals[part].freed;
    cvy_op_range range = cvy_merge_part(merge, part);
    for (cvy_op *op = range.begin; op < range.end; op++) {
        if (!op->leads) {
            continue;
        }
        if (op->to) {
            settle_entity(merge, tallies, op);
        } else if (op_ends_entity(op)) {
            freed += cvy_index_end(&store->index, op->command->target, freed, store->stamp);
        }
        if (op->from && op->from != op->to) {
            op->next = tallies[op->from].departures++;
            cvy_table_entities(store->tables.items[op->from])[op->row] = op->next;
        }
    }
}

static size_t final_count(const cvy_table *table)
{
    return table->count + table->expected - table->departing;
}

/* The departure of rank k takes the k-th row past the final count. If that row departs too, it takes the row
 * that that one would have. No two holes can reach the same row. */
static void fill_part(void *context, size_t part)
{
    const cvy_merge *merge = context;
    cvy_op_range range = cvy_merge_part(merge, part);
    for (const cvy_op *op = range.begin; op < range.end; op++) {
        if (!op->leads || !op->from || op->from == op->to) {
            continue;
        }
        const cvy_table *table = merge->store->tables.items[op->from];
        size_t count = final_count(table);
        if (op->row < count) {
            const cvy_entity *tail = cvy_table_entities(table) + count;
            size_t rank = op->next;
            while (tail[rank] <= UINT32_MAX) {
                rank = (size_t)tail[rank];
            }
            cvy_row_fill(merge->store, table, op->row, (uint32_t)(count + rank));
        }
    }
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
    /* The gap keeps parts off one another's cache lines. With very many tables, fewer parts keep this small.
     */
    merge->tally_stride = merge->store->tables.count + CVY_CACHE_LINE / sizeof(cvy_tally) + 1;
    merge->parts = CVY_MIN(merge->parts, 16 * merge->count / merge->tally_stride + 1);
    size_t needed = merge->parts * merge->tally_stride;
    if (!CVY_RESERVE(&merge->store->allocator, &merge->tallies, needed)) {
        cvy_fail_memory(merge->store, "merging commands");
        return false;
    }
    while (merge->tallies.count < needed) {
        merge->tallies.items[merge->tallies.count++] = (cvy_tally){0};
    }
    return true;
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
    for (cvy_part *total = merge->totals; total < merge->totals + merge->parts; total++) {
        size_t freed = total->freed;
        total->freed = index->free.count;
        index->free.count += freed;
        index->reserved -= total->born;
        index->alive = index->alive + total->born - total->ended;
        *skipped += total->skipped;
    }
    cvy_merge_spread(merge, move_part);
    if (leaves_holes(merge)) {
        cvy_merge_spread(merge, fill_part);
    }
    clear_tallies(merge, true);
    return true;
}
