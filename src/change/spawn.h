/* Makes entities, from values or from another entity. A failure, which these report, changes nothing. */
#ifndef COVEY_CHANGE_SPAWN_H
#define COVEY_CHANGE_SPAWN_H

#include "tables/store.h"

#include <covey/entity.h>

/* Descendants of a prefab, not yet checked, whose copies in one instance are asked for. */
typedef struct cvy_prefab_parts {
    const cvy_entity *originals;
    size_t count;
    cvy_entity *out; /* gets their copies, unless it is null */
} cvy_prefab_parts;

/* Makes a copy part of an instance that exists, and links it to its originals whatever they have. */
typedef struct cvy_graft {
    cvy_entity root;                                      /* of that instance */
    cvy_entity (*map)(void *argument, cvy_entity entity); /* for references that leave the copied tree */
    void *argument;
} cvy_graft;

/* How many entities to spawn, and where their ids come from and go. */
typedef struct cvy_spawn_ids {
    size_t count;
    const cvy_entity *ids; /* those that a merge has reserved, or null to take them now */
    cvy_entity *out;       /* gets the entities, unless it is null */
    cvy_entity parent;     /* null, or a checked entity that gets the one new entity as its last child */
    /* The ids that a merge has reserved for their copies follow the root's in `ids`. */
    cvy_prefab_parts parts;
    const cvy_graft *graft; /* or null */
} cvy_spawn_ids;

/* Copies a program's descriptor. Returns null, or a sentence on what is wrong with it. */
const char *cvy_spawn_desc_read(cvy_spawn_desc *desc, const cvy_spawn_desc *given, size_t given_size);

/* Returns the entity, or zero on failure. */
cvy_entity cvy_spawn_one(cvy_store *store, const cvy_value *values, size_t value_count);

cvy_result cvy_spawn_rows(cvy_store *store, const cvy_spawn_ids *spawns, const cvy_value *values,
                          size_t value_count);

/* Instantiates a prefab. `roots` is for the copies of the prefab itself, and not of its descendants. */
cvy_result cvy_spawn_copies(cvy_store *store, const cvy_spawn_ids *roots, cvy_entity prefab);

#endif
