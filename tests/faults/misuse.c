/* Gives every call on a world each kind of bad argument, and makes it from each wrong place. */
#include "faults/calls.h"

#include <math.h>
#include <unistd.h>

/* The call fails with one error, of this code, and the world stays as it was. */
static void expect_refusal(fixture *test, const public_call *call, const arguments *bad, cvy_result code)
{
    const uint64_t before = cvy_world_hash(test->world);
    assert_for(call, !call->succeeds(bad));
    if (test->errors.count != (code != CVY_OK) || (code && test->errors.entries[0].code != code)) {
        fail_msg("%s gave %zu errors, the first \"%s\", in place of: %s", call->name, test->errors.count,
                 test->errors.entries[0].message, cvy_result_text(code));
    }
    test->errors.count = 0;
    assert_for(call, cvy_world_hash(test->world) == before);
}

static void expect_refusals(fixture *test, unsigned traits, const arguments *bad, cvy_result code)
{
    for (const public_call *call = public_calls; call->name; call++) {
        if (has_traits(call, traits)) {
            expect_refusal(test, call, bad, code);
        }
    }
}

SINGLE_TEST(a_null_world_or_buffer_is_reported_on_stderr)
{
    skip_if(ON_EMSCRIPTEN, "Emscripten cannot redirect stderr");
    arguments bad;
    fixture *stage = stage_open(1, &bad);
    bad.world = NULL;
    bad.commands = NULL;
    for (const public_call *call = public_calls; call->name; call++) {
        FILE *capture = tmpfile();
        assert_non_null(capture);
        const int saved = dup(STDERR_FILENO);
        dup2(fileno(capture), STDERR_FILENO);
        const bool succeeded = call->succeeds(&bad);
        dup2(saved, STDERR_FILENO);
        close(saved);

        char line[256];
        rewind(capture);
        assert_for(call, !succeeded && fgets(line, sizeof line, capture) && strstr(line, "null"));
        fclose(capture);
    }
    assert_null(cvy_world_name(NULL));
    assert_null(cvy_world_pool(NULL));
    cvy_world_destroy(NULL);
    cvy_commands_destroy(NULL);
    stage_close(stage);
}

SINGLE_TEST(a_null_type_is_refused)
{
    arguments bad;
    fixture *stage = stage_open(1, &bad);
    bad.held = bad.absent = bad.buffer = bad.enableable = NULL;
    expect_refusals(stage, TAKES_TYPE, &bad, CVY_ERROR_ARGUMENT);
    stage_close(stage);
}

SINGLE_TEST(a_null_destroyed_invented_or_pending_entity_is_refused)
{
    arguments bad;
    fixture *stage = stage_open(1, &bad);
    const cvy_entity destroyed = SPAWN(bad.world, CVY_ZERO(Number));
    assert_ok(cvy_destroy(bad.world, destroyed));
    SPAWN(bad.world, CVY_ZERO(Number), CVY_ZERO(Switch));
    const cvy_entity outlived = made(cvy_defer_spawn(bad.commands, CVY_ZERO(Number)));
    assert_applies(bad.world, bad.commands);
    const cvy_entity pending = made(cvy_defer_spawn(bad.commands, CVY_ZERO(Number)));

    const struct {
        cvy_entity entity;
        cvy_result code;
    } cases[] = {{0, CVY_ERROR_DEAD},
                 {destroyed, CVY_ERROR_DEAD},
                 {destroyed + 1000000, CVY_ERROR_DEAD},
                 {outlived, CVY_ERROR_STALE},
                 {pending, CVY_ERROR_STALE}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bad.entity = bad.parent = bad.prefab = cases[i].entity;
        expect_refusals(stage, TAKES_ENTITY, &bad, cases[i].code);
        expect_refusals(stage, ASKS, &bad, CVY_OK);
    }
    stage_close(stage);
}

SINGLE_TEST(a_released_or_invented_query_or_system_is_refused)
{
    arguments bad;
    fixture *stage = stage_open(1, &bad);
    assert_ok(cvy_query_destroy(bad.world, bad.query));
    assert_ok(cvy_system_destroy(bad.world, bad.system));
    assert_ok(cvy_system_destroy(bad.world, bad.group));
    QUERY(bad.world, CVY_READ(Number));
    GROUP(bad.world, .name = "idle");
    bad.spare_query = bad.query;
    for (int round = 0; round < 2; round++) {
        expect_refusals(stage, TAKES_QUERY, &bad, CVY_ERROR_STALE);
        expect_refusals(stage, TAKES_SYSTEM, &bad, CVY_ERROR_STALE);
        bad.query = bad.spare_query = bad.system = bad.group = UINT64_MAX;
    }
    stage_close(stage);
}

SINGLE_TEST(a_count_that_would_overflow_is_refused_before_it_is_read)
{
    const size_t counts[] = {SIZE_MAX, SIZE_MAX / 2 + 1, SIZE_MAX / 4 + 2};
    arguments bad;
    fixture *stage = stage_open(1, &bad);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        bad.count = counts[i];
        expect_refusals(stage, TAKES_COUNT, &bad, CVY_ERROR_LIMIT);
    }
    stage_close(stage);
}

SINGLE_TEST(a_null_list_callback_or_descriptor_is_refused)
{
    arguments good;
    fixture *stage = stage_open(1, &good);
    world = good.world;
#define assert_bad_argument(call) assert_fails(stage, call, CVY_ERROR_ARGUMENT)
#define assert_makes_nothing(call) assert_refused(stage, call, CVY_ERROR_ARGUMENT)
    assert_makes_nothing(cvy_spawn_values(world, NULL, 1));
    assert_bad_argument(cvy_spawn_many_values(world, 1, NULL, NULL, 1));
    assert_bad_argument(cvy_destroy_many(world, NULL, 1));
    assert_bad_argument(cvy_append(world, good.entity, Path, NULL, 1));
    assert_makes_nothing(cvy_query_create(world, &(cvy_terms){NULL, 1}));
    assert_makes_nothing(cvy_query_entities(world, good.query, NULL, 1));
    assert_bad_argument(cvy_query_each(world, good.query, NULL, NULL));
    assert_bad_argument(cvy_query_visit(world, good.query, NULL, NULL));
    assert_bad_argument(cvy_query_visit_shuffled(world, good.query, 1, NULL, NULL));
    assert_bad_argument(cvy_copy_out(world, good.query, Number, NULL, cvy_query_count(world, good.query)));
    assert_makes_nothing(cvy_borrow(world, good.query, Number, NULL, 1));
    assert_makes_nothing(cvy_world_types(world, NULL, 1));
    assert_makes_nothing(cvy_system_create(world, NULL));
    assert_makes_nothing(cvy_system_create(world, &(cvy_system_desc){0}));
    assert_makes_nothing(cvy_group_create(world, NULL));
    assert_makes_nothing(cvy_group_create(world, &(cvy_group_desc){.after = &(cvy_names){NULL, 1}}));
    assert_bad_argument(cvy_system_replace(world, good.system, NULL));
    assert_makes_nothing(cvy_entity_job_start(world, NULL));
    assert_bad_argument(cvy_entity_job_run(world, &(cvy_entity_job_desc){0}));
    assert_bad_argument(cvy_entity_job_run(
        world, &(cvy_entity_job_desc){.each = do_nothing, .after = &(cvy_jobs){.count = 1}}));
    assert_bad_argument(cvy_world_send_type(world, CVY_TYPE(Heat), NULL, 1));
    assert_makes_nothing(cvy_blob_acquire(world, NULL, 1));
    assert_bad_argument(cvy_snapshot_take(world, NULL));
    assert_bad_argument(cvy_snapshot_restore(world, NULL));
    assert_bad_argument(cvy_commands_submit(world, NULL));
    assert_makes_nothing(cvy_defer_spawn_values(good.commands, NULL, 1));
    assert_bad_argument(cvy_defer_spawn_many_values(good.commands, 1, NULL, NULL, 1));
    assert_bad_argument(cvy_defer_destroy_many(good.commands, NULL, 1));
    assert_bad_argument(cvy_defer_append(good.commands, good.entity, Path, NULL, 1));
    assert_bad_argument(cvy_world_save(world, NULL));
    assert_bad_argument(cvy_world_load(world, NULL, NULL));
    assert_bad_argument(cvy_world_load_memory(world, NULL, 1, NULL));
    assert_bad_argument(cvy_inspect_systems(world, NULL, NULL));
    assert_bad_argument(cvy_inspect_conflicts(world, NULL, NULL));
    assert_bad_argument(cvy_inspect_tables(world, NULL, NULL));
    assert_bad_argument(cvy_inspect_components(world, good.entity, NULL, NULL));
    assert_bad_argument(cvy_scene_copy(world, world, 0, NULL, 0));
    assert_bad_argument(cvy_scene_move(world, world, 0, NULL, 0));
    assert_bad_argument(cvy_world_step(world, NAN));
    assert_bad_argument(cvy_world_step(world, -1));
    assert_int_equal(cvy_system_find(world, NULL), 0);
    const cvy_range none = cvy_list_find(NULL, 0, 1);
    assert_int_equal(none.begin, none.end);
    stage_close(stage);
}

typedef struct trespass {
    arguments good;
    const public_call *call;
    bool tried, succeeded;
} trespass;

static void try_once(cvy_batch *batch)
{
    trespass *attempt = batch->context;
    if (batch->first == 0) {
        attempt->tried = true;
        attempt->succeeded = attempt->call->succeeds(&attempt->good);
    }
}

static cvy_result from_a_system(trespass *attempt)
{
    SYSTEM(attempt->good.world, .terms = CVY_TERMS(CVY_READ(Number)), .each = try_once, .context = attempt);
    return cvy_world_step(attempt->good.world, 1);
}

static cvy_result from_an_entity_job(trespass *attempt)
{
    const cvy_entity_job_desc job = {.query = attempt->good.query, .each = try_once, .context = attempt};
    made(cvy_entity_job_start(attempt->good.world, &job));
    return cvy_world_sync(attempt->good.world);
}

static cvy_result from_iteration(trespass *attempt)
{
    return cvy_query_each(attempt->good.world, attempt->good.query, try_once, attempt);
}

static cvy_result from_an_exclusive_system(trespass *attempt)
{
    SYSTEM(attempt->good.world, .exclusive = try_once, .context = attempt);
    return cvy_world_step(attempt->good.world, 1);
}

static void expect_busy(int workers, unsigned traits, cvy_result (*place)(trespass *))
{
    for (const public_call *call = public_calls; call->name; call++) {
        if (has_traits(call, traits)) {
            trespass attempt = {.call = call};
            fixture *stage = stage_open(workers, &attempt.good);
            const cvy_result result = place(&attempt);
            assert_for(call, attempt.tried && !attempt.succeeded);
            assert_for(call, result == CVY_ERROR_BUSY);
            assert_error(stage, CVY_ERROR_BUSY, "cvy_");
            stage_close(stage);
        }
    }
}

WORLD_TEST_AT(a_host_call_fails_the_system_or_entity_job_that_makes_it, 1, 4)
{
    expect_busy(test->workers, FOR_HOST, from_a_system);
    expect_busy(test->workers, FOR_HOST, from_an_entity_job);
}

SINGLE_TEST(a_structural_change_fails_batch_iteration)
{
    expect_busy(1, CHANGES, from_iteration);
}

WORLD_TEST_AT(what_belongs_between_steps_fails_an_exclusive_system, 1, 4)
{
    expect_busy(test->workers, OUTSIDE_STEPS, from_an_exclusive_system);
}

static void destroy_own_world(cvy_batch *batch)
{
    cvy_world_destroy(batch->world);
}

WORLD_TEST(a_system_cannot_destroy_its_world)
{
    SYSTEM(world, .run = destroy_own_world);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_BUSY, "cvy_world_destroy");
}

SINGLE_TEST(binding_null_is_refused_and_keeps_the_resource)
{
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_set_resource(world, Number, {5}));
    assert_fails(test, cvy_bind_resource(world, Number, NULL), CVY_ERROR_ARGUMENT, "Number", "null");
    assert_fails(test, cvy_defer_bind_resource(commands, Number, NULL), CVY_ERROR_ARGUMENT, "Number", "null");
    assert_ok(cvy_commands_submit(world, commands));
    assert_ok(cvy_world_sync(world));
    assert_int_equal(cvy_get_resource(world, Number)->value, 5);
}

SINGLE_TEST(a_value_with_unknown_bits_is_refused)
{
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_value values[] = {{.type = CVY_TYPE(Number), .is_array = 2},
                                {.type = CVY_TYPE(Number), .reserved = 1}};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        SPAWN(world, CVY_ZERO(Number));
        assert_refused(test, cvy_spawn(world, values[i]), CVY_ERROR_ARGUMENT, "Number", "reserved");
        assert_refused(test, cvy_defer_spawn(commands, values[i]), CVY_ERROR_ARGUMENT, "Number", "reserved");
    }
}

SINGLE_TEST(an_any_of_number_out_of_range_is_refused)
{
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_WITH(Number, CVY_ANY_OF(0)))),
                   CVY_ERROR_ARGUMENT, "Number");
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_WITH(Number, CVY_ANY_OF(65536)))),
                   CVY_ERROR_ARGUMENT, "Number");
}
