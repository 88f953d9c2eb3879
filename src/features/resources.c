/* Holds resources by value or by pointer. */
#include "features/resources.h"

#include "types/values.h"

cvy_result cvy_resource_store(cvy_store *store, cvy_component *component, const void *data)
{
    const cvy_type *type = &component->type;
    if (!type->size) {
        return cvy_fail(&store->context, CVY_ERROR_TYPE, "%s is a tag, and a resource needs data",
                        type->name);
    }
    cvy_result result = cvy_value_check(&store->context, component, data);
    if (result) {
        return result;
    }
    if (component->resource && !component->resource_is_bound) {
        return cvy_value_overwrite(&store->context, component, component->resource, data);
    }
    void *value = cvy_allocate(&store->context.allocator, type->size, type->alignment);
    if (!value || !cvy_value_adopt(&store->context, component, value, data)) {
        cvy_release(&store->context.allocator, value, type->size, type->alignment);
        return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while setting resource %s",
                        type->name);
    }
    component->resource = value;
    component->resource_is_bound = false;
    return CVY_OK;
}

void cvy_resource_rebind(cvy_store *store, cvy_component *component, void *pointer)
{
    if (component->resource == pointer) {
        return;
    }
    if (component->resource && !component->resource_is_bound) {
        cvy_values_drop(&store->context, &component->type, component->resource, 1);
        cvy_release(&store->context.allocator, component->resource, component->type.size,
                    component->type.alignment);
    }
    component->resource = pointer;
    component->resource_is_bound = pointer != NULL;
}
