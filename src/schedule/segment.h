/* Runs one segment's graph: on the calling thread if it is small, and otherwise on the pool. */
#ifndef COVEY_SCHEDULE_SEGMENT_H
#define COVEY_SCHEDULE_SEGMENT_H

#include "schedule/node.h"

/* Who holds the step, and so what it may do. */
typedef enum cvy_holder {
    CVY_HELD_BY_DRIVER,  /* in a step, wait or poll: anything */
    CVY_HELD_BY_STARTER, /* in cvy_world_start: hooks, but no system's work */
    CVY_HELD_BY_WORKER,  /* nothing that belongs on the stepping thread */
} cvy_holder;

/* Its systems have their versions and know whether they run. True if the segment is over on return; otherwise
 * whoever ends it calls cvy_step_resume. Either way, cvy_segment_gather comes next. */
bool cvy_segment_run(cvy_schedule *schedule, cvy_segment *segment, cvy_slot *slot, cvy_holder holder);

/* Runs the pinned node that was handed to the driver. */
void cvy_segment_run_pinned(cvy_schedule *schedule, cvy_node *node, cvy_slot *slot);

/* Queues its systems' commands, in schedule order. */
void cvy_segment_gather(cvy_schedule *schedule, cvy_segment *segment);

/* step.c */
void cvy_step_resume(cvy_schedule *schedule, cvy_slot *slot);

#endif
