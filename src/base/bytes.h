/* Copies of a few bytes, whose size is known only at run time. */
#ifndef COVEY_BASE_BYTES_H
#define COVEY_BASE_BYTES_H

#include "base/compiler.h"

#include <string.h>

/* Copies between `piece` and twice that many bytes, as a first and a last piece that may overlap. */
CVY_INLINE void cvy_bytes_move_ends(void *to, const void *from, size_t size, size_t piece)
{
    char first[32];
    char last[32];
    memcpy(first, from, piece);
    memcpy(last, (const char *)from + size - piece, piece);
    memcpy(to, first, piece);
    memcpy((char *)to + size - piece, last, piece);
}

/* Like memmove, but the sizes of most components take no call. */
CVY_INLINE void cvy_bytes_move(void *to, const void *from, size_t size)
{
    if (size - 8 <= 8) {
        cvy_bytes_move_ends(to, from, size, 8);
    } else if (size - 4 < 4) {
        cvy_bytes_move_ends(to, from, size, 4);
    } else if (size - 16 <= 16) {
        cvy_bytes_move_ends(to, from, size, 16);
    } else if (size - 32 <= 32) {
        cvy_bytes_move_ends(to, from, size, 32);
    } else {
        memmove(to, from, size);
    }
}

/* The same, but it writes zeros if `from` is null. */
CVY_INLINE void cvy_bytes_copy(void *to, const void *from, size_t size)
{
    static const char zeros[64];
    if (CVY_LIKELY(from || size <= sizeof zeros)) {
        cvy_bytes_move(to, from ? from : zeros, size);
    } else {
        memset(to, 0, size);
    }
}

/* Writes `count` copies of the `size` bytes at `from`, or zeros if that is null. */
void cvy_bytes_repeat(void *to, const void *from, size_t size, size_t count);

#endif
