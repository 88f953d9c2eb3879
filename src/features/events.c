/* Grows and trims event logs. */
#include "features/events.h"

#include "tables/store.h"

#include <string.h>

bool cvy_events_reserve(cvy_store *store, cvy_component *component, size_t extra)
{
    cvy_events *events = &component->events;
    size_t size = component->type.size;
    if (extra <= events->capacity - events->count) {
        return true;
    }
    if (extra > SIZE_MAX / 8 / size) {
        return false;
    }
    size_t capacity = CVY_MAX(events->count + extra, 2 * events->capacity);
    char *items = cvy_reallocate(&store->context.allocator, events->items, events->capacity * size,
                                 capacity * size, events->count * size, component->type.alignment);
    if (!items) {
        return false;
    }
    events->items = items;
    events->capacity = capacity;
    return true;
}

const void *cvy_events_since(const cvy_component *component, uint64_t cursor, size_t *count)
{
    const cvy_events *events = &component->events;
    uint64_t end = cvy_events_end(events);
    /* A cursor can lie outside the log after a restore or a load. */
    cursor = CVY_MIN(CVY_MAX(cursor, events->first), end);
    *count = (size_t)(end - cursor);
    return *count ? events->items + (size_t)(cursor - events->first) * component->type.size : NULL;
}

void cvy_events_begin_step(cvy_store *store)
{
    for (cvy_component *component = store->types.channels; component; component = component->next_channel) {
        cvy_events *events = &component->events;
        if (!events->host_reads) {
            events->host_cursor = cvy_events_end(events);
        }
        uint64_t oldest = events->host_cursor;
        for (size_t i = 0; i < events->cursors.count; i++) {
            oldest = CVY_MIN(oldest, *events->cursors.items[i]);
        }
        size_t kept = 0;
        const void *unread = cvy_events_since(component, oldest, &kept);
        if (kept && kept < events->count) {
            memmove(events->items, unread, kept * component->type.size);
        }
        events->first += events->count - kept;
        events->count = kept;
    }
}

void cvy_events_end_step(cvy_store *store)
{
    for (cvy_component *component = store->types.channels; component; component = component->next_channel) {
        component->events.recent = cvy_events_end(&component->events);
    }
}

void cvy_events_remove_cursor(cvy_events *events, const uint64_t *cursor)
{
    for (size_t i = events->cursors.count; i-- > 0;) {
        if (events->cursors.items[i] == cursor) {
            events->cursors.items[i] = events->cursors.items[--events->cursors.count];
            return;
        }
    }
}

void cvy_events_free_items(cvy_store *store, cvy_component *component)
{
    cvy_events *events = &component->events;
    cvy_release(&store->context.allocator, events->items, events->capacity * component->type.size,
                component->type.alignment);
    events->items = NULL;
    events->capacity = 0;
}
