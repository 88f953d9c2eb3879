/* The WolfSheep model in shards. Each has a strip of the field's rows, with the grass and the animals there.
 * An animal meets only those in its own cell, so it needs no ghost: it migrates when it crosses a border. */
#ifndef EXAMPLES_WOLF_SHEEP_SHARDS_H
#define EXAMPLES_WOLF_SHEEP_SHARDS_H

#include "wolf_sheep/simulation.h"

/* All but the count of shards, and how to run them. */
cvy_shards_desc wolf_sheep_shards_desc(void);

cvy_result wolf_sheep_shards_spawn(cvy_shards *shards, const Model *model);
cvy_result wolf_sheep_shards_step(cvy_shards *shards);
Census wolf_sheep_shards_census(cvy_shards *shards);

#endif
