/* What parcels carry, what they refuse, and what becomes of stand-ins. */
#include "parcels/codec.h"
#include "parcels/sample.h"
#include "support/suite.h"
#include "world/world.h"

#include <string.h>

CVY_TAG(Sprite, .kind = CVY_CLEANUP);
CVY_TAG(Picked, .kind = CVY_LOCAL);

typedef struct Favourite {
    cvy_entity entity;
} Favourite;
CVY_COMPONENT(Favourite, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Favourite, entity)));

static cvy_parcel make(cvy_endpoint *out, enum cvy_parcel_kind kind)
{
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(out, kind, &parcel));
    return parcel;
}

static cvy_result apply(cvy_endpoint *in, cvy_parcel parcel)
{
    return cvy_parcel_apply(in, parcel.bytes, parcel.size);
}

static cvy_parcel send_changes(cvy_endpoint *out, cvy_endpoint *in)
{
    const cvy_parcel parcel = make(out, CVY_PARCEL_CHANGES);
    assert_ok(apply(in, parcel));
    assert_ok(cvy_parcel_check(in));
    return parcel;
}

static cvy_entity spawn_seen(cvy_world *world)
{
    return cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place));
}

static void nudge_nine(cvy_batch *batch)
{
    Place *place = cvy_write(batch, Place);
    const cvy_id *id = cvy_read(batch, cvy_id);
    for (size_t i = 0; i < batch->count; i++) {
        place[i].y += id[i].value % 333 == 0;
    }
}

WORLD_TEST(changes_have_only_the_fields_that_differ)
{
    fixture *far = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(world);
    cvy_endpoint *in = sample_endpoint(far->world);
    assert_ok(cvy_spawn_many(world, 3000, NULL, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place)));
    cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(cvy_id)),
                                                .each = nudge_nine});
    assert_int_equal(send_changes(out, in).entities, 3000);
    const size_t empty = send_changes(out, in).size;
    assert_int_equal(empty, 60);
    assert_ok(cvy_world_step(world, 1));
    const uint64_t hash = cvy_world_hash(world);
    const cvy_parcel parcel = send_changes(out, in);
    assert_int_equal(parcel.entities, 9);
    assert_int_equal(parcel.size, empty + 4 + 9 * (2 + sizeof(int32_t))); /* a run's head; ids and fields */
    assert_int_equal(cvy_world_hash(world), hash);
    fixture_close(far);
}

static size_t saves;

static size_t count_save(const void *value, void *bytes, size_t capacity, void *context)
{
    saves++;
    return boxed_save(value, bytes, capacity, context);
}

SINGLE_TEST(making_changes_reads_only_written_chunks_and_moved_rows)
{
    cvy_type counted = *CVY_TYPE(Boxed);
    counted.save = count_save;
    static cvy_entity all[8 * CVY_CHUNK_ROWS];
    assert_ok(cvy_claim_hooks_type(world, &counted));
    assert_ok(cvy_spawn_many(world, COUNT_OF(all), all, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place),
                             CVY_ZERO(Boxed)));
    cvy_endpoint *out = sample_endpoint(world);
    make(out, CVY_PARCEL_CHANGES);
    saves = 0;
    cvy_modify(world, all[0], Place)->x = 1;
    assert_ok(cvy_destroy(world, all[2000]));
    assert_int_equal(make(out, CVY_PARCEL_CHANGES).entities, 2);
    assert_int_equal(saves, 2); /* the row that filled the hole is measured and written */
    cvy_modify(world, all[0], Boxed);
    assert_int_equal(make(out, CVY_PARCEL_CHANGES).entities, 0);
    assert_int_equal(saves, 2 + 2 * CVY_CHUNK_ROWS);
}

SINGLE_TEST(changes_for_another_baseline_are_refused_and_a_whole_parcel_mends_that)
{
    fixture *far = fixture_open(1);
    fixture *late = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(world);
    cvy_endpoint *in = sample_endpoint(far->world);
    cvy_endpoint *joiner = sample_endpoint(late->world);
    sample_build(world);
    send_changes(out, in);
    sample_change(world);
    cvy_parcel parcel = send_changes(out, in);
    const uint64_t hash = cvy_world_hash(far->world);
    assert_fails(far, apply(in, parcel), CVY_ERROR_STALE, "another baseline");
    assert_fails(late, apply(joiner, parcel), CVY_ERROR_STALE, "whole parcel first");
    assert_fails(late, cvy_parcel_check(joiner), CVY_ERROR_STALE, "no whole parcel");
    assert_int_equal(cvy_world_hash(far->world), hash);

    /* One endpoint serves both, since nothing has changed since the first receiver's last parcel. */
    assert_ok(apply(joiner, make(out, CVY_PARCEL_WHOLE)));
    assert_ok(cvy_destroy(world, cvy_find_id(world, 8)));
    assert_ok(apply(joiner, send_changes(out, in)));

    assert_ok(cvy_destroy(world, cvy_find_id(world, 5)));
    make(out, CVY_PARCEL_CHANGES); /* is lost */
    assert_fails(far, apply(in, make(out, CVY_PARCEL_CHANGES)), CVY_ERROR_STALE, "lost");
    assert_ok(apply(in, make(out, CVY_PARCEL_WHOLE)));
    assert_ok(cvy_parcel_check(in));
    assert_false(cvy_has(far->world, cvy_find_id(far->world, 5), Place));
    fixture_close(far);
    fixture_close(late);
}

SINGLE_TEST(the_check_and_later_changes_notice_what_the_receiver_did)
{
    fixture *far = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(world);
    cvy_endpoint *in = sample_endpoint(far->world);
    const cvy_entity e = spawn_seen(world);
    send_changes(out, in);
    const cvy_entity copy = cvy_find_id(far->world, 1);
    assert_ok(cvy_add(far->world, copy, Sprite));
    assert_ok(cvy_parcel_check(in));
    cvy_modify(far->world, copy, Place)->z = 1;
    assert_fails(far, cvy_parcel_check(in), CVY_ERROR_STALE, "differs");
    assert_ok(cvy_remove(far->world, copy, Place));
    cvy_modify(world, e, Place)->x = 1;
    const cvy_parcel parcel = make(out, CVY_PARCEL_CHANGES);
    assert_fails(far, apply(in, parcel), CVY_ERROR_STALE, "id 0:1", "lost its Place");
    assert_ok(cvy_destroy(far->world, copy));
    assert_fails(far, apply(in, parcel), CVY_ERROR_STALE, "id 0:1", "does not have");
    assert_fails(far, cvy_parcel_check(in), CVY_ERROR_STALE, "id 0:1", "no longer here");
    fixture_close(far);
}

SINGLE_TEST(the_check_notices_a_reference_to_an_entity_of_the_receivers_own)
{
    fixture *far = fixture_open(1);
    cvy_endpoint *in = sample_endpoint(far->world);
    assert_ok(cvy_add(world, spawn_seen(world), Aim));
    send_changes(sample_endpoint(world), in);
    assert_ok(
        cvy_set(far->world, cvy_find_id(far->world, 1), Aim, {cvy_spawn(far->world, CVY_ZERO(Lamp)), 0}));
    assert_fails(far, cvy_parcel_check(in), CVY_ERROR_STALE, "differs");
    fixture_close(far);
}

SINGLE_TEST(a_parcel_with_other_types_is_refused_by_name)
{
    fixture *far = fixture_open(1);
    const cvy_query all = cvy_query_create(world, NULL);
    spawn_seen(world);
    const cvy_parcel parcel = make(
        cvy_endpoint_create(world, &(cvy_endpoint_desc){all, CVY_TYPES(CVY_TYPE(Place), CVY_TYPE(Seen))}),
        CVY_PARCEL_COPY);
    cvy_endpoint *open = cvy_endpoint_create(far->world, &(cvy_endpoint_desc){0});
    assert_fails(far, apply(open, parcel), CVY_ERROR_TYPE, "has not met");
    assert_fails(
        far,
        apply(cvy_endpoint_create(far->world, &(cvy_endpoint_desc){0, CVY_TYPES(CVY_TYPE(Seen))}), parcel),
        CVY_ERROR_TYPE, "Place", "does not take");
    cvy_type renamed = *CVY_TYPE(Place);
    renamed.fields =
        CVY_FIELDS(CVY_FIELD(Place, x, CVY_F32), CVY_FIELD(Place, y, CVY_I32), CVY_FIELD(Place, z, CVY_I32));
    assert_ok(cvy_claim_hooks_type(far->world, &renamed));
    assert_fails(far, apply(open, parcel), CVY_ERROR_TYPE, "Place", "other fields");
    assert_int_equal(cvy_world_count(far->world), 0);

    const cvy_types *more = CVY_TYPES(CVY_TYPE(Seen), CVY_TYPE(Lamp), CVY_TYPE(Place));
    assert_fails(test, apply(cvy_endpoint_create(world, &(cvy_endpoint_desc){0, more}), parcel),
                 CVY_ERROR_TYPE, "does not list Lamp");
    fixture_close(far);
}

WORLD_TEST(applying_feeds_reactions_and_indexes)
{
    fixture *near = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(near->world);
    cvy_endpoint *in = sample_endpoint(world);
    sample_build(near->world);
    send_changes(out, in);
    assert_int_equal(cvy_world_reactions(world, Place)->added_count, 6);
    assert_int_equal(cvy_world_reactions(world, cvy_id)->added_count, 6); /* the stand-in is hidden */
    assert_int_equal(cvy_world_reactions(world, Hurt)->added_count, 1);
    assert_int_equal(cvy_holders(cvy_get_index(world, Place, y), 1000).count, 0);
    const cvy_entity destroyed = cvy_find_id(world, 6);
    const cvy_entity left = cvy_find_id(world, 7);
    sample_change(near->world);
    send_changes(out, in);
    const cvy_reactions *places = cvy_world_reactions(world, Place);
    assert_true(places->removed_count == 2 && !places->added_count);
    assert_int_equal(places->removed[0] + places->removed[1], destroyed + left);
    assert_int_equal(((const Place *)places->last_values)[places->removed[1] == left].x, 6);
    const cvy_reactions *hurt = cvy_world_reactions(world, Hurt);
    assert_true(hurt->removed_count == 1 && hurt->added_count == 1);
    assert_int_equal(cvy_holders(cvy_get_index(world, Place, y), 1000).count, 1);
    fixture_close(near);
}

SINGLE_TEST(rules_fire_for_an_entity_that_was_destroyed_but_not_for_one_that_left)
{
    fixture *near = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(near->world);
    cvy_endpoint *in = sample_endpoint(world);
    const cvy_entity owner = spawn_seen(near->world);
    send_changes(out, in);
    const cvy_entity copy = cvy_find_id(world, 1);
    const cvy_entity dog = cvy_spawn(world, CVY_VALUE(Leash, {copy}));
    const cvy_entity label = cvy_spawn_child(world, copy, CVY_ZERO(Lamp));
    assert_ok(cvy_add(world, copy, Sprite));

    assert_ok(cvy_remove(near->world, owner, Seen));
    send_changes(out, in);
    assert_ok(cvy_world_step(world, 1));
    assert_true(cvy_alive(world, dog) && cvy_has(world, copy, cvy_stand_in) && !cvy_has(world, copy, Place));
    assert_int_equal(cvy_query_count(world, cvy_query_create(world, NULL)), 2);

    assert_ok(cvy_add(near->world, owner, Seen));
    send_changes(out, in);
    assert_true(cvy_has(world, copy, Place) && !cvy_has(world, copy, cvy_disabled));
    assert_int_equal(cvy_get_links(world, label).parent, copy);

    assert_ok(cvy_destroy(near->world, owner));
    send_changes(out, in);
    assert_false(cvy_alive(world, dog) || cvy_alive(world, label));
    assert_true(cvy_has(world, copy, cvy_destroyed) && cvy_has(world, copy, Sprite));
    fixture_close(near);
}

WORLD_TEST(a_region_leaves_and_comes_back_with_its_references)
{
    sample_build(world);
    const cvy_query seen = cvy_query_create(world, CVY_TERMS(CVY_WITH(Seen)));
    cvy_endpoint *region = cvy_endpoint_create(world, &(cvy_endpoint_desc){.query = seen});
    const cvy_entity outside = cvy_find_id(world, 1);
    const cvy_entity owner = cvy_find_id(world, 7);
    const cvy_entity favourite = cvy_find_id(world, 6);
    assert_ok(cvy_set(world, outside, Leash, {owner}));
    assert_ok(cvy_set_resource(world, Favourite, {favourite}));
    assert_ok(cvy_add(world, owner, Picked));
    const cvy_parcel parcel = make(region, CVY_PARCEL_MOVE);
    assert_ok(cvy_world_step(world, 1));
    assert_int_equal(parcel.entities, 6);
    assert_int_equal(cvy_world_count(world), 3); /* only two stand-ins are needed */

    assert_ok(apply(region, parcel));
    const cvy_entity first = cvy_find_id(world, 2);
    assert_int_equal(cvy_get(world, owner, Place)->x, 6);
    assert_int_equal(cvy_get(world, cvy_find_id(world, 3), Aim)->target, favourite);
    assert_int_equal(cvy_get(world, first, Odd)->as.other, outside);
    assert_int_equal(cvy_get(world, first, Boxed)->maker, cvy_find_id(world, 3));
    assert_int_equal(cvy_get_links(world, first).parent, outside);
    assert_int_equal(id_of(world, cvy_get_links(world, first).first_child), 5);
    assert_int_equal(cvy_world_count(world), 7);
}

/* Shards do this when a migrant lands on its ghost. `Favourite` marks the ghost here. */
SINGLE_TEST(an_arrival_replaces_all_of_an_entity_that_is_marked_as_a_copy)
{
    fixture *near = fixture_open(1);
    spawn_seen(near->world);
    spawn_seen(near->world);
    const cvy_endpoint_desc all = {.query = cvy_query_create(near->world, NULL)};
    const cvy_parcel parcel = make(cvy_endpoint_create(near->world, &all), CVY_PARCEL_COPY);
    const cvy_entity both[] = {spawn_seen(world), spawn_seen(world)};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        assert_ok(cvy_add(world, both[i], Lamp));
        assert_ok(cvy_add(world, both[i], Hurt));
    }
    assert_ok(cvy_add(world, both[0], Favourite));
    cvy_codec *codec = cvy_codec_create(&world->store, NULL);
    const cvy_arrival arrival = {
        .without = cvy_component_find(&world->store.types, cvy_key_of(CVY_TYPE(Favourite)))};
    assert_ok(cvy_codec_read(codec, parcel.bytes, parcel.size, &arrival));
    assert_false(cvy_has(world, both[0], Lamp) || cvy_has(world, both[0], Hurt) ||
                 cvy_has(world, both[0], Favourite));
    assert_true(cvy_has(world, both[0], Place) && cvy_has(world, both[1], Lamp) &&
                cvy_has(world, both[1], Hurt));
    cvy_codec_destroy(codec);
    fixture_close(near);
}

SINGLE_TEST(stand_ins_do_not_pile_up_and_a_replay_drops_the_same_ones)
{
    enum {
        HOLDERS = 400
    };
    cvy_endpoint *out = sample_endpoint(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    const cvy_entity kept = spawn_seen(world);
    assert_ok(cvy_spawn_many(world, HOLDERS, NULL, CVY_VALUE(Favourite, {kept})));
    make(out, CVY_PARCEL_MOVE);
    assert_ok(cvy_snapshot_take(world, snapshot));
    uint64_t hashes[2];
    for (int replay = 0; replay < 2; replay++) {
        assert_ok(cvy_snapshot_restore(world, snapshot));
        for (int i = 0; i < 500; i++) {
            spawn_seen(world);
            make(out, CVY_PARCEL_MOVE);
            assert_in_range(cvy_world_count(world), HOLDERS + 1, HOLDERS + HOLDERS / 8 + 2);
        }
        assert_true(cvy_has(world, kept, cvy_stand_in));
        hashes[replay] = cvy_world_hash(world);
    }
    assert_int_equal(hashes[0], hashes[1]);
}

SINGLE_TEST(parents_that_would_form_a_cycle_are_refused)
{
    fixture *far = fixture_open(1);
    const cvy_entity child = spawn_seen(world);
    assert_ok(cvy_set_parent(world, child, cvy_spawn(world, CVY_ZERO(cvy_id))));
    cvy_endpoint *in = sample_endpoint(far->world);
    const cvy_parcel parcel = make(sample_endpoint(world), CVY_PARCEL_COPY);
    const cvy_entity top = spawn_seen(far->world);
    cvy_spawn_child(far->world, top, CVY_ZERO(cvy_id));
    const uint64_t hash = cvy_world_hash(far->world);
    assert_fails(far, apply(in, parcel), CVY_ERROR_CYCLE, "id 0:1");
    assert_int_equal(cvy_world_hash(far->world), hash);
    fixture_close(far);
}

SINGLE_TEST(what_cannot_travel_is_named)
{
    cvy_parcel parcel;
    cvy_endpoint *out = sample_endpoint(world);
    const cvy_entity e = cvy_spawn(world, CVY_ZERO(Seen));
    assert_fails(test, cvy_parcel_make(out, CVY_PARCEL_CHANGES, &parcel), CVY_ERROR_ARGUMENT, "entity 0",
                 "no id");
    assert_fails(test, cvy_parcel_make(out, CVY_PARCEL_MOVE, &parcel), CVY_ERROR_ARGUMENT, "entity 0",
                 "no id");
    assert_ok(cvy_add(world, e, cvy_id));
    assert_ok(cvy_set(world, e, Aim, {cvy_spawn(world, CVY_ZERO(Place)), 0}));
    assert_fails(test, cvy_parcel_make(out, CVY_PARCEL_WHOLE, &parcel), CVY_ERROR_ARGUMENT, "Aim", "entity 1",
                 "no id");
    assert_ok(cvy_remove(world, e, Aim));
    assert_ok(cvy_add(world, e, Favourite));
    assert_fails(test, cvy_parcel_make(out, CVY_PARCEL_MOVE, &parcel), CVY_ERROR_TYPE,
                 "would lose Favourite");
    assert_null(parcel.bytes);

    cvy_type unsaved = {
        .name = "Unsaved", .size = sizeof(Boxed), .alignment = _Alignof(Boxed), .destroy = boxed_destroy};
    assert_refused(test, cvy_endpoint_create(world, &(cvy_endpoint_desc){.types = CVY_TYPES(&unsaved)}),
                   CVY_ERROR_TYPE, "Unsaved", "save and a load hook");
    assert_refused(test,
                   cvy_endpoint_create(world, &(cvy_endpoint_desc){.types = CVY_TYPES(CVY_TYPE(Picked))}),
                   CVY_ERROR_TYPE, "Picked", "local");
}

typedef struct Chase {
    float speed;
    cvy_entity prey;
} Chase;
CVY_COMPONENT(Chase, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Chase, prey)));

SINGLE_TEST(a_move_that_would_lose_a_member_is_refused)
{
    cvy_parcel parcel;
    cvy_endpoint *out =
        cvy_endpoint_create(world, &(cvy_endpoint_desc){.query = cvy_query_create(world, NULL)});
    const cvy_entity e = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_VALUE(Chase, {2, 0}));
    assert_fails(test, cvy_parcel_make(out, CVY_PARCEL_MOVE, &parcel), CVY_ERROR_TYPE, "Chase",
                 "every member");
    assert_ok(apply(out, make(out, CVY_PARCEL_COPY))); /* a copy leaves such a member as it is */
    assert_true(cvy_get(world, e, Chase)->speed == 2);
}

typedef struct relay {
    cvy_endpoint *out, *in;
    size_t entities;
} relay;

static void pass_on(cvy_batch *batch)
{
    relay *self = batch->context;
    self->entities += send_changes(self->out, self->in).entities;
}

WORLD_TEST(an_exclusive_system_sends_what_the_systems_before_it_wrote)
{
    fixture *far = fixture_open(1);
    relay self = {sample_endpoint(world), sample_endpoint(far->world), 0};
    assert_ok(cvy_spawn_many(world, 3000, NULL, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place)));
    const cvy_system_desc nudge = {.terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(cvy_id)),
                                   .each = nudge_nine};
    cvy_system_create(world, &nudge);
    cvy_system_create(world, &(cvy_system_desc){.exclusive = pass_on, .context = &self});
    cvy_system_create(world, &nudge);
    for (int frame = 0; frame < 3; frame++) {
        assert_ok(cvy_world_step(world, 1));
        assert_int_equal(cvy_get(far->world, cvy_find_id(far->world, 333), Place)->y, 2 * frame + 1);
    }
    assert_int_equal(self.entities + send_changes(self.out, self.in).entities, 3000 + 3 * 9);
    fixture_close(far);
}

SINGLE_TEST(misuse_of_endpoints_is_refused)
{
    cvy_parcel parcel;
    const cvy_query changed = cvy_query_create(world, CVY_TERMS(CVY_READ(Place, CVY_CHANGED)));
    assert_refused(test, cvy_endpoint_create(world, &(cvy_endpoint_desc){.query = changed}),
                   CVY_ERROR_ARGUMENT, "CVY_CHANGED");
    assert_refused(test, cvy_endpoint_create(world, NULL), CVY_ERROR_ARGUMENT, "null");
    const cvy_query all = cvy_query_create(world, NULL);
    cvy_endpoint *open = cvy_endpoint_create(world, &(cvy_endpoint_desc){.query = all});
    cvy_endpoint *deaf = cvy_endpoint_create(world, &(cvy_endpoint_desc){0});
    assert_fails(test, cvy_parcel_make(deaf, CVY_PARCEL_COPY, &parcel), CVY_ERROR_ARGUMENT, "no query");
    assert_fails(test, cvy_parcel_make(open, CVY_PARCEL_CHANGES, &parcel), CVY_ERROR_ARGUMENT, ".types");
    assert_fails(test, cvy_parcel_make(open, CVY_PARCEL_COPY, NULL), CVY_ERROR_ARGUMENT, "no place");
    assert_fails(test, cvy_parcel_apply(open, NULL, 9), CVY_ERROR_ARGUMENT, "null");
    assert_fails(test, cvy_parcel_apply(open, "{\"json\": 1}", 11), CVY_ERROR_FORMAT, "not one");
    assert_fails(test, apply(open, make(sample_endpoint(world), CVY_PARCEL_WHOLE)), CVY_ERROR_TYPE,
                 "must list");
    assert_ok(cvy_query_destroy(world, all));
    assert_fails(test, cvy_parcel_make(open, CVY_PARCEL_COPY, &parcel), CVY_ERROR_STALE, "query");
    cvy_endpoint_destroy(open);
    cvy_endpoint_destroy(NULL);
}

CVY_TAG(East);

SINGLE_TEST(an_entity_stays_while_any_endpoint_of_the_receiver_has_it)
{
    fixture *far = fixture_open(1);
    const cvy_types *shown = CVY_TYPES(CVY_TYPE(Place), CVY_TYPE(cvy_links));
    const cvy_query zones[] = {cvy_query_create(world, CVY_TERMS(CVY_WITH(Seen))),
                               cvy_query_create(world, CVY_TERMS(CVY_WITH(East)))};
    cvy_endpoint *out[2], *in[2];
    const cvy_entity rover = spawn_seen(world);
    assert_ok(cvy_set_parent(world, rover, cvy_spawn(world, CVY_ZERO(cvy_id))));
    for (int i = 0; i < 2; i++) {
        out[i] = cvy_endpoint_create(world, &(cvy_endpoint_desc){zones[i], shown});
        in[i] = cvy_endpoint_create(far->world, &(cvy_endpoint_desc){0, shown});
        send_changes(out[i], in[i]);
    }
    const cvy_entity copy = cvy_find_id(far->world, 1);
    assert_ok(cvy_add(far->world, copy, Lamp));

    /* It goes east and back, and each time the zone that it enters is heard first. */
    assert_ok(cvy_remove(world, rover, Seen) || cvy_add(world, rover, East));
    send_changes(out[1], in[1]);
    send_changes(out[0], in[0]);
    assert_ok(cvy_parcel_check(in[1]));
    assert_ok(cvy_remove(world, rover, East) || cvy_add(world, rover, Seen));
    send_changes(out[0], in[0]);
    assert_ok(apply(in[1], make(out[1], CVY_PARCEL_WHOLE)));
    assert_ok(cvy_parcel_check(in[0]) || cvy_parcel_check(in[1]));
    assert_true(cvy_has(far->world, copy, Lamp));

    assert_ok(cvy_remove(world, rover, Seen));
    send_changes(out[0], in[0]);
    assert_false(cvy_has(far->world, copy, Place));
    fixture_close(far);
}

SINGLE_TEST(a_spectator_is_not_told_that_a_streamed_region_was_destroyed)
{
    fixture *near = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(near->world);
    cvy_endpoint *in = sample_endpoint(world);
    cvy_endpoint *region = sample_endpoint(near->world);
    spawn_seen(near->world);
    send_changes(out, in);
    const cvy_entity copy = cvy_find_id(world, 1);
    const cvy_entity dog = cvy_spawn(world, CVY_VALUE(Leash, {copy}));
    const cvy_parcel file = make(region, CVY_PARCEL_MOVE);
    assert_int_equal(cvy_world_count(near->world), 0); /* nothing there needs a stand-in */
    send_changes(out, in);
    assert_true(cvy_alive(world, dog) && cvy_has(world, copy, cvy_stand_in));

    /* One that leaves, comes back to its stand-in and dies between two parcels has been destroyed. */
    assert_ok(apply(region, file));
    send_changes(out, in);
    const cvy_entity owner = cvy_find_id(near->world, 1);
    assert_ok(cvy_set_resource(near->world, Favourite, {owner}));
    assert_ok(apply(region, make(region, CVY_PARCEL_MOVE)));
    assert_ok(cvy_destroy(near->world, owner));
    send_changes(out, in);
    assert_false(cvy_alive(world, dog));
    fixture_close(near);
}

SINGLE_TEST(a_world_that_has_named_nothing_takes_a_named_entity)
{
    fixture *far = fixture_open(1);
    assert_ok(cvy_set_name(world, cvy_spawn(world, CVY_ZERO(cvy_id)), "cart"));
    cvy_endpoint *out =
        cvy_endpoint_create(world, &(cvy_endpoint_desc){.query = cvy_query_create(world, NULL)});
    assert_ok(apply(cvy_endpoint_create(far->world, &(cvy_endpoint_desc){0}), make(out, CVY_PARCEL_MOVE)));
    assert_string_equal(cvy_items(cvy_get(far->world, cvy_find_id(far->world, 1), cvy_name)), "cart");
    fixture_close(far);
}

SINGLE_TEST(a_parcel_whose_enum_has_other_numbers_is_refused)
{
    cvy_type ours = *CVY_TYPE(Place);
    cvy_type renumbered = ours;
    cvy_type reordered = ours;
    ours.details = CVY_DETAILS(CVY_ENUM(z, {"ground", 0}, {"air", 1}));
    renumbered.details = CVY_DETAILS(CVY_ENUM(z, {"ground", 1}, {"air", 0}));
    reordered.details = CVY_DETAILS(CVY_ENUM(z, {"air", 1}, {"ground", 0}));
    cvy_endpoint *out =
        cvy_endpoint_create(world, &(cvy_endpoint_desc){cvy_query_create(world, NULL), CVY_TYPES(&ours)});
    const cvy_parcel parcel = make(out, CVY_PARCEL_WHOLE);
    fixture *far = fixture_open(1);
    cvy_endpoint *in = cvy_endpoint_create(far->world, &(cvy_endpoint_desc){0, CVY_TYPES(&renumbered)});
    assert_fails(far, apply(in, parcel), CVY_ERROR_TYPE, "Place", "enums");
    assert_ok(cvy_world_replace_types(far->world, CVY_TYPES(&reordered)));
    assert_ok(apply(in, parcel));
    fixture_close(far);

    /* The hash of the layouts is part of the format, and the committed sample has no enum. */
    uint64_t layouts = 0;
    memcpy(&layouts, (const char *)parcel.bytes + 16, sizeof layouts);
    assert_int_equal(layouts, UINT64_C(0x54d5843ea617585e));
}
