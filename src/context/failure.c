/* Orders errors by their place in replay order, and counts their repeats. */
#include "context/failure.h"

#include "base/hash.h"
#include "context/context.h"

#include <inttypes.h>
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

static bool is_decimal_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool may_be_in_identifier(char letter)
{
    return is_decimal_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/* Leaves out each word that begins with a digit, such as an entity's id, but not the 2 of Vec2. */
static uint64_t hash_cause(const cvy_failure *failure, const char *system)
{
    char words[CVY_MESSAGE_SIZE];
    size_t length = 0;
    bool in_word = false, in_number = false;
    for (const char *at = failure->message; *at; at++) {
        in_number = in_word ? in_number && may_be_in_identifier(*at) : is_decimal_digit(*at);
        in_word = may_be_in_identifier(*at);
        words[length] = *at;
        length += !in_number;
    }
    return cvy_hash_bytes(cvy_hash_bytes(failure->code, system, strlen(system)), words, length);
}

/* Counts an error, and returns true if it is the first of its cause. The caller holds the lock. */
static bool count_cause(cvy_failures *failures, const cvy_failure *failure, uint64_t hash)
{
    cvy_cause *cause = failures->causes;
    while (cause < failures->causes + failures->cause_count && cause->hash != hash) {
        cause++;
    }
    if (cause == failures->causes + CVY_MOST_CAUSES) {
        cause = &failures->others;
    } else if (cause == failures->causes + failures->cause_count) {
        failures->cause_count++;
        *cause = (cvy_cause){.hash = hash};
    }
    if (cause->count++) {
        return false;
    }
    cause->code = failure->code;
    const size_t length = strlen(failure->message);
    memcpy(cause->text, failure->message, CVY_MIN(length + 1, sizeof cause->text));
    if (length >= sizeof cause->text) {
        cvy_mark_truncation(cause->text, sizeof cause->text);
    }
    return true;
}

/* The caller holds the lock. */
static void report_or_count(cvy_failures *failures, const cvy_failure *failure, uint64_t cause)
{
    cvy_reporter_remember(&failures->reporter, failure->code, failure->message);
    if (count_cause(failures, failure, cause)) {
        cvy_reporter_deliver(&failures->reporter, failure->code, failure->message);
    }
}

static void report_repeats(cvy_failures *failures)
{
    for (size_t i = 0; i <= failures->cause_count; i++) {
        const bool is_rest = i == failures->cause_count;
        const cvy_cause *cause = is_rest ? &failures->others : &failures->causes[i];
        if (cause->count > 1) {
            char message[CVY_MESSAGE_SIZE];
            (void)snprintf(message, sizeof message, "%s (%" PRIu64 " times in all%s)", cause->text,
                           cause->count, is_rest ? ", with the errors of other causes that followed it" : "");
            cvy_reporter_deliver(&failures->reporter, cause->code, message);
        }
    }
    failures->cause_count = 0;
    failures->others.count = 0;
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
    const size_t room = sizeof failure.message - length;
    if (vsnprintf(failure.message + length, room, format, arguments) >= (int)room) {
        cvy_mark_truncation(failure.message, sizeof failure.message);
    }
    va_end(arguments);

    if (origin) {
        trace_origin(&failure, origin);
    } else if (failures->stepping) {
        failure.path[failure.depth++] = context->version;
    }
    if (!failure.depth) {
        return cvy_report(&failures->reporter, code, "%s", failure.message);
    }
    const uint64_t cause = hash_cause(&failure, origin ? origin->name : "");
    cvy_mutex_lock(&failures->reporter.lock);
    if (!failures->first.code || failure_precedes(&failure, &failures->first)) {
        failures->first = failure;
    }
    report_or_count(failures, &failure, cause);
    cvy_mutex_unlock(&failures->reporter.lock);
    return code;
}

cvy_result cvy_failures_refuse(cvy_failures *failures, const char *call, const char *reason)
{
    cvy_failure failure = {.code = CVY_ERROR_BUSY};
    (void)snprintf(failure.message, sizeof failure.message, "%s %s", call, reason);
    cvy_mutex_lock(&failures->reporter.lock);
    report_or_count(failures, &failure, hash_cause(&failure, ""));
    cvy_mutex_unlock(&failures->reporter.lock);
    return failure.code;
}

cvy_result cvy_fail_memory(cvy_context *context, const char *purpose)
{
    cvy_fail(context, CVY_ERROR_MEMORY, "out of memory while %s", purpose);
    return CVY_ERROR_MEMORY;
}

cvy_result cvy_failures_take(cvy_failures *failures)
{
    cvy_result code = failures->first.code;
    if (CVY_UNLIKELY(code || failures->cause_count)) {
        cvy_mutex_lock(&failures->reporter.lock);
        if (code) {
            cvy_reporter_remember(&failures->reporter, code, failures->first.message);
        }
        failures->first.code = CVY_OK;
        if (!failures->stepping) {
            report_repeats(failures);
        }
        cvy_mutex_unlock(&failures->reporter.lock);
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
