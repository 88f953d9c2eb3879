/* What docs/parcels.md says that parcels do not do. */
#include "parcels/sample.h"
#include "support/suite.h"

typedef struct Glance {
    cvy_entity at;
} Glance;
CVY_COMPONENT(Glance, .kind = CVY_TRANSIENT, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Glance, at)));

SINGLE_TEST(a_transient_component_keeps_no_stand_in)
{
    const cvy_entity e = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen));
    cvy_spawn(world, CVY_VALUE(Glance, {e}));
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(sample_endpoint(world), CVY_PARCEL_MOVE, &parcel));
    assert_false(cvy_alive(world, e));
}

SINGLE_TEST(an_id_that_is_given_again_is_the_same_entity_to_a_spectator)
{
    fixture *near = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(near->world);
    cvy_endpoint *in = sample_endpoint(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(near->world);
    assert_ok(cvy_snapshot_take(near->world, snapshot));
    for (int32_t x = 0; x < 2; x++) {
        assert_ok(cvy_snapshot_restore(near->world, snapshot));
        cvy_spawn(near->world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_VALUE(Place, {x, 0, 0}));
        cvy_parcel parcel;
        assert_ok(cvy_parcel_make(out, CVY_PARCEL_CHANGES, &parcel));
        assert_ok(cvy_parcel_apply(in, parcel.bytes, parcel.size));
        const cvy_reactions *places = cvy_world_reactions(world, Place);
        assert_int_equal(places->added_count, !x);
        assert_int_equal(places->removed_count, 0);
        assert_int_equal(cvy_get(world, cvy_find_id(world, 1), Place)->x, x);
    }
    fixture_close(near);
}

SINGLE_TEST(a_field_that_was_pushed_while_an_instance_was_away_is_an_override_until_reverted)
{
    const cvy_entity prefab = cvy_spawn(world, CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_lineage), CVY_ZERO(cvy_id),
                                        CVY_ZERO(Seen), CVY_ZERO(Place));
    cvy_entity instance = 0;
    assert_ok(cvy_instantiate(world, prefab, 1, &instance));
    const uint64_t id = id_of(world, instance);
    cvy_endpoint *region = cvy_endpoint_create(
        world, &(cvy_endpoint_desc){.query = cvy_query_create(world, CVY_TERMS(CVY_WITH(Seen)))});
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(region, CVY_PARCEL_MOVE, &parcel));
    assert_ok(cvy_push_field(world, prefab, Place, "x", {.x = 1}));
    assert_ok(cvy_parcel_apply(region, parcel.bytes, parcel.size));
    instance = cvy_find_id(world, id);
    assert_ok(cvy_push(world, prefab, Place, {2, 2, 0}));
    assert_int_equal(cvy_get(world, instance, Place)->x, 0);
    assert_int_equal(cvy_get(world, instance, Place)->y, 2);
    assert_ok(cvy_edit(world, instance, Place, "x", CVY_REVERT));
    assert_ok(cvy_push_field(world, prefab, Place, "x", {.x = 3}));
    assert_int_equal(cvy_get(world, instance, Place)->x, 3);
}
