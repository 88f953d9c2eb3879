/* Makes, shares and frees blobs. They are a kind of state that snapshots and saves keep. Hashes leave them
 * out, since the handles in components are already hashes of their bytes. */
#include "features/blobs.h"

#include "base/hash.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

/* Blobs never change, so a snapshot only holds on to them, and notes their references. */
typedef struct held_blob {
    cvy_blob_record *blob;
    uint64_t references;
} held_blob;

typedef CVY_VECTOR(held_blob) held_blobs;

cvy_result cvy_blobs_add(cvy_store *store, const void *bytes, size_t size, cvy_blob *out)
{
    if (size > SIZE_MAX / 4) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT, "a blob of %zu bytes cannot fit in memory", size);
    }
    cvy_blob handle = cvy_hash_bytes(0, bytes, size);
    handle += !handle;
    cvy_blob_record *blob = cvy_map_find(cvy_blobs_of(store), handle);
    if (blob && (blob->size != size || (size && memcmp(blob->bytes, bytes, size) != 0))) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT,
                        "a blob of %zu bytes has the hash of a different one", size);
    }
    if (!blob) {
        if (cvy_map_reserve(&store->context.allocator, cvy_blobs_of(store), 1)) {
            blob = cvy_allocate(&store->context.allocator, sizeof *blob + size, _Alignof(cvy_blob_record));
        }
        if (!blob) {
            return cvy_fail_memory(&store->context, "making a blob");
        }
        *blob = (cvy_blob_record){.handle = handle, .size = size};
        if (size) {
            memcpy(blob->bytes, bytes, size);
        }
        cvy_map_insert(cvy_blobs_of(store), handle, blob);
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
    if (cvy_map_find(cvy_blobs_of(store), blob->handle) == blob) {
        cvy_map_remove(cvy_blobs_of(store), blob->handle);
    }
    free_unheld_blob(store, blob);
}

cvy_result cvy_blobs_share(cvy_store *to, const cvy_store *from)
{
    const cvy_map *blobs = cvy_blobs_of(from);
    /* Keys that come in the order of a larger map would pile up in one that grows as they come. */
    if (!cvy_map_reserve(&to->context.allocator, cvy_blobs_of(to), blobs->count)) {
        return cvy_fail_memory(&to->context, "making a blob");
    }
    for (size_t i = 0; i < blobs->capacity; i++) {
        const cvy_blob_record *blob = blobs->buckets[i].value;
        cvy_blob handle = 0;
        cvy_result result = blob ? cvy_blobs_add(to, blob->bytes, blob->size, &handle) : CVY_OK;
        while (result && i-- > 0) {
            cvy_blob_record *added =
                blobs->buckets[i].value ? cvy_map_find(cvy_blobs_of(to), blobs->buckets[i].key) : NULL;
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

static bool validate_blobs(const cvy_state *state, cvy_flaw *flaw)
{
    const cvy_map *blobs = state->data;
    for (size_t i = 0; i < blobs->capacity; i++) {
        const cvy_blob_record *blob = blobs->buckets[i].value;
        if (blob && (!blob->references || blob->handle != blobs->buckets[i].key)) {
            return cvy_flaw_found(flaw, "a blob has no references, or the handle of another");
        }
    }
    return true;
}

static cvy_result plan_blobs(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    const cvy_allocator *allocator = &state->store->context.allocator;
    cvy_map *blobs = state->data;
    held_blobs *held = copy;
    bool reserved = mirror->restoring ? held->count <= blobs->count ||
                                            cvy_map_reserve(allocator, blobs, held->count - blobs->count)
                                      : CVY_RESERVE(allocator, held, blobs->count);
    return reserved ? CVY_OK : cvy_fail_memory(&state->store->context, "listing the blobs of a snapshot");
}

static void let_go_of_blobs(cvy_store *store, held_blobs *held)
{
    for (size_t i = 0; i < held->count; i++) {
        held->items[i].blob->holds--;
        cvy_blobs_collect(store, held->items[i].blob);
    }
    held->count = 0;
}

static void hold_blobs(cvy_store *store, held_blobs *held)
{
    let_go_of_blobs(store, held);
    const cvy_map *blobs = cvy_blobs_of(store);
    for (size_t i = 0; i < blobs->capacity; i++) {
        cvy_blob_record *blob = blobs->buckets[i].value;
        if (blob) {
            blob->holds++;
            held->items[held->count++] = (held_blob){blob, blob->references};
        }
    }
}

static void restore_blobs(cvy_store *store, const held_blobs *held)
{
    cvy_map *blobs = cvy_blobs_of(store);
    for (size_t i = 0; i < blobs->capacity; i++) {
        if (blobs->buckets[i].value) {
            ((cvy_blob_record *)blobs->buckets[i].value)->references = 0;
        }
    }
    for (size_t i = 0; i < held->count; i++) {
        held->items[i].blob->references = held->items[i].references;
    }
    /* Removing one may pull a later one into its place in the map. */
    for (size_t i = 0; i < blobs->capacity; i++) {
        while (blobs->buckets[i].value && !((cvy_blob_record *)blobs->buckets[i].value)->references) {
            cvy_blobs_collect(store, blobs->buckets[i].value);
        }
    }
    for (size_t i = 0; i < held->count; i++) {
        cvy_blob_record *blob = held->items[i].blob;
        if (!cvy_map_find(blobs, blob->handle)) {
            cvy_map_insert(blobs, blob->handle, blob);
        }
    }
}

static void commit_blobs(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    if (mirror->restoring) {
        restore_blobs(state->store, copy);
    } else {
        hold_blobs(state->store, copy);
    }
}

static void trim_held_blobs(cvy_state *state, void *copy)
{
    CVY_SHRINK(&state->store->context.allocator, (held_blobs *)copy);
}

static void release_held_blobs(cvy_state *state, void *copy)
{
    held_blobs *held = copy;
    let_go_of_blobs(state->store, held);
    CVY_FREE(&state->store->context.allocator, held);
}

static void encode_blob(cvy_encoder *encoder, cvy_map_bucket entry)
{
    const cvy_blob_record *blob = entry.value;
    cvy_section_begin(encoder);
    cvy_encode_u64(encoder, blob->references);
    cvy_encode_u64(encoder, blob->size);
    cvy_encode_array(encoder, blob->bytes, blob->size);
    cvy_section_end(encoder);
}

static void encode_blobs(const cvy_state *state, cvy_encoder *encoder)
{
    cvy_encode_each(encoder, state->data, encode_blob);
}

static void decode_blob(cvy_state *loaded, cvy_decoder *decoder)
{
    uint64_t references = cvy_decode_counter(decoder);
    uint64_t size = cvy_decode_u64(decoder);
    const char *bytes = cvy_decode_bytes(decoder, size, 1);
    cvy_blob handle = 0;
    if (cvy_decode_require(decoder, references, "has a blob that nothing refers to")) {
        cvy_decode_outcome(decoder, cvy_blobs_add(loaded->store, bytes, (size_t)size, &handle));
    }
    cvy_blob_record *blob = cvy_map_find(loaded->data, handle);
    if (blob && cvy_decode_require(decoder, blob->references == 1, "repeats a blob")) {
        blob->references = references;
    }
}

static void release_blobs(cvy_state *state, void *data)
{
    cvy_map *blobs = data;
    for (size_t i = 0; i < blobs->capacity; i++) {
        cvy_blob_record *blob = blobs->buckets[i].value;
        if (blob) {
            blob->references = 0;
            free_unheld_blob(state->store, blob);
        }
    }
    cvy_map_release(&state->store->context.allocator, blobs);
}

static void install_blobs(cvy_state *live, cvy_state *loaded)
{
    release_blobs(live, live->data);
    CVY_EXCHANGE(cvy_map, *(cvy_map *)live->data, *(cvy_map *)loaded->data);
}

static void trim_blobs(cvy_state *state)
{
    cvy_map_shrink(&state->store->context.allocator, state->data);
}

const cvy_state_kind cvy_blobs_kind = {
    .name = "blob",
    .size = sizeof(cvy_map),
    .validate = validate_blobs,
    .copy_size = sizeof(held_blobs),
    .plan_copy = plan_blobs,
    .commit_copy = commit_blobs,
    .trim_copy = trim_held_blobs,
    .release_copy = release_held_blobs,
    .tag = "BLOB",
    .encode = encode_blobs,
    .decode = decode_blob,
    .install = install_blobs,
    .trim = trim_blobs,
    .release = release_blobs,
};
