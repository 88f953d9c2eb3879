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

/* One sending, collecting or reducing term. The records of its recordings are items, unaligned. Each is
 * labelled with its key or cvy_combine_fn, if it has one. */
typedef struct cvy_emitter {
    uint64_t key;
    cvy_component *component;
    cvy_shared shared;
    uint32_t access;
    bool appends; /* its term has CVY_APPEND */
    /* For one that appends, schedule/emptiers.c sets these four. */
    bool finds_unsorted;              /* the system that appends before it leaves its items unsorted */
    bool leaves_unsorted;             /* the next system that appends will sort its keyed items in */
    bool empties;                     /* each update of its system starts the list or total afresh */
    struct cvy_emitter *next_emptied; /* in the list of a group that does that instead */
    bool arranged;                    /* this update has collected in place */
    bool reduced;                     /* this update has had its first part */
    /* This update has asked for its own list, which is whole from then on. Storing it releases the list that
     * was published for that request, and other callbacks' loads acquire it. */
    atomic_bool is_watched;
    size_t held; /* the items in `slices`, which are taken and not yet published */
    CVY_VECTOR(cvy_slice) slices;
    CVY_VECTOR(char) part; /* working memory */
} cvy_emitter;

void cvy_emitter_init(cvy_emitter *emitter, cvy_component *component, cvy_shared shared,
                      const cvy_term *term);

/* Empties the list, or zeroes the total. */
void cvy_emitter_empty(cvy_store *store, const cvy_emitter *emitter);

/* One of these comes at each update of the emitter's system: before it runs, or instead. */
void cvy_emitter_open(cvy_store *store, cvy_emitter *emitter);
void cvy_emitter_skip(cvy_store *store, const cvy_emitter *emitter);

/* Takes the emitter's own out of some recordings, and holds their items behind any that it has. They stay
 * valid until the next sync point. Reports failure. */
void cvy_emitter_take(cvy_store *store, cvy_emitter *emitter, cvy_recordings *recordings);

/* Publishes the items that the emitter holds. `context` is for combining. Reports failure. */
void cvy_emitter_publish(cvy_store *store, cvy_emitter *emitter, const struct cvy_system_record *system,
                         void *context);

/* Sorts the list's unsorted items into it, for an emitter that collects by key. Reports failure. */
void cvy_emitter_complete_list(cvy_store *store, const cvy_emitter *emitter,
                               const struct cvy_system_record *system);

/* The work of cvy_collect_in_place. Reports failure. */
void *cvy_emitter_arrange(cvy_store *store, cvy_emitter *emitter, const struct cvy_system_record *system,
                          const uint64_t *keys, size_t count, uint32_t *places);

void cvy_emitter_free(cvy_store *store, cvy_emitter *emitter);

#endif
