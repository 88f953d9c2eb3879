/* What the pool's tests share. Callbacks only record, since cmocka's assertions belong to the main thread. A
 * test that needs threads to overlap makes them meet: it passes at any speed. */
#ifndef COVEY_TESTS_JOBS_FIXTURE_H
#define COVEY_TESTS_JOBS_FIXTURE_H

#include "jobs/pool.h"
#include "support/check.h"
#include "support/errors.h"
#include "support/rendezvous.h"

#include <pthread.h>

/* Runs the statement that follows with `pool` set to each of a range of pools: one worker, two, more than
 * there are cores, spinning and not. */
#define FOR_EACH_POOL(pool) for (cvy_pool * (pool) = next_pool(NULL); (pool); (pool) = next_pool(pool))
cvy_pool *next_pool(cvy_pool *previous);

/* Sends the pool's errors to pool_errors. */
cvy_pool *make_pool(cvy_pool_desc desc);
extern error_log pool_errors;

void await_count(atomic_int *count, int least);

typedef struct meeting {
    rendezvous point;
    int expected;
} meeting;

/* Job callbacks. */
void meet(void *context);                                    /* a meeting */
void meet_in_range(size_t begin, size_t end, void *context); /* likewise */
void count_call(void *context);                              /* an atomic_int */

cvy_job start_call(cvy_pool *pool, void (*run)(void *context), void *context, cvy_job after);

/* Runs a mix of nested, ranged and dependent jobs. True if all gave the right result. */
bool run_workload(cvy_pool *pool);

/* Runs the workload repeatedly from several threads at once, and asserts on the results. */
void run_workload_on_threads(cvy_pool *pool, size_t thread_count);

#endif
