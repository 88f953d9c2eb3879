/* Wrong calls get a named error, and the pool goes on working. */
#include "fixture.h"

static void add_range_size(size_t begin, size_t end, void *total)
{
    *(size_t *)total += end - begin;
}

static void a_null_pool_is_refused(void **state)
{
    (void)state;
    const cvy_job_desc desc = {0};
    assert_int_equal(cvy_job_start(NULL, &desc), 0);
    assert_int_equal(cvy_job_run(NULL, &desc), CVY_ERROR_ARGUMENT);
    assert_int_equal(cvy_job_wait(NULL, 1), CVY_ERROR_ARGUMENT);
    assert_true(cvy_job_poll(NULL, 1));
    assert_int_equal(cvy_pool_workers(NULL), 0);
    assert_int_equal(cvy_pool_set_workers(NULL, 1), CVY_ERROR_ARGUMENT);
    cvy_pool_destroy(NULL);
}

static void finish_nothing(void *ticket, void *context)
{
    (void)ticket, (void)context;
}

static void release_nothing(void *memory, size_t size, size_t alignment, void *context)
{
    (void)memory, (void)size, (void)alignment, (void)context;
}

static void a_contradictory_pool_is_refused(void **state)
{
    (void)state;
    assert_null(make_pool((cvy_pool_desc){.workers = -1}));
    assert_logged(&pool_errors, CVY_ERROR_ARGUMENT, "-1 workers");
    assert_null(make_pool((cvy_pool_desc){.workers = CVY_MAX_WORKERS + 1}));
    assert_logged(&pool_errors, CVY_ERROR_LIMIT, "1025 workers");
    assert_null(make_pool((cvy_pool_desc){.finish = finish_nothing}));
    assert_logged(&pool_errors, CVY_ERROR_ARGUMENT, "enqueue");
    assert_null(make_pool((cvy_pool_desc){.allocator = &(cvy_allocator){.release = release_nothing}}));
    assert_logged(&pool_errors, CVY_ERROR_ARGUMENT, "allocate");
    const cvy_pool_desc newer[] = {{.workers = 1}, {.workers = 1}};
    assert_null(cvy_pool_create_sized(newer, sizeof newer));
}

static void assert_job_refused(cvy_pool *pool, const cvy_job_desc *desc, cvy_result code, const char *words)
{
    assert_int_equal(cvy_job_start(pool, desc), 0);
    assert_logged(&pool_errors, code, words);
    assert_int_equal(cvy_job_run(pool, desc), code);
    assert_logged(&pool_errors, code, words);
}

static void a_contradictory_job_is_refused(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        assert_job_refused(pool, NULL, CVY_ERROR_ARGUMENT, "null descriptor");
        assert_job_refused(pool, &(cvy_job_desc){.run = count_call, .range = add_range_size},
                           CVY_ERROR_ARGUMENT, "both run and range");
        assert_job_refused(pool, &(cvy_job_desc){.run = count_call, .count = 5}, CVY_ERROR_ARGUMENT,
                           "count of 5");
        assert_job_refused(pool, &(cvy_job_desc){.after = &(cvy_jobs){.count = 2}}, CVY_ERROR_ARGUMENT,
                           "items are null");
#if SIZE_MAX > UINT32_MAX
        assert_job_refused(
            pool, &(cvy_job_desc){.range = add_range_size, .count = (size_t)UINT32_MAX + 1, .grain = 1},
            CVY_ERROR_LIMIT, "4294967296");
#endif
        assert_true(run_workload(pool));
    }
}

static void the_largest_count_does_not_overflow(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 1});
    size_t total = 0;
    const cvy_job_desc desc = {
        .range = add_range_size, .context = &total, .count = SIZE_MAX, .grain = SIZE_MAX / 2};
    assert_int_equal(cvy_job_run(pool, &desc), CVY_OK);
    assert_int_equal(total, SIZE_MAX);
    cvy_pool_destroy(pool);
}

static void a_job_descriptor_may_be_older_or_newer(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 1});
    atomic_int calls = 0;
    cvy_job_desc descs[2] = {{.run = count_call, .context = &calls}};
    assert_int_equal(cvy_job_run_sized(pool, descs, sizeof descs), CVY_OK);
    descs[0].count = descs[1].count = 1;
    assert_int_equal(cvy_job_run_sized(pool, descs, offsetof(cvy_job_desc, count)), CVY_OK);
    assert_int_equal(cvy_job_run_sized(pool, descs, sizeof descs), CVY_ERROR_ARGUMENT);
    assert_logged(&pool_errors, CVY_ERROR_ARGUMENT, "newer");
    assert_int_equal(calls, 2);
    cvy_pool_destroy(pool);
}

static void a_handle_that_was_never_given_out_is_refused(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        const cvy_job real = start_call(pool, NULL, NULL, 0);
        const cvy_job garbage[] = {1,
                                   42,
                                   UINT64_MAX,
                                   real + 100,
                                   real + 100000,
                                   real + CVY_JOB_GENERATION,
                                   real + 2 * CVY_JOB_GENERATION,
                                   cvy_mix(7)};
        for (size_t index = 0; index < CVY_LENGTH(garbage); index++) {
            assert_int_equal(cvy_job_wait(pool, garbage[index]), CVY_ERROR_STALE);
            assert_logged(&pool_errors, CVY_ERROR_STALE, "not the handle");
            assert_true(cvy_job_poll(pool, garbage[index]));
            assert_logged(&pool_errors, CVY_ERROR_STALE, "not the handle");
        }
        assert_job_refused(pool, &(cvy_job_desc){.after = CVY_JOBS(real, UINT64_MAX)}, CVY_ERROR_STALE,
                           "0xffffffffffffffff");
        assert_true(run_workload(pool));
    }
}

typedef struct culprit {
    cvy_pool *pool;
    _Atomic cvy_job target;
    meeting *meeting;
    atomic_int refusals;
} culprit;

static cvy_job target_of(culprit *self)
{
    while (!self->target) {
    }
    return self->target;
}

static void wait_for_target(void *context)
{
    culprit *self = context;
    if (self->meeting)
        meet(self->meeting);
    self->refusals += cvy_job_wait(self->pool, target_of(self)) == CVY_ERROR_CYCLE;
}

static void wait_for_target_in_range(size_t begin, size_t end, void *context)
{
    (void)begin, (void)end;
    wait_for_target(context);
}

static void wait_for_target_on_every_worker(void *context)
{
    culprit *self = context;
    meeting all = {.expected = cvy_pool_workers(self->pool)};
    self->meeting = &all;
    cvy_job_run(self->pool, &(cvy_job_desc){.range = wait_for_target_in_range,
                                            .context = self,
                                            .count = (size_t)all.expected,
                                            .grain = 1});
    self->meeting = NULL;
}

static void run_after_target(void *context)
{
    culprit *self = context;
    const cvy_job_desc desc = {.run = count_call, .after = CVY_JOBS(target_of(self))};
    self->refusals += cvy_job_run(self->pool, &desc) == CVY_ERROR_CYCLE;
}

static void assert_self_wait_refused(cvy_pool *pool, void (*run)(void *context), int refusals)
{
    culprit self = {.pool = pool};
    self.target = start_call(pool, run, &self, 0);
    assert_int_equal(cvy_job_wait(pool, self.target), CVY_OK);
    assert_int_equal(self.refusals, refusals);
    ERROR_LOG_EXPECT(&pool_errors, (size_t)refusals, (size_t)refusals, CVY_ERROR_CYCLE, "cannot end", NULL);
}

static void a_job_that_waits_for_itself_is_told(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        assert_self_wait_refused(pool, wait_for_target, 1);
        assert_self_wait_refused(pool, run_after_target, 1);
        assert_self_wait_refused(pool, wait_for_target_on_every_worker, cvy_pool_workers(pool));
    }
}

static void of_jobs_that_wait_in_a_circle_one_is_told(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        meeting all = {.expected = CVY_MIN(cvy_pool_workers(pool), 3)};
        culprit circle[3];
        cvy_job jobs[3];
        for (size_t index = 0; index < 3; index++) {
            circle[index] = (culprit){.pool = pool, .meeting = &all};
            jobs[index] = start_call(pool, wait_for_target, &circle[index], 0);
        }
        for (size_t index = 0; index < 3; index++)
            circle[index].target = jobs[(index + 1) % 3];
        assert_int_equal(cvy_job_run(pool, &(cvy_job_desc){.after = &(cvy_jobs){jobs, 3}}), CVY_OK);
        assert_int_equal(circle[0].refusals + circle[1].refusals + circle[2].refusals, 1);
        assert_logged(&pool_errors, CVY_ERROR_CYCLE, "cannot end");
    }
}

static void destroy_pool(void *pool)
{
    cvy_pool_destroy(pool);
}

static void resize_pool(void *pool)
{
    cvy_pool_set_workers(pool, 5);
}

static void a_job_cannot_destroy_or_resize_its_pool(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        cvy_job_wait(pool, start_call(pool, destroy_pool, pool, 0));
        assert_logged(&pool_errors, CVY_ERROR_BUSY, "cvy_pool_destroy");
        cvy_job_wait(pool, start_call(pool, resize_pool, pool, 0));
        assert_logged(&pool_errors, CVY_ERROR_BUSY, "cvy_pool_set_workers");
        assert_true(run_workload(pool));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_null_pool_is_refused),
        cmocka_unit_test(a_contradictory_pool_is_refused),
        cmocka_unit_test(a_contradictory_job_is_refused),
        cmocka_unit_test(the_largest_count_does_not_overflow),
        cmocka_unit_test(a_job_descriptor_may_be_older_or_newer),
        cmocka_unit_test(a_handle_that_was_never_given_out_is_refused),
        cmocka_unit_test(a_job_that_waits_for_itself_is_told),
        cmocka_unit_test(of_jobs_that_wait_in_a_circle_one_is_told),
        cmocka_unit_test(a_job_cannot_destroy_or_resize_its_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
