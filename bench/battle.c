/* The battle example as a side, for profiling. Its components share names with those of scene.h. */
#include "battle/simulation.h"
#include "harness.h"

enum {
    OPENING_FRAMES = 10 /* by then projectiles are both fired and landing */
};

static void step(void *world)
{
    cvy_world_step(world, BENCH_DT);
}

static void *create(const bench_load *load)
{
    cvy_world *world =
        cvy_world_create(&(cvy_world_desc){.workers = load->workers, .on_error = bench_end_on_error});
    battle_create_systems(world);
    battle_spawn(world, load->entities, 1);
    for (int frame = 0; frame < OPENING_FRAMES; frame++)
        step(world);
    return world;
}

static void destroy(void *world)
{
    cvy_world_destroy(world);
}

static cvy_world *as_world(void *world)
{
    return world;
}

const bench_side covey_battle = {
    .name = "Covey", .create = create, .run = step, .destroy = destroy, .world = as_world};
