/* The host's calls on prefab variants. */
#include "world/world.h"

#include "features/push.h"
#include "features/relations.h"

cvy_result cvy_edit_type(cvy_world *world, cvy_entity entity, const cvy_type *type, const char *field,
                         enum cvy_edit edit, const void *data)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_CHANGE, "cvy_edit");
    if (result) {
        return result;
    }
    result = cvy_edit_apply(&world->store, &(cvy_edit_request){edit, entity, type, field, data});
    return edit == CVY_PUSH_DESTROY ? cvy_relations_settle(&world->store, result) : result;
}

size_t cvy_get_overrides(cvy_world *world, cvy_entity entity, cvy_override *out, size_t capacity)
{
    if (cvy_world_enter(world, CVY_NEED_VALUES, __func__)) {
        return 0;
    }
    if (capacity && !out) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s was given a capacity, but no array",
                 __func__);
        return 0;
    }
    return cvy_overrides_list(&world->store, entity, out, capacity);
}
