/* The catalog holds a world's queries that have handles.
 *
 * A handle is a hash of the terms and of how many earlier queries had those terms. So a handle saved in a
 * component means the same in another process, and a destroyed one is never issued again.
 *
 * A restore or a load rewinds those counts, but keeps the queries that were made since, which the host may
 * still hold. When such a handle is issued again, both makers share that query. */
#ifndef COVEY_QUERY_CATALOG_H
#define COVEY_QUERY_CATALOG_H

#include "change/change.h"
#include "query/query.h"

typedef struct cvy_catalog {
    cvy_store *store;
    cvy_map by_handle;       /* to cvy_query_record */
    cvy_map serials;         /* from the hash of some terms to how many queries have had them */
    uint64_t seen;           /* the tables' active_revision at the last refresh */
    cvy_entity_list matches; /* working memory */
    cvy_selections selections;
    struct cvy_sorter *sorter; /* likewise: see sort.h */
} cvy_catalog;

/* The queries that a system declared. It may use no other filtered query, since the graph orders the reads
 * that filters make only for these. */
typedef struct cvy_permit {
    CVY_VECTOR(cvy_query_record *) queries;
    uint64_t since; /* the version of the system's last update that ran */
    bool is_job;    /* it is an entity job's, beside which the host may go on to start others */
    bool is_local;  /* the system may use local types, and write no others */
} cvy_permit;

/* A query, and the version after which its changed terms look for writes. */
typedef struct cvy_view {
    cvy_query_record *query;
    uint64_t since;
} cvy_view;

/* Makes a query under the unused handle in `*handle`, or if that is zero, stores a new handle there. */
cvy_result cvy_catalog_add(cvy_catalog *catalog, const cvy_terms *terms, cvy_query *handle);

void cvy_catalog_remove(cvy_catalog *catalog, cvy_query_record *query);

/* Reports a null or stale handle. */
cvy_result cvy_catalog_find(const cvy_catalog *catalog, cvy_query handle, cvy_query_record **query);

/* Finds a query for the calling thread. The host gets the changes since its last iteration. A system gets
 * those since its last update, and is refused a filtered query that its permit lacks. */
cvy_result cvy_catalog_view(cvy_catalog *catalog, cvy_query handle, cvy_view *view);

/* Matches every query and lookup against new tables, so that systems can use any of them without writing. */
cvy_result cvy_catalog_refresh(cvy_catalog *catalog);

/* Makes a change to every entity that the query matches. */
cvy_result cvy_catalog_change(cvy_catalog *catalog, cvy_view view, const cvy_change *change);

/* Makes a change to a list of entities, table by table where the list holds whole tables in order. */
cvy_result cvy_catalog_change_list(cvy_catalog *catalog, const cvy_entity *entities, size_t count,
                                   const cvy_change *change, uint64_t *skipped);

void cvy_catalog_trim(cvy_catalog *catalog);
void cvy_catalog_release(cvy_catalog *catalog);

#endif
