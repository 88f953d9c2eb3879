/* Parallel-fors over entities, from host code. */
#include "support/scene.h"

#define START(world, ...) made(cvy_entity_job_start(world, &(cvy_entity_job_desc){__VA_ARGS__}))
#define RUN(world, ...) cvy_entity_job_run(world, &(cvy_entity_job_desc){__VA_ARGS__})

static void double_numbers(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value *= 2;
    }
}

static void check_settings(cvy_batch *batch)
{
    CHECK(batch->dt == 0.5F && batch->count <= 10 && batch->total == MANY);
    CHECK(cvy_read_resource(batch, Mass)->value == 3);
    count_rows(batch);
}

WORLD_TEST(a_blocking_job_takes_terms_or_a_query)
{
    atomic_size_t rows = 0;
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_set_resource(world, Mass, {3}));
    assert_ok(RUN(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = double_numbers));
    assert_ok(RUN(world, .terms = CVY_TERMS(CVY_WITH(Red)), .each = count_calls, .context = &rows));
    assert_ok(RUN(world, .query = QUERY(world, CVY_READ(Number)), .terms = CVY_TERMS(CVY_READ_RESOURCE(Mass)),
                  .each = check_settings, .context = &rows, .grain = 10, .dt = 0.5F));
    assert_int_equal(rows, MANY);
    assert_value(world, e[MANY - 1], Number, 2 * (MANY - 1));
    assert_int_equal(cvy_world_frame(world), 0);
}

WORLD_TEST(conflicting_jobs_run_in_order_and_a_direct_call_waits_for_them)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    for (int i = 0; i < 8; i++) {
        START(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
        START(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Red)), .each = increment_numbers);
        START(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Red)), .each = double_numbers,
              .grain = 100);
    }
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[i], Number, 256 * i + 510);
    }
}

WORLD_TEST_AT(independent_jobs_overlap_and_starting_waits_for_none, 2, 8)
{
    rendezvous point = {0};
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Mass));
    START(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = meet_another, .context = &point);
    START(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = do_nothing);
    START(world, .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_READ(Heat, CVY_OPTIONAL)), .each = meet_another,
          .context = &point);
    assert_ok(cvy_world_sync(world));
    assert_int_equal(point.arrived, 2);
}

static void advance(void *context)
{
    CHECK((*(atomic_size_t *)context)++ % (2 * MANY + 1) == 0);
}

static void count_after_first(cvy_batch *batch)
{
    CHECK(*(atomic_size_t *)batch->context > 0);
    count_rows(batch);
}

WORLD_TEST(handles_mix_with_those_of_plain_jobs)
{
    atomic_size_t progress = 0;
    cvy_pool *pool = cvy_world_pool(world);
    SPAWN_NUMBERED(world, MANY);
    const cvy_job first = cvy_job_start(pool, &(cvy_job_desc){.run = advance, .context = &progress});
    cvy_job middle[2];
    for (size_t i = 0; i < 2; i++) {
        middle[i] = START(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = count_after_first,
                          .context = &progress, .after = CVY_JOBS(first));
    }
    const cvy_job both = cvy_job_start(pool, &(cvy_job_desc){.after = &(cvy_jobs){middle, 2}});
    const cvy_job last =
        cvy_job_start(pool, &(cvy_job_desc){.run = advance, .context = &progress, .after = CVY_JOBS(both)});
    while (!cvy_job_poll(pool, last)) {
    }
    assert_int_equal(progress, 2 * MANY + 2);
    assert_steps(world);
    assert_true(cvy_job_poll(pool, middle[0]));
}

static void tag_red(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_add(batch->commands, batch->entities[i], Red);
    }
}

WORLD_TEST(waiting_applies_no_command)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_job_wait(cvy_world_pool(world),
                           START(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = tag_red)));
    assert_ok(RUN(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = tag_red));
    assert_ok(cvy_destroy(world, e[0]));
    assert_ok(cvy_world_trim(world));
    assert_int_equal(MATCHES(world, CVY_WITH(Red)), 0);
    assert_steps(world);
    assert_int_equal(MATCHES(world, CVY_WITH(Red)), MANY - 1);
    assert_int_equal(cvy_world_skipped(world), 2);
}

static void switch_off(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_row_enable(batch, i, Switch, false);
    }
}

WORLD_TEST(a_job_filters_when_its_turn_comes)
{
    atomic_size_t rows = 0;
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Switch));
    START(world, .terms = CVY_TERMS(CVY_WRITE(Switch)), .each = switch_off);
    assert_ok(
        RUN(world, .terms = CVY_TERMS(CVY_WITH(Switch, CVY_OFF)), .each = count_rows, .context = &rows));
    assert_int_equal(rows, MANY);
}

static void read_undeclared(cvy_batch *batch)
{
    CHECK(!cvy_read(batch, Mass));
}

WORLD_TEST(a_jobs_error_comes_from_the_blocking_call_or_the_next_sync_point)
{
    SPAWN(world, CVY_ZERO(Number));
    START(world, .name = "started", .terms = CVY_TERMS(CVY_READ(Number)), .each = read_undeclared);
    assert_int_equal(cvy_world_count(world), 1);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "started", "Mass");
    assert_steps(world);
    assert_fails(
        test, RUN(world, .name = "blocking", .terms = CVY_TERMS(CVY_READ(Number)), .each = read_undeclared),
        CVY_ERROR_ACCESS, "blocking", "Mass");
}

static void run_failing_jobs(cvy_batch *batch)
{
    const cvy_terms *terms = CVY_TERMS(CVY_READ(Number));
    CHECK(RUN(batch->world, .name = "former", .terms = terms, .each = read_undeclared) == CVY_ERROR_ACCESS);
    CHECK(RUN(batch->world, .name = "latter", .terms = terms, .each = read_undeclared) == CVY_ERROR_ACCESS);
}

WORLD_TEST(a_job_that_fails_inside_an_exclusive_system_fails_the_step)
{
    SPAWN(world, CVY_ZERO(Number));
    SYSTEM(world, .exclusive = run_failing_jobs);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = read_undeclared);
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_ACCESS);
    assert_errors(test, CVY_ERROR_ACCESS, "Mass");
    const char *message = NULL;
    assert_int_equal(cvy_world_error(world, &message), CVY_ERROR_ACCESS);
    assert_non_null(strstr(message, "former"));
}

static void start_jobs_and_leave(cvy_batch *batch)
{
    const cvy_entity_job_desc descs[] = {{.terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers},
                                         {.terms = CVY_TERMS(CVY_WITH(Number)), .each = tag_red}};
    CHECK(cvy_entity_job_start(batch->world, &descs[0]) && cvy_entity_job_start(batch->world, &descs[1]));
}

WORLD_TEST(jobs_that_an_exclusive_system_starts_end_at_its_sync_point)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .exclusive = start_jobs_and_leave);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Red)), .each = double_numbers);
    assert_steps(world);
    assert_value(world, e[MANY - 1], Number, 2 * MANY);
}

static void total_by_lookup(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < MANY; i++) {
        mass->value += cvy_lookup(batch, e[i], Number)->value - (int)i;
    }
}

WORLD_TEST(a_blocking_job_runs_behind_the_started_ones_that_it_conflicts_with)
{
    const cvy_entity total = SPAWN(world, CVY_ZERO(Mass));
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    START(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers, .grain = 10);
    START(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Red)), .each = increment_numbers);
    assert_ok(RUN(world, .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_LOOKUP(Number)), .each = total_by_lookup,
                  .context = (void *)e));
    assert_value(world, total, Mass, MANY);
}

WORLD_TEST(destroying_the_world_waits_for_its_jobs)
{
    atomic_size_t *rows = calloc(1, sizeof *rows);
    cvy_pool *pool = cvy_pool_create(&(cvy_pool_desc){.workers = test->workers});
    cvy_world *doomed = cvy_world_create(&(cvy_world_desc){.pool = pool});
    SPAWN_NUMBERED(doomed, MANY);
    for (int i = 0; i < 10; i++) {
        START(doomed, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = count_rows, .context = rows,
              .grain = 10);
        START(doomed, .terms = CVY_TERMS(CVY_WITH(Number)), .each = tag_red);
    }
    cvy_world_destroy(doomed);
    assert_int_equal(*rows, 10 * MANY);
    free(rows);
    cvy_pool_destroy(pool);
}

WORLD_TEST(jobs_that_are_never_synced_do_not_pile_up)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    size_t settled = 0;
    for (int i = 0; i < 2000; i++) {
        assert_ok(RUN(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers));
        settled = i == 100 ? test->memory.live_bytes : settled;
    }
    assert_value(world, e, Number, 2000);
    assert_in_range(test->memory.live_bytes, 0, settled + 100000);
}

static void ask_from_a_plain_job(void *world)
{
    CHECK(cvy_world_count(world) == 1);
}

static void count_rows_seen(cvy_batch *batch)
{
    *(size_t *)batch->context += batch->count;
}

WORLD_TEST(a_plain_job_that_reads_the_world_is_not_taken_for_the_host)
{
    size_t rows = 0;
    cvy_spawn(world);
    cvy_pool *pool = cvy_world_pool(world);
    cvy_job first =
        cvy_entity_job_start(world, &(cvy_entity_job_desc){.each = count_rows_seen, .context = &rows});
    cvy_job plain = cvy_job_start(
        pool, &(cvy_job_desc){.run = ask_from_a_plain_job, .context = world, .after = CVY_JOBS(first)});
    cvy_job last = cvy_entity_job_start(
        world, &(cvy_entity_job_desc){.each = count_rows_seen, .context = &rows, .after = CVY_JOBS(plain)});
    assert_ok(cvy_job_wait(pool, last));
    assert_int_equal(rows, 2);
}

static void adopt_self(cvy_batch *batch)
{
    cvy_defer_set_parent(batch->commands, batch->entities[0], batch->entities[0]);
}

WORLD_TEST(a_failed_command_names_the_entity_job_that_recorded_it)
{
    cvy_spawn(world);
    assert_ok(cvy_entity_job_run(world, &(cvy_entity_job_desc){.name = "adopt", .each = adopt_self}));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_CYCLE, "adopt");
}

WORLD_TEST(a_changed_term_of_an_entity_job_needs_a_query_to_remember_by)
{
    const cvy_entity_job_desc job = {.terms = CVY_TERMS(CVY_READ(cvy_links, CVY_CHANGED)),
                                     .each = adopt_self};
    assert_fails(test, cvy_entity_job_run(world, &job), CVY_ERROR_ARGUMENT, "changed", ".query");
}
