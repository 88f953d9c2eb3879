/* What a stand-in passes on to its children, and to the entity that takes its place. */
#include "parcels/sample.h"
#include "support/suite.h"

CVY_TAG(Marked);
CVY_TAG(Flagged, .kind = CVY_SPARSE);

static cvy_endpoint *open_region(cvy_world *world)
{
    return cvy_endpoint_create(
        world, &(cvy_endpoint_desc){.query = cvy_query_create(world, CVY_TERMS(CVY_WITH(Seen)))});
}

/* Returns the stand-in that a new entity leaves behind. */
static cvy_entity move_one_out(cvy_world *world, cvy_endpoint *region, cvy_parcel *parcel)
{
    const cvy_entity e = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen));
    cvy_spawn(world, CVY_VALUE(Aim, {e, 0}));
    assert_ok(cvy_parcel_make(region, CVY_PARCEL_MOVE, parcel));
    assert_true(cvy_has(world, e, cvy_stand_in));
    return e;
}

WORLD_TEST(a_new_child_of_a_stand_in_is_not_disabled)
{
    cvy_endpoint *region = open_region(world);
    cvy_parcel parcel;
    const cvy_entity parent = move_one_out(world, region, &parcel);
    const cvy_entity adopted = cvy_spawn(world, CVY_ZERO(Place));
    const cvy_entity by_command = cvy_spawn(world, CVY_ZERO(Place));
    const cvy_entity asleep = cvy_spawn(world, CVY_ZERO(Place), CVY_ZERO(cvy_disabled));
    cvy_spawn_child(world, adopted, CVY_ZERO(Place));
    cvy_spawn_child(world, parent, CVY_ZERO(Place));
    assert_ok(cvy_set_parent(world, adopted, parent) || cvy_set_parent(world, asleep, parent));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_parent(commands, by_command, parent));
    assert_ok(cvy_commands_submit(world, commands) || cvy_world_sync(world));
    cvy_commands_destroy(commands);

    const cvy_query places = cvy_query_create(world, CVY_TERMS(CVY_WITH(Place)));
    assert_int_equal(cvy_query_count(world, places), 4);
    assert_ok(cvy_parcel_apply(region, parcel.bytes, parcel.size));
    assert_int_equal(cvy_query_count(world, places), 4);
    assert_true(cvy_has(world, asleep, cvy_disabled));
}

/* A large tree is noted as uniform in the tags that it has inherited, and in no others. */
SINGLE_TEST(a_large_tree_that_joined_a_stand_in_can_be_enabled)
{
    cvy_parcel parcel;
    const cvy_entity parent = move_one_out(world, open_region(world), &parcel);
    const cvy_entity root = cvy_spawn(world, CVY_ZERO(Place));
    for (int i = 0; i < 40; i++) {
        cvy_spawn_child(world, root, CVY_ZERO(Place));
    }
    const cvy_entity asleep = cvy_spawn_child(world, root, CVY_ZERO(cvy_disabled));
    assert_ok(cvy_set_parent(world, root, parent));
    assert_ok(cvy_remove(world, root, cvy_disabled));
    assert_false(cvy_has(world, asleep, cvy_disabled));
}

SINGLE_TEST(an_arrival_drops_sparse_and_other_tags_of_its_stand_in_alike)
{
    cvy_endpoint *region = open_region(world);
    cvy_parcel parcel;
    const cvy_entity e = move_one_out(world, region, &parcel);
    assert_ok(cvy_add(world, e, Marked) || cvy_add(world, e, Flagged));
    assert_ok(cvy_parcel_apply(region, parcel.bytes, parcel.size));
    assert_true(cvy_has(world, e, Seen));
    assert_false(cvy_has(world, e, Marked));
    assert_false(cvy_has(world, e, Flagged));
}

CVY_TAG(Body, .kind = CVY_CLEANUP);

/* The other entity of the parcel has the type, so the parcel lists it. */
SINGLE_TEST(an_arrival_keeps_the_cleanup_of_its_stand_in_whatever_travels_with_it)
{
    cvy_endpoint *region = open_region(world);
    cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Body), CVY_ZERO(Flagged));
    cvy_parcel parcel;
    const cvy_entity e = move_one_out(world, region, &parcel);
    assert_ok(cvy_add(world, e, Body) || cvy_add(world, e, Flagged));
    assert_ok(cvy_parcel_apply(region, parcel.bytes, parcel.size));
    assert_true(cvy_has(world, e, Body));
    assert_false(cvy_has(world, e, Flagged));
}

SINGLE_TEST(a_copy_with_no_list_overwrites_an_entity_alike_whatever_travels_with_it)
{
    cvy_endpoint *region = open_region(world);
    const cvy_entity e = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen));
    const cvy_entity parent = cvy_spawn(world, CVY_ZERO(cvy_id));
    for (int has_company = 0; has_company < 2; has_company++) {
        if (has_company) {
            cvy_spawn_child(world, parent, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Marked),
                            CVY_ZERO(Flagged));
        }
        cvy_parcel parcel;
        assert_ok(cvy_parcel_make(region, CVY_PARCEL_COPY, &parcel));
        assert_ok(cvy_add(world, e, Marked) || cvy_add(world, e, Flagged) ||
                  cvy_set_parent(world, e, parent));
        assert_ok(cvy_parcel_apply(region, parcel.bytes, parcel.size));
        assert_true(cvy_has(world, e, Marked));
        assert_true(cvy_has(world, e, Flagged));
        assert_int_equal(cvy_get_links(world, e).parent, 0);
        assert_ok(cvy_remove(world, e, Marked) || cvy_remove(world, e, Flagged));
    }
}
