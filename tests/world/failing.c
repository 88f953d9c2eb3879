/* Errors that recur within a frame, and callbacks that fail their step. */
#include "base/os.h"
#include "support/scene.h"

static size_t reports_with(const fixture *test, const char *words, const char *more)
{
    size_t count = 0;
    for (size_t i = 0; i < test->errors.count && i < ERRORS_KEPT; i++) {
        const char *message = test->errors.entries[i].message;
        count += strstr(message, words) && strstr(message, more);
    }
    return count;
}

static void assert_last_error(cvy_world *world, cvy_result code, const char *expected)
{
    const char *message = NULL;
    assert_int_equal(cvy_world_error(world, &message), code);
    assert_string_equal(message, expected);
}

static void look_up_undeclared(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(!cvy_lookup(batch, batch->entities[i], Mass) && !cvy_lookup(batch, batch->entities[i], Heat));
    }
}

WORLD_TEST(each_system_and_cause_is_reported_once_a_frame_and_then_counted)
{
    SPAWN_NUMBERED(world, MANY);
    for (int i = 0; i < 2; i++) {
        SYSTEM(world, .each = look_up_undeclared, .terms = CVY_TERMS(CVY_READ(Number)));
    }
    for (int frame = 0; frame < 2; frame++) {
        assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_ACCESS);
        assert_int_equal(reports_with(test, "Mass", "(5000 times in all)"), 2);
        assert_int_equal(reports_with(test, "Heat", "(5000 times in all)"), 2);
        assert_int_equal(reports_with(test, "system 4", "Mass"), 2);
        ERROR_LOG_EXPECT(&test->errors, 8, 8, CVY_ERROR_ACCESS, "CVY_LOOKUP", NULL);
    }
}

static void ask_for_too_much(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(!cvy_scratch(batch, char, 1000000 + batch->first + i));
    }
}

static void *allocate_little(size_t size, size_t alignment, void *context)
{
    (void)context;
    return size < 1000000 ? cvy_os_allocate(size, alignment) : NULL;
}

static void release_little(void *memory, size_t size, size_t alignment, void *context)
{
    (void)size, (void)alignment, (void)context;
    cvy_os_release(memory);
}

WORLD_TEST(running_out_of_memory_is_one_cause_whatever_the_sizes)
{
    cvy_world *small = cvy_world_create(&(cvy_world_desc){
        .workers = test->workers,
        .allocator = &(cvy_allocator){allocate_little, release_little, NULL},
        .on_error = error_log_record,
        .error_context = &test->errors,
    });
    SPAWN_NUMBERED(small, MANY);
    assert_int_equal(cvy_entity_job_run(small, &(cvy_entity_job_desc){.each = ask_for_too_much,
                                                                      .terms = CVY_TERMS(CVY_READ(Number))}),
                     CVY_ERROR_MEMORY);
    assert_int_equal(reports_with(test, "scratch", "(5000 times in all)"), 1);
    ERROR_LOG_EXPECT(&test->errors, 2, 2, CVY_ERROR_MEMORY, "out of memory", NULL);
    cvy_world_destroy(small);
}

static void fail_for_many_causes(cvy_batch *batch)
{
    for (int i = 0; i < 1000; i++) {
        char message[32];
        (void)snprintf(message, sizeof message, "Cause%d", i);
        cvy_world_fail(batch->world, message);
    }
}

SINGLE_TEST(causes_beyond_the_limit_share_one_count)
{
    SYSTEM(world, .run = fail_for_many_causes);
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_CALLBACK);
    ERROR_LOG_EXPECT(&test->errors, 66, 66, CVY_ERROR_CALLBACK, "Cause", NULL);
}

static void fail_on_high_numbers(cvy_batch *batch)
{
    const Number *numbers = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        char message[32];
        (void)snprintf(message, sizeof message, "%d is too high", numbers[i].value);
        CHECK(numbers[i].value < 1500 || cvy_world_fail(batch->world, message) == CVY_ERROR_CALLBACK);
    }
}

WORLD_TEST(the_step_returns_the_failure_that_is_first_in_replay_order_and_goes_on)
{
    atomic_size_t rows = 0;
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .name = "early", .each = fail_on_high_numbers, .terms = CVY_TERMS(CVY_READ(Number)),
           .grain = 100);
    SYSTEM(world, .name = "late", .each = fail_on_high_numbers, .terms = CVY_TERMS(CVY_READ(Number)));
    SYSTEM(world, .each = count_rows, .terms = CVY_TERMS(CVY_WRITE(Number)), .context = &rows);
    for (uint64_t seed = 0; seed < 10; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_CALLBACK);
        assert_last_error(world, CVY_ERROR_CALLBACK, "system \"early\": 1500 is too high");
        assert_int_equal(reports_with(test, "too high", "(3500 times in all)"), 2);
        ERROR_LOG_EXPECT(&test->errors, 4, 4, CVY_ERROR_CALLBACK, "too high", NULL);
        assert_int_equal(take(&rows), MANY);
    }
}

static void fail_to_start(cvy_world *world, void *state, void *context)
{
    (void)state;
    cvy_world_fail(world, context);
}

WORLD_TEST(a_hook_fails_the_step_and_the_host_only_reports)
{
    SYSTEM(world, .run = do_nothing, .start = fail_to_start, .context = "100% broken");
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_CALLBACK, "100% broken");
    assert_fails(test, cvy_world_fail(world, NULL), CVY_ERROR_CALLBACK, "no message");
    assert_steps(world);
}

static void fail_on_third_visit(cvy_world *world, cvy_entity entity, void *context)
{
    (void)entity;
    if (++*(int *)context == 3) {
        cvy_world_fail(world, "bad visit");
    }
}

SINGLE_TEST(a_visitor_that_fails_ends_the_visits)
{
    int visits = 0;
    SPAWN_NUMBERED(world, 10);
    const cvy_query query = QUERY(world, CVY_READ(Number));
    assert_fails(test, cvy_query_visit(world, query, fail_on_third_visit, &visits), CVY_ERROR_CALLBACK,
                 "bad visit");
    assert_int_equal(visits, 3);
    assert_ok(cvy_query_visit(world, query, fail_on_third_visit, &visits));
    assert_int_equal(visits, 13);
}

static void destroy_and_ask(void *value, void *context)
{
    (void)value;
    CHECK(!cvy_world_count(context));
}

WORLD_TEST(a_hook_that_is_refused_for_every_value_is_counted_and_fails_no_step)
{
    cvy_type asking = *CVY_TYPE(Mass);
    asking.destroy = destroy_and_ask;
    asking.context = world;
    assert_ok(cvy_claim_hooks_type(world, &asking));
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, &asking);
    cvy_commands *commands = cvy_commands_create(world);
    for (size_t frame = 0; frame < 2; frame++) {
        assert_ok(cvy_defer_destroy_many(commands, entities + frame * (MANY / 2), MANY / 2));
        assert_ok(cvy_commands_submit(world, commands));
        assert_ok(frame ? cvy_world_step(world, 1) : cvy_world_sync(world));
        assert_int_equal(reports_with(test, "hook", "(2500 times in all)"), 1);
        ERROR_LOG_EXPECT(&test->errors, 2, 2, CVY_ERROR_BUSY, "cvy_world_count", NULL);
    }
}

static void spawn_and_fail_in_second_tick(cvy_batch *batch)
{
    cvy_defer_spawn(batch->commands, CVY_ZERO(Number));
    if (batch->tick == 1) {
        cvy_world_fail(batch->world, "bad tick");
    }
}

static void count_turn(cvy_batch *batch)
{
    ++*(int *)batch->context;
}

WORLD_TEST(a_system_that_stops_the_step_ends_it_at_a_failure_and_the_next_step_is_whole)
{
    int turns = 0;
    const cvy_group fixed = cvy_group_create(world, &(cvy_group_desc){.fixed_dt = 1});
    SYSTEM(world, .name = "check", .exclusive = spawn_and_fail_in_second_tick, .group = fixed,
           .stops_step = true);
    SYSTEM(world, .run = count_turn, .context = &turns, .group = fixed);
    assert_fails(test, cvy_world_step(world, 4), CVY_ERROR_CALLBACK, "bad tick");
    assert_int_equal(turns, 1);
    assert_int_equal(cvy_world_count(world), 1);
    assert_int_equal(cvy_world_frame(world), 1);
    assert_ok(cvy_world_validate(world));

    assert_ok(cvy_world_step(world, 3));
    assert_int_equal(turns, 4);
    assert_int_equal(cvy_world_count(world), 5);
}

WORLD_TEST(only_an_exclusive_system_can_stop_the_step)
{
    assert_false(cvy_system_create(world, &(cvy_system_desc){.run = count_turn, .stops_step = true}));
    ERROR_LOG_EXPECT(&test->errors, 1, 1, CVY_ERROR_ARGUMENT, "stops_step", NULL);
}
