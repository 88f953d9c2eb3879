/* The error log, and the comparison of it with what a test expects. */
#include "support/errors.h"

#include "support/check.h"

#include <stdio.h>
#include <string.h>

void error_log_record(cvy_result code, const char *message, void *context)
{
    error_log *log = context;
    if (CHECK(code != CVY_OK && message && *message) && log->count < ERRORS_KEPT) {
        log->entries[log->count].code = code;
        snprintf(log->entries[log->count].message, sizeof log->entries[0].message, "%s", message);
    }
    log->count++;
}

void error_log_expect(error_log *log, size_t least, size_t most, cvy_result code, const char *const *words,
                      const char *file, int line)
{
    const size_t count = log->count;
    const size_t kept = count < ERRORS_KEPT ? count : ERRORS_KEPT;
    log->count = 0;

    bool expected = count >= least && count <= most;
    for (size_t i = 0; i < kept; i++) {
        expected = expected && log->entries[i].code == code;
        for (const char *const *word = words; *word; word++) {
            expected = expected && strstr(log->entries[i].message, *word);
        }
    }
    if (expected) {
        return;
    }
    print_error("expected at least %zu errors of code %d", least, (int)code);
    for (const char *const *word = words; *word; word++) {
        print_error(" \"%s\"", *word);
    }
    print_error(", and got %zu\n", count);
    for (size_t i = 0; i < kept; i++) {
        print_error("  code %d: %s\n", (int)log->entries[i].code, log->entries[i].message);
    }
    _fail(file, line);
}
