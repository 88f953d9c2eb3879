/* The kinds of state whose owner is a cvy_catalog. */
#ifndef COVEY_QUERY_QUERY_STATE_H
#define COVEY_QUERY_QUERY_STATE_H

#include "query/catalog.h"
#include "state/kind.h"

/* The queries that have handles, and the version at which the host last iterated over each. A load makes
 * those that the world lacks. Neither a restore nor a load destroys one. */
extern const cvy_state_kind cvy_queries_kind;

/* The counts from which handles are made. A restore leaves them, so that no handle is issued twice. */
extern const cvy_state_kind cvy_query_serials_kind;

/* Null, or which invariant of a query is broken, as words to follow its name. */
const char *cvy_query_fault(const cvy_store *store, const cvy_query_record *query);

#endif
