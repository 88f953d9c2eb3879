/* Chooses between the user's allocator, libc's heap and a mapping. The choice follows from a block's size and
 * alignment alone, so blocks need no header. */
#include "base/memory.h"

#include "base/os.h"

#include <string.h>

/* No allocator sees a size beyond this, so rounding one up cannot overflow. */
#define LARGEST_BLOCK (SIZE_MAX / 2)

/* WebAssembly has no pages to map. Emscripten's mmap stands on malloc, and cannot unmap a part. */
#ifdef __wasm__
#define SMALLEST_MAPPED_BLOCK SIZE_MAX
#else
#define SMALLEST_MAPPED_BLOCK (CVY_HUGE_PAGE / 2)
#endif

CVY_THREAD_LOCAL uint64_t cvy_bytes_on_thread;

/* The length of the block's mapping, or zero if it has none. A mapping is at least half used. */
static size_t mapping_length(const cvy_allocator *allocator, size_t size, size_t alignment)
{
    if (allocator->allocate || size < SMALLEST_MAPPED_BLOCK || size > LARGEST_BLOCK ||
        alignment > CVY_HUGE_PAGE)
        return 0;
    return cvy_round_up(size, CVY_HUGE_PAGE);
}

void *cvy_allocate(const cvy_allocator *allocator, size_t size, size_t alignment)
{
    if (size > LARGEST_BLOCK)
        return NULL;
    size_t length = mapping_length(allocator, size, alignment);
    void *memory = allocator->allocate ? allocator->allocate(size, alignment, allocator->context)
                   : length            ? cvy_os_map(length)
                                       : cvy_os_allocate(size, alignment);
    if (memory)
        cvy_bytes_on_thread += length ? length : size;
    return memory;
}

void *cvy_allocate_zeroed(const cvy_allocator *allocator, size_t size, size_t alignment)
{
    void *memory = cvy_allocate(allocator, size, alignment);
    if (memory && !mapping_length(allocator, size, alignment))
        memset(memory, 0, size);
    return memory;
}

void *cvy_reallocate(const cvy_allocator *allocator, void *memory, size_t old_size, size_t new_size,
                     size_t keep, size_t alignment)
{
    if (!memory)
        return cvy_allocate(allocator, new_size, alignment);
    size_t old_length = mapping_length(allocator, old_size, alignment);
    size_t new_length = mapping_length(allocator, new_size, alignment);
    if (old_length && new_length) {
        void *remapped = old_length == new_length ? memory : cvy_os_remap(memory, old_length, new_length);
        if (remapped) {
            cvy_bytes_on_thread += (uint64_t)new_length - old_length;
            return remapped;
        }
    }
    void *copy = cvy_allocate(allocator, new_size, alignment);
    if (!copy)
        return NULL;
    memcpy(copy, memory, CVY_MIN(keep, new_size));
    cvy_release(allocator, memory, old_size, alignment);
    return copy;
}

bool cvy_shrink(const cvy_allocator *allocator, void **memory, size_t old_size, size_t new_size,
                size_t alignment)
{
    if (new_size >= old_size)
        return false;
    void *shrunk =
        new_size ? cvy_reallocate(allocator, *memory, old_size, new_size, new_size, alignment) : NULL;
    if (new_size && !shrunk)
        return false;
    if (!new_size)
        cvy_release(allocator, *memory, old_size, alignment);
    *memory = shrunk;
    return true;
}

void cvy_release(const cvy_allocator *allocator, void *memory, size_t size, size_t alignment)
{
    if (!memory)
        return;
    size_t length = mapping_length(allocator, size, alignment);
    cvy_bytes_on_thread -= length ? length : size;
    if (allocator->allocate)
        allocator->release(memory, size, alignment, allocator->context);
    else if (length)
        cvy_os_unmap(memory, length);
    else
        cvy_os_release(memory);
}

char *cvy_text_copy(const cvy_allocator *allocator, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = cvy_allocate(allocator, size, 1);
    if (copy)
        memcpy(copy, text, size);
    return copy;
}

void cvy_text_release(const cvy_allocator *allocator, char *text)
{
    if (text)
        cvy_release(allocator, text, strlen(text) + 1, 1);
}
