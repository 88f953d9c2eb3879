/* The hash behind blob handles, world hashes and checksums. Saved files depend on it, so it never changes. It
 * does not resist an adversary. */
#ifndef COVEY_BASE_HASH_H
#define COVEY_BASE_HASH_H

#include "base/compiler.h"

/* Adds a word to a running hash. */
static inline uint64_t cvy_hash_word(uint64_t hash, uint64_t word)
{
    return cvy_mix(hash + UINT64_C(0x9e3779b97f4a7c15)) ^ cvy_mix(word + (hash << 1));
}

/* Adds bytes, and their number, to a running hash. */
uint64_t cvy_hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* The same hash, of bytes that come in pieces. All but the last piece are whole stripes. */
#define CVY_HASH_STRIPE 32

typedef struct cvy_hash_stream {
    uint64_t lanes[CVY_HASH_STRIPE / sizeof(uint64_t)];
    uint64_t seed, size;
} cvy_hash_stream;

cvy_hash_stream cvy_hash_begin(uint64_t hash);
void cvy_hash_stripes(cvy_hash_stream *stream, const void *bytes, size_t size);
uint64_t cvy_hash_end(cvy_hash_stream *stream, const void *bytes, size_t size);

#endif
