/* The profiler's figures. Its clock is replaced by one for each thread that moves only when a system says so,
 * which makes work and paths exact whatever the machine and however the work is stolen. */
#include "inspect/captured.h"

#include <string.h>

static _Thread_local uint64_t now;

uint64_t test_clock(void);
uint64_t test_clock(void)
{
    return now;
}

typedef int32_t Left;
typedef int32_t Right;
CVY_COMPONENT(Left);
CVY_COMPONENT(Right);

/* The context is the cost of one batch. */
static void spend(cvy_batch *batch)
{
    now += (uintptr_t)batch->context;
}

#define COST(nanoseconds) .context = (void *)(uintptr_t)(nanoseconds)

static const cvy_frame_profile *profile_one_step(cvy_world *world)
{
    assert_ok(cvy_profile_start(world, NULL));
    assert_ok(cvy_world_step(world, 1));
    return cvy_profile_frame(world, 0);
}

static const cvy_stage_profile *stage_named(const cvy_frame_profile *frame, const char *name)
{
    for (size_t i = 0; i < frame->stage_count; i++) {
        if (strcmp(frame->stages[i].name, name) == 0) {
            return &frame->stages[i];
        }
    }
    fail_msg("no stage \"%s\"", name);
    return NULL;
}

#define assert_stage(frame, name, expected_work, expected_path, expected_critical)                           \
    do {                                                                                                     \
        const cvy_stage_profile *stage = stage_named(frame, name);                                           \
        assert_int_equal(stage->work, expected_work);                                                        \
        assert_int_equal(stage->path, expected_path);                                                        \
        assert_int_equal(stage->critical, expected_critical);                                                \
    } while (0)

WORLD_TEST(a_parallel_system_has_the_path_of_one_batch)
{
    assert_ok(cvy_spawn_many(world, 16 * 1024, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.name = "wide", .terms = CVY_TERMS(CVY_WRITE(Left)), .each = spend, .grain = 1024, COST(100));
    assert_ok(cvy_profile_start(world, NULL));
    /* Later frames know the system to be cheap, and run it another way. */
    for (int i = 0; i < 20; i++) {
        assert_ok(cvy_world_step(world, 1));
        const cvy_frame_profile *frame = cvy_profile_frame(world, 0);
        assert_stage(frame, "wide", 1600, 100, 100);
        assert_int_equal(frame->stages[0].pieces, 16);
        assert_int_equal(frame->stages[0].system, cvy_system_find(world, "wide"));
        assert_int_equal(frame->work, 1600);
        assert_int_equal(frame->critical_path, 100);
        assert_int_equal(frame->workers, test->workers);
    }
}

WORLD_TEST(a_serial_system_is_all_path)
{
    assert_ok(cvy_spawn_many(world, 4 * 1024, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.name = "narrow", .terms = CVY_TERMS(CVY_READ(Left), CVY_WRITE_RESOURCE(Right)), .each = spend,
               .grain = 1024, COST(100));
    ADD_SYSTEM(.name = "alone", .exclusive = spend, COST(7));
    const cvy_frame_profile *frame = profile_one_step(world);
    assert_stage(frame, "narrow", 400, 400, 400);
    assert_stage(frame, "alone", 7, 7, 7);
    assert_int_equal(frame->critical_path, 407);
}

WORLD_TEST(the_critical_path_takes_the_longer_branch)
{
    ADD_SYSTEM(.name = "fork", .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Left), CVY_WRITE_RESOURCE(Right)),
               .run = spend, COST(1));
    ADD_SYSTEM(.name = "long", .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Left)), .run = spend, COST(500));
    ADD_SYSTEM(.name = "short", .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Right)), .run = spend, COST(30));
    ADD_SYSTEM(.name = "join", .terms = CVY_TERMS(CVY_READ_RESOURCE(Left), CVY_READ_RESOURCE(Right)),
               .run = spend, COST(4));
    const cvy_frame_profile *frame = profile_one_step(world);
    assert_int_equal(frame->work, 535);
    assert_int_equal(frame->critical_path, 505);
    assert_stage(frame, "long", 500, 500, 500);
    assert_stage(frame, "short", 30, 30, 0);
}

WORLD_TEST(a_fused_chain_has_the_path_of_one_chunk)
{
    assert_ok(cvy_spawn_many(world, 64 * 1024, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.name = "first", .terms = CVY_TERMS(CVY_WRITE(Left)), .each = spend, COST(100));
    ADD_SYSTEM(.name = "second", .terms = CVY_TERMS(CVY_WRITE(Left)), .each = spend, COST(10));
    const cvy_frame_profile *frame = profile_one_step(world);
    assert_stage(frame, "first", 6400, 100, 100);
    assert_stage(frame, "second", 640, 10, 10);
    assert_int_equal(frame->critical_path, 110);
}

static void fork_twice(cvy_batch *batch)
{
    now += 5;
    CHECK(!cvy_parallel_for(batch,
                            &(cvy_parallel_for_desc){.each = spend, .count = 40, .grain = 1, COST(100)}));
    CHECK(
        !cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = spend, .count = 10, .grain = 1, COST(20)}));
}

WORLD_TEST(each_parallel_for_adds_one_piece_to_the_path)
{
    assert_ok(cvy_spawn_many(world, 8, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.name = "once", .run = fork_twice);
    ADD_SYSTEM(.name = "nested", .terms = CVY_TERMS(CVY_READ(Left)), .each = fork_twice, .grain = 1,
               .after = CVY_NAMES("once"));
    const cvy_frame_profile *frame = profile_one_step(world);
    assert_stage(frame, "once", 4205, 125, 125);
    assert_stage(frame, "nested", 8 * 4205, 125, 125);
}

WORLD_TEST(fixed_steps_add_up_in_one_stage)
{
    cvy_group fixed = cvy_group_create(world, &(cvy_group_desc){.fixed_dt = 0.25F});
    ADD_SYSTEM(.name = "tick", .run = spend, .group = fixed, COST(10));
    const cvy_frame_profile *frame = profile_one_step(world);
    assert_int_equal(frame->stage_count, 1);
    assert_stage(frame, "tick", 40, 40, 40);
}

static void destroy_twice(cvy_batch *batch)
{
    for (size_t i = 0; i < 2 * batch->count; i++) {
        cvy_defer_destroy(batch->commands, batch->entities[i / 2]);
    }
}

WORLD_TEST(a_sync_point_counts_commands_applied_and_skipped)
{
    assert_ok(cvy_spawn_many(world, 50000, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.name = "reap", .terms = CVY_TERMS(CVY_READ(Left)), .each = destroy_twice);
    const cvy_frame_profile *frame = profile_one_step(world);
    assert_int_equal(frame->commands_applied, 50000);
    assert_int_equal(frame->commands_skipped, 50000);
    assert_int_equal(stage_named(frame, "sync after reap")->commands, 100000);
    assert_int_equal(stage_named(frame, "sync after reap")->system, 0);
    assert_ok(cvy_world_step(world, 1));
    assert_int_equal(cvy_profile_frame(world, 0)->commands_applied, 0);
}

static void spawn_right(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_spawn(batch->commands, CVY_ZERO(Right));
    }
}

static void count_sync_spans(const char *name, void *context)
{
    *(size_t *)context += strcmp(name, "sync point") == 0;
}

SINGLE_TEST(a_coarse_profile_leaves_the_merge_of_one_worker_whole)
{
    assert_ok(cvy_pool_set_workers(cvy_world_pool(world), 1));
    assert_ok(cvy_spawn_many(world, 50000, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.terms = CVY_TERMS(CVY_READ(Left)), .each = spawn_right);
    for (int coarse = 0; coarse < 2; coarse++) {
        size_t calls = 0;
        assert_ok(cvy_profile_start(world, &(cvy_profile_desc){.begin = count_sync_spans,
                                                               .end = count_sync_spans,
                                                               .context = &calls,
                                                               .coarse = coarse}));
        assert_ok(cvy_world_step(world, 1));
        assert_int_equal(cvy_profile_frame(world, 0)->commands_applied, 50000);
        assert_int_equal(calls == 2, coarse);
    }
    assert_ok(cvy_profile_stop(world));
}

SINGLE_TEST(idle_time_is_what_the_workers_did_not_spend)
{
    assert_ok(cvy_pool_set_workers(cvy_world_pool(world), 3));
    ADD_SYSTEM(.exclusive = spend, COST(100));
    const cvy_frame_profile *frame = profile_one_step(world);
    assert_int_equal(frame->duration, 100);
    assert_int_equal(frame->idle, 200);
}

static uint64_t recorded_after(cvy_world *world, int steps)
{
    for (int i = 0; i < steps; i++) {
        assert_ok(cvy_world_step(world, 1));
    }
    return cvy_profile_frame(world, 0)->number + 1;
}

SINGLE_TEST(a_paced_profiler_records_a_burst_and_then_samples)
{
    ADD_SYSTEM(.name = "quick", .exclusive = spend, COST(1000));
    assert_ok(cvy_profile_start(world, &(cvy_profile_desc){.frames = 4, .per_second = 10000}));
    assert_int_equal(recorded_after(world, 4), 4);
    assert_int_equal(recorded_after(world, 96), 4);
    assert_int_equal(recorded_after(world, 1000), 14);
    assert_int_equal(cvy_profile_frame(world, 0)->duration, 1000);
    assert_int_equal(cvy_profile_frame(world, 0)->stage_count, 1);

    /* A long step saves up for one more burst, and no more. */
    assert_ok(cvy_system_destroy(world, cvy_system_find(world, "quick")));
    ADD_SYSTEM(.name = "slow", .exclusive = spend, COST(100000000));
    assert_int_equal(recorded_after(world, 1), 15);
    assert_ok(cvy_system_destroy(world, cvy_system_find(world, "slow")));
    assert_int_equal(recorded_after(world, 10), 19);
}

WORLD_TEST(only_the_latest_frames_are_kept)
{
    ADD_SYSTEM(.name = "gone", .run = spend, COST(1));
    assert_null(cvy_profile_frame(world, 0));
    assert_ok(cvy_profile_start(world, &(cvy_profile_desc){.frames = 3}));
    assert_null(cvy_profile_frame(world, 0));
    for (int i = 0; i < 10; i++) {
        assert_ok(cvy_world_step(world, 1));
    }
    assert_ok(cvy_system_destroy(world, cvy_system_find(world, "gone")));
    assert_int_equal(cvy_profile_frame(world, 0)->number, 9);
    assert_int_equal(cvy_profile_frame(world, 2)->number, 7);
    assert_string_equal(cvy_profile_frame(world, 2)->stages[0].name, "gone");
    assert_null(cvy_profile_frame(world, 3));
    assert_ok(cvy_profile_stop(world));
    assert_ok(cvy_world_step(world, 1));
    assert_null(cvy_profile_frame(world, 0));
}

SINGLE_TEST(a_steady_frame_is_recorded_without_allocating)
{
    assert_ok(cvy_spawn_many(world, 5000, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.terms = CVY_TERMS(CVY_WRITE(Left)), .each = spend, COST(1));
    assert_ok(cvy_profile_start(world, &(cvy_profile_desc){.frames = 3}));
    size_t calls = 0;
    for (int i = 0; i < 20; i++) {
        calls = i == 10 ? test->memory.calls : calls;
        assert_ok(cvy_world_step(world, 1));
    }
    assert_int_equal(test->memory.calls, calls);
}

WORLD_TEST(started_frames_and_group_steps_are_recorded)
{
    ADD_SYSTEM(.name = "work", .run = spend, COST(9));
    assert_ok(cvy_profile_start(world, NULL));
    assert_ok(cvy_group_step(world, CVY_SIMULATION, 1));
    assert_ok(cvy_world_start(world, 1));
    assert_stage(cvy_profile_frame(world, 0), "work", 9, 9, 9);
    assert_stage(cvy_profile_frame(world, 1), "work", 9, 9, 9);
}

static void stop_profiling(cvy_batch *batch)
{
    CHECK(cvy_profile_stop(batch->world) == CVY_ERROR_BUSY);
}

SINGLE_TEST(the_profiler_cannot_be_stopped_in_a_step)
{
    ADD_SYSTEM(.exclusive = stop_profiling);
    assert_ok(cvy_profile_start(world, NULL));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_BUSY, "cvy_profile_stop");
}

static _Thread_local struct {
    const char *names[64];
    size_t depth;
} zones;

static void open_zone(const char *name, void *open)
{
    zones.names[zones.depth++] = name;
    atomic_fetch_add_explicit((atomic_int *)open, 1, memory_order_relaxed);
}

static void close_zone(const char *name, void *open)
{
    CHECK(zones.depth && zones.names[--zones.depth] == name);
    atomic_fetch_sub_explicit((atomic_int *)open, 1, memory_order_relaxed);
}

static void expect_zone(cvy_batch *batch)
{
    CHECK(zones.depth && strcmp(zones.names[zones.depth - 1], batch->context) == 0);
}

WORLD_TEST(hooks_bracket_every_batch_on_its_thread)
{
    assert_ok(cvy_spawn_many(world, 20000, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.name = "a", .context = "a", .terms = CVY_TERMS(CVY_WRITE(Left)), .each = expect_zone);
    ADD_SYSTEM(.name = "b", .context = "b", .terms = CVY_TERMS(CVY_WRITE(Left)), .each = expect_zone);
    ADD_SYSTEM(.name = "c", .context = "c", .exclusive = expect_zone);
    atomic_int open = 0;
    assert_ok(cvy_profile_start(
        world, &(cvy_profile_desc){.begin = open_zone, .end = close_zone, .context = &open}));
    assert_ok(cvy_world_step(world, 1));
    assert_int_equal(open, 0);
    assert_fails(test, cvy_profile_start(world, &(cvy_profile_desc){.begin = open_zone}), CVY_ERROR_ARGUMENT,
                 "end");
    assert_non_null(cvy_profile_frame(world, 0));
}

static void churn(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i += 3) {
        cvy_defer_destroy(batch->commands, batch->entities[i]);
        cvy_defer_spawn(batch->commands, CVY_VALUE(Left, {(Left)(batch->first + i)}));
    }
}

static uint64_t hash_of_churn(cvy_world *world)
{
    assert_ok(cvy_spawn_many(world, 40000, NULL, CVY_ZERO(Left)));
    ADD_SYSTEM(.terms = CVY_TERMS(CVY_READ(Left)), .each = churn);
    for (int i = 0; i < 3; i++) {
        assert_ok(cvy_world_step(world, 1));
    }
    return cvy_world_hash(world);
}

WORLD_TEST(profiling_changes_no_result)
{
    fixture *plain = fixture_open(1);
    assert_ok(cvy_profile_start(world, NULL));
    assert_int_equal(hash_of_churn(world), hash_of_churn(plain->world));
    fixture_close(plain);
}

SINGLE_TEST(a_frame_of_many_pieces_keeps_a_bounded_timeline)
{
    assert_ok(cvy_spawn_many(world, 400 * 1024, NULL, CVY_ZERO(Left)));
    for (int i = 0; i < 50; i++) {
        ADD_SYSTEM(.terms = CVY_TERMS(CVY_WRITE(Left)), .each = spend, COST(1000));
    }
    assert_int_equal(profile_one_step(world)->work, 400 * 50 * 1000);
    assert_ok(cvy_view_trace(world, capture()));
    assert_in_range(strlen(captured()), 1000, 500 << 10);
}
