/* Arrays with an item for every entity id. They grow when the entity index does, which may fail, so whoever
 * follows a change that cannot fail always finds room in them. */
#ifndef COVEY_TABLES_ID_ARRAYS_H
#define COVEY_TABLES_ID_ARRAYS_H

#include "tables/store.h"

#define CVY_IDS_PER_BLOCK ((size_t)64)

/* Its items start zeroed. */
typedef struct cvy_id_array {
    void *items;
    size_t size;       /* in bytes */
    size_t block_size; /* the bytes for CVY_IDS_PER_BLOCK ids */
    struct cvy_id_array *next, **link;
} cvy_id_array;

/* Starts a zeroed array, which then stays where it is. False if memory runs out; release it even so. */
bool cvy_id_array_start(cvy_store *store, cvy_id_array *array, size_t block_size);

/* The array may never have been started. */
void cvy_id_array_release(cvy_store *store, cvy_id_array *array);

/* Gives each of the index's arrays room for this many ids. False if memory runs out. */
bool cvy_id_arrays_grow(const cvy_allocator *allocator, const cvy_index *index, size_t room);

/* The epoch in which something last happened to each id. Local state outlasts a restore, and learns from
 * these which ids the restore concerns: those that are stamped after the snapshot's own epoch. */
typedef struct cvy_id_epochs {
    cvy_id_array blocks;
    uint64_t floor; /* every id counts as stamped in this epoch too */
} cvy_id_epochs;

typedef struct cvy_id_epoch_block {
    uint64_t latest;
    uint64_t ids[CVY_IDS_PER_BLOCK];
} cvy_id_epoch_block;

static inline cvy_id_epoch_block *cvy_id_epoch_block_of(const cvy_id_epochs *epochs, size_t id)
{
    CVY_ASSERT(id / CVY_IDS_PER_BLOCK < epochs->blocks.size / sizeof(cvy_id_epoch_block));
    return (cvy_id_epoch_block *)epochs->blocks.items + id / CVY_IDS_PER_BLOCK;
}

static inline void cvy_id_epochs_stamp(const cvy_id_epochs *epochs, uint32_t id, uint64_t epoch)
{
    cvy_id_epoch_block *block = cvy_id_epoch_block_of(epochs, id);
    block->latest = block->ids[id % CVY_IDS_PER_BLOCK] = epoch;
}

/* Returns the first id in [id, end) that is stamped after `since`, or `end`. */
size_t cvy_id_epochs_seek(const cvy_id_epochs *epochs, uint64_t since, size_t id, size_t end);

/* A restore or a load changes what it concerns, so this gives `epoch` to all that is stamped after `since`.
 */
void cvy_id_epochs_renew(cvy_id_epochs *epochs, uint64_t since, uint64_t epoch);

#endif
