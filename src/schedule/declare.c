/* Turns a system's terms into its query, its grants, and the list of all that it touches. */
#include "schedule/program.h"
#include "schedule/schedule.h"

#include <stdio.h>

static bool touch_query(cvy_system_record *system, const cvy_query_record *query, bool local)
{
    const cvy_allocator *allocator = &system->schedule->store->context.allocator;
    for (size_t i = 0; i < query->first_excluded; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        cvy_touch touch = {
            .component = term->component,
            .query = query,
            .writes = term->access == CVY_ACCESS_WRITE,
            .local = local,
            .filters = (term->flags & CVY_CHANGED) || cvy_term_filters_switches(term),
        };
        if ((i < query->column_count || touch.filters) && !CVY_PUSH(allocator, &system->touches, touch)) {
            return false;
        }
    }
    return true;
}

static cvy_touch touch_of_term(const cvy_component *component, uint32_t access)
{
    static const struct {
        cvy_space space;
        bool writes;
    } table[] = {
        [CVY_ACCESS_LOOKUP] = {CVY_SPACE_COMPONENT, false},
        [CVY_ACCESS_LOOKUP_WRITE] = {CVY_SPACE_COMPONENT, true},
        [CVY_ACCESS_PARENT] = {CVY_SPACE_COMPONENT, false},
        [CVY_ACCESS_READ_RESOURCE] = {CVY_SPACE_RESOURCE, false},
        [CVY_ACCESS_WRITE_RESOURCE] = {CVY_SPACE_RESOURCE, true},
        [CVY_ACCESS_REDUCE] = {CVY_SPACE_RESOURCE, true},
        [CVY_ACCESS_SEND] = {CVY_SPACE_EVENTS, true},
        [CVY_ACCESS_RECEIVE] = {CVY_SPACE_EVENTS, false},
        [CVY_ACCESS_COLLECT] = {CVY_SPACE_LIST, true},
        [CVY_ACCESS_COLLECT_BY_KEY] = {CVY_SPACE_LIST, true},
        [CVY_ACCESS_READ_COLLECTED] = {CVY_SPACE_LIST, false},
    };
    return (cvy_touch){.component = component, .space = table[access].space, .writes = table[access].writes};
}

static cvy_result refuse_declaration(const cvy_system_record *system, const char *fault,
                                     const char *type_name)
{
    return cvy_fail(&system->schedule->store->context, CVY_ERROR_ARGUMENT, "system \"%s\" %s %s",
                    system->name, fault, type_name);
}

static cvy_result no_memory_to_declare(const cvy_system_record *system)
{
    return cvy_fail(&system->schedule->store->context, CVY_ERROR_MEMORY,
                    "out of memory while making system \"%s\"", system->name);
}

static cvy_result add_emitter(cvy_system_record *system, cvy_component *component, uint32_t access)
{
    size_t had = system->emitters.capacity;
    if (!CVY_RESERVE(&system->schedule->store->context.allocator, &system->emitters,
                     system->emitters.count + 1)) {
        return no_memory_to_declare(system);
    }
    /* Emitters beyond the count keep their memory for the record's next use. */
    for (size_t i = had; i < system->emitters.capacity; i++) {
        system->emitters.items[i] = (cvy_emitter){0};
    }
    cvy_emitter_init(&system->emitters.items[system->emitters.count++], component, access);
    return CVY_OK;
}

/* The grants have room, so that cursors in them stay where they are. */
static cvy_result declare_term(cvy_system_record *system, const cvy_term *term, bool is_job)
{
    cvy_store *store = system->schedule->store;
    cvy_component *component = cvy_term_component(store, term);
    cvy_grant *grant = cvy_system_grant(system, component->type.key);
    if (!grant) {
        grant = &system->grants.items[system->grants.count++];
        *grant =
            (cvy_grant){.key = component->type.key, .size = component->type.size, .component = component};
    }
    uint32_t bit = 1U << term->access;
    const uint32_t collects = CVY_ALLOWS(COLLECT) | CVY_ALLOWS(COLLECT_BY_KEY);
    const uint32_t emits = collects | CVY_ALLOWS(SEND) | CVY_ALLOWS(REDUCE);
    if (grant->allows & bit) {
        return CVY_OK;
    }
    if (((grant->allows | bit) & collects) == collects) {
        return refuse_declaration(system, "cannot collect both in order and by key:", component->type.name);
    }
    if (is_job && term->access == CVY_ACCESS_RECEIVE) {
        return refuse_declaration(system, "runs once, so use cvy_world_receive for", component->type.name);
    }
    cvy_result result =
        term->access >= CVY_ACCESS_REDUCE ? cvy_component_make_channel(&store->types, component) : CVY_OK;
    if (!result && (bit & emits)) {
        result = add_emitter(system, component, term->access);
    }
    if (result) {
        return result;
    }
    if (term->access <= CVY_ACCESS_LOOKUP_WRITE) {
        system->looks_up = true;
        grant->column_list = cvy_column_lists_keep(store, component);
    }
    if (!CVY_PUSH(&store->context.allocator, &system->touches, touch_of_term(component, term->access)) ||
        (term->access <= CVY_ACCESS_LOOKUP_WRITE && !grant->column_list) ||
        (term->access == CVY_ACCESS_RECEIVE &&
         !CVY_PUSH(&store->context.allocator, &component->events.cursors, &grant->cursor))) {
        return no_memory_to_declare(system);
    }
    grant->allows |= bit;
    grant->cursor = component->events.recent;
    system->parents_first |= term->access == CVY_ACCESS_PARENT;
    system->has_channels |= term->access >= CVY_ACCESS_REDUCE;
    return CVY_OK;
}

static cvy_result hold_queries(cvy_system_record *system, const cvy_queries *handles, bool needs)
{
    const cvy_allocator *allocator = &system->schedule->store->context.allocator;
    if (handles && handles->count && (!handles->items || handles->count > CVY_MAX_TERMS)) {
        return cvy_fail(
            &system->schedule->store->context, handles->items ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
            "system \"%s\" has a list of queries that is null or longer than CVY_MAX_TERMS", system->name);
    }
    for (size_t i = 0; handles && i < handles->count; i++) {
        cvy_query_record *query = cvy_map_find(&system->schedule->catalog->by_handle, handles->items[i]);
        if (!query) {
            return cvy_fail(&system->schedule->store->context, CVY_ERROR_STALE,
                            "system \"%s\" names a query that is null or was destroyed", system->name);
        }
        bool held = needs ? CVY_PUSH(allocator, &system->needs, query)
                          : CVY_PUSH(allocator, &system->query_plans, (cvy_plan){0}) &&
                                touch_query(system, query, false) &&
                                CVY_PUSH(allocator, &system->query_handles, query->handle) &&
                                CVY_PUSH(allocator, &system->permit.queries, query);
        if (!held) {
            return no_memory_to_declare(system);
        }
        query->users++;
    }
    return CVY_OK;
}

static bool writes_rows_of(const cvy_system_record *system, const cvy_component *component)
{
    for (size_t i = 0; i < system->touches.count; i++) {
        const cvy_touch *touch = &system->touches.items[i];
        if (touch->component == component && touch->query && touch->writes) {
            return true;
        }
    }
    return false;
}

static void find_serial_reason(cvy_system_record *system)
{
    for (size_t i = 0; i < system->grants.count && !system->serial_reason; i++) {
        const cvy_grant *grant = &system->grants.items[i];
        system->serial_component = grant->component;
        if (grant->allows & CVY_ALLOWS(WRITE_RESOURCE)) {
            system->serial_reason = "writes resource";
        } else if (grant->allows & CVY_ALLOWS(LOOKUP_WRITE)) {
            system->serial_reason = "writes by lookup";
        } else if ((grant->allows & CVY_ALLOWS(LOOKUP)) && writes_rows_of(system, grant->component)) {
            system->serial_reason = "looks up what it also writes:";
        }
    }
    /* Counting a declared query's matches reads the switches and versions of every row. */
    for (size_t i = 0; i < system->touches.count && !system->serial_reason; i++) {
        const cvy_touch *touch = &system->touches.items[i];
        system->serial_component = touch->component;
        if (system->kind == CVY_SYSTEM_EACH && touch->filters && !touch->local &&
            writes_rows_of(system, touch->component)) {
            system->serial_reason = "has a query that filters on what it also writes:";
        }
    }
}

static cvy_result declare_query(cvy_system_record *system, const cvy_declaration *declaration,
                                const char *owner)
{
    cvy_schedule *schedule = system->schedule;
    bool matches = system->kind == CVY_SYSTEM_EACH && !declaration->query;
    for (size_t i = 0; !matches && declaration->terms && i < declaration->terms->count; i++) {
        if (cvy_access_matches(declaration->terms->items[i].access)) {
            return refuse_declaration(system,
                                      "cannot match by its own terms, as it is no `each` system or has a "
                                      "query; put in a query its term for",
                                      declaration->terms->items[i].type->name);
        }
    }
    if (system->kind != CVY_SYSTEM_EACH) {
        return CVY_OK;
    }
    cvy_query_record *query = &system->own_query;
    cvy_result result = matches ? cvy_query_compile(schedule->store, query, declaration->terms, owner)
                                : cvy_catalog_find(schedule->catalog, declaration->query, &query);
    if (result) {
        return result;
    }
    if (matches && declaration->is_job && query->filters_changes) {
        return refuse_declaration(system, "runs once, so a changed term needs", ".query");
    }
    query->users++;
    system->query = query;
    system->dispatch.query = query;
    system->dispatch.plan = &system->plan;
    return touch_query(system, query, true) ? CVY_OK : no_memory_to_declare(system);
}

cvy_result cvy_system_declare(cvy_system_record *system, const cvy_declaration *declaration)
{
    cvy_store *store = system->schedule->store;
    const cvy_terms *terms = declaration->terms;
    char owner[CVY_MAX_NAME + sizeof "system \"\""] = "";
    if (terms) {
        (void)snprintf(owner, sizeof owner, "system \"%s\"", system->name);
    }
    system->dispatch.system = system;
    cvy_result result = cvy_terms_check(store, terms, owner);
    result = result ? result : declare_query(system, declaration, owner);
    if (!result && terms && !CVY_RESERVE(&store->context.allocator, &system->grants, terms->count)) {
        result = no_memory_to_declare(system);
    }
    for (size_t i = 0; !result && terms && i < terms->count; i++) {
        if (!cvy_access_matches(terms->items[i].access)) {
            result = declare_term(system, &terms->items[i], declaration->is_job);
        }
    }
    result = result ? result : hold_queries(system, declaration->queries, false);
    result = result ? result : hold_queries(system, declaration->needs, true);
    if (!result && system->pinned &&
        !CVY_PUSH(&store->context.allocator, &system->touches,
                  (cvy_touch){.space = CVY_SPACE_THREAD, .writes = true})) {
        result = no_memory_to_declare(system);
    }
    if (!result && !declaration->scatter) {
        find_serial_reason(system);
    }
    return result;
}

void cvy_system_undeclare(cvy_system_record *system)
{
    for (size_t i = 0; i < system->grants.count; i++) {
        cvy_grant *grant = &system->grants.items[i];
        if (grant->allows & CVY_ALLOWS(RECEIVE)) {
            cvy_events_remove_cursor(&grant->component->events, &grant->cursor);
        }
    }
    for (size_t i = 0; i < system->permit.queries.count; i++) {
        system->permit.queries.items[i]->users--;
    }
    for (size_t i = 0; i < system->needs.count; i++) {
        system->needs.items[i]->users--;
    }
    if (system->query) {
        system->query->users--;
    }
    cvy_queue_keep_source(system->schedule->queue, system->name);
    system->query = NULL;
    system->grants.count = system->emitters.count = system->touches.count = 0;
    system->permit.queries.count = system->query_handles.count = system->needs.count = 0;
    system->parents_first = system->has_channels = system->looks_up = false;
    system->finder = (cvy_finder_){0};
    system->serial_reason = NULL;
    system->plan.revision = 0;
}

void cvy_system_free(cvy_system_record *system)
{
    cvy_store *store = system->schedule->store;
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_system_undeclare(system);
    for (size_t i = 0; i < system->emitters.capacity; i++) {
        cvy_emitter_free(store, &system->emitters.items[i]);
    }
    for (size_t i = 0; i < system->query_plans.count; i++) {
        cvy_plan_free(store, &system->query_plans.items[i]);
    }
    for (size_t i = 0; i < system->constraints.count; i++) {
        cvy_text_release(allocator, system->constraints.items[i].name);
    }
    cvy_program_free(store, system->program);
    cvy_plan_free(store, &system->plan);
    cvy_query_free(store, &system->own_query);
    CVY_FREE(allocator, &system->permit.queries);
    CVY_FREE(allocator, &system->query_handles);
    CVY_FREE(allocator, &system->needs);
    CVY_FREE(allocator, &system->grants);
    CVY_FREE(allocator, &system->emitters);
    CVY_FREE(allocator, &system->query_plans);
    CVY_FREE(allocator, &system->touches);
    CVY_FREE(allocator, &system->constraints);
    CVY_FREE(allocator, &system->predecessors);
    CVY_FREE(allocator, &system->successors);
    CVY_FREE(allocator, &system->children);
    cvy_release(allocator, system->state, system->state_size, CVY_CACHE_LINE);
    cvy_release(allocator, system->name, CVY_MAX_NAME + 1, 1);
    CVY_DELETE(allocator, cvy_system_record, system);
}

cvy_system_record *cvy_system_new(cvy_schedule *schedule)
{
    const cvy_allocator *allocator = &schedule->store->context.allocator;
    cvy_system_record *system = CVY_NEW(allocator, cvy_system_record);
    char *name = system ? cvy_allocate(allocator, CVY_MAX_NAME + 1, 1) : NULL;
    if (!name) {
        CVY_DELETE(allocator, cvy_system_record, system);
        return NULL;
    }
    system->schedule = schedule;
    system->name = name;
    system->moment = &schedule->moment;
    system->enabled = true;
    return system;
}
