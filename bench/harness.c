/* The small services that harness.h offers to every side. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    HUGE_PAGE = 2 << 20
};

void bench_fail(const char *what)
{
    fprintf(stderr, "\nbench: failed: %s\n", what);
    _Exit(1);
}

void bench_end_on_error(cvy_result code, const char *message, void *context)
{
    (void)code;
    (void)context;
    bench_fail(message);
}

void *bench_array(size_t count, size_t size)
{
    const size_t bytes = (count * size / HUGE_PAGE + 1) * HUGE_PAGE;
    void *array = aligned_alloc(HUGE_PAGE, bytes);
    bench_require(array, "allocating an array");
    madvise(array, bytes, MADV_HUGEPAGE);
    return memset(array, 0, count * size);
}

void bench_release(void *array)
{
    free(array);
}

uint64_t bench_hash(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const char *)bytes + at, sizeof word);
        else
            memcpy(&word, (const char *)bytes + at, size - at);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash;
}

double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}
