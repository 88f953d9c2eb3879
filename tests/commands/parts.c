/* Reaching the copies of a prefab's descendants, directly and by command. */
#include "support/scene.h"

/* The tree is hull(turret(barrel), track), and each has its own Mass. */
typedef struct tank {
    cvy_entity hull, turret, barrel, track;
} tank;

static tank make_tank(cvy_world *world)
{
    tank prefab = {.hull = SPAWN(world, CVY_VALUE(Mass, {1}), CVY_ZERO(cvy_prefab))};
    prefab.turret = made(cvy_spawn_child(world, prefab.hull, CVY_VALUE(Mass, {2})));
    prefab.barrel = made(cvy_spawn_child(world, prefab.turret, CVY_VALUE(Mass, {3})));
    prefab.track = made(cvy_spawn_child(world, prefab.hull, CVY_VALUE(Mass, {4})));
    return prefab;
}

static tank tank_under(cvy_world *world, cvy_entity hull)
{
    const cvy_links links = cvy_get_links(world, hull);
    const tank copy = {hull, links.first_child, cvy_get_links(world, links.first_child).first_child,
                       links.last_child};
    assert_value(world, copy.hull, Mass, 1);
    assert_value(world, copy.turret, Mass, 2);
    assert_value(world, copy.barrel, Mass, 3);
    assert_value(world, copy.track, Mass, 4);
    return copy;
}

SINGLE_TEST(an_instance_with_parts_is_the_same_as_one_without)
{
    const tank prefab = make_tank(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    cvy_entity plain = 0;
    assert_ok(cvy_instantiate(world, prefab.hull, 1, &plain));
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_snapshot_restore(world, snapshot));

    cvy_entity parts[] = {prefab.track, prefab.barrel};
    assert_int_equal(
        cvy_spawn_with(
            world,
            &(cvy_spawn_desc){.prefab = prefab.hull, .parts = parts, .part_count = 2, .copies = parts}),
        plain);
    assert_int_equal(parts[0], tank_under(world, plain).track);
    assert_int_equal(parts[1], tank_under(world, plain).barrel);
    assert_int_equal(cvy_world_hash(world), hash);
    tank_under(world, cvy_spawn_with(world, &(cvy_spawn_desc){.prefab = prefab.hull}));
    tank_under(world,
               cvy_spawn_with(
                   world, &(cvy_spawn_desc){.prefab = prefab.hull, .parts = &prefab.track, .part_count = 1}));
}

WORLD_TEST(an_instance_with_parts_may_be_a_child)
{
    const tank prefab = make_tank(world);
    const cvy_entity ship = SPAWN(world, CVY_ZERO(Red));
    cvy_entity barrel = 0;
    const cvy_spawn_desc desc = {
        .parent = ship, .prefab = prefab.hull, .parts = &prefab.barrel, .part_count = 1, .copies = &barrel};
    const cvy_entity hull = made(cvy_spawn_with(world, &desc));
    assert_int_equal(cvy_get_links(world, ship).last_child, hull);
    assert_int_equal(tank_under(world, hull).barrel, barrel);

    cvy_commands *commands = cvy_commands_create(world);
    made(cvy_defer_spawn_with(commands, &desc));
    assert_ok(cvy_defer_add(commands, barrel, Blue));
    assert_applies(world, commands);
    assert_true(cvy_has(world, tank_under(world, cvy_get_links(world, hull).next_sibling).barrel, Blue));
}

SINGLE_TEST(a_spawn_with_no_source_or_an_unknown_option_is_refused)
{
    const cvy_entity ship = SPAWN(world, CVY_ZERO(Red));
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_spawn_desc later = {.prefab = ship, .reserved = {[6] = true}};
    assert_refused(test, cvy_instantiate_child(world, ship, 0), CVY_ERROR_DEAD, "null entity");
    assert_refused(test, cvy_spawn_with(world, NULL), CVY_ERROR_ARGUMENT, "null");
    assert_refused(test, cvy_defer_spawn_with(commands, NULL), CVY_ERROR_ARGUMENT, "null");
    assert_refused(test, cvy_spawn_with(world, &later), CVY_ERROR_ARGUMENT, "lacks");
    assert_refused(test, cvy_defer_spawn_with(commands, &later), CVY_ERROR_ARGUMENT, "lacks");
    assert_refused(test, cvy_spawn_with(world, &(cvy_spawn_desc){.value_count = 1}), CVY_ERROR_ARGUMENT,
                   "values");
    assert_int_equal(cvy_world_count(world), 1);
}

SINGLE_TEST(the_list_of_parts_may_lie_in_a_table_that_the_instance_grows)
{
    const cvy_entity root = SPAWN(world, CVY_ZERO(Aim));
    const cvy_entity child = made(cvy_spawn_child(world, root));
    assert_ok(cvy_set(world, root, Aim, {child}));
    for (int i = 0; i < 200; i++) {
        cvy_entity part = 0;
        const cvy_entity copy =
            cvy_spawn_with(world, &(cvy_spawn_desc){.prefab = root,
                                                    .parts = &cvy_get(world, root, Aim)->target,
                                                    .part_count = 1,
                                                    .copies = &part});
        assert_int_equal(cvy_get(world, copy, Aim)->target, part);
    }
}

static void build_tanks(cvy_batch *batch)
{
    const tank *prefab = batch->context;
    const Number *numbers = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_entity parts[] = {prefab->track, prefab->barrel};
        const cvy_entity hull = cvy_defer_spawn_with(
            batch->commands,
            &(cvy_spawn_desc){.prefab = prefab->hull, .parts = parts, .part_count = 2, .copies = parts});
        cvy_defer_set(batch->commands, batch->entities[i], Aim, {hull});
        cvy_defer_set(batch->commands, parts[0], Heat, {numbers[i].value});
        cvy_defer_set(batch->commands, hull, Aim, {parts[1]});
    }
}

static const cvy_entity *open_factories(cvy_world *world, tank *prefab)
{
    *prefab = make_tank(world);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = build_tanks, .context = prefab);
    return SPAWN_NUMBERED(world, MANY);
}

WORLD_TEST(pending_parts_serve_as_targets_and_in_entity_fields)
{
    tank prefab;
    const cvy_entity *factories = open_factories(world, &prefab);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    const size_t size = cvy_world_save_memory(world, NULL, 0);
    char *saved = malloc(size);
    assert_int_equal(cvy_world_save_memory(world, saved, size), size);
    assert_steps(world);
    for (int i = 0; i < MANY; i++) {
        const tank copy = tank_under(world, cvy_get(world, factories[i], Aim)->target);
        assert_value(world, copy.track, Heat, i);
        assert_int_equal(cvy_get(world, copy.hull, Aim)->target, copy.barrel);
    }
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_steps(world);
    assert_int_equal(cvy_world_hash(world), hash);

    fixture *alone = fixture_open(1);
    open_factories(alone->world, &prefab);
    assert_ok(cvy_world_load_memory(alone->world, saved, size, NULL));
    assert_steps(alone->world);
    assert_int_equal(cvy_world_hash(alone->world), hash);
    fixture_close(alone);
    free(saved);
}

WORLD_TEST(the_prefab_and_its_parts_may_themselves_be_pending)
{
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity prefab = cvy_defer_spawn(commands, CVY_ZERO(cvy_prefab));
    cvy_entity part = cvy_defer_spawn_child(commands, prefab, CVY_ZERO(Mass));
    made(cvy_defer_spawn_with(
        commands, &(cvy_spawn_desc){.prefab = prefab, .parts = &part, .part_count = 1, .copies = &part}));
    made(cvy_defer_spawn_with(commands, &(cvy_spawn_desc){.prefab = prefab}));
    assert_ok(cvy_defer_add(commands, part, Red));
    assert_applies(world, commands);
    assert_int_equal(MATCHES(world, CVY_WITH(Mass)), 2);
    assert_int_equal(MATCHES(world, CVY_WITH(Mass), CVY_WITH(Red)), 1);
}

/* Closing the fixture validates the world, which finds any id that stays reserved. */
WORLD_TEST(a_part_that_is_repeated_or_no_descendant_spawns_nothing)
{
    const tank prefab = make_tank(world);
    const cvy_entity dead = made(cvy_spawn_child(world, prefab.hull));
    assert_ok(cvy_destroy(world, dead));
    const cvy_entity wrong[] = {prefab.turret, prefab.hull, SPAWN(world), dead, 0, UINT32_MAX};
    cvy_commands *commands = cvy_commands_create(world);
    const size_t alive = cvy_world_count(world);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        const char *why = i ? "is not its descendant" : "is listed twice";
        const cvy_entity parts[] = {prefab.turret, wrong[i], prefab.track, prefab.barrel};
        cvy_entity out[4] = {0};
        const uint64_t hash = cvy_world_hash(world);
        assert_refused(
            test,
            cvy_spawn_with(
                world,
                &(cvy_spawn_desc){.prefab = prefab.hull, .parts = parts, .part_count = 4, .copies = out}),
            CVY_ERROR_ARGUMENT, "parts[1]", why);
        assert_true(cvy_world_hash(world) == hash && !out[0]);

        made(cvy_defer_spawn_with(
            commands,
            &(cvy_spawn_desc){.prefab = prefab.hull, .parts = parts, .part_count = 4, .copies = out}));
        assert_ok(cvy_defer_add(commands, out[0], Red));
        assert_ok(cvy_commands_submit(world, commands));
        assert_fails(test, cvy_world_sync(world), CVY_ERROR_ARGUMENT, "parts[1]", why);
        assert_int_equal(cvy_world_skipped(world), i + 1);
        assert_int_equal(cvy_world_count(world), alive);
    }
    tank_under(world,
               cvy_spawn_with(world, &(cvy_spawn_desc){
                                         .prefab = prefab.hull, .parts = &prefab.turret, .part_count = 1}));
}

SINGLE_TEST(an_instance_with_parts_needs_a_list_and_a_living_prefab)
{
    const tank prefab = make_tank(world);
    cvy_commands *commands = cvy_commands_create(world);
    assert_refused(test, cvy_spawn_with(world, &(cvy_spawn_desc){.prefab = prefab.hull, .part_count = 1}),
                   CVY_ERROR_ARGUMENT, "null");
    assert_refused(test,
                   cvy_defer_spawn_with(commands, &(cvy_spawn_desc){.prefab = prefab.hull, .part_count = 1}),
                   CVY_ERROR_ARGUMENT, "null");
    assert_refused(test,
                   cvy_defer_spawn_with(commands, &(cvy_spawn_desc){.prefab = prefab.hull,
                                                                    .parts = &prefab.track,
                                                                    .part_count = SIZE_MAX}),
                   CVY_ERROR_LIMIT, "CVY_MAX_ENTITIES");
    assert_ok(cvy_defer_destroy(commands, prefab.hull));
    made(cvy_defer_spawn_with(
        commands, &(cvy_spawn_desc){.prefab = prefab.hull, .parts = &prefab.track, .part_count = 1}));
    assert_applies(world, commands);
    assert_int_equal(cvy_world_skipped(world), 1);
    assert_refused(
        test,
        cvy_spawn_with(world,
                       &(cvy_spawn_desc){.prefab = prefab.hull, .parts = &prefab.track, .part_count = 1}),
        CVY_ERROR_DEAD, "instantiate");
}

SINGLE_TEST(an_instance_with_parts_is_made_whole_or_not_at_all_when_memory_runs_out)
{
    for (size_t nth = 1, refusals = 1; refusals; nth++) {
        fixture *poor = fixture_open(1);
        const tank prefab = make_tank(poor->world);
        cvy_commands *commands = cvy_commands_create(poor->world);
        cvy_entity part = 0;
        counting_allocator_fail_nth(&poor->memory, nth);
        const bool recorded = cvy_defer_spawn_with(
            commands, &(cvy_spawn_desc){
                          .prefab = prefab.hull, .parts = &prefab.barrel, .part_count = 1, .copies = &part});
        assert_ok(recorded ? cvy_defer_add(commands, part, Red) : CVY_OK);
        assert_ok(cvy_commands_submit(poor->world, commands));
        if (cvy_world_sync(poor->world) || !recorded) {
            assert_error(poor, CVY_ERROR_MEMORY, "out of memory");
        }
        refusals = poor->memory.refusals;
        counting_allocator_fail_nth(&poor->memory, 0);
        assert_ok(cvy_world_sync(poor->world));
        assert_int_equal(MATCHES(poor->world, CVY_WITH(Mass)), recorded ? 4 : 0);
        assert_int_equal(MATCHES(poor->world, CVY_WITH(Red)), recorded);
        fixture_close(poor);
    }
}
