/* Decides who empties each list or total that systems share through CVY_APPEND.
 *
 * The first of those systems in schedule order does, whether it runs or is skipped. If that system takes
 * fixed steps that another does not, it may have several turns in their common tick, or none. The outermost
 * such group then does the emptying, before its steps. The choice follows from the schedule alone, so
 * snapshots and saves need not record it. */
#include "schedule/schedule.h"

/* What is known of one list or total, from the systems so far. */
typedef struct appended_channel {
    cvy_emitter *first;
    cvy_item *emptier; /* the first's system, or a group above it */
} appended_channel;

/* Two for each component id: its total, and its list. */
typedef CVY_VECTOR(appended_channel) appended_channels;

static bool item_is_within(const cvy_item *item, const cvy_item *group)
{
    while (item->depth > group->depth) {
        item = item->parent;
    }
    return item == group;
}

static bool note_appender(appended_channels *known, cvy_item *system, cvy_emitter *emitter)
{
    const size_t at = 2 * (size_t)emitter->component->id + (emitter->access != CVY_ACCESS_REDUCE);
    if (!CVY_EXTEND(&system->schedule->context->allocator, known, at + 1)) {
        return false;
    }
    CVY_ASSUME(known->items);
    appended_channel *shared = &known->items[at];
    emitter->empties = false;
    if (!shared->first) {
        *shared = (appended_channel){emitter, system};
    }
    for (cvy_item *group = shared->emptier->parent; !item_is_within(system, group); group = group->parent) {
        shared->emptier = cvy_as_group(group)->fixed_dt > 0 ? group : shared->emptier;
    }
    return true;
}

static bool find_appenders(appended_channels *known, cvy_item *item)
{
    bool ok = true;
    if (cvy_is_group(item)) {
        const cvy_item_list children = cvy_children_of(item);
        cvy_as_group(item)->emptied = NULL;
        for (size_t i = 0; i < children.count && ok; i++) {
            ok = find_appenders(known, children.items[i]);
        }
        return ok;
    }
    const cvy_declarations *declared = &cvy_as_system(item)->declared;
    for (size_t i = 0; i < declared->emitters.count && ok; i++) {
        cvy_emitter *emitter = &declared->emitters.items[i];
        ok = !emitter->appends || note_appender(known, item, emitter);
    }
    return ok;
}

cvy_result cvy_schedule_choose_emptiers(cvy_schedule *schedule)
{
    appended_channels known = {0};
    const bool ok = find_appenders(&known, &schedule->top->item);
    for (size_t i = 0; i < known.count && ok; i++) {
        const appended_channel shared = known.items[i];
        if (shared.first && cvy_is_group(shared.emptier)) {
            shared.first->next_emptied = cvy_as_group(shared.emptier)->emptied;
            cvy_as_group(shared.emptier)->emptied = shared.first;
        } else if (shared.first) {
            shared.first->empties = true;
        }
    }
    CVY_FREE(&schedule->context->allocator, &known);
    return ok ? CVY_OK : cvy_fail_memory(schedule->context, "sorting the schedule");
}
