/* A saved world ends in a checksum of all its other bytes. One thread must compute that from start to end,
 * which takes longer than copying the bytes. So a save and a load do their other work beside it. */
#ifndef COVEY_STATE_SAVE_CHECKSUM_H
#define COVEY_STATE_SAVE_CHECKSUM_H

#include "context/executor.h"

/* Has `fill` complete the bytes, a range at a time and on any thread, and writes their checksum into the last
 * eight. `fill` may write past the end of its range, but nothing before its start. */
void cvy_checksum_write(cvy_executor *executor, char *bytes, size_t size,
                        void (*fill)(void *context, size_t begin, size_t end), void *context);

/* A comparison of bytes with the checksum at their end. Zeroed, it has not been started. */
typedef struct cvy_checksum_check {
    cvy_task task;
    cvy_slot *slot; /* held while the task may be running */
    const char *bytes;
    size_t size;
    bool matches;
    _Atomic bool is_done; /* sequentially consistent, as cvy_slot_help_until needs; it publishes `matches` */
} cvy_checksum_check;

/* Hands the check to a worker if that pays, and otherwise makes it. The same thread must then wait for it. */
void cvy_checksum_start(cvy_checksum_check *check, cvy_executor *executor, const char *bytes, size_t size);

/* True if the checksum matches. It may be asked again. */
bool cvy_checksum_wait(cvy_checksum_check *check);

#endif
