/* Blocks come in sizes that double, each with a free list. */
#include "commands/blocks.h"

enum {
    SMALLEST_BLOCK = 32768,
    LEAST_USEFUL_ROOM = 512,
    STOCKED_CLASSES = 6, /* larger blocks cost too much to keep in reserve */
    OPEN_PER_WORKER = 3, /* commands, an emitter and scratch */
};

static size_t class_bytes(unsigned size_class)
{
    return (size_t)SMALLEST_BLOCK << size_class;
}

static cvy_block *allocate_block(const cvy_blocks *blocks, unsigned size_class)
{
    cvy_block *block = cvy_allocate(blocks->allocator, class_bytes(size_class), CVY_CACHE_LINE);
    if (block) {
        *block = (cvy_block){.size_class = size_class};
    }
    return block;
}

static void shelve_block(cvy_blocks *blocks, cvy_block *block)
{
    block->next = blocks->free[block->size_class];
    blocks->free[block->size_class] = block;
}

static cvy_block *draw_block(cvy_blocks *blocks, size_t size)
{
    unsigned size_class = 0;
    while (class_bytes(size_class) - CVY_CACHE_LINE < size) {
        if (++size_class == CVY_SIZE_CLASSES) {
            return NULL;
        }
    }
    pthread_mutex_lock(&blocks->lock);
    cvy_block *block = blocks->free[size_class];
    if (block) {
        blocks->free[size_class] = block->next;
    } else {
        blocks->grown |= 1U << size_class;
    }
    pthread_mutex_unlock(&blocks->lock);
    block = block ? block : allocate_block(blocks, size_class);
    if (block) {
        block->cursor = (char *)block + CVY_CACHE_LINE;
        block->limit = (char *)block + class_bytes(size_class);
    }
    return block;
}

cvy_block *cvy_arena_take(cvy_arena *arena, cvy_blocks *blocks, size_t size)
{
    /* Only the first few spares are tried: large records can leave many that are too full for the next. */
    cvy_block **link = &arena->spares;
    for (int tries = 0; *link && tries < 8; tries++, link = &(*link)->next) {
        cvy_block *block = *link;
        if ((size_t)(block->limit - block->cursor) >= size) {
            *link = block->next;
            return block;
        }
    }
    cvy_block *block = draw_block(blocks, size);
    if (block) {
        block->next_drawn = arena->drawn;
        arena->drawn = block;
    }
    return block;
}

void cvy_arena_put_back(cvy_arena *arena, cvy_block *block)
{
    if (block->limit - block->cursor >= LEAST_USEFUL_ROOM) {
        block->next = arena->spares;
        arena->spares = block;
    }
}

void cvy_arena_transfer(cvy_arena *to, cvy_arena *from)
{
    while (from->drawn) {
        cvy_block *block = from->drawn;
        from->drawn = block->next_drawn;
        block->next_drawn = to->drawn;
        to->drawn = block;
    }
    *from = (cvy_arena){0};
}

void cvy_arena_recycle(cvy_arena *arena, cvy_blocks *blocks)
{
    if (!arena->drawn) {
        return;
    }
    pthread_mutex_lock(&blocks->lock);
    for (cvy_block *block = arena->drawn; block; block = block->next_drawn) {
        shelve_block(blocks, block);
    }
    pthread_mutex_unlock(&blocks->lock);
    *arena = (cvy_arena){0};
}

void cvy_blocks_stock(cvy_blocks *blocks, size_t workers)
{
    pthread_mutex_lock(&blocks->lock);
    for (unsigned size_class = 0; blocks->grown && size_class < STOCKED_CLASSES; size_class++) {
        size_t wanted = size_class ? workers - 1 : OPEN_PER_WORKER * workers;
        for (size_t i = 0; (blocks->grown >> size_class & 1) && i < wanted; i++) {
            cvy_block *block = allocate_block(blocks, size_class);
            if (!block) {
                break;
            }
            shelve_block(blocks, block);
        }
    }
    blocks->grown = 0;
    pthread_mutex_unlock(&blocks->lock);
}

void cvy_blocks_trim(cvy_blocks *blocks)
{
    pthread_mutex_lock(&blocks->lock);
    for (unsigned size_class = 0; size_class < CVY_SIZE_CLASSES; size_class++) {
        while (blocks->free[size_class]) {
            cvy_block *block = blocks->free[size_class];
            blocks->free[size_class] = block->next;
            cvy_release(blocks->allocator, block, class_bytes(size_class), CVY_CACHE_LINE);
        }
    }
    pthread_mutex_unlock(&blocks->lock);
}
