/* Hashes bytes in four independent lanes, so that the multiplications overlap. */
#include "base/hash.h"

#include <string.h>

enum {
    HASH_PREFETCH_BYTES = 2048
};

CVY_INLINE uint64_t absorb_word(uint64_t lane, const unsigned char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return cvy_mix(lane ^ word);
}

cvy_hash_stream cvy_hash_begin(uint64_t hash)
{
    cvy_hash_stream stream = {.seed = hash};
    for (size_t lane = 0; lane < CVY_LENGTH(stream.lanes); lane++) {
        stream.lanes[lane] = cvy_hash_word(hash, lane);
    }
    return stream;
}

/* Each lane is one chain of multiplications, whose latency is the limit. So the lanes stay in registers. */
void cvy_hash_stripes(cvy_hash_stream *stream, const void *bytes, size_t size)
{
    uint64_t first = stream->lanes[0];
    uint64_t second = stream->lanes[1];
    uint64_t third = stream->lanes[2];
    uint64_t fourth = stream->lanes[3];
    const unsigned char *at = bytes;
    for (size_t left = size / CVY_HASH_STRIPE; left; left--, at += CVY_HASH_STRIPE) {
        CVY_PREFETCH((const void *)((uintptr_t)at + HASH_PREFETCH_BYTES));
        first = absorb_word(first, at);
        second = absorb_word(second, at + 8);
        third = absorb_word(third, at + 16);
        fourth = absorb_word(fourth, at + 24);
    }
    *stream = (cvy_hash_stream){{first, second, third, fourth}, stream->seed, stream->size + size};
}

uint64_t cvy_hash_end(cvy_hash_stream *stream, const void *bytes, size_t size)
{
    const size_t whole = size - size % CVY_HASH_STRIPE;
    uint64_t hash = cvy_hash_word(stream->seed, stream->size + size);
    cvy_hash_stripes(stream, bytes, whole);
    if (whole < size) {
        unsigned char padded[CVY_HASH_STRIPE] = {0};
        memcpy(padded, (const char *)bytes + whole, size - whole);
        cvy_hash_stripes(stream, padded, sizeof padded);
    }
    for (size_t lane = 0; lane < CVY_LENGTH(stream->lanes); lane++) {
        hash = cvy_hash_word(hash, stream->lanes[lane]);
    }
    return hash;
}

uint64_t cvy_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    cvy_hash_stream stream = cvy_hash_begin(hash);
    return cvy_hash_end(&stream, bytes, size);
}
