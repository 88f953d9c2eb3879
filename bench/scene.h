/* A Covey world with the suite's components: the state of Covey's side in every case that has entities. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "workload.h"

#include <covey/covey.h>

typedef vector Position, Velocity;
CVY_COMPONENT(Position);
CVY_COMPONENT(Velocity);
CVY_COMPONENT(Health);

typedef struct scene_type {
    cvy_type type;
    char name[24];
} scene_type;

typedef struct scene {
    bench_load load;
    cvy_world *world;
    cvy_entity *entities; /* room for load.entities, where the case keeps handles */
    scene_type *types;    /* those made at run time */
    size_t type_count;
    cvy_query movers; /* all that have a Position */
    cvy_query marked; /* all that have what the case adds */
    cvy_snapshot *snapshot;
    uint64_t tally; /* what the rounds saw, where they leave no trace in the world */
} scene;

/* An empty world. */
scene *scene_create(const bench_load *load);

/* The same, with `entities`. */
void *scene_create_with_handles(const bench_load *load);

/* Makes `count` types of that size, or tags. */
void scene_make_types(scene *self, size_t count, uint32_t size);

/* Spawns the entities [begin, end), with their first positions in a column of type `position`, their first
 * velocities, and the extra values. */
void scene_spawn(scene *self, size_t begin, size_t end, const cvy_type *position, const cvy_value *extras,
                 size_t extra_count);

/* Spawns all of the load's entities into one table. */
void scene_fill(scene *self);

/* Spawns them in equal shares into that many tables. */
void scene_fill_archetypes(scene *self, size_t archetypes);

/* The sum of the hashes of all values of the type. */
uint64_t scene_sum(scene *self, const cvy_type *type);

/* Members for a bench_side. The checksum covers positions, velocities, the run-time types and the tally. */
void scene_step(void *state);
void scene_clear(void *state);
void scene_refill(void *state); /* of a world that the round empties; tallies what it finds and leaves */
uint64_t scene_checksum(void *state);
void scene_destroy(void *state);
cvy_world *scene_world(void *state);

#define SCENE_SIDE(create_scene, prepare_round, run_round, sum)                                              \
    {                                                                                                        \
        .name = "Covey", .create = (create_scene), .prepare = (prepare_round), .run = (run_round),           \
        .checksum = (sum), .destroy = scene_destroy, .world = scene_world                                    \
    }

/* Sides that several files use. */
extern const bench_side covey_battle;
extern const bench_side covey_iterate, covey_fragmented, covey_frame, covey_independent;
extern const bench_side covey_spawn, covey_defer_add, covey_defer_spawn, covey_defer_destroy;

#endif
