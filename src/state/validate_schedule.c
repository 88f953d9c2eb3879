/* The invariants of what queries and systems remember about the store. */
#include "schedule/schedule.h"
#include "state/validate.h"

static const char *query_fault(const cvy_store *store, const cvy_query_record *query)
{
    if (query->seen > store->tables.count || query->last_version > store->context.version) {
        return "has seen the future";
    }
    for (size_t i = 0; i < query->tables.count; i++) {
        const cvy_table *table = query->tables.items[i];
        if (!cvy_query_matches_table(query, table) ||
            (i && query->tables.items[i - 1]->signature >= table->signature)) {
            return "lists a table that does not match, or out of order";
        }
    }
    size_t matching = 0;
    for (size_t id = 1; id < query->seen; id++) {
        matching += cvy_query_matches_table(query, store->tables.items[id]);
    }
    return matching == query->tables.count ? NULL : "has missed a table";
}

/* A plan that none of its tables has outgrown is used as it is. */
static bool plan_is_sound(const cvy_plan *plan)
{
    for (size_t i = 0; i < plan->extents.count; i++) {
        const cvy_extent *extent = &plan->extents.items[i];
        const cvy_table *table = extent->table;
        if (table->revision <= plan->revision &&
            (extent->count != table->count || extent->entities != cvy_table_entities(table))) {
            return false;
        }
    }
    return true;
}

static const char *system_fault(const cvy_schedule *schedule, const cvy_item *item)
{
    if (cvy_schedule_named(schedule, item->name) != item) {
        return "is not where its name leads";
    }
    if (item->active != (item->enabled && item->parent->active)) {
        return "disagrees with its group on whether it runs";
    }
    if (cvy_is_group(item)) {
        return NULL;
    }
    const cvy_system_record *system = cvy_as_system(item);
    if (system->permit.since > schedule->store->context.version) {
        return "last ran in the future";
    }
    bool sound = plan_is_sound(&system->plan);
    for (size_t i = 0; i < system->query_plans.count; i++) {
        sound = sound && plan_is_sound(&system->query_plans.items[i]);
    }
    if (!sound) {
        return "has batches that no longer fit their table";
    }
    return system->declared.query ? query_fault(schedule->store, system->declared.query) : NULL;
}

bool cvy_schedule_is_sound(const cvy_schedule *schedule, cvy_flaw *flaw)
{
    const cvy_map *queries = &schedule->catalog->by_handle;
    for (size_t i = 0; i < queries->capacity; i++) {
        const char *fault =
            queries->slots[i].value ? query_fault(schedule->store, queries->slots[i].value) : NULL;
        if (fault) {
            return cvy_flaw_found(flaw, "query %016llx %s", (unsigned long long)queries->slots[i].key, fault);
        }
    }
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        const cvy_item *system = schedule->by_handle.slots[i].value;
        const char *fault = system ? system_fault(schedule, system) : NULL;
        if (fault) {
            return cvy_flaw_found(flaw, "system \"%s\" %s", system->name, fault);
        }
    }
    return !schedule->store->index.reserved || schedule->queue->waiting.first ||
           cvy_flaw_found(flaw, "ids are reserved, though no command awaits a sync point");
}
