/* Which systems may overlap and which may not, proved without timing. */
#include "support/scene.h"

/* A system that declares and does nothing else. It is a `run` system where it has no matching term. */
typedef struct declaration {
    const cvy_terms *terms;
    const cvy_terms *query;
} declaration;

#define EACH(...) ((declaration){.terms = CVY_TERMS(__VA_ARGS__)})
#define RUN_OVER(...) ((declaration){.query = CVY_TERMS(__VA_ARGS__)})

static void declare(cvy_world *world, declaration what, cvy_system_desc desc, cvy_batch_fn callback)
{
    const cvy_query query = what.query ? made(cvy_query_create(world, what.query)) : 0;
    const cvy_queries *queries = CVY_QUERIES(query);
    desc.terms = what.terms;
    desc.queries = query ? queries : NULL;
    const uint32_t access = what.terms ? what.terms->items[0].access : 0;
    if (access == CVY_ACCESS_READ || access == CVY_ACCESS_WRITE || access == CVY_ACCESS_WITH ||
        access == CVY_ACCESS_WITHOUT) {
        desc.each = callback;
    } else {
        desc.run = callback;
    }
    made(cvy_system_create(world, &desc));
}

/* A red entity and a blue one, so that a system which names its colour has one batch. */
static fixture *open_pair(int workers)
{
    fixture *test = fixture_open(workers);
    SPAWN_NUMBERED(test->world, 1, CVY_TYPE(Red), CVY_TYPE(Mass), CVY_TYPE(Heat), CVY_TYPE(Switch));
    SPAWN_NUMBERED(test->world, 1, CVY_TYPE(Blue), CVY_TYPE(Mass), CVY_TYPE(Heat), CVY_TYPE(Switch));
    return test;
}

/* Each waits inside its callback for the other. */
static bool overlap(int workers, declaration earlier, declaration later)
{
    fixture *test = open_pair(workers);
    rendezvous point = {0};
    declare(test->world, earlier, (cvy_system_desc){.context = &point}, meet_another);
    declare(test->world, later, (cvy_system_desc){.context = &point}, meet_another);
    assert_steps(test->world);
    const bool met = take_failed_checks() == 0 && point.arrived == 2;
    fixture_close(test);
    return met;
}

#define ON_RED(...) EACH(CVY_WITH(Red), __VA_ARGS__)

WORLD_TEST_AT(independent_systems_overlap, 2, 8)
{
    const int workers = test->workers;
    assert_true(overlap(workers, ON_RED(CVY_WRITE(Number)), ON_RED(CVY_WRITE(Mass))));
    assert_true(overlap(workers, ON_RED(CVY_READ(Number)), ON_RED(CVY_READ(Number))));
    assert_true(overlap(workers, ON_RED(CVY_WRITE(Number)), ON_RED(CVY_WITH(Number))));
    assert_true(overlap(workers, ON_RED(CVY_READ(Number)), EACH(CVY_LOOKUP(Number))));
    assert_true(overlap(workers, ON_RED(CVY_WITH(Switch)), ON_RED(CVY_READ(Switch, CVY_CHANGED))));
    assert_true(overlap(workers, EACH(CVY_READ_RESOURCE(Mass)), EACH(CVY_READ_RESOURCE(Mass))));
    assert_true(overlap(workers, EACH(CVY_WRITE_RESOURCE(Mass)), EACH(CVY_WRITE_RESOURCE(Heat))));
    assert_true(overlap(workers, EACH(CVY_WRITE_RESOURCE(Mass)), ON_RED(CVY_WRITE(Mass))));
    assert_true(overlap(workers, EACH(CVY_RECEIVE(Aim)), EACH(CVY_RECEIVE(Aim))));
    assert_true(overlap(workers, EACH(CVY_SEND(Aim)), EACH(CVY_SEND(Aim))));
    assert_true(overlap(workers, ON_RED(CVY_SEND(Aim)), ON_RED(CVY_SEND(Aim))));
}

WORLD_TEST_AT(writers_whose_queries_cannot_meet_overlap, 2, 8)
{
    assert_true(overlap(test->workers, ON_RED(CVY_WRITE(Number)), EACH(CVY_WRITE(Number), CVY_WITHOUT(Red))));
    assert_true(
        overlap(test->workers, RUN_OVER(CVY_READ(Number), CVY_WITHOUT(Red)), ON_RED(CVY_WRITE(Number))));
}

typedef struct race {
    bool hold;
    rendezvous witnessed;
    atomic_bool earlier_done;
    atomic_int later_calls, too_early;
} race;

static void run_earlier(cvy_batch *batch)
{
    race *watch = batch->context;
    if (watch->hold) {
        rendezvous_await(&watch->witnessed, 1);
    }
    watch->earlier_done = true;
}

static void run_later(cvy_batch *batch)
{
    race *watch = batch->context;
    watch->later_calls++;
    watch->too_early += !watch->earlier_done;
}

static void run_witness(cvy_batch *batch)
{
    rendezvous_arrive(&((race *)batch->context)->witnessed);
}

/* Gives a missing edge two ways to show. With workers, the earlier system is held until an unrelated one,
 * scheduled behind the later, has run. On one worker, chaos tries other orders. */
static bool ordered_around(declaration earlier, const declaration *between, declaration later,
                           const cvy_names *after)
{
    bool held = true;
    for (int workers = 1; workers <= 4; workers += 3) {
        fixture *test = open_pair(workers);
        race watch = {.hold = workers > 1};
        declare(test->world, earlier, (cvy_system_desc){.name = "earlier", .context = &watch}, run_earlier);
        if (between) {
            declare(test->world, *between, (cvy_system_desc){0}, do_nothing);
        }
        declare(test->world, later, (cvy_system_desc){.context = &watch, .after = after}, run_later);
        SYSTEM(test->world, .run = run_witness, .context = &watch);
        for (uint64_t seed = 0; seed < (watch.hold ? 1 : 32); seed++) {
            watch.earlier_done = false;
            assert_ok(cvy_world_set_chaos(test->world, seed));
            assert_steps(test->world);
        }
        assert_true(watch.later_calls > 0);
        held = held && watch.too_early == 0;
        fixture_close(test);
    }
    return held;
}

static bool conflict(declaration one, declaration other)
{
    return ordered_around(one, NULL, other, NULL) && ordered_around(other, NULL, one, NULL);
}

SINGLE_TEST(the_test_for_order_notices_a_missing_edge)
{
    assert_false(ordered_around(ON_RED(CVY_WRITE(Number)), NULL, ON_RED(CVY_WRITE(Mass)), NULL));
}

SINGLE_TEST(a_writer_conflicts_with_readers_and_writers)
{
    assert_true(conflict(ON_RED(CVY_WRITE(Number)), ON_RED(CVY_READ(Number))));
    assert_true(conflict(ON_RED(CVY_WRITE(Number)), ON_RED(CVY_WRITE(Number))));
    assert_true(conflict(ON_RED(CVY_WRITE(Number)), RUN_OVER(CVY_READ(Number))));
    assert_true(conflict(RUN_OVER(CVY_WRITE(Number)), RUN_OVER(CVY_READ(Number))));
}

SINGLE_TEST(optional_and_any_of_terms_do_not_keep_writers_apart)
{
    const declaration without_red = RUN_OVER(CVY_WRITE(Number), CVY_WITHOUT(Red));
    assert_true(conflict(without_red, RUN_OVER(CVY_WRITE(Number), CVY_WITH(Red, CVY_OPTIONAL))));
    assert_true(conflict(without_red, RUN_OVER(CVY_WRITE(Number), CVY_WITH(Red, CVY_ANY_OF(1)),
                                               CVY_WITH(Blue, CVY_ANY_OF(1)))));
    assert_true(conflict(ON_RED(CVY_WRITE(Number, CVY_OPTIONAL)), ON_RED(CVY_READ(Number, CVY_OPTIONAL))));
    assert_true(conflict(ON_RED(CVY_WRITE(Number, CVY_ANY_OF(1)), CVY_WITH(Mass, CVY_ANY_OF(1))),
                         ON_RED(CVY_READ(Number))));
}

SINGLE_TEST(a_lookup_conflicts_even_where_queries_cannot_meet)
{
    const declaration on_blue = EACH(CVY_WRITE(Number), CVY_WITHOUT(Red));
    assert_true(conflict(on_blue, ON_RED(CVY_LOOKUP(Number))));
    assert_true(conflict(on_blue, ON_RED(CVY_PARENT(Number))));
    assert_true(conflict(on_blue, ON_RED(CVY_READ(Number), CVY_LOOKUP(Number))));
    assert_true(conflict(EACH(CVY_READ(Number), CVY_WITHOUT(Red)), ON_RED(CVY_LOOKUP_WRITE(Number))));
    assert_true(conflict(EACH(CVY_LOOKUP(Number)), EACH(CVY_LOOKUP_WRITE(Number))));
}

SINGLE_TEST(a_filter_is_a_read)
{
    assert_true(conflict(ON_RED(CVY_WRITE(Switch)), ON_RED(CVY_WITH(Switch))));
    assert_true(conflict(ON_RED(CVY_WRITE(Number)), RUN_OVER(CVY_WITH(Number, CVY_CHANGED))));
    assert_true(conflict(RUN_OVER(CVY_WRITE(Switch)), RUN_OVER(CVY_WITH(Switch, CVY_OFF))));
}

SINGLE_TEST(resources_events_and_lists_order_their_users)
{
    assert_true(conflict(EACH(CVY_WRITE_RESOURCE(Mass)), ON_RED(CVY_READ_RESOURCE(Mass))));
    assert_true(conflict(EACH(CVY_WRITE_RESOURCE(Mass)), EACH(CVY_WRITE_RESOURCE(Mass))));
    assert_true(conflict(ON_RED(CVY_REDUCE(Mass)), EACH(CVY_READ_RESOURCE(Mass))));
    assert_true(conflict(ON_RED(CVY_COLLECT(Aim)), EACH(CVY_READ_COLLECTED(Aim))));
    assert_true(conflict(ON_RED(CVY_COLLECT(Aim)), ON_RED(CVY_COLLECT_BY_KEY(Aim))));
    assert_true(ordered_around(ON_RED(CVY_SEND(Aim)), NULL, EACH(CVY_RECEIVE(Aim)), NULL));
}

SINGLE_TEST(an_edge_is_not_lost_behind_a_disjoint_writer)
{
    const declaration disjoint = EACH(CVY_WRITE(Number), CVY_WITHOUT(Red));
    assert_true(ordered_around(ON_RED(CVY_WRITE(Number)), &disjoint, ON_RED(CVY_READ(Number)), NULL));
    assert_true(ordered_around(ON_RED(CVY_READ(Number)), &disjoint, ON_RED(CVY_WRITE(Number)), NULL));
    assert_true(ordered_around(ON_RED(CVY_WRITE(Number)), &disjoint, EACH(CVY_LOOKUP(Number)), NULL));
    assert_true(ordered_around(ON_RED(CVY_READ(Number)), &disjoint, EACH(CVY_LOOKUP_WRITE(Number)), NULL));
}

SINGLE_TEST(an_edge_is_not_lost_behind_a_reader_or_a_system_with_no_match)
{
    const declaration others[] = {ON_RED(CVY_READ(Number)), EACH(CVY_WRITE(Number), CVY_WITH(Aim))};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_true(ordered_around(ON_RED(CVY_READ(Number)), &others[i], ON_RED(CVY_WRITE(Number)), NULL));
        assert_true(ordered_around(ON_RED(CVY_WRITE(Number)), &others[i], EACH(CVY_LOOKUP(Number)), NULL));
    }
}

SINGLE_TEST(a_constraint_is_an_edge)
{
    assert_true(ordered_around(ON_RED(CVY_READ(Number)), NULL, EACH(CVY_WITH(Blue)), CVY_NAMES("earlier")));
}

static void count_then_check(cvy_batch *batch)
{
    CHECK(*(atomic_size_t *)batch->context == MANY * (batch->frame + 1));
}

WORLD_TEST(constraints_order_whole_systems_and_groups_and_pass_through_empty_ones)
{
    atomic_size_t rows = 0;
    SPAWN_NUMBERED(world, MANY);
    const cvy_terms *writes = CVY_TERMS(CVY_WRITE(Number));
    SYSTEM(world, .terms = writes, .each = count_rows, .context = &rows,
           .group = GROUP(world, .name = "early"));
    SYSTEM(world, .terms = writes, .each = count_then_check, .context = &rows, .after = CVY_NAMES("early"));
    GROUP(world, .name = "empty", .after = CVY_NAMES("early"));
    assert_ok(cvy_system_enable(
        world, SYSTEM(world, .name = "off", .run = do_nothing, .after = CVY_NAMES("empty")), false));
    SYSTEM(world, .run = count_then_check, .context = &rows,
           .group = GROUP(world, .after = CVY_NAMES("off")));
    SYSTEM(world, .run = count_then_check, .context = &rows, .last = true);
    for (uint64_t seed = 0; seed < 24; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
    }
}
