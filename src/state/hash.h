/* Hashes a store. A hash is a sum of terms, each seeded with the entity and the name that it belongs to, so
 * it needs no order of tables, types or fields, and any part of it can be computed alone. */
#ifndef COVEY_STATE_HASH_H
#define COVEY_STATE_HASH_H

#include "tables/store.h"

/* One thread's use of a store. */
typedef struct cvy_hasher {
    cvy_store *store;
    bool failed; /* there was no memory for a saved form, which was reported */
} cvy_hasher;

/* Consecutive values of one type, and whose they are. A resource is the null entity's. */
typedef struct cvy_owned_values {
    const cvy_type *type;
    const char *values;
    const cvy_entity *owners;
    size_t count;
} cvy_owned_values;

/* The terms of one field; or, if that is null, of all the bytes of each value or item. */
uint64_t cvy_hash_field(const cvy_owned_values *values, const cvy_field *field);

/* All terms of the values. Runs save hooks, so only the driving thread may give it a type that has one. */
uint64_t cvy_hash_values(cvy_hasher *hasher, const cvy_owned_values *values);

/* The terms of one chunk, which may have no rows: their order, values and switches. */
uint64_t cvy_hash_chunk(cvy_hasher *hasher, const cvy_table *table, size_t chunk);

/* True if the component, which may be null, has a resource that counts. */
static inline bool cvy_resource_is_hashed(const cvy_component *component)
{
    return component && component->resource && !component->resource_is_bound &&
           !(component->type.kind & CVY_TRANSIENT);
}

/* These two are zero only on failure. */
uint64_t cvy_hash_store(cvy_store *store);
uint64_t cvy_hash_component(cvy_store *store, uint64_t key);

#endif
