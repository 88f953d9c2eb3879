/* Does with the tests' types what outside.py asks, in the locale of its environment.
 *
 *   program schema       prints the schema
 *   program point        prints the locale's decimal point
 *   program SCENE        loads the scene, and prints it as saved
 *   program SCENE SAVE [event|step|deep]    writes a save of it instead, after that change
 */
#include "json/types.h"

#include <covey/json.h>

#include <locale.h>
#include <stdio.h>
#include <string.h>

static bool change(cvy_world *world, const char *how)
{
    if (strcmp(how, "deep") == 0) {
        cvy_entity parent = cvy_spawn(world);
        for (int i = 0; i < 3 * CVY_JSON_MAX_DEPTH && parent; i++) {
            parent = cvy_spawn_child(world, parent);
        }
        return parent;
    }
    return !(strcmp(how, "event") == 0 ? cvy_world_send(world, Health, {1}) : cvy_world_step(world, 1));
}

int main(int argc, char **argv)
{
    if (argc < 2 || !setlocale(LC_ALL, "")) {
        return 2;
    }
    if (strcmp(argv[1], "point") == 0) {
        return fputs(localeconv()->decimal_point, stdout) < 0;
    }
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
    bool failed = false;
    if (strcmp(argv[1], "schema") == 0) {
        failed = cvy_json_save_schema(world, NULL, SCENE_TYPES, NULL);
    } else {
        failed = cvy_json_load(world, argv[1], &(cvy_json_desc){.types = SCENE_TYPES}, NULL) ||
                 (argc > 3 && !change(world, argv[3])) ||
                 (argc > 2 ? cvy_world_save(world, argv[2]) : cvy_json_save(world, NULL, NULL));
    }
    cvy_world_destroy(world);
    return failed;
}
