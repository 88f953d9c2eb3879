/* Slabs come in sizes that double, each with a free list. */
#include "commands/slabs.h"

enum {
    SMALLEST_SLAB = 32768,
    LEAST_USEFUL_ROOM = 512,
    STOCKED_CLASSES = 6, /* larger slabs cost too much to keep in reserve */
    OPEN_PER_WORKER = 3, /* commands, an emitter and scratch */
};

static size_t class_bytes(unsigned size_class)
{
    return (size_t)SMALLEST_SLAB << size_class;
}

static cvy_slab *allocate_slab(const cvy_slabs *slabs, unsigned size_class)
{
    cvy_slab *slab = cvy_allocate(slabs->allocator, class_bytes(size_class), CVY_CACHE_LINE);
    if (slab) {
        *slab = (cvy_slab){.size_class = size_class};
    }
    return slab;
}

static void shelve_slab(cvy_slabs *slabs, cvy_slab *slab)
{
    slab->next = slabs->free[slab->size_class];
    slabs->free[slab->size_class] = slab;
}

static cvy_slab *draw_slab(cvy_slabs *slabs, size_t size)
{
    unsigned size_class = 0;
    while (class_bytes(size_class) - CVY_CACHE_LINE < size) {
        if (++size_class == CVY_SIZE_CLASSES) {
            return NULL;
        }
    }
    cvy_mutex_lock(&slabs->lock);
    cvy_slab *slab = slabs->free[size_class];
    if (slab) {
        slabs->free[size_class] = slab->next;
    } else {
        slabs->grown |= 1U << size_class;
    }
    cvy_mutex_unlock(&slabs->lock);
    slab = slab ? slab : allocate_slab(slabs, size_class);
    if (slab) {
        slab->cursor = (char *)slab + CVY_CACHE_LINE;
        slab->limit = (char *)slab + class_bytes(size_class);
    }
    return slab;
}

cvy_slab *cvy_arena_take(cvy_arena *arena, cvy_slabs *slabs, size_t size)
{
    /* Only the first few spares are tried: large records can leave many that are too full for the next. */
    cvy_slab **link = &arena->spares;
    for (int tries = 0; *link && tries < 8; tries++, link = &(*link)->next) {
        cvy_slab *slab = *link;
        if ((size_t)(slab->limit - slab->cursor) >= size) {
            *link = slab->next;
            return slab;
        }
    }
    cvy_slab *slab = draw_slab(slabs, size);
    if (slab) {
        slab->next_drawn = arena->drawn;
        arena->drawn = slab;
    }
    return slab;
}

void cvy_arena_put_back(cvy_arena *arena, cvy_slab *slab)
{
    if (slab->limit - slab->cursor >= LEAST_USEFUL_ROOM) {
        slab->next = arena->spares;
        arena->spares = slab;
    }
}

void cvy_arena_transfer(cvy_arena *to, cvy_arena *from)
{
    while (from->drawn) {
        cvy_slab *slab = from->drawn;
        from->drawn = slab->next_drawn;
        slab->next_drawn = to->drawn;
        to->drawn = slab;
    }
    *from = (cvy_arena){0};
}

void cvy_arena_recycle(cvy_arena *arena, cvy_slabs *slabs)
{
    if (!arena->drawn) {
        return;
    }
    cvy_mutex_lock(&slabs->lock);
    for (cvy_slab *slab = arena->drawn; slab; slab = slab->next_drawn) {
        shelve_slab(slabs, slab);
    }
    cvy_mutex_unlock(&slabs->lock);
    *arena = (cvy_arena){0};
}

void cvy_slabs_stock(cvy_slabs *slabs, size_t workers)
{
    cvy_mutex_lock(&slabs->lock);
    for (unsigned size_class = 0; slabs->grown && size_class < STOCKED_CLASSES; size_class++) {
        size_t wanted = size_class ? workers - 1 : OPEN_PER_WORKER * workers;
        for (size_t i = 0; (slabs->grown >> size_class & 1) && i < wanted; i++) {
            cvy_slab *slab = allocate_slab(slabs, size_class);
            if (!slab) {
                break;
            }
            shelve_slab(slabs, slab);
        }
    }
    slabs->grown = 0;
    cvy_mutex_unlock(&slabs->lock);
}

void cvy_slabs_trim(cvy_slabs *slabs)
{
    cvy_mutex_lock(&slabs->lock);
    for (unsigned size_class = 0; size_class < CVY_SIZE_CLASSES; size_class++) {
        while (slabs->free[size_class]) {
            cvy_slab *slab = slabs->free[size_class];
            slabs->free[size_class] = slab->next;
            cvy_release(slabs->allocator, slab, class_bytes(size_class), CVY_CACHE_LINE);
        }
    }
    cvy_mutex_unlock(&slabs->lock);
}
