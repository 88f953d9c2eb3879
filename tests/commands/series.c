/* Neighbouring commands that are alike are merged as one series, which must do what they would one by one. */
#include "support/scene.h"

enum {
    CHUNK = CVY_CHUNK_ROWS
};

WORLD_TEST(alike_commands_keep_apart_entities_of_different_tables)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    cvy_commands *commands = cvy_commands_create(world);
    for (int i = 0; i < MANY; i++) {
        assert_ok(i % 7 < 3 ? cvy_set(world, e[i], Heat, {-i}) : CVY_OK);
        assert_ok(i % 11 < 4 ? cvy_add(world, e[i], Mass) : CVY_OK);
        assert_ok(cvy_defer_set(commands, e[i], Mass, {2 * i}));
    }
    assert_applies(world, commands);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[i], Number, i);
        assert_value(world, e[i], Mass, 2 * i);
        assert_int_equal(cvy_has(world, e[i], Heat), i % 7 < 3);
    }
}

WORLD_TEST(alike_commands_pass_over_the_dead_and_those_with_further_commands)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    cvy_commands *commands = cvy_commands_create(world);
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_defer_set(commands, e[i], Mass, {i}));
        assert_ok(i % 10 == 3 ? cvy_destroy(world, e[i]) : CVY_OK);
    }
    for (int i = 7; i < MANY; i += 10) {
        assert_ok(cvy_defer_remove(commands, e[i], Mass));
    }
    assert_ok(cvy_set(world, e[0], Mass, {1})); /* a series needs its destination to exist */
    assert_applies(world, commands);
    assert_int_equal(cvy_world_skipped(world), MANY / 10);
    for (int i = 0; i < MANY; i++) {
        const Mass *mass = cvy_get(world, e[i], Mass);
        assert_int_equal(mass ? mass->value : -1, i % 10 == 3 || i % 10 == 7 ? -1 : i);
    }
}

WORLD_TEST(commands_that_differ_only_in_a_type_are_not_alike)
{
    cvy_commands *commands = cvy_commands_create(world);
    for (int round = 1; round <= 2; round++) {
        const cvy_entity *e = SPAWN_NUMBERED(world, 2);
        assert_ok(cvy_defer_set(commands, e[0], Mass, {1}));
        assert_ok(cvy_defer_set(commands, e[1], Heat, {2}));
        made(cvy_defer_spawn(commands, CVY_ZERO(Number), CVY_ZERO(Mass)));
        made(cvy_defer_spawn(commands, CVY_ZERO(Number), CVY_ZERO(Heat)));
        assert_applies(world, commands);
        assert_value(world, e[1], Heat, 2);
        assert_int_equal(MATCHES(world, CVY_WITH(Mass)), 2 * round);
        assert_int_equal(MATCHES(world, CVY_WITH(Heat)), 2 * round);
    }
}

WORLD_TEST(a_series_of_spawns_inherits_no_switch_from_its_rows)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Lit));
    const cvy_query lit = QUERY(world, CVY_WITH(Lit));
    assert_ok(cvy_enable_all(world, lit, Lit, false));
    cvy_commands *commands = cvy_commands_create(world);
    for (int i = MANY; i-- > 0;) {
        assert_ok(cvy_destroy(world, e[i]));
        made(cvy_defer_spawn(commands, CVY_VALUE(Number, {i}), CVY_ZERO(Lit)));
    }
    assert_applies(world, commands);
    assert_int_equal(cvy_query_count(world, lit), MANY);
}

static size_t count_changed(cvy_world *world, cvy_query changed)
{
    atomic_size_t rows = 0;
    assert_ok(cvy_query_each(world, changed, count_rows, &rows));
    return rows;
}

WORLD_TEST(a_series_marks_every_chunk_that_it_writes)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    const cvy_query changed = QUERY(world, CVY_READ(Number, CVY_CHANGED));
    assert_int_equal(count_changed(world, changed), MANY);
    cvy_commands *commands = cvy_commands_create(world);
    for (int is_folded = 0; is_folded < 2; is_folded++) {
        for (size_t chunk = 0; chunk < 3; chunk++) {
            assert_ok(cvy_defer_set(commands, e[chunk * CHUNK], Number, {1}));
        }
        /* A few sets with nothing else are written without being folded into a series. */
        assert_ok(is_folded ? cvy_defer_remove(commands, e[1], Red) : CVY_OK);
        assert_applies(world, commands);
        assert_int_equal(count_changed(world, changed), 3 * CHUNK);
    }
}

WORLD_TEST(a_series_marks_every_chunk_in_which_it_arrives)
{
    const cvy_query changed = QUERY(world, CVY_READ(Number, CVY_CHANGED));
    cvy_commands *commands = cvy_commands_create(world);
    SPAWN_NUMBERED(world, CHUNK - 1);
    assert_int_equal(count_changed(world, changed), CHUNK - 1);
    /* Two rows across a boundary, and then whole chunks. Each time the chunk that was partly full counts. */
    const size_t arrivals[] = {2, MANY};
    const size_t already_there[] = {CHUNK - 1, 1};
    for (size_t round = 0; round < COUNT_OF(arrivals); round++) {
        for (size_t i = 0; i < arrivals[round]; i++) {
            made(cvy_defer_spawn(commands, CVY_ZERO(Number)));
        }
        assert_applies(world, commands);
        assert_int_equal(count_changed(world, changed), already_there[round] + arrivals[round]);
    }
}

/* These commands are small enough to share one block, and their rows touch three chunks. */
WORLD_TEST(a_long_series_marks_the_chunk_between_its_ends)
{
    const size_t count = CHUNK + 2;
    const cvy_query changed = QUERY(world, CVY_READ(Number, CVY_CHANGED), CVY_WITH(Red));
    SPAWN_NUMBERED(world, CHUNK - 1, CVY_TYPE(Red));
    const cvy_entity *e = SPAWN_NUMBERED(world, count);
    assert_int_equal(count_changed(world, changed), CHUNK - 1);
    cvy_commands *commands = cvy_commands_create(world);
    for (size_t i = 0; i < count; i++) {
        assert_ok(cvy_defer_add(commands, e[i], Red));
    }
    assert_applies(world, commands);
    assert_int_equal(count_changed(world, changed), CHUNK - 1 + count);
}

WORLD_TEST(every_one_of_alike_commands_has_its_pending_entities_rewritten)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    static cvy_entity pending[MANY];
    cvy_commands *commands = cvy_commands_create(world);
    for (int i = 0; i < MANY; i++) {
        pending[i] = made(cvy_defer_spawn(commands, CVY_VALUE(Mass, {i})));
    }
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_defer_set(commands, e[i], Aim, {pending[i]}));
    }
    assert_applies(world, commands);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, cvy_get(world, e[i], Aim)->target, Mass, i);
    }
}
