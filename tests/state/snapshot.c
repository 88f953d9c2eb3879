/* Snapshots of entities, values and shared data. rollback.c has what systems see of a restore. */
#include "state/sample.h"

static cvy_snapshot *take_new(cvy_world *world)
{
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    return snapshot;
}

static void assert_restores(cvy_world *world, cvy_snapshot *snapshot, uint64_t hash)
{
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_ok(cvy_world_validate(world));
    assert_int_equal(cvy_world_hash(world), hash);
}

WORLD_TEST(each_restore_of_one_snapshot_gives_the_same_ids_and_hashes)
{
    churn(world, 1, 500);
    uint64_t before = cvy_world_hash(world);
    cvy_snapshot *snapshot = take_new(world);
    cvy_entity expected[300];
    cvy_entity again[300];
    assert_ok(cvy_spawn_many(world, 300, expected, CVY_ZERO(Score)));
    churn(world, 2, 500);
    uint64_t after = cvy_world_hash(world);
    for (int round = 0; round < 2; round++) {
        assert_restores(world, snapshot, before);
        assert_false(cvy_alive(world, expected[299]));
        assert_ok(cvy_spawn_many(world, 300, again, CVY_ZERO(Score)));
        assert_memory_equal(again, expected, sizeof again);
        churn(world, 2, 500);
        assert_int_equal(cvy_world_hash(world), after);
    }
}

WORLD_TEST(snapshots_taken_and_restored_in_any_order_hold_what_they_were_given)
{
    cvy_snapshot *snapshots[4];
    uint64_t hashes[4];
    assert_ok(cvy_spawn_many(world, 3000, NULL, CVY_ZERO(Position)));
    cvy_query positioned = cvy_query_create(world, CVY_TERMS(CVY_WITH(Position), CVY_WITHOUT(Health)));
    for (size_t i = 0; i < 4; i++) {
        snapshots[i] = take_new(world);
        hashes[i] = cvy_world_hash(world);
    }
    assert_ok(cvy_world_set_chaos(world, test->workers == 2));
    uint64_t state = (uint64_t)test->workers;
    for (uint64_t round = 0; round < 400; round++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        size_t which = (state >> 40) % 4;
        size_t action = (size_t)((state >> 48) % 32);
        if (action < 10) {
            assert_restores(world, snapshots[which], hashes[which]);
        } else if (action < 19) {
            assert_ok(cvy_snapshot_take(world, snapshots[which]));
            hashes[which] = cvy_world_hash(world);
        } else if (action < 28) {
            churn(world, round, which ? which : 200);
        } else if (action == 28) {
            assert_ok(cvy_spawn_many(world, 512 * which, NULL, CVY_ZERO(Position)));
        } else if (action == 29) {
            assert_ok(which % 2 ? cvy_add_all(world, positioned, Frozen)
                                : cvy_remove_all(world, positioned, Frozen));
        } else {
            assert_ok(action == 30 && !which ? cvy_destroy_all(world, positioned) : cvy_world_trim(world));
        }
    }
}

WORLD_TEST(a_large_world_is_copied_in_parts)
{
    int32_t items[] = {1, 2, 3, 4, 5};
    assert_ok(cvy_spawn_many(world, 50001, NULL, CVY_VALUE(Position, {1, 2}),
                             CVY_VALUE(Path, CVY_ITEMS(items, 2))));
    assert_ok(cvy_spawn_many(world, 2000, NULL, CVY_VALUE(Path, CVY_ITEMS(items, 5))));
    uint64_t hash = cvy_world_hash(world);
    cvy_snapshot *snapshot = take_new(world);
    cvy_query all = cvy_query_create(world, NULL);
    assert_ok(cvy_set_all(world, all, Path, CVY_ITEMS(items + 1, 1)));
    assert_restores(world, snapshot, hash);
    assert_ok(cvy_destroy_all(world, all));
    assert_ok(cvy_world_trim(world));
    assert_restores(world, snapshot, hash);
}

WORLD_TEST(only_changed_rows_are_copied_and_hooks_balance)
{
    static cvy_entity entities[4 * CVY_CHUNK_ROWS];
    long boxes = live_boxes;
    assert_ok(cvy_spawn_many(world, COUNT_OF(entities), entities, CVY_ZERO(Position),
                             CVY_VALUE(Box, {make_box(7).number})));
    cvy_snapshot *snapshot = take_new(world);
    box_copies = 0;
    assert_ok(cvy_set(world, entities[5], Position, {1, 1}));
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(box_copies, 0);

    *cvy_modify(world, entities[2000], Box)->number = 8;
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_int_equal(box_copies, 1);
    *cvy_modify(world, entities[2000], Box)->number = 9;
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(box_copies, 2);
    assert_int_equal(*cvy_get(world, entities[2000], Box)->number, 8);

    assert_ok(cvy_snapshot_destroy(world, snapshot));
    assert_int_equal(live_boxes - boxes, COUNT_OF(entities));
    take_new(world);
    fixture_destroy_world(test);
    assert_int_equal(live_boxes, boxes);
}

WORLD_TEST(a_value_that_cannot_be_copied_is_refused_by_name)
{
    uint64_t empty = cvy_world_hash(world);
    long boxes = live_boxes;
    cvy_snapshot *snapshot = take_new(world);
    cvy_entity entity = cvy_spawn(world, CVY_VALUE(Unique, {make_box(1).number}));
    assert_fails(test, cvy_snapshot_take(world, snapshot), CVY_ERROR_TYPE, "Unique", "copy hook");
    assert_ok(cvy_destroy(world, entity));
    assert_ok(cvy_set_resource(world, Unique, {make_box(2).number}));
    assert_fails(test, cvy_snapshot_take(world, snapshot), CVY_ERROR_TYPE, "Unique", "copy hook");
    cvy_spawn(world, CVY_VALUE(Unique, {make_box(3).number}));
    assert_restores(world, snapshot, empty);
    assert_int_equal(live_boxes, boxes);
    assert_ok(cvy_snapshot_take(world, snapshot));
}

WORLD_TEST(resources_by_value_come_back_and_bound_ones_are_left_alone)
{
    static Position mine = {1, 2};
    static Score also_mine = {3};
    int32_t items[] = {1, 2, 3, 4, 5};
    assert_ok(cvy_set_resource(world, Score, {10}));
    assert_ok(cvy_set_resource(world, Box, {make_box(11).number}));
    assert_ok(cvy_set_resource(world, Path, CVY_ITEMS(items, 5)));
    uint64_t hash = cvy_world_hash(world);
    cvy_snapshot *snapshot = take_new(world);
    assert_ok(cvy_bind_resource(world, Score, &also_mine));
    assert_ok(cvy_bind_resource(world, Position, &mine));
    *cvy_get_resource(world, Box)->number = 12;
    assert_ok(cvy_remove_resource(world, Path));
    assert_ok(cvy_set_resource(world, Health, {13}));
    assert_restores(world, snapshot, hash);
    assert_int_equal(cvy_get_resource(world, Score)->total, 10);
    assert_int_equal(also_mine.total, 3);
    assert_ptr_equal(cvy_get_resource(world, Position), &mine);
    assert_null(cvy_get_resource(world, Health));
}

WORLD_TEST(blobs_come_back_with_their_references)
{
    cvy_blob old = cvy_blob_acquire(world, "old", 4);
    cvy_blob_acquire(world, "old", 4);
    cvy_blob remade = cvy_blob_acquire(world, "remade", 7);
    cvy_snapshot *snapshot = take_new(world);
    assert_ok(cvy_blob_release(world, old));
    assert_ok(cvy_blob_release(world, old));
    assert_ok(cvy_blob_release(world, remade));
    cvy_blob_acquire(world, "remade", 7);
    cvy_blob later[50];
    for (size_t i = 0; i < COUNT_OF(later); i++) {
        later[i] = cvy_blob_acquire(world, &i, sizeof i);
    }
    cvy_snapshot *second = take_new(world);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_ok(cvy_snapshot_destroy(world, snapshot));
    for (size_t i = 0; i < COUNT_OF(later); i++) {
        assert_null(cvy_blob_get(world, later[i], NULL));
    }
    assert_string_equal(cvy_blob_get(world, remade, NULL), "remade");
    assert_ok(cvy_blob_release(world, old));
    assert_string_equal(cvy_blob_get(world, old, NULL), "old");
    assert_ok(cvy_blob_release(world, old));
    assert_null(cvy_blob_get(world, old, NULL));
    assert_ok(cvy_snapshot_restore(world, second));
    assert_int_equal(*(const size_t *)cvy_blob_get(world, later[49], NULL), 49);
}

WORLD_TEST(taking_and_restoring_stop_allocating)
{
    static cvy_entity entities[8 * CVY_CHUNK_ROWS];
    int32_t items[] = {1, 2, 3, 4, 5};
    assert_ok(cvy_spawn_many(world, COUNT_OF(entities), entities, CVY_ZERO(Position),
                             CVY_VALUE(Path, CVY_ITEMS(items, 5))));
    assert_ok(cvy_set_resource(world, Score, {1}));
    assert_ok(cvy_world_send(world, Score, {1}));
    cvy_blob_acquire(world, items, sizeof items);
    cvy_snapshot *snapshots[] = {take_new(world), take_new(world)};
    size_t calls = test->memory.calls;
    for (size_t round = 1; round < 20; round++) {
        for (size_t i = round; i < COUNT_OF(entities); i += round * 300) {
            assert_ok(cvy_set(world, entities[i], Position, {(float)round, 0}));
            assert_ok(cvy_set(world, entities[i], Path, CVY_ITEMS(items, round % 6)));
        }
        assert_ok(cvy_snapshot_take(world, snapshots[round % 2]));
        assert_ok(cvy_snapshot_restore(world, snapshots[round % 3 % 2]));
    }
    assert_int_equal(test->memory.calls, calls);
}

static void stir_shared_data(cvy_world *world, uint64_t seed)
{
    int32_t items[] = {1, 2, 3, 4, (int32_t)seed};
    churn(world, seed, 120);
    assert_ok(seed % 2 ? cvy_set_resource(world, Path, CVY_ITEMS(items, 5))
                       : cvy_remove_resource(world, Path));
    assert_ok(cvy_world_send(world, Score, {1}));
    assert_true(cvy_blob_acquire(world, items, sizeof items));
}

WORLD_TEST_AT(a_failed_allocation_changes_neither_world_nor_snapshot, 1, 2)
{
    for (int restoring = 0; restoring < 2; restoring++) {
        size_t nth = 1;
        for (cvy_result result = CVY_ERROR_MEMORY; result; nth++) {
            fixture *trial = fixture_open(test->workers);
            stir_shared_data(trial->world, 1);
            uint64_t kept = cvy_world_hash(trial->world);
            cvy_snapshot *snapshot = take_new(trial->world);
            stir_shared_data(trial->world, 2);
            assert_ok(cvy_world_trim(trial->world));
            uint64_t current = cvy_world_hash(trial->world);
            counting_allocator_fail_nth(&trial->memory, nth);
            result = (restoring ? cvy_snapshot_restore : cvy_snapshot_take)(trial->world, snapshot);
            counting_allocator_fail_nth(&trial->memory, 0);
            if (result) {
                assert_int_equal(result, CVY_ERROR_MEMORY);
                assert_error(trial, CVY_ERROR_MEMORY, "out of memory");
                assert_ok(cvy_world_validate(trial->world));
                assert_int_equal(cvy_world_hash(trial->world), current);
                assert_restores(trial->world, snapshot, kept);
            }
            fixture_close(trial);
        }
        assert_true(nth > 10);
    }
}

SINGLE_TEST(a_snapshot_that_is_foreign_empty_or_destroyed_is_refused)
{
    fixture *other = fixture_open(1);
    cvy_snapshot *foreign = take_new(other->world);
    assert_fails(test, cvy_snapshot_take(world, foreign), CVY_ERROR_STALE, "another world");
    assert_fails(test, cvy_snapshot_restore(world, foreign), CVY_ERROR_STALE, "another world");
    assert_fails(test, cvy_snapshot_destroy(world, foreign), CVY_ERROR_STALE, "another world");
    fixture_close(other);

    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_fails(test, cvy_snapshot_restore(world, snapshot), CVY_ERROR_ARGUMENT, "never taken");
    assert_ok(cvy_snapshot_destroy(world, snapshot));
    assert_fails(test, cvy_snapshot_destroy(world, snapshot), CVY_ERROR_STALE, "destroyed");
    assert_fails(test, cvy_snapshot_take(world, NULL), CVY_ERROR_ARGUMENT, "null");
    assert_ok(cvy_snapshot_destroy(world, NULL));
}
