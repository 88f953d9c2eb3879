/* The table of --compare. Timed frames advance by no time, so every plan meets the flock in the same state.
 */
#include "compare.h"

#include "common/stopwatch.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_FOR_DIRECT = 50000, /* beyond this, a frame takes many seconds */
    FIRST_RUNG = 1000,
    LAST_RUNG = 16384000,
    SETTLING_FRAMES = 60
};

static bool healthy(const Boids *boids)
{
    return cvy_world_error(boids->world, NULL) == CVY_OK;
}

/* The median, in seconds. */
static double time_frames(const Boids *boids, uint64_t frames, float dt)
{
    Stopwatch watch = stopwatch_create(frames);
    while (watch.laps < frames && (!watch.laps || healthy(boids))) {
        stopwatch_start(&watch);
        cvy_world_step(boids->world, dt);
        stopwatch_stop(&watch);
    }
    stopwatch_end(&watch);
    return frames ? stopwatch_percentile(&watch, 50) : 0;
}

static double time_plan(const Boids *boids, Plan plan)
{
    boids_request_plan(boids, plan);
    float first = (float)time_frames(boids, 1, 0);
    boids_take_outcome(boids, &(Outcome){0});
    return time_frames(boids, (uint64_t)at_most(at_least(0.15f / first, 3), 31), 0);
}

/* Doubles the flock until no plan keeps up, and interpolates each plan's limit between two rungs. */
static bool find_limits(const Example *example, cvy_pool *pool, double limits[PLAN_COUNT])
{
    double previous[PLAN_COUNT] = {0};
    bool beaten[PLAN_COUNT] = {0};
    for (uint32_t count = FIRST_RUNG, left = PLAN_COUNT; left && count <= LAST_RUNG; count *= 2) {
        cvy_world *world = cvy_world_create(&(cvy_world_desc){.name = example->name, .pool = pool});
        if (!world) {
            return false;
        }
        const Boids boids = boids_create_systems(world);
        boids_spawn(&boids, count, PLAN_FUSED, example->seed);
        time_frames(&boids, healthy(&boids) ? SETTLING_FRAMES : 0, EXAMPLE_DT);
        for (Plan plan = 0; plan < PLAN_COUNT && healthy(&boids); plan++) {
            if (beaten[plan]) {
                continue;
            }
            double seconds = time_plan(&boids, plan);
            if (seconds <= EXAMPLE_DT) {
                limits[plan] = count;
                previous[plan] = seconds;
                continue;
            }
            if (previous[plan] > 0) {
                limits[plan] *= exp2(log(EXAMPLE_DT / previous[plan]) / log(seconds / previous[plan]));
            }
            beaten[plan] = true;
            left--;
        }
        bool well = healthy(&boids);
        cvy_world_destroy(world);
        if (!well) {
            return false;
        }
    }
    return true;
}

bool compare_plans(const Example *example, const Boids *boids)
{
    cvy_pool *pool = cvy_world_pool(boids->world);
    const int workers = cvy_pool_workers(pool);
    const size_t count = cvy_query_count(boids->world, boids->all);
    printf("%zu boids after %" PRIu64 " frames, %d worker%s\n\n", count, example->frames, workers,
           workers == 1 ? "" : "s");
    printf("%-12s %12s %24s %22s\n", "plan", "frame time", "speed-up over 1 worker", "most boids at 60 fps");
    fflush(stdout);

    double limits[PLAN_COUNT] = {0};
    time_frames(boids, example->frames, EXAMPLE_DT);
    if (!healthy(boids) || !find_limits(example, pool, limits)) {
        return false;
    }
    for (Plan plan = 0; plan < PLAN_COUNT; plan++) {
        if (plan == PLAN_DIRECT && count > MOST_FOR_DIRECT) {
            printf("%-12s %12s %24s", plan_names[plan], "too slow", "-");
        } else {
            double alone = cvy_pool_set_workers(pool, 1) ? 0 : time_plan(boids, plan);
            if (alone <= 0 || cvy_pool_set_workers(pool, workers)) {
                return false;
            }
            double together = workers == 1 ? alone : time_plan(boids, plan);
            if (!healthy(boids)) {
                return false;
            }
            printf("%-12s %9.3f ms %24.2f", plan_names[plan], together * 1e3, alone / together);
        }
        printf(" %22.0f\n", 100 * floor(limits[plan] / 100));
        fflush(stdout);
    }
    return !ferror(stdout);
}
