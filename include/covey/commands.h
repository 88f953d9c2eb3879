/* Changes that are recorded now and applied at the next sync point, in the order in which one worker would
 * have recorded them. Each does what its namesake without `defer` does; one on a dead entity is skipped and
 * counted.
 *
 * "Recorder" is the callback that was given `batch->commands`, or the one thread that is using a buffer from
 * cvy_commands_create. */
#ifndef COVEY_COMMANDS_H
#define COVEY_COMMANDS_H

#include <covey/entity.h>
#include <covey/query.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvy_commands cvy_commands;

/* Any thread. Makes a buffer that can be filled at any time, during a step too. Valid until it or its world
 * is destroyed. Null on failure. */
CVY_API cvy_commands *cvy_commands_create(cvy_world *world);

/* Host. Queues the buffer's commands, behind those submitted earlier, and leaves it empty for reuse. */
CVY_API cvy_result cvy_commands_submit(cvy_world *world, cvy_commands *commands);

/* Recorder. Discards what was not submitted, running destroy hooks on this thread. Null is allowed. */
CVY_API void cvy_commands_destroy(cvy_commands *commands);

/* Recorder. cvy_defer_spawn(commands, values...) returns a pending entity, or zero on failure. Until the sync
 * point that is a valid target for commands. There it is rewritten in the entity fields of commands, events
 * and collected items; kept anywhere else, it is an error afterwards. */
#define cvy_defer_spawn(...) CVY_EXPAND_(CVY_SPAWN_(cvy_defer_spawn_values, __VA_ARGS__, CVY_NO_VALUE_))
CVY_API cvy_entity cvy_defer_spawn_values(cvy_commands *commands, const cvy_value *values,
                                          size_t value_count);

/* Recorder. `out`, unless null, gets pending entities. */
#define cvy_defer_spawn_many(...)                                                                            \
    CVY_EXPAND_(CVY_SPAWN_MANY_(cvy_defer_spawn_many_values, __VA_ARGS__, CVY_NO_VALUE_))
CVY_API cvy_result cvy_defer_spawn_many_values(cvy_commands *commands, size_t count, cvy_entity *out,
                                               const cvy_value *values, size_t value_count);
CVY_API cvy_result cvy_defer_instantiate(cvy_commands *commands, cvy_entity prefab, size_t count,
                                         cvy_entity *out);

/* Recorder. These return a pending entity, or zero on failure, and `copies` gets pending entities. The parts
 * are checked when the command applies. A child shares its parent's fate: if the parent is dead by then, the
 * command is skipped and the child never lives. */
CVY_API cvy_entity cvy_defer_spawn_with_sized(cvy_commands *commands, const cvy_spawn_desc *desc,
                                              size_t desc_size);
static inline cvy_entity cvy_defer_spawn_with(cvy_commands *commands, const cvy_spawn_desc *desc)
{
    return cvy_defer_spawn_with_sized(commands, desc, sizeof *desc);
}
#define cvy_defer_spawn_child(...) CVY_EXPAND_(CVY_SPAWN_CHILD_(cvy_defer_child_, __VA_ARGS__, CVY_NO_VALUE_))
#define cvy_defer_instantiate_child(commands, parent, prefab)                                                \
    cvy_defer_child_(commands, parent, prefab, CVY_NULL_, 0)
static inline cvy_entity cvy_defer_child_(cvy_commands *commands, cvy_entity parent, cvy_entity prefab,
                                          const cvy_value *values, size_t value_count)
{
    const cvy_spawn_desc desc = {parent, prefab, values, value_count, CVY_NULL_, 0, CVY_NULL_, true, {false}};
    return cvy_defer_spawn_with(commands, &desc);
}

/* Recorder. */
CVY_API cvy_result cvy_defer_destroy(cvy_commands *commands, cvy_entity entity);
CVY_API cvy_result cvy_defer_destroy_many(cvy_commands *commands, const cvy_entity *entities, size_t count);
CVY_API cvy_result cvy_defer_set_parent(cvy_commands *commands, cvy_entity child, cvy_entity parent);

/* Recorder. Changes to one entity's component. */
#define cvy_defer_set(commands, entity, T, ...)                                                              \
    cvy_defer_set_type(commands, entity, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_defer_set_from(commands, entity, T, pointer)                                                     \
    cvy_defer_set_type(commands, entity, CVY_TYPE(T), CVY_NULLABLE_(T, pointer))
#define cvy_defer_add(commands, entity, T) cvy_defer_add_type(commands, entity, CVY_TYPE(T))
#define cvy_defer_remove(commands, entity, T) cvy_defer_remove_type(commands, entity, CVY_TYPE(T))
#define cvy_defer_append(commands, entity, T, items, count)                                                  \
    cvy_defer_append_type(commands, entity, CVY_TYPE(T), CVY_POINTER_(cvy_item_of_##T, items), count)
#define cvy_defer_enable(commands, entity, T, on) cvy_defer_enable_type(commands, entity, CVY_TYPE(T), on)
CVY_API cvy_result cvy_defer_set_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                                      const void *data);
CVY_API cvy_result cvy_defer_add_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type);
CVY_API cvy_result cvy_defer_remove_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type);
CVY_API cvy_result cvy_defer_append_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                                         const void *items, size_t count);
CVY_API cvy_result cvy_defer_enable_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                                         bool on);

/* Recorder. Sets one member and leaves the others: cvy_defer_set_field(commands, e, Health, points, 100).
 * The value of a struct or an array is a braced initialiser. If the entity lacks the component by then, the
 * command is skipped and counted. Not for buffers, tags, built-in types or types with a copy or destroy hook.
 * The function copies `size` bytes, or zeros if `data` is null, to `offset` in the value. */
#define cvy_defer_set_field(commands, entity, T, member, ...)                                                \
    cvy_defer_set_field_type(commands, entity, CVY_TYPE(T), offsetof(T, member),                             \
                             sizeof(CVY_CAST_(T *, CVY_NULL_)->member), CVY_MEMBER_(T, member, __VA_ARGS__))
CVY_API cvy_result cvy_defer_set_field_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                                            size_t offset, size_t size, const void *data);

/* Recorder. Changes to the entities that match now, not at the sync point. A system must declare a query that
 * has a changed, enableable, sparse or value term in its `queries`. A buffer from cvy_commands_create can
 * record these only on the thread that drives the world, while no step or entity job is under way. */
#define cvy_defer_add_all(commands, query, T) cvy_defer_add_all_type(commands, query, CVY_TYPE(T))
#define cvy_defer_set_all(commands, query, T, ...)                                                           \
    cvy_defer_set_all_type(commands, query, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_defer_set_all_from(commands, query, T, pointer)                                                  \
    cvy_defer_set_all_type(commands, query, CVY_TYPE(T), CVY_NULLABLE_(T, pointer))
#define cvy_defer_remove_all(commands, query, T) cvy_defer_remove_all_type(commands, query, CVY_TYPE(T))
#define cvy_defer_enable_all(commands, query, T, on)                                                         \
    cvy_defer_enable_all_type(commands, query, CVY_TYPE(T), on)
CVY_API cvy_result cvy_defer_add_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type);
CVY_API cvy_result cvy_defer_set_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type,
                                          const void *data);
CVY_API cvy_result cvy_defer_remove_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type);
CVY_API cvy_result cvy_defer_enable_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type,
                                             bool on);
CVY_API cvy_result cvy_defer_destroy_all(cvy_commands *commands, cvy_query query);

/* Recorder. Changes to a resource. */
#define cvy_defer_set_resource(commands, T, ...)                                                             \
    cvy_defer_set_resource_type(commands, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_defer_set_resource_from(commands, T, pointer)                                                    \
    cvy_defer_set_resource_type(commands, CVY_TYPE(T), CVY_NULLABLE_(T, pointer))
#define cvy_defer_bind_resource(commands, T, pointer)                                                        \
    cvy_defer_bind_resource_type(commands, CVY_TYPE(T), CVY_MUTABLE_(T, pointer))
#define cvy_defer_remove_resource(commands, T) cvy_defer_remove_resource_type(commands, CVY_TYPE(T))
CVY_API cvy_result cvy_defer_set_resource_type(cvy_commands *commands, const cvy_type *type,
                                               const void *data);
CVY_API cvy_result cvy_defer_bind_resource_type(cvy_commands *commands, const cvy_type *type, void *pointer);
CVY_API cvy_result cvy_defer_remove_resource_type(cvy_commands *commands, const cvy_type *type);

#ifdef __cplusplus
}
#endif

#endif
