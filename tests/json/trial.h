/* What must hold of any text that is given to the loader. The tests and the fuzzer share it. */
#ifndef COVEY_TESTS_JSON_TRIAL_H
#define COVEY_TESTS_JSON_TRIAL_H

#include <covey/json.h>

/* The world as the text of a scene, which the caller frees. Null on failure. */
char *scene_text(cvy_world *world, cvy_json_error *error);

/* Loads the text into a world that is not empty. A refusal must leave that world alone. A success must leave
 * it valid, and its scene must load to a world with the same scene. Returns null, or what went wrong. */
const char *try_scene(const char *text, size_t size, bool *is_loaded);

#endif
