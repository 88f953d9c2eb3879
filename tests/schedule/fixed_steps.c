/* Groups that run once for each whole step of time. Most times here are exact in binary. */
#include "schedule/trace.h"

WORLD_TEST(a_fixed_group_runs_once_for_each_whole_step_and_keeps_the_rest)
{
    TRACER(world, "<");
    const cvy_group fixed = GROUP(world, .fixed_dt = 0.25F);
    TRACER(world, "a", .group = fixed);
    TRACER(world, "b", .group = fixed);
    TRACER(world, ">");
    assert_frame(world, 0.125F, "<>");
    assert_true(cvy_group_fraction(world, fixed) == 0.5F);
    assert_frame(world, 0.125F, "<ab>");
    assert_true(cvy_group_fraction(world, fixed) == 0);
    assert_frame(world, 0.8125F, "<ababab>");
    assert_frame(world, 0, "<>");
    assert_true(cvy_group_fraction(world, fixed) == 0.25F);
    assert_ok(cvy_group_step(world, fixed, 0.4375F));
    assert_string_equal(take_trace(world), "abab");
}

SINGLE_TEST(time_beyond_the_cap_is_dropped)
{
    const cvy_group capped = GROUP(world, .fixed_dt = 1, .max_steps = 2);
    TRACER(world, "a", .group = capped);
    TRACER(world, "b", .group = GROUP(world, .fixed_dt = 1));
    assert_frame(world, 1e30F, "aabbbbbbbb");
    ERROR_LOG_EXPECT(&test->errors, 2, 2, CVY_WARNING, "dropped", NULL);
    assert_true(cvy_group_fraction(world, capped) >= 0 && cvy_group_fraction(world, capped) < 1);
    assert_frame(world, 0, "");
    assert_frame(world, 1, "ab");
}

static void note_dropped(const cvy_system_info *listed, void *context)
{
    cvy_system_info *wanted = context;
    wanted->dropped = listed->system == wanted->system ? listed->dropped : wanted->dropped;
}

static double dropped_by(cvy_world *world, cvy_group group)
{
    cvy_system_info wanted = {.system = group, .dropped = -1};
    assert_ok(cvy_inspect_systems(world, note_dropped, &wanted));
    return wanted.dropped;
}

WORLD_TEST(dropped_time_is_counted_and_warned_of_once)
{
    const cvy_group physics = GROUP(world, .name = "physics", .fixed_dt = 0.5F, .max_steps = 2);
    TRACER(world, "a", .group = physics);
    assert_frame(world, 1.25F, "aa");
    assert_no_error(test);
    assert_true(dropped_by(world, physics) == 0);
    assert_frame(world, 2.5F, "aa");
    assert_error(test, CVY_WARNING, "\"physics\"", "1.5 seconds", "max_steps of 2");
    assert_frame(world, 3, "aa");
    assert_no_error(test);
    assert_true(dropped_by(world, physics) == 3.5);
    assert_true(cvy_group_fraction(world, physics) == 0.5F);
    assert_true(dropped_by(world, CVY_SIMULATION) == 0);
}

SINGLE_TEST(a_second_holds_as_many_steps_as_the_rate_says)
{
    for (int rate = 1; rate <= 1000; rate++) {
        atomic_size_t steps = 0;
        const cvy_group fixed = GROUP(world, .fixed_dt = 1.0F / (float)rate, .max_steps = 10000);
        SYSTEM(world, .run = count_calls, .context = &steps, .group = fixed);
        assert_ok(cvy_world_step(world, 1));
        assert_int_equal(take(&steps), rate);
        assert_ok(cvy_world_step(world, 1 - 0.01F / (float)rate));
        assert_int_equal(take(&steps), rate - 1);
        assert_ok(cvy_system_destroy(world, fixed));
    }
}

SINGLE_TEST(every_second_holds_all_its_steps_at_any_frame_rate)
{
    const int rates[] = {50, 60, 120, 500, 1000, 2000};
    for (int frames = 24; frames <= 165; frames++) {
        for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
            atomic_size_t steps = 0;
            const cvy_group fixed = GROUP(world, .fixed_dt = 1.0F / (float)rates[i], .max_steps = 100);
            SYSTEM(world, .run = count_calls, .context = &steps, .group = fixed);
            for (int second = 0; second < 2; second++) {
                for (int frame = 0; frame < frames; frame++) {
                    assert_ok(cvy_world_step(world, 1.0F / (float)frames));
                }
                assert_int_equal(take(&steps), rates[i]);
            }
            assert_ok(cvy_system_destroy(world, fixed));
        }
    }
}

SINGLE_TEST(a_step_equal_to_the_fixed_one_runs_it_exactly_once_for_ever)
{
    const cvy_group fixed = GROUP(world, .fixed_dt = 1.0F / 60);
    TRACER(world, "a", .group = fixed);
    for (int frame = 0; frame < 2000; frame++) {
        assert_frame(world, 1.0F / 60, "a");
    }
}

SINGLE_TEST(the_fraction_stays_below_one)
{
    const cvy_group fixed = GROUP(world, .fixed_dt = 1);
    assert_ok(cvy_world_step(world, 0x1.fffffep-1F));
    assert_ok(cvy_world_step(world, 0x1.cp-25F));
    assert_true(cvy_group_fraction(world, fixed) < 1);
}

static void check_tick(cvy_batch *batch)
{
    uint64_t *ticks = batch->state;
    CHECK(batch->dt == 0.5F && batch->tick == *ticks && batch->frame == *ticks / 3);
    CHECK(cvy_world_count(batch->world) == *ticks);
    cvy_defer_spawn(batch->commands);
    ++*ticks;
}

WORLD_TEST(each_fixed_step_has_its_own_time_tick_and_sync_point)
{
    SYSTEM(world, .run = check_tick, .state_size = 8,
           .group = GROUP(world, .group = GROUP(world, .fixed_dt = 0.5F)));
    for (int frame = 0; frame < 3; frame++) {
        assert_ok(cvy_world_step(world, 1.5F));
    }
    assert_int_equal(cvy_world_count(world), 9);
    assert_int_equal(cvy_world_frame(world), 3);
}

WORLD_TEST(fixed_groups_nest)
{
    const cvy_group outer = GROUP(world, .fixed_dt = 1);
    TRACER(world, "o", .group = outer);
    TRACER(world, "f", .group = GROUP(world, .group = outer, .fixed_dt = 0.5F));
    TRACER(world, "s", .group = GROUP(world, .group = outer, .fixed_dt = 2));
    assert_frame(world, 3, "offoffsoff");
}

static void note_fraction(cvy_batch *batch)
{
    *(float *)batch->state = cvy_group_fraction(batch->world, *(const cvy_group *)batch->context);
    CHECK(batch->dt == 1.25F);
}

WORLD_TEST(presentation_reads_the_fraction_of_this_frame)
{
    cvy_group fixed = GROUP(world, .fixed_dt = 1);
    const cvy_system drawing = SYSTEM(world, .run = note_fraction, .context = &fixed,
                                      .state_size = sizeof(float), .group = CVY_PRESENTATION);
    assert_ok(cvy_world_step(world, 1.25F));
    assert_true(*(float *)cvy_system_state(world, drawing) == 0.25F);
}

SINGLE_TEST(a_disabled_fixed_group_does_not_save_up_time)
{
    const cvy_group fixed = GROUP(world, .fixed_dt = 1);
    TRACER(world, "a", .group = fixed);
    assert_ok(cvy_system_enable(world, fixed, false));
    assert_frame(world, 3, "");
    assert_ok(cvy_system_enable(world, fixed, true));
    assert_frame(world, 1, "a");
}

static void note_frame(cvy_batch *batch)
{
    *(uint64_t *)batch->context = batch->frame;
}

WORLD_TEST(presentation_sees_the_same_frame_whether_roots_are_stepped_together_or_one_by_one)
{
    uint64_t seen = UINT64_MAX;
    cvy_system_create(world,
                      &(cvy_system_desc){.run = note_frame, .context = &seen, .group = CVY_PRESENTATION});
    assert_ok(cvy_world_step(world, 0));
    assert_int_equal(seen, 0);
    for (cvy_group root = CVY_INITIALIZATION; root <= CVY_PRESENTATION; root++)
        assert_ok(cvy_group_step(world, root, 0));
    assert_int_equal(seen, 1);
    assert_ok(cvy_world_step(world, 0));
    assert_int_equal(seen, 2);
}
