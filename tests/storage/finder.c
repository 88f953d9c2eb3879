/* cvy_get, cvy_has and cvy_lookup answer from a finder, which must never be out of date or bypass a refusal.
 */
#include "support/scene.h"

enum {
    LOOKED_UP = 17,
    TYPES = 80 /* enough for some to want the same entry */
};

static void assert_numbered(cvy_world *world, const cvy_entity *entities, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_value(world, entities[i], Number, i);
    }
}

SINGLE_TEST(get_follows_entities_while_their_table_and_the_index_grow)
{
    static cvy_entity e[MANY];
    for (int i = 0; i < MANY; i++) {
        e[i] = SPAWN(world, CVY_VALUE(Number, {i}));
        assert_value(world, e[i / 2], Number, i / 2);
        assert_value(world, e[i], Number, i);
    }
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_add(world, e[i], Red));
        assert_value(world, e[i / 2], Number, i / 2);
        assert_value(world, e[MANY - 1], Number, MANY - 1);
    }
    assert_numbered(world, e, MANY);
}

SINGLE_TEST(get_sees_a_death_after_the_index_has_moved)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    assert_numbered(world, &e, 1);
    assert_ok(cvy_spawn_many(world, MANY, NULL, CVY_ZERO(Number)));
    assert_ok(cvy_destroy(world, e));
    assert_null(cvy_get(world, e, Number));
}

SINGLE_TEST(get_follows_an_entity_into_new_tables)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    const cvy_type *const types[] = {CVY_TYPE(Red), CVY_TYPE(Mass), CVY_TYPE(Lit), CVY_TYPE(Path)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_numbered(world, &e, 1);
        assert_ok(cvy_add_type(world, e, types[i]));
    }
    assert_numbered(world, &e, 1);
    assert_ok(cvy_remove(world, e, Number));
    assert_null(cvy_get(world, e, Number));
}

WORLD_TEST(get_is_right_after_a_whole_query_change_a_trim_and_a_restore)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_numbered(world, e, MANY);
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Number)), Red));
    assert_numbered(world, e, MANY);
    assert_ok(cvy_destroy_many(world, e + 3, MANY - 3));
    assert_numbered(world, e, 3);
    assert_ok(cvy_world_trim(world));
    assert_numbered(world, e, 3);
    assert_null(cvy_get(world, e[3], Number));
    const cvy_entity undone = SPAWN(world, CVY_VALUE(Number, {-1}));
    assert_value(world, undone, Number, -1);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_null(cvy_get(world, undone, Number));
    assert_numbered(world, e, MANY);
}

SINGLE_TEST(get_is_right_after_a_load)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    const size_t size = cvy_world_save_memory(world, NULL, 0);
    void *bytes = test_malloc(size);
    assert_int_equal(cvy_world_save_memory(world, bytes, size), size);
    assert_numbered(world, e, MANY);
    assert_ok(cvy_world_load_memory(world, bytes, size, NULL));
    test_free(bytes);
    assert_numbered(world, e, MANY);
}

SINGLE_TEST(get_gives_null_for_a_stale_null_pending_or_unborn_entity)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    const cvy_entity pending = made(cvy_defer_spawn(cvy_commands_create(world)));
    assert_numbered(world, e, 3);
    assert_ok(cvy_destroy(world, e[1]));
    assert_null(cvy_get(world, e[1] + (UINT64_C(1) << 32), Number));
    assert_value(world, e[2], Number, 2);
    const cvy_entity successor = SPAWN(world, CVY_VALUE(Number, {9}));
    assert_null(cvy_get(world, e[1], Number));
    assert_value(world, successor, Number, 9);
    assert_null(cvy_get(world, 0, Number));
    assert_null(cvy_get(world, pending, Number));
    assert_null(cvy_get(world, e[2] + 1, Number));
}

enum {
    THRONG = 40000
};

static void check_own_number(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_lookup(batch, batch->entities[i], Number) == &number[i]);
    }
}

WORLD_TEST(reads_are_right_as_entities_leave_the_order_of_their_ids)
{
    static cvy_entity e[THRONG];
    for (int i = 0; i < THRONG; i++) {
        e[i] = SPAWN(world, CVY_VALUE(Number, {i}));
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP(Number)), .each = check_own_number);
    for (size_t stride = THRONG; stride > 1; stride /= 27) {
        assert_steps(world);
        assert_numbered(world, e, THRONG);
        for (size_t i = 0; i < THRONG; i += stride) {
            assert_ok(cvy_add(world, e[i], Red));
        }
        assert_numbered(world, e, THRONG);
    }
    assert_steps(world);
}

/* Sets each lookup against the index, for handles in the table, around it, and of other generations. */
static void check_lookups_against_the_index(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    const cvy_entity probes[] = {0,
                                 e[0] - 1,
                                 e[0],
                                 e[1],
                                 e[77],
                                 e[78],
                                 e[THRONG - 1],
                                 e[THRONG - 1] + 1,
                                 e[77] + (UINT64_C(1) << 32),
                                 (uint32_t)e[77]};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        CHECK(cvy_lookup(batch, probes[i], Number) == cvy_lookup_type(batch, probes[i], CVY_TYPE(Number)));
        CHECK(cvy_lookup(batch, probes[i], Mass) == cvy_lookup_type(batch, probes[i], CVY_TYPE(Mass)));
    }
}

WORLD_TEST(lookup_agrees_with_the_index_across_merges_restores_and_deaths)
{
    static cvy_entity e[THRONG];
    SPAWN(world, CVY_ZERO(Mass));
    assert_ok(cvy_spawn_many(world, THRONG, e, CVY_ZERO(Number)));
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Mass));
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP(Number), CVY_LOOKUP(Mass)),
           .run = check_lookups_against_the_index, .context = e);
    assert_steps(world);
    cvy_snapshot *ordered = cvy_snapshot_create(world);
    cvy_snapshot *mixed = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, ordered));

    /* The sync point that opens the step changes the table, and leaves it as long as it was. */
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, e[77]));
    assert_true(cvy_defer_spawn(commands, CVY_ZERO(Number)));
    assert_ok(cvy_commands_submit(world, commands));
    assert_steps(world);
    assert_ok(cvy_snapshot_take(world, mixed));

    assert_ok(cvy_snapshot_restore(world, ordered));
    assert_steps(world);
    assert_ok(cvy_snapshot_restore(world, mixed));
    assert_steps(world);

    assert_ok(cvy_snapshot_restore(world, ordered));
    assert_steps(world);
    assert_non_null(cvy_get(world, e[77], Number));
    assert_ok(cvy_destroy(world, e[77]));
    assert_null(cvy_get(world, e[77], Number));
    assert_steps(world);
}

static cvy_type types[TYPES];

/* An entity with a value of each type, which is the type's place in the list. */
static cvy_entity spawn_with_all_types(cvy_world *world)
{
    static char names[TYPES][16];
    cvy_value values[TYPES];
    int numbers[TYPES];
    for (int i = 0; i < TYPES; i++) {
        (void)snprintf(names[i], sizeof names[i], "Type%d", i);
        types[i] = *CVY_TYPE(Number);
        types[i].name = names[i];
        types[i].key = cvy_type_key(names[i]);
        numbers[i] = i;
        values[i] = (cvy_value){.type = &types[i], .data = &numbers[i]};
    }
    return made(cvy_spawn_values(world, values, TYPES));
}

SINGLE_TEST(get_tells_apart_types_that_share_a_shortcut)
{
    const cvy_entity e = spawn_with_all_types(world);
    for (int first = 0; first < TYPES; first++) {
        assert_steps(world);
        for (int i = first; i < first + 2 * TYPES; i++) {
            const int *value = cvy_get_(world, e, &types[i % TYPES]);
            assert_non_null(value);
            assert_int_equal(*value, i % TYPES);
        }
    }
}

static void look_up_all_types(cvy_batch *batch)
{
    for (int i = 0; i < LOOKED_UP; i++) {
        const int *value = cvy_lookup_(batch, *(const cvy_entity *)batch->context, &types[i]);
        CHECK(value && *value == i);
    }
}

WORLD_TEST(lookup_tells_apart_types_that_share_a_shortcut_as_tables_come)
{
    cvy_entity e = spawn_with_all_types(world);
    cvy_term terms[LOOKED_UP];
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        terms[i] = (cvy_term){.type = &types[i], .access = CVY_ACCESS_LOOKUP};
    }
    SYSTEM(world, .terms = &(cvy_terms){terms, COUNT_OF(terms)}, .run = look_up_all_types, .context = &e);
    for (size_t i = COUNT_OF(terms); i < TYPES; i++) {
        assert_steps(world);
        assert_ok(cvy_remove_type(world, e, &types[i]));
        SPAWN_NUMBERED(world, 10);
    }
}

SINGLE_TEST(every_type_is_found_inline_whatever_its_name)
{
    const cvy_entity e = spawn_with_all_types(world);
    for (int i = 0; i < TYPES; i++) {
        const void *value = NULL;
        assert_true(cvy_find_value_(world, CVY_WORLD_SHORTCUTS_, e, &types[i], &value));
        assert_int_equal(*(const int *)value, i);
    }
}

/* Makes a table for each subset of the first `count` types. */
static void spawn_subsets(cvy_world *world, size_t count)
{
    for (size_t subset = 0; subset < (size_t)1 << count; subset++) {
        cvy_value values[TYPES];
        size_t used = 0;
        for (size_t i = 0; i < count; i++) {
            if (subset >> i & 1) {
                values[used++] = (cvy_value){.type = &types[i]};
            }
        }
        made(cvy_spawn_values(world, values, used));
    }
}

static void look_up_many_masses(cvy_batch *batch)
{
    const cvy_entity *entities = batch->context;
    const Mass *masses[3];
    CHECK(cvy_lookup_many(batch, entities, 3, Mass, masses) == CVY_OK);
    CHECK(masses[0] && masses[0]->value == 2 && !masses[1] && !masses[2]);
    CHECK(masses[0] == cvy_lookup(batch, entities[0], Mass));
}

WORLD_TEST(a_type_that_few_of_many_tables_have_is_still_found)
{
    const cvy_entity e[] = {SPAWN(world, CVY_VALUE(Number, {1}), CVY_VALUE(Mass, {2}), CVY_ZERO(Red)),
                            spawn_with_all_types(world), 0};
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP(Mass)), .run = look_up_many_masses, .context = (void *)e);
    assert_steps(world);
    spawn_subsets(world, 11);
    const void *value = NULL;
    assert_false(cvy_find_value_(world, CVY_WORLD_SHORTCUTS_, e[0], CVY_TYPE(Number), &value));
    assert_true(cvy_find_value_(world, CVY_WORLD_SHORTCUTS_, e[1], &types[0], &value));
    assert_value(world, e[0], Number, 1);
    assert_true(cvy_has(world, e[0], Red) && !cvy_has(world, e[1], Red));
    const Number *numbers[3];
    assert_ok(cvy_get_many(world, e, 3, Number, numbers));
    assert_true(numbers[0] == cvy_get(world, e[0], Number) && !numbers[1] && !numbers[2]);
    assert_steps(world);
}

SINGLE_TEST(get_many_gives_what_get_gives)
{
    static cvy_entity e[MANY];
    static const Number *numbers[MANY];
    memcpy(e, SPAWN_NUMBERED(world, MANY), sizeof e);
    for (size_t i = 0; i + 4 < MANY; i += 5) {
        assert_ok(cvy_destroy(world, e[i]));
        assert_ok(cvy_remove(world, e[i + 1], Number));
        assert_ok(cvy_add(world, e[i + 2], Red));
    }
    e[3] = UINT64_MAX;
    assert_ok(cvy_get_many(world, e, MANY, Number, numbers));
    for (size_t i = 0; i < MANY; i++) {
        assert_ptr_equal(numbers[i], cvy_get(world, e[i], Number));
        assert_int_equal(numbers[i] != NULL, i % 5 > 1 && i != 3);
    }
    const Heat *unknown[1] = {&(Heat){0}};
    assert_ok(cvy_get_many(world, &e[4], 1, Heat, unknown));
    assert_null(unknown[0]);
    assert_ok(cvy_get_many(world, NULL, 0, Number, NULL));
    assert_fails(test, cvy_get_many(world, NULL, 1, Number, numbers), CVY_ERROR_ARGUMENT, "null");
    cvy_type wrong = *CVY_TYPE(Number);
    wrong.size *= 2;
    assert_fails(test, cvy_get_many_type(world, e, 1, &wrong, (const void **)numbers), CVY_ERROR_TYPE,
                 "Number");
}

static void look_up_undeclared(cvy_batch *batch)
{
    const Number *number = NULL;
    CHECK(cvy_lookup_many(batch, batch->context, 1, Number, &number) == CVY_ERROR_ACCESS);
}

SINGLE_TEST(lookup_many_needs_the_term_that_lookup_needs)
{
    cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    SYSTEM(world, .name = "nosy", .run = look_up_undeclared, .context = &e);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "nosy", "Number", "CVY_LOOKUP");
}

typedef struct reading {
    cvy_world *world;
    const cvy_entity *entities;
    rendezvous start;
} reading;

static void read_beside_another(size_t begin, size_t end, void *context)
{
    reading *self = context;
    rendezvous_meet(&self->start, 2);
    for (int i = 0; begin < end && i < MANY; i++) {
        const Number *number = cvy_get(self->world, self->entities[i], Number);
        CHECK(number && number->value == i && !cvy_has(self->world, self->entities[i], Red));
    }
}

SINGLE_TEST(two_threads_get_from_a_world_at_rest_and_nothing_is_allocated)
{
    reading self = {.world = world, .entities = SPAWN_NUMBERED(world, MANY)};
    cvy_pool *pool = cvy_pool_create(&(cvy_pool_desc){.workers = 2});
    const size_t calls = test->memory.calls;
    assert_ok(cvy_job_run(
        pool, &(cvy_job_desc){.range = read_beside_another, .count = 2, .grain = 1, .context = &self}));
    assert_int_equal(test->memory.calls, calls);
    cvy_pool_destroy(pool);
}

SINGLE_TEST(programs_built_with_the_first_release_find_no_shortcut)
{
    SPAWN(world, CVY_ZERO(Number));
    static const char zeros[784];
    assert_memory_equal(world, zeros, sizeof zeros);
}

SINGLE_TEST(get_refuses_a_known_name_with_another_size)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    cvy_type wrong = *CVY_TYPE(Number);
    wrong.size *= 2;
    assert_numbered(world, &e, 1);
    assert_refused(test, cvy_get_(world, e, &wrong), CVY_ERROR_TYPE, "Number");
}

typedef struct {
    cvy_world *world;
    cvy_entity entity;
} Asker;

static void get_in_vain(void *value, void *context)
{
    (void)context;
    const Asker *asker = value;
    CHECK(!cvy_get(asker->world, asker->entity, Number));
}
CVY_COMPONENT(Asker, .destroy = get_in_vain);

static void get_as_the_host(cvy_batch *batch)
{
    const Number *number = cvy_get(batch->world, *(const cvy_entity *)batch->context, Number);
    CHECK(number && number->value == 0);
}

static void get_from_a_system(cvy_batch *batch)
{
    get_in_vain(&(Asker){batch->world, *(const cvy_entity *)batch->context}, NULL);
}

WORLD_TEST(get_is_refused_in_a_hook_or_system_though_the_host_has_just_asked)
{
    cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    const cvy_entity asker = SPAWN(world, CVY_VALUE(Asker, {world, e}));
    assert_numbered(world, &e, 1);
    assert_ok(cvy_destroy(world, asker));
    assert_error(test, CVY_ERROR_BUSY, "cvy_get", "hook");

    SYSTEM(world, .exclusive = get_as_the_host, .context = &e);
    SYSTEM(world, .run = get_from_a_system, .context = &e);
    assert_numbered(world, &e, 1);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_BUSY, "cvy_get");
}

WORLD_TEST(get_waits_for_a_started_step_though_the_host_has_just_asked)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    for (int frame = 0; frame < 3; frame++) {
        assert_value(world, e[0], Number, frame);
        assert_ok(cvy_world_start(world, 1));
        assert_value(world, e[MANY - 1], Number, MANY + frame);
    }
    assert_ok(cvy_world_wait(world));
}
