/* The list of a program's tests, handed to cmocka. */
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_TESTS = 2048
};

typedef struct listed_test {
    char name[160];
    void (*body)(fixture *test, cvy_world *world);
    int workers;
} listed_test;

static listed_test listed[MOST_TESTS];
static struct CMUnitTest units[MOST_TESTS];
static size_t listed_count;

/* A test that fails leaves its world open: destroying it would call hooks whose data is gone. */
static void run_listed(void **state)
{
    const listed_test *entry = *state;
    take_failed_checks();
    fixture *test = fixture_open(entry->workers);
    entry->body(test, test->world);
    fixture_close(test);
    assert_checks_held();
}

void suite_add(const char *name, void (*body)(fixture *test, cvy_world *world), const int *worker_counts)
{
    for (const int *workers = worker_counts; *workers; workers++) {
        if (listed_count == MOST_TESTS) {
            fprintf(stderr, "more than %d tests in one program\n", MOST_TESTS);
            abort();
        }
        listed_test *entry = &listed[listed_count];
        *entry = (listed_test){.body = body, .workers = *workers};
        snprintf(entry->name, sizeof entry->name, "%s/%d", name, *workers);
        units[listed_count++] =
            (struct CMUnitTest){.name = entry->name, .test_func = run_listed, .initial_state = entry};
    }
}

int suite_run(const char *name, const char *pattern)
{
    cmocka_set_test_filter(pattern);
    return _cmocka_run_group_tests(name, units, listed_count, NULL, NULL);
}
