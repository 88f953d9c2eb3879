/* Plain jobs: ranges, dependencies, nesting, waiting and polling. */
#include "fixture.h"

#include <fenv.h>
#include <float.h>

static void nested_ranged_and_dependent_jobs_all_run(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        for (int round = 0; round < 20; round++)
            assert_true(run_workload(pool));
    }
}

static void more_host_threads_than_guest_slots_share_a_pool(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        run_workload_on_threads(pool, 3 * CVY_GUEST_SLOTS);
    }
}

static void every_worker_is_woken_for_jobs_that_must_overlap(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        const int workers = cvy_pool_workers(pool);
        for (int round = 0; round < 640 / (workers + 1); round++) {
            meeting all = {.expected = workers};
            cvy_job jobs[64];
            for (int index = 0; index < workers; index++)
                jobs[index] = start_call(pool, meet, &all, 0);
            assert_int_equal(cvy_job_run(pool, &(cvy_job_desc){.after = &(cvy_jobs){jobs, (size_t)workers}}),
                             CVY_OK);
            assert_int_equal(rendezvous_count(&all.point), workers);
        }
    }
}

static void a_job_runs_without_anyone_waiting(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 2, .spin_microseconds = -1});
    atomic_int calls = 0;
    for (int round = 1; round <= 2000; round++) {
        assert_int_not_equal(start_call(pool, count_call, &calls, 0), 0);
        await_count(&calls, round);
    }
    cvy_pool_destroy(pool);
}

static void note_range_end(size_t begin, size_t end, void *ends)
{
    ((size_t *)ends)[begin] += end;
}

static void ranges_depend_only_on_count_and_grain(void **state)
{
    (void)state;
    enum {
        COUNT = 1000
    };
    const size_t grains[] = {0, 1, 7, COUNT, SIZE_MAX};
    FOR_EACH_POOL(pool)
    {
        for (size_t index = 0; index < CVY_LENGTH(grains); index++) {
            size_t ends[COUNT] = {0};
            const cvy_job_desc desc = {
                .range = note_range_end, .context = ends, .count = COUNT, .grain = grains[index]};
            assert_int_equal(cvy_job_run(pool, &desc), CVY_OK);
            const size_t grain = desc.grain ? CVY_MIN(desc.grain, COUNT) : cvy_default_grain(COUNT);
            for (size_t begin = 0; begin < COUNT; begin++)
                assert_int_equal(ends[begin], begin % grain ? 0 : CVY_MIN(begin + grain, COUNT));
        }
    }
}

static void empty_ranges_and_job_zero_are_done_at_once(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        const cvy_job_desc empty = {.range = note_range_end};
        assert_int_equal(cvy_job_run(pool, &empty), CVY_OK);
        assert_int_equal(cvy_job_wait(pool, cvy_job_start(pool, &empty)), CVY_OK);
        assert_int_equal(cvy_job_wait(pool, 0), CVY_OK);
        assert_true(cvy_job_poll(pool, 0));
    }
}

enum {
    GRAPH_SIZE = 2000,
    MOST_INPUTS = 40
};

typedef struct vertex {
    const struct vertex *inputs[MOST_INPUTS];
    size_t input_count;
    uint64_t value;
} vertex;

static void evaluate_vertex(void *context)
{
    vertex *self = context;
    self->value = 1;
    for (size_t input = 0; input < self->input_count; input++)
        self->value = cvy_mix(self->value + self->inputs[input]->value);
}

static void a_random_graph_gives_its_serial_result(void **state)
{
    (void)state;
    static vertex graph[GRAPH_SIZE];
    static cvy_job jobs[GRAPH_SIZE];
    uint64_t seed = 1;
    FOR_EACH_POOL(pool)
    {
        for (size_t index = 0; index < GRAPH_SIZE; index++) {
            vertex *self = &graph[index];
            *self = (vertex){.input_count =
                                 index ? (unsigned)(cvy_mix(seed++) % (index % 8 ? 3 : MOST_INPUTS)) : 0};
            cvy_job after[MOST_INPUTS];
            for (size_t input = 0; input < self->input_count; input++) {
                const size_t other = (size_t)(cvy_mix(seed++) % index);
                self->inputs[input] = &graph[other];
                after[input] = jobs[other];
            }
            jobs[index] =
                cvy_job_start(pool, &(cvy_job_desc){.run = evaluate_vertex,
                                                    .context = self,
                                                    .after = &(cvy_jobs){after, self->input_count}});
        }
        const cvy_job all = cvy_job_start(pool, &(cvy_job_desc){.after = &(cvy_jobs){jobs, GRAPH_SIZE}});
        while (!cvy_job_poll(pool, all)) {
        }
        for (size_t index = 0; index < GRAPH_SIZE; index++) {
            const uint64_t value = graph[index].value;
            evaluate_vertex(&graph[index]);
            assert_int_equal(value, graph[index].value);
        }
    }
}

static void a_long_chain_of_combining_jobs_needs_no_stack(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 1});
    atomic_int calls = 0;
    cvy_job last = start_call(pool, count_call, &calls, 0);
    for (int index = 0; index < 100000; index++)
        last = start_call(pool, NULL, NULL, last);
    assert_int_equal(cvy_job_wait(pool, last), CVY_OK);
    assert_int_equal(calls, 1);
    cvy_pool_destroy(pool);
}

typedef struct nest {
    cvy_pool *pool;
    cvy_job after;
    int levels;
    bool poll;
    int reached;
    int beneath; /* how many others were waiting on the same stack */
} nest;

static _Thread_local int open_nests;

static void descend(void *context)
{
    nest *self = context;
    nest child = *self;
    if (child.levels-- == 0)
        return;
    self->beneath = open_nests++;
    const cvy_job job = start_call(self->pool, descend, &child, self->after);
    while (self->poll && !cvy_job_poll(self->pool, job)) {
    }
    cvy_job_wait(self->pool, job);
    self->reached = child.reached + 1;
    open_nests--;
}

static void jobs_wait_on_jobs_a_thousand_deep(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        nest top = {.pool = pool, .levels = 1000};
        assert_int_equal(cvy_job_wait(pool, start_call(pool, descend, &top, 0)), CVY_OK);
        assert_int_equal(top.reached, 1000);
    }
}

static void a_waiter_runs_its_childs_dependencies_and_nothing_else(void **state)
{
    (void)state;
    enum {
        WAITERS = 200
    };
    FOR_EACH_POOL(pool)
    {
        atomic_int calls = 0;
        nest waiters[WAITERS];
        cvy_job jobs[WAITERS];
        for (size_t index = 0; index < WAITERS; index++) {
            const cvy_job outside =
                start_call(pool, count_call, &calls, start_call(pool, count_call, &calls, 0));
            waiters[index] = (nest){.pool = pool, .after = outside, .levels = 1, .poll = index % 50 == 0};
            jobs[index] = start_call(pool, descend, &waiters[index], 0);
        }
        for (size_t index = 0; index < WAITERS; index++) {
            assert_int_equal(cvy_job_wait(pool, jobs[index]), CVY_OK);
            assert_int_equal(waiters[index].reached, 1);
            assert_int_equal(waiters[index].beneath, 0);
        }
        assert_int_equal(calls, 2 * WAITERS);
    }
}

/* Each job's child depends on the job before, so running a later job on top of an earlier one would deadlock.
 */
static void a_waiter_is_never_buried_under_a_job_that_needs_it(void **state)
{
    (void)state;
    enum {
        WAITERS = 100
    };
    FOR_EACH_POOL(pool)
    {
        nest waiters[WAITERS];
        cvy_job last = 0;
        for (size_t index = 0; index < WAITERS; index++) {
            waiters[index] = (nest){.pool = pool, .after = last, .levels = 1};
            last = start_call(pool, descend, &waiters[index], 0);
        }
        assert_int_equal(cvy_job_wait(pool, last), CVY_OK);
        for (size_t index = 0; index < WAITERS; index++)
            assert_int_equal(waiters[index].reached, 1);
    }
}

typedef struct stolen_child {
    cvy_pool *pool;
    rendezvous stolen;
    meeting both;
} stolen_child;

static void fork_for_two(void *context)
{
    stolen_child *self = context;
    rendezvous_arrive(&self->stolen);
    cvy_job_run(self->pool,
                &(cvy_job_desc){.range = meet_in_range, .context = &self->both, .count = 2, .grain = 1});
}

static void wait_once_stolen(void *context)
{
    stolen_child *self = context;
    const cvy_job child = start_call(self->pool, fork_for_two, self, 0);
    rendezvous_await(&self->stolen, 1);
    cvy_job_wait(self->pool, child);
}

static void a_waiter_inside_a_job_helps_the_thief_of_its_child(void **state)
{
    (void)state;
    stolen_child self = {.pool = make_pool((cvy_pool_desc){.workers = 2}), .both.expected = 2};
    assert_ok(cvy_job_run(self.pool, &(cvy_job_desc){.run = wait_once_stolen, .context = &self}));
    cvy_pool_destroy(self.pool);
    assert_checks_held();
}

static void a_handle_stays_done_when_its_node_is_reused_or_retired(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 1});
    const cvy_job old = start_call(pool, NULL, NULL, 0);
    cvy_job_wait(pool, old);
    const uint64_t last_generation = UINT64_MAX << (CVY_JOB_INDEX_BITS + 1);
    cvy_job_store_find(&pool->jobs, old)->state = last_generation - 2 * CVY_JOB_GENERATION;

    atomic_int calls = 0;
    const cvy_job last = start_call(pool, count_call, &calls, 0);
    assert_int_equal(last & CVY_JOB_INDEX_MASK, old & CVY_JOB_INDEX_MASK);
    assert_int_equal(cvy_job_wait(pool, old), CVY_OK);
    assert_int_equal(calls, 0);
    cvy_job_wait(pool, last);
    assert_int_not_equal(start_call(pool, NULL, NULL, 0) & CVY_JOB_INDEX_MASK, old & CVY_JOB_INDEX_MASK);
    assert_true(cvy_job_poll(pool, old) && cvy_job_poll(pool, last));
    assert_nothing_logged(&pool_errors);
    cvy_pool_destroy(pool);
}

#if defined(__SSE__) || defined(__aarch64__) || defined(__ARM_FP)
#ifdef __SSE__
#include <xmmintrin.h>
#define FLUSH_TO_ZERO 0x8000U
#else
#define FLUSH_TO_ZERO 0x1000000U
#endif

typedef struct float_probe {
    meeting all;
    atomic_int flushed;
    atomic_int rounded_up;
} float_probe;

static void probe_floats(size_t begin, size_t end, void *context)
{
    float_probe *probe = context;
    meet_in_range(begin, end, &probe->all);
    volatile float tiny = FLT_MIN;
    volatile float half = tiny / 2;
    volatile float sum = 1 + tiny;
    probe->flushed += half == 0;
    probe->rounded_up += sum > 1 && fegetround() == FE_UPWARD;
}

static void work_runs_under_its_submitters_floating_point_mode(void **state)
{
    (void)state;
    const cvy_float_mode normal = cvy_float_mode_get();
    FOR_EACH_POOL(pool)
    {
        const int workers = cvy_pool_workers(pool);
        for (int special = 1; special >= 0; special--) {
            if (special) {
                cvy_float_mode_set(normal | FLUSH_TO_ZERO);
                fesetround(FE_UPWARD);
            }
            float_probe probe = {.all.expected = workers};
            const cvy_job job = cvy_job_start(
                pool, &(cvy_job_desc){
                          .range = probe_floats, .context = &probe, .count = (size_t)workers, .grain = 1});
            cvy_float_mode_set(normal);
            cvy_job_wait(pool, job);
            assert_int_equal(probe.flushed, special * workers);
            assert_int_equal(probe.rounded_up, special * workers);
            assert_int_equal(cvy_float_mode_get(), normal);
        }
    }
}
#endif

#ifdef __SSE__
typedef struct rounding_probe {
    meeting all;
    atomic_int floats_up;
    atomic_int long_doubles_up;
} rounding_probe;

static void probe_rounding(size_t begin, size_t end, void *context)
{
    rounding_probe *probe = context;
    meet_in_range(begin, end, &probe->all);
    volatile float tiny = FLT_MIN;
    volatile float sum = 1 + tiny;
    volatile long double long_sum = 1.0L + tiny;
    probe->floats_up += sum > 1;
    probe->long_doubles_up += long_sum > 1;
}

static void the_x87_and_sse_each_keep_their_own_rounding(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        const int workers = cvy_pool_workers(pool);
        for (int x87_up = 0; x87_up <= 1; x87_up++) {
            fesetround(x87_up ? FE_UPWARD : FE_TONEAREST);
            _MM_SET_ROUNDING_MODE(x87_up ? _MM_ROUND_NEAREST : _MM_ROUND_UP);
            rounding_probe probe = {.all.expected = workers};
            const cvy_job job = cvy_job_start(
                pool, &(cvy_job_desc){
                          .range = probe_rounding, .context = &probe, .count = (size_t)workers, .grain = 1});
            fesetround(FE_TONEAREST);
            cvy_job_wait(pool, job);
            assert_int_equal(probe.floats_up, x87_up ? 0 : workers);
            assert_int_equal(probe.long_doubles_up, x87_up ? workers : 0);
            assert_int_equal(fegetround(), FE_TONEAREST);
        }
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_ranged_and_dependent_jobs_all_run),
        cmocka_unit_test(more_host_threads_than_guest_slots_share_a_pool),
        cmocka_unit_test(every_worker_is_woken_for_jobs_that_must_overlap),
        cmocka_unit_test(a_job_runs_without_anyone_waiting),
        cmocka_unit_test(ranges_depend_only_on_count_and_grain),
        cmocka_unit_test(empty_ranges_and_job_zero_are_done_at_once),
        cmocka_unit_test(a_random_graph_gives_its_serial_result),
        cmocka_unit_test(a_long_chain_of_combining_jobs_needs_no_stack),
        cmocka_unit_test(jobs_wait_on_jobs_a_thousand_deep),
        cmocka_unit_test(a_waiter_runs_its_childs_dependencies_and_nothing_else),
        cmocka_unit_test(a_waiter_is_never_buried_under_a_job_that_needs_it),
        cmocka_unit_test(a_waiter_inside_a_job_helps_the_thief_of_its_child),
        cmocka_unit_test(a_handle_stays_done_when_its_node_is_reused_or_retired),
#ifdef FLUSH_TO_ZERO
        cmocka_unit_test(work_runs_under_its_submitters_floating_point_mode),
#endif
#ifdef __SSE__
        cmocka_unit_test(the_x87_and_sse_each_keep_their_own_rounding),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
