/* The aged world's frame, and its two parts by themselves, respawning and iterating: Covey's sides, and the
 * rows. */
#include "aged_world.h"
#include "living.h"
#include "peers/peers.h"

#include <time.h>

static void *create(const bench_load *load)
{
    return aged_world_create(load, (aged_world_desc){0});
}

static void *create_with_one_worker(const bench_load *load)
{
    bench_load alone = *load;
    alone.workers = 1;
    return create(&alone);
}

static void run_frame(void *state)
{
    aged_churn(state);
    aged_world_step(state);
}

/* Long enough for the workers to fall asleep, as they do between a game's frames. */
static void rest(void *state)
{
    (void)state;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void respawn(void *state)
{
    aged *world = state;
    aged_respawn(world, world->load.entities);
}

static void query_once(void *state)
{
    aged_world *self = state;
    for (size_t i = 0; i < AGED_SYSTEMS; i++) {
        aged_system *system = &self->base.systems[i];
        cvy_term items[3];
        const cvy_terms terms = aged_world_terms(system, items);
        const cvy_query query = cvy_query_create(self->world, &terms);
        cvy_query_each(self->world, query, aged_world_apply, system);
        cvy_query_destroy(self->world, query);
    }
}

/* The systems are left out, so that no query is the twin of one that exists. */
static void *create_without_systems(const bench_load *load)
{
    return aged_world_create(load, (aged_world_desc){.no_systems = true});
}

static const bench_side covey_frame = AGED_SIDE(create, NULL, run_frame, aged_world_checksum);
static const bench_side covey_cold = AGED_SIDE(create, rest, run_frame, aged_world_checksum);
static const bench_side covey_respawn = AGED_SIDE(create, NULL, respawn, aged_world_checksum);
static const bench_side covey_query_once =
    AGED_SIDE(create_without_systems, NULL, query_once, aged_world_checksum);
static const bench_side one_worker_cold = {.name = "one worker",
                                           .create = create_with_one_worker,
                                           .prepare = rest,
                                           .run = run_frame,
                                           .checksum = aged_world_checksum,
                                           .destroy = aged_world_destroy};

void bench_list_aged_frames(bench_suite *suite)
{
    static const struct {
        size_t entities;
        double frame_target, cold_target;
    } sizes[] = {{1000, 0.5, 1.03}, {10000, 0.6, 1.0}, {200000, 0.7, 0.7}};

    bench_row row = {.name = "aged-frame", .ours = &covey_frame, .unit = BENCH_US};
    row.note = "0.5% of the entities die and are born, and then 100 systems run over 200 archetypes.";
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        row.load.entities = sizes[i].entities;
        bench_add_at(suite, row, 1, FLECS(aged_frame), sizes[i].frame_target);
    }

    row = (bench_row){.name = "aged-cold", .ours = &covey_cold, .unit = BENCH_US};
    row.note = "the same frame, after 1 ms of sleep that is not timed.";
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        row.load.entities = sizes[i].entities;
        bench_add_at(suite, row, BENCH_MANY, &one_worker_cold, sizes[i].cold_target);
    }

    row = (bench_row){.name = "aged-idle", .ours = &covey_frame, .unit = BENCH_US};
    bench_add_at(suite, row, 1, FLECS(aged_frame), 1.0);

    row = (bench_row){.name = "respawn", .load = {.entities = 10000}, .ours = &covey_respawn};
    bench_add_at(suite, row, 1, FLECS(respawn), 0.7);

    row = (bench_row){.name = "query-once", .ours = &covey_query_once, .unit = BENCH_US};
    row.note =
        "creates, iterates and destroys 100 queries. flecs's are uncached, which is faster for one use.";
    for (row.load.entities = 1000; row.load.entities <= 10000; row.load.entities *= 10)
        bench_add_at(suite, row, 1, FLECS(query_once), 1.0);
}
