/* Puts threads to sleep and wakes them, without losing a wake-up.
 *
 * A thread announces its sleep, looks once more for work and at its condition, and only then commits. A
 * wake-up that arrives in between makes the commit return at once. So it is enough that either the last look
 * sees the change, or the changer sees the announcement:
 *
 *   - Work is added under a deque's lock, and the last look takes every deque's lock. If the look
 *     comes second it sees the work. If it comes first, its unlock orders the announcement before the adder's
 *     read of `sleepers`.
 *   - A condition is stored, and `sleepers` then read, in the one total order in which the sleeper writes
 *     `sleepers` and then reads the condition.
 *
 * tests/spin/sleep.pml is the model of this file. */
#include "base/os.h"
#include "jobs/pool.h"

enum {
    /* A wake-up costs the waker microseconds, so it wakes only this many. Thieves that leave work wake more.
     */
    WAKE_FAN_OUT = 2,
    /* A woken worker comes late and with cold caches, so the work must be this many times its wake-up. */
    WORK_PER_WAKE = 4,
    DELAY_FADING = 256
};

/* Moves an estimate a step towards a sample. It settles on the median, so a thread that the system once holds
 * back for long does not spoil it. */
static void follow_sample(_Atomic uint64_t *estimate, uint64_t sample)
{
    const uint64_t known = atomic_load_explicit(estimate, memory_order_relaxed);
    const uint64_t step = known / 8 + 1;
    atomic_store_explicit(estimate, CVY_MIN(CVY_MAX(sample, known - CVY_MIN(step, known)), known + step),
                          memory_order_relaxed);
}

static uint64_t read_hint(const _Atomic uint64_t *hint)
{
    return atomic_load_explicit(hint, memory_order_relaxed);
}

/* Work that is passed over adds up for as long as a woken worker would have stayed awake for it. So a run of
 * short pieces of work wakes the workers too, once it has cost as much as that does. */
bool cvy_pool_wake_pays(cvy_pool *pool, uint64_t work)
{
    const int asleep = atomic_load_explicit(&pool->sleepers[CVY_ASLEEP_IDLE], memory_order_relaxed);
    if (!pool->host.enqueue && asleep < cvy_pool_workers(pool) - 1)
        return true;
    const uint64_t delay = read_hint(&pool->wake_delay);
    const uint64_t price = WORK_PER_WAKE * (delay + read_hint(&pool->wake_effort));
    if (work >= price)
        return true;
    const uint64_t now = cvy_os_nanoseconds();
    const uint64_t unshared =
        work + (now < read_hint(&pool->unshared_until) ? read_hint(&pool->unshared_work) : 0);
    atomic_store_explicit(&pool->unshared_work, unshared < price ? unshared : 0, memory_order_relaxed);
    atomic_store_explicit(&pool->unshared_until, now + work + pool->spin_nanoseconds, memory_order_relaxed);
    /* A long delay was measured on a busy machine. It fades, or nothing would ever measure it again. */
    if (delay > CVY_FIRST_WAKE_DELAY)
        atomic_store_explicit(&pool->wake_delay, delay - delay / DELAY_FADING, memory_order_relaxed);
    return unshared >= price;
}

void cvy_sleep_announce(cvy_slot *slot, cvy_sleep state)
{
    cvy_pool *pool = slot->pool;
    cvy_mutex_lock(&pool->sleep_lock);
    slot->sleep = state;
    atomic_fetch_add(&pool->sleepers[state], 1);
    cvy_mutex_unlock(&pool->sleep_lock);
}

static void mark_awake(cvy_slot *slot)
{
    atomic_fetch_sub(&slot->pool->sleepers[slot->sleep], 1);
    slot->sleep = CVY_AWAKE;
}

void cvy_sleep_cancel(cvy_slot *slot)
{
    cvy_pool *pool = slot->pool;
    cvy_mutex_lock(&pool->sleep_lock);
    const bool woken = slot->sleep == CVY_AWAKE;
    if (!woken)
        mark_awake(slot);
    cvy_mutex_unlock(&pool->sleep_lock);
    /* The wake-up may have been for other work than the caller has found, so it is passed on. */
    if (woken)
        cvy_wake_for_work(pool, 1);
}

void cvy_sleep_commit(cvy_slot *slot)
{
    cvy_pool *pool = slot->pool;
    cvy_mutex_lock(&pool->sleep_lock);
    const bool is_idle = slot->sleep == CVY_ASLEEP_IDLE;
    while (slot->sleep != CVY_AWAKE)
        cvy_condition_wait(&slot->wake, &pool->sleep_lock);
    if (is_idle)
        follow_sample(&pool->wake_delay, cvy_os_nanoseconds() - slot->woken_at);
    cvy_mutex_unlock(&pool->sleep_lock);
}

/* Lowest lanes first: a task with few shares is at home there. Returns how many it woke. */
static size_t wake_in_state(cvy_pool *pool, cvy_sleep state, size_t most)
{
    if (!atomic_load(&pool->sleepers[state]))
        return 0;
    size_t woken = 0;
    cvy_mutex_lock(&pool->sleep_lock);
    const size_t slot_count = cvy_pool_slot_count(pool);
    for (size_t index = 0; index < slot_count && woken < most; index++) {
        cvy_slot *slot = pool->slots[index];
        if (slot->sleep == state) {
            mark_awake(slot);
            slot->woken_at = cvy_os_nanoseconds();
            cvy_condition_signal(&slot->wake);
            if (state == CVY_ASLEEP_IDLE)
                follow_sample(&pool->wake_effort, cvy_os_nanoseconds() - slot->woken_at);
            woken++;
        }
    }
    cvy_mutex_unlock(&pool->sleep_lock);
    return woken;
}

/* No one waiter can be counted on to take the work, so when workers run short all waiters are woken. */
void cvy_wake_sleepers(cvy_pool *pool, size_t workers)
{
    workers = CVY_MIN(workers, WAKE_FAN_OUT);
    if (wake_in_state(pool, CVY_ASLEEP_IDLE, workers) < workers)
        wake_in_state(pool, CVY_ASLEEP_WAITING, SIZE_MAX);
}

void cvy_wake_all(cvy_pool *pool)
{
    wake_in_state(pool, CVY_ASLEEP_IDLE, SIZE_MAX);
    wake_in_state(pool, CVY_ASLEEP_WAITING, SIZE_MAX);
}

void cvy_slot_notify(cvy_slot *slot)
{
    wake_in_state(slot->pool, CVY_ASLEEP_WAITING, SIZE_MAX);
}
