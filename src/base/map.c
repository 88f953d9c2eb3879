/* Linear probing, with removal that leaves no tombstones. */
#include "base/map.h"

#include "base/compiler.h"

bool cvy_map_reserve(const cvy_allocator *allocator, cvy_map *map, size_t extra)
{
    size_t needed = 2 * (map->count + extra);
    if (needed <= map->capacity) {
        return true;
    }
    cvy_map grown = {.capacity = 16};
    while (grown.capacity < needed) {
        grown.capacity *= 2;
    }
    grown.slots =
        cvy_allocate_zeroed(allocator, grown.capacity * sizeof *grown.slots, _Alignof(cvy_map_slot));
    if (!grown.slots) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value) {
            cvy_map_insert(&grown, map->slots[i].key, map->slots[i].value);
        }
    }
    cvy_map_release(allocator, map);
    *map = grown;
    return true;
}

void cvy_map_insert(cvy_map *map, uint64_t key, void *value)
{
    size_t at = cvy_map_home(map, key);
    while (map->slots[at].value) {
        at = (at + 1) & (map->capacity - 1);
    }
    map->slots[at] = (cvy_map_slot){key, value};
    map->count++;
}

void cvy_map_remove(cvy_map *map, uint64_t key)
{
    if (!cvy_map_find(map, key)) {
        return;
    }
    size_t mask = map->capacity - 1;
    size_t hole = cvy_map_home(map, key);
    while (map->slots[hole].key != key) {
        hole = (hole + 1) & mask;
    }
    /* Pull back each later entry whose probe passes over the hole. */
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - cvy_map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (cvy_map_slot){0};
    map->count--;
}

void cvy_map_release(const cvy_allocator *allocator, cvy_map *map)
{
    cvy_release(allocator, map->slots, map->capacity * sizeof *map->slots, _Alignof(cvy_map_slot));
    *map = (cvy_map){0};
}
