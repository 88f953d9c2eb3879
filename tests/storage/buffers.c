/* Growable arrays on entities. */
#include "support/scene.h"

static int counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

static void assert_counts_to(cvy_world *world, cvy_entity entity, size_t count)
{
    const Path *path = cvy_get(world, entity, Path);
    assert_non_null(path);
    assert_int_equal(path->count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(cvy_items(path)[i], i);
    }
}

SINGLE_TEST(a_buffer_is_inline_until_it_outgrows_its_capacity)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Path));
    for (int i = 0; i < 1000; i++) {
        assert_ok(cvy_append(world, e, Path, &i, 1));
        assert_int_equal(cvy_get(world, e, Path)->spilled != 0, i >= 4);
    }
    assert_counts_to(world, e, 1000);
}

SINGLE_TEST(appending_adds_an_absent_buffer)
{
    const cvy_entity e = SPAWN(world), empty = SPAWN(world);
    assert_ok(cvy_append(world, e, Path, counting, 7));
    assert_ok(cvy_append(world, empty, Path, NULL, 0));
    assert_counts_to(world, e, 7);
    assert_counts_to(world, empty, 0);
}

SINGLE_TEST(setting_a_buffer_copies_the_items)
{
    const size_t counts[] = {12, 3, 0, 5, 12, 4};
    const cvy_entity e = SPAWN(world);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int items[COUNT_OF(counting)];
        memcpy(items, counting, sizeof items);
        assert_ok(cvy_set(world, e, Path, CVY_ITEMS(items, counts[i])));
        const cvy_entity spawned = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(items, counts[i])));
        memset(items, 0xff, sizeof items);
        assert_counts_to(world, e, counts[i]);
        assert_counts_to(world, spawned, counts[i]);
    }
}

SINGLE_TEST(a_buffer_can_be_set_from_and_appended_to_itself)
{
    for (size_t count = 1; count <= COUNT_OF(counting); count++) {
        const cvy_entity e = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, count)));
        assert_ok(cvy_set_from(world, e, Path, cvy_get(world, e, Path)));
        assert_counts_to(world, e, count);
        assert_ok(cvy_append(world, e, Path, cvy_items(cvy_get(world, e, Path)), count));
        const Path *path = cvy_get(world, e, Path);
        assert_int_equal(path->count, 2 * count);
        assert_memory_equal(cvy_items(path) + count, counting, count * sizeof(int));
    }
}

WORLD_TEST(every_copy_of_a_buffer_has_items_of_its_own)
{
    cvy_entity copies[6];
    const cvy_entity prefab = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, 9)));
    assert_ok(cvy_instantiate(world, prefab, 2, copies));
    assert_ok(cvy_spawn_many(world, 2, copies + 2, CVY_COPY(Path, cvy_get(world, prefab, Path))));
    assert_ok(cvy_spawn_many(world, 2, copies + 4, CVY_ZERO(Red)));
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Red)), Path, CVY_ITEMS(counting, 9)));
    assert_ok(cvy_destroy(world, prefab));
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        assert_counts_to(world, copies[i], 9);
        cvy_modify(world, copies[i], Path)->heap[0] = -1;
    }
}

SINGLE_TEST(a_buffer_follows_its_entity_and_is_freed_with_it)
{
    const cvy_entity a = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, 3)));
    const cvy_entity b = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, 9)));
    assert_ok(cvy_add(world, a, Red));
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Path)), Blue));
    assert_counts_to(world, a, 3);
    assert_counts_to(world, b, 9);
    size_t settled = 0;
    for (int turn = 0; turn < 200; turn++) {
        assert_ok(cvy_remove(world, b, Path));
        assert_ok(cvy_append(world, b, Path, counting, 12));
        assert_ok(cvy_destroy(world, SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, 12)))));
        settled = turn == 1 ? test->memory.live_bytes : settled;
    }
    assert_int_equal(test->memory.live_bytes, settled);
}

SINGLE_TEST(a_buffer_hashes_as_its_items_wherever_they_lie)
{
    const cvy_entity e = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, 3)));
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_append(world, e, Path, counting, 12));
    assert_int_not_equal(cvy_world_hash(world), hash);
    cvy_modify(world, e, Path)->count = 3;
    assert_int_equal(cvy_world_hash(world), hash);
}

static void extend_paths(cvy_batch *batch)
{
    Path *path = cvy_write(batch, Path);
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_buffer_append(batch, Path, &path[i], counting + path[i].count,
                                (size_t)number[i].value % 5) == CVY_OK);
    }
}

WORLD_TEST(parallel_batches_grow_their_own_buffers)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Path));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Path), CVY_READ(Number)), .each = extend_paths, .grain = 50);
    for (int frame = 0; frame < 3; frame++) {
        assert_steps(world);
    }
    for (size_t i = 0; i < MANY; i++) {
        assert_counts_to(world, e[i], i % 5 * 3);
    }
}

static void shrink_then_grow(cvy_batch *batch)
{
    Path *path = cvy_write(batch, Path);
    CHECK(cvy_buffer_resize(batch, Path, path, 2) == CVY_OK && path->count == 2);
    CHECK(cvy_buffer_resize(batch, Path, path, 4) == CVY_OK);
    CHECK(cvy_buffer_resize(batch, Path, path, 100) == CVY_OK);
}

SINGLE_TEST(resizing_zeroes_the_new_items)
{
    const cvy_entity e = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, 4)));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Path)), .each = shrink_then_grow);
    assert_steps(world);
    const int expected[100] = {0, 1};
    assert_int_equal(cvy_get(world, e, Path)->count, 100);
    assert_memory_equal(cvy_items(cvy_get(world, e, Path)), expected, sizeof expected);
}

static void append_to_target(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    Path *path = cvy_lookup_write(batch, *(const cvy_entity *)batch->context, Path);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_buffer_append(batch, Path, path, &number[i].value, 1);
    }
}

WORLD_TEST(a_buffer_grows_in_row_order_through_a_lookup)
{
    cvy_entity target = SPAWN(world, CVY_ZERO(Path));
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP_WRITE(Path)), .each = append_to_target,
           .context = &target);
    assert_steps(world);
    assert_counts_to(world, target, MANY);
}

WORLD_TEST(commands_set_and_append_copies_of_the_items)
{
    const cvy_entity e = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting + 5, 6))), bare = SPAWN(world);
    int items[COUNT_OF(counting)];
    memcpy(items, counting, sizeof items);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_append(commands, e, Path, items, 9));
    assert_ok(cvy_defer_set(commands, e, Path, CVY_ITEMS(items, 5)));
    assert_ok(cvy_defer_append(commands, e, Path, items + 5, 7));
    assert_ok(cvy_defer_append(commands, bare, Path, items, 2));
    const cvy_entity pending = cvy_defer_spawn(commands, CVY_ZERO(Red), CVY_VALUE(Path, CVY_ITEMS(items, 6)));
    assert_ok(cvy_defer_append(commands, pending, Path, items + 6, 2));
    memset(items, 0xff, sizeof items);
    assert_applies(world, commands);

    cvy_entity spawned;
    assert_int_equal(cvy_query_entities(world, QUERY(world, CVY_WITH(Red)), &spawned, 1), 1);
    assert_counts_to(world, e, 12);
    assert_counts_to(world, bare, 2);
    assert_counts_to(world, spawned, 8);
}

SINGLE_TEST(only_a_buffer_can_be_appended_to)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Mass));
    assert_fails(test, cvy_append_type(world, e, CVY_TYPE(Mass), counting, 1), CVY_ERROR_TYPE, "Mass");
}

SINGLE_TEST(a_new_buffer_can_be_given_inline_items_of_the_table_that_it_grows)
{
    const cvy_entity first = SPAWN(world, CVY_VALUE(Path, CVY_ITEMS(counting, 3)));
    for (int i = 0; i < 200; i++) {
        const cvy_entity e = SPAWN(world);
        assert_ok(cvy_set(world, e, Path, CVY_ITEMS(cvy_items(cvy_modify(world, first, Path)), 2)));
        assert_counts_to(world, e, 2);
    }
    for (int i = 0; i < 1000; i++) {
        const Path path = CVY_ITEMS(cvy_items(cvy_modify(world, first, Path)), 3);
        assert_counts_to(world, SPAWN(world, CVY_COPY(Path, &path)), 3);
    }
}
