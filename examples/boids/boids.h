/* A flock in a cube: its components, and what a host does with it. All of its state is in the world.
 *
 * A frame runs five groups: "manage" (manager.c), "build grid", "find neighbours" (plans.c), "steer" and
 * "move". */
#ifndef BOIDS_BOIDS_H
#define BOIDS_BOIDS_H

#include "search.h"

#include <covey/covey.h>

/* The ways to find neighbours. */
typedef enum Plan {
    PLAN_DIRECT,
    PLAN_ENTITY,
    PLAN_CELL,
    PLAN_CELL_PAIRS,
    PLAN_FUSED,
    PLAN_FUSED_PAIRS,
    PLAN_MERGED,
    PLAN_SORTED,
    PLAN_COUNT
} Plan;

/* Ends with null. */
extern const char *const plan_names[PLAN_COUNT + 1];

/* A boid has these three, the tag of the plan, and Neighbours unless the plan is fused. */
#define VECTOR_COMPONENT(T)                                                                                  \
    typedef Vector T;                                                                                        \
    CVY_COMPONENT(T, .fields = CVY_FIELDS(CVY_FIELD(T, x, CVY_F32), CVY_FIELD(T, y, CVY_F32),                \
                                          CVY_FIELD(T, z, CVY_F32)))
VECTOR_COMPONENT(Position);
VECTOR_COMPONENT(Velocity);
VECTOR_COMPONENT(Acceleration);
CVY_BUFFER(Neighbours, cvy_entity, 12, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_ENTITY)));

/* A resource, which the host may change between frames. */
#define RULE(name) CVY_FIELD(Rules, name, CVY_F32)
CVY_COMPONENT(Rules,
              .fields = CVY_FIELDS(RULE(cube_side), RULE(density), RULE(least_cube_side), RULE(initial_speed),
                                   RULE(least_speed), RULE(most_speed), RULE(range), RULE(view_degrees),
                                   RULE(alignment), RULE(cohesion), RULE(separation), RULE(wall_strength),
                                   RULE(recall), RULE(cell_ranges)));

/* A resource, which the manager keeps. */
typedef struct Flock {
    cvy_entity prefab;
    uint64_t seed;
    uint32_t count;
    uint32_t plan;
} Flock;
CVY_COMPONENT(Flock, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Flock, prefab), CVY_FIELD(Flock, seed, CVY_U64),
                                          CVY_FIELD(Flock, count, CVY_U32), CVY_FIELD(Flock, plan, CVY_U32)));

/* The grid is the resource Grid, for its shape, and the list of Resident, collected by cell. */
CVY_COMPONENT(Grid, .fields = CVY_FIELDS(CVY_FIELD(Grid, side, CVY_U32), CVY_FIELD(Grid, stride, CVY_U32),
                                         CVY_FIELD(Grid, cells_per_unit, CVY_F32)));
CVY_COMPONENT(Resident, .fields = CVY_FIELDS(CVY_FIELD(Resident, position, CVY_F32),
                                             CVY_FIELD(Resident, velocity, CVY_F32),
                                             CVY_FIELD(Resident, boid, CVY_U64)));

/* The trigger with which the manager answers requests: how the flock now is. */
typedef struct Outcome {
    uint32_t count;
    uint32_t plan;
} Outcome;
CVY_COMPONENT(Outcome,
              .fields = CVY_FIELDS(CVY_FIELD(Outcome, count, CVY_U32), CVY_FIELD(Outcome, plan, CVY_U32)));

/* An event: the plan and `direct` disagree about this boid. */
typedef struct Mismatch {
    cvy_entity boid;
} Mismatch;
CVY_COMPONENT(Mismatch, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Mismatch, boid)));

/* The host's handles. A call that fails leaves its error in the world. */
typedef struct Boids {
    cvy_world *world;
    cvy_query all; /* reads Position and Velocity */
    cvy_query outcomes;
} Boids;

Boids boids_create_systems(cvy_world *world);

/* Adds a system that sends a Mismatch for each boid whose neighbours or steering differ from `direct`'s. */
void boids_add_validation(const Boids *boids);

/* Makes the resources, the prefab and the first boids. Loading a saved world takes its place. */
void boids_spawn(const Boids *boids, uint32_t count, Plan plan, uint64_t seed);

/* Each makes a trigger, which the next frame obeys before it does anything else. The latest of a kind wins.
 */
void boids_request_count(const Boids *boids, uint32_t count);
void boids_request_plan(const Boids *boids, Plan plan);

/* Carries out the requests without a frame, and discards the answers. */
void boids_obey_now(const Boids *boids);

/* Consumes the manager's answers and gives the latest. False if there is none. */
bool boids_take_outcome(const Boids *boids, Outcome *outcome);

#endif
