/* What the harness needs of Linux: fresh processes, their resident memory, and the state of their threads. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

/* Runs `work` in a child process on a copy of `data`, which is copied back if the child succeeds. The caller
 * must have started no thread. */
bool bench_isolate(void (*work)(void *data), void *data, size_t size);

/* The process's own resident bytes: code and other mapped files are left out. */
double bench_resident(void);

/* The nanoseconds for which the first thread has been ready to run but had no core; zero if Linux keeps no
 * record. */
double bench_kept_waiting(void);

/* Returns once every other thread of the process sleeps, so that none takes a core from the next side. */
void bench_settle(void);

#endif
