/* Hashes a world. The hash is a sum, and each summand is seeded with the entity and the name that it belongs
 * to. So it needs no order of tables, types or fields, and any part of it can be computed alone. Users keep
 * golden hashes, so no summand may ever change. */
#ifndef COVEY_STATE_HASH_H
#define COVEY_STATE_HASH_H

#include "base/hash.h"
#include "state/kind.h"

/* Keeps apart the different summands that one entity and one key give. Only append to this. */
enum {
    CVY_SALT_BYTES = 1,
    CVY_SALT_SAVED,
    CVY_SALT_LENGTH,
    CVY_SALT_SWITCH,
    CVY_SALT_PRESENCE,
    CVY_SALT_ROW,
    CVY_SALT_FREE
};

/* One thread's use of a store. */
typedef struct cvy_hasher {
    cvy_store *store;
    uint64_t since;    /* a cached sum holds unless what it covers was written after this epoch */
    cvy_result failed; /* why a saved form could not be had, which was reported */
} cvy_hasher;

/* Consecutive values of one type, and whose they are. A value that belongs to no entity has the null one. */
typedef struct cvy_owned_values {
    const cvy_type *type;
    const char *values;
    const cvy_entity *owners;
    size_t count;
} cvy_owned_values;

static inline uint64_t cvy_summand_seed(uint64_t salt, cvy_entity owner)
{
    return owner * UINT64_C(0x9e3779b97f4a7c15) + salt;
}

static inline uint64_t cvy_summand_of_word(uint64_t salt, cvy_entity owner, uint64_t word)
{
    return cvy_mix(cvy_summand_seed(salt, owner) ^ word);
}

static inline bool cvy_type_hashes_by_hook(const cvy_type *type)
{
    return type->save && !(type->kind & CVY_TRANSIENT);
}

/* Adds the summands of each block of values, of at most a chunk, to that block's sum. It leaves out the
 * summands of a save hook, so any thread may call it. */
void cvy_hash_blocks(const cvy_owned_values *values, uint64_t *sums);

/* All summands of the values. Runs save hooks, so only the driving thread may give it a type that has one. */
uint64_t cvy_hash_values(cvy_hasher *hasher, const cvy_owned_values *values);

/* The summands that say that each of the owners has the type with this key. */
uint64_t cvy_hash_presence(uint64_t key, const cvy_entity *owners, size_t count);

/* The hash of all kinds of state, or unless `only` is null, of what they hold of that type. Zero on failure.
 * `since` is the hasher's: nothing that was stamped in that epoch or before has changed since the last hash
 * of all kinds. */
uint64_t cvy_states_hash(cvy_store *store, const cvy_component *only, uint64_t since);

/* The hash that users get for the sum. It is never zero. */
static inline uint64_t cvy_hash_of_sum(uint64_t sum)
{
    const uint64_t hash = cvy_hash_word(0, sum);
    return hash + !hash;
}

#endif
