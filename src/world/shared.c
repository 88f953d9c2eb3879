/* The host's calls on resources, events, lists and blobs. */
#include "state/type_records.h"
#include "world/world.h"

#include "features/blobs.h"
#include "features/echo.h"
#include "features/lists.h"
#include "features/resources.h"

#include <string.h>

static cvy_result enter_with_type(cvy_world *world, const cvy_type *type, cvy_component **component,
                                  const char *call)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, call);
    result = result ? result : cvy_component_resolve(&world->store.types, type, component);
    return result ? result : cvy_type_check_local(&world->store.context, type);
}

static cvy_result enter_with_log(cvy_world *world, const cvy_type *type, cvy_events **log, const char *call)
{
    cvy_component *component = NULL;
    cvy_result result = enter_with_type(world, type, &component, call);
    return result ? result : cvy_events_keep(&world->store, component, log);
}

cvy_result cvy_set_resource_type(cvy_world *world, const cvy_type *type, const void *data)
{
    cvy_component *component = NULL;
    cvy_result result = enter_with_type(world, type, &component, "cvy_set_resource");
    return result ? result : cvy_resource_store(&world->store, component, data);
}

cvy_result cvy_bind_resource_type(cvy_world *world, const cvy_type *type, void *pointer)
{
    cvy_component *component = NULL;
    cvy_result result = enter_with_type(world, type, &component, "cvy_bind_resource");
    if (!result && !pointer) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                        "the object to bind as resource %s is null", type->name);
    }
    return result ? result : cvy_resource_rebind(&world->store, component, pointer);
}

cvy_result cvy_remove_resource_type(cvy_world *world, const cvy_type *type)
{
    cvy_component *component = NULL;
    cvy_result result = enter_with_type(world, type, &component, "cvy_remove_resource");
    return result ? result : cvy_resource_rebind(&world->store, component, NULL);
}

/* For the calls that only read. The component is null if the world has not met the type. */
static cvy_result enter_to_consult(cvy_world *world, const cvy_type *type, cvy_component **component,
                                   const char *call)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, call);
    result = result ? result : cvy_component_consult(&world->store.types, type, component);
    return result ? result : cvy_type_check_local(&world->store.context, type);
}

const void *cvy_get_resource_type(cvy_world *world, const cvy_type *type)
{
    cvy_component *component = NULL;
    return enter_to_consult(world, type, &component, "cvy_get_resource") || !component
               ? NULL
               : cvy_resource_get(&world->store, component);
}

bool cvy_resource_is_bound_type(cvy_world *world, const cvy_type *type)
{
    cvy_component *component = NULL;
    const cvy_resource *resource =
        enter_to_consult(world, type, &component, "cvy_resource_is_bound") || !component
            ? NULL
            : cvy_type_record_find(cvy_state_of(&world->store, &cvy_resources_kind)->data, component);
    return resource && resource->is_bound;
}

void *cvy_modify_resource_type(cvy_world *world, const cvy_type *type)
{
    cvy_component *component = NULL;
    return enter_with_type(world, type, &component, "cvy_modify_resource")
               ? NULL
               : cvy_resource_get(&world->store, component);
}

cvy_result cvy_world_send_type(cvy_world *world, const cvy_type *type, const void *events, size_t count)
{
    cvy_events *log = NULL;
    cvy_result result = enter_with_log(world, type, &log, "cvy_world_send");
    if (result || !count) {
        return result;
    }
    if (!events || count > UINT32_MAX) {
        return cvy_fail(&world->store.context, events ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                        "the events of %s to send are null, or more than UINT32_MAX", type->name);
    }
    /* They may be ones that the host has just received, which growing the log moves. */
    size_t offset = (uintptr_t)events - (uintptr_t)log->items;
    bool in_log = offset < log->count * type->size;
    if (!cvy_events_reserve(&world->store, log, count)) {
        return cvy_fail(&world->store.context, CVY_ERROR_MEMORY, "out of memory while sending %s",
                        type->name);
    }
    memcpy(log->items + log->count * type->size, in_log ? log->items + offset : events, count * type->size);
    log->count += count;
    const cvy_schedule *schedule = &world->schedule;
    result = log->echo ? cvy_echo_follow(&world->store, log,
                                         schedule->step.program ? schedule->moment.tick : schedule->frame)
                       : CVY_OK;
    log->count -= result ? count : 0;
    return result;
}

const void *cvy_world_receive_type(cvy_world *world, const cvy_type *type, size_t *count)
{
    cvy_events *log = NULL;
    const void *events = NULL;
    size_t found = 0;
    if (!enter_with_log(world, type, &log, "cvy_world_receive")) {
        events = cvy_events_since(log, log->host_cursor, &found);
        log->host_cursor = cvy_events_end(log);
        log->host_reads = true;
    }
    if (count) {
        *count = found;
    }
    return events;
}

const cvy_list *cvy_world_collected_type(cvy_world *world, const cvy_type *type)
{
    static const cvy_list empty;
    cvy_component *component = NULL;
    if (enter_to_consult(world, type, &component, "cvy_world_collected") ||
        cvy_type_check_channel(&world->store.context, type)) {
        return NULL;
    }
    const cvy_list_record *record =
        component ? cvy_type_record_find(cvy_list_records(&world->store), component) : NULL;
    return record ? &record->list : &empty;
}

cvy_blob cvy_blob_acquire(cvy_world *world, const void *bytes, size_t size)
{
    cvy_blob blob = 0;
    if (cvy_world_enter(world, CVY_NEED_VALUES, __func__)) {
        return 0;
    }
    if (size && !bytes) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "the bytes of a blob are null");
    } else {
        cvy_blobs_add(&world->store, bytes, size, &blob);
    }
    return blob;
}

cvy_result cvy_blob_release(cvy_world *world, cvy_blob blob)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, __func__);
    if (result) {
        return result;
    }
    cvy_blob_record *record = cvy_map_find(cvy_blobs_of(&world->store), blob);
    if (!record) {
        return cvy_fail(&world->store.context, CVY_ERROR_STALE,
                        "blob %016llx is null or was already released", (unsigned long long)blob);
    }
    record->references--;
    cvy_blobs_collect(&world->store, record);
    return CVY_OK;
}

const void *cvy_blob_get(cvy_world *world, cvy_blob blob, size_t *size)
{
    const cvy_blob_record *record = cvy_world_enter(world, CVY_NEED_STRUCTURE, __func__)
                                        ? NULL
                                        : cvy_map_find(cvy_blobs_of(&world->store), blob);
    if (size) {
        *size = record ? record->size : 0;
    }
    return record ? record->bytes : NULL;
}
