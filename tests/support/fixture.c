/* Opens and closes the worlds of tests. */
#include "support/fixture.h"

#include <stdlib.h>

static fixture *open_world(cvy_world_desc desc)
{
    fixture *test = calloc(1, sizeof *test);
    assert_non_null(test);
    counting_allocator_init(&test->memory);
    desc.name = "test";
    desc.allocator = &test->memory.allocator;
    desc.on_error = error_log_record;
    desc.error_context = &test->errors;
    test->world = cvy_world_create(&desc);
    assert_no_error(test);
    assert_non_null(test->world);
    test->workers = cvy_pool_workers(cvy_world_pool(test->world));
    return test;
}

fixture *fixture_open(int workers)
{
    return open_world((cvy_world_desc){.workers = workers});
}

fixture *fixture_open_on(cvy_pool *pool)
{
    return open_world((cvy_world_desc){.pool = pool});
}

void fixture_destroy_world(fixture *test)
{
    counting_allocator_fail_nth(&test->memory, 0);
    const cvy_result validity = cvy_world_validate(test->world);
    cvy_world_destroy(test->world);
    test->world = NULL;
    assert_no_error(test);
    assert_ok(validity);
    assert_int_equal(test->memory.live_blocks, 0);
    assert_int_equal(test->memory.live_bytes, 0);
    assert_checks_held();
}

void fixture_close(fixture *test)
{
    if (test->world) {
        fixture_destroy_world(test);
    }
    free(test);
}
