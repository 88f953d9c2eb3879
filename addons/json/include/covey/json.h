/* Scenes and values as JSON, for people to read and edit. docs/json.md describes the format. This is an
 * addon: link covey-json. Only callers of the functions that take or give a json_t need <jansson.h>.
 *
 * A call that fails changes nothing, and fills in its `error`. If that is null, it prints a line on stderr.
 */
#ifndef COVEY_JSON_H
#define COVEY_JSON_H

#include <covey/save.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_JSON_MAX_TEXT (1 << 28)     /* bytes in a scene that is loaded */
#define CVY_JSON_MAX_ENTITIES (1 << 22) /* that it makes, the parts of instances included */
#define CVY_JSON_MAX_VALUES (1 << 30)   /* bytes in all their components and buffers, and its resources */
#define CVY_JSON_MAX_COMPONENTS 1024    /* that one entity lists */
#define CVY_JSON_MAX_DEPTH 256          /* children within children, and prefabs within prefabs */

struct json_t;

typedef struct cvy_json_error {
    cvy_result code;
    int line, column;   /* from 1, of a fault in the text itself; otherwise zero */
    char message[1024]; /* the file, the line or the path within it, and the cause, as one line of UTF-8 */
} cvy_json_error;

typedef struct cvy_json_desc {
    const cvy_types *types; /* those that a scene may name, beside those that the world has met */
    const char *name;       /* opens each error message. Default: the path */
    /* After a load has succeeded, gets each of its entities and prefabs that has no parent. */
    void (*on_root)(cvy_entity entity, void *context);
    void *context;
    /* Makes a save show the world as it is, for debugging: handles serve as ids, and entities that await
     * cleanup, references to dead ones and trees of any depth are kept. A scene that has those does not load.
     */
    bool handles;
    bool reserved[7];
} cvy_json_desc;

/* Host, between steps. Adds a scene's entities to the world, and sets its resources. `desc` may be null, here
 * and below. */
CVY_API cvy_result cvy_json_load_sized(cvy_world *world, const char *path, const cvy_json_desc *desc,
                                       size_t desc_size, cvy_json_error *error);
static inline cvy_result cvy_json_load(cvy_world *world, const char *path, const cvy_json_desc *desc,
                                       cvy_json_error *error)
{
    return cvy_json_load_sized(world, path, desc, sizeof *desc, error);
}

/* Host, between steps. The same from `size` bytes of text, which are not kept. */
CVY_API cvy_result cvy_json_load_text_sized(cvy_world *world, const char *text, size_t size,
                                            const cvy_json_desc *desc, size_t desc_size,
                                            cvy_json_error *error);
static inline cvy_result cvy_json_load_text(cvy_world *world, const char *text, size_t size,
                                            const cvy_json_desc *desc, cvy_json_error *error)
{
    return cvy_json_load_text_sized(world, text, size, desc, sizeof *desc, error);
}

/* Reader, between steps. The world as a scene, which the caller releases with json_decref. Null on failure.
 */
CVY_API struct json_t *cvy_json_scene_sized(cvy_world *world, const cvy_json_desc *desc, size_t desc_size,
                                            cvy_json_error *error);
static inline struct json_t *cvy_json_scene(cvy_world *world, const cvy_json_desc *desc,
                                            cvy_json_error *error)
{
    return cvy_json_scene_sized(world, desc, sizeof *desc, error);
}

/* Reader, between steps. Writes that scene to a file, or to stdout if `path` is null. A failure leaves an
 * earlier file of that name whole. */
CVY_API cvy_result cvy_json_save(cvy_world *world, const char *path, cvy_json_error *error);

/* Reader, between steps. Likewise writes a JSON Schema, from which editors check and complete scenes. It
 * covers the world's types and `types`, which may be null. */
CVY_API cvy_result cvy_json_save_schema(cvy_world *world, const char *path, const cvy_types *types,
                                        cvy_json_error *error);

/* Any thread. Lays JSON out as those two do: short values on one line, and each number with the fewest digits
 * that keep it exact. The caller releases the text with free. Null if `json` is, or memory runs out. */
CVY_API char *cvy_json_text(const struct json_t *json);

/* The calls below convert single values. Their `type` is a world's own descriptor, from cvy_type_find or a
 * listing. An entity is null or a handle as the views print it, such as "#3.1". */

/* Any thread that may read the values, which are as in cvy_component_info: one component, or the `count`
 * items of a buffer. The caller releases the result with json_decref. Null on failure. */
CVY_API struct json_t *cvy_json_from_value(const cvy_type *type, const void *values, size_t count,
                                           cvy_json_error *error);

/* Any thread. Overwrites the fields that `json` gives, in a component or in one item of a buffer, and leaves
 * the others. It runs no hook, so it refuses the saved form of a type that has them. */
CVY_API cvy_result cvy_json_to_value(const cvy_type *type, const struct json_t *json, void *value,
                                     cvy_json_error *error);

/* Any thread. The same two for one element of one of the type's fields. A text is a single element. */
CVY_API struct json_t *cvy_json_from_field(const cvy_type *type, const cvy_field *field, size_t element,
                                           const void *value, cvy_json_error *error);
CVY_API cvy_result cvy_json_to_field(const cvy_type *type, const cvy_field *field, size_t element,
                                     const struct json_t *json, void *value, cvy_json_error *error);

#ifdef __cplusplus
}
#endif

#endif
