/* Gives ids as the journal speaks, and keeps the cache that finds them. */
#include "change/ids.h"

#include "change/commit.h"

enum {
    LEAST_CACHED_IDS = 1024
};

/* Drops the dead from the full list of births, and makes it at least twice as long as what is left. */
static CVY_NOINLINE bool make_room_for_births(cvy_store *store)
{
    cvy_ids *ids = &store->ids;
    size_t kept = 0;
    for (size_t i = 0; i < ids->births.count; i++) {
        ids->births.items[kept] = ids->births.items[i];
        kept += cvy_index_find(&store->index, ids->births.items[i].entity) != NULL;
    }
    ids->births.count = kept;
    if (!CVY_RESERVE(&store->context.allocator, &ids->births, 2 * kept + LEAST_CACHED_IDS)) {
        cvy_ids_forget(store);
    }
    return ids->is_cached;
}

void cvy_ids_follow(cvy_store *store, const cvy_journal_entry *entries, size_t count)
{
    cvy_ids *ids = &store->ids;
    cvy_table *const *tables = store->tables.items;
    const cvy_table *table = NULL;
    const cvy_column *column = NULL;
    for (const cvy_journal_entry *entry = entries; !ids->is_adopting && entry < entries + count; entry++) {
        if (!(tables[entry->to]->traits & ~tables[entry->from]->traits & CVY_TABLE_IDS)) {
            continue;
        }
        if (table != tables[entry->to]) {
            table = tables[entry->to];
            column = cvy_id_column(store, table);
        }
        CVY_ASSUME(column);
        const uint64_t id = ++ids->state.last;
        memcpy(cvy_column_at(column, entry->to_row), &id, sizeof id);
        if (ids->is_cached && (ids->births.count < ids->births.capacity || make_room_for_births(store))) {
            ids->births.items[ids->births.count++] = (cvy_birth){id, entry->entity};
        }
    }
}

/* The map holds one more than as much of a handle as fits a pointer, which is at least its index. */
static void cache_other_id(cvy_store *store, uint64_t id, cvy_entity entity)
{
    cvy_id_map_bucket(&store->ids.others, cvy_id_map_key(store, id))->value = (void *)((uintptr_t)entity + 1);
}

static cvy_entity entity_of_other_id(const cvy_store *store, uint64_t id, const void *value)
{
    const uint32_t index = (uint32_t)((uintptr_t)value - 1);
    const cvy_entity entity =
        value ? cvy_entity_make(index, store->index.records.items[index].generation) : 0;
    return (uintptr_t)entity + 1 == (uintptr_t)value && cvy_id_of(store, entity) == id ? entity : 0;
}

static bool cache_all_ids(cvy_store *store)
{
    for (size_t i = 0; i < store->tables.count; i++) {
        const cvy_table *table = store->tables.items[i];
        const cvy_column *column = cvy_id_column(store, table);
        if (column && !cvy_map_reserve(&store->context.allocator, &store->ids.others, table->count)) {
            return false;
        }
        for (size_t row = 0; column && row < table->count; row++) {
            cache_other_id(store, ((const cvy_id *)cvy_column_at(column, row))->value,
                           cvy_table_entities(table)[row]);
        }
    }
    return true;
}

static void drop_void_ids(cvy_store *store)
{
    cvy_map *map = &store->ids.others;
    for (size_t at = 0; at < map->capacity;) {
        const cvy_map_bucket bucket = map->buckets[at];
        if (bucket.value && !entity_of_other_id(store, cvy_id_map_key(store, bucket.key), bucket.value)) {
            cvy_map_remove(map, bucket.key); /* another entry may take this bucket */
        } else {
            at++;
        }
    }
}

cvy_result cvy_ids_expect(cvy_store *store, size_t count)
{
    cvy_ids *ids = &store->ids;
    ids->is_cached = ids->is_cached || cache_all_ids(store);
    if (ids->is_cached && ids->others.count + count > ids->others.capacity / 2) {
        drop_void_ids(store);
        /* The spare room pays for the next such pass. */
        ids->is_cached =
            cvy_map_reserve(&store->context.allocator, &ids->others, count + ids->others.count / 2);
    }
    if (!ids->is_cached) {
        cvy_ids_forget(store);
        return cvy_fail_memory(&store->context, "indexing ids");
    }
    return CVY_OK;
}

cvy_entity cvy_ids_find(const cvy_store *store, uint64_t id)
{
    const cvy_ids *ids = &store->ids;
    CVY_ASSERT(ids->is_cached);
    const cvy_entity other =
        entity_of_other_id(store, id, cvy_map_find(&ids->others, cvy_id_map_key(store, id)));
    const cvy_birth *birth = ids->births.items;
    if (other || !ids->births.count || id < birth->id || id > ids->state.last) {
        return other;
    }
    for (size_t left = ids->births.count; left > 1; left -= left / 2) {
        birth += birth[left / 2].id <= id ? left / 2 : 0;
    }
    return birth->id == id && cvy_id_of(store, birth->entity) == id ? birth->entity : 0;
}

void cvy_ids_commit_spawns(cvy_store *store, cvy_table *table, size_t count)
{
    cvy_ids *ids = &store->ids;
    const cvy_column *column = cvy_id_column(store, table);
    CVY_ASSUME(column);
    for (size_t row = table->count; row < table->count + count; row++) {
        const uint64_t id = ((const cvy_id *)cvy_column_at(column, row))->value;
        cache_other_id(store, id, cvy_table_entities(table)[row]);
        /* An id of this shard that an earlier run gave is not given again. One that no run could reach is
         * ignored, so that a parcel cannot use up the sound ids. */
        if (!((id ^ ids->state.last) >> CVY_ID_COUNT_BITS) &&
            !(cvy_id_count(id) >> (CVY_ID_COUNT_BITS - 2))) {
            ids->state.last = CVY_MAX(ids->state.last, id);
        }
    }
    ids->is_adopting = true;
    cvy_commit_spawns(store, table, count, true, NULL);
    ids->is_adopting = false;
}
