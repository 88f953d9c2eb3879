/* A set of the rows of one chunk. Every filter that picks scattered rows gives its answer as one. */
#ifndef COVEY_QUERY_MASK_H
#define COVEY_QUERY_MASK_H

#include "base/compiler.h"

#include <covey/query.h>

enum {
    CVY_MASK_WORDS = CVY_CHUNK_ROWS / 64,
    CVY_MASK_LIST_ROOM = CVY_CHUNK_ROWS + 8 /* the listing functions write a little past the end */
};

typedef struct cvy_mask {
    uint64_t words[CVY_MASK_WORDS];
} cvy_mask;

/* Every row, and the list of every row. */
extern const cvy_mask cvy_full_mask;
extern const uint16_t cvy_consecutive_rows[CVY_CHUNK_ROWS];

static inline bool cvy_mask_has(const cvy_mask *mask, size_t row)
{
    return mask->words[row / 64] >> (row % 64) & 1;
}

static inline void cvy_mask_flip(cvy_mask *mask, size_t row)
{
    mask->words[row / 64] ^= UINT64_C(1) << (row % 64);
}

/* Returns the first row of the set in [at, end), or `end` if there is none. */
static inline size_t cvy_mask_seek(const cvy_mask *mask, size_t at, size_t end)
{
    while (at < end) {
        uint64_t word = mask->words[at / 64] >> (at % 64);
        if (word) {
            return CVY_MIN(at + cvy_lowest_bit(word), end);
        }
        at += 64 - at % 64;
    }
    return end;
}

/* `out` may be one of the others. */
static inline void cvy_mask_intersect(cvy_mask *out, const cvy_mask *a, const cvy_mask *b)
{
    for (size_t word = 0; word < CVY_MASK_WORDS; word++) {
        out->words[word] = a->words[word] & b->words[word];
    }
}

/* These count the set's rows in [begin, end), and its runs of adjacent rows there. */
size_t cvy_mask_count(const cvy_mask *mask, size_t begin, size_t end);
size_t cvy_mask_count_runs(const cvy_mask *mask, size_t begin, size_t end);

/* These list the set's rows in [begin, end), or where each run of them begins and then ends, as distances
 * from `begin`. They return the length of the list. */
size_t cvy_mask_list(const cvy_mask *mask, size_t begin, size_t end, uint16_t out[CVY_MASK_LIST_ROOM]);
size_t cvy_mask_list_runs(const cvy_mask *mask, size_t begin, size_t end, uint16_t out[CVY_MASK_LIST_ROOM]);

#endif
