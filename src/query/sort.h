/* Sorts the tables that a query matches.
 *
 * Rows are mostly near their order already. So one pass over the keys picks out the strays, without which the
 * rest ascend. Only the strays are sorted, as a collected list is, and then merged in. The new order of every
 * table is known before any row moves, so a failure changes nothing. */
#ifndef COVEY_QUERY_SORT_H
#define COVEY_QUERY_SORT_H

#include "query/catalog.h"
#include "query/sort_keys.h"

/* Reports failure. */
cvy_result cvy_catalog_sort(cvy_catalog *catalog, const cvy_sort_request *request);

/* Frees the working memory of sorting. */
void cvy_catalog_trim_sorter(cvy_catalog *catalog);

#endif
