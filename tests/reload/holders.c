/* All that holds a type's values or names its fields follows the replacement. */
#include "reload/units.h"

static void assert_grown(const void *values, size_t at, int64_t health)
{
    const GrownUnit *unit = (const GrownUnit *)values + at;
    assert_true(unit->armour == 7 && unit->health == health);
}

static void collect_two(cvy_batch *batch)
{
    CHECK(!cvy_collect_type(batch, &old_unit, (const uint64_t[]){9, 4},
                            (const OldUnit[]){{1, 0, 0}, {2, 0, 0}}, 2));
}

WORLD_TEST(resources_events_and_lists_are_converted_in_the_world_and_in_snapshots)
{
    const cvy_system collector =
        SYSTEM(world, .run = collect_two, .terms = CVY_TERMS(UNIT_TERM(&old_unit, COLLECT_BY_KEY)));
    assert_steps(world);
    assert_ok(cvy_system_destroy(world, collector));
    size_t count = 0;
    cvy_world_receive_type(world, &old_unit, &count);
    assert_ok(cvy_world_send_type(world, &old_unit, (const OldUnit[]){{3, 0, 0}, {4, 0, 0}}, 2));
    assert_ok(cvy_world_send(world, Number, {1}));
    assert_ok(cvy_set_resource_type(world, &old_unit, &(OldUnit){5, 0, 0}));
    assert_ok(cvy_set_resource(world, Number, {6}));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));

    assert_ok(REPLACE(world, &renamed_unit));
    for (int restored = 0; restored < 2; restored++) {
        const cvy_list *list = cvy_world_collected_type(world, &renamed_unit);
        assert_grown(list->items, cvy_list_search(list, 4, 4).begin, 2);
        assert_grown(list->items, cvy_list_search(list, 9, 9).begin, 1);
        assert_grown(cvy_world_receive_type(world, &renamed_unit, &count), 1, 4);
        assert_int_equal(count, 2);
        assert_grown(cvy_get_resource_type(world, &renamed_unit), 0, 5);
        assert_ok(cvy_remove_resource_type(world, &renamed_unit));
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

/* Adds up the health of the units that it hears of, or that have gone. */
static void receive_units(cvy_batch *batch)
{
    size_t count = 0;
    const GrownUnit *units = cvy_receive_type(batch, &grown_unit, &count);
    for (size_t i = 0; i < count; i++) {
        *(int64_t *)batch->context += units[i].health;
    }
}

static void mourn_units(cvy_batch *batch)
{
    const cvy_reactions *told = cvy_read_reactions_type(batch, &grown_unit);
    const GrownUnit *units = told->last_values;
    for (size_t i = 0; i < told->removed_count; i++) {
        *(int64_t *)batch->context += units[i].health;
    }
}

WORLD_TEST(receivers_and_local_ones_get_the_events_that_were_waiting_once)
{
    int64_t heard[2] = {0};
    for (int local = 0; local < 2; local++) {
        SYSTEM(world, .run = receive_units, .context = &heard[local], .local = local,
               .terms = CVY_TERMS(UNIT_TERM(&old_unit, RECEIVE)));
    }
    assert_ok(cvy_world_send_type(world, &old_unit, (const OldUnit[]){{3, 0, 0}, {4, 0, 0}}, 2));
    assert_ok(REPLACE(world, &grown_unit));
    assert_steps(world);
    assert_steps(world);
    assert_true(heard[0] == 7 && heard[1] == 7);
}

static void use_up_reactions(cvy_batch *batch)
{
    cvy_read_reactions_type(batch, &old_unit);
}

WORLD_TEST(the_last_values_of_removals_are_converted)
{
    int64_t mourned = 0;
    const cvy_system system = SYSTEM(world, .run = use_up_reactions, .context = &mourned,
                                     .terms = CVY_TERMS(UNIT_TERM(&old_unit, REACT)));
    const cvy_entity early = spawn_unit(world, &old_unit, (OldUnit){40, 0, 0});
    const cvy_entity late = spawn_unit(world, &old_unit, (OldUnit){2, 0, 0});
    assert_steps(world);
    assert_int_equal(cvy_world_reactions_type(world, &old_unit)->added_count, 2);
    assert_ok(cvy_destroy(world, early));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));

    assert_ok(REPLACE(world, &grown_unit));
    assert_ok(cvy_system_replace(world, system, &(cvy_system_desc){.run = mourn_units}));
    assert_grown(cvy_world_reactions_type(world, &grown_unit)->last_values, 0, 40);
    assert_ok(cvy_destroy(world, late));
    assert_steps(world);
    assert_int_equal(mourned, 42);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_steps(world);
    assert_int_equal(mourned, 82);
}

static void count_wolves_by_index(cvy_batch *batch)
{
    const cvy_field_index *sides = cvy_read_index_type(batch, &renamed_unit, "side");
    *(size_t *)batch->context = cvy_holders(sides, NEW_WOLVES).count;
}

WORLD_TEST(terms_and_indexes_follow_a_renamed_field_and_a_renumbered_constant)
{
    const cvy_field_value wolves = {"team", OLD_WOLVES};
    const cvy_term where = {&old_unit, CVY_ACCESS_WHERE, 0, (uintptr_t)&wolves};
    const cvy_term index = {&old_unit, CVY_ACCESS_INDEX, 0, (uintptr_t)&wolves};
    const cvy_query query = QUERY(world, where);
    atomic_size_t visited = 0;
    size_t indexed = 0;
    SYSTEM(world, .each = count_rows, .context = &visited, .terms = CVY_TERMS(where));
    SYSTEM(world, .run = count_wolves_by_index, .context = &indexed, .terms = CVY_TERMS(index),
           .needs = CVY_QUERIES(query));
    for (int i = 0; i < 30; i++) {
        spawn_unit(world, &old_unit, (OldUnit){i, i % 3 == 0, 0});
    }
    assert_int_equal(cvy_holders(cvy_get_index_type(world, &old_unit, "team"), OLD_WOLVES).count, 10);

    assert_ok(REPLACE(world, &renamed_unit));
    assert_int_equal(cvy_query_count(world, query), 10);
    assert_int_equal(cvy_holders(cvy_get_index_type(world, &renamed_unit, "side"), NEW_WOLVES).count, 10);
    assert_steps(world);
    assert_true(take(&visited) == 10 && indexed == 10);
}

SINGLE_TEST(a_term_for_a_removed_constant_is_refused_and_a_grouping_is_not)
{
    cvy_type wolves_only = old_unit;
    wolves_only.details = CVY_DETAILS(CVY_ENUM(team, {"wolves", 0}));
    const cvy_field_value sheep = {"team", 0};
    const cvy_term where = {&old_unit, CVY_ACCESS_WHERE, 0, (uintptr_t)&sheep};
    const cvy_term group = {&old_unit, CVY_ACCESS_GROUP_BY, 0, (uintptr_t)&sheep};
    const cvy_query query = QUERY(world, where);
    QUERY(world, group);
    assert_fails(test, REPLACE(world, &wolves_only), CVY_ERROR_TYPE, "Unit", "team", "constant");
    assert_ok(cvy_query_destroy(world, query));
    assert_ok(REPLACE(world, &wolves_only));
}

SINGLE_TEST(an_enum_that_one_build_names_is_followed_by_the_next)
{
    cvy_type unnamed = old_unit, renumbered = old_unit;
    unnamed.details = NULL;
    renumbered.details = CVY_DETAILS(CVY_ENUM(team, {"sheep", 0}, {"wolves", NEW_WOLVES}));
    const cvy_entity wolf = spawn_unit(world, &unnamed, (OldUnit){.team = OLD_WOLVES});
    assert_ok(REPLACE(world, &old_unit));
    assert_ok(REPLACE(world, &renumbered));
    assert_int_equal(((const OldUnit *)cvy_get_type(world, wolf, &renumbered))->team, NEW_WOLVES);
}

SINGLE_TEST(a_relation_gets_its_rule_and_loses_it)
{
    const cvy_entity targets[] = {SPAWN(world, CVY_ZERO(Number)), SPAWN(world, CVY_ZERO(Number))};
    const cvy_entity first = spawn_unit(world, &old_unit, (OldUnit){.target = targets[0]});
    const cvy_entity second = spawn_unit(world, &old_unit, (OldUnit){.target = targets[1]});
    assert_ok(REPLACE(world, &relating_unit));
    assert_ok(cvy_destroy(world, targets[0]));
    assert_false(cvy_alive(world, first));
    assert_ok(REPLACE(world, &grown_unit));
    assert_ok(cvy_destroy(world, targets[1]));
    assert_true(cvy_alive(world, second));
}

typedef struct {
    int32_t push;
} Force;
CVY_COMPONENT(Force, .fields = CVY_FIELDS(CVY_FIELD(Force, push, CVY_I32)));

typedef struct {
    int64_t pull, push;
} WideForce;
static const cvy_type wide_force = {
    .name = "Force",
    .size = sizeof(WideForce),
    .alignment = _Alignof(WideForce),
    .fields = CVY_FIELDS(CVY_FIELD(WideForce, pull, CVY_I64), CVY_FIELD(WideForce, push, CVY_I64))};

static void push_once(cvy_batch *batch)
{
    const cvy_type *type = *(const cvy_type **)batch->context;
    const void *one = type == &wide_force ? (const void *)&(WideForce){2, 1} : &(Force){1};
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(!cvy_accumulate_type(batch, batch->entities + i, 1, type, one));
    }
}

WORLD_TEST(sums_take_the_new_layout)
{
    const cvy_type *type = CVY_TYPE(Force);
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, type);
    SYSTEM(world, .each = push_once, .context = (void *)&type,
           .terms = CVY_TERMS(CVY_WITH(Number), CVY_ACCUMULATE(Force)));
    assert_steps(world);
    type = &wide_force;
    assert_ok(REPLACE(world, type));
    assert_steps(world);
    const WideForce *force = cvy_get_type(world, entities[MANY - 1], type);
    assert_true(force->pull == 2 && force->push == 2);
}

WORLD_TEST(a_change_filter_sees_what_it_had_yet_to_see_and_no_more)
{
    atomic_size_t visited = 0;
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, &old_unit);
    SYSTEM(world, .each = count_rows, .context = &visited, .terms = CVY_TERMS(CVY_READ(Number, CVY_CHANGED)));
    assert_steps(world);
    assert_int_equal(take(&visited), MANY);
    assert_ok(cvy_set(world, entities[0], Number, {1}));
    assert_ok(REPLACE(world, &grown_unit));
    assert_steps(world);
    assert_int_equal(take(&visited), CVY_CHUNK_ROWS);
}

SINGLE_TEST(a_watch_outlasts_a_replacement_and_names_it_as_the_cause)
{
    const cvy_entity unit = spawn_unit(world, &old_unit, (OldUnit){40, 0, 0});
    const cvy_watch watch =
        made(cvy_watch_start(world, &(cvy_watch_desc){.entity = unit, .type = &old_unit, .field = "health"}));
    assert_ok(REPLACE(world, &swapped_unit));
    const cvy_watch_change *change = cvy_watch_next(world, watch);
    assert_string_equal(change->call, "cvy_world_replace_types");
    assert_true(change->after.kind == CVY_F32 && *(const float *)change->after.data == 40);
    assert_null(cvy_watch_next(world, watch));
    assert_ok(cvy_set_type(world, unit, &swapped_unit, &(SwappedUnit){.health = 3}));
    assert_true(*(const float *)cvy_watch_next(world, watch)->after.data == 3);
}
