/* Lets an object find out that it has been copied into a forked child, where the threads that used it are
 * gone and its locks may be held for ever. Nothing runs before a fork, so a fork never waits for Covey, and
 * the child repairs an object only when it first uses it. */
#ifndef COVEY_BASE_FORK_H
#define COVEY_BASE_FORK_H

#include "base/compiler.h"

#include <stdatomic.h>

/* Names a process among its ancestors. It is even, and each child's is greater than its parent's. Relaxed:
 * it changes only while the child has one thread. */
extern atomic_uint cvy_process_generation;

/* The generation of the process in which an object is usable, plus one during a repair. The end of a repair
 * releases it, and cvy_fork_happened acquires it. */
typedef atomic_uint cvy_fork_guard;

/* Starts counting forks, if that has not been done. False if the system has no memory for it. */
bool cvy_fork_watch(void);

/* Marks an object as usable in this process: when it is made, and at the end of a repair. */
static inline void cvy_fork_guard_set(cvy_fork_guard *guard)
{
    atomic_store_explicit(guard, atomic_load_explicit(&cvy_process_generation, memory_order_relaxed),
                          memory_order_release);
}

static inline bool cvy_fork_happened(const cvy_fork_guard *guard)
{
    return CVY_UNLIKELY(atomic_load_explicit(guard, memory_order_acquire) !=
                        atomic_load_explicit(&cvy_process_generation, memory_order_relaxed));
}

/* True for the one thread that must repair the object and then set its guard. Others wait for that. */
bool cvy_fork_claim_repair(cvy_fork_guard *guard);

#endif
