/* Declares a system again in place: for new terms, or for the same terms when their types have changed. */
#ifndef COVEY_SCHEDULE_REDECLARE_H
#define COVEY_SCHEDULE_REDECLARE_H

#include "schedule/schedule.h"

/* Gives the system the descriptor's terms, queries, needs, grain, `pinned` and `scatter`. It keeps its place
 * in each event log and the reactions that it has yet to read, where it still has a term for them. It takes
 * no hooks. Reports failure, which leaves the system as it was. */
cvy_result cvy_system_redeclare(cvy_system_record *system, const cvy_system_desc *desc);

/* The `retype` of the systems' kind of state. */
cvy_result cvy_systems_retype(cvy_state *state, void *copy, struct cvy_retyping *retyping);

#endif
