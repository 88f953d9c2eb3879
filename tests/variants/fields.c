/* Overriding, pushing, pinning and reverting the components of single entities. */
#include "support/ledger.h"
#include "variants/tanks.h"

SINGLE_TEST(a_push_reaches_variants_of_variants_and_instances_and_keeps_their_overrides)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}));
    const cvy_entity sniper = made(cvy_spawn_variant(world, tank));
    cvy_modify(world, sniper, Gun)->range = 60;
    const cvy_entity elite = made(cvy_spawn_variant(world, sniper));
    const cvy_entity plain = instance_of(world, tank), hero = instance_of(world, elite);
    assert_int_equal(MATCHES(world, CVY_WITH(Gun)), 2);
    assert_ok(cvy_push(world, tank, Gun, {8, 25}));
    assert_gun(world, tank, 8, 25);
    assert_gun(world, plain, 8, 25);
    assert_gun(world, sniper, 8, 60);
    assert_gun(world, hero, 8, 60);
    assert_ok(cvy_push_field(world, sniper, Gun, "range", {.range = 70}));
    assert_gun(world, hero, 8, 70);
    assert_gun(world, plain, 8, 25);
    assert_overrides(world, sniper, "Gun.range ");
    assert_overrides(world, hero, "");
    assert_overrides(world, tank, "");
}

SINGLE_TEST(instances_are_linked_only_if_the_prefab_has_a_lineage)
{
    const cvy_entity prefab = SPAWN(world, CVY_ZERO(cvy_prefab), CVY_VALUE(Gun, {5, 20}));
    const cvy_entity early = instance_of(world, prefab);
    const cvy_entity variant = made(cvy_spawn_variant(world, prefab));
    const cvy_entity unlinked = instance_of(world, prefab);
    assert_ok(cvy_remove(world, unlinked, cvy_lineage));
    assert_ok(cvy_push(world, prefab, Gun, {6, 20}));
    assert_false(cvy_has(world, early, cvy_lineage));
    assert_gun(world, early, 5, 20);
    assert_gun(world, unlinked, 5, 20);
    assert_gun(world, variant, 6, 20);
}

static void wear_guns(cvy_batch *batch)
{
    Gun *guns = cvy_write(batch, Gun);
    for (size_t i = 0; i < batch->count; i++) {
        guns[i].damage--;
    }
}

WORLD_TEST(a_push_does_not_reset_what_a_system_has_changed)
{
    static cvy_entity instances[MANY];
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}));
    assert_ok(cvy_instantiate(world, tank, MANY, instances));
    SYSTEM(world, .name = "wear", .terms = CVY_TERMS(CVY_WRITE(Gun)), .each = wear_guns);
    assert_steps(world);
    assert_ok(cvy_push(world, tank, Gun, {5, 30}));
    assert_ok(cvy_push(world, tank, Gun, {9, 30}));
    for (size_t i = 0; i < MANY; i++) {
        assert_gun(world, instances[i], 4, 30);
    }
    assert_int_equal(MATCHES(world, CVY_WITH(cvy_pins)), 0);
}

SINGLE_TEST(an_override_survives_while_the_base_passes_through_its_value)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}));
    const cvy_entity sniper = made(cvy_spawn_variant(world, tank));
    cvy_modify(world, sniper, Gun)->range = 60;
    assert_ok(cvy_push(world, tank, Gun, {5, 60}));
    assert_overrides(world, sniper, "Gun.range! ");
    const cvy_entity hero = instance_of(world, sniper);
    assert_overrides(world, hero, "");
    assert_ok(cvy_push(world, tank, Gun, {6, 90}));
    assert_gun(world, sniper, 6, 60);
    assert_ok(cvy_edit(world, sniper, Gun, "range", CVY_REVERT));
    assert_gun(world, hero, 6, 90);
    assert_false(cvy_has(world, sniper, cvy_pins));
}

SINGLE_TEST(a_pin_keeps_a_value_that_equals_the_bases)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}));
    const cvy_entity one = instance_of(world, tank), all = instance_of(world, tank);
    assert_ok(cvy_edit(world, one, Gun, "damage", CVY_PIN));
    assert_ok(cvy_edit(world, one, Gun, "damage", CVY_PIN));
    assert_int_equal(cvy_get(world, one, cvy_pins)->count, 1);
    assert_ok(cvy_edit(world, all, Gun, NULL, CVY_PIN));
    assert_ok(cvy_push(world, tank, Gun, {6, 30}));
    assert_gun(world, one, 5, 30);
    assert_ok(cvy_edit(world, tank, Gun, NULL, CVY_PUSH_REMOVE));
    assert_gun(world, all, 5, 20);
    assert_overrides(world, all, "+Gun! ");
    assert_false(cvy_has(world, one, Gun) || cvy_has(world, one, cvy_pins));
}

SINGLE_TEST(added_and_removed_components_are_overrides_too)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Mass, {1}));
    const cvy_entity plain = instance_of(world, tank), odd = instance_of(world, tank);
    assert_ok(cvy_remove(world, odd, Mass));
    assert_ok(cvy_set(world, odd, Heat, {7}));
    assert_overrides(world, odd, "+Heat -Mass ");
    assert_ok(cvy_push(world, tank, Heat, {3}));
    assert_ok(cvy_edit(world, tank, Red, NULL, CVY_PUSH_SET));
    assert_ok(cvy_edit(world, tank, Mass, NULL, CVY_PUSH_REMOVE));
    assert_value(world, plain, Heat, 3);
    assert_true(cvy_has(world, plain, Red) && cvy_has(world, odd, Red) && !cvy_has(world, plain, Mass));
    assert_ok(cvy_push(world, tank, Mass, {2}));
    assert_ok(cvy_edit(world, tank, Heat, NULL, CVY_PUSH_REMOVE));
    assert_value(world, plain, Mass, 2);
    assert_value(world, odd, Heat, 7);
    assert_overrides(world, odd, "+Heat! -Mass! ");
    assert_ok(cvy_edit(world, odd, Heat, NULL, CVY_REVERT));
    assert_ok(cvy_edit(world, odd, Mass, NULL, CVY_REVERT));
    assert_overrides(world, odd, "");
}

SINGLE_TEST(a_switch_is_overridden_apart_from_the_value)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Switch, {1}));
    const cvy_entity plain = instance_of(world, tank), dark = instance_of(world, tank);
    assert_ok(cvy_enable(world, dark, Switch, false));
    assert_ok(cvy_push(world, tank, Switch, {2}));
    assert_value(world, dark, Switch, 2);
    assert_overrides(world, dark, "~Switch ");
    assert_ok(cvy_edit(world, tank, Switch, NULL, CVY_PUSH_DISABLE));
    assert_false(cvy_enabled(world, plain, Switch));
    assert_ok(cvy_edit(world, tank, Switch, NULL, CVY_PUSH_ENABLE));
    assert_true(cvy_enabled(world, plain, Switch) && !cvy_enabled(world, dark, Switch));
    assert_ok(cvy_edit(world, dark, Switch, CVY_SWITCH, CVY_REVERT));
    assert_overrides(world, dark, "");
}

CVY_BUFFER(Cargo, int, 2, .kind = CVY_SPARSE);

SINGLE_TEST(a_buffer_is_overridden_as_a_whole)
{
    int items[] = {1, 2, 3, 4, 5, 6};
    const cvy_entity tank =
        SPAWN_BASE(world, CVY_VALUE(Path, CVY_ITEMS(items, 5)), CVY_VALUE(Cargo, CVY_ITEMS(items, 1)));
    const cvy_entity plain = instance_of(world, tank), odd = instance_of(world, tank);
    assert_ok(cvy_append(world, odd, Cargo, items, 1));
    assert_ok(cvy_push(world, tank, Path, CVY_ITEMS(items, 6)));
    assert_ok(cvy_push(world, tank, Cargo, CVY_ITEMS(items + 1, 5)));
    assert_ok(cvy_push_from(world, tank, Path, cvy_get(world, tank, Path)));
    assert_memory_equal(cvy_items(cvy_get(world, odd, Path)), items, sizeof items);
    assert_memory_equal(cvy_items(cvy_get(world, plain, Cargo)), items + 1, 5 * sizeof *items);
    assert_int_equal(cvy_get(world, odd, Cargo)->count, 2);
    assert_overrides(world, odd, "Cargo ");
}

SINGLE_TEST(a_value_with_hooks_is_handed_over_and_copied_to_each_heir_that_has_no_pin)
{
    ledger_open();
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Owner, {1}));
    const cvy_entity plain = instance_of(world, tank), pinned = instance_of(world, tank);
    assert_ok(cvy_edit(world, pinned, Owner, NULL, CVY_PIN));
    const int replaced = cvy_get(world, plain, Owner)->id;
    assert_ok(cvy_push(world, tank, Owner, {2}));
    assert_destroyed(1, replaced);
    assert_int_equal(ledger.copies, 3);
    assert_fails(test, cvy_push(world, tank, Unique, {3}), CVY_ERROR_TYPE, "Unique", "no copy hook");
    assert_false(cvy_has(world, tank, Unique));
    assert_ok(cvy_push_from(world, tank, Owner, cvy_get(world, tank, Owner)));
    assert_false(ledger.destroyed[2]);
    fixture_destroy_world(test);
    assert_int_equal(ledger.destroys, ledger.copies + 2);
}

typedef struct Order {
    uint8_t flags;
    char motto[7];
    int32_t kind;
    union {
        int32_t waits;
        float speed;
    };
} Order;
CVY_COMPONENT(Order, .fields = CVY_FIELDS(CVY_BIT_FIELD(low, CVY_UNSIGNED_BITS, 0, 4),
                                          CVY_BIT_FIELD(high, CVY_UNSIGNED_BITS, 4, 4),
                                          CVY_FIELD(Order, motto, CVY_CHAR), CVY_FIELD(Order, kind, CVY_I32),
                                          CVY_FIELD(Order, waits, CVY_I32 | CVY_WHEN(0)),
                                          CVY_FIELD(Order, speed, CVY_F32 | CVY_WHEN(1))));

SINGLE_TEST(bitfields_are_apart_text_ends_at_its_zero_and_a_union_goes_with_its_selector)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Order, {0x11, "go", 0, {.waits = 3}}));
    const cvy_entity plain = instance_of(world, tank), odd = instance_of(world, tank);
    assert_ok(cvy_set(world, odd, Order, {0x12, "go\0x", 0, {.waits = 4}}));
    assert_overrides(world, odd, "Order.low Order.kind Order.waits ");
    assert_ok(cvy_push(world, tank, Order, {0x55, "run", 1, {.speed = 2}}));
    const Order *kept = cvy_get(world, odd, Order);
    assert_true(kept->flags == 0x52 && !strcmp(kept->motto, "run") && kept->kind == 0 && kept->waits == 4);
    assert_true(cvy_get(world, plain, Order)->kind == 1 && cvy_get(world, plain, Order)->speed == 2);
}

typedef struct Glow {
    int value;
} Glow;
CVY_COMPONENT(Glow, .kind = CVY_TRANSIENT);

SINGLE_TEST(transient_data_never_changes_the_hash_through_a_pin)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Glow, {1}));
    assert_ok(cvy_set(world, instance_of(world, tank), Glow, {2}));
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_push(world, tank, Glow, {2}));
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(the_heirs_of_a_destroyed_base_keep_their_values_and_their_own_heirs)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}));
    const cvy_entity sniper = made(cvy_spawn_variant(world, tank));
    const cvy_entity hero = instance_of(world, sniper);
    assert_ok(cvy_destroy(world, tank));
    assert_int_equal(cvy_get(world, sniper, cvy_lineage)->base, 0);
    assert_ok(cvy_push_field(world, sniper, Gun, "damage", {.damage = 6}));
    assert_gun(world, hero, 6, 20);
    assert_fails(test, cvy_edit(world, sniper, Gun, NULL, CVY_REVERT), CVY_ERROR_ARGUMENT, "no base");
    assert_fails(test, cvy_push(world, tank, Gun, {1, 1}), CVY_ERROR_DEAD, "Gun");
}

SINGLE_TEST(a_push_ends_on_a_cycle_of_bases)
{
    const cvy_entity first = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}));
    const cvy_entity second = instance_of(world, first);
    assert_ok(cvy_set(world, first, cvy_lineage, {second, 0}));
    assert_ok(cvy_push(world, second, Gun, {6, 20}));
    assert_gun(world, first, 6, 20);
}

SINGLE_TEST(a_mistaken_edit_names_its_cause_and_changes_nothing)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}), CVY_ZERO(Path));
    const cvy_entity heir = instance_of(world, tank);
    const uint64_t hash = cvy_world_hash(world);
    assert_fails(test, cvy_push_field(world, tank, Gun, "rang", {0}), CVY_ERROR_ARGUMENT, "Gun.rang",
                 "no such");
    assert_fails(test, cvy_edit(world, heir, Gun, "", CVY_PIN), CVY_ERROR_ARGUMENT, "no such field");
    assert_fails(test, cvy_edit(world, heir, Path, "count", CVY_PIN), CVY_ERROR_ARGUMENT, "as a whole");
    assert_fails(test, cvy_edit(world, heir, Aim, "target", CVY_PIN), CVY_ERROR_ARGUMENT, "lacks");
    assert_fails(test, cvy_edit(world, heir, Gun, CVY_SWITCH, CVY_PIN), CVY_ERROR_TYPE, "not enableable");
    assert_fails(test, cvy_push(world, tank, Handle, {1}), CVY_ERROR_ARGUMENT, "Handle", "does not get");
    assert_fails(test, cvy_push(world, tank, cvy_lineage, {0}), CVY_ERROR_ARGUMENT, "does not get");
    assert_fails(test, cvy_edit(world, tank, Gun, "range", CVY_PUSH_REMOVE), CVY_ERROR_ARGUMENT, "a field");
    assert_fails(test, cvy_edit(world, tank, Gun, NULL, CVY_PUSH_CHILD), CVY_ERROR_ARGUMENT, "no type");
    assert_fails(test, cvy_push_child(world, tank), CVY_ERROR_ARGUMENT, "no parent");
    assert_refused(test, cvy_get_overrides(world, heir, NULL, 1), CVY_ERROR_ARGUMENT, "no array");
    assert_refused(test, cvy_get_overrides(world, 0, NULL, 0), CVY_ERROR_DEAD, "null entity");
    assert_int_equal(cvy_world_hash(world), hash);
}

static void push_own_numbers(cvy_batch *batch)
{
    const Number *numbers = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        char field[] = "range";
        cvy_defer_push_field(batch->commands, *(const cvy_entity *)batch->context, Gun, field,
                             {.range = numbers[i].value});
        field[0] = 0;
    }
}

WORLD_TEST(parallel_systems_push_in_replay_order)
{
    static cvy_entity tank;
    tank = SPAWN_BASE(world, CVY_VALUE(Gun, {5, -1}));
    const cvy_entity plain = instance_of(world, tank), odd = instance_of(world, tank);
    cvy_modify(world, odd, Gun)->range = 77;
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .name = "push", .terms = CVY_TERMS(CVY_READ(Number)), .each = push_own_numbers,
           .context = &tank);
    assert_steps(world);
    assert_gun(world, plain, 5, MANY - 1);
    assert_gun(world, odd, 5, 77);
}

WORLD_TEST(a_pushed_command_sees_the_commands_before_it_and_takes_pending_entities)
{
    const cvy_entity *by_hand = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Gun), CVY_TYPE(cvy_lineage));
    const cvy_entity dead = SPAWN(world, CVY_ZERO(Gun));
    assert_ok(cvy_push_destroy(world, dead));
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity tank = cvy_defer_spawn(commands, CVY_ZERO(cvy_lineage), CVY_ZERO(Gun));
    assert_ok(cvy_defer_instantiate(commands, tank, 3, NULL));
    for (size_t i = 0; i < MANY; i++) {
        assert_ok(cvy_defer_set(commands, by_hand[i], cvy_lineage, {tank, 0}));
    }
    assert_ok(cvy_defer_edit(commands, by_hand[0], Gun, "range", CVY_PIN));
    assert_ok(cvy_defer_push(commands, tank, Gun, {1, 2}));
    assert_ok(cvy_defer_push(commands, tank, Aim, {tank}));
    assert_ok(cvy_defer_push(commands, dead, Gun, {1, 2}));
    assert_applies(world, commands);
    cvy_commands_destroy(commands);
    assert_gun(world, by_hand[0], 1, 0);
    assert_gun(world, by_hand[MANY - 1], 1, 2);
    assert_int_equal(cvy_get(world, by_hand[1], Aim)->target, by_hand[1]);
    assert_int_equal(MATCHES(world, CVY_WITH(Aim)), MANY + 4);
    assert_int_equal(cvy_world_skipped(world), 1);
}

/* Its save hook fails if it holds a world. */
typedef cvy_world *Mesh;
static size_t save_mesh(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)bytes, (void)capacity, (void)context;
    if (*(const Mesh *)value) {
        cvy_world_fail(*(const Mesh *)value, "the mesh is gone");
    }
    return 0;
}
CVY_COMPONENT(Mesh, .save = save_mesh);

SINGLE_TEST(a_save_hook_that_fails_in_a_comparison_fails_the_push)
{
    const cvy_entity tank = SPAWN_BASE(world, CVY_ZERO(Mesh));
    assert_ok(cvy_set(world, instance_of(world, tank), Mesh, {world}));
    assert_fails(test, cvy_push(world, tank, Mesh, {world}), CVY_ERROR_CALLBACK, "the mesh is gone");
    assert_null(*cvy_get(world, tank, Mesh));
}
