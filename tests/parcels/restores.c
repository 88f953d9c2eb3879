/* Receivers that go back to a snapshot. */
#include "parcels/sample.h"
#include "support/suite.h"

static void deliver(cvy_endpoint *out, enum cvy_parcel_kind kind, cvy_endpoint *in)
{
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(out, kind, &parcel));
    assert_ok(cvy_parcel_apply(in, parcel.bytes, parcel.size));
}

static cvy_entity spawn_seen(cvy_world *world)
{
    return cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place));
}

static size_t count_places(cvy_world *world)
{
    return cvy_query_count(world, cvy_query_create(world, CVY_TERMS(CVY_WITH(Place))));
}

static void come_and_go(cvy_world *sender, cvy_endpoint *out, cvy_endpoint *in, int times)
{
    for (int i = 0; i < times; i++) {
        const cvy_entity e = spawn_seen(sender);
        deliver(out, CVY_PARCEL_CHANGES, in);
        assert_ok(cvy_destroy(sender, e));
    }
    deliver(out, CVY_PARCEL_CHANGES, in);
}

SINGLE_TEST(a_whole_parcel_takes_away_what_a_restore_has_brought_back)
{
    fixture *near = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(near->world);
    cvy_endpoint *in = sample_endpoint(world);
    const cvy_entity dies = spawn_seen(near->world);
    const cvy_entity leaves = spawn_seen(near->world);
    spawn_seen(near->world);
    deliver(out, CVY_PARCEL_CHANGES, in);
    cvy_snapshot *before = cvy_snapshot_create(world);
    cvy_snapshot *after = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, before));
    assert_ok(cvy_destroy(near->world, dies) || cvy_remove(near->world, leaves, Seen));
    deliver(out, CVY_PARCEL_CHANGES, in);
    assert_ok(cvy_snapshot_take(world, after));
    for (int round = 0; round < 3; round++) {
        come_and_go(near->world, out, in, 100 * round);
        assert_ok(cvy_snapshot_restore(world, before));
        assert_fails(test, cvy_parcel_check(in), CVY_ERROR_STALE, "id 0:1", "has come back");
        assert_ok(cvy_snapshot_restore(world, after));
        assert_ok(cvy_parcel_check(in));
        assert_ok(cvy_snapshot_restore(world, before));
        deliver(out, CVY_PARCEL_WHOLE, in);
        assert_int_equal(count_places(world), 1);
        assert_ok(cvy_parcel_check(in));
    }

    /* The endpoint remembers them while they are here, though no snapshot has them any more. */
    assert_ok(cvy_snapshot_restore(world, before));
    cvy_snapshot_destroy(world, before);
    come_and_go(near->world, out, in, 100);
    deliver(out, CVY_PARCEL_WHOLE, in);
    assert_int_equal(count_places(world), 1);
    fixture_close(near);
}

SINGLE_TEST(a_whole_parcel_spares_an_entity_that_left_and_was_then_handed_over)
{
    fixture *near = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(near->world);
    cvy_endpoint *in = sample_endpoint(world);
    spawn_seen(near->world);
    deliver(out, CVY_PARCEL_CHANGES, in);
    assert_ok(cvy_snapshot_take(world, cvy_snapshot_create(world)));
    cvy_parcel moved;
    assert_ok(cvy_parcel_make(sample_endpoint(near->world), CVY_PARCEL_MOVE, &moved));
    deliver(out, CVY_PARCEL_CHANGES, in);
    assert_ok(cvy_parcel_apply(sample_endpoint(world), moved.bytes, moved.size));
    assert_ok(cvy_parcel_check(in));
    deliver(out, CVY_PARCEL_WHOLE, in);
    assert_int_equal(count_places(world), 1);
    fixture_close(near);
}

SINGLE_TEST(a_receiver_forgets_the_entities_that_no_snapshot_has)
{
    fixture *near = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(near->world);
    cvy_endpoint *in = sample_endpoint(world);
    assert_ok(cvy_snapshot_take(world, cvy_snapshot_create(world)));
    come_and_go(near->world, out, in, 200);
    const size_t bytes = test->memory.live_bytes;
    come_and_go(near->world, out, in, 2000);
    assert_in_range(test->memory.live_bytes, 0, bytes + 4096);
    fixture_close(near);
}
