/* Gives a new POSIX thread its stack size and signal mask. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/os_thread.h"

#ifndef _WIN32

#include <signal.h>

static bool start_with_large_stack(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, CVY_THREAD_STACK_SIZE);
    const bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool cvy_os_thread_start(cvy_thread *thread, void *(*run)(void *argument), void *argument)
{
    /* A blocked fault would bypass the host's crash handler, and a sampling profiler must see every thread.
     */
    static const int allowed[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t index = 0; index < CVY_LENGTH(allowed); index++)
        sigdelset(&blocked, allowed[index]);
    /* The thread inherits the mask. If it set the mask itself, a signal could reach it first. */
    sigset_t callers;
    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    const bool started = start_with_large_stack(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return started;
}

#endif
