/* What a sync point does with commands: their outcome, ids and row order. */
#include "support/scene.h"

WORLD_TEST(commands_wait_for_submission_and_a_sync_point)
{
    const cvy_entity e = SPAWN(world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_from(commands, e, Mass, &(Mass){1}));
    assert_steps(world);
    assert_ok(cvy_commands_submit(world, commands));
    assert_false(cvy_has(world, e, Mass));
    assert_steps(world);
    assert_value(world, e, Mass, 1);
    assert_ok(cvy_remove(world, e, Mass));
    assert_applies(world, commands);
    assert_false(cvy_has(world, e, Mass));
}

static void destroy_odd(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        if (number[i].value % 2) {
            CHECK(cvy_defer_destroy(batch->commands, batch->entities[i]) == CVY_OK);
            CHECK(cvy_alive(batch->world, batch->entities[i]));
        }
    }
}

static void copy_number_to_mass(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_defer_set(batch->commands, batch->entities[i], Mass, {number[i].value}) == CVY_OK);
    }
}

WORLD_TEST(a_command_on_an_entity_destroyed_earlier_is_skipped_and_counted)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = destroy_odd);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = copy_number_to_mass);
    assert_steps(world);
    assert_int_equal(cvy_world_skipped(world), MANY / 2);
    assert_int_equal(cvy_world_count(world), MANY / 2);
    for (int i = 0; i < MANY; i += 2) {
        assert_value(world, e[i], Mass, i);
    }
}

WORLD_TEST(every_kind_of_command_skips_a_stale_handle)
{
    const cvy_entity stale = SPAWN(world);
    assert_ok(cvy_destroy(world, stale));
    const cvy_entity successor = SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(Switch));
    const uint64_t hash = cvy_world_hash(world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set(commands, stale, Mass, {1}));
    assert_ok(cvy_defer_add(commands, stale, Red));
    assert_ok(cvy_defer_remove(commands, stale, Mass));
    assert_ok(cvy_defer_enable(commands, stale, Switch, false));
    assert_ok(cvy_defer_append(commands, stale, Path, ((int[9]){0}), 9));
    assert_ok(cvy_defer_set_parent(commands, stale, successor));
    assert_ok(cvy_defer_set_parent(commands, successor, stale));
    assert_ok(cvy_defer_destroy(commands, stale));
    assert_applies(world, commands);
    assert_int_equal(cvy_world_skipped(world), 8);
    assert_int_equal(cvy_world_hash(world), hash);

    assert_ok(cvy_defer_instantiate(commands, stale, 1, NULL));
    assert_ok(cvy_defer_destroy_many(commands, (cvy_entity[]){stale, successor}, 2));
    assert_applies(world, commands);
    assert_int_equal(cvy_world_skipped(world), 10);
    assert_int_equal(cvy_world_count(world), 0);
}

enum {
    ADD,
    SET,
    REMOVE,
    SWITCH_OFF,
    TAG,
    DESTROY,
    ADD_CLEANUP,
    REMOVE_CLEANUP,
    OPERATIONS
};
enum {
    LENGTH = 4,
    SEQUENCES = OPERATIONS * OPERATIONS * OPERATIONS * OPERATIONS
};

/* Records an operation for one entity, and does it directly to another. */
static void do_both(cvy_commands *commands, cvy_entity deferred, cvy_world *world, cvy_entity direct,
                    int operation, int value)
{
    const cvy_type *type = operation == TAG           ? CVY_TYPE(Red)
                           : operation >= ADD_CLEANUP ? CVY_TYPE(Handle)
                                                      : CVY_TYPE(Switch);
    switch (operation) {
    case SET:
        assert_ok(cvy_defer_set(commands, deferred, Switch, {value}));
        cvy_set(world, direct, Switch, {value});
        break;
    case REMOVE:
    case REMOVE_CLEANUP:
        assert_ok(cvy_defer_remove_type(commands, deferred, type));
        cvy_remove_type(world, direct, type);
        break;
    case SWITCH_OFF:
        assert_ok(cvy_defer_enable(commands, deferred, Switch, false));
        cvy_enable(world, direct, Switch, false);
        break;
    case DESTROY:
        assert_ok(cvy_defer_destroy(commands, deferred));
        cvy_destroy(world, direct);
        break;
    default:
        assert_ok(cvy_defer_add_type(commands, deferred, type));
        cvy_add_type(world, direct, type);
    }
}

static int summarize(cvy_world *world, cvy_entity e)
{
    const Switch *value = cvy_get(world, e, Switch);
    const Number *number = cvy_get(world, e, Number);
    return cvy_alive(world, e) | cvy_has(world, e, Red) << 1 | cvy_has(world, e, Handle) << 2 |
           cvy_enabled(world, e, Switch) << 3 | (value ? value->value + 1 : 0) << 4 |
           (number ? number->value + 1 : 0) << 8;
}

/* Each entity gets one of the sequences. They are recorded entity by entity, or place by place. */
static void assert_sequences_agree(cvy_world *world, bool pending, bool interleaved, int operations)
{
    static cvy_entity deferred[SEQUENCES], direct[SEQUENCES];
    const int count = operations * operations * operations * operations;
    fixture *twin = fixture_open(1);
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity list = SPAWN(world);
    const uint64_t skipped = cvy_world_skipped(world);
    for (int i = 0; i < count; i++) {
        const cvy_value values[] = {CVY_VALUE(Number, {i}), CVY_VALUE(Switch, {9})};
        const size_t value_count = interleaved ? 2 : 1;
        direct[i] = cvy_spawn_values(twin->world, values, value_count);
        deferred[i] = pending ? cvy_defer_spawn_values(commands, values, value_count)
                              : cvy_spawn_values(world, values, value_count);
    }
    for (int turn = 0; turn < count * LENGTH; turn++) {
        const int i = interleaved ? turn % count : turn / LENGTH,
                  place = interleaved ? turn / count : turn % LENGTH;
        int digits = i;
        for (int p = 0; p < place; p++) {
            digits /= operations;
        }
        do_both(commands, deferred[i], twin->world, direct[i], digits % operations, place + 1);
    }
    assert_ok(cvy_defer_append(commands, list, Friends, deferred, (size_t)count));
    assert_applies(world, commands);
    for (int i = 0; i < count; i++) {
        assert_int_equal(summarize(world, cvy_get(world, list, Friends)->heap[i]),
                         summarize(twin->world, direct[i]));
    }
    assert_int_equal(cvy_world_skipped(world) - skipped, twin->errors.count);
    assert_errors(twin, CVY_ERROR_DEAD);
    fixture_close(twin);
}

WORLD_TEST(any_four_commands_on_an_entity_equal_the_direct_calls)
{
    for (int variant = 0; variant < 8; variant++) {
        assert_sequences_agree(world, variant & 1, variant & 2, variant & 4 ? OPERATIONS : DESTROY + 1);
    }
}

WORLD_TEST(arrivals_append_in_order_of_first_command_and_holes_fill_from_the_tail)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 6);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set(commands, e[4], Number, {0}));
    assert_ok(cvy_defer_add(commands, e[1], Red));
    assert_ok(cvy_defer_add(commands, e[2], Red));
    assert_ok(cvy_defer_add(commands, e[4], Red));
    assert_ok(cvy_defer_remove(commands, e[2], Red));
    assert_applies(world, commands);
    assert_rows(world, QUERY(world, CVY_WITH(Red)), e[4], e[1]);
    assert_rows(world, QUERY(world, CVY_WITHOUT(Red)), e[0], e[5], e[2], e[3]);
}

WORLD_TEST(spawns_take_ids_that_were_free_before_the_sync_point)
{
    fixture *twin = fixture_open(1);
    const cvy_entity *e = NULL;
    cvy_world *worlds[] = {world, twin->world};
    for (size_t w = 0; w < 2; w++) {
        e = SPAWN_NUMBERED(worlds[w], 6);
        assert_ok(cvy_destroy(worlds[w], e[4]));
        assert_ok(cvy_destroy(worlds[w], e[1]));
    }
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, e[0]));
    made(cvy_defer_spawn(commands, CVY_ZERO(Red)));
    assert_ok(cvy_defer_spawn_many(commands, 3, NULL, CVY_ZERO(Red)));
    assert_applies(world, commands);
    cvy_entity expected[4];
    assert_ok(cvy_spawn_many(twin->world, 4, expected, CVY_ZERO(Red)));
    assert_true(rows_are(world, QUERY(world, CVY_WITH(Red)), expected, 4));
    assert_ok(cvy_destroy(twin->world, e[0]));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(twin->world));
    fixture_close(twin);
}

WORLD_TEST(a_bulk_spawn_command_copies_its_arrays)
{
    static Mass masses[MANY];
    static cvy_entity out[MANY];
    for (int i = 0; i < MANY; i++) {
        masses[i].value = i;
    }
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_spawn_many(commands, 0, NULL, CVY_ZERO(Mass)));
    assert_ok(cvy_defer_spawn_many(commands, MANY, out, CVY_ARRAY(Mass, masses), CVY_VALUE(Heat, {2})));
    assert_ok(cvy_defer_set(commands, out[77], Heat, {3}));
    memset(masses, 0, sizeof masses);
    assert_applies(world, commands);
    assert_int_equal(cvy_query_entities(world, QUERY(world, CVY_WITH(Mass)), out, MANY), MANY);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, out[i], Mass, i);
        assert_value(world, out[i], Heat, i == 77 ? 3 : 2);
    }
}

WORLD_TEST(an_instantiate_command_sees_the_commands_before_it_and_not_those_after)
{
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity prefab = cvy_defer_spawn(commands, CVY_ZERO(cvy_prefab));
    assert_ok(cvy_defer_set(commands, prefab, Mass, {1}));
    assert_ok(cvy_defer_instantiate(commands, prefab, 1, NULL));
    assert_ok(cvy_defer_set(commands, prefab, Mass, {2}));
    assert_ok(cvy_defer_destroy(commands, prefab));
    assert_applies(world, commands);
    cvy_entity copy;
    assert_int_equal(cvy_query_entities(world, QUERY(world, CVY_WITH(Mass)), &copy, 1), 1);
    assert_value(world, copy, Mass, 1);
}

WORLD_TEST(a_child_that_dies_with_its_parent_skips_its_later_commands)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    assert_ok(cvy_set_parent(world, e[1], e[0]));
    assert_ok(cvy_set_parent(world, e[2], e[0]));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_add(commands, e[1], Red));
    assert_ok(cvy_defer_set_parent(commands, e[2], 0));
    assert_ok(cvy_defer_destroy(commands, e[0]));
    assert_ok(cvy_defer_add(commands, e[1], Blue));
    assert_ok(cvy_defer_add(commands, e[2], Blue));
    assert_applies(world, commands);
    assert_rows(world, cvy_query_create(world, NULL), e[2]);
    assert_int_equal(cvy_world_skipped(world), 1);
}

WORLD_TEST(commands_set_bind_and_remove_resources)
{
    static Heat hosts;
    assert_ok(cvy_set_resource(world, Number, {1}));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_resource(commands, Mass, {1}));
    assert_ok(cvy_defer_set_resource(commands, Mass, {2}));
    assert_ok(cvy_defer_bind_resource(commands, Heat, &hosts));
    assert_ok(cvy_defer_remove_resource(commands, Number));
    assert_null(cvy_get_resource(world, Mass));
    assert_applies(world, commands);
    assert_int_equal(cvy_get_resource(world, Mass)->value, 2);
    assert_ptr_equal(cvy_get_resource(world, Heat), &hosts);
    assert_null(cvy_get_resource(world, Number));
}

WORLD_TEST(a_command_with_a_contradicting_type_fails_alone)
{
    cvy_type wider = *CVY_TYPE(Mass);
    wider.size = 8;
    const cvy_entity e = SPAWN(world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set(commands, e, Mass, {1}));
    assert_ok(cvy_defer_set_type(commands, e, &wider, (int[]){2, 2}));
    assert_ok(cvy_defer_add(commands, e, Red));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_TYPE, "Mass");
    assert_value(world, e, Mass, 1);
    assert_true(cvy_has(world, e, Red));
}

/* The merge finds the cells of many commands at once, before it applies the first of them. */
WORLD_TEST(sets_and_appends_follow_rows_that_earlier_commands_move)
{
    enum {
        COUNT = 300
    };
    const cvy_entity *e = SPAWN_NUMBERED(world, COUNT, CVY_TYPE(Path));
    cvy_commands *commands = cvy_commands_create(world);
    for (int i = 0; i < COUNT / 2; i++) {
        const cvy_entity filler = e[COUNT - 1 - i];
        assert_ok(i % 2 ? cvy_defer_add(commands, e[i], Red) : cvy_defer_destroy(commands, e[i]));
        assert_ok(cvy_defer_append(commands, filler, Path, &i, 1));
        assert_ok(cvy_defer_set(commands, filler, Number, {-i}));
        assert_ok(cvy_defer_append(commands, e[i], Path, &i, 1));
        assert_ok(cvy_defer_set(commands, e[i], Number, {2 * i}));
        assert_ok(cvy_defer_append(commands, filler, Path, &i, 1));
    }
    assert_applies(world, commands);
    assert_int_equal(cvy_world_skipped(world), COUNT / 2);
    for (int i = 0; i < COUNT / 2; i++) {
        assert_value(world, e[COUNT - 1 - i], Number, -i);
        assert_int_equal(cvy_get(world, e[COUNT - 1 - i], Path)->count, 2);
        assert_int_equal(cvy_alive(world, e[i]), i % 2);
        if (i % 2) {
            assert_value(world, e[i], Number, 2 * i);
            assert_int_equal(cvy_items(cvy_get(world, e[i], Path))[0], i);
        }
    }
}
