/* A world's snapshots: each an image of its store, and the progress of its schedule. */
#ifndef COVEY_STATE_SNAPSHOT_H
#define COVEY_STATE_SNAPSHOT_H

#include "schedule/schedule.h"
#include "state/transfer.h"

#include <covey/state.h>

/* Zeroed, it has none. A user's pointer is followed only once it has been found here. */
typedef struct cvy_snapshots {
    CVY_VECTOR(cvy_snapshot *) made; /* in order */
    cvy_transfers transfers;         /* working memory */
} cvy_snapshots;

/* Their namesakes in covey/state.h, while nothing else uses the world. */
cvy_snapshot *cvy_snapshots_create(cvy_snapshots *snapshots, cvy_store *store);
cvy_result cvy_snapshots_destroy(cvy_snapshots *snapshots, cvy_store *store, cvy_snapshot *snapshot);
cvy_result cvy_snapshots_take(cvy_snapshots *snapshots, cvy_schedule *schedule, cvy_snapshot *snapshot);
cvy_result cvy_snapshots_restore(cvy_snapshots *snapshots, cvy_schedule *schedule, cvy_snapshot *snapshot);

/* Before the store is released. */
void cvy_snapshots_release(cvy_snapshots *snapshots, cvy_store *store);

#endif
