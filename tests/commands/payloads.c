/* Payloads that own things. The ledger itself checks the thread, and that no hook runs twice. */
#include "support/ledger.h"
#include "support/scene.h"

WORLD_TEST(a_payload_that_is_overwritten_removed_or_skipped_is_destroyed_once)
{
    ledger_open();
    const cvy_entity e = SPAWN(world, CVY_VALUE(Unique, {1}));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set(commands, e, Unique, {2}));
    assert_ok(cvy_defer_set(commands, e, Unique, {3}));
    assert_ok(cvy_defer_remove(commands, e, Unique));
    assert_ok(cvy_defer_set(commands, e, Unique, {4}));
    assert_ok(cvy_defer_destroy(commands, e));
    assert_ok(cvy_defer_set(commands, e, Unique, {5}));
    assert_ok(cvy_defer_destroy(commands, cvy_defer_spawn(commands, CVY_VALUE(Unique, {6}))));
    made(cvy_defer_spawn(commands, CVY_VALUE(Unique, {7})));
    assert_int_equal(ledger.destroys, 0);
    assert_applies(world, commands);
    assert_destroyed(1, 2, 3, 4, 5, 6);
    cvy_commands_destroy(commands);
    fixture_destroy_world(test);
    assert_destroyed(1, 2, 3, 4, 5, 6, 7);
}

static cvy_commands *record_every_payload(cvy_world *world)
{
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set(commands, SPAWN(world, CVY_ZERO(Red)), Owner, {1}));
    made(cvy_defer_spawn(commands, CVY_VALUE(Owner, {2}), CVY_VALUE(Path, CVY_ITEMS((int[9]){0}, 9))));
    assert_ok(cvy_defer_spawn_many(commands, 2, NULL, CVY_ARRAY(Owner, ((Owner[]){{3}, {4}}))));
    assert_ok(cvy_defer_spawn_many(commands, 3, NULL, CVY_VALUE(Owner, {5})));
    assert_ok(cvy_defer_set_all(commands, QUERY(world, CVY_WITH(Red)), Owner, {6}));
    assert_ok(cvy_defer_set_all(commands, QUERY(world, CVY_WITH(Blue)), Owner, {7}));
    assert_ok(cvy_defer_set_resource(commands, Owner, {8}));
    return commands;
}

SINGLE_TEST(a_discarded_buffer_destroys_its_payloads)
{
    ledger_open();
    cvy_commands_destroy(record_every_payload(world));
    cvy_commands_destroy(NULL);
    assert_destroyed(1, 2, 3, 4, 5, 6, 7, 8);
    assert_steps(world);
    assert_int_equal(cvy_world_count(world), 1);
}

SINGLE_TEST(a_world_destroys_every_payload_however_far_it_got)
{
    for (int stage = 0; stage < 3; stage++) {
        ledger_open();
        fixture *other = fixture_open(2);
        cvy_commands *commands = record_every_payload(other->world);
        assert_ok(stage > 0 ? cvy_commands_submit(other->world, commands) : CVY_OK);
        assert_ok(stage > 1 ? cvy_world_sync(other->world) : CVY_OK);
        fixture_close(other);
        assert_int_equal(ledger.destroys, 8 + ledger.copies);
    }
}

static void give_and_take(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity e = batch->entities[i];
        cvy_defer_set(batch->commands, e, Owner, {2 * number[i].value + 1});
        cvy_defer_add(batch->commands, e, Red);
        cvy_defer_set(batch->commands, e, Owner, {2 * number[i].value + 2});
        if (number[i].value % 2) {
            cvy_defer_destroy(batch->commands, e);
        } else {
            cvy_defer_remove(batch->commands, e, Owner);
        }
    }
}

WORLD_TEST(hooks_run_on_the_stepping_thread_in_replay_order)
{
    ledger_open();
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = give_and_take, .grain = 50);
    assert_ok(cvy_world_start(world, 1));
    assert_ok(cvy_world_wait(world));
    assert_int_equal(ledger.destroys, 2 * MANY);
    for (int i = 0; i < 2 * MANY; i++) {
        assert_int_equal(ledger.order[i], i + 1);
    }
}

WORLD_TEST(plain_commands_destroy_owners_in_replay_order)
{
    ledger_open();
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    cvy_commands *commands = cvy_commands_create(world);
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_set(world, e[i], Owner, {i + 1}));
        assert_ok(i % 2 ? cvy_defer_add(commands, e[i], Red) : CVY_OK);
    }
    for (int i = MANY; i-- > 0;) {
        assert_ok(cvy_defer_destroy(commands, e[i]));
    }
    assert_applies(world, commands);
    for (int i = 0; i < MANY; i++) {
        assert_int_equal(ledger.order[i], MANY - i);
    }
}

WORLD_TEST(a_command_that_cannot_copy_leaks_nothing)
{
    ledger_open();
    const cvy_entity e = SPAWN(world, CVY_VALUE(Unique, {1}));
    cvy_commands *commands = cvy_commands_create(world);
    cvy_entity pending;
    assert_ok(cvy_defer_instantiate(commands, e, 1, &pending));
    assert_ok(cvy_defer_set(commands, pending, Unique, {2}));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_TYPE, "Unique");
    assert_int_equal(cvy_world_count(world), 1);
    assert_destroyed(2);
}

static size_t count_save(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)value, (void)bytes, (void)capacity;
    atomic_fetch_add((atomic_size_t *)context, 1);
    return 0;
}

static bool load_nothing(void *value, const void *bytes, size_t size, void *context)
{
    (void)value, (void)bytes, (void)context;
    return size == 0;
}

SINGLE_TEST(a_plain_command_brings_its_hooks_to_a_type_that_was_only_read)
{
    atomic_size_t by_reader = 0;
    atomic_size_t by_writer = 0;
    cvy_type reader = *CVY_TYPE(Number);
    reader.save = count_save;
    reader.load = load_nothing;
    reader.context = &by_reader;
    cvy_type writer = reader;
    writer.context = &by_writer;
    QUERY(world, {.type = &reader, .access = CVY_ACCESS_READ});
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_add_type(commands, SPAWN(world, CVY_ZERO(Red)), &writer));
    assert_applies(world, commands);
    assert_int_not_equal(cvy_world_save_memory(world, NULL, 0), 0);
    assert_int_equal(take(&by_reader), 0);
    assert_int_not_equal(take(&by_writer), 0);
    fixture_destroy_world(test);
}
