/* Recorded changes to everything that a query matches. */
#include "support/scene.h"

WORLD_TEST(every_whole_query_change_can_be_recorded)
{
    const cvy_entity outsider = SPAWN(world, CVY_ZERO(Heat));
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Heat));
    const cvy_query numbers = QUERY(world, CVY_WITH(Number));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_add_all(commands, numbers, Lit));
    assert_ok(cvy_defer_enable_all(commands, numbers, Lit, false));
    assert_ok(cvy_defer_set(commands, e[0], Mass, {1}));
    assert_ok(cvy_defer_set_all(commands, numbers, Mass, {2}));
    assert_ok(cvy_defer_set(commands, e[1], Mass, {3}));
    assert_ok(cvy_defer_set_all(commands, numbers, Path, CVY_ITEMS((int[9]){5}, 9)));
    assert_ok(cvy_defer_remove_all(commands, numbers, Heat));
    assert_applies(world, commands);
    assert_int_equal(MATCHES(world, CVY_WITH(Lit, CVY_OFF), CVY_WITHOUT(Heat)), MANY);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[i], Mass, i == 1 ? 3 : 2);
        assert_int_equal(cvy_items(cvy_get(world, e[i], Path))[0], 5);
    }
    assert_ok(cvy_defer_destroy_all(commands, numbers));
    assert_applies(world, commands);
    assert_rows(world, cvy_query_create(world, NULL), outsider);
}

WORLD_TEST(a_whole_query_command_keeps_the_matches_of_when_it_was_recorded)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 4);
    const cvy_query numbers = QUERY(world, CVY_WITH(Number));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_remove(commands, e[0], Number));
    assert_ok(cvy_defer_add_all(commands, numbers, Red));
    assert_ok(cvy_query_destroy(world, numbers));
    assert_ok(cvy_remove(world, e[1], Number));
    assert_ok(cvy_destroy(world, e[2]));
    const cvy_entity newcomer = SPAWN(world, CVY_ZERO(Number));
    assert_applies(world, commands);
    assert_true(cvy_has(world, e[0], Red) && cvy_has(world, e[1], Red) && cvy_has(world, e[3], Red));
    assert_false(cvy_has(world, newcomer, Red));
    assert_int_equal(cvy_world_skipped(world), 1);
}

static void spawn_one(cvy_batch *batch)
{
    cvy_defer_spawn(batch->commands, CVY_ZERO(Number));
}

static void initialize_and_tag(cvy_batch *batch)
{
    const cvy_query fresh = *(const cvy_query *)batch->context;
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.query = fresh, .each = increment_numbers});
    cvy_defer_add_all(batch->commands, fresh, Red);
}

static void check_initialized_once(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(number[i].value == 1);
    }
}

WORLD_TEST(an_entity_spawned_in_the_same_frame_is_initialized_in_the_next)
{
    cvy_query fresh = QUERY(world, CVY_WRITE(Number), CVY_WITHOUT(Red));
    SYSTEM(world, .run = spawn_one);
    SYSTEM(world, .run = initialize_and_tag, .queries = CVY_QUERIES(fresh), .context = &fresh);
    SYSTEM(world, .run = spawn_one);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WITH(Red)), .each = check_initialized_once);
    for (size_t frame = 0; frame < 4; frame++) {
        assert_steps(world);
        assert_int_equal(cvy_query_count(world, fresh), 2);
        assert_int_equal(MATCHES(world, CVY_WITH(Red)), 2 * frame);
    }
}

static void switch_off_odd(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_row_enable(batch, i, Switch, (batch->first + i) % 2 == 0);
    }
}

static void destroy_query(cvy_batch *batch)
{
    cvy_defer_destroy_all(batch->commands, *(const cvy_query *)batch->context);
}

static void switch_on(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_row_enable(batch, i, Switch, true);
    }
}

WORLD_TEST(a_whole_query_command_sees_switches_as_they_were_at_its_systems_turn)
{
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Switch));
    cvy_query off = QUERY(world, CVY_WITH(Switch, CVY_OFF));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Switch)), .each = switch_off_odd);
    SYSTEM(world, .run = destroy_query, .queries = CVY_QUERIES(off), .context = &off);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Switch, CVY_OFF)), .each = switch_on);
    assert_steps(world);
    assert_int_equal(cvy_world_count(world), MANY / 2);
}

WORLD_TEST(a_filtering_query_must_be_declared)
{
    SPAWN_NUMBERED(world, 1, CVY_TYPE(Switch));
    cvy_query on = QUERY(world, CVY_WITH(Switch));
    SYSTEM(world, .name = "reaper", .run = destroy_query, .context = &on);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "reaper", "query");
    assert_int_equal(cvy_world_count(world), 1);
}
