/* Makes a pool usable in a forked child, the first time that the child uses it.
 *
 * The parent's other threads may have stopped anywhere: holding a lock, half way through a steal, or inside a
 * job. So the repair trusts only what a single store changes (the counts of slots and workers, the blocks of
 * job nodes, each node's state) and builds the rest anew. A job that had begun cannot be finished, and which
 * ones had is a matter of timing, so the child drops them all. */
#include "jobs/pool.h"

/* If so, no other thread can have begun a job or left a list half changed. */
static bool pool_had_no_other_thread(const cvy_pool *pool)
{
    for (size_t index = 0; index < cvy_pool_slot_count(pool); index++) {
        if (atomic_load(&pool->slots[index]->held))
            return false;
    }
    return atomic_load(&pool->workers) == 1;
}

static void drop_unfinished_work(cvy_pool *pool)
{
    for (size_t index = 0; index < cvy_pool_slot_count(pool); index++) {
        cvy_slot *slot = pool->slots[index];
        cvy_deque_init(&slot->deque);
        slot->frame = NULL;
        slot->job_cache.count = 0;
        atomic_store(&slot->held, false);
    }
    cvy_job_store_drop_unfinished(&pool->jobs);
    atomic_store(&pool->host.activity, 0);
}

static void forget_parent_threads(cvy_pool *pool)
{
    const size_t slot_count = cvy_pool_slot_count(pool);
    for (size_t index = 0; index < slot_count; index++) {
        pool->slots[index]->sleep = CVY_AWAKE;
        pool->slots[index]->wake = (cvy_condition)CVY_CONDITION_INITIALIZER;
    }
    /* Another thread may have been allocating or releasing these. */
    for (size_t index = slot_count; index < CVY_MAX_SLOTS; index++)
        pool->slots[index] = NULL;
    atomic_store(&pool->sleepers[CVY_ASLEEP_IDLE], 0);
    atomic_store(&pool->sleepers[CVY_ASLEEP_WAITING], 0);
    pool->sleep_lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;
    pool->graph_lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;
    pool->resize_lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;
    pool->reporter.lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;

    /* The host would wait for ever to finish a ticket of the parent's. */
    pool->host.ticket_count = 0;
    atomic_store(&pool->host.departures, 0);
    atomic_store(&pool->host.requests, 0);
    atomic_store(&pool->host.dismissed, false);
}

void cvy_pool_repair(cvy_pool *pool, bool restart_workers)
{
    /* A thread that forked from inside a job still has that job's frames on its stack. */
    if (cvy_pool_held_slot(pool) || !cvy_fork_claim_repair(&pool->fork_guard))
        return;
    if (!pool_had_no_other_thread(pool))
        drop_unfinished_work(pool);
    forget_parent_threads(pool);
    /* The host's threads are gone too, and only the host knows when it has new ones. */
    const int workers = restart_workers && !pool->host.enqueue ? atomic_load(&pool->workers) : 1;
    cvy_mutex_lock(&pool->sleep_lock);
    const int started = cvy_pool_start_threads(pool, 1, workers);
    atomic_store(&pool->workers, started);
    cvy_fork_guard_set(&pool->fork_guard);
    cvy_mutex_unlock(&pool->sleep_lock);
    if (started < workers)
        cvy_report(&pool->reporter, CVY_WARNING,
                   "the system refused a thread after a fork, so the pool goes on with %d of its %d workers",
                   started, workers);
}
