/* Declares scoped lookups, and keeps their column lists. */
#include "schedule/scope.h"

#include "schedule/schedule.h"

static cvy_scoped_list *list_of_grant(const cvy_system_record *system, const cvy_grant *grant)
{
    return &system->scoped_lists.items[grant - system->declared.grants.items];
}

static cvy_result refuse_scope(const cvy_system_record *system, const cvy_term *term, cvy_result code,
                               const char *fault)
{
    return cvy_fail(system->item.schedule->context, code, "system \"%s\" cannot look up %s %s",
                    system->item.name, term->type->name, fault);
}

cvy_result cvy_scope_declare(cvy_system_record *system, cvy_grant *grant, const cvy_term *term)
{
    const cvy_schedule *schedule = system->item.schedule;
    if (grant->allows & (CVY_ALLOWS(LOOKUP) | CVY_ALLOWS(LOOKUP_WRITE))) {
        return term->reserved == (grant->scope ? grant->scope->handle : 0)
                   ? CVY_OK
                   : refuse_scope(system, term, CVY_ERROR_ARGUMENT,
                                  "in two queries, or both in a query and without one");
    }
    if (!term->reserved) {
        return CVY_OK;
    }
    cvy_query_record *query = cvy_map_find(&schedule->catalog->by_handle, term->reserved);
    if (!query) {
        return refuse_scope(system, term, CVY_ERROR_STALE, "in a query that is null or was destroyed");
    }
    if (cvy_query_is_filtered(query)) {
        return refuse_scope(system, term, CVY_ERROR_ARGUMENT,
                            "in a query that has a changed, enableable, sparse or value term");
    }
    if (!CVY_EXTEND(&schedule->context->allocator, &system->scoped_lists, system->declared.grants.count)) {
        return refuse_scope(system, term, CVY_ERROR_MEMORY, "in a query: out of memory");
    }
    /* An entity job's record keeps the memory of an earlier job's list. */
    cvy_scoped_list *list = list_of_grant(system, grant);
    list->columns.component = grant->component;
    list->columns.count = 0;
    list->revision = 0;
    grant->scope = query;
    query->users++;
    return CVY_OK;
}

void cvy_scope_open(cvy_system_record *system, const cvy_grant *grant)
{
    const cvy_store *store = system->item.schedule->store;
    const cvy_query_record *query = grant->scope;
    cvy_scoped_list *list = list_of_grant(system, grant);
    CVY_ASSERT(query->seen == store->tables.active_revision);
    if (!CVY_EXTEND(&store->context.allocator, &list->columns, grant->column_list->count)) {
        /* The finder may hold this list from an earlier update, and a probed table cannot lose one entry. */
        memset(system->finder->shortcuts, 0, sizeof system->finder->shortcuts);
        return;
    }
    for (size_t i = 0; list->revision != store->tables.revision && i < query->tables.count; i++) {
        const size_t id = query->tables.items[i]->id;
        list->columns.items[id] = grant->column_list->items[id];
    }
    list->revision = store->tables.revision;
    cvy_shortcuts_add(system->finder->shortcuts, CVY_BATCH_SHORTCUTS_, &list->columns);
}

bool cvy_scope_has(const cvy_system_record *system, const cvy_grant *grant, cvy_entity entity)
{
    const cvy_table *table = cvy_table_of_entity(system->item.schedule->store, entity);
    const cvy_column_list *listed = &list_of_grant(system, grant)->columns;
    return table && ((table->id < listed->count && listed->items[table->id]) ||
                     cvy_query_matches_table(grant->scope, table));
}

void cvy_scope_trim(cvy_system_record *system)
{
    for (size_t i = 0; i < system->scoped_lists.count; i++) {
        CVY_FREE(&system->item.schedule->context->allocator, &system->scoped_lists.items[i].columns);
        system->scoped_lists.items[i].revision = 0;
    }
}
