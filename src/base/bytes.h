/* Copies of a few bytes, whose size is known only at run time. */
#ifndef COVEY_BASE_BYTES_H
#define COVEY_BASE_BYTES_H

#include "base/compiler.h"

#include <string.h>

/* Copies between `piece` and twice that many bytes, as a first and a last piece that may overlap. */
CVY_INLINE void cvy_bytes_move_ends(void *to, const void *from, size_t size, size_t piece)
{
    char first[16];
    char last[16];
    memcpy(first, from, piece);
    memcpy(last, (const char *)from + size - piece, piece);
    memcpy(to, first, piece);
    memcpy((char *)to + size - piece, last, piece);
}

/* Like memcpy, but the sizes of most components take no call, and the two addresses may be equal. */
CVY_INLINE void cvy_bytes_move(void *to, const void *from, size_t size)
{
    /* Three floats are the commonest value. A load that overlapped the user's stores of them would stall. */
    if (size == 12) {
        cvy_bytes_move_ends(to, from, 8, 8);
        cvy_bytes_move_ends((char *)to + 8, (const char *)from + 8, 4, 4);
    } else if (size - 8 <= 8) {
        cvy_bytes_move_ends(to, from, size, 8);
    } else if (size - 4 < 4) {
        cvy_bytes_move_ends(to, from, size, 4);
    } else if (size - 16 <= 16) {
        cvy_bytes_move_ends(to, from, size, 16);
    } else if (size - 32 <= 32) {
        cvy_bytes_move_ends(to, from, 32, 16);
        cvy_bytes_move_ends((char *)to + size - 32, (const char *)from + size - 32, 32, 16);
    } else {
        memmove(to, from, size);
    }
}

/* Copies `middle` to `to`, and then `from` to `middle`, with one choice by size. Any two may be the same. */
CVY_INLINE void cvy_bytes_shift(void *to, void *middle, const void *from, size_t size)
{
    if (size == 12) {
        cvy_bytes_move(to, middle, 12);
        cvy_bytes_move(middle, from, 12);
    } else {
        cvy_bytes_move(to, middle, size);
        cvy_bytes_move(middle, from, size);
    }
}

/* Like cvy_bytes_move, but it writes zeros if `from` is null. */
CVY_INLINE void cvy_bytes_copy(void *to, const void *from, size_t size)
{
    static const char zeros[64];
    if (CVY_LIKELY(from)) {
        cvy_bytes_move(to, from, size);
    } else if (size <= sizeof zeros) {
        cvy_bytes_move(to, zeros, size);
    } else {
        memset(to, 0, size);
    }
}

/* Writes `count` copies of the `size` bytes at `from`, or zeros if that is null. */
void cvy_bytes_repeat(void *to, const void *from, size_t size, size_t count);

#endif
