/* Threads, mutexes and conditions: those of POSIX, or of Win32. A mutex is not recursive, and the thread that
 * locked it unlocks it. A wait may end without a signal. Nothing but the start of a thread can fail. */
#ifndef COVEY_BASE_OS_THREAD_H
#define COVEY_BASE_OS_THREAD_H

#include "base/compiler.h"

/* A main thread's usual size on Linux: musl, macOS and Windows would give far less. */
#define CVY_THREAD_STACK_SIZE (8 << 20)

#ifdef _WIN32

/* These hold an SRWLOCK and a CONDITION_VARIABLE, so that the library does not see the macros of windows.h.
 */
typedef struct cvy_mutex {
    void *state;
} cvy_mutex;

typedef struct cvy_condition {
    void *state;
} cvy_condition;

typedef struct cvy_thread {
    void *handle;
    void *(*run)(void *argument);
    void *argument;
} cvy_thread;

/* clang-format off */
#define CVY_MUTEX_INITIALIZER {NULL}
#define CVY_CONDITION_INITIALIZER {NULL}
/* clang-format on */

void cvy_mutex_lock(cvy_mutex *mutex);
void cvy_mutex_unlock(cvy_mutex *mutex);
void cvy_mutex_destroy(cvy_mutex *mutex);
void cvy_condition_wait(cvy_condition *condition, cvy_mutex *mutex);
void cvy_condition_signal(cvy_condition *condition);
void cvy_condition_destroy(cvy_condition *condition);
void cvy_os_thread_join(cvy_thread *thread);
void cvy_os_yield(void);

#else

#include <pthread.h>
#include <sched.h>

typedef pthread_mutex_t cvy_mutex;
typedef pthread_cond_t cvy_condition;
typedef pthread_t cvy_thread;

#define CVY_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define CVY_CONDITION_INITIALIZER PTHREAD_COND_INITIALIZER

#define cvy_mutex_lock(mutex) pthread_mutex_lock(mutex)
#define cvy_mutex_unlock(mutex) pthread_mutex_unlock(mutex)
#define cvy_mutex_destroy(mutex) pthread_mutex_destroy(mutex)
#define cvy_condition_wait(condition, mutex) pthread_cond_wait(condition, mutex)
#define cvy_condition_signal(condition) pthread_cond_signal(condition)
#define cvy_condition_destroy(condition) pthread_cond_destroy(condition)
#define cvy_os_thread_join(thread) pthread_join(*(thread), NULL)
#define cvy_os_yield() sched_yield()

#endif

/* The thread has a large stack, and takes none of the signals that are meant for the host. `thread` must stay
 * where it is until it is joined. False if the system refuses. */
bool cvy_os_thread_start(cvy_thread *thread, void *(*run)(void *argument), void *argument);

#endif
