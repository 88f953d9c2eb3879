/* Commands are replayed in the order in which one worker would have recorded them. Each test spawns Masses
 * that count up in that order, and reads it back from the rows. */
#include "support/scene.h"

#include <pthread.h>

static void spawn_mass(cvy_commands *commands, size_t place)
{
    CHECK(cvy_defer_spawn(commands, CVY_VALUE(Mass, {(int)place})));
}

static void check_counting(cvy_batch *batch)
{
    const Mass *mass = cvy_read(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK((size_t)mass[i].value == batch->first + i);
    }
}

static void assert_replayed_in_order(cvy_world *world, size_t count)
{
    const cvy_query masses = QUERY(world, CVY_READ(Mass));
    assert_int_equal(cvy_query_count(world, masses), count);
    assert_ok(cvy_query_each(world, masses, check_counting, NULL));
    assert_checks_held();
    assert_ok(cvy_destroy_all(world, masses));
}

static void assert_steps_in_order(cvy_world *world, size_t count)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
        assert_replayed_in_order(world, count);
    }
}

/* The context is the place of the first row. */
static void spawn_per_row(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        spawn_mass(batch->commands, *(const size_t *)batch->context + batch->first + i);
    }
}

static void write_and_spawn(cvy_batch *batch)
{
    increment_numbers(batch);
    spawn_per_row(batch);
}

WORLD_TEST(replay_goes_by_system_then_batch_whether_systems_overlap_or_fuse)
{
    size_t places[] = {0, MANY, 2 * MANY, 3 * MANY};
    SPAWN_NUMBERED(world, MANY - 1500);
    SPAWN_NUMBERED(world, 1500, CVY_TYPE(Red));
    SYSTEM(world, .name = "last", .terms = CVY_TERMS(CVY_WITH(Number)), .each = spawn_per_row,
           .context = &places[3], .last = true);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = write_and_spawn, .context = &places[0],
           .grain = 37);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = spawn_per_row, .context = &places[1]);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = write_and_spawn, .context = &places[2]);
    assert_steps_in_order(world, 4 * MANY);
}

static void let_the_rest_go_first(cvy_batch *batch)
{
    if (batch->first == 0) {
        rendezvous_await(batch->context, 1);
    }
    spawn_mass(batch->commands, batch->first / CVY_CHUNK_ROWS);
    if (batch->first + batch->count == batch->total) {
        rendezvous_arrive(batch->context);
    }
}

WORLD_TEST_AT(a_batch_that_records_last_is_still_replayed_first, 2, 8)
{
    rendezvous point = {0};
    SPAWN_NUMBERED(world, 16 * CVY_CHUNK_ROWS);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = let_the_rest_go_first, .context = &point);
    assert_steps(world);
    assert_replayed_in_order(world, 16);
}

enum {
    OUTER = 20,
    INNER = 30,
    BLOCK = INNER + 2
};

static void spawn_around_inner_loop(cvy_batch *batch)
{
    for (size_t i = batch->first; i < batch->first + batch->count; i++) {
        size_t place = 1 + i * BLOCK + 1;
        spawn_mass(batch->commands, place - 1);
        CHECK(cvy_parallel_for(batch,
                               &(cvy_parallel_for_desc){
                                   .each = spawn_per_row, .count = INNER, .grain = 4, .context = &place}) ==
              CVY_OK);
        spawn_mass(batch->commands, place + INNER);
    }
}

static void spawn_around_outer_loop(cvy_batch *batch)
{
    spawn_mass(batch->commands, 0);
    CHECK(cvy_parallel_for(
              batch, &(cvy_parallel_for_desc){.each = spawn_around_inner_loop, .count = OUTER, .grain = 3}) ==
          CVY_OK);
    spawn_mass(batch->commands, 1 + OUTER * BLOCK);
}

WORLD_TEST(a_nested_parallel_for_takes_one_place_in_its_callers_sequence)
{
    SYSTEM(world, .run = spawn_around_outer_loop);
    assert_steps_in_order(world, OUTER * BLOCK + 2);
}

WORLD_TEST(buffers_jobs_and_iterations_are_replayed_in_order_of_submission)
{
    size_t places[] = {1, MANY + 2, 2 * MANY + 2, 3 * MANY + 3};
    SPAWN_NUMBERED(world, MANY);
    const cvy_query numbers = QUERY(world, CVY_READ(Number));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = spawn_per_row, .context = &places[3]);
    cvy_commands *early = cvy_commands_create(world), *late = cvy_commands_create(world);
    spawn_mass(late, MANY + 1);
    spawn_mass(early, 0);
    assert_ok(cvy_commands_submit(world, early));
    made(cvy_entity_job_start(
        world, &(cvy_entity_job_desc){.query = numbers, .each = spawn_per_row, .context = &places[0]}));
    assert_ok(cvy_commands_submit(world, late));
    cvy_commands_destroy(late);
    made(cvy_entity_job_start(
        world, &(cvy_entity_job_desc){.query = numbers, .each = spawn_per_row, .context = &places[1]}));
    assert_ok(cvy_query_each(world, numbers, spawn_per_row, &places[2]));
    spawn_mass(early, 3 * MANY + 2);
    assert_ok(cvy_commands_submit(world, early));
    assert_steps(world);
    assert_replayed_in_order(world, 4 * MANY + 3);
}

typedef struct recorder {
    pthread_t thread;
    cvy_world *world;
    cvy_commands *commands;
    size_t first;
    rendezvous *in_step;
} recorder;

enum {
    RECORDERS = 4
};

static void *record_during_step(void *context)
{
    recorder *self = context;
    rendezvous_await(self->in_step, 1);
    self->commands = cvy_commands_create(self->world);
    for (size_t i = 0; i < MANY; i++) {
        spawn_mass(self->commands, self->first + i);
    }
    rendezvous_arrive(self->in_step);
    return NULL;
}

static void churn_while_hosts_record(cvy_batch *batch)
{
    rendezvous_arrive(batch->context);
    for (size_t i = 0; i < MANY; i++) {
        cvy_defer_spawn(batch->commands, CVY_ZERO(Heat), CVY_ZERO(Red));
    }
    rendezvous_await(batch->context, 3);
}

WORLD_TEST(host_threads_record_while_a_step_runs)
{
    rendezvous in_step = {0};
    recorder recorders[RECORDERS];
    SYSTEM(world, .run = churn_while_hosts_record, .context = &in_step);
    for (size_t i = 0; i < RECORDERS; i++) {
        recorders[i] = (recorder){.world = world, .first = i * MANY, .in_step = &in_step};
        assert_ok(pthread_create(&recorders[i].thread, NULL, record_during_step, &recorders[i]));
    }
    assert_steps(world);
    for (size_t i = 0; i < RECORDERS; i++) {
        assert_ok(pthread_join(recorders[i].thread, NULL));
        assert_ok(cvy_commands_submit(world, recorders[i].commands));
    }
    assert_steps(world);
    assert_replayed_in_order(world, RECORDERS * MANY);
}
