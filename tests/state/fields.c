/* Unions and bitfields, in everything that goes by a type's fields. */
#include "inspect/captured.h"

#include <string.h>

enum {
    FOLLOW = 1,
    WALK
};

typedef struct Goal {
    uint32_t order;
    uint32_t urgent : 1, : 4, patience : 7;
    int32_t mood : 4;
    union {
        cvy_entity leader;
        int32_t point[2];
    };
} Goal;
#define GOAL_FIELDS                                                                                          \
    CVY_FIELDS(                                                                                              \
        CVY_FIELD(Goal, order, CVY_U32), CVY_FIELD(Goal, leader, CVY_ENTITY | CVY_WHEN(FOLLOW)),             \
        CVY_FIELD(Goal, point, CVY_I32 | CVY_WHEN(WALK)), CVY_BIT_FIELD(urgent, CVY_UNSIGNED_BITS, 32, 1),   \
        CVY_BIT_FIELD(patience, CVY_UNSIGNED_BITS, 37, 7), CVY_BIT_FIELD(mood, CVY_SIGNED_BITS, 44, 4))
CVY_COMPONENT(Goal, .fields = GOAL_FIELDS);
CVY_BUFFER(Goals, Goal, 1, .fields = GOAL_FIELDS);

/* A point with the very bytes of an entity's handle. */
static Goal walk_to(cvy_entity bytes)
{
    return (Goal){.order = WALK, .leader = bytes};
}

WORLD_TEST(a_scene_rewrites_a_union_only_while_it_holds_an_entity)
{
    fixture *source = fixture_open(1);
    cvy_spawn_many(world, 5, NULL, CVY_ZERO(cvy_disabled));
    const cvy_entity leader = cvy_spawn(source->world);
    Goal goals[] = {
        {.order = FOLLOW, .leader = leader}, walk_to(leader), {.order = WALK, .point = {40, -50}}};
    cvy_entity moved[4] = {[3] = leader};
    for (size_t i = 0; i < 3; i++) {
        moved[i] = cvy_spawn(source->world, CVY_COPY(Goal, &goals[i]), CVY_VALUE(Goals, CVY_ITEMS(goals, 3)));
    }
    assert_ok(cvy_scene_move(world, source->world, 0, moved, 4));
    fixture_close(source);
    assert_int_not_equal(moved[3], leader);
    for (size_t i = 0; i < 3; i++) {
        const cvy_entity expected = i ? goals[i].leader : moved[3];
        assert_int_equal(cvy_get(world, moved[i], Goal)->leader, expected);
        assert_int_equal(cvy_items(cvy_get(world, moved[0], Goals))[i].leader, expected);
    }
}

static void set_goals(cvy_batch *batch)
{
    const cvy_entity *entities = batch->context;
    const cvy_entity pending = cvy_defer_spawn(batch->commands);
    const Goal walk = walk_to(pending);
    cvy_defer_set(batch->commands, entities[0], Goal, {.order = FOLLOW, .leader = pending});
    cvy_defer_set_from(batch->commands, entities[1], Goal, &walk);
    *(cvy_entity *)batch->state = pending;
}

WORLD_TEST(only_the_entity_of_a_union_can_be_pending)
{
    cvy_entity entities[2];
    assert_ok(cvy_spawn_many(world, 2, entities, CVY_ZERO(Goal)));
    const cvy_system system =
        cvy_system_create(world, &(cvy_system_desc){.run = set_goals, .context = entities, .state_size = 8});
    assert_ok(cvy_world_step(world, 0));
    const cvy_entity pending = *(cvy_entity *)cvy_system_state(world, system);
    assert_true(cvy_alive(world, cvy_get(world, entities[0], Goal)->leader));
    assert_int_equal(cvy_get(world, entities[1], Goal)->leader, pending);

    const Goal walk = walk_to(pending);
    assert_ok(cvy_set_from(world, entities[0], Goal, &walk));
    assert_fails(test, cvy_set(world, entities[0], Goal, {.order = FOLLOW, .leader = pending}),
                 CVY_ERROR_STALE, "Goal");
}

/* Returns the diff of two worlds that hold these values, which is empty if they hash alike. */
static const char *diff_of(const Goal *first, const Goal *second)
{
    static cvy_difference difference;
    fixture *sides[] = {fixture_open(1), fixture_open(1)};
    cvy_spawn(sides[0]->world, CVY_COPY(Goal, first));
    cvy_spawn(sides[1]->world, CVY_COPY(Goal, second));
    assert_int_equal(cvy_world_diff(sides[0]->world, sides[1]->world, &difference),
                     cvy_world_hash(sides[0]->world) != cvy_world_hash(sides[1]->world));
    fixture_close(sides[0]);
    fixture_close(sides[1]);
    return difference.message;
}

SINGLE_TEST(hashes_and_diffs_see_the_member_that_is_held_and_each_bitfield)
{
    assert_non_null(strstr(diff_of(&(Goal){.order = WALK}, &(Goal){.order = WALK, .point = {0, -2}}),
                           "Goal.point[1] is 0 in the first world and -2"));
    assert_non_null(strstr(diff_of(&(Goal){.order = WALK}, &(Goal){.order = FOLLOW}), "Goal.order is 2"));
    assert_non_null(strstr(diff_of(&(Goal){.patience = 64}, &(Goal){0}), "Goal.patience is 64"));
    assert_non_null(strstr(diff_of(&(Goal){.mood = -3}, &(Goal){0}), "Goal.mood is -3"));

    Goal clean, littered;
    memset(&clean, 0, sizeof clean);
    memset(&littered, 0xff, sizeof littered);
    littered.order = 0;
    littered.urgent = 0;
    littered.patience = 0;
    littered.mood = 0;
    assert_string_equal(diff_of(&clean, &littered), "");
}

SINGLE_TEST(a_view_shows_the_member_that_is_held_and_each_bitfield)
{
    const cvy_entity entity =
        cvy_spawn(world, CVY_VALUE(Goal, {.order = WALK, .point = {3, 4}, .patience = 100, .mood = -8}));
    assert_ok(cvy_view_entity(world, entity, capture()));
    assert_captured("{order = 2, point = [3, 4], urgent = 0, patience = 100, mood = -8}");
}

/* The union's members have parted ways, and the bitfields have moved. */
typedef struct LaterGoal {
    union {
        _Alignas(8) cvy_entity leader; /* so that the bits have the same places on i686 */
        struct {
            int32_t speed, point[2];
        };
    };
    uint32_t order;
    int32_t mood : 4;
    uint32_t patience : 7, urgent : 1;
} LaterGoal;

SINGLE_TEST(a_load_migrates_unions_and_bitfields)
{
    /* These are static so that their padding is zero: the load warns if it leaves out anything else. */
    static const Goal walking = {.order = WALK, .point = {3, 4}, .patience = 100, .mood = -8};
    static Goal following = {.order = FOLLOW, .urgent = 1};
    const cvy_entity walker = cvy_spawn(world, CVY_ARRAY(Goal, &walking));
    following.leader = walker;
    const cvy_entity follower = cvy_spawn(world, CVY_ARRAY(Goal, &following));
    char saved[4096];
    const size_t size = cvy_world_save_memory(world, saved, sizeof saved);

    fixture *unaware = fixture_open(1);
    assert_ok(cvy_world_load_memory(unaware->world, saved, size, NULL));
    assert_int_equal(cvy_world_hash(unaware->world), cvy_world_hash(world));
    assert_ok(cvy_set(unaware->world, walker, Goal, {0}));
    fixture_close(unaware);

    const cvy_type later = {
        .name = "Goal",
        .size = sizeof(LaterGoal),
        .alignment = _Alignof(LaterGoal),
        .fields = CVY_FIELDS(
            CVY_BIT_FIELD(mood, CVY_SIGNED_BITS, 160, 4), CVY_BIT_FIELD(patience, CVY_UNSIGNED_BITS, 164, 7),
            CVY_BIT_FIELD(urgent, CVY_UNSIGNED_BITS, 171, 1), CVY_FIELD(LaterGoal, order, CVY_U32),
            CVY_FIELD(LaterGoal, point, CVY_I32 | CVY_WHEN(WALK)),
            CVY_FIELD(LaterGoal, leader, CVY_ENTITY | CVY_WHEN(FOLLOW))),
    };
    fixture *newer = fixture_open(1);
    assert_ok(cvy_world_load_memory(newer->world, saved, size, CVY_TYPES(&later)));
    const LaterGoal *goal = cvy_get_type(newer->world, walker, &later);
    assert_true(!goal->speed && goal->point[0] == 3 && goal->point[1] == 4);
    assert_true(goal->patience == 100 && goal->mood == -8 && !goal->urgent);
    goal = cvy_get_type(newer->world, follower, &later);
    assert_true(goal->leader == walker && goal->urgent && !goal->patience);
    assert_int_equal(cvy_world_hash(newer->world), cvy_world_hash(world));
    fixture_close(newer);
}

SINGLE_TEST(unsound_unions_and_bitfields_are_refused)
{
    const cvy_field order = CVY_FIELD(Goal, order, CVY_U32);
    const cvy_field leader = CVY_FIELD(Goal, leader, CVY_ENTITY | CVY_WHEN(FOLLOW));
    const struct {
        const cvy_fields *fields;
        const char *words;
    } cases[] = {
        {CVY_FIELDS(leader, order), "selector"},
        {CVY_FIELDS(CVY_FIELD(Goal, order, CVY_F32), leader), "selector"},
        {CVY_FIELDS(order, leader, CVY_FIELD(Goal, point, CVY_I32 | CVY_WHEN(FOLLOW))), "overlap"},
        {CVY_FIELDS(order, leader, CVY_BIT_FIELD(urgent, CVY_UNSIGNED_BITS, 32, 1),
                    CVY_FIELD(Goal, point, CVY_I32 | CVY_WHEN(0))),
         "overlap"},
        {CVY_FIELDS(order, CVY_BIT_FIELD(urgent, CVY_UNSIGNED_BITS | CVY_WHEN(1), 31, 1)), "overlap"},
        {CVY_FIELDS(order, CVY_FIELD(Goal, point, CVY_I32 | CVY_WHEN(4095))), "kind"},
        {CVY_FIELDS(CVY_BIT_FIELD(urgent, CVY_UNSIGNED_BITS, 0, 33)), "kind"},
        {CVY_FIELDS(CVY_BIT_FIELD(urgent, CVY_U32, 0, 3)), "kind"},
        {CVY_FIELDS(CVY_BIT_FIELD(urgent, CVY_UNSIGNED_BITS, 127, 2)), "past its end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cvy_type type = *CVY_TYPE(Goal);
        type.fields = cases[i].fields;
        assert_fails(test, cvy_claim_hooks_type(world, &type), CVY_ERROR_ARGUMENT, "Goal", cases[i].words);
    }
}
