/* What restores and loads do to readers of reactions: they rewind a system, and tell a local reader. */
#include "followers/followers.h"

/* The host's mirror and a local system's. */
typedef struct watchers {
    mirror *host, *local;
} watchers;

static watchers watch(cvy_world *world, const cvy_type *type)
{
    const watchers self = {mirror_create(type), mirror_create(type)};
    mirror_system(self.local, world, NULL, true);
    return self;
}

static void assert_watchers_catch_up(watchers self, cvy_world *world)
{
    mirror_ask(self.host, world);
    assert_ok(cvy_group_step(world, CVY_PRESENTATION, 1));
    assert_true(mirror_is_right(self.host, world));
    assert_true(mirror_is_right(self.local, world));
    assert_checks_held();
}

static void stop_watching(watchers self)
{
    free(self.host);
    free(self.local);
}

static cvy_entity spawn_with(cvy_world *world, const cvy_type *type, int value)
{
    return made(cvy_spawn_values(world, &(cvy_value){.type = type, .data = &value}, 1));
}

SINGLE_TEST(a_restore_tells_the_host_only_the_difference)
{
    for (int is_sparse = 0; is_sparse <= 1; is_sparse++) {
        const cvy_type *type = is_sparse ? CVY_TYPE(Burn) : CVY_TYPE(Mass);
        const cvy_entity killed = spawn_with(world, type, 1), kept = spawn_with(world, type, 2);
        const cvy_entity bare = SPAWN(world, CVY_ZERO(Red));
        assert_told(world, type, NOBODY, LIST(killed, kept));
        cvy_snapshot *snapshot = snapshot_of(world);
        assert_ok(cvy_destroy(world, killed));
        assert_ok(cvy_set_type(world, bare, type, &(int){3}));
        assert_ok(cvy_set_type(world, kept, type, &(int){4}));
        assert_ok(cvy_add(world, kept, Blue));
        const cvy_entity born = spawn_with(world, type, 5);
        assert_told(world, type, LIST(killed), LIST(bare, born));

        assert_ok(cvy_snapshot_restore(world, snapshot));
        const cvy_reactions *told = assert_told(world, type, LIST(bare, born), LIST(killed));
        assert_true(last_value(told, bare) == 3 && last_value(told, born) == 5);
    }
}

SINGLE_TEST(a_spawn_that_is_undone_before_the_host_asks_is_no_reaction)
{
    assert_reactions(world, Mass, NOBODY, NOBODY);
    cvy_snapshot *snapshot = snapshot_of(world);
    SPAWN(world, CVY_ZERO(Mass));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_reactions(world, Mass, NOBODY, NOBODY);
}

SINGLE_TEST(a_handle_that_now_names_another_entity_is_in_both_lists)
{
    const cvy_type *const types[] = {CVY_TYPE(Mass), CVY_TYPE(Burn), CVY_TYPE(Glow)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        cvy_snapshot *snapshot = snapshot_of(world);
        const cvy_entity guessed = spawn_with(world, types[i], 1);
        assert_told(world, types[i], NOBODY, LIST(guessed));
        assert_ok(cvy_snapshot_restore(world, snapshot));
        assert_int_equal(spawn_with(world, types[i], 2), guessed);
        assert_int_equal(last_value(assert_told(world, types[i], LIST(guessed), LIST(guessed)), guessed), 1);
    }
}

SINGLE_TEST(a_snapshot_of_an_abandoned_branch_brings_its_own_entities_back)
{
    for (int is_sparse = 0; is_sparse <= 1; is_sparse++) {
        const cvy_type *type = is_sparse ? CVY_TYPE(Burn) : CVY_TYPE(Mass);
        const cvy_entity old = spawn_with(world, type, 0);
        assert_told(world, type, NOBODY, LIST(old));
        cvy_snapshot *fork = snapshot_of(world);
        const cvy_entity left = spawn_with(world, type, 1);
        cvy_snapshot *branch = snapshot_of(world);
        assert_ok(cvy_snapshot_restore(world, fork));
        const cvy_entity right = spawn_with(world, type, 2), extra = spawn_with(world, type, 3);
        assert_int_equal(left, right);
        assert_told(world, type, NOBODY, LIST(right, extra));
        assert_ok(cvy_snapshot_restore(world, branch));
        assert_int_equal(last_value(assert_told(world, type, LIST(right, extra), LIST(left)), right), 2);
        assert_ok(cvy_snapshot_restore(world, fork));
        assert_told(world, type, LIST(left), NOBODY);
        assert_ok(cvy_snapshot_restore(world, branch));
        assert_told(world, type, NOBODY, LIST(left));
    }
}

SINGLE_TEST(a_restore_that_hides_or_shows_the_holder_of_a_local_type_is_told)
{
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Glow, {1})), steady = SPAWN(world, CVY_ZERO(Glow));
    assert_reactions(world, Glow, NOBODY, LIST(entity, steady));
    cvy_snapshot *shown = snapshot_of(world);
    assert_ok(cvy_add(world, entity, cvy_disabled));
    cvy_snapshot *hidden = snapshot_of(world);
    assert_reactions(world, Glow, LIST(entity), NOBODY);
    assert_ok(cvy_snapshot_restore(world, shown));
    assert_reactions(world, Glow, NOBODY, LIST(entity));
    assert_ok(cvy_snapshot_restore(world, hidden));
    assert_int_equal(last_value(assert_reactions(world, Glow, LIST(entity), NOBODY), entity), 1);
}

/* Each entity lives for one to five frames, and is then replaced. */
static void age_and_replace(cvy_batch *batch)
{
    const int *luck = batch->context;
    for (size_t i = 0; i < batch->count; i++) {
        const int number = cvy_read(batch, Number)[i].value;
        if ((number + (int)batch->frame + *luck) % 5 == 0) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_VALUE(Number, {number + 1}));
        } else if (number % 7 == *luck) {
            cvy_defer_set(batch->commands, batch->entities[i], Burn, {number});
        }
    }
}

WORLD_TEST(local_mirrors_stay_right_through_a_ring_of_rollbacks)
{
    enum {
        RING = 4
    };
    int luck = 0;
    SPAWN_NUMBERED(world, 600);
    SYSTEM(world, .each = age_and_replace, .terms = CVY_TERMS(CVY_READ(Number)), .context = &luck);
    const watchers numbers = watch(world, CVY_TYPE(Number)), burns = watch(world, CVY_TYPE(Burn));
    cvy_snapshot *ring[RING];
    for (int frame = 0; frame < 24; frame++) {
        const int back = frame < RING ? 0 : frame % RING;
        if (back) {
            assert_ok(cvy_snapshot_restore(world, ring[(frame - back) % RING]));
        }
        ring[frame % RING] = frame < RING ? cvy_snapshot_create(world) : ring[frame % RING];
        for (int again = frame - back; again <= frame; again++) {
            luck = again == frame ? 1 + frame % 3 : 0;
            assert_ok(cvy_snapshot_take(world, ring[again % RING]));
            assert_ok(cvy_group_step(world, CVY_SIMULATION, 1));
        }
        assert_watchers_catch_up(numbers, world);
        assert_watchers_catch_up(burns, world);
    }
    stop_watching(numbers);
    stop_watching(burns);
}

/* Leaves a system that has run once with some removals and some additions to read. */
static void leave_unread_changes(cvy_world *world, const cvy_type *type)
{
    cvy_entity entities[40];
    for (int i = 0; i < 40; i++) {
        entities[i] = spawn_with(world, type, i);
    }
    assert_steps(world);
    for (int i = 39; i > 0; i -= 3) {
        assert_ok(cvy_destroy(world, entities[i]));
        assert_ok(cvy_remove_type(world, entities[i - 1], type));
        assert_ok(cvy_add_type(world, entities[i - 1], type));
        spawn_with(world, type, -i);
    }
}

static void destroy_all_and_step(cvy_world *world)
{
    assert_steps(world);
    assert_ok(cvy_destroy_all(world, made(cvy_query_create(world, NULL))));
    assert_steps(world);
}

WORLD_TEST(a_system_is_rewound_and_is_told_again_what_it_had_not_read)
{
    for (int is_sparse = 0; is_sparse <= 1; is_sparse++) {
        const cvy_type *type = is_sparse ? CVY_TYPE(Burn) : CVY_TYPE(Mass);
        mirror *seen = mirror_create(type), *then = mirror_create(type);
        const cvy_system system = mirror_system(seen, world, NULL, false);
        leave_unread_changes(world, type);
        cvy_snapshot *snapshot = snapshot_of(world);
        *then = *seen;
        destroy_all_and_step(world);
        const uint64_t history = seen->history;
        assert_ok(cvy_world_trim(world));
        assert_ok(cvy_snapshot_restore(world, snapshot));
        *seen = *then;
        destroy_all_and_step(world);
        assert_int_equal(seen->history, history);
        assert_int_equal(seen->count, 0);
        assert_ok(cvy_system_destroy(world, system));
        free(seen);
        free(then);
    }
}

SINGLE_TEST(readers_that_are_younger_than_a_snapshot_are_right_after_it_is_restored)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, 100);
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_destroy_many(world, entities, 30));
    SPAWN(world, CVY_ZERO(Number));
    const watchers local = watch(world, CVY_TYPE(Number));
    mirror *rewound = mirror_create(CVY_TYPE(Number));
    mirror_system(rewound, world, NULL, false);
    for (int round = 0; round < 2; round++) {
        assert_watchers_catch_up(local, world);
        assert_ok(cvy_snapshot_restore(world, snapshot));
        memset(rewound->known, 0, sizeof rewound->known); /* it starts as a new one would */
        rewound->count = 0;
    }
    assert_watchers_catch_up(local, world);
    assert_true(mirror_is_right(rewound, world));
    stop_watching(local);
    free(rewound);
}

SINGLE_TEST(a_snapshot_outlives_a_reader_that_it_kept)
{
    mirror *first = mirror_create(CVY_TYPE(Mass)), *second = mirror_create(CVY_TYPE(Heat));
    const cvy_system system = mirror_system(first, world, NULL, false);
    mirror_system(second, world, NULL, false);
    SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(Heat));
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_system_destroy(world, system));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_steps(world);
    assert_true(first->count == 0 && mirror_is_right(second, world));
    free(first);
    free(second);
}

WORLD_TEST(a_late_joiners_systems_go_on_from_the_save_and_its_local_readers_hear_of_everyone)
{
    for (int is_sparse = 0; is_sparse <= 1; is_sparse++) {
        const cvy_type *type = is_sparse ? CVY_TYPE(Burn) : CVY_TYPE(Mass);
        fixture *joiner = fixture_open(test->workers);
        mirror *ours = mirror_create(type), *theirs = mirror_create(type), *newer = mirror_create(type);
        const cvy_system system = mirror_system(ours, world, "census", false);
        const watchers local = watch(joiner->world, type);
        mirror_system(newer, joiner->world, "newer", false);
        mirror_system(theirs, joiner->world, "census", false);
        leave_unread_changes(world, type);
        load_world(joiner->world, save_world(world));
        *theirs = *ours;
        assert_watchers_catch_up(local, joiner->world);
        assert_true(mirror_is_right(newer, joiner->world) && mirror_is_right(theirs, joiner->world));
        destroy_all_and_step(world);
        destroy_all_and_step(joiner->world);
        assert_int_equal(theirs->history, ours->history);
        assert_watchers_catch_up(local, joiner->world);
        assert_ok(cvy_system_destroy(world, system));
        fixture_close(joiner);
        stop_watching(local);
        free(ours);
        free(theirs);
        free(newer);
    }
}

SINGLE_TEST(a_load_tells_the_host_that_every_entity_was_replaced)
{
    const cvy_entity a = SPAWN(world, CVY_VALUE(Mass, {1}), CVY_VALUE(Burn, {2}), CVY_VALUE(Glow, {3}));
    assert_reactions(world, Mass, NOBODY, LIST(a));
    assert_reactions(world, Burn, NOBODY, LIST(a));
    assert_reactions(world, Glow, NOBODY, LIST(a));
    load_world(world, save_world(world));
    assert_int_equal(last_value(assert_reactions(world, Mass, LIST(a), LIST(a)), a), 1);
    assert_int_equal(last_value(assert_reactions(world, Burn, LIST(a), LIST(a)), a), 2);
    assert_int_equal(last_value(assert_reactions(world, Glow, LIST(a), NOBODY), a), 3);
    assert_ok(cvy_destroy(world, a));
    assert_reactions(world, Mass, LIST(a), NOBODY);
    assert_reactions(world, Burn, LIST(a), NOBODY);
}

SINGLE_TEST(mirrors_follow_a_load_of_a_larger_world_and_a_restore_across_it)
{
    fixture *large = fixture_open(1);
    SPAWN_NUMBERED(large->world, MANY, CVY_TYPE(Red));
    SPAWN_NUMBERED(world, 3);
    const watchers local = watch(world, CVY_TYPE(Number));
    assert_watchers_catch_up(local, world);
    cvy_snapshot *small = snapshot_of(world);
    load_world(world, save_world(large->world));
    assert_watchers_catch_up(local, world);
    assert_ok(cvy_snapshot_restore(world, small));
    assert_watchers_catch_up(local, world);
    assert_int_equal(local.host->count, 3);
    stop_watching(local);
    fixture_close(large);
}

SINGLE_TEST(local_readers_leave_no_trace_in_a_hash_or_a_save_and_a_file_needs_none_of_its_readers)
{
    fixture *plain = fixture_open(1);
    assert_reactions(world, Heat, NOBODY, NOBODY);
    assert_reactions(world, Mass, NOBODY, NOBODY);
    SPAWN(world, CVY_ZERO(Mass));
    SPAWN(plain->world, CVY_ZERO(Mass));
    const saved_world ours = save_world(world), theirs = save_world(plain->world);
    assert_int_equal(ours.size, theirs.size);
    assert_memory_equal(ours.bytes, theirs.bytes, ours.size);
    free(ours.bytes);
    free(theirs.bytes);

    SYSTEM(world, .run = do_nothing, .terms = CVY_TERMS(CVY_REACT(Mass)));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(plain->world));
    load_world(plain->world, save_world(world));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(plain->world));
    fixture_close(plain);
}
