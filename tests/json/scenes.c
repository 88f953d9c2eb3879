/* The shorthands of scenes.h. */
#include "json/scenes.h"

char *requoted(const char *text)
{
    char *copy = strdup(text);
    assert_non_null(copy);
    for (char *quote = copy; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return copy;
}

cvy_result load_scene(cvy_world *world, const char *text, cvy_json_error *error)
{
    char *json = requoted(text);
    const cvy_result result = cvy_json_load_text(
        world, json, strlen(json), &(cvy_json_desc){.types = SCENE_TYPES, .name = "level.json"}, error);
    free(json);
    return result;
}

void expect_failure(cvy_world *world, const char *text, cvy_result code, const char *const *words,
                    const char *file, int line)
{
    static error_log log;
    const uint64_t hash = cvy_world_hash(world);
    cvy_json_error error = {0};
    const cvy_result result = load_scene(world, text, &error);
    assert_int_equal(result, code);
    log.count = 0;
    error_log_record(error.code, error.message, &log);
    error_log_expect(&log, 1, 1, code, words, file, line);
    assert_memory_equal(error.message, "level.json: ", strlen("level.json: "));
    assert_int_equal(cvy_world_hash(world), hash);
}

static char *compacted(const char *text)
{
    json_t *json = json_loads(text, 0, NULL);
    assert_non_null(json);
    char *compact = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return compact;
}

void expect_scene(cvy_world *world, const char *text, const char *file, int line)
{
    char *texts[4] = {scene_text(world, NULL), requoted(text)};
    assert_non_null(texts[0]);
    texts[2] = compacted(texts[0]);
    texts[3] = compacted(texts[1]);
    _assert_string_equal(texts[2], texts[3], file, line);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        free(texts[i]);
    }
}

fixture *reloaded(cvy_world *world)
{
    fixture *copy = fixture_open(1);
    char *first = scene_text(world, NULL);
    assert_non_null(first);
    assert_ok(
        cvy_json_load_text(copy->world, first, strlen(first), &(cvy_json_desc){.types = SCENE_TYPES}, NULL));
    char *second = scene_text(copy->world, NULL);
    assert_string_equal(first, second);
    free(first);
    free(second);
    return copy;
}

cvy_entity at(cvy_world *world, const char *path)
{
    const cvy_entity entity = cvy_find_path(world, 0, path);
    if (!entity) {
        fail_msg("there is no entity at %s", path);
    }
    return entity;
}

const char *harbour(void)
{
    static char text[4096];
    FILE *file = fopen(HARBOUR_PATH, "rb");
    if (!file) {
        fail_msg("cannot read %s", HARBOUR_PATH);
        return "";
    }
    assert_in_range(fread(text, 1, sizeof text - 1, file), 1, sizeof text - 2);
    assert_ok(fclose(file));
    return text;
}
