/* Starts the library's own threads. */
#ifndef COVEY_BASE_OS_THREAD_H
#define COVEY_BASE_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The thread has a large stack, and takes none of the signals that are meant for the host. False if the
 * system refuses. */
bool cvy_os_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* The CPU that the calling thread is on, or -1 where the system does not say. */
int cvy_os_current_cpu(void);

/* Calls `sleep`, and meanwhile keeps the calling thread off one CPU, if it may use others. */
void cvy_os_sleep_off_cpu(int cpu, void (*sleep)(void *argument), void *argument);

#endif
