/* Pools, meetings and a workload for the pool's tests. */
#include "fixture.h"

#include <sched.h>

error_log pool_errors;

cvy_pool *make_pool(cvy_pool_desc desc)
{
    desc.on_error = error_log_record;
    desc.error_context = &pool_errors;
    return cvy_pool_create(&desc);
}

cvy_pool *next_pool(cvy_pool *previous)
{
    static const cvy_pool_desc descs[] = {
        {.workers = 1}, {.workers = 2},  {.workers = 3, .spin_microseconds = -1},
        {.workers = 8}, {.workers = 64},
    };
    static size_t next;
    next = previous ? next + 1 : 0;
    cvy_pool_destroy(previous);
    assert_nothing_logged(&pool_errors);
    assert_checks_held();
    if (next == CVY_LENGTH(descs))
        return NULL;
    cvy_pool *pool = make_pool(descs[next]);
    assert_non_null(pool);
    return pool;
}

void await_count(atomic_int *count, int least)
{
    while (atomic_load(count) < least)
        sched_yield();
}

void meet(void *context)
{
    meeting *place = context;
    rendezvous_meet(&place->point, (size_t)place->expected);
}

void meet_in_range(size_t begin, size_t end, void *context)
{
    (void)begin, (void)end;
    meet(context);
}

void count_call(void *context)
{
    atomic_fetch_add((atomic_int *)context, 1);
}

cvy_job start_call(cvy_pool *pool, void (*run)(void *context), void *context, cvy_job after)
{
    return cvy_job_start(pool, &(cvy_job_desc){.run = run, .context = context, .after = CVY_JOBS(after)});
}

enum {
    TREE_HEIGHT = 5,
    CELLS = 40
};

/* No field is atomic, so ThreadSanitizer checks that the pool orders each access. */
typedef struct tree {
    cvy_pool *pool;
    int height;
    int cells[CELLS];
    int sum;
} tree;

static void raise_cells(size_t begin, size_t end, void *context)
{
    for (size_t index = begin; index < end; index++)
        ((tree *)context)->cells[index]++;
}

static void sum_tree(void *context)
{
    tree *node = context;
    if (node->height == 0) {
        cvy_job_desc raise = {.range = raise_cells, .context = node, .count = CELLS, .grain = 3};
        const cvy_job first = cvy_job_start(node->pool, &raise);
        raise.after = CVY_JOBS(first);
        cvy_job_run(node->pool, &raise);
        for (size_t index = 0; index < CELLS; index++)
            node->sum += node->cells[index];
        return;
    }
    tree left = {.pool = node->pool, .height = node->height - 1};
    tree right = left;
    const cvy_job jobs[] = {start_call(node->pool, sum_tree, &left, 0),
                            start_call(node->pool, sum_tree, &right, 0)};
    cvy_job_wait(node->pool, jobs[0]);
    cvy_job_wait(node->pool, jobs[1]);
    node->sum = left.sum + right.sum;
}

bool run_workload(cvy_pool *pool)
{
    tree root = {.pool = pool, .height = TREE_HEIGHT};
    return cvy_job_wait(pool, start_call(pool, sum_tree, &root, 0)) == CVY_OK &&
           root.sum == 2 * CELLS << TREE_HEIGHT;
}

static void *repeat_workload(void *pool)
{
    for (int round = 0; round < 5; round++) {
        if (!run_workload(pool))
            return NULL;
    }
    return pool;
}

void run_workload_on_threads(cvy_pool *pool, size_t thread_count)
{
    pthread_t threads[3 * CVY_GUEST_SLOTS];
    assert_in_range(thread_count, 1, CVY_LENGTH(threads));
    for (size_t index = 0; index < thread_count; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, repeat_workload, pool), 0);
    for (size_t index = 0; index < thread_count; index++) {
        void *result = NULL;
        pthread_join(threads[index], &result);
        assert_ptr_equal(result, pool);
    }
}
