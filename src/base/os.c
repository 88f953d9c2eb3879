/* Reads the monotonic clock, and sleeps. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/os.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

uint64_t cvy_os_nanoseconds(void)
{
    LARGE_INTEGER frequency;
    LARGE_INTEGER counter;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&counter);
    const uint64_t per_second = (uint64_t)frequency.QuadPart;
    const uint64_t ticks = (uint64_t)counter.QuadPart;
    /* Whole seconds are converted apart, or the product would overflow within an hour of booting. */
    return ticks / per_second * UINT64_C(1000000000) + ticks % per_second * UINT64_C(1000000000) / per_second;
}

void cvy_os_nap(void)
{
    Sleep(1);
}

#else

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

#endif
