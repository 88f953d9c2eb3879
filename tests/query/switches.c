/* Enableable components. */
#include "support/scene.h"

/* Switch is off for multiples of 3, and Lit for multiples of 5. */
static const cvy_entity *spawn_switched(cvy_world *world)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3000, CVY_TYPE(Switch), CVY_TYPE(Lit));
    for (size_t i = 0; i < 3000; i++) {
        assert_ok(cvy_enable(world, e[i], Switch, i % 3 != 0));
        assert_ok(cvy_enable(world, e[i], Lit, i % 5 != 0));
    }
    return e;
}

SINGLE_TEST(switching_keeps_the_component_where_it_is)
{
    const cvy_entity e = SPAWN(world, CVY_VALUE(Switch, {4}));
    const Switch *address = cvy_get(world, e, Switch);
    const uint64_t hash = cvy_world_hash(world);
    assert_true(cvy_enabled(world, e, Switch));
    assert_ok(cvy_enable(world, e, Switch, false));
    assert_false(cvy_enabled(world, e, Switch));
    assert_true(cvy_has(world, e, Switch));
    assert_ptr_equal(cvy_get(world, e, Switch), address);
    assert_int_not_equal(cvy_world_hash(world), hash);
    assert_ok(cvy_enable(world, e, Switch, true));
    assert_ok(cvy_enable(world, e, Lit, true));
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(a_component_arrives_on_and_overwriting_leaves_it_off)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Switch));
    assert_ok(cvy_enable(world, e, Switch, false));
    assert_ok(cvy_set(world, e, Switch, {1}));
    assert_ok(cvy_add(world, e, Switch));
    assert_false(cvy_enabled(world, e, Switch));
    assert_ok(cvy_remove(world, e, Switch));
    assert_ok(cvy_add(world, e, Switch));
    assert_true(cvy_enabled(world, e, Switch));
}

SINGLE_TEST(only_enableable_types_can_be_switched)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Mass));
    assert_true(cvy_enabled(world, e, Mass));
    assert_fails(test, cvy_enable(world, e, Mass, false), CVY_ERROR_TYPE, "Mass");
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_READ(Mass, CVY_OFF))), CVY_ERROR_TYPE, "Mass");
}

SINGLE_TEST(queries_skip_rows_that_are_off_unless_they_ask)
{
    spawn_switched(world);
    SPAWN(world, CVY_ZERO(Red));
    assert_int_equal(MATCHES(world, CVY_READ(Number)), 3000);
    assert_int_equal(MATCHES(world, CVY_READ(Switch)), 2000);
    assert_int_equal(MATCHES(world, CVY_WRITE(Switch, CVY_OFF)), 1000);
    assert_int_equal(MATCHES(world, CVY_READ(Switch, CVY_ON_OR_OFF)), 3000);
    assert_int_equal(MATCHES(world, CVY_READ(Switch, CVY_OPTIONAL)), 3001);
    assert_int_equal(MATCHES(world, CVY_WITHOUT(Switch)), 1);
    assert_int_equal(MATCHES(world, CVY_WITH(Switch), CVY_WITH(Lit)), 1600);
    assert_int_equal(MATCHES(world, CVY_WITH(Switch, CVY_OFF), CVY_WITH(Lit)), 800);
    assert_int_equal(MATCHES(world, CVY_WITH(Switch, CVY_ANY_OF(1)), CVY_WITH(Lit, CVY_ANY_OF(1))), 2800);
    assert_int_equal(MATCHES(world, CVY_WITH(Switch, CVY_ANY_OF(1)), CVY_WITH(Red, CVY_ANY_OF(1))), 2001);
    assert_int_equal(MATCHES(world, CVY_WITH(Switch, CVY_ANY_OF(1)), CVY_WITH(Number, CVY_ANY_OF(1))), 3000);
}

SINGLE_TEST(a_chunk_with_every_row_off_is_not_counted)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3000, CVY_TYPE(Switch));
    const cvy_query on = QUERY(world, CVY_WITH(Switch));
    assert_ok(cvy_enable_all(world, on, Switch, false));
    assert_int_equal(cvy_query_chunks(world, on), 0);
    assert_ok(cvy_enable(world, e[2999], Switch, true));
    assert_ok(cvy_enable(world, e[2048], Switch, true));
    assert_int_equal(cvy_query_chunks(world, on), 1);
    assert_rows(world, on, e[2048], e[2999]);
}

WORLD_TEST(switches_follow_rows_that_move)
{
    const cvy_entity *e = spawn_switched(world);
    cvy_commands *commands = cvy_commands_create(world);
    for (size_t i = 0; i < 3000; i += 7) {
        assert_ok(cvy_add(world, e[i], Red));
        assert_ok(cvy_destroy(world, e[i + 1]));
        assert_ok(cvy_defer_add(commands, e[i + 2], Blue));
        assert_ok(cvy_defer_destroy(commands, e[i + 3]));
    }
    assert_applies(world, commands);
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Number)), Red));
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Number)), Mass));
    assert_ok(cvy_world_trim(world));
    for (size_t i = 0; i < 3000; i++) {
        const bool alive = i % 7 != 1 && i % 7 != 3;
        assert_int_equal(cvy_enabled(world, e[i], Switch), alive && i % 3 != 0);
        assert_int_equal(cvy_enabled(world, e[i], Lit), alive && i % 5 != 0);
    }
}

static void pack_numbers(cvy_batch *batch)
{
    int *packed = batch->context;
    const Number *number = cvy_read(batch, Number);
    const int first = number[0].value;
    /* A whole run, unless the end of a grain cuts it. */
    CHECK(batch->count == 2 || first % 64 == 63 || first % 64 == 0);
    CHECK(first / 64 == number[batch->count - 1].value / 64);
    for (size_t i = 0; i < batch->count && CHECK(batch->total == 2000 && batch->first + i < 2000); i++) {
        packed[batch->first + i] = number[i].value;
    }
}

WORLD_TEST(a_batch_is_a_run_of_rows_that_are_on_and_first_counts_only_those)
{
    int packed[2000] = {0};
    spawn_switched(world);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WITH(Switch)), .each = pack_numbers,
           .context = packed, .grain = 64);
    assert_steps(world);
    for (int i = 0; i < 2000; i++) {
        assert_int_equal(packed[i], i / 2 * 3 + 1 + i % 2);
    }
}

static void flip(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const bool was_on = cvy_row_enabled(batch, i, Switch);
        CHECK(cvy_row_enable(batch, i, Switch, !was_on) == CVY_OK);
        CHECK(cvy_row_enabled(batch, i, Switch) != was_on);
    }
}

WORLD_TEST(batches_that_share_a_chunk_switch_their_own_rows_and_later_systems_see_it)
{
    atomic_size_t on = 0;
    const cvy_entity *e = spawn_switched(world);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Switch, CVY_ON_OR_OFF)), .each = flip, .grain = 3);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Switch)), .each = count_rows, .context = &on);
    for (size_t frame = 0; frame < 5; frame++) {
        assert_ok(cvy_world_set_chaos(world, frame));
        assert_steps(world);
        assert_int_equal(take(&on), frame % 2 ? 2000 : 1000);
    }
    for (size_t i = 0; i < 3000; i++) {
        assert_int_equal(cvy_enabled(world, e[i], Switch), i % 3 == 0);
    }
}

static void pass_the_switch_on(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_lookup_enable(batch, batch->entities[i], Switch, false) == CVY_OK);
        CHECK(cvy_lookup_enable(batch, e[number[i].value + 700], Switch, true) == CVY_OK);
        CHECK(cvy_lookup_enabled(batch, e[number[i].value + 700], Switch));
    }
}

WORLD_TEST(a_system_visits_the_rows_that_were_on_when_it_started)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3000, CVY_TYPE(Switch));
    const cvy_query on = QUERY(world, CVY_WITH(Switch));
    assert_ok(cvy_enable_all(world, on, Switch, false));
    assert_ok(cvy_enable(world, e[0], Switch, true));
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WITH(Switch), CVY_LOOKUP_WRITE(Switch)),
           .each = pass_the_switch_on, .context = (void *)e, .grain = 64);
    for (size_t frame = 1; frame <= 3; frame++) {
        assert_steps(world);
        assert_rows(world, on, e[700 * frame]);
    }
}

WORLD_TEST(a_system_that_switches_its_rows_off_does_not_see_them_again)
{
    spawn_switched(world);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Switch)), .each = flip, .grain = 5);
    for (int frame = 0; frame < 2; frame++) {
        assert_steps(world);
        assert_int_equal(MATCHES(world, CVY_WITH(Switch, CVY_OFF)), 3000);
    }
}
