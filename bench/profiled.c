/* The rows that use the profiler: what it costs, and the projections that it gives. */
#include "scene.h"

#include <covey/inspect.h>

enum {
    LEAST_PARALLELISM = 32
};

static void *create_profiled_boids(const bench_load *load)
{
    void *state = bench_boids_covey.create(load);
    cvy_profile_start(bench_boids_covey.world(state), NULL);
    return state;
}

static void list_profiler_cost(bench_suite *suite)
{
    static bench_side profiled, plain;
    profiled = plain = bench_boids_covey;
    profiled.create = create_profiled_boids;
    plain.name = "no profiler";
    const bench_row row = {.name = "profiler",
                           .load = {.entities = 100000},
                           .ours = &profiled,
                           .unit = BENCH_MS,
                           .note = "`boids` with the profiler on, against the same with it off."};
    bench_add_at(suite, row, BENCH_MANY, &plain, 1.03);
}

/* At one worker no piece is slowed by another, so the profile is at its most exact. */
static void list_projection(bench_suite *suite, const char *name, const bench_side *side)
{
    const bench_row row = {
        .name = name, .load = {.entities = 1000000}, .ours = side, .unit = BENCH_MS, .projection = true};
    bench_add_at(suite, row, 1, NULL, 1.0 / LEAST_PARALLELISM);
}

void bench_list_profiled(bench_suite *suite)
{
    list_profiler_cost(suite);
    list_projection(suite, "projected-boids", &bench_boids_covey);
    list_projection(suite, "projected-battle", &covey_battle);
    list_projection(suite, "projected-frame", &covey_frame);
    list_projection(suite, "projected-defer-add", &covey_defer_add);
    list_projection(suite, "projected-defer-destroy", &covey_defer_destroy);
    list_projection(suite, "projected-defer-spawn", &covey_defer_spawn);
}
