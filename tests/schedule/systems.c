/* The life of a system: its kinds, state, hooks and replacement. */
#include "schedule/trace.h"

#include <pthread.h>

static void check_batch(cvy_batch *batch)
{
    uint64_t *calls = batch->state;
    CHECK(batch->dt == 0.25F && batch->world == batch->context && batch->commands);
    CHECK(batch->frame == *calls && batch->tick == *calls && batch->count == 0);
    ++*calls;
}

WORLD_TEST(run_and_exclusive_systems_get_one_empty_batch_a_frame)
{
    SPAWN_NUMBERED(world, MANY);
    const cvy_system systems[] = {
        SYSTEM(world, .run = check_batch, .context = world, .state_size = 8, .group = CVY_INITIALIZATION),
        SYSTEM(world, .run = check_batch, .context = world, .state_size = 8),
        SYSTEM(world, .exclusive = check_batch, .context = world, .state_size = 8)};
    for (int frame = 0; frame < 3; frame++) {
        assert_ok(cvy_world_step(world, 0.25F));
    }
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_int_equal(*(uint64_t *)cvy_system_state(world, systems[i]), 3);
    }
}

static void rebuild_directly(cvy_batch *batch)
{
    CHECK(pthread_equal(pthread_self(), *(const pthread_t *)batch->context));
    const cvy_query numbers = cvy_query_create(batch->world, CVY_TERMS(CVY_WRITE(Number)));
    CHECK(cvy_spawn_many(batch->world, MANY, NULL, CVY_ZERO(Number), CVY_ZERO(Red)) == CVY_OK);
    CHECK(cvy_query_each(batch->world, numbers, increment_numbers, NULL) == CVY_OK);
    CHECK(cvy_add_all(batch->world, numbers, Blue) == CVY_OK);
    CHECK(cvy_query_destroy(batch->world, numbers) == CVY_OK);
}

WORLD_TEST(an_exclusive_system_changes_the_world_for_those_behind_it)
{
    pthread_t self = pthread_self();
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    atomic_size_t rows = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    SYSTEM(world, .exclusive = rebuild_directly, .context = &self);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Blue)), .each = count_rows, .context = &rows);
    assert_steps(world);
    assert_int_equal(rows, MANY + 1);
    assert_value(world, e, Number, 2);
}

static void change_the_schedule(cvy_batch *batch)
{
    CHECK(cvy_world_step(batch->world, 1) == CVY_ERROR_BUSY);
    CHECK(cvy_system_destroy(batch->world, cvy_system_find(batch->world, "rewirer")) == CVY_ERROR_BUSY);
    CHECK(!cvy_group_create(batch->world, &(cvy_group_desc){0}));
}

SINGLE_TEST(an_exclusive_system_cannot_step_or_change_the_schedule)
{
    SYSTEM(world, .name = "rewirer", .exclusive = change_the_schedule);
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_BUSY);
    assert_errors(test, CVY_ERROR_BUSY, "step");
}

SINGLE_TEST(a_system_has_exactly_one_callback_and_a_name_of_its_own)
{
    assert_refused(test, cvy_system_create(world, &(cvy_system_desc){.name = "idle"}), CVY_ERROR_ARGUMENT,
                   "idle");
    assert_refused(
        test,
        cvy_system_create(world, &(cvy_system_desc){.name = "both", .each = do_nothing, .run = do_nothing}),
        CVY_ERROR_ARGUMENT, "both");
    GROUP(world, .name = "taken");
    assert_refused(test, cvy_system_create(world, &(cvy_system_desc){.name = "taken", .run = do_nothing}),
                   CVY_ERROR_ARGUMENT, "taken");
    assert_int_equal(cvy_system_find(world, "idle") | cvy_system_find(world, "both"), 0);
}

SINGLE_TEST(a_default_name_avoids_those_that_are_taken)
{
    for (int i = 0; i < 40; i++) {
        char name[16];
        snprintf(name, sizeof name, i % 2 ? "system%d" : "system %d", 40 + i / 2);
        SYSTEM(world, .name = name, .run = do_nothing);
    }
    for (int i = 0; i < 70; i++) {
        SYSTEM(world, .run = do_nothing);
    }
}

SINGLE_TEST(the_world_keeps_its_own_copy_of_names_and_lists)
{
    char *name = strdup("copied"), *other = strdup("b");
    cvy_term *term = malloc(sizeof *term);
    *term = (cvy_term)CVY_WRITE_RESOURCE(Trace);
    TRACER(world, "b");
    const cvy_system system = SYSTEM(world, .name = name, .before = CVY_NAMES(other),
                                     .terms = &(cvy_terms){term, 1}, .run = trace_context, .context = "a");
    name[0] = other[0] = 'x';
    memset(term, 0xff, sizeof *term);
    assert_int_equal(cvy_system_find(world, "copied"), system);
    free(name);
    free(other);
    free(term);
    assert_frame(world, 1, "ab");
}

SINGLE_TEST(state_is_zeroed_aligned_and_stays_in_place)
{
    const cvy_system system = SYSTEM(world, .run = do_nothing, .state_size = 1000);
    const char *state = cvy_system_state(world, system);
    assert_int_equal((uintptr_t)state % 64, 0);
    assert_memory_equal(state, (char[1000]){0}, 1000);
    for (int i = 0; i < 100; i++) {
        assert_null(cvy_system_state(world, SYSTEM(world, .run = do_nothing)));
    }
    assert_ptr_equal(cvy_system_state(world, system), state);
}

static char hook_log[64];
static pthread_t hook_thread;

static void log_hook(cvy_world *world, void *state, char letter)
{
    CHECK(world && state && pthread_equal(pthread_self(), hook_thread));
    hook_log[strlen(hook_log)] = letter;
}

static void on_create(cvy_world *world, void *state, void *context)
{
    CHECK(context == hook_log);
    log_hook(world, state, '[');
}

static void on_destroy(cvy_world *world, void *state, void *context)
{
    CHECK(context == hook_log && cvy_spawn(world));
    log_hook(world, state, ']');
}

static void on_start(cvy_world *world, void *state, void *context)
{
    CHECK(context == hook_log && cvy_spawn(world, CVY_ZERO(Blue)));
    log_hook(world, state, '(');
}

static void on_stop(cvy_world *world, void *state, void *context)
{
    CHECK(context == hook_log);
    log_hook(world, state, ')');
}

static void log_turn(cvy_batch *batch)
{
    CHECK(batch->context == hook_log);
    hook_log[strlen(hook_log)] = 'r';
}

static cvy_system add_hooked(cvy_world *world, cvy_group group, const cvy_queries *needs)
{
    memset(hook_log, 0, sizeof hook_log);
    hook_thread = pthread_self();
    return SYSTEM(world, .run = log_turn, .context = hook_log, .state_size = 1, .group = group,
                  .needs = needs, .create = on_create, .destroy = on_destroy, .start = on_start,
                  .stop = on_stop);
}

WORLD_TEST(hooks_bracket_the_turns_that_a_system_takes)
{
    const cvy_group group = GROUP(world, .name = "holder");
    const cvy_system system = add_hooked(world, group, NULL);
    assert_string_equal(hook_log, "[");
    const cvy_system switched[] = {system, group, CVY_SIMULATION};
    for (size_t i = 0; i < COUNT_OF(switched); i++) {
        assert_steps(world);
        assert_ok(cvy_world_start(world, 1));
        assert_ok(cvy_world_wait(world));
        assert_ok(cvy_system_enable(world, switched[i], false));
        assert_steps(world);
        assert_steps(world);
        assert_ok(cvy_system_enable(world, switched[i], true));
    }
    assert_ok(cvy_system_destroy(world, group));
    assert_string_equal(hook_log, "[(rr)(rr)(rr)]");
}

WORLD_TEST(destroying_the_world_stops_and_destroys_its_systems)
{
    add_hooked(world, 0, NULL);
    assert_steps(world);
    fixture_destroy_world(test);
    assert_string_equal(hook_log, "[(r)]");
}

WORLD_TEST(a_system_runs_only_while_all_that_it_needs_matches)
{
    add_hooked(world, 0,
               CVY_QUERIES(QUERY(world, CVY_WITH(Red)), QUERY(world, CVY_READ(Switch, CVY_CHANGED))));
    const cvy_entity red = SPAWN(world, CVY_ZERO(Red));
    assert_steps(world);
    assert_string_equal(hook_log, "[");
    assert_ok(cvy_enable(world, SPAWN(world, CVY_ZERO(Switch)), Switch, false));
    assert_steps(world);
    assert_steps(world);
    assert_ok(cvy_add(world, red, cvy_disabled));
    assert_steps(world);
    assert_string_equal(hook_log, "[(rr)");
}

WORLD_TEST(what_a_start_hook_makes_is_seen_in_the_same_frame)
{
    atomic_size_t rows = 0;
    add_hooked(world, 0, NULL);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Blue)), .each = count_rows, .context = &rows);
    assert_steps(world);
    assert_int_equal(rows, 1);
}

SINGLE_TEST(a_system_keeps_its_own_switch_inside_a_disabled_group)
{
    const cvy_group group = GROUP(world, .name = "holder");
    TRACER(world, "a", .group = GROUP(world, .group = group));
    assert_ok(cvy_system_enable(world, TRACER(world, "b", .group = group), false));
    TRACER(world, "c");
    assert_ok(cvy_system_enable(world, group, false));
    assert_frame(world, 1, "c");
    assert_ok(cvy_system_enable(world, group, true));
    assert_frame(world, 1, "ac");
}

SINGLE_TEST(a_removed_system_frees_its_name_and_its_handle_stays_stale)
{
    const cvy_group group = GROUP(world, .name = "holder");
    const cvy_system member = TRACER(world, "a", .group = GROUP(world, .group = group));
    assert_frame(world, 1, "a");
    assert_ok(cvy_system_destroy(world, group));
    assert_frame(world, 1, "");
    assert_int_equal(cvy_system_find(world, "a") | cvy_system_find(world, "holder"), 0);
    TRACER(world, "a");
    TRACER(world, "b");
    TRACER(world, "c");
    assert_fails(test, cvy_system_enable(world, member, false), CVY_ERROR_STALE, "system");
    assert_fails(test, cvy_system_destroy(world, member), CVY_ERROR_STALE, "system");
    assert_fails(test, cvy_group_step(world, group, 1), CVY_ERROR_STALE, "group");
    assert_refused(test, cvy_group_create(world, &(cvy_group_desc){.group = group}), CVY_ERROR_STALE,
                   "group");
    assert_fails(test, cvy_system_destroy(world, CVY_SIMULATION), CVY_ERROR_ARGUMENT, "simulation");
    assert_frame(world, 1, "abc");
}

static void count_in_state(cvy_batch *batch)
{
    *(int *)batch->state += 1;
    trace_context(batch);
}

static void count_tens_in_state(cvy_batch *batch)
{
    *(int *)batch->state += 10;
    trace_context(batch);
}

WORLD_TEST(replacing_a_callback_keeps_state_terms_and_place)
{
    const cvy_system system = SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Trace)),
                                     .run = count_in_state, .context = "a", .state_size = sizeof(int));
    TRACER(world, "z");
    assert_frame(world, 1, "az");
    assert_ok(cvy_system_replace(world, system, &(cvy_system_desc){.run = count_tens_in_state}));
    assert_frame(world, 1, "az");
    assert_ok(cvy_system_replace(world, system, &(cvy_system_desc){.context = "b"}));
    assert_frame(world, 1, "bz");
    assert_int_equal(*(int *)cvy_system_state(world, system), 21);
}

static void do_nothing_at_all(cvy_batch *batch)
{
    (void)batch;
}

WORLD_TEST(replacing_takes_the_same_terms_and_refuses_others)
{
    cvy_system_desc desc = {
        .name = "reloaded", .terms = CVY_TERMS(CVY_READ(cvy_links)), .each = do_nothing_at_all};
    cvy_system system = cvy_system_create(world, &desc);
    assert_ok(cvy_system_replace(world, system, &desc));
    desc.terms = CVY_TERMS(CVY_WITH(cvy_links));
    assert_fails(test, cvy_system_replace(world, system, &desc), CVY_ERROR_ARGUMENT, "reloaded", "terms");
}
