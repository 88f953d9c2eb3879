/* CVY_WHERE, in systems, jobs and queries. */
#include "followers/followers.h"

/* Entity number n is in team n % 100, and has the badge n % 3. */
static const cvy_entity *spawn_teams(cvy_world *world)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Team), CVY_TYPE(Badge));
    for (int n = 0; n < MANY; n++) {
        cvy_modify(world, entities[n], Team)->value = n % 100;
        cvy_modify(world, entities[n], Badge)->value = n % 3;
    }
    return entities;
}

enum {
    TEAM_SIZE = MANY / 100
};

static void count_team_two(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_read(batch, Team)[batch->rows[i]].value == 2);
    }
    count_rows(batch);
}

static void join_the_next_team(cvy_batch *batch)
{
    Team *teams = cvy_write(batch, Team);
    for (size_t i = 0; i < batch->count; i++) {
        teams[i].value++;
    }
}

WORLD_TEST(a_system_visits_those_that_have_the_value_at_its_turn)
{
    atomic_size_t before = 0, after = 0, listed = 0;
    spawn_teams(world);
    const cvy_terms *two = CVY_TERMS(CVY_READ(Team), CVY_WHERE(Team, value, 2));
    SYSTEM(world, .each = count_team_two, .context = &before, .terms = two);
    SYSTEM(world, .each = join_the_next_team, .terms = CVY_TERMS(CVY_WRITE(Team)));
    SYSTEM(world, .each = count_team_two, .context = &after, .terms = two);
    SYSTEM(world, .each = count_team_two, .context = &listed,
           .terms = CVY_TERMS(CVY_READ(Team, CVY_ROW_LIST), CVY_WHERE(Team, value, 2)));
    for (int frame = 0; frame < 4; frame++) {
        assert_steps(world);
        assert_int_equal(take(&before), frame <= 2 ? TEAM_SIZE : 0);
        assert_int_equal(take(&after), frame <= 1 ? TEAM_SIZE : 0);
        assert_int_equal(take(&listed), frame <= 1 ? TEAM_SIZE : 0);
    }
}

WORLD_TEST(a_system_may_write_the_field_that_it_filters_on)
{
    spawn_teams(world);
    for (int team = 1; team <= 2; team++) {
        SYSTEM(world, .each = join_the_next_team, .grain = 16,
               .terms = CVY_TERMS(CVY_WRITE(Team), CVY_WHERE(Team, value, team)));
    }
    assert_steps(world);
    assert_int_equal(MATCHES(world, CVY_WHERE(Team, value, 3)), 3 * TEAM_SIZE);
    assert_int_equal(cvy_holders(cvy_get_index(world, Team, value), 3).count, 3 * TEAM_SIZE);
}

WORLD_TEST(value_terms_combine_with_each_other_and_with_every_filter)
{
    const cvy_entity *entities = spawn_teams(world);
    assert_ok(cvy_add(world, entities[2], cvy_disabled));
    assert_ok(cvy_add(world, entities[302], Red));
    assert_ok(cvy_add(world, entities[602], Switch));
    assert_ok(cvy_add(world, entities[902], Switch));
    assert_ok(cvy_enable(world, entities[902], Switch, false));
    const struct {
        const cvy_terms *terms;
        size_t count;
    } cases[] = {
        {CVY_TERMS(CVY_WHERE(Team, value, 2)), TEAM_SIZE - 1},
        {CVY_TERMS(CVY_WHERE(Badge, value, 0)), (MANY + 2) / 3},
        {CVY_TERMS(CVY_WHERE(Team, value, 2), CVY_WHERE(Badge, value, 2)), 16},
        {CVY_TERMS(CVY_WHERE(Badge, value, 2), CVY_WHERE(Team, value, 2), CVY_WITHOUT(Red)), 15},
        {CVY_TERMS(CVY_WHERE(Team, value, 2), CVY_WHERE(Team, value, 3)), 0},
        {CVY_TERMS(CVY_WHERE(Team, value, 2), CVY_READ(Switch)), 1},
        {CVY_TERMS(CVY_WHERE(Team, value, 2), CVY_WITH(cvy_disabled)), 1},
        {CVY_TERMS(CVY_WHERE(Team, value, 2), CVY_WITH(Red, CVY_ANY_OF(1)), CVY_WITH(Switch, CVY_ANY_OF(1))),
         2},
        {CVY_TERMS(CVY_WHERE(Team, value, 2), CVY_PARENT(Number)), TEAM_SIZE - 1},
        {CVY_TERMS(CVY_WHERE(Team, value, 100)), 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        atomic_size_t rows = 0;
        const cvy_system system =
            SYSTEM(world, .each = count_rows, .context = &rows, .terms = cases[i].terms);
        assert_steps(world);
        assert_ok(cvy_system_destroy(world, system));
        assert_int_equal(take(&rows), cases[i].count);
        made(cvy_entity_job_start(
            world, &(cvy_entity_job_desc){.each = count_rows, .context = &rows, .terms = cases[i].terms}));
        assert_ok(cvy_world_sync(world));
        assert_int_equal(take(&rows), cases[i].count);
    }
}

WORLD_TEST(an_entity_that_gains_the_value_passes_a_change_filter_on_its_type)
{
    atomic_size_t rows = 0;
    const cvy_entity *entities = spawn_teams(world);
    SYSTEM(world, .each = count_team_two, .context = &rows,
           .terms = CVY_TERMS(CVY_READ(Team, CVY_CHANGED), CVY_WHERE(Team, value, 2)));
    assert_steps(world);
    assert_steps(world);
    assert_int_equal(take(&rows), TEAM_SIZE);
    assert_ok(cvy_set(world, entities[0], Team, {2}));
    assert_steps(world);
    assert_int_equal(take(&rows), CVY_CHUNK_ROWS / 100 + 2);
}

SINGLE_TEST(a_filter_matches_any_item_of_a_buffer_and_may_ask_for_the_null_entity)
{
    atomic_size_t owing = 0, idle = 0;
    const cvy_entity bank = SPAWN(world, CVY_ZERO(Follows), CVY_ZERO(Debts));
    const Debt debts[] = {{0, 1}, {0, 2}, {bank, 3}, {bank, 4}};
    SPAWN(world, CVY_VALUE(Debts, CVY_ITEMS(debts, 4)), CVY_VALUE(Follows, {bank}));
    assert_ok(cvy_spawn_many(world, MANY, NULL, CVY_VALUE(Follows, {bank}), CVY_ZERO(Debts)));
    SYSTEM(world, .each = count_rows, .context = &owing, .terms = CVY_TERMS(CVY_WHERE(Debts, target, bank)));
    SYSTEM(world, .each = count_rows, .context = &idle, .terms = CVY_TERMS(CVY_WHERE(Follows, target, 0)));
    assert_steps(world);
    assert_true(owing == 1 && idle == 1);
}

static void promote_and_count(cvy_batch *batch)
{
    const cvy_parallel_for_desc count = {.each = count_team_two, .query = batch->queries[0]};
    CHECK(!cvy_parallel_for(batch, &count));
    CHECK(!cvy_parallel_for(
        batch, &(cvy_parallel_for_desc){.each = join_the_next_team, .query = batch->queries[1]}));
    CHECK(!cvy_parallel_for(batch, &count));
    CHECK(cvy_query_count(batch->world, batch->queries[0]) == (size_t)2 * TEAM_SIZE);
}

WORLD_TEST(the_queries_of_a_run_system_see_its_own_earlier_writes)
{
    atomic_size_t rows = 0;
    spawn_teams(world);
    SYSTEM(world, .run = promote_and_count, .context = &rows,
           .queries = CVY_QUERIES(QUERY(world, CVY_READ(Team), CVY_WHERE(Team, value, 2)),
                                  QUERY(world, CVY_WRITE(Team), CVY_WHERE(Team, value, 1))));
    assert_steps(world);
    assert_int_equal(rows, 3 * TEAM_SIZE);
}

static void count_first_query(cvy_batch *batch)
{
    CHECK(!cvy_parallel_for(batch,
                            &(cvy_parallel_for_desc){.each = count_team_two, .query = batch->queries[0]}));
}

WORLD_TEST(many_systems_filter_through_one_index_at_once)
{
    atomic_size_t rows = 0;
    spawn_teams(world);
    const cvy_terms *two = CVY_TERMS(CVY_READ(Team), CVY_WHERE(Team, value, 2));
    const cvy_query query = made(cvy_query_create(world, two));
    SYSTEM(world, .each = join_the_next_team, .terms = CVY_TERMS(CVY_WRITE(Team), CVY_WITH(Red)));
    for (int i = 0; i < 6; i++) {
        SYSTEM(world, .run = count_first_query, .context = &rows, .queries = CVY_QUERIES(query));
        SYSTEM(world, .each = count_team_two, .context = &rows, .terms = two);
    }
    for (size_t frame = 1; frame <= 20; frame++) {
        SPAWN(world, CVY_VALUE(Team, {1}), CVY_ZERO(Red));
        assert_steps(world);
        assert_int_equal(take(&rows), 12 * (TEAM_SIZE + 1));
    }
}

static void add_and_count_alone(cvy_batch *batch)
{
    for (int i = 0; i < 2; i++) {
        CHECK(cvy_spawn(batch->world, CVY_VALUE(Team, {2})));
        CHECK(!cvy_query_each(batch->world, batch->queries[0], count_team_two, batch->context));
    }
}

SINGLE_TEST(an_exclusive_systems_query_sees_what_it_has_just_changed)
{
    atomic_size_t rows = 0;
    spawn_teams(world);
    SYSTEM(world, .exclusive = add_and_count_alone, .context = &rows,
           .queries = CVY_QUERIES(QUERY(world, CVY_READ(Team), CVY_WHERE(Team, value, 2))));
    assert_steps(world);
    assert_int_equal(rows, 2 * TEAM_SIZE + 3);
}

SINGLE_TEST(the_host_lists_and_changes_what_a_value_filter_matches)
{
    const cvy_entity a = SPAWN(world, CVY_VALUE(Team, {2}), CVY_ZERO(Red)),
                     b = SPAWN(world, CVY_VALUE(Team, {1}));
    const cvy_entity c = SPAWN(world, CVY_VALUE(Team, {1}));
    const cvy_query one = QUERY(world, CVY_WHERE(Team, value, 1)),
                    two = QUERY(world, CVY_WHERE(Team, value, 2));
    assert_rows(world, one, b, c);
    assert_rows(world, two, a);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy_all(commands, two));
    assert_ok(cvy_set_all(world, one, Team, {2}));
    assert_applies(world, commands);
    assert_rows(world, two, b, c);
    assert_int_equal(cvy_query_count(world, one), 0);
}

SINGLE_TEST(a_saved_query_keeps_its_field_and_value)
{
    spawn_teams(world);
    const cvy_query both =
        QUERY(world, CVY_WHERE(Team, value, 2), CVY_READ(Number), CVY_WHERE(Badge, value, 2));
    const cvy_query other = QUERY(world, CVY_WHERE(Team, value, 3));
    fixture *loader = fixture_open(1);
    assert_int_equal(QUERY(loader->world, CVY_WHERE(Team, value, 3)), other);
    load_world(loader->world, save_world(world));
    assert_int_equal(cvy_query_count(loader->world, both), 17);
    assert_int_equal(cvy_query_count(loader->world, other), TEAM_SIZE);
    fixture_close(loader);
}

static void count_a_query(cvy_batch *batch)
{
    cvy_query_count(batch->world, *(const cvy_query *)batch->context);
}

SINGLE_TEST(a_value_filter_is_refused_without_a_field_and_to_a_system_that_did_not_declare_it)
{
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_WHERE(Team, colour, 1))), CVY_ERROR_TYPE,
                   "Team.colour");
    const cvy_terms *bare = CVY_TERMS({.type = CVY_TYPE(Team), .access = CVY_ACCESS_WHERE});
    assert_refused(test, cvy_query_create(world, bare), CVY_ERROR_ARGUMENT, "Team", "no field");
    const cvy_terms *absurd = CVY_TERMS(CVY_WHERE(Team, value, 1), CVY_WITHOUT(Team));
    assert_refused(test, cvy_query_create(world, absurd), CVY_ERROR_ARGUMENT, "Team", "excludes");
    cvy_query query = QUERY(world, CVY_WHERE(Team, value, 1));
    SYSTEM(world, .name = "nosy", .run = count_a_query, .context = &query);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "nosy");
}

static void do_nothing_else(cvy_batch *batch)
{
    (void)batch;
}

SINGLE_TEST(a_hot_reload_cannot_change_the_field_or_the_value)
{
    const cvy_system system = SYSTEM(world, .name = "paint", .each = do_nothing,
                                     .terms = CVY_TERMS(CVY_WHERE(Team, value, 1), CVY_INDEX(Debts, target)));
    cvy_system_desc desc = {.each = do_nothing_else};
    desc.terms = CVY_TERMS(CVY_WHERE(Team, value, 1), CVY_INDEX(Debts, target));
    assert_ok(cvy_system_replace(world, system, &desc));
    desc.terms = CVY_TERMS(CVY_WHERE(Team, value, 2), CVY_INDEX(Debts, target));
    assert_fails(test, cvy_system_replace(world, system, &desc), CVY_ERROR_ARGUMENT, "paint");
    desc.terms = CVY_TERMS(CVY_WHERE(Team, value, 1), CVY_INDEX(Debts, amount));
    assert_fails(test, cvy_system_replace(world, system, &desc), CVY_ERROR_ARGUMENT, "paint");
}
