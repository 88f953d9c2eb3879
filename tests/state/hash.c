/* What a world's hash covers and leaves out, and that the diff agrees with it and names the place. */
#include "state/sample.h"

#include <stdlib.h>
#include <string.h>

/* The second world of each test, which has another worker count. */
#define PAIR_TEST(name)                                                                                      \
    static void name##_with(fixture *test, cvy_world *world, cvy_world *other);                              \
    WORLD_TEST(name)                                                                                         \
    {                                                                                                        \
        fixture *second = fixture_open(3);                                                                   \
        name##_with(test, world, second->world);                                                             \
        fixture_close(second);                                                                               \
    }                                                                                                        \
    static void name##_with(__attribute__((unused)) fixture *test, cvy_world *world, cvy_world *other)

static cvy_difference difference_of(cvy_world *ours, cvy_world *theirs, const char *words)
{
    cvy_difference difference;
    assert_int_not_equal(cvy_world_hash(ours), cvy_world_hash(theirs));
    assert_true(cvy_world_diff(theirs, ours, NULL));
    assert_true(cvy_world_diff(ours, theirs, &difference));
    if (!strstr(difference.message, words)) {
        fail_msg("\"%s\" lacks \"%s\"", difference.message, words);
    }
    return difference;
}

PAIR_TEST(worlds_that_meet_types_in_different_orders_hash_alike)
{
    assert_non_null(cvy_query_create(
        other, CVY_TERMS(CVY_READ(Friends), CVY_READ(Box), CVY_WITH(Frozen), CVY_READ(Aim))));
    assert_ok(cvy_spawn_many(other, 0, NULL, CVY_ZERO(Health), CVY_ZERO(Score)));
    assert_worlds_alike(world, other);
    churn(world, 1, 3000);
    churn(other, 1, 3000);
    assert_ok(cvy_world_trim(other));
    assert_ok(cvy_world_step(other, 1));
    assert_worlds_alike(world, other);
}

PAIR_TEST(a_large_table_hashes_alike_at_any_worker_count_and_down_to_its_last_row)
{
    cvy_world *both[] = {world, other};
    cvy_entity last = 0;
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cvy_spawn_many(both[i], 70000, NULL, CVY_VALUE(Position, {1, 2})));
        last = cvy_spawn(both[i], CVY_VALUE(Position, {1, 2}));
    }
    assert_worlds_alike(world, other);
    cvy_modify(other, last, Position)->y = 2.5F;
    cvy_difference difference =
        difference_of(world, other, "Position.y is 2 in the first world and 2.5 in the second");
    assert_int_equal(difference.entity, last);
    assert_string_equal(difference.component, "Position");
    assert_string_equal(difference.field, "y");
}

PAIR_TEST(the_diff_finds_a_difference_exactly_when_the_hashes_differ)
{
    churn(world, 2, 400);
    churn(other, 2, 400);
    cvy_snapshot *snapshots[] = {cvy_snapshot_create(world), cvy_snapshot_create(other)};
    assert_ok(cvy_snapshot_take(world, snapshots[0]));
    assert_ok(cvy_snapshot_take(other, snapshots[1]));
    size_t differing = 0;
    for (uint64_t seed = 0; seed < 150; seed++) {
        churn(world, seed, 0);
        churn(other, seed, 1);
        bool differ = cvy_world_diff(world, other, NULL);
        assert_int_equal(differ, cvy_world_hash(world) != cvy_world_hash(other));
        differing += differ;
        assert_ok(cvy_snapshot_restore(world, snapshots[0]));
        assert_ok(cvy_snapshot_restore(other, snapshots[1]));
    }
    assert_in_range(differing, 50, 149);
}

typedef struct Padded {
    char name[6];
    int64_t large;
    int8_t small;
} Padded;
CVY_COMPONENT(Padded,
              .fields = CVY_FIELDS(CVY_FIELD(Padded, name, CVY_CHAR), CVY_FIELD(Padded, large, CVY_I64),
                                   CVY_FIELD(Padded, small, CVY_I8)));

static cvy_entity spawn_padded(cvy_world *world, int garbage)
{
    Padded value;
    memset(&value, garbage, sizeof value);
    memcpy(value.name, "ab", sizeof "ab");
    value.large = 7;
    value.small = -3;
    return cvy_spawn(world, CVY_COPY(Padded, &value));
}

PAIR_TEST(padding_and_what_follows_a_text_are_not_hashed)
{
    cvy_entity entity = spawn_padded(world, 0x11);
    spawn_padded(other, 0x77);
    assert_worlds_alike(world, other);
    cvy_modify(other, entity, Padded)->small = -4;
    difference_of(world, other, "Padded.small is -3 in the first world and -4");
    cvy_modify(other, entity, Padded)->name[1] = 'c';
    difference_of(world, other, "Padded.name is \"ab\" in the first world and \"ac\"");
}

PAIR_TEST(the_layout_of_declared_fields_is_not_hashed)
{
    const cvy_type reordered = {.name = "Position",
                                .size = 12,
                                .alignment = 4,
                                .fields = CVY_FIELDS({"y", CVY_F32, 0, 1, 0}, {"x", CVY_F32, 8, 1, 0})};
    cvy_spawn(world, CVY_VALUE(Position, {1, 2}));
    cvy_spawn_values(other, &(cvy_value){.type = &reordered, .data = (float[]){2, 99, 1}}, 1);
    assert_worlds_alike(world, other);
}

typedef Score Cache;
CVY_COMPONENT(Cache, .kind = CVY_TRANSIENT);

PAIR_TEST(transient_data_and_bound_resources_are_not_hashed)
{
    static Score mine = {5};
    cvy_entity entity = cvy_spawn(world, CVY_VALUE(Cache, {1}));
    cvy_spawn(other, CVY_VALUE(Cache, {2}));
    assert_ok(cvy_set_resource(world, Cache, {3}));
    assert_ok(cvy_bind_resource(world, Score, &mine));
    assert_worlds_alike(world, other);
    assert_ok(cvy_remove(other, entity, Cache));
    difference_of(world, other, "Cache is present in the first world and absent");
}

PAIR_TEST(a_type_with_hooks_is_hashed_through_its_saved_form_or_not_at_all)
{
    cvy_entity entity =
        cvy_spawn(world, CVY_VALUE(Box, {make_box(1).number}), CVY_VALUE(Unique, {make_box(2).number}));
    cvy_spawn(other, CVY_VALUE(Box, {make_box(1).number}), CVY_VALUE(Unique, {make_box(3).number}));
    assert_worlds_alike(world, other);
    *cvy_modify(other, entity, Box)->number = 4;
    assert_string_equal(difference_of(world, other, "saved form").component, "Box");
}

static size_t save_long_form(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    const size_t size = 10000;
    if (size <= capacity) {
        memset(bytes, 0, size);
        memcpy((char *)bytes + size - sizeof(Score), value, sizeof(Score));
    }
    return size;
}
typedef Score Long;
CVY_COMPONENT(Long, .save = save_long_form);

PAIR_TEST(a_long_saved_form_is_hashed_whole_or_reported)
{
    cvy_spawn(world, CVY_VALUE(Long, {1}));
    cvy_spawn(other, CVY_VALUE(Long, {2}));
    counting_allocator_fail_from(&test->memory, 1);
    assert_refused(test, cvy_world_hash(world), CVY_ERROR_MEMORY, "Long");
    counting_allocator_fail_from(&test->memory, 0);
    difference_of(world, other, "Long has a different saved form");
}

static size_t fail_to_save(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)bytes, (void)capacity, (void)context;
    cvy_world_fail(*(cvy_world *const *)value, "the mesh is gone");
    return 0;
}
typedef cvy_world *Lost;
CVY_COMPONENT(Lost, .save = fail_to_save);

PAIR_TEST(a_save_hook_that_fails_fails_the_hash_and_the_diff)
{
    cvy_spawn(world, CVY_VALUE(Lost, {world}));
    assert_refused(test, cvy_world_hash(world), CVY_ERROR_CALLBACK, "the mesh is gone");
    assert_refused(test, cvy_component_hash(world, Lost), CVY_ERROR_CALLBACK, "the mesh is gone");
    cvy_spawn(other, CVY_VALUE(Lost, {world}));
    cvy_difference difference;
    assert_true(cvy_world_diff(world, other, &difference));
    assert_non_null(strstr(difference.message, "a save hook failed"));
    assert_errors(test, CVY_ERROR_CALLBACK, "the mesh is gone");
}

PAIR_TEST(buffers_are_hashed_by_their_items_wherever_those_lie)
{
    int32_t items[] = {1, 2, 3, 4, 5};
    cvy_entity entity = cvy_spawn(world, CVY_VALUE(Path, CVY_ITEMS(items, 2)));
    cvy_spawn(other, CVY_VALUE(Path, CVY_ITEMS(items, 5)));
    difference_of(world, other, "Path has 2 items in the first world and 5");
    cvy_modify(other, entity, Path)->count = 2;
    assert_worlds_alike(world, other);
    cvy_modify(other, entity, Path)->heap[1] = 9;
    assert_null(difference_of(world, other, "Path[1] at byte 0 is 2 in the first world and 9").field);
}

PAIR_TEST(switches_resources_row_order_and_free_ids_are_hashed)
{
    cvy_entity entities[4];
    assert_ok(cvy_spawn_many(world, 4, entities, CVY_ZERO(Health)));
    assert_ok(cvy_spawn_many(other, 4, entities, CVY_ZERO(Health)));
    assert_ok(cvy_enable(other, entities[1], Health, false));
    difference_of(world, other, "Health is on in the first world and off");
    assert_ok(cvy_enable(other, entities[1], Health, true));

    assert_ok(cvy_set_resource(other, Score, {0}));
    assert_int_equal(difference_of(world, other, "resource Score is not in the first").entity, 0);
    assert_ok(cvy_set_resource(world, Score, {1}));
    difference_of(world, other, "resource Score at byte 0 is 1");
    assert_ok(cvy_set_resource(world, Score, {0}));

    assert_ok(cvy_add(other, entities[2], Frozen));
    assert_ok(cvy_remove(other, entities[2], Frozen));
    assert_int_equal(difference_of(world, other, "is in row 2").entity, entities[2]);

    assert_ok(cvy_destroy(world, entities[2]));
    difference_of(world, other, "is not in the first world and alive");
    assert_ok(cvy_destroy(world, entities[3]));
    assert_ok(cvy_destroy(other, entities[3]));
    assert_ok(cvy_destroy(other, entities[2]));
    difference_of(world, other, "the free ids differ: spawn 1");
}

PAIR_TEST(the_diff_names_the_lowest_entity_and_the_first_component_by_name)
{
    cvy_entity entities[3];
    cvy_world *both[] = {world, other};
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cvy_spawn_many(both[i], 3, entities, CVY_ZERO(Position), CVY_ZERO(Aim)));
        assert_ok(cvy_add(both[i], entities[1], Frozen));
    }
    assert_ok(cvy_set(other, entities[2], Aim, {entities[0]}));
    assert_ok(cvy_set(other, entities[1], Position, {1, 0}));
    assert_ok(cvy_set(other, entities[1], Aim, {entities[2]}));
    cvy_difference difference =
        difference_of(world, other, "Aim.target is null in the first world and entity 2");
    assert_int_equal(difference.entity, entities[1]);
}

WORLD_TEST(a_component_hash_follows_that_component_alone)
{
    cvy_entity entities[3];
    uint64_t unused = cvy_component_hash(world, Frozen);
    assert_ok(cvy_spawn_many(world, 3, entities, CVY_ZERO(Position), CVY_ZERO(Health)));
    uint64_t position = cvy_component_hash(world, Position);
    uint64_t health = cvy_component_hash(world, Health);
    assert_ok(cvy_add(world, entities[0], Frozen));
    assert_int_not_equal(cvy_component_hash(world, Frozen), unused);
    assert_int_equal(cvy_component_hash(world, Health), health);
    assert_ok(cvy_enable(world, entities[1], Health, false));
    assert_int_not_equal(cvy_component_hash(world, Health), health);
    assert_int_equal(cvy_component_hash(world, Position), position);
    assert_ok(cvy_set(world, entities[2], Position, {0, 1}));
    assert_int_not_equal(cvy_component_hash(world, Position), position);
    assert_refused(test, cvy_component_hash_type(world, NULL), CVY_ERROR_ARGUMENT, "null");
}

typedef Score Described;
CVY_COMPONENT(Described, .save = save_long_form, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U8)));

PAIR_TEST(a_saved_form_is_hashed_beside_the_fields)
{
    cvy_spawn(world, CVY_VALUE(Described, {1}));
    cvy_spawn(other, CVY_VALUE(Described, {257}));
    assert_string_equal(difference_of(world, other, "saved form").component, "Described");
}
