/* What the two sides of the `melt` rows share. A round is a whole run, from the same lattice and velocities.
 */
#ifndef BENCH_MELT_H
#define BENCH_MELT_H

#include "harness.h"
#include "melt/simulation.h"

#include <math.h>

static inline int melt_steps(const bench_load *load)
{
    return load->quick ? MELT_REBUILD_STEPS : 100;
}

/* The example's world at step 0. */
cvy_world *melt_create_world(const bench_load *load);

/* The sides round differently, so they are compared to five decimals. */
static inline uint64_t melt_checksum(Thermo last)
{
    const long long rounded[] = {llround(last.temperature * 1e5), llround(last.pair_energy * 1e5),
                                 llround(last.total_energy * 1e5)};
    return bench_hash(rounded, sizeof rounded);
}

#endif
