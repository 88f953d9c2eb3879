/* The log of one type's events. Events are numbered from the world's start, and each reader has a cursor: the
 * number of the first event that it has not seen. The log keeps whatever some reader has not. */
#ifndef COVEY_FEATURES_EVENTS_H
#define COVEY_FEATURES_EVENTS_H

#include "base/array.h"

struct cvy_store;
struct cvy_component;

typedef struct cvy_events {
    char *items;
    size_t count, capacity;
    uint64_t first;    /* the number of items[0] */
    uint64_t resolved; /* events below this have had their pending entities rewritten */
    uint64_t recent;   /* the end of the log when the last step ended: a new system starts here */
    uint64_t host_cursor;
    bool host_reads;                /* until it does, each step moves its cursor to the end */
    CVY_VECTOR(uint64_t *) cursors; /* of systems */
} cvy_events;

static inline uint64_t cvy_events_end(const cvy_events *events)
{
    return events->first + events->count;
}

/* Makes room for `extra` more. */
bool cvy_events_reserve(struct cvy_store *store, struct cvy_component *component, size_t extra);

/* The events from `cursor` on; null if there are none. */
const void *cvy_events_since(const struct cvy_component *component, uint64_t cursor, size_t *count);

/* At the start and end of a step. The start drops the events that every reader has seen. */
void cvy_events_begin_step(struct cvy_store *store);
void cvy_events_end_step(struct cvy_store *store);

void cvy_events_remove_cursor(cvy_events *events, const uint64_t *cursor);
void cvy_events_free_items(struct cvy_store *store, struct cvy_component *component);

#endif
