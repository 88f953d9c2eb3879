/* Which signals the workers take. */
#include "support/suite.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 12
};

typedef struct masks {
    rendezvous everyone;
    size_t workers;
    pthread_t threads[MOST_WORKERS];
    sigset_t blocked[MOST_WORKERS];
} masks;

static void note_mask(size_t begin, size_t end, void *context)
{
    (void)end;
    masks *seen = context;
    seen->threads[begin] = pthread_self();
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &seen->blocked[begin]) == 0);
    rendezvous_meet(&seen->everyone, seen->workers);
}

/* macOS has no real-time signals. */
#ifdef SIGRTMIN
#define SPARE_SIGNAL (SIGRTMIN + 2)
#else
#define SPARE_SIGNAL SIGUSR2
#endif

static void assert_only_workers_block_signals(cvy_pool *pool)
{
    const int meant_for_host[] = {SIGALRM, SIGCHLD, SIGHUP,  SIGINT,   SIGPIPE,
                                  SIGQUIT, SIGTERM, SIGUSR1, SIGWINCH, SPARE_SIGNAL};
    const int meant_for_all[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, SIGPROF};
    masks seen = {.workers = (size_t)cvy_pool_workers(pool)};
    assert_ok(cvy_job_run(
        pool, &(cvy_job_desc){.range = note_mask, .context = &seen, .count = seen.workers, .grain = 1}));
    for (size_t thread = 0; thread < seen.workers; thread++) {
        const bool is_worker = !pthread_equal(seen.threads[thread], pthread_self());
        for (size_t i = 0; i < COUNT_OF(meant_for_host); i++) {
            assert_int_equal(sigismember(&seen.blocked[thread], meant_for_host[i]), is_worker);
        }
        for (size_t i = 0; i < COUNT_OF(meant_for_all); i++) {
            assert_false(sigismember(&seen.blocked[thread], meant_for_all[i]));
        }
    }
}

WORLD_TEST(workers_block_all_signals_but_faults_and_the_profiling_timer)
{
    sigset_t none;
    sigemptyset(&none);
    assert_ok(pthread_sigmask(SIG_SETMASK, &none, NULL));
    assert_only_workers_block_signals(cvy_world_pool(world));
    assert_ok(cvy_pool_set_workers(cvy_world_pool(world), MOST_WORKERS));
    assert_only_workers_block_signals(cvy_world_pool(world));
}

WORLD_TEST(a_signal_that_the_host_blocks_after_making_its_world_waits_for_the_host)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    assert_ok(pthread_sigmask(SIG_BLOCK, &awaited, NULL));
    assert_ok(kill(getpid(), SIGUSR1));
    int taken = 0;
    assert_ok(sigwait(&awaited, &taken));
    assert_int_equal(taken, SIGUSR1);
    assert_ok(pthread_sigmask(SIG_UNBLOCK, &awaited, NULL));
}
