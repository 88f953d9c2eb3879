/* Turns a failure into a sentence, hands it to the user's callback and remembers it. */
#ifndef COVEY_BASE_REPORT_H
#define COVEY_BASE_REPORT_H

#include "base/compiler.h"
#include "base/os_thread.h"

#include <covey/base.h>

#include <stdarg.h>
#include <stdatomic.h>

#define CVY_MESSAGE_SIZE 1024

typedef struct cvy_reporter {
    cvy_mutex lock;        /* one callback at a time; guards writing `code` and `message` */
    cvy_error_fn callback; /* null: a line on stderr */
    void *context;
    const char *name;        /* what the line on stderr opens with; null: "covey" */
    _Atomic cvy_result code; /* relaxed: readers of a world may ask while another of them fails */
    char message[CVY_MESSAGE_SIZE];
} cvy_reporter;

/* Takes one thread's errors away from one reporter: see cvy_world_try. */
typedef struct cvy_error_trap {
    const cvy_reporter *reporter;
    struct cvy_error_trap *outer;
    cvy_result code; /* of the first error */
    char *message;   /* CVY_MESSAGE_SIZE bytes */
} cvy_error_trap;

/* This thread's innermost trap, for any reporter. */
extern CVY_THREAD_LOCAL cvy_error_trap *cvy_innermost_trap;

void cvy_reporter_init(cvy_reporter *reporter, cvy_error_fn callback, void *context);
void cvy_reporter_release(cvy_reporter *reporter);

/* Any thread. Returns `code`. A null reporter, as for a call on a null handle, writes to stderr. A warning is
 * not remembered. */
CVY_PRINTF(3) cvy_result cvy_report(cvy_reporter *reporter, cvy_result code, const char *format, ...);

/* The two halves of cvy_report, for a caller that holds the lock. `message` fits in CVY_MESSAGE_SIZE. */
void cvy_reporter_remember(cvy_reporter *reporter, cvy_result code, const char *message);
void cvy_reporter_deliver(const cvy_reporter *reporter, cvy_result code, const char *message);

/* Ends a text that did not fit in `size` bytes with an ellipsis, between two UTF-8 characters. */
void cvy_mark_truncation(char *text, size_t size);

/* Copies a user's descriptor, which may be null, older and smaller, into one of today's size. False if it is
 * a newer one that sets a field unknown to this library. */
bool cvy_descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size);

#endif
