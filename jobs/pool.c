/* Makes, resizes and destroys pools, and gives threads their slots. */
#include "jobs/pool.h"

#include "base/memory.h"
#include "base/os.h"
#include "base/os_thread.h"

enum {
    DEFAULT_SPIN_MICROSECONDS = 100 /* about what it costs to sleep and be woken */
};

_Static_assert(CVY_MAX_SLOTS <= CVY_MOMENT_TICK, "a moment has room for every slot index");

CVY_THREAD_LOCAL cvy_slot *cvy_held_slots;

void cvy_slot_hold(cvy_slot *slot)
{
    atomic_store_explicit(&slot->held, true, memory_order_relaxed);
    slot->holds = 1;
    slot->held_slots = &cvy_held_slots;
    slot->outer = cvy_held_slots;
    cvy_held_slots = slot;
}

/* Those who hold the slots need nobody's help to finish, so one comes free. Polling for it keeps a fence out
 * of every cvy_pool_leave. */
cvy_slot *cvy_pool_take_guest_slot(cvy_pool *pool)
{
    cvy_pool_notice_fork(pool);
    for (;; cvy_os_nap()) {
        for (size_t index = 0; index < CVY_GUEST_SLOTS; index++) {
            cvy_slot *slot = pool->slots[index];
            if (!atomic_load_explicit(&slot->held, memory_order_relaxed) &&
                !atomic_exchange_explicit(&slot->held, true, memory_order_acquire)) {
                cvy_slot_hold(slot);
                return slot;
            }
        }
    }
}

cvy_slot *cvy_pool_enter(cvy_pool *pool)
{
    cvy_slot *slot = cvy_pool_held_slot(pool);
    if (!slot)
        return cvy_pool_take_guest_slot(pool);
    slot->holds++;
    return slot;
}

void cvy_pool_leave(cvy_slot *slot)
{
    if (slot->holds > 1) {
        slot->holds--;
        return;
    }
    if (CVY_UNLIKELY(slot->pool->host.enqueue) && slot->lane == 0)
        cvy_host_settle(slot->pool);
    cvy_slot **link = slot->held_slots;
    while (*link != slot)
        link = &(*link)->outer;
    *link = slot->outer;
    atomic_store_explicit(&slot->held, false, memory_order_release);
}

size_t cvy_slot_index(const cvy_slot *slot)
{
    return (size_t)(slot->moment % CVY_MOMENT_TICK);
}

size_t cvy_pool_slot_count(const cvy_pool *pool)
{
    return atomic_load(&pool->slot_count);
}

uint64_t cvy_pool_steals(const cvy_pool *pool)
{
    uint64_t steals = 0;
    for (size_t index = cvy_pool_slot_count(pool); index-- > 0;)
        steals += atomic_load_explicit(&pool->slots[index]->steals, memory_order_relaxed);
    return steals;
}

int cvy_pool_workers(const cvy_pool *pool)
{
    if (CVY_UNLIKELY(!pool)) {
        cvy_report(NULL, CVY_ERROR_ARGUMENT, "cvy_pool_workers was given a null pool");
        return 0;
    }
    if (CVY_UNLIKELY(pool->host.enqueue) && cvy_fork_happened(&pool->fork_guard))
        return 1; /* what cvy_pool_repair will leave */
    return atomic_load_explicit(&pool->workers, memory_order_relaxed);
}

static void release_slots(cvy_pool *pool, size_t from)
{
    for (size_t index = from; index < CVY_MAX_SLOTS && pool->slots[index]; index++) {
        cvy_condition_destroy(&pool->slots[index]->wake);
        CVY_DELETE(&pool->allocator, cvy_slot, pool->slots[index]);
        pool->slots[index] = NULL;
    }
}

static bool allocate_slots(cvy_pool *pool, size_t from, size_t to)
{
    for (size_t index = from; index < to; index++) {
        cvy_slot *slot = cvy_allocate(&pool->allocator, sizeof *slot, _Alignof(cvy_slot));
        if (!slot)
            return false;
        *slot = (cvy_slot){.pool = pool,
                           .moment = index,
                           .lane = index < CVY_GUEST_SLOTS ? 0 : (unsigned)(index - CVY_GUEST_SLOTS + 1),
                           .wake = CVY_CONDITION_INITIALIZER};
        cvy_deque_init(&slot->deque);
        pool->slots[index] = slot;
    }
    return true;
}

static bool worker_is_surplus(void *context)
{
    const cvy_slot *slot = context;
    return (int)slot->lane >= atomic_load(&slot->pool->workers);
}

static bool notify_if_closing(void *context, cvy_work *work)
{
    (void)work;
    cvy_slot *slot = context;
    if (atomic_load(&slot->pool->closing))
        cvy_slot_notify(slot);
    return false;
}

static void *run_worker(void *argument)
{
    cvy_slot *slot = argument;
    /* Whoever starts threads holds this lock until it has either raised the worker count or given up. */
    cvy_mutex_lock(&slot->pool->sleep_lock);
    cvy_mutex_unlock(&slot->pool->sleep_lock);
    cvy_slot_hold(slot);
    cvy_slot_help(slot, (cvy_wait){worker_is_surplus, notify_if_closing, slot, .idle = true});
    cvy_pool_leave(slot);
    return NULL;
}

int cvy_pool_start_threads(cvy_pool *pool, int from, int to)
{
    int lane = from;
    for (; lane < to; lane++) {
        cvy_slot *slot = cvy_pool_worker_slot(pool, (unsigned)lane);
        if (!cvy_os_thread_start(&slot->thread, run_worker, slot))
            break;
    }
    return lane;
}

static void join_threads(cvy_pool *pool, int from, int to)
{
    for (int lane = from; lane < to; lane++)
        cvy_os_thread_join(&cvy_pool_worker_slot(pool, (unsigned)lane)->thread);
}

static cvy_result add_workers(cvy_pool *pool, int present, int workers)
{
    const size_t old_slots = cvy_pool_slot_count(pool);
    const size_t new_slots = CVY_MAX(old_slots, CVY_GUEST_SLOTS + (size_t)workers - 1);
    if (!allocate_slots(pool, old_slots, new_slots)) {
        release_slots(pool, old_slots);
        return cvy_report(&pool->reporter, CVY_ERROR_MEMORY, "no memory for a pool of %d workers", workers);
    }
    cvy_mutex_lock(&pool->sleep_lock);
    const int started = pool->host.enqueue ? workers : cvy_pool_start_threads(pool, present, workers);
    if (started == workers) {
        atomic_store(&pool->slot_count, new_slots);
        atomic_store(&pool->workers, workers);
    }
    cvy_mutex_unlock(&pool->sleep_lock);
    if (started == workers)
        return CVY_OK;
    join_threads(pool, present, started);
    release_slots(pool, old_slots);
    return cvy_report(&pool->reporter, CVY_ERROR_THREAD, "the system refused a thread for worker %d of %d",
                      started + 1, workers);
}

static void remove_workers(cvy_pool *pool, int present, int workers)
{
    atomic_store(&pool->workers, workers);
    cvy_wake_all(pool);
    if (!pool->host.enqueue)
        join_threads(pool, workers, present);
    cvy_wake_all(pool); /* a wake-up may have gone to a worker that was on its way out */
}

static cvy_result refuse_inside(cvy_pool *pool, const char *call)
{
    if (!cvy_pool_held_slot(pool))
        return CVY_OK;
    return cvy_report(&pool->reporter, CVY_ERROR_BUSY,
                      "%s was called from one of the pool's own jobs or frames", call);
}

cvy_result cvy_pool_set_workers(cvy_pool *pool, int workers)
{
    if (!pool)
        return cvy_report(NULL, CVY_ERROR_ARGUMENT, "cvy_pool_set_workers was given a null pool");
    if (workers < 0 || workers > CVY_MAX_WORKERS)
        return cvy_report(&pool->reporter, workers < 0 ? CVY_ERROR_ARGUMENT : CVY_ERROR_LIMIT,
                          "a pool cannot have %d workers: give 1 to %d, or 0 for the default", workers,
                          CVY_MAX_WORKERS);
    cvy_result result = refuse_inside(pool, "cvy_pool_set_workers");
    if (result != CVY_OK)
        return result;
    if (workers == 0) {
        const int cpus = cvy_os_cpus();
        workers = CVY_MIN(cpus, CVY_MAX_WORKERS);
    }
    cvy_pool_notice_fork(pool);
    cvy_mutex_lock(&pool->resize_lock);
    const int present = cvy_pool_workers(pool);
    if (workers < present)
        remove_workers(pool, present, workers);
    else
        result = add_workers(pool, present, workers);
    cvy_mutex_unlock(&pool->resize_lock);
    if (result == CVY_OK)
        cvy_pool_leave(cvy_pool_enter(pool)); /* a host's pool learns of the change when a guest leaves */
    return result;
}

static void release_pool(cvy_pool *pool)
{
    const cvy_allocator allocator = pool->allocator;
    release_slots(pool, 0);
    cvy_job_store_release(&pool->jobs);
    cvy_reporter_release(&pool->reporter);
    cvy_mutex_destroy(&pool->sleep_lock);
    cvy_mutex_destroy(&pool->graph_lock);
    cvy_mutex_destroy(&pool->resize_lock);
    CVY_DELETE(&allocator, cvy_pool, pool);
}

/* There is no pool yet to report to. */
static cvy_pool *refuse_pool(const cvy_pool_desc *desc, cvy_result code, const char *message)
{
    cvy_reporter reporter;
    cvy_reporter_init(&reporter, desc->on_error, desc->error_context);
    cvy_report(&reporter, code, "%s", message);
    cvy_reporter_release(&reporter);
    return NULL;
}

cvy_pool *cvy_pool_create_sized(const cvy_pool_desc *desc, size_t desc_size)
{
    cvy_pool_desc ours;
    if (!cvy_descriptor_read(&ours, sizeof ours, desc, desc_size))
        return refuse_pool(&ours, CVY_ERROR_ARGUMENT, "the pool's descriptor sets a field of a newer Covey");
    if (!ours.enqueue != !ours.finish)
        return refuse_pool(&ours, CVY_ERROR_ARGUMENT, "a host's pool needs both enqueue and finish");
    const cvy_allocator allocator = ours.allocator ? *ours.allocator : (cvy_allocator){0};
    if (!allocator.allocate != !allocator.release)
        return refuse_pool(&ours, CVY_ERROR_ARGUMENT, "the pool's allocator needs both allocate and release");
    cvy_pool *pool = cvy_fork_watch() ? cvy_allocate(&allocator, sizeof *pool, _Alignof(cvy_pool)) : NULL;
    if (!pool)
        return refuse_pool(&ours, CVY_ERROR_MEMORY, "no memory for a pool");

    const int spin = ours.spin_microseconds ? CVY_MAX(ours.spin_microseconds, 0) : DEFAULT_SPIN_MICROSECONDS;
    *pool = (cvy_pool){.workers = 1,
                       .cpus = cvy_os_cpus(),
                       .spin_nanoseconds = (uint64_t)spin * 1000,
                       .allocator = allocator,
                       .host = {.enqueue = ours.enqueue, .finish = ours.finish, .context = ours.host_context},
                       .wake_delay = CVY_FIRST_WAKE_DELAY,
                       .wake_effort = CVY_FIRST_WAKE_EFFORT,
                       .sleep_lock = CVY_MUTEX_INITIALIZER,
                       .graph_lock = CVY_MUTEX_INITIALIZER,
                       .resize_lock = CVY_MUTEX_INITIALIZER};
    cvy_fork_guard_set(&pool->fork_guard);
    cvy_job_store_init(&pool->jobs, &pool->allocator);
    cvy_reporter_init(&pool->reporter, ours.on_error, ours.error_context);
    if (cvy_pool_set_workers(pool, ours.workers) == CVY_OK)
        return pool;
    release_pool(pool);
    return NULL;
}

static bool workers_are_idle(void *context)
{
    const cvy_pool *pool = context;
    if (pool->host.enqueue)
        return !atomic_load(&pool->host.activity);
    return atomic_load(&pool->sleepers[CVY_ASLEEP_IDLE]) == cvy_pool_workers(pool) - 1;
}

void cvy_pool_destroy(cvy_pool *pool)
{
    if (!pool || refuse_inside(pool, "cvy_pool_destroy") != CVY_OK)
        return;
    cvy_pool_repair(pool, false); /* a forked child need not start workers just to stop them */
    cvy_slot *slot = cvy_pool_enter(pool);
    atomic_store(&pool->closing, true);
    cvy_slot_help_until(slot, workers_are_idle, pool);
    /* A worker that looked idle may still have found a job. It completes it, and what that starts is run
     * here. */
    remove_workers(pool, cvy_pool_workers(pool), 1);
    while (cvy_slot_help_once(slot)) {
    }
    cvy_pool_leave(slot);
    release_pool(pool);
}
