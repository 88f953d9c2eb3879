/* A world's settings, errors and use of memory. */
#include "support/scene.h"

#include <unistd.h>

SINGLE_TEST(a_world_needs_no_descriptor)
{
    cvy_world *plain = cvy_world_create(NULL);
    assert_non_null(cvy_world_name(plain));
    assert_true(cvy_pool_workers(cvy_world_pool(plain)) >= 1);
    assert_int_equal(cvy_world_hash(plain), cvy_world_hash(world));
    cvy_world_destroy(plain);
    cvy_world_destroy(NULL);
}

WORLD_TEST(an_empty_schedule_steps_and_counts_frames)
{
    assert_steps(world);
    assert_ok(cvy_world_sync(world));
    assert_ok(cvy_world_start(world, 0));
    assert_ok(cvy_world_wait(world));
    assert_int_equal(cvy_world_frame(world), 2);
    assert_int_equal(cvy_world_count(world), 0);
}

SINGLE_TEST(the_default_error_line_opens_with_a_copy_of_the_worlds_name)
{
    skip_if(ON_EMSCRIPTEN, "Emscripten cannot redirect stderr");
    char name[] = "100%s arena";
    cvy_world *named = cvy_world_create(&(cvy_world_desc){.name = name, .workers = 1});
    name[0] = 'x';
    assert_string_equal(cvy_world_name(named), "100%s arena");

    FILE *captured = tmpfile();
    const int original = dup(STDERR_FILENO);
    dup2(fileno(captured), STDERR_FILENO);
    const cvy_result result = cvy_destroy(named, 0);
    dup2(original, STDERR_FILENO);
    close(original);
    char line[512] = "";
    rewind(captured);
    assert_non_null(fgets(line, sizeof line, captured));
    fclose(captured);

    const char *message = NULL;
    assert_int_equal(cvy_world_error(named, &message), result);
    assert_true(strstr(line, "100%s arena") && strstr(line, message) > strstr(line, "100%s arena"));
    cvy_world_destroy(named);
}

SINGLE_TEST(the_world_keeps_its_last_error_through_calls_that_work)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Mass));
    assert_fails(test, cvy_destroy(world, 0), CVY_ERROR_DEAD);
    assert_fails(test, cvy_enable(world, e, Mass, false), CVY_ERROR_TYPE, "Mass");
    assert_ok(cvy_add(world, e, Red));
    const char *message = NULL;
    assert_int_equal(cvy_world_error(world, &message), CVY_ERROR_TYPE);
    assert_string_equal(message, test->errors.entries[0].message);
}

SINGLE_TEST(every_result_has_a_text_of_its_own)
{
    for (int result = CVY_OK; result <= CVY_WARNING; result++) {
        for (int other = CVY_OK; other < result; other++) {
            assert_string_not_equal(cvy_result_text((cvy_result)result), cvy_result_text((cvy_result)other));
        }
    }
}

static void add_masses(void *total, const void *part, void *context)
{
    (void)context;
    ((Mass *)total)->value += ((const Mass *)part)->value;
}

static void replace_a_tenth(cvy_batch *batch)
{
    CHECK(cvy_scratch(batch, int, batch->count));
    for (size_t i = 0; i < batch->count; i++) {
        if ((batch->first + i) % 10 == batch->frame % 10) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            const cvy_entity heir = cvy_defer_spawn(batch->commands, CVY_ZERO(Number));
            cvy_defer_set(batch->commands, heir, Aim, {heir});
            cvy_send(batch, Aim, {heir});
            cvy_collect_by_key(batch, Heat, i % 7, {1});
            cvy_reduce(batch, Mass, add_masses, {1});
        }
    }
}

WORLD_TEST(a_steady_frame_with_spawns_and_destroys_calls_no_allocator)
{
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Aim));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    SYSTEM(world,
           .terms = CVY_TERMS(CVY_READ(Number), CVY_SEND(Aim), CVY_COLLECT_BY_KEY(Heat), CVY_REDUCE(Mass)),
           .each = replace_a_tenth);
    SYSTEM(world, .terms = CVY_TERMS(CVY_RECEIVE(Aim)), .run = do_nothing,
           .group = GROUP(world, .fixed_dt = 1));
    for (int frame = 0; frame < 20; frame++) {
        assert_steps(world);
    }
    const size_t calls = test->memory.calls + test->memory.releases;
    for (int frame = 0; frame < 100; frame++) {
        /* A started step goes to the workers, however cheap it is. */
        assert_ok(frame % 2 ? cvy_world_start(world, 1) : cvy_world_step(world, 1));
        assert_ok(cvy_world_wait(world));
    }
    assert_int_equal(test->memory.calls + test->memory.releases, calls);
    assert_int_equal(cvy_world_count(world), MANY);
    assert_int_equal(cvy_get_resource(world, Mass)->value, MANY / 10);
}

typedef struct {
    char bytes[256];
} Cargo;
CVY_COMPONENT(Cargo);

WORLD_TEST(trimming_gives_back_the_peak_and_changes_nothing)
{
    const cvy_entity kept = SPAWN(world, CVY_VALUE(Mass, {1}), CVY_ZERO(Cargo));
    cvy_commands *commands = cvy_commands_create(world);
    for (int i = 0; i < 4 * MANY; i++) {
        made(cvy_defer_spawn(commands, CVY_ZERO(Mass), CVY_VALUE(Cargo, {"load"}), CVY_ZERO(Red)));
    }
    assert_applies(world, commands);
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Red))));
    const size_t peak = test->memory.live_bytes;
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_world_trim(world));
    assert_in_range(test->memory.live_bytes, 0, peak / 8);
    assert_int_equal(cvy_world_hash(world), hash);
    assert_ok(cvy_defer_add(commands, kept, Red));
    assert_applies(world, commands);
    assert_value(world, kept, Mass, 1);
}

static void step_the_other_world(cvy_batch *batch)
{
    CHECK(cvy_spawn(batch->context, CVY_ZERO(Number)));
    CHECK(cvy_world_step(batch->context, 1) == CVY_OK);
    CHECK(cvy_defer_spawn(batch->commands));
}

WORLD_TEST(a_system_may_drive_another_world_on_the_same_pool)
{
    fixture *inner = fixture_open_on(cvy_world_pool(world));
    const cvy_entity *e = SPAWN_NUMBERED(inner->world, MANY);
    SYSTEM(inner->world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    SYSTEM(world, .run = step_the_other_world, .context = inner->world);
    SYSTEM(world, .exclusive = step_the_other_world, .context = inner->world);
    assert_steps(world);
    assert_value(inner->world, e[0], Number, 2);
    assert_int_equal(cvy_world_count(world), 2);
    fixture_close(inner);
}
