/* The holders of one sparse type, with their values. They lie in dense arrays, whose order depends on
 * history, so nothing observable may follow it. change/sparse.h adds and removes them. */
#ifndef COVEY_TABLES_SPARSE_SET_H
#define COVEY_TABLES_SPARSE_SET_H

#include "base/pages.h"
#include "tables/index.h"
#include "types/values.h"

#define CVY_NO_PLACE SIZE_MAX

typedef struct cvy_sparse_set {
    cvy_component *component;
    cvy_pages places; /* by entity id: a uint32_t, which is one more than the holder's place, or zero */
    /* These three share one block. */
    char *values;
    cvy_entity *entities;
    uint64_t *versions; /* in which each value was added or last written */
    size_t count, capacity;
    size_t staged; /* values past `count` that wait for their holders */
    /* No value was written in a later version or epoch than these. Relaxed: the graph orders a reader after
     * the writers whose rows it can meet. */
    _Atomic uint64_t version, epoch;
    uint64_t sum; /* of its summands in the latest hash, if it `has_sum` */
    bool has_sum;
} cvy_sparse_set;

static inline uint32_t *cvy_sparse_slot(const cvy_sparse_set *set, cvy_entity entity)
{
    return cvy_pages_find(&set->places, (uint32_t)entity, sizeof(uint32_t));
}

/* The place of an entity that is alive, or CVY_NO_PLACE. The set may be null. */
CVY_INLINE size_t cvy_sparse_place_of_living(const cvy_sparse_set *set, cvy_entity entity)
{
    const uint32_t *slot = set ? cvy_sparse_slot(set, entity) : NULL;
    return slot ? (size_t)*slot - 1 : CVY_NO_PLACE;
}

/* The same for any handle. */
CVY_INLINE size_t cvy_sparse_place(const cvy_sparse_set *set, cvy_entity entity)
{
    const size_t place = cvy_sparse_place_of_living(set, entity);
    return place != CVY_NO_PLACE && set->entities[place] == entity ? place : CVY_NO_PLACE;
}

/* The place of the holder with the lowest id from `*id` on, which it sets `*id` to; or CVY_NO_PLACE. Unlike
 * the order of places, this order follows from the world's state. */
size_t cvy_sparse_seek(const cvy_sparse_set *set, size_t *id);

/* Null for a tag, and for CVY_NO_PLACE. */
static inline void *cvy_sparse_value(const cvy_sparse_set *set, size_t place)
{
    return place != CVY_NO_PLACE && set->component->type.size
               ? set->values + place * set->component->type.size
               : NULL;
}

/* Notes that something in the set may have been written. Systems that share no table run in any order, so its
 * version only rises. */
static inline void cvy_sparse_stamp_set(cvy_sparse_set *set, uint64_t version, uint64_t epoch)
{
    uint64_t seen = atomic_load_explicit(&set->version, memory_order_relaxed);
    while (seen < version && !atomic_compare_exchange_weak_explicit(
                                 &set->version, &seen, version, memory_order_relaxed, memory_order_relaxed)) {
    }
    cvy_epoch_set(&set->epoch, epoch);
}

/* Notes that a value was written. Batches may call it at once, for different places. */
static inline void cvy_sparse_stamp(cvy_sparse_set *set, size_t place, uint64_t version, uint64_t epoch)
{
    set->versions[place] = version;
    cvy_sparse_stamp_set(set, version, epoch);
}

/* Gives the set room for exactly this many values, and keeps those that it has. False if memory runs out. */
bool cvy_sparse_resize(const cvy_allocator *allocator, cvy_sparse_set *set, size_t capacity);

/* Makes room for at least this many. */
static inline bool cvy_sparse_reserve(const cvy_allocator *allocator, cvy_sparse_set *set, size_t count)
{
    return CVY_LIKELY(count <= set->capacity) ||
           cvy_sparse_resize(allocator, set, CVY_MAX(count, CVY_MAX(2 * set->capacity, 4)));
}

/* Destroys the values, and leaves the set empty and with no memory. It tells nobody. */
void cvy_sparse_empty(cvy_context *context, cvy_sparse_set *set);

#endif
