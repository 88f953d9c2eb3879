/* Loading, reloading and unloading shared libraries that use a world's types. */
#include "process/plugin.h"
#include "support/suite.h"
#include "world/world.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    HOST = 0,
    NOBODY = -1
};

typedef struct library {
    char path[4096];
    void *handle;
    const plugin_calls *calls;
} library;

static library load(int version)
{
    library loaded;
    (void)snprintf(loaded.path, sizeof loaded.path, "%s/plugin-%d.so", PLUGIN_FOLDER, version);
    loaded.handle = dlopen(loaded.path, RTLD_NOW);
    assert_string_equal(loaded.handle ? "" : dlerror(), "");
    loaded.calls = dlsym(loaded.handle, "plugin");
    assert_non_null(loaded.calls);
    return loaded;
}

static void unload(const library *loaded)
{
    assert_ok(dlclose(loaded->handle));
#ifdef __GLIBC__ /* musl never unloads a library */
    assert_null(dlopen(loaded->path, RTLD_NOW | RTLD_NOLOAD));
#endif
}

static int label_witness, note_witness;

/* Finds out whose hooks the world runs, without naming the types in a call that could take them. */
static void assert_hooks_are_those_of(cvy_world *world, cvy_entity entity, int version)
{
    ((Label *)cvy_get(world, entity, Label))->witness = &label_witness;
    ((Note *)cvy_get(world, entity, Note))->witness = &note_witness;
    label_witness = note_witness = NOBODY;
    assert_true(cvy_world_save_memory(world, NULL, 0));
    assert_int_equal(label_witness, version);
    assert_int_equal(note_witness, version);

    cvy_entity copy = 0;
    label_witness = NOBODY;
    assert_ok(cvy_instantiate(world, entity, 1, &copy));
    assert_int_equal(label_witness, version);
    label_witness = NOBODY;
    assert_ok(cvy_destroy(world, copy));
    assert_int_equal(label_witness, version);
}

static cvy_entity spawn_labelled(cvy_world *world)
{
    return cvy_spawn(world, CVY_ZERO(Label), CVY_ZERO(Note));
}

WORLD_TEST(a_plugin_that_only_reads_leaves_the_hooks_alone)
{
    const cvy_entity entity = spawn_labelled(world);
    const library reader = load(1);
    assert_true(reader.calls->read_every_way(world, entity));
    unload(&reader);
    assert_hooks_are_those_of(world, entity, HOST);
}

static cvy_entity spawn_labelled_by_command(cvy_world *world)
{
    cvy_commands *commands = cvy_commands_create(world);
    cvy_defer_spawn(commands, CVY_ZERO(Label), CVY_ZERO(Note));
    assert_ok(cvy_commands_submit(world, commands));
    assert_ok(cvy_world_sync(world));
    cvy_entity entity = 0;
    assert_int_equal(cvy_query_entities(world, cvy_query_create(world, NULL), &entity, 1), 1);
    return entity;
}

static cvy_entity spawn_labelled_by_scene(cvy_world *world)
{
    fixture *source = fixture_open(1);
    cvy_entity entity = spawn_labelled(source->world);
    assert_ok(cvy_scene_move(world, source->world, 0, &entity, 1));
    fixture_close(source);
    return entity;
}

WORLD_TEST(a_reader_that_met_a_type_first_yields_to_its_first_writer)
{
    cvy_entity (*const ways[])(cvy_world *) = {spawn_labelled, spawn_labelled_by_command,
                                               spawn_labelled_by_scene};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        fixture *other = fixture_open(test->workers);
        const library reader = load(1);
        assert_true(reader.calls->read_every_way(other->world, 0));
        unload(&reader);
        assert_hooks_are_those_of(other->world, ways[i](other->world), HOST);
        fixture_close(other);
    }
}

WORLD_TEST(a_claimed_type_keeps_its_hooks_whoever_writes_it)
{
    assert_ok(cvy_claim_hooks(world, Label));
    assert_ok(cvy_claim_hooks(world, Note));
    const cvy_entity entity = spawn_labelled(world);
    const library writer = load(1);
    assert_true(writer.calls->write_every_way(world, entity));
    unload(&writer);
    assert_hooks_are_those_of(world, entity, HOST);
}

WORLD_TEST(an_unclaimed_type_runs_the_hooks_of_its_latest_writer)
{
    const cvy_entity entity = spawn_labelled(world);
    const library writer = load(1);
    assert_true(writer.calls->write_every_way(world, entity));
    assert_hooks_are_those_of(world, entity, 1);
    unload(&writer);
    assert_ok(cvy_set(world, entity, Label, {NULL}));
    assert_ok(cvy_set(world, entity, Note, {NULL}));
    assert_hooks_are_those_of(world, entity, HOST);
}

WORLD_TEST(a_reloaded_owner_claims_its_types_again_and_serves_old_snapshots)
{
    const library first = load(1);
    assert_true(first.calls->claim(world));
    const cvy_entity entity = spawn_labelled(world);
    assert_hooks_are_those_of(world, entity, 1);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    unload(&first);

    const library second = load(2);
    assert_true(second.calls->claim(world));
    assert_hooks_are_those_of(world, entity, 2);
    assert_ok(cvy_destroy(world, entity));
    label_witness = NOBODY;
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(label_witness, 2);
    fixture_destroy_world(test);
    unload(&second);
}

/* The world meets the types through the plugin's system, and gets values through a load that lists none. */
static void assert_replacing_brings_new_hooks(int workers, uint32_t access)
{
    fixture *source = fixture_open(1);
    const cvy_entity entity = spawn_labelled(source->world);
    char saved[1 << 12];
    const size_t size = cvy_world_save_memory(source->world, saved, sizeof saved);
    fixture_close(source);

    fixture *test = fixture_open(workers);
    library current = load(1);
    assert_true(current.calls->attach_labels(test->world, access));
    assert_ok(cvy_world_load_memory(test->world, saved, size, NULL));
    for (int round = 1; round <= 3; round++) {
        /* Loading before unloading gives the new code other addresses. */
        const int version = 1 + round % 2;
        const library next = load(version);
        unload(&current);
        current = next;
        assert_true(current.calls->attach_labels(test->world, access));
        assert_ok(cvy_world_step(test->world, 0));
        assert_hooks_are_those_of(test->world, entity, version);
    }
    fixture_close(test);
    unload(&current);
}

WORLD_TEST(replacing_a_system_replaces_the_hooks_that_came_with_it)
{
    assert_replacing_brings_new_hooks(test->workers, CVY_ACCESS_WRITE);
    assert_replacing_brings_new_hooks(test->workers, CVY_ACCESS_READ);
}

WORLD_TEST(replacing_refuses_a_type_whose_fields_have_moved)
{
    cvy_spawn(world, CVY_VALUE(Unit, {.health = 100, .ammo = 30}));
    const library first = load(1);
    assert_true(first.calls->attach_units(world));
    unload(&first);

    const library reordered = load(3);
    assert_refused(test, reordered.calls->attach_units(world), CVY_ERROR_TYPE, "Unit", "fields");
    unload(&reordered);

    const library mended = load(2);
    assert_true(mended.calls->attach_units(world));
    assert_ok(cvy_world_step(world, 0));
    assert_int_equal(*(int32_t *)cvy_system_state(world, cvy_system_find(world, "units")), 30);
    unload(&mended);
}

/* The manual's recipe, for a plugin whose systems' terms do not name the type that has changed. */
WORLD_TEST(a_refused_reload_goes_on_with_the_old_code_or_moves_to_a_new_world)
{
    const library first = load(1);
    assert_true(first.calls->claim(world));
    const cvy_entity labelled = spawn_labelled(world);
    cvy_spawn(world, CVY_VALUE(Unit, {.health = 100, .ammo = 30}));
    library reordered = load(3);
    assert_refused(test, reordered.calls->check(world), CVY_ERROR_TYPE, "Unit", "fields");
    unload(&reordered);
    assert_hooks_are_those_of(world, labelled, 1);

    const library second = load(2);
    assert_true(second.calls->check(world));
    assert_hooks_are_those_of(world, labelled, 1);
    assert_true(second.calls->claim(world));
    unload(&first);
    assert_hooks_are_those_of(world, labelled, 2);

    char saved[1 << 12];
    const size_t size = cvy_world_save_memory(world, saved, sizeof saved);
    fixture *next = fixture_open(test->workers);
    reordered = load(3);
    assert_true(reordered.calls->check(next->world) && reordered.calls->claim(next->world));
    assert_ok(cvy_world_load_memory(next->world, saved, size, NULL));
    fixture_destroy_world(test);
    unload(&second);
    assert_true(reordered.calls->attach_units(next->world));
    assert_ok(cvy_world_step(next->world, 0));
    assert_int_equal(*(int32_t *)cvy_system_state(next->world, cvy_system_find(next->world, "units")), 30);
    fixture_close(next);
    unload(&reordered);
}

static void do_nothing(cvy_batch *batch)
{
    (void)batch;
}

static size_t count_remembering(cvy_world *world)
{
    size_t count = 0;
    for (const cvy_component *at = world->store.types.remembering; at; at = at->next_remembering) {
        count++;
    }
    return count;
}

/* A reload that visited every type for each claim or system would take quadratic time. */
SINGLE_TEST(a_claim_visits_only_the_types_that_were_used_since_the_last)
{
    assert_ok(cvy_claim_hooks(world, Label));
    assert_int_equal(count_remembering(world), 0);
    assert_true(cvy_spawn(world, CVY_ZERO(Unit)) && cvy_spawn(world, CVY_ZERO(Unit), CVY_ZERO(Label)));
    assert_int_equal(count_remembering(world), 1);
    assert_ok(cvy_claim_hooks(world, Label));
    assert_int_equal(count_remembering(world), 0);
}

/* A loader may or may not reuse an address, so this rewrites the descriptors in place. */
SINGLE_TEST(after_a_reload_a_known_address_is_no_proof_of_a_known_layout)
{
    const cvy_system system = cvy_system_create(world, &(cvy_system_desc){.run = do_nothing});
    cvy_field items[2];
    const cvy_fields lists[3] = {{items, 2}, {items, 2}, {items, 2}};
    cvy_type types[3];
    for (size_t i = 0; i < 3; i++) {
        types[i] = *CVY_TYPE(Unit);
        types[i].fields = &lists[i];
    }
    for (int by_claim = 0; by_claim < 2; by_claim++) {
        memcpy(items, CVY_TYPE(Unit)->fields->items, sizeof items);
        cvy_entity entity = 0;
        for (size_t i = 0; i < 6; i++) {
            entity = cvy_spawn_values(world, &(cvy_value){.type = &types[i % 2]}, 1);
        }
        assert_null(cvy_get_resource_type(world, &types[2]));
        assert_no_error(test);

        items[0].offset = 4;
        items[1].offset = 0;
        assert_ok(by_claim ? cvy_claim_hooks(world, Label)
                           : cvy_system_replace(world, system, &(cvy_system_desc){.run = do_nothing}));
        for (size_t i = 0; i < 3; i++) {
            assert_refused(test, cvy_spawn_values(world, &(cvy_value){.type = &types[i]}, 1), CVY_ERROR_TYPE,
                           "Unit", "fields");
            assert_fails(test, cvy_set_type(world, entity, &types[i], NULL), CVY_ERROR_TYPE, "Unit");
            assert_refused(test, cvy_get_resource_type(world, &types[i]), CVY_ERROR_TYPE, "Unit");
        }
    }
}
