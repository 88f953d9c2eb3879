/* Making, changing and reading entities directly. Systems use commands.h and batch.h instead.
 *
 * A structural change is one that makes or destroys an entity, or adds or removes a component. A pointer to a
 * component is valid until the next structural change or step. */
#ifndef COVEY_ENTITY_H
#define COVEY_ENTITY_H

#include <covey/finder.h>
#include <covey/world.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_ENTITIES (1 << 30)

/* Any thread. A number below CVY_MAX_ENTITIES that no other living entity has, for indexing your own arrays.
 * Destroyed entities' numbers are used again first, so they stay below the most that ever lived at once. A
 * pending entity has none yet. */
static inline uint32_t cvy_entity_index(cvy_entity entity)
{
    return CVY_NUMBER_(uint32_t, entity);
}

/* Host. cvy_spawn(world, values...) makes an entity. Zero on failure. */
#define cvy_spawn(...) CVY_EXPAND_(CVY_SPAWN_(cvy_spawn_values, __VA_ARGS__, CVY_NO_VALUE_))
CVY_API cvy_entity cvy_spawn_values(cvy_world *world, const cvy_value *values, size_t value_count);

/* Host. cvy_spawn_many(world, count, out, values...) makes `count` entities, and lists them in `out` unless
 * that is null. CVY_ARRAY gives each a value of its own. */
#define cvy_spawn_many(...) CVY_EXPAND_(CVY_SPAWN_MANY_(cvy_spawn_many_values, __VA_ARGS__, CVY_NO_VALUE_))
CVY_API cvy_result cvy_spawn_many_values(cvy_world *world, size_t count, cvy_entity *out,
                                         const cvy_value *values, size_t value_count);

/* Host. Makes `count` copies of an entity and its descendants, without cvy_prefab or cleanup components, and
 * lists their roots in `out` unless that is null. Entity fields that point into the tree point into the copy.
 */
CVY_API cvy_result cvy_instantiate(cvy_world *world, cvy_entity prefab, size_t count, cvy_entity *out);

/* One entity, from values or from a prefab, with what the calls above have no room for. */
typedef struct cvy_spawn_desc {
    cvy_entity parent;       /* it becomes the last child of this, with its inherited tags. Default: a root */
    cvy_entity prefab;       /* it is a copy of this, as cvy_instantiate makes one */
    const cvy_value *values; /* instead of a prefab, and then not null, even if there are none */
    size_t value_count;
    const cvy_entity *parts; /* different descendants of the prefab */
    size_t part_count;
    cvy_entity *copies; /* unless null, gets the copy of each part */
    bool needs_parent;  /* a null `parent` counts as a dead one */
    bool reserved[7];
} cvy_spawn_desc;

/* Host. Makes the entity. Zero on failure, as when the parent is dead. */
CVY_API cvy_entity cvy_spawn_with_sized(cvy_world *world, const cvy_spawn_desc *desc, size_t desc_size);
static inline cvy_entity cvy_spawn_with(cvy_world *world, const cvy_spawn_desc *desc)
{
    return cvy_spawn_with_sized(world, desc, sizeof *desc);
}

/* Host. The same for a child: cvy_spawn_child(world, parent, values...), or a copy of a prefab. */
#define cvy_spawn_child(...) CVY_EXPAND_(CVY_SPAWN_CHILD_(cvy_child_, __VA_ARGS__, CVY_NO_VALUE_))
#define cvy_instantiate_child(world, parent, prefab) cvy_child_(world, parent, prefab, CVY_NULL_, 0)
static inline cvy_entity cvy_child_(cvy_world *world, cvy_entity parent, cvy_entity prefab,
                                    const cvy_value *values, size_t value_count)
{
    const cvy_spawn_desc desc = {parent, prefab, values, value_count, CVY_NULL_, 0, CVY_NULL_, true, {false}};
    return cvy_spawn_with(world, &desc);
}

/* Host. Destroys an entity and its descendants. One that has cleanup components lives on with only those and
 * cvy_destroyed. An error on a dead entity. */
CVY_API cvy_result cvy_destroy(cvy_world *world, cvy_entity entity);

/* Host. The same for a list, which may repeat entities. If one is dead beforehand, none is destroyed. */
CVY_API cvy_result cvy_destroy_many(cvy_world *world, const cvy_entity *entities, size_t count);

/* Reader or system. */
CVY_API bool cvy_alive(cvy_world *world, cvy_entity entity);

/* Reader or system. True also where the component is switched off. */
#define cvy_has(world, entity, T) cvy_has_(world, entity, CVY_TYPE(T))
CVY_API bool cvy_has_type(cvy_world *world, cvy_entity entity, const cvy_type *type);
static inline bool cvy_has_(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    const char *column = CVY_NULL_;
    size_t row = 0;
    return CVY_RARELY_(!world || !cvy_find_(world, CVY_WORLD_SHORTCUTS_, entity, type, &column, &row))
               ? cvy_has_type(world, entity, type)
               : column != CVY_NULL_;
}

/* Reader. The component, or null if it is absent or the entity is dead. */
#define cvy_get(world, entity, T) CVY_CAST_(const T *, cvy_get_(world, entity, CVY_TYPE(T)))
CVY_API const void *cvy_get_type(cvy_world *world, cvy_entity entity, const cvy_type *type);
static inline const void *cvy_get_(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    const void *value = CVY_NULL_;
    return CVY_RARELY_(!world || !cvy_find_value_(world, CVY_WORLD_SHORTCUTS_, entity, type, &value))
               ? cvy_get_type(world, entity, type)
               : value;
}

/* Reader. Fills `values`, an array of `count` pointers, with what cvy_get would give for each entity, and
 * starts to fetch those values from memory. For scattered entities this is quicker than a call for each. */
#define cvy_get_many(world, entities, count, T, values)                                                      \
    cvy_get_many_type(world, entities, count, CVY_TYPE(T), CVY_POINTERS_(T, values))
CVY_API cvy_result cvy_get_many_type(cvy_world *world, const cvy_entity *entities, size_t count,
                                     const cvy_type *type, const void **values);

/* Host. Like cvy_get, for writing: it counts as a change. Write before the next call on the world. */
#define cvy_modify(world, entity, T) CVY_CAST_(T *, cvy_modify_type(world, entity, CVY_TYPE(T)))
CVY_API void *cvy_modify_type(cvy_world *world, cvy_entity entity, const cvy_type *type);

/* Host. Adds or overwrites a component. A null pointer stands for a zeroed value. */
#define cvy_set(world, entity, T, ...) cvy_set_type(world, entity, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_set_from(world, entity, T, pointer)                                                              \
    cvy_set_type(world, entity, CVY_TYPE(T), CVY_NULLABLE_(T, pointer))
CVY_API cvy_result cvy_set_type(cvy_world *world, cvy_entity entity, const cvy_type *type, const void *data);

/* Host. Adds a tag or a component, unless it is there. The value is the type's default, or else zero. */
#define cvy_add(world, entity, T) cvy_add_type(world, entity, CVY_TYPE(T))
CVY_API cvy_result cvy_add_type(cvy_world *world, cvy_entity entity, const cvy_type *type);

/* Host. Removes a component, if it is there. */
#define cvy_remove(world, entity, T) cvy_remove_type(world, entity, CVY_TYPE(T))
CVY_API cvy_result cvy_remove_type(cvy_world *world, cvy_entity entity, const cvy_type *type);

/* Host. Appends items to a buffer, adding the buffer if it is absent. */
#define cvy_append(world, entity, T, items, count)                                                           \
    cvy_append_type(world, entity, CVY_TYPE(T), CVY_POINTER_(cvy_item_of_##T, items), count)
CVY_API cvy_result cvy_append_type(cvy_world *world, cvy_entity entity, const cvy_type *type,
                                   const void *items, size_t count);

/* Host. Switches an enableable component on or off. Components arrive switched on. No change if it is absent.
 */
#define cvy_enable(world, entity, T, on) cvy_enable_type(world, entity, CVY_TYPE(T), on)
CVY_API cvy_result cvy_enable_type(cvy_world *world, cvy_entity entity, const cvy_type *type, bool on);

/* Reader. True if the component is there and not switched off. */
#define cvy_enabled(world, entity, T) cvy_enabled_type(world, entity, CVY_TYPE(T))
CVY_API bool cvy_enabled_type(cvy_world *world, cvy_entity entity, const cvy_type *type);

/* Host. Makes `child` the last child of `parent`, or a root if that is zero. A cycle is refused. */
CVY_API cvy_result cvy_set_parent(cvy_world *world, cvy_entity child, cvy_entity parent);

/* Reader or system. An entity's parent, children and siblings; all zero where it has none. */
CVY_API cvy_links cvy_get_links(cvy_world *world, cvy_entity entity);

#ifdef __cplusplus
}
#endif

#endif
