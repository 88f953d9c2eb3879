/* Reads the monotonic clock, and sleeps. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/os.h"

/* MinGW-w64 has clock_gettime and nanosleep from winpthreads. */
#include <pthread.h>
#include <time.h>

uint64_t cvy_os_nanoseconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

void cvy_os_nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}
