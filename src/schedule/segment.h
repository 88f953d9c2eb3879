/* Runs one segment's graph: on the calling thread if it is small, and otherwise on the pool. */
#ifndef COVEY_SCHEDULE_SEGMENT_H
#define COVEY_SCHEDULE_SEGMENT_H

#include "schedule/node.h"

/* Which thread holds the step. That limits what it may run. */
typedef enum cvy_holder {
    CVY_HELD_BY_DRIVER,  /* in a step, wait or poll: it may run anything */
    CVY_HELD_BY_STARTER, /* in cvy_world_start: it must return soon, so it runs no system */
    CVY_HELD_BY_WORKER,  /* it may run nothing that is pinned to the stepping thread */
} cvy_holder;

/* Runs a segment whose systems know their versions and whether they run. Returns true if it is over;
 * otherwise the thread that ends it calls cvy_step_resume. Either way, cvy_segment_gather comes next. */
bool cvy_segment_run(cvy_schedule *schedule, cvy_segment *segment, cvy_slot *slot, cvy_holder holder);

/* Runs the pinned node that was handed to the driver. */
void cvy_segment_run_pinned(cvy_schedule *schedule, cvy_node *node, cvy_slot *slot);

/* Queues the commands of the segment's systems for the next sync point, in schedule order. */
void cvy_segment_gather(cvy_schedule *schedule, cvy_segment *segment);

/* step.c. Goes on with the step after the pool has finished a segment. */
void cvy_step_resume(cvy_schedule *schedule, cvy_slot *slot);

#endif
