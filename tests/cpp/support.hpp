// Defines the tests of covey.hpp, as support/suite.h does those in C. The body is given `test`, an open
// fixture, and `world`, which borrows its world.
#ifndef COVEY_TESTS_CPP_SUPPORT_HPP
#define COVEY_TESTS_CPP_SUPPORT_HPP

#include <covey/covey.hpp>

extern "C" {
#include "support/suite.h"
}

#define CPP_TEST_AT(name, ...)                                                                               \
    static void name(fixture *test, cvy::world &world);                                                      \
    __attribute__((constructor)) static void list_##name()                                                   \
    {                                                                                                        \
        static const int worker_counts[] = {__VA_ARGS__, 0};                                                 \
        const auto body = [](fixture *test, cvy_world *raw) {                                                \
            cvy::world world = cvy::world::borrow(raw);                                                      \
            name(test, world);                                                                               \
        };                                                                                                   \
        suite_add(#name, body, worker_counts);                                                               \
    }                                                                                                        \
    static void name([[maybe_unused]] fixture *test, [[maybe_unused]] cvy::world &world)

#define CPP_TEST(name) CPP_TEST_AT(name, 1, 2, 8)
#define CPP_SINGLE_TEST(name) CPP_TEST_AT(name, 1)

#define assert_contains(text, part) assert_non_null(std::strstr(text, part))

// Asserts that the world has reported something, and forgets it.
inline void forget_errors(fixture *test)
{
    assert_true(test->errors.count > 0);
    test->errors.count = 0;
}

#ifdef __cpp_exceptions
// Returns the exception that `call` must throw.
template <class Exception, class Call> Exception thrown_by(fixture *test, Call call)
{
    try {
        call();
    } catch (const Exception &exception) {
        forget_errors(test);
        return exception;
    }
    fail_msg("nothing was thrown");
    std::terminate();
}

#define assert_throws(test, call, expected_code, part)                                                       \
    do {                                                                                                     \
        const auto error = thrown_by<cvy::error>(test, [&] { call; });                                       \
        assert_contains(error.what(), part);                                                                 \
        assert_int_equal(error.code(), expected_code);                                                       \
    } while (0)
#endif

#endif
