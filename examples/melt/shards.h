/* The melt in shards. Each owns the atoms of a block of cells, and has ghosts of those that they can reach.
 */
#ifndef EXAMPLES_MELT_SHARDS_H
#define EXAMPLES_MELT_SHARDS_H

#include "melt/simulation.h"

/* All but the count of shards, and how to run them. */
cvy_shards_desc melt_shards_desc(void);

/* The same atoms and velocities as melt_spawn gives, whatever the count of shards. */
cvy_result melt_shards_spawn(cvy_shards *shards, size_t atoms, uint64_t seed);

/* `frame` is the one that the shards have reached. */
cvy_result melt_shards_step(cvy_shards *shards, uint64_t frame);

Thermo melt_shards_thermo(cvy_shards *shards);

#endif
