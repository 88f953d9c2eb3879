/* Makes entities, from values or from another entity. A failure, which these report, changes nothing. */
#ifndef COVEY_CHANGE_SPAWN_H
#define COVEY_CHANGE_SPAWN_H

#include "tables/store.h"

typedef struct cvy_spawn_ids {
    size_t count;
    const cvy_entity *ids; /* reserved by a merge; null to take them now */
    cvy_entity *out;       /* may be null */
} cvy_spawn_ids;

/* The table for a list of values, after checking their types. Null on failure, with the code in `result`. */
cvy_table *cvy_table_of_values(cvy_store *store, const cvy_value *values, size_t count, cvy_result *result);

/* Zero on failure. */
cvy_entity cvy_spawn_one(cvy_store *store, const cvy_value *values, size_t value_count);

cvy_result cvy_spawn_rows(cvy_store *store, const cvy_spawn_ids *births, const cvy_value *values,
                          size_t value_count);

/* The births are those of the roots. */
cvy_result cvy_spawn_copies(cvy_store *store, const cvy_spawn_ids *births, cvy_entity prefab);

/* Writes the ids of births into `entities`, and wherever else they are wanted. The index has room. */
void cvy_spawn_ids_assign(cvy_store *store, const cvy_spawn_ids *births, cvy_entity *entities);

#endif
