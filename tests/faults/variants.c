/* Edits of prefab variants when memory runs out. */
#include "faults/sweep.h"
#include "variants/tanks.h"

typedef struct Sparks {
    int value;
} Sparks;
CVY_COMPONENT(Sparks, .kind = CVY_SPARSE);

static int route[] = {1, 2, 3, 4, 5, 6, 7};

/* `prefab` has a child, `entity` is its variant, and `parent` is a child that has not been pushed. */
static fixture *open_variants(arguments *given)
{
    fixture *test = fixture_open(1);
    cvy_world *world = test->world;
    *given = (arguments){.world = world, .commands = cvy_commands_create(world)};
    given->prefab = SPAWN_BASE(world, CVY_VALUE(Gun, {5, 20}), CVY_VALUE(Path, CVY_ITEMS(route, 5)),
                               CVY_ZERO(Switch), CVY_ZERO(Heat));
    made(cvy_spawn_child(world, given->prefab, CVY_ZERO(Red)));
    given->entity = made(cvy_spawn_variant(world, given->prefab));
    assert_ok(cvy_set(world, given->entity, Gun, {6, 60}));
    assert_ok(cvy_set(world, given->entity, Path, CVY_ITEMS(route, 6)));
    cvy_entity heirs[6];
    assert_ok(cvy_instantiate(world, given->entity, 3, heirs));
    assert_ok(cvy_instantiate(world, given->prefab, 3, heirs + 3));
    assert_ok(cvy_set(world, heirs[3], Mass, {1}));
    assert_ok(cvy_enable(world, heirs[4], Switch, false));
    given->parent = made(cvy_spawn_child(world, given->prefab, CVY_VALUE(Path, CVY_ITEMS(route, 7))));
    return test;
}

/* clang-format off */
#define WORLD given->world
#define EDITS(X) \
    X(push_fields_that_pin, !cvy_push(WORLD, given->prefab, Gun, {6, 60})) \
    X(push_a_buffer, !cvy_push(WORLD, given->prefab, Path, CVY_ITEMS(route, 6))) \
    X(push_a_new_component, !cvy_push(WORLD, given->prefab, Mass, {2})) \
    X(push_a_sparse_component, !cvy_push(WORLD, given->prefab, Sparks, {2})) \
    X(push_a_removal, !cvy_edit(WORLD, given->prefab, Heat, NULL, CVY_PUSH_REMOVE)) \
    X(push_a_switch, !cvy_edit(WORLD, given->prefab, Switch, NULL, CVY_PUSH_DISABLE)) \
    X(push_a_destroy, !cvy_push_destroy(WORLD, cvy_get_links(WORLD, given->prefab).first_child)) \
    X(revert_a_buffer, !cvy_edit(WORLD, given->entity, Path, NULL, CVY_REVERT)) \
    X(pin_a_field, !cvy_edit(WORLD, given->entity, Gun, "range", CVY_PIN)) \
    X(list_overrides, cvy_get_overrides(WORLD, given->entity, NULL, 0) == 3) \
    X(instantiate_linked, !cvy_instantiate(WORLD, given->entity, 50, NULL)) \
    X(push_a_child, !cvy_push_child(WORLD, given->parent))

#define DEFINE(name, succeeds) static bool name(const arguments *given) { return succeeds; }
#define LIST(name, succeeds) {#name, 0, name},
EDITS(DEFINE)
static const public_call edits[] = {EDITS(LIST)};
/* clang-format on */

static uint64_t close_variants(fixture *test, const arguments *given)
{
    const uint64_t hash = cvy_world_hash(test->world);
    cvy_commands_destroy(given->commands);
    fixture_close(test);
    return hash;
}

static uint64_t edit_and_retry(trial *attempt)
{
    const public_call *call = attempt->call;
    arguments given;
    fixture *test = open_variants(&given);
    const uint64_t hash = cvy_world_hash(given.world);
    starve(attempt, test);
    const bool succeeded = call->succeeds(&given);
    relent(attempt, test, succeeded);
    /* What was destroyed stays so if memory runs out in the rules of relations. */
    const bool is_done = call->succeeds == push_a_destroy && !MATCHES(given.world, CVY_WITH(Red));
    if (!succeeded && !is_done) {
        assert_for(call, call->succeeds == push_a_child || cvy_world_hash(given.world) == hash);
        assert_for(call, call->succeeds(&given));
    }
    return close_variants(test, &given);
}

SINGLE_TEST(an_edit_without_memory_changes_nothing_and_can_be_repeated)
{
    for (const public_call *call = edits; call < edits + COUNT_OF(edits); call++) {
        assert_for(call, sweep((trial){.call = call}, edit_and_retry) > 0);
    }
}

static uint64_t merge_edits_twice(trial *attempt)
{
    arguments given;
    fixture *test = open_variants(&given);
    assert_ok(cvy_defer_push(given.commands, given.prefab, Path, CVY_ITEMS(route, 6)));
    assert_ok(cvy_defer_push_child(given.commands, given.parent));
    assert_ok(cvy_defer_edit(given.commands, given.entity, Gun, "range", CVY_REVERT));
    assert_ok(cvy_commands_submit(given.world, given.commands));
    starve(attempt, test);
    relent(attempt, test, cvy_world_sync(given.world) == CVY_OK);
    assert_ok(cvy_world_sync(given.world));
    assert_overrides(given.world, given.entity, "Gun.damage Path! ");
    return close_variants(test, &given);
}

SINGLE_TEST(a_merge_without_memory_keeps_its_edits_for_the_next)
{
    assert_true(sweep((trial){0}, merge_edits_twice) > 20);
}
