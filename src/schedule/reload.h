/* What a world must do about types when a system's code is replaced. */
#ifndef COVEY_SCHEDULE_RELOAD_H
#define COVEY_SCHEDULE_RELOAD_H

#include "schedule/schedule.h"

/* Notes the hooks that the descriptors in a system's terms have. False if memory runs out. */
bool cvy_reload_note_hooks(cvy_system_record *system, const cvy_terms *terms);

/* Checks the descriptors in the terms of a system's new code, which it has declared already, or
 * are null. Takes their hooks where those are due. Reports failure, which changes nothing. */
cvy_result cvy_reload_types(cvy_system_record *system, const cvy_terms *terms);

/* Forgets all that the store knows by a descriptor's address. */
void cvy_reload_forget(cvy_store *store);

#endif
