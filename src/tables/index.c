/* Grows the entity index, and takes ids in bulk. */
#include "tables/index.h"

#include "tables/id_arrays.h"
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
        !CVY_RESERVE(allocator, &index->epochs, chunks) || !cvy_id_arrays_grow(allocator, index, room)) {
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

void cvy_index_preview(const cvy_index *index, size_t skipped, size_t count, cvy_entity *out)
{
    cvy_record *records = index->records.items;
    const uint32_t *free_ids = index->free.items;
    const size_t free_count = index->free.count;
    const size_t end = skipped + count;
    size_t at = skipped;
    for (; at < CVY_MIN(end, free_count); at++) {
        const uint32_t id = free_ids[free_count - 1 - at];
        *out++ = cvy_entity_make(id, records[id].generation);
    }
    for (size_t id = index->records.count + at - free_count; at < end; at++, id++) {
        CVY_ASSERT(id < index->room);
        records[id] = (cvy_record){.generation = 1};
        *out++ = cvy_entity_make((uint32_t)id, 1);
    }
}

void cvy_index_advance(cvy_index *index, size_t count)
{
    size_t recycled = CVY_MIN(count, index->free.count);
    index->free.count -= recycled;
    index->records.count += count - recycled;
    index->reserved += count;
}

typedef struct id_request {
    const cvy_index *index;
    cvy_entity *out;
    size_t count, parts;
} id_request;

static void preview_part_of_ids(void *context, size_t part)
{
    const id_request *request = context;
    size_t begin = cvy_part_begin(request->count, request->parts, part);
    size_t end = cvy_part_begin(request->count, request->parts, part + 1);
    cvy_index_preview(request->index, begin, end - begin, request->out + begin);
}

void cvy_index_take_many(cvy_store *store, cvy_entity *out, size_t count)
{
    id_request request = {&store->index, NULL, count,
                          cvy_count_parts(&store->context.executor, count, IDS_PER_PART)};
    request.out = out;
    cvy_spread(&store->context.executor, NULL, request.parts, preview_part_of_ids, &request);
    cvy_index_advance(&store->index, count);
}

bool cvy_index_track(const cvy_allocator *allocator, cvy_index *index)
{
    const size_t count = cvy_divide_up(index->room, CVY_IDS_PER_EPOCH);
    if (!CVY_RESERVE(allocator, &index->fine_epochs, count)) {
        return false;
    }
    for (size_t at = index->fine_epochs.count; at < count; at = ++index->fine_epochs.count) {
        const cvy_index_epochs *chunk = &index->epochs.items[at * CVY_IDS_PER_EPOCH / CVY_CHUNK_ROWS];
        atomic_init(&index->fine_epochs.items[at],
                    atomic_load_explicit(&chunk->records, memory_order_relaxed));
    }
    return true;
}

void cvy_index_untrack(const cvy_allocator *allocator, cvy_index *index)
{
    CVY_FREE(allocator, &index->fine_epochs);
}

void cvy_index_release(const cvy_allocator *allocator, cvy_index *index)
{
    cvy_index_untrack(allocator, index);
    CVY_FREE(allocator, &index->records);
    CVY_FREE(allocator, &index->free);
    CVY_FREE(allocator, &index->epochs);
    *index = (cvy_index){0};
}
