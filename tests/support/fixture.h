/* A world for a test: its errors are captured, its memory is counted, and closing it checks both. */
#ifndef COVEY_TESTS_FIXTURE_H
#define COVEY_TESTS_FIXTURE_H

#include "support/allocator.h"
#include "support/check.h"
#include "support/errors.h"

#include <covey/covey.h>

typedef struct fixture {
    cvy_world *world;
    int workers;
    counting_allocator memory;
    error_log errors;
} fixture;

/* Makes a world with a pool of its own; or on the given one. */
fixture *fixture_open(int workers);
fixture *fixture_open_on(cvy_pool *pool);

/* Validates the world and destroys it, then asserts that no error is left unexpected and nothing leaked. For
 * tests of what destroying does; it leaves `world` null. */
void fixture_destroy_world(fixture *test);

/* The same, unless that was done, and frees the fixture. */
void fixture_close(fixture *test);

/* assert_error(test, code, words...): exactly one error was reported since the last such assertion, with this
 * code and all these words in its message. assert_errors takes one or more, all alike. */
#define assert_error(test, ...) assert_logged(&(test)->errors, __VA_ARGS__)
#define assert_errors(test, ...) ERROR_LOG_EXPECT(&(test)->errors, 1, SIZE_MAX, __VA_ARGS__, NULL)
#define assert_no_error(test) assert_nothing_logged(&(test)->errors)

/* assert_fails(test, call, code, words...): the call returns the code, and reports it as above. */
#define assert_fails(test, call, ...)                                                                        \
    do {                                                                                                     \
        const cvy_result returned = (call);                                                                  \
        assert_error(test, __VA_ARGS__);                                                                     \
        assert_int_equal(returned, FIRST_ARGUMENT(__VA_ARGS__, 0));                                          \
    } while (0)
#define FIRST_ARGUMENT(first, ...) first

/* The same for a call that makes something, and so returns null or zero. */
#define assert_refused(test, call, ...)                                                                      \
    do {                                                                                                     \
        assert_false(call);                                                                                  \
        assert_error(test, __VA_ARGS__);                                                                     \
    } while (0)

#endif
