/* The command that sets one member of a component. */
#include "support/ledger.h"
#include "support/scene.h"

typedef struct {
    float x, y;
} Point;

typedef struct {
    int32_t points;
    char mood;
    Point at;
    cvy_entity rivals[2];
    uint64_t undeclared;
} Fighter;
CVY_COMPONENT(Fighter,
              .fields = CVY_FIELDS(CVY_FIELD(Fighter, points, CVY_I32), CVY_FIELD(Fighter, mood, CVY_I8),
                                   CVY_FIELD(Fighter, at, CVY_F32), CVY_ENTITY_FIELD(Fighter, rivals)));

typedef struct {
    uint64_t is_attack;
    union {
        double heading;
        cvy_entity victim;
    };
} Goal;

typedef struct {
    uint64_t priority;
    Goal goal;
} Order;
CVY_COMPONENT(Order, .fields = CVY_FIELDS(CVY_FIELD(Order, priority, CVY_U64),
                                          CVY_FIELD(Order, goal.is_attack, CVY_U64),
                                          CVY_FIELD(Order, goal.heading, CVY_F64 | CVY_WHEN(0)),
                                          CVY_FIELD(Order, goal.victim, CVY_ENTITY | CVY_WHEN(1))));

static void set_points(cvy_batch *batch)
{
    const Number *numbers = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(!cvy_defer_set_field(batch->commands, batch->entities[i], Fighter, points, numbers[i].value));
    }
}

static void spawn_rivals(cvy_batch *batch)
{
    const Number *numbers = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity rival = cvy_defer_spawn(batch->commands, CVY_VALUE(Mass, {0}));
        CHECK(!cvy_defer_set_field(batch->commands, rival, Mass, value, numbers[i].value));
        CHECK(!cvy_defer_set_field(batch->commands, batch->entities[i], Fighter, rivals[1], rival));
    }
}

static const cvy_entity *start_fight(cvy_world *world, size_t count)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = set_points);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = spawn_rivals);
    return SPAWN_NUMBERED(world, count, CVY_TYPE(Fighter));
}

WORLD_TEST(two_systems_that_set_different_members_both_take_effect)
{
    const cvy_entity *fighters = start_fight(world, MANY);
    assert_steps(world);
    for (int i = 0; i < MANY; i++) {
        const Fighter *fighter = cvy_get(world, fighters[i], Fighter);
        assert_int_equal(fighter->points, i);
        assert_int_equal(fighter->rivals[0], 0);
        assert_value(world, fighter->rivals[1], Mass, i);
    }
    fixture *alone = fixture_open(1);
    start_fight(alone->world, MANY);
    assert_steps(alone->world);
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(alone->world));
    fixture_close(alone);
}

SINGLE_TEST(a_member_is_set_from_a_scalar_an_initialiser_or_a_variable)
{
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Fighter, {.points = 3, .mood = 1}));
    const cvy_entity other = SPAWN(world, CVY_VALUE(Fighter, {.points = 4}));
    const Point point = {5, 6};
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_field(commands, entity, Fighter, mood, 7));
    assert_ok(cvy_defer_set_field(commands, entity, Fighter, at, {1, 2}));
    assert_ok(cvy_defer_set_field(commands, entity, Fighter, at.y, 9));
    assert_ok(cvy_defer_set_field(commands, entity, Fighter, rivals, {other, entity}));
    assert_ok(cvy_defer_set_field(commands, entity, Fighter, undeclared, UINT64_MAX));
    assert_ok(cvy_defer_set_field(commands, other, Fighter, at, point));
    assert_ok(cvy_defer_set_field_type(commands, other, CVY_TYPE(Fighter), 0, sizeof(int32_t), NULL));
    assert_applies(world, commands);
    const Fighter *set = cvy_get(world, entity, Fighter);
    assert_true(set->points == 3 && set->mood == 7 && set->at.x == 1 && set->at.y == 9);
    assert_true(set->rivals[0] == other && set->rivals[1] == entity && set->undeclared == UINT64_MAX);
    assert_true(cvy_get(world, other, Fighter)->at.y == 6 && !cvy_get(world, other, Fighter)->points);
}

WORLD_TEST(a_member_is_set_in_replay_order_and_skipped_where_the_component_is_absent)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_field(commands, e[0], Fighter, points, 1));
    assert_ok(cvy_defer_set(commands, e[0], Fighter, {.mood = 2}));
    assert_ok(cvy_defer_set_field(commands, e[0], Fighter, at.x, 3));
    assert_ok(cvy_defer_destroy(commands, e[1]));
    assert_ok(cvy_defer_set_field(commands, e[1], Number, value, 4));
    assert_ok(cvy_defer_set_field(commands, e[2], Number, value, 5));
    assert_ok(cvy_defer_set(commands, e[2], Number, {6}));
    assert_ok(cvy_defer_set_field(commands, e[2], Heat, value, 7));
    assert_applies(world, commands);
    const Fighter *fighter = cvy_get(world, e[0], Fighter);
    assert_true(fighter->points == 0 && fighter->mood == 2 && fighter->at.x == 3);
    assert_value(world, e[2], Number, 6);
    assert_false(cvy_has(world, e[2], Heat));
    assert_int_equal(cvy_world_skipped(world), 3);
}

SINGLE_TEST(a_union_holds_a_pending_entity_only_where_it_holds_an_entity)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 4, CVY_TYPE(Order));
    cvy_modify(world, e[1], Order)->goal.is_attack = 1;
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity victim = cvy_defer_spawn(commands, CVY_VALUE(Mass, {8}));
    assert_ok(cvy_defer_set_field(commands, e[0], Order, goal, {1, .victim = victim}));
    assert_ok(cvy_defer_set_field(commands, e[1], Order, goal.victim, victim));
    /* A negative number has the bit that marks a pending entity. */
    assert_ok(cvy_defer_set_field(commands, e[2], Order, goal, {0, .heading = -1.5}));
    assert_ok(cvy_defer_set_field(commands, e[3], Order, goal.heading, -1.5));
    assert_applies(world, commands);
    for (int i = 0; i < 2; i++) {
        assert_value(world, cvy_get(world, e[i], Order)->goal.victim, Mass, 8);
        assert_true(cvy_get(world, e[2 + i], Order)->goal.heading == -1.5);
    }
}

WORLD_TEST(change_filters_snapshots_and_saves_see_a_member_that_was_set)
{
    const cvy_entity entity = SPAWN_NUMBERED(world, MANY)[7];
    atomic_size_t changed = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number, CVY_CHANGED)), .each = count_rows, .context = &changed);
    assert_steps(world);
    take(&changed);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    const uint64_t before = cvy_world_hash(world);

    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_field(commands, entity, Number, value, -1));
    assert_ok(cvy_commands_submit(world, commands));
    assert_steps(world);
    assert_int_equal(take(&changed), CVY_CHUNK_ROWS);
    assert_int_not_equal(cvy_world_hash(world), before);
    const size_t size = cvy_world_save_memory(world, NULL, 0);
    char *saved = malloc(size);
    assert_int_equal(cvy_world_save_memory(world, saved, size), size);

    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(cvy_world_hash(world), before);
    assert_value(world, entity, Number, 7);
    assert_ok(cvy_world_load_memory(world, saved, size, NULL));
    assert_value(world, entity, Number, -1);
    free(saved);
}

SINGLE_TEST(a_member_is_set_or_refused_whole_when_memory_runs_out)
{
    for (size_t nth = 1, refusals = 1; refusals; nth++) {
        fixture *poor = fixture_open(1);
        const cvy_entity entity = SPAWN(poor->world, CVY_ZERO(Aim));
        cvy_commands *commands = cvy_commands_create(poor->world);
        counting_allocator_fail_nth(&poor->memory, nth);
        const cvy_result early = cvy_defer_set_field(commands, entity, Aim, target, entity);
        const cvy_entity pending = cvy_defer_spawn(commands, CVY_VALUE(Mass, {1}));
        assert_true(pending && !cvy_defer_set_field(commands, entity, Aim, target, pending));
        assert_ok(cvy_commands_submit(poor->world, commands));
        if (cvy_world_sync(poor->world) || early) {
            assert_error(poor, CVY_ERROR_MEMORY, "out of memory");
        }
        refusals = poor->memory.refusals;
        counting_allocator_fail_nth(&poor->memory, 0);
        assert_ok(cvy_world_sync(poor->world));
        assert_value(poor->world, cvy_get(poor->world, entity, Aim)->target, Mass, 1);
        fixture_close(poor);
    }
}

SINGLE_TEST(only_bytes_within_a_value_that_owns_nothing_can_be_set)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_type *number = CVY_TYPE(Number);
    assert_fails(test, cvy_defer_set_field(commands, e, Path, count, 9), CVY_ERROR_TYPE, "Path", "buffer");
    assert_fails(test, cvy_defer_set_field(commands, e, Unique, id, 1), CVY_ERROR_TYPE, "Unique", "hook");
    assert_fails(test, cvy_defer_set_field(commands, e, cvy_links, parent, e), CVY_ERROR_TYPE, "cvy_links",
                 "built in");
    assert_fails(test, cvy_defer_set_field_type(commands, e, CVY_TYPE(Red), 0, 1, ""), CVY_ERROR_TYPE, "Red",
                 "tag");
    const size_t spans[][2] = {{0, 0}, {0, 5}, {4, 1}, {SIZE_MAX, 2}, {2, SIZE_MAX}};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        assert_fails(test, cvy_defer_set_field_type(commands, e, number, spans[i][0], spans[i][1], NULL),
                     CVY_ERROR_ARGUMENT, "Number", "has 4 bytes");
    }
    assert_fails(test, cvy_defer_set_field_type(commands, e, NULL, 0, 1, ""), CVY_ERROR_ARGUMENT, "null");
    assert_int_equal(cvy_defer_set_field(NULL, e, Number, value, 1), CVY_ERROR_ARGUMENT);

    const cvy_type wider = {.name = "Number", .size = 64, .alignment = 4};
    assert_ok(cvy_defer_set_field_type(commands, e, &wider, 60, 4, "abc"));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_TYPE, "Number", "size");
}

WORLD_TEST(a_stale_pending_entity_in_a_member_is_an_error_and_becomes_null)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Aim));
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity stale = cvy_defer_spawn(commands);
    assert_applies(world, commands);
    assert_ok(cvy_defer_set_field(commands, entity, Aim, target, stale));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_STALE, "a field of Aim");
    assert_int_equal(cvy_get(world, entity, Aim)->target, 0);
}
