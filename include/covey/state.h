/* A world's state as a whole. */
#ifndef COVEY_STATE_H
#define COVEY_STATE_H

#include <covey/query.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Host. A hash of ids, free ids, row order and values: the same in any process and on any platform. */
CVY_API uint64_t cvy_world_hash(cvy_world *world);

/* Host. Checks every invariant of the world, and reports the first that is broken. */
CVY_API cvy_result cvy_world_validate(cvy_world *world);

#ifdef __cplusplus
}
#endif

#endif
