/* Stands in for an engine's own pool, and runs Covey's calls in each of the orders that such a pool may. */
#ifndef COVEY_TESTS_JOBS_MOCK_HOST_H
#define COVEY_TESTS_JOBS_MOCK_HOST_H

#include "fixture.h"

typedef enum host_kind {
    INLINE,
    AT_FINISH,
    REVERSED,
    ONE_THREAD,
    THREAD_EACH,
    HOST_KINDS
} host_kind;

typedef struct call call;

typedef struct mock_host {
    host_kind kind;
    pthread_mutex_t lock;
    call *queued; /* newest first */
    pthread_t thread;
    atomic_bool stopping;
    atomic_int open_tickets;
    atomic_int running_calls;
} mock_host;

/* One is open at a time. Closing it asserts that every ticket came back and that no error is left. */
extern mock_host host;
cvy_pool *open_host(host_kind kind, int workers);
void close_host(cvy_pool *pool);

#endif
