/* Walks a query's matches span by span. */
#include "query/spans.h"

#include "change/journal.h"
#include "change/sparse.h"

/* True if the walk's row, which the table has, is a match. */
static bool row_passes(cvy_span_walk *walk, const cvy_table *table)
{
    if (walk->row == walk->chunk_end) {
        walk->passed = cvy_view_filter(walk->view, table, walk->row, &cvy_full_mask, &walk->mask);
        walk->chunk_end = CVY_MIN(walk->row + CVY_CHUNK_ROWS, table->count);
        if (!walk->passed) {
            walk->mask = (cvy_mask){{0}};
        } else if (walk->passed == walk->chunk_end - walk->row) {
            walk->mask = cvy_full_mask;
        }
    }
    return cvy_mask_has(&walk->mask, walk->row % CVY_CHUNK_ROWS);
}

/* Moves to the next match, and returns its table. Null if there is none. */
static const cvy_table *seek_match(cvy_span_walk *walk)
{
    for (; walk->table < walk->view.query->tables.count; walk->table++) {
        const cvy_table *table = walk->view.query->tables.items[walk->table];
        while (walk->row < table->count) {
            if (row_passes(walk, table)) {
                return table;
            }
            const size_t chunk = walk->row - walk->row % CVY_CHUNK_ROWS;
            walk->row = chunk + cvy_mask_seek(&walk->mask, walk->row - chunk, walk->chunk_end - chunk);
        }
        walk->row = walk->chunk_end = 0;
    }
    return NULL;
}

static void *sparse_value_at(const cvy_sparse_set *set, const cvy_table *table, size_t row)
{
    return set ? cvy_sparse_value(set, cvy_sparse_place_of_living(set, cvy_table_entities(table)[row]))
               : NULL;
}

bool cvy_span_walk_next(cvy_span_walk *walk)
{
    walk->first += walk->span.count;
    const cvy_table *table = seek_match(walk);
    if (!table) {
        return false;
    }
    const cvy_sparse_set *set = walk->component ? walk->component->set : NULL;
    const size_t begin = walk->row++;
    void *values = sparse_value_at(set, table, begin);
    while (!values && walk->row < table->count && row_passes(walk, table) &&
           !sparse_value_at(set, table, walk->row)) {
        const bool takes_chunk = !set && walk->passed == (walk->chunk_end - 1) % CVY_CHUNK_ROWS + 1;
        walk->row = takes_chunk ? walk->chunk_end : walk->row + 1;
    }
    const cvy_column *column = walk->component ? cvy_table_column(table, walk->component->type.key) : NULL;
    walk->span = (cvy_column_span){column ? cvy_column_at(column, begin) : values,
                                   cvy_table_entities(table) + begin, walk->row - begin};
    return true;
}

void cvy_span_walk_stamp(const cvy_span_walk *walk, cvy_store *store)
{
    CVY_ASSUME(walk->component);
    if (walk->component->set) {
        cvy_value_edit(store, walk->span.entities[0], walk->component);
        return;
    }
    const cvy_table *table = walk->view.query->tables.items[walk->table];
    const cvy_column *column = cvy_table_column(table, walk->component->type.key);
    const size_t begin = walk->row - walk->span.count;
    cvy_rows_stamp(store, table, column, begin, walk->span.count);
    cvy_journal_written(table, column, begin, walk->span.count);
}
