/* Linear probing, with removal that leaves no tombstones. */
#include "base/map.h"

#include "base/compiler.h"

static size_t map_capacity_for(size_t count)
{
    size_t capacity = 16;
    while (capacity < 2 * count) {
        capacity *= 2;
    }
    return capacity;
}

static bool resize_map(const cvy_allocator *allocator, cvy_map *map, size_t capacity)
{
    cvy_map resized = {.capacity = capacity};
    resized.buckets =
        cvy_allocate_zeroed(allocator, capacity * sizeof *resized.buckets, _Alignof(cvy_map_bucket));
    if (!resized.buckets) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->buckets[i].value) {
            cvy_map_insert(&resized, map->buckets[i].key, map->buckets[i].value);
        }
    }
    cvy_map_release(allocator, map);
    *map = resized;
    return true;
}

bool cvy_map_reserve(const cvy_allocator *allocator, cvy_map *map, size_t extra)
{
    return 2 * (map->count + extra) <= map->capacity ||
           resize_map(allocator, map, map_capacity_for(map->count + extra));
}

void cvy_map_shrink(const cvy_allocator *allocator, cvy_map *map)
{
    if (!map->count) {
        cvy_map_release(allocator, map);
    } else if (map_capacity_for(map->count) < map->capacity) {
        (void)resize_map(allocator, map, map_capacity_for(map->count));
    }
}

void cvy_map_insert(cvy_map *map, uint64_t key, void *value)
{
    size_t at = cvy_map_home(map, key);
    while (map->buckets[at].value) {
        at = (at + 1) & (map->capacity - 1);
    }
    map->buckets[at] = (cvy_map_bucket){key, value};
    map->count++;
}

void cvy_map_remove(cvy_map *map, uint64_t key)
{
    if (!cvy_map_find(map, key)) {
        return;
    }
    size_t mask = map->capacity - 1;
    size_t hole = cvy_map_home(map, key);
    while (map->buckets[hole].key != key) {
        hole = (hole + 1) & mask;
    }
    /* Pull back each later entry whose probe passes over the hole. */
    for (size_t at = (hole + 1) & mask; map->buckets[at].value; at = (at + 1) & mask) {
        if (((at - cvy_map_home(map, map->buckets[at].key)) & mask) >= ((at - hole) & mask)) {
            map->buckets[hole] = map->buckets[at];
            hole = at;
        }
    }
    map->buckets[hole] = (cvy_map_bucket){0};
    map->count--;
}

void cvy_map_release(const cvy_allocator *allocator, cvy_map *map)
{
    cvy_release(allocator, map->buckets, map->capacity * sizeof *map->buckets, _Alignof(cvy_map_bucket));
    *map = (cvy_map){0};
}
