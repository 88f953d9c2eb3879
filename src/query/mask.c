/* Counts and lists the rows of a mask. Which rows pass is often random, so this works on whole bytes and
 * words.
 */
#include "query/mask.h"

#include "base/lanes.h"

#include <string.h>

#define CVY_TIMES_4(item, at) item(at), item((at) + 1), item((at) + 2), item((at) + 3)
#define CVY_TIMES_16(item, at)                                                                               \
    CVY_TIMES_4(item, at), CVY_TIMES_4(item, (at) + 4), CVY_TIMES_4(item, (at) + 8),                         \
        CVY_TIMES_4(item, (at) + 12)
#define CVY_TIMES_64(item, at)                                                                               \
    CVY_TIMES_16(item, at), CVY_TIMES_16(item, (at) + 16), CVY_TIMES_16(item, (at) + 32),                    \
        CVY_TIMES_16(item, (at) + 48)
#define CVY_TIMES_256(item, at)                                                                              \
    CVY_TIMES_64(item, at), CVY_TIMES_64(item, (at) + 64), CVY_TIMES_64(item, (at) + 128),                   \
        CVY_TIMES_64(item, (at) + 192)

#define CVY_ALL_ONES(at) UINT64_MAX
const cvy_mask cvy_full_mask = {{CVY_TIMES_16(CVY_ALL_ONES, 0)}};

#define CVY_ITSELF(at) (at)
const uint16_t cvy_consecutive_rows[CVY_CHUNK_ROWS] = {
    CVY_TIMES_256(CVY_ITSELF, 0), CVY_TIMES_256(CVY_ITSELF, 256), CVY_TIMES_256(CVY_ITSELF, 512),
    CVY_TIMES_256(CVY_ITSELF, 768)};

/* For each byte, how many bits are set, and which. The nth of them is at the number of bits up to which at
 * most n are set. */
#define CVY_FEW(byte, bits, n) (CVY_COUNT_BITS((byte) & (bits)) <= (n))
#define CVY_NTH(byte, n)                                                                                     \
    (CVY_FEW(byte, 1, n) + CVY_FEW(byte, 3, n) + CVY_FEW(byte, 7, n) + CVY_FEW(byte, 15, n) +                \
     CVY_FEW(byte, 31, n) + CVY_FEW(byte, 63, n) + CVY_FEW(byte, 127, n))
#define CVY_SET_BITS(byte)                                                                                   \
    CVY_LANES(CVY_NTH(byte, 0), CVY_NTH(byte, 1), CVY_NTH(byte, 2), CVY_NTH(byte, 3), CVY_NTH(byte, 4),      \
              CVY_NTH(byte, 5), CVY_NTH(byte, 6), 7)
static const uint8_t bits_in_byte[256] = {CVY_TIMES_256(CVY_COUNT_BITS, 0)};
static const cvy_lanes rows_in_byte[256] = {CVY_TIMES_256(CVY_SET_BITS, 0)};

/* The word that begins at row `at`, without the rows outside [begin, end). */
CVY_INLINE uint64_t word_within(const cvy_mask *mask, size_t at, size_t begin, size_t end)
{
    uint64_t bits = mask->words[at / 64];
    if (CVY_UNLIKELY(at < begin)) {
        bits &= UINT64_MAX << (begin - at);
    }
    if (CVY_UNLIKELY(end - at < 64)) {
        bits &= ~(UINT64_MAX << (end - at));
    }
    return bits;
}

size_t cvy_mask_count(const cvy_mask *mask, size_t begin, size_t end)
{
    size_t count = 0;
    for (size_t at = begin - begin % 64; at < end; at += 64) {
        count += cvy_count_bits(word_within(mask, at, begin, end));
    }
    return count;
}

size_t cvy_mask_count_runs(const cvy_mask *mask, size_t begin, size_t end)
{
    size_t count = 0;
    uint64_t carry = 0;
    for (size_t at = begin - begin % 64; at < end; at += 64) {
        const uint64_t bits = word_within(mask, at, begin, end);
        count += cvy_count_bits(bits & ~(bits << 1 | carry));
        carry = bits >> 63;
    }
    return count;
}

/* Appends `first` plus the number of each bit that is set, and returns the new end of the list. */
CVY_INLINE uint16_t *list_bits(uint64_t bits, size_t first, uint16_t *out)
{
    /* The rows of a sparse set are often alone in their words. */
    if (!(bits & (bits - 1))) {
        *out = (uint16_t)(first + cvy_lowest_bit(bits | UINT64_C(1) << 63));
        return out + (bits != 0);
    }
    cvy_lanes base = cvy_lanes_all((uint16_t)first);
    CVY_UNROLL_8
    for (int byte = 0; byte < 8; byte++, bits >>= 8, base = cvy_lanes_add(base, cvy_lanes_all(8))) {
        const cvy_lanes rows = cvy_lanes_add(rows_in_byte[bits & 255], base);
        memcpy(out, &rows, sizeof rows);
        out += bits_in_byte[bits & 255];
    }
    return out;
}

size_t cvy_mask_list(const cvy_mask *mask, size_t begin, size_t end, uint16_t out[CVY_MASK_LIST_ROOM])
{
    uint16_t *next = out;
    for (size_t at = begin - begin % 64; at < end; at += 64) {
        next = list_bits(word_within(mask, at, begin, end), at - begin, next);
    }
    return (size_t)(next - out);
}

size_t cvy_mask_list_runs(const cvy_mask *mask, size_t begin, size_t end, uint16_t out[CVY_MASK_LIST_ROOM])
{
    uint16_t *next = out;
    uint64_t carry = 0;
    for (size_t at = begin - begin % 64; at < end; at += 64) {
        const uint64_t bits = word_within(mask, at, begin, end);
        next = list_bits(bits ^ (bits << 1 | carry), at - begin, next);
        carry = bits >> 63;
    }
    *next = (uint16_t)(end - begin);
    return (size_t)(next - out) + (size_t)carry;
}
