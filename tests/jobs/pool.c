/* A pool's life: its threads, its memory, and failures to get either. */
#include "fixture.h"

#include "base/os.h"
#include "support/allocator.h"

#include <errno.h>
#include <stdlib.h>

static atomic_int live_threads;
static int threads_until_failure = -1;

#ifdef _WIN32
typedef unsigned thread_result;
#else
typedef void *thread_result;
#endif

typedef struct thread_call {
    thread_result (*run)(void *argument);
    void *argument;
} thread_call;

static thread_result run_counted(void *context)
{
    const thread_call call = *(thread_call *)context;
    free(context);
    thread_result result = call.run(call.argument);
    live_threads--;
    return result;
}

/* Null if this thread is to be refused. */
static thread_call *grant_thread(thread_result (*run)(void *), void *argument)
{
    if (threads_until_failure >= 0 && threads_until_failure-- == 0)
        return NULL;
    thread_call *call = malloc(sizeof *call);
    *call = (thread_call){run, argument};
    live_threads++;
    return call;
}

#ifdef _WIN32
/* The library calls _beginthreadex through a pointer that it imports, so that pointer is wrapped. */
typedef uintptr_t begin_fn(void *security, unsigned stack, unsigned (*run)(void *), void *argument,
                           unsigned flags, unsigned *id);
extern begin_fn *const __real___imp__beginthreadex;
static uintptr_t begin_counted(void *security, unsigned stack, unsigned (*run)(void *), void *argument,
                               unsigned flags, unsigned *id)
{
    thread_call *call = grant_thread(run, argument);
    return call ? __real___imp__beginthreadex(security, stack, run_counted, call, flags, id) : 0;
}
begin_fn *const __wrap___imp__beginthreadex = begin_counted;
#else
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    thread_call *call = grant_thread(run, argument);
    return call ? __real_pthread_create(thread, attributes, run_counted, call) : EAGAIN;
}
#endif

static counting_allocator counter;

static void assert_workers(cvy_pool *pool, int workers)
{
    assert_int_equal(cvy_pool_workers(pool), workers);
    assert_int_equal(live_threads, workers - 1);
    meeting all = {.expected = workers};
    const cvy_job_desc desc = {.range = meet_in_range, .context = &all, .count = (size_t)workers, .grain = 1};
    assert_int_equal(cvy_job_run(pool, &desc), CVY_OK);
    assert_checks_held();
}

static void the_default_is_a_worker_for_each_usable_cpu(void **state)
{
    (void)state;
    cvy_pool *pool = cvy_pool_create(NULL);
    assert_workers(pool, cvy_os_cpus());
    cvy_pool_destroy(pool);
}

static void ten_thousand_pools_are_destroyed_used_or_not(void **state)
{
    (void)state;
    atomic_int calls = 0;
    for (int index = 0; index < 10000; index++) {
        cvy_pool *pool = make_pool((cvy_pool_desc){.workers = index % 5 == 0 ? 2 + index % 3 : 1});
        if (index % 4 == 0)
            start_call(pool, count_call, &calls, 0);
        cvy_pool_destroy(pool);
    }
    assert_int_equal(calls, 2500);
    assert_int_equal(live_threads, 0);
}

typedef struct spawner {
    cvy_pool *pool;
    atomic_int calls;
} spawner;

static void spawn_successor(void *context)
{
    spawner *self = context;
    if (++self->calls < 1000)
        start_call(self->pool, spawn_successor, self, start_call(self->pool, NULL, NULL, 0));
}

static void destroy_finishes_jobs_and_the_jobs_they_start(void **state)
{
    (void)state;
    for (int workers = 1; workers <= 8; workers *= 2) {
        spawner self = {.pool = make_pool((cvy_pool_desc){.workers = workers})};
        start_call(self.pool, spawn_successor, &self, 0);
        cvy_pool_destroy(self.pool);
        assert_int_equal(self.calls, 1000);
    }
}

static void surplus_workers_end_and_their_jobs_survive(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 2});
    const int counts[] = {8, 3, 1, 100, 2, 2, 5, 1};
    spawner spawners[CVY_LENGTH(counts)];
    for (size_t index = 0; index < CVY_LENGTH(counts); index++) {
        spawners[index] = (spawner){.pool = pool};
        start_call(pool, spawn_successor, &spawners[index], 0);
        assert_int_equal(cvy_pool_set_workers(pool, counts[index]), CVY_OK);
        assert_workers(pool, counts[index]);
        if (counts[index] > 1)
            await_count(&spawners[index].calls, 1000);
    }
    cvy_pool_destroy(pool);
    for (size_t index = 0; index < CVY_LENGTH(counts); index++)
        assert_int_equal(spawners[index].calls, 1000);
}

static void idle_workers_go_to_sleep(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        assert_true(run_workload(pool));
        await_count(&pool->sleepers[CVY_ASLEEP_IDLE], cvy_pool_workers(pool) - 1);
    }
}

static void a_refused_thread_changes_nothing(void **state)
{
    (void)state;
    counting_allocator_init(&counter);
    for (int granted = 0; granted < 3; granted++) {
        threads_until_failure = granted;
        assert_null(make_pool((cvy_pool_desc){.workers = 4, .allocator = &counter.allocator}));
        assert_logged(&pool_errors, CVY_ERROR_THREAD, "of 4");
        assert_int_equal(counter.live_bytes, 0);

        cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 2, .allocator = &counter.allocator});
        const size_t bytes = counter.live_bytes;
        const size_t slots = cvy_pool_slot_count(pool);
        threads_until_failure = granted;
        assert_int_equal(cvy_pool_set_workers(pool, 5), CVY_ERROR_THREAD);
        assert_logged(&pool_errors, CVY_ERROR_THREAD, "of 5");
        assert_int_equal(counter.live_bytes, bytes);
        assert_int_equal(cvy_pool_slot_count(pool), slots);
        assert_workers(pool, 2);
        assert_int_equal(cvy_pool_set_workers(pool, 5), CVY_OK);
        assert_workers(pool, 5);
        cvy_pool_destroy(pool);
    }
}

enum {
    HELD_JOBS = 700
};

/* Starts jobs that pile up behind a gate, and one after them all. Returns how many were refused. */
static int pile_up_jobs(cvy_pool *pool)
{
    meeting gate = {.expected = 2};
    atomic_int calls = 0;
    cvy_job jobs[HELD_JOBS] = {start_call(pool, meet, &gate, 0)};
    int refused = 0;
    for (size_t index = 1; index < HELD_JOBS; index++) {
        jobs[index] = start_call(pool, count_call, &calls, jobs[0]);
        refused += !jobs[index];
    }
    const cvy_job_desc last = {.run = count_call, .context = &calls, .after = &(cvy_jobs){jobs, HELD_JOBS}};
    cvy_job lasts[3];
    for (size_t index = 0; index < CVY_LENGTH(lasts); index++) {
        lasts[index] = cvy_job_start(pool, &last);
        refused += !lasts[index];
    }
    rendezvous_arrive(&gate.point);
    for (size_t index = 0; index < CVY_LENGTH(lasts); index++)
        cvy_job_wait(pool, lasts[index]);
    assert_int_equal(calls, HELD_JOBS - 1 + (int)CVY_LENGTH(lasts) - refused);
    return refused + !jobs[0];
}

static void each_failed_allocation_is_one_error_and_no_leak(void **state)
{
    (void)state;
    for (size_t nth = 1, failures = 1; failures; nth++) {
        counting_allocator_init(&counter);
        counting_allocator_fail_nth(&counter, nth);
        cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 2, .allocator = &counter.allocator});
        failures = !pool;
        if (pool) {
            failures += cvy_pool_set_workers(pool, 4) != CVY_OK;
            assert_workers(pool, failures ? 2 : 4);
            failures += (size_t)pile_up_jobs(pool);
            assert_true(run_workload(pool));
        }
        cvy_pool_destroy(pool);
        assert_int_equal(failures, counter.refusals);
        ERROR_LOG_EXPECT(&pool_errors, failures, failures, CVY_ERROR_MEMORY, "no memory", NULL);
        assert_int_equal(counter.live_bytes, 0);
    }
    assert_checks_held();
}

static void steady_work_allocates_nothing(void **state)
{
    (void)state;
    counting_allocator_init(&counter);
    for (int workers = 1; workers <= 4; workers++) {
        cvy_pool *pool = make_pool((cvy_pool_desc){.workers = workers, .allocator = &counter.allocator});
        pile_up_jobs(pool);
        const size_t calls = counter.calls;
        for (int frame = 0; frame < 20; frame++)
            assert_int_equal(pile_up_jobs(pool), 0);
        assert_int_equal(counter.calls, calls);
        cvy_pool_destroy(pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_a_worker_for_each_usable_cpu),
        cmocka_unit_test(ten_thousand_pools_are_destroyed_used_or_not),
        cmocka_unit_test(destroy_finishes_jobs_and_the_jobs_they_start),
        cmocka_unit_test(surplus_workers_end_and_their_jobs_survive),
        cmocka_unit_test(idle_workers_go_to_sleep),
        cmocka_unit_test(a_refused_thread_changes_nothing),
        cmocka_unit_test(each_failed_allocation_is_one_error_and_no_leak),
        cmocka_unit_test(steady_work_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
