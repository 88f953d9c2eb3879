/* Gets memory from libc's heap and from the kernel. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/compiler.h"
#include "base/os.h"

#include <stdlib.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <malloc.h>
#include <windows.h>
#else
#include <sys/mman.h>
#endif

/* From `memory` to the next huge page. */
static size_t huge_page_gap(const void *memory)
{
    return cvy_round_up((uintptr_t)memory, CVY_HUGE_PAGE) - (uintptr_t)memory;
}

#ifdef _WIN32

void *cvy_os_allocate(size_t size, size_t alignment)
{
    return _aligned_malloc(size, alignment);
}

void cvy_os_release(void *memory)
{
    _aligned_free(memory);
}

/* A reservation cannot be trimmed, so its ends stay reserved, at no cost in memory. */
void *cvy_os_map(size_t size)
{
    char *reserved = VirtualAlloc(NULL, size + CVY_HUGE_PAGE, MEM_RESERVE, PAGE_NOACCESS);
    if (!reserved)
        return NULL;
    void *memory = VirtualAlloc(reserved + huge_page_gap(reserved), size, MEM_COMMIT, PAGE_READWRITE);
    if (!memory)
        VirtualFree(reserved, 0, MEM_RELEASE);
    return memory;
}

void cvy_os_unmap(void *memory, size_t size)
{
    (void)size;
    MEMORY_BASIC_INFORMATION region;
    if (VirtualQuery(memory, &region, sizeof region))
        VirtualFree(region.AllocationBase, 0, MEM_RELEASE);
}

#else

void *cvy_os_allocate(size_t size, size_t alignment)
{
    if (alignment <= _Alignof(max_align_t) && alignment <= size)
        return malloc(size);
    void *memory = NULL;
    return posix_memalign(&memory, CVY_MAX(alignment, sizeof memory), size) == 0 ? memory : NULL;
}

void cvy_os_release(void *memory)
{
    free(memory);
}

void *cvy_os_map(size_t size)
{
    char *reserved = mmap(NULL, size + CVY_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (reserved == MAP_FAILED)
        return NULL;
    size_t gap = huge_page_gap(reserved);
    char *memory = reserved + gap;
    if (gap)
        munmap(reserved, gap);
    munmap(memory + size, CVY_HUGE_PAGE - gap);
#ifdef CVY_OS_LINUX
    madvise(memory, size, MADV_HUGEPAGE); /* only advice: small pages work as well */
#endif
    return memory;
}

void cvy_os_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

#endif

void *cvy_os_remap(void *memory, size_t old_size, size_t new_size)
{
#ifdef CVY_OS_LINUX
    if (new_size < old_size)
        return munmap((char *)memory + new_size, old_size - new_size) == 0 ? memory : NULL;
    /* Moving onto a fresh mapping keeps the alignment. It also makes ThreadSanitizer, which sees mmap but not
     * mremap, forget the earlier users of these addresses. */
    void *target = cvy_os_map(new_size);
    if (!target)
        return NULL;
    /* The kernel unmaps `target` before its last checks, so after a failure the addresses may be another
     * thread's, and are left alone. They hold no pages. */
    void *moved = mremap(memory, old_size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, target);
    return moved == MAP_FAILED ? NULL : moved;
#else
    (void)memory;
    (void)old_size;
    (void)new_size;
    return NULL;
#endif
}
