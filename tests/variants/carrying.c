/* Variants in snapshots, saves and scenes, and across versions of a type. */
#include "variants/tanks.h"

typedef struct tank_family {
    cvy_entity base, variant, instance;
} tank_family;

/* The variant pins its range, which equals the base's. */
static tank_family spawn_family(cvy_world *world)
{
    tank_family all = {.base = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}))};
    all.variant = made(cvy_spawn_variant(world, all.base));
    assert_ok(cvy_edit(world, all.variant, Gun, "range", CVY_PIN));
    all.instance = instance_of(world, all.variant);
    return all;
}

static void load_from(cvy_world *world, cvy_world *source, const cvy_types *types)
{
    static char bytes[1 << 16];
    const size_t size = cvy_world_save_memory(source, bytes, sizeof bytes);
    assert_in_range(size, 1, sizeof bytes);
    assert_ok(cvy_world_load_memory(world, bytes, size, types));
}

SINGLE_TEST(a_restore_brings_back_links_and_pins)
{
    const tank_family all = spawn_family(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_edit(world, all.variant, Gun, NULL, CVY_REVERT));
    assert_ok(cvy_destroy(world, all.base));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    cvy_snapshot_destroy(world, snapshot);
    assert_ok(cvy_push(world, all.base, Gun, {6, 30}));
    assert_gun(world, all.instance, 6, 20);
}

SINGLE_TEST(a_world_that_has_met_no_variant_goes_on_from_a_save)
{
    fixture *source = fixture_open(1);
    const tank_family all = spawn_family(source->world);
    load_from(world, source->world, NULL);
    fixture_close(source);
    const cvy_entity late = instance_of(world, all.variant);
    assert_ok(cvy_push(world, all.base, Gun, {6, 30}));
    assert_gun(world, all.instance, 6, 20);
    assert_gun(world, late, 6, 20);
    assert_ok(cvy_destroy(world, all.variant));
    assert_int_equal(cvy_get(world, late, cvy_lineage)->base, 0);
}

SINGLE_TEST(a_scene_carries_links_and_pins_to_new_handles)
{
    fixture *source = fixture_open(1);
    const tank_family all = spawn_family(source->world);
    cvy_entity handles[] = {all.base, all.instance};
    SPAWN_NUMBERED(world, 10);
    assert_ok(cvy_scene_move(world, source->world, 0, handles, 2));
    fixture_close(source);
    assert_ok(cvy_push(world, handles[0], Gun, {6, 30}));
    assert_gun(world, handles[1], 6, 20);
}

/* The next version of Gun has another name. Its range is now `reach`, and `range` means something else. */
typedef struct Cannon {
    double reach;
    float range, damage;
} Cannon;
CVY_COMPONENT(Cannon,
              .fields = CVY_FIELDS(CVY_FIELD(Cannon, reach, CVY_F64), CVY_FIELD(Cannon, range, CVY_F32),
                                   CVY_FIELD(Cannon, damage, CVY_F32)),
              .details = CVY_DETAILS(CVY_FORMERLY(reach, "range")), .former_names = CVY_FORMER_NAMES("Gun"),
              .defaults = CVY_DEFAULTS(Cannon, {.range = 1}));

SINGLE_TEST(overrides_and_pins_outlast_fields_that_are_moved_renamed_and_converted)
{
    fixture *source = fixture_open(1);
    const tank_family all = spawn_family(source->world);
    cvy_modify(source->world, all.instance, Gun)->damage = 3;
    load_from(world, source->world, CVY_TYPES(CVY_TYPE(Cannon)));
    fixture_close(source);
    assert_overrides(world, all.variant, "Cannon.reach! ");
    assert_ok(cvy_push(world, all.base, Cannon, {30, 2, 6}));
    const Cannon *variant = cvy_get(world, all.variant, Cannon);
    const Cannon *instance = cvy_get(world, all.instance, Cannon);
    assert_true(variant->reach == 20 && variant->range == 2 && variant->damage == 6);
    assert_true(instance->reach == 20 && instance->range == 2 && instance->damage == 3);
    assert_ok(cvy_edit(world, all.variant, Cannon, "range", CVY_PIN));
    assert_ok(cvy_edit(world, all.variant, Cannon, "reach", CVY_REVERT));
    assert_overrides(world, all.variant, "Cannon.range! ");
}

typedef struct Battery {
    Gun main, sides[2];
} Battery;
CVY_COMPONENT(Battery,
              .details = CVY_DETAILS(CVY_NESTED(Battery, main, Gun), CVY_NESTED(Battery, sides, Gun)));

SINGLE_TEST(a_nested_member_names_all_of_its_fields)
{
    const cvy_entity ship = SPAWN_BASE(world, CVY_ZERO(Battery));
    const cvy_entity heir = instance_of(world, ship);
    assert_ok(cvy_edit(world, heir, Battery, "sides[1]", CVY_PIN));
    assert_overrides(world, heir, "Battery.sides[1].damage! Battery.sides[1].range! ");
    assert_ok(cvy_push_field(world, ship, Battery, "sides", {{1, 1}, {{2, 2}, {3, 3}}}));
    assert_memory_equal(cvy_get(world, heir, Battery), &((Battery){.sides = {{2, 2}}}), sizeof(Battery));
}
