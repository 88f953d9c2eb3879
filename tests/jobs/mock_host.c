/* The mock host's queue and threads. */
#include "mock_host.h"

#include <sched.h>
#include <stdlib.h>

struct call {
    void (*task)(void *argument);
    void *argument;
    pthread_t thread;
    atomic_int returned;
    struct call *next;
};

mock_host host;
static _Thread_local bool borrowed;

static void run_call(call *self)
{
    host.running_calls++;
    self->task(self->argument);
    host.running_calls--;
    self->returned = 1;
}

static bool run_newest_call(void)
{
    pthread_mutex_lock(&host.lock);
    call *newest = host.queued;
    if (newest)
        host.queued = newest->next;
    pthread_mutex_unlock(&host.lock);
    if (newest)
        run_call(newest);
    return newest != NULL;
}

/* Runs one call, or else the queue. */
static void *lend_thread(void *only)
{
    borrowed = true;
    if (only)
        run_call(only);
    while (!only && !host.stopping) {
        if (!run_newest_call())
            sched_yield();
    }
    return NULL;
}

static void *enqueue(void (*task)(void *argument), void *argument, void *context)
{
    mock_host *self = context;
    self->open_tickets++;
    CHECK(!borrowed);
    call *ticket = malloc(sizeof *ticket);
    *ticket = (call){.task = task, .argument = argument};
    if (self->kind == INLINE) {
        run_call(ticket);
    } else if (self->kind == THREAD_EACH) {
        pthread_create(&ticket->thread, NULL, lend_thread, ticket);
    } else if (self->kind != AT_FINISH) {
        pthread_mutex_lock(&self->lock);
        ticket->next = self->queued;
        self->queued = ticket;
        pthread_mutex_unlock(&self->lock);
    }
    return ticket;
}

static void finish(void *ticket, void *context)
{
    mock_host *self = context;
    call *awaited = ticket;
    CHECK(!borrowed);
    if (self->kind == AT_FINISH)
        run_call(awaited);
    if (self->kind == THREAD_EACH)
        pthread_join(awaited->thread, NULL);
    while (self->kind == REVERSED && run_newest_call()) {
    }
    await_count(&awaited->returned, 1);
    free(awaited);
    self->open_tickets--;
}

cvy_pool *open_host(host_kind kind, int workers)
{
    host = (mock_host){.kind = kind, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (kind == ONE_THREAD)
        pthread_create(&host.thread, NULL, lend_thread, NULL);
    return make_pool(
        (cvy_pool_desc){.workers = workers, .enqueue = enqueue, .finish = finish, .host_context = &host});
}

void close_host(cvy_pool *pool)
{
    cvy_pool_destroy(pool);
    host.stopping = true;
    if (host.kind == ONE_THREAD)
        pthread_join(host.thread, NULL);
    assert_int_equal(host.open_tickets, 0);
    assert_checks_held();
    assert_nothing_logged(&pool_errors);
}
