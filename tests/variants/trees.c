/* Variants of prefabs that have children, and entity fields that point within them. */
#include "variants/tanks.h"

typedef struct tank_parts {
    cvy_entity hull, turret, barrel;
} tank_parts;

static tank_parts parts_of(cvy_world *world, cvy_entity hull)
{
    const cvy_entity turret = cvy_get_links(world, hull).first_child;
    return (tank_parts){hull, turret, cvy_get_links(world, turret).first_child};
}

/* The hull aims at its turret. */
static tank_parts spawn_tank(cvy_world *world)
{
    const cvy_entity hull = SPAWN_BASE(world, CVY_ZERO(Mass));
    const cvy_entity turret = made(cvy_spawn_child(world, hull, CVY_VALUE(Gun, {5, 20})));
    made(cvy_spawn_child(world, turret, CVY_ZERO(Heat)));
    assert_ok(cvy_set(world, hull, Aim, {turret}));
    return parts_of(world, hull);
}

#define assert_aim(world, entity, expected) assert_int_equal(cvy_get(world, entity, Aim)->target, expected)

SINGLE_TEST(a_push_to_a_child_reaches_the_same_child_of_each_copy)
{
    const tank_parts base = spawn_tank(world);
    const tank_parts variant = parts_of(world, made(cvy_spawn_variant(world, base.hull)));
    cvy_modify(world, variant.turret, Gun)->range = 60;
    const tank_parts instance = parts_of(world, instance_of(world, variant.hull));
    assert_ok(cvy_push(world, base.turret, Gun, {8, 25}));
    assert_gun(world, instance.turret, 8, 60);
    assert_true(cvy_has(world, variant.barrel, cvy_prefab) && !cvy_has(world, instance.barrel, cvy_prefab));
    assert_int_equal(cvy_get(world, instance.barrel, cvy_lineage)->root, instance.hull);
    assert_overrides(world, variant.hull, "");
}

SINGLE_TEST(pushed_references_point_into_each_copy)
{
    const tank_parts base = spawn_tank(world);
    const cvy_entity player = SPAWN(world, CVY_ZERO(Red));
    cvy_entity hulls[9];
    assert_ok(cvy_instantiate(world, made(cvy_spawn_variant(world, base.hull)), COUNT_OF(hulls), hulls));
    assert_ok(cvy_set(world, hulls[0], Aim, {player}));
    cvy_entity friends[] = {base.hull, base.turret, player};
    assert_ok(cvy_push(world, base.hull, Aim, {base.barrel}));
    assert_ok(cvy_push(world, base.barrel, Friends, CVY_ITEMS(friends, 3)));
    for (size_t i = 0; i < COUNT_OF(hulls); i++) {
        const tank_parts copy = parts_of(world, hulls[i]);
        const cvy_entity expected[] = {copy.hull, copy.turret, player};
        assert_aim(world, copy.hull, i ? copy.barrel : player);
        assert_memory_equal(cvy_items(cvy_get(world, copy.barrel, Friends)), expected, sizeof expected);
        assert_overrides(world, copy.barrel, "");
    }
    assert_ok(cvy_edit(world, hulls[0], Aim, "target", CVY_REVERT));
    assert_aim(world, hulls[0], parts_of(world, hulls[0]).barrel);
}

SINGLE_TEST(a_pushed_child_is_copied_once_to_each_heir_with_its_references)
{
    const tank_parts base = spawn_tank(world);
    const tank_parts variant = parts_of(world, made(cvy_spawn_variant(world, base.hull)));
    const tank_parts instance = parts_of(world, instance_of(world, variant.hull));
    const cvy_entity radar = made(cvy_spawn_child(world, base.turret, CVY_VALUE(Aim, {base.hull})));
    const cvy_entity dish = made(cvy_spawn_child(world, radar, CVY_VALUE(Aim, {radar})));
    const cvy_entity late = instance_of(world, base.hull);
    const size_t count = cvy_world_count(world);
    assert_ok(cvy_push_child(world, radar));
    assert_ok(cvy_push_child(world, radar));
    assert_int_equal(cvy_world_count(world), count + 4);
    assert_true(cvy_has(world, cvy_get_links(world, variant.turret).last_child, cvy_prefab));
    const cvy_entity its_radar = cvy_get_links(world, instance.turret).last_child;
    const cvy_entity its_dish = cvy_get_links(world, its_radar).first_child;
    assert_aim(world, its_radar, instance.hull);
    assert_aim(world, its_dish, its_radar);
    assert_ok(cvy_push(world, base.hull, Aim, {dish}));
    assert_aim(world, instance.hull, its_dish);
    assert_overrides(world, late, "");
    assert_false(cvy_has(world, its_dish, cvy_prefab));
}

SINGLE_TEST(a_pushed_destroy_takes_the_child_from_every_copy_and_its_references_still_follow)
{
    const tank_parts base = spawn_tank(world);
    const tank_parts instance =
        parts_of(world, instance_of(world, made(cvy_spawn_variant(world, base.hull))));
    assert_ok(cvy_push_destroy(world, base.turret));
    assert_int_equal(cvy_world_count(world), 3);
    assert_overrides(world, instance.hull, "");
    assert_ok(cvy_push(world, base.hull, Aim, {base.hull}));
    assert_aim(world, instance.hull, instance.hull);
}

SINGLE_TEST(a_child_that_a_copy_has_lost_stays_lost_and_references_to_it_are_null)
{
    const tank_parts base = spawn_tank(world);
    const tank_parts instance = parts_of(world, instance_of(world, base.hull));
    assert_ok(cvy_destroy(world, instance.barrel));
    assert_ok(cvy_push(world, base.barrel, Heat, {3}));
    assert_ok(cvy_push(world, base.hull, Aim, {base.barrel}));
    assert_aim(world, instance.hull, 0);
    assert_int_equal(cvy_world_count(world), 5);
}

SINGLE_TEST(a_detached_part_still_follows_its_base)
{
    const tank_parts base = spawn_tank(world);
    const tank_parts instance = parts_of(world, instance_of(world, base.hull));
    assert_ok(cvy_set_parent(world, instance.turret, 0));
    assert_ok(cvy_destroy(world, instance.hull));
    assert_ok(cvy_push(world, base.turret, Aim, {base.barrel}));
    assert_aim(world, instance.turret, instance.barrel);
}

SINGLE_TEST(a_prefab_inside_another_passes_its_pushes_on)
{
    const tank_parts tank = spawn_tank(world);
    const cvy_entity ship = SPAWN_BASE(world, CVY_ZERO(Blue));
    made(cvy_instantiate_child(world, ship, tank.hull));
    made(cvy_instantiate_child(world, ship, tank.hull));
    const cvy_links carried = cvy_get_links(world, instance_of(world, ship));
    assert_ok(cvy_push(world, tank.hull, Aim, {tank.barrel}));
    assert_aim(world, carried.first_child, parts_of(world, carried.first_child).barrel);
    assert_aim(world, carried.last_child, parts_of(world, carried.last_child).barrel);
}

SINGLE_TEST(a_child_that_holds_a_copy_of_its_parent_cannot_be_pushed)
{
    const tank_parts base = spawn_tank(world);
    made(cvy_instantiate_child(world, base.barrel, base.hull));
    assert_fails(test, cvy_push_child(world, base.turret), CVY_ERROR_CYCLE, "derives from its parent");
}

WORLD_TEST(children_are_pushed_and_destroyed_by_command)
{
    const tank_parts base = spawn_tank(world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_instantiate(commands, base.hull, 100, NULL));
    assert_ok(cvy_defer_push_child(commands, cvy_defer_spawn_child(commands, base.hull, CVY_ZERO(Blue))));
    assert_ok(cvy_defer_push_destroy(commands, base.barrel));
    assert_applies(world, commands);
    cvy_commands_destroy(commands);
    assert_int_equal(MATCHES(world, CVY_WITH(Blue)), 100);
    assert_int_equal(MATCHES(world, CVY_WITH(Heat)), 0);
}

SINGLE_TEST(a_push_goes_down_a_long_line_of_variants_without_recursion)
{
    const cvy_entity first = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}));
    cvy_entity last = first;
    for (int i = 0; i < 50000; i++) {
        last = instance_of(world, last);
    }
    assert_ok(cvy_push(world, first, Gun, {6, 20}));
    assert_gun(world, last, 6, 20);
}
