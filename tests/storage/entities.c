/* Spawning, changing and destroying entities directly. */
#include "support/scene.h"

static int compare_entities(const void *left, const void *right)
{
    const cvy_entity a = *(const cvy_entity *)left, b = *(const cvy_entity *)right;
    return (a > b) - (a < b);
}

SINGLE_TEST(spawn_takes_every_kind_of_value)
{
    const Heat heat = {3};
    const cvy_entity e =
        SPAWN(world, CVY_VALUE(Number, {1}), CVY_ZERO(Mass), CVY_COPY(Heat, &heat), CVY_ZERO(Red));
    assert_value(world, e, Number, 1);
    assert_value(world, e, Mass, 0);
    assert_value(world, e, Heat, 3);
    assert_true(cvy_has(world, e, Red));
    assert_false(cvy_has(world, e, Blue));
    assert_int_equal(cvy_world_count(world), 1);
}

SINGLE_TEST(an_entity_needs_no_component)
{
    const cvy_entity e = SPAWN(world);
    assert_ok(cvy_add(world, e, Mass));
    assert_ok(cvy_remove(world, e, Mass));
    assert_true(cvy_alive(world, e));
    assert_int_equal(count_matches(world, NULL), 1);
}

SINGLE_TEST(the_order_of_values_does_not_choose_the_table)
{
    const cvy_entity a = SPAWN(world, CVY_VALUE(Number, {1}), CVY_VALUE(Mass, {2}));
    const cvy_entity b = SPAWN(world, CVY_VALUE(Mass, {4}), CVY_VALUE(Number, {3}));
    assert_ptr_equal(cvy_get(world, a, Number) + 1, cvy_get(world, b, Number));
    assert_value(world, b, Number, 3);
    assert_value(world, b, Mass, 4);
}

WORLD_TEST(bulk_spawn_mixes_arrays_shared_values_and_zeros)
{
    enum {
        COUNT = 70000
    };
    static Number numbers[COUNT];
    static cvy_entity out[COUNT];
    for (int i = 0; i < COUNT; i++) {
        numbers[i].value = 3 * i;
    }
    assert_ok(
        cvy_spawn_many(world, COUNT, out, CVY_ARRAY(Number, numbers), CVY_VALUE(Mass, {7}), CVY_ZERO(Heat)));
    for (int i = 0; i < COUNT; i++) {
        assert_value(world, out[i], Number, 3 * i);
        assert_value(world, out[i], Mass, 7);
        assert_value(world, out[i], Heat, 0);
    }
    assert_true(rows_are(world, QUERY(world, CVY_READ(Number)), out, COUNT));
}

SINGLE_TEST(bulk_spawn_takes_no_entities_no_list_and_no_values)
{
    assert_ok(cvy_spawn_many(world, 0, NULL, CVY_ZERO(Mass)));
    assert_int_equal(cvy_world_count(world), 0);
    assert_ok(cvy_spawn_many(world, 3, NULL));
    assert_int_equal(cvy_world_count(world), 3);
}

SINGLE_TEST(bulk_spawn_gives_the_ids_of_single_spawns)
{
    fixture *twin = fixture_open(1);
    cvy_world *worlds[] = {world, twin->world};
    for (size_t w = 0; w < 2; w++) {
        const cvy_entity *e = SPAWN_NUMBERED(worlds[w], 10);
        assert_ok(cvy_destroy_many(worlds[w], (cvy_entity[]){e[7], e[2], e[4]}, 3));
    }
    cvy_entity out[6];
    assert_ok(cvy_spawn_many(world, 6, out, CVY_ZERO(Mass)));
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(cvy_spawn(twin->world, CVY_ZERO(Mass)), out[i]);
    }
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(twin->world));
    fixture_close(twin);
}

SINGLE_TEST(add_zeroes_once_and_set_adds_or_overwrites)
{
    const cvy_entity e = SPAWN(world, CVY_VALUE(Number, {1}));
    assert_ok(cvy_set(world, e, Mass, {2}));
    assert_ok(cvy_add(world, e, Mass));
    assert_value(world, e, Mass, 2);
    assert_ok(cvy_set_from(world, e, Mass, &(Mass){3}));
    assert_value(world, e, Mass, 3);
    assert_ok(cvy_remove(world, e, Mass));
    assert_ok(cvy_remove(world, e, Mass));
    assert_ok(cvy_remove(world, e, Heat));
    assert_ok(cvy_add(world, e, Mass));
    assert_value(world, e, Mass, 0);
    cvy_modify(world, e, Mass)->value = 4;
    assert_value(world, e, Mass, 4);
    assert_ok(cvy_set_type(world, e, CVY_TYPE(Mass), NULL));
    assert_value(world, e, Mass, 0);
    assert_value(world, e, Number, 1);
}

SINGLE_TEST(a_value_may_come_from_the_world_itself)
{
    /* The source moves when its table grows, and when the entity leaves it. */
    const cvy_entity source = SPAWN(world, CVY_VALUE(Number, {42}));
    for (int i = 0; i < 300; i++) {
        const cvy_entity spawned = SPAWN(world, CVY_COPY(Number, cvy_get(world, source, Number)));
        assert_value(world, spawned, Number, 42);
    }
    for (int i = 0; i < 1000; i++) {
        const cvy_entity bare = SPAWN(world);
        assert_ok(cvy_set_from(world, bare, Number, cvy_get(world, source, Number)));
        assert_value(world, bare, Number, 42);
    }
    assert_ok(cvy_spawn_many(world, MANY, NULL, CVY_COPY(Number, cvy_get(world, source, Number))));
    const cvy_entity last = SPAWN(world, CVY_VALUE(Number, {7}));
    assert_ok(cvy_set_from(world, source, Mass, cvy_get(world, source, Number)));
    assert_value(world, source, Mass, 42);
    assert_value(world, last, Number, 7);
}

SINGLE_TEST(asking_about_what_is_absent_is_silent)
{
    const cvy_entity dead = SPAWN(world, CVY_ZERO(Mass));
    assert_ok(cvy_destroy(world, dead));
    const cvy_entity absent[] = {SPAWN(world, CVY_ZERO(Heat)), dead, 0, 12345, UINT64_C(0x100003039)};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        assert_int_equal(cvy_alive(world, absent[i]), i == 0);
        assert_false(cvy_has(world, absent[i], Mass));
        assert_false(cvy_enabled(world, absent[i], Switch));
        assert_null(cvy_get(world, absent[i], Mass));
        assert_null(cvy_get(world, absent[i], Aim));
        assert_null(cvy_modify(world, absent[i], Mass));
        assert_int_equal(cvy_get_links(world, absent[i]).parent, 0);
    }
    assert_ok(cvy_world_error(world, NULL));
}

SINGLE_TEST(changing_a_dead_entity_is_an_error_and_spares_its_successor)
{
    const cvy_entity stale = SPAWN(world, CVY_ZERO(Mass));
    assert_ok(cvy_destroy(world, stale));
    const cvy_entity successor = SPAWN(world, CVY_VALUE(Mass, {5}), CVY_ZERO(Switch));
    const uint64_t hash = cvy_world_hash(world);
    const cvy_entity dead[] = {stale, 0};
    for (size_t i = 0; i < COUNT_OF(dead); i++) {
        assert_fails(test, cvy_set(world, dead[i], Mass, {1}), CVY_ERROR_DEAD, "entity");
        assert_fails(test, cvy_add(world, dead[i], Red), CVY_ERROR_DEAD, "entity");
        assert_fails(test, cvy_remove(world, dead[i], Mass), CVY_ERROR_DEAD, "entity");
        assert_fails(test, cvy_enable(world, dead[i], Switch, false), CVY_ERROR_DEAD, "entity");
        assert_fails(test, cvy_append(world, dead[i], Path, &(int){1}, 1), CVY_ERROR_DEAD, "entity");
        assert_fails(test, cvy_set_parent(world, dead[i], successor), CVY_ERROR_DEAD, "entity");
        assert_fails(test, cvy_instantiate(world, dead[i], 1, NULL), CVY_ERROR_DEAD, "entity");
        assert_fails(test, cvy_destroy(world, dead[i]), CVY_ERROR_DEAD, "entity");
    }
    assert_fails(test, cvy_set_parent(world, successor, stale), CVY_ERROR_DEAD, "entity");
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(a_recycled_slot_never_repeats_a_handle)
{
    /* More turns than a 16-bit generation has. */
    enum {
        TURNS = 70000
    };
    static cvy_entity handles[TURNS];
    assert_ok(cvy_destroy(world, SPAWN(world, CVY_ZERO(Mass))));
    const size_t bytes = test->memory.live_bytes;
    for (size_t i = 0; i < TURNS; i++) {
        handles[i] = SPAWN(world, CVY_ZERO(Mass));
        assert_false(i > 0 && cvy_alive(world, handles[0]));
        assert_ok(cvy_destroy(world, handles[i]));
    }
    assert_int_equal(test->memory.live_bytes, bytes);
    qsort(handles, TURNS, sizeof handles[0], compare_entities);
    for (size_t i = 1; i < TURNS; i++) {
        assert_int_not_equal(handles[i - 1], handles[i]);
    }
}

SINGLE_TEST(a_recycled_entity_inherits_nothing)
{
    const cvy_entity parent = SPAWN(world);
    for (int turn = 0; turn < 3; turn++) {
        const cvy_entity e = SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(Switch), CVY_ZERO(Path));
        assert_value(world, e, Mass, 0);
        assert_true(cvy_enabled(world, e, Switch));
        assert_int_equal(cvy_get(world, e, Path)->count, 0);
        assert_int_equal(cvy_get_links(world, e).parent, 0);
        assert_false(cvy_has(world, e, cvy_destroyed));

        assert_ok(cvy_set(world, e, Mass, {9}));
        assert_ok(cvy_enable(world, e, Switch, false));
        assert_ok(cvy_append(world, e, Path, ((int[]){1, 2, 3, 4, 5}), 5));
        assert_ok(cvy_set_parent(world, e, parent));
        assert_ok(cvy_add(world, e, Handle));
        assert_ok(cvy_destroy(world, e));
        assert_ok(cvy_remove(world, e, Handle));
        assert_false(cvy_alive(world, e));
    }
}

SINGLE_TEST(a_hole_is_filled_from_the_tail)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 5);
    const cvy_query numbers = QUERY(world, CVY_READ(Number), CVY_WITHOUT(Red));
    assert_ok(cvy_destroy(world, e[1]));
    assert_rows(world, numbers, e[0], e[4], e[2], e[3]);
    assert_ok(cvy_add(world, e[0], Red));
    assert_rows(world, numbers, e[3], e[4], e[2]);
    assert_value(world, e[3], Number, 3);
    assert_value(world, e[4], Number, 4);
}

WORLD_TEST(destroy_takes_a_list_with_repeats)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    static cvy_entity doomed[MANY];
    for (size_t i = 0; i < MANY; i++) {
        doomed[i] = e[(MANY - 1 - i) / 2 * 2];
    }
    assert_ok(cvy_destroy_many(world, NULL, 0));
    assert_ok(cvy_destroy_many(world, doomed, MANY));
    assert_int_equal(cvy_world_count(world), MANY / 2);
    for (int i = 0; i < MANY; i += 2) {
        assert_false(cvy_alive(world, e[i]));
        assert_value(world, e[i + 1], Number, i + 1);
    }
}

SINGLE_TEST(a_list_with_a_dead_entity_destroys_none)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    assert_ok(cvy_destroy(world, e[2]));
    assert_fails(test, cvy_destroy_many(world, e, 3), CVY_ERROR_DEAD, "entity");
    assert_int_equal(cvy_world_count(world), 2);
}

SINGLE_TEST(values_survive_a_walk_through_many_tables)
{
    enum {
        TAGS = 9,
        ENTITIES = 1 << TAGS
    };
    char names[TAGS][8];
    cvy_type tags[TAGS];
    const cvy_entity *e = SPAWN_NUMBERED(world, ENTITIES);
    for (int t = 0; t < TAGS; t++) {
        snprintf(names[t], sizeof names[t], "tag%hhu", (unsigned char)t);
        tags[t] = (cvy_type){.descriptor_size = sizeof(cvy_type), .name = names[t], .alignment = 1};
        for (int i = 0; i < ENTITIES; i++) {
            assert_ok(i >> t & 1 ? cvy_add_type(world, e[i], &tags[t]) : CVY_OK);
        }
    }
    assert_int_equal(cvy_query_chunks(world, QUERY(world, CVY_READ(Number))), ENTITIES);
    for (int i = 0; i < ENTITIES; i++) {
        assert_value(world, e[i], Number, i);
        for (int t = 0; t < TAGS; t++) {
            assert_int_equal(cvy_has_type(world, e[i], &tags[t]), i >> t & 1);
        }
    }
}
