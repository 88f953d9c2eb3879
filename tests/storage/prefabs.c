/* Hidden entities, and copies of them. */
#include "support/scene.h"

SINGLE_TEST(prefabs_and_disabled_entities_are_hidden_unless_named)
{
    const cvy_entity plain = SPAWN(world, CVY_ZERO(Mass));
    const cvy_entity prefab = SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(cvy_prefab));
    const cvy_entity disabled = SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(cvy_disabled));
    const cvy_entity both = SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_disabled));
    assert_rows(world, QUERY(world, CVY_READ(Mass)), plain);
    assert_rows(world, cvy_query_create(world, NULL), plain);
    assert_rows(world, QUERY(world, CVY_WITH(cvy_prefab)), prefab);
    assert_rows(world, QUERY(world, CVY_WITH(cvy_disabled)), disabled);
    assert_rows(world, QUERY(world, CVY_WITH(cvy_disabled), CVY_WITH(cvy_prefab)), both);
    assert_rows(world, QUERY(world, CVY_WITHOUT(cvy_prefab)), plain);
    assert_int_equal(MATCHES(world, CVY_WITH(cvy_disabled, CVY_OPTIONAL)), 2);
    assert_int_equal(cvy_world_count(world), 4);
    assert_value(world, both, Mass, 0);
}

WORLD_TEST(systems_pass_over_hidden_entities)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 2);
    assert_ok(cvy_add(world, e[0], cvy_disabled));
    assert_ok(cvy_add(world, e[1], cvy_prefab));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    assert_steps(world);
    assert_ok(cvy_remove(world, e[0], cvy_disabled));
    assert_steps(world);
    assert_value(world, e[0], Number, 1);
    assert_value(world, e[1], Number, 1);
}

WORLD_TEST(instances_have_the_values_but_not_the_tag_or_cleanup_components)
{
    static cvy_entity out[MANY];
    const cvy_entity prefab =
        SPAWN(world, CVY_VALUE(Mass, {5}), CVY_ZERO(Red), CVY_ZERO(cvy_prefab), CVY_VALUE(Handle, {1}));
    assert_ok(cvy_instantiate(world, prefab, 0, NULL));
    assert_ok(cvy_instantiate(world, prefab, MANY, out));
    assert_true(rows_are(world, QUERY(world, CVY_WITH(Red), CVY_WITHOUT(Handle)), out, MANY));
    for (size_t i = 0; i < MANY; i++) {
        assert_value(world, out[i], Mass, 5);
    }
    assert_true(cvy_has(world, prefab, cvy_prefab) && cvy_has(world, prefab, Handle));
}

SINGLE_TEST(an_ordinary_entity_can_be_copied_into_its_own_table)
{
    static cvy_entity out[MANY];
    assert_ok(cvy_instantiate(world, SPAWN(world, CVY_VALUE(Mass, {5})), MANY, out));
    assert_value(world, out[0], Mass, 5);
    assert_value(world, out[MANY - 1], Mass, 5);
}

SINGLE_TEST(instances_keep_what_is_disabled_or_switched_off)
{
    const cvy_entity prefab =
        SPAWN(world, CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_disabled), CVY_ZERO(Switch), CVY_ZERO(Lit));
    assert_ok(cvy_enable(world, prefab, Switch, false));
    assert_ok(cvy_instantiate(world, prefab, 100, NULL));
    assert_int_equal(MATCHES(world, CVY_WITH(cvy_disabled), CVY_WITH(Switch, CVY_OFF), CVY_WITH(Lit)), 100);
}

static void assert_tree_copied(cvy_world *world, cvy_entity root, cvy_entity outsider)
{
    const cvy_links links = cvy_get_links(world, root);
    const cvy_entity left = links.first_child, right = links.last_child;
    const cvy_entity leaf = cvy_get_links(world, left).first_child;
    assert_int_equal(links.next_sibling | links.previous_sibling, 0);
    assert_int_equal(cvy_get_links(world, left).next_sibling, right);
    assert_int_equal(cvy_get_links(world, leaf).parent, left);
    const cvy_entity tree[] = {root, left, right, leaf};
    for (int i = 0; i < 4; i++) {
        assert_value(world, tree[i], Number, i);
        assert_false(cvy_has(world, tree[i], cvy_prefab));
    }
    assert_int_equal(cvy_get(world, root, Aim)->target, leaf);
    assert_int_equal(cvy_get(world, left, Aim)->target, outsider);
    assert_int_equal(cvy_get(world, leaf, Aim)->target, root);
    const cvy_entity friends[] = {right, outsider, 0, left};
    assert_memory_equal(cvy_items(cvy_get(world, right, Friends)), friends, sizeof friends);
}

WORLD_TEST(a_tree_is_copied_with_its_inner_references_rewritten)
{
    const cvy_entity outsider = SPAWN(world);
    const cvy_entity *e = SPAWN_NUMBERED(world, 4);
    assert_ok(cvy_add(world, e[0], cvy_prefab));
    assert_ok(cvy_set_parent(world, e[1], e[0]));
    assert_ok(cvy_set_parent(world, e[2], e[0]));
    assert_ok(cvy_set_parent(world, e[3], e[1]));
    assert_ok(cvy_set(world, e[0], Aim, {e[3]}));
    assert_ok(cvy_set(world, e[1], Aim, {outsider}));
    assert_ok(cvy_set(world, e[3], Aim, {e[0]}));
    assert_ok(cvy_append(world, e[2], Friends, ((cvy_entity[]){e[2], outsider, 0, e[1]}), 4));
    assert_int_equal(MATCHES(world, CVY_WITH(Number)), 0);

    cvy_entity roots[3];
    assert_ok(cvy_instantiate(world, e[0], 3, roots));
    cvy_commands *commands = cvy_commands_create(world);
    cvy_entity pending[2];
    assert_ok(cvy_defer_instantiate(commands, e[0], 2, pending));
    assert_ok(cvy_defer_append(commands, outsider, Friends, pending, 2));
    assert_applies(world, commands);

    assert_int_equal(MATCHES(world, CVY_WITH(Number)), 5 * 4);
    for (size_t i = 0; i < 3; i++) {
        assert_tree_copied(world, roots[i], outsider);
    }
    for (size_t i = 0; i < 2; i++) {
        assert_tree_copied(world, cvy_items(cvy_get(world, outsider, Friends))[i], outsider);
    }
    assert_int_equal(cvy_get(world, e[0], Aim)->target, e[3]);
}

SINGLE_TEST(a_copy_of_a_child_is_a_root)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    assert_ok(cvy_set_parent(world, e[1], e[0]));
    assert_ok(cvy_set_parent(world, e[2], e[0]));
    cvy_entity copy;
    assert_ok(cvy_instantiate(world, e[1], 1, &copy));
    const cvy_links links = cvy_get_links(world, copy), none = {0};
    assert_memory_equal(&links, &none, sizeof links);
    assert_int_equal(cvy_world_count(world), 4);
}

SINGLE_TEST(a_stale_reference_is_not_mistaken_for_a_member_of_the_tree)
{
    const cvy_entity stale = SPAWN(world);
    assert_ok(cvy_destroy(world, stale));
    cvy_entity copy;
    assert_ok(cvy_instantiate(world, SPAWN(world, CVY_VALUE(Aim, {stale})), 1, &copy));
    assert_int_equal(cvy_get(world, copy, Aim)->target, stale);
}
