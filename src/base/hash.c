/* Hashes bytes in four independent lanes, so that the multiplications overlap. */
#include "base/hash.h"

#include <string.h>

enum {
    HASH_LANES = 4
};

static void absorb_stripe(uint64_t lanes[HASH_LANES], const unsigned char *stripe)
{
    for (size_t lane = 0; lane < HASH_LANES; lane++) {
        uint64_t word = 0;
        memcpy(&word, stripe + lane * sizeof word, sizeof word);
        lanes[lane] = cvy_mix(lanes[lane] ^ word);
    }
}

uint64_t cvy_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    uint64_t lanes[HASH_LANES];
    for (size_t lane = 0; lane < HASH_LANES; lane++) {
        lanes[lane] = cvy_hash_word(hash, lane);
    }
    const unsigned char *at = bytes;
    size_t left = size;
    for (; left >= sizeof lanes; left -= sizeof lanes, at += sizeof lanes) {
        absorb_stripe(lanes, at);
    }
    if (left) {
        unsigned char padded[sizeof lanes] = {0};
        memcpy(padded, at, left);
        absorb_stripe(lanes, padded);
    }
    hash = cvy_hash_word(hash, size);
    for (size_t lane = 0; lane < HASH_LANES; lane++) {
        hash = cvy_hash_word(hash, lanes[lane]);
    }
    return hash;
}
