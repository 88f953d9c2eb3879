/* Changes to everything that a query matches. */
#include "support/scene.h"

WORLD_TEST(adding_to_a_query_keeps_values_that_are_there)
{
    const cvy_entity heavy = SPAWN(world, CVY_VALUE(Number, {-1}), CVY_VALUE(Mass, {7}));
    const cvy_entity other = SPAWN(world, CVY_ZERO(Heat));
    const cvy_entity hidden = SPAWN(world, CVY_ZERO(Number), CVY_ZERO(cvy_prefab));
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Number)), Mass));
    assert_value(world, heavy, Mass, 7);
    assert_false(cvy_has(world, other, Mass) || cvy_has(world, hidden, Mass));
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[i], Number, i);
        assert_value(world, e[i], Mass, 0);
    }
}

WORLD_TEST(setting_a_query_adds_or_overwrites)
{
    const cvy_entity heavy = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Mass, {7}));
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Number)), Mass, {3}));
    assert_value(world, heavy, Mass, 3);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[i], Mass, 3);
    }
}

WORLD_TEST(a_change_does_not_reach_those_already_in_the_destination)
{
    const cvy_entity heavy = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Mass, {7}));
    const cvy_entity *e = SPAWN_NUMBERED(world, 2);
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Number), CVY_WITHOUT(Mass)), Mass, {3}));
    assert_value(world, heavy, Mass, 7);
    assert_rows(world, QUERY(world, CVY_WITH(Mass)), heavy, e[0], e[1]);
}

WORLD_TEST(removing_what_the_query_requires_empties_it)
{
    SPAWN_NUMBERED(world, 10, CVY_TYPE(Red), CVY_TYPE(Mass));
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Red));
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    for (int turn = 0; turn < 3; turn++) {
        assert_ok(cvy_remove_all(world, red, Red));
        assert_int_equal(cvy_query_count(world, red), 0);
        assert_ok(cvy_remove_all(world, red, Red));
        assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Number)), Red));
        assert_int_equal(cvy_query_count(world, red), MANY + 10);
    }
    assert_value(world, e[MANY - 1], Number, MANY - 1);
}

WORLD_TEST(destroying_a_query_ends_only_its_matches)
{
    const cvy_entity kept = SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Red));
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Path));
    assert_ok(cvy_append(world, e[9], Path, ((int[9]){0}), 9));
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Number), CVY_WITHOUT(Red))));
    assert_rows(world, cvy_query_create(world, NULL), kept);
    assert_ok(cvy_spawn_many(world, MANY, NULL));
    for (size_t i = 0; i < MANY; i++) {
        assert_false(cvy_alive(world, e[i]));
    }
}

WORLD_TEST(whole_query_changes_respect_switches)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Switch), CVY_TYPE(Lit));
    for (size_t i = 0; i < MANY; i += 2) {
        assert_ok(cvy_enable(world, e[i], Switch, false));
    }
    const cvy_query on = QUERY(world, CVY_WITH(Switch));
    assert_ok(cvy_set_all(world, on, Mass, {1}));
    assert_ok(cvy_enable_all(world, on, Lit, false));
    for (int i = 0; i < MANY; i++) {
        assert_int_equal(cvy_has(world, e[i], Mass), i % 2);
        assert_int_equal(cvy_enabled(world, e[i], Lit), i % 2 == 0);
    }
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Switch, CVY_OFF))));
    assert_int_equal(cvy_world_count(world), MANY / 2);
    assert_int_equal(cvy_query_count(world, on), MANY / 2);
}

WORLD_TEST(whole_query_changes_respect_change_filters)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    const cvy_query changed = QUERY(world, CVY_READ(Number, CVY_CHANGED));
    assert_ok(cvy_query_each(world, changed, do_nothing, NULL));
    assert_ok(cvy_set(world, e[CVY_CHUNK_ROWS], Number, {0}));
    assert_ok(cvy_add_all(world, changed, Red));
    assert_true(rows_are(world, QUERY(world, CVY_WITH(Red)), e + CVY_CHUNK_ROWS, CVY_CHUNK_ROWS));
}

typedef struct {
    cvy_query victims;
} Bomb;
CVY_COMPONENT(Bomb, .fields = CVY_FIELDS(CVY_FIELD(Bomb, victims, CVY_U64)));

static void detonate(cvy_batch *batch)
{
    cvy_defer_destroy_all(batch->commands, cvy_read(batch, Bomb)->victims);
}

WORLD_TEST(a_query_can_be_kept_in_a_component_until_it_is_stale)
{
    const cvy_query victims = QUERY(world, CVY_WITH(Number));
    SPAWN(world, CVY_VALUE(Bomb, {victims}));
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .name = "detonate", .terms = CVY_TERMS(CVY_READ(Bomb)), .each = detonate);
    assert_steps(world);
    assert_int_equal(cvy_world_count(world), 1);
    assert_ok(cvy_query_destroy(world, victims));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_STALE, "detonate", "query");
}
