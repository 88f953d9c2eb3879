/* Which entities are switched off in the `switches` cases. The load's variant is the pattern. */
#ifndef BENCH_SWITCHES_H
#define BENCH_SWITCHES_H

#include "draw.h"
#include "harness.h"

enum {
    SWITCHES_RANDOM,
    SWITCHES_ALTERNATING
};

/* To be asked of each entity in turn, with a stream that starts as the seed. */
static inline bool switched_off(const bench_load *load, size_t index, uint64_t *stream)
{
    return load->variant == SWITCHES_RANDOM ? draw_below(stream, 2) == 1 : index % 2 == 1;
}

#endif
