/* A hash map from 64-bit keys to pointers that are not null. A zeroed map is empty. The order of its buckets
 * depends on its history, so nothing observable may follow it. */
#ifndef COVEY_BASE_MAP_H
#define COVEY_BASE_MAP_H

#include "base/memory.h"

typedef struct cvy_map_bucket {
    uint64_t key;
    void *value; /* null: the bucket is empty */
} cvy_map_bucket;

typedef struct cvy_map {
    cvy_map_bucket *buckets;
    size_t count;
    size_t capacity; /* zero, or a power of two and at least twice the count */
} cvy_map;

static inline size_t cvy_map_home(const cvy_map *map, uint64_t key)
{
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

static inline void *cvy_map_find(const cvy_map *map, uint64_t key)
{
    if (!map->capacity) {
        return NULL;
    }
    size_t at = cvy_map_home(map, key);
    while (map->buckets[at].value && map->buckets[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return map->buckets[at].value;
}

/* Makes room for `extra` more keys. */
bool cvy_map_reserve(const cvy_allocator *allocator, cvy_map *map, size_t extra);

/* Adds an absent key, for which room was reserved. */
void cvy_map_insert(cvy_map *map, uint64_t key, void *value);

void cvy_map_remove(cvy_map *map, uint64_t key);

/* Frees the room that its keys do not need. If memory runs out, the map stays as it is. */
void cvy_map_shrink(const cvy_allocator *allocator, cvy_map *map);

void cvy_map_release(const cvy_allocator *allocator, cvy_map *map);

#endif
