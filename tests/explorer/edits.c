/* Edits, and what becomes of those that are refused. */
#include "types.h"

static const cvy_explorer_desc editable = {.allow_edits = true};

static int set(session *client, const char *component, const char *path, const char *value)
{
    return post(client, "edit", "{'op':'set','entity':'#0.1','component':'%s','path':'%s','value':%s}",
                component, path, value);
}

static int apply(session *client, const char *op, const char *component)
{
    return post(client, "edit", "{'op':'%s','entity':'#0.1','component':'%s','on':false}", op, component);
}

SINGLE_TEST(a_value_is_set_from_json_or_from_what_a_person_types)
{
    const cvy_entity entity = named(world, "old", cvy_spawn(world, CVY_ZERO(Unit)));
    assert_ok(cvy_append(world, entity, Friends, ((cvy_entity[]){0, 0, 0}), 3));
    assert_ok(cvy_set_resource(world, Health, {1}));
    session client = session_open(world, editable);
    assert_answered(set(&client, "Unit", "serial", "'18446744073709551615'"));
    assert_answered(set(&client, "Unit", "target", "'0'"));
    assert_answered(set(&client, "Unit", "xy[0]", "0.1"));
    assert_answered(set(&client, "Unit", "xy[1]", "' -.5 '"));
    assert_answered(set(&client, "Unit", "gun.kills", "'+1e3'"));
    assert_answered(set(&client, "Unit", "call_sign", "'12345'"));
    assert_answered(set(&client, "Unit", "stance", "'attack'"));
    assert_answered(set(&client, "Unit", "veteran", "'true'"));
    const Unit expected = {UINT64_MAX, entity, {0.1f, -0.5f}, {0, 1000}, "12345", ATTACK, true};
    assert_memory_equal(cvy_get(world, entity, Unit), &expected, sizeof expected);

    assert_answered(set(&client, "Friends", "[2].value", "'#0.1'"));
    const Friends *friends = cvy_get(world, entity, Friends);
    assert_memory_equal(cvy_items(friends), ((cvy_entity[]){0, 0, entity}), 3 * sizeof entity);
    assert_answered(set(&client, "cvy_name", "value", "'a name that no longer fits inline'"));
    assert_string_equal(cvy_get_name(world, entity), "a name that no longer fits inline");
    assert_answered(post(&client, "edit", "{'op':'set','component':'Health','path':'points','value':-4}"));
    assert_int_equal(cvy_get_resource(world, Health)->points, -4);
    session_close(&client);
}

SINGLE_TEST(choosing_another_member_of_a_union_zeroes_it_and_keeps_the_bits_around)
{
    const cvy_entity entity = cvy_spawn(world, CVY_VALUE(Order, {.mode = 0, .priority = -8, .wait = -2.5}));
    session client = session_open(world, editable);
    assert_refusal(&client, set(&client, "Order", "follow", "null"), 404, "follow");
    assert_answered(set(&client, "Order", "mode", "0"));
    assert_true(cvy_get(world, entity, Order)->wait == -2.5);
    assert_answered(set(&client, "Order", "mode", "1"));
    assert_int_equal(cvy_get(world, entity, Order)->follow, 0);
    assert_int_equal(cvy_get(world, entity, Order)->priority, -8);
    assert_refusal(&client, set(&client, "Order", "priority", "8"), 400, "-8 to 7");
    session_close(&client);
}

SINGLE_TEST(components_are_added_switched_and_removed_and_entities_named_and_destroyed)
{
    const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Weapon));
    const cvy_entity child = cvy_spawn_child(world, entity, CVY_ZERO(Health), CVY_ZERO(Burning));
    session client = session_open(world, editable);
    assert_answered(apply(&client, "add", "Health"));
    assert_int_equal(cvy_get(world, entity, Health)->points, 100);
    assert_answered(apply(&client, "add", "Burning"));
    assert_true(cvy_has(world, entity, Burning));
    assert_answered(apply(&client, "enable", "Weapon"));
    assert_false(cvy_enabled(world, entity, Weapon));
    assert_answered(apply(&client, "remove", "Weapon"));
    assert_false(cvy_has(world, entity, Weapon));
    assert_answered(post(&client, "edit", "{'op':'name','entity':'0','name':'b\\u00f6ss'}"));
    assert_string_equal(cvy_get_name(world, entity), "b\xc3\xb6ss");
    assert_answered(post(&client, "edit", "{'op':'name','entity':'0','name':null}"));
    assert_null(cvy_get_name(world, entity));
    assert_answered(apply(&client, "destroy", ""));
    assert_false(cvy_alive(world, entity) || cvy_alive(world, child));
    session_close(&client);
}

WORLD_TEST(a_system_that_is_switched_off_does_not_run)
{
    const cvy_entity entity = cvy_spawn(world, CVY_VALUE(Health, {10}), CVY_ZERO(Burning));
    create_burning(world);
    session client = session_open(world, editable);
    assert_answered(post(&client, "edit", "{'op':'system','system':'burn','on':false}"));
    step_frames(&client, 3);
    assert_answered(post(&client, "edit", "{'op':'system','system':'burn','on':true}"));
    step_frames(&client, 2);
    assert_int_equal(cvy_get(world, entity, Health)->points, 8);
    assert_refusal(&client, post(&client, "edit", "{'op':'system','system':'born','on':true}"), 404, "born");
    session_close(&client);
}

/* Closing the session and the fixture asserts that the world has no error, and has reported none. */
SINGLE_TEST(a_refused_edit_names_its_cause_changes_nothing_and_is_no_error_of_the_host)
{
    const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Unit), CVY_ZERO(Health), CVY_ZERO(Friends));
    cvy_spawn_child(world, entity, CVY_ZERO(Burning));
    const uint64_t hash = cvy_world_hash(world);
    session client = session_open(world, editable);
    assert_refusal(&client, set(&client, "Unit", "stance", "256"), 400, "0 to 255");
    assert_refusal(&client, set(&client, "Unit", "stance", "'atack'"), 400, "atack");
    assert_refusal(&client, set(&client, "Health", "points", "'1.5'"), 400, "integer");
    assert_refusal(&client, set(&client, "Health", "points", "''"), 400, "points");
    assert_refusal(&client, set(&client, "Health", "points", "[1]"), 400, "points");
    assert_refusal(&client, set(&client, "Unit", "xy[0]", "'1,5'"), 400, "xy");
    assert_refusal(&client, set(&client, "Unit", "xy[0]", "1e39"), 400, "too large");
    assert_refusal(&client, set(&client, "Unit", "xy[2]", "1"), 404, "xy[2]");
    assert_refusal(&client, set(&client, "Unit", "call_sign", "'123456'"), 400, "5 fit");
    assert_refusal(&client, set(&client, "Unit", "target", "'#9.1'"), 404, "#9.1");
    assert_refusal(&client, set(&client, "Friends", "[0].value", "null"), 404, "[0].value");
    assert_refusal(&client, set(&client, "Burning", "value", "1"), 404, "Burning");
    assert_refusal(&client, set(&client, "Nothing", "value", "1"), 404, "Nothing");
    assert_refusal(&client, apply(&client, "remove", "Burning"), 404, "Burning");
    assert_refusal(&client, apply(&client, "melt", "Health"), 400, "melt");
    assert_refusal(&client, post(&client, "edit", "{'op':'destroy'}"), 400, "entity");
    /* The world itself refuses these. */
    assert_refusal(&client, set(&client, "cvy_links", "first_child", "null"), 400, "cvy_links");
    assert_refusal(&client, apply(&client, "remove", "cvy_links"), 400, "cvy_links");
    assert_refusal(&client, apply(&client, "enable", "Health"), 400, "Health");
    assert_int_equal(cvy_world_hash(world), hash);
    step_frames(&client, 1);
    session_close(&client);
}

SINGLE_TEST(an_edit_for_which_memory_runs_out_is_refused_and_can_be_repeated)
{
    const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Health));
    cvy_spawn(world, CVY_ZERO(Unit));
    session client = session_open(world, editable);
    counting_allocator_fail_from(&test->memory, 1);
    assert_refusal(&client, apply(&client, "add", "Unit"), 500, "memory");
    counting_allocator_fail_from(&test->memory, 0);
    assert_false(cvy_has(world, entity, Unit));
    assert_answered(apply(&client, "add", "Unit"));
    session_close(&client);
}

SINGLE_TEST(spaces_around_a_typed_reference_do_not_count)
{
    const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Unit));
    session client = session_open(world, (cvy_explorer_desc){.allow_edits = true});
    assert_answered(post(&client, "edit",
                         "{'op':'set','entity':'0','component':'Unit','path':'target','value':' #0.1 '}"));
    assert_int_equal(cvy_get(world, entity, Unit)->target, entity);
    assert_refusal(
        &client,
        post(&client, "edit", "{'op':'set','entity':'0','component':'Unit','path':'target','value':'#0 1'}"),
        400, "#0 1");
    session_close(&client);
}
