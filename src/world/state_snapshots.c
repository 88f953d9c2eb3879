/* The host's calls on snapshots. */
#include "world/world.h"

cvy_snapshot *cvy_snapshot_create(cvy_world *world)
{
    return cvy_world_enter(world, CVY_NEED_VALUES, __func__)
               ? NULL
               : cvy_snapshots_create(&world->snapshots, &world->store);
}

cvy_result cvy_snapshot_destroy(cvy_world *world, cvy_snapshot *snapshot)
{
    cvy_result result = snapshot ? cvy_world_enter(world, CVY_NEED_VALUES, __func__) : CVY_OK;
    return result || !snapshot ? result : cvy_snapshots_destroy(&world->snapshots, &world->store, snapshot);
}

cvy_result cvy_snapshot_take(cvy_world *world, cvy_snapshot *snapshot)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    return result ? result : cvy_snapshots_take(&world->snapshots, &world->schedule, snapshot);
}

cvy_result cvy_snapshot_restore(cvy_world *world, cvy_snapshot *snapshot)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    return result ? result : cvy_snapshots_restore(&world->snapshots, &world->schedule, snapshot);
}
