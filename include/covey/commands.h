/* Changes that are recorded now and applied at the next sync point, in the order in which one worker would
 * have recorded them. Each does what its namesake without `defer` does; one on a dead entity is skipped and
 * counted.
 *
 * "Recorder" is the callback that was given `batch->commands`, or the one thread that is using a buffer from
 * cvy_commands_create. */
#ifndef COVEY_COMMANDS_H
#define COVEY_COMMANDS_H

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
#define cvy_defer_spawn(...) CVY_SPAWN_(cvy_defer_spawn_values, __VA_ARGS__, CVY_NO_VALUE_)
CVY_API cvy_entity cvy_defer_spawn_values(cvy_commands *commands, const cvy_value *values,
                                          size_t value_count);

/* Recorder. `out`, unless null, gets pending entities. */
#define cvy_defer_spawn_many(...) CVY_SPAWN_MANY_(cvy_defer_spawn_many_values, __VA_ARGS__, CVY_NO_VALUE_)
CVY_API cvy_result cvy_defer_spawn_many_values(cvy_commands *commands, size_t count, cvy_entity *out,
                                               const cvy_value *values, size_t value_count);
CVY_API cvy_result cvy_defer_instantiate(cvy_commands *commands, cvy_entity prefab, size_t count,
                                         cvy_entity *out);

/* Recorder. These return a pending entity, or zero on failure. The child shares its parent's fate: if the
 * parent is dead when the command applies, the command is skipped and the child never lives. */
#define cvy_defer_spawn_child(...) CVY_SPAWN_CHILD_(cvy_defer_spawn_child_values, __VA_ARGS__, CVY_NO_VALUE_)
#define cvy_defer_instantiate_child(commands, parent, prefab)                                                \
    cvy_defer_spawn_child_values(commands, parent, prefab, CVY_NULL_, 0)
CVY_API cvy_entity cvy_defer_spawn_child_values(cvy_commands *commands, cvy_entity parent, cvy_entity prefab,
                                                const cvy_value *values, size_t value_count);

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

/* Recorder. Changes to the entities that match now, not at the sync point. A system must declare a query that
 * has a changed or enableable term in its `queries`. A buffer from cvy_commands_create can record these only
 * on the thread that drives the world, while no step or entity job is under way. */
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
