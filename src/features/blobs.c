/* Makes, shares and frees blobs. */
#include "features/blobs.h"

#include "base/hash.h"

#include <string.h>

cvy_result cvy_blobs_add(cvy_store *store, const void *bytes, size_t size, cvy_blob *out)
{
    if (size > SIZE_MAX / 4) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT, "a blob of %zu bytes cannot fit in memory", size);
    }
    cvy_blob handle = cvy_hash_bytes(0, bytes, size);
    handle += !handle;
    cvy_blob_record *blob = cvy_map_find(&store->blobs, handle);
    if (blob && (blob->size != size || (size && memcmp(blob->bytes, bytes, size) != 0))) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT,
                        "a blob of %zu bytes has the hash of a different one", size);
    }
    if (!blob) {
        if (cvy_map_reserve(&store->context.allocator, &store->blobs, 1)) {
            blob = cvy_allocate(&store->context.allocator, sizeof *blob + size, _Alignof(cvy_blob_record));
        }
        if (!blob) {
            return cvy_fail_memory(&store->context, "making a blob");
        }
        *blob = (cvy_blob_record){.handle = handle, .size = size};
        if (size) {
            memcpy(blob->bytes, bytes, size);
        }
        cvy_map_insert(&store->blobs, handle, blob);
    }
    blob->references++;
    *out = handle;
    return CVY_OK;
}

static void free_unheld_blob(cvy_store *store, cvy_blob_record *blob)
{
    if (!blob->holds) {
        cvy_release(&store->context.allocator, blob, sizeof *blob + blob->size, _Alignof(cvy_blob_record));
    }
}

void cvy_blobs_collect(cvy_store *store, cvy_blob_record *blob)
{
    if (blob->references) {
        return;
    }
    if (cvy_map_find(&store->blobs, blob->handle) == blob) {
        cvy_map_remove(&store->blobs, blob->handle);
    }
    free_unheld_blob(store, blob);
}

cvy_result cvy_blobs_share(cvy_store *to, const cvy_store *from)
{
    const cvy_map *blobs = &from->blobs;
    for (size_t i = 0; i < blobs->capacity; i++) {
        const cvy_blob_record *blob = blobs->slots[i].value;
        cvy_blob handle = 0;
        cvy_result result = blob ? cvy_blobs_add(to, blob->bytes, blob->size, &handle) : CVY_OK;
        while (result && i-- > 0) {
            cvy_blob_record *added =
                blobs->slots[i].value ? cvy_map_find(&to->blobs, blobs->slots[i].key) : NULL;
            if (added) {
                added->references--;
                cvy_blobs_collect(to, added);
            }
        }
        if (result) {
            return result;
        }
    }
    return CVY_OK;
}

void cvy_blobs_release(cvy_store *store)
{
    for (size_t i = 0; i < store->blobs.capacity; i++) {
        cvy_blob_record *blob = store->blobs.slots[i].value;
        if (blob) {
            blob->references = 0;
            free_unheld_blob(store, blob);
        }
    }
    cvy_map_release(&store->context.allocator, &store->blobs);
}
