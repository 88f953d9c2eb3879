/* A loaded world is the saved one: its contents, its bytes and its future. */
#include "save/saved.h"

#include <stdlib.h>
#include <string.h>

static void assert_same_future(cvy_world *first, cvy_world *second)
{
    for (int frame = 0; frame < 9; frame++) {
        assert_int_equal(cvy_world_hash(first), cvy_world_hash(second));
        assert_true(sample_step(first, 1) && sample_step(second, 1));
    }
    saved file = save(first);
    assert_saves(second, file);
    free(file.bytes);
}

/* What sample_spawn made, as the frames leave it. */
static void assert_holds_sample(cvy_world *world, uint64_t frames)
{
    const Journal journal = *cvy_get_resource(world, Journal);
    assert_int_equal(cvy_world_frame(world), frames);
    assert_int_equal(cvy_world_count(world), 8);
    assert_int_equal(cvy_get(world, journal.captain, Place)->y, -4);
    assert_int_equal(cvy_get(world, journal.mate, Aim)->target, journal.captain);
    assert_string_equal(cvy_get(world, journal.captain, Aim)->label, "wreck");
    assert_string_equal(*cvy_get(world, journal.captain, Title), "Captain");
    assert_null(*cvy_get(world, journal.mate, Title));
    assert_int_equal(*cvy_get(world, journal.captain, Cache), 0);

    const Route *spilled = cvy_get(world, journal.captain, Route);
    const Route *local = cvy_get(world, journal.mate, Route);
    assert_true(spilled->count == 6 && cvy_items(spilled)[5] == 60);
    assert_true(local->count == 2 && cvy_items(local)[1] == 20);

    assert_true(cvy_enabled(world, journal.captain, Shield) && !cvy_enabled(world, journal.mate, Shield));
    assert_true(!cvy_enabled(world, journal.captain, Marked) && cvy_enabled(world, journal.mate, Marked));
    assert_int_equal(cvy_get_links(world, journal.mate).parent, journal.captain);
    assert_true(cvy_has(world, journal.wreck, cvy_destroyed) && *cvy_get(world, journal.wreck, Body) == 7);
    assert_int_equal(cvy_query_count(world, journal.shielded), 1);
    assert_string_equal(cvy_blob_get(world, journal.chart, NULL), SAMPLE_CHART);
    assert_int_equal(cvy_world_collected(world, Sighting)->count, 4);
}

WORLD_TEST(a_loaded_world_has_the_same_future_at_any_worker_count)
{
    for (int frames = 0; frames < 6; frames++) {
        fixture *source = fixture_open(2);
        fixture *target = fixture_open(test->workers);
        assert_true(sample_build(source->world, 2500, frames) && sample_create_systems(target->world));
        assert_ok(transfer(source->world, target->world, SAMPLE_TYPES));
        assert_same_future(source->world, target->world);
        fixture_close(source);
        fixture_close(target);
    }
}

WORLD_TEST(a_load_replaces_a_world_that_has_run_further)
{
    fixture *source = fixture_open(1);
    assert_true(sample_build(source->world, 40, 3) && sample_build(world, 3000, 14));
    cvy_blob extra = cvy_blob_acquire(world, "extra", 5);
    assert_ok(cvy_set_resource(world, Shield, {1}));
    assert_true(cvy_spawn(world, CVY_VALUE(Title, {sample_title("Stowaway")})));
    assert_ok(transfer(source->world, world, NULL));
    assert_null(cvy_blob_get(world, extra, NULL));
    assert_null(cvy_get_resource(world, Shield));
    assert_same_future(source->world, world);
    fixture_close(source);
}

SINGLE_TEST(every_kind_of_content_comes_back)
{
    saved file = saved_sample();
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, SAMPLE_TYPES));
    assert_holds_sample(world, 5);
    cvy_blob chart = cvy_get_resource(world, Journal)->chart;
    assert_ok(cvy_blob_release(world, chart));
    assert_non_null(cvy_blob_get(world, chart, NULL));
    assert_ok(cvy_blob_release(world, chart));
    assert_null(cvy_blob_get(world, chart, NULL));
    free(file.bytes);
    fixture_destroy_world(test);
    assert_int_equal(sample_live_titles, 0);
}

/* Never regenerate the file: it stands for those that users have. */
SINGLE_TEST(a_file_of_format_1_loads_for_ever)
{
    assert_true(sample_create_systems(world));
    assert_ok(cvy_world_load(world, SAVE_TESTS_FOLDER "/format-1.cvy", SAMPLE_TYPES));
    assert_holds_sample(world, 5);
    float fraction = cvy_group_fraction(world, cvy_system_find(world, "fixed"));
    assert_true(fraction > 0.19f && fraction < 0.21f);
    assert_true(sample_step(world, 3));
}

SINGLE_TEST(spawning_after_a_load_gives_the_ids_that_the_saved_world_would_have)
{
    fixture *source = fixture_open(1);
    cvy_entity entities[10];
    assert_ok(cvy_spawn_many(source->world, 10, entities));
    assert_ok(cvy_destroy_many(source->world, (cvy_entity[]){entities[7], entities[2], entities[5]}, 3));
    assert_ok(transfer(source->world, world, NULL));
    for (int i = 0; i < 5; i++) {
        assert_int_equal(cvy_spawn(world), cvy_spawn(source->world));
    }
    assert_false(cvy_alive(world, entities[2]));
    fixture_close(source);
}

SINGLE_TEST(an_empty_world_loads_as_one)
{
    fixture *source = fixture_open(1);
    assert_true(sample_spawn(world, 10));
    assert_ok(transfer(source->world, world, NULL));
    assert_int_equal(cvy_world_count(world), 0);
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(source->world));
    assert_int_equal(cvy_spawn(world, CVY_ZERO(Place)), cvy_spawn(source->world));
    fixture_close(source);
}

SINGLE_TEST(saved_bytes_ignore_transient_data_and_the_order_of_types)
{
    fixture *other = fixture_open(2);
    cvy_world *const worlds[] = {world, other->world};
    assert_ok(cvy_remove_resource(other->world, Route));
    assert_ok(cvy_remove_resource(other->world, Cache));
    for (size_t i = 0; i < 2; i++) {
        assert_true(cvy_spawn(worlds[i], CVY_ZERO(Aim), CVY_VALUE(Cache, {(Cache)i})));
    }
    saved file = save(world);
    assert_saves(other->world, file);
    free(file.bytes);
    fixture_close(other);
}

SINGLE_TEST(a_small_capacity_measures_and_is_never_overrun)
{
    assert_true(sample_build(world, 2, 2));
    saved file = save(world);
    for (size_t capacity = 0; capacity < file.size; capacity++) {
        memset(file.bytes, 0x77, file.size);
        assert_int_equal(cvy_world_save_memory(world, file.bytes, capacity), file.size);
        assert_int_equal(file.bytes[capacity], 0x77);
    }
    free(file.bytes);
}

static void ignore_batch(cvy_batch *batch)
{
    (void)batch;
}

SINGLE_TEST(queries_keep_their_handles_their_last_iteration_and_their_serials)
{
    fixture *source = fixture_open(1);
    const cvy_terms *terms = CVY_TERMS(CVY_READ(Place, CVY_CHANGED), CVY_WITH(Marked, CVY_OPTIONAL));
    cvy_query ours = cvy_query_create(world, CVY_TERMS(CVY_WITH(Place)));
    cvy_query released = cvy_query_create(source->world, terms);
    cvy_query seen = cvy_query_create(source->world, terms);
    cvy_query unseen = cvy_query_create(source->world, terms);
    assert_ok(cvy_query_destroy(source->world, released));
    assert_ok(cvy_spawn_many(source->world, 3, NULL, CVY_ZERO(Place)));
    assert_ok(cvy_query_each(source->world, seen, ignore_batch, NULL));

    assert_ok(transfer(source->world, world, NULL));
    assert_int_equal(cvy_query_count(world, seen), 0);
    assert_int_equal(cvy_query_count(world, unseen), 3);
    assert_int_equal(cvy_query_count(world, ours), 3);
    assert_fails(test, cvy_query_destroy(world, released), CVY_ERROR_STALE, "destroyed");
    assert_int_equal(cvy_query_create(world, terms), cvy_query_create(source->world, terms));
    fixture_close(source);
}

SINGLE_TEST(the_host_gets_the_events_that_it_had_not_read)
{
    fixture *source = fixture_open(1);
    size_t count = 0;
    assert_ok(cvy_world_send(source->world, Ping, {1}));
    assert_non_null(cvy_world_receive(source->world, Ping, &count));
    assert_ok(cvy_world_send(source->world, Ping, {2}));
    assert_ok(transfer(source->world, world, NULL));
    assert_true(sample_step(world, 3));
    const Ping *pings = cvy_world_receive(world, Ping, &count);
    assert_true(count == 1 && pings[0] == 2);
    fixture_close(source);
}

static void count_rows(cvy_batch *batch)
{
    *(size_t *)batch->context += batch->count;
}

SINGLE_TEST(a_system_that_the_file_lacks_starts_afresh)
{
    size_t rows = 0;
    fixture *source = fixture_open(1);
    assert_true(cvy_spawn(source->world, CVY_ZERO(Place)));
    assert_true(cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_READ(Place, CVY_CHANGED)),
                                                            .each = count_rows,
                                                            .context = &rows}));
    assert_true(sample_step(world, 10));
    assert_ok(transfer(source->world, world, NULL));
    assert_true(sample_step(world, 3));
    assert_int_equal(rows, 1);
    fixture_close(source);
}

SINGLE_TEST(a_bound_resource_is_not_saved_and_stays_bound_unless_the_file_has_a_value)
{
    fixture *source = fixture_open(1);
    Place theirs = {1, 1};
    Place ours = {2, 2};
    Shield shield = 3;
    assert_ok(cvy_bind_resource(source->world, Place, &theirs));
    assert_ok(cvy_set_resource(source->world, Shield, {4}));
    assert_ok(cvy_bind_resource(world, Place, &ours));
    assert_ok(cvy_bind_resource(world, Shield, &shield));
    assert_ok(transfer(source->world, world, NULL));
    assert_true(cvy_get_resource(world, Place) == &ours && ours.x == 2);
    assert_true(*cvy_get_resource(world, Shield) == 4 && shield == 3);
    fixture_close(source);
}

WORLD_TEST(snapshots_from_before_and_after_a_load_both_restore)
{
    fixture *source = fixture_open(1);
    assert_true(sample_build(source->world, 1500, 4) && sample_build(world, 2600, 2));
    cvy_snapshot *before = cvy_snapshot_create(world);
    cvy_snapshot *after = cvy_snapshot_create(world);
    uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_snapshot_take(world, before));
    assert_ok(cvy_snapshot_take(world, after));
    assert_ok(transfer(source->world, world, NULL));
    assert_ok(cvy_snapshot_take(world, after));

    assert_ok(cvy_snapshot_restore(world, before));
    assert_ok(cvy_world_validate(world));
    assert_int_equal(cvy_world_hash(world), hash);
    assert_ok(cvy_snapshot_restore(world, after));
    assert_same_future(source->world, world);
    fixture_close(source);
}

SINGLE_TEST(waiting_commands_refuse_a_save_or_load_and_are_kept)
{
    saved file = save(world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_true(cvy_defer_spawn(commands));
    assert_ok(cvy_commands_submit(world, commands));
    assert_refused(test, cvy_world_save_memory(world, NULL, 0), CVY_ERROR_BUSY, "cvy_world_sync");
    assert_fails(test, cvy_world_load_memory(world, file.bytes, file.size, NULL), CVY_ERROR_BUSY,
                 "cvy_world_sync");
    assert_ok(cvy_world_sync(world));
    assert_int_equal(cvy_world_count(world), 1);
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, NULL));
    cvy_commands_destroy(commands);
    free(file.bytes);
}

static void save_and_load(cvy_batch *batch)
{
    const saved *file = batch->context;
    CHECK(!cvy_world_save_memory(batch->world, NULL, 0));
    CHECK(cvy_world_load_memory(batch->world, file->bytes, file->size, NULL) == CVY_ERROR_BUSY);
}

WORLD_TEST(a_system_can_neither_save_nor_load)
{
    saved file = save(world);
    assert_true(cvy_system_create(world, &(cvy_system_desc){.exclusive = save_and_load, .context = &file}));
    assert_true(cvy_system_create(world, &(cvy_system_desc){.run = save_and_load, .context = &file}));
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_BUSY);
    assert_errors(test, CVY_ERROR_BUSY, "system");
    free(file.bytes);
}

SINGLE_TEST(null_arguments_are_refused)
{
    saved file = save(world);
    assert_fails(test, cvy_world_save(world, NULL), CVY_ERROR_ARGUMENT, "path");
    assert_fails(test, cvy_world_load(world, NULL, NULL), CVY_ERROR_ARGUMENT, "path");
    assert_refused(test, cvy_world_save_memory(world, NULL, 8), CVY_ERROR_ARGUMENT, "null");
    assert_fails(test, cvy_world_load_memory(world, NULL, 8, NULL), CVY_ERROR_ARGUMENT, "null");
    assert_fails(test, cvy_world_load_memory(world, file.bytes, file.size, CVY_TYPES(NULL)),
                 CVY_ERROR_ARGUMENT, "null");
    assert_fails(test, cvy_world_load_memory(world, file.bytes, file.size, &(cvy_types){NULL, 1}),
                 CVY_ERROR_ARGUMENT, "null");
    assert_int_equal(cvy_world_load_memory(NULL, file.bytes, file.size, NULL), CVY_ERROR_ARGUMENT);
    assert_int_equal(cvy_world_save_memory(NULL, NULL, 0), 0);
    free(file.bytes);
}
