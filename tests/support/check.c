/* Keeps failed checks until the test's own thread can report them. */
#include "support/check.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    MOST_PRINTED = 4
};

static atomic_size_t failed_checks;

bool check_that(bool holds, const char *condition, const char *file, int line)
{
    if (!holds && atomic_fetch_add(&failed_checks, 1) < MOST_PRINTED) {
        fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
    }
    return holds;
}

size_t take_failed_checks(void)
{
    return atomic_exchange(&failed_checks, 0);
}

void assert_checks_held(void)
{
    const size_t failed = take_failed_checks();
    if (failed) {
        fail_msg("%zu checks failed", failed);
    }
}
