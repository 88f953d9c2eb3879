/* Sparse values through the host's direct calls: one entity, whole queries, spawns, instances and scenes. */
#include "sparse/types.h"

WORLD_TEST(adding_and_removing_a_sparse_type_moves_no_row)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    const cvy_query all = QUERY(world, CVY_READ(Number));
    const Number *first = cvy_get(world, e[0], Number);
    assert_ok(cvy_add(world, e[0], Stunned));
    assert_ok(cvy_set(world, e[1], Poison, {4}));
    assert_ok(cvy_append(world, e[0], Trail, digits, 9));
    assert_rows(world, all, e[0], e[1], e[2]);
    assert_ok(cvy_remove(world, e[0], Stunned));
    assert_rows(world, all, e[0], e[1], e[2]);
    assert_ptr_equal(cvy_get(world, e[0], Number), first);
}

WORLD_TEST(a_sparse_value_is_added_set_modified_and_removed_like_any_other)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 2);
    assert_false(cvy_has(world, e[0], Poison));
    assert_null(cvy_get(world, e[0], Poison));
    assert_null(cvy_modify(world, e[0], Poison));
    assert_ok(cvy_remove(world, e[0], Poison));

    assert_ok(cvy_add(world, e[0], Poison));
    assert_value(world, e[0], Poison, 0);
    assert_ok(cvy_set(world, e[0], Poison, {5}));
    assert_ok(cvy_add(world, e[0], Poison));
    cvy_modify(world, e[0], Poison)->value++;
    assert_value(world, e[0], Poison, 6);
    assert_true(cvy_enabled(world, e[0], Poison));
    assert_false(cvy_enabled(world, e[1], Poison));

    const Poison *found[3];
    assert_ok(cvy_get_many(world, ((cvy_entity[]){e[1], e[0], 0}), 3, Poison, found));
    assert_true(!found[0] && found[1] == cvy_get(world, e[0], Poison) && !found[2]);

    assert_ok(cvy_set_from(world, e[0], Poison, NULL));
    assert_value(world, e[0], Poison, 0);
    assert_ok(cvy_remove(world, e[0], Poison));
    assert_false(cvy_has(world, e[0], Poison));
}

WORLD_TEST(a_sparse_tag_is_held_and_has_no_value)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Stunned));
    assert_true(cvy_has(world, entity, Stunned));
    assert_null(cvy_get_type(world, entity, CVY_TYPE(Stunned)));
    assert_null(cvy_modify_type(world, entity, CVY_TYPE(Stunned)));
    assert_ok(cvy_set_type(world, entity, CVY_TYPE(Stunned), NULL));
    assert_int_equal(MATCHES(world, CVY_WITH(Stunned)), 1);
}

WORLD_TEST(sparse_values_stay_with_their_entities_as_rows_and_other_holders_move)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    for (int i = MANY; i-- > 0;) {
        assert_ok(cvy_set(world, e[i], Poison, {i}));
    }
    for (int i = 0; i < MANY; i += 4) {
        assert_ok(cvy_remove(world, e[i], Poison));
        assert_ok(cvy_add(world, e[i + 1], Red));
        assert_ok(cvy_destroy(world, e[i + 2]));
    }
    for (int i = 0; i < MANY; i++) {
        const Poison *poison = cvy_get(world, e[i], Poison);
        assert_true(i % 2 ? poison && poison->value == i : !poison);
    }
}

SINGLE_TEST(sparse_values_are_aligned_as_declared)
{
    static const char bytes[CVY_MAX_ALIGNMENT] = {7};
    const cvy_type types[] = {
        {.name = "Odd", .kind = CVY_SPARSE, .size = 3, .alignment = 1},
        {.name = "Line", .kind = CVY_SPARSE, .size = 128, .alignment = 128},
        {.name = "Page", .kind = CVY_LOCAL, .size = CVY_MAX_ALIGNMENT, .alignment = CVY_MAX_ALIGNMENT},
    };
    const cvy_entity *e = SPAWN_NUMBERED(world, 11);
    for (const cvy_type *type = types; type < types + COUNT_OF(types); type++) {
        for (size_t i = 0; i < 11; i++) {
            assert_ok(cvy_set_type(world, e[i], type, bytes));
        }
        assert_ok(cvy_world_trim(world));
        for (size_t i = 0; i < 11; i++) {
            assert_int_equal((uintptr_t)cvy_get_type(world, e[i], type) % type->alignment, 0);
            assert_memory_equal(cvy_get_type(world, e[i], type), bytes, type->size);
        }
    }
}

WORLD_TEST(a_sparse_buffer_owns_its_items)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    assert_ok(cvy_append(world, e[0], Trail, digits, 3));
    assert_ok(cvy_append(world, e[0], Trail, digits + 3, 7));
    assert_ok(cvy_set(world, e[1], Trail, CVY_ITEMS(digits, 8)));
    assert_ok(cvy_set_from(world, e[2], Trail, cvy_get(world, e[0], Trail)));
    assert_ok(cvy_set(world, e[1], Trail, CVY_ITEMS(digits, 2)));
    assert_ok(cvy_remove(world, e[0], Trail));
    assert_digits(world, e[1], Trail, 2);
    assert_digits(world, e[2], Trail, 10);
}

WORLD_TEST(a_value_may_come_from_the_set_that_it_makes_grow)
{
    const cvy_entity first = SPAWN(world, CVY_VALUE(Poison, {9}), CVY_VALUE(Trail, CVY_ITEMS(digits, 3)));
    const cvy_entity *e = SPAWN_NUMBERED(world, 40);
    for (size_t i = 0; i < 40; i++) {
        assert_ok(cvy_world_trim(world));
        assert_ok(cvy_set_from(world, e[i], Poison, cvy_get(world, first, Poison)));
        const Trail *trail = cvy_get(world, first, Trail);
        assert_ok(i % 2 ? cvy_set_from(world, e[i], Trail, trail)
                        : cvy_append(world, e[i], Trail, cvy_items(trail), 3));
        assert_value(world, e[i], Poison, 9);
        assert_digits(world, e[i], Trail, 3);
    }
}

WORLD_TEST(a_buffer_may_be_given_items_that_lie_in_the_set_that_it_makes_grow)
{
    const cvy_entity first = SPAWN(world, CVY_VALUE(Trail, CVY_ITEMS(digits, 3)));
    const cvy_entity second = SPAWN(world, CVY_ZERO(Number));
    assert_ok(cvy_world_trim(world));
    const Trail *trail = cvy_get(world, first, Trail);
    assert_ok(cvy_set(world, second, Trail, CVY_ITEMS(cvy_items(trail), 2)));
    assert_digits(world, second, Trail, 2);

    assert_ok(cvy_world_trim(world));
    trail = cvy_get(world, first, Trail);
    const cvy_entity third = SPAWN(world, CVY_VALUE(Trail, CVY_ITEMS(cvy_items(trail), 3)));
    assert_digits(world, third, Trail, 3);
}

WORLD_TEST(a_spawn_may_take_its_values_from_the_sets_and_the_table_that_it_makes_grow)
{
    const cvy_entity first =
        SPAWN(world, CVY_VALUE(Number, {1}), CVY_VALUE(Poison, {2}), CVY_VALUE(Bleed, {3}));
    cvy_entity e[100];
    assert_ok(cvy_spawn_many(world, 100, e, CVY_COPY(Poison, (const void *)cvy_get(world, first, Number)),
                             CVY_COPY(Bleed, cvy_get(world, first, Poison)),
                             CVY_COPY(Number, (const void *)cvy_get(world, first, Bleed))));
    assert_value(world, e[99], Poison, 1);
    assert_value(world, e[99], Bleed, 2);
    assert_value(world, e[99], Number, 3);
}

WORLD_TEST(each_sparse_value_with_hooks_is_destroyed_once_however_it_goes)
{
    ledger_open();
    const cvy_entity *e = SPAWN_NUMBERED(world, 4);
    for (int i = 0; i < 4; i++) {
        assert_ok(cvy_set(world, e[i], Deed, {i + 1}));
    }
    assert_ok(cvy_set(world, e[0], Deed, {5}));
    assert_ok(cvy_remove(world, e[1], Deed));
    assert_ok(cvy_destroy(world, e[2]));
    assert_ok(cvy_destroy_many(world, ((cvy_entity[]){e[0], e[0]}), 2));
    assert_ok(cvy_spawn_many(world, 0, NULL, CVY_VALUE(Deed, {6})));
    assert_destroyed(1, 2, 3, 5, 6);
    fixture_destroy_world(test);
    assert_destroyed(1, 2, 3, 5, 6, 4);
}

WORLD_TEST(an_entity_that_takes_over_an_id_has_none_of_its_sparse_values)
{
    const cvy_entity old = SPAWN(world, CVY_VALUE(Poison, {1}), CVY_ZERO(Stunned), CVY_ZERO(Selected));
    assert_ok(cvy_destroy(world, old));
    const cvy_entity heir = SPAWN(world, CVY_VALUE(Poison, {2}));
    assert_int_equal(cvy_entity_index(heir), cvy_entity_index(old));
    assert_false(cvy_has(world, heir, Stunned) || cvy_has(world, heir, Selected));
    assert_null(cvy_get(world, old, Poison));
    assert_null(cvy_modify(world, old, Poison));
    assert_fails(test, cvy_remove(world, old, Poison), CVY_ERROR_DEAD, "Poison");
    assert_fails(test, cvy_set(world, old, Poison, {3}), CVY_ERROR_DEAD, "Poison");
    assert_value(world, heir, Poison, 2);
}

WORLD_TEST(destroying_a_tree_takes_the_sparse_values_of_entities_that_await_cleanup_too)
{
    ledger_open();
    const cvy_entity root = SPAWN(world, CVY_VALUE(Deed, {1}));
    const cvy_entity child = made(cvy_spawn_child(world, root, CVY_ZERO(Handle), CVY_VALUE(Deed, {2})));
    assert_ok(cvy_destroy(world, root));
    assert_int_equal(ledger.destroys, 2);
    assert_true(cvy_alive(world, child));
    assert_false(cvy_has(world, child, Deed));
    assert_fails(test, cvy_add(world, child, Stunned), CVY_ERROR_DEAD, "Stunned", "cleanup");
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Handle)), Stunned));
    assert_int_equal(MATCHES(world, CVY_WITH(Stunned)), 0);
    assert_ok(cvy_remove(world, child, Handle));
    assert_false(cvy_alive(world, child));
}

WORLD_TEST(whole_query_changes_give_and_take_sparse_types)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    for (size_t i = 0; i < MANY; i += 5) {
        assert_ok(cvy_set(world, e[i], Poison, {7}));
    }
    const cvy_query all = QUERY(world, CVY_WITH(Number));
    const cvy_query poisoned = QUERY(world, CVY_WITH(Poison));
    assert_ok(cvy_add_all(world, poisoned, Stunned));
    assert_ok(cvy_add_all(world, poisoned, Red));
    assert_ok(cvy_add_all(world, all, Poison));
    assert_value(world, e[0], Poison, 7);
    assert_value(world, e[1], Poison, 0);
    assert_ok(cvy_set_all_from(world, all, Bleed, cvy_get(world, e[5], Poison)));
    assert_ok(cvy_set_all(world, all, Trail, CVY_ITEMS(digits, 3)));
    assert_ok(cvy_set_all(world, poisoned, Trail, CVY_ITEMS(digits, 9)));
    assert_value(world, e[MANY - 1], Bleed, 7);
    assert_digits(world, e[MANY - 1], Trail, 9);
    assert_ok(cvy_remove_all(world, poisoned, Poison));
    assert_int_equal(cvy_query_count(world, poisoned), 0);
    assert_int_equal(MATCHES(world, CVY_WITH(Stunned), CVY_WITH(Red)), MANY / 5);
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITHOUT(Stunned))));
    assert_int_equal(MATCHES(world, CVY_WITH(Bleed)), MANY / 5);
    assert_ok(cvy_destroy_all(world, all));
    assert_int_equal(cvy_world_count(world), 0);
}

WORLD_TEST(setting_a_sparse_type_on_a_query_copies_the_value_and_destroys_the_old_ones)
{
    ledger_open();
    const cvy_entity *e = SPAWN_NUMBERED(world, 3);
    assert_ok(cvy_set(world, e[1], Loan, {1}));
    const cvy_query all = QUERY(world, CVY_WITH(Number));
    assert_ok(cvy_set_all(world, all, Loan, {2}));
    assert_destroyed(1, 2);
    assert_int_equal(ledger.copies, 3);
    assert_fails(test, cvy_set_all(world, all, Deed, {3}), CVY_ERROR_TYPE, "Deed");
    assert_false(cvy_has(world, e[0], Deed));
}

WORLD_TEST(a_bulk_spawn_gives_each_entity_its_own_sparse_values)
{
    ledger_open();
    static Poison doses[MANY];
    static cvy_entity e[MANY];
    for (int i = 0; i < MANY; i++) {
        doses[i].value = i;
    }
    /* The new ids are some free ones, far apart, and then fresh ones. */
    const cvy_entity *earlier = SPAWN_NUMBERED(world, MANY);
    for (size_t i = 0; i < MANY; i += 700) {
        assert_ok(cvy_destroy(world, earlier[i]));
    }
    assert_ok(cvy_spawn_many(world, MANY, e, CVY_ARRAY(Poison, doses), CVY_ZERO(Stunned), CVY_ZERO(Mass),
                             CVY_VALUE(Trail, CVY_ITEMS(digits, 6)), CVY_VALUE(Loan, {1}), CVY_ZERO(Glow)));
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[i], Poison, i);
        assert_digits(world, e[i], Trail, 6);
    }
    assert_int_equal(MATCHES(world, CVY_WITH(Stunned), CVY_WITH(Mass), CVY_WITH(Glow)), MANY);
    assert_int_equal(ledger.copies, MANY - 1);
    fixture_destroy_world(test);
    assert_int_equal(ledger.destroys, MANY);
}

WORLD_TEST(an_array_of_sparse_values_with_hooks_is_taken_over_and_not_copied)
{
    ledger_open();
    cvy_entity e[3];
    assert_ok(cvy_spawn_many(world, 3, e, CVY_ARRAY(Deed, ((Deed[]){{1}, {2}, {3}}))));
    assert_int_equal(cvy_get(world, e[2], Deed)->id, 3);
    assert_fails(test, cvy_spawn_many(world, 2, NULL, CVY_VALUE(Deed, {4})), CVY_ERROR_TYPE, "Deed");
    assert_int_equal(cvy_world_count(world), 3);
    assert_int_equal(ledger.copies + ledger.destroys, 0);
}

/* A hull that chases its turret, which chases something outside the tree. */
static cvy_entity spawn_tank(cvy_world *world, cvy_entity outsider, cvy_entity *turret)
{
    const cvy_entity hull = SPAWN(world, CVY_ZERO(Red), CVY_VALUE(Poison, {1}), CVY_ZERO(Selected));
    *turret = made(cvy_spawn_child(world, hull, CVY_VALUE(Poison, {2}), CVY_VALUE(Chase, {outsider}),
                                   CVY_VALUE(Trail, CVY_ITEMS(digits, 7)), CVY_VALUE(Loan, {1}),
                                   CVY_ZERO(Stunned), CVY_VALUE(Voice, {2})));
    assert_ok(cvy_set(world, hull, Chase, {*turret}));
    return hull;
}

static void assert_tank(cvy_world *world, cvy_entity hull, cvy_entity outsider)
{
    const cvy_entity turret = cvy_get_links(world, hull).first_child;
    assert_value(world, hull, Poison, 1);
    assert_value(world, turret, Poison, 2);
    assert_int_equal(cvy_get(world, hull, Chase)->target, turret);
    assert_int_equal(cvy_get(world, turret, Chase)->target, outsider);
    assert_digits(world, turret, Trail, 7);
    assert_true(cvy_has(world, turret, Stunned) && !cvy_has(world, hull, Stunned));
    assert_false(cvy_has(world, hull, Selected) || cvy_has(world, turret, Voice));
}

WORLD_TEST(instances_get_sparse_values_that_point_into_the_copy_and_no_local_ones)
{
    ledger_open();
    const cvy_entity outsider = SPAWN(world, CVY_ZERO(Blue));
    cvy_entity turret = 0, copy = 0, roots[600];
    const cvy_entity prefab = spawn_tank(world, outsider, &turret);
    assert_ok(cvy_add(world, prefab, cvy_prefab));
    assert_ok(cvy_instantiate(world, prefab, 600, roots));
    for (size_t i = 0; i < 600; i++) {
        assert_tank(world, roots[i], outsider);
    }
    assert_tank(world, made(cvy_instantiate_child(world, outsider, prefab)), outsider);
    const cvy_entity root = made(cvy_spawn_with(
        world, &(cvy_spawn_desc){.prefab = prefab, .parts = &turret, .part_count = 1, .copies = &copy}));
    assert_tank(world, root, outsider);
    assert_int_equal(cvy_get(world, root, Chase)->target, copy);
    assert_int_equal(ledger.copies, 602);
    assert_int_equal(MATCHES(world, CVY_WITH(Stunned)), 602);
}

WORLD_TEST(instances_made_by_command_get_sparse_values_too)
{
    ledger_open();
    const cvy_entity outsider = SPAWN(world, CVY_ZERO(Blue));
    cvy_entity turret = 0, copy = 0, roots[600];
    const cvy_entity prefab = spawn_tank(world, outsider, &turret);
    assert_ok(cvy_add(world, prefab, cvy_prefab));
    cvy_commands *commands = cvy_commands_create(world);
    made(cvy_defer_spawn_with(
        commands, &(cvy_spawn_desc){.prefab = prefab, .parts = &turret, .part_count = 1, .copies = &copy}));
    assert_ok(cvy_defer_set(commands, copy, Bleed, {3}));
    assert_ok(cvy_defer_instantiate(commands, prefab, 600, NULL));
    assert_applies(world, commands);
    assert_int_equal(MATCHES(world, CVY_WITH(Bleed), CVY_WITH(Trail)), 1);
    assert_int_equal(cvy_query_entities(world, QUERY(world, CVY_WITH(Red)), roots, 600), 601);
    for (size_t i = 0; i < 600; i++) {
        assert_tank(world, roots[i], outsider);
    }
}

WORLD_TEST(a_sparse_value_that_cannot_be_copied_stops_instances_and_scene_copies)
{
    ledger_open();
    fixture *other = fixture_open(1);
    const cvy_entity prefab =
        SPAWN(world, CVY_VALUE(Trail, CVY_ITEMS(digits, 9)), CVY_VALUE(Loan, {1}), CVY_VALUE(Deed, {2}));
    const uint64_t hash = cvy_world_hash(world);
    assert_fails(test, cvy_instantiate(world, prefab, 2, NULL), CVY_ERROR_TYPE, "Deed");
    assert_fails(other, cvy_scene_copy(other->world, world, 0, NULL, 0), CVY_ERROR_TYPE, "Deed");
    assert_int_equal(cvy_world_hash(world), hash);
    assert_int_equal(cvy_world_count(other->world), 0);
    assert_int_equal(ledger.copies + ledger.destroys, 0);
    fixture_close(other);
}

WORLD_TEST(a_scene_copy_carries_sparse_values_and_leaves_local_ones_behind)
{
    ledger_open();
    fixture *other = fixture_open(test->workers);
    SPAWN_NUMBERED(other->world, 511, CVY_TYPE(Poison));
    cvy_entity turret = 0;
    cvy_entity hull = spawn_tank(world, SPAWN(world, CVY_ZERO(Bleed)), &turret);
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_scene_copy(other->world, world, QUERY(world, CVY_WITH(Selected)), &hull, 1));
    assert_tank(other->world, hull, 0);
    assert_int_equal(MATCHES(other->world, CVY_WITH(Bleed)), 0);
    assert_int_equal(cvy_world_hash(world), hash);
    assert_true(cvy_has(world, turret, Voice));
    fixture_close(other);
    assert_destroyed(FIRST_COPY);
}

WORLD_TEST(a_scene_move_hands_over_sparse_values_and_destroys_local_ones)
{
    ledger_open();
    fixture *other = fixture_open(test->workers);
    const cvy_entity stays = SPAWN(world, CVY_VALUE(Poison, {8}));
    cvy_entity turret = 0;
    cvy_entity hull = spawn_tank(world, stays, &turret);
    assert_ok(cvy_set(world, hull, Deed, {3}));
    assert_ok(cvy_scene_move(other->world, world, QUERY(world, CVY_WITH(Red)), &hull, 1));
    assert_tank(other->world, hull, 0);
    assert_int_equal(cvy_get(other->world, hull, Deed)->id, 3);
    assert_rows(world, QUERY(world, CVY_WITH(Poison)), stays);
    assert_value(world, stays, Poison, 8);
    assert_destroyed(2);
    fixture_close(other);
    assert_int_equal(ledger.destroys, 3);
    assert_int_equal(ledger.copies, 0);
}

static void stun_directly(cvy_batch *batch)
{
    CHECK(cvy_set(batch->world, batch->entities[0], Poison, {2}) == CVY_OK);
    CHECK(cvy_add(batch->world, batch->entities[0], Stunned) == CVY_ERROR_BUSY);
}

WORLD_TEST(host_iteration_may_overwrite_a_sparse_value_but_not_add_one)
{
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Poison, {1}));
    cvy_query_each(world, QUERY(world, CVY_READ(Poison)), stun_directly, NULL);
    assert_error(test, CVY_ERROR_BUSY, "cvy_add");
    assert_value(world, entity, Poison, 2);
    assert_false(cvy_has(world, entity, Stunned));
}

SINGLE_TEST(a_sparse_type_cannot_be_a_cleanup_enableable_or_inherited_one)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Poison));
    const uint32_t kinds[] = {CVY_CLEANUP, CVY_ENABLEABLE, CVY_INHERITED};
    for (size_t i = 0; i < 2 * COUNT_OF(kinds); i++) {
        const cvy_type type = {
            .name = "Odd", .kind = kinds[i / 2] | (i % 2 ? CVY_LOCAL : CVY_SPARSE), .alignment = 1};
        assert_fails(test, cvy_add_type(world, entity, &type), CVY_ERROR_ARGUMENT, "Odd", "sparse");
    }
    assert_fails(test, cvy_enable(world, entity, Poison, false), CVY_ERROR_TYPE, "Poison");
    assert_fails(test, cvy_enable_all(world, QUERY(world, CVY_WITH(Poison)), Poison, false), CVY_ERROR_TYPE,
                 "Poison");
    assert_refused(test, cvy_spawn(world, CVY_ZERO(Poison), CVY_ZERO(Poison)), CVY_ERROR_ARGUMENT, "twice");
}

SINGLE_TEST(a_type_is_sparse_in_every_declaration_or_in_none)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Poison), CVY_ZERO(Number));
    const cvy_type others[] = {
        {.name = "Poison", .size = sizeof(int), .alignment = sizeof(int)},
        {.name = "Poison", .kind = CVY_LOCAL, .size = sizeof(int), .alignment = sizeof(int)},
        {.name = "Number", .kind = CVY_SPARSE, .size = sizeof(int), .alignment = sizeof(int)},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_fails(test, cvy_set_type(world, entity, &others[i], digits), CVY_ERROR_TYPE, others[i].name);
    }
    const cvy_type wider = {.name = "Poison", .kind = CVY_SPARSE, .size = 64, .alignment = 4};
    assert_refused(test, cvy_get_type(world, entity, &wider), CVY_ERROR_TYPE, "Poison");
}
