/* Checks a world's invariants, in linear time and with no allocation. A check trusts the memory that the
 * library set up, but nothing that is kept in it, so it can judge what a file put there. It may rely on the
 * checks of the kinds before it. */
#ifndef COVEY_STATE_VALIDATE_H
#define COVEY_STATE_VALIDATE_H

#include "state/kind.h"

/* The first invariant that is broken, as a phrase. */
typedef struct cvy_flaw {
    char text[512];
} cvy_flaw;

/* These two describe the flaw, and return false. */
CVY_PRINTF(2) bool cvy_flaw_found(cvy_flaw *flaw, const char *format, ...);
bool cvy_flaw_of_entity(cvy_flaw *flaw, cvy_entity entity, const char *fault);

bool cvy_buffer_is_sound(const cvy_type *type, const void *value);

static inline bool cvy_epoch_is_sound(const cvy_store *store, const _Atomic uint64_t *epoch)
{
    return atomic_load_explicit(epoch, memory_order_relaxed) <= store->epoch;
}

/* Reports nothing. It writes to the records of dead entities while it runs, and leaves them as they were. */
bool cvy_states_are_sound(const cvy_store *store, cvy_flaw *flaw);

#endif
