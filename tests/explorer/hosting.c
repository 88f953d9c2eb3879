/* The host's calls, and cvy_world_try, on which they rest. */
#include "types.h"

#include <pthread.h>

SINGLE_TEST(a_bad_descriptor_or_a_taken_port_is_named)
{
    session client = session_open(world, (cvy_explorer_desc){0});
    fixture *other = fixture_open(1);
    const struct {
        cvy_explorer_desc desc;
        const char *words;
    } cases[] = {{{.address = "localhost"}, "\"localhost\" is no IPv4 address"},
                 {{.port = 65536}, "65536"},
                 {{.rewind_frames = CVY_MAX_REWIND_FRAMES + 1}, "rewind_frames"},
                 {{.reserved = {true}}, "newer"},
                 {{.port = client.port}, "port is taken"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(other, cvy_explorer_create(other->world, &cases[i].desc), CVY_ERROR_CALLBACK,
                       "the explorer cannot start", cases[i].words);
    }
    fixture_close(other);
    session_close(&client);
}

SINGLE_TEST(a_null_explorer_lets_the_host_run)
{
    assert_true(cvy_explorer_poll(NULL, 1000));
    assert_string_equal(cvy_explorer_url(NULL), "");
    assert_true(cvy_explorer_destroy(NULL));
}

WORLD_TEST(looking_changes_neither_the_state_nor_later_handles)
{
    const char *const targets[] = {"status",
                                   "entities",
                                   "entities?q=points < 5",
                                   "entities?q=Burning",
                                   "entity?id=0",
                                   "entities?refers=0",
                                   "resources",
                                   "types",
                                   "tables",
                                   "schedule",
                                   "frames",
                                   "watches"};
    fixture *plain = fixture_open(1);
    cvy_world *worlds[] = {world, plain->world};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        assert_ok(cvy_spawn_many(worlds[i], 3000, NULL, CVY_ZERO(Health), CVY_ZERO(Burning)));
        create_burning(worlds[i]);
    }
    session client = session_open(world, (cvy_explorer_desc){.rewind_bytes = 1 << 24});
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        assert_answered(get(&client, "%s", targets[i]));
        step_frames(&client, 1);
        assert_ok(cvy_world_step(plain->world, 1));
    }
    session_close(&client);
    assert_false(cvy_world_diff(world, plain->world, NULL));
    assert_int_equal(cvy_query_create(world, NULL), cvy_query_create(plain->world, NULL));
    fixture_close(plain);
}

static void fail_twice(cvy_world *world, void *context)
{
    (void)context;
    cvy_destroy(world, 0);
    cvy_world_fail(world, "second");
}

SINGLE_TEST(a_try_returns_its_first_error_and_leaves_the_worlds_own)
{
    cvy_outcome outcome;
    assert_fails(test, cvy_world_fail(world, "the program's"), CVY_ERROR_CALLBACK, "the program's");
    assert_int_equal(cvy_world_try(world, fail_twice, NULL, &outcome), CVY_ERROR_DEAD);
    assert_non_null(strstr(outcome.message, "destroy"));
    const char *message = NULL;
    assert_int_equal(cvy_world_error(world, &message), CVY_ERROR_CALLBACK);
    assert_string_equal(message, "the program's");
    assert_fails(test, cvy_world_try(world, NULL, NULL, NULL), CVY_ERROR_ARGUMENT, "no function");
}

static void *fail_on_thread(void *world)
{
    cvy_world_fail(world, "another thread's");
    return NULL;
}

static void fail_elsewhere(cvy_world *world, void *other_world)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_on_thread, world) == 0 && pthread_join(thread, NULL) == 0);
    cvy_world_fail(other_world, "another world's");
    CHECK(cvy_world_try(world, fail_twice, NULL, NULL) == CVY_ERROR_DEAD);
}

SINGLE_TEST(a_try_takes_no_error_of_another_thread_another_world_or_an_inner_try)
{
    fixture *other = fixture_open(1);
    cvy_outcome outcome;
    assert_ok(cvy_world_try(world, fail_elsewhere, other->world, &outcome));
    assert_string_equal(outcome.message, "");
    assert_error(test, CVY_ERROR_CALLBACK, "another thread's");
    assert_error(other, CVY_ERROR_CALLBACK, "another world's");
    fixture_close(other);
}

static void grow_or_trim(cvy_world *world, void *context)
{
    CHECK((context
               ? cvy_spawn_many(world, 5000, NULL, CVY_ZERO(Unit))
               : cvy_destroy_all(world, cvy_query_create(world, NULL)) || cvy_world_trim(world)) == CVY_OK);
}

SINGLE_TEST(a_try_counts_the_memory_that_comes_and_goes)
{
    for (int grows = 1; grows >= 0; grows--) {
        cvy_outcome outcome;
        const size_t before = test->memory.live_bytes;
        assert_ok(cvy_world_try(world, grow_or_trim, grows ? test : NULL, &outcome));
        assert_int_equal(outcome.memory, test->memory.live_bytes - before);
        assert_int_equal(outcome.memory > 0, grows);
    }
}
