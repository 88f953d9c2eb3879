/* The entity index: from a handle to its table and row, and the ids that are free.
 *
 * A handle is an index in its low half and a generation in its high half. Its top bit stamps a pending entity
 * instead. A slot is in one of four states:
 *   alive     `table` is not zero;
 *   free      listed in `free`, with the generation that its next entity will have;
 *   reserved  taken for a spawn that a merge has not applied yet;
 *   retired   its generations ran out: `generation` is zero for ever. */
#ifndef COVEY_TABLES_INDEX_H
#define COVEY_TABLES_INDEX_H

#include "base/array.h"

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

/* The store's epoch when a run of CVY_CHUNK_ROWS entries was last written. Relaxed: the parts of a merge that
 * share one write the same value. */
typedef struct cvy_index_epochs {
    _Atomic uint64_t records, free;
} cvy_index_epochs;

typedef struct cvy_index {
    CVY_VECTOR(cvy_record) records;
    CVY_VECTOR(uint32_t) free; /* a stack, with room for every record, so that destroying never allocates */
    CVY_VECTOR(cvy_index_epochs) epochs;
    size_t room; /* records for which all three have capacity */
    size_t alive;
    size_t reserved;
} cvy_index;

struct cvy_store;
struct cvy_table;

/* Makes sure that `count` ids can be taken. Reports failure. */
cvy_result cvy_index_reserve(struct cvy_store *store, size_t count);

/* Makes `room` at least this. */
bool cvy_index_grow(const cvy_allocator *allocator, cvy_index *index, size_t room);

/* Takes `count` ids, as that many calls of cvy_index_take would, using the executor if they are many. Places
 * them in the rows past the end of `table`, and lists them in `out`; either may be null. */
void cvy_index_take_many(struct cvy_store *store, const struct cvy_table *table, cvy_entity *out,
                         size_t count);

void cvy_index_release(const cvy_allocator *allocator, cvy_index *index);

static inline cvy_entity cvy_entity_make(uint32_t index, uint32_t generation)
{
    return (uint64_t)generation << 32 | index;
}

/* The slot, if its generation is the handle's. It may still be nowhere. */
static inline cvy_record *cvy_index_match(const cvy_index *index, cvy_entity entity)
{
    uint32_t slot = (uint32_t)entity;
    bool matches = slot < index->records.count && index->records.items[slot].generation == entity >> 32;
    return CVY_LIKELY(matches) ? &index->records.items[slot] : NULL;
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

/* The top of the free stack, or a new slot. The caller places it. */
static inline cvy_entity cvy_index_take(cvy_index *index)
{
    if (index->free.count) {
        uint32_t slot = index->free.items[--index->free.count];
        return cvy_entity_make(slot, index->records.items[slot].generation);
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

static inline void cvy_index_place(const cvy_index *index, cvy_entity entity, uint32_t table, uint32_t row,
                                   uint64_t epoch)
{
    uint32_t slot = (uint32_t)entity;
    index->records.items[slot].table = table;
    index->records.items[slot].row = row;
    cvy_epoch_set(&index->epochs.items[slot / CVY_CHUNK_ROWS].records, epoch);
}

/* Ends the entity's generation, and unless it was the last, writes its slot at `position` of the free stack.
 */
static inline bool cvy_index_end(const cvy_index *index, cvy_entity entity, size_t position, uint64_t epoch)
{
    uint32_t generation = (uint32_t)(entity >> 32);
    bool recycled = generation != CVY_LAST_GENERATION;
    index->records.items[(uint32_t)entity].generation = recycled ? generation + 1 : 0;
    cvy_index_place(index, entity, 0, 0, epoch);
    if (CVY_LIKELY(recycled)) {
        index->free.items[position] = (uint32_t)entity;
        cvy_epoch_set(&index->epochs.items[position / CVY_CHUNK_ROWS].free, epoch);
    }
    return recycled;
}

static inline void cvy_index_free(cvy_index *index, cvy_entity entity, uint64_t epoch)
{
    index->free.count += cvy_index_end(index, entity, index->free.count, epoch);
}

#endif
