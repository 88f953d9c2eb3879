/* What a scene makes of entities, references, prefabs and resources. */
#include "json/scenes.h"

WORLD_TEST(a_scene_makes_named_entities_with_children_in_order)
{
    assert_loads(world,
                 "{'entities': [{'name': 'base', 'components': {'Position': {'y': 2, 'x': 1}, 'Boss': {}},"
                 " 'children': [{'name': 'z'}, {'name': 'a', 'children': [{'name': 'deep'}]}]}, {}]}");
    assert_int_equal(cvy_world_count(world), 5);
    const cvy_entity base = at(world, "base");
    assert_true(cvy_get(world, base, Position)->x == 1 && cvy_get(world, base, Position)->y == 2);
    assert_true(cvy_has(world, base, Boss));
    assert_int_equal(cvy_get_links(world, base).first_child, at(world, "base/z"));
    assert_int_equal(cvy_get_links(world, base).last_child, at(world, "base/a"));
    assert_int_equal(cvy_get_links(world, at(world, "base/a/deep")).parent, at(world, "base/a"));
}

SINGLE_TEST(a_scene_gives_the_same_world_at_any_worker_count)
{
    assert_loads(world, harbour());
    for (int workers = 2; workers <= 8; workers *= 4) {
        fixture *other = fixture_open(workers);
        assert_loads(other->world, harbour());
        assert_int_equal(cvy_world_hash(other->world), cvy_world_hash(world));
        fixture_close(other);
    }
}

SINGLE_TEST(each_kind_of_type_loads)
{
    assert_loads(world, harbour());
    const cvy_entity zoe = at(world, "Zoë");
    const cvy_entity quay = cvy_get(world, at(world, "ferry"), Docked)->target;
    const cvy_entity crane = cvy_find_path(world, quay, "crane");
    assert_true(cvy_has(world, zoe, Shield) && !cvy_enabled(world, zoe, Shield));
    assert_string_equal(*cvy_get(world, zoe, Title), "Boat");
    assert_int_equal(*cvy_get(world, at(world, "Zoë/dinghy"), Poison), 2);
    assert_string_equal(cvy_items(cvy_get(world, quay, Motto)), "Größe");
    assert_int_equal(*cvy_get(world, quay, Ticket), 1);
    assert_true(cvy_has(world, quay, Cache) && cvy_has(world, quay, Hidden) &&
                !cvy_has(world, crane, Hidden));
    assert_int_equal(*cvy_get(world, crane, Raw), 42);
    const Order *order = cvy_get(world, at(world, "ferry"), Order);
    assert_true(order->kind == 2 && order->urgency == -8 && order->follow == at(world, "Zoë/dinghy"));
}

SINGLE_TEST(what_a_scene_omits_takes_its_default)
{
    assert_loads(
        world,
        ONE("'Gun': {'mode': 'burst'}, 'Ship': {'sides': [{}, {'range': 3}], 'slots': [9]}, 'Health': {},"
            "'Bonds': [{'to': 'e'}]"));
    const cvy_entity entity = at(world, "e");
    assert_memory_equal(cvy_get(world, entity, Gun), (&(Gun){1, 20, BURST}), sizeof(Gun));
    const Ship *ship = cvy_get(world, entity, Ship);
    assert_true(ship->bow.range == 20 && ship->sides[0].range == 20 && ship->sides[1].range == 3);
    assert_true(ship->sides[1].damage == 1 && ship->slots[0] == 9 && ship->slots[1] == 0);
    assert_int_equal(*cvy_get(world, entity, Health), 0);
    assert_int_equal(cvy_items(cvy_get(world, entity, Bonds))[0].strength, 7);
}

SINGLE_TEST(former_names_of_types_and_fields_load)
{
    assert_loads(world, ONE("'Cannon': {'reach': 7}, 'Ship': {'bow': {'reach': 8}}"));
    assert_true(cvy_get(world, at(world, "e"), Gun)->range == 7);
    assert_true(cvy_get(world, at(world, "e"), Ship)->bow.range == 8);
}

typedef struct Stamina {
    int32_t now, most;
} Stamina;
CVY_COMPONENT(Stamina,
              .fields = CVY_FIELDS(CVY_FIELD(Stamina, now, CVY_I32), CVY_FIELD(Stamina, most, CVY_I32)),
              .details = CVY_DETAILS(CVY_FORMERLY(now, "value")),
              .defaults = CVY_DEFAULTS(Stamina, {.most = 90}));

typedef int32_t Fuel;
CVY_COMPONENT(Fuel, .fields = INT_FIELD, .details = CVY_DETAILS(CVY_FORMERLY(value, "litres")));

SINGLE_TEST(a_scene_outlasts_a_patch_to_or_from_a_bare_value)
{
    assert_ok(cvy_claim_hooks(world, Stamina));
    assert_ok(cvy_claim_hooks(world, Fuel));
    assert_loads(world, ONE("'Stamina': 70, 'Fuel': {'litres': 8}, 'Health': {'value': 5}"));
    const cvy_entity entity = at(world, "e");
    assert_true(cvy_get(world, entity, Stamina)->now == 70 && cvy_get(world, entity, Stamina)->most == 90);
    assert_true(*cvy_get(world, entity, Fuel) == 8 && *cvy_get(world, entity, Health) == 5);
    assert_scene_fails(world, ONE("'Health': {'valeu': 5}"), CVY_ERROR_FORMAT, "valeu", "\"value\"");
    assert_scene_fails(world, ONE("'Gun': 5"), CVY_ERROR_FORMAT, "Gun", "an object");
}

SINGLE_TEST(a_type_that_the_world_has_met_need_not_be_listed)
{
    static const char text[] = "{\"entities\": [{\"name\": \"e\", \"components\": {\"Ship\": {}}}]}";
    assert_ok(cvy_claim_hooks(world, Ship));
    assert_ok(cvy_json_load_text(world, text, strlen(text), NULL, NULL));
    assert_true(cvy_get(world, at(world, "e"), Ship)->sides[1].range == 20);
}

SINGLE_TEST(a_reference_finds_the_nearest_name_or_a_path_or_an_id)
{
    assert_loads(
        world, "{'entities': ["
               " {'name': 'a', 'components': {'Aim': {'target': 'gun'}, 'Leader': {'target': 'b/gun'}},"
               "  'children': [{'name': 'gun'}, {'name': 'eye', 'components': {'Aim': {'target': 'gun'}}}]},"
               " {'name': 'b', 'id': 'two', 'components': {'Aim': {'target': 'eye'}}, 'children': [{'name': "
               "'gun'}]},"
               " {'name': 'c', 'components': {'Aim': {'target': '#two/gun'}, 'Leader': {'target': null}}}]}");
    assert_int_equal(cvy_get(world, at(world, "a"), Aim)->target, at(world, "a/gun"));
    assert_int_equal(cvy_get(world, at(world, "a"), Leader)->target, at(world, "b/gun"));
    assert_int_equal(cvy_get(world, at(world, "a/eye"), Aim)->target, at(world, "a/gun"));
    assert_int_equal(cvy_get(world, at(world, "b"), Aim)->target, at(world, "a/eye"));
    assert_int_equal(cvy_get(world, at(world, "c"), Aim)->target, at(world, "b/gun"));
    assert_int_equal(cvy_get(world, at(world, "c"), Leader)->target, 0);
}

WORLD_TEST(loaded_relations_are_indexed_and_follow_their_rules)
{
    assert_int_equal(cvy_holders(cvy_get_index(world, Docked, target), 1).count, 0);
    assert_loads(
        world,
        "{'entities': [{'name': 'boat', 'components': {'Docked': {'target': 'quay'}}}, {'name': 'quay'},"
        " {'name': 'pilot', 'components': {'Bonds': [{'to': 'boat'}, {'to': 'pilot', 'strength': 2}]}}]}");
    const cvy_entity boat = at(world, "boat");
    const cvy_entity quay = at(world, "quay");
    const cvy_entities docked = cvy_holders(cvy_get_index(world, Docked, target), quay);
    assert_true(docked.count == 1 && docked.items[0] == boat);
    assert_ok(cvy_destroy(world, quay));
    assert_false(cvy_alive(world, boat));
    const Bonds *bonds = cvy_get(world, at(world, "pilot"), Bonds);
    assert_true(bonds->count == 1 && cvy_items(bonds)[0].strength == 2);
}

SINGLE_TEST(an_instance_copies_its_prefab_and_a_variant_overrides_it)
{
    assert_loads(world, harbour());
    const cvy_entity zoe = at(world, "Zoë");
    assert_true(cvy_has(world, at(world, "cutter/mast"), cvy_prefab));
    assert_false(cvy_has(world, zoe, cvy_prefab) || cvy_has(world, at(world, "Zoë/mast"), cvy_prefab));
    assert_int_equal(cvy_get(world, zoe, cvy_lineage)->base, at(world, "cutter"));
    assert_int_equal(cvy_get(world, at(world, "cutter"), cvy_lineage)->base, at(world, "boat"));
    assert_int_equal(*cvy_get(world, zoe, Health), 50);
    assert_false(cvy_has(world, zoe, Boss));
    assert_memory_equal(cvy_get(world, at(world, "Zoë/mast"), Gun), (&(Gun){1, 60.5f, BURST}), sizeof(Gun));
    assert_int_equal(cvy_get(world, zoe, Aim)->target, at(world, "Zoë/mast"));
    assert_int_equal(cvy_get_links(world, at(world, "Zoë/mast")).next_sibling, at(world, "Zoë/dinghy"));
}

SINGLE_TEST(a_push_reaches_loaded_copies_and_spares_what_they_state)
{
    assert_loads(
        world,
        "{'prefabs': [{'name': 'p', 'children': [{'name': 'gun', 'components': {'Gun': {}}}]}],"
        " 'entities': [{'name': 'plain', 'prefab': 'p'},"
        "  {'name': 'stated', 'prefab': 'p', 'parts': {'gun': {'components': {'Gun': {'range': 20}}}}}]}");
    assert_ok(cvy_push(world, at(world, "p/gun"), Gun, {8, 25, SINGLE}));
    assert_memory_equal(cvy_get(world, at(world, "plain/gun"), Gun), (&(Gun){8, 25, SINGLE}), sizeof(Gun));
    assert_memory_equal(cvy_get(world, at(world, "stated/gun"), Gun), (&(Gun){8, 20, SINGLE}), sizeof(Gun));
}

SINGLE_TEST(a_loaded_prefab_can_be_instantiated)
{
    assert_loads(world, harbour());
    cvy_entity copy = 0;
    assert_ok(cvy_instantiate(world, at(world, "cutter"), 1, &copy));
    assert_int_equal(cvy_get(world, copy, Aim)->target, cvy_find_path(world, copy, "mast"));
    assert_int_equal(cvy_get(world, copy, cvy_lineage)->base, at(world, "cutter"));
}

SINGLE_TEST(a_scene_replaces_the_resources_that_it_has)
{
    const long titles = sample_live_titles;
    int32_t stops[] = {9, 9, 9, 9, 9};
    assert_ok(cvy_set_resource(world, Route, CVY_ITEMS(stops, 5)));
    assert_ok(cvy_set_resource(world, Title, {sample_title("old")}));
    assert_ok(cvy_set_resource(world, Health, {3}));
    assert_loads(world, harbour());
    assert_int_equal(cvy_get_resource(world, Leader)->target, at(world, "Zoë"));
    assert_int_equal(cvy_get_resource(world, Route)->count, 3);
    assert_int_equal(cvy_items(cvy_get_resource(world, Route))[2], 3);
    assert_string_equal(*cvy_get_resource(world, Title), "Port");
    assert_int_equal(*cvy_get_resource(world, Health), 3);
    fixture_destroy_world(test);
    assert_int_equal(sample_live_titles, titles);
}

typedef struct root_list {
    cvy_entity items[16];
    size_t count;
} root_list;

static void note_root(cvy_entity entity, void *context)
{
    root_list *roots = context;
    roots->items[roots->count++] = entity;
}

SINGLE_TEST(a_level_is_reloaded_by_destroying_its_old_roots)
{
    root_list roots[2] = {0};
    const cvy_entity other = cvy_spawn(world);
    for (size_t i = 0; i < 2; i++) {
        const cvy_json_desc desc = {.types = SCENE_TYPES, .on_root = note_root, .context = &roots[i]};
        assert_ok(cvy_json_load(world, HARBOUR_PATH, &desc, NULL));
        assert_int_equal(roots[i].count, 6);
    }
    const size_t each = (cvy_world_count(world) - 1) / 2;
    assert_ok(cvy_remove(world, cvy_get(world, roots[0].items[5], Docked)->target, Ticket));
    assert_ok(cvy_destroy_many(world, roots[0].items, roots[0].count));
    assert_int_equal(cvy_world_count(world), each + 1);
    assert_true(cvy_alive(world, other));
    assert_int_equal(at(world, "ferry"), roots[1].items[5]);
}

static void count_added(cvy_batch *batch)
{
    *(size_t *)batch->context += cvy_read_reactions(batch, Health)->added_count;
}

WORLD_TEST(reactions_see_a_load_but_not_its_prefabs_or_a_failure)
{
    size_t seen = 0;
    assert_true(cvy_system_create(
        world,
        &(cvy_system_desc){.terms = CVY_TERMS(CVY_REACT(Health)), .run = count_added, .context = &seen}));
    assert_int_equal(cvy_world_reactions(world, Poison)->added_count, 0);
    assert_scene_fails(world, "{'entities': [{'components': {'Health': 1, 'Poison': 1}}, 7]}",
                       CVY_ERROR_FORMAT, "entities[1]");
    assert_loads(world, harbour());
    assert_ok(cvy_world_step(world, 1));
    assert_int_equal(seen, 1);
    const cvy_entity dinghy = at(world, "Zoë/dinghy");
    const cvy_reactions *poisoned = cvy_world_reactions(world, Poison);
    assert_true(poisoned->added_count == 1 && poisoned->added[0] == dinghy && !poisoned->removed_count);
}

SINGLE_TEST(a_snapshot_undoes_a_load)
{
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_set_resource(world, Leader, {cvy_spawn(world)}));
    assert_ok(cvy_snapshot_take(world, snapshot));
    const uint64_t hash = cvy_world_hash(world);
    assert_loads(world, harbour());
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(a_file_from_a_windows_editor_loads_like_a_clean_one)
{
    char text[8192] = "\xef\xbb\xbf";
    char *end = text + 3;
    for (const char *letter = harbour(); *letter; *end++ = *letter++) {
        if (*letter == '\n') {
            *end++ = '\r';
        }
    }
    fixture *clean = fixture_open(1);
    assert_loads(clean->world, harbour());
    assert_loads(world, text);
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(clean->world));
    fixture_close(clean);
    assert_loads(world, "{'entities': [{'name': 'Fran\\u00e7ois \\ud83d\\udc26'}]}");
    assert_true(cvy_find_path(world, 0, "François 🐦"));
}
