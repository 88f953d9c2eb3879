/* Sheep eat grass and wolves eat sheep, on a grid: see simulation.c for the systems. */
#ifndef EXAMPLES_WOLF_SHEEP_SIMULATION_H
#define EXAMPLES_WOLF_SHEEP_SIMULATION_H

#include "wolf_sheep/model.h"

#include <covey/covey.h>

/* A resource. */
CVY_COMPONENT(Model,
              .fields = CVY_FIELDS(CVY_FIELD(Model, sheep, CVY_F64), CVY_FIELD(Model, wolf, CVY_F64),
                                   CVY_FIELD(Model, seed, CVY_U64), CVY_FIELD(Model, first_sheep, CVY_U32),
                                   CVY_FIELD(Model, first_wolves, CVY_U32), CVY_FIELD(Model, side, CVY_U32),
                                   CVY_FIELD(Model, regrowth, CVY_U32)));

/* A resource that only a shard has: the rows of the field that are its own. */
typedef struct {
    uint32_t first_row, rows;
} Strip;
CVY_COMPONENT(Strip,
              .fields = CVY_FIELDS(CVY_FIELD(Strip, first_row, CVY_U32), CVY_FIELD(Strip, rows, CVY_U32)));

CVY_TAG(Sheep);
CVY_TAG(Wolf);

/* After either of these, cvy_world_error tells whether it failed. A shard's world gets the systems that
 * shards.c drives. */
void wolf_sheep_create_systems(cvy_world *world);
void wolf_sheep_spawn(cvy_world *world, const Model *model);

Census wolf_sheep_census(cvy_world *world);

#endif
