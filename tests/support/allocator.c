/* The counting allocator. A header in front of each block remembers what was asked for. */
#include "support/allocator.h"

#include "support/check.h"

#include <stdlib.h>
#include <string.h>

/* Larger blocks get garbage in their start alone, so that big worlds stay quick. */
#define MOST_GARBAGE ((size_t)1 << 16)

typedef struct block_header {
    void *start;
    size_t size, alignment;
} block_header;

static size_t count_up(atomic_size_t *counter, size_t amount)
{
    return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed) + amount;
}

static void *counted_allocate(size_t size, size_t alignment, void *context)
{
    counting_allocator *counter = context;
    const size_t call = count_up(&counter->calls, 1);
    if (!CHECK(size > 0 && alignment > 0 && (alignment & (alignment - 1)) == 0)) {
        return NULL;
    }
    const bool refused = call >= atomic_load_explicit(&counter->fail_first, memory_order_relaxed) &&
                         call <= atomic_load_explicit(&counter->fail_last, memory_order_relaxed);
    char *start = refused || size > SIZE_MAX / 2 ? NULL : malloc(sizeof(block_header) + 2 * alignment + size);
    if (!start) {
        count_up(&counter->refusals, 1);
        return NULL;
    }
    /* An odd multiple of the alignment. */
    char *block = start + sizeof(block_header);
    block += (alignment - (uintptr_t)block) & (2 * alignment - 1);
    memcpy(block - sizeof(block_header), &(block_header){start, size, alignment}, sizeof(block_header));
    memset(block, 0xa5, size < MOST_GARBAGE ? size : MOST_GARBAGE);
    count_up(&counter->live_blocks, 1);
    count_up(&counter->live_bytes, size);
    return block;
}

static void counted_release(void *memory, size_t size, size_t alignment, void *context)
{
    counting_allocator *counter = context;
    if (!CHECK(memory)) {
        return;
    }
    block_header header;
    memcpy(&header, (char *)memory - sizeof header, sizeof header);
    CHECK(size == header.size);
    CHECK(alignment == header.alignment);
    count_up(&counter->releases, 1);
    atomic_fetch_sub_explicit(&counter->live_blocks, 1, memory_order_relaxed);
    atomic_fetch_sub_explicit(&counter->live_bytes, header.size, memory_order_relaxed);
    free(header.start);
}

void counting_allocator_init(counting_allocator *counter)
{
    *counter = (counting_allocator){.allocator = {counted_allocate, counted_release, counter}};
}

void counting_allocator_fail_nth(counting_allocator *counter, size_t nth)
{
    counter->fail_first = counter->calls + nth;
    counter->fail_last = nth ? counter->fail_first : 0;
}

void counting_allocator_fail_from(counting_allocator *counter, size_t nth)
{
    counter->fail_first = counter->calls + nth;
    counter->fail_last = nth ? SIZE_MAX : 0;
}
