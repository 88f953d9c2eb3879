/* Lets a test fail mappings. One source file of a program that links with `mapping_wraps` includes this, and
 * defines mapping_fails. */
#ifndef COVEY_TESTS_MAPPINGS_H
#define COVEY_TESTS_MAPPINGS_H

#include <stdbool.h>
#include <sys/mman.h>

static bool mapping_fails(void);

/* glibc turns mmap into mmap64 when files have 64-bit offsets. Growing a mapping starts with a new one. */
#define WRAP_MAPPING(name)                                                                                   \
    void *__real_##name(void *address, size_t size, int protection, int flags, int file, off_t offset)       \
        __attribute__((weak));                                                                               \
    void *__wrap_##name(void *address, size_t size, int protection, int flags, int file, off_t offset)       \
    {                                                                                                        \
        return mapping_fails() ? MAP_FAILED : __real_##name(address, size, protection, flags, file, offset); \
    }
WRAP_MAPPING(mmap)
WRAP_MAPPING(mmap64)

#endif
