/* Growable arrays, and a sort that needs no memory. A zeroed array is empty. */
#ifndef COVEY_BASE_ARRAY_H
#define COVEY_BASE_ARRAY_H

#include "base/compiler.h"
#include "base/memory.h"

#include <string.h>

#define CVY_VECTOR(type)                                                                                     \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

#define CVY_VECTOR_ALIGNMENT 16

/* Makes room for `needed` items in all, keeping the first `count`. False if memory runs out. */
#define CVY_RESERVE(allocator, vector, needed)                                                               \
    ((needed) <= (vector)->capacity || cvy_vector_grow(allocator, &(vector)->items, &(vector)->capacity,     \
                                                       (vector)->count, needed, sizeof((vector)->items[0])))

#define CVY_PUSH(allocator, vector, ...)                                                                     \
    (CVY_RESERVE(allocator, vector, (vector)->count + 1) &&                                                  \
     ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, true))

/* Makes the array at least `needed` items long. The new items are zeroed. False if memory runs out. */
#define CVY_EXTEND(allocator, vector, needed)                                                                \
    ((needed) <= (vector)->count || (CVY_RESERVE(allocator, vector, needed) &&                               \
                                     (memset((void *)((vector)->items + (vector)->count), 0,                 \
                                             ((needed) - (vector)->count) * sizeof((vector)->items[0])),     \
                                      (vector)->count = (needed), true)))

/* Frees the items, and leaves the array empty. */
#define CVY_FREE(allocator, vector)                                                                          \
    (cvy_release(allocator, (void *)(vector)->items, (vector)->capacity * sizeof((vector)->items[0]),        \
                 CVY_VECTOR_ALIGNMENT),                                                                      \
     (vector)->items = NULL, (vector)->count = 0, (void)((vector)->capacity = 0))

/* Frees the room beyond the items. If memory runs out, the array stays as it is. */
#define CVY_SHRINK(allocator, vector)                                                                        \
    cvy_vector_shrink(allocator, &(vector)->items, &(vector)->capacity, (vector)->count,                     \
                      sizeof((vector)->items[0]))

/* In these two, `items` is the address of the array's pointer. */
bool cvy_vector_grow(const cvy_allocator *allocator, void *items, size_t *capacity, size_t count,
                     size_t needed, size_t item_size);
void cvy_vector_shrink(const cvy_allocator *allocator, void *items, size_t *capacity, size_t count,
                       size_t item_size);

/* Not stable. qsort may allocate behind the user's allocator; this does not. */
void cvy_sort(void *items, size_t count, size_t item_size, bool (*less)(const void *a, const void *b));

#endif
