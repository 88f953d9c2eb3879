/* Captures what reaches an error callback, so that a test can assert its code and its words. */
#ifndef COVEY_TESTS_ERRORS_H
#define COVEY_TESTS_ERRORS_H

#include <covey/base.h>

enum {
    ERRORS_KEPT = 16
};

/* Has no lock: Covey promises one call at a time, and ThreadSanitizer holds it to that. Zero is empty. */
typedef struct error_log {
    size_t count; /* may exceed ERRORS_KEPT */
    struct {
        cvy_result code;
        char message[1024];
    } entries[ERRORS_KEPT];
} error_log;

/* A cvy_error_fn whose context is an error_log. */
void error_log_record(cvy_result code, const char *message, void *context);

/* Asserts that the log holds from `least` to `most` errors, each with this code and all of the words, which
 * end in null. Empties the log. */
void error_log_expect(error_log *log, size_t least, size_t most, cvy_result code, const char *const *words,
                      const char *file, int line);

/* assert_logged(log, code, words...): exactly one such error. */
#define assert_logged(log, ...) ERROR_LOG_EXPECT(log, 1, 1, __VA_ARGS__, NULL)
#define assert_nothing_logged(log) ERROR_LOG_EXPECT(log, 0, 0, CVY_OK, NULL)
#define ERROR_LOG_EXPECT(log, least, most, code, ...)                                                        \
    error_log_expect(log, least, most, code, (const char *const[]){__VA_ARGS__}, __FILE__, __LINE__)

#endif
