/* Finds which rows of a matching table pass a query's changed and enableable terms. Nothing here writes or
 * allocates, so any number of systems may call it at the same time. */
#ifndef COVEY_QUERY_FILTER_H
#define COVEY_QUERY_FILTER_H

#include "query/catalog.h"

/* A bit for each row of a chunk. */
typedef struct cvy_mask {
    uint64_t words[CVY_CHUNK_ROWS / 64];
} cvy_mask;

/* Counts the rows that pass in the chunk at `row`. Unless that is all or none, `mask` says which. */
size_t cvy_view_filter(cvy_view view, const cvy_table *table, size_t row, cvy_mask *mask);

/* Returns the first bit in [at, end) that has the value `set`, or `end` if none has. */
static inline size_t cvy_mask_seek(const cvy_mask *mask, size_t at, size_t end, bool set)
{
    while (at < end) {
        uint64_t word = (set ? mask->words[at / 64] : ~mask->words[at / 64]) >> (at % 64);
        if (word) {
            return CVY_MIN(at + cvy_lowest_bit(word), end);
        }
        at += 64 - at % 64;
    }
    return end;
}

/* Counts the bits that are set in [at, end). */
size_t cvy_mask_count(const cvy_mask *mask, size_t at, size_t end);

typedef struct cvy_match_counts {
    size_t entities, chunks;
} cvy_match_counts;

cvy_match_counts cvy_view_count(cvy_view view);

/* Copies the first `capacity` matches. */
void cvy_view_copy(cvy_view view, cvy_entity *out, size_t capacity);

#endif
