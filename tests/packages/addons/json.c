/* A user of the JSON addon, and through it of Jansson. */
#include <covey/covey.h>
#include <covey/json.h>

#include <jansson.h>
#include <stdio.h>

int main(void)
{
    static const char text[] = "{\"entities\": [{\"name\": \"a\"}, {\"name\": \"b\"}]}";
    cvy_world *world = cvy_world_create(NULL);
    json_t *scene = cvy_json_load_text(world, text, sizeof text - 1, NULL, NULL)
                        ? NULL
                        : cvy_json_scene(world, NULL, NULL);
    if (cvy_find_path(world, 0, "b") && json_array_size(json_object_get(scene, "entities")) == 2) {
        puts("json works");
    }
    json_decref(scene);
    cvy_world_destroy(world);
    return 0;
}
