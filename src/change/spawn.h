/* Makes entities, from values or from another entity. A failure, which these report, changes nothing. */
#ifndef COVEY_CHANGE_SPAWN_H
#define COVEY_CHANGE_SPAWN_H

#include "tables/store.h"

/* How many entities to spawn, and where their ids come from and go. */
typedef struct cvy_spawn_ids {
    size_t count;
    const cvy_entity *ids; /* those that a merge has reserved, or null to take them now */
    cvy_entity *out;       /* gets the entities, unless it is null */
    cvy_entity parent;     /* null, or a checked entity that gets the one new entity as its last child */
} cvy_spawn_ids;

#define CVY_PREFAB_AND_VALUES_MESSAGE "a child is spawned from a prefab or from values, but not from both"

/* Returns the entity, or zero on failure. */
cvy_entity cvy_spawn_one(cvy_store *store, const cvy_value *values, size_t value_count);

cvy_result cvy_spawn_rows(cvy_store *store, const cvy_spawn_ids *spawns, const cvy_value *values,
                          size_t value_count);

/* Instantiates a prefab. `roots` is for the copies of the prefab itself, and not of its descendants. */
cvy_result cvy_spawn_copies(cvy_store *store, const cvy_spawn_ids *roots, cvy_entity prefab);

#endif
