/* Gives ids, and finds an entity by one.
 *
 * Once a store has a table with cvy_id, the journal shows this module every move of such a table, and an
 * entity that gains the type gets the next id. The journal's order is the same at any worker count.
 *
 * Parcels find entities through a cache, which exists from the first cvy_ids_expect until a restore, a load
 * or a trim. An index on the field would cost two scattered writes for each birth and each death. Here a
 * birth appends to a list, which is therefore sorted, and a death costs nothing: every answer is checked
 * against the entity, and void entries are dropped when they take too much room. Other ids are in a map. */
#ifndef COVEY_CHANGE_IDS_H
#define COVEY_CHANGE_IDS_H

#include "change/journal.h"

#include <covey/parcels.h>

#define CVY_ID_FORMAT "id %u:%llu"
#define CVY_ID_PARTS(id) (unsigned)((id) >> CVY_ID_COUNT_BITS), (unsigned long long)cvy_id_count(id)

static inline uint64_t cvy_id_count(uint64_t id)
{
    return id & ((UINT64_C(1) << CVY_ID_COUNT_BITS) - 1);
}

/* No world counts past half of the range, so a count that a parcel or a file sets below that never wraps. */
static inline bool cvy_id_is_sound(uint64_t id)
{
    return cvy_id_count(id) && !(cvy_id_count(id) >> (CVY_ID_COUNT_BITS - 1));
}

/* An id as the key of a cvy_map. Applied twice, it gives the id back. The count is scrambled by the shard, or
 * the same count of all shards would share a bucket. It is also scrambled by the store's address, so that a
 * sender cannot choose ids that do. Nothing observable follows the order of a map. */
static inline uint64_t cvy_id_map_key(const cvy_store *store, uint64_t id)
{
    const uint64_t salt = (uintptr_t)store * UINT64_C(0xbf58476d1ce4e5b9);
    return id ^ ((id >> CVY_ID_COUNT_BITS) + 1) * salt >> (64 - CVY_ID_COUNT_BITS);
}

/* Finds a key's bucket, or takes one for it, in a map that has room. The caller gives a new one its value. */
static inline cvy_map_bucket *cvy_id_map_bucket(cvy_map *map, uint64_t key)
{
    size_t at = cvy_map_home(map, key);
    while (map->buckets[at].value && map->buckets[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    map->count += !map->buckets[at].value;
    map->buckets[at].key = key;
    return &map->buckets[at];
}

/* Null unless the table has ids. */
static inline const cvy_column *cvy_id_column(const cvy_store *store, const cvy_table *table)
{
    return table->traits & CVY_TABLE_IDS ? cvy_table_column(table, store->ids.key) : NULL;
}

/* Zero if the entity is dead or has no id. */
static inline uint64_t cvy_id_of(const cvy_store *store, cvy_entity entity)
{
    const cvy_record *record = cvy_index_find(&store->index, entity);
    const cvy_column *column = record ? cvy_id_column(store, cvy_table_of_record(store, record)) : NULL;
    return column ? ((const cvy_id *)(const void *)column->data)[record->row].value : 0;
}

/* Sets the birth shard of a store that has given no id. Saves keep it from the first id on. */
static inline void cvy_ids_set_shard(cvy_store *store, uint32_t shard)
{
    store->ids.state.last = (uint64_t)shard << CVY_ID_COUNT_BITS;
}

/* For the journal. */
void cvy_ids_follow(cvy_store *store, const cvy_journal_entry *entries, size_t count);

/* Fills the cache, and makes room in it for `count` entities that bring their ids. Reports failure. */
cvy_result cvy_ids_expect(cvy_store *store, size_t count);

/* The entity or stand-in with this id, or zero. Nothing has been spawned since cvy_ids_expect but those. */
cvy_entity cvy_ids_find(const cvy_store *store, uint64_t id);

/* Starts to fetch what cvy_ids_find reads first. */
static inline void cvy_ids_prefetch(const cvy_store *store, uint64_t id)
{
    const cvy_map *map = &store->ids.others;
    if (map->capacity) {
        CVY_PREFETCH(&map->buckets[cvy_map_home(map, cvy_id_map_key(store, id))]);
    }
}

/* Spawns the rows that the caller has written past the end of a table, handles and ids included. */
void cvy_ids_commit_spawns(cvy_store *store, cvy_table *table, size_t count);

#endif
