/* Finds the earlier systems that each new one must wait for, in time near-linear in their terms.
 *
 * For each thing touched it keeps the readers and writers that a later system could still need an edge from.
 * A new writer retires one of them only if whatever can meet that one can meet the writer too; keeping just
 * the last writer would lose the edge behind a disjoint one. */
#ifndef COVEY_SCHEDULE_CONFLICTS_H
#define COVEY_SCHEDULE_CONFLICTS_H

#include "schedule/system.h"

typedef struct cvy_toucher {
    const cvy_touch *touch;
    uint32_t node;
    uint32_t next;  /* counted from one */
    bool meets_all; /* it stands in for touchers that it does not cover */
} cvy_toucher;

typedef struct cvy_touchers {
    uint64_t round; /* the rest holds while this is the tracker's */
    uint32_t readers, writers;
    uint32_t writes; /* since one of them retired all others */
} cvy_touchers;

typedef struct cvy_conflicts {
    uint64_t round;
    CVY_VECTOR(cvy_touchers) things; /* by component id and space */
    CVY_VECTOR(cvy_toucher) touchers;
    /* By component id: whether any system requires it, and whether any excludes it. Only a type with both can
     * keep two queries apart. Types beyond the count are taken to have both. */
    CVY_VECTOR(uint8_t) uses;
} cvy_conflicts;

/* `own_rows`: each row of the later system needs only the same row of the earlier. False to stop. */
typedef bool (*cvy_edge_fn)(void *context, uint32_t from, const cvy_touch *cause, bool own_rows);

/* Reports the system's edges, and then remembers it as `node`. False if memory runs out or `edge` says so;
 * the tracker must then be cleared. */
bool cvy_conflicts_add(cvy_conflicts *conflicts, const cvy_store *store, const cvy_system_record *system,
                       uint32_t node, cvy_edge_fn edge, void *context);

/* Notes what a system requires and excludes. Call it for all systems before adding any, or for none. */
bool cvy_conflicts_survey(cvy_conflicts *conflicts, const cvy_store *store, const cvy_system_record *system);

void cvy_conflicts_clear(cvy_conflicts *conflicts);
void cvy_conflicts_free(cvy_conflicts *conflicts, const cvy_allocator *allocator);

/* True if the two are of one thing, one writes it, and their queries can meet. */
bool cvy_touches_conflict(const cvy_touch *a, const cvy_touch *b);

#endif
