/* Notes, and puts back, the part of a world's future that lies outside its store. */
#include "state/progress.h"

cvy_result cvy_progress_reserve(cvy_progress *progress, const cvy_schedule *schedule)
{
    const cvy_allocator *allocator = &schedule->store->context.allocator;
    size_t grants = 0;
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        const cvy_item *system = schedule->by_handle.slots[i].value;
        grants += system ? cvy_grants_of(system).count : 0;
    }
    bool reserved = CVY_RESERVE(allocator, &progress->systems, schedule->by_handle.count) &&
                    CVY_RESERVE(allocator, &progress->cursors, grants) &&
                    CVY_RESERVE(allocator, &progress->queries, schedule->catalog->by_handle.count);
    return reserved ? CVY_OK
                    : cvy_fail_memory(&schedule->store->context, "adding systems and queries to a snapshot");
}

void cvy_progress_take(cvy_progress *progress, const cvy_schedule *schedule)
{
    progress->frame = schedule->frame;
    progress->skipped = schedule->queue->skipped;
    progress->systems.count = progress->cursors.count = progress->queries.count = 0;
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        const cvy_item *system = schedule->by_handle.slots[i].value;
        if (!system) {
            continue;
        }
        progress->systems.items[progress->systems.count++] = (cvy_system_progress){
            .handle = system->handle,
            .progress = cvy_item_get_progress(system),
            .first_cursor = progress->cursors.count,
            .enabled = system->enabled,
        };
        for (size_t grant = 0; grant < cvy_grants_of(system).count; grant++) {
            progress->cursors.items[progress->cursors.count++] = cvy_grants_of(system).items[grant].cursor;
        }
    }
    const cvy_map *queries = &schedule->catalog->by_handle;
    for (size_t i = 0; i < queries->capacity; i++) {
        const cvy_query_record *query = queries->slots[i].value;
        if (query) {
            progress->queries.items[progress->queries.count++] =
                (cvy_query_progress){query->handle, query->last_version};
        }
    }
}

/* Null `cursors` start where a new system's do. */
static void rewind_system(cvy_item *system, const cvy_system_progress *kept, const uint64_t *cursors)
{
    cvy_item_set_progress(system, kept->progress);
    system->enabled = kept->enabled;
    for (size_t i = 0; i < cvy_grants_of(system).count; i++) {
        cvy_grant *grant = &cvy_grants_of(system).items[i];
        grant->cursor = cursors ? cursors[kept->first_cursor + i] : grant->component->events.recent;
    }
}

static void rewind_systems(const cvy_progress *progress, cvy_schedule *schedule)
{
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        cvy_item *system = schedule->by_handle.slots[i].value;
        if (system) {
            rewind_system(system, &(cvy_system_progress){.enabled = system->enabled}, NULL);
        }
    }
    for (size_t i = 0; i < progress->systems.count; i++) {
        const cvy_system_progress *kept = &progress->systems.items[i];
        cvy_item *system = cvy_map_find(&schedule->by_handle, kept->handle);
        if (system) {
            rewind_system(system, kept, progress->cursors.items);
        }
    }
    for (size_t i = 0; i < schedule->top->children.count; i++) {
        cvy_item *root = schedule->top->children.items[i];
        cvy_schedule_enable(root, root->enabled);
    }
}

void cvy_progress_restore(const cvy_progress *progress, cvy_schedule *schedule)
{
    schedule->frame = progress->frame;
    schedule->queue->skipped = progress->skipped;
    rewind_systems(progress, schedule);
    const cvy_map *queries = &schedule->catalog->by_handle;
    for (size_t i = 0; i < queries->capacity; i++) {
        if (queries->slots[i].value) {
            ((cvy_query_record *)queries->slots[i].value)->last_version = 0;
        }
    }
    for (size_t i = 0; i < progress->queries.count; i++) {
        cvy_query_record *query = cvy_map_find(queries, progress->queries.items[i].handle);
        if (query) {
            query->last_version = progress->queries.items[i].last_version;
        }
    }
}

void cvy_progress_release(cvy_progress *progress, const cvy_allocator *allocator)
{
    CVY_FREE(allocator, &progress->systems);
    CVY_FREE(allocator, &progress->cursors);
    CVY_FREE(allocator, &progress->queries);
}
