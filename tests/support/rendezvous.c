/* One lock and one condition serve every rendezvous, so that none needs setting up. */
#include "support/rendezvous.h"

#include "support/check.h"

#include <pthread.h>
#include <time.h>

enum {
    WATCHDOG_SECONDS = 15
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

size_t rendezvous_arrive(rendezvous *point)
{
    pthread_mutex_lock(&lock);
    const size_t arrived = ++point->arrived;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return arrived;
}

size_t rendezvous_count(rendezvous *point)
{
    pthread_mutex_lock(&lock);
    const size_t arrived = point->arrived;
    pthread_mutex_unlock(&lock);
    return arrived;
}

void rendezvous_await(rendezvous *point, size_t count)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += WATCHDOG_SECONDS;

    pthread_mutex_lock(&lock);
    while (point->arrived < count && !point->abandoned) {
        point->abandoned |= pthread_cond_timedwait(&changed, &lock, &deadline) != 0;
    }
    const bool everyone_came = !point->abandoned;
    pthread_mutex_unlock(&lock);
    CHECK(everyone_came);
}

void rendezvous_meet(rendezvous *point, size_t count)
{
    rendezvous_arrive(point);
    rendezvous_await(point, count);
}
