/* Fails each allocation that sparse types and local state make. */
#include "faults/sweep.h"

#include "sparse/types.h"

enum {
    CROWD = 520,   /* its ids span two pages of a set */
    OWN_VALUES = 3 /* with hooks, that the stage gives to the world */
};

static const cvy_type *const held_types[] = {CVY_TYPE(Poison), CVY_TYPE(Trail),    CVY_TYPE(Stunned),
                                             CVY_TYPE(Loan),   CVY_TYPE(Selected), CVY_TYPE(Sparks)};

/* Another world, from which scenes and files come. */
static fixture *source;

static cvy_entity spawn_family(cvy_world *world, int loan)
{
    const cvy_entity root = SPAWN(world, CVY_VALUE(Poison, {1}), CVY_VALUE(Trail, CVY_ITEMS(digits, 9)),
                                  CVY_VALUE(Path, CVY_ITEMS(digits, 9)));
    made(cvy_spawn_child(world, root, CVY_VALUE(Loan, {loan}), CVY_VALUE(Trail, CVY_ITEMS(digits, 8)),
                         CVY_VALUE(Chase, {root})));
    return root;
}

/* Every set is full, and the snapshot has holders on a page that the world has given back. */
static fixture *open_stage(int workers, arguments *good)
{
    ledger_open();
    source = fixture_open(1);
    spawn_family(source->world, 1);
    SPAWN_NUMBERED(source->world, CROWD, CVY_TYPE(Stunned));

    fixture *test = fixture_open(workers);
    cvy_world *world = test->world;
    *good = (arguments){.world = world,
                        .commands = cvy_commands_create(world),
                        .prefab = spawn_family(world, 2),
                        .entity = SPAWN_NUMBERED(world, CROWD)[CROWD - 1],
                        .query = QUERY(world, CVY_WITH(Number)),
                        .spare_query = QUERY(world, CVY_WITH(Poison))};
    assert_ok(cvy_set(world, good->entity, Loan, {3}));
    good->snapshot = snapshot_of(world);
    assert_ok(cvy_remove(world, good->entity, Loan));
    assert_ok(cvy_append(world, good->prefab, Trail, digits, 1));
    assert_ok(cvy_world_trim(world));
    return test;
}

static void close_stage(fixture *test)
{
    fixture_close(test);
    fixture_close(source);
    assert_int_equal(ledger.destroys, OWN_VALUES + ledger.copies);
}

/* The hashes of both worlds, and who has what, since the hash leaves out local types. */
static uint64_t digest(cvy_world *world)
{
    uint64_t sum = cvy_world_hash(world) + 3 * cvy_world_hash(source->world);
    for (size_t i = 0; i < COUNT_OF(held_types); i++) {
        sum = sum * 10007 + MATCHES(world, {held_types[i], CVY_ACCESS_WITH, 0, 0});
    }
    return sum;
}

#define WORLD given->world
#define COMMANDS given->commands
#define VALUES                                                                                               \
    CVY_ZERO(Stunned), CVY_VALUE(Trail, CVY_ITEMS(digits, 9)), CVY_VALUE(Path, CVY_ITEMS(digits, 9)),        \
        CVY_COPY(Poison, cvy_get(WORLD, given->prefab, Poison))
#define WITH_PART                                                                                            \
    &(cvy_spawn_desc)                                                                                        \
    {                                                                                                        \
        .prefab = given->prefab, .parts = (cvy_entity[]){cvy_get_links(WORLD, given->prefab).first_child},   \
        .part_count = 1                                                                                      \
    }

/* clang-format off */
#define CALLS(X) \
    X(add_a_new_type, 0, !cvy_add(WORLD, given->entity, Stunned)) \
    X(add_the_first_local_type, 0, !cvy_add(WORLD, given->entity, Selected)) \
    X(set_a_value, 0, !cvy_set(WORLD, given->entity, Poison, {1})) \
    X(set_a_buffer, 0, !cvy_set(WORLD, given->entity, Trail, CVY_ITEMS(digits, 9))) \
    X(append_to_a_new_buffer, 0, !cvy_append(WORLD, given->entity, Sparks, digits, 9)) \
    X(append_to_a_full_buffer, 0, !cvy_append(WORLD, given->prefab, Trail, digits, 9)) \
    X(add_to_all, 0, !cvy_add_all(WORLD, given->query, Selected)) \
    X(set_on_all, 0, !cvy_set_all(WORLD, given->query, Trail, CVY_ITEMS(digits, 2))) \
    X(set_on_holders, 0, !cvy_set_all(WORLD, given->spare_query, Sparks, CVY_ITEMS(digits, 9))) \
    X(remove_from_holders, 0, !cvy_remove_all(WORLD, given->spare_query, Poison)) \
    X(destroy_holders, 0, !cvy_destroy_all(WORLD, given->spare_query)) \
    X(spawn_three, 0, !cvy_spawn_many(WORLD, 3, NULL, VALUES, CVY_ZERO(Selected))) \
    X(spawn_a_crowd, 0, !cvy_spawn_many(WORLD, 2 * CROWD, NULL, CVY_ZERO(Poison), CVY_ZERO(Selected))) \
    X(spawn_a_child, 0, cvy_spawn_child(WORLD, given->entity, VALUES)) \
    X(instantiate_two, 0, !cvy_instantiate(WORLD, given->prefab, 2, NULL)) \
    X(instantiate_with_parts, 0, cvy_spawn_with(WORLD, WITH_PART)) \
    X(copy_a_scene, 0, !cvy_scene_copy(WORLD, source->world, 0, NULL, 0)) \
    X(move_a_scene, 0, !cvy_scene_move(WORLD, source->world, 0, NULL, 0)) \
    X(take_a_snapshot, 0, !cvy_snapshot_take(WORLD, given->snapshot)) \
    X(restore_a_snapshot, 0, !cvy_snapshot_restore(WORLD, given->snapshot)) \
    X(iterate_over_holders, 0, !cvy_query_each(WORLD, given->spare_query, do_nothing, NULL)) \
    X(make_a_local_system, 0, cvy_system_create(WORLD, &(cvy_system_desc){.local = true, .each = do_nothing, \
        .terms = CVY_TERMS(CVY_WRITE(Glow), CVY_LOOKUP(Poison), CVY_RECEIVE(Heat), CVY_RECEIVE(Glow))})) \
    X(defer_a_set, RECORDS, !cvy_defer_set(COMMANDS, given->entity, Trail, CVY_ITEMS(digits, 9))) \
    X(defer_a_local_append, RECORDS, !cvy_defer_append(COMMANDS, given->entity, Sparks, digits, 9)) \
    X(defer_an_add_to_all, RECORDS, !cvy_defer_add_all(COMMANDS, given->query, Selected)) \
    X(defer_a_set_on_holders, RECORDS, !cvy_defer_set_all(COMMANDS, given->spare_query, Bleed, {1})) \
    X(defer_spawns, RECORDS, !cvy_defer_spawn_many(COMMANDS, 3, NULL, VALUES)) \
    X(defer_an_instance, RECORDS, cvy_defer_spawn_with(COMMANDS, WITH_PART))

#define DEFINE(name, traits, succeeds) static bool name(const arguments *given) { return succeeds; }
#define LIST(name, traits, succeeds) {#name, traits, name},
CALLS(DEFINE)
static const public_call sparse_calls[] = {CALLS(LIST)};
/* clang-format on */

static uint64_t call_and_retry(trial *attempt)
{
    const public_call *call = attempt->call;
    arguments good;
    fixture *test = open_stage(attempt->workers, &good);
    const uint64_t hash = cvy_world_hash(good.world), their_hash = cvy_world_hash(source->world);
    starve(attempt, test);
    const bool succeeded = call->succeeds(&good);
    relent(attempt, test, succeeded);
    if (!succeeded) {
        assert_for(call, cvy_world_hash(good.world) == hash && cvy_world_hash(source->world) == their_hash);
        assert_for(call,
                   !MATCHES(good.world, CVY_WITH(Selected, CVY_ANY_OF(1)), CVY_WITH(Sparks, CVY_ANY_OF(1))));
        assert_for(call, call->succeeds(&good));
    }
    assert_applies(good.world, good.commands);
    assert_steps(good.world);
    const uint64_t outcome = digest(good.world);
    close_stage(test);
    return outcome;
}

WORLD_TEST_AT(a_sparse_call_without_memory_changes_nothing_and_can_be_repeated, 2)
{
    for (const public_call *call = sparse_calls; call < sparse_calls + COUNT_OF(sparse_calls); call++) {
        assert_for(call, sweep((trial){.call = call, .workers = test->workers}, call_and_retry) > 0);
    }
}

static uint64_t merge_twice(trial *attempt)
{
    arguments good;
    fixture *test = open_stage(attempt->workers, &good);
    for (const public_call *call = sparse_calls; call < sparse_calls + COUNT_OF(sparse_calls); call++) {
        assert_for(call, !has_traits(call, RECORDS) || call->succeeds(&good));
    }
    assert_ok(cvy_commands_submit(good.world, good.commands));
    starve(attempt, test);
    relent(attempt, test, cvy_world_sync(good.world) == CVY_OK);
    assert_ok(cvy_world_sync(good.world));
    assert_digits(good.world, good.entity, Sparks, 9);
    const uint64_t outcome = digest(good.world);
    close_stage(test);
    return outcome;
}

WORLD_TEST_AT(a_merge_without_memory_keeps_its_sparse_and_local_commands_for_the_next, 2)
{
    assert_true(sweep((trial){.workers = test->workers}, merge_twice) > 20);
}

static uint64_t load_and_retry(trial *attempt)
{
    arguments good;
    fixture *test = open_stage(attempt->workers, &good);
    assert_ok(cvy_remove_all(source->world, QUERY(source->world, CVY_WITH(Loan)), Loan));
    SPAWN_NUMBERED(source->world, 2 * CROWD);
    assert_ok(cvy_add(good.world, good.entity, Selected));
    const uint64_t before = digest(good.world);
    starve(attempt, test);
    const bool succeeded = !save_and_load(source->world, good.world, NULL);
    relent(attempt, test, succeeded);
    if (!succeeded) {
        assert_int_equal(digest(good.world), before);
        assert_ok(save_and_load(source->world, good.world, NULL));
    }
    const uint64_t outcome = digest(good.world);
    close_stage(test);
    return outcome;
}

WORLD_TEST_AT(a_load_without_memory_keeps_sparse_and_local_values, 2)
{
    assert_true(sweep((trial){.workers = test->workers}, load_and_retry) > 20);
}

static uint64_t trim_once(trial *attempt)
{
    arguments good;
    fixture *test = open_stage(attempt->workers, &good);
    assert_ok(cvy_add_all(good.world, good.query, Trail));
    assert_ok(cvy_remove_all(good.world, good.query, Trail));
    cvy_modify(good.world, good.prefab, Trail)->count = 6;
    starve(attempt, test);
    relent(attempt, test, cvy_world_trim(good.world) == CVY_OK);
    const uint64_t outcome = digest(good.world);
    close_stage(test);
    return outcome;
}

WORLD_TEST_AT(a_trim_without_memory_loses_no_sparse_value, 2)
{
    assert_true(sweep((trial){.workers = test->workers}, trim_once) > 0);
}

static void send_heat(cvy_batch *batch)
{
    cvy_send(batch, Heat, {1});
}

static void count_heat(cvy_batch *batch)
{
    size_t count = 0;
    cvy_receive(batch, Heat, &count);
    *(size_t *)batch->context += count;
}

static uint64_t send_and_retry(trial *attempt)
{
    arguments good;
    fixture *test = open_stage(attempt->workers, &good);
    size_t heard[2] = {0};
    for (int local = 0; local < 2; local++) {
        SYSTEM(good.world, .local = local, .terms = CVY_TERMS(CVY_RECEIVE(Heat)), .run = count_heat,
               .context = &heard[local]);
    }
    starve(attempt, test);
    const bool succeeded = !cvy_world_send(good.world, Heat, {1});
    relent(attempt, test, succeeded);
    assert_ok(succeeded ? CVY_OK : cvy_world_send(good.world, Heat, {1}));
    assert_steps(good.world);
    assert_true(heard[0] == 1 && heard[1] == 1);
    close_stage(test);
    return 0;
}

WORLD_TEST_AT(an_event_that_cannot_reach_local_systems_reaches_nobody, 2)
{
    assert_true(sweep((trial){.workers = test->workers}, send_and_retry) > 4);
}

static void select_rows(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_add(batch->commands, batch->entities[i], Selected);
    }
}

static uint64_t step_a_client(trial *attempt)
{
    arguments good;
    fixture *test = open_stage(attempt->workers, &good);
    cvy_world *world = good.world;
    size_t heard = 0;
    SYSTEM(world, .name = "send", .terms = CVY_TERMS(CVY_SEND(Heat), CVY_READ(Poison)), .each = send_heat);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Trail, CVY_OPTIONAL)), .each = do_nothing);
    SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_WITH(Trail)), .each = select_rows,
           .before = CVY_NAMES("send"));
    SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_RECEIVE(Heat)), .run = count_heat, .context = &heard);
    starve(attempt, test);
    const bool succeeded = cvy_world_step(world, 1) == CVY_OK;
    relent(attempt, test, succeeded);
    assert_steps(world);
    assert_in_range(heard, succeeded ? 2 : 1, 2);
    const uint64_t outcome = digest(world);
    close_stage(test);
    return outcome;
}

WORLD_TEST_AT(a_clients_step_without_memory_says_so_and_the_next_is_whole, 1, 4)
{
    assert_true(sweep((trial){.workers = test->workers}, step_a_client) > 20);
}
