/* Fails each allocation of a load or a save in turn. They come from three places: the world's allocator,
 * libc, whose calls the linker wraps, and Jansson. */
#include "json/scenes.h"

#include <errno.h>

typedef enum source {
    WORLD,
    LIBC,
    JANSSON,
    SOURCES
} source;

/* Only the thread of the test allocates while one of these counts. */
static struct {
    source source;
    size_t countdown; /* zero if nothing is to fail */
    bool has_failed, stays_out;
} fault;

static bool fails(source from)
{
    const bool refuses = from == fault.source && fault.countdown && --fault.countdown == 0;
    if (refuses) {
        fault.has_failed = true;
        fault.countdown = fault.stays_out;
        errno = ENOMEM;
    }
    return refuses;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size)
{
    return fails(LIBC) ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails(LIBC) ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return fails(LIBC) ? NULL : __real_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void *allocate_for_jansson(size_t size)
{
    return fails(JANSSON) ? NULL : __real_malloc(size);
}

static void begin_fault(fixture *test, source from, size_t nth, bool stays_out)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
    sample_allocate_title = __real_calloc; /* a copy hook has no way to report a failure */
    counting_allocator_fail_nth(&test->memory, from == WORLD ? nth : 0);
    test->memory.refusals = 0;
    fault.source = from;
    fault.has_failed = false;
    fault.stays_out = stays_out;
    fault.countdown = nth;
}

/* True if an allocation was refused. */
static bool end_fault(fixture *test)
{
    fault.countdown = 0;
    counting_allocator_fail_nth(&test->memory, 0);
    test->errors.count = 0;
    return fault.has_failed || test->memory.refusals;
}

static fixture *open_with_resources(void)
{
    fixture *test = fixture_open(1);
    int32_t stops[] = {9, 9, 9, 9, 9};
    assert_true(cvy_spawn(test->world, CVY_VALUE(Health, {1})));
    assert_ok(cvy_set_resource(test->world, Route, CVY_ITEMS(stops, 5)));
    assert_ok(cvy_set_resource(test->world, Title, {sample_title("old")}));
    assert_non_null(cvy_world_reactions(test->world, Health));
    return test;
}

SINGLE_TEST(a_load_that_runs_out_of_memory_changes_nothing)
{
    const cvy_json_desc desc = {.types = SCENE_TYPES};
    fixture *whole = open_with_resources();
    const uint64_t before = cvy_world_hash(whole->world);
    assert_ok(cvy_json_load(whole->world, HARBOUR_PATH, &desc, NULL));
    const uint64_t after = cvy_world_hash(whole->world);
    fixture_close(whole);
    for (source from = WORLD; from < SOURCES; from++) {
        size_t failures = 0;
        fixture *trial = open_with_resources();
        for (size_t nth = 1, is_refused = true; is_refused; nth++) {
            const size_t calls = trial->memory.calls;
            cvy_json_error error = {0};
            /* Jansson's parser drops a byte that it has no room for, and notices only if memory stays out. */
            begin_fault(trial, from, nth, from == JANSSON);
            const cvy_result result = cvy_json_load(trial->world, HARBOUR_PATH, &desc, &error);
            is_refused = end_fault(trial);
            if ((result && (result != CVY_ERROR_MEMORY || error.code != result)) ||
                cvy_world_hash(trial->world) != (result ? before : after)) {
                fail_msg("allocation %zu of source %d gave %d: %s", nth, (int)from, (int)result,
                         error.message);
            }
            assert_int_equal(cvy_world_reactions(trial->world, Health)->added_count, !result);
            failures += result != CVY_OK;
            /* A world keeps the memory that a failed load gave it, which would hide later allocations. */
            if (!result || trial->memory.calls != calls) {
                fixture_close(trial);
                trial = open_with_resources();
            }
        }
        fixture_close(trial);
        assert_true(failures > 20);
    }
}

SINGLE_TEST(a_save_that_runs_out_of_memory_fails_or_is_whole)
{
    assert_loads(world, harbour());
    char *expected = scene_text(world, NULL);
    for (source from = WORLD; from < SOURCES; from++) {
        size_t failures = 0;
        for (size_t nth = 1, is_refused = true; is_refused; nth++) {
            cvy_json_error error = {.code = CVY_ERROR_MEMORY};
            begin_fault(test, from, nth, from == JANSSON);
            char *text = scene_text(world, &error);
            is_refused = end_fault(test);
            if (error.code != CVY_ERROR_MEMORY) {
                fail_msg("allocation %zu of source %d: %s", nth, (int)from, error.message);
            }
            assert_string_equal(text ? text : expected, expected);
            failures += !text;
            free(text);
        }
        assert_true(failures > 0);
    }
    free(expected);
}
