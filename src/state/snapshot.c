/* Makes, takes, restores and frees snapshots. */
#include "state/snapshot.h"

#include "change/journal.h"
#include "tables/renumber.h"

struct cvy_snapshot {
    cvy_snapshot *older, *newer;
    uint64_t epoch;                               /* of its last take or restore; zero until it is taken */
    _Alignas(CVY_VECTOR_ALIGNMENT) char copies[]; /* each kind's, at its copy_offset */
};

static size_t snapshot_size(const cvy_store *store)
{
    return sizeof(cvy_snapshot) + cvy_states_copy_size(store);
}

const cvy_snapshot *cvy_snapshot_newer(const cvy_snapshot *snapshot)
{
    return snapshot->newer;
}

void *cvy_snapshot_copy(const cvy_snapshot *snapshot, const cvy_state *state)
{
    return snapshot ? (char *)snapshot->copies + state->copy_offset : NULL;
}

static cvy_result find_snapshot(const cvy_snapshots *snapshots, cvy_store *store,
                                const cvy_snapshot *snapshot, const char *action)
{
    if (cvy_map_find(&snapshots->by_address, (uintptr_t)snapshot)) {
        return CVY_OK;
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
    if (!snapshot || !cvy_map_reserve(&store->context.allocator, &snapshots->by_address, 1)) {
        cvy_release(&store->context.allocator, snapshot, snapshot_size(store), _Alignof(cvy_snapshot));
        cvy_fail_memory(&store->context, "making a snapshot");
        return NULL;
    }
    cvy_map_insert(&snapshots->by_address, (uintptr_t)snapshot, snapshot);
    snapshot->older = snapshots->newest;
    *(snapshot->older ? &snapshot->older->newer : &snapshots->oldest) = snapshot;
    snapshots->newest = snapshot;
    store->snapshot_count++;
    return snapshot;
}

static void delete_snapshot(cvy_snapshots *snapshots, cvy_store *store, cvy_snapshot *snapshot)
{
    cvy_map_remove(&snapshots->by_address, (uintptr_t)snapshot);
    store->snapshot_count--;
    *(snapshot->older ? &snapshot->older->newer : &snapshots->oldest) = snapshot->newer;
    *(snapshot->newer ? &snapshot->newer->older : &snapshots->newest) = snapshot->older;
    CVY_EACH_STATE (state, store) {
        if (state->kind->release_copy) {
            state->kind->release_copy(state, snapshot->copies + state->copy_offset);
        }
    }
    cvy_release(&store->context.allocator, snapshot, snapshot_size(store), _Alignof(cvy_snapshot));
}

cvy_result cvy_snapshots_destroy(cvy_snapshots *snapshots, cvy_store *store, cvy_snapshot *snapshot)
{
    cvy_result result = find_snapshot(snapshots, store, snapshot, "destroy");
    if (!result) {
        delete_snapshot(snapshots, store, snapshot);
    }
    return result;
}

void cvy_snapshots_free_unused_tables(const cvy_snapshots *snapshots, cvy_store *store)
{
    cvy_tables_mark_unused(store);
    for (cvy_snapshot *snapshot = snapshots->oldest; snapshot; snapshot = snapshot->newer) {
        CVY_EACH_STATE (state, store) {
            if (state->kind->hold_tables) {
                state->kind->hold_tables(snapshot->copies + state->copy_offset);
            }
        }
    }
    cvy_tables_renumber(store);
    for (cvy_snapshot *snapshot = snapshots->oldest; snapshot; snapshot = snapshot->newer) {
        CVY_EACH_STATE (state, store) {
            if (state->kind->renumber_tables) {
                state->kind->renumber_tables(state, snapshot->copies + state->copy_offset);
            }
        }
    }
    cvy_tables_free_unused(store);
    cvy_journal_replaced(store);
}

void cvy_snapshots_trim(cvy_snapshots *snapshots, cvy_store *store)
{
    for (cvy_snapshot *snapshot = snapshots->oldest; snapshot; snapshot = snapshot->newer) {
        CVY_EACH_STATE (state, store) {
            if (state->kind->trim_copy) {
                state->kind->trim_copy(state, snapshot->copies + state->copy_offset);
            }
        }
    }
    cvy_map_shrink(&store->context.allocator, &snapshots->by_address);
    CVY_FREE(&store->context.allocator, &snapshots->transfers.list);
}

void cvy_snapshots_release(cvy_snapshots *snapshots, cvy_store *store)
{
    while (snapshots->oldest) {
        delete_snapshot(snapshots, store, snapshots->oldest);
    }
    cvy_snapshots_trim(snapshots, store);
}

cvy_result cvy_partial_copy_finish(cvy_partial_copy *partial)
{
    const size_t begin = partial->begin;
    const size_t end = partial->end;
    partial->begin = end;
    if (begin == end || partial->result) {
        return partial->result;
    }
    cvy_transfer transfer = partial->whole;
    transfer.count = CVY_MIN(end, transfer.count) - CVY_MIN(begin, transfer.count);
    transfer.held = CVY_MIN(end, transfer.held) - CVY_MIN(begin, transfer.held);
    transfer.to += begin * transfer.size;
    transfer.from = transfer.count ? transfer.from + begin * transfer.size : NULL;
    partial->result = cvy_transfers_add(partial->mirror->store, partial->mirror->transfers, transfer);
    return partial->result;
}

cvy_result cvy_mirror_open(cvy_mirror *mirror, cvy_snapshots *snapshots)
{
    cvy_result result =
        find_snapshot(snapshots, mirror->store, mirror->snapshot, mirror->restoring ? "restore" : "take");
    if (result) {
        return result;
    }
    mirror->transfers = &snapshots->transfers;
    mirror->since = mirror->snapshot->epoch;
    return mirror->restoring && !mirror->since
               ? cvy_fail(
                     &mirror->store->context, CVY_ERROR_ARGUMENT,
                     "cannot restore a snapshot that was never taken, or whose last take failed in a hook")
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

cvy_result cvy_mirror_commit(const cvy_mirror *mirror)
{
    const unsigned raised = cvy_failures_raised(&mirror->store->context.failures);
    if (mirror->restoring) {
        cvy_states_before_replacing(mirror->store, mirror->since);
    }
    cvy_transfers_run(mirror->store, mirror->transfers);
    CVY_EACH_STATE (state, mirror->store) {
        if (state->kind->commit_copy) {
            state->kind->commit_copy(state, mirror->snapshot->copies + state->copy_offset, mirror);
        }
    }
    /* After a hook has failed, the two sides are not equal, so the next copy must not skip what this one
     * made. */
    const bool is_whole = cvy_failures_raised(&mirror->store->context.failures) == raised;
    mirror->snapshot->epoch = is_whole ? mirror->store->epoch : mirror->restoring ? mirror->since : 0;
    mirror->store->epoch++;
    return is_whole ? CVY_OK : CVY_ERROR_CALLBACK;
}
