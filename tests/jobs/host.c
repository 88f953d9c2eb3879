/* The pool on borrowed threads, under hosts that run its calls in every order that they may. */
#include "mock_host.h"

#include <sched.h>

static void every_host_gets_its_tickets_back_by_the_end_of_a_wait(void **state)
{
    (void)state;
    for (host_kind kind = INLINE; kind < HOST_KINDS; kind++) {
        cvy_pool *pool = open_host(kind, 1);
        for (int round = 0; round < 40; round++) {
            assert_int_equal(cvy_pool_set_workers(pool, 1 + round % 5), CVY_OK);
            assert_true(run_workload(pool));
            assert_int_equal(host.open_tickets, 0);
        }
        close_host(pool);
    }
}

static void several_threads_share_a_pool_on_every_host(void **state)
{
    (void)state;
    for (host_kind kind = INLINE; kind < HOST_KINDS; kind++) {
        cvy_pool *pool = open_host(kind, 3);
        run_workload_on_threads(pool, CVY_GUEST_SLOTS + 2);
        close_host(pool);
    }
}

static void starting_a_job_runs_nothing_and_destroy_runs_it(void **state)
{
    (void)state;
    for (host_kind kind = INLINE; kind < HOST_KINDS; kind++) {
        cvy_pool *pool = open_host(kind, 4);
        atomic_int calls = 0;
        start_call(pool, count_call, &calls, start_call(pool, count_call, &calls, 0));
        if (kind < ONE_THREAD)
            assert_int_equal(calls, 0);
        close_host(pool);
        assert_int_equal(calls, 2);
    }
}

typedef struct late_fork {
    cvy_pool *pool;
    atomic_int guest_gone;
    meeting all;
} late_fork;

static void fork_once_the_guest_is_gone(void *context)
{
    late_fork *self = context;
    await_count(&self->guest_gone, 1);
    cvy_job_run(self->pool, &(cvy_job_desc){.range = meet_in_range,
                                            .context = &self->all,
                                            .count = (size_t)self->all.expected,
                                            .grain = 1});
}

static void work_left_behind_runs_in_parallel_and_frees_the_hosts_threads(void **state)
{
    (void)state;
    cvy_pool *pool = open_host(THREAD_EACH, 4);
    for (int round = 0; round < 100; round++) {
        late_fork self = {.pool = pool, .all.expected = 3};
        const cvy_job job = start_call(pool, fork_once_the_guest_is_gone, &self, 0);
        self.guest_gone = 1;
        rendezvous_await(&self.all.point, 3);
        while (host.running_calls)
            sched_yield();
        if (round % 2) {
            assert_int_equal(cvy_job_wait(pool, job), CVY_OK);
            assert_int_equal(host.open_tickets, 0);
        }
    }
    close_host(pool);
}

static void workers_come_back_for_each_fork_of_a_frame(void **state)
{
    (void)state;
    cvy_pool *pool = open_host(THREAD_EACH, 4);
    cvy_slot *slot = cvy_pool_enter(pool);
    for (int round = 0; round < 300; round++) {
        meeting all = {.expected = 4};
        cvy_job_run(pool, &(cvy_job_desc){.range = meet_in_range, .context = &all, .count = 4, .grain = 1});
        assert_int_equal(host.open_tickets, 3);
        while (round % 4 && host.running_calls > round % 4 - 1)
            sched_yield();
    }
    cvy_pool_leave(slot);
    assert_int_equal(host.open_tickets, 0);
    close_host(pool);
}

static void a_pool_may_have_the_most_workers(void **state)
{
    (void)state;
    cvy_pool *pool = open_host(AT_FINISH, CVY_MAX_WORKERS);
    assert_int_equal(cvy_pool_workers(pool), CVY_MAX_WORKERS);
    assert_true(run_workload(pool));
    close_host(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_host_gets_its_tickets_back_by_the_end_of_a_wait),
        cmocka_unit_test(several_threads_share_a_pool_on_every_host),
        cmocka_unit_test(starting_a_job_runs_nothing_and_destroy_runs_it),
        cmocka_unit_test(work_left_behind_runs_in_parallel_and_frees_the_hosts_threads),
        cmocka_unit_test(workers_come_back_for_each_fork_of_a_frame),
        cmocka_unit_test(a_pool_may_have_the_most_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
