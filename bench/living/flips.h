/* Which entities gain or lose a tag in the `sparse-flip` case. A frame is too short to time, so a round is
 * many. */
#ifndef BENCH_FLIPS_H
#define BENCH_FLIPS_H

#include "changes.h"

enum {
    FLIP_FRAMES = 100 /* so a round has as many flips as the world has entities */
};

/* Draws a round's flips. The value of each says whether it adds the tag, and `has` follows them by slot. */
static inline void draw_flips(aged *world, change *flips, uint8_t *has)
{
    for (size_t i = 0; i < world->load.entities; i++) {
        const size_t slot = draw_below(&world->stream, world->load.entities);
        has[slot] = !has[slot];
        flips[i].handle = world->handles[slot];
        flips[i].value = has[slot];
    }
}

#endif
