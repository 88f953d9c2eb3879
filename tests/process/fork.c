/* What a forked child can do with its parent's pools and worlds. A child uses only CHECK, since cmocka's
 * assertions would carry it on into the next test. */
#include "support/suite.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCHDOG_SECONDS = 100
};

static pid_t start_child(void)
{
    const pid_t child = fork();
    if (!child) {
        alarm(WATCHDOG_SECONDS);
    }
    return child;
}

static _Noreturn void end_child(void)
{
    _exit(take_failed_checks() != 0);
}

static bool child_succeeds(pid_t child)
{
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

typedef struct {
    uint32_t age, span;
} Cell;
CVY_COMPONENT(Cell);

static void renew_cells(cvy_batch *batch)
{
    Cell *cell = cvy_write(batch, Cell);
    for (size_t i = 0; i < batch->count; i++) {
        if (++cell[i].age == cell[i].span) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_VALUE(Cell, {0, cell[i].span + 1}));
        }
    }
}

static void add_cells(cvy_world *world)
{
    for (uint32_t i = 0; i < 10000; i++) {
        assert_true(cvy_spawn(world, CVY_VALUE(Cell, {0, 1 + i % 7})));
    }
    assert_true(cvy_system_create(
        world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Cell)), .each = renew_cells}));
}

static void step_thrice(cvy_world *world)
{
    for (int frame = 0; frame < 3; frame++) {
        CHECK(cvy_world_step(world, 1) == CVY_OK);
    }
}

static void count_call(void *calls)
{
    atomic_fetch_add((atomic_int *)calls, 1);
}

typedef struct meeting {
    rendezvous point;
    size_t workers;
} meeting;

static void meet(size_t begin, size_t end, void *context)
{
    (void)begin, (void)end;
    meeting *all = context;
    rendezvous_meet(&all->point, all->workers);
}

static void check_workers_all_work(cvy_pool *pool, int workers)
{
    meeting all = {.workers = (size_t)workers};
    CHECK(cvy_pool_workers(pool) == workers);
    CHECK(!cvy_job_run(pool,
                       &(cvy_job_desc){.range = meet, .context = &all, .count = all.workers, .grain = 1}));
}

WORLD_TEST(a_child_can_destroy_a_world_at_once)
{
    add_cells(world);
    step_thrice(world);
    const pid_t child = start_child();
    if (!child) {
        cvy_world_destroy(world);
        end_child();
    }
    assert_true(child_succeeds(child));
}

static void *refuse_ticket(void (*task)(void *), void *argument, void *enqueued)
{
    (void)task, (void)argument;
    count_call(enqueued);
    return NULL;
}

static void forget_ticket(void *ticket, void *context)
{
    (void)ticket, (void)context;
}

SINGLE_TEST(a_child_borrows_no_threads_until_the_host_asks_again)
{
    atomic_int enqueued = 0;
    cvy_pool *pool = cvy_pool_create(&(cvy_pool_desc){
        .workers = 4, .enqueue = refuse_ticket, .finish = forget_ticket, .host_context = &enqueued});
    fixture *hosted = fixture_open_on(pool);
    add_cells(hosted->world);
    step_thrice(hosted->world);
    const pid_t child = start_child();
    if (!child) {
        enqueued = 0;
        CHECK(cvy_pool_workers(pool) == 1);
        step_thrice(hosted->world);
        CHECK(enqueued == 0);
        CHECK(cvy_pool_set_workers(pool, 4) == CVY_OK);
        CHECK(cvy_job_wait(pool, cvy_job_start(pool, &(cvy_job_desc){0})) == CVY_OK);
        CHECK(enqueued == 3);
        cvy_world_destroy(hosted->world);
        cvy_pool_destroy(pool);
        end_child();
    }
    assert_true(child_succeeds(child));
    fixture_close(hosted);
    cvy_pool_destroy(pool);
}

/* ThreadSanitizer cannot follow a child of a threaded process that starts threads. */
#if defined(__SANITIZE_THREAD__)
#define AT_WORKERS_THAT_RESTART(name) SINGLE_TEST(name)
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define AT_WORKERS_THAT_RESTART(name) SINGLE_TEST(name)
#endif
#endif
#ifndef AT_WORKERS_THAT_RESTART
#define AT_WORKERS_THAT_RESTART WORLD_TEST
#define CHILDREN_START_THREADS
#endif

AT_WORKERS_THAT_RESTART(a_child_and_its_child_step_and_save_the_future_that_the_parent_has)
{
    char path[] = "/tmp/covey-fork-XXXXXX";
    assert_ok(close(mkstemp(path)));
    add_cells(world);
    step_thrice(world);
    const pid_t child = start_child();
    if (!child) {
        step_thrice(world);
        const pid_t grandchild = start_child();
        if (grandchild) {
            CHECK(child_succeeds(grandchild));
        } else {
            step_thrice(world);
            CHECK(cvy_world_save(world, path) == CVY_OK);
        }
        check_workers_all_work(cvy_world_pool(world), test->workers);
        cvy_world_destroy(world);
        CHECK(test->errors.count == 0);
        end_child();
    }
    step_thrice(world);
    step_thrice(world);
    const uint64_t hash = cvy_world_hash(world);
    assert_true(child_succeeds(child));
    step_thrice(world);
    assert_ok(cvy_world_load(world, path, NULL));
    assert_int_equal(cvy_world_hash(world), hash);
    assert_ok(remove(path));
}

SINGLE_TEST(a_pool_without_threads_keeps_its_unfinished_jobs_in_the_child)
{
    cvy_pool *pool = cvy_world_pool(world);
    atomic_int calls = 0;
    const cvy_job job = cvy_job_start(pool, &(cvy_job_desc){.run = count_call, .context = &calls});
    const pid_t child = start_child();
    CHECK(cvy_job_wait(pool, job) == CVY_OK && calls == 1);
    if (!child) {
        end_child();
    }
    assert_true(child_succeeds(child));
}

#ifdef CHILDREN_START_THREADS

static void stay_until_forked(void *point)
{
    rendezvous_meet(point, 2);
}

WORLD_TEST_AT(a_job_that_is_unfinished_at_a_fork_goes_on_only_in_the_parent, 2, 8)
{
    error_log errors = {0};
    cvy_pool *pool = cvy_pool_create(
        &(cvy_pool_desc){.workers = test->workers, .on_error = error_log_record, .error_context = &errors});
    /* A thread that is still starting holds locks of AddressSanitizer, for which the child would wait. */
    check_workers_all_work(pool, test->workers);
    check_workers_all_work(cvy_world_pool(world), test->workers);
    atomic_int calls = 0;
    cvy_job_desc counting = {.run = count_call, .context = &calls};
    const cvy_job done = cvy_job_start(pool, &counting);
    assert_ok(cvy_job_wait(pool, done));
    rendezvous point = {0};
    const cvy_job running = cvy_job_start(pool, &(cvy_job_desc){.run = stay_until_forked, .context = &point});
    const cvy_job queued = cvy_job_start(
        pool, &(cvy_job_desc){.run = count_call, .context = &calls, .after = CVY_JOBS(running)});
    rendezvous_await(&point, 1);
    const pid_t child = start_child();
    if (!child) {
        for (int i = 0; i < 1000; i++) {
            CHECK(cvy_job_wait(pool, cvy_job_start(pool, &counting)) == CVY_OK);
        }
        CHECK(cvy_job_wait(pool, done) == CVY_OK);
        CHECK(cvy_job_wait(pool, running) == CVY_ERROR_STALE);
        CHECK(cvy_job_wait(pool, queued) == CVY_ERROR_STALE);
        CHECK(errors.count == 2 && strstr(errors.entries[1].message, "fork"));
        cvy_pool_destroy(pool);
        CHECK(calls == 1001);
        end_child();
    }
    rendezvous_arrive(&point);
    assert_ok(cvy_job_wait(pool, queued));
    assert_int_equal(calls, 2);
    assert_true(child_succeeds(child));
    cvy_pool_destroy(pool);
}

typedef struct busy_pool {
    cvy_pool *pool;
    atomic_bool stop;
    atomic_int calls;
} busy_pool;

static void *keep_pool_busy(void *context)
{
    busy_pool *busy = context;
    while (!busy->stop) {
        cvy_job_desc desc = {.run = count_call, .context = &busy->calls};
        const cvy_job jobs[] = {cvy_job_start(busy->pool, &desc), cvy_job_start(busy->pool, &desc)};
        desc.after = &(cvy_jobs){jobs, COUNT_OF(jobs)};
        CHECK(cvy_job_run(busy->pool, &desc) == CVY_OK);
    }
    return NULL;
}

/* The forks catch the other threads holding locks, stealing and falling asleep. The test's allocator has a
 * lock that a fork does not free, so nothing here uses it. */
WORLD_TEST(a_world_at_rest_works_in_the_child_whatever_else_its_pool_was_doing)
{
    busy_pool busy = {.pool = cvy_pool_create(&(cvy_pool_desc){.workers = test->workers})};
    cvy_world *resting = cvy_world_create(&(cvy_world_desc){.pool = busy.pool});
    add_cells(resting);
    add_cells(world);
    step_thrice(world);
    const uint64_t future = cvy_world_hash(world);
    pthread_t thread;
    assert_ok(pthread_create(&thread, NULL, keep_pool_busy, &busy));
    while (busy.calls < 1000) {
        sched_yield();
    }
    for (int round = 0; round < 20; round++) {
        const pid_t child = start_child();
        if (!child) {
            step_thrice(resting);
            CHECK(cvy_world_hash(resting) == future);
            check_workers_all_work(busy.pool, test->workers);
            cvy_world_destroy(resting);
            cvy_pool_destroy(busy.pool);
            end_child();
        }
        CHECK(child_succeeds(child));
    }
    busy.stop = true;
    assert_ok(pthread_join(thread, NULL));
    cvy_world_destroy(resting);
    cvy_pool_destroy(busy.pool);
}

#endif
