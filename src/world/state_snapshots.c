/* The host's calls on snapshots. */
#include "world/world.h"

#include "features/relations.h"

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

static cvy_result mirror_world(cvy_world *world, cvy_snapshot *snapshot, bool restoring, const char *call)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, call);
    if (result) {
        return result;
    }
    cvy_mirror mirror = {.store = &world->store, .snapshot = snapshot, .restoring = restoring};
    result = cvy_mirror_open(&mirror, &world->snapshots);
    if (!result && !restoring && world->queue.waiting.first) {
        return cvy_fail(
            &world->store.context, CVY_ERROR_BUSY,
            "cannot take a snapshot while commands await a sync point: call cvy_world_sync first");
    }
    result = result ? result : cvy_mirror_plan(&mirror);
    if (result) {
        return result;
    }
    if (restoring) {
        cvy_queue_discard(&world->queue);
    }
    result = cvy_mirror_commit(&mirror);
    /* A local relation may name an entity that was undone, and whose handle the next spawn will get. */
    if (restoring && world->store.types.has_relations) {
        const cvy_result applied = cvy_relations_apply_rules(&world->store, true);
        result = result ? result : applied;
    }
    return result;
}

cvy_result cvy_snapshot_take(cvy_world *world, cvy_snapshot *snapshot)
{
    return mirror_world(world, snapshot, false, __func__);
}

cvy_result cvy_snapshot_restore(cvy_world *world, cvy_snapshot *snapshot)
{
    return mirror_world(world, snapshot, true, __func__);
}
