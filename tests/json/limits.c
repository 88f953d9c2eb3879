/* Each stated limit: a scene at the limit loads where that is cheap to show, and one past it is refused. */
#include "json/scenes.h"

#include <stdarg.h>

static char text[1 << 17];

__attribute__((format(printf, 1, 2))) static void write_text(const char *format, ...)
{
    const size_t length = strlen(text);
    va_list list;
    va_start(list, format);
    assert_in_range(vsnprintf(text + length, sizeof text - length, format, list), 0,
                    sizeof text - length - 1);
    va_end(list);
}

static void repeat(const char *piece, int count)
{
    for (int i = 0; i < count; i++) {
        write_text("%s", piece);
    }
}

static const char *nested_children(int depth)
{
    text[0] = 0;
    write_text("{'entities': [");
    repeat("{'children': [", depth);
    repeat("]}", depth + 1);
    return text;
}

SINGLE_TEST(children_nest_as_deep_as_the_limit)
{
    assert_scene_fails(world, nested_children(CVY_JSON_MAX_DEPTH + 1), CVY_ERROR_LIMIT, "CVY_JSON_MAX_DEPTH");
    assert_scene_fails(world, nested_children(2000), CVY_ERROR_LIMIT, "parsing depth");
    assert_loads(world, nested_children(CVY_JSON_MAX_DEPTH));
    assert_int_equal(cvy_world_count(world), CVY_JSON_MAX_DEPTH);
    fixture_close(reloaded(world));
}

SINGLE_TEST(a_save_refuses_a_tree_that_would_not_load)
{
    cvy_entity parent = cvy_spawn(world);
    for (int i = 0; i < CVY_JSON_MAX_DEPTH; i++) {
        parent = cvy_spawn_child(world, parent);
    }
    cvy_json_error error;
    assert_null(cvy_json_scene(world, NULL, &error));
    assert_int_equal(error.code, CVY_ERROR_LIMIT);
    assert_non_null(strstr(error.message, "CVY_JSON_MAX_DEPTH"));
}

/* Each prefab is a variant of its neighbour, the earlier or the later one. */
static const char *variants(int count, bool forwards)
{
    text[0] = 0;
    write_text("{'prefabs': [");
    for (int i = 0; i < count; i++) {
        const int number = forwards ? count - 1 - i : i;
        write_text("%s{'name': 'p%03d'", i ? "," : "", count - number);
        if (number) {
            write_text(", 'prefab': 'p%03d'", count - number + 1);
        }
        write_text("}");
    }
    write_text("]}");
    return text;
}

SINGLE_TEST(variants_nest_as_deep_as_the_limit_in_either_order)
{
    for (int forwards = 0; forwards < 2; forwards++) {
        assert_scene_fails(world, variants(CVY_JSON_MAX_DEPTH + 1, forwards), CVY_ERROR_LIMIT,
                           "CVY_JSON_MAX_DEPTH");
        fixture *other = fixture_open(1);
        assert_loads(other->world, variants(CVY_JSON_MAX_DEPTH, forwards));
        fixture_close(reloaded(other->world));
        fixture_close(other);
    }
}

/* Each prefab holds two copies of the one before, so the last has 2^(levels + 1) - 1 entities. */
static const char *doublings(int levels, const char *components)
{
    text[0] = 0;
    write_text("{'prefabs': [{'name': 'p0', 'components': {%s}}", components);
    for (int i = 0; i < levels; i++) {
        write_text(", {'name': 'p%d', 'children': [{'prefab': 'p%d'}, {'prefab': 'p%d'}]}", i + 1, i, i);
    }
    write_text("]}");
    return text;
}

SINGLE_TEST(a_small_file_cannot_make_too_many_entities)
{
    assert_scene_fails(world, doublings(40, ""), CVY_ERROR_LIMIT, "CVY_JSON_MAX_ENTITIES");
    assert_loads(world, doublings(3, ""));
    assert_int_equal(cvy_world_count(world), 1 + 3 + 7 + 15);
}

SINGLE_TEST(a_small_file_cannot_make_too_many_bytes)
{
    const cvy_type huge = {
        .descriptor_size = sizeof huge, .name = "Huge", .size = CVY_MAX_COMPONENT_SIZE, .alignment = 1};
    assert_ok(cvy_claim_hooks_type(world, &huge));
    assert_scene_fails(world, doublings(7, "'Huge': {}"), CVY_ERROR_LIMIT, "CVY_JSON_MAX_VALUES");
}

static const char *tags(int count)
{
    text[0] = 0;
    write_text("{'entities': [{'name': 'e', 'components': {");
    for (int i = 0; i < count; i++) {
        write_text("%s'T%d': {}", i ? "," : "", i);
    }
    write_text("}}]}");
    return text;
}

SINGLE_TEST(an_entity_lists_as_many_components_as_the_limit)
{
    for (int i = 0; i <= CVY_JSON_MAX_COMPONENTS; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "T%d", i);
        assert_ok(cvy_claim_hooks_type(
            world, &(cvy_type){.descriptor_size = sizeof(cvy_type), .name = name, .alignment = 1}));
    }
    assert_scene_fails(world, tags(CVY_JSON_MAX_COMPONENTS + 1), CVY_ERROR_LIMIT, "CVY_JSON_MAX_COMPONENTS");
    assert_loads(world, tags(CVY_JSON_MAX_COMPONENTS));
    assert_true(cvy_has_type(world, at(world, "e"), cvy_type_find(world, "T1023")));

    cvy_json_error error;
    assert_ok(cvy_add_type(world, at(world, "e"), cvy_type_find(world, "T1024")));
    assert_null(cvy_json_scene(world, NULL, &error));
    assert_int_equal(error.code, CVY_ERROR_LIMIT);
}

SINGLE_TEST(too_long_a_text_is_refused_unread)
{
    cvy_json_error error;
    char *zeros = calloc((size_t)CVY_JSON_MAX_TEXT + 1, 1);
    assert_int_equal(cvy_json_load_text(world, zeros, (size_t)CVY_JSON_MAX_TEXT + 1, NULL, &error),
                     CVY_ERROR_LIMIT);
    assert_non_null(strstr(error.message, "CVY_JSON_MAX_TEXT"));
    assert_int_equal(cvy_json_load_text(world, zeros, CVY_JSON_MAX_TEXT, NULL, &error), CVY_ERROR_FORMAT);
    free(zeros);
}
