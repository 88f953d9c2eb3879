/* How ids are given, found and kept. */
#include "parcels/sample.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

static void breed(cvy_batch *batch)
{
    const Place *place = cvy_read(batch, Place);
    for (size_t i = 0; i < batch->count; i++) {
        /* Two tables, so that no order of rows could stand in for replay order. */
        if (place[i].x % 3) {
            cvy_defer_spawn(batch->commands, CVY_ZERO(cvy_id), CVY_VALUE(Lamp, {place[i].x}));
        } else {
            cvy_defer_spawn(batch->commands, CVY_ZERO(cvy_id), CVY_VALUE(Lamp, {place[i].x}), CVY_ZERO(Seen));
        }
    }
}

WORLD_TEST(parallel_systems_give_ids_in_replay_order)
{
    enum {
        PARENTS = 9000
    };
    for (int32_t i = 1; i <= PARENTS; i++) {
        cvy_spawn(world, CVY_VALUE(Place, {.x = i}));
    }
    cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_READ(Place)), .each = breed});
    assert_ok(cvy_world_set_chaos(world, 7));
    assert_ok(cvy_world_step(world, 1));
    for (uint64_t id = 1; id <= PARENTS; id++) {
        assert_int_equal(cvy_get(world, cvy_find_id(world, id), Lamp)->watts, id);
    }
}

static void baptise(cvy_batch *batch)
{
    const Place *place = cvy_read(batch, Place);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity entity = batch->entities[i];
        if (place[i].x % 3 == 0) {
            cvy_defer_add(batch->commands, entity, cvy_id);
        } else if (place[i].x % 3 == 1) {
            cvy_defer_set(batch->commands, entity, cvy_id, {99});
        } else {
            cvy_defer_add(batch->commands, entity, Seen);
            cvy_defer_add(batch->commands, entity, cvy_id);
        }
    }
}

WORLD_TEST(commands_that_add_the_type_give_ids_in_replay_order)
{
    static cvy_entity all[9000];
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        all[i] = cvy_spawn(world, CVY_VALUE(Place, {.x = (int32_t)i}));
    }
    cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_READ(Place)), .each = baptise});
    assert_ok(cvy_world_set_chaos(world, 7));
    assert_ok(cvy_world_step(world, 1));
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        assert_int_equal(id_of(world, all[i]), i + 1);
    }
}

static void raise_families(cvy_batch *batch)
{
    const cvy_entity prefab = *(const cvy_entity *)batch->context;
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_spawn_many(batch->commands, 2, NULL, CVY_VALUE(cvy_id, {99}));
        cvy_defer_spawn_child(batch->commands, batch->entities[i], CVY_ZERO(cvy_id));
        cvy_defer_instantiate(batch->commands, prefab, 1, NULL);
        cvy_defer_destroy(batch->commands, cvy_defer_spawn(batch->commands, CVY_ZERO(cvy_id)));
    }
}

SINGLE_TEST(every_kind_of_spawn_command_gives_the_same_distinct_ids_at_any_worker_count)
{
    enum {
        PARENTS = 2100,
        EACH = 4 /* of a parent's spawns live on */
    };
    static const int workers[] = {1, 2, 8};
    uint64_t hashes[COUNT_OF(workers)];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        fixture *run = fixture_open(workers[i]);
        cvy_entity prefab = cvy_spawn(run->world, CVY_ZERO(cvy_id), CVY_ZERO(cvy_prefab));
        assert_ok(cvy_spawn_many(run->world, PARENTS, NULL, CVY_ZERO(Place)));
        cvy_system_create(run->world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_READ(Place)),
                                                         .each = raise_families,
                                                         .context = &prefab});
        assert_ok(cvy_world_step(run->world, 1));
        size_t found = 0;
        for (uint64_t id = 2; id <= 1 + (EACH + 1) * PARENTS; id++) {
            found += cvy_find_id(run->world, id) != 0;
        }
        assert_int_equal(found, EACH * PARENTS);
        hashes[i] = cvy_world_hash(run->world);
        assert_int_equal(hashes[i], hashes[0]);
        fixture_close(run);
    }
}

WORLD_TEST(every_way_of_gaining_the_type_gives_a_fresh_id)
{
    uint64_t next = 1;
    for (int i = 0; i < 3; i++) { /* the later ones take the quick paths */
        assert_int_equal(id_of(world, cvy_spawn(world, CVY_VALUE(cvy_id, {99}))), next++);
        const cvy_entity late = cvy_spawn(world, CVY_ZERO(Place));
        assert_ok(cvy_add(world, late, cvy_id));
        assert_ok(cvy_add(world, late, Seen));
        assert_int_equal(id_of(world, late), next++);
    }
    const cvy_entity set = cvy_spawn(world, CVY_ZERO(Place));
    assert_ok(cvy_set(world, set, cvy_id, {99}));
    assert_int_equal(id_of(world, set), next++);
    cvy_entity many[2];
    assert_ok(cvy_spawn_many(world, 2, many, CVY_ZERO(cvy_id)));
    assert_int_equal(id_of(world, many[0]), next++);
    assert_int_equal(id_of(world, many[1]), next++);

    assert_ok(cvy_set_parent(world, many[1], many[0]));
    cvy_entity instance = 0;
    assert_ok(cvy_instantiate(world, many[0], 1, &instance));
    assert_int_equal(id_of(world, instance), next++);
    assert_int_equal(id_of(world, cvy_get_links(world, instance).first_child), next++);

    const cvy_entity lamp = cvy_spawn(world, CVY_ZERO(Lamp));
    assert_ok(cvy_add_all(world, cvy_query_create(world, CVY_TERMS(CVY_WITH(Lamp))), cvy_id));
    assert_int_equal(id_of(world, lamp), next++);

    fixture *other = fixture_open(1);
    cvy_entity copy = cvy_spawn(other->world, CVY_ZERO(cvy_id));
    assert_ok(cvy_scene_copy(world, other->world, 0, &copy, 1));
    assert_int_equal(id_of(world, copy), next);
    fixture_close(other);
}

WORLD_TEST(the_count_is_hashed_rewound_and_saved)
{
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    fixture *other = fixture_open(1);
    assert_ok(cvy_destroy(world, cvy_spawn(world, CVY_ZERO(cvy_id))));
    assert_ok(cvy_destroy(other->world, cvy_spawn(other->world, CVY_ZERO(Place))));
    cvy_difference difference;
    assert_int_not_equal(cvy_world_hash(world), cvy_world_hash(other->world));
    assert_true(cvy_world_diff(world, other->world, &difference));
    assert_string_equal(difference.message, "the first world last gave id 0:1, and the second id 0:0");

    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_int_equal(id_of(world, cvy_spawn(world, CVY_ZERO(cvy_id))), 2);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(id_of(world, cvy_spawn(world, CVY_ZERO(cvy_id))), 2);

    char bytes[4096];
    const size_t size = cvy_world_save_memory(world, bytes, sizeof bytes);
    assert_ok(cvy_world_load_memory(other->world, bytes, size, NULL));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(other->world));
    assert_int_equal(id_of(other->world, cvy_spawn(other->world, CVY_ZERO(cvy_id))), 3);
    fixture_close(other);
}

SINGLE_TEST(ids_that_arrive_are_not_given_again)
{
    fixture *earlier = fixture_open(1);
    cvy_parcel parcel;
    sample_build(earlier->world);
    assert_ok(cvy_parcel_make(sample_endpoint(earlier->world), CVY_PARCEL_COPY, &parcel));
    assert_ok(cvy_parcel_apply(sample_endpoint(world), parcel.bytes, parcel.size));
    assert_int_equal(id_of(world, cvy_spawn(world, CVY_ZERO(cvy_id))), 8);
    fixture_close(earlier);
}

SINGLE_TEST(an_id_that_no_run_could_reach_does_not_use_up_the_others)
{
    fixture *far = fixture_open(1);
    cvy_parcel parcel;
    const cvy_entity forged = cvy_spawn(far->world, CVY_ZERO(cvy_id), CVY_ZERO(Seen));
    cvy_modify(far->world, forged, cvy_id)->value = (UINT64_C(1) << (CVY_ID_COUNT_BITS - 1)) - 1;
    assert_ok(cvy_parcel_make(sample_endpoint(far->world), CVY_PARCEL_COPY, &parcel));
    assert_ok(cvy_parcel_apply(sample_endpoint(world), parcel.bytes, parcel.size));
    assert_int_equal(id_of(world, cvy_spawn(world, CVY_ZERO(cvy_id))), 1);
    fixture_close(far);
}

static void count_refusal(cvy_result code, const char *message, void *count)
{
    *(int *)count += code == CVY_ERROR_ARGUMENT && strstr(message, "birth_shard");
}

SINGLE_TEST(worlds_of_different_birth_shards_keep_their_entities_apart)
{
    const uint64_t shard = CVY_MAX_ID_SHARDS - 1;
    cvy_world *far = cvy_world_create(&(cvy_world_desc){.workers = 1, .birth_shard = shard});
    assert_int_equal(cvy_world_hash(far), cvy_world_hash(world)); /* until it gives an id */
    const cvy_entity own = cvy_spawn(far, CVY_ZERO(cvy_id), CVY_VALUE(Place, {.x = 7}));
    assert_int_equal(id_of(far, own), shard << CVY_ID_COUNT_BITS | 1);
    cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_VALUE(Place, {.x = 8}));
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(sample_endpoint(world), CVY_PARCEL_MOVE, &parcel));
    assert_ok(cvy_parcel_apply(sample_endpoint(far), parcel.bytes, parcel.size));
    assert_int_equal(cvy_get(far, own, Place)->x, 7);
    assert_int_equal(cvy_get(far, cvy_find_id(far, 1), Place)->x, 8);
    assert_int_equal(id_of(far, cvy_spawn(far, CVY_ZERO(cvy_id))), shard << CVY_ID_COUNT_BITS | 2);
    cvy_world_destroy(far);

    int refusals = 0;
    assert_null(cvy_world_create(
        &(cvy_world_desc){.birth_shard = shard + 1, .on_error = count_refusal, .error_context = &refusals}));
    assert_int_equal(refusals, 1);
}

static void wander(cvy_batch *batch)
{
    Place *place = cvy_write(batch, Place);
    const cvy_id *id = cvy_read(batch, cvy_id);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_random random = cvy_random_stream(1, batch->tick, id[i].value);
        place[i].x += (int32_t)cvy_random_below(&random, 1000000);
    }
}

WORLD_TEST(a_stream_that_an_id_keys_is_the_same_in_another_world)
{
    fixture *far = fixture_open(1);
    cvy_world *const both[] = {world, far->world};
    cvy_parcel parcel;
    assert_ok(cvy_spawn_many(far->world, 5, NULL, CVY_ZERO(Lamp))); /* so that the handles differ */
    assert_ok(cvy_spawn_many(world, 2, NULL, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place)));
    assert_ok(cvy_parcel_make(sample_endpoint(world), CVY_PARCEL_WHOLE, &parcel));
    cvy_endpoint *in = sample_endpoint(far->world);
    assert_ok(cvy_parcel_apply(in, parcel.bytes, parcel.size));
    int32_t xs[2][2];
    for (size_t i = 0; i < 2; i++) {
        cvy_system_create(both[i], &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(cvy_id)),
                                                      .each = wander});
        assert_ok(cvy_world_step(both[i], 1));
        xs[i][0] = cvy_get(both[i], cvy_find_id(both[i], 1), Place)->x;
        xs[i][1] = cvy_get(both[i], cvy_find_id(both[i], 2), Place)->x;
    }
    assert_memory_equal(xs[0], xs[1], sizeof xs[0]);
    assert_int_not_equal(xs[0][0], xs[0][1]);
    fixture_close(far);
}

typedef struct viewed_text {
    char text[1024];
    size_t size;
} viewed_text;

static bool keep_view(const char *text, size_t size, void *context)
{
    viewed_text *self = context;
    assert_true(self->size + size < sizeof self->text);
    memcpy(self->text + self->size, text, size);
    self->size += size;
    return true;
}

SINGLE_TEST(a_stand_in_shows_in_a_view_and_survives_a_save)
{
    cvy_parcel parcel;
    assert_ok(cvy_spawn_many(world, 4320, NULL, CVY_ZERO(cvy_id)));
    const cvy_entity gone = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_VALUE(Place, {.x = 5}));
    const cvy_entity dog = cvy_spawn(world, CVY_VALUE(Leash, {gone}));
    assert_ok(cvy_parcel_make(sample_endpoint(world), CVY_PARCEL_MOVE, &parcel));
    viewed_text view = {0};
    assert_ok(cvy_view_entity(world, gone, &(cvy_output){.write = keep_view, .context = &view}));
    assert_true(strstr(view.text, "cvy_stand_in") && strstr(view.text, "cvy_id") &&
                strstr(view.text, "4321"));

    fixture *later = fixture_open(1);
    const size_t size = cvy_world_save_memory(world, NULL, 0);
    char *bytes = malloc(size);
    assert_int_equal(cvy_world_save_memory(world, bytes, size), size);
    assert_ok(cvy_world_load_memory(later->world, bytes, size, NULL));
    free(bytes);
    assert_ok(cvy_parcel_apply(sample_endpoint(later->world), parcel.bytes, parcel.size));
    assert_int_equal(cvy_get(later->world, cvy_get(later->world, dog, Leash)->owner, Place)->x, 5);
    fixture_close(later);
}

SINGLE_TEST(births_and_deaths_leave_memory_flat)
{
    cvy_endpoint *endpoint = sample_endpoint(world);
    const cvy_entity keeper = cvy_spawn(world, CVY_ZERO(cvy_id));
    size_t early = 0;
    for (int round = 0; round < 60; round++) {
        cvy_entity brood[500];
        cvy_parcel parcel;
        assert_ok(cvy_spawn_many(world, COUNT_OF(brood), brood, CVY_ZERO(cvy_id), CVY_ZERO(Seen),
                                 CVY_VALUE(Aim, {keeper, 0})));
        assert_ok(cvy_parcel_make(endpoint, CVY_PARCEL_MOVE, &parcel));
        assert_ok(cvy_parcel_apply(endpoint, parcel.bytes, parcel.size));
        assert_int_equal(cvy_world_count(world), 1 + COUNT_OF(brood));
        assert_ok(cvy_destroy_all(world, cvy_query_create(world, CVY_TERMS(CVY_WITH(Seen)))));
        early = round == 20 ? test->memory.live_bytes : early;
    }
    assert_true(test->memory.live_bytes < early + early / 4);
}

static void assert_no_parcel(fixture *test, cvy_endpoint *out, const char *first, const char *second)
{
    const uint64_t hash = cvy_world_hash(test->world);
    cvy_parcel parcel;
    for (int kind = CVY_PARCEL_MOVE; kind >= CVY_PARCEL_WHOLE; kind--) {
        assert_fails(test, cvy_parcel_make(out, (enum cvy_parcel_kind)kind, &parcel), CVY_ERROR_ARGUMENT,
                     first, second);
        assert_int_equal(cvy_world_hash(test->world), hash);
    }
}

SINGLE_TEST(entities_whose_ids_were_overwritten_do_not_leave)
{
    cvy_endpoint *out = sample_endpoint(world);
    cvy_entity all[3];
    assert_ok(cvy_spawn_many(world, COUNT_OF(all), all, CVY_ZERO(cvy_id), CVY_ZERO(Seen)));
    cvy_modify(world, all[2], cvy_id)->value = 0;
    assert_no_parcel(test, out, "entity 2", "no id");
    cvy_modify(world, all[2], cvy_id)->value = 1;
    assert_no_parcel(test, out, "entity 0", "entity 2");
    cvy_modify(world, all[2], cvy_id)->value = 2;
    assert_no_parcel(test, out, "entity 1", "both have id 0:2");

    /* A child would be its own parent. */
    assert_ok(cvy_remove(world, all[2], Seen) || cvy_set_parent(world, all[1], all[2]));
    assert_no_parcel(test, out, "entity 2", "both have id 0:2");

    cvy_modify(world, all[2], cvy_id)->value = 3;
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(out, CVY_PARCEL_MOVE, &parcel));
    assert_ok(cvy_parcel_apply(out, parcel.bytes, parcel.size));
}
