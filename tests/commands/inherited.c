/* A change to an inherited tag passes over trees that are known to need none, and must miss nobody. */
#include "support/scene.h"

#include "world/world.h"

enum {
    DEPTH = 2000,
    FOREST = 120,
    MOST_WALKED = 20 /* by one change that concerns one entity, at any depth */
};

static const cvy_entity *spawn_chain(cvy_world *world, size_t count)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, count);
    for (size_t i = 1; i < count; i++) {
        assert_ok(cvy_set_parent(world, e[i], e[i - 1]));
    }
    return e;
}

/* Counts the entities that a change walks over, which it lists in the workspace. */
static size_t walked_to_disable(cvy_world *world, cvy_entity entity, bool disables)
{
    assert_ok(disables ? cvy_add(world, entity, cvy_disabled) : cvy_remove(world, entity, cvy_disabled));
    return world->store.workspace.entities.count;
}

SINGLE_TEST(changing_each_entity_of_a_chain_takes_linear_work_from_either_end)
{
    const cvy_entity *e = spawn_chain(world, DEPTH);
    for (int round = 0; round < 4; round++) {
        size_t walked = 0;
        for (size_t i = 0; i < DEPTH; i++) {
            walked += walked_to_disable(world, e[round < 2 ? i : DEPTH - 1 - i], round % 2 == 0);
        }
        assert_in_range(walked, DEPTH, MOST_WALKED * DEPTH);
        assert_int_equal(MATCHES(world, CVY_WITH(Number)), round % 2 ? DEPTH : 0);
    }
}

/* The next cvy_set_parent stops where this walk does. */
SINGLE_TEST(a_chain_built_leaf_first_is_never_walked_far)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, DEPTH, CVY_TYPE(cvy_disabled));
    for (size_t i = 0; i + 1 < DEPTH; i++) {
        assert_ok(cvy_set_parent(world, e[i], e[i + 1]));
    }
    assert_in_range(walked_to_disable(world, e[DEPTH - 1], true), 1, MOST_WALKED);
}

SINGLE_TEST(a_growing_tree_is_not_walked_again_for_each_new_child)
{
    const cvy_entity prefab = spawn_chain(world, 3)[0];
    for (int round = 0; round < 4; round++) {
        const bool disables = round % 2;
        const bool is_deep = round / 2;
        const cvy_entity root = cvy_spawn(world);
        size_t walked = 0;
        for (cvy_entity i = 0, parent = root; i < DEPTH; i++) {
            const cvy_entity child = i % 3 == 0   ? cvy_spawn_child(world, parent)
                                     : i % 3 == 1 ? cvy_instantiate_child(world, parent, prefab)
                                                  : cvy_spawn(world);
            if (i % 3 == 2) {
                assert_ok(cvy_set_parent(world, child, parent));
            }
            walked += walked_to_disable(world, root, disables);
            assert_int_equal(cvy_has(world, child, cvy_disabled), disables);
            parent = is_deep ? child : root;
        }
        assert_in_range(walked, DEPTH, 2 * DEPTH);
    }
}

SINGLE_TEST(a_new_child_that_differs_at_any_depth_is_reached_from_the_root)
{
    for (size_t length = 1; length < FOREST; length += 7) {
        const cvy_entity *e = spawn_chain(world, FOREST);
        const cvy_entity root = e[0];
        const cvy_entity leaf = e[FOREST - 1];
        assert_ok(cvy_remove(world, root, cvy_disabled));
        e = spawn_chain(world, length);
        assert_ok(cvy_add(world, e[length - 1], cvy_disabled));
        assert_ok(cvy_set_parent(world, e[0], leaf));
        assert_ok(cvy_remove(world, root, cvy_disabled));
        assert_false(cvy_has(world, e[length - 1], cvy_disabled));
    }
}

SINGLE_TEST(a_restore_or_a_load_brings_back_a_tree_that_is_not_uniform)
{
    const cvy_entity *e = spawn_chain(world, FOREST);
    assert_ok(cvy_add(world, e[0], cvy_disabled));
    assert_ok(cvy_remove(world, e[FOREST - 1], cvy_disabled));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    static char bytes[1 << 16];
    const size_t size = cvy_world_save_memory(world, bytes, sizeof bytes);
    assert_in_range(size, 1, sizeof bytes);
    for (int round = 0; round < 3; round++) {
        assert_false(cvy_has(world, e[FOREST - 1], cvy_disabled));
        assert_ok(cvy_add(world, e[0], cvy_disabled));
        assert_true(cvy_has(world, e[FOREST - 1], cvy_disabled));
        assert_ok(round ? cvy_world_load_memory(world, bytes, size, NULL)
                        : cvy_snapshot_restore(world, snapshot));
    }
    cvy_snapshot_destroy(world, snapshot);
}

static bool lies_under(cvy_world *world, cvy_entity entity, cvy_entity root)
{
    while (entity && entity != root) {
        entity = cvy_get_links(world, entity).parent;
    }
    return entity != 0;
}

SINGLE_TEST(random_changes_to_deep_trees_reach_exactly_the_descendants)
{
    const cvy_type *const tags[] = {CVY_TYPE(cvy_disabled), CVY_TYPE(cvy_prefab)};
    const cvy_entity *e = spawn_chain(world, FOREST);
    bool has[FOREST][2] = {{false}};
    cvy_random random = cvy_random_stream(1, 0, 0);
    for (int step = 0; step < 3000; step++) {
        const size_t subject = (size_t)(cvy_random_next(&random) % FOREST);
        const size_t parent =
            subject - (subject ? 1 + (size_t)(cvy_random_next(&random) % CVY_MIN(subject, 4)) : 0);
        const uint64_t verb = cvy_random_next(&random) % (subject ? 5 : 4);
        assert_ok(verb == 4  ? cvy_set_parent(world, e[subject], e[parent])
                  : verb < 2 ? cvy_add_type(world, e[subject], tags[verb])
                             : cvy_remove_type(world, e[subject], tags[verb % 2]));
        for (size_t i = 0; i < FOREST; i++) {
            const bool is_reached = lies_under(world, e[i], e[subject]);
            for (size_t tag = 0; tag < 2; tag++) {
                if (is_reached && (verb == 4 ? has[parent][tag] : verb % 2 == tag)) {
                    has[i][tag] = verb == 4 || verb < 2;
                }
                assert_int_equal(cvy_has_type(world, e[i], tags[tag]), has[i][tag]);
            }
        }
    }
}
