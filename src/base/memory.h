/* All of the library's memory comes through here. A zeroed allocator stands for the default one, which takes
 * small blocks from libc and maps large ones with huge pages. */
#ifndef COVEY_BASE_MEMORY_H
#define COVEY_BASE_MEMORY_H

#include "base/compiler.h"

#include <covey/base.h>

/* The bytes that this thread has allocated, less those that it has released. It wraps around, so only the
 * difference of two readings has a meaning. */
extern CVY_THREAD_LOCAL uint64_t cvy_bytes_on_thread;

/* The size of `count` items that follow `head` bytes. Covey's limits keep that within 64 bits. Where size_t
 * is narrower, a size that would wrap around becomes one that every allocation refuses. */
CVY_INLINE size_t cvy_block_bytes(size_t head, size_t count, size_t item_size)
{
    const uint64_t bytes = head + (uint64_t)count * item_size;
    return (size_t)(sizeof(size_t) < sizeof bytes ? CVY_MIN(bytes, SIZE_MAX / 2 + 1) : bytes);
}

/* Null on failure. `size` is not zero. */
void *cvy_allocate(const cvy_allocator *allocator, size_t size, size_t alignment);
void *cvy_allocate_zeroed(const cvy_allocator *allocator, size_t size, size_t alignment);

/* Grows or shrinks a block, which may be null, keeping its first `keep` bytes. On failure returns null and
 * leaves the block as it was. */
void *cvy_reallocate(const cvy_allocator *allocator, void *memory, size_t old_size, size_t new_size,
                     size_t keep, size_t alignment);

/* Shrinks `*memory` to its first `new_size` bytes; to null if that is zero. False if it stays as it was. */
bool cvy_shrink(const cvy_allocator *allocator, void **memory, size_t old_size, size_t new_size,
                size_t alignment);

/* `memory` may be null. */
void cvy_release(const cvy_allocator *allocator, void *memory, size_t size, size_t alignment);

#define CVY_NEW(allocator, type) ((type *)cvy_allocate_zeroed(allocator, sizeof(type), _Alignof(type)))
#define CVY_DELETE(allocator, type, pointer) cvy_release(allocator, pointer, sizeof(type), _Alignof(type))

char *cvy_text_copy(const cvy_allocator *allocator, const char *text);
void cvy_text_release(const cvy_allocator *allocator, char *text);

#endif
