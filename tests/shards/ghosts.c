/* What reactions and variants make of ghosts. */
#include "shards/rig.h"

typedef struct Mood {
    uint64_t value;
} Mood;
CVY_COMPONENT(Mood, .kind = CVY_SPARSE);

static void assert_told(cvy_world *world, const cvy_type *type, cvy_entity removed, cvy_entity added)
{
    const cvy_reactions *told = cvy_world_reactions_type(world, type);
    assert_non_null(told);
    assert_int_equal(told->removed_count, removed != 0);
    assert_int_equal(told->added_count, added != 0);
    assert_int_equal(told->removed_count ? told->removed[0] : 0, removed);
    assert_int_equal(told->added_count ? told->added[0] : 0, added);
}

static void assert_both_told(cvy_world *world, cvy_entity removed, cvy_entity added)
{
    assert_told(world, CVY_TYPE(Walker), removed, added);
    assert_told(world, CVY_TYPE(Mood), removed, added);
}

WORLD_TEST(reactions_skip_a_ghost_and_list_the_migrant_that_replaces_it)
{
    rig r;
    cvy_shards_desc desc = idle_ring(test->workers);
    desc.ghosts = CVY_TYPES(CVY_TYPE(Walker), CVY_TYPE(Mood));
    rig_open(&r, desc);
    const cvy_entity walker = spawn_walker(r.world[0], 1);
    cvy_add(r.world[0], walker, Mood);
    cvy_set(r.world[0], cvy_spawn(r.world[0], CVY_ZERO(Friend)), Friend, {walker}); /* its stand-in lasts */
    assert_both_told(r.world[0], 0, walker);
    assert_both_told(r.world[1], 0, 0);

    ask_to_mirror(r.world[0], walker, 1);
    ask_to_mirror(r.world[0], walker, 3);
    rig_exchange(&r);
    const cvy_entity there = counterpart(r.world[1], r.world[0], walker);
    assert_both_told(r.world[1], 0, 0);
    assert_both_told(r.world[3], 0, 0); /* new readers */
    assert_told(r.world[1], CVY_TYPE(cvy_ghost), 0, there);
    cvy_snapshot *snapshot = cvy_snapshot_create(r.world[1]);
    assert_ok(cvy_snapshot_take(r.world[1], snapshot));

    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);
    assert_both_told(r.world[1], 0, there);
    assert_told(r.world[1], CVY_TYPE(cvy_ghost), there, 0);
    assert_both_told(r.world[3], 0, 0); /* its ghost has lapsed */

    ask_to_mirror(r.world[1], there, 0);
    rig_exchange(&r);
    assert_true(cvy_has(r.world[0], walker, cvy_ghost));
    assert_both_told(r.world[0], walker, 0);

    assert_ok(cvy_snapshot_restore(r.world[1], snapshot));
    assert_both_told(r.world[1], there, 0);
    cvy_snapshot_destroy(r.world[1], snapshot);
    rig_close(&r);
}

WORLD_TEST(an_instance_cannot_revert_to_the_ghost_of_its_base)
{
    rig r;
    cvy_shards_desc desc = idle_ring(test->workers);
    desc.types = CVY_TYPES(CVY_TYPE(Friend), CVY_TYPE(cvy_lineage));
    rig_open(&r, desc);
    const cvy_entity base = cvy_spawn(r.world[0], CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_lineage),
                                      CVY_ZERO(cvy_id), CVY_ZERO(Walker), CVY_ZERO(Friend));
    cvy_entity instance = 0;
    assert_ok(cvy_instantiate(r.world[0], base, 1, &instance));
    ask_to_migrate(r.world[0], instance, 1);
    ask_to_mirror(r.world[0], base, 1);
    rig_exchange(&r);
    instance = counterpart(r.world[1], r.world[0], instance);
    assert_int_equal(cvy_edit(r.world[1], instance, Friend, NULL, CVY_REVERT), CVY_ERROR_ARGUMENT);
    assert_logged(&r.errors, CVY_ERROR_ARGUMENT, "revert Friend", "ghost");
    assert_true(cvy_has(r.world[1], instance, Friend));
    rig_close(&r);
}

WORLD_TEST(neither_the_stand_in_nor_the_ghost_of_a_prefab_can_be_instantiated)
{
    rig r;
    cvy_shards_desc desc = idle_ring(test->workers);
    desc.types = CVY_TYPES(CVY_TYPE(Friend));
    rig_open(&r, desc);
    const cvy_entity prefab = cvy_spawn(r.world[0], CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_id), CVY_ZERO(Walker));
    ask_to_migrate(r.world[0], cvy_spawn(r.world[0], CVY_VALUE(Friend, {prefab})), 1);
    ask_to_mirror(r.world[0], prefab, 3);
    rig_exchange(&r);
    for (int shard = 1; shard <= 3; shard += 2) {
        cvy_world *world_there = r.world[shard];
        const cvy_entity there = counterpart(world_there, r.world[0], prefab);
        const uint64_t hash = cvy_world_hash(world_there);
        assert_int_equal(cvy_instantiate(world_there, there, 1, NULL), CVY_ERROR_ARGUMENT);
        assert_logged(&r.errors, CVY_ERROR_ARGUMENT, "instantiate entity", "stand-in or a ghost");
        assert_int_equal(cvy_world_hash(world_there), hash);

        const size_t count = cvy_world_count(world_there);
        cvy_commands *commands = cvy_commands_create(world_there);
        assert_ok(cvy_defer_instantiate(commands, there, 2, NULL) ||
                  cvy_commands_submit(world_there, commands));
        assert_int_equal(cvy_world_sync(world_there), CVY_ERROR_ARGUMENT);
        assert_logged(&r.errors, CVY_ERROR_ARGUMENT, "instantiate entity", "stand-in or a ghost");
        assert_int_equal(cvy_world_count(world_there), count);
        cvy_commands_destroy(commands);
    }
    rig_close(&r);
}

/* The ghosts still have their old parents when the newcomer arrives. */
WORLD_TEST(a_parent_that_has_become_a_descendant_can_join_the_ghosts_of_its_old_tree)
{
    for (int migrates = 0; migrates < 2; migrates++) {
        rig r;
        cvy_shards_desc desc = idle_ring(test->workers);
        desc.ghosts = CVY_TYPES(CVY_TYPE(Walker), CVY_TYPE(cvy_links));
        rig_open(&r, desc);
        cvy_entity line[3];
        for (int i = 0; i < 3; i++) {
            line[i] = spawn_walker(r.world[0], 1);
            assert_ok(cvy_set_parent(r.world[0], line[i], i ? line[i - 1] : 0));
            ask_to_mirror(r.world[0], line[i], 1);
        }
        rig_exchange(&r);
        const cvy_entity first = counterpart(r.world[1], r.world[0], line[0]);
        const cvy_entity last = counterpart(r.world[1], r.world[0], line[2]);

        assert_ok(cvy_set_parent(r.world[0], line[1], 0) || cvy_set_parent(r.world[0], line[0], line[2]));
        (migrates ? ask_to_migrate : ask_to_mirror)(r.world[0], line[0], 1);
        assert_ok(cvy_shards_exchange(r.shards, migrates ? CVY_MIGRANTS : CVY_GHOSTS));
        assert_int_equal(cvy_get_links(r.world[1], first).parent, last);
        assert_int_equal(count_owned(r.world[1]), migrates);
        rig_close(&r);
    }
}
