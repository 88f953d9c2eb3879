/* The types that a scene may name, and their shapes. Each is registered in a private world, which checks and
 * flattens a listed descriptor without the user's world meeting it. */
#ifndef COVEY_JSON_CATALOG_H
#define COVEY_JSON_CATALOG_H

#include "outline.h"
#include "shape.h"

#include <covey/covey.h>

#include <string.h>

/* A type, and the loader's one value of it. */
typedef struct cvy_json_type {
    cvy_json_shape shape; /* its `type` is the private world's descriptor */
    char *value;
    LIST(char) bytes;   /* the items of a buffer */
    uint64_t listed_in; /* the last draft that listed it; the flags below belong to that one */
    bool is_present, is_inherited, is_stated, is_off;
} cvy_json_type;

typedef struct cvy_json_catalog {
    cvy_world *world;   /* the user's */
    cvy_world *staging; /* the private one */
    LIST(cvy_json_type *) types;
    json_t *by_name; /* from each name that has been asked for, a former one too, to its place in `types` */
} cvy_json_catalog;

/* The catalog must be released, even if this fails. */
cvy_result cvy_json_catalog_init(cvy_json_catalog *self, const cvy_json_place *place, cvy_world *world,
                                 const cvy_types *listed);
void cvy_json_catalog_release(cvy_json_catalog *self);

/* By its name, or else by a former one. The result is valid as long as the catalog. */
cvy_result cvy_json_find_type(cvy_json_catalog *self, const cvy_json_place *place, const char *name,
                              cvy_json_type **type);

/* The types of both worlds by name, in an array that the caller frees. */
cvy_result cvy_json_list_types(cvy_json_catalog *self, const cvy_json_place *place, const cvy_type ***types,
                               size_t *count);

/* Copies a descriptor that may be null, or of another version. */
cvy_result cvy_json_read_desc(cvy_json_desc *out, const cvy_json_desc *desc, size_t size,
                              cvy_json_error *error);

#define IS_TYPE(type, T) ((type)->key == cvy_json_key_of(CVY_TYPE(T)))
static inline uint64_t cvy_json_key_of(const cvy_type *type)
{
    return type->key ? type->key : cvy_type_key(type->name);
}

/* False for the types that "components" never holds, since other keys stand for them or no scene has them. */
static inline bool cvy_json_is_component(const cvy_type *type)
{
    return !(type->kind & (CVY_LOCAL | CVY_MANAGED_)) && !IS_TYPE(type, cvy_name) && !IS_TYPE(type, cvy_pins);
}

/* True if an instance gets it from its prefab. */
static inline bool cvy_json_is_instantiated(const cvy_type *type)
{
    return cvy_json_is_component(type) && !(type->kind & CVY_CLEANUP) && !IS_TYPE(type, cvy_prefab) &&
           !IS_TYPE(type, cvy_lineage);
}

static inline bool cvy_json_has_hooks(const cvy_type *type)
{
    return type->copy || type->destroy || type->save || type->load;
}

/* CVY_BUFFER's struct begins with these two numbers. Its items, or their address, follow at this offset. */
typedef struct cvy_json_buffer {
    uint32_t count, spilled;
} cvy_json_buffer;

static inline size_t cvy_json_items_offset(const cvy_type *type)
{
    return type->alignment > sizeof(cvy_json_buffer) ? type->alignment : sizeof(cvy_json_buffer);
}

/* Makes `buffer` one that points to items which it does not own, as CVY_ITEMS does. */
static inline void cvy_json_lend_items(const cvy_type *type, char *buffer, const char *items, size_t count)
{
    memcpy(buffer, &(cvy_json_buffer){(uint32_t)count, 1}, sizeof(cvy_json_buffer));
    memcpy(buffer + cvy_json_items_offset(type), (const void *)&items, sizeof items);
}

/* The items of a buffer, or any other value as its own one item. */
static inline char *cvy_json_items_of(const cvy_type *type, const void *value, size_t *count)
{
    char *items = (char *)value;
    *count = type->item_size ? ((const cvy_json_buffer *)value)->count : type->size != 0;
    items = type->item_size ? items + cvy_json_items_offset(type) : items;
    if (type->item_size && ((const cvy_json_buffer *)value)->spilled) {
        memcpy((void *)&items, items, sizeof(char *));
    }
    return items;
}

/* The key under which a field is pinned, and the reverse, which gives null if there is no such field. As in
 * the library, a former name comes first, and a field that has taken over such a name has its key plus one.
 */
uint64_t cvy_json_pin_key(const cvy_type *type, const char *field);
const char *cvy_json_pinned_field(const cvy_type *type, uint64_t key);

/* Replaces each entity that is not null. */
typedef cvy_entity (*cvy_json_map)(void *context, cvy_entity entity);
void cvy_json_map_entities(const cvy_json_shape *shape, char *items, size_t count, cvy_json_map map,
                           void *context);

/* These compare as the world's hash does. A member of a union equals another only if both exist, or neither.
 */
bool cvy_json_same_field(const cvy_json_field *field, const char *a, const char *b);
bool cvy_json_same_items(const cvy_json_shape *shape, const char *a, const char *b, size_t count);

#endif
