/* Finds where two stores differ, by comparing terms of their hashes, so that the two cannot disagree. */
#ifndef COVEY_STATE_DIFF_H
#define COVEY_STATE_DIFF_H

#include "tables/store.h"

#include <covey/state.h>

/* cvy_world_diff. `out` is zeroed. */
bool cvy_stores_differ(cvy_store *first, cvy_store *second, cvy_difference *out);

#endif
