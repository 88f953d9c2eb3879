/* Immutable bytes, found by a hash of their content. */
#ifndef COVEY_FEATURES_BLOBS_H
#define COVEY_FEATURES_BLOBS_H

#include "state/kind.h"

typedef struct cvy_blob_record {
    cvy_blob handle;
    uint64_t references; /* creations not yet released; above zero exactly while cvy_blobs_of lists it */
    size_t holds;        /* snapshots that keep the bytes; the record is freed when neither is left */
    size_t size;
    _Alignas(CVY_CACHE_LINE) char bytes[];
} cvy_blob_record;

extern const cvy_state_kind cvy_blobs_kind;

/* The store's cvy_blob_records, by handle. */
static inline cvy_map *cvy_blobs_of(const cvy_store *store)
{
    return cvy_state_of(store, &cvy_blobs_kind)->data;
}

/* Adds a reference to the blob of these bytes, making it if need be. */
cvy_result cvy_blobs_add(cvy_store *store, const void *bytes, size_t size, cvy_blob *out);

/* Takes the blob out of the store if it has no references, and frees it if nothing holds it either. */
void cvy_blobs_collect(cvy_store *store, cvy_blob_record *blob);

/* Adds a reference in `to` to every blob of `from`. Reports failure to `to`, which is then as it was. */
cvy_result cvy_blobs_share(cvy_store *to, const cvy_store *from);

#endif
