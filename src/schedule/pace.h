/* The two ends of the loop around a group that has a fixed step, or runs every few ticks. */
#ifndef COVEY_SCHEDULE_PACE_H
#define COVEY_SCHEDULE_PACE_H

#include "schedule/schedule.h"

/* Counts the steps that are due. A disabled group gets one, in which its systems are skipped. */
void cvy_loop_begin(cvy_schedule *schedule, cvy_group_record *group);

/* Sets the schedule's moment, and returns the next instruction: the loop's first, or the one after it. */
size_t cvy_loop_next(cvy_schedule *schedule, cvy_group_record *group, size_t begin, size_t end);

#endif
