/* Change filters. */
#include "support/scene.h"

enum {
    CHUNK = CVY_CHUNK_ROWS,
    ROWS = 4 * CHUNK + 10
};

static atomic_size_t seen;

static cvy_system watch(cvy_world *world, const cvy_terms *terms)
{
    seen = 0;
    return SYSTEM(world, .terms = terms, .each = count_rows, .context = &seen);
}

static size_t step_and_count(cvy_world *world)
{
    assert_steps(world);
    return take(&seen);
}

/* Entities, and a system that has seen their Numbers once. */
static const cvy_entity *spawn_watched(cvy_world *world)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, ROWS, CVY_TYPE(Mass));
    watch(world, CVY_TERMS(CVY_READ(Number, CVY_CHANGED)));
    assert_int_equal(step_and_count(world), ROWS);
    return e;
}

WORLD_TEST(a_write_by_the_host_marks_one_chunk_of_one_column_once)
{
    const cvy_entity *e = spawn_watched(world);
    assert_int_equal(step_and_count(world), 0);
    assert_ok(cvy_set(world, e[CHUNK], Number, {1}));
    assert_int_equal(step_and_count(world), CHUNK);
    cvy_modify(world, e[ROWS - 1], Number)->value++;
    assert_int_equal(step_and_count(world), 10);
    assert_ok(cvy_set(world, e[0], Mass, {1}));
    assert_value(world, e[0], Number, 0);
    assert_ok(cvy_add(world, e[0], Number));
    assert_int_equal(step_and_count(world), 0);
}

WORLD_TEST(the_host_marks_a_buffer_that_it_sets_or_appends_to)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, ROWS, CVY_TYPE(Path));
    int items[] = {1, 2};
    watch(world, CVY_TERMS(CVY_READ(Path, CVY_CHANGED)));
    assert_int_equal(step_and_count(world), ROWS);
    assert_ok(cvy_set(world, e[CHUNK], Path, CVY_ITEMS(items, 2)));
    assert_int_equal(step_and_count(world), CHUNK);
    assert_ok(cvy_append(world, e[ROWS - 1], Path, items, 2));
    assert_int_equal(step_and_count(world), 10);
}

WORLD_TEST(commands_queries_and_jobs_mark_what_they_write)
{
    const cvy_entity *e = spawn_watched(world);
    const cvy_query writer = QUERY(world, CVY_WRITE(Number));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set(commands, e[0], Number, {1}));
    assert_ok(cvy_defer_set(commands, e[CHUNK], Mass, {1}));
    assert_ok(cvy_commands_submit(world, commands));
    assert_int_equal(step_and_count(world), CHUNK);
    assert_ok(cvy_set_all(world, writer, Number, {2}));
    assert_int_equal(step_and_count(world), ROWS);
    assert_ok(cvy_query_each(world, writer, increment_numbers, NULL));
    assert_int_equal(step_and_count(world), ROWS);
    assert_ok(cvy_entity_job_run(world, &(cvy_entity_job_desc){.query = writer, .each = increment_numbers}));
    assert_int_equal(step_and_count(world), ROWS);
    assert_ok(cvy_query_each(world, QUERY(world, CVY_READ(Number)), do_nothing, NULL));
    assert_int_equal(step_and_count(world), 0);
}

WORLD_TEST(a_chunk_that_gets_a_row_has_changed)
{
    const cvy_entity *e = spawn_watched(world);
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Mass));
    assert_int_equal(step_and_count(world), 11);
    assert_ok(cvy_add(world, e[ROWS - 1], Red));
    assert_int_equal(step_and_count(world), 10 + 1);

    /* A changed row that fills a hole must not be lost in a quiet chunk. */
    assert_ok(cvy_destroy(world, e[5]));
    assert_true(step_and_count(world) >= CHUNK);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, e[CHUNK]));
    assert_applies(world, commands);
    assert_in_range(step_and_count(world), CHUNK, CHUNK + 10);
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Number)), Blue));
    assert_int_equal(step_and_count(world), cvy_world_count(world));
}

static void write_chunk_of_the_frame(cvy_batch *batch)
{
    if (batch->first / CHUNK == batch->frame) {
        increment_numbers(batch);
    }
}

WORLD_TEST(a_write_is_seen_once_by_earlier_and_later_systems)
{
    atomic_size_t later = 0;
    SPAWN_NUMBERED(world, ROWS);
    watch(world, CVY_TERMS(CVY_WITH(Number, CVY_CHANGED)));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = write_chunk_of_the_frame, .grain = 100);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number, CVY_CHANGED)), .each = count_rows, .context = &later);
    const size_t expected[][2] = {{ROWS, ROWS}, {CHUNK, CHUNK}, {CHUNK, CHUNK}, {CHUNK, CHUNK},
                                  {CHUNK, 10},  {10, 0},        {0, 0}};
    for (size_t frame = 0; frame < COUNT_OF(expected); frame++) {
        assert_ok(cvy_world_set_chaos(world, frame % 2));
        assert_int_equal(step_and_count(world), expected[frame][0]);
        assert_int_equal(take(&later), expected[frame][1]);
    }
}

WORLD_TEST(changes_accumulate_while_a_system_is_skipped)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, ROWS);
    const cvy_system watcher = watch(world, CVY_TERMS(CVY_READ(Number, CVY_CHANGED)));
    assert_int_equal(step_and_count(world), ROWS);
    assert_ok(cvy_system_enable(world, watcher, false));
    for (size_t chunk = 0; chunk < 3; chunk++) {
        assert_ok(cvy_set(world, e[chunk * CHUNK], Number, {0}));
        assert_int_equal(step_and_count(world), 0);
    }
    assert_ok(cvy_system_enable(world, watcher, true));
    assert_int_equal(step_and_count(world), 3 * CHUNK);
}

static void count_and_write(cvy_batch *batch)
{
    count_rows(batch);
    increment_numbers(batch);
}

WORLD_TEST(a_system_does_not_see_its_own_writes)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, ROWS);
    seen = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number, CVY_CHANGED)), .each = count_and_write,
           .context = &seen, .grain = 10);
    assert_int_equal(step_and_count(world), ROWS);
    assert_int_equal(step_and_count(world), 0);
    assert_ok(cvy_set(world, e[0], Number, {0}));
    assert_int_equal(step_and_count(world), CHUNK);
    assert_int_equal(step_and_count(world), 0);
}

WORLD_TEST(any_of_several_changed_terms_lets_a_chunk_through)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, ROWS, CVY_TYPE(Mass), CVY_TYPE(Heat));
    watch(world, CVY_TERMS(CVY_READ(Number, CVY_CHANGED), CVY_READ(Mass, CVY_CHANGED), CVY_READ(Heat),
                           CVY_READ(Aim, CVY_CHANGED | CVY_OPTIONAL)));
    assert_int_equal(step_and_count(world), ROWS);
    assert_ok(cvy_set(world, e[0], Number, {0}));
    assert_ok(cvy_set(world, e[CHUNK], Heat, {0}));
    assert_ok(cvy_set(world, e[ROWS - 1], Mass, {0}));
    assert_int_equal(step_and_count(world), CHUNK + 10);
}

WORLD_TEST(new_rows_pass_though_they_lack_every_changed_type)
{
    const cvy_query queries[] = {
        QUERY(world, CVY_WITH(Red), CVY_READ(Mass, CVY_OPTIONAL | CVY_CHANGED)),
        QUERY(world, CVY_WITH(Red, CVY_ANY_OF(1)), CVY_READ(Mass, CVY_ANY_OF(1) | CVY_CHANGED)),
        QUERY(world, CVY_WITH(Red), CVY_WITH(Lit, CVY_OPTIONAL | CVY_CHANGED)),
    };
    const cvy_entity heavy = SPAWN(world, CVY_ZERO(Red), CVY_ZERO(Mass), CVY_ZERO(Lit));
    SPAWN(world, CVY_ZERO(Red), CVY_ZERO(Blue));
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        assert_int_equal(cvy_query_count(world, queries[i]), 2);
        assert_ok(cvy_query_each(world, queries[i], do_nothing, NULL));
        assert_int_equal(cvy_query_count(world, queries[i]), 0);
    }
    assert_ok(cvy_remove(world, heavy, Mass));
    assert_ok(cvy_remove(world, heavy, Lit));
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        assert_rows(world, queries[i], heavy);
    }
}

static void write_by_lookup(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    CHECK(cvy_lookup(batch, e[0], Number));
    cvy_lookup_write(batch, e[ROWS - 1], Number)->value++;
}

WORLD_TEST(a_lookup_marks_only_what_it_writes)
{
    const cvy_entity *e = spawn_watched(world);
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP_WRITE(Number)), .run = write_by_lookup, .context = (void *)e,
           .first = true);
    assert_int_equal(step_and_count(world), 10);
    assert_int_equal(step_and_count(world), 10);
}

static void set_directly(cvy_batch *batch)
{
    CHECK(cvy_set(batch->world, *(const cvy_entity *)batch->context, Number, {1}) == CVY_OK);
}

WORLD_TEST(a_write_by_an_exclusive_system_is_seen_in_the_next_frame)
{
    const cvy_entity *e = spawn_watched(world);
    const cvy_system writer = SYSTEM(world, .exclusive = set_directly, .context = (void *)e);
    assert_int_equal(step_and_count(world), 0);
    assert_ok(cvy_system_destroy(world, writer));
    assert_int_equal(step_and_count(world), CHUNK);
    assert_int_equal(step_and_count(world), 0);
}

WORLD_TEST(the_host_sees_changes_since_it_last_iterated_and_counting_uses_none_up)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, ROWS);
    const cvy_query changed = QUERY(world, CVY_WRITE(Number, CVY_CHANGED));
    atomic_size_t rows = 0;
    assert_int_equal(cvy_query_count(world, changed), ROWS);
    assert_ok(cvy_query_each(world, changed, count_and_write, &rows));
    assert_int_equal(take(&rows), ROWS);
    assert_int_equal(cvy_query_count(world, changed), 0);
    assert_ok(cvy_set(world, e[ROWS - 1], Number, {0}));
    assert_true(rows_are(world, changed, e + ROWS - 10, 10));
    assert_int_equal(cvy_query_chunks(world, changed), 1);
    assert_ok(cvy_query_each(world, changed, count_and_write, &rows));
    assert_int_equal(take(&rows), 10);
}

static void count_declared_query(cvy_batch *batch)
{
    const cvy_query query = *(const cvy_query *)batch->context;
    CHECK(cvy_parallel_for(batch, &(cvy_parallel_for_desc){
                                      .query = query, .each = count_rows, .context = &seen}) == CVY_OK);
}

WORLD_TEST(systems_that_share_a_query_each_see_every_change)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, ROWS);
    cvy_query changed = QUERY(world, CVY_READ(Number, CVY_CHANGED));
    for (int i = 0; i < 2; i++) {
        SYSTEM(world, .run = count_declared_query, .queries = CVY_QUERIES(changed), .context = &changed);
    }
    seen = 0;
    assert_int_equal(step_and_count(world), 2 * ROWS);
    assert_ok(cvy_set(world, e[0], Number, {0}));
    assert_ok(cvy_query_each(world, changed, do_nothing, NULL));
    assert_int_equal(step_and_count(world), 2 * CHUNK);
    assert_int_equal(step_and_count(world), 0);
}
