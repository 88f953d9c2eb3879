/* Entity names, and the listings and views of tables and components. */
#include "inspect/captured.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct Numbers {
    int8_t tiny;
    int64_t least;
    uint64_t most;
    float place[2];
    double third;
    bool flag;
    char word[4];
    cvy_entity other;
} Numbers;
CVY_COMPONENT(Numbers,
              .fields = CVY_FIELDS(CVY_FIELD(Numbers, tiny, CVY_I8), CVY_FIELD(Numbers, least, CVY_I64),
                                   CVY_FIELD(Numbers, most, CVY_U64), CVY_FIELD(Numbers, place, CVY_F32),
                                   CVY_FIELD(Numbers, third, CVY_F64), CVY_FIELD(Numbers, flag, CVY_BOOL),
                                   CVY_FIELD(Numbers, word, CVY_CHAR), CVY_ENTITY_FIELD(Numbers, other)));

typedef struct Opaque {
    uint8_t bytes[5];
} Opaque;
CVY_COMPONENT(Opaque);
CVY_BUFFER(Route, int32_t, 2, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));
CVY_TAG(Awake, .kind = CVY_ENABLEABLE);
CVY_TAG(Boss);

static const char long_name[] = "a name that is too long to be held inline";

SINGLE_TEST(a_name_can_be_set_replaced_and_removed)
{
    cvy_entity entity = cvy_spawn(world);
    assert_null(cvy_get_name(world, entity));
    assert_ok(cvy_set_name(world, entity, "ant"));
    assert_string_equal(cvy_get_name(world, entity), "ant");
    assert_ok(cvy_set_name(world, entity, long_name));
    assert_ok(cvy_set_name(world, entity, cvy_get_name(world, entity) + 2));
    assert_string_equal(cvy_get_name(world, entity), long_name + 2);
    assert_ok(cvy_set_name(world, entity, NULL));
    assert_false(cvy_has(world, entity, cvy_name));
}

SINGLE_TEST(a_name_is_hashed_and_instantiated_like_any_component)
{
    cvy_entity prefab = cvy_spawn(world, CVY_ZERO(cvy_prefab)), copy;
    assert_ok(cvy_set_name(world, prefab, "ant"));
    uint64_t before = cvy_world_hash(world);
    assert_ok(cvy_set_name(world, prefab, long_name));
    assert_int_not_equal(cvy_world_hash(world), before);
    assert_ok(cvy_instantiate(world, prefab, 1, &copy));
    assert_ok(cvy_destroy(world, prefab));
    assert_string_equal(cvy_get_name(world, copy), long_name);
}

SINGLE_TEST(a_name_with_no_closing_zero_is_no_name)
{
    cvy_entity entity = cvy_spawn(world);
    assert_ok(cvy_append(world, entity, cvy_name, "abc", 3));
    assert_null(cvy_get_name(world, entity));
}

static void note_component(const cvy_component_info *component, void *context)
{
    char *notes = context;
    (void)snprintf(notes + strlen(notes), 40, "%s:%zu:%d:%d ", component->type->name, component->count,
                   component->enabled, component->values ? *(const uint8_t *)component->values : -1);
}

SINGLE_TEST(a_dead_entity_cannot_be_named_listed_or_viewed)
{
    cvy_entity entity = cvy_spawn(world);
    assert_ok(cvy_set_name(world, entity, "ant"));
    assert_ok(cvy_destroy(world, entity));
    assert_null(cvy_get_name(world, entity));
    assert_fails(test, cvy_set_name(world, entity, "bee"), CVY_ERROR_DEAD, "cvy_name");
    assert_fails(test, cvy_inspect_components(world, entity, note_component, NULL), CVY_ERROR_DEAD,
                 "inspect");
    assert_fails(test, cvy_view_entity(world, entity, capture()), CVY_ERROR_DEAD, "inspect");
}

SINGLE_TEST(components_are_listed_by_name_with_their_values)
{
    cvy_entity entity = cvy_spawn(world, CVY_VALUE(Opaque, {{7}}), CVY_ZERO(Boss), CVY_ZERO(Awake));
    assert_ok(cvy_append(world, entity, Route, ((int32_t[]){0x09090909, 2, 3}), 3));
    assert_ok(cvy_enable(world, entity, Awake, false));
    char notes[200] = "";
    assert_ok(cvy_inspect_components(world, entity, note_component, notes));
    assert_string_equal(notes, "Awake:0:0:-1 Boss:0:1:-1 Opaque:1:1:7 Route:3:1:9 ");
}

SINGLE_TEST(an_entity_is_viewed_field_by_field)
{
    cvy_entity other = cvy_spawn(world);
    const Numbers numbers = {-5,      INT64_MIN, UINT64_MAX,           {0.1F, NAN},
                             1.0 / 3, true,      {'f', 'u', 'l', 'l'}, other};
    cvy_entity entity = cvy_spawn(world, CVY_COPY(Numbers, &numbers), CVY_VALUE(Opaque, {{1, 2, 3, 4, 255}}),
                                  CVY_ZERO(Boss), CVY_ZERO(Awake));
    assert_ok(cvy_append(world, entity, Route, ((int32_t[]){1, -2, 3}), 3));
    assert_ok(cvy_enable(world, entity, Awake, false));
    assert_ok(cvy_set_name(world, entity, "a\n\x1b蟻\xff"));
    assert_ok(cvy_view_entity(world, entity, capture()));
    assert_string_equal(captured(),
                        "#1.1 \"a\\n\\u001b蟻�\"\n"
                        "  Awake: switched off\n"
                        "  Boss\n"
                        "  Numbers: {tiny = -5, least = -9223372036854775808, most = 18446744073709551615, "
                        "place = [0.1, nan], third = 0.3333333333333333, flag = true, word = \"full\", "
                        "other = #0.1}\n"
                        "  Opaque: bytes 01020304 ff\n"
                        "  Route: 3 items [1, -2, 3]\n"
                        "  cvy_name: \"a\\n\\u001b蟻�\"\n");
}

CVY_BUFFER(Orders, int32_t, 2, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));
CVY_TAG(Chosen, .kind = CVY_LOCAL);

SINGLE_TEST(sparse_and_local_components_are_shown_among_the_others)
{
    cvy_entity plain = cvy_spawn(world, CVY_ZERO(Boss), CVY_ZERO(Route));
    cvy_entity entity = cvy_spawn(world, CVY_ZERO(Boss), CVY_ZERO(Route), CVY_ZERO(Chosen));
    assert_ok(cvy_append(world, entity, Orders, ((int32_t[]){4, 5, 6}), 3));
    assert_ok(cvy_view_entity(world, entity, capture()));
    assert_string_equal(captured(), "#1.1\n"
                                    "  Boss\n"
                                    "  Chosen (local)\n"
                                    "  Orders: 3 items [4, 5, 6]\n"
                                    "  Route: 0 items []\n");
    char notes[200] = "";
    assert_ok(cvy_inspect_components(world, plain, note_component, notes));
    assert_string_equal(notes, "Boss:0:1:-1 Route:0:1:0 ");
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("{\"name\":\"Chosen\",\"local\":1},{\"name\":\"Orders\",\"items\":3,\"values\":["
                    "[\"value\",0,-1,\"\",\"4\"],[\"value\",1,-1,\"\",\"5\"],[\"value\",2,-1,\"\",\"6\"]]}");
}

typedef struct census {
    cvy_world *world;
    size_t tables, rows;
} census;

static void count_table(const cvy_table_info *table, void *context)
{
    census *seen = context;
    seen->tables++;
    seen->rows += table->rows;
    CHECK(table->capacity >= table->rows);
    CHECK(table->bytes == table->capacity * (sizeof(cvy_entity) + sizeof(Opaque)));
    CHECK(strcmp(table->types[table->type_count - 1]->name, "Opaque") == 0);
    CHECK(cvy_has(seen->world, table->entities[0], Boss) == (table->type_count == 2));
}

SINGLE_TEST(tables_are_listed_with_their_rows_and_memory)
{
    assert_ok(cvy_spawn_many(world, 3000, NULL, CVY_ZERO(Opaque)));
    assert_ok(cvy_spawn_many(world, 3, NULL, CVY_ZERO(Opaque), CVY_ZERO(Boss)));
    census seen = {.world = world};
    assert_ok(cvy_inspect_tables(world, count_table, &seen));
    assert_int_equal(seen.tables, 2);
    assert_int_equal(seen.rows, 3003);
}

static void meddle(const cvy_table_info *table, void *world)
{
    CHECK(cvy_view_entity(world, table->entities[0], capture()) == CVY_OK);
    CHECK(cvy_destroy(world, table->entities[0]) == CVY_ERROR_BUSY);
    CHECK(cvy_world_step(world, 1) == CVY_ERROR_BUSY);
    CHECK(cvy_world_trim(world) == CVY_ERROR_BUSY);
    CHECK(!cvy_system_create(world, &(cvy_system_desc){.run = do_nothing}));
}

SINGLE_TEST(a_visitor_may_read_the_world_but_not_restructure_it)
{
    cvy_entity entity = cvy_spawn(world, CVY_ZERO(Boss));
    assert_ok(cvy_inspect_tables(world, meddle, world));
    assert_errors(test, CVY_ERROR_BUSY, "");
    assert_captured("Boss");
    assert_ok(cvy_destroy(world, entity));
}

SINGLE_TEST(a_listing_needs_a_visitor)
{
    assert_fails(test, cvy_inspect_tables(world, NULL, NULL), CVY_ERROR_ARGUMENT, "visit");
    assert_fails(test, cvy_inspect_systems(world, NULL, NULL), CVY_ERROR_ARGUMENT, "visit");
    assert_fails(test, cvy_inspect_conflicts(world, NULL, NULL), CVY_ERROR_ARGUMENT, "visit");
    assert_fails(test, cvy_inspect_components(world, cvy_spawn(world), NULL, NULL), CVY_ERROR_ARGUMENT,
                 "visit");
}

SINGLE_TEST(the_report_of_a_million_entities_is_small_and_keeps_the_rare_ones)
{
    assert_ok(cvy_spawn_many(world, 1000000, NULL, CVY_ZERO(Opaque)));
    assert_ok(cvy_spawn_many(world, 5000, NULL, CVY_VALUE(cvy_name, CVY_ITEMS("extra", 6))));
    assert_ok(cvy_set_name(world, cvy_spawn(world, CVY_ZERO(Boss)), "the queen"));
    assert_ok(cvy_set_name(world, cvy_spawn(world, CVY_ZERO(cvy_prefab)), "the mould"));
    assert_true(cvy_spawn(world, CVY_VALUE(Opaque, {{0xab, 0xcd}}), CVY_ZERO(Awake)));
    assert_ok(cvy_view_report(world, capture()));
    assert_in_range(strlen(captured()), 1000, 400 << 10);
    assert_captured("\"entityCount\":1005003");
    assert_captured("\"the queen\",\"prefab\":0");
    assert_captured("\"the mould\",\"prefab\":1");
    assert_captured("abcd0000");
}

SINGLE_TEST(the_report_cuts_a_long_buffer_short)
{
    static const int32_t items[100000];
    assert_ok(cvy_append(world, cvy_spawn(world), Route, items, COUNT_OF(items)));
    assert_ok(cvy_view_part(world, CVY_PART_PAGE, 0, capture()));
    const size_t page_size = strlen(captured());
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("\"items\":100000,");
    assert_captured("[\"value\",63,-1,\"\",\"0\"]],\"more\":1}");
    assert_in_range(strlen(captured()) - page_size, 1000, 8 << 10);
}

typedef struct Guard {
    int8_t stances[3];
    cvy_entity ward;
} Guard;
CVY_COMPONENT(Guard, .fields = CVY_FIELDS(CVY_FIELD(Guard, stances, CVY_I8), CVY_ENTITY_FIELD(Guard, ward)),
              .details = CVY_DETAILS(CVY_ENUM(stances, {"fleeing", -1}, {"idle", 0})));

SINGLE_TEST(an_enums_values_are_shown_by_name_where_they_have_one)
{
    assert_ok(cvy_view_entity(world, cvy_spawn(world, CVY_VALUE(Guard, {{-1, 0, 7}, 0})), capture()));
    assert_captured("Guard: {stances = [fleeing, idle, 7], ward = null}");
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("[\"stances\",-1,0,\"\",\"fleeing\"]");
}

SINGLE_TEST(the_report_follows_references_and_parents_out_of_its_sample)
{
    static cvy_entity guards[20000];
    assert_ok(cvy_spawn_many(world, COUNT_OF(guards), guards, CVY_ZERO(Guard)));
    assert_ok(cvy_set(world, guards[0], Guard, {.ward = guards[9000]}));
    assert_ok(cvy_set(world, guards[9000], Guard, {.ward = guards[9001]}));
    assert_ok(cvy_set(world, guards[9001], Guard, {.ward = guards[0]}));
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("{\"id\":\"#9001.1\"");
    assert_null(strstr(captured(), "{\"id\":\"#9002.1\""));

    for (size_t i = 10000; i < 15000; i++) {
        assert_ok(cvy_set_parent(world, guards[i], guards[i + 5000]));
    }
    assert_ok(cvy_set_name(world, guards[14999], "the last child"));
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("[\"#19999.1\",[\"#14999.1\"],1]");
}

SINGLE_TEST(a_long_chain_of_references_does_not_make_the_report_large)
{
    cvy_entity ward = 0;
    for (int i = 0; i < 30000; i++) {
        ward = cvy_spawn(world, CVY_VALUE(Guard, {.ward = ward}));
    }
    assert_ok(cvy_set_name(world, ward, "the head"));
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("{\"id\":\"#27000.1\"");
    assert_null(strstr(captured(), "{\"id\":\"#20000.1\""));
}
