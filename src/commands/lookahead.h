/* Prefetches for the commands that the merge is about to apply.
 *
 * A change to a random entity waits for memory several times over: for the entity's record, for its cell, and
 * for what the value owns. A direct call cannot know the next entity, but the merge can. So each command
 * passes through stages, CVY_LOOKAHEAD commands apart, and each stage reads only what the one before it has
 * prefetched. The commands in between may change the world, so a stage checks again whatever it relies on. */
#ifndef COVEY_COMMANDS_LOOKAHEAD_H
#define COVEY_COMMANDS_LOOKAHEAD_H

#include "change/links.h"
#include "commands/merge.h"

enum {
    CVY_LOOKAHEAD = 8,
    CVY_ROW_LOOKAHEAD = 4, /* for whole rows, each of which takes many prefetches */
    CVY_SIGHTINGS = 4 * CVY_LOOKAHEAD
};

/* The column that a command will set or append to, if its entity is still in this table by then. */
typedef struct cvy_sighting {
    cvy_table *table;
    cvy_column *column;
} cvy_sighting;

typedef struct cvy_lookahead {
    const cvy_store *store;
    cvy_command *const *commands;
    size_t count;
    size_t sighted;                        /* the commands before this have passed the second stage */
    cvy_sighting sightings[CVY_SIGHTINGS]; /* by the command's number, wrapping round */
} cvy_lookahead;

CVY_INLINE void cvy_prefetch_record(const cvy_index *index, cvy_entity entity)
{
    if ((uint32_t)entity < index->records.count) {
        CVY_PREFETCH(&index->records.items[(uint32_t)entity].table);
    }
}

CVY_INLINE void cvy_prefetch_row(const cvy_table *table, size_t row)
{
    for (const cvy_column *column = table->columns; column < table->columns + table->stored; column++) {
        CVY_PREFETCH(cvy_column_at(column, row));
    }
}

/* The second stage for a command that may move a row or edit links, and the third for one that edits links.
 */
void cvy_prefetch_structure(const cvy_store *store, const cvy_command *command, const cvy_table *table,
                            size_t row);
void cvy_prefetch_relatives(const cvy_store *store, const cvy_command *command, bool has_records);

/* Returns the cell that a command sets or appends to. It has no column if there is none, or the entity has
 * changed tables since the command was sighted. */
CVY_INLINE cvy_cell cvy_lookahead_cell(const cvy_lookahead *self, size_t at)
{
    CVY_ASSERT(at < self->sighted && self->sighted - at <= CVY_SIGHTINGS);
    const cvy_sighting seen = self->sightings[at % CVY_SIGHTINGS];
    const cvy_record *record =
        seen.column ? cvy_index_match(&self->store->index, self->commands[at]->target) : NULL;
    return record && record->table == seen.table->id ? (cvy_cell){seen.table, seen.column, record->row}
                                                     : (cvy_cell){0};
}

/* The second stage: finds the command's cell, and prefetches it. */
CVY_INLINE cvy_sighting cvy_lookahead_sight(const cvy_store *store, const cvy_command *command)
{
    const cvy_record *record = command->is_void ? NULL : cvy_index_find(&store->index, command->target);
    if (!record) {
        return (cvy_sighting){0};
    }
    cvy_table *table = cvy_table_of_record(store, record);
    const bool writes = command->kind == CVY_COMMAND_CHANGE &&
                        (command->change == CVY_CHANGE_SET || command->change == CVY_CHANGE_APPEND);
    cvy_column *column =
        writes ? cvy_table_column(table, cvy_key_of(cvy_command_packed(command)->type)) : NULL;
    if (!column) {
        cvy_prefetch_structure(store, command, table, record->row);
    } else if (column->size) {
        const char *value = cvy_column_at(column, record->row);
        CVY_PREFETCH(value);
        CVY_PREFETCH(value + column->size - 1);
        CVY_PREFETCH(cvy_table_stamp(table, column, record->row));
        return (cvy_sighting){table, column};
    }
    return (cvy_sighting){0};
}

/* The third stage for a cell: prefetches what its value owns. A value with a destroy hook most often begins
 * with a pointer to that, and prefetching any other word does no harm. */
CVY_INLINE void cvy_prefetch_owned(cvy_cell cell)
{
    const cvy_type *type = &cell.column->component->type;
    const cvy_buffer *value = cvy_cell_value(cell);
    if (type->item_size) {
        CVY_PREFETCH(cvy_buffer_items(type, value) + (size_t)value->count * type->item_size);
    } else if (type->destroy && type->size >= sizeof(void *)) {
        const void *owned = NULL;
        memcpy((void *)&owned, cvy_cell_value(cell), sizeof owned);
        CVY_PREFETCH(owned);
    }
}

/* Brings the stages up to date for applying the command `at`. It passes over commands that a stretch took. */
CVY_INLINE void cvy_lookahead_advance(cvy_lookahead *self, size_t at)
{
    const cvy_store *store = self->store;
    const size_t end = CVY_MIN(at + (size_t)2 * CVY_LOOKAHEAD + 1, self->count);
    for (size_t next = CVY_MAX(self->sighted, at); next < end; next++) {
        if (next + (size_t)3 * CVY_LOOKAHEAD < self->count) {
            CVY_PREFETCH(self->commands[next + (size_t)3 * CVY_LOOKAHEAD]);
        }
        if (next + CVY_LOOKAHEAD < self->count) {
            const cvy_command *distant = self->commands[next + CVY_LOOKAHEAD];
            cvy_prefetch_record(&store->index, distant->target);
            if (distant->kind == CVY_COMMAND_SET_PARENT && cvy_command_parent(distant)) {
                cvy_prefetch_record(&store->index, *cvy_command_parent(distant));
            }
        }
        self->sightings[next % CVY_SIGHTINGS] = cvy_lookahead_sight(store, self->commands[next]);
        self->sighted = next + 1;
        if (next < at + CVY_LOOKAHEAD) {
            continue;
        }
        const size_t close = next - CVY_LOOKAHEAD;
        const cvy_cell cell = cvy_lookahead_cell(self, close);
        if (cell.column) {
            cvy_prefetch_owned(cell);
        } else if (self->commands[close]->kind == CVY_COMMAND_SET_PARENT) {
            cvy_prefetch_relatives(store, self->commands[close], false);
        }
        if (self->commands[close - CVY_MIN(close - at, CVY_LOOKAHEAD / 2)]->kind == CVY_COMMAND_SET_PARENT) {
            cvy_prefetch_relatives(store, self->commands[close - CVY_MIN(close - at, CVY_LOOKAHEAD / 2)],
                                   true);
        }
    }
}

#endif
