/* Tries one text on the loader. */
#include "json/trial.h"

#include "json/types.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *scene_text(cvy_world *world, cvy_json_error *error)
{
    json_t *scene = cvy_json_scene(world, NULL, error);
    char *text = cvy_json_text(scene);
    json_decref(scene);
    return text;
}

static const char *try_round_trip(cvy_world *world)
{
    cvy_world *copy = cvy_world_create(&(cvy_world_desc){.workers = 1});
    char *first = scene_text(world, NULL);
    const bool is_loaded = first && !cvy_json_load_text(copy, first, strlen(first),
                                                        &(cvy_json_desc){.types = SCENE_TYPES}, NULL);
    char *second = is_loaded ? scene_text(copy, NULL) : NULL;
    const char *fault = !second                      ? "the world does not save, or its scene does not load"
                        : strcmp(first, second) != 0 ? "the scene changes when it is loaded and saved again"
                        : cvy_world_count(world) != cvy_world_count(copy) ? "the scene loses entities"
                                                                          : NULL;
    if (fault) {
        (void)fprintf(stderr, "%s%s", first ? first : "", second ? second : "");
    }
    free(first);
    free(second);
    cvy_world_destroy(copy);
    return fault;
}

const char *try_scene(const char *text, size_t size, bool *is_loaded)
{
    const long titles = sample_live_titles;
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
    cvy_set_resource(world, Leader, {cvy_spawn(world, CVY_VALUE(Health, {1}))});
    cvy_set_resource(world, Title, {sample_title("before")});
    const uint64_t hash = cvy_world_hash(world);
    cvy_json_error error = {0};
    const cvy_result result =
        cvy_json_load_text(world, text, size, &(cvy_json_desc){.types = SCENE_TYPES}, &error);
    *is_loaded = !result;
    const char *fault = NULL;
    if (cvy_world_validate(world)) {
        fault = "the world is not valid";
    } else if (!result) {
        fault = try_round_trip(world);
    } else if (error.code != result || !error.message[0] || strchr(error.message, '\n')) {
        fault = "the error is not one line with the code";
    } else if (cvy_world_hash(world) != hash) {
        fault = "a refused scene has changed the world";
    }
    cvy_world_destroy(world);
    return fault || sample_live_titles == titles ? fault
                                                 : "a value with hooks was not destroyed exactly once";
}
