/* Fails each allocation that sorting, accumulating and ranking make. */
#include "faults/sweep.h"

#include "sorting/types.h"

enum {
    ROWS = 300
};

static cvy_entity rows[ROWS];

/* One table is shuffled, one is nearly sorted, and a chain of parents runs against the order of a third. */
static fixture *open_stage(int workers)
{
    fixture *test = fixture_open(workers);
    cvy_world *world = test->world;
    for (int i = 0; i < ROWS; i++) {
        const Seat seat = {.key = (uint64_t)i % 7, .role = CVY_WANTS};
        rows[i] =
            i % 3 ? SPAWN(world, CVY_VALUE(Cell, {i * 7919 % 101}), CVY_ZERO(Damage), CVY_COPY(Seat, &seat))
                  : SPAWN(world, CVY_VALUE(Cell, {i == 30 ? 200 : i}), CVY_ZERO(Damage));
    }
    for (int i = 1; i < 60; i += 3) {
        assert_ok(cvy_set_parent(world, rows[i], rows[i + 3]));
    }
    assert_ok(cvy_world_trim(world));
    return test;
}

static uint64_t close_stage(fixture *test)
{
    const uint64_t hash = cvy_world_hash(test->world);
    fixture_close(test);
    return hash;
}

static uint64_t sort_and_retry(trial *attempt, cvy_sort_desc desc)
{
    fixture *test = open_stage(attempt->workers);
    desc.query = QUERY(test->world, CVY_WITH(Cell));
    const uint64_t before = cvy_world_hash(test->world);
    starve(attempt, test);
    const bool succeeded = !cvy_query_sort(test->world, &desc);
    relent(attempt, test, succeeded);
    assert_int_equal(cvy_world_hash(test->world) != before, succeeded);
    assert_ok(cvy_query_sort(test->world, &desc));
    return close_stage(test);
}

static uint64_t sort_by_field(trial *attempt)
{
    return sort_and_retry(attempt, (cvy_sort_desc){.type = CVY_TYPE(Cell), .field = "value"});
}

static uint64_t sort_by_depth(trial *attempt)
{
    return sort_and_retry(attempt, (cvy_sort_desc){.by_depth = true});
}

WORLD_TEST_AT(a_sort_without_memory_moves_no_row, 2)
{
    assert_true(sweep((trial){.workers = test->workers}, sort_by_field) > 20);
    assert_true(sweep((trial){.workers = test->workers}, sort_by_depth) > 20);
}

static void hit_all(cvy_batch *batch)
{
    for (size_t i = 0; i < ROWS; i++) {
        cvy_accumulate(batch, rows[i], Damage, {1});
    }
}

static uint64_t settle_and_retry(trial *attempt)
{
    fixture *test = open_stage(attempt->workers);
    cvy_world *world = test->world;
    const cvy_entity_job_desc job = {
        .each = hit_all, .terms = CVY_TERMS(CVY_WITH(Cell), CVY_ACCUMULATE(Damage), CVY_RANK(Seat))};
    starve(attempt, test);
    relent(attempt, test, !cvy_entity_job_run(world, &job));
    for (size_t i = 0; i < ROWS; i++) {
        assert_value(world, rows[i], Damage, cvy_get(world, rows[0], Damage)->value);
        assert_true(i % 3 == 0 ||
                    !cvy_get(world, rows[i], Seat)->rivals == !cvy_get(world, rows[1], Seat)->rivals);
    }
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Damage)), Damage, {0}));
    assert_ok(cvy_entity_job_run(world, &job));
    return close_stage(test);
}

SINGLE_TEST(without_memory_all_sums_and_ranks_are_written_or_none)
{
    assert_true(sweep((trial){.workers = 1}, settle_and_retry) > 20);
}
