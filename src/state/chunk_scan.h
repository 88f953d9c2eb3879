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

static inline bool cvy_scan_is_newer(const cvy_chunk_scan *scan, size_t chunk)
{
    const _Atomic uint64_t *own = (const void *)(scan->own + chunk * scan->stride);
    const _Atomic uint64_t *rows = (const void *)(scan->rows + chunk * scan->stride);
    return atomic_load_explicit(own, memory_order_relaxed) > scan->since ||
           atomic_load_explicit(rows, memory_order_relaxed) > scan->since;
}

/* Moves on to the next range of chunks to copy. False if there is none. */
static inline bool cvy_scan_next(cvy_chunk_scan *scan)
{
    const cvy_chunk_scan local = *scan; /* which the compiler can keep in registers across the atomic loads */
    size_t chunks = cvy_scan_chunks(&local);
    size_t equally_full = local.to_count == local.from_count
                              ? chunks
                              : CVY_MIN(local.to_count, local.from_count) / CVY_CHUNK_ROWS;
    size_t at = local.end;
    while (at < equally_full && !cvy_scan_is_newer(&local, at)) {
        at++;
    }
    scan->begin = at;
    while (at < equally_full && cvy_scan_is_newer(&local, at)) {
        at++;
    }
    scan->end = at < equally_full ? at : chunks;
    return scan->begin < scan->end;
}

/* How many of `count` rows lie in the current range. */
static inline size_t cvy_scan_rows(const cvy_chunk_scan *scan, size_t count)
{
    return CVY_MIN(count, scan->end * CVY_CHUNK_ROWS) - CVY_MIN(count, scan->begin * CVY_CHUNK_ROWS);
}

/* The copy of the current range from one array to the other, whose items have `size` bytes. */
static inline cvy_transfer cvy_scan_transfer(const cvy_chunk_scan *scan, void *to, const void *from,
                                             size_t size)
{
    size_t offset = scan->begin * CVY_CHUNK_ROWS * size;
    size_t count = cvy_scan_rows(scan, scan->from_count);
    return (cvy_transfer){.to = (char *)to + offset,
                          .from = count ? (const char *)from + offset : NULL,
                          .size = size,
                          .count = count,
                          .held = cvy_scan_rows(scan, scan->to_count)};
}

#endif
