/* Reloads one of skirmish's systems, from a plugin in which its type has a new field, in the middle of a
 * fight. */
#include "reload/aim_plugin.h"
#include "simulation.h"
#include "support/suite.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    SOLDIERS = 60,
    FRAMES = 30
};

static void deploy(cvy_world *world)
{
    assert_ok(cvy_set_resource(world, Battle, {.seed = 1, .size = {40, 40}}));
    assert_ok(cvy_set_resource(world, Casualties, {{0}}));
    for (uint32_t faction = RED; faction < FACTION_COUNT; faction++) {
        const cvy_entity squad = cvy_spawn(world, CVY_VALUE(Squad, {faction, {20, 20}}));
        for (int i = 0; i < SOLDIERS / 2; i++) {
            const cvy_entity unit =
                cvy_spawn_child(world, squad, CVY_VALUE(Position, {faction == RED ? 16 : 24, 5 + (float)i}),
                                CVY_ZERO(Velocity), CVY_VALUE(Heading, {1, 0}), CVY_VALUE(Faction, {faction}),
                                CVY_ZERO(Threats), CVY_VALUE(Body, {.radius = 0.4F, .speed = 3}),
                                CVY_VALUE(Health, {60, 60}));
            assert_true(cvy_spawn_child(
                world, unit, CVY_ZERO(Target), CVY_VALUE(Heading, {1, 0}),
                CVY_VALUE(Weapon, {.range = 10, .turn_rate = 20, .damage = 12, .reload_frames = 8 + i % 5})));
        }
    }
}

static void fight(cvy_world *world)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        assert_ok(cvy_world_step(world, 1.0F / 60));
    }
}

static void load_into(cvy_world *to, cvy_world *from)
{
    const size_t size = cvy_world_save_memory(from, NULL, 0);
    void *bytes = malloc(size);
    assert_int_equal(cvy_world_save_memory(from, bytes, size), size);
    assert_ok(cvy_world_load_memory(to, bytes, size, NULL));
    free(bytes);
}

WORLD_TEST(a_rebuilt_system_with_a_new_field_goes_on_with_the_same_fight)
{
    fixture *old_build = fixture_open(1), *new_build = fixture_open(1);
    simulation_create_systems(world);
    simulation_create_systems(old_build->world);
    simulation_create_systems(new_build->world);
    deploy(world);
    fight(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    load_into(old_build->world, world);

    void *library = dlopen(AIM_PLUGIN, RTLD_NOW);
    assert_string_equal(library ? "" : dlerror(), "");
    const aim_plugin_calls *plugin = dlsym(library, "aim_plugin");
    assert_ok(plugin->take_over(new_build->world));
    load_into(new_build->world, world);
    assert_ok(plugin->take_over(world));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(new_build->world));
    assert_int_equal(plugin->count_shots(world), 0);
    assert_refused(test, cvy_component_hash(world, Weapon), CVY_ERROR_TYPE, "Weapon", "replaced");

    const uint64_t health_before = cvy_component_hash(world, Health);
    fight(old_build->world);
    fight(new_build->world);
    for (int replayed = 0; replayed < 2; replayed++) {
        fight(world);
        assert_true(plugin->count_shots(world) > 0);
        assert_int_equal(cvy_world_hash(world), cvy_world_hash(new_build->world));
        assert_int_not_equal(cvy_component_hash(world, Health), health_before);
        assert_int_equal(cvy_component_hash(world, Health), cvy_component_hash(old_build->world, Health));
        assert_int_equal(cvy_component_hash(world, Position), cvy_component_hash(old_build->world, Position));
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
    fixture_close(old_build);
    fixture_close(new_build);
    fixture_destroy_world(test);
    assert_ok(dlclose(library));
}
