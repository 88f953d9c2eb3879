/* An array that has memory only for the pages of it that were asked for. Its items start zeroed, and never
 * move. A zeroed array is empty. Every call on one array gives the same item size. */
#ifndef COVEY_BASE_PAGES_H
#define COVEY_BASE_PAGES_H

#include "base/array.h"

#define CVY_PAGE_ITEMS ((size_t)512)

typedef CVY_VECTOR(char *) cvy_pages;

/* Null if the item's page has no memory. */
static inline void *cvy_pages_find(const cvy_pages *pages, size_t index, size_t item_size)
{
    char *page = index / CVY_PAGE_ITEMS < pages->count ? pages->items[index / CVY_PAGE_ITEMS] : NULL;
    return page ? page + index % CVY_PAGE_ITEMS * item_size : NULL;
}

void *cvy_pages_add(const cvy_allocator *allocator, cvy_pages *pages, size_t index, size_t item_size);

/* Finds the item, and makes its page if need be. Null if memory runs out. */
static inline void *cvy_pages_keep(const cvy_allocator *allocator, cvy_pages *pages, size_t index,
                                   size_t item_size)
{
    void *item = cvy_pages_find(pages, index, item_size);
    return CVY_LIKELY(item) ? item : cvy_pages_add(allocator, pages, index, item_size);
}

/* Frees the pages that hold only zeros, or else all of them. */
void cvy_pages_free(const cvy_allocator *allocator, cvy_pages *pages, size_t item_size, bool only_zeros);

#endif
