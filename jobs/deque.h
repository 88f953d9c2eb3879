/* A slot's stealable work: the tasks that it has queued, and what is left of the ranges that it is running.
 *
 * The owner takes the newest task and thieves the oldest. Both lists are intrusive, so nothing fills up or
 * allocates, and stand behind one spin lock. The lock costs the one atomic exchange per push and pop that a
 * lock-free deque spends on fences. In return a thief can move many tasks at once, and a thread that waits
 * inside a task can look at tasks and take one from the middle. Claims on a running range take no lock.
 *
 * Such a waiter must run only its own descendants. Anything else could need the task buried beneath it on the
 * stack, and could pile up without bound. Each slot has a clock that ticks whenever it starts running a task,
 * and a moment is that clock above the slot's index. What a slot starts after a running task's moment
 * descends from that task. A lineage keeps the moments of two slots, so a waiter recognises the work of those
 * who stole from it.
 *
 * tests/spin/deque.pml and range.pml are the models of this file. */
#ifndef COVEY_JOBS_DEQUE_H
#define COVEY_JOBS_DEQUE_H

#include "base/compiler.h"
#include "jobs/task.h"

/* What a tick adds to a moment. Slot indexes are below it. */
#define CVY_MOMENT_TICK UINT64_C(2048)
#define CVY_MAX_SHARES 64

/* Beside a step that takes this long, a theft and its cache misses cost nothing. */
#define CVY_SLOW_STEP_NANOSECONDS 30000

typedef struct cvy_deque {
    /* Unlocking releases the lists and the tasks in them; the next exchange that locks acquires them. */
    _Alignas(CVY_CACHE_LINE) atomic_bool locked;
    uint8_t boundary_exponent;
    /* Written under the lock. Read without it only as a hint of whether to take the lock, so relaxed. */
    atomic_size_t task_count;
    atomic_size_t range_count;
    cvy_link tasks; /* `newer` of a list's head is its oldest entry */
    cvy_link ranges;
    /* If not null, the 2^boundary_exponent oldest tasks end at `boundary`, so a thief can take them without a
     * walk.
     */
    cvy_link *boundary;
} cvy_deque;

/* Pieces that one thread has the duty to run. */
typedef struct cvy_work {
    cvy_task *task;
    size_t begin;
    size_t end;
} cvy_work;

/* The unclaimed pieces of a cvy_work, on its runner's stack. The runner claims from the front and thieves
 * from the back. They number zero, or at least the task's step.
 *
 * While the pieces at the front are slow, runner and thieves alike take them one step at a time. That keeps
 * whatever is cheap for last, when it can even out the finish. */
typedef struct cvy_open_range {
    /* The end above the beginning. Relaxed: the swaps only divide numbers, and the lock publishes the task.
     */
    _Alignas(CVY_CACHE_LINE) _Atomic uint64_t bounds;
    atomic_bool slow;    /* no claim has been quick yet; a hint, so relaxed */
    uint64_t claimed_at; /* in nanoseconds, while `slow` */
    cvy_link link;
    cvy_task *task;
} cvy_open_range;

typedef enum cvy_effort {
    CVY_GLANCE,   /* gives up on a locked deque, and looks at a few tasks */
    CVY_THOROUGH, /* waits for the lock, and looks at every task */
    CVY_LAST_LOOK /* also locks a deque that seems empty, which sleep.c relies on */
} cvy_effort;

/* What a thread may take. */
typedef struct cvy_search {
    uint64_t ancestor;      /* only descendants of the running task with this moment; zero: anything */
    const cvy_task *wanted; /* if set, only this task */
    unsigned lane;          /* which share of a task is the thread's own */
    bool brisk;             /* its last theft was quickly done, so it takes halves even of a slow range */
    cvy_effort effort;
} cvy_search;

void cvy_deque_init(cvy_deque *deque);
void cvy_deque_push(cvy_deque *deque, cvy_task *task);

/* The owner takes a share of the newest task that suits. */
bool cvy_deque_pop(cvy_deque *deque, const cvy_search *search, cvy_work *work);

/* Takes a share of an old task that suits. A thief that may take anything also moves a batch of the other
 * tasks to its `own` deque. */
bool cvy_deque_steal(cvy_deque *deque, cvy_deque *own, const cvy_search *search, cvy_work *work);

/* Takes the back half, or the next step if it is slow, of the oldest range that suits. */
bool cvy_deque_split(cvy_deque *deque, const cvy_search *search, cvy_work *work);

/* Takes one of a task's open shares: that of `lane` if it can. */
cvy_work cvy_task_take_share(cvy_task *task, unsigned lane);

/* Keeps the first pieces of `work`, which has at least two steps, and offers the rest to thieves. */
void cvy_range_offer(cvy_deque *deque, cvy_open_range *range, cvy_work *work);

/* Replaces `work`, which has been run, by the next pieces. False once there are none. No thief touches the
 * range by then. */
bool cvy_range_claim(cvy_deque *deque, cvy_open_range *range, cvy_work *work);

static inline size_t cvy_deque_count(const atomic_size_t *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

#endif
