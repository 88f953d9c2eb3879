/* Where a system's events, collected items and parts of a reduction go, once they are in replay order. */
#ifndef COVEY_COMMANDS_EMITTER_H
#define COVEY_COMMANDS_EMITTER_H

#include "commands/recordings.h"
#include "features/events.h"
#include "features/lists.h"
#include "features/resources.h"

#include <covey/batch.h>

/* Where one type's data outside entities is. A system finds the members that its terms need when it is
 * declared, and the others are null. */
typedef struct cvy_shared {
    cvy_resource *resource;
    cvy_events *events;
    cvy_list_record *list;
} cvy_shared;

/* One sending, collecting or reducing term. The records of its runs are items, unaligned. Each is labelled
 * with its key or cvy_combine_fn, if it has one. */
typedef struct cvy_emitter {
    uint64_t key;
    cvy_component *component;
    cvy_shared shared;
    uint32_t access;
    bool arranged;                /* this turn has collected in place */
    bool reduced;                 /* this turn has had its first part */
    CVY_VECTOR(cvy_slice) slices; /* working memory */
    CVY_VECTOR(char) part;
} cvy_emitter;

void cvy_emitter_init(cvy_emitter *emitter, cvy_component *component, cvy_shared shared, uint32_t access);

/* At the start of its system's turn: empties the list, or zeroes the total. */
void cvy_emitter_open(cvy_store *store, cvy_emitter *emitter);

/* Takes the emitter's runs out of the chain, and publishes them. `context` is for combining. */
void cvy_emitter_publish(cvy_store *store, cvy_emitter *emitter, cvy_recordings *chain,
                         const struct cvy_system_record *system, void *context);

/* The work of cvy_collect_in_place. Reports failure. */
void *cvy_emitter_arrange(cvy_store *store, cvy_emitter *emitter, const struct cvy_system_record *system,
                          const uint64_t *keys, size_t count, uint32_t *places);

void cvy_emitter_free(cvy_store *store, cvy_emitter *emitter);

#endif
