/* Orders errors by their place in replay order. */
#include "context/failure.h"

#include "context/context.h"

#include <stdio.h>
#include <string.h>

CVY_THREAD_LOCAL cvy_origin *cvy_running;

/* Writes a callback's place in replay order as a path. A parallel-for comes after what its caller did before
 * it, and before what the caller does next. */
static void trace_origin(cvy_failure *failure, const cvy_origin *origin)
{
    failure->path[0] = origin->version;
    failure->depth = 1;
    for (const cvy_origin *level = origin; level; level = level->caller) {
        failure->depth += 2;
    }
    CVY_ASSERT(failure->depth <= CVY_LENGTH(failure->path));
    size_t at = failure->depth;
    for (const cvy_origin *level = origin; level; level = level->caller) {
        failure->path[--at] = 2 * level->calls + (level != origin);
        failure->path[--at] = level->piece;
    }
}

static bool failure_precedes(const cvy_failure *a, const cvy_failure *b)
{
    for (size_t i = 0; i < CVY_MIN(a->depth, b->depth); i++) {
        if (a->path[i] != b->path[i]) {
            return a->path[i] < b->path[i];
        }
    }
    return false;
}

cvy_result cvy_fail(cvy_context *context, cvy_result code, const char *format, ...)
{
    cvy_failures *failures = &context->failures;
    cvy_failure failure = {.code = code};
    const cvy_origin *origin = cvy_running_in(context);
    size_t length = 0;
    /* Whatever goes wrong in a callback names its system. */
    if (origin && strncmp(format, "system ", strlen("system ")) != 0) {
        length = (size_t)snprintf(failure.message, sizeof failure.message, "system \"%s\": ", origin->name);
    }
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(failure.message + length, sizeof failure.message - length, format, arguments);
    va_end(arguments);

    if (origin) {
        trace_origin(&failure, origin);
    } else if (failures->stepping) {
        failure.path[failure.depth++] = context->version;
    }
    if (failure.depth) {
        pthread_mutex_lock(&failures->reporter.lock);
        if (!failures->first.code || failure_precedes(&failure, &failures->first)) {
            failures->first = failure;
        }
        pthread_mutex_unlock(&failures->reporter.lock);
    }
    return cvy_report(&failures->reporter, code, "%s", failure.message);
}

cvy_result cvy_fail_memory(cvy_context *context, const char *purpose)
{
    cvy_fail(context, CVY_ERROR_MEMORY, "out of memory while %s", purpose);
    return CVY_ERROR_MEMORY;
}

cvy_result cvy_failures_take(cvy_failures *failures)
{
    cvy_result code = failures->first.code;
    if (CVY_UNLIKELY(code)) {
        pthread_mutex_lock(&failures->reporter.lock);
        failures->reporter.code = code;
        memcpy(failures->reporter.message, failures->first.message, sizeof failures->reporter.message);
        failures->first.code = CVY_OK;
        pthread_mutex_unlock(&failures->reporter.lock);
    }
    return code;
}

const char *cvy_name_fault(const char *name, cvy_result *code)
{
    *code = CVY_ERROR_ARGUMENT;
    if (!name || !*name) {
        return "is empty";
    }
    size_t length = 0;
    while (length <= CVY_MAX_NAME && name[length]) {
        length++;
    }
    *code = length > CVY_MAX_NAME ? CVY_ERROR_LIMIT : CVY_OK;
    return *code ? "is longer than CVY_MAX_NAME bytes" : NULL;
}
