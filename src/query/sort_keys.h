/* What a sort goes by, and the key that this gives each row. */
#ifndef COVEY_QUERY_SORT_KEYS_H
#define COVEY_QUERY_SORT_KEYS_H

#include "tables/store.h"

#include <covey/sort.h>

/* A checked cvy_sort_desc. It has a copy of the field, whose name it does not use, so a command can keep it.
 */
typedef struct cvy_sort_request {
    cvy_query query;
    const cvy_type *type; /* null to sort by depth */
    cvy_field field;      /* its count is zero if there is a function */
    uint64_t (*key)(const void *value, void *context);
    void *context;
} cvy_sort_request;

enum {
    CVY_SORT_FAULT_ROOM = 3 * CVY_MAX_NAME
};

/* Any thread. Checks a descriptor, whose type is sound if it has one. A failure is not reported, but put in
 * `fault`. */
cvy_result cvy_sort_request_make(const cvy_sort_desc *desc, cvy_sort_request *request,
                                 char fault[CVY_SORT_FAULT_ROOM]);

/* Gives each row of a table that has the type its key. Sorting by depth marks entities, and lists those in
 * store->workspace.entities. False if memory runs out. */
bool cvy_sort_keys_fill(cvy_store *store, const cvy_sort_request *request, const cvy_table *table,
                        uint64_t *keys);

#endif
