/* Steps in double precision, exact numbers of runs, and groups that run every few ticks. */
#include "schedule/trace.h"
#include "sparse/types.h"

#include <math.h>

/* What a system was told: a digit for each tick, and the latest step. */
typedef struct told {
    char ticks[32];
    double dt;
} told;

static void note_time(cvy_batch *batch)
{
    told *time = batch->context;
    CHECK(batch->dt == (float)batch->dt_double);
    time->ticks[strlen(time->ticks)] = (char)('0' + batch->tick);
    time->dt = batch->dt_double;
}

#define assert_told(time, expected_ticks, expected_dt)                                                       \
    do {                                                                                                     \
        assert_string_equal((time).ticks, expected_ticks);                                                   \
        assert_true((time).dt == (expected_dt));                                                             \
        (time) = (told){0};                                                                                  \
    } while (0)

static void check_row_time(cvy_batch *batch)
{
    CHECK(batch->dt_double == 0.005 && batch->dt == 0.005F);
}

WORLD_TEST(a_double_step_reaches_every_batch_unrounded)
{
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = check_row_time);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = check_row_time);
    SYSTEM(world, .exclusive = check_row_time, .group = CVY_PRESENTATION);
    assert_ok(cvy_group_run(world, CVY_FRAME, 3, 0.005));
    assert_int_equal(cvy_world_frame(world), 3);
}

SINGLE_TEST(a_double_fixed_step_does_not_drift)
{
    atomic_size_t steps = 0;
    const cvy_group fine = GROUP(world, .fixed_dt_double = 0.005, .max_steps = 100);
    SYSTEM(world, .run = count_calls, .context = &steps, .group = fine);
    SYSTEM(world, .run = check_row_time, .group = fine);
    assert_ok(cvy_group_run(world, CVY_FRAME, 3000, 0.035));
    assert_int_equal(take(&steps), 21000);
    assert_true(cvy_group_fraction(world, fine) < 1e-9F);
}

SINGLE_TEST(the_smallest_fixed_step_overflows_nothing)
{
    const cvy_group tiny = GROUP(world, .fixed_dt_double = 1e-300, .max_steps = 2);
    TRACER(world, "a", .group = tiny);
    assert_frame(world, 1e30F, "aa");
    assert_error(test, CVY_WARNING, "dropped");
    assert_true(cvy_group_fraction(world, tiny) == 0);
}

WORLD_TEST(a_run_is_exact_whatever_the_fixed_step_the_cap_and_the_leftover)
{
    told time = {0};
    const cvy_group fixed = GROUP(world, .fixed_dt = 0.5F, .max_steps = 2);
    SYSTEM(world, .run = note_time, .context = &time, .group = fixed);
    assert_ok(cvy_world_step(world, 0.875F));
    assert_ok(cvy_group_run(world, fixed, 5, 0));
    assert_told(time, "012345", 0.5);
    assert_ok(cvy_group_run(world, fixed, 2, 0.1));
    assert_ok(cvy_group_run(world, fixed, 0, 7));
    assert_told(time, "67", 0.1);
    assert_true(cvy_group_fraction(world, fixed) == 0.75F);
    assert_int_equal(cvy_world_frame(world), 1);
    assert_ok(cvy_world_step(world, 0.125F));
    assert_told(time, "8", 0.5);
    assert_ok(cvy_system_enable(world, fixed, false));
    assert_ok(cvy_group_run(world, fixed, 2, 0));
    assert_told(time, "", 0);
}

SINGLE_TEST(each_run_of_a_group_without_a_fixed_step_is_a_frame)
{
    told time = {0};
    const cvy_group plain = GROUP(world, .name = "plain");
    const cvy_group rare = GROUP(world, .every = 2, .group = plain);
    SYSTEM(world, .run = note_time, .context = &time, .group = rare);
    assert_ok(cvy_group_run(world, plain, 5, 0.1));
    assert_told(time, "012", 0.2);
    assert_ok(cvy_group_run(world, rare, 3, 0.1));
    assert_told(time, "567", 0.1);
    assert_ok(cvy_group_run(world, GROUP(world, .local = true), 2, 0));
    assert_ok(cvy_group_run(world, CVY_PRESENTATION, 2, 0));
    assert_int_equal(cvy_world_frame(world), 8);
}

static void fail_at_tick_two(cvy_batch *batch)
{
    if (batch->tick == 2) {
        cvy_world_fail(batch->world, "diverged");
    }
}

WORLD_TEST(a_run_ends_with_the_step_that_fails)
{
    SYSTEM(world, .run = fail_at_tick_two);
    assert_fails(test, cvy_group_run(world, CVY_SIMULATION, 10, 1), CVY_ERROR_CALLBACK, "diverged");
    assert_int_equal(cvy_world_frame(world), 3);
}

SINGLE_TEST(an_impossible_time_is_refused)
{
    assert_fails(test, cvy_group_run(world, CVY_FRAME, -1, 1), CVY_ERROR_ARGUMENT, "frame", "-1 times");
    assert_fails(test, cvy_group_run(world, CVY_FRAME, 1, NAN), CVY_ERROR_ARGUMENT, "dt");
    assert_fails(test, cvy_group_run(world, CVY_FRAME, 0, 1e39), CVY_ERROR_ARGUMENT, "dt");
    assert_fails(test, cvy_group_run(world, 0, 1, 1), CVY_ERROR_STALE, "null");
    assert_fails(test, cvy_group_run(world, TRACER(world, "a"), 1, 1), CVY_ERROR_ARGUMENT, "not a group");
    const cvy_group_desc descs[] = {{.name = "odd", .every = -1},
                                    {.name = "odd", .every = 2, .fixed_dt = 1},
                                    {.name = "odd", .fixed_dt = 1, .fixed_dt_double = 1},
                                    {.name = "odd", .fixed_dt_double = NAN}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        assert_refused(test, cvy_group_create(world, &descs[i]), CVY_ERROR_ARGUMENT, "odd");
    }
}

WORLD_TEST(every_counts_the_ticks_of_the_group_around_it)
{
    told time = {0};
    const cvy_group fixed = GROUP(world, .fixed_dt = 0.25F);
    const cvy_group second = GROUP(world, .every = 2, .group = fixed);
    const cvy_group fourth = GROUP(world, .every = 2, .group = second);
    TRACER(world, "a", .group = fixed);
    TRACER(world, "b", .group = second);
    SYSTEM(world, .run = note_time, .context = &time, .group = fourth);
    assert_frame(world, 0.75F, "baaba");
    assert_frame(world, 1.5F, "abaabaaba");
    assert_told(time, "012", 1);
}

WORLD_TEST(every_follows_a_restore_or_load_in_a_local_group_too)
{
    told shared = {0}, local = {0};
    SYSTEM(world, .run = note_time, .context = &shared, .group = GROUP(world, .every = 3));
    SYSTEM(world, .run = note_time, .context = &local, .local = true,
           .group = GROUP(world, .every = 3, .local = true, .group = CVY_PRESENTATION));
    assert_ok(cvy_group_run(world, CVY_FRAME, 2, 1));
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_group_run(world, CVY_FRAME, 3, 1));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_ok(cvy_group_run(world, CVY_FRAME, 2, 1));
    assert_ok(save_and_load(world, world, NULL));
    assert_ok(cvy_group_run(world, CVY_FRAME, 3, 1));
    assert_told(shared, "0112", 3);
    assert_told(local, "0112", 3);
}

static void send_and_collect(cvy_batch *batch)
{
    cvy_send(batch, Heat, {1});
    cvy_collect(batch, Mass, {1});
}

static void receive_and_collect(cvy_batch *batch)
{
    size_t count = 0;
    cvy_receive(batch, Heat, &count);
    *(size_t *)batch->context += count;
    cvy_collect(batch, Mass, {1});
}

WORLD_TEST(between_its_turns_a_group_keeps_its_events_and_a_shared_list_starts_afresh)
{
    size_t received = 0;
    SYSTEM(world, .run = receive_and_collect, .context = &received, .group = GROUP(world, .every = 3),
           .terms = CVY_TERMS(CVY_RECEIVE(Heat), CVY_COLLECT(Mass, CVY_APPEND)));
    SYSTEM(world, .run = send_and_collect, .terms = CVY_TERMS(CVY_SEND(Heat), CVY_COLLECT(Mass, CVY_APPEND)));
    for (int frame = 0; frame < 7; frame++) {
        assert_steps(world);
        assert_int_equal(cvy_world_collected(world, Mass)->count, frame % 3 ? 1 : 2);
    }
    assert_int_equal(received, 6);
}

SINGLE_TEST(a_group_that_shares_the_ticks_of_a_fixed_step_group_cannot_be_run_alone)
{
    const cvy_group dynamics = GROUP(world, .name = "dynamics", .fixed_dt_double = 0.005);
    const cvy_group forces = GROUP(world, .name = "forces", .group = dynamics);
    assert_fails(test, cvy_group_run(world, forces, 1, 0), CVY_ERROR_ARGUMENT, "forces", "dynamics");
    assert_fails(test, cvy_group_step(world, CVY_FRAME, 1), CVY_ERROR_ARGUMENT, "cvy_group_run");
}
