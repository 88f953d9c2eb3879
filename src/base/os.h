/* The operating system calls that differ between platforms. */
#ifndef COVEY_BASE_OS_H
#define COVEY_BASE_OS_H

#include <stddef.h>
#include <stdint.h>

/* CVY_PLAIN_POSIX builds on Linux what macOS and the BSDs get, so that it can be tested there. */
#if defined(__linux__) && !defined(CVY_PLAIN_POSIX)
#define CVY_OS_LINUX
#endif

#define CVY_HUGE_PAGE ((size_t)2 << 20)

/* A monotonic clock. It may steer how work is grouped, never what a program can observe. */
uint64_t cvy_os_nanoseconds(void);

/* Gives up the CPU for about a tenth of a millisecond, or the shortest time that the system can. */
void cvy_os_nap(void);

/* The CPUs that the calling thread's affinity mask and the cgroup's quota allow; at least 1. */
int cvy_os_cpus(void);

/* The tightest CPU quota, rounded up, of the process's cgroup and its ancestors; INT_MAX if there is none.
 * `root` stands before /proc and /sys. */
int cvy_os_cpu_quota(const char *root);

/* libc's heap, at any alignment. Null on failure. */
void *cvy_os_allocate(size_t size, size_t alignment);
void cvy_os_release(void *memory);

/* Zeroed pages, aligned to CVY_HUGE_PAGE, of which every `size` here is a multiple. Null on failure. */
void *cvy_os_map(size_t size);
void cvy_os_unmap(void *memory, size_t size);

/* Resizes a mapping without copying it. Null, and nothing changed, if the system cannot. */
void *cvy_os_remap(void *memory, size_t old_size, size_t new_size);

#endif
