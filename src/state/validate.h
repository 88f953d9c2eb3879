/* Checks a store's invariants, in linear time and with no allocation. It trusts the memory that the storage
 * layer set up, and nothing that is kept in it, so it can judge what a file put there. */
#ifndef COVEY_STATE_VALIDATE_H
#define COVEY_STATE_VALIDATE_H

#include "tables/store.h"

/* The first invariant that is broken, as a phrase. */
typedef struct cvy_flaw {
    char text[512];
} cvy_flaw;

/* Describes the flaw, and returns false. */
CVY_PRINTF(2) bool cvy_flaw_found(cvy_flaw *flaw, const char *format, ...);

/* Reports nothing. It stamps dead records while it runs, and leaves them as they were. */
bool cvy_store_is_sound(cvy_store *store, cvy_flaw *flaw);

struct cvy_schedule;

/* The same for what is built on a sound store: queries, systems and the queue. */
bool cvy_schedule_is_sound(const struct cvy_schedule *schedule, cvy_flaw *flaw);

#endif
