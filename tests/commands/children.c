/* Spawning a child in one step, directly and by command. */
#include "support/scene.h"

static void assert_last_child(cvy_world *world, cvy_entity parent, cvy_entity child)
{
    assert_int_equal(cvy_get_links(world, child).parent, parent);
    assert_int_equal(cvy_get_links(world, parent).last_child, child);
}

WORLD_TEST(a_spawned_child_comes_last_and_takes_its_parents_inherited_tags)
{
    const cvy_entity parent = made(cvy_spawn(world, CVY_VALUE(Number, {7}), CVY_ZERO(cvy_disabled)));
    const cvy_entity first =
        made(cvy_spawn_child(world, parent, CVY_COPY(Number, cvy_get(world, parent, Number))));
    assert_last_child(world, parent, first);
    assert_value(world, first, Number, 7);
    assert_value(world, parent, Number, 7);
    const cvy_entity second = made(cvy_spawn_child(world, parent));
    assert_last_child(world, parent, second);
    assert_int_equal(cvy_get_links(world, second).previous_sibling, first);
    assert_true(cvy_has(world, first, cvy_disabled) && cvy_has(world, second, cvy_disabled));
}

WORLD_TEST(a_prefab_is_instantiated_under_a_parent_with_or_without_descendants)
{
    const cvy_entity parent = made(cvy_spawn(world, CVY_ZERO(cvy_disabled)));
    const cvy_entity prefab = made(cvy_spawn(world, CVY_VALUE(Number, {1}), CVY_ZERO(cvy_prefab)));
    const cvy_entity leaf = made(cvy_instantiate_child(world, parent, prefab));
    assert_last_child(world, parent, leaf);
    assert_value(world, leaf, Number, 1);
    made(cvy_spawn_child(world, prefab, CVY_VALUE(Number, {2})));

    cvy_commands *commands = cvy_commands_create(world);
    made(cvy_defer_instantiate_child(commands, parent, prefab));
    assert_applies(world, commands);
    const cvy_entity copy = cvy_get_links(world, leaf).next_sibling;
    assert_last_child(world, parent, copy);
    const cvy_entity below = cvy_get_links(world, copy).first_child;
    assert_value(world, below, Number, 2);
    assert_true(cvy_has(world, below, cvy_disabled) && !cvy_has(world, below, cvy_prefab));
}

WORLD_TEST(a_child_by_command_shares_its_parents_fate)
{
    const cvy_entity *parents = SPAWN_NUMBERED(world, 3);
    const cvy_entity prefab = made(cvy_spawn(world, CVY_ZERO(Heat), CVY_ZERO(cvy_prefab)));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, parents[0]));
    for (int i = 0; i < 3; i++) {
        const cvy_entity child = made(cvy_defer_spawn_child(commands, parents[i], CVY_VALUE(Mass, {i})));
        made(cvy_defer_instantiate_child(commands, child, prefab));
    }
    assert_ok(cvy_defer_destroy(commands, parents[1]));
    assert_applies(world, commands);
    assert_int_equal(cvy_world_skipped(world), 2);
    assert_int_equal(MATCHES(world, CVY_WITH(Mass)), 1);
    assert_int_equal(MATCHES(world, CVY_WITH(Heat)), 1);
    const cvy_entity child = cvy_get_links(world, parents[2]).first_child;
    assert_value(world, child, Mass, 2);
    assert_true(cvy_has(world, cvy_get_links(world, child).first_child, Heat));
}

SINGLE_TEST(a_child_needs_a_living_parent_and_either_a_prefab_or_values)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 2);
    assert_ok(cvy_destroy(world, e[1]));
    const uint64_t hash = cvy_world_hash(world);
    const cvy_value mass = CVY_ZERO(Mass);
    assert_refused(test, cvy_spawn_child(world, e[1]), CVY_ERROR_DEAD, "give a child to", "is dead");
    assert_refused(test, cvy_spawn_child(world, 0), CVY_ERROR_DEAD, "null entity");
    assert_refused(test, cvy_instantiate_child(world, e[0], e[1]), CVY_ERROR_DEAD, "instantiate");
    assert_refused(test, cvy_spawn_child(world, e[0], mass, mass), CVY_ERROR_ARGUMENT, "Mass twice");
    assert_refused(
        test,
        cvy_spawn_with(world,
                       &(cvy_spawn_desc){.parent = e[0], .prefab = e[0], .values = &mass, .value_count = 1}),
        CVY_ERROR_ARGUMENT, "not from both");
    assert_refused(test,
                   cvy_defer_spawn_with(
                       cvy_commands_create(world),
                       &(cvy_spawn_desc){.parent = e[0], .prefab = e[0], .values = &mass, .value_count = 1}),
                   CVY_ERROR_ARGUMENT, "not from both");
    assert_int_equal(cvy_world_hash(world), hash);
}
