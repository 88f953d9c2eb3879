/* Random streams: SplitMix64 from a hashed starting point. */
#include "base/hash.h"

#include <covey/random.h>

cvy_random cvy_random_stream(uint64_t seed, uint64_t frame, cvy_entity entity)
{
    return (cvy_random){cvy_hash_word(cvy_hash_word(cvy_hash_word(0, seed), frame), entity)};
}

uint64_t cvy_random_next(cvy_random *stream)
{
    if (!stream) {
        return 0;
    }
    stream->state += UINT64_C(0x9e3779b97f4a7c15);
    return cvy_mix(stream->state);
}

float cvy_random_float(cvy_random *stream)
{
    return (float)(cvy_random_next(stream) >> 40) * 0x1p-24F;
}

/* Both ways draw again where a result would be too likely. The first, which is Lemire's, seldom divides. */
uint64_t cvy_random_below(cvy_random *stream, uint64_t bound)
{
    while (stream && bound && bound <= UINT32_MAX) {
        const uint64_t product = (cvy_random_next(stream) >> 32) * bound;
        if ((uint32_t)product >= bound || (uint32_t)product >= (uint32_t)-bound % (uint32_t)bound) {
            return product >> 32;
        }
    }
    while (stream && bound) {
        const uint64_t bits = cvy_random_next(stream);
        if (bits >= -bound % bound) {
            return bits % bound;
        }
    }
    return 0;
}
