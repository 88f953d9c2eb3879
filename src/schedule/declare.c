/* Turns a system's terms into its query, its grants, and the list of all that it touches. */
#include "schedule/schedule.h"

#include "features/bids.h"
#include "features/echo.h"
#include "features/reactions.h"
#include "features/sums.h"
#include "schedule/scope.h"

#include <stdio.h>

/* Adds a touch for each column of the query, and for each term that filters rows. */
static bool touch_query(cvy_system_record *system, const cvy_query_record *query, bool own_rows)
{
    const cvy_allocator *allocator = &system->item.schedule->context->allocator;
    for (size_t i = 0; i < query->first_excluded; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        cvy_touch touch = {
            .component = term->component,
            .query = query,
            .writes = term->writes,
            .own_rows = own_rows,
            .filters = (term->flags & CVY_CHANGED) || cvy_term_filters_switches(term) || term->field,
        };
        if ((i < query->column_count || touch.filters) &&
            !CVY_PUSH(allocator, &system->declared.touches, touch)) {
            return false;
        }
    }
    return true;
}

static cvy_result refuse_declaration(const cvy_system_record *system, const char *fault,
                                     const char *type_name)
{
    return cvy_fail(system->item.schedule->context, CVY_ERROR_ARGUMENT, "system \"%s\" %s %s",
                    system->item.name, fault, type_name);
}

static cvy_result no_memory_to_declare(const cvy_system_record *system)
{
    return cvy_fail(system->item.schedule->context, CVY_ERROR_MEMORY,
                    "out of memory while making system \"%s\"", system->item.name);
}

/* Gives the grant the record of the resource, log or list that a term names, if it names one. */
static cvy_result find_shared(cvy_store *store, cvy_grant *grant, cvy_term_traits traits)
{
    const cvy_component *component = grant->component;
    if ((traits.flags & CVY_TRAIT_CHANNEL) && cvy_type_check_channel(&store->context, &component->type)) {
        return CVY_ERROR_TYPE;
    }
    switch (traits.space) {
    case CVY_SPACE_RESOURCE:
        return cvy_resource_keep(store, component, &grant->shared.resource);
    case CVY_SPACE_EVENTS:
        return cvy_events_keep(store, component, &grant->shared.events);
    case CVY_SPACE_LIST:
        return cvy_list_keep(store, component, &grant->shared.list);
    default:
        return CVY_OK;
    }
}

static cvy_result add_emitter(cvy_system_record *system, const cvy_grant *grant, const cvy_term *term)
{
    cvy_declarations *declared = &system->declared;
    size_t had = declared->emitters.capacity;
    if (!CVY_RESERVE(&system->item.schedule->context->allocator, &declared->emitters,
                     declared->emitters.count + 1)) {
        return no_memory_to_declare(system);
    }
    /* Emitters beyond the count keep their memory for the record's next use. */
    for (size_t i = had; i < declared->emitters.capacity; i++) {
        declared->emitters.items[i] = (cvy_emitter){0};
    }
    cvy_emitter_init(&declared->emitters.items[declared->emitters.count++], grant->component, grant->shared,
                     term);
    return CVY_OK;
}

/* Each update fills in the finder's shortcuts. False if memory runs out. */
static bool provide_finder(cvy_system_record *system)
{
    const cvy_context *context = &system->item.schedule->store->context;
    system->finder = system->finder ? system->finder : CVY_NEW(&context->allocator, cvy_lookup_finder);
    if (system->finder) {
        *system->finder = (cvy_lookup_finder){.finder.index = context->index};
        system->declared.looks_up = true;
    }
    return system->finder != NULL;
}

static bool declare_parent(cvy_system_record *system, cvy_grant *grant)
{
    cvy_store *store = system->item.schedule->store;
    if (!system->declared.parents_first) {
        system->ancestry = system->ancestry ? system->ancestry : cvy_ancestry_create(store);
        if (!system->ancestry) {
            return false;
        }
        system->ancestry->parent_types.count = 0;
        system->ancestry->revision++; /* no plan of an earlier job holds */
        system->declared.parents_first = true;
    }
    grant->column_list = cvy_column_lists_keep(store, grant->component);
    return grant->column_list &&
           CVY_PUSH(&store->context.allocator, &system->ancestry->parent_types, grant->column_list);
}

/* Adds a term that grants access. The grants must not move, since event logs point at their cursors. */
static cvy_result declare_term(cvy_system_record *system, const cvy_term *term, bool is_job)
{
    cvy_declarations *declared = &system->declared;
    cvy_store *store = system->item.schedule->store;
    const cvy_term_traits traits = cvy_traits_of(term->access);
    cvy_component *component = cvy_term_component(store, term);
    cvy_grant *grant = cvy_system_grant(system, component->type.key);
    if (!grant) {
        CVY_ASSERT(declared->grants.count < declared->grants.capacity);
        grant = &declared->grants.items[declared->grants.count++];
        /* No descriptor has that size, so each one gets a closer look: see cvy_access_examine. */
        const uint32_t size = cvy_component_was_replaced(component) ? UINT32_MAX : component->type.size;
        *grant = (cvy_grant){.key = component->type.key, .size = size, .component = component};
    }
    if (traits.flags & (CVY_TRAIT_REACTS | CVY_TRAIT_NAMES_FIELD)) {
        return cvy_declare_follower(system, grant, term, is_job);
    }
    cvy_result result = traits.flags & CVY_TRAIT_LOOKS_UP ? cvy_scope_declare(system, grant, term) : CVY_OK;
    if (result) {
        return result;
    }
    uint32_t bit = 1U << term->access;
    const uint32_t collects = CVY_ALLOWS(COLLECT) | CVY_ALLOWS(COLLECT_BY_KEY);
    const uint32_t appends = term->flags & CVY_APPEND ? bit : 0;
    if (grant->allows & bit) {
        return (grant->appends & bit) == appends
                   ? CVY_OK
                   : refuse_declaration(system, "has terms both with and without CVY_APPEND for",
                                        component->type.name);
    }
    if (((grant->allows | bit) & collects) == collects) {
        return refuse_declaration(system, "cannot collect both in order and by key:", component->type.name);
    }
    if (is_job && term->access == CVY_ACCESS_RECEIVE) {
        return refuse_declaration(system, "runs once, so use cvy_world_receive for", component->type.name);
    }
    result = traits.flags & CVY_TRAIT_SETTLES ? cvy_declare_settling(system, grant, term)
                                              : find_shared(store, grant, traits);
    if (!result && (traits.flags & CVY_TRAIT_EMITS)) {
        result = add_emitter(system, grant, term);
    }
    if (!result && term->access == CVY_ACCESS_RECEIVE) {
        grant->received = grant->shared.events;
        if (system->permit.is_local) {
            result =
                cvy_echo_keep(store, grant->shared.events, system->item.schedule->frame, &grant->received);
        }
    }
    if (result) {
        return result;
    }
    /* A sparse type has no columns, so the inline lookups find no shortcut for it, and call the library. */
    const bool has_shortcut = (traits.flags & CVY_TRAIT_LOOKS_UP) && !cvy_type_is_sparse(&component->type);
    if (has_shortcut) {
        grant->column_list = provide_finder(system) ? cvy_column_lists_keep(store, component) : NULL;
    }
    cvy_touch touch = {.component = component,
                       .query = traits.flags & CVY_TRAIT_LOOKS_UP ? grant->scope : NULL,
                       .space = traits.space,
                       .writes = traits.flags & CVY_TRAIT_WRITES};
    if (!CVY_PUSH(&store->context.allocator, &declared->touches, touch) ||
        (has_shortcut && !grant->column_list) ||
        ((traits.flags & CVY_TRAIT_PARENTS_FIRST) && !declare_parent(system, grant)) ||
        (term->access == CVY_ACCESS_RECEIVE &&
         !CVY_PUSH(&store->context.allocator, &grant->received->cursors, &grant->cursor))) {
        return no_memory_to_declare(system);
    }
    grant->allows |= bit;
    grant->appends |= appends;
    grant->cursor = grant->received ? grant->received->recent : 0;
    declared->has_channels |= (traits.flags & CVY_TRAIT_CHANNEL) != 0;
    return CVY_OK;
}

/* Takes the descriptor's .queries or .needs, and keeps those queries from being destroyed. */
static cvy_result hold_queries(cvy_system_record *system, const cvy_queries *handles, bool needs)
{
    const cvy_allocator *allocator = &system->item.schedule->context->allocator;
    if (handles && handles->count && (!handles->items || handles->count > CVY_MAX_TERMS)) {
        return cvy_fail(system->item.schedule->context, handles->items ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                        "system \"%s\" has a list of queries that is null or longer than CVY_MAX_TERMS",
                        system->item.name);
    }
    for (size_t i = 0; handles && i < handles->count; i++) {
        cvy_query_record *query = cvy_map_find(&system->item.schedule->catalog->by_handle, handles->items[i]);
        if (!query) {
            return cvy_fail(system->item.schedule->context, CVY_ERROR_STALE,
                            "system \"%s\" names a query that is null or was destroyed", system->item.name);
        }
        bool held = needs ? CVY_PUSH(allocator, &system->declared.needs, query)
                          : CVY_PUSH(allocator, &system->query_plans, (cvy_plan){0}) &&
                                touch_query(system, query, false) &&
                                CVY_PUSH(allocator, &system->declared.query_handles, query->handle) &&
                                CVY_PUSH(allocator, &system->permit.queries, query);
        if (!held) {
            return no_memory_to_declare(system);
        }
        query->users++;
    }
    return CVY_OK;
}

/* True if the system writes the component in rows that `scope` can match. Null is any entity. */
static bool writes_rows_of(const cvy_system_record *system, const cvy_component *component,
                           const cvy_query_record *scope)
{
    const cvy_touch read = {.component = component, .query = scope};
    for (size_t i = 0; i < system->declared.touches.count; i++) {
        const cvy_touch *touch = &system->declared.touches.items[i];
        if (touch->query && cvy_touches_conflict(touch, &read)) {
            return true;
        }
    }
    return false;
}

/* Decides whether the system's batches could race, and so must run in order on one worker. */
static void find_serial_reason(cvy_system_record *system)
{
    cvy_declarations *declared = &system->declared;
    for (size_t i = 0; i < declared->grants.count && !declared->serial_reason; i++) {
        const cvy_grant *grant = &declared->grants.items[i];
        declared->serial_component = grant->component;
        const char *reason =
            (grant->allows & CVY_ALLOWS(LOOKUP)) && writes_rows_of(system, grant->component, grant->scope)
                ? "looks up what it also writes:"
                : NULL;
        for (uint32_t allows = grant->allows; allows; allows &= allows - 1) {
            const char *of_kind = cvy_traits_of(cvy_lowest_bit(allows)).serial_reason;
            reason = of_kind ? of_kind : reason;
        }
        declared->serial_reason = reason;
    }
    /* Counting a declared query's matches reads the switches and versions of every row. */
    for (size_t i = 0; i < declared->touches.count && !declared->serial_reason; i++) {
        const cvy_touch *touch = &declared->touches.items[i];
        declared->serial_component = touch->component;
        if (system->item.kind == CVY_SYSTEM_EACH && touch->filters && !touch->own_rows &&
            writes_rows_of(system, touch->component, NULL)) {
            declared->serial_reason = "has a query that filters on what it also writes:";
        }
    }
}

static cvy_result declare_query(cvy_system_record *system, const cvy_declare_desc *desc, const char *owner)
{
    cvy_schedule *schedule = system->item.schedule;
    bool matches = system->item.kind == CVY_SYSTEM_EACH && !desc->query;
    for (size_t i = 0; !matches && desc->terms && i < desc->terms->count; i++) {
        if (cvy_traits_of(desc->terms->items[i].access).role != CVY_ROLE_GRANT) {
            return refuse_declaration(system,
                                      "cannot match by its own terms, as it is no `each` system or has a "
                                      "query; put in a query its term for",
                                      desc->terms->items[i].type->name);
        }
    }
    if (system->item.kind != CVY_SYSTEM_EACH) {
        return CVY_OK;
    }
    cvy_query_record *query = &system->declared.own_query;
    cvy_result result = matches ? cvy_query_compile(schedule->store, query, desc->terms, owner)
                                : cvy_catalog_find(schedule->catalog, desc->query, &query);
    if (result) {
        return result;
    }
    if (matches && desc->is_job && query->filters_changes) {
        return refuse_declaration(system, "runs once, so a changed term needs", ".query");
    }
    query->users++;
    system->declared.query = query;
    system->dispatch.query = query;
    system->dispatch.plan = &system->plan;
    return touch_query(system, query, true) ? CVY_OK : no_memory_to_declare(system);
}

cvy_result cvy_system_declare(cvy_system_record *system, const cvy_declare_desc *desc)
{
    cvy_store *store = system->item.schedule->store;
    const cvy_terms *terms = desc->terms;
    system->declared.store = store;
    system->declared.scatter = desc->scatter;
    system->permit.is_job = desc->is_job;
    system->permit.is_local = desc->is_local;
    char owner[CVY_MAX_NAME + sizeof "system \"\""] = "";
    if (terms) {
        (void)snprintf(owner, sizeof owner, "system \"%s\"", system->item.name);
    }
    system->dispatch.system = system;
    cvy_result result = cvy_terms_check(store, terms, owner);
    result = result ? result : declare_query(system, desc, owner);
    if (!result && terms && !CVY_RESERVE(&store->context.allocator, &system->declared.grants, terms->count)) {
        result = no_memory_to_declare(system);
    }
    for (size_t i = 0; !result && terms && i < terms->count; i++) {
        if (cvy_traits_of(terms->items[i].access).role == CVY_ROLE_GRANT) {
            result = declare_term(system, &terms->items[i], desc->is_job);
        }
    }
    result = result ? result : hold_queries(system, desc->queries, false);
    result = result ? result : hold_queries(system, desc->needs, true);
    /* An entity job's filter asks every row instead, since an index would outlast the job. */
    if (!result && system->declared.query && !desc->is_job) {
        result = cvy_declare_value_filters(system, system->declared.query, &system->plan);
    }
    for (size_t i = 0; !result && system->item.kind == CVY_SYSTEM_RUN && i < system->permit.queries.count;
         i++) {
        result =
            cvy_declare_value_filters(system, system->permit.queries.items[i], &system->query_plans.items[i]);
    }
    if (!result && system->pinned &&
        !CVY_PUSH(&store->context.allocator, &system->declared.touches,
                  (cvy_touch){.space = CVY_SPACE_THREAD, .writes = true})) {
        result = no_memory_to_declare(system);
    }
    if (!result && !desc->scatter) {
        find_serial_reason(system);
    }
    return result ? result : cvy_system_check_locality(system);
}

void cvy_system_undeclare(cvy_system_record *system)
{
    cvy_declarations *declared = &system->declared;
    for (size_t i = 0; i < declared->grants.count; i++) {
        cvy_grant *grant = &declared->grants.items[i];
        if (grant->allows & CVY_ALLOWS(RECEIVE)) {
            cvy_events_remove_cursor(grant->received, &grant->cursor);
        }
        if (grant->reader) {
            cvy_reader_destroy(grant->reader);
        }
        cvy_sums_destroy(grant->sums);
        cvy_ranking_destroy(grant->ranking);
        if (grant->scope) {
            grant->scope->users--;
        }
    }
    for (size_t i = 0; i < system->permit.queries.count; i++) {
        system->permit.queries.items[i]->users--;
    }
    for (size_t i = 0; i < declared->needs.count; i++) {
        declared->needs.items[i]->users--;
    }
    if (declared->query) {
        CVY_ASSERT(declared->query->users > 0);
        declared->query->users--;
    }
    declared->query = NULL;
    declared->grants.count = declared->emitters.count = declared->touches.count = 0;
    system->permit.queries.count = declared->query_handles.count = declared->needs.count = 0;
    declared->parents_first = declared->has_channels = declared->looks_up = declared->has_followers = false;
    declared->indexes.count = 0;
    declared->serial_reason = NULL;
    cvy_plan_clear(&system->plan);
}

void cvy_system_release_declaration(cvy_system_record *system)
{
    cvy_declarations *declared = &system->declared;
    cvy_store *store = system->item.schedule->store;
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_system_undeclare(system);
    for (size_t i = 0; i < declared->emitters.capacity; i++) {
        cvy_emitter_free(store, &declared->emitters.items[i]);
    }
    for (size_t i = 0; i < system->query_plans.count; i++) {
        cvy_plan_free(store, &system->query_plans.items[i]);
    }
    cvy_plan_free(store, &system->plan);
    cvy_ancestry_destroy(store, system->ancestry);
    cvy_query_free(store, &declared->own_query);
    CVY_FREE(allocator, &system->permit.queries);
    CVY_FREE(allocator, &declared->query_handles);
    CVY_FREE(allocator, &declared->needs);
    CVY_FREE(allocator, &declared->grants);
    CVY_FREE(allocator, &declared->indexes);
    CVY_FREE(allocator, &declared->emitters);
    CVY_DELETE(allocator, cvy_lookup_finder, system->finder);
    cvy_scope_trim(system);
    CVY_FREE(allocator, &system->scoped_lists);
    CVY_FREE(allocator, &system->query_plans);
    CVY_FREE(allocator, &declared->touches);
}

void cvy_system_release(cvy_system_record *system)
{
    const cvy_allocator *allocator = &system->item.schedule->store->context.allocator;
    cvy_system_release_declaration(system);
    CVY_FREE(allocator, &system->term_hooks);
    cvy_release(allocator, system->state, system->state_size, CVY_CACHE_LINE);
}
