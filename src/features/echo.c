/* Passes a log's events on to its echo. */
#include "features/echo.h"

#include "state/hash.h"

cvy_result cvy_echo_keep(cvy_store *store, cvy_events *events, uint64_t tick, cvy_events **out)
{
    if (!events->echo && !cvy_type_is_local(&events->component->type)) {
        events->echo = CVY_NEW(&store->context.allocator, cvy_echo);
        if (!events->echo) {
            return cvy_fail_memory(&store->context, "making a local system");
        }
        *events->echo = (cvy_echo){.log.component = events->component, .next = events->recent};
    }
    *out = events->echo ? &events->echo->log : events;
    return events->echo ? cvy_echo_follow(store, events, tick) : CVY_OK;
}

/* The bits of a pending entity may differ in a replay. */
static cvy_entity mask_pending(void *unused, cvy_entity entity)
{
    (void)unused;
    return cvy_entity_is_pending(entity) ? CVY_PENDING_BIT : entity;
}

/* Counts an event as sent, and returns true if it is new. This overwrites the event. There is room for a
 * count. */
static bool count_as_sent(const cvy_store *store, cvy_echo *echo, char *event, uint64_t tick)
{
    cvy_type type = echo->log.component->type;
    type.kind = 0; /* the fields of a transient type tell its events apart too */
    uint64_t key = tick;
    cvy_values_map_entities(&type, event, 1, mask_pending, NULL);
    cvy_hash_blocks(&(cvy_owned_values){&type, event, &tick, 1}, &key);
    size_t place = (uintptr_t)cvy_map_find(&echo->places, key);
    if (!place) {
        echo->counts.items[echo->counts.count] = (cvy_echo_count){.key = key};
        place = ++echo->counts.count;
        cvy_map_insert(&echo->places, key, (void *)(uintptr_t)place);
    }
    cvy_echo_count *count = &echo->counts.items[place - 1];
    if (count->epoch != store->epoch) {
        count->earlier_epoch = count->epoch;
        count->earlier_sent = count->sent;
        count->epoch = store->epoch;
    }
    count->step = echo->steps;
    const bool is_new = ++count->sent > count->heard;
    count->heard += is_new;
    return is_new;
}

cvy_result cvy_echo_follow(cvy_store *store, cvy_events *events, uint64_t tick)
{
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_echo *echo = events->echo;
    const size_t size = events->component->type.size;
    size_t count = 0;
    const char *event = cvy_events_since(events, echo->next, &count);
    const size_t counted = store->snapshot_count ? count : 0;
    if (!cvy_events_reserve(store, &echo->log, count) ||
        !cvy_map_reserve(allocator, &echo->places, counted) ||
        !CVY_RESERVE(allocator, &echo->counts, echo->counts.count + counted)) {
        return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while sending %s to local systems",
                        events->component->type.name);
    }
    for (; count; count--, event += size) {
        char *copy = echo->log.items + echo->log.count * size;
        if (!counted || count_as_sent(store, echo, memcpy(copy, event, size), tick)) {
            memcpy(copy, event, size);
            echo->log.count++;
        }
    }
    echo->next = cvy_events_end(events);
    return CVY_OK;
}

void cvy_echo_age(cvy_echo *echo)
{
    if (++echo->steps % (CVY_ECHO_STEPS / 4)) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < echo->counts.count; i++) {
        const cvy_echo_count count = echo->counts.items[i];
        cvy_map_remove(&echo->places, count.key);
        if (echo->steps - count.step <= CVY_ECHO_STEPS) {
            echo->counts.items[kept++] = count;
            cvy_map_insert(&echo->places, count.key, (void *)(uintptr_t)kept);
        }
    }
    echo->counts.count = kept;
}

void cvy_echo_rewind(cvy_store *store, cvy_echo *echo, uint64_t since)
{
    if (!since) {
        CVY_FREE(&store->context.allocator, &echo->counts);
        cvy_map_release(&store->context.allocator, &echo->places);
    }
    for (size_t i = 0; i < echo->counts.count; i++) {
        cvy_echo_count *count = &echo->counts.items[i];
        if (count->epoch > since) {
            count->epoch = count->earlier_epoch;
            count->sent = count->earlier_sent = count->earlier_epoch > since ? 0 : count->earlier_sent;
        }
    }
}
