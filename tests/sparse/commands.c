/* Sparse values through commands. */
#include "sparse/types.h"

WORLD_TEST(commands_on_a_sparse_type_apply_in_the_order_recorded)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 4);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set(commands, e[0], Poison, {1}));
    assert_ok(cvy_defer_add(commands, e[0], Red));
    assert_ok(cvy_defer_add(commands, e[0], Poison));
    assert_ok(cvy_defer_set(commands, e[1], Poison, {2}));
    assert_ok(cvy_defer_remove(commands, e[1], Poison));
    assert_ok(cvy_defer_add(commands, e[1], Poison));
    assert_ok(cvy_defer_add(commands, e[2], Stunned));
    assert_ok(cvy_defer_remove(commands, e[2], Stunned));
    assert_ok(cvy_defer_remove(commands, e[2], Bleed));
    assert_ok(cvy_defer_append(commands, e[3], Trail, digits, 3));
    assert_ok(cvy_defer_append(commands, e[3], Trail, digits + 3, 5));
    assert_ok(cvy_defer_set(commands, e[2], Trail, CVY_ITEMS(digits, 6)));
    assert_false(cvy_has(world, e[0], Poison));
    assert_applies(world, commands);
    assert_value(world, e[0], Poison, 1);
    assert_value(world, e[1], Poison, 0);
    assert_false(cvy_has(world, e[2], Stunned));
    assert_digits(world, e[2], Trail, 6);
    assert_digits(world, e[3], Trail, 8);
    assert_int_equal(cvy_world_skipped(world), 0);
}

WORLD_TEST(one_member_of_a_sparse_value_is_set_only_where_it_is_held)
{
    const cvy_entity holder = SPAWN(world, CVY_ZERO(Poison)), other = SPAWN(world, CVY_ZERO(Red));
    const uint64_t hash = cvy_world_hash(world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_field(commands, holder, Poison, value, 3));
    assert_ok(cvy_defer_set_field(commands, other, Poison, value, 3));
    assert_applies(world, commands);
    assert_value(world, holder, Poison, 3);
    assert_false(cvy_has(world, other, Poison));
    assert_int_equal(cvy_world_skipped(world), 1);
    assert_int_not_equal(cvy_world_hash(world), hash);
}

WORLD_TEST(a_sparse_command_on_a_destroyed_entity_is_skipped_and_its_value_destroyed)
{
    ledger_open();
    const cvy_entity plain = SPAWN(world, CVY_VALUE(Deed, {1})), lingering = SPAWN(world, CVY_ZERO(Handle));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, plain));
    assert_ok(cvy_defer_destroy(commands, lingering));
    assert_ok(cvy_defer_set(commands, plain, Deed, {2}));
    assert_ok(cvy_defer_set(commands, lingering, Deed, {3}));
    assert_applies(world, commands);
    assert_destroyed(1, 2, 3);
    assert_int_equal(cvy_world_skipped(world), 2);
}

WORLD_TEST(deferred_spawns_take_sparse_values_that_name_pending_entities)
{
    const cvy_entity parent = SPAWN(world, CVY_ZERO(Red));
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity prey = made(cvy_defer_spawn(commands, CVY_VALUE(Number, {7})));
    assert_ok(cvy_defer_spawn_many(commands, 1500, NULL, CVY_VALUE(Chase, {prey}), CVY_ZERO(Stunned)));
    made(cvy_defer_spawn_child(commands, parent, CVY_VALUE(Trail, CVY_ITEMS(digits, 9))));
    assert_ok(cvy_defer_spawn_many(commands, 2, NULL, CVY_ARRAY(Bleed, ((Bleed[]){{1}, {2}}))));
    assert_ok(cvy_defer_set(commands, prey, Poison, {3}));
    assert_applies(world, commands);

    cvy_entity found[1500];
    assert_int_equal(cvy_query_entities(world, QUERY(world, CVY_WITH(Stunned)), found, 1500), 1500);
    assert_value(world, cvy_get(world, found[1499], Chase)->target, Poison, 3);
    assert_digits(world, cvy_get_links(world, parent).first_child, Trail, 9);
    assert_int_equal(cvy_query_entities(world, QUERY(world, CVY_WITH(Bleed)), found, 2), 2);
    assert_value(world, found[1], Bleed, 2);
}

WORLD_TEST(a_whole_query_command_takes_the_holders_as_they_were_when_it_was_recorded)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 4);
    assert_ok(cvy_add(world, e[0], Stunned));
    assert_ok(cvy_add(world, e[1], Stunned));
    const cvy_query stunned = QUERY(world, CVY_WITH(Stunned));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_all(commands, stunned, Trail, CVY_ITEMS(digits, 9)));
    assert_ok(cvy_defer_add_all(commands, stunned, Poison));
    assert_ok(cvy_defer_remove_all(commands, stunned, Stunned));
    assert_ok(cvy_defer_destroy_all(commands, QUERY(world, CVY_WITHOUT(Stunned))));
    assert_ok(cvy_destroy(world, e[1]));
    assert_ok(cvy_add(world, e[2], Stunned));
    assert_applies(world, commands);
    assert_rows(world, QUERY(world, CVY_WITH(Poison), CVY_WITHOUT(Stunned)), e[0]);
    assert_digits(world, e[0], Trail, 9);
    assert_int_equal(cvy_world_count(world), 1);
    assert_int_equal(cvy_world_skipped(world), 3);
}

static void destroy_rows(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_destroy(batch->commands, batch->entities[i]);
    }
}

WORLD_TEST(a_parallel_merge_destroys_sparse_values_on_the_driver_in_replay_order)
{
    enum {
        COUNT = 20000
    };
    ledger_open();
    const cvy_entity *e = SPAWN_NUMBERED(world, COUNT);
    for (int i = COUNT; i-- > 0;) {
        assert_ok(cvy_set(world, e[i], Deed, {i + 1}));
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = destroy_rows);
    assert_ok(cvy_world_start(world, 1));
    assert_ok(cvy_world_wait(world));
    assert_int_equal(ledger.destroys, COUNT);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(ledger.order[i], i + 1);
    }
}

static void infect(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const int roll = (number[i].value + (int)batch->frame * 5) % 17;
        if (roll == 0) {
            cvy_defer_set(batch->commands, batch->entities[i], Poison, {3});
        } else if (roll == 1 && !cvy_has(batch->world, batch->entities[i], Stunned)) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_COPY(Number, &number[i]), CVY_ZERO(Stunned));
        } else if (roll == 2) {
            cvy_defer_add(batch->commands, batch->entities[i], Red);
            cvy_defer_append(batch->commands, batch->entities[i], Trail, digits, 3);
        }
    }
}

static void fester(cvy_batch *batch)
{
    cvy_write(batch, Number)->value += (int)batch->first;
    if (!--cvy_write(batch, Poison)->value) {
        cvy_defer_remove(batch->commands, batch->entities[0], Poison);
        cvy_defer_remove(batch->commands, batch->entities[0], Stunned);
    }
}

static uint64_t hash_of_an_epidemic(cvy_world *world, uint64_t chaos)
{
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = infect, .grain = 100);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Poison), CVY_WRITE(Number)), .each = fester);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Stunned)), .each = increment_numbers);
    assert_ok(cvy_world_set_chaos(world, chaos));
    for (int frame = 0; frame < 8; frame++) {
        assert_steps(world);
    }
    assert_true(MATCHES(world, CVY_WITH(Poison), CVY_WITH(Trail)) > 0);
    return cvy_world_hash(world);
}

WORLD_TEST(systems_that_command_sparse_types_give_one_hash_at_any_worker_count_and_in_chaos)
{
    fixture *alone = fixture_open(1);
    assert_int_equal(hash_of_an_epidemic(world, 11), hash_of_an_epidemic(alone->world, 0));
    fixture_close(alone);
}
