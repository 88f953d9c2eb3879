/* Messages, result texts and descriptors of other sizes. */
#include "base/report.h"
#include "support/check.h"
#include "support/errors.h"

static void every_result_has_its_own_text(void **state)
{
    (void)state;
    assert_string_equal(cvy_result_text((cvy_result)-1), "unknown result");
    for (int result = CVY_OK; result <= CVY_WARNING + 1; result++) {
        assert_non_null(cvy_result_text((cvy_result)result));
        for (int other = CVY_OK; other < result; other++)
            assert_string_not_equal(cvy_result_text((cvy_result)result), cvy_result_text((cvy_result)other));
    }
}

static void errors_are_remembered_and_warnings_are_not(void **state)
{
    (void)state;
    error_log log = {0};
    cvy_reporter reporter;
    cvy_reporter_init(&reporter, error_log_record, &log);
    assert_int_equal(cvy_report(&reporter, CVY_ERROR_DEAD, "entity %d is %s", 7, "%s"), CVY_ERROR_DEAD);
    assert_logged(&log, CVY_ERROR_DEAD, "entity 7 is %s");
    assert_int_equal(cvy_report(&reporter, CVY_WARNING, "ignored"), CVY_WARNING);
    assert_logged(&log, CVY_WARNING, "ignored");
    assert_int_equal(reporter.code, CVY_ERROR_DEAD);
    assert_string_equal(reporter.message, "entity 7 is %s");
    cvy_reporter_release(&reporter);
}

static void a_long_message_is_cut_between_characters(void **state)
{
    (void)state;
    char name[2 * CVY_MESSAGE_SIZE + 1] = "";
    for (size_t index = 0; index + 1 < sizeof name; index++)
        name[index] = "\xc3\xa9"[index % 2];
    error_log log = {0};
    cvy_reporter reporter;
    cvy_reporter_init(&reporter, error_log_record, &log);
    for (int shift = 0; shift < 2; shift++) {
        cvy_report(&reporter, CVY_ERROR_TYPE, "%*s%s", shift, "", name);
        assert_logged(&log, CVY_ERROR_TYPE, "\xc3\xa9...");
    }
    cvy_reporter_release(&reporter);
}

static void descriptors_may_be_null_older_or_newer(void **state)
{
    (void)state;
    int ours[2] = {9, 9};
    assert_true(cvy_descriptor_read(ours, sizeof ours, NULL, sizeof ours));
    assert_true(ours[0] == 0 && ours[1] == 0);
    assert_true(cvy_descriptor_read(ours, sizeof ours, (int[]){1, 2, 0}, 3 * sizeof(int)));
    assert_true(ours[0] == 1 && ours[1] == 2);
    assert_true(cvy_descriptor_read(ours, sizeof ours, (int[]){5}, sizeof(int)));
    assert_true(ours[0] == 5 && ours[1] == 0);
    assert_false(cvy_descriptor_read(ours, sizeof ours, (int[]){1, 2, 3}, 3 * sizeof(int)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_result_has_its_own_text),
        cmocka_unit_test(errors_are_remembered_and_warnings_are_not),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(descriptors_may_be_null_older_or_newer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
