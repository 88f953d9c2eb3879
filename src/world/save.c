/* The entry points of covey/save.h. */
#include "state/save/archive.h"
#include "world/world.h"

/* A save would lose waiting commands, and after a load they would reach the wrong entities. `missing` names
 * an argument that is null but must not be. */
static cvy_result enter_for_archive(cvy_world *world, const char *missing, const char *call)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, call);
    if (!result && missing) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s was given %s", call, missing);
    }
    if (!result && world->queue.waiting.first) {
        return cvy_fail(&world->store.context, CVY_ERROR_BUSY,
                        "%s cannot be called while commands wait for a sync point: call cvy_world_sync first",
                        call);
    }
    return result;
}

static const char *missing_path(const char *path)
{
    return path && *path ? NULL : "a null or empty path";
}

static const char *missing_bytes(const void *bytes, size_t size)
{
    return bytes || !size ? NULL : "a size, but null bytes";
}

cvy_result cvy_world_save(cvy_world *world, const char *path)
{
    cvy_result result = enter_for_archive(world, missing_path(path), __func__);
    if (!result) {
        const cvy_reading reading = cvy_reading_begin(world, 0);
        result = cvy_archive_save(&world->store, path);
        cvy_reading_end(reading);
    }
    return result;
}

size_t cvy_world_save_memory(cvy_world *world, void *bytes, size_t capacity)
{
    if (enter_for_archive(world, missing_bytes(bytes, capacity), __func__)) {
        return 0;
    }
    const cvy_reading reading = cvy_reading_begin(world, 0);
    const size_t size = cvy_archive_save_memory(&world->store, bytes, capacity);
    cvy_reading_end(reading);
    return size;
}

cvy_result cvy_world_load(cvy_world *world, const char *path, const cvy_types *types)
{
    cvy_result result = enter_for_archive(world, missing_path(path), __func__);
    return result ? result : cvy_archive_load(&world->store, path, NULL, 0, types);
}

cvy_result cvy_world_load_memory(cvy_world *world, const void *bytes, size_t size, const cvy_types *types)
{
    cvy_result result = enter_for_archive(world, missing_bytes(bytes, size), __func__);
    return result ? result : cvy_archive_load(&world->store, NULL, bytes, size, types);
}
