/* Local state is outside the simulation, and outlasts a restore only where its entity does. */
#include "sparse/types.h"

typedef struct file {
    size_t size;
    char bytes[1 << 14];
} file;

static void save_into(cvy_world *world, file *out)
{
    out->size = cvy_world_save_memory(world, out->bytes, sizeof out->bytes);
    assert_in_range(out->size, 1, sizeof out->bytes);
}

static bool mentions(const file *saved, const char *name)
{
    for (size_t at = 0; at + strlen(name) <= saved->size; at++) {
        if (memcmp(saved->bytes + at, name, strlen(name)) == 0) {
            return true;
        }
    }
    return false;
}

static void collect_a_glow(cvy_batch *batch)
{
    cvy_collect(batch, Glow, {(int)batch->frame});
}

WORLD_TEST(local_components_resources_events_lists_queries_and_systems_are_not_hashed_or_saved)
{
    ledger_open();
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Number));
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_add(world, entity, Selected));
    assert_ok(cvy_set(world, entity, Voice, {1}));
    assert_ok(cvy_append(world, entity, Sparks, digits, 9));
    assert_ok(cvy_set_resource(world, Voice, {2}));
    assert_ok(cvy_set_resource(world, Glow, {3}));
    assert_ok(cvy_world_send(world, Glow, {4}));
    QUERY(world, CVY_READ(Number), CVY_WITHOUT(Selected));
    SYSTEM(world, .name = "shine", .local = true, .terms = CVY_TERMS(CVY_COLLECT(Glow), CVY_RECEIVE(Glow)),
           .run = collect_a_glow);
    assert_steps(world);
    assert_int_equal(cvy_world_hash(world), hash);
    assert_int_equal(cvy_component_hash(world, Glow), cvy_component_hash(world, Heat));
    snapshot_of(world);

    static file saved;
    save_into(world, &saved);
    assert_true(mentions(&saved, "Number"));
    const char *const absent[] = {"Selected", "Voice", "Sparks", "Glow", "shine", "SPRS", "QURY", "EVNT"};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        assert_false(mentions(&saved, absent[i]));
    }
    assert_int_equal(ledger.destroys, 0);
}

WORLD_TEST(a_restore_or_a_load_leaves_local_resources_events_lists_and_queries_as_they_are)
{
    SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_COLLECT(Glow)), .run = collect_a_glow);
    const cvy_query selected = QUERY(world, CVY_WITH(Selected));
    assert_ok(cvy_set_resource(world, Glow, {1}));
    assert_null(cvy_world_receive(world, Glow, NULL));
    cvy_snapshot *snapshot = snapshot_of(world);
    static file saved;
    save_into(world, &saved);
    for (int loads = 0; loads < 2; loads++) {
        assert_steps(world);
        assert_steps(world);
        assert_ok(cvy_set_resource(world, Glow, {2 + loads}));
        assert_ok(cvy_set_resource(world, Sparks, CVY_ITEMS(digits, 9)));
        assert_ok(cvy_world_send(world, Glow, {7}));
        assert_ok(loads ? cvy_world_load_memory(world, saved.bytes, saved.size, NULL)
                        : cvy_snapshot_restore(world, snapshot));
        assert_int_equal(cvy_get_resource(world, Glow)->value, 2 + loads);
        assert_int_equal(cvy_get_resource(world, Sparks)->count, 9);
        size_t count = 0;
        assert_int_equal(cvy_world_receive(world, Glow, &count)->value, 7);
        assert_int_equal(count, 1);
        assert_int_equal(cvy_world_collected(world, Glow)->count, 1);
        assert_int_equal(((const Glow *)cvy_world_collected(world, Glow)->items)->value, 1);
        assert_rows(world, selected, SPAWN(world, CVY_ZERO(Selected)));
        assert_ok(cvy_remove_all(world, selected, Selected));
    }
}

WORLD_TEST(a_restore_neither_rewinds_a_local_system_nor_hides_changes_from_it)
{
    SPAWN_NUMBERED(world, 10, CVY_TYPE(Glow));
    atomic_size_t numbers = 0, glows = 0, calls = 0;
    SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_READ(Number, CVY_CHANGED)), .each = count_rows,
           .context = &numbers);
    SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_READ(Glow, CVY_CHANGED)), .each = count_rows,
           .context = &glows);
    const cvy_system muted = SYSTEM(world, .local = true, .run = count_calls, .context = &calls);
    assert_steps(world);
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_system_enable(world, muted, false));
    assert_steps(world);
    assert_steps(world);
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Glow)), Glow, {1}));
    assert_true(take(&numbers) == 10 && take(&glows) == 10);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_ok(cvy_world_validate(world));
    assert_steps(world);
    assert_steps(world);
    assert_true(take(&numbers) == 10 && take(&glows) == 10);
    assert_int_equal(calls, 1);
}

WORLD_TEST(a_restore_keeps_the_local_values_of_entities_that_lived_throughout)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    assert_ok(cvy_set(world, e[0], Glow, {1}));
    assert_ok(cvy_add(world, e[1], Selected));
    cvy_snapshot *snapshot = snapshot_of(world);
    for (int turn = 0; turn < 3; turn++) {
        assert_ok(cvy_set(world, e[0], Glow, {2 + turn}));
        assert_ok(cvy_remove(world, e[1], Selected));
        assert_ok(turn ? CVY_OK : cvy_append(world, e[2], Sparks, digits, 9));
        assert_ok(cvy_add(world, e[0], Red));
        assert_ok(cvy_add(world, e[2], cvy_disabled));
        assert_ok(turn == 1 ? cvy_world_trim(world) : CVY_OK);
        assert_ok(cvy_snapshot_restore(world, snapshot));
        assert_value(world, e[0], Glow, 2 + turn);
        assert_false(cvy_has(world, e[1], Selected));
        assert_digits(world, e[2], Sparks, 9);
    }
}

WORLD_TEST(the_first_local_value_may_come_after_the_snapshot)
{
    const cvy_entity old = SPAWN(world, CVY_ZERO(Red));
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    const cvy_entity young = SPAWN(world, CVY_ZERO(Red));
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Red)), Selected));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_true(cvy_has(world, old, Selected));
    assert_int_equal(SPAWN(world, CVY_ZERO(Red)), young);
    assert_false(cvy_has(world, young, Selected));
}

WORLD_TEST(an_entity_that_a_restore_ends_or_brings_back_has_no_local_values)
{
    ledger_open();
    const cvy_entity killed = SPAWN(world, CVY_VALUE(Voice, {1}));
    const cvy_entity lingering = SPAWN(world, CVY_VALUE(Voice, {2}), CVY_ZERO(Handle));
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_destroy(world, killed));
    assert_ok(cvy_destroy(world, lingering));
    const cvy_entity heir = SPAWN(world, CVY_VALUE(Voice, {3}));
    assert_int_equal(cvy_entity_index(heir), cvy_entity_index(killed));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_destroyed(1, 2, 3);
    assert_true(cvy_alive(world, killed));
    assert_int_equal(MATCHES(world, CVY_WITH(Voice)), 0);
}

/* Returns a snapshot in which `handle` names a red entity, and leaves it naming a blue one. */
static cvy_snapshot *fork_timelines(cvy_world *world, cvy_entity *handle)
{
    cvy_snapshot *before = snapshot_of(world);
    *handle = SPAWN(world, CVY_ZERO(Red));
    cvy_snapshot *red = snapshot_of(world);
    assert_ok(cvy_snapshot_restore(world, before));
    assert_int_equal(SPAWN(world, CVY_ZERO(Blue)), *handle);
    return red;
}

WORLD_TEST(a_local_value_never_passes_to_another_entity_with_the_same_handle)
{
    const cvy_entity old = SPAWN(world, CVY_ZERO(Selected));
    cvy_entity handle = 0;
    cvy_snapshot *red = fork_timelines(world, &handle);
    cvy_snapshot *blue = snapshot_of(world);
    for (int turn = 0; turn < 4; turn++) {
        assert_ok(cvy_add(world, handle, Selected));
        assert_ok(cvy_snapshot_restore(world, turn % 2 ? blue : red));
        assert_int_equal(cvy_has(world, handle, Blue), turn % 2);
        assert_false(cvy_has(world, handle, Selected));
    }
    assert_ok(cvy_add(world, handle, Selected));
    assert_ok(cvy_snapshot_restore(world, blue));
    assert_true(cvy_has(world, handle, Selected) && cvy_has(world, old, Selected));
}

WORLD_TEST(timelines_that_forked_before_the_first_local_value_are_told_apart)
{
    cvy_entity handle = 0;
    cvy_snapshot *red = fork_timelines(world, &handle);
    assert_ok(cvy_add(world, handle, Selected));
    assert_ok(cvy_snapshot_restore(world, red));
    assert_false(cvy_has(world, handle, Selected));
}

static void spawn_one_each(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_spawn(batch->commands, CVY_ZERO(Blue));
    }
}

WORLD_TEST(entities_that_a_parallel_merge_spawns_again_are_new_to_local_state)
{
    SPAWN_NUMBERED(world, 4 * MANY, CVY_TYPE(Selected));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = spawn_one_each);
    cvy_snapshot *before = snapshot_of(world);
    assert_steps(world);
    cvy_snapshot *after = snapshot_of(world);
    assert_ok(cvy_snapshot_restore(world, before));
    assert_ok(cvy_world_trim(world));
    assert_steps(world);
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Blue)), Selected));
    assert_ok(cvy_snapshot_restore(world, after));
    assert_int_equal(MATCHES(world, CVY_WITH(Selected), CVY_WITH(Number)), 4 * MANY);
    assert_int_equal(MATCHES(world, CVY_WITH(Selected), CVY_WITH(Blue)), 0);
}

WORLD_TEST(a_load_drops_every_local_value_and_so_does_a_restore_across_it)
{
    ledger_open();
    fixture *larger = fixture_open(1);
    const cvy_entity *e = SPAWN_NUMBERED(larger->world, MANY);
    assert_int_equal(SPAWN(world, CVY_VALUE(Voice, {1})), e[0]);
    cvy_snapshot *before = snapshot_of(world);
    assert_ok(save_and_load(larger->world, world, NULL));
    assert_destroyed(1);
    assert_false(cvy_has(world, e[0], Voice));

    cvy_snapshot *after = snapshot_of(world);
    assert_ok(cvy_set(world, e[0], Voice, {2}));
    assert_ok(cvy_set(world, e[MANY - 1], Voice, {3}));
    assert_ok(cvy_destroy(world, e[MANY - 1]));
    assert_ok(cvy_snapshot_restore(world, after));
    assert_true(cvy_has(world, e[0], Voice));
    assert_ok(cvy_snapshot_restore(world, before));
    assert_destroyed(1, 3, 2);
    fixture_close(larger);
}

/* The game: each system's result depends on the order of the others, on ids and on row order. */

static void scramble(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value = (number[i].value * 3 + *(const int *)batch->context) % 10007;
    }
}

static void live_and_die(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        if (number[i].value % 11 == 0) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            const cvy_entity heir =
                cvy_defer_spawn(batch->commands, CVY_VALUE(Number, {(int)(batch->first + i)}));
            cvy_send(batch, Aim, {heir});
        } else if (number[i].value % 11 == 1) {
            cvy_defer_add(batch->commands, batch->entities[i], Red);
        } else if (number[i].value % 11 == 2) {
            cvy_defer_remove(batch->commands, batch->entities[i], Red);
        }
    }
}

static void spawn_and_destroy(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i += 13) {
        cvy_defer_destroy(batch->commands, batch->entities[i]);
        cvy_defer_spawn(batch->commands, CVY_VALUE(Number, {1}));
    }
}

static void select_odd_numbers(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(!(number[i].value % 2 ? cvy_defer_add(batch->commands, batch->entities[i], Selected)
                                    : cvy_defer_remove(batch->commands, batch->entities[i], Selected)));
    }
}

static void light_up_heirs(cvy_batch *batch)
{
    size_t count = 0;
    const Aim *heirs = cvy_receive(batch, Aim, &count);
    for (size_t i = 0; i < count; i++) {
        cvy_defer_set(batch->commands, heirs[i].target, Glow, {1});
    }
    cvy_defer_add_all(batch->commands, batch->queries[0], Sparks);
    cvy_defer_set_resource(batch->commands, Glow, {(int)count});
}

static void brighten(cvy_batch *batch)
{
    cvy_write(batch, Glow)->value += cvy_read(batch, Number)->value;
}

static void set_up_game(cvy_world *world, bool is_client)
{
    SPAWN_NUMBERED(world, MANY);
    const cvy_terms *writes = CVY_TERMS(CVY_WRITE(Number));
    SYSTEM(world, .name = "one", .terms = writes, .each = scramble, .context = (void *)&digits[1]);
    SYSTEM(world, .name = "two", .terms = writes, .each = scramble, .context = (void *)&digits[2]);
    SYSTEM(world, .name = "life", .terms = CVY_TERMS(CVY_READ(Number), CVY_SEND(Aim)), .each = live_and_die);
    SYSTEM(world, .name = "fate", .terms = CVY_TERMS(CVY_WITH(Red)), .each = spawn_and_destroy);
    if (is_client) {
        /* A plain sort would run "two" while "one" waits for this latecomer. */
        SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_WRITE(Glow), CVY_READ(Number)), .each = brighten,
               .before = CVY_NAMES("one"));
        SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_READ(Number)), .each = select_odd_numbers,
               .after = CVY_NAMES("life"), .before = CVY_NAMES("fate"));
        SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_RECEIVE(Aim)), .run = light_up_heirs,
               .queries = CVY_QUERIES(QUERY(world, CVY_WITH(Selected))), .after = CVY_NAMES("life"),
               .before = CVY_NAMES("fate"), .pinned = true);
    }
}

/* A client's commands lie between those of the game, in the same buffer. */
static void play_a_frame(cvy_world *world, bool is_client)
{
    cvy_entity some[40];
    cvy_query_entities(world, QUERY(world, CVY_WITH(Number)), some, COUNT_OF(some));
    cvy_commands *commands = cvy_commands_create(world);
    for (size_t i = 0; i < COUNT_OF(some); i++) {
        assert_ok(i % 2 ? cvy_defer_destroy(commands, some[i]) : cvy_defer_add(commands, some[i], Blue));
        assert_ok(is_client ? cvy_defer_set(commands, some[i], Glow, {1}) : CVY_OK);
        const cvy_entity pending = made(cvy_defer_spawn(commands, CVY_VALUE(Number, {(int)i})));
        assert_ok(is_client ? cvy_defer_append(commands, pending, Sparks, digits, 5) : CVY_OK);
        assert_ok(cvy_defer_set(commands, pending, Aim, {pending}));
        assert_ok(cvy_defer_remove(commands, some[i], Blue));
    }
    assert_ok(cvy_commands_submit(world, commands));
    cvy_commands_destroy(commands);
    if (is_client) {
        made(cvy_entity_job_start(world, &(cvy_entity_job_desc){.local = true,
                                                                .terms = CVY_TERMS(CVY_READ(Number)),
                                                                .each = select_odd_numbers}));
    }
    assert_steps(world);
}

WORLD_TEST(a_client_keeps_the_servers_hash_whatever_its_local_systems_and_commands_do)
{
    fixture *server = fixture_open(1);
    set_up_game(server->world, false);
    set_up_game(world, true);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    for (uint64_t frame = 0; frame < 6; frame++) {
        play_a_frame(server->world, false);
        assert_ok(cvy_world_set_chaos(world, frame / 3));
        if (frame % 2) {
            assert_ok(cvy_snapshot_take(world, snapshot));
            assert_steps(world);
            assert_ok(cvy_snapshot_restore(world, snapshot));
        }
        play_a_frame(world, true);
        assert_int_equal(cvy_world_hash(world), cvy_world_hash(server->world));
        assert_int_equal(cvy_world_skipped(world), cvy_world_skipped(server->world));
        assert_ok(frame == 2 ? save_and_load(server->world, world, NULL) : CVY_OK);
    }
    assert_true(MATCHES(world, CVY_WITH(Selected), CVY_WITH(Glow), CVY_WITH(Sparks)) > 0);
    fixture_close(server);
}

WORLD_TEST(a_local_system_whose_constraints_would_reorder_the_others_is_a_cycle)
{
    SYSTEM(world, .name = "one", .run = do_nothing);
    SYSTEM(world, .name = "two", .run = do_nothing);
    const cvy_system between = SYSTEM(world, .name = "draw", .local = true, .run = do_nothing,
                                      .after = CVY_NAMES("two"), .before = CVY_NAMES("one"));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_CYCLE, "draw", "one", "two", "local");
    assert_ok(cvy_system_destroy(world, between));
    assert_steps(world);
}

WORLD_TEST(a_local_query_changes_no_other_querys_handle)
{
    fixture *server = fixture_open(1);
    QUERY(world, CVY_WITH(Selected));
    assert_int_equal(QUERY(world, CVY_WITH(Red)), QUERY(server->world, CVY_WITH(Red)));
    fixture_close(server);
}

WORLD_TEST(the_hosts_change_filter_on_a_local_type_misses_nothing_after_a_restore_or_a_load)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Red));
    const cvy_query changed = QUERY(world, CVY_READ(Glow, CVY_CHANGED));
    cvy_snapshot *snapshot = snapshot_of(world);
    static file saved;
    save_into(world, &saved);
    for (int loads = 0; loads < 2; loads++) {
        for (int i = 0; i < 5; i++) {
            assert_ok(cvy_set(world, entity, Glow, {i}));
            assert_ok(cvy_query_each(world, changed, do_nothing, NULL));
        }
        assert_int_equal(cvy_query_count(world, changed), 0);
        assert_ok(loads ? cvy_world_load_memory(world, saved.bytes, saved.size, NULL)
                        : cvy_snapshot_restore(world, snapshot));
        assert_ok(cvy_world_validate(world));
        assert_ok(cvy_set(world, entity, Glow, {9}));
        assert_int_equal(cvy_query_count(world, changed), 1);
    }
}
