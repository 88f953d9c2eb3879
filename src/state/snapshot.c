/* Makes, takes, restores and frees snapshots. */
#include "state/snapshot.h"

#include "state/image.h"
#include "state/progress.h"

#include <string.h>

struct cvy_snapshot {
    cvy_image image;
    cvy_progress progress;
};

static cvy_result find_snapshot(const cvy_snapshots *snapshots, cvy_store *store,
                                const cvy_snapshot *snapshot, const char *action, size_t *place)
{
    for (*place = snapshots->made.count; (*place)-- > 0;) {
        if (snapshots->made.items[*place] == snapshot) {
            return CVY_OK;
        }
    }
    cvy_result code = snapshot ? CVY_ERROR_STALE : CVY_ERROR_ARGUMENT;
    cvy_fail(&store->context, code, "cannot %s a snapshot that %s", action,
             snapshot ? "was destroyed, or belongs to another world" : "is null");
    return code;
}

cvy_snapshot *cvy_snapshots_create(cvy_snapshots *snapshots, cvy_store *store)
{
    cvy_snapshot *snapshot = CVY_NEW(&store->context.allocator, cvy_snapshot);
    if (!snapshot || !CVY_PUSH(&store->context.allocator, &snapshots->made, snapshot)) {
        CVY_DELETE(&store->context.allocator, cvy_snapshot, snapshot);
        cvy_fail_memory(&store->context, "making a snapshot");
        return NULL;
    }
    return snapshot;
}

static void delete_snapshot(cvy_store *store, cvy_snapshot *snapshot)
{
    cvy_image_release(store, &snapshot->image);
    cvy_progress_release(&snapshot->progress, &store->context.allocator);
    CVY_DELETE(&store->context.allocator, cvy_snapshot, snapshot);
}

cvy_result cvy_snapshots_destroy(cvy_snapshots *snapshots, cvy_store *store, cvy_snapshot *snapshot)
{
    size_t place = 0;
    cvy_result result = find_snapshot(snapshots, store, snapshot, "destroy", &place);
    if (!result) {
        memmove(snapshots->made.items + place, snapshots->made.items + place + 1,
                (--snapshots->made.count - place) * sizeof(cvy_snapshot *));
        delete_snapshot(store, snapshot);
    }
    return result;
}

cvy_result cvy_snapshots_take(cvy_snapshots *snapshots, cvy_schedule *schedule, cvy_snapshot *snapshot)
{
    size_t place = 0;
    cvy_result result = find_snapshot(snapshots, schedule->store, snapshot, "take", &place);
    if (result) {
        return result;
    }
    if (schedule->queue->waiting.first) {
        return cvy_fail(
            &schedule->store->context, CVY_ERROR_BUSY,
            "cannot take a snapshot while commands await a sync point: call cvy_world_sync first");
    }
    const cvy_mirror mirror = {schedule->store, &snapshot->image, &snapshots->transfers, false};
    result = cvy_progress_reserve(&snapshot->progress, schedule);
    result = result ? result : cvy_mirror_plan(&mirror);
    if (!result) {
        cvy_mirror_commit(&mirror);
        cvy_progress_take(&snapshot->progress, schedule);
    }
    return result;
}

cvy_result cvy_snapshots_restore(cvy_snapshots *snapshots, cvy_schedule *schedule, cvy_snapshot *snapshot)
{
    size_t place = 0;
    cvy_result result = find_snapshot(snapshots, schedule->store, snapshot, "restore", &place);
    if (result) {
        return result;
    }
    if (!snapshot->image.epoch) {
        return cvy_fail(&schedule->store->context, CVY_ERROR_ARGUMENT,
                        "cannot restore a snapshot that was never taken");
    }
    const cvy_mirror mirror = {schedule->store, &snapshot->image, &snapshots->transfers, true};
    result = cvy_mirror_plan(&mirror);
    if (!result) {
        cvy_queue_discard(schedule->queue);
        cvy_mirror_commit(&mirror);
        cvy_progress_restore(&snapshot->progress, schedule);
    }
    return result;
}

void cvy_snapshots_release(cvy_snapshots *snapshots, cvy_store *store)
{
    for (size_t i = 0; i < snapshots->made.count; i++) {
        delete_snapshot(store, snapshots->made.items[i]);
    }
    CVY_FREE(&store->context.allocator, &snapshots->made);
    CVY_FREE(&store->context.allocator, &snapshots->transfers.list);
}
