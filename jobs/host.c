/* Borrows the workers from a host's own pool.
 *
 * Only guests may call the host, and a guest may be gone by the time a job forks. So the guest that gives an
 * idle pool its first task asks for every worker, and each stays, asleep if need be, until no task is left
 * anywhere. Then it returns to the host unasked. The next guest to leave finishes the tickets. Nothing waits
 * for a worker to arrive, so the host may run these calls as late as it likes. */
#include "jobs/pool.h"

/* `activity` counts unfinished tasks, and above them the `finish` callbacks that are running. */
#define FINISHING_TASK (UINT64_C(1) << 40U)

typedef struct borrowed_worker {
    cvy_host *host;
    bool departed;
} borrowed_worker;

static bool borrowed_worker_is_done(void *context)
{
    const borrowed_worker *worker = context;
    return worker->departed || atomic_load(&worker->host->dismissed);
}

static bool depart_if_inactive(void *context, cvy_work *work)
{
    (void)work;
    borrowed_worker *worker = context;
    cvy_host *host = worker->host;
    if (atomic_load(&host->activity))
        return false;
    atomic_fetch_add(&host->departures, 1);
    worker->departed = !atomic_load(&host->activity);
    if (!worker->departed)
        atomic_fetch_sub(&host->departures, 1);
    return false;
}

static void run_borrowed_worker(void *argument)
{
    cvy_slot *slot = argument;
    /* Called from within `enqueue`, `finish` or a job, this thread is at work for the pool already. */
    if (cvy_pool_held_slot(slot->pool))
        return;
    borrowed_worker worker = {.host = &slot->pool->host};
    cvy_slot_hold(slot);
    cvy_slot_help(slot, (cvy_wait){borrowed_worker_is_done, depart_if_inactive, &worker, .idle = true});
    cvy_pool_leave(slot);
}

/* All at once, because a host's `finish` may wait for more than the one call. */
static void dismiss_borrowed_workers(cvy_pool *pool)
{
    cvy_host *host = &pool->host;
    atomic_store(&host->dismissed, true);
    cvy_wake_all(pool);
    for (unsigned lane = 1; lane <= host->ticket_count; lane++)
        host->finish(cvy_pool_worker_slot(pool, lane)->ticket, host->context);
    host->ticket_count = 0;
    atomic_store(&host->departures, 0);
    atomic_store(&host->dismissed, false);
}

static void match_workers_to_activity(cvy_pool *pool)
{
    cvy_host *host = &pool->host;
    const unsigned wanted = atomic_load(&host->activity) ? (unsigned)atomic_load(&pool->workers) - 1 : 0;
    if (host->ticket_count > wanted || atomic_load(&host->departures))
        dismiss_borrowed_workers(pool);
    while (host->ticket_count < wanted) {
        cvy_slot *slot = cvy_pool_worker_slot(pool, ++host->ticket_count);
        slot->ticket = host->enqueue(run_borrowed_worker, slot, host->context);
    }
}

/* A lock would not do: the host may call the pool again from within `finish`. */
static void request_workers(cvy_pool *pool)
{
    if (atomic_fetch_add(&pool->host.requests, 1))
        return;
    for (unsigned served = 1; served; served = atomic_fetch_sub(&pool->host.requests, served) - served)
        match_workers_to_activity(pool);
}

/* A borrowed worker queues only from within a task, so it never raises the count from zero. */
void cvy_host_task_queued(cvy_pool *pool)
{
    if (atomic_fetch_add(&pool->host.activity, 1) == 0)
        request_workers(pool);
}

void cvy_host_task_finishing(cvy_pool *pool)
{
    atomic_fetch_add(&pool->host.activity, FINISHING_TASK - 1);
}

void cvy_host_task_finished(cvy_pool *pool)
{
    if (atomic_fetch_sub(&pool->host.activity, FINISHING_TASK) == FINISHING_TASK)
        cvy_wake_all(pool);
}

void cvy_host_settle(cvy_pool *pool)
{
    /* The callback that ended the guest's wait may still be running, and may or may not start more. */
    for (;;) {
        const uint64_t activity = atomic_load(&pool->host.activity);
        if (!activity || activity % FINISHING_TASK)
            break;
        cvy_os_yield();
    }
    request_workers(pool);
}
