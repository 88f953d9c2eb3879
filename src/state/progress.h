/* How far a world's systems and queries have got, kept by handle, since they may come and go. */
#ifndef COVEY_STATE_PROGRESS_H
#define COVEY_STATE_PROGRESS_H

#include "schedule/schedule.h"

typedef struct cvy_system_progress {
    cvy_system handle;
    cvy_item_progress progress;
    size_t first_cursor; /* one for each of its grants, which never change */
    bool enabled;
} cvy_system_progress;

typedef struct cvy_query_progress {
    cvy_query handle;
    uint64_t last_version;
} cvy_query_progress;

typedef struct cvy_progress {
    uint64_t frame, skipped;
    CVY_VECTOR(cvy_system_progress) systems;
    CVY_VECTOR(uint64_t) cursors;
    CVY_VECTOR(cvy_query_progress) queries;
} cvy_progress;

/* Makes room for cvy_progress_take. Reports failure. */
cvy_result cvy_progress_reserve(cvy_progress *progress, const cvy_schedule *schedule);
void cvy_progress_take(cvy_progress *progress, const cvy_schedule *schedule);

/* Follows the store's restore. What was made since the take becomes as if it were made now. */
void cvy_progress_restore(const cvy_progress *progress, cvy_schedule *schedule);

void cvy_progress_release(cvy_progress *progress, const cvy_allocator *allocator);

#endif
