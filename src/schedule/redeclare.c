/* Others point to a system's record, and the record points into itself. So the old declaration is what moves:
 * into a copy of the record's bytes, from which it is released or put back. */
#include "schedule/redeclare.h"

#include "features/field_index.h"
#include "query/retype_terms.h"
#include "schedule/chain.h"

#include <stdio.h>

/* Leaves all that was declared to the copy that the caller has made. */
static void clear_declaration(cvy_system_record *system)
{
    system->declared = (cvy_declarations){.terms_fingerprint = system->declared.terms_fingerprint};
    system->permit = (cvy_permit){.since = system->permit.since, .is_local = system->permit.is_local};
    system->plan = (cvy_plan){0};
    system->finder = NULL;
    system->ancestry = NULL;
    memset(&system->query_plans, 0, sizeof system->query_plans);
    memset(&system->scoped_lists, 0, sizeof system->scoped_lists);
}

/* Given the copy, this first hands its progress to the new declaration. */
static void release_declaration(cvy_store *store, void *object)
{
    cvy_system_record *record = object;
    cvy_system_record *system = record->dispatch.system;
    for (size_t i = 0; record != system && i < system->declared.grants.count; i++) {
        cvy_grant *grant = &system->declared.grants.items[i];
        for (size_t k = 0; k < record->declared.grants.count; k++) {
            cvy_grant *old = &record->declared.grants.items[k];
            if (old->component == grant->component && old->received && grant->received) {
                grant->cursor = old->cursor;
            }
            if (old->component == grant->component && old->reader && grant->reader) {
                CVY_EXCHANGE(struct cvy_reader *, old->reader, grant->reader);
            }
        }
    }
    (void)store;
    record->declared.query = record->declared.query ? &record->declared.own_query : NULL;
    cvy_system_release_declaration(record);
    system->item.schedule->revision++;
}

/* Copies terms with the world's own descriptors, from which declaring takes no hooks: code that is refused
 * may be unloaded. */
static cvy_result copy_terms_of_world(const cvy_system_record *system, const cvy_terms *terms, cvy_term *copy)
{
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < terms->count && !result; i++) {
        cvy_component *component = NULL;
        result = cvy_component_register(&system->declared.store->types, terms->items[i].type, CVY_USE_READ,
                                        &component);
        copy[i] = terms->items[i];
        copy[i].type = result ? NULL : &component->type;
    }
    return result;
}

cvy_result cvy_system_redeclare(cvy_system_record *system, const cvy_system_desc *desc)
{
    cvy_store *store = system->declared.store;
    const cvy_allocator *allocator = &store->context.allocator;
    const cvy_terms *given = desc->terms ? desc->terms : &(cvy_terms){0};
    if (given->count && (!given->items || given->count > CVY_MAX_TERMS)) {
        return cvy_fail(&store->context, given->items ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                        "system \"%s\" has a list of terms that is null or longer than CVY_MAX_TERMS",
                        system->item.name);
    }
    CVY_VECTOR(cvy_term) terms = {0};
    cvy_result result = CVY_RESERVE(allocator, &terms, given->count) &&
                                CVY_RESERVE(allocator, &system->term_hooks, given->count)
                            ? copy_terms_of_world(system, given, terms.items)
                            : cvy_fail(&store->context, CVY_ERROR_MEMORY,
                                       "out of memory while replacing system \"%s\"", system->item.name);
    if (!result) {
        cvy_chains_settle_versions(system->item.schedule);
        cvy_system_record old;
        memcpy(&old, system, sizeof old);
        clear_declaration(system);
        system->grain = desc->grain;
        system->pinned = desc->pinned;
        result =
            cvy_system_declare(system, &(cvy_declare_desc){.terms = &(cvy_terms){terms.items, given->count},
                                                           .queries = desc->queries,
                                                           .needs = desc->needs,
                                                           .scatter = desc->scatter,
                                                           .is_local = system->permit.is_local});
        release_declaration(store, result ? system : &old);
        if (result) {
            memcpy(system, &old, sizeof old);
        }
    }
    CVY_FREE(allocator, &terms);
    return result;
}

/* The index of a value filter is listed with those of CVY_INDEX terms, and may repeat one. */
static void add_index_terms(cvy_new_terms *terms, const cvy_declarations *old, cvy_term_record term)
{
    for (size_t i = 0; i < old->indexes.count; i++) {
        const cvy_field_index *index = old->indexes.items[i];
        size_t first = 0;
        while (old->indexes.items[first] != index) {
            first++;
        }
        term.field = index->field;
        if (first == i && index->subscriber.component == term.component) {
            cvy_new_terms_add(terms, &term);
        }
    }
}

static void add_terms_of_grant(cvy_new_terms *terms, const cvy_declarations *old, const cvy_grant *grant)
{
    for (uint32_t allows = grant->allows; allows; allows &= allows - 1) {
        const uint32_t access = (uint32_t)cvy_lowest_bit(allows);
        const bool is_scoped = grant->scope && (cvy_traits_of(access).flags & CVY_TRAIT_LOOKS_UP);
        const cvy_term_record term = {.component = grant->component,
                                      .access = access,
                                      .flags = grant->appends >> access & 1 ? CVY_APPEND : 0,
                                      .value = is_scoped ? grant->scope->handle : 0};
        access == CVY_ACCESS_INDEX ? add_index_terms(terms, old, term) : cvy_new_terms_add(terms, &term);
    }
}

static cvy_result retype_system(cvy_retyping *retyping, cvy_system_record *system)
{
    const cvy_system_record *copy =
        cvy_retyping_set_aside(retyping, system, sizeof *system, release_declaration);
    if (!copy) {
        return CVY_ERROR_MEMORY;
    }
    clear_declaration(system);
    const cvy_declarations *old = &copy->declared;
    char owner[CVY_MAX_NAME + sizeof "system \"\""];
    (void)snprintf(owner, sizeof owner, "system \"%s\"", system->item.name);
    cvy_new_terms fresh = {.retyping = retyping, .owner = owner};
    cvy_new_terms_add_query(&fresh, &old->own_query);
    for (size_t i = 0; i < old->grants.count; i++) {
        add_terms_of_grant(&fresh, old, &old->grants.items[i]);
    }
    CVY_VECTOR(cvy_query) needs = {0};
    for (size_t i = 0; i < old->needs.count && !fresh.result; i++) {
        if (!CVY_PUSH(&retyping->store->context.allocator, &needs, old->needs.items[i]->handle)) {
            fresh.result = cvy_retyping_fail_memory(retyping);
        }
    }
    const cvy_terms terms = cvy_new_terms_list(&fresh);
    const cvy_declare_desc desc = {.terms = &terms,
                                   .queries =
                                       &(cvy_queries){old->query_handles.items, old->query_handles.count},
                                   .needs = &(cvy_queries){needs.items, needs.count},
                                   .scatter = old->scatter,
                                   .is_local = system->permit.is_local};
    const cvy_result result = fresh.result ? fresh.result : cvy_system_declare(system, &desc);
    cvy_new_terms_free(&fresh);
    CVY_FREE(&retyping->store->context.allocator, &needs);
    return result;
}

cvy_result cvy_systems_retype(cvy_state *state, void *copy, cvy_retyping *retyping)
{
    cvy_schedule *schedule = state->owner;
    cvy_chains_settle_versions(schedule);
    cvy_result result = CVY_OK;
    for (size_t i = 0; !copy && i < schedule->by_handle.capacity && !result; i++) {
        const cvy_item *item = schedule->by_handle.buckets[i].value;
        result = item && !cvy_is_group(item) ? retype_system(retyping, cvy_as_system(item)) : CVY_OK;
    }
    return result;
}
