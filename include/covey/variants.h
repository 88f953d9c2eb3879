/* Prefab variants, and changes to a base that reach all that derive from it. docs/prefabs.md has the rules.
 *
 *   cvy_entity tank = cvy_spawn(world, CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_lineage), CVY_VALUE(Gun, {5, 20}));
 *   cvy_entity sniper = cvy_spawn_variant(world, tank);
 *   cvy_modify(world, sniper, Gun)->range = 60;
 *   cvy_push(world, tank, Gun, {8, 25});          the sniper's Gun is now {8, 60}
 *
 * An entity overrides whatever differs from its base, and whatever is pinned. A push changes a base, and then
 * the same fields of the entities that derive from it, at any depth, except where they override them. The
 * calls of entity.h change only the entity that they are given, even if that is a base. */
#ifndef COVEY_VARIANTS_H
#define COVEY_VARIANTS_H

#include <covey/commands.h>
#include <covey/entity.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Add this, zeroed, to the root of a prefab. Every call and command that instantiates the prefab then gives
 * one to each entity of the copy. Remove it from an entity that should follow its base no longer. */
typedef struct cvy_lineage {
    cvy_entity base; /* what this entity is a copy of; null if there is none, or it was destroyed */
    CVY_ALIGNAS_(8) cvy_entity root; /* of the copy to which this entity belongs; null in that root itself */
} cvy_lineage;
CVY_COMPONENT(cvy_lineage, .fields = CVY_FIELDS(CVY_RELATION(cvy_lineage, base, CVY_THEN_CLEAR),
                                                CVY_ENTITY_FIELD(cvy_lineage, root)));

/* What an entity overrides even while it equals its base. The calls below keep this list. */
typedef struct cvy_pin_keys {
    uint64_t type, field; /* the cvy_type_key of each name; zero in `field` pins the whole component */
} cvy_pin_keys;
CVY_BUFFER(cvy_pins, cvy_pin_keys, 2, .kind = CVY_SPARSE,
           .fields = CVY_FIELDS(CVY_FIELD(cvy_pin_keys, type, CVY_U64),
                                CVY_FIELD(cvy_pin_keys, field, CVY_U64)));

/* Host. Makes a variant: an instance that is itself a prefab. `base` gets cvy_lineage if it lacks that. Zero
 * on failure. By command, instantiate a base that has cvy_lineage, and add cvy_prefab to the instance. */
static inline cvy_entity cvy_spawn_variant(cvy_world *world, cvy_entity base)
{
    cvy_entity variant = 0;
    if (cvy_add(world, base, cvy_lineage) || cvy_instantiate(world, base, 1, &variant)) {
        return 0;
    }
    if (cvy_add(world, variant, cvy_prefab)) {
        cvy_destroy(world, variant);
        return 0;
    }
    return variant;
}

/* The first six change an entity, and then those that derive from it. */
enum cvy_edit {
    CVY_PUSH_SET = 1, /* as cvy_set; with a field, takes only that from the value */
    CVY_PUSH_REMOVE,  /* as cvy_remove */
    CVY_PUSH_ENABLE,  /* as cvy_enable */
    CVY_PUSH_DISABLE,
    CVY_PUSH_DESTROY, /* as cvy_destroy; takes no type */
    CVY_REVERT,       /* unpins a field or a whole component, and pushes what the entity's base has there */
    /* Copies the entity's tree to all that derive from its parent and lack a copy; takes no type. If memory
     * runs out, some may have theirs already, and the same call again serves the rest. */
    CVY_PUSH_CHILD,
    CVY_PIN /* pins a field, or a whole component or the lack of it */
};

/* In place of a field's name, to pin or revert whether a component is switched on. */
#define CVY_SWITCH "(switch)"

/* Host. `field` is null, or names a field or a nested member. Only CVY_PUSH_SET takes `data`, a whole value,
 * which is zero if that is null. A buffer, or a type with hooks or without fields, is overridden as a whole.
 * Instances do not get cleanup or local types, cvy_prefab or the two types above, so those are refused. */
CVY_API cvy_result cvy_edit_type(cvy_world *world, cvy_entity entity, const cvy_type *type, const char *field,
                                 enum cvy_edit edit, const void *data);

/* Recorder. The same by command. It copies `field`. */
CVY_API cvy_result cvy_defer_edit_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                                       const char *field, enum cvy_edit edit, const void *data);

/* Host, and recorder. cvy_edit(world, sniper, Gun, "range", CVY_PIN) is any edit that has no value. */
#define cvy_edit(world, entity, T, field, edit)                                                              \
    cvy_edit_type(world, entity, CVY_TYPE(T), field, edit, CVY_NULL_)
#define cvy_defer_edit(commands, entity, T, field, edit)                                                     \
    cvy_defer_edit_type(commands, entity, CVY_TYPE(T), field, edit, CVY_NULL_)

/* Host, and recorder. cvy_push_field(world, tank, Gun, "range", {.range = 25}) leaves the other fields. */
#define cvy_push(world, entity, T, ...) cvy_push_field(world, entity, T, CVY_NULL_, __VA_ARGS__)
#define cvy_push_field(world, entity, T, field, ...)                                                         \
    cvy_edit_type(world, entity, CVY_TYPE(T), field, CVY_PUSH_SET, CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_push_from(world, entity, T, pointer)                                                             \
    cvy_edit_type(world, entity, CVY_TYPE(T), CVY_NULL_, CVY_PUSH_SET, CVY_NULLABLE_(T, pointer))
#define cvy_push_child(world, child)                                                                         \
    cvy_edit_type(world, child, CVY_NULL_, CVY_NULL_, CVY_PUSH_CHILD, CVY_NULL_)
#define cvy_push_destroy(world, entity)                                                                      \
    cvy_edit_type(world, entity, CVY_NULL_, CVY_NULL_, CVY_PUSH_DESTROY, CVY_NULL_)
#define cvy_defer_push(commands, entity, T, ...)                                                             \
    cvy_defer_push_field(commands, entity, T, CVY_NULL_, __VA_ARGS__)
#define cvy_defer_push_field(commands, entity, T, field, ...)                                                \
    cvy_defer_edit_type(commands, entity, CVY_TYPE(T), field, CVY_PUSH_SET, CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_defer_push_from(commands, entity, T, pointer)                                                    \
    cvy_defer_edit_type(commands, entity, CVY_TYPE(T), CVY_NULL_, CVY_PUSH_SET, CVY_NULLABLE_(T, pointer))
#define cvy_defer_push_child(commands, child)                                                                \
    cvy_defer_edit_type(commands, child, CVY_NULL_, CVY_NULL_, CVY_PUSH_CHILD, CVY_NULL_)
#define cvy_defer_push_destroy(commands, entity)                                                             \
    cvy_defer_edit_type(commands, entity, CVY_NULL_, CVY_NULL_, CVY_PUSH_DESTROY, CVY_NULL_)

enum cvy_override_kind {
    CVY_OVERRIDE_ADDED = 1, /* the entity has the component, and its base does not */
    CVY_OVERRIDE_REMOVED,   /* the entity lacks it */
    CVY_OVERRIDE_VALUE,     /* of `field`, or of the whole component if that is null */
    CVY_OVERRIDE_SWITCH
};

typedef struct cvy_override {
    const cvy_type *type;   /* the world's own descriptor, valid as long as one from cvy_type_find */
    const cvy_field *field; /* one of its fields, or null */
    uint32_t kind;          /* a cvy_override_kind */
    uint32_t is_pinned;     /* 1 or 0 */
} cvy_override;

/* Host. Copies up to `capacity` of one entity's overrides, by the type's name and then in the order of its
 * fields, and returns how many there are. Zero if the entity has no base, and on failure. */
CVY_API size_t cvy_get_overrides(cvy_world *world, cvy_entity entity, cvy_override *out, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
