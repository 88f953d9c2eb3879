/* Decides who empties each list or total that systems share through CVY_APPEND.
 *
 * The first of those systems in schedule order does, whether it runs or is skipped. If that system takes
 * fixed steps that another does not, it may have several turns in their common tick, or none. The outermost
 * such group then does the emptying, before its steps. The choice follows from the schedule alone, so
 * snapshots and saves need not record it.
 *
 * It also decides who sorts a keyed list. Sorting takes time for every item, so a system leaves its items
 * unsorted if the next one to use the list appends too. The two must be siblings with no group or exclusive
 * system between them, which puts them in one segment of any program. */
#include "schedule/schedule.h"

/* What is known of one list or total, from the systems so far. */
typedef struct appended_channel {
    cvy_emitter *first;
    cvy_item *emptier;   /* the first's system, or a group above it */
    cvy_emitter *latest; /* null unless the latest system to use the list appended by key */
    size_t siblings;     /* the sequence that that system is in */
} appended_channel;

/* The first three members make it a vector, with two for each component id: its total, and its list. */
typedef struct appended_channels {
    appended_channel *items;
    size_t count, capacity;
    size_t siblings; /* counts the unbroken sequences of sibling systems */
} appended_channels;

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
        *shared = (appended_channel){.first = emitter, .emptier = system};
    }
    emitter->leaves_unsorted = false;
    if (emitter->access == CVY_ACCESS_COLLECT_BY_KEY) {
        emitter->finds_unsorted = shared->latest && shared->siblings == known->siblings;
        if (emitter->finds_unsorted) {
            shared->latest->leaves_unsorted = true;
        }
        shared->latest = emitter;
        shared->siblings = known->siblings;
    }
    for (cvy_item *group = shared->emptier->parent; !item_is_within(system, group); group = group->parent) {
        shared->emptier = cvy_group_loops(cvy_as_group(group)) ? group : shared->emptier;
    }
    return true;
}

/* A system that uses a list in any other way than appending by key needs it whole. */
static void note_other_uses(const appended_channels *known, const cvy_declarations *declared)
{
    for (size_t i = 0; i < declared->touches.count; i++) {
        const cvy_touch *touch = &declared->touches.items[i];
        const size_t at = touch->space == CVY_SPACE_LIST ? 2 * (size_t)touch->component->id + 1 : SIZE_MAX;
        if (at < known->count && !cvy_lies_in(known->items[at].latest, declared->emitters.items,
                                              declared->emitters.count * sizeof(cvy_emitter))) {
            known->items[at].latest = NULL;
        }
    }
}

static bool find_appenders(appended_channels *known, cvy_item *item)
{
    bool ok = true;
    known->siblings += cvy_is_group(item) || item->kind == CVY_SYSTEM_EXCLUSIVE;
    if (cvy_is_group(item)) {
        const cvy_item_list children = cvy_children_of(item);
        cvy_as_group(item)->emptied = NULL;
        for (size_t i = 0; i < children.count && ok; i++) {
            ok = find_appenders(known, children.items[i]);
        }
        known->siblings++;
        return ok;
    }
    const cvy_declarations *declared = &cvy_as_system(item)->declared;
    for (size_t i = 0; i < declared->emitters.count && ok; i++) {
        cvy_emitter *emitter = &declared->emitters.items[i];
        ok = !emitter->appends || note_appender(known, item, emitter);
    }
    note_other_uses(known, declared);
    known->siblings += item->kind == CVY_SYSTEM_EXCLUSIVE;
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
