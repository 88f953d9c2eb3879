/* Searching by id, name, component and field value. */
#include "types.h"

#include <math.h>

#define assert_finds(client, search, names)                                                                  \
    do {                                                                                                     \
        assert_answered(get(client, "entities?q=%s", search));                                               \
        assert_string_equal(each(client, "entities", "name"), names);                                        \
    } while (0)

SINGLE_TEST(an_exact_id_is_the_first_hit_on_the_first_page_only)
{
    named(world, "tank2", cvy_spawn(world));
    named(world, "tank12", cvy_spawn(world));
    named(world, "scout", cvy_spawn(world));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_finds(&client, "2", "scout tank2 tank12");
    assert_finds(&client, "2&limit=1", "scout");
    assert_finds(&client, "2&offset=1", "tank2 tank12");
    assert_finds(&client, "2&offset=2", "tank12");
    assert_shown(&client, "total", "3");
    assert_finds(&client, "#2", "scout");
    assert_finds(&client, " #2.1 ", "scout");
    assert_finds(&client, "#2.2", "");
    session_close(&client);
}

SINGLE_TEST(a_word_finds_names_and_components_in_either_case)
{
    named(world, "Burning Man", cvy_spawn(world));
    named(world, "torch", cvy_spawn(world, CVY_ZERO(Burning)));
    named(world, "salt and pepper", cvy_spawn(world, CVY_ZERO(Mark)));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_finds(&client, "burning", "Burning Man torch");
    assert_finds(&client, "name:burning", "Burning Man");
    assert_finds(&client, "has:Burning", "torch");
    assert_finds(&client, "Mark", "salt and pepper");
    assert_finds(&client, "\"t and p\"", "salt and pepper");
    assert_finds(&client, "burning AND orc", "torch");
    assert_refusal(&client, get(&client, "entities?q=has:Burnt"), 400, "Burnt");
    session_close(&client);
}

SINGLE_TEST(a_comparison_matches_the_value_of_that_field_alone)
{
    named(world, "three", cvy_spawn(world, CVY_VALUE(Weapon, {0.1f, 3})));
    named(world, "thirty", cvy_spawn(world, CVY_VALUE(Weapon, {3, 30}), CVY_VALUE(Health, {-3})));
    named(world, "kills = 3", cvy_spawn(world, CVY_VALUE(Weapon, {NAN, 0})));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_finds(&client, "kills = 3", "three");
    assert_finds(&client, "Weapon.kills==3", "three");
    assert_finds(&client, "kills != 3", "thirty kills = 3");
    assert_finds(&client, "kills > 3", "thirty");
    assert_finds(&client, "kills >= 3", "three thirty");
    assert_finds(&client, "kills < 2.5", "kills = 3");
    assert_finds(&client, "kills <= 3 and kills > -1", "three kills = 3");
    assert_finds(&client, "range = 0.1", "three");
    assert_finds(&client, "range != 0.1", "thirty kills = 3");
    assert_finds(&client, "range = nan", "kills = 3");
    assert_finds(&client, "range != NaN", "three thirty");
    assert_finds(&client, "health < 0", "thirty");
    assert_finds(&client, "\"kills = 3\"", "kills = 3");
    assert_refusal(&client, get(&client, "entities?q=kils = 3"), 400, "kils");
    assert_refusal(&client, get(&client, "entities?q=kills = many"), 400, "many");
    assert_refusal(&client, get(&client, "entities?q=kills ="), 400, "kills");
    session_close(&client);
}

SINGLE_TEST(every_kind_of_field_can_be_compared)
{
    const cvy_entity first =
        named(world, "first",
              cvy_spawn(world, CVY_VALUE(Unit, {UINT64_MAX, 0, {1, 2}, {0, 5}, "al", ATTACK, true}),
                        CVY_VALUE(Order, {.priority = -3, .wait = 0})));
    const cvy_entity second = named(
        world, "second",
        cvy_spawn(world, CVY_VALUE(Unit, {UINT64_MAX - 1, first, {2, 1}, {0, 0}, "alpha", IDLE, false})));
    assert_ok(cvy_append(world, second, Friends, ((cvy_entity[]){0, 0, first}), 3));
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_finds(&client, "serial = 18446744073709551614", "second");
    assert_finds(&client, "target = #0.1", "second");
    assert_finds(&client, "target = 0", "second");
    assert_finds(&client, "target = null", "first");
    assert_finds(&client, "xy = 2", "first second");
    assert_finds(&client, "xy[1] = 2", "first");
    assert_finds(&client, "Unit.gun.kills = 5", "first");
    assert_finds(&client, "call_sign = al", "first");
    assert_finds(&client, "call_sign > \"al\"", "second");
    assert_finds(&client, "stance = attack", "first");
    assert_finds(&client, "veteran = false", "second");
    assert_finds(&client, "priority = -3", "first");
    assert_finds(&client, "wait = 0", "first");
    assert_finds(&client, "follow = null", "");
    assert_finds(&client, "Friends = #0", "second");
    assert_refusal(&client, get(&client, "entities?q=xy[2] = 2"), 400, "xy[2]");
    assert_refusal(&client, get(&client, "entities?q=target < 2"), 400, "target");
    session_close(&client);
}

SINGLE_TEST(a_search_past_its_limits_is_refused)
{
    char search[1100] = "";
    session client = session_open(world, (cvy_explorer_desc){0});
    for (size_t i = 0; i < 15; i++) {
        memcpy(search + 6 * i, "a and ", 7);
    }
    assert_answered(get(&client, "entities?q=%sa", search));
    assert_refusal(&client, get(&client, "entities?q=%sa and a", search), 400, "16 conditions");
    memset(search, 'a', 1024);
    assert_answered(get(&client, "entities?q=%s", search));
    assert_refusal(&client, get(&client, "entities?q=%sa", search), 400, "1024 bytes");
    assert_refusal(&client, get(&client, "entities?q=a&parent=0"), 400, "only one");
    session_close(&client);
}
