/* The loop that workers and waiters share: run the slot's own tasks, then steal, then spin, then sleep. */
#include "base/os.h"
#include "base/os_thread.h"
#include "jobs/pool.h"

enum {
    LOOKS_PER_CLOCK_READ = 8,
    /* Each theft stalls its victim for a few cache misses, so work that is over sooner than this is left to
     * pile up, or to its owner. */
    THEFT_INTERVAL_NANOSECONDS = 2000
};

static void note_theft(cvy_slot *slot, const cvy_deque *victim)
{
    const uint64_t steals = atomic_load_explicit(&slot->steals, memory_order_relaxed);
    atomic_store_explicit(&slot->steals, steals + 1, memory_order_relaxed);
    const size_t left = cvy_deque_count(&victim->task_count) + cvy_deque_count(&victim->range_count) +
                        cvy_deque_count(&slot->deque.task_count);
    if (left)
        cvy_wake_for_work(slot->pool, left + 1);
}

/* Queued tasks come before running ranges: the thief's own share may be among them. */
static bool steal_work(cvy_slot *slot, const cvy_search *search, cvy_work *work)
{
    const cvy_pool *pool = slot->pool;
    const size_t slot_count = cvy_pool_slot_count(pool);
    const size_t own = cvy_slot_index(slot);
    for (int ranges = 0; ranges <= 1; ranges++) {
        for (size_t index = own + 1;; index++) {
            if (index == slot_count)
                index = 0;
            if (index == own)
                break;
            cvy_deque *victim = &pool->slots[index]->deque;
            if (ranges ? cvy_deque_split(victim, search, work)
                       : cvy_deque_steal(victim, &slot->deque, search, work)) {
                note_theft(slot, victim);
                return true;
            }
        }
    }
    return false;
}

static bool search_everywhere(cvy_slot *slot, const cvy_task *wanted, cvy_effort effort, cvy_work *work)
{
    cvy_search search = cvy_slot_search(slot);
    search.wanted = wanted;
    search.effort = effort;
    search.brisk = true; /* it keeps no time here */
    return cvy_deque_pop(&slot->deque, &search, work) || steal_work(slot, &search, work);
}

bool cvy_slot_take_task(cvy_slot *slot, const cvy_task *task, cvy_work *work)
{
    return search_everywhere(slot, task, CVY_LAST_LOOK, work);
}

/* False once the wait is over or patience has run out. */
static bool spin_for_work(cvy_slot *slot, const cvy_wait *wait, cvy_work *work)
{
    const cvy_pool *pool = slot->pool;
    const int workers = cvy_pool_workers(pool);
    if (workers == 1 || !pool->spin_nanoseconds)
        return false;
    const uint64_t start = cvy_os_nanoseconds();
    cvy_search search = cvy_slot_search(slot);
    search.brisk = start - slot->last_theft < CVY_SLOW_STEP_NANOSECONDS;
    for (uint64_t now = start; now - start < pool->spin_nanoseconds; now = cvy_os_nanoseconds()) {
        const bool rested = now - slot->last_theft >= THEFT_INTERVAL_NANOSECONDS;
        for (int look = 0; look < LOOKS_PER_CLOCK_READ; look++) {
            if (wait->ready(wait->context))
                return false;
            if (rested && steal_work(slot, &search, work)) {
                slot->last_theft = now;
                return true;
            }
            cvy_pause();
        }
        if (atomic_load_explicit(&pool->closing, memory_order_relaxed))
            break;
        if (workers > pool->cpus)
            cvy_os_yield(); /* a thread with work may be waiting for this CPU */
    }
    return false;
}

bool cvy_slot_await_work(cvy_slot *slot, const cvy_wait *wait, cvy_work *work)
{
    if (spin_for_work(slot, wait, work))
        return true;
    if (wait->ready(wait->context))
        return false;
    cvy_sleep_announce(slot, wait->idle ? CVY_ASLEEP_IDLE : CVY_ASLEEP_WAITING);
    const bool found = search_everywhere(slot, NULL, CVY_LAST_LOOK, work) ||
                       (wait->before_sleep && wait->before_sleep(wait->context, work));
    if (found || wait->ready(wait->context))
        cvy_sleep_cancel(slot);
    else
        cvy_sleep_commit(slot);
    return found;
}

void cvy_slot_help_until(cvy_slot *slot, bool (*ready)(void *context), void *context)
{
    cvy_slot_help(slot, (cvy_wait){.ready = ready, .context = context});
}

bool cvy_slot_help_once(cvy_slot *slot)
{
    cvy_work work;
    if (!search_everywhere(slot, NULL, CVY_THOROUGH, &work))
        return false;
    cvy_work_run(slot, &work);
    return true;
}
