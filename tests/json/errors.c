/* A bad scene gets a message that names the place and the cause, and changes nothing. */
#include "json/mutate.h"
#include "json/scenes.h"

#define assert_malformed(text, ...) assert_scene_fails(world, text, CVY_ERROR_FORMAT, __VA_ARGS__)

SINGLE_TEST(a_fault_in_the_text_gives_its_line_and_column)
{
    cvy_json_error error;
    assert_int_equal(load_scene(world, "\xef\xbb\xbf{\r\n'entities': [\r\n  {'name' 'é'}]}", &error),
                     CVY_ERROR_FORMAT);
    assert_true(error.line == 3 && error.column == 13);
    assert_non_null(strstr(error.message, "level.json: line 3, column 13: "));
    assert_malformed("{'entities': [{},\n]}", "line 2", "remove the comma");
    assert_malformed("{\n// a level\n}", "line 2", "no comments");
    assert_malformed("{'entities': [{'name': 'caf\xe9'}]}", "line 1", "UTF-8");
    assert_malformed("\xff\xfe{", "UTF-16");
    assert_malformed(ONE("'Health': 1, 'Health': 2"), "duplicate", "Health");
    assert_malformed(ONE("'Numbers': {'u64': 18446744073709551615}"), "in quotes");
    assert_malformed(ONE("'Position': {'x': NaN}"), "\"nan\"");
    assert_malformed(ONE("'Motto': 'a\\u0000'"), "$bytes");
    assert_malformed("", "empty");
    assert_malformed("\x89"
                     "CVY\r\n",
                     "covey-dump");
}

SINGLE_TEST(an_unknown_name_gives_its_path_and_the_nearest_known_one)
{
    cvy_json_error error;
    assert_int_equal(
        load_scene(world,
                   "{'entities': [{}, {'name': 'a', 'children': [{'components': {'Gun': {'rnage': 1}}}]}]}",
                   &error),
        CVY_ERROR_FORMAT);
    assert_string_equal(error.message,
                        "level.json: entities[1].children[0].components.Gun (in \"a\"): there is no field "
                        "\"rnage\"; the nearest is \"range\"");
    assert_malformed("{'entitys': []}", "key \"entitys\"", "nearest is \"entities\"");
    assert_malformed("{'entities': [{'Name': 'a'}]}", "entities[0]", "nearest is \"name\"");
    assert_malformed(ONE("'position': {}"), "type \"position\"", "nearest is \"Position\"");
    assert_malformed(ONE("'Ship': {'sides': [{}, {'mod': 0}]}"), "Ship.sides[1]", "nearest is \"mode\"");
    assert_malformed(ONE("'Gun': {'mode': 'brust'}"), "Gun.mode", "nearest is \"burst\"");
    assert_malformed("{'prefabs': [{'name': 'tank'}, {'name': 'jeep'}], 'entities': [{'prefab': 'tnak'}]}",
                     "entities[0].prefab", "nearest is \"tank\"");
    assert_malformed("{'prefabs': [{'name': 'p', 'children': [{'name': 'gun'}]}], 'entities': [{'prefab': "
                     "'p', 'parts': {'gnu': {}}}]}",
                     "entities[0].parts", "nearest is \"gun\"");
    assert_malformed(
        "{'entities': [{'name': 'depot'}, {'name': 'x'}], 'resources': {'Aim': {'target': 'deport'}}}",
        "resources.Aim.target", "nearest is \"depot\"");
    assert_malformed("{'entities': [{'id': 'boss', 'components': {'Aim': {'target': '#bos'}}}]}",
                     "nearest is \"boss\"");
    assert_malformed("{'entities': [{'pins': [['Gun', 'rang']]}]}", "pins[0]", "nearest is \"range\"");
}

SINGLE_TEST(a_value_that_does_not_fit_is_refused)
{
    assert_malformed(ONE("'Numbers': {'u8': 256}"), "Numbers.u8", "0 to 255");
    assert_malformed(ONE("'Numbers': {'u64': -1}"), "-1 does not fit");
    assert_malformed(ONE("'Numbers': {'i64': '9223372036854775808'}"), "does not fit");
    assert_malformed(ONE("'Numbers': {'i64': 1e18}"), "not exact");
    assert_malformed(ONE("'Health': 1.5"), "Health", "fraction");
    assert_malformed(ONE("'Order': {'urgency': 8}"), "-8 to 7");
    assert_malformed(ONE("'Order': {'kind': 2, 'wait': 1}"), "Order.wait", "kind is 1");
    assert_malformed(ONE("'Position': {'x': 1e39}"), "too large for a float");
    assert_malformed(ONE("'Position': {'x': '1,5'}"), "expected a number", "\"1,5\"");
    assert_malformed(ONE("'Position': [1, 2]"), "expected an object");
    assert_malformed(ONE("'Ship': {'slots': [1, 2, 3, 4]}"), "4 elements", "3 fit");
    assert_malformed(ONE("'Ship': {'call': 'éééé'}"), "8 bytes", "7 fit");
    assert_malformed(ONE("'Ship': {'docked': 'yes'}"), "true or false");
    assert_malformed(ONE("'Route': [1, null]"), "Route[1]");
    assert_malformed(ONE("'Boss': {'x': 1}"), "Boss is a tag");
    assert_malformed(ONE("'Raw': {'$bytes': '00'}"), "8 hexadecimal digits");
    assert_malformed(ONE("'Title': {'$saved': '00'}"), "load hook of Title");
    assert_malformed(ONE("'Gun': {'range': 1, 'reach': 2}"), "range is given twice");
    assert_malformed(ONE("'Gun': {}, 'Cannon': {}"), "Gun is given twice");
}

SINGLE_TEST(a_structure_that_makes_no_sense_is_refused)
{
    static Position bound;
    assert_malformed("[]", "expected an object");
    assert_malformed("{'entities': [{'name': 'e'}, {'name': 'e', 'components': {'Aim': {'target': 'e'}}}]}",
                     "several entities are named \"e\"");
    assert_malformed("{'entities': [{'id': 'e'}, {'id': 'e'}]}", "entities[1].id", "another entity");
    assert_malformed("{'entities': [{'parts': {}}]}", "only the copy of a prefab");
    assert_malformed("{'entities': [{'components': {'Health': 1}, 'enabled': {'Health': false}}]}",
                     "not enableable");
    assert_scene_fails(
        world, "{'prefabs': [{'name': 'a', 'prefab': 'b'}, {'name': 'b', 'children': [{'prefab': 'a'}]}]}",
        CVY_ERROR_CYCLE, "\"a\"");
    assert_scene_fails(world, ONE("'Selected': 1"), CVY_ERROR_TYPE, "Selected is local");
    assert_scene_fails(world, ONE("'cvy_links': {}"), CVY_ERROR_TYPE, "built in");
    assert_scene_fails(world, "{'resources': {'Boss': {}}}", CVY_ERROR_TYPE, "Boss is a tag");
    assert_ok(cvy_bind_resource(world, Position, &bound));
    assert_scene_fails(world, "{'resources': {'Health': 1, 'Position': {}}}", CVY_ERROR_TYPE,
                       "Position is bound");
}

SINGLE_TEST(a_message_has_no_control_characters)
{
    assert_malformed(ONE("'\\u001b[2J\\n%s': {}"), "\"?[2J?%s\"");
}

SINGLE_TEST(a_listed_type_must_agree_with_the_worlds)
{
    cvy_type other = *CVY_TYPE(Raw);
    other.size *= 2;
    assert_ok(cvy_claim_hooks_type(world, &other));
    assert_scene_fails(world, ONE("'Raw': {}"), CVY_ERROR_TYPE, "Raw");
}

SINGLE_TEST(bad_arguments_and_missing_files_are_refused)
{
    cvy_json_error error;
    assert_int_equal(cvy_json_load(world, "no/such.json", NULL, &error), CVY_ERROR_FILE);
    assert_non_null(strstr(error.message, "no/such.json: cannot read"));
    assert_int_equal(cvy_json_load(world, ".", NULL, &error), CVY_ERROR_FILE);
    assert_int_equal(cvy_json_load(world, NULL, NULL, &error), CVY_ERROR_ARGUMENT);
    assert_int_equal(cvy_json_load_text(NULL, "{}", 2, NULL, &error), CVY_ERROR_ARGUMENT);
    assert_int_equal(cvy_json_load_text(world, NULL, 2, NULL, &error), CVY_ERROR_ARGUMENT);
    assert_int_equal(cvy_json_load_text(world, "{}", 2, &(cvy_json_desc){.reserved = {true}}, &error),
                     CVY_ERROR_ARGUMENT);
    assert_int_equal(cvy_json_save(NULL, "unwritten.json", &error), CVY_ERROR_ARGUMENT);
}

static void load_from_a_system(cvy_batch *batch)
{
    cvy_json_error error;
    CHECK(cvy_json_load_text(batch->context, "{\"entities\": [{}]}", 18, NULL, &error) == CVY_ERROR_BUSY);
}

WORLD_TEST(a_system_cannot_load_a_scene)
{
    assert_true(cvy_system_create(world, &(cvy_system_desc){.run = load_from_a_system, .context = world}));
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_BUSY);
    assert_errors(test, CVY_ERROR_BUSY);
    assert_int_equal(cvy_world_count(world), 0);
}

SINGLE_TEST(a_damaged_scene_loads_whole_or_not_at_all)
{
    enum {
        TRIALS = 500
    };
    size_t loads = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        char text[8192];
        size_t size = strlen(harbour());
        memcpy(text, harbour(), size);
        for (uint64_t edit = 0; edit < seed % 3; edit++) {
            size = mutate_scene(text, size, sizeof text, 3 * seed + edit);
            assert_true(size);
        }
        if (seed % 3 == 0) {
            text[seed * 7919 % size] = (char)(seed * 31);
        }
        bool is_loaded = false;
        const char *fault = try_scene(text, size, &is_loaded);
        if (fault) {
            fail_msg("%s:\n%.*s", fault, (int)size, text);
        }
        loads += is_loaded;
    }
    assert_in_range(loads, TRIALS / 10, TRIALS - TRIALS / 10);
}
