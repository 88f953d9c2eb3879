/* Whom a watch names for a change. */
#include "watch/changes.h"

#include <pthread.h>

static void add_one(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_write(batch, Score)[i].points++;
    }
}

static void take_one(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_write(batch, Score)[i].points--;
    }
}

static cvy_system add_scorer(cvy_world *world, const char *name, cvy_batch_fn each)
{
    return cvy_system_create(world, &(cvy_system_desc){name, CVY_TERMS(CVY_WRITE(Score)), .each = each});
}

static bool find_fusion(const char *text, size_t size, void *context)
{
    (void)strncat(context, text, size < 4095 - strlen(context) ? size : 0);
    return true;
}

WORLD_TEST(members_of_a_chain_are_named_even_if_they_undo_each_other)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_system up = add_scorer(world, "up", add_one);
    add_scorer(world, "down", take_one);
    char schedule[4096] = "";
    assert_ok(cvy_view_schedule(world, &(cvy_output){.write = find_fusion, .context = schedule}));
    assert_non_null(strstr(schedule, "fused"));
    assert_ok(cvy_world_step(world, 1));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Score), "points");
    assert_ok(cvy_world_step(world, 1));
    assert_changes(world, watch, "1 written points 0>1 system up\n1 written points 1>0 system down\n");
    assert_ok(cvy_world_step(world, 1));
    assert_int_equal(cvy_watch_next(world, watch)->system, up);
    assert_ok(cvy_watch_stop(world, watch));
    assert_ok(cvy_world_step(world, 1));
}

static void meet_and_add(cvy_batch *batch)
{
    add_one(batch);
    rendezvous_meet(batch->context, 2);
}

WORLD_TEST_AT(writers_of_one_type_still_overlap_and_each_is_named_for_its_own_entities, 2, 5)
{
    rendezvous point = {0};
    const cvy_watch red =
        watch_field(world, cvy_spawn(world, CVY_ZERO(Score), CVY_ZERO(Red)), CVY_TYPE(Score), NULL);
    const cvy_watch plain = watch_field(world, cvy_spawn(world, CVY_ZERO(Score)), CVY_TYPE(Score), NULL);
    cvy_system_create(world, &(cvy_system_desc){"red", CVY_TERMS(CVY_WRITE(Score), CVY_WITH(Red)),
                                                .each = meet_and_add, .context = &point});
    cvy_system_create(world, &(cvy_system_desc){"plain", CVY_TERMS(CVY_WRITE(Score), CVY_WITHOUT(Red)),
                                                .each = meet_and_add, .context = &point});
    assert_ok(cvy_world_step(world, 1));
    assert_changes(world, red, "0 written points 0>1 system red\n");
    assert_changes(world, plain, "0 written points 0>1 system plain\n");
}

static void defer_nine(cvy_batch *batch)
{
    cvy_defer_set(batch->commands, batch->entities[0], Score, {9});
}

WORLD_TEST(entity_jobs_and_their_commands_are_named)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Score), NULL);
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Score));
    cvy_modify(world, hero, Score)->points = 5;
    cvy_entity_job_start(world, &(cvy_entity_job_desc){"up", terms, .each = add_one});
    cvy_entity_job_start(world, &(cvy_entity_job_desc){"down", terms, .each = take_one});
    assert_ok(cvy_entity_job_run(world, &(cvy_entity_job_desc){"later", terms, .each = defer_nine}));
    assert_ok(cvy_world_sync(world));
    assert_changes(world, watch,
                   "0 written points 0>5 host cvy_modify\n0 written points 5>6 job up\n"
                   "0 written points 6>5 job down\n0 written points 5>9 command later cvy_defer_set\n");
}

WORLD_TEST(a_command_names_the_host_buffer_that_recorded_it)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_query scored = cvy_query_create(world, CVY_TERMS(CVY_READ(Score)));
    cvy_commands *first = cvy_commands_create(world);
    cvy_commands *second = cvy_commands_create(world);
    cvy_defer_set(first, hero, Score, {1});
    cvy_defer_set_all(second, scored, Score, {2});
    assert_ok(cvy_commands_submit(world, first) || cvy_commands_submit(world, second));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Score), NULL);
    assert_ok(cvy_world_sync(world));
    assert_ptr_equal(cvy_watch_next(world, watch)->buffer, first);
    const cvy_watch_change *change = cvy_watch_next(world, watch);
    assert_ptr_equal(change->buffer, second);
    assert_string_equal(change->call, "cvy_defer_set_all");
}

static void set_then_write(cvy_batch *batch)
{
    cvy_set(batch->world, batch->entities[0], Score, {10});
    add_one(batch);
}

static void set_from_hook(cvy_world *world, void *state, void *context)
{
    (void)state;
    cvy_set(world, *(cvy_entity *)context, Score, {20});
}

static void modify_directly(cvy_batch *batch)
{
    cvy_modify(batch->world, *(cvy_entity *)batch->context, Score)->points = 30;
}

WORLD_TEST(whoever_has_the_world_is_named_with_its_call)
{
    cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Score), NULL);
    assert_ok(
        cvy_query_each(world, cvy_query_create(world, CVY_TERMS(CVY_WRITE(Score))), set_then_write, NULL));
    cvy_system_create(world, &(cvy_system_desc){"hooked", CVY_TERMS(CVY_WRITE(Score)), .each = add_one,
                                                .context = &hero, .start = set_from_hook});
    cvy_system_create(world, &(cvy_system_desc){"alone", .exclusive = modify_directly, .context = &hero});
    assert_ok(cvy_world_step(world, 1));
    assert_changes(world, watch,
                   "0 written points 0>10 host cvy_set\n0 written points 10>11 host cvy_query_each\n"
                   "0 written points 11>20 system hooked cvy_set\n0 written points 20>21 system hooked\n"
                   "0 written points 21>30 system alone cvy_modify\n");
}

CVY_BID(Claim);

static void want_a_key(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_write(batch, Claim)[i].role = CVY_WANTS;
    }
}

WORLD_TEST(a_rank_is_told_apart_from_the_bid)
{
    cvy_spawn(world, CVY_ZERO(Claim));
    const cvy_watch watch = watch_field(world, cvy_spawn(world, CVY_ZERO(Claim)), CVY_TYPE(Claim), NULL);
    cvy_system_create(
        world, &(cvy_system_desc){"bid", CVY_TERMS(CVY_WRITE(Claim), CVY_RANK(Claim)), .each = want_a_key});
    assert_ok(cvy_world_step(world, 1));
    assert_changes(
        world, watch,
        "0 written role 0>1 system bid\n0 written rank 0>1 rank bid\n0 written rivals 0>2 rank bid\n");
}

typedef struct {
    cvy_entity to;
} Leash;
CVY_COMPONENT(Leash, .fields = CVY_FIELDS(CVY_RELATION(Leash, to, CVY_THEN_DESTROY)));

WORLD_TEST(a_relation_is_named_for_its_rule_and_the_call_for_the_rest)
{
    const cvy_entity owner = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_entity dog = cvy_spawn(world, CVY_VALUE(Leash, {owner}), CVY_VALUE(Score, {3}));
    const cvy_watch of_owner = watch_field(world, owner, CVY_TYPE(Score), NULL);
    const cvy_watch of_dog = watch_field(world, dog, CVY_TYPE(Score), NULL);
    assert_ok(cvy_destroy(world, owner));
    assert_changes(world, of_owner, "0 destroyed points 0>- host cvy_destroy\n");
    assert_changes(world, of_dog, "0 destroyed points 3>- rule Leash.to\n");
}

static void spawn_seven(cvy_batch *batch)
{
    cvy_defer_spawn(batch->commands, CVY_VALUE(Score, {7}));
}

WORLD_TEST(a_watch_outlasts_a_load_and_meets_its_entity_again)
{
    static char saved[1 << 16];
    cvy_system_create(world, &(cvy_system_desc){"nest", .run = spawn_seven});
    const size_t size = cvy_world_save_memory(world, saved, sizeof saved);
    assert_ok(cvy_world_step(world, 1));
    cvy_entity chick = 0;
    cvy_query_entities(world, cvy_query_create(world, CVY_TERMS(CVY_READ(Score))), &chick, 1);
    const cvy_watch watch = watch_field(world, chick, CVY_TYPE(Score), NULL);
    assert_ok(cvy_world_load_memory(world, saved, size, NULL));
    assert_ok(cvy_world_trim(world));
    assert_ok(cvy_world_step(world, 1));
    assert_changes(world, watch,
                   "0 destroyed points 7>- host cvy_world_load_memory\n"
                   "0 revived points ->7 command nest cvy_defer_spawn\n");
}

static void double_resource(cvy_batch *batch)
{
    cvy_write_resource(batch, Score)->points *= 2;
    cvy_defer_remove_resource(batch->commands, Score);
}

WORLD_TEST(a_resource_is_watched_whether_held_or_bound)
{
    const uint64_t hash = cvy_world_hash(world);
    const cvy_watch watch = watch_field(world, 0, CVY_TYPE(Score), "points");
    assert_int_equal(cvy_world_hash(world), hash);
    cvy_system_create(
        world, &(cvy_system_desc){"twice", CVY_TERMS(CVY_WRITE_RESOURCE(Score)), .run = double_resource});
    assert_ok(cvy_set_resource(world, Score, {4}));
    assert_ok(cvy_world_step(world, 1));
    Score own = {1};
    assert_ok(cvy_bind_resource(world, Score, &own));
    cvy_spawn(world, CVY_ZERO(Red));
    own.points = 2;
    assert_changes(world, watch,
                   "0 added points ->4 host cvy_set_resource\n0 written points 4>8 system twice\n"
                   "0 removed points 8>- command twice cvy_defer_remove_resource\n"
                   "1 added points ->1 host cvy_bind_resource\n1 written points 1>2 host\n");
}

static void add_scores(void *total, const void *part, void *context)
{
    (void)context;
    ((Score *)total)->points += ((const Score *)part)->points;
}

static void reduce_one(cvy_batch *batch)
{
    cvy_reduce(batch, Score, add_scores, {1});
}

WORLD_TEST(a_total_names_each_fixed_step_and_the_group_that_empties_it)
{
    const cvy_group fixed = cvy_group_create(world, &(cvy_group_desc){"fixed", .fixed_dt = 1});
    const cvy_terms *terms = CVY_TERMS(CVY_REDUCE(Score, CVY_APPEND));
    cvy_system_create(world, &(cvy_system_desc){"inner", terms, .run = reduce_one, .group = fixed});
    cvy_system_create(world, &(cvy_system_desc){"outer", terms, .run = reduce_one});
    assert_ok(cvy_world_step(world, 2));
    const cvy_watch watch = watch_field(world, 0, CVY_TYPE(Score), NULL);
    assert_ok(cvy_world_step(world, 2));
    assert_string_equal(cvy_watch_next(world, watch)->name, "fixed");
    assert_int_equal(cvy_watch_next(world, watch)->tick, 2);
    assert_int_equal(cvy_watch_next(world, watch)->tick, 3);
    assert_changes(world, watch, "1 written points 2>3 system outer\n");
}

static void write_undeclared(cvy_batch *batch)
{
    ((Score *)batch->context)->points = 13;
}

WORLD_TEST(a_write_that_no_system_declared_has_no_name)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    cvy_system_create(
        world, &(cvy_system_desc){"sly", .run = write_undeclared, .context = cvy_modify(world, hero, Score)});
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Score), NULL);
    assert_ok(cvy_world_step(world, 1));
    assert_changes(world, watch, "0 written points 0>13 unknown\n");
}

static void *read_often(void *world)
{
    for (int i = 0; i < 100; i++) {
        CHECK(cvy_world_skipped(world) == 0 && cvy_world_hash(world));
    }
    return NULL;
}

SINGLE_TEST(many_readers_at_once_leave_one_change)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Score), NULL);
    cvy_modify(world, hero, Score)->points = 1;
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_ok(pthread_create(&threads[i], NULL, read_often, world));
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_ok(pthread_join(threads[i], NULL));
    }
    assert_changes(world, watch, "0 written points 0>1 host cvy_modify\n");
}
