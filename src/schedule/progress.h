/* The kinds of state whose owner is a cvy_schedule. */
#ifndef COVEY_SCHEDULE_PROGRESS_H
#define COVEY_SCHEDULE_PROGRESS_H

#include "state/kind.h"

/* The world's version, its frame, and how many commands it has skipped. */
extern const cvy_state_kind cvy_counters_kind;

/* How far each system and group has got. The systems themselves are code, and no part of the state. */
extern const cvy_state_kind cvy_systems_kind;

#endif
