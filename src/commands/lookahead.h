/* Prefetches for the commands that the merge is about to apply.
 *
 * A change to a random entity waits for memory several times over: for the entity's record, for its cell, and
 * for what the value owns. A direct call cannot know the next entity, but the merge can. It takes a window of
 * commands through one short loop for each of those steps. The loops must be short because a prefetch that
 * misses the TLB holds its place in the processor like a load, so only neighbouring ones overlap. */
#ifndef COVEY_COMMANDS_LOOKAHEAD_H
#define COVEY_COMMANDS_LOOKAHEAD_H

#include "commands/merge.h"

enum {
    CVY_LOOKAHEAD_WINDOW = 64,
    /* How far the passes over a stretch prefetch: records, and whole rows, which take many prefetches. */
    CVY_RECORD_LOOKAHEAD = 8,
    CVY_ROW_LOOKAHEAD = 4
};

typedef struct cvy_lookahead {
    size_t begin, end; /* the commands in the window */
    uint64_t revision; /* of the tables, when the window was filled */
    /* The cell that each would have set or appended to when the window was filled, or one with no column. */
    cvy_cell cells[CVY_LOOKAHEAD_WINDOW];
} cvy_lookahead;

/* Moves the window to the commands from `begin` on, and prefetches for them. */
void cvy_lookahead_fill(cvy_lookahead *self, const cvy_merge *merge, size_t begin);

/* Returns the cell that a command in the window sets or appends to. It has no column if there is none, or if
 * an earlier command has taken the entity to another table. */
CVY_INLINE cvy_cell cvy_lookahead_cell(const cvy_lookahead *self, const cvy_merge *merge, size_t at)
{
    CVY_ASSERT(self->begin <= at && at < self->end);
    const cvy_cell *seen = &self->cells[at - self->begin];
    if (self->revision == merge->store->tables.revision) {
        return *seen;
    }
    const cvy_record *record =
        seen->column ? cvy_index_match(&merge->store->index, merge->commands.items[at]->target) : NULL;
    return record && record->table == seen->table->id ? (cvy_cell){seen->table, seen->column, record->row}
                                                      : (cvy_cell){0};
}

CVY_INLINE void cvy_prefetch_row(const cvy_table *table, size_t row)
{
    for (const cvy_column *column = table->columns; column < table->columns + table->stored; column++) {
        CVY_PREFETCH(cvy_column_at(column, row));
    }
}

#endif
