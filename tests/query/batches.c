/* The batches that a callback is given, and iteration from host code. */
#include "support/scene.h"

#include <pthread.h>

typedef struct layout {
    size_t total;
    size_t count_at[MANY]; /* by first row; zero where no batch starts */
    cvy_entity packed[MANY];
} layout;

static layout seen;

static void record_layout(cvy_batch *batch)
{
    if (CHECK(batch->total == seen.total && batch->count > 0 &&
              batch->first + batch->count <= batch->total)) {
        seen.count_at[batch->first] += batch->count;
        memcpy(seen.packed + batch->first, batch->entities, batch->count * sizeof(cvy_entity));
    }
}

static void run_layout(cvy_world *world, size_t total, size_t grain)
{
    memset(&seen, 0, sizeof seen);
    seen.total = total;
    const cvy_system system =
        SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = record_layout, .grain = grain);
    assert_steps(world);
    assert_ok(cvy_system_destroy(world, system));
}

static void assert_cut_at(size_t grain)
{
    for (size_t row = 0; row < seen.total;) {
        size_t expected = CVY_CHUNK_ROWS - row % CVY_CHUNK_ROWS;
        expected = expected < grain ? expected : grain;
        expected = expected < seen.total - row ? expected : seen.total - row;
        assert_int_equal(seen.count_at[row], expected);
        row += expected;
    }
}

WORLD_TEST(batches_are_cut_at_the_grain_within_each_chunk)
{
    SPAWN_NUMBERED(world, 2500);
    const size_t grains[] = {1, 7, 100, 1000, 1024, 3000, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(grains); i++) {
        run_layout(world, 2500, grains[i]);
        assert_cut_at(grains[i]);
    }
}

WORLD_TEST(the_default_grain_depends_on_the_rows_alone)
{
    const size_t rows_and_grain[][2] = {{1, 64},     {256, 64},   {257, 128},   {1000, 256},
                                        {1024, 256}, {2048, 512}, {2049, 1024}, {MANY, 1024}};
    for (size_t i = 0; i < COUNT_OF(rows_and_grain); i++) {
        SPAWN_NUMBERED(world, rows_and_grain[i][0] - cvy_world_count(world));
        run_layout(world, rows_and_grain[i][0], 0);
        assert_cut_at(rows_and_grain[i][1]);
    }
}

WORLD_TEST(first_packs_the_batches_of_all_tables_into_one_array)
{
    SPAWN_NUMBERED(world, 1500);
    SPAWN_NUMBERED(world, 3, CVY_TYPE(Red));
    SPAWN_NUMBERED(world, 2049, CVY_TYPE(Mass));
    SPAWN_NUMBERED(world, 10, CVY_TYPE(cvy_disabled));
    run_layout(world, 3552, 0);
    assert_true(rows_are(world, QUERY(world, CVY_READ(Number)), seen.packed, 3552));
}

static void add_optional_columns(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    const Mass *mass = cvy_read(batch, Mass);
    const Heat *heat = cvy_write(batch, Heat);
    CHECK(cvy_read(batch, Number) == number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value = (mass ? mass[i].value : -1) * 100 + (heat ? heat[i].value : -1);
    }
}

WORLD_TEST(an_absent_optional_or_any_of_column_is_null)
{
    const cvy_entity heavy = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Mass, {2}), CVY_ZERO(Red));
    const cvy_entity hot = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Heat, {3}));
    const cvy_entity neither = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Mass, {2}));
    SYSTEM(world, .each = add_optional_columns,
           .terms = CVY_TERMS(CVY_WRITE(Number), CVY_READ(Mass, CVY_OPTIONAL), CVY_WRITE(Heat, CVY_ANY_OF(1)),
                              CVY_WITH(Red, CVY_ANY_OF(1))));
    assert_steps(world);
    assert_value(world, heavy, Number, 199);
    assert_value(world, hot, Number, -97);
    assert_value(world, neither, Number, 0);
}

typedef struct walk {
    pthread_t thread;
    size_t next;
} walk;

static void follow_in_order(cvy_batch *batch)
{
    walk *progress = batch->context;
    CHECK(pthread_equal(progress->thread, pthread_self()));
    CHECK(batch->first == progress->next && batch->total == MANY);
    progress->next += batch->count;
    increment_numbers(batch);
}

WORLD_TEST(the_host_iterates_in_order_on_its_own_thread)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    walk progress = {.thread = pthread_self()};
    assert_ok(cvy_query_each(world, QUERY(world, CVY_WRITE(Number)), follow_in_order, &progress));
    assert_int_equal(progress.next, MANY);
    assert_value(world, e[MANY - 1], Number, MANY);
}

static void change_structure_directly(cvy_batch *batch)
{
    fixture *test = batch->context;
    cvy_world *world = batch->world;
    const cvy_entity e = batch->entities[0];
    CHECK(cvy_add(world, e, Red) == CVY_ERROR_BUSY);
    CHECK(cvy_set(world, e, Mass, {1}) == CVY_ERROR_BUSY);
    CHECK(cvy_remove(world, e, Number) == CVY_ERROR_BUSY);
    CHECK(cvy_destroy(world, e) == CVY_ERROR_BUSY);
    CHECK(cvy_spawn(world, CVY_ZERO(Number)) == 0);
    CHECK(cvy_instantiate(world, e, 1, NULL) == CVY_ERROR_BUSY);
    CHECK(test->errors.count == 6);
}

SINGLE_TEST(a_structural_change_during_iteration_is_refused_with_the_alternatives)
{
    SPAWN_NUMBERED(world, 1);
    const uint64_t hash = cvy_world_hash(world);
    cvy_query_each(world, QUERY(world, CVY_READ(Number)), change_structure_directly, test);
    assert_errors(test, CVY_ERROR_BUSY, "cvy_query_visit", "command");
    assert_int_equal(cvy_world_hash(world), hash);
}

static void overwrite_and_defer(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity e = batch->entities[i];
        CHECK(cvy_set(batch->world, e, Mass, {cvy_get(batch->world, e, Number)->value}) == CVY_OK);
        CHECK(cvy_defer_add(batch->commands, e, Red) == CVY_OK);
    }
}

WORLD_TEST(iteration_may_overwrite_and_its_commands_wait_for_a_sync_point)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    assert_ok(cvy_query_each(world, QUERY(world, CVY_WITH(Number)), overwrite_and_defer, NULL));
    assert_value(world, e[77], Mass, 77);
    assert_int_equal(MATCHES(world, CVY_WITH(Red)), 0);
    assert_ok(cvy_world_sync(world));
    assert_true(rows_are(world, QUERY(world, CVY_WITH(Red)), e, MANY));
}

typedef struct nesting {
    cvy_query query;
    atomic_size_t pairs;
} nesting;

static void iterate_inside(cvy_batch *batch)
{
    nesting *nest = batch->context;
    const Number *before = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_query_each(batch->world, nest->query, count_rows, &nest->pairs) == CVY_OK);
    }
    CHECK(cvy_read(batch, Number) == before);
}

SINGLE_TEST(iterations_nest_even_over_one_query)
{
    SPAWN_NUMBERED(world, 200);
    SPAWN_NUMBERED(world, 100, CVY_TYPE(Red));
    nesting nest = {.query = QUERY(world, CVY_READ(Number))};
    assert_ok(cvy_query_each(world, nest.query, iterate_inside, &nest));
    assert_int_equal(nest.pairs, 300 * 300);
}

static void reshape(cvy_world *world, cvy_entity entity, void *context)
{
    const cvy_entity *e = context;
    const int number = cvy_get(world, entity, Number)->value;
    if (CHECK(number % 2 == 0 && entity == e[number])) {
        CHECK(cvy_destroy(world, e[number + 1]) == CVY_OK);
        CHECK(cvy_spawn(world, CVY_VALUE(Number, {-1})));
        CHECK(cvy_add(world, entity, Red) == CVY_OK);
    }
}

SINGLE_TEST(a_visit_skips_the_dead_and_ignores_newcomers)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_query_visit(world, QUERY(world, CVY_READ(Number)), reshape, (void *)e));
    assert_int_equal(MATCHES(world, CVY_WITH(Red)), MANY / 2);
    assert_int_equal(cvy_world_count(world), MANY);
}

static void unmatch_all(cvy_world *world, cvy_entity entity, void *context)
{
    cvy_query *query = context;
    if (*query) {
        CHECK(cvy_remove_all(world, *query, Number) == CVY_OK);
        CHECK(cvy_query_destroy(world, *query) == CVY_OK);
        *query = 0;
    }
    CHECK(cvy_add(world, entity, Red) == CVY_OK);
}

SINGLE_TEST(a_visit_keeps_its_list_when_the_query_goes)
{
    SPAWN_NUMBERED(world, 10);
    cvy_query numbers = QUERY(world, CVY_READ(Number));
    assert_ok(cvy_query_visit(world, numbers, unmatch_all, &numbers));
    assert_int_equal(MATCHES(world, CVY_WITH(Red)), 10);
}
