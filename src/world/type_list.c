/* The host's calls that find and list the types that a world has met. */
#include "world/world.h"

#include <string.h>

const cvy_type *cvy_type_find(cvy_world *world, const char *name)
{
    if (cvy_world_enter(world, CVY_NEED_VALUES, __func__) || !name) {
        return NULL;
    }
    const cvy_component *component = cvy_component_find(&world->store.types, cvy_type_key(name));
    return component && strcmp(component->type.name, name) == 0 ? &component->type : NULL;
}

size_t cvy_world_types(cvy_world *world, const cvy_type **types, size_t capacity)
{
    if (cvy_world_enter(world, CVY_NEED_VALUES, __func__)) {
        return 0;
    }
    cvy_context *context = &world->store.context;
    const cvy_registry *registry = &world->store.types;
    if (!capacity) {
        return registry->count;
    }
    if (!types) {
        cvy_fail(context, CVY_ERROR_ARGUMENT, "cvy_world_types was given a capacity but no array");
        return 0;
    }
    CVY_VECTOR(const cvy_type *) sorted = {0};
    if (!CVY_RESERVE(&context->allocator, &sorted, registry->count)) {
        cvy_fail_memory(context, "listing the types");
        return 0;
    }
    for (size_t i = 0; i < registry->count; i++) {
        sorted.items[i] = &registry->items[i]->type;
    }
    cvy_sort((void *)sorted.items, registry->count, sizeof(const cvy_type *), cvy_type_name_precedes);
    for (size_t i = 0; i < CVY_MIN(capacity, registry->count); i++) {
        types[i] = sorted.items[i];
    }
    CVY_FREE(&context->allocator, &sorted);
    return registry->count;
}
