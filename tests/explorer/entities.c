/* The tree, its pages, and what is shown of one entity. */
#include "types.h"

#include <math.h>

SINGLE_TEST(the_tree_has_roots_then_children_in_sibling_order_with_prefabs_marked)
{
    const cvy_entity ship = named(world, "ship", cvy_spawn(world, CVY_ZERO(Health)));
    named(world, "mould", cvy_spawn(world, CVY_ZERO(cvy_prefab)));
    const cvy_entity mast = named(world, "mast", cvy_spawn(world));
    named(world, "keel", cvy_spawn_child(world, ship));
    assert_ok(cvy_set_parent(world, mast, ship));
    const cvy_entity flag = named(world, "flag", cvy_spawn_child(world, mast));
    session client = session_open(world, (cvy_explorer_desc){0});

    assert_answered(get(&client, "entities"));
    assert_string_equal(each(&client, "entities", "name"), "ship mould");
    assert_string_equal(each(&client, "entities", "prefab"), "false true");
    assert_string_equal(each(&client, "entities", "children"), "2 0");
    assert_shown(&client, "entities/0/components", "['Health','cvy_links','cvy_name']");
    assert_answered(get(&client, "entities?parent=%s", id_of(ship)));
    assert_string_equal(each(&client, "entities", "name"), "keel mast");
    assert_answered(get(&client, "entities?parent=%s&offset=1&limit=1", id_of(ship)));
    assert_string_equal(each(&client, "entities", "name"), "mast");
    assert_shown(&client, "total", "2");
    assert_answered(get(&client, "entity?id=%s", id_of(flag)));
    assert_string_equal(each(&client, "ancestors", "name"), "ship mast");
    session_close(&client);
}

SINGLE_TEST(an_empty_world_has_empty_lists)
{
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(get(&client, "entities"));
    assert_shown(&client, "", "{'total':0,'offset':0,'entities':[]}");
    assert_answered(get(&client, "entities?q=ship"));
    assert_shown(&client, "total", "0");
    assert_answered(get(&client, "resources"));
    assert_shown(&client, "resources", "[]");
    session_close(&client);
}

SINGLE_TEST(pages_of_a_million_follow_the_indices_whatever_the_rows_do)
{
    enum {
        COUNT = 1000000,
        LIMIT = 7
    };
    cvy_entity *entities = malloc(COUNT * sizeof *entities);
    assert_ok(cvy_spawn_many(world, COUNT, entities, CVY_ZERO(Health)));
    for (size_t i = 0; i < COUNT; i += 1021) {
        assert_ok(cvy_add(world, entities[i], Burning));
    }
    assert_ok(cvy_destroy(world, entities[0]));
    session client = session_open(world, (cvy_explorer_desc){0});
    const size_t offsets[] = {0, 1018, 510499, COUNT - 4, COUNT};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        assert_answered(get(&client, "entities?offset=%zu&limit=%d", offsets[i], LIMIT));
        assert_shown(&client, "total", "999999");
        char expected[256] = "";
        for (size_t k = offsets[i] + 1, length = 0; k < COUNT && k <= offsets[i] + LIMIT; k++) {
            length += (size_t)snprintf(expected + length, sizeof expected - length, "%s%s", length ? " " : "",
                                       id_of(entities[k]));
        }
        assert_string_equal(each(&client, "entities", "id"), expected);
    }
    assert_refusal(&client, get(&client, "entities?limit=1001"), 400, "1000");
    assert_refusal(&client, get(&client, "entities?offset=-1"), 400, "offset");
    session_close(&client);
    free(entities);
}

SINGLE_TEST(every_kind_of_field_is_shown_exactly)
{
    const cvy_entity scout = named(world, "scout", cvy_spawn(world));
    const cvy_entity tank = cvy_spawn(
        world, CVY_VALUE(Unit, {UINT64_MAX, scout, {0.1f, -INFINITY}, {12.5f, 3}, "alpha", ATTACK, true}),
        CVY_VALUE(Order, {.mode = 1, .priority = -3, .follow = scout}), CVY_ZERO(Weapon), CVY_ZERO(Burning),
        CVY_VALUE(Mark, {0}));
    assert_ok(cvy_enable(world, tank, Weapon, false));
    session client = session_open(world, (cvy_explorer_desc){0});

    assert_answered(get(&client, "entity?id=%s", id_of(tank)));
    assert_string_equal(each(&client, "components", "name"), "Burning Mark Order Unit Weapon");
    assert_string_equal(each(&client, "components", "enabled"), "true true true true false");
    assert_shown(&client, "components/Burning/kind", "'tag'");
    assert_shown(&client, "components/Unit/fields/serial/value", "'18446744073709551615'");
    assert_shown(&client, "components/Unit/fields/xy[0]/value", "0.1");
    assert_shown(&client, "components/Unit/fields/xy[1]/value", "'-inf'");
    assert_shown(&client, "components/Unit/fields/gun.range/value", "12.5");
    assert_shown(&client, "components/Unit/fields/call_sign/value", "'alpha'");
    assert_shown(&client, "components/Unit/fields/veteran/value", "true");
    assert_shown(
        &client, "components/Unit/fields/stance",
        "{'path':'stance','field':'stance','kind':'u8','value':'attack','options':['idle','attack']}");
    assert_shown(
        &client, "components/Unit/fields/target",
        "{'path':'target','field':'target','kind':'entity','value':'#0.1','alive':true,'name':'scout'}");
    assert_string_equal(each(&client, "components/Order/fields", "path"), "priority mode follow");
    assert_string_equal(each(&client, "components/Order/fields", "value"), "-3 1 #0.1");

    assert_ok(cvy_destroy(world, scout));
    assert_answered(get(&client, "entity?id=%u", cvy_entity_index(tank)));
    assert_shown(&client, "components/Unit/fields/target/alive", "false");
    assert_refusal(&client, get(&client, "entity?id=%s", id_of(scout)), 404, "#0.1 is not alive");
    assert_refusal(&client, get(&client, "entity?id=0"), 404, "not alive");
    assert_refusal(&client, get(&client, "entity?id=tank"), 400, "tank");
    assert_refusal(&client, get(&client, "entity"), 400, "id");
    session_close(&client);
}

SINGLE_TEST(a_long_buffer_comes_in_parts)
{
    const cvy_entity entity = cvy_spawn(world);
    cvy_entity friends[300] = {[299] = entity};
    assert_ok(cvy_append(world, entity, Friends, friends, COUNT_OF(friends)));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(get(&client, "entity?id=0"));
    assert_shown(&client, "components/Friends/items", "300");
    assert_shown(&client, "components/Friends/more", "true");
    assert_int_equal(json_array_size(at(&client, "components/Friends/fields")), 256);
    assert_answered(get(&client, "entity?id=0&component=Friends&offset=298"));
    assert_shown(&client, "components/Friends/more", "false");
    assert_string_equal(each(&client, "components/Friends/fields", "path"), "[298].value [299].value");
    assert_string_equal(each(&client, "components/Friends/fields", "value"), "null #0.1");
    session_close(&client);
}

SINGLE_TEST(the_reverse_of_a_reference_names_its_holders_and_their_fields)
{
    const cvy_entity boss = cvy_spawn(world);
    named(world, "child", cvy_spawn_child(world, boss));
    const cvy_entity both = named(world, "both", cvy_spawn(world, CVY_VALUE(Unit, {.target = boss})));
    assert_ok(cvy_append(world, both, Friends, ((cvy_entity[]){both, both, boss}), 3));
    named(world, "marked", cvy_spawn(world, CVY_VALUE(Mark, {boss})));
    named(world, "waiting", cvy_spawn(world, CVY_VALUE(Order, {.mode = 0, .follow = boss})));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(get(&client, "entities?refers=%s", id_of(boss)));
    assert_string_equal(each(&client, "entities", "name"), "both marked");
    assert_string_equal(each(&client, "entities", "via"), "['Friends.value','Unit.target'] ['Mark.by']");
    session_close(&client);
}

SINGLE_TEST(resources_and_types_are_listed_and_a_bound_object_is_not_read)
{
    Weapon own = {1, 2};
    assert_ok(cvy_set_resource(world, Health, {7}));
    assert_ok(cvy_bind_resource(world, Weapon, &own));
    session client = session_open(world, (cvy_explorer_desc){.allow_edits = true});
    assert_answered(get(&client, "resources"));
    assert_shown(&client, "resources/Health/fields/points/value", "7");
    assert_shown(&client, "resources/Weapon/bound", "true");
    assert_shown(&client, "resources/Weapon/fields", "[]");
    assert_refusal(&client,
                   post(&client, "edit", "{'op':'set','component':'Weapon','path':'kills','value':3}"), 404,
                   "by value");
    assert_answered(get(&client, "types"));
    assert_shown(&client, "types/Weapon/switchable", "true");
    assert_string_equal(each(&client, "types/Weapon/fields", "kind"), "f32 u32");
    session_close(&client);
}
