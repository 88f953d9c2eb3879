/* Every way in which a type can change gives what a save and a load would give. */
#include "reload/units.h"

static void assert_alike(const unit_change *change, const army *first, const army *second, const char *when)
{
    cvy_difference difference;
    if (cvy_world_diff(first->world, second->world, &difference)) {
        fail_msg("%s, %s: %s", change->name, when, difference.message);
    }
    assert_int_equal(cvy_world_hash(first->world), cvy_world_hash(second->world));
    assert_ok(cvy_world_validate(first->world));
}

static void assert_same_future(const unit_change *change, const army *first, const army *second,
                               const char *when)
{
    assert_alike(change, first, second, when);
    for (int frame = 0; frame < 2; frame++) {
        assert_steps(first->world);
        assert_steps(second->world);
        army_recruit(first, 20);
        army_recruit(second, 20);
    }
    assert_alike(change, first, second, "two frames later");
}

WORLD_TEST_AT(a_replaced_type_gives_the_world_and_the_snapshots_that_a_load_gives, 1, 2, 8)
{
    for (const unit_change *change = unit_changes(); change->name; change++) {
        army live, loaded_early, loaded_late;
        army_open(&live, test->workers, &change->before);
        army_recruit(&live, test->workers == 2 ? 2300 : 100);
        assert_steps(live.world);
        army_recruit(&live, 40);
        cvy_snapshot *early = cvy_snapshot_create(live.world);
        cvy_snapshot *untaken = cvy_snapshot_create(live.world);
        assert_ok(cvy_snapshot_take(live.world, early));
        army_open_loaded(&loaded_early, &live, &change->after);
        assert_warned(loaded_early.test, change);

        assert_steps(live.world);
        army_recruit(&live, 40);
        assert_true(cvy_world_hash(live.world));
        army_open_loaded(&loaded_late, &live, &change->after);
        assert_warned(loaded_late.test, change);

        assert_ok(REPLACE(live.world, &change->after));
        assert_warned(live.test, change);
        live.type = &change->after;
        assert_same_future(change, &live, &loaded_late, "after the replacement");

        assert_ok(cvy_snapshot_take(live.world, untaken));
        assert_ok(cvy_snapshot_restore(live.world, early));
        assert_same_future(change, &live, &loaded_early, "after a restore");
        assert_ok(cvy_snapshot_restore(live.world, untaken));
        assert_alike(change, &live, &loaded_late, "after restoring a new snapshot");

        fixture_close(live.test);
        fixture_close(loaded_early.test);
        fixture_close(loaded_late.test);
        assert_int_equal(owned_values, 0);
    }
}

SINGLE_TEST(fields_keep_their_values_and_a_new_one_gets_its_default)
{
    const cvy_entity target = SPAWN(world, CVY_VALUE(Number, {3}));
    const cvy_entity unit = spawn_unit(world, &old_unit, (OldUnit){40, OLD_WOLVES, target});
    assert_ok(REPLACE(world, &renamed_unit));
    const GrownUnit *value = cvy_get_type(world, unit, &renamed_unit);
    assert_true(value->armour == 7 && value->health == 40 && value->team == NEW_WOLVES &&
                value->target == target);
    assert_value(world, target, Number, 3);
    assert_null(cvy_type_find(world, "Unit"));
    assert_int_equal(cvy_type_find(world, "Soldier")->size, sizeof(GrownUnit));
}

SINGLE_TEST(several_types_change_in_one_call_and_again_in_the_next)
{
    cvy_type heat = with_kind(CVY_TYPE(Heat), CVY_SPARSE);
    const cvy_type sparse_unit = with_kind(&old_unit, CVY_SPARSE);
    const cvy_entity unit = spawn_unit(world, &sparse_unit, (OldUnit){40, 0, 0});
    assert_ok(cvy_set(world, unit, Heat, {9}));
    assert_ok(REPLACE(world, CVY_TYPE(Number), &heat, &swapped_unit));
    assert_true(((const SwappedUnit *)cvy_get_type(world, unit, &swapped_unit))->health == 40);
    assert_int_equal(((const Heat *)cvy_get_type(world, unit, &heat))->value, 9);

    assert_ok(REPLACE(world, &sparse_unit, CVY_TYPE(Heat)));
    assert_int_equal(((const OldUnit *)cvy_get_type(world, unit, &sparse_unit))->health, 40);
    assert_value(world, unit, Heat, 9);
}

SINGLE_TEST(types_that_have_not_changed_move_nothing)
{
    const cvy_entity unit = spawn_unit(world, &old_unit, (OldUnit){40, 0, 0});
    const void *before = cvy_get_type(world, unit, &old_unit);
    assert_ok(REPLACE(world, &old_unit, CVY_TYPE(Number), CVY_TYPE(cvy_links)));
    assert_ptr_equal(cvy_get_type(world, unit, &old_unit), before);
    assert_null(cvy_type_find(world, "Number"));
}

static int hook_calls;

static void count_copy(void *to, const void *from, void *context)
{
    (void)to;
    (void)from;
    (void)context;
    hook_calls++;
}

static void count_destroy(void *value, void *context)
{
    count_copy(value, value, context);
}

typedef Number Hooked, Cached, Drawn;
CVY_COMPONENT(Hooked, .copy = count_copy, .destroy = count_destroy);
CVY_COMPONENT(Cached, .kind = CVY_TRANSIENT);
CVY_COMPONENT(Drawn, .kind = CVY_LOCAL);

SINGLE_TEST(hooked_transient_and_local_values_of_other_types_stay_untouched)
{
    const cvy_entity unit = spawn_unit(world, &old_unit, (OldUnit){0});
    assert_ok(cvy_set(world, unit, Hooked, {1}));
    assert_ok(cvy_set(world, unit, Cached, {2}));
    assert_ok(cvy_set(world, unit, Drawn, {3}));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_int_equal(cvy_world_reactions(world, Drawn)->added_count, 1);
    hook_calls = 0;
    assert_ok(REPLACE(world, &grown_unit));
    assert_int_equal(hook_calls, 0);
    assert_int_equal(cvy_world_reactions(world, Drawn)->added_count, 0);
    for (int restored = 0; restored < 2; restored++) {
        assert_value(world, unit, Hooked, 1);
        assert_value(world, unit, Cached, 2);
        assert_value(world, unit, Drawn, 3);
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

SINGLE_TEST(local_and_transient_types_carry_their_values_over)
{
    const uint32_t kinds[] = {CVY_LOCAL, CVY_TRANSIENT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        fixture *own = fixture_open(1);
        const cvy_type before = with_kind(&old_unit, kinds[i]), after = with_kind(&grown_unit, kinds[i]);
        const cvy_entity unit = SPAWN(own->world, CVY_ZERO(Number));
        assert_ok(cvy_set_type(own->world, unit, &before, &(OldUnit){40, 0, 0}));
        assert_ok(REPLACE(own->world, &after));
        assert_int_equal(((const GrownUnit *)cvy_get_type(own->world, unit, &after))->health, 40);
        fixture_close(own);
    }
}
