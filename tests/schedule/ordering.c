/* The order of systems: groups, constraints and sync points. */
#include "schedule/trace.h"

WORLD_TEST(roots_run_in_order_and_siblings_in_order_of_creation)
{
    TRACER(world, "p", .group = CVY_PRESENTATION);
    TRACER(world, "b");
    TRACER(world, "a", .group = CVY_SIMULATION);
    TRACER(world, "i", .group = CVY_INITIALIZATION);
    assert_frame(world, 1, "ibap");
    assert_int_equal(cvy_system_find(world, "initialization"), CVY_INITIALIZATION);
    assert_int_equal(cvy_system_find(world, "simulation"), CVY_SIMULATION);
    assert_int_equal(cvy_system_find(world, "presentation"), CVY_PRESENTATION);
}

WORLD_TEST(groups_nest_and_keep_their_members_together)
{
    const cvy_group outer = GROUP(world, .name = "outer");
    TRACER(world, "d");
    TRACER(world, "a", .group = outer);
    cvy_group inner = outer;
    for (int depth = 0; depth < 40; depth++) {
        inner = GROUP(world, .group = inner);
    }
    TRACER(world, "c", .group = outer);
    TRACER(world, "b", .group = inner);
    assert_frame(world, 1, "abcd");
    TRACER(world, "z", .before = CVY_NAMES("outer"));
    assert_ok(cvy_world_step(world, 1));
    assert_non_null(strstr(take_trace(world), "zabc"));
}

SINGLE_TEST(constraints_hold_in_any_order_of_creation)
{
    const cvy_system_desc chain[] = {
        {.name = "a", .before = CVY_NAMES("b", "d")},
        {.name = "b"},
        {.name = "c", .after = CVY_NAMES("b"), .before = CVY_NAMES("d")},
        {.name = "d", .after = CVY_NAMES("c", "c")},
    };
    for (size_t permutation = 0; permutation < 24; permutation++) {
        size_t left[] = {0, 1, 2, 3};
        cvy_system systems[4];
        for (size_t count = 4, digits = permutation; count > 0; digits /= count--) {
            systems[count - 1] = add_tracer(world, chain[left[digits % count]]);
            left[digits % count] = left[count - 1];
        }
        assert_frame(world, 1, "abcd");
        for (size_t i = 0; i < 4; i++) {
            assert_ok(cvy_system_destroy(world, systems[i]));
        }
    }
}

SINGLE_TEST(ties_go_by_creation_even_where_a_slot_was_reused)
{
    const cvy_system first = TRACER(world, "a");
    TRACER(world, "b");
    assert_ok(cvy_system_destroy(world, first));
    TRACER(world, "c");
    assert_frame(world, 1, "bc");
}

WORLD_TEST(first_and_last_bracket_their_siblings)
{
    TRACER(world, "z", .last = true, .after = CVY_NAMES("y"));
    TRACER(world, "m");
    TRACER(world, "y", .last = true);
    TRACER(world, "b", .first = true);
    TRACER(world, "a", .group = GROUP(world, .first = true, .before = CVY_NAMES("b")), .last = true);
    TRACER(world, "n");
    assert_frame(world, 1, "abmnyz");
}

SINGLE_TEST(a_constraint_on_an_unknown_system_warns_once_and_holds_when_it_comes)
{
    TRACER(world, "early", .after = CVY_NAMES("missing"));
    assert_frame(world, 1, "early");
    assert_error(test, CVY_WARNING, "early", "missing");
    assert_frame(world, 1, "early");
    assert_ok(cvy_world_error(world, NULL));
    TRACER(world, "missing");
    assert_frame(world, 1, "missingearly");
}

SINGLE_TEST(a_constraint_on_a_non_sibling_warns_and_is_ignored)
{
    TRACER(world, "inside", .group = GROUP(world, .name = "nest"));
    TRACER(world, "outside", .before = CVY_NAMES("inside"));
    assert_frame(world, 1, "insideoutside");
    assert_error(test, CVY_WARNING, "inside", "outside");
}

WORLD_TEST(a_cycle_prints_its_path_and_the_step_runs_nothing)
{
    TRACER(world, "bystander", .group = CVY_INITIALIZATION);
    TRACER(world, "downstream", .after = CVY_NAMES("rock"));
    TRACER(world, "rock", .before = CVY_NAMES("paper"));
    TRACER(world, "paper");
    const cvy_system culprit =
        TRACER(world, "scissors", .after = CVY_NAMES("paper"), .before = CVY_NAMES("rock"));
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_CYCLE, "rock", "paper", "scissors");
    }
    const char *message = NULL;
    assert_int_equal(cvy_world_error(world, &message), CVY_ERROR_CYCLE);
    assert_null(strstr(message, "downstream"));
    assert_string_equal(take_trace(world), "");
    assert_int_equal(cvy_world_frame(world), 0);
    assert_ok(cvy_system_destroy(world, culprit));
    assert_steps(world);
    assert_int_equal(strlen(take_trace(world)), strlen("bystanderrockdownstreampaper"));
}

SINGLE_TEST(a_constraint_against_first_or_last_is_a_cycle)
{
    TRACER(world, "opener", .first = true);
    TRACER(world, "pusher", .before = CVY_NAMES("opener"));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_CYCLE, "opener", "pusher");
}

static void spawn_number(cvy_batch *batch)
{
    cvy_defer_spawn(batch->commands, CVY_ZERO(Number));
}

static void trace_count(cvy_batch *batch)
{
    char digit[] = {(char)('0' + cvy_world_count(batch->world)), 0};
    Trace *trace = cvy_write_resource(batch, Trace);
    memcpy(trace->text + strlen(trace->text), digit, 2);
    spawn_number(batch);
}

/* Traces how many entities there are, and spawns one more. */
static void add_counter(cvy_world *world, cvy_group group)
{
    trace_from_host(world, "");
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Trace)), .run = trace_count, .group = group);
}

WORLD_TEST(commands_apply_at_roots_and_after_groups_that_ask)
{
    add_counter(world, CVY_INITIALIZATION);
    add_counter(world, CVY_INITIALIZATION);
    add_counter(world, GROUP(world, .name = "plain"));
    const cvy_group syncing = GROUP(world, .sync = true);
    add_counter(world, syncing);
    add_counter(world, syncing);
    add_counter(world, CVY_SIMULATION);
    add_counter(world, CVY_PRESENTATION);
    assert_frame(world, 1, "0022256");
    assert_int_equal(cvy_world_count(world), 7);
}

WORLD_TEST(an_exclusive_system_has_a_sync_point_on_each_side)
{
    add_counter(world, CVY_SIMULATION);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Trace)), .exclusive = trace_count);
    add_counter(world, CVY_SIMULATION);
    assert_frame(world, 1, "012");
}

WORLD_TEST(what_is_disabled_keeps_its_sync_points)
{
    add_counter(world, CVY_SIMULATION);
    assert_ok(cvy_system_enable(world, GROUP(world, .sync = true), false));
    add_counter(world, CVY_SIMULATION);
    assert_ok(cvy_system_enable(world, SYSTEM(world, .exclusive = spawn_number), false));
    add_counter(world, CVY_SIMULATION);
    assert_frame(world, 1, "012");
}

WORLD_TEST(a_first_match_does_not_change_the_order_of_systems)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number), CVY_WRITE_RESOURCE(Trace)), .each = trace_context,
           .context = "a");
    SYSTEM(world, .run = spawn_number);
    TRACER(world, "b");
    assert_frame(world, 1, "b");
    assert_frame(world, 1, "ab");
}

WORLD_TEST(the_host_steps_one_group_and_only_simulation_counts_frames)
{
    const cvy_group inner = GROUP(world, .name = "inner");
    add_counter(world, inner);
    TRACER(world, "s");
    TRACER(world, "p", .group = CVY_PRESENTATION);
    cvy_commands *commands = cvy_commands_create(world);
    made(cvy_defer_spawn(commands));
    assert_ok(cvy_commands_submit(world, commands));
    assert_ok(cvy_group_step(world, inner, 1));
    assert_int_equal(cvy_world_count(world), 2);
    assert_ok(cvy_group_step(world, CVY_PRESENTATION, 1));
    assert_int_equal(cvy_world_frame(world), 0);
    assert_ok(cvy_group_step(world, CVY_SIMULATION, 1));
    assert_int_equal(cvy_world_frame(world), 1);
    assert_frame(world, 1, "1p2s3sp");
    assert_int_equal(cvy_world_frame(world), 2);
}

enum {
    CROWD = 5000
};

static void take_turn(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    CHECK(number->value++ % CROWD == *(const int *)batch->state);
}

WORLD_TEST(thousands_of_systems_keep_a_chain_of_constraints)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    for (int turn = CROWD; turn-- > 0;) {
        char name[16], previous[16];
        snprintf(name, sizeof name, "s%d", turn);
        snprintf(previous, sizeof previous, "s%d", turn - 1);
        const cvy_names *after = CVY_NAMES(previous);
        const cvy_system system =
            SYSTEM(world, .name = name, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = take_turn,
                   .after = turn ? after : NULL, .state_size = sizeof(int));
        *(int *)cvy_system_state(world, system) = turn;
    }
    assert_steps(world);
    assert_steps(world);
    assert_value(world, e, Number, 2 * CROWD);
}

WORLD_TEST(the_graph_of_thousands_of_systems_is_not_quadratic)
{
    /* Two crowds of readers around two of writers. An edge for each conflicting pair would take tens of
     * megabytes, so memory stands in for time. */
    atomic_size_t calls = 0;
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Red));
    SPAWN(world, CVY_ZERO(Number));
    const cvy_terms *crowds[] = {
        CVY_TERMS(CVY_READ(Number), CVY_WITH(Red)), CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Red)),
        CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Red)), CVY_TERMS(CVY_READ(Number), CVY_WITHOUT(Red))};
    for (size_t i = 0; i < CROWD; i++) {
        SYSTEM(world, .terms = crowds[i * 4 / CROWD], .each = count_calls, .context = &calls);
    }
    const size_t before = test->memory.live_bytes;
    assert_steps(world);
    assert_int_equal(calls, CROWD);
    assert_in_range(test->memory.live_bytes - before, 0, CROWD * 1500);
}
