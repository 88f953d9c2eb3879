/* Cuts a query's matches into column spans: the longest runs of rows whose values of one type are adjacent.
 */
#ifndef COVEY_QUERY_SPANS_H
#define COVEY_QUERY_SPANS_H

#include "query/filter.h"

#include <covey/columns.h>

/* One pass over a view, which allocates nothing. Set the first two members and zero the rest.
 *
 * Each chunk is filtered once, before any of its rows is handed out. So writing a span's values does not
 * change which rows the pass meets, even if a filter looks at them. */
typedef struct cvy_span_walk {
    cvy_view view;
    const cvy_component *component; /* null if the world has not met the type */

    cvy_column_span span; /* the latest */
    size_t first;         /* the matches before it */
    size_t table, row;    /* it ends before this row of the query's table of this index */

    size_t chunk_end; /* the row where the filtered chunk ends */
    size_t passed;    /* its rows that pass; `mask` says which */
    cvy_mask mask;
} cvy_span_walk;

/* Moves to the next span. False if there is none. */
bool cvy_span_walk_next(cvy_span_walk *walk);

/* Notes that the host writes the latest span, which has values. */
void cvy_span_walk_stamp(const cvy_span_walk *walk, cvy_store *store);

#endif
