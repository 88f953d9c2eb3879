/* The operating system calls that differ between platforms. */
#ifndef COVEY_BASE_OS_H
#define COVEY_BASE_OS_H

#include <stdint.h>

/* A monotonic clock. It may steer how work is grouped, never what a program can observe. */
uint64_t cvy_os_nanoseconds(void);

#endif
