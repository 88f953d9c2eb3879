/* What a save writes, and that it loads to equal values. */
#include "json/scenes.h"

#include <math.h>

static cvy_entity named(cvy_world *world, cvy_entity entity, const char *name)
{
    assert_ok(cvy_set_name(world, entity, name));
    return entity;
}

SINGLE_TEST(the_text_has_a_line_for_each_entity_and_short_numbers)
{
    named(world, cvy_spawn(world, CVY_VALUE(Position, {0.1f, -0.0f}), CVY_ZERO(Boss)), "b");
    named(world, cvy_spawn(world, CVY_VALUE(Gun, {1e20f, 100, BURST})), "a \"é\"\n");
    char *text = scene_text(world, NULL);
    char *expected = requoted("{\n"
                              "  'entities': [\n"
                              "    {'name': 'a \\'é\\'\\n', 'components': {'Gun': {'damage': 1e+20, 'range': "
                              "100, 'mode': 'burst'}}},\n"
                              "    {\n"
                              "      'name': 'b',\n"
                              "      'components': {\n"
                              "        'Boss': {},\n"
                              "        'Position': {'x': 0.1, 'y': -0.0}\n"
                              "      }\n"
                              "    }\n"
                              "  ]\n"
                              "}\n");
    assert_string_equal(text, expected);
    free(text);
    free(expected);
}

SINGLE_TEST(the_order_does_not_depend_on_how_the_world_was_made)
{
    fixture *other = fixture_open(2);
    assert_loads(other->world, "{'entities': [{'name': 'b', 'components': {'Health': 1, 'Boss': {}}}, "
                               "{'components': {'Health': 2}}]}");
    assert_loads(other->world, "{'entities': [{'components': {'Poison': 1, 'Boss': {}}}, {'name': 'a'}]}");
    assert_ok(cvy_destroy(world, cvy_spawn(world, CVY_ZERO(Gun))));
    assert_loads(world, "{'entities': [{'name': 'a'}, {'components': {'Boss': {}, 'Poison': 1}}]}");
    assert_loads(world, "{'entities': [{'components': {'Health': 2}}, {'name': 'b', 'components': {'Boss': "
                        "{}, 'Health': 1}}]}");
    char *ours = scene_text(world, NULL);
    char *theirs = scene_text(other->world, NULL);
    assert_string_equal(ours, theirs);
    assert_true(strstr(ours, "\"a\"") < strstr(ours, "\"b\""));
    free(ours);
    free(theirs);
    fixture_close(other);
}

SINGLE_TEST(the_harbour_survives_a_round_trip)
{
    assert_loads(world, harbour());
    fixture *copy = reloaded(world);
    const cvy_entity ours = at(world, "ferry");
    const cvy_entity theirs = at(copy->world, "ferry");
    assert_memory_equal(cvy_get(world, ours, Ship), cvy_get(copy->world, theirs, Ship),
                        offsetof(Ship, docked) + 1);
    assert_memory_equal(cvy_get(world, ours, Numbers), cvy_get(copy->world, theirs, Numbers),
                        sizeof(Numbers));
    assert_int_equal(cvy_get(copy->world, theirs, Order)->follow, at(copy->world, "Zoë/dinghy"));
    assert_int_equal(cvy_get_resource(copy->world, Leader)->target, at(copy->world, "Zoë"));
    assert_int_equal(cvy_get(copy->world, at(copy->world, "Zoë"), cvy_pins)->count, 2);
    assert_false(cvy_enabled(copy->world, at(copy->world, "Zoë"), Shield));
    assert_int_equal(cvy_world_count(copy->world), cvy_world_count(world));
    fixture_close(copy);
}

SINGLE_TEST(numbers_survive_bit_for_bit)
{
    enum {
        COUNT = 600
    };
    static Numbers numbers[COUNT] = {
        {5e-324, INT64_MIN, UINT64_MAX, 1e-45f, INT16_MIN, INT8_MIN, 255},
        {1.7976931348623157e308, INT64_MAX, (UINT64_C(1) << 53) + 1, 3.4028235e38f, INT16_MAX, INT8_MAX, 0},
        {.f64 = -0.0, .f32 = -0.0f, .i64 = -(INT64_C(1) << 53) + 1},
        {.f64 = INFINITY, .f32 = -INFINITY},
        {.f64 = -NAN, .f32 = NAN},
        {.f64 = 9007199254740994.0, .f32 = 7.038531e-26f},
        {.f64 = 12345678901234568.0, .f32 = 16777216.0f},
        {.f64 = 9223372036854775808.0, .f32 = 1e15f}};
    uint64_t state = 1;
    const cvy_entity parent = named(world, cvy_spawn(world), "all");
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t k = 0; i >= 8 && k < sizeof(Numbers); k++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            ((unsigned char *)&numbers[i])[k] = (unsigned char)(state >> 56);
        }
        if (i == 8) {
            memcpy(&numbers[i].f64, &(uint64_t){0x7ff0000000000001}, sizeof(double));
            memcpy(&numbers[i].f32, &(uint32_t){0xffc12345}, sizeof(float));
        }
        assert_true(cvy_spawn_child(world, parent, CVY_COPY(Numbers, &numbers[i])));
    }
    fixture *copy = reloaded(world);
    cvy_entity child = cvy_get_links(copy->world, at(copy->world, "all")).first_child;
    for (size_t i = 0; i < COUNT; i++, child = cvy_get_links(copy->world, child).next_sibling) {
        assert_memory_equal(cvy_get(copy->world, child, Numbers), &numbers[i], sizeof(Numbers));
    }
    fixture_close(copy);
}

SINGLE_TEST(integers_that_a_double_would_round_are_in_quotes)
{
    assert_loads(
        world,
        ONE("'Numbers': {'i64': -9007199254740993, 'u64': 9007199254740991, 'f32': 'nan', 'u8': 2.0}"));
    assert_scene(
        world, ONE("'Numbers': {'f64': 0, 'i64': '-9007199254740993', 'u64': 9007199254740991, 'f32': 'nan',"
                   " 'i16': 0, 'i8': 0, 'u8': 2}"));
}

SINGLE_TEST(texts_that_are_not_utf8_or_not_closed_survive)
{
    Ship ship = {0};
    memcpy(ship.call, "12345678", sizeof ship.call);
    named(world, cvy_spawn(world, CVY_COPY(Ship, &ship), CVY_VALUE(Motto, CVY_ITEMS((char[]){"a\0b"}, 3))),
          "caf\xe9");
    fixture *copy = reloaded(world);
    const cvy_entity entity = at(copy->world, "caf\xe9");
    assert_memory_equal(cvy_get(copy->world, entity, Ship)->call, "12345678", 8);
    assert_int_equal(cvy_get(copy->world, entity, Motto)->count, 3);
    assert_memory_equal(cvy_items(cvy_get(copy->world, entity, Motto)), "a\0b", 3);
    fixture_close(copy);
}

SINGLE_TEST(a_copy_is_saved_as_its_overrides)
{
    const cvy_entity tank =
        named(world, cvy_spawn(world, CVY_ZERO(cvy_prefab), CVY_VALUE(Health, {9}), CVY_ZERO(Boss)), "tank");
    const cvy_entity gun = named(world, cvy_spawn_child(world, tank, CVY_DEFAULT(Gun)), "gun");
    assert_ok(cvy_set(world, tank, Aim, {gun}));
    const cvy_entity sniper = named(world, cvy_spawn_variant(world, tank), "sniper");
    cvy_modify(world, at(world, "sniper/gun"), Gun)->range = 60;
    cvy_entity unit = 0;
    assert_ok(cvy_instantiate(world, sniper, 1, &unit));
    assert_ok(cvy_remove(world, unit, Boss));
    assert_ok(cvy_edit(world, unit, Health, NULL, CVY_PIN));
    assert_scene(world,
                 "{'prefabs': [{'name': 'sniper', 'prefab': 'tank', 'parts': {'gun': {'components': {'Gun': "
                 "{'range': 60}}}}},"
                 " {'name': 'tank', 'components': {'Aim': {'target': 'gun'}, 'Boss': {}, 'Health': 9},"
                 "  'children': [{'name': 'gun', 'components': {'Gun': {'damage': 1, 'range': 20, 'mode': "
                 "'single'}}}]}],"
                 " 'entities': [{'prefab': 'sniper', 'components': {'Boss': null}, 'pins': [['Health']]}]}");
    fixture_close(reloaded(world));
}

SINGLE_TEST(a_reference_is_a_name_or_a_path_and_otherwise_an_id)
{
    assert_loads(world, "{'entities': [{'name': 'a', 'children': [{'name': 'gun', 'id': 'x'}]}, {'name': "
                        "'b', 'children': [{'name': 'gun'}]},"
                        " {'name': 'c', 'components': {'Bonds': [{'to': '#x'}, {'to': '#y'}, {'to': 'b'}]}},"
                        " {'name': 'twin'}, {'name': 'twin', 'id': 'y'}]}");
    const cvy_entity dead = cvy_spawn(world);
    assert_ok(cvy_set(world, at(world, "c"), Aim, {dead}));
    assert_ok(cvy_destroy(world, dead));
    assert_scene(
        world,
        "{'entities': [{'name': 'a', 'children': [{'name': 'gun'}]}, {'name': 'b', 'children': [{'name': "
        "'gun'}]},"
        " {'name': 'c', 'components': {'Aim': {'target': null}, 'Bonds': [{'to': 'a/gun', 'strength': 7},"
        "   {'to': '#twin-1', 'strength': 7}, {'to': 'b', 'strength': 7}]}},"
        " {'name': 'twin'}, {'name': 'twin', 'id': 'twin-1'}]}");
}

SINGLE_TEST(a_scene_leaves_out_what_is_no_content)
{
    static Position bound;
    assert_ok(cvy_bind_resource(world, Position, &bound));
    assert_ok(cvy_destroy(world, cvy_spawn(world, CVY_VALUE(Ticket, {1}))));
    named(world, cvy_spawn(world, CVY_VALUE(Selected, {1}), CVY_VALUE(Cache, {5})), "e");
    assert_scene(world, ONE("'Cache': {}"));
}

SINGLE_TEST(the_blobs_that_values_name_go_with_the_scene)
{
    assert_true(cvy_blob_acquire(world, "unused", 6));
    named(world, cvy_spawn(world, CVY_VALUE(Mesh, {cvy_blob_acquire(world, "hull", 5)})), "e");
    fixture *copy = reloaded(world);
    assert_string_equal(cvy_blob_get(copy->world, *cvy_get(copy->world, at(copy->world, "e"), Mesh), NULL),
                        "hull");
    assert_null(cvy_blob_get(copy->world, cvy_blob_acquire(world, "unused", 6), NULL));
    fixture_close(copy);
}

typedef Title Unsaved;
CVY_COMPONENT(Unsaved, .destroy = sample_title_destroy);

SINGLE_TEST(a_save_that_fails_leaves_the_old_file)
{
    char path[] = "scene-XXXXXX";
    cvy_json_error error;
    assert_ok(fclose(fdopen(mkstemp(path), "w")));
    named(world, cvy_spawn(world), "kept");
    assert_ok(cvy_json_save(world, path, NULL));
    assert_true(cvy_spawn(world, CVY_ZERO(Unsaved)));
    assert_int_equal(cvy_json_save(world, path, &error), CVY_ERROR_TYPE);
    assert_non_null(strstr(error.message, "Unsaved has hooks"));

    fixture *copy = fixture_open(1);
    assert_ok(cvy_json_load(copy->world, path, NULL, NULL));
    assert_scene(copy->world, "{'entities': [{'name': 'kept'}]}");
    assert_ok(remove(path));
    assert_int_equal(cvy_json_save(copy->world, "no/such/folder.json", &error), CVY_ERROR_FILE);
    assert_non_null(strstr(error.message, "no/such/folder.json: cannot write"));
    fixture_close(copy);
}

static cvy_world *failing_world; /* which Fickle's hooks fail, unless it is null */

static size_t save_fickle(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    assert_non_null(bytes);
    if (failing_world) {
        cvy_world_fail(failing_world, "the mesh is gone");
    }
    memcpy(bytes, value, capacity ? 1 : 0);
    return 1;
}

static bool load_fickle(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    if (size != 1) {
        cvy_world_fail(failing_world, "no such mesh");
        return false;
    }
    memcpy(value, bytes, 1);
    return true;
}

static void copy_fickle(void *to, const void *from, void *context)
{
    (void)to, (void)from, (void)context;
    if (failing_world) {
        cvy_world_fail(failing_world, "the mesh is gone");
    }
}

typedef uint8_t Fickle;
CVY_COMPONENT(Fickle, .copy = copy_fickle, .save = save_fickle, .load = load_fickle);

SINGLE_TEST(a_hook_that_fails_fails_the_save_or_the_load)
{
    char path[] = "scene-XXXXXX";
    cvy_json_error error;
    assert_ok(fclose(fdopen(mkstemp(path), "w")));
    const cvy_entity entity = cvy_spawn(world, CVY_VALUE(Fickle, {7}));
    assert_ok(cvy_json_save(world, path, NULL));
    *cvy_modify(world, entity, Fickle) = 8;

    failing_world = world;
    assert_int_equal(cvy_json_save(world, path, &error), CVY_ERROR_CALLBACK);
    assert_non_null(strstr(error.message, "Fickle"));
    assert_non_null(strstr(error.message, "the mesh is gone"));
    assert_ok(cvy_destroy(world, entity));
    assert_scene_fails(world,
                       "{'prefabs': [{'name': 'p', 'components': {'Fickle': {'$saved': '01'}}}], "
                       "'entities': [{'prefab': 'p'}]}",
                       CVY_ERROR_CALLBACK, "the mesh is gone");
    assert_scene_fails(world, ONE("'Fickle': {'$saved': '0102'}"), CVY_ERROR_CALLBACK, "no such mesh");
    failing_world = NULL;

    assert_ok(cvy_json_load(world, path, NULL, NULL));
    assert_scene(world, "{'entities': [{'components': {'Fickle': {'$saved': '07'}}}]}");
    assert_ok(remove(path));
}

SINGLE_TEST(one_value_or_field_converts_both_ways_or_stays_as_it_was)
{
    assert_ok(cvy_claim_hooks(world, Gun));
    const cvy_type *type = cvy_type_find(world, "Gun");
    cvy_json_error error;
    Gun gun = {2, 3, BURST};
    json_t *json = cvy_json_from_value(type, &gun, 1, NULL);
    json_t *mode = cvy_json_from_field(type, &type->fields->items[2], 0, &gun, NULL);
    assert_string_equal(json_string_value(mode), "burst");
    gun = (Gun){0};
    assert_ok(cvy_json_to_field(type, &type->fields->items[2], 0, mode, &gun, NULL));
    assert_ok(json_object_set_new(json, "range", json_true()));
    assert_int_equal(cvy_json_to_value(type, json, &gun, &error), CVY_ERROR_FORMAT);
    assert_string_equal(error.message, "Gun.range: expected a number, but found true");
    assert_memory_equal(&gun, (&(Gun){0, 0, BURST}), sizeof gun);
    assert_ok(json_object_del(json, "range"));
    assert_ok(cvy_json_to_value(type, json, &gun, NULL));
    assert_memory_equal(&gun, (&(Gun){2, 0, BURST}), sizeof gun);
    json_decref(json);
    json_decref(mode);
}

typedef struct Swapped {
    float speed, top_speed;
} Swapped;
CVY_COMPONENT(Swapped,
              .fields = CVY_FIELDS(CVY_FIELD(Swapped, speed, CVY_F32),
                                   CVY_FIELD(Swapped, top_speed, CVY_F32)),
              .details = CVY_DETAILS(CVY_FORMERLY(top_speed, "speed")));

SINGLE_TEST(a_pin_keeps_to_a_field_that_has_taken_over_a_former_name)
{
    assert_ok(cvy_claim_hooks(world, Swapped));
    assert_loads(world,
                 "{'prefabs': [{'name': 'p', 'components': {'Swapped': {}}}],"
                 " 'entities': [{'name': 'e', 'prefab': 'p', 'components': {'Swapped': {'speed': 0}}}]}");
    assert_ok(cvy_push(world, at(world, "p"), Swapped, {0, 2}));
    assert_scene(world,
                 "{'prefabs': [{'name': 'p', 'components': {'Swapped': {'speed': 0, 'top_speed': 2}}}],"
                 " 'entities': [{'name': 'e', 'prefab': 'p', 'pins': [['Swapped', 'speed']]}]}");
    assert_ok(cvy_push(world, at(world, "p"), Swapped, {1, 3}));
    assert_memory_equal(cvy_get(world, at(world, "e"), Swapped), (&(Swapped){0, 3}), sizeof(Swapped));
}

SINGLE_TEST(a_scene_has_ids_without_listing_their_type_and_not_their_numbers)
{
    assert_ok(cvy_destroy(world, cvy_spawn(world, CVY_ZERO(cvy_id))));
    named(world, cvy_spawn(world, CVY_ZERO(cvy_id)), "e");
    assert_loads(world, "{'prefabs': [{'name': 'p', 'components': {'cvy_id': 7}}], "
                        "'entities': [{'prefab': 'p'}]}");
    fixture *copy = reloaded(world);
    assert_scene(world, "{'prefabs': [{'name': 'p', 'components': {'cvy_id': {}}}], "
                        "'entities': [{'name': 'e', 'components': {'cvy_id': {}}}, {'prefab': 'p'}]}");
    assert_in_range(cvy_get(copy->world, at(copy->world, "e"), cvy_id)->value, 1, 3);
    fixture_close(copy);
}

SINGLE_TEST(a_scene_leaves_out_stand_ins_and_keeps_their_children)
{
    const cvy_entity stays = named(world, cvy_spawn(world, CVY_ZERO(Boss)), "a");
    cvy_entity away[2];
    assert_ok(cvy_spawn_many(world, 2, away, CVY_ZERO(cvy_id), CVY_ZERO(Position)));
    named(world, cvy_spawn_child(world, away[0], CVY_VALUE(cvy_lineage, {away[1], 0})), "b");
    named(world, cvy_spawn_child(world, away[1], CVY_ZERO(Boss)), "c");
    const cvy_endpoint_desc region = {.query = cvy_query_create(world, CVY_TERMS(CVY_WITH(Position)))};
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(cvy_endpoint_create(world, &region), CVY_PARCEL_MOVE, &parcel));
    assert_ok(cvy_set_parent(world, away[1], stays));
    assert_scene(world, "{'entities': [{'name': 'a', 'components': {'Boss': {}}}, "
                        "{'name': 'b', 'components': {'cvy_lineage': {'base': null, 'root': null}}}, "
                        "{'name': 'c', 'components': {'Boss': {}}}]}");
    fixture_close(reloaded(world));
}
