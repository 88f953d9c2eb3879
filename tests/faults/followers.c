/* Fails each allocation of reactions, indexes and relations in turn. */
#include "followers/followers.h"
#include "faults/sweep.h"

enum {
    CROWD = 150 /* more than a short list of holders, or a walk that allocates nothing */
};

/* Makes a call without memory and, if that fails, again with it. A scenario's allocations are counted from
 * the start of each such call. */
#define ATTEMPT(succeeds)                                                                                    \
    do {                                                                                                     \
        starve(attempt, test);                                                                               \
        const bool succeeded = (succeeds);                                                                   \
        relent(attempt, test, succeeded);                                                                    \
        assert_true(succeeded || (succeeds));                                                                \
    } while (0)

static uint64_t close_with(fixture *test, uint64_t outcome)
{
    fixture_close(test);
    return outcome;
}

#define assert_sweeps(workers_, scenario) assert_true(sweep((trial){.workers = (workers_)}, scenario) > 2)

/* Returns what the mirror was told, and frees it. */
static uint64_t close_mirror(mirror *seen, cvy_world *world)
{
    const uint64_t history = seen->history;
    assert_true(mirror_is_right(seen, world));
    free(seen);
    return history;
}

static uint64_t ask_as_the_host(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    const cvy_type *const types[] = {CVY_TYPE(Mass), CVY_TYPE(Burn), CVY_TYPE(Glow)};
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    uint64_t told = 0;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        mirror *seen = mirror_create(types[i]);
        const cvy_value values[] = {{.type = types[i]}, CVY_ZERO(Red)};
        for (size_t round = 1; round <= 3; round++) {
            const cvy_reactions *reactions = NULL;
            ATTEMPT(!cvy_destroy_all(world, red));
            ATTEMPT(!cvy_spawn_many_values(world, round * (i + 1) * CROWD, NULL, values, 2));
            ATTEMPT((reactions = cvy_world_reactions_type(world, types[i])) != NULL);
            mirror_apply(seen, reactions);
        }
        told = told * 31 + close_mirror(seen, world);
    }
    return close_with(test, told);
}

SINGLE_TEST(the_host_misses_no_reaction_for_lack_of_memory)
{
    assert_sweeps(1, ask_as_the_host);
}

static void replace_by_two(cvy_world *world, const cvy_entity *entities, size_t count)
{
    assert_ok(cvy_destroy_many(world, entities, count));
    assert_ok(cvy_spawn_many(world, 2 * count, NULL, CVY_ZERO(Number)));
}

static uint64_t ask_as_systems(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD);
    const cvy_terms *terms = CVY_TERMS(CVY_REACT(Number));
    mirror *seen[3];
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        cvy_system_desc desc = {.terms = terms, .local = i == 1};
        *(i == 2 ? &desc.exclusive : &desc.run) = mirror_react;
        desc.context = seen[i] = mirror_create(CVY_TYPE(Number));
        ATTEMPT(cvy_system_create(world, &desc) != 0);
    }
    ATTEMPT(!cvy_world_step(world, 1));
    replace_by_two(world, entities, CROWD);
    ATTEMPT(!cvy_world_step(world, 1));
    return close_with(test, close_mirror(seen[0], world) + 3 * close_mirror(seen[1], world) +
                                5 * close_mirror(seen[2], world));
}

WORLD_TEST_AT(a_system_misses_no_reaction_for_lack_of_memory, 1, 4)
{
    assert_sweeps(test->workers, ask_as_systems);
}

/* A system has a crowd of removals and additions to read when the world is kept. */
static uint64_t rewind_readers(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    mirror *host = mirror_create(CVY_TYPE(Number)), *rewound = mirror_create(CVY_TYPE(Number));
    const cvy_system system = mirror_system(rewound, world, "census", false);
    const cvy_query query = QUERY(world, CVY_WHERE(Team, value, 0));
    const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD);
    assert_steps(world);
    mirror_ask(host, world);
    replace_by_two(world, entities, CROWD / 2);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    ATTEMPT(!cvy_snapshot_take(world, snapshot));
    ATTEMPT(cvy_world_save_memory(world, NULL, 0) != 0);
    const saved_world saved = save_world(world);
    replace_by_two(world, entities + CROWD / 2, CROWD / 2);
    mirror_ask(host, world);
    ATTEMPT(!cvy_world_trim(world));
    ATTEMPT(!cvy_snapshot_restore(world, snapshot));
    mirror_ask(host, world);
    assert_true(mirror_is_right(host, world));

    /* The new reader has no room yet for what the file says that it knows. */
    assert_ok(cvy_system_destroy(world, system));
    assert_ok(cvy_query_destroy(world, query));
    mirror_system(rewound, world, "census", false);
    ATTEMPT(!cvy_world_load_memory(world, saved.bytes, saved.size, NULL));
    free(saved.bytes);
    assert_steps(world);
    mirror_ask(host, world);
    return close_with(test, close_mirror(host, world) + 3 * close_mirror(rewound, world));
}

SINGLE_TEST(a_snapshot_or_load_without_memory_leaves_every_reader_as_it_was)
{
    assert_sweeps(1, rewind_readers);
}

static uint64_t hash_of_list(uint64_t hash, cvy_entities list)
{
    for (size_t i = 0; i < list.count; i++) {
        hash = hash * 31 + list.items[i];
    }
    return hash;
}

static uint64_t index_and_walk(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD);
    uint64_t hash = 0;
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = CROWD; i--;) {
            const cvy_entity friends[] = {entities[(i + 1) % CROWD], entities[i % 3 ? round : 0]};
            assert_ok(cvy_set(world, entities[i], Friends, CVY_ITEMS(friends, 2)));
        }
        const cvy_field_index *index = NULL;
        ATTEMPT((index = cvy_get_index(world, Friends, value)) != NULL);
        ATTEMPT(cvy_walk(index, entities[0], CVY_TO_TARGETS, NULL, 0) == CROWD - 1);
        hash = hash_of_list(hash, cvy_holders(index, entities[round]));
    }
    assert_ok(cvy_set_name(world, entities[1], "Argo"));
    ATTEMPT(cvy_find_path(world, 0, "Argo") == entities[1]);
    return close_with(test, hash);
}

SINGLE_TEST(an_index_or_walk_without_memory_says_so_and_is_right_the_next_time)
{
    assert_sweeps(1, index_and_walk);
}

static uint64_t note_changes(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD, CVY_TYPE(Team));
    assert_non_null(cvy_get_index(world, Team, value));
    starve(attempt, test);
    for (size_t i = 0; i < CROWD; i++) {
        assert_ok(cvy_set(world, entities[i], Team, {1}));
    }
    relent(attempt, test, true);
    return close_with(test, hash_of_list(0, cvy_holders(cvy_get_index(world, Team, value), 1)));
}

SINGLE_TEST(a_write_succeeds_even_if_an_index_has_no_memory_to_note_it)
{
    assert_sweeps(1, note_changes);
}

/* An index that could not be made is empty, and stays so while anyone may be reading it. */
static void read_all_or_nothing(cvy_batch *batch)
{
    const size_t count = cvy_holders(cvy_read_index(batch, Team, value), 0).count;
    CHECK(count == 0 || count == CROWD);
    rendezvous_meet(batch->context, 2);
    CHECK(cvy_holders(cvy_read_index(batch, Team, value), 0).count == count);
}

static uint64_t read_at_once(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    rendezvous point = {.arrived = 2};
    for (int i = 0; i < 2; i++) {
        const cvy_system_desc desc = {
            .run = read_all_or_nothing, .context = &point, .terms = CVY_TERMS(CVY_INDEX(Team, value))};
        ATTEMPT(cvy_system_create(world, &desc) != 0);
    }
    SPAWN_NUMBERED(world, CROWD, CVY_TYPE(Team));
    point.arrived = 0;
    ATTEMPT(!cvy_world_step(world, 1));
    return close_with(test, 0);
}

WORLD_TEST_AT(an_index_without_memory_does_not_change_under_its_readers, 2)
{
    assert_sweeps(test->workers, read_at_once);
}

static uint64_t filter_by_value(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    atomic_size_t rows = 0;
    const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD, CVY_TYPE(Team));
    assert_ok(cvy_set(world, entities[7], Team, {1}));
    const cvy_system_desc desc = {
        .each = count_rows, .context = &rows, .terms = CVY_TERMS(CVY_WHERE(Team, value, 1))};
    for (int i = 0; i < 3; i++) {
        ATTEMPT(cvy_system_create(world, &desc) != 0);
    }
    starve(attempt, test);
    const bool succeeded = !cvy_world_step(world, 1);
    relent(attempt, test, succeeded);
    assert_in_range(take(&rows), succeeded ? 3 : 0, 3);
    assert_steps(world);
    return close_with(test, rows);
}

WORLD_TEST_AT(a_value_filter_without_memory_visits_no_wrong_row, 1, 4)
{
    assert_sweeps(test->workers, filter_by_value);
}

/* Each level of the cascade has a crowd, and holders under every rule. */
static cvy_entity build_cascade(cvy_world *world)
{
    const cvy_entity root = SPAWN(world, CVY_ZERO(Red));
    cvy_entity target = root;
    for (int level = 0; level < 2; level++) {
        const Debt debts[] = {{target, 1}, {root, 2}, {0, 3}};
        cvy_entity parts[CROWD];
        assert_ok(cvy_spawn_many(world, CROWD, parts, CVY_VALUE(PartOf, {target})));
        SPAWN(world, CVY_VALUE(Follows, {target}), CVY_VALUE(Docked, {target}), CVY_VALUE(Hunts, {target}),
              CVY_VALUE(Debts, CVY_ITEMS(debts, 3)));
        SPAWN(world, CVY_VALUE(PartOf, {target}), CVY_ZERO(Handle));
        target = made(cvy_spawn_child(world, parts[3]));
    }
    return root;
}

/* Row order and free ids are left out, since they depend on where the rules were interrupted. */
static uint64_t hash_of_relations(cvy_world *world)
{
    assert_int_equal(cvy_world_count(world), 4);
    return cvy_component_hash(world, Follows) ^ cvy_component_hash(world, Docked) ^
           cvy_component_hash(world, Hunts) ^ cvy_component_hash(world, Debts) ^
           cvy_component_hash(world, PartOf) ^ cvy_component_hash(world, cvy_destroyed);
}

static uint64_t destroy_directly(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    const cvy_entity root = build_cascade(world);
    starve(attempt, test);
    const bool succeeded = !cvy_destroy(world, root);
    relent(attempt, test, succeeded);
    if (!succeeded) {
        assert_ok(cvy_alive(world, root) ? cvy_destroy(world, root) : cvy_world_sync(world));
    }
    return close_with(test, hash_of_relations(world));
}

static uint64_t destroy_by_command(trial *attempt)
{
    fixture *test = fixture_open(attempt->workers);
    cvy_world *world = test->world;
    const cvy_entity root = build_cascade(world);
    mirror *seen = mirror_create(CVY_TYPE(PartOf));
    mirror_ask(seen, world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_applies(world, commands);
    assert_ok(cvy_defer_destroy(commands, root));
    assert_ok(cvy_commands_submit(world, commands));
    ATTEMPT(!cvy_world_step(world, 1));
    mirror_ask(seen, world);
    close_mirror(seen, world);
    return close_with(test, hash_of_relations(world));
}

WORLD_TEST_AT(a_rule_without_memory_says_so_and_the_next_sync_point_catches_up, 2)
{
    assert_sweeps(test->workers, destroy_directly);
    assert_sweeps(test->workers, destroy_by_command);
}
