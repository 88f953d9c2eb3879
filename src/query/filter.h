/* Finds which rows of a matching table pass a query's changed, enableable, sparse and value terms. Nothing
 * here writes or allocates, so any number of systems may call it at the same time. */
#ifndef COVEY_QUERY_FILTER_H
#define COVEY_QUERY_FILTER_H

#include "query/catalog.h"
#include "query/mask.h"

/* True if the column, which may be null, was written after `since` in the chunk that holds `row`. */
static inline bool cvy_column_changed(const cvy_table *table, const cvy_column *column, size_t row,
                                      uint64_t since)
{
    return column && column->size && cvy_stamp_version(cvy_table_stamp(table, column, row)) > since;
}

/* True if the chunk at `row` got new rows, or a changed term's values or switches were written in it. */
bool cvy_chunk_changed(cvy_view view, const cvy_table *table, size_t row);

/* Counts the rows of that chunk that pass all but the change filter. Unless that is all of them, `mask` says
 * which. It looks only `among` some rows, which include all that pass. */
size_t cvy_chunk_select(const cvy_query_record *query, const cvy_table *table, size_t row,
                        const cvy_mask *among, cvy_mask *mask);

/* The same with the change filter too. Unless the count is all or none, `mask` says which. */
size_t cvy_view_filter(cvy_view view, const cvy_table *table, size_t row, const cvy_mask *among,
                       cvy_mask *mask);

/* The smallest set among the sparse types that every match has, or an empty one if the world has no such set
 * yet. Null if the query demands no sparse type. */
const cvy_sparse_set *cvy_query_smallest_set(const cvy_query_record *query);

/* Counts the matches, switches, values and changes aside, so that only a structural change alters the count.
 * It may stop at `enough`. */
size_t cvy_query_count_by_types(const cvy_store *store, const cvy_query_record *query, size_t enough);

static inline bool cvy_query_has_match(const cvy_store *store, const cvy_query_record *query)
{
    return cvy_query_count_by_types(store, query, 1) != 0;
}

typedef struct cvy_match_counts {
    size_t entities, chunks;
} cvy_match_counts;

cvy_match_counts cvy_view_count(cvy_view view);

/* Copies the first `capacity` matches. */
void cvy_view_copy(cvy_view view, cvy_entity *out, size_t capacity);

#endif
