/* Walks over the epochs of an array's chunks. */
#include "state/chunk_scan.h"

static bool chunk_is_newer(const cvy_chunk_scan *scan, size_t chunk)
{
    const _Atomic uint64_t *own = (const void *)(scan->own + chunk * scan->stride);
    const _Atomic uint64_t *rows = (const void *)(scan->rows + chunk * scan->stride);
    return atomic_load_explicit(own, memory_order_relaxed) > scan->since ||
           atomic_load_explicit(rows, memory_order_relaxed) > scan->since;
}

bool cvy_scan_next(cvy_chunk_scan *scan)
{
    const cvy_chunk_scan local = *scan; /* which the compiler can keep in registers across the atomic loads */
    size_t chunks = cvy_scan_chunks(&local);
    size_t equally_full = local.to_count == local.from_count
                              ? chunks
                              : CVY_MIN(local.to_count, local.from_count) / CVY_CHUNK_ROWS;
    size_t at = local.end;
    while (at < equally_full && !chunk_is_newer(&local, at)) {
        at++;
    }
    scan->begin = at;
    while (at < equally_full && chunk_is_newer(&local, at)) {
        at++;
    }
    scan->end = at < equally_full ? at : chunks;
    return scan->begin < scan->end;
}

/* How many of `count` rows lie in the current range. */
static size_t rows_in_range(const cvy_chunk_scan *scan, size_t count)
{
    return CVY_MIN(count, scan->end * CVY_CHUNK_ROWS) - CVY_MIN(count, scan->begin * CVY_CHUNK_ROWS);
}

cvy_transfer cvy_scan_transfer(const cvy_chunk_scan *scan, void *to, const void *from, size_t size)
{
    size_t offset = scan->begin * CVY_CHUNK_ROWS * size;
    size_t count = rows_in_range(scan, scan->from_count);
    return (cvy_transfer){.to = (char *)to + offset,
                          .from = count ? (const char *)from + offset : NULL,
                          .size = size,
                          .count = count,
                          .held = rows_in_range(scan, scan->to_count)};
}
