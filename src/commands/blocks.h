/* The memory that callbacks record into and use as scratch. A world keeps its blocks, and each slot of the
 * pool has a lane that holds those it is filling, so the lock is taken once a block and a steady frame
 * allocates nothing. */
#ifndef COVEY_COMMANDS_BLOCKS_H
#define COVEY_COMMANDS_BLOCKS_H

#include "base/compiler.h"
#include "base/memory.h"

#include <pthread.h>

typedef struct cvy_block {
    struct cvy_block *next;       /* among the free, a lane's spares, or a callback's scratch */
    struct cvy_block *next_drawn; /* among all that its lane has drawn */
    char *cursor, *limit;         /* what is unused; both are multiples of eight */
    unsigned size_class;
} cvy_block;

/* Used by one thread at a time. */
typedef struct cvy_lane {
    _Alignas(CVY_CACHE_LINE) cvy_block *spares; /* with room left, and no writer */
    cvy_block *drawn;
} cvy_lane;

enum {
    CVY_SIZE_CLASSES = 24
};

typedef struct cvy_blocks {
    const cvy_allocator *allocator;
    pthread_mutex_t lock; /* guards the rest */
    cvy_block *free[CVY_SIZE_CLASSES];
    uint32_t grown; /* a bit for each size that ran out since the last cvy_blocks_stock */
} cvy_blocks;

/* A block with at least `size` unused bytes, for the caller alone until it is put back. Null on failure. */
cvy_block *cvy_lane_take(cvy_lane *lane, cvy_blocks *blocks, size_t size);
void cvy_lane_put_back(cvy_lane *lane, cvy_block *block);

/* Hands all of one lane's blocks to another, which must not write in them. */
void cvy_lane_transfer(cvy_lane *to, cvy_lane *from);

/* Frees all of the lane's blocks for reuse. */
void cvy_lane_recycle(cvy_lane *lane, cvy_blocks *blocks);

/* How work falls to workers varies from frame to frame, and so does the number of part-filled blocks. After
 * growth, this lays in enough for the worst case, as far as memory allows. */
void cvy_blocks_stock(cvy_blocks *blocks, size_t workers);

/* Gives the free blocks back to the allocator. */
void cvy_blocks_trim(cvy_blocks *blocks);

#endif
