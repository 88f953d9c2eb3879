/* Parents, ordered children, and systems that run parents first. */
#include "support/scene.h"

enum {
    DEEP = 100000
};

static void assert_children(cvy_world *world, cvy_entity parent, const cvy_entity *children, size_t count)
{
    assert_int_equal(cvy_get_links(world, parent).first_child, count ? children[0] : 0);
    assert_int_equal(cvy_get_links(world, parent).last_child, count ? children[count - 1] : 0);
    for (size_t i = 0; i < count; i++) {
        const cvy_links links = cvy_get_links(world, children[i]);
        assert_int_equal(links.parent, parent);
        assert_int_equal(links.previous_sibling, i > 0 ? children[i - 1] : 0);
        assert_int_equal(links.next_sibling, i + 1 < count ? children[i + 1] : 0);
    }
}

/* Entity 0 is the root, and entity i the parent of the next `fan` that have none. */
static const cvy_entity *spawn_tree(cvy_world *world, size_t count, size_t fan)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, count, CVY_TYPE(Mass));
    for (size_t i = 1; i < count; i++) {
        assert_ok(cvy_set_parent(world, e[i], e[(i - 1) / fan]));
    }
    return e;
}

SINGLE_TEST(children_keep_the_order_in_which_they_came)
{
    const cvy_entity *e = spawn_tree(world, 5, 4);
    assert_children(world, e[0], e + 1, 4);
    assert_ok(cvy_set_parent(world, e[1], e[0]));
    assert_children(world, e[0], (cvy_entity[]){e[2], e[3], e[4], e[1]}, 4);
    assert_ok(cvy_set_parent(world, e[3], e[2]));
    assert_children(world, e[0], (cvy_entity[]){e[2], e[4], e[1]}, 3);
    assert_children(world, e[2], &e[3], 1);
    assert_ok(cvy_destroy(world, e[1]));
    assert_ok(cvy_set_parent(world, e[2], 0));
    assert_children(world, e[0], &e[4], 1);
    assert_int_equal(cvy_get_links(world, e[2]).parent | cvy_get_links(world, e[2]).next_sibling, 0);
    assert_ok(cvy_destroy(world, e[4]));
    assert_children(world, e[0], NULL, 0);
}

WORLD_TEST(a_cycle_of_parents_is_refused)
{
    const cvy_entity *e = spawn_tree(world, 4, 1);
    const cvy_entity loner = SPAWN(world);
    const uint64_t hash = cvy_world_hash(world);
    assert_fails(test, cvy_set_parent(world, loner, loner), CVY_ERROR_CYCLE, "entity");
    assert_fails(test, cvy_set_parent(world, e[0], e[3]), CVY_ERROR_CYCLE, "entity");
    assert_fails(test, cvy_set_parent(world, e[1], e[2]), CVY_ERROR_CYCLE, "entity");
    assert_int_equal(cvy_world_hash(world), hash);

    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_parent(commands, e[0], e[3]));
    assert_ok(cvy_defer_set_parent(commands, loner, e[3]));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_CYCLE, "entity");
    assert_int_equal(cvy_get_links(world, e[0]).parent, 0);
    assert_children(world, e[3], &loner, 1);
}

WORLD_TEST(destroy_reaches_descendants_by_every_route)
{
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    cvy_commands *commands = cvy_commands_create(world);
    for (int route = 0; route < 5; route++) {
        const cvy_entity *e = spawn_tree(world, 15, 2);
        assert_ok(cvy_add(world, e[1], Red));
        assert_ok(cvy_add(world, e[7], Red));
        assert_ok(route == 0   ? cvy_destroy(world, e[1])
                  : route == 1 ? cvy_destroy_many(world, (cvy_entity[]){e[3], e[1], e[9]}, 3)
                  : route == 2 ? cvy_destroy_all(world, red)
                  : route == 3 ? cvy_defer_destroy(commands, e[1])
                               : cvy_defer_destroy_all(commands, red));
        assert_applies(world, commands);
        assert_int_equal(cvy_world_count(world), 8);
        assert_false(cvy_alive(world, e[10]));
        assert_children(world, e[0], &e[2], 1);
        assert_ok(cvy_destroy(world, e[0]));
    }
}

SINGLE_TEST(a_member_that_awaits_cleanup_leaves_the_tree)
{
    const cvy_entity *e = spawn_tree(world, 4, 1);
    assert_ok(cvy_set(world, e[2], Handle, {2}));
    assert_ok(cvy_destroy(world, e[1]));
    assert_int_equal(cvy_world_count(world), 2);
    assert_value(world, e[2], Handle, 2);
    assert_int_equal(cvy_get_links(world, e[2]).parent, 0);
    assert_children(world, e[2], NULL, 0);
    assert_children(world, e[0], NULL, 0);
}

WORLD_TEST(disabling_reaches_descendants_by_every_route)
{
    const cvy_entity *e = spawn_tree(world, 15, 2);
    assert_ok(cvy_add(world, e[1], Red));
    const cvy_query red = QUERY(world, CVY_WITH(Red), CVY_WITH(cvy_disabled, CVY_OPTIONAL));
    cvy_commands *commands = cvy_commands_create(world);
    for (int route = 0; route < 4; route++) {
        assert_ok(route == 0   ? cvy_add(world, e[1], cvy_disabled)
                  : route == 1 ? cvy_add_all(world, red, cvy_disabled)
                  : route == 2 ? cvy_defer_add(commands, e[1], cvy_disabled)
                               : cvy_defer_add_all(commands, red, cvy_disabled));
        assert_applies(world, commands);
        assert_int_equal(MATCHES(world, CVY_WITH(Number)), 8);
        assert_ok(route == 0   ? cvy_remove(world, e[1], cvy_disabled)
                  : route == 1 ? cvy_remove_all(world, red, cvy_disabled)
                  : route == 2 ? cvy_defer_remove(commands, e[1], cvy_disabled)
                               : cvy_defer_remove_all(commands, red, cvy_disabled));
        assert_applies(world, commands);
        assert_int_equal(MATCHES(world, CVY_WITH(Number)), 15);
    }
}

CVY_TAG(Frozen, .kind = CVY_INHERITED);

SINGLE_TEST(a_new_child_and_its_descendants_take_inherited_tags_alone)
{
    const cvy_entity *e = spawn_tree(world, 3, 1);
    assert_ok(cvy_set_parent(world, e[0], SPAWN(world, CVY_ZERO(Frozen), CVY_ZERO(Red))));
    assert_int_equal(MATCHES(world, CVY_WITH(Number), CVY_WITH(Frozen), CVY_WITHOUT(Red)), 3);
}

/* Leaves each entity's depth, counted from 1, in its Mass. */
static void measure_depth(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        const Mass *parent = cvy_read_parent(batch, i, Mass);
        mass[i].value = parent ? parent->value + 1 : 1;
    }
}

static void add_depth_system(cvy_world *world)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_PARENT(Mass)), .each = measure_depth);
}

static void assert_depths(cvy_world *world, const cvy_entity *entities, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Mass *parent = cvy_get(world, cvy_get_links(world, entities[i]).parent, Mass);
        const Mass *mass = cvy_get(world, entities[i], Mass);
        assert_true(!mass || mass->value == (parent ? parent->value + 1 : 1));
    }
}

WORLD_TEST(parents_run_before_children_whatever_their_rows_and_tables)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    add_depth_system(world);
    cvy_random random = cvy_random_stream(1, 0, 0);
    for (int frame = 0; frame < 4; frame++) {
        for (size_t i = (size_t)frame; i + 100 < MANY; i += (size_t)frame + 1) {
            assert_ok(cvy_set_parent(world, e[i], e[i + 1 + cvy_random_next(&random) % (MANY - 50 - i)]));
            assert_ok(i % 3 ? cvy_add(world, e[i], Red) : CVY_OK);
            assert_ok(i % 97 ? CVY_OK : cvy_remove(world, e[i], Mass));
        }
        assert_ok(cvy_world_set_chaos(world, (uint64_t)frame));
        assert_steps(world);
        assert_depths(world, e, MANY);
    }
}

WORLD_TEST(the_order_of_depths_follows_reparenting_and_moved_rows)
{
    const cvy_entity *e = spawn_tree(world, 6, 1);
    add_depth_system(world);
    assert_steps(world);
    /* Nobody changes table here, and nobody changes parent in the frame after. */
    assert_ok(cvy_set_parent(world, e[3], 0));
    assert_ok(cvy_set_parent(world, e[0], e[5]));
    assert_steps(world);
    assert_value(world, e[2], Mass, 6);
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Mass)), Mass, {0}));
    assert_ok(cvy_add(world, e[1], Red));
    assert_ok(cvy_remove(world, e[1], Red));
    assert_steps(world);
    assert_value(world, e[2], Mass, 6);
}

static void meet_at_second_depth(cvy_batch *batch)
{
    if (cvy_read_parent(batch, 0, Mass)) {
        rendezvous_meet(batch->context, 2);
    }
}

WORLD_TEST_AT(entities_of_one_depth_run_in_parallel, 2, 8)
{
    rendezvous point = {0};
    spawn_tree(world, MANY, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_PARENT(Mass)), .each = meet_at_second_depth,
           .context = &point);
    assert_steps(world);
    assert_true(point.arrived >= 2);
}

WORLD_TEST_AT(a_very_deep_chain_does_not_overflow_the_stack, 1, 8)
{
    const cvy_entity *e = spawn_tree(world, DEEP, 1);
    assert_fails(test, cvy_set_parent(world, e[0], e[DEEP - 1]), CVY_ERROR_CYCLE, "entity");
    add_depth_system(world);
    assert_steps(world);
    assert_value(world, e[DEEP - 1], Mass, DEEP);
    assert_ok(cvy_add(world, e[0], cvy_prefab));
    assert_int_equal(MATCHES(world, CVY_WITH(Mass)), 0);
    assert_ok(cvy_instantiate(world, e[0], 1, NULL));
    assert_int_equal(MATCHES(world, CVY_WITH(Mass)), DEEP);
    assert_ok(cvy_destroy(world, e[0]));
    assert_int_equal(cvy_world_count(world), DEEP);
}

SINGLE_TEST(a_very_deep_chain_can_be_built_from_its_leaf)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, DEEP);
    for (size_t i = 1; i < DEEP; i++) {
        assert_ok(cvy_set_parent(world, e[i - 1], e[i]));
    }
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Number))));
    assert_int_equal(cvy_world_count(world), 0);
}
