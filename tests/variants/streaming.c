/* Variants beside ids and parcels. */
#include "variants/tanks.h"

static uint64_t id_of(cvy_world *world, cvy_entity entity)
{
    const cvy_id *id = cvy_get(world, entity, cvy_id);
    assert_non_null(id);
    return id->value;
}

SINGLE_TEST(an_id_is_no_override)
{
    const cvy_entity base = SPAWN_BASE(world, CVY_ZERO(cvy_id), CVY_VALUE(Gun, {5, 20}));
    const cvy_entity instance = instance_of(world, base);
    assert_int_not_equal(id_of(world, instance), id_of(world, base));
    assert_overrides(world, instance, "");
}

SINGLE_TEST(an_id_cannot_be_pushed_pinned_or_reverted)
{
    const cvy_entity base = SPAWN_BASE(world, CVY_ZERO(cvy_id), CVY_VALUE(Gun, {5, 20}));
    const cvy_entity instance = instance_of(world, base);
    const uint64_t hash = cvy_world_hash(world);
    assert_fails(test, cvy_edit(world, instance, cvy_id, NULL, CVY_REVERT), CVY_ERROR_ARGUMENT, "cvy_id");
    assert_fails(test, cvy_edit(world, instance, cvy_id, "value", CVY_PIN), CVY_ERROR_ARGUMENT, "cvy_id");
    assert_fails(test, cvy_push(world, base, cvy_id, {0}), CVY_ERROR_ARGUMENT, "cvy_id");
    assert_fails(test, cvy_edit(world, base, cvy_id, NULL, CVY_PUSH_REMOVE), CVY_ERROR_ARGUMENT, "cvy_id");
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(each_copy_of_a_pushed_child_has_an_id_of_its_own)
{
    const cvy_entity base = SPAWN_BASE(world, CVY_ZERO(cvy_id));
    const cvy_entity instance = instance_of(world, base);
    const cvy_entity child = made(cvy_spawn_child(world, base, CVY_ZERO(cvy_id)));
    assert_ok(cvy_push_child(world, child));
    assert_int_equal(id_of(world, cvy_get_links(world, instance).first_child), id_of(world, child) + 1);
}

SINGLE_TEST(a_base_that_is_streamed_out_gives_nothing_until_it_is_back)
{
    const cvy_entity base = SPAWN_BASE(world, CVY_ZERO(cvy_id), CVY_VALUE(Gun, {5, 20}));
    const cvy_entity instance = instance_of(world, base);
    cvy_modify(world, instance, Gun)->range = 60;
    cvy_endpoint *prefabs = cvy_endpoint_create(
        world, &(cvy_endpoint_desc){.query = cvy_query_create(world, CVY_TERMS(CVY_WITH(cvy_prefab)))});
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(prefabs, CVY_PARCEL_MOVE, &parcel));

    const uint64_t hash = cvy_world_hash(world);
    assert_fails(test, cvy_edit(world, instance, Gun, NULL, CVY_REVERT), CVY_ERROR_ARGUMENT, "revert Gun",
                 "its base is a stand-in");
    assert_fails(test, cvy_push(world, base, Gun, {6, 30}), CVY_ERROR_ARGUMENT, "push Gun",
                 "the entity is a stand-in");
    assert_overrides(world, instance, "");
    assert_int_equal(cvy_world_hash(world), hash);
    assert_ok(cvy_edit(world, instance, Gun, "damage", CVY_PIN));

    assert_ok(cvy_parcel_apply(prefabs, parcel.bytes, parcel.size));
    assert_overrides(world, instance, "Gun.damage! Gun.range ");
    assert_ok(cvy_edit(world, instance, Gun, NULL, CVY_REVERT));
    assert_gun(world, instance, 5, 20);
}
