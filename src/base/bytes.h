/* Copies of a few bytes, whose size is known only at run time. */
#ifndef COVEY_BASE_BYTES_H
#define COVEY_BASE_BYTES_H

#include "base/compiler.h"

#include <string.h>

/* Like memcpy, but the sizes of most components take no call. If `from` is null, it writes zeros. */
CVY_INLINE void cvy_bytes_copy(void *to, const void *from, size_t size)
{
    static const char zeros[16];
    const char *source = from ? from : zeros;
    if (size == 12) {
        memcpy(to, source, 12);
    } else if (size == 4) {
        memcpy(to, source, 4);
    } else if (size == 8) {
        memcpy(to, source, 8);
    } else if (size == 16) {
        memcpy(to, source, 16);
    } else if (from && size > 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy((char *)to + size - 16, source + size - 16, 16);
    } else if (from) {
        memcpy(to, from, size);
    } else {
        memset(to, 0, size);
    }
}

/* Writes `count` copies of the `size` bytes at `from`, or zeros if that is null. */
void cvy_bytes_repeat(void *to, const void *from, size_t size, size_t count);

#endif
