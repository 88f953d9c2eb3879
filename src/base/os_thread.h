/* Starts the library's own threads. */
#ifndef COVEY_BASE_OS_THREAD_H
#define COVEY_BASE_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The thread has a large stack, and takes none of the signals that are meant for the host. False if the
 * system refuses. */
bool cvy_os_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

#endif
