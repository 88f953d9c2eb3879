/* The frame of the `relations` cases, apart from any library. Every unit targets one of the first units,
 * which are one in as many as the load's variant says. A unit loses its target when that dies. */
#ifndef BENCH_TARGETING_H
#define BENCH_TARGETING_H

#include "draw.h"
#include "harness.h"

typedef struct targeting targeting;

/* How a side keeps the units. */
typedef struct targeting_store {
    uint64_t (*spawn)(targeting *world);
    void (*destroy)(targeting *world, uint64_t unit);
    void (*aim)(targeting *world, uint64_t unit, uint64_t target);
    /* Asks who targets each possible target, and returns the sum of targeting_weigh over the answers. */
    uint64_t (*ask_all)(targeting *world);
} targeting_store;

/* A side's state begins with one. */
struct targeting {
    const targeting_store *store;
    size_t count, targets;
    uint64_t stream, tally;
    uint64_t sink; /* takes the handles in the answers, which differ between libraries */
    uint64_t *units;
};

static inline uint64_t targeting_weigh(size_t slot, size_t holders)
{
    return (2 * slot + 1) * holders;
}

void targeting_populate(targeting *world, const bench_load *load, const targeting_store *store);

/* Members for a bench_side. In a frame, 1% of the units retarget, 0.1% of the targets are replaced, and then
 * each target asks who targets it. */
void targeting_frame(void *state);
uint64_t targeting_checksum(void *state);

#endif
