/* Fails the first, the second, and so on to the last allocation of everything that a world does. */
#include "faults/sweep.h"

static uint64_t create_world(trial *attempt)
{
    fixture test = {0};
    counting_allocator_init(&test.memory);
    starve(attempt, &test);
    test.world = cvy_world_create(&(cvy_world_desc){.workers = attempt->workers,
                                                    .allocator = &test.memory.allocator,
                                                    .on_error = error_log_record,
                                                    .error_context = &test.errors});
    relent(attempt, &test, test.world);
    cvy_world_destroy(test.world);
    assert_int_equal(test.memory.live_blocks, 0);
    return 0;
}

WORLD_TEST(a_world_that_cannot_be_made_leaves_nothing_behind)
{
    assert_true(sweep((trial){.workers = test->workers}, create_world) > 10);
}

static uint64_t call_and_retry(trial *attempt)
{
    const public_call *call = attempt->call;
    arguments good;
    fixture *test = stage_open(attempt->workers, &good);
    const uint64_t before = cvy_world_hash(good.world);
    starve(attempt, test);
    const bool succeeded = call->succeeds(&good);
    relent(attempt, test, succeeded);
    if (!succeeded) {
        assert_for(call, has_traits(call, RUNS) || cvy_world_hash(good.world) == before);
        assert_for(call, call->succeeds(&good));
    }
    assert_applies(good.world, good.commands);
    assert_steps(good.world);
    const uint64_t hash = has_traits(call, RUNS) ? 0 : cvy_world_hash(good.world);
    stage_close(test);
    return hash;
}

WORLD_TEST_AT(a_call_without_memory_changes_nothing_and_can_be_repeated, 2)
{
    size_t refused = 0;
    for (const public_call *call = public_calls; call->name; call++) {
        refused += sweep((trial){.call = call, .workers = test->workers}, call_and_retry);
    }
    assert_true(refused > 200);
}

static void add_numbers(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        *(uint64_t *)batch->context += (uint64_t)number[i].value;
    }
}

/* Sums up who has what, but not ids or row order: those depend on where a merge was cut. */
static uint64_t digest(const arguments *good)
{
    cvy_world *world = good->world;
    uint64_t sum = 0;
    assert_ok(cvy_query_each(world, good->query, add_numbers, &sum));
    const size_t counts[] = {cvy_world_count(world),
                             (size_t)cvy_world_skipped(world),
                             MATCHES(world, CVY_WITH(Heat)),
                             MATCHES(world, CVY_WITH(Path)),
                             MATCHES(world, CVY_WITH(Switch)),
                             MATCHES(world, CVY_WITH(cvy_prefab)),
                             MATCHES(world, CVY_WITH(cvy_destroyed)),
                             cvy_get_resource(world, Heat) != NULL};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        sum = sum * 10007 + counts[i];
    }
    return sum;
}

/* Merges the trial's command, or else all of them, between others that use a pending entity. */
static uint64_t merge_twice(trial *attempt)
{
    arguments good;
    fixture *test = stage_open(attempt->workers, &good);
    const cvy_entity pending = made(cvy_defer_spawn(good.commands, CVY_VALUE(Mass, {11})));
    for (const public_call *call = public_calls; call->name; call++) {
        if (attempt->call ? call == attempt->call : has_traits(call, RECORDS)) {
            assert_for(call, call->succeeds(&good));
        }
    }
    assert_ok(cvy_defer_set(good.commands, good.prefab, Aim, {pending}));
    assert_ok(cvy_commands_submit(good.world, good.commands));

    starve(attempt, test);
    relent(attempt, test, cvy_world_sync(good.world) == CVY_OK);
    assert_ok(cvy_world_sync(good.world));
    assert_non_null(cvy_get(good.world, good.prefab, Aim));
    assert_value(good.world, cvy_get(good.world, good.prefab, Aim)->target, Mass, 11);
    const uint64_t outcome = digest(&good);
    stage_close(test);
    return outcome;
}

WORLD_TEST_AT(a_merge_without_memory_keeps_its_commands_for_the_next, 2)
{
    for (const public_call *call = public_calls; call->name; call++) {
        if (has_traits(call, RECORDS)) {
            assert_for(call, sweep((trial){.call = call, .workers = test->workers}, merge_twice) > 0);
        }
    }
    assert_true(sweep((trial){.workers = test->workers}, merge_twice) > 0);
}

static void add_heat(void *total, const void *part, void *context)
{
    (void)context;
    ((Heat *)total)->value += ((const Heat *)part)->value;
}

/* The context counts the spawns that were accepted. */
static void spawn_some(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (cvy_defer_spawn(batch->commands, CVY_ZERO(Blue))) {
            atomic_fetch_add_explicit((atomic_size_t *)batch->context, 1, memory_order_relaxed);
        }
    }
}

static void use_everything(cvy_batch *batch)
{
    spawn_some(batch);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_add(batch->commands, batch->entities[i], Lit);
        cvy_send(batch, Aim, {batch->entities[i]});
        cvy_collect_by_key(batch, Mass, i % 7, {1});
    }
    cvy_reduce(batch, Heat, add_heat, {1});
    cvy_scratch(batch, int, 50000);
    Path *path = cvy_write(batch, Path);
    if (path) {
        cvy_buffer_resize(batch, Path, path, 100);
    }
}

static void fan_out(cvy_batch *batch)
{
    cvy_receive(batch, Aim, &(size_t){0});
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = spawn_some, .count = 2000, .grain = 100});
}

static uint64_t step_twice(trial *attempt)
{
    arguments good;
    fixture *test = stage_open(attempt->workers, &good);
    cvy_world *world = good.world;
    atomic_size_t spawns = 0;
    SYSTEM(world, .each = use_everything, .context = &spawns, .grain = 200, .group = good.group,
           .terms = CVY_TERMS(CVY_READ(Number), CVY_WRITE(Path, CVY_OPTIONAL), CVY_SEND(Aim),
                              CVY_COLLECT_BY_KEY(Mass), CVY_REDUCE(Heat)));
    SYSTEM(world, .run = fan_out, .context = &spawns, .terms = CVY_TERMS(CVY_RECEIVE(Aim)));
    SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_READ(Switch, CVY_CHANGED), CVY_PARENT(Number)));

    starve(attempt, test);
    relent(attempt, test, cvy_world_step(world, 1) == CVY_OK);
    assert_steps(world);
    assert_int_equal(MATCHES(world, CVY_WITH(Blue)), spawns);
    stage_close(test);
    return 0;
}

static void weigh_branch(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        const Mass *parent = cvy_read_parent(batch, i, Mass);
        mass[i].value = 1 + (parent ? parent->value : 0);
    }
}

/* The chain's top is not matched, and the second step has changes to catch up with. */
static uint64_t step_a_changing_chain(trial *attempt)
{
    enum {
        LINKS = 40
    };
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    cvy_entity chain[LINKS] = {SPAWN(world, CVY_ZERO(Heat))};
    for (size_t i = 1; i < LINKS; i++) {
        chain[i] = SPAWN(world, CVY_ZERO(Mass));
        assert_ok(cvy_set_parent(world, chain[i], chain[i - 1]));
    }
    SYSTEM(world, .each = weigh_branch, .terms = CVY_TERMS(CVY_WRITE(Mass, CVY_CHANGED), CVY_PARENT(Mass)));

    starve(attempt, test);
    relent(attempt, test,
           !cvy_world_step(world, 1) && !cvy_set_parent(world, chain[LINKS / 2], 0) &&
               !cvy_world_step(world, 1));
    assert_ok(cvy_set_parent(world, chain[LINKS / 2], 0));
    assert_steps(world);
    assert_value(world, chain[LINKS / 2 - 1], Mass, LINKS / 2 - 1);
    assert_value(world, chain[LINKS - 1], Mass, LINKS / 2);
    fixture_close(test);
    return 0;
}

SINGLE_TEST(a_hierarchy_is_right_again_after_a_step_without_memory)
{
    assert_true(sweep((trial){.workers = 1}, step_a_changing_chain) > 10);
}

WORLD_TEST_AT(a_step_without_memory_says_so_and_loses_no_accepted_command, 1, 4)
{
    assert_true(sweep((trial){.workers = test->workers}, step_twice) > 20);
}
