/* Puts threads to sleep and wakes them, without losing a wake-up.
 *
 * A thread announces its sleep, looks once more for work and at its condition, and only then commits. A
 * wake-up that arrives in between makes the commit return at once. So it is enough that either the last look
 * sees the change, or the changer sees the announcement:
 *
 *   - Work is added under a deque's lock, and the last look takes every deque's lock. If the look comes
 * second it sees the work. If it comes first, its unlock orders the announcement before the adder's read of
 * `sleepers`.
 *   - A condition is stored, and `sleepers` then read, in the one total order in which the sleeper writes
 *     `sleepers` and then reads the condition.
 *
 * tests/spin/sleep.pml is the model of this file. */
#include "jobs/pool.h"

/* A wake-up costs the waker microseconds, so it wakes only this many. Thieves that leave work wake more. */
enum {
    WAKE_FAN_OUT = 2
};

void cvy_sleep_announce(cvy_slot *slot, cvy_sleep state)
{
    cvy_pool *pool = slot->pool;
    pthread_mutex_lock(&pool->sleep_lock);
    slot->sleep = state;
    atomic_fetch_add(&pool->sleepers[state], 1);
    pthread_mutex_unlock(&pool->sleep_lock);
}

static void mark_awake(cvy_slot *slot)
{
    atomic_fetch_sub(&slot->pool->sleepers[slot->sleep], 1);
    slot->sleep = CVY_AWAKE;
}

void cvy_sleep_cancel(cvy_slot *slot)
{
    cvy_pool *pool = slot->pool;
    pthread_mutex_lock(&pool->sleep_lock);
    const bool woken = slot->sleep == CVY_AWAKE;
    if (!woken)
        mark_awake(slot);
    pthread_mutex_unlock(&pool->sleep_lock);
    /* The wake-up may have been for other work than the caller has found, so it is passed on. */
    if (woken)
        cvy_wake_for_work(pool, 1);
}

void cvy_sleep_commit(cvy_slot *slot)
{
    cvy_pool *pool = slot->pool;
    pthread_mutex_lock(&pool->sleep_lock);
    while (slot->sleep != CVY_AWAKE)
        pthread_cond_wait(&slot->wake, &pool->sleep_lock);
    pthread_mutex_unlock(&pool->sleep_lock);
}

/* Lowest lanes first: a task with few shares is at home there. Returns how many it woke. */
static size_t wake_in_state(cvy_pool *pool, cvy_sleep state, size_t most)
{
    if (!atomic_load(&pool->sleepers[state]))
        return 0;
    size_t woken = 0;
    pthread_mutex_lock(&pool->sleep_lock);
    const size_t slot_count = cvy_pool_slot_count(pool);
    for (size_t index = 0; index < slot_count && woken < most; index++) {
        cvy_slot *slot = pool->slots[index];
        if (slot->sleep == state) {
            mark_awake(slot);
            pthread_cond_signal(&slot->wake);
            woken++;
        }
    }
    pthread_mutex_unlock(&pool->sleep_lock);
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
