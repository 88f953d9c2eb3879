/* A world's snapshots. A snapshot holds a copy of each kind of state in that kind's own structures, so one
 * routine copies in either direction.
 *
 * A take or a restore leaves the two sides equal, notes the store's epoch in the snapshot, and begins a new
 * epoch. From then on, only what is stamped with a later epoch can differ. Versions cannot tell this, since a
 * restore rewinds them and a replay repeats them. A restore stamps what it writes, so to every other snapshot
 * it is a write like any other. */
#ifndef COVEY_STATE_SNAPSHOT_H
#define COVEY_STATE_SNAPSHOT_H

#include "state/kind.h"
#include "state/transfer.h"

#include <covey/state.h>

/* Zeroed, it has none. A user's pointer is followed only once it has been found here. */
typedef struct cvy_snapshots {
    cvy_map by_address;
    cvy_snapshot *oldest, *newest; /* a list in order of creation, which hooks show */
    cvy_transfers transfers;       /* working memory */
} cvy_snapshots;

/* One take or restore. */
typedef struct cvy_mirror {
    cvy_store *store;
    cvy_snapshot *snapshot;
    cvy_transfers *transfers; /* plans add to them, and they all run before the first kind commits */
    uint64_t since;           /* the last epoch in which the two sides were equal; zero if they never were */
    bool restoring;           /* from the snapshot to the store */
} cvy_mirror;

/* Of a live object and its copy, the one that is written and the one that is read. */
static inline void *cvy_mirror_to(const cvy_mirror *mirror, void *live, void *copy)
{
    return mirror->restoring ? live : copy;
}

static inline void *cvy_mirror_from(const cvy_mirror *mirror, void *live, void *copy)
{
    return mirror->restoring ? copy : live;
}

/* Plans a copy of plain bytes. Reports failure. */
static inline cvy_result cvy_mirror_add_bytes(const cvy_mirror *mirror, void *to, const void *from,
                                              size_t size)
{
    const cvy_transfer bytes = {.to = to, .from = from, .size = 1, .count = size};
    cvy_result result = cvy_transfers_expect(mirror->store, mirror->transfers, 1);
    return result ? result : cvy_transfers_add(mirror->store, mirror->transfers, bytes);
}

/* Plans the copy of parts of one array, and joins those that touch into one transfer. */
typedef struct cvy_partial_copy {
    const cvy_mirror *mirror;
    cvy_transfer whole; /* what copying all of the array would be */
    size_t begin, end;  /* the items that are not listed yet */
    cvy_result result;
} cvy_partial_copy;

/* Lists what is left, and returns the first failure, which was reported. */
cvy_result cvy_partial_copy_finish(cvy_partial_copy *partial);

/* Strips are added in order, and do not overlap. The caller has expected their transfers. */
static inline void cvy_partial_copy_add(cvy_partial_copy *partial, size_t begin, size_t end)
{
    if (begin != partial->end) {
        cvy_partial_copy_finish(partial);
        partial->begin = begin;
    }
    partial->end = end;
}

/* Their namesakes in covey/state.h, while nothing else uses the world. */
cvy_snapshot *cvy_snapshots_create(cvy_snapshots *snapshots, cvy_store *store);
cvy_result cvy_snapshots_destroy(cvy_snapshots *snapshots, cvy_store *store, cvy_snapshot *snapshot);

/* The next in order of creation, or null. */
const cvy_snapshot *cvy_snapshot_newer(const cvy_snapshot *snapshot);

/* A snapshot's copy of one kind of state; null if the snapshot is. */
void *cvy_snapshot_copy(const cvy_snapshot *snapshot, const cvy_state *state);

/* Frees what the snapshots keep beyond what they hold. */
void cvy_snapshots_trim(cvy_snapshots *snapshots, cvy_store *store);

/* Ends a trim. Frees the tables in which neither the store nor any snapshot has rows. */
void cvy_snapshots_free_unused_tables(const cvy_snapshots *snapshots, cvy_store *store);

/* Comes before the store is released. */
void cvy_snapshots_release(cvy_snapshots *snapshots, cvy_store *store);

/* Completes a mirror that has its store, snapshot and direction. Reports a snapshot that it cannot use. */
cvy_result cvy_mirror_open(cvy_mirror *mirror, cvy_snapshots *snapshots);

/* Does whatever can fail. Reports failure, after which both sides hold what they did. Otherwise a commit must
 * follow, and until then the store may only free the ids that it has reserved. */
cvy_result cvy_mirror_plan(const cvy_mirror *mirror);

/* Makes one side equal to the other. It fails only if a hook calls cvy_world_fail, and still goes to its end.
 */
cvy_result cvy_mirror_commit(const cvy_mirror *mirror);

#endif
