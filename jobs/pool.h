/* The pool and its slots, as the files of jobs/ share them. An atomic operation that names no memory order is
 * sequentially consistent, and its field says why. */
#ifndef COVEY_JOBS_POOL_H
#define COVEY_JOBS_POOL_H

#include "base/fork.h"
#include "base/report.h"
#include "jobs/deque.h"
#include "jobs/job_store.h"

/* In nanoseconds, until wake-ups have been timed. */
enum {
    CVY_FIRST_WAKE_DELAY = 20000,
    CVY_FIRST_WAKE_EFFORT = 3000
};

/* A task that a slot is running. Frames live on the runner's stack. */
typedef struct cvy_frame {
    struct cvy_frame *outer;
    cvy_task *root; /* the task's; null while finishing */
    cvy_task_lineage lineage;
    uint64_t entered; /* the slot's moment */
    bool finishing;
} cvy_frame;

typedef enum cvy_sleep {
    CVY_AWAKE,
    CVY_ASLEEP_IDLE,   /* a worker, which will take anything */
    CVY_ASLEEP_WAITING /* a thread in a wait, which may refuse work or leave */
} cvy_sleep;

struct cvy_slot {
    cvy_deque deque;

    /* The holder's own. */
    cvy_pool *pool;
    cvy_slot *outer;       /* the slot that the thread holds in another pool */
    cvy_slot **held_slots; /* the thread's cvy_held_slots, which takes a call to find in a shared library */
    cvy_frame *frame;
    uint64_t moment;
    uint64_t last_theft; /* in nanoseconds */
    unsigned holds;
    unsigned lane; /* zero for guests; workers count from 1 */
    /* A guest that leaves releases the holder's own fields, and one that enters acquires them. A worker's is
     * read only after a fork. */
    atomic_bool held;
    _Atomic uint64_t steals; /* a statistic with one writer, so relaxed */
    cvy_job_cache job_cache;

    /* Under the pool's sleep lock. */
    cvy_sleep sleep;
    cvy_condition wake;
    uint64_t woken_at; /* in nanoseconds */

    cvy_thread thread; /* under the pool's resize lock */
    void *ticket;      /* belongs to whoever serves the host's requests */
};

/* A host's pool that stands in for the threads (see host.c). */
typedef struct cvy_host {
    void *(*enqueue)(void (*task)(void *argument), void *argument, void *context);
    void (*finish)(void *ticket, void *context);
    void *context;
    /* A guest raises `activity` and then reads `departures`; a worker raises `departures` and then reads
     * `activity`. In one total order, at least one of them sees the other. */
    _Alignas(CVY_CACHE_LINE) _Atomic uint64_t activity;
    atomic_int departures;
    atomic_bool dismissed; /* a condition for cvy_wake_all */
    /* Whoever raises this from zero serves until it is zero again, which hands `ticket_count` and the tickets
     * to the next. */
    atomic_uint requests;
    unsigned ticket_count;
} cvy_host;

struct cvy_pool {
    /* Storing the count publishes the slots below it. It never falls, since a stopped worker may leave tasks.
     * It shares the total order of `sleepers`, so that a thread's last search covers every slot that missed
     * it. */
    atomic_size_t slot_count;
    atomic_int workers;  /* a condition for cvy_wake_all; elsewhere a hint, and relaxed */
    atomic_bool closing; /* likewise */
    cvy_fork_guard fork_guard;
    int cpus;
    uint64_t spin_nanoseconds;
    cvy_allocator allocator;
    cvy_slot *slots[CVY_MAX_SLOTS];

    /* How many slots are in each state but CVY_AWAKE. Written under the lock; sleep.c argues the order. */
    _Alignas(CVY_CACHE_LINE) atomic_int sleepers[CVY_ASLEEP_WAITING + 1];
    cvy_mutex sleep_lock;
    /* Hints for cvy_pool_wake_pays, in nanoseconds. Relaxed, and an update may be lost. */
    _Atomic uint64_t wake_delay;  /* the usual time until a woken worker runs */
    _Atomic uint64_t wake_effort; /* the usual time that waking it takes the waker */
    _Atomic uint64_t unshared_work, unshared_until;

    cvy_host host;
    cvy_job_store jobs;
    cvy_mutex graph_lock; /* guards dependencies between jobs; taken before any other lock */
    cvy_mutex resize_lock;
    cvy_reporter reporter;
};

/* pool.c */

/* The slots that this thread holds, one for each pool that it is in, through `outer`. */
extern CVY_THREAD_LOCAL cvy_slot *cvy_held_slots;

/* The slot of `pool` that this thread holds, or null. */
static inline cvy_slot *cvy_pool_held_slot(const cvy_pool *pool)
{
    cvy_slot *slot = cvy_held_slots;
    while (slot && slot->pool != pool)
        slot = slot->outer;
    return slot;
}

/* Makes a slot this thread's, until cvy_pool_leave. */
void cvy_slot_hold(cvy_slot *slot);

/* cvy_pool_enter, for a thread that is known to hold no slot of the pool. */
cvy_slot *cvy_pool_take_guest_slot(cvy_pool *pool);

static inline cvy_slot *cvy_pool_worker_slot(const cvy_pool *pool, unsigned lane)
{
    return pool->slots[CVY_GUEST_SLOTS + lane - 1];
}

/* Under the sleep lock, which holds the new threads back. Returns the first lane that has no thread. */
int cvy_pool_start_threads(cvy_pool *pool, int from, int to);

/* after_fork.c */

void cvy_pool_repair(cvy_pool *pool, bool restart_workers);

/* Comes before a thread that may hold no slot touches the pool's locks, slots or jobs. */
static inline void cvy_pool_notice_fork(cvy_pool *pool)
{
    if (cvy_fork_happened(&pool->fork_guard))
        cvy_pool_repair(pool, true);
}

/* task.c */

/* Makes a task a child of what the slot is running, under the present floating-point mode. */
static inline void cvy_task_adopt(cvy_slot *slot, cvy_task *task)
{
    const cvy_frame *parent = slot->frame;
    task->root = task;
    task->float_mode = cvy_float_mode_get();
    task->lineage = (cvy_task_lineage){.born = slot->moment};
    if (parent) {
        const bool local = (parent->lineage.born ^ slot->moment) % CVY_MOMENT_TICK == 0;
        task->lineage.foreign = local ? parent->lineage.foreign : parent->lineage.born;
    }
}

/* Queues an adopted task, on any slot. */
void cvy_task_queue(cvy_slot *slot, cvy_task *task);
void cvy_work_run(cvy_slot *slot, cvy_work *work);

/* help.c */

typedef struct cvy_wait {
    bool (*ready)(void *context);
    /* Optional. Asked last before each sleep. May make `ready` true, or take work and return true. */
    bool (*before_sleep)(void *context, cvy_work *work);
    void *context;
    bool idle; /* a worker's own loop */
} cvy_wait;

/* Steals, spins and sleeps. False once the wait is over, or after a sleep. */
bool cvy_slot_await_work(cvy_slot *slot, const cvy_wait *wait, cvy_work *work);
/* Takes a share of one task, whoever has queued it. False if it is not queued. */
bool cvy_slot_take_task(cvy_slot *slot, const cvy_task *task, cvy_work *work);

static inline cvy_search cvy_slot_search(const cvy_slot *slot)
{
    return (cvy_search){.ancestor = slot->frame ? slot->frame->entered : 0, .lane = slot->lane};
}

/* Inline, and so is `ready`: most waits end with the slot's own newest task. */
CVY_INLINE void cvy_slot_help(cvy_slot *slot, cvy_wait wait)
{
    const cvy_search search = cvy_slot_search(slot);
    bool (*const ready)(void *context) = wait.ready;
    while (!ready(wait.context)) {
        cvy_work work;
        if (cvy_deque_pop(&slot->deque, &search, &work) || cvy_slot_await_work(slot, &wait, &work))
            cvy_work_run(slot, &work);
    }
}

/* sleep.c */

void cvy_sleep_announce(cvy_slot *slot, cvy_sleep state);
void cvy_sleep_cancel(cvy_slot *slot);
void cvy_sleep_commit(cvy_slot *slot);
void cvy_wake_sleepers(cvy_pool *pool, size_t workers);
void cvy_wake_all(cvy_pool *pool);

/* Follows the locked section that made `amount` pieces of work stealable. */
static inline void cvy_wake_for_work(cvy_pool *pool, size_t amount)
{
    if (CVY_UNLIKELY(atomic_load(&pool->sleepers[CVY_ASLEEP_IDLE]) |
                     atomic_load(&pool->sleepers[CVY_ASLEEP_WAITING])))
        cvy_wake_sleepers(pool, amount);
}

/* host.c. The first three bracket a task's life in a pool that has a host. */

void cvy_host_task_queued(cvy_pool *pool);
void cvy_host_task_finishing(cvy_pool *pool);
void cvy_host_task_finished(cvy_pool *pool);
/* From a guest: calls in the host's threads if there is work, and finishes their tickets if there is none. */
void cvy_host_settle(cvy_pool *pool);

#endif
