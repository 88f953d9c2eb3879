/* The log of each type's events. Events are numbered from the world's start, and each reader has a cursor:
 * the number of the first event that it has not seen. A log keeps the events that some reader has not seen.
 */
#ifndef COVEY_FEATURES_EVENTS_H
#define COVEY_FEATURES_EVENTS_H

#include "state/type_records.h"

/* A type's record: see state/type_records.h. */
typedef struct cvy_events {
    const cvy_component *component;
    char *items;
    size_t count, capacity;
    uint64_t first;    /* the number of items[0] */
    uint64_t resolved; /* events below this have had their pending entities rewritten */
    uint64_t recent;   /* the end of the log when the last step ended: a new system starts here */
    uint64_t host_cursor;
    bool host_reads;                /* until the host has read once, each step moves its cursor to the end */
    CVY_VECTOR(uint64_t *) cursors; /* of systems */
    struct cvy_echo *echo;          /* null until a local system receives these events */
} cvy_events;

static inline uint64_t cvy_events_end(const cvy_events *events)
{
    return events->first + events->count;
}

extern const cvy_state_kind cvy_events_kind;

/* Every cvy_events of the store. */
static inline cvy_type_records *cvy_event_logs(const cvy_store *store)
{
    return cvy_state_of(store, &cvy_events_kind)->data;
}

/* Finds or makes the type's log. Reports failure, or a type that cannot be an event. */
cvy_result cvy_events_keep(cvy_store *store, const cvy_component *component, cvy_events **out);

/* Makes room for `extra` more events. False if memory runs out. */
bool cvy_events_reserve(cvy_store *store, cvy_events *events, size_t extra);

/* The events from `cursor` on; null if there are none. */
const void *cvy_events_since(const cvy_events *events, uint64_t cursor, size_t *count);

/* At the start and end of a step. The start drops the events that every reader has seen. */
void cvy_events_begin_step(cvy_store *store);
void cvy_events_end_step(cvy_store *store);

void cvy_events_remove_cursor(cvy_events *events, const uint64_t *cursor);

#endif
