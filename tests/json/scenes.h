/* Shorthands for the tests of scenes. In their texts, ' stands for ". */
#ifndef COVEY_TESTS_JSON_SCENES_H
#define COVEY_TESTS_JSON_SCENES_H

#include "support/suite.h"
#include "json/trial.h"
#include "json/types.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A scene of one entity, named "e", with these components. */
#define ONE(components) "{'entities': [{'name': 'e', 'components': {" components "}}]}"

/* A copy with double quotes, which the caller frees. */
char *requoted(const char *text);

/* Loads the text under the name "level.json". */
cvy_result load_scene(cvy_world *world, const char *text, cvy_json_error *error);
#define assert_loads(world, text) assert_ok(load_scene(world, text, NULL))

/* assert_scene_fails(world, text, code, words...): the load fails so, and leaves the world's hash alone. */
#define assert_scene_fails(world, text, ...) EXPECT_FAILURE(world, text, __VA_ARGS__, NULL)
#define EXPECT_FAILURE(world, text, code, ...)                                                               \
    expect_failure(world, text, code, (const char *const[]){__VA_ARGS__}, __FILE__, __LINE__)
void expect_failure(cvy_world *world, const char *text, cvy_result code, const char *const *words,
                    const char *file, int line);

/* The world's scene is this text, white space aside. */
#define assert_scene(world, text) expect_scene(world, text, __FILE__, __LINE__)
void expect_scene(cvy_world *world, const char *text, const char *file, int line);

/* A new world that has loaded this one's scene, and saves the same text. */
fixture *reloaded(cvy_world *world);

/* The entity at a path, which must exist. */
cvy_entity at(cvy_world *world, const char *path);

/* The text of harbour.json, which uses every part of the format. */
const char *harbour(void);

#endif
