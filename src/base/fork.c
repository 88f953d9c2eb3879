/* Counts the forks that led to this process. */
#include "base/fork.h"

#include "base/os.h"

atomic_uint cvy_process_generation;

#ifdef _WIN32
bool cvy_fork_watch(void)
{
    return true;
}
#else
#include <pthread.h>

static void count_fork(void)
{
    atomic_fetch_add_explicit(&cvy_process_generation, 2, memory_order_relaxed);
}

bool cvy_fork_watch(void)
{
    /* Threads that race here each add a handler, which only makes generations grow faster. */
    static atomic_bool watching;
    if (!atomic_load(&watching) && pthread_atfork(NULL, NULL, count_fork) == 0)
        atomic_store(&watching, true);
    return atomic_load(&watching);
}
#endif

bool cvy_fork_claim_repair(cvy_fork_guard *guard)
{
    const unsigned repairing = atomic_load_explicit(&cvy_process_generation, memory_order_relaxed) + 1;
    for (unsigned seen = atomic_load(guard); seen != repairing - 1; seen = atomic_load(guard)) {
        if (seen == repairing)
            cvy_os_nap();
        else if (atomic_compare_exchange_strong(guard, &seen, repairing))
            return true;
    }
    return false;
}
