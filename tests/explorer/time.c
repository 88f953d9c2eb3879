/* Pausing, stepping, rewinding and profiling. */
#include "types.h"

enum {
    PLENTY = 64 << 20
};

static int64_t number_at(const session *client, const char *path)
{
    assert_true(json_is_integer(at(client, path)));
    return json_integer_value(at(client, path));
}

WORLD_TEST(a_paused_world_runs_exactly_the_steps_that_are_asked_for)
{
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_false(cvy_explorer_poll(client.explorer, 0));
    step_frames(&client, 3);
    assert_int_equal(cvy_world_frame(world), 3);
    assert_answered(post(&client, "time", "{'paused':false}"));
    assert_true(cvy_explorer_poll(client.explorer, 0) && cvy_explorer_poll(client.explorer, 0));
    assert_answered(post(&client, "time", "{'paused':true}"));
    assert_int_equal(number_at(&client, "frame"), cvy_world_frame(world));
    const int64_t revision = number_at(&client, "revision");
    assert_answered(get(&client, "status"));
    assert_int_equal(number_at(&client, "revision"), revision);

    assert_refusal(&client, post(&client, "time", "{'step':100001}"), 400, "100000");
    assert_refusal(&client, post(&client, "time", "{'paused':1}"), 400, "true or false");
    assert_refusal(&client, post(&client, "time", "{'step':1,'seek':1}"), 400, "one of");
    assert_refusal(&client, post(&client, "time", "{'seek':1}"), 404, "rewinding is off");
    assert_refusal(&client, post(&client, "time", "{'rewind':true}"), 403, "no memory");
    session_close(&client);
}

static void spawn_one(cvy_batch *batch)
{
    cvy_defer_spawn(batch->commands, CVY_VALUE(Health, {(int32_t)batch->frame}), CVY_ZERO(Burning));
}

WORLD_TEST(scrubbing_gives_each_kept_frame_exactly_and_running_on_repeats_the_future)
{
    uint64_t hashes[13];
    assert_ok(cvy_spawn_many(world, 3000, NULL, CVY_VALUE(Health, {50}), CVY_ZERO(Burning)));
    create_burning(world);
    cvy_system_create(world, &(cvy_system_desc){.run = spawn_one});
    session client = session_open(world, (cvy_explorer_desc){.rewind_bytes = PLENTY, .rewind_frames = 8});
    for (size_t frame = 0; frame < COUNT_OF(hashes); frame++) {
        step_frames(&client, frame > 0);
        hashes[frame] = cvy_world_hash(world);
    }
    const int frames[] = {9, 5, 12, 6, 11, 7};
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        assert_answered(post(&client, "time", "{'seek':%d}", frames[i]));
        assert_int_equal(number_at(&client, "frame"), frames[i]);
        assert_int_equal(cvy_world_hash(world), hashes[frames[i]]);
    }
    assert_refusal(&client, post(&client, "time", "{'seek':4}"), 404, "frame 4");
    step_frames(&client, 2);
    assert_int_equal(cvy_world_hash(world), hashes[9]);
    assert_answered(get(&client, "status"));
    assert_shown(&client, "rewind/first", "5");
    assert_shown(&client, "rewind/last", "9");
    session_close(&client);
}

SINGLE_TEST(an_edit_in_the_past_replaces_that_frame_and_ends_the_old_future)
{
    const cvy_entity entity = cvy_spawn(world, CVY_VALUE(Health, {50}), CVY_ZERO(Burning));
    create_burning(world);
    session client = session_open(world, (cvy_explorer_desc){.rewind_bytes = PLENTY, .allow_edits = true});
    step_frames(&client, 5);
    assert_answered(post(&client, "time", "{'seek':2}"));
    assert_answered(
        post(&client, "edit", "{'op':'set','entity':'0','component':'Health','path':'points','value':9}"));
    assert_answered(post(&client, "time", "{'seek':1}"));
    assert_int_equal(cvy_get(world, entity, Health)->points, 49);
    assert_answered(post(&client, "time", "{'seek':5}"));
    assert_shown(&client, "frame", "2");
    assert_int_equal(cvy_get(world, entity, Health)->points, 9);
    session_close(&client);
}

/* Buffers hold most of this world's memory on the heap, where the sizes of tables do not show it. */
WORLD_TEST(the_memory_of_kept_frames_is_counted_exactly_and_stays_within_its_bound)
{
    enum {
        LIMIT = 4 << 20,
        SLACK = 32 << 10 /* what the world itself keeps for its snapshots */
    };
    static cvy_entity entities[1000], friends[4];
    assert_ok(cvy_spawn_many(world, COUNT_OF(entities), entities, CVY_ZERO(Health), CVY_ZERO(Burning)));
    create_burning(world);
    session client = session_open(world, (cvy_explorer_desc){.rewind_bytes = LIMIT});
    for (int frame = 0; frame < 24; frame++) {
        for (size_t i = 0; i < COUNT_OF(entities); i++) {
            assert_ok(cvy_append(world, entities[i], Friends, friends, COUNT_OF(friends)));
        }
        step_frames(&client, 1);
        assert_answered(get(&client, "status"));
        assert_in_range(number_at(&client, "rewind/bytes"), 1, LIMIT);
    }
    assert_in_range(number_at(&client, "rewind/frames"), 2, 12);
    const size_t counted = (size_t)number_at(&client, "rewind/bytes"), before = test->memory.live_bytes;
    assert_answered(post(&client, "time", "{'rewind':false}"));
    assert_shown(&client, "rewind/bytes", "0");
    assert_in_range(before - test->memory.live_bytes, counted - SLACK, counted + SLACK);
    assert_answered(post(&client, "time", "{'rewind':true}"));
    assert_shown(&client, "rewind/first", "24");
    session_close(&client);
}

SINGLE_TEST(a_world_larger_than_the_bound_switches_rewinding_off_and_says_why)
{
    assert_ok(cvy_spawn_many(world, 100000, NULL, CVY_ZERO(Health)));
    session client = session_open(world, (cvy_explorer_desc){.rewind_bytes = 100000});
    step_frames(&client, 1);
    assert_answered(get(&client, "status"));
    assert_shown(&client, "rewind/on", "false");
    assert_non_null(strstr(shown(&client, "rewind/problem"), "allows 100000"));
    session_close(&client);
}

static void destroy_nothing(void *value, void *context)
{
    (void)value;
    (void)context;
}

typedef int Unique;
CVY_COMPONENT(Unique, .destroy = destroy_nothing);

SINGLE_TEST(a_frame_that_cannot_be_kept_is_explained_and_is_no_error_of_the_host)
{
    const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Unique));
    session client = session_open(world, (cvy_explorer_desc){.rewind_bytes = PLENTY});
    step_frames(&client, 2);
    assert_answered(get(&client, "status"));
    assert_non_null(strstr(shown(&client, "rewind/problem"), "Unique"));
    assert_ok(cvy_destroy(world, entity));
    step_frames(&client, 1);
    assert_answered(get(&client, "status"));
    assert_shown(&client, "rewind/problem", "null");
    assert_shown(&client, "rewind/first", "3");
    session_close(&client);
}

WORLD_TEST(the_profiler_runs_only_once_a_client_asks_for_frames)
{
    cvy_spawn(world, CVY_ZERO(Health), CVY_ZERO(Burning));
    create_burning(world);
    session client = session_open(world, (cvy_explorer_desc){0});
    step_frames(&client, 2);
    assert_null(cvy_profile_frame(world, 0));
    assert_answered(get(&client, "frames"));
    step_frames(&client, 3);
    assert_answered(get(&client, "frames?since=1"));
    assert_string_equal(each(&client, "frames", "number"), "1 2");
    assert_answered(get(&client, "timeline?frame=1"));
    assert_true(json_array_size(at(&client, "intervals")) > 0);
    assert_answered(get(&client, "schedule"));
    assert_shown(&client, "systems/burn/entities", "1");
    assert_answered(get(&client, "tables"));
    assert_shown(&client, "tables/0/rows", "1");
    session_close(&client);
    assert_null(cvy_profile_frame(world, 0));
}

SINGLE_TEST(standby_records_frames_for_later_and_lists_none)
{
    session client = session_open(world, (cvy_explorer_desc){0});
    step_frames(&client, 1);
    assert_answered(get(&client, "frames?standby"));
    step_frames(&client, 2);
    assert_answered(get(&client, "frames?standby"));
    assert_shown(&client, "frames", "[]");
    assert_answered(get(&client, "frames"));
    assert_string_equal(each(&client, "frames", "number"), "0 1");
    session_close(&client);
}

SINGLE_TEST(the_hosts_own_profiler_is_left_alone)
{
    assert_ok(cvy_profile_start(world, &(cvy_profile_desc){.frames = 2}));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(get(&client, "frames"));
    step_frames(&client, 4);
    assert_answered(get(&client, "frames"));
    assert_string_equal(each(&client, "frames", "number"), "2 3");
    session_close(&client);
    assert_non_null(cvy_profile_frame(world, 0));
}

SINGLE_TEST(an_answer_says_what_it_cost_the_host)
{
    assert_ok(cvy_spawn_many(world, 10000, NULL, CVY_ZERO(Health)));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(get(&client, "entities?q=points < 5&urgent"));
    assert_shown(&client, "total", "10000");
    static const char header[] = "\r\nServer-Timing: host;dur=";
    const char *cost = strstr(client.text, header);
    assert_non_null(cost);
    assert_true(strtod(cost + strlen(header), NULL) > 0);
    session_close(&client);
}
