/* Finds the chunks of an array that a take or restore must copy: those with an epoch after the snapshot's,
 * and those in which the two sides have different numbers of rows. */
#ifndef COVEY_STATE_CHUNK_SCAN_H
#define COVEY_STATE_CHUNK_SCAN_H

#include "state/transfer.h"

typedef struct cvy_chunk_scan {
    /* A chunk has changed if either of two epochs is later than `since`: that of the array itself, or that of
     * the rows, which move all of a table's columns at once. These point to the live side's first of each. */
    const char *own, *rows;
    size_t stride; /* the bytes from one chunk's epoch to the next */
    uint64_t since;
    size_t to_count, from_count; /* rows */
    size_t begin, end;           /* the current range, in chunks */
} cvy_chunk_scan;

static inline size_t cvy_scan_chunks(const cvy_chunk_scan *scan)
{
    return cvy_divide_up(CVY_MAX(scan->to_count, scan->from_count), CVY_CHUNK_ROWS);
}

static inline size_t cvy_scan_most_ranges(const cvy_chunk_scan *scan)
{
    return (cvy_scan_chunks(scan) + 1) / 2;
}

/* Moves on to the next range of chunks to copy. False if there is none. */
bool cvy_scan_next(cvy_chunk_scan *scan);

/* The copy of the current range from one array to the other, whose items have `size` bytes. */
cvy_transfer cvy_scan_transfer(const cvy_chunk_scan *scan, void *to, const void *from, size_t size);

#endif
