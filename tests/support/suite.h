/* Defines cmocka tests that list themselves. A program of such files needs no main: it gets one that runs
 * them all, or those that match its argument, such as 'destroy_*'.
 *
 *     WORLD_TEST(a_new_world_is_empty)
 *     {
 *         assert_int_equal(cvy_world_count(world), 0);
 *     }
 *
 * The body is given `test`, an open fixture, and `world`, its world. The fixture is closed after the body has
 * returned, so a destroy hook must not point into the body's variables. */
#ifndef COVEY_TESTS_SUITE_H
#define COVEY_TESTS_SUITE_H

#include "support/fixture.h"
#include "support/rendezvous.h"

/* Runs at 1, 2 and 8 workers. */
#define WORLD_TEST(name) WORLD_TEST_AT(name, 1, 2, 8)

/* Runs at each of the given worker counts. */
#define WORLD_TEST_AT(name, ...)                                                                             \
    static void name(fixture *test, cvy_world *world);                                                       \
    __attribute__((constructor)) static void list_##name(void)                                               \
    {                                                                                                        \
        suite_add(#name, name, (const int[]){__VA_ARGS__, 0});                                               \
    }                                                                                                        \
    static void name(__attribute__((unused)) fixture *test, __attribute__((unused)) cvy_world *world)

/* Runs once, for a test that makes no use of workers or opens its own fixtures. */
#define SINGLE_TEST(name) WORLD_TEST_AT(name, 1)

/* `worker_counts` ends in zero. */
void suite_add(const char *name, void (*body)(fixture *test, cvy_world *world), const int *worker_counts);

/* Runs the tests whose names match `pattern`, or all if it is null. Returns how many failed. */
int suite_run(const char *name, const char *pattern);

#endif
