/* A replacement that cannot be made says why, and changes nothing. */
#include "reload/units.h"

/* Another type changes in the same call, and must be put back. */
#define assert_not_replaced(test, type, ...)                                                                 \
    do {                                                                                                     \
        const cvy_type heat = with_kind(CVY_TYPE(Heat), CVY_SPARSE);                                         \
        const cvy_entity warm = SPAWN((test)->world, CVY_VALUE(Heat, {9}));                                  \
        const uint64_t hash = cvy_world_hash((test)->world);                                                 \
        assert_fails(test, REPLACE((test)->world, &heat, type), __VA_ARGS__);                                \
        assert_int_equal(cvy_world_hash((test)->world), hash);                                               \
        assert_value((test)->world, warm, Heat, 9);                                                          \
        assert_steps((test)->world);                                                                         \
    } while (0)

SINGLE_TEST(a_bad_list_is_refused)
{
    spawn_unit(world, &old_unit, (OldUnit){0});
    assert_fails(test, cvy_world_replace_types(world, NULL), CVY_ERROR_ARGUMENT, "null");
    assert_fails(test, cvy_world_replace_types(world, &(cvy_types){NULL, 1}), CVY_ERROR_ARGUMENT, "null");
    assert_not_replaced(test, NULL, CVY_ERROR_ARGUMENT, "null");
    assert_fails(test, REPLACE(world, &grown_unit, &old_unit), CVY_ERROR_ARGUMENT, "Unit", "twice");
    cvy_type other = renamed_unit;
    other.name = "Trooper";
    assert_fails(test, REPLACE(world, &renamed_unit, &other), CVY_ERROR_TYPE, "Unit", "two listed types");
    const cvy_type prefab = with_kind(CVY_TYPE(cvy_prefab), 0);
    assert_not_replaced(test, &prefab, CVY_ERROR_TYPE, "cvy_prefab", "built in");
}

static void replace_in_step(cvy_batch *batch)
{
    CHECK(REPLACE(batch->world, &grown_unit) == CVY_ERROR_BUSY);
}

SINGLE_TEST(types_are_not_replaced_in_a_step_or_while_commands_wait)
{
    const cvy_entity unit = spawn_unit(world, &old_unit, (OldUnit){0});
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, unit));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, REPLACE(world, &grown_unit), CVY_ERROR_BUSY, "cvy_world_sync");
    cvy_commands_destroy(commands);
    SYSTEM(world, .exclusive = replace_in_step);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_BUSY, "cvy_world_replace_types");
}

SINGLE_TEST(a_type_cannot_become_local)
{
    spawn_unit(world, &old_unit, (OldUnit){0});
    const cvy_type local = with_kind(&old_unit, CVY_LOCAL);
    assert_not_replaced(test, &local, CVY_ERROR_TYPE, "Unit", "CVY_LOCAL", "another name");
}

SINGLE_TEST(a_type_cannot_take_a_name_that_is_in_use)
{
    assert_ok(cvy_add_type(world, spawn_unit(world, &old_unit, (OldUnit){0}), &renamed_unit));
    assert_not_replaced(test, &renamed_unit, CVY_ERROR_TYPE, "both Soldier and Unit");
}

SINGLE_TEST(a_cleanup_type_stays_one_while_a_snapshot_has_it_on_a_destroyed_entity)
{
    const cvy_type cleanup = with_kind(&old_unit, CVY_CLEANUP);
    const cvy_entity unit = spawn_unit(world, &cleanup, (OldUnit){0});
    assert_ok(cvy_destroy(world, unit));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_remove_type(world, unit, &cleanup));
    assert_not_replaced(test, &old_unit, CVY_ERROR_TYPE, "Unit", "cleanup", "snapshots");
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(REPLACE(world, &old_unit));
}

SINGLE_TEST(a_resource_must_fit_the_new_type)
{
    OldUnit bound = {0};
    assert_ok(cvy_bind_resource_type(world, &old_unit, &bound));
    assert_not_replaced(test, &grown_unit, CVY_ERROR_TYPE, "Unit", "bound");
    assert_ok(cvy_set_resource_type(world, &old_unit, &bound));
    assert_not_replaced(test, &unit_tag, CVY_ERROR_TYPE, "Unit", "remove the resource");
}

SINGLE_TEST(an_event_type_stays_plain_data)
{
    assert_ok(cvy_world_send_type(world, &old_unit, &(OldUnit){0}, 1));
    assert_not_replaced(test, &unit_tag, CVY_ERROR_TYPE, "Unit", "cannot be sent");
}

SINGLE_TEST(a_term_that_no_longer_holds_names_its_owner)
{
    const cvy_field_value healthy = {"health", 40};
    const cvy_term where = {&old_unit, CVY_ACCESS_WHERE, 0, (uintptr_t)&healthy};
    atomic_size_t visited = 0;
    spawn_unit(world, &old_unit, (OldUnit){40, 0, 0});
    const cvy_system system =
        SYSTEM(world, .name = "triage", .each = count_rows, .context = &visited, .terms = CVY_TERMS(where));
    assert_not_replaced(test, &swapped_unit, CVY_ERROR_TYPE, "triage", "Unit.health");
    assert_not_replaced(test, &unit_tag, CVY_ERROR_TYPE, "triage", "health", "take the term away");
    assert_int_equal(take(&visited), 2);

    assert_ok(cvy_system_replace(world, system, &(cvy_system_desc){.redeclare = true}));
    const cvy_query query = QUERY(world, where);
    assert_not_replaced(test, &swapped_unit, CVY_ERROR_TYPE, "query", "Unit.health");
    assert_int_equal(cvy_query_count(world, query), 1);
    assert_ok(cvy_query_destroy(world, query));
    assert_ok(REPLACE(world, &swapped_unit));
}

static bool refuse_the_dead(void *value, const cvy_old_value *old, void *context)
{
    (void)old;
    (void)context;
    return ((GrownUnit *)value)->health > 0;
}

SINGLE_TEST(a_migrate_hook_that_refuses_a_value_of_a_snapshot_undoes_all)
{
    cvy_type choosy = grown_unit;
    choosy.migrate = refuse_the_dead;
    const cvy_entity unit = spawn_unit(world, &old_unit, (OldUnit){0});
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_set_type(world, unit, &old_unit, &(OldUnit){1, 0, 0}));
    assert_not_replaced(test, &choosy, CVY_ERROR_FORMAT, "Unit");
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(((const OldUnit *)cvy_get_type(world, unit, &old_unit))->health, 0);
}
