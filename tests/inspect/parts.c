/* The parts of the report, which a server gives to the live page. */
#include "inspect/captured.h"

typedef float Warmth;
CVY_COMPONENT(Warmth);

static size_t captured_count(const char *words)
{
    size_t count = 0;
    for (const char *at = captured(); (at = strstr(at, words)); at++) {
        count++;
    }
    return count;
}

static void step_times(cvy_world *world, int steps)
{
    for (int i = 0; i < steps; i++) {
        assert_ok(cvy_world_step(world, 1));
    }
}

SINGLE_TEST(only_the_live_page_may_connect_and_it_holds_no_world)
{
    assert_ok(cvy_view_part(world, CVY_PART_PAGE, 0, capture()));
    assert_captured("connect-src 'self'\"");
    assert_captured("type=\"application/json\">null</script>");
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("connect-src 'none'\"");
}

SINGLE_TEST(the_schedule_gives_the_edges_within_a_fused_chain)
{
    assert_true(cvy_spawn(world, CVY_ZERO(Warmth)));
    ADD_IDLE("heat", .terms = CVY_TERMS(CVY_WRITE(Warmth)));
    ADD_IDLE("feel", .terms = CVY_TERMS(CVY_READ(Warmth)));
    assert_ok(cvy_view_part(world, CVY_PART_SCHEDULE, 0, capture()));
    assert_captured("[1,0,\"");
    assert_captured("\"edges\":[[0,1,\"Warmth\"]]");
    assert_ok(cvy_view_part(world, CVY_PART_TABLES, 0, capture()));
    assert_captured("\"types\":[\"Warmth\"]");
}

SINGLE_TEST(frames_are_given_from_a_number_on_and_timelines_while_they_are_kept)
{
    assert_ok(cvy_view_part(world, CVY_PART_FRAMES, 0, capture()));
    assert_string_equal(captured(), "{\"recorded\":0,\"frameCount\":0,\"frames\":[]}");
    step_times(world, 100);
    assert_ok(cvy_profile_start(world, &(cvy_profile_desc){.frames = 6}));
    step_times(world, 10);

    assert_ok(cvy_view_part(world, CVY_PART_FRAMES, 5, capture()));
    assert_captured("{\"recorded\":10,\"frameCount\":6,\"frames\":[{\"number\":5,");
    assert_captured("\"worldFrame\":105,");
    assert_int_equal(captured_count("\"number\""), 5);
    assert_in_range(captured_count("\"intervals\""), 1, 2);
    assert_ok(cvy_view_part(world, CVY_PART_FRAMES, UINT64_MAX, capture()));
    assert_int_equal(captured_count("\"number\""), 0);

    for (uint64_t number = 0; number < 12; number++) {
        assert_ok(cvy_view_part(world, CVY_PART_TIMELINE, number, capture()));
        assert_int_equal(strcmp(captured(), "null") != 0, number >= 4 && number < 10);
    }
    assert_ok(cvy_view_part(world, CVY_PART_TIMELINE, 4, capture()));
    assert_captured("{\"number\":4,");
    assert_captured("\"intervals\":[");
}

SINGLE_TEST(a_part_that_does_not_exist_is_refused)
{
    assert_fails(test, cvy_view_part(world, 99, 0, capture()), CVY_ERROR_ARGUMENT, "99 is not a cvy_part");
    assert_string_equal(captured(), "");
}
