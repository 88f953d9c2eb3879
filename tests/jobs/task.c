/* Tasks and slots, as the scheduler uses them. */
#include "fixture.h"

#include "base/os.h"

#include <stdlib.h>

typedef struct probe {
    cvy_task task;
    cvy_pool *pool;
    unsigned char *runs; /* how often each piece has run */
    meeting meeting;
    size_t by_slot[CVY_MAX_SLOTS];
    atomic_int pieces_run;
    atomic_int faults;
} probe;

static bool none_unfinished(void *unfinished)
{
    return atomic_load((atomic_int *)unfinished) == 0;
}

static void run_task(cvy_pool *pool, cvy_task *task)
{
    cvy_slot *slot = cvy_pool_enter(pool);
    cvy_task_run(slot, task);
    cvy_pool_leave(slot);
}

static void mark_pieces(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    probe *self = (probe *)task;
    if (end - begin < CVY_MIN(task->step, task->count) ||
        cvy_slot_index(slot) >= cvy_pool_slot_count(self->pool))
        self->faults++;
    for (size_t piece = begin; piece < end; piece++)
        self->runs[piece]++;
}

static void each_piece_runs_once_in_claims_of_at_least_a_step(void **state)
{
    (void)state;
    const size_t counts[] = {1, 2, 3, 10, 63, 64, 65, 1000, 10000};
    const size_t steps[] = {1, 2, 7, 500, SIZE_MAX};
    FOR_EACH_POOL(pool)
    {
        for (size_t index = 0; index < CVY_LENGTH(counts) * CVY_LENGTH(steps); index++) {
            const size_t count = counts[index / CVY_LENGTH(steps)];
            unsigned char runs[10000] = {0};
            probe self = {{.run = mark_pieces, .count = count, .step = steps[index % CVY_LENGTH(steps)]},
                          .pool = pool,
                          .runs = runs};
            run_task(pool, &self.task);
            assert_int_equal(self.faults, 0);
            for (size_t piece = 0; piece < CVY_LENGTH(runs); piece++)
                assert_int_equal(runs[piece], piece < count);
        }
    }
}

static void add_sizes(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)slot;
    ((probe *)task)->by_slot[cvy_slot_index(slot)] += end - begin;
    ((probe *)task)->pieces_run++;
}

static void the_largest_task_takes_few_claims(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 2});
    probe self = {.task = {.run = add_sizes, .count = UINT32_MAX, .step = 1}};
    run_task(pool, &self.task);
    assert_int_equal(self.by_slot[0] + self.by_slot[CVY_GUEST_SLOTS], UINT32_MAX);
    assert_in_range(self.pieces_run, 2, 20000);
    cvy_pool_destroy(pool);
}

static void hold_first_piece(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)slot;
    probe *self = (probe *)task;
    self->pieces_run += (int)(end - begin);
    if (begin == 0)
        await_count(&self->pieces_run, (int)task->count);
}

static void the_rest_of_a_stalled_share_is_stolen(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        probe self = {.task = {.run = hold_first_piece, .count = 1000, .step = 1}};
        run_task(pool, &self.task);
        assert_int_equal(self.pieces_run, 1000);
        assert_int_equal(cvy_pool_steals(pool) > 0, cvy_pool_workers(pool) > 1);
    }
}

static void pace_pieces(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    const uint64_t start = cvy_os_nanoseconds();
    while (cvy_os_nanoseconds() - start < CVY_SLOW_STEP_NANOSECONDS) {
    }
    ((probe *)task)->faults += end - begin > 1;
    mark_pieces(task, slot, begin, end);
}

static void slow_pieces_are_claimed_one_at_a_time(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 2});
    unsigned char runs[200] = {0};
    probe self = {{.run = pace_pieces, .count = CVY_LENGTH(runs), .step = 1}, .pool = pool, .runs = runs};
    run_task(pool, &self.task);
    assert_int_equal(self.faults, 0);
    for (size_t piece = 0; piece < CVY_LENGTH(runs); piece++)
        assert_int_equal(runs[piece], 1);
    cvy_pool_destroy(pool);
}

static void note_first_piece(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)end;
    probe *self = (probe *)task;
    size_t *first = &self->by_slot[cvy_slot_index(slot)];
    if (!*first) {
        *first = begin + 1;
        meet(&self->meeting);
    }
}

static void each_worker_starts_on_its_own_share_every_time(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        const int workers = cvy_pool_workers(pool);
        for (int frame = 0; frame < 5; frame++) {
            probe self = {{.run = note_first_piece, .count = (size_t)workers * 10, .step = 10},
                          .meeting.expected = workers};
            run_task(pool, &self.task);
            assert_int_equal(self.by_slot[0], 1);
            for (size_t lane = 1; lane < (size_t)workers; lane++)
                assert_int_equal(self.by_slot[CVY_GUEST_SLOTS + lane - 1], lane * 10 + 1);
        }
    }
}

typedef struct relay {
    cvy_task task;
    atomic_int *unfinished;
    int restarts;
    int pieces[4];
} relay;

static void count_pieces(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)slot;
    for (size_t piece = begin; piece < end; piece++)
        ((relay *)task)->pieces[piece]++;
}

/* Restarts the task until its last piece has run often enough, and then frees it. */
static void restart_or_free(cvy_task *task, cvy_slot *slot)
{
    relay *self = (relay *)task;
    if (self->pieces[task->count - 1] <= self->restarts) {
        cvy_task_start(slot, task);
        return;
    }
    atomic_int *unfinished = self->unfinished;
    free(self);
    atomic_fetch_sub(unfinished, 1);
    cvy_slot_notify(slot);
}

static void run_relays(cvy_pool *pool, int count, int restarts)
{
    atomic_int unfinished = count;
    cvy_slot *slot = cvy_pool_enter(pool);
    for (int index = 0; index < count; index++) {
        relay *self = malloc(sizeof *self);
        *self = (relay){
            {.run = count_pieces, .finish = restart_or_free, .count = (size_t)index % 4 + 1, .step = 1},
            .unfinished = &unfinished,
            .restarts = restarts};
        cvy_task_start(slot, &self->task);
    }
    cvy_slot_help_until(slot, none_unfinished, &unfinished);
    cvy_pool_leave(slot);
}

static void run_nested_relays(void *pool)
{
    run_relays(pool, 4, 2000);
}

static void finish_may_restart_or_free_thousands_of_tasks(void **state)
{
    (void)state;
    FOR_EACH_POOL(pool)
    {
        run_relays(pool, 5000, 2);
        /* A waiter inside a job must still know them as its own, however often they have changed threads. */
        assert_int_equal(cvy_job_run(pool, &(cvy_job_desc){.run = run_nested_relays, .context = pool}),
                         CVY_OK);
        cvy_slot *slot = cvy_pool_enter(pool);
        assert_false(cvy_slot_help_once(slot));
        cvy_pool_leave(slot);
    }
}

enum {
    HOPS = 3
};

typedef struct journey {
    cvy_task task;
    cvy_pool *pool;
    rendezvous hops;
    rendezvous finishes;
} journey;

static void count_hop(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)slot, (void)begin, (void)end;
    rendezvous_arrive(&((journey *)task)->hops);
}

/* Keeps its thread, so that the next hop needs another. */
static void hop_on(cvy_task *task, cvy_slot *slot)
{
    journey *self = (journey *)task;
    if (rendezvous_count(&self->hops) < HOPS)
        cvy_task_start(slot, task);
    rendezvous_await(&self->hops, HOPS);
    rendezvous_arrive(&self->finishes);
}

static bool journey_is_over(void *context)
{
    return rendezvous_count(&((journey *)context)->hops) == HOPS;
}

static void take_the_last_hop(void *context)
{
    journey *self = context;
    cvy_slot *slot = cvy_pool_enter(self->pool);
    cvy_task_start(slot, &self->task);
    rendezvous_await(&self->hops, HOPS - 1);
    cvy_slot_help_until(slot, journey_is_over, self);
    cvy_pool_leave(slot);
}

static void a_waiter_inside_a_job_takes_a_successor_from_any_thread(void **state)
{
    (void)state;
    journey self = {{.run = count_hop, .finish = hop_on, .count = 1, .step = 1},
                    .pool = make_pool((cvy_pool_desc){.workers = HOPS})};
    assert_ok(cvy_job_run(self.pool, &(cvy_job_desc){.run = take_the_last_hop, .context = &self}));
    cvy_pool_destroy(self.pool);
    assert_int_equal(rendezvous_count(&self.finishes), HOPS);
    assert_checks_held();
}

static void starting_runs_nothing_and_helping_runs_one_task(void **state)
{
    (void)state;
    cvy_pool *pool = make_pool((cvy_pool_desc){.workers = 1});
    atomic_int calls = 0;
    start_call(pool, count_call, &calls, 0);
    start_call(pool, count_call, &calls, 0);
    cvy_slot *slot = cvy_pool_enter(pool);
    for (int expected = 0; expected < 2; expected++) {
        assert_int_equal(calls, expected);
        assert_true(cvy_slot_help_once(slot));
    }
    assert_false(cvy_slot_help_once(slot));
    cvy_pool_leave(slot);
    cvy_pool_destroy(pool);
}

static void a_thread_holds_one_slot_in_each_pool(void **state)
{
    (void)state;
    cvy_pool *first = make_pool((cvy_pool_desc){.workers = 1});
    cvy_pool *second = make_pool((cvy_pool_desc){.workers = 2});
    cvy_slot *in_first = cvy_pool_enter(first);
    cvy_slot *in_second = cvy_pool_enter(second);
    assert_ptr_not_equal(in_first, in_second);
    assert_ptr_equal(cvy_pool_enter(first), in_first);
    cvy_pool_leave(in_first);
    cvy_pool_leave(in_first);
    assert_null(cvy_pool_held_slot(first));
    assert_ptr_equal(cvy_pool_held_slot(second), in_second);
    cvy_pool_leave(in_second);
    cvy_pool_destroy(first);
    cvy_pool_destroy(second);
}

static void the_default_grain_spreads_small_counts_and_fits_large_ones(void **state)
{
    (void)state;
    assert_int_equal(cvy_default_grain(0), 1);
    assert_int_equal(cvy_default_grain(8), 1);
    assert_int_equal(cvy_default_grain(1000), 128);
    assert_int_equal(cvy_default_grain(10000000), 1024);
    assert_true(cvy_divide_up(SIZE_MAX, cvy_default_grain(SIZE_MAX)) <= UINT32_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_piece_runs_once_in_claims_of_at_least_a_step),
        cmocka_unit_test(the_largest_task_takes_few_claims),
        cmocka_unit_test(the_rest_of_a_stalled_share_is_stolen),
        cmocka_unit_test(slow_pieces_are_claimed_one_at_a_time),
        cmocka_unit_test(each_worker_starts_on_its_own_share_every_time),
        cmocka_unit_test(finish_may_restart_or_free_thousands_of_tasks),
        cmocka_unit_test(a_waiter_inside_a_job_takes_a_successor_from_any_thread),
        cmocka_unit_test(starting_runs_nothing_and_helping_runs_one_task),
        cmocka_unit_test(a_thread_holds_one_slot_in_each_pool),
        cmocka_unit_test(the_default_grain_spreads_small_counts_and_fits_large_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
