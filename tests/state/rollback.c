/* What systems see after a restore: the same future, with the same changes, events, lists and time. */
#include "state/sample.h"

typedef Score Hit;
CVY_COMPONENT(Hit);
typedef Score Sighting;
CVY_COMPONENT(Sighting);

/* Everything that the systems below observe is folded into the resource Score, and so into the hash. */
static void observe(cvy_batch *batch, uint64_t value)
{
    Score *score = cvy_write_resource(batch, Score);
    score->total = (int64_t)(((uint64_t)score->total * 31 + value) % 1000000007);
}

static void drift(cvy_batch *batch)
{
    Position *positions = cvy_write(batch, Position);
    const Health *input = cvy_read_resource(batch, Health);
    for (size_t i = 0; i < batch->count; i++) {
        positions[i].x += (float)input->points;
        uint64_t luck = (uint32_t)batch->entities[i] + batch->frame * 7 + (uint64_t)input->points;
        if (luck % 97 == 0) {
            cvy_send(batch, Hit, {(int64_t)luck});
            cvy_collect_by_key(batch, Sighting, luck % 5, {(int64_t)luck});
        } else if (luck % 211 == 0) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_ZERO(Position));
        } else if (luck % 1013 == 0) {
            cvy_defer_set(batch->commands, batch->entities[i], Aim, {batch->entities[0]});
        }
    }
}

static void see_changes(cvy_batch *batch)
{
    observe(batch, batch->count + batch->entities[0]);
}

static void see_hits(cvy_batch *batch)
{
    size_t count = 0;
    const Hit *hits = cvy_receive(batch, Hit, &count);
    for (size_t i = 0; i < count; i++) {
        observe(batch, (uint64_t)hits[i].total + batch->tick);
    }
}

static void see_sightings(cvy_batch *batch)
{
    const cvy_list *list = cvy_collected(batch, Sighting);
    cvy_range range = cvy_list_find(list, 1, 3);
    for (size_t i = range.begin; i < range.end; i++) {
        observe(batch, (uint64_t)((const Sighting *)list->items)[i].total);
    }
}

static void create_systems(cvy_world *world)
{
    cvy_group slow = cvy_group_create(world, &(cvy_group_desc){.name = "slow", .fixed_dt = 2.75F});
    const cvy_system_desc systems[] = {
        {.run = see_sightings, .terms = CVY_TERMS(CVY_READ_COLLECTED(Sighting), CVY_WRITE_RESOURCE(Score))},
        {.each = see_changes,
         .group = slow,
         .terms = CVY_TERMS(CVY_READ(Aim, CVY_CHANGED), CVY_WRITE_RESOURCE(Score))},
        {.run = see_hits, .group = slow, .terms = CVY_TERMS(CVY_RECEIVE(Hit), CVY_WRITE_RESOURCE(Score))},
        {.each = drift,
         .terms = CVY_TERMS(CVY_WRITE(Position), CVY_READ_RESOURCE(Health), CVY_SEND(Hit),
                            CVY_COLLECT_BY_KEY(Sighting))},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_true(cvy_system_create(world, &systems[i]));
    }
    assert_ok(cvy_set_resource(world, Score, {0}));
    assert_ok(cvy_spawn_many(world, 2500, NULL, CVY_ZERO(Position)));
    assert_ok(cvy_spawn_many(world, 2500, NULL, CVY_ZERO(Aim)));
}

static void play(cvy_world *world, int32_t input, int frames)
{
    for (int frame = 0; frame < frames; frame++) {
        assert_ok(cvy_set_resource(world, Health, {input}));
        assert_ok(cvy_world_step(world, 1));
    }
}

WORLD_TEST(a_world_that_mispredicts_every_frame_matches_one_that_never_does)
{
    fixture *straight = fixture_open(1);
    create_systems(straight->world);
    create_systems(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    for (int32_t frame = 0; frame < 25; frame++) {
        assert_ok(cvy_snapshot_take(world, snapshot));
        play(world, 100 + frame, 1 + frame % 4);
        assert_ok(cvy_snapshot_restore(world, snapshot));
        assert_ok(cvy_world_validate(world));
        assert_int_equal(cvy_world_frame(world), frame);
        play(world, frame, 1);
        play(straight->world, frame, 1);
        assert_worlds_alike(world, straight->world);
    }
    assert_int_not_equal(cvy_get_resource(world, Score)->total, 0);
    fixture_close(straight);
}

WORLD_TEST(a_retaken_snapshot_holds_the_new_data_though_versions_repeat)
{
    create_systems(world);
    cvy_snapshot *at_10 = cvy_snapshot_create(world);
    cvy_snapshot *at_12 = cvy_snapshot_create(world);
    play(world, 1, 10);
    assert_ok(cvy_snapshot_take(world, at_10));
    play(world, 1, 2);
    assert_ok(cvy_snapshot_take(world, at_12));
    uint64_t mispredicted = cvy_world_hash(world);

    assert_ok(cvy_snapshot_restore(world, at_10));
    play(world, 2, 2);
    uint64_t corrected = cvy_world_hash(world);
    assert_int_not_equal(corrected, mispredicted);
    assert_ok(cvy_snapshot_take(world, at_12));
    play(world, 3, 3);
    assert_ok(cvy_snapshot_restore(world, at_12));
    assert_int_equal(cvy_world_hash(world), corrected);
}

WORLD_TEST(an_archetype_of_a_frame_that_was_rolled_back_leaves_no_trace_in_the_order)
{
    fixture *straight = fixture_open(1);
    cvy_world *both[] = {world, straight->world};
    cvy_query queries[2];
    cvy_entity orders[2][3];
    for (size_t i = 0; i < 2; i++) {
        queries[i] = cvy_query_create(both[i], CVY_TERMS(CVY_READ(Position)));
    }
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    cvy_spawn(world, CVY_ZERO(Position), CVY_ZERO(Frozen));
    cvy_spawn(world, CVY_ZERO(Position), CVY_ZERO(Aim));
    assert_int_equal(cvy_query_count(world, queries[0]), 2);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(cvy_query_count(world, queries[0]), 0);
    for (size_t i = 0; i < 2; i++) {
        cvy_spawn(both[i], CVY_ZERO(Position));
        cvy_spawn(both[i], CVY_ZERO(Position), CVY_ZERO(Aim));
        cvy_spawn(both[i], CVY_ZERO(Position), CVY_ZERO(Frozen));
        assert_int_equal(cvy_query_entities(both[i], queries[i], orders[i], 3), 3);
    }
    assert_memory_equal(orders[0], orders[1], sizeof orders[0]);
    assert_worlds_alike(world, straight->world);
    fixture_close(straight);
}

static size_t rows_of(cvy_world *world, cvy_query query)
{
    atomic_size_t rows = 0;
    assert_ok(cvy_query_each(world, query, count_rows, &rows));
    return rows;
}

WORLD_TEST(the_host_sees_the_same_changes_and_events_again)
{
    static cvy_entity entities[3 * CVY_CHUNK_ROWS];
    assert_ok(cvy_spawn_many(world, COUNT_OF(entities), entities, CVY_ZERO(Position)));
    cvy_query changed = cvy_query_create(world, CVY_TERMS(CVY_READ(Position, CVY_CHANGED)));
    assert_int_equal(rows_of(world, changed), COUNT_OF(entities));
    assert_ok(cvy_set(world, entities[0], Position, {1, 1}));
    assert_ok(cvy_world_send(world, Hit, {42}));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    cvy_query later = cvy_query_create(world, CVY_TERMS(CVY_READ(Position, CVY_CHANGED)));
    for (int round = 0; round < 2; round++) {
        size_t count = 0;
        assert_int_equal(cvy_world_receive(world, Hit, &count)->total, 42);
        assert_int_equal(count, 1);
        assert_null(cvy_world_receive(world, Sighting, &count));
        assert_int_equal(rows_of(world, changed), CVY_CHUNK_ROWS);
        assert_int_equal(rows_of(world, later), COUNT_OF(entities));
        assert_ok(cvy_set(world, entities[2000], Position, {1, 1}));
        assert_ok(cvy_world_send(world, Sighting, {1}));
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

static void count_hits(cvy_batch *batch)
{
    size_t count = 0;
    cvy_receive(batch, Hit, &count);
    *(size_t *)batch->context += count;
}

WORLD_TEST(a_system_made_after_the_snapshot_starts_afresh)
{
    atomic_size_t rows = 0;
    size_t hits = 0;
    cvy_spawn(world, CVY_ZERO(Position));
    cvy_system gone = cvy_system_create(
        world, &(cvy_system_desc){.run = count_hits, .terms = CVY_TERMS(CVY_RECEIVE(Hit)), .context = &hits});
    assert_ok(cvy_world_step(world, 1));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_system_destroy(world, gone));
    cvy_system_create(world, &(cvy_system_desc){.each = count_rows,
                                                .terms = CVY_TERMS(CVY_READ(Position, CVY_CHANGED)),
                                                .context = &rows});
    cvy_system_create(
        world, &(cvy_system_desc){.run = count_hits, .terms = CVY_TERMS(CVY_RECEIVE(Hit)), .context = &hits});
    for (size_t round = 1; round <= 2; round++) {
        assert_ok(cvy_world_send(world, Hit, {1}));
        assert_ok(cvy_world_step(world, 1));
        assert_ok(cvy_world_step(world, 1));
        assert_int_equal(rows, round);
        assert_int_equal(hits, round);
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

static void count_start(cvy_world *world, void *state, void *context)
{
    (void)state;
    (void)context;
    cvy_modify_resource(world, Score)->total++;
}

WORLD_TEST(whether_a_system_is_enabled_and_running_comes_back)
{
    assert_ok(cvy_set_resource(world, Score, {0}));
    cvy_system system = cvy_system_create(world, &(cvy_system_desc){.run = do_nothing, .start = count_start});
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    for (int round = 0; round < 2; round++) {
        assert_ok(cvy_world_step(world, 1));
        assert_int_equal(cvy_get_resource(world, Score)->total, 1);
        assert_ok(cvy_system_enable(world, system, false));
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

WORLD_TEST(queued_commands_refuse_a_take_and_are_discarded_by_a_restore)
{
    long boxes = live_boxes;
    cvy_entity dead = cvy_spawn(world);
    assert_ok(cvy_destroy(world, dead));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, dead));
    assert_ok(cvy_commands_submit(world, commands));
    assert_ok(cvy_world_sync(world));
    assert_int_equal(cvy_world_skipped(world), 1);

    assert_true(cvy_defer_spawn(commands, CVY_VALUE(Box, {make_box(1).number})));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_snapshot_take(world, snapshot), CVY_ERROR_BUSY, "cvy_world_sync");
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(live_boxes, boxes);
    assert_ok(cvy_world_sync(world));
    assert_int_equal(cvy_world_count(world), 0);
    assert_int_equal(cvy_world_skipped(world), 0);
    cvy_commands_destroy(commands);
}

static void roll_back_within_a_step(cvy_batch *batch)
{
    CHECK(cvy_snapshot_take(batch->world, batch->context) == CVY_ERROR_BUSY);
    CHECK(cvy_snapshot_restore(batch->world, batch->context) == CVY_ERROR_BUSY);
    CHECK(cvy_world_hash(batch->world));
}

WORLD_TEST(an_exclusive_system_may_hash_but_not_take_or_restore)
{
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    cvy_system_create(world, &(cvy_system_desc){.exclusive = roll_back_within_a_step, .context = snapshot});
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_BUSY);
    assert_errors(test, CVY_ERROR_BUSY, "cvy_snapshot_");
}

WORLD_TEST(a_restore_undoes_a_sync_point_that_ran_out_of_memory)
{
    size_t nth = 1;
    for (cvy_result result = CVY_ERROR_MEMORY; result; nth++) {
        fixture *trial = fixture_open(test->workers);
        assert_ok(cvy_destroy_many(trial->world, SPAWN_NUMBERED(trial->world, MANY), MANY));
        churn(trial->world, 1, 100);
        uint64_t hash = cvy_world_hash(trial->world);
        cvy_snapshot *snapshot = cvy_snapshot_create(trial->world);
        assert_ok(cvy_snapshot_take(trial->world, snapshot));
        cvy_commands *commands = cvy_commands_create(trial->world);
        assert_true(cvy_defer_spawn(commands, CVY_ZERO(Mass)));
        assert_ok(cvy_defer_spawn_many(commands, 2000, NULL, CVY_ZERO(Heat)));
        assert_ok(cvy_commands_submit(trial->world, commands));
        counting_allocator_fail_from(&trial->memory, nth);
        result = cvy_world_sync(trial->world);
        counting_allocator_fail_nth(&trial->memory, 0);
        if (result) {
            assert_errors(trial, CVY_ERROR_MEMORY, "out of memory");
        }
        assert_ok(cvy_snapshot_restore(trial->world, snapshot));
        assert_ok(cvy_world_sync(trial->world));
        assert_int_equal(cvy_world_hash(trial->world), hash);
        fixture_close(trial);
    }
    assert_true(nth > 5);
}

static void inherit_number(cvy_batch *batch)
{
    Number *numbers = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const Number *parent = cvy_read_parent(batch, i, Number);
        numbers[i].value = parent ? parent->value + 1 : 100;
    }
}

WORLD_TEST(batches_follow_the_rows_and_parents_that_were_restored)
{
    atomic_size_t rows = 0;
    const cvy_entity *entities = SPAWN_NUMBERED(world, 2);
    SPAWN(world, CVY_ZERO(Mass));
    assert_ok(cvy_set_parent(world, entities[1], entities[0]));
    SYSTEM(world, .each = inherit_number, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_PARENT(Number)));
    SYSTEM(world, .each = count_rows, .terms = CVY_TERMS(CVY_READ(Mass)), .context = &rows);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_set_parent(world, entities[1], 0));
    assert_ok(cvy_set_parent(world, entities[0], entities[1]));
    SPAWN(world, CVY_ZERO(Mass));
    assert_steps(world);
    assert_int_equal(take(&rows), 2);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_steps(world);
    assert_int_equal(take(&rows), 1);
    assert_value(world, entities[1], Number, 101);
}

WORLD_TEST(a_snapshot_outlasts_a_load)
{
    static char file[1 << 20];
    create_systems(world);
    cvy_snapshot *snapshots[] = {cvy_snapshot_create(world), cvy_snapshot_create(world)};
    play(world, 1, 3);
    assert_ok(cvy_snapshot_take(world, snapshots[0]));
    play(world, 2, 3);
    uint64_t saved = cvy_world_hash(world);
    size_t size = cvy_world_save_memory(world, file, sizeof file);
    assert_in_range(size, 1, sizeof file);
    assert_ok(cvy_snapshot_restore(world, snapshots[0]));
    play(world, 3, 3);
    uint64_t played = cvy_world_hash(world);
    assert_ok(cvy_snapshot_take(world, snapshots[1]));

    assert_ok(cvy_world_load_memory(world, file, size, NULL));
    assert_ok(cvy_snapshot_take(world, snapshots[1]));
    assert_ok(cvy_snapshot_restore(world, snapshots[0]));
    play(world, 3, 3);
    assert_int_equal(cvy_world_hash(world), played);
    assert_ok(cvy_snapshot_restore(world, snapshots[1]));
    assert_int_equal(cvy_world_hash(world), saved);
}

static void hold_new_query(cvy_batch *batch)
{
    const cvy_query query = cvy_query_create(batch->world, CVY_TERMS(CVY_READ(Number, CVY_CHANGED)));
    atomic_size_t rows = 0;
    CHECK(!cvy_query_each(batch->world, query, count_rows, &rows));
    CHECK(cvy_spawn(batch->world, CVY_VALUE(Score, {(int64_t)query}), CVY_VALUE(Mass, {(int)rows})));
    *(cvy_query *)batch->context = query;
}

WORLD_TEST(a_replayed_frame_gets_the_same_query_handles)
{
    static char file[1 << 16];
    static cvy_query query;
    SPAWN_NUMBERED(world, 3);
    SYSTEM(world, .exclusive = hold_new_query, .context = &query);
    assert_steps(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    const size_t size = cvy_world_save_memory(world, file, sizeof file);
    assert_steps(world);
    const uint64_t hash = cvy_world_hash(world);
    for (int round = 0; round < 2; round++) {
        assert_ok(round ? cvy_snapshot_restore(world, snapshot)
                        : cvy_world_load_memory(world, file, size, NULL));
        assert_int_equal(rows_of(world, query), 3); /* the host may go on using what it had made */
        assert_steps(world);
        assert_int_equal(cvy_world_hash(world), hash);
    }
    for (int maker = 0; maker < 3; maker++) {
        assert_ok(cvy_query_destroy(world, query));
    }
    assert_fails(test, cvy_query_destroy(world, query), CVY_ERROR_STALE, "destroyed");
}

static void write_numbers(cvy_batch *batch)
{
    cvy_write(batch, Number);
}

WORLD_TEST(the_error_of_an_abandoned_job_goes_with_a_restore_or_a_load)
{
    static char file[1 << 16];
    SPAWN_NUMBERED(world, 1);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    const size_t size = cvy_world_save_memory(world, file, sizeof file);
    for (int way = 0; way < 3; way++) {
        assert_true(cvy_entity_job_start(
            world, &(cvy_entity_job_desc){.terms = CVY_TERMS(CVY_READ(Number)), .each = write_numbers}));
        assert_ok(way == 0   ? cvy_snapshot_restore(world, snapshot)
                  : way == 1 ? cvy_world_load_memory(world, file, size, NULL)
                             : cvy_world_validate(world));
        assert_error(test, CVY_ERROR_ACCESS, "Number");
        assert_int_equal(cvy_world_step(world, 1), way == 2 ? CVY_ERROR_ACCESS : CVY_OK);
    }
}
