/* Makes and frees the pages of an array. */
#include "base/pages.h"

void *cvy_pages_add(const cvy_allocator *allocator, cvy_pages *pages, size_t index, size_t item_size)
{
    if (!CVY_EXTEND(allocator, pages, index / CVY_PAGE_ITEMS + 1)) {
        return NULL;
    }
    pages->items[index / CVY_PAGE_ITEMS] =
        cvy_allocate_zeroed(allocator, CVY_PAGE_ITEMS * item_size, CVY_VECTOR_ALIGNMENT);
    return cvy_pages_find(pages, index, item_size);
}

void cvy_pages_free(const cvy_allocator *allocator, cvy_pages *pages, size_t item_size, bool only_zeros)
{
    const size_t size = CVY_PAGE_ITEMS * item_size;
    size_t used = 0;
    for (size_t i = 0; i < pages->count; i++) {
        char *page = pages->items[i];
        if (page && only_zeros && (page[0] || memcmp(page, page + 1, size - 1) != 0)) {
            used = i + 1;
        } else {
            cvy_release(allocator, page, size, CVY_VECTOR_ALIGNMENT);
            pages->items[i] = NULL;
        }
    }
    pages->count = used;
    if (!used) {
        CVY_FREE(allocator, pages);
    }
}
