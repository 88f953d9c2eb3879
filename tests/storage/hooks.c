/* Copy and destroy hooks under direct changes. The ledger itself checks the thread, and that none runs twice.
 */
#include "support/ledger.h"
#include "support/scene.h"

SINGLE_TEST(a_value_is_destroyed_when_overwritten_removed_or_left_behind)
{
    ledger_open();
    const cvy_entity e = SPAWN(world, CVY_VALUE(Owner, {1}));
    assert_ok(cvy_add(world, e, Owner));
    assert_int_equal(ledger.destroys, 0);
    assert_ok(cvy_set(world, e, Owner, {2}));
    assert_destroyed(1);
    assert_ok(cvy_remove(world, e, Owner));
    assert_destroyed(1, 2);
    assert_ok(cvy_set(world, e, Owner, {3}));
    assert_ok(cvy_destroy(world, e));
    assert_destroyed(1, 2, 3);
    SPAWN(world, CVY_VALUE(Owner, {4}));
    fixture_destroy_world(test);
    assert_destroyed(1, 2, 3, 4);
    assert_int_equal(ledger.copies, 0);
}

WORLD_TEST(moving_a_value_runs_no_hook)
{
    ledger_open();
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_set(world, e[i], Owner, {i + 1}));
    }
    assert_ok(cvy_add(world, e[0], Red));
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Owner)), Red));
    assert_ok(cvy_remove_all(world, QUERY(world, CVY_WITH(Owner)), Number));
    assert_ok(cvy_world_trim(world));
    assert_int_equal(ledger.copies + ledger.destroys, 0);
    fixture_destroy_world(test);
    assert_int_equal(ledger.destroys, MANY);
}

WORLD_TEST(every_instance_gets_a_copy)
{
    ledger_open();
    assert_ok(cvy_instantiate(world, SPAWN(world, CVY_VALUE(Owner, {1})), MANY, NULL));
    assert_int_equal(ledger.copies, MANY);
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Owner))));
    assert_int_equal(ledger.destroys, MANY + 1);
}

WORLD_TEST(one_value_for_many_entities_is_owned_once_by_each)
{
    ledger_open();
    const cvy_query numbers = QUERY(world, CVY_WITH(Number));
    assert_ok(cvy_spawn_many(world, 10, NULL, CVY_ZERO(Number), CVY_VALUE(Owner, {1})));
    assert_int_equal(1 + ledger.copies - ledger.destroys, 10);
    SPAWN_NUMBERED(world, 5);
    assert_ok(cvy_set_all(world, numbers, Owner, {2}));
    assert_int_equal(2 + ledger.copies - ledger.destroys, 15);
    assert_ok(cvy_remove_all(world, numbers, Owner));
    assert_int_equal(2 + ledger.copies, ledger.destroys);
}

SINGLE_TEST(a_value_for_no_entity_is_still_destroyed)
{
    ledger_open();
    assert_ok(cvy_spawn_many(world, 0, NULL, CVY_VALUE(Owner, {1})));
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Red)), Owner, {2}));
    assert_destroyed(1, 2);
}

SINGLE_TEST(an_array_of_values_is_taken_without_copies)
{
    ledger_open();
    cvy_entity e[3];
    const Unique values[] = {{1}, {2}, {3}};
    assert_ok(cvy_spawn_many(world, 3, e, CVY_ARRAY(Unique, values)));
    assert_ok(cvy_destroy_many(world, (cvy_entity[]){e[2], e[0], e[2], e[1]}, 4));
    assert_destroyed(3, 1, 2);
}

SINGLE_TEST(a_type_without_a_copy_hook_is_never_duplicated)
{
    ledger_open();
    const cvy_entity e = SPAWN(world, CVY_VALUE(Owner, {1}), CVY_VALUE(Unique, {2}));
    SPAWN_NUMBERED(world, 2);
    assert_fails(test, cvy_instantiate(world, e, 1, NULL), CVY_ERROR_TYPE, "Unique");
    assert_fails(test, cvy_spawn_many(world, 2, NULL, CVY_VALUE(Unique, {3})), CVY_ERROR_TYPE, "Unique");
    assert_fails(test, cvy_set_all(world, QUERY(world, CVY_WITH(Number)), Unique, {3}), CVY_ERROR_TYPE,
                 "Unique");
    assert_int_equal(cvy_world_count(world), 3);
    assert_int_equal(ledger.copies, ledger.destroys);
    assert_ok(cvy_spawn_many(world, 2, NULL, CVY_ZERO(Unique)));
}

SINGLE_TEST(a_failed_call_leaves_the_value_with_the_caller)
{
    ledger_open();
    assert_fails(test, cvy_set(world, 0, Owner, {1}), CVY_ERROR_DEAD, "entity");
    fixture_destroy_world(test);
    assert_int_equal(ledger.destroys, 0);
}

SINGLE_TEST(stripping_for_cleanup_destroys_only_what_is_stripped)
{
    ledger_open();
    cvy_type kept = *CVY_TYPE(Owner);
    kept.name = "Kept";
    kept.key = 0;
    kept.kind = CVY_CLEANUP;
    const cvy_entity e = SPAWN(world, CVY_VALUE(Owner, {1}));
    assert_ok(cvy_set_type(world, e, &kept, &(Owner){2}));
    assert_ok(cvy_destroy(world, e));
    assert_destroyed(1);
    assert_ok(cvy_remove_type(world, e, &kept));
    assert_destroyed(1, 2);
}

SINGLE_TEST(a_resource_is_destroyed_unless_it_is_the_hosts)
{
    ledger_open();
    static Owner hosts = {3};
    assert_ok(cvy_set_resource(world, Owner, {1}));
    assert_ok(cvy_set_resource(world, Owner, {2}));
    assert_ok(cvy_bind_resource(world, Owner, &hosts));
    assert_ok(cvy_set_resource(world, Owner, {4}));
    assert_int_equal(hosts.id, 3);
    assert_ok(cvy_remove_resource(world, Owner));
    assert_ok(cvy_set_resource(world, Owner, {5}));
    fixture_destroy_world(test);
    assert_destroyed(1, 2, 4, 5);
}
