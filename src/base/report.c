/* Formats failures and delivers them. */
#include "base/report.h"

#include <stdio.h>
#include <string.h>

const char *cvy_result_text(cvy_result result)
{
    static const char *const texts[] = {
        [CVY_OK] = "success",
        [CVY_ERROR_ARGUMENT] = "invalid argument",
        [CVY_ERROR_MEMORY] = "out of memory",
        [CVY_ERROR_LIMIT] = "limit exceeded",
        [CVY_ERROR_DEAD] = "dead entity",
        [CVY_ERROR_STALE] = "stale handle",
        [CVY_ERROR_TYPE] = "wrong or contradictory type",
        [CVY_ERROR_ACCESS] = "undeclared access",
        [CVY_ERROR_BUSY] = "not allowed here or now",
        [CVY_ERROR_CYCLE] = "cycle",
        [CVY_ERROR_THREAD] = "thread could not be started",
        [CVY_ERROR_FILE] = "file could not be read or written",
        [CVY_ERROR_FORMAT] = "unreadable saved data",
        [CVY_WARNING] = "warning",
        [CVY_ERROR_CALLBACK] = "a callback failed",
    };
    return (size_t)result < CVY_LENGTH(texts) ? texts[result] : "unknown result";
}

void cvy_reporter_init(cvy_reporter *reporter, cvy_error_fn callback, void *context)
{
    *reporter = (cvy_reporter){.lock = CVY_MUTEX_INITIALIZER, .callback = callback, .context = context};
}

void cvy_reporter_release(cvy_reporter *reporter)
{
    cvy_mutex_destroy(&reporter->lock);
}

void cvy_mark_truncation(char *text, size_t size)
{
    static const char ellipsis[] = "...";
    size_t end = size - sizeof ellipsis;
    while (end > 0 && ((unsigned char)text[end] & 0xc0U) == 0x80U)
        end--;
    memcpy(text + end, ellipsis, sizeof ellipsis);
}

static void print_report(const char *name, cvy_result code, const char *message)
{
    (void)fprintf(stderr, "%s: %s: %s\n", name ? name : "covey", code == CVY_WARNING ? "warning" : "error",
                  message);
}

CVY_THREAD_LOCAL cvy_error_trap *cvy_innermost_trap;

/* True if a trap takes the error. */
static bool trap_error(const cvy_reporter *reporter, cvy_result code, const char *message)
{
    cvy_error_trap *trap = code == CVY_WARNING ? NULL : cvy_innermost_trap;
    while (trap && trap->reporter != reporter)
        trap = trap->outer;
    if (trap && !trap->code) {
        trap->code = code;
        memcpy(trap->message, message, strlen(message) + 1);
    }
    return trap != NULL;
}

void cvy_reporter_remember(cvy_reporter *reporter, cvy_result code, const char *message)
{
    if (trap_error(reporter, code, message))
        return;
    atomic_store_explicit(&reporter->code, code, memory_order_relaxed);
    memcpy(reporter->message, message, strlen(message) + 1);
}

void cvy_reporter_deliver(const cvy_reporter *reporter, cvy_result code, const char *message)
{
    if (trap_error(reporter, code, message))
        return;
    if (reporter->callback)
        reporter->callback(code, message, reporter->context);
    else
        print_report(reporter->name, code, message);
}

cvy_result cvy_report(cvy_reporter *reporter, cvy_result code, const char *format, ...)
{
    char message[CVY_MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
        cvy_mark_truncation(message, sizeof message);
    va_end(arguments);

    if (!reporter) {
        print_report(NULL, code, message);
        return code;
    }
    cvy_mutex_lock(&reporter->lock);
    if (code != CVY_WARNING)
        cvy_reporter_remember(reporter, code, message);
    cvy_reporter_deliver(reporter, code, message);
    cvy_mutex_unlock(&reporter->lock);
    return code;
}

bool cvy_descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return true;
    memcpy(ours, theirs, CVY_MIN(our_size, their_size));
    for (size_t offset = our_size; offset < their_size; offset++) {
        if (((const unsigned char *)theirs)[offset])
            return false;
    }
    return true;
}
