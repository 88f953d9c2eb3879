/* The memory that callbacks record into and use as scratch. A world keeps its free slabs. Each slot of the
 * pool has an arena, which holds the slabs that the slot is filling until all are recycled together. So a
 * thread takes the lock once for each slab, and a steady frame allocates nothing. */
#ifndef COVEY_COMMANDS_SLABS_H
#define COVEY_COMMANDS_SLABS_H

#include "base/compiler.h"
#include "base/memory.h"
#include "base/os_thread.h"

typedef struct cvy_slab {
    struct cvy_slab *next;       /* in a free list, an arena's spares, or a callback's scratch */
    struct cvy_slab *next_drawn; /* among all the slabs that its arena has drawn */
    char *cursor, *limit;        /* what is unused; both are multiples of eight */
    unsigned size_class;
} cvy_slab;

/* The slabs that one slot, or one host thread's buffer, has drawn. One thread uses it at a time. */
typedef struct cvy_arena {
    _Alignas(CVY_CACHE_LINE) cvy_slab *spares; /* the slabs that have room left, and no writer */
    cvy_slab *drawn;
    /* Null, or the descriptors that the recorder has found sound. This lies in one of the slabs, so it is
     * forgotten with the commands, when descriptors may go too. */
    struct cvy_sound_types *sound_types;
} cvy_arena;

enum {
    CVY_SIZE_CLASSES = sizeof(size_t) > 4 ? 24 : 16
};

typedef struct cvy_slabs {
    const cvy_allocator *allocator;
    cvy_mutex lock; /* guards the rest */
    cvy_slab *free[CVY_SIZE_CLASSES];
    uint32_t grown; /* a bit for each size that ran out since the last cvy_slabs_stock */
} cvy_slabs;

/* Returns a slab with at least `size` unused bytes, or null on failure. The slab is the caller's alone
 * until the caller puts it back. */
cvy_slab *cvy_arena_take(cvy_arena *arena, cvy_slabs *slabs, size_t size);
void cvy_arena_put_back(cvy_arena *arena, cvy_slab *slab);

/* Hands all of one arena's slabs to another, which must not write in them. */
void cvy_arena_transfer(cvy_arena *to, cvy_arena *from);

/* Frees all of the arena's slabs for reuse. */
void cvy_arena_recycle(cvy_arena *arena, cvy_slabs *slabs);

/* How work falls to workers varies from frame to frame, and so does the number of part-filled slabs. If the
 * slabs ran out, this allocates enough for the worst case, as far as memory allows. */
void cvy_slabs_stock(cvy_slabs *slabs, size_t workers);

/* Gives the free slabs back to the allocator. */
void cvy_slabs_trim(cvy_slabs *slabs);

#endif
