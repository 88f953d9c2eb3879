/* Turns a failure into a sentence, hands it to the user's callback and remembers it. */
#ifndef COVEY_BASE_REPORT_H
#define COVEY_BASE_REPORT_H

#include "base/compiler.h"

#include <covey/base.h>

#include <pthread.h>
#include <stdarg.h>

#define CVY_MESSAGE_SIZE 1024

typedef struct cvy_reporter {
    pthread_mutex_t lock;  /* one callback at a time; guards `code` and `message` */
    cvy_error_fn callback; /* null: a line on stderr */
    void *context;
    const char *name; /* what the line on stderr opens with; null: "covey" */
    cvy_result code;
    char message[CVY_MESSAGE_SIZE];
} cvy_reporter;

void cvy_reporter_init(cvy_reporter *reporter, cvy_error_fn callback, void *context);
void cvy_reporter_release(cvy_reporter *reporter);

/* Any thread. Returns `code`. A null reporter, as for a call on a null handle, writes to stderr. A warning is
 * not remembered. */
CVY_PRINTF(3) cvy_result cvy_report(cvy_reporter *reporter, cvy_result code, const char *format, ...);

/* Copies a user's descriptor, which may be null, older and smaller, into one of today's size. False if it is
 * a newer one that sets a field unknown to this library. */
bool cvy_descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size);

#endif
