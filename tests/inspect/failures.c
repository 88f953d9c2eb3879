/* Views, listings and the profiler when memory, a file or a writer fails. */
#include "inspect/captured.h"

#include <unistd.h>

typedef struct Heat {
    float value;
} Heat;
CVY_COMPONENT(Heat);

static cvy_result view_first_entity(cvy_world *world, const cvy_output *output)
{
    return cvy_view_entity(world, UINT64_C(1) << 32, output);
}

static cvy_result (*const views[])(cvy_world *, const cvy_output *) = {
    cvy_view_schedule, cvy_view_dot, cvy_view_trace, cvy_view_report, view_first_entity};

static void populate(cvy_world *world)
{
    assert_ok(cvy_spawn_many(world, 3000, NULL, CVY_ZERO(Heat)));
    for (int i = 0; i < 3; i++) {
        assert_true(cvy_system_create(
            world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Heat)), .each = do_nothing}));
    }
}

static void populate_and_profile(cvy_world *world)
{
    populate(world);
    assert_ok(cvy_profile_start(world, NULL));
    assert_ok(cvy_world_step(world, 1));
}

static bool refuse(const char *text, size_t size, void *calls)
{
    (void)text, (void)size;
    ++*(int *)calls;
    return false;
}

SINGLE_TEST(an_output_that_cannot_be_written_is_an_error)
{
    populate_and_profile(world);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        assert_fails(test, views[i](world, CVY_FILE("no such folder/view")), CVY_ERROR_FILE,
                     "no such folder/view");
        assert_fails(test, views[i](world, CVY_FILE(NULL)), CVY_ERROR_ARGUMENT, "path");
        int calls = 0;
        assert_fails(test, views[i](world, &(cvy_output){.write = refuse, .context = &calls}), CVY_ERROR_FILE,
                     "write");
        assert_int_equal(calls, 1);
    }
}

SINGLE_TEST(a_full_disk_is_an_error)
{
    if (access("/dev/full", W_OK) != 0) {
        skip();
    }
    populate_and_profile(world);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        assert_fails(test, views[i](world, CVY_FILE("/dev/full")), CVY_ERROR_FILE, "/dev/full");
    }
}

static bool spawn_while_writing(const char *text, size_t size, void *world)
{
    (void)text, (void)size;
    return CHECK(!cvy_spawn(world));
}

SINGLE_TEST(a_writer_cannot_change_the_world_under_its_view)
{
    populate_and_profile(world);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        assert_ok(views[i](world, &(cvy_output){.write = spawn_while_writing, .context = world}));
        assert_errors(test, CVY_ERROR_BUSY, "");
    }
}

static void ignore_system(const cvy_system_info *system, void *context)
{
    (void)system, (void)context;
}

static void ignore_conflict(const cvy_conflict_info *conflict, void *context)
{
    (void)conflict, (void)context;
}

static void ignore_table(const cvy_table_info *table, void *context)
{
    (void)table, (void)context;
}

static cvy_result inspect_in_way(cvy_world *world, size_t way, const cvy_output *output)
{
    switch (way) {
    case 0:
        return cvy_inspect_systems(world, ignore_system, NULL);
    case 1:
        return cvy_inspect_conflicts(world, ignore_conflict, NULL);
    case 2:
        return cvy_inspect_tables(world, ignore_table, NULL);
    case 3:
        return cvy_profile_start(world, NULL);
    default:
        return views[way - 4](world, output);
    }
}

SINGLE_TEST(each_failed_allocation_is_an_error_before_anything_is_written)
{
    size_t failures = 0;
    for (size_t way = 0; way < 4 + COUNT_OF(views); way++) {
        for (size_t nth = 1, refused = 1; refused; nth++) {
            fixture *own = fixture_open(1);
            populate(own->world);
            counting_allocator_fail_from(&own->memory, nth);
            cvy_result result = inspect_in_way(own->world, way, capture());
            counting_allocator_fail_from(&own->memory, 0);
            refused = own->memory.refusals;
            if (refused) {
                failures++;
                assert_fails(own, result, CVY_ERROR_MEMORY, "memory");
                assert_string_equal(captured(), "");
            }
            assert_ok(refused ? inspect_in_way(own->world, way, capture()) : result);
            fixture_close(own);
        }
    }
    assert_true(failures > 4 + COUNT_OF(views));
}

WORLD_TEST(a_frame_recorded_without_memory_runs_and_is_marked)
{
    populate(world);
    assert_ok(cvy_world_step(world, 1));
    size_t marked = 0;
    for (size_t nth = 1; nth < 16; nth++) {
        assert_ok(cvy_profile_start(world, NULL));
        size_t refusals = test->memory.refusals;
        counting_allocator_fail_nth(&test->memory, nth);
        assert_ok(cvy_world_step(world, 1));
        counting_allocator_fail_nth(&test->memory, 0);
        bool incomplete = cvy_profile_frame(world, 0)->incomplete;
        assert_int_equal(incomplete, test->memory.refusals != refusals);
        marked += incomplete;
        assert_ok(cvy_view_report(world, capture()));
        assert_ok(cvy_view_trace(world, capture()));
        assert_ok(cvy_world_step(world, 1));
        assert_false(cvy_profile_frame(world, 0)->incomplete);
    }
    assert_true(marked);
}
