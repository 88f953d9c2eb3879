/* The entity index: from a handle to its table and row, and the ids that are free.
 *
 * A handle has an id in its low half and a generation in its high half, and the index has a record for each
 * id. An id is in one of four states:
 * - alive: the record's `table` is not zero;
 * - free: it is listed in `free`, and the record has the generation of its next entity;
 * - reserved: it was taken for a spawn that is not committed yet;
 * - retired: its generations ran out, and the record's `generation` is zero for ever. */
#ifndef COVEY_TABLES_INDEX_H
#define COVEY_TABLES_INDEX_H

#include "base/array.h"
#include "base/assert.h"

#include <covey/entity.h>
#include <covey/query.h>

#include <stdatomic.h>

#define CVY_LAST_GENERATION UINT32_C(0x7fffffff)

#define CVY_ENTITY_FORMAT "entity %u (generation %u)"
#define CVY_ENTITY_PARTS(entity) (unsigned)((entity)&UINT32_MAX), (unsigned)((entity) >> 32)

typedef struct cvy_record {
    uint32_t generation;
    uint32_t table;
    uint32_t row; /* zero unless alive */
} cvy_record;

/* The store's epoch when a chunk of CVY_CHUNK_ROWS entries was last written. Relaxed: the parts of a merge
 * that share one write the same value. */
typedef struct cvy_index_epochs {
    _Atomic uint64_t records, free;
} cvy_index_epochs;

#define CVY_IDS_PER_EPOCH ((size_t)32)

typedef struct cvy_index {
    CVY_VECTOR(cvy_record) records;
    CVY_VECTOR(uint32_t) free; /* a stack, with room for every record, so that destroying never allocates */
    CVY_VECTOR(cvy_index_epochs) epochs;
    size_t alive;
    size_t room; /* records for which all three have capacity */
    size_t reserved;
    /* Once a snapshot has asked, the first records also have an epoch for every CVY_IDS_PER_EPOCH of them. */
    CVY_VECTOR(_Atomic uint64_t) fine_epochs;
    struct cvy_id_array *arrays; /* a list of those that grow with `room`: see id_arrays.h */
} cvy_index;

struct cvy_store;

/* Makes sure that `count` ids can be taken. Reports failure. */
cvy_result cvy_index_reserve(struct cvy_store *store, size_t count);

/* Makes `room` at least this. */
bool cvy_index_grow(const cvy_allocator *allocator, cvy_index *index, size_t room);

/* Lists ids that are next to be taken, after the first `skipped`, and readies their records. The parts of a
 * spread call it at once, and cvy_index_advance then takes all that they listed. */
void cvy_index_preview(const cvy_index *index, size_t skipped, size_t count, cvy_entity *out);
void cvy_index_advance(cvy_index *index, size_t count);

/* Takes `count` ids, as that many calls of cvy_index_take would, and spreads the work if they are many. */
void cvy_index_take_many(struct cvy_store *store, cvy_entity *out, size_t count);

/* Gives fine epochs to all the records that there is room for. False if memory runs out. */
bool cvy_index_track(const cvy_allocator *allocator, cvy_index *index);
void cvy_index_untrack(const cvy_allocator *allocator, cvy_index *index);

void cvy_index_release(const cvy_allocator *allocator, cvy_index *index);

static inline cvy_entity cvy_entity_make(uint32_t id, uint32_t generation)
{
    return (uint64_t)generation << 32 | id;
}

/* The record of an entity that is alive or reserved. */
static inline cvy_record *cvy_record_of(const cvy_index *index, cvy_entity entity)
{
    CVY_ASSERT((uint32_t)entity < index->records.count);
    CVY_ASSERT(index->records.items[(uint32_t)entity].generation == entity >> 32);
    return &index->records.items[(uint32_t)entity];
}

/* The id's record, if it has the handle's generation. Its table may still be nowhere. */
static inline cvy_record *cvy_index_match(const cvy_index *index, cvy_entity entity)
{
    uint32_t id = (uint32_t)entity;
    bool matches = id < index->records.count && index->records.items[id].generation == entity >> 32;
    return CVY_LIKELY(matches) ? &index->records.items[id] : NULL;
}

/* Null unless the entity is alive. */
static inline cvy_record *cvy_index_find(const cvy_index *index, cvy_entity entity)
{
    cvy_record *record = cvy_index_match(index, entity);
    return CVY_LIKELY(record && record->table) ? record : NULL;
}

static inline bool cvy_index_has_room(const cvy_index *index)
{
    return index->free.count || index->records.count < index->room;
}

/* Reserves the id at the top of the free stack, or else a new one. The index has room. */
static inline cvy_entity cvy_index_take(cvy_index *index)
{
    CVY_ASSERT(cvy_index_has_room(index));
    index->reserved++;
    if (index->free.count) {
        uint32_t id = index->free.items[--index->free.count];
        return cvy_entity_make(id, index->records.items[id].generation);
    }
    index->records.items[index->records.count] = (cvy_record){.generation = 1};
    return cvy_entity_make((uint32_t)index->records.count++, 1);
}

/* Spares a cache line that the parts of a merge share from going back and forth. */
static inline void cvy_epoch_set(_Atomic uint64_t *epoch, uint64_t value)
{
    if (atomic_load_explicit(epoch, memory_order_relaxed) != value) {
        atomic_store_explicit(epoch, value, memory_order_relaxed);
    }
}

static inline void cvy_index_stamp(const cvy_index *index, size_t id, uint64_t epoch)
{
    cvy_epoch_set(&index->epochs.items[id / CVY_CHUNK_ROWS].records, epoch);
    if (CVY_UNLIKELY(id / CVY_IDS_PER_EPOCH < index->fine_epochs.count)) {
        cvy_epoch_set(&index->fine_epochs.items[id / CVY_IDS_PER_EPOCH], epoch);
    }
}

/* For building an index that no snapshot has seen. Every later change goes through cvy_commit. */
static inline void cvy_index_place(const cvy_index *index, cvy_entity entity, uint32_t table, uint32_t row)
{
    index->records.items[(uint32_t)entity].table = table;
    index->records.items[(uint32_t)entity].row = row;
}

/* Points the records of some entities at consecutive rows, and stamps them. */
CVY_INLINE void cvy_index_move_to_rows(const cvy_index *index, const cvy_entity *entities, size_t count,
                                       uint32_t table, size_t row, uint64_t epoch)
{
    _Static_assert(offsetof(cvy_record, row) == offsetof(cvy_record, table) + sizeof table, "adjacent");
    cvy_record *records = index->records.items;
    const uint32_t base = (uint32_t)(entities[0] - CVY_MIN((uint32_t)entities[0], count));
    uint32_t reach = 0; /* no id is further above the base, and one below it wraps round */
    uint64_t place = (uint64_t)row << 32 | table;
    for (size_t i = 0; i < count; i++, place += UINT64_C(1) << 32) {
        const uint32_t id = (uint32_t)entities[i];
        memcpy((char *)&records[id] + offsetof(cvy_record, table), &place, sizeof place);
        reach |= id - base;
    }
    /* Ids that lie close together share their epochs, so stamp those once, with any gaps between them. */
    if (count >= CVY_IDS_PER_EPOCH && reach < 4 * count) {
        const size_t end = CVY_MIN((size_t)base + reach + 1, index->room);
        for (size_t id = base - base % CVY_IDS_PER_EPOCH; id < end; id += CVY_IDS_PER_EPOCH) {
            cvy_index_stamp(index, id, epoch);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        cvy_index_stamp(index, (uint32_t)entities[i], epoch);
    }
}

CVY_INLINE void cvy_prefetch_record(const cvy_index *index, cvy_entity entity)
{
    if ((uint32_t)entity < index->records.count) {
        CVY_PREFETCH(&index->records.items[(uint32_t)entity].table);
    }
}

/* Ends the entity's generation. Unless that was the last, this writes the id at `position` of the free stack,
 * and returns true. */
static inline bool cvy_index_end(const cvy_index *index, cvy_entity entity, size_t position, uint64_t epoch)
{
    uint32_t generation = (uint32_t)(entity >> 32);
    bool recycled = generation != CVY_LAST_GENERATION;
    index->records.items[(uint32_t)entity] = (cvy_record){.generation = recycled ? generation + 1 : 0};
    cvy_index_stamp(index, (uint32_t)entity, epoch);
    if (CVY_LIKELY(recycled)) {
        index->free.items[position] = (uint32_t)entity;
        cvy_epoch_set(&index->epochs.items[position / CVY_CHUNK_ROWS].free, epoch);
    }
    return recycled;
}

/* These keep the counts, on the driving thread, after commits have spawned or ended entities. */
static inline void cvy_index_count_spawned(cvy_index *index, size_t count)
{
    CVY_ASSERT(count <= index->reserved);
    index->reserved -= count;
    index->alive += count;
}

static inline void cvy_index_count_ended(cvy_index *index, size_t count, size_t free_count)
{
    CVY_ASSERT(count <= index->alive && free_count - index->free.count <= count);
    index->alive -= count;
    index->free.count = free_count;
}

/* Frees an id that was reserved for a spawn that will not happen. */
static inline void cvy_index_give_back(cvy_index *index, cvy_entity entity, uint64_t epoch)
{
    CVY_ASSERT(index->reserved && !cvy_record_of(index, entity)->table);
    index->free.count += cvy_index_end(index, entity, index->free.count, epoch);
    index->reserved--;
}

#endif
