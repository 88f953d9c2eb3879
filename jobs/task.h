/* The pool as the rest of the library sees it: slots, and tasks that their starter owns. Nothing here
 * allocates per task or fails. */
#ifndef COVEY_JOBS_TASK_H
#define COVEY_JOBS_TASK_H

#include "base/processor.h"

#include <covey/jobs.h>

#include <stdatomic.h>

/* Host threads that can be inside one pool at once. They have the first slots. */
#define CVY_GUEST_SLOTS 8U
#define CVY_MAX_SLOTS (CVY_GUEST_SLOTS + CVY_MAX_WORKERS - 1)

/* A thread's place in a pool. No two threads hold one slot at a time. */
typedef struct cvy_slot cvy_slot;

/* A place in a circular list. */
typedef struct cvy_link {
    struct cvy_link *older;
    struct cvy_link *newer;
} cvy_link;

/* Where a task comes from, as moments of slots' clocks (see deque.h). */
typedef struct cvy_task_lineage {
    uint64_t born;    /* when it was started */
    uint64_t foreign; /* when its nearest ancestor from another slot was */
} cvy_task_lineage;

/* Work in `count` independent pieces. */
typedef struct cvy_task {
    /* Runs the pieces [begin, end), under the floating-point mode of the thread that started the task. */
    void (*run)(struct cvy_task *task, cvy_slot *slot, size_t begin, size_t end);
    /* Called once, after every piece, whose effects it sees. The pool has made its last touch of the task by
     * then, so this may free or restart it. Tasks started here are siblings of this one, not descendants. */
    void (*finish)(struct cvy_task *task, cvy_slot *slot);
    size_t count; /* 1 to UINT32_MAX */
    size_t step;  /* the fewest pieces worth claiming or stealing at once; at least 1 */

    /* The pool's own fields follow. They need no initial value. */
    cvy_link link;
    cvy_task_lineage lineage;
    struct cvy_task *root; /* itself; after cvy_task_run, the started task that waits for it, or null */
    cvy_float_mode float_mode;
    uint32_t share_count;
    uint64_t open_shares; /* a bit for each share that nobody has taken; under the lock of its deque */
    /* Pieces not yet run. Each runner's subtraction releases its pieces' effects; whoever reaches or reads
     * zero acquires them all. Unused with one share. */
    atomic_size_t remaining;
} cvy_task;

/* The calling thread's slot: the one that it holds already, or a guest slot. Calls nest. When all guest
 * slots are held, waits for one. */
cvy_slot *cvy_pool_enter(cvy_pool *pool);
/* Ends a cvy_pool_enter. Tasks that are still queued go on without the caller. */
void cvy_pool_leave(cvy_slot *slot);

/* Stands for the task of this pool that the calling thread is inside; null if there is none. */
const void *cvy_pool_current_task(const cvy_pool *pool);

/* Slot indexes are below cvy_pool_slot_count, which only cvy_pool_set_workers changes. */
size_t cvy_slot_index(const cvy_slot *slot);
size_t cvy_pool_slot_count(const cvy_pool *pool);

/* Queues a task, and wakes as many workers as it can use. Never runs any of it. */
void cvy_task_start(cvy_slot *slot, cvy_task *task);

/* Runs a task, the caller taking its own share (a guest's is the first), and returns when it is done.
 * `finish` is ignored and overwritten. */
void cvy_task_run(cvy_slot *slot, cvy_task *task);

/* Works until `ready` returns true, sleeping if there is nothing to do. `ready` is asked between tasks.
 * Whoever makes it true, with a sequentially consistent store, calls cvy_slot_notify afterwards, with any
 * slot of the pool; `ready` loads with that order too. Inside a task, runs only that task's descendants. */
void cvy_slot_help_until(cvy_slot *slot, bool (*ready)(void *context), void *context);
void cvy_slot_notify(cvy_slot *slot);

/* Runs at most one queued task's share. False if there was nothing to run. */
bool cvy_slot_help_once(cvy_slot *slot);

/* True if `work` nanoseconds of work should be shared: a worker is awake, or waking one would save more time
 * than wake-ups have been seen to take. */
bool cvy_pool_wake_pays(cvy_pool *pool, uint64_t work);

/* How often the pool's threads have taken work from one another. */
uint64_t cvy_pool_steals(const cvy_pool *pool);

/* Of a list that may be null. */
static inline size_t cvy_jobs_count(const cvy_jobs *jobs)
{
    return jobs ? jobs->count : 0;
}

/* The grain of a parallel-for that names none. */
size_t cvy_default_grain(size_t count);

#endif
