/* Reports a world's errors, and keeps the first in replay order, whichever thread met an error first.
 * An error in a callback tends to recur for every entity, so within a frame its repeats are only counted. */
#ifndef COVEY_CONTEXT_FAILURE_H
#define COVEY_CONTEXT_FAILURE_H

#include "base/report.h"

#include <covey/batch.h>

struct cvy_context;

/* A running callback's place in replay order. */
typedef struct cvy_origin {
    const char *name; /* of the system */
    /* The queries that the system declared. Null if it uses the world directly, as the host does. */
    const struct cvy_permit *permit;
    uint64_t version; /* of the system's current update */
    uint64_t piece;   /* within the system or the parallel-for */
    uint64_t calls;   /* parallel-fors that this piece has finished */
    const struct cvy_context *context;
    const struct cvy_origin *caller; /* the callback whose parallel-for this is in, or null */
} cvy_origin;

/* The innermost callback on this thread, of any world. */
extern CVY_THREAD_LOCAL cvy_origin *cvy_running;

static inline cvy_origin *cvy_running_in(const struct cvy_context *context)
{
    return cvy_running && cvy_running->context == context ? cvy_running : NULL;
}

typedef struct cvy_failure {
    cvy_result code;
    size_t depth;
    uint64_t path[2 * CVY_MAX_NESTING + 3]; /* the version, then a piece and a call for each level */
    char message[CVY_MESSAGE_SIZE];
} cvy_failure;

enum {
    CVY_MOST_CAUSES = 64,
    CVY_CAUSE_TEXT_SIZE = 236
};

/* Errors of one system, whose messages differ in nothing but numbers. */
typedef struct cvy_cause {
    uint64_t hash, count;
    cvy_result code;
    char text[CVY_CAUSE_TEXT_SIZE]; /* the start of the message that was reported */
} cvy_cause;

/* It allocates nothing, since the error may be that memory has run out. */
typedef struct cvy_failures {
    bool stepping;      /* errors outside callbacks count too: those of merges and exclusive systems */
    atomic_uint raised; /* counts the calls of cvy_world_fail outside systems. Relaxed: it orders nothing. */
    /* The reporter's lock guards the members from here on. */
    cvy_failure first;
    cvy_reporter reporter;
    size_t cause_count;
    cvy_cause causes[CVY_MOST_CAUSES];
    cvy_cause others; /* the errors of all further causes */
} cvy_failures;

/* A call that runs the user's code reads this before and after, to learn whether that code has failed. */
static inline unsigned cvy_failures_raised(const cvy_failures *failures)
{
    return atomic_load_explicit(&failures->raised, memory_order_relaxed);
}

/* Reports an error from the driving thread or from a callback, whose system it then names. Returns `code`. */
CVY_PRINTF(3) cvy_result cvy_fail(struct cvy_context *context, cvy_result code, const char *format, ...);

/* For the driving thread, within a step or sync: reports or counts CVY_ERROR_BUSY, and fails only the call.
 */
cvy_result cvy_failures_refuse(cvy_failures *failures, const char *call, const char *reason);

/* `purpose` completes "out of memory while ...". */
cvy_result cvy_fail_memory(struct cvy_context *context, const char *purpose);

/* Returns the first error, forgets it, and makes it the world's last error. Unless a step goes on, also
 * reports how often errors were repeated. No callback may be running. */
cvy_result cvy_failures_take(cvy_failures *failures);

/* Returns why a name cannot be used and sets `code`, or returns null. */
const char *cvy_name_fault(const char *name, cvy_result *code);

#endif
