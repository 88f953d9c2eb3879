/* All of the library's memory comes through here. A zeroed allocator stands for the default one, which takes
 * small blocks from libc and maps large ones with huge pages. */
#ifndef COVEY_BASE_MEMORY_H
#define COVEY_BASE_MEMORY_H

#include <covey/base.h>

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
