/* Moving and copying entities between worlds. The fixtures' allocators differ, unless a test says otherwise.
 */
#include "state/sample.h"

#include <pthread.h>
#include <stdlib.h>

typedef cvy_result (*carry_fn)(cvy_world *to, cvy_world *from, cvy_query query, cvy_entity *entities,
                               size_t count);

static cvy_entity mapped(const cvy_entity *before, const cvy_entity *after, size_t count, cvy_entity entity)
{
    for (size_t i = 0; i < count; i++) {
        if (before[i] == entity) {
            return after[i];
        }
    }
    return 0;
}

enum {
    MOST_ENTITIES = 400
};

/* A churned world that is carried away, and its twin that stays to be compared with. */
typedef struct journey {
    cvy_world *to, *twin;
    bool copied;
    size_t count;
    cvy_entity before[MOST_ENTITIES], after[MOST_ENTITIES];
} journey;

static void assert_arrived(const journey *self, cvy_entity old, cvy_entity now)
{
    const Position *position = cvy_get(self->twin, old, Position);
    const Aim *aim = cvy_get(self->twin, old, Aim);
    const Path *path = cvy_get(self->twin, old, Path);
    const Friends *friends = cvy_get(self->twin, old, Friends);
    const Box *box = cvy_get(self->twin, old, Box);
    assert_int_equal(cvy_has(self->to, now, Frozen), cvy_has(self->twin, old, Frozen));
    assert_int_equal(cvy_has(self->to, now, Body), !self->copied && cvy_has(self->twin, old, Body));
    assert_int_equal(cvy_enabled(self->to, now, Health), cvy_enabled(self->twin, old, Health));
    assert_int_equal(cvy_get_links(self->to, now).parent,
                     mapped(self->before, self->after, self->count, cvy_get_links(self->twin, old).parent));
    assert_int_equal(!cvy_get_links(self->to, now).first_child, !cvy_get_links(self->twin, old).first_child);
    if (position) {
        assert_memory_equal(cvy_get(self->to, now, Position), position, sizeof *position);
    }
    if (aim) {
        assert_int_equal(cvy_get(self->to, now, Aim)->target,
                         mapped(self->before, self->after, self->count, aim->target));
    }
    if (path) {
        const Path *carried = cvy_get(self->to, now, Path);
        assert_int_equal(carried->count, path->count);
        assert_memory_equal(cvy_items(carried), cvy_items(path), path->count * sizeof(int32_t));
    }
    for (size_t i = 0; friends && i < friends->count; i++) {
        assert_int_equal(cvy_items(cvy_get(self->to, now, Friends))[i],
                         mapped(self->before, self->after, self->count, cvy_items(friends)[i]));
    }
    if (box) {
        assert_int_equal(*cvy_get(self->to, now, Box)->number, *box->number);
    }
}

static bool descends_from_match(cvy_world *world, cvy_entity entity)
{
    while (entity && !cvy_enabled(world, entity, Health)) {
        entity = cvy_get_links(world, entity).parent;
    }
    return entity != 0;
}

static void carry_churned(cvy_world *to, cvy_world *from, carry_fn carry, bool by_query)
{
    fixture *twin = fixture_open(1);
    journey self = {.to = to, .twin = twin->world, .copied = carry == cvy_scene_copy};
    churn(to, 3, 300);
    churn(from, 4, 1200);
    churn(self.twin, 4, 1200);
    cvy_query all = cvy_query_create(from, NULL);
    self.count = cvy_query_entities(from, all, self.before, MOST_ENTITIES);
    assert_int_equal(cvy_query_entities(from, all, self.after, MOST_ENTITIES), cvy_world_count(from));
    size_t residents = cvy_world_count(to);
    cvy_query healthy = by_query ? cvy_query_create(from, CVY_TERMS(CVY_READ(Health))) : 0;
    assert_ok(carry(to, from, healthy, self.after, self.count));

    size_t arrived = 0;
    for (size_t i = 0; i < self.count; i++) {
        cvy_entity old = self.before[i];
        bool goes = by_query ? descends_from_match(self.twin, old)
                             : !self.copied || !cvy_has(self.twin, old, cvy_destroyed);
        assert_int_equal(self.after[i] != 0, goes);
        assert_int_equal(cvy_alive(from, old), self.copied || !goes);
        if (goes) {
            assert_arrived(&self, old, self.after[i]);
            arrived++;
        }
    }
    assert_true(arrived > 10);
    assert_int_equal(cvy_world_count(to), residents + arrived);
    assert_ok(cvy_world_validate(from));
    assert_ok(cvy_world_validate(to));
    if (self.copied) {
        assert_worlds_alike(from, self.twin);
    }
    fixture_close(twin);
}

WORLD_TEST(all_or_a_match_with_its_descendants_arrives_with_references_rewritten)
{
    long boxes = live_boxes;
    for (int variant = 0; variant < 4; variant++) {
        fixture *staging = fixture_open(2);
        carry_churned(world, staging->world, variant % 2 ? cvy_scene_copy : cvy_scene_move, variant / 2);
        fixture_close(staging);
    }
    fixture_destroy_world(test);
    assert_int_equal(live_boxes, boxes);
}

SINGLE_TEST(worlds_with_one_allocator_hand_buffers_over)
{
    cvy_world *staging =
        cvy_world_create(&(cvy_world_desc){.workers = 1, .allocator = &test->memory.allocator});
    int32_t items[] = {1, 2, 3, 4, 5};
    cvy_entity entity = cvy_spawn(staging, CVY_VALUE(Path, CVY_ITEMS(items, 5)));
    const int32_t *heap = cvy_get(staging, entity, Path)->heap;
    assert_ok(cvy_scene_move(world, staging, 0, &entity, 1));
    assert_ptr_equal(cvy_get(world, entity, Path)->heap, heap);
    carry_churned(world, staging, cvy_scene_move, true);
    cvy_world_destroy(staging);
}

WORLD_TEST(the_result_does_not_depend_on_the_history_of_the_staging_world)
{
    fixture *other = fixture_open(1);
    fixture *stagings[] = {fixture_open(1), fixture_open(3)};
    cvy_snapshot *empty = cvy_snapshot_create(stagings[1]->world);
    assert_ok(cvy_snapshot_take(stagings[1]->world, empty));
    churn(stagings[1]->world, 9, 500);
    assert_ok(cvy_snapshot_restore(stagings[1]->world, empty));
    for (size_t i = 0; i < 2; i++) {
        churn(stagings[i]->world, 5, 500);
        assert_ok(cvy_spawn_many(stagings[i]->world, 20000, NULL, CVY_ZERO(Aim)));
        assert_ok(cvy_scene_move(i ? world : other->world, stagings[i]->world, 0, NULL, 0));
        fixture_close(stagings[i]);
    }
    assert_worlds_alike(world, other->world);
    fixture_close(other);
}

WORLD_TEST(a_move_can_be_rolled_back_on_both_sides)
{
    fixture *staging = fixture_open(1);
    cvy_world *both[] = {world, staging->world};
    cvy_snapshot *snapshots[2];
    uint64_t hashes[2];
    for (size_t i = 0; i < 2; i++) {
        churn(both[i], i, 600);
        snapshots[i] = cvy_snapshot_create(both[i]);
        assert_ok(cvy_snapshot_take(both[i], snapshots[i]));
        hashes[i] = cvy_world_hash(both[i]);
    }
    assert_ok(
        cvy_scene_move(world, both[1], cvy_query_create(both[1], CVY_TERMS(CVY_READ(Health))), NULL, 0));
    for (size_t i = 0; i < 2; i++) {
        assert_int_not_equal(cvy_world_hash(both[i]), hashes[i]);
        assert_ok(cvy_snapshot_restore(both[i], snapshots[i]));
        assert_int_equal(cvy_world_hash(both[i]), hashes[i]);
    }
    fixture_close(staging);
}

WORLD_TEST(blobs_and_hidden_entities_come_along)
{
    fixture *staging = fixture_open(1);
    cvy_blob mesh = cvy_blob_acquire(staging->world, "mesh", 5);
    cvy_entity prefab =
        cvy_spawn(staging->world, CVY_ZERO(cvy_prefab), CVY_VALUE(Unique, {make_box(1).number}));
    assert_fails(test, cvy_scene_copy(world, staging->world, 0, NULL, 0), CVY_ERROR_TYPE, "Unique",
                 "copy hook");
    assert_ok(cvy_scene_move(world, staging->world, 0, &prefab, 1));
    fixture_close(staging);
    assert_true(cvy_has(world, prefab, cvy_prefab));
    assert_int_equal(*cvy_get(world, prefab, Unique)->number, 1);
    assert_string_equal(cvy_blob_get(world, mesh, NULL), "mesh");
    assert_ok(cvy_blob_release(world, mesh));
    assert_null(cvy_blob_get(world, mesh, NULL));
}

SINGLE_TEST(a_type_that_the_worlds_declare_differently_is_refused_by_name)
{
    fixture *staging = fixture_open(1);
    const cvy_type other_score = {.name = "Score", .size = 4, .alignment = 4};
    cvy_spawn_values(staging->world, &(cvy_value){.type = &other_score}, 1);
    cvy_spawn(world, CVY_ZERO(Score));
    assert_fails(test, cvy_scene_move(world, staging->world, 0, NULL, 0), CVY_ERROR_TYPE, "Score", "size");
    assert_fails(test, cvy_scene_move(world, world, 0, NULL, 0), CVY_ERROR_ARGUMENT, "same");
    assert_fails(test, cvy_scene_move(world, NULL, 0, NULL, 0), CVY_ERROR_ARGUMENT, "null");
    assert_fails(test, cvy_scene_move(world, staging->world, 0, NULL, 1), CVY_ERROR_ARGUMENT, "null");
    assert_fails(staging, cvy_scene_move(world, staging->world, 12345, NULL, 0), CVY_ERROR_STALE, "query");
    assert_int_equal(cvy_world_count(staging->world), 1);
    fixture_close(staging);
}

SINGLE_TEST(a_failed_allocation_changes_neither_world)
{
    for (int copying = 0; copying < 2; copying++) {
        size_t nth = 1;
        for (cvy_result result = CVY_ERROR_MEMORY; result; nth++) {
            fixture *to = fixture_open(1);
            fixture *from = fixture_open(1);
            churn(to->world, 1, 20);
            churn(from->world, 2, 100);
            cvy_blob blobs[] = {cvy_blob_acquire(from->world, "a", 1), cvy_blob_acquire(from->world, "b", 1)};
            uint64_t hashes[] = {cvy_world_hash(to->world), cvy_world_hash(from->world)};
            counting_allocator_fail_nth(&to->memory, nth);
            result = (copying ? cvy_scene_copy : cvy_scene_move)(to->world, from->world, 0, NULL, 0);
            if (result) {
                assert_error(to, CVY_ERROR_MEMORY, "out of memory");
                assert_int_equal(cvy_world_hash(to->world), hashes[0]);
                assert_int_equal(cvy_world_hash(from->world), hashes[1]);
                assert_false(cvy_blob_get(to->world, blobs[0], NULL) ||
                             cvy_blob_get(to->world, blobs[1], NULL));
            }
            fixture_close(from);
            fixture_close(to);
        }
        assert_true(nth > 20);
    }
}

static void *fill_staging_world(void *staging)
{
    for (int i = 0; i < 2000; i++) {
        CHECK(cvy_spawn(staging, CVY_ZERO(Position)));
    }
    return NULL;
}

static void advance(cvy_batch *batch)
{
    Position *positions = cvy_write(batch, Position);
    for (size_t i = 0; i < batch->count; i++) {
        positions[i].x += 1;
    }
}

WORLD_TEST(a_scene_is_built_on_another_thread_while_the_world_steps)
{
    fixture *staging = fixture_open_on(cvy_world_pool(world));
    cvy_system_create(world, &(cvy_system_desc){.each = advance, .terms = CVY_TERMS(CVY_WRITE(Position))});
    assert_ok(cvy_spawn_many(world, 3000, NULL, CVY_ZERO(Position)));
    pthread_t loader;
    assert_ok(pthread_create(&loader, NULL, fill_staging_world, staging->world));
    for (int frame = 0; frame < 10; frame++) {
        assert_ok(cvy_world_step(world, 1));
    }
    assert_ok(pthread_join(loader, NULL));
    cvy_entity last = cvy_spawn(staging->world, CVY_ZERO(Position));
    assert_ok(cvy_scene_move(world, staging->world, 0, &last, 1));
    assert_ok(cvy_world_step(world, 1));
    assert_true(cvy_get(world, last, Position)->x == 1);
    assert_int_equal(cvy_world_count(world), 5001);
    fixture_close(staging);
}
