/* Worlds on a pool that borrows the host's threads, however awkwardly the host runs its tasks. */
#include "world/colony.h"

#include <pthread.h>

typedef enum habit {
    INLINE,
    AT_FINISH,
    IN_REVERSE,
    ON_ONE_THREAD,
    THREAD_EACH
} habit;

typedef struct ticket {
    struct ticket *next;
    void (*task)(void *argument);
    void *argument;
    pthread_t thread;
    bool done;
} ticket;

typedef struct host {
    habit habit;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ticket *waiting; /* newest first */
    bool closing;
    atomic_size_t enqueued, finished;
} host;

/* With the lock held. Runs the newest task, or waits for a change if there is none. */
static void run_newest(host *self)
{
    ticket *newest = self->waiting;
    if (!newest) {
        pthread_cond_wait(&self->changed, &self->lock);
        return;
    }
    self->waiting = newest->next;
    pthread_mutex_unlock(&self->lock);
    newest->task(newest->argument);
    pthread_mutex_lock(&self->lock);
    newest->done = true;
    pthread_cond_broadcast(&self->changed);
}

static void *serve(void *context)
{
    host *self = context;
    pthread_mutex_lock(&self->lock);
    while (self->habit == ON_ONE_THREAD && !self->closing) {
        run_newest(self);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void *run_ticket(void *context)
{
    const ticket *issued = context;
    issued->task(issued->argument);
    return NULL;
}

static void *enqueue(void (*task)(void *argument), void *argument, void *context)
{
    host *self = context;
    ticket *issued = malloc(sizeof *issued);
    *issued = (ticket){.task = task, .argument = argument};
    self->enqueued++;
    if (self->habit == INLINE) {
        run_ticket(issued);
    } else if (self->habit == THREAD_EACH) {
        CHECK(pthread_create(&issued->thread, NULL, run_ticket, issued) == 0);
    } else if (self->habit != AT_FINISH) {
        pthread_mutex_lock(&self->lock);
        issued->next = self->waiting;
        self->waiting = issued;
        pthread_cond_broadcast(&self->changed);
        pthread_mutex_unlock(&self->lock);
    }
    return issued;
}

static void finish(void *handle, void *context)
{
    host *self = context;
    ticket *issued = handle;
    if (self->habit == AT_FINISH) {
        run_ticket(issued);
    } else if (self->habit == THREAD_EACH) {
        CHECK(pthread_join(issued->thread, NULL) == 0);
    } else if (self->habit != INLINE) {
        pthread_mutex_lock(&self->lock);
        while (!issued->done) {
            if (self->habit == IN_REVERSE) {
                run_newest(self);
            } else {
                pthread_cond_wait(&self->changed, &self->lock);
            }
        }
        pthread_mutex_unlock(&self->lock);
    }
    self->finished++;
    free(issued);
}

static void assert_works_on(habit how, int workers)
{
    host self = {.habit = how, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    pthread_t server;
    assert_ok(pthread_create(&server, NULL, serve, &self));
    cvy_pool *pool = cvy_pool_create(
        &(cvy_pool_desc){.workers = workers, .enqueue = enqueue, .finish = finish, .host_context = &self});
    fixture *test = fixture_open_on(pool);
    colony_found(test->world);
    for (int frame = 1; frame <= COLONY_FRAMES; frame++) {
        CHECK((frame % 2 ? cvy_world_step(test->world, COLONY_DT)
                         : cvy_world_start(test->world, COLONY_DT)) == CVY_OK);
        while (frame % 4 == 0 && !cvy_world_poll(test->world)) {
        }
        CHECK(colony_is_on_course(test->world, frame));
    }
    atomic_size_t rows = 0;
    CHECK(cvy_entity_job_start(test->world, &(cvy_entity_job_desc){.each = count_rows, .context = &rows}));
    const size_t living = cvy_world_count(test->world);
    CHECK(rows == living);
    fixture_close(test);
    cvy_pool_destroy(pool);

    pthread_mutex_lock(&self.lock);
    self.closing = true;
    pthread_cond_broadcast(&self.changed);
    pthread_mutex_unlock(&self.lock);
    assert_ok(pthread_join(server, NULL));
    assert_true(self.enqueued > 0);
    assert_int_equal(self.finished, self.enqueued);
}

WORLD_TEST_AT(a_host_may_run_tasks_inline, 2, 8)
{
    assert_works_on(INLINE, test->workers);
}

WORLD_TEST_AT(a_host_may_run_tasks_only_at_finish, 2, 8)
{
    assert_works_on(AT_FINISH, test->workers);
}

WORLD_TEST_AT(a_host_may_run_tasks_in_reverse, 2, 8)
{
    assert_works_on(IN_REVERSE, test->workers);
}

WORLD_TEST_AT(a_host_may_run_tasks_on_one_thread, 2, 8)
{
    assert_works_on(ON_ONE_THREAD, test->workers);
}

WORLD_TEST_AT(a_host_may_run_each_task_on_a_new_thread, 2, 8)
{
    assert_works_on(THREAD_EACH, test->workers);
}
