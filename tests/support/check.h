/* cmocka, and an assertion for callbacks. cmocka's own jump out of the test, which neither a worker nor a
 * callback in the middle of a step may do. */
#ifndef COVEY_TESTS_CHECK_H
#define COVEY_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define assert_ok(result) assert_int_equal(result, 0)

#ifdef __EMSCRIPTEN__
#define ON_EMSCRIPTEN true
#else
#define ON_EMSCRIPTEN false
#endif

/* Skips a test that cannot apply to this platform, and prints why. */
#define skip_if(condition, reason)                                                                           \
    do {                                                                                                     \
        if (condition) {                                                                                     \
            print_message("skipped because %s\n", reason);                                                   \
            skip();                                                                                          \
        }                                                                                                    \
    } while (0)

/* Any thread. Yields the condition. A false one is printed, and fails the test at assert_checks_held. */
#define CHECK(condition) check_that(!!(condition), #condition, __FILE__, __LINE__)
bool check_that(bool holds, const char *condition, const char *file, int line);

/* Fails if a CHECK has since the last call. WORLD_TEST and its kin end with this. */
void assert_checks_held(void);

/* The failed CHECKs since the last call. */
size_t take_failed_checks(void);

#endif
