/* Grows the entity index, and takes ids in bulk. */
#include "tables/index.h"

#include "tables/store.h"

#include <string.h>

enum {
    IDS_PER_PART = 8192
};

bool cvy_index_grow(const cvy_allocator *allocator, cvy_index *index, size_t room)
{
    if (room <= index->room) {
        return true;
    }
    room = CVY_MIN(CVY_MAX(room, CVY_MAX(2 * index->room, 64)), CVY_MAX_ENTITIES);
    size_t chunks = cvy_divide_up(room, CVY_CHUNK_ROWS);
    if (!CVY_RESERVE(allocator, &index->records, room) || !CVY_RESERVE(allocator, &index->free, room) ||
        !CVY_RESERVE(allocator, &index->epochs, chunks)) {
        return false;
    }
    memset(index->epochs.items + index->epochs.count, 0,
           (chunks - index->epochs.count) * sizeof *index->epochs.items);
    index->epochs.count = chunks;
    index->room = room;
    return true;
}

cvy_result cvy_index_reserve(cvy_store *store, size_t count)
{
    cvy_index *index = &store->index;
    size_t fresh = count - CVY_MIN(count, index->free.count);
    if (fresh > CVY_MAX_ENTITIES - index->records.count) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT, "%zu more entities would pass CVY_MAX_ENTITIES",
                        count);
    }
    return cvy_index_grow(&store->context.allocator, index, index->records.count + fresh)
               ? CVY_OK
               : cvy_fail_memory(&store->context, "growing the entity index");
}

typedef struct id_draw {
    const cvy_store *store;
    const cvy_table *table;
    cvy_entity *out;
    size_t count, parts;
} id_draw;

static void take_part_of_ids(void *context, size_t part)
{
    const id_draw draw = *(const id_draw *)context;
    const cvy_index index = draw.store->index;
    const uint64_t epoch = draw.store->epoch;
    cvy_entity *rows = draw.table ? cvy_table_entities(draw.table) : NULL;
    const uint32_t table = draw.table ? draw.table->id : 0;
    const size_t first_row = draw.table ? draw.table->count : 0;
    const size_t end = cvy_part_begin(draw.count, draw.parts, part + 1);
    for (size_t at = cvy_part_begin(draw.count, draw.parts, part); at < end; at++) {
        const bool fresh = at >= index.free.count;
        const size_t slot =
            fresh ? index.records.count + at - index.free.count : index.free.items[index.free.count - 1 - at];
        if (fresh) {
            index.records.items[slot] = (cvy_record){.generation = 1};
        }
        const cvy_entity entity = cvy_entity_make((uint32_t)slot, index.records.items[slot].generation);
        if (rows) {
            rows[first_row + at] = entity;
            cvy_index_place(&index, entity, table, (uint32_t)(first_row + at), epoch);
        }
        if (draw.out) {
            draw.out[at] = entity;
        }
    }
}

void cvy_index_take_many(cvy_store *store, const cvy_table *table, cvy_entity *out, size_t count)
{
    cvy_index *index = &store->index;
    id_draw draw = {store, table, out, count, cvy_count_parts(&store->context.executor, count, IDS_PER_PART)};
    cvy_spread(&store->context.executor, NULL, draw.parts, take_part_of_ids, &draw);
    size_t recycled = CVY_MIN(count, index->free.count);
    index->free.count -= recycled;
    index->records.count += count - recycled;
}

void cvy_index_release(const cvy_allocator *allocator, cvy_index *index)
{
    CVY_FREE(allocator, &index->records);
    CVY_FREE(allocator, &index->free);
    CVY_FREE(allocator, &index->epochs);
    *index = (cvy_index){0};
}
