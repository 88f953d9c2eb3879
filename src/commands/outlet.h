/* Where a system's events, collected items and parts of a reduction go, once they are in replay order. */
#ifndef COVEY_COMMANDS_OUTLET_H
#define COVEY_COMMANDS_OUTLET_H

#include "commands/runs.h"
#include "storage/store.h"

#include <covey/batch.h>

/* One sending, collecting or reducing term. Each record of its runs is a prefix and then an item, unaligned.
 */
typedef struct cvy_outlet {
    uint64_t key;
    cvy_component *component;
    uint32_t access;
    uint32_t prefix;              /* the size of a record's key or cvy_combine_fn, or zero */
    bool reduced;                 /* this turn has had its first part */
    CVY_VECTOR(cvy_slice) slices; /* working memory */
    CVY_VECTOR(char) part;
} cvy_outlet;

void cvy_outlet_init(cvy_outlet *outlet, cvy_component *component, uint32_t access);

/* At the start of its system's turn: empties the list, or zeroes the total. */
void cvy_outlet_open(cvy_store *store, cvy_outlet *outlet);

/* Takes the outlet's runs out of the chain, and publishes them. `context` is for combining. */
void cvy_outlet_publish(cvy_store *store, cvy_outlet *outlet, cvy_chain *chain,
                        const struct cvy_system_record *system, void *context);

void cvy_outlet_free(cvy_store *store, cvy_outlet *outlet);

#endif
