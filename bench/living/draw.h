/* The random numbers from which the living worlds are drawn. A timed round draws some, so they are inline and
 * owe nothing to the library that is being measured. */
#ifndef BENCH_DRAW_H
#define BENCH_DRAW_H

#include <stddef.h>
#include <stdint.h>

/* The high half of SplitMix64. Any value, such as the seed, can start the stream. */
static inline uint32_t draw_word(uint64_t *stream)
{
    uint64_t bits = *stream += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)(bits >> 32);
}

static inline uint32_t draw_below(uint64_t *stream, size_t limit)
{
    return (uint32_t)((uint64_t)draw_word(stream) * limit >> 32);
}

#endif
