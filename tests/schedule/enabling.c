/* Enabling systems and groups by command, in the middle of a step too. */
#include "support/scene.h"

/* What a system that runs `give_order` records: in one tick, it enables or disables another. */
typedef struct order {
    cvy_system system;
    bool on;
    uint64_t tick;
} order;

static void give_order(cvy_batch *batch)
{
    const order *given = batch->context;
    if (batch->tick == given->tick) {
        CHECK(!cvy_defer_system_enable(batch->commands, given->system, given->on));
    }
}

static void enable_by_command(cvy_world *world, cvy_system system, bool on)
{
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_system_enable(commands, system, on));
    assert_applies(world, commands);
    cvy_commands_destroy(commands);
}

static size_t calls_in_a_step(cvy_world *world, atomic_size_t *calls)
{
    assert_steps(world);
    return take(calls);
}

WORLD_TEST(a_command_takes_effect_from_its_sync_point_in_a_step_or_a_started_step)
{
    atomic_size_t early = 0;
    atomic_size_t late = 0;
    order orders[4];
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        SYSTEM(world, .run = give_order, .context = &orders[i]);
    }
    const cvy_system beside = SYSTEM(world, .run = count_calls, .context = &early);
    SYSTEM(world, .group = CVY_PRESENTATION, .pinned = true, .run = count_calls, .context = &late);
    for (uint64_t frame = 0; frame < 4; frame++) {
        const bool on = frame % 2;
        orders[0] = (order){beside, on, frame};
        orders[1] = orders[2] = (order){CVY_PRESENTATION, !on, frame};
        orders[3] = (order){CVY_PRESENTATION, on, frame};
        if (frame < 2) {
            assert_steps(world);
        } else {
            assert_ok(cvy_world_start(world, 1));
            assert_ok(cvy_world_wait(world));
        }
        assert_int_equal(take(&early), !on);
        assert_int_equal(take(&late), on);
    }
}

WORLD_TEST(a_chained_system_stops_and_starts_between_fixed_steps)
{
    const cvy_entity last = SPAWN_NUMBERED(world, MANY)[MANY - 1];
    const cvy_group fixed = GROUP(world, .fixed_dt = 0.125F);
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Number));
    SYSTEM(world, .group = fixed, .terms = terms, .each = increment_numbers);
    const cvy_system second = SYSTEM(world, .group = fixed, .terms = terms, .each = increment_numbers);
    SYSTEM(world, .group = fixed, .run = give_order, .context = &(order){second, false, 1});
    SYSTEM(world, .group = fixed, .run = give_order, .context = &(order){second, true, 4});
    assert_steps(world);
    assert_value(world, last, Number, MANY - 1 + 8 + 5);
}

typedef struct tick_log {
    size_t count;
    uint64_t ticks[16];
} tick_log;

static void log_tick(cvy_batch *batch)
{
    tick_log *log = batch->context;
    log->ticks[log->count++] = batch->tick;
}

WORLD_TEST(a_fixed_step_group_stops_between_steps_and_starts_only_with_a_whole_one)
{
    tick_log first = {0};
    tick_log second = {0};
    order resume = {0, true, 1};
    SYSTEM(world, .run = give_order, .context = &resume);
    const cvy_group fixed = resume.system = GROUP(world, .fixed_dt = 0.25F);
    const cvy_group inner = GROUP(world, .group = fixed, .sync = true);
    SYSTEM(world, .group = inner, .run = log_tick, .context = &first);
    SYSTEM(world, .group = fixed, .run = log_tick, .context = &second);
    SYSTEM(world, .group = fixed, .run = give_order, .context = &(order){fixed, false, 1});
    const size_t steps_so_far[] = {2, 2, 6};
    for (size_t frame = 0; frame < COUNT_OF(steps_so_far); frame++) {
        assert_steps(world);
        assert_int_equal(first.count, steps_so_far[frame]);
        assert_int_equal(second.count, steps_so_far[frame]);
        assert_ok(cvy_world_validate(world));
    }
    for (size_t i = 0; i < second.count; i++) {
        assert_true(first.ticks[i] == i && second.ticks[i] == i);
    }
}

static void note(char *text, char letter)
{
    text[strlen(text)] = letter;
}

static void note_run(cvy_batch *batch)
{
    note(batch->state, 'r');
}

static void note_start(cvy_world *world, void *state, void *context)
{
    (void)world;
    (void)context;
    note(state, '(');
}

static void note_stop(cvy_world *world, void *state, void *context)
{
    (void)world;
    (void)context;
    note(state, ')');
}

WORLD_TEST(start_and_stop_hooks_follow_commands_within_one_frame)
{
    const cvy_group fixed = GROUP(world, .fixed_dt = 0.125F);
    const cvy_system hooked = SYSTEM(world, .group = fixed, .run = note_run, .start = note_start,
                                     .stop = note_stop, .state_size = 32);
    SYSTEM(world, .group = fixed, .run = give_order, .context = &(order){hooked, false, 1});
    SYSTEM(world, .group = fixed, .run = give_order, .context = &(order){hooked, true, 4});
    assert_steps(world);
    assert_string_equal(cvy_system_state(world, hooked), "(rr)(rrr");
}

static void disable_and_sync(cvy_world *world, void *state, void *context)
{
    (void)state;
    cvy_commands *commands = cvy_commands_create(world);
    CHECK(!cvy_defer_system_enable(commands, *(const cvy_system *)context, false));
    CHECK(!cvy_commands_submit(world, commands) && !cvy_world_sync(world));
}

WORLD_TEST(a_system_that_a_later_hook_disables_does_not_run)
{
    cvy_system hooked = SYSTEM(world, .run = note_run, .start = note_start, .stop = note_stop,
                               .state_size = 32, .pinned = true);
    SYSTEM(world, .run = do_nothing, .start = disable_and_sync, .context = &hooked);
    assert_steps(world);
    assert_steps(world);
    assert_string_equal(cvy_system_state(world, hooked), "()");
}

typedef struct saved_world {
    size_t size;
    char bytes[4096];
} saved_world;

static saved_world save(cvy_world *world)
{
    saved_world saved = {0};
    saved.size = cvy_world_save_memory(world, saved.bytes, sizeof saved.bytes);
    assert_in_range(saved.size, 1, sizeof saved.bytes);
    return saved;
}

static void load(cvy_world *world, const saved_world *saved)
{
    assert_ok(cvy_world_load_memory(world, saved->bytes, saved->size, NULL));
}

WORLD_TEST(a_save_keeps_what_a_command_set_and_not_what_the_host_set)
{
    atomic_size_t calls = 0;
    const cvy_group group = GROUP(world, .name = "group");
    SYSTEM(world, .group = group, .terms = CVY_TERMS(CVY_RECEIVE(Aim)), .run = count_calls,
           .context = &calls);
    const saved_world untouched = save(world);
    enable_by_command(world, group, false);
    const saved_world off = save(world);
    enable_by_command(world, group, true);
    const saved_world on = save(world);
    assert_int_equal(off.size, untouched.size + sizeof(uint32_t));

    for (int host_enables = 0; host_enables < 2; host_enables++) {
        assert_ok(cvy_system_enable(world, group, host_enables));
        assert_int_equal(save(world).size, untouched.size);
        load(world, &on);
        assert_int_equal(calls_in_a_step(world, &calls), 1);
        load(world, &untouched);
        assert_int_equal(calls_in_a_step(world, &calls), host_enables);
        load(world, &off);
        const saved_world again = save(world);
        assert_memory_equal(&again, &off, sizeof off);
        assert_int_equal(calls_in_a_step(world, &calls), 0);
        load(world, &untouched);
        assert_int_equal(calls_in_a_step(world, &calls), host_enables);
    }
}

WORLD_TEST(a_snapshot_keeps_who_enabled_a_system)
{
    atomic_size_t calls = 0;
    const cvy_system system = SYSTEM(world, .run = count_calls, .context = &calls);
    const size_t plain_size = save(world).size;
    enable_by_command(world, system, false);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_system_enable(world, system, true));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(calls_in_a_step(world, &calls), 0);
    assert_int_equal(save(world).size, plain_size + sizeof(uint32_t));

    /* The command on a system that the snapshot does not know lies in the future that is undone. */
    enable_by_command(world, SYSTEM(world, .run = count_calls, .context = &calls), false);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(calls_in_a_step(world, &calls), 1);
}

WORLD_TEST(a_stale_handle_fails_the_step_and_the_other_commands_apply)
{
    atomic_size_t calls = 0;
    const cvy_system gone = SYSTEM(world, .run = do_nothing);
    const cvy_system late = SYSTEM(world, .group = CVY_PRESENTATION, .run = count_calls, .context = &calls);
    assert_ok(cvy_system_destroy(world, gone));
    SYSTEM(world, .name = "director", .run = give_order, .context = &(order){gone, true, 0});
    SYSTEM(world, .run = give_order, .context = &(order){late, false, 0});
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_STALE, "director", "was destroyed");
    assert_int_equal(take(&calls), 0);
    assert_fails(test, cvy_defer_system_enable(cvy_commands_create(world), 0, true), CVY_ERROR_STALE, "null");
    assert_int_equal(cvy_defer_system_enable(NULL, late, true), CVY_ERROR_ARGUMENT);
}

SINGLE_TEST(an_enabling_is_refused_or_waits_when_memory_runs_out)
{
    atomic_size_t calls = 0;
    const cvy_system system = SYSTEM(world, .run = count_calls, .context = &calls);
    cvy_commands *commands = cvy_commands_create(world);
    counting_allocator_fail_from(&test->memory, 1);
    assert_fails(test, cvy_defer_system_enable(commands, system, false), CVY_ERROR_MEMORY, "recording");
    counting_allocator_fail_from(&test->memory, 0);
    assert_ok(cvy_defer_system_enable(commands, system, false));
    assert_ok(cvy_commands_submit(world, commands));
    counting_allocator_fail_from(&test->memory, 1);
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_MEMORY, "merging");
    counting_allocator_fail_from(&test->memory, 0);
    assert_int_equal(calls_in_a_step(world, &calls), 0);
}
