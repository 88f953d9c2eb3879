/* The same result however the work is spread. */
#include "world/colony.h"

#include <fenv.h>
#include <pthread.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

WORLD_TEST_AT(every_frame_hashes_alike_at_any_worker_count, 1, 2, 3, 8, 32, 64)
{
    colony_found(world);
    assert_true(colony_runs_true(world));
}

WORLD_TEST_AT(chaos_does_not_change_the_result, 1, 2, 3, 8, 32)
{
    colony_found(world);
    assert_ok(cvy_world_set_chaos(world, (uint64_t)test->workers));
    assert_true(colony_runs_true(world));
}

WORLD_TEST(started_polled_and_group_by_group_steps_give_the_same_result)
{
    colony_found(world);
    for (int frame = 1; frame <= COLONY_FRAMES; frame++) {
        if (frame % 3 == 0) {
            for (cvy_group root = CVY_INITIALIZATION; root <= CVY_PRESENTATION; root++) {
                assert_ok(cvy_group_step(world, root, COLONY_DT));
            }
        } else {
            assert_ok(cvy_world_start(world, COLONY_DT));
            while (frame % 3 == 1 && !cvy_world_poll(world)) {
            }
            assert_ok(cvy_world_wait(world));
        }
        assert_true(colony_is_on_course(world, frame));
    }
}

SINGLE_TEST(the_worker_count_may_change_and_memory_be_trimmed_between_frames)
{
    const int counts[COLONY_FRAMES] = {4, 1, 32, 2, 0, 9, 1, 3};
    colony_found(world);
    for (int frame = 1; frame <= COLONY_FRAMES; frame++) {
        assert_ok(cvy_pool_set_workers(cvy_world_pool(world), counts[frame - 1]));
        assert_ok(cvy_world_step(world, COLONY_DT));
        assert_ok(frame % 2 ? cvy_world_trim(world) : CVY_OK);
        assert_true(colony_is_on_course(world, frame));
    }
}

static void *run_colony(void *world)
{
    CHECK(colony_runs_true(world));
    return NULL;
}

WORLD_TEST(worlds_share_a_pool_from_several_host_threads)
{
    fixture *guests[4];
    pthread_t threads[COUNT_OF(guests)];
    for (size_t i = 0; i < COUNT_OF(guests); i++) {
        guests[i] = fixture_open_on(cvy_world_pool(world));
        assert_ptr_equal(cvy_world_pool(guests[i]->world), cvy_world_pool(world));
        colony_found(guests[i]->world);
    }
    for (size_t i = 0; i < COUNT_OF(guests); i++) {
        assert_ok(pthread_create(&threads[i], NULL, run_colony, guests[i]->world));
    }
    for (size_t i = 0; i < COUNT_OF(guests); i++) {
        assert_ok(pthread_join(threads[i], NULL));
    }
    for (size_t i = 0; i < COUNT_OF(guests); i++) {
        fixture_close(guests[i]);
    }
}

WORLD_TEST(one_thread_starts_several_worlds_and_waits_in_any_order)
{
    fixture *guest = fixture_open_on(cvy_world_pool(world));
    colony_found(world);
    colony_found(guest->world);
    for (int frame = 1; frame <= COLONY_FRAMES; frame++) {
        assert_ok(cvy_world_start(world, COLONY_DT));
        assert_ok(cvy_world_start(guest->world, COLONY_DT));
        assert_ok(cvy_world_wait(frame % 2 ? guest->world : world));
        assert_true(colony_is_on_course(world, frame) && colony_is_on_course(guest->world, frame));
    }
    fixture_close(guest);
}

static void check_rounding(cvy_batch *batch)
{
    volatile float one = 1, tiny = 1e-20F;
    const int workers = cvy_pool_workers(cvy_world_pool(batch->world));
    rendezvous_meet(batch->context, (size_t)workers);
    CHECK(one + tiny > one);
}

WORLD_TEST(every_worker_computes_in_the_hosts_floating_point_mode)
{
    skip_if(ON_EMSCRIPTEN, "WebAssembly has only one rounding mode");
    rendezvous point = {0};
    SPAWN_NUMBERED(world, 16 * CVY_CHUNK_ROWS);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = check_rounding, .context = &point);
    assert_ok(fesetround(FE_UPWARD));
    const cvy_result result = cvy_world_step(world, 1);
    assert_ok(fesetround(FE_TONEAREST));
    assert_ok(result);
}

#ifdef __SSE2__
static void check_flushing(cvy_batch *batch)
{
    volatile float tiny = 1e-20F;
    rendezvous_meet(batch->context, (size_t)cvy_pool_workers(cvy_world_pool(batch->world)));
    CHECK((tiny * tiny == 0) == (batch->frame == 0));
}

WORLD_TEST(workers_flush_to_zero_exactly_while_the_host_does)
{
    rendezvous point = {0};
    SPAWN_NUMBERED(world, 16 * CVY_CHUNK_ROWS);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = check_flushing, .context = &point);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    const cvy_result result = cvy_world_step(world, 1);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
    assert_ok(result);
    assert_steps(world);
}
#endif

SINGLE_TEST(the_hash_covers_values_row_order_and_free_ids_but_not_empty_tables)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 2);
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_set(world, e[1], Number, {2}));
    assert_int_not_equal(cvy_world_hash(world), hash);
    assert_ok(cvy_set(world, e[1], Number, {1}));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cvy_add(world, e[i], Red));
        assert_int_not_equal(cvy_world_hash(world), hash);
        assert_ok(cvy_remove(world, e[i], Red));
        assert_int_equal(cvy_world_hash(world) == hash, i == 1);
    }
    assert_ok(cvy_destroy(world, SPAWN(world)));
    assert_int_not_equal(cvy_world_hash(world), hash);
}
