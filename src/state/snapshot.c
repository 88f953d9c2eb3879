/* Makes, takes, restores and frees snapshots. */
#include "state/snapshot.h"

#include <string.h>

struct cvy_snapshot {
    uint64_t epoch;                               /* of its last take or restore; zero until it is taken */
    _Alignas(CVY_VECTOR_ALIGNMENT) char copies[]; /* each kind's, at its copy_offset */
};

static size_t snapshot_size(const cvy_store *store)
{
    return sizeof(cvy_snapshot) + cvy_states_copy_size(store);
}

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
    cvy_snapshot *snapshot =
        cvy_allocate_zeroed(&store->context.allocator, snapshot_size(store), _Alignof(cvy_snapshot));
    if (!snapshot || !CVY_PUSH(&store->context.allocator, &snapshots->made, snapshot)) {
        cvy_release(&store->context.allocator, snapshot, snapshot_size(store), _Alignof(cvy_snapshot));
        cvy_fail_memory(&store->context, "making a snapshot");
        return NULL;
    }
    return snapshot;
}

static void delete_snapshot(cvy_store *store, cvy_snapshot *snapshot)
{
    CVY_EACH_STATE (state, store) {
        if (state->kind->release_copy) {
            state->kind->release_copy(state, snapshot->copies + state->copy_offset);
        }
    }
    cvy_release(&store->context.allocator, snapshot, snapshot_size(store), _Alignof(cvy_snapshot));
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

void cvy_snapshots_release(cvy_snapshots *snapshots, cvy_store *store)
{
    for (size_t i = 0; i < snapshots->made.count; i++) {
        delete_snapshot(store, snapshots->made.items[i]);
    }
    CVY_FREE(&store->context.allocator, &snapshots->made);
    CVY_FREE(&store->context.allocator, &snapshots->transfers.list);
}

cvy_result cvy_mirror_open(cvy_mirror *mirror, cvy_snapshots *snapshots)
{
    size_t place = 0;
    cvy_result result = find_snapshot(snapshots, mirror->store, mirror->snapshot,
                                      mirror->restoring ? "restore" : "take", &place);
    if (result) {
        return result;
    }
    mirror->transfers = &snapshots->transfers;
    mirror->since = mirror->snapshot->epoch;
    return mirror->restoring && !mirror->since ? cvy_fail(&mirror->store->context, CVY_ERROR_ARGUMENT,
                                                          "cannot restore a snapshot that was never taken")
                                               : CVY_OK;
}

cvy_result cvy_mirror_plan(const cvy_mirror *mirror)
{
    CVY_ASSERT(!mirror->transfers->list.count && mirror->since < mirror->store->epoch);
    CVY_EACH_STATE (state, mirror->store) {
        void *copy = mirror->snapshot->copies + state->copy_offset;
        cvy_result result = state->kind->plan_copy ? state->kind->plan_copy(state, copy, mirror) : CVY_OK;
        if (result) {
            cvy_transfers_cancel(mirror->store, mirror->transfers);
            return result;
        }
    }
    return CVY_OK;
}

void cvy_mirror_commit(const cvy_mirror *mirror)
{
    cvy_transfers_run(mirror->store, mirror->transfers);
    CVY_EACH_STATE (state, mirror->store) {
        if (state->kind->commit_copy) {
            state->kind->commit_copy(state, mirror->snapshot->copies + state->copy_offset, mirror);
        }
    }
    mirror->snapshot->epoch = mirror->store->epoch++;
}
