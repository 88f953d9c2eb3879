/* Array growth, and heapsort. */
#include "base/array.h"

#include <string.h>

bool cvy_vector_grow(const cvy_allocator *allocator, void *items, size_t *capacity, size_t count,
                     size_t needed, size_t item_size)
{
    if (needed > SIZE_MAX / 4 / item_size) {
        return false;
    }
    size_t grown = CVY_MAX(needed, 2 * *capacity);
    void *memory = NULL;
    memcpy(&memory, items, sizeof memory);
    memory = cvy_reallocate(allocator, memory, *capacity * item_size, grown * item_size,
                            CVY_MIN(count, *capacity) * item_size, CVY_VECTOR_ALIGNMENT);
    if (!memory) {
        return false;
    }
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}

void cvy_vector_shrink(const cvy_allocator *allocator, void *items, size_t *capacity, size_t count,
                       size_t item_size)
{
    void *memory = NULL;
    memcpy(&memory, items, sizeof memory);
    if (cvy_shrink(allocator, &memory, *capacity * item_size, count * item_size, CVY_VECTOR_ALIGNMENT)) {
        memcpy(items, &memory, sizeof memory);
        *capacity = count;
    }
}

static void swap_items(char *a, char *b, size_t size)
{
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), a += sizeof(uint64_t), b += sizeof(uint64_t)) {
        uint64_t held = 0;
        memcpy(&held, a, sizeof held);
        memcpy(a, b, sizeof held);
        memcpy(b, &held, sizeof held);
    }
    for (size_t i = 0; i < size; i++) {
        char held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

static void sift_down(char *items, size_t at, size_t count, size_t size,
                      bool (*less)(const void *a, const void *b))
{
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && less(items + child * size, items + (child + 1) * size);
        if (!less(items + at * size, items + child * size)) {
            return;
        }
        swap_items(items + at * size, items + child * size, size);
    }
}

void cvy_sort(void *items, size_t count, size_t item_size, bool (*less)(const void *a, const void *b))
{
    char *bytes = items;
    for (size_t at = count / 2; at-- > 0;) {
        sift_down(bytes, at, count, item_size, less);
    }
    while (count-- > 1) {
        swap_items(bytes, bytes + count * item_size, item_size);
        sift_down(bytes, 0, count, item_size, less);
    }
}
