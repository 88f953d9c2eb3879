/* The host's calls on watches. */
#include "world/world.h"

#include "inspect/watcher.h"

cvy_watch cvy_watch_start_sized(cvy_world *world, const cvy_watch_desc *given, size_t desc_size)
{
    const char *call = "cvy_watch_start";
    cvy_watch_desc desc;
    if (cvy_world_enter(world, CVY_NEED_IDLE, call) ||
        cvy_world_read_desc(world, &desc, sizeof desc, given, desc_size, call)) {
        return 0;
    }
    desc.capacity = desc.capacity ? desc.capacity : 256;
    desc.value_size = desc.value_size ? desc.value_size : 256;
    return cvy_watcher_start(&world->schedule, &desc);
}

const cvy_watch_change *cvy_watch_next(cvy_world *world, cvy_watch watch)
{
    return cvy_world_enter(world, CVY_NEED_IDLE, __func__) ? NULL : cvy_watcher_next(&world->schedule, watch);
}

cvy_result cvy_watch_stop(cvy_world *world, cvy_watch watch)
{
    const cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    return result ? result : cvy_watcher_stop(&world->schedule, watch);
}
