/* A list of copies into or out of a store, made all or none. Listing one does whatever can fail, and
 * leaves every value as it was; running the list cannot fail. */
#ifndef COVEY_STATE_TRANSFER_H
#define COVEY_STATE_TRANSFER_H

#include "tables/store.h"

/* Replaces the `held` values at `to` with copies of the `count` values at `from`. `to` has room for those. */
typedef struct cvy_transfer {
    char *to;
    const char *from;
    size_t size, count, held;
    const cvy_component *owner; /* their type if it has hooks or is a buffer, and otherwise null */
    size_t start;               /* the bytes of all earlier transfers */
} cvy_transfer;

typedef struct cvy_transfers {
    CVY_VECTOR(cvy_transfer) list;
    size_t bytes;
    size_t most; /* how long the list could be by now, had everything changed */
} cvy_transfers;

/* Makes room for `count` more transfers. Callers give their worst case, so that the pattern of changes never
 * costs an allocation. Reports failure. */
cvy_result cvy_transfers_expect(cvy_store *store, cvy_transfers *transfers, size_t count);

/* Reports failure, after which the list must be cancelled. */
cvy_result cvy_transfers_add(cvy_store *store, cvy_transfers *transfers, cvy_transfer transfer);

/* These leave the list empty. */
void cvy_transfers_run(cvy_store *store, cvy_transfers *transfers);
void cvy_transfers_cancel(cvy_store *store, cvy_transfers *transfers);

#endif
