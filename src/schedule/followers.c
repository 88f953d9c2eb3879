/* A system's use of what follows the journal: indexes, and its own readers of reactions. */
#include "schedule/access.h"

#include "features/field_index.h"
#include "features/reactions.h"

static const cvy_request reading_reactions = {CVY_ALLOWS(REACT), 0, "read the reactions to", "CVY_REACT"};
static const cvy_request reading_index = {CVY_ALLOWS(INDEX), 0, "read an index of", "CVY_INDEX"};

/* An index holds the values of every entity, so using one reads all of the type. Null after a reported
 * failure. */
static cvy_field_index *declare_index(cvy_system_record *system, cvy_component *component,
                                      const cvy_field *field)
{
    cvy_declarations *declared = &system->declared;
    cvy_context *context = &declared->store->context;
    cvy_field_index *index = cvy_field_index_keep(declared->store, component, field);
    if (index && (!CVY_PUSH(&context->allocator, &declared->indexes, index) ||
                  !CVY_PUSH(&context->allocator, &declared->touches, (cvy_touch){.component = component}))) {
        cvy_fail(context, CVY_ERROR_MEMORY, "out of memory while making system \"%s\"", system->item.name);
        return NULL;
    }
    declared->has_followers = true;
    return index;
}

cvy_result cvy_declare_follower(cvy_system_record *system, cvy_grant *grant, const cvy_term *term,
                                bool is_job)
{
    const cvy_field_value *named = cvy_term_field_value(term);
    cvy_component *component = grant->component;
    grant->allows |= 1U << term->access;
    if (named) {
        return declare_index(system, component, cvy_field_named(&component->type, named->field))
                   ? CVY_OK
                   : CVY_ERROR_MEMORY;
    }
    if (is_job) {
        return cvy_fail(&system->declared.store->context, CVY_ERROR_ARGUMENT,
                        "system \"%s\" runs once, so use cvy_world_reactions for %s", system->item.name,
                        component->type.name);
    }
    system->declared.has_followers = true;
    if (!grant->reader) {
        grant->reader =
            cvy_reader_create(system->declared.store, component, system->item.name, system->permit.is_local);
    }
    return grant->reader ? CVY_OK : CVY_ERROR_MEMORY;
}

/* A `run` system plans its queries as it goes, so an index that it outdates itself would not serve. */
cvy_result cvy_declare_value_filters(cvy_system_record *system, const cvy_query_record *query, cvy_plan *plan)
{
    const cvy_term_record *term = query->terms.items;
    while (term < query->terms.items + query->first_excluded && !cvy_term_filters_values(term)) {
        term++;
    }
    bool serves = term < query->terms.items + query->first_excluded;
    for (size_t i = 0; serves && plan != &system->plan && i < system->declared.touches.count; i++) {
        const cvy_touch *touch = &system->declared.touches.items[i];
        serves = touch->component != term->component || !touch->writes;
    }
    plan->index = serves ? declare_index(system, term->component, term->field) : NULL;
    return serves && !plan->index ? CVY_ERROR_MEMORY : CVY_OK;
}

void cvy_update_open_indexes(cvy_call *call, cvy_system_record *system)
{
    cvy_call_blame(call, system, false);
    /* A job that uses an index starts when all earlier jobs are done. */
    const uint64_t segment = system->permit.is_job ? 0 : call->context->version;
    for (size_t i = 0; i < system->declared.indexes.count; i++) {
        cvy_field_index_open_for_system(system->declared.indexes.items[i], system->update.version - 1,
                                        segment);
    }
}

void cvy_update_open_readers(const cvy_system_record *system)
{
    for (size_t i = 0; !system->is_direct && i < system->declared.grants.count; i++) {
        if (system->declared.grants.items[i].reader) {
            cvy_reader_show(system->declared.grants.items[i].reader);
        }
    }
}

void cvy_update_close_readers(const cvy_system_record *system)
{
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        cvy_reader *reader = system->declared.grants.items[i].reader;
        if (reader && atomic_exchange_explicit(&reader->was_asked, false, memory_order_relaxed) &&
            !system->is_direct) {
            cvy_reader_use_up(reader);
        }
    }
}

/* An exclusive system may change the world while it reads, so it gets a copy. */
const cvy_reactions *cvy_read_reactions_type(cvy_batch *batch, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &reading_reactions, &(cvy_result){CVY_OK});
    if (!grant) {
        return NULL;
    }
    if (!atomic_load_explicit(&grant->reader->was_asked, memory_order_relaxed)) {
        atomic_store_explicit(&grant->reader->was_asked, true, memory_order_relaxed);
        if (cvy_call_of(batch)->system->is_direct) {
            cvy_reader_take(grant->reader);
        }
    }
    return &grant->reader->view;
}

const cvy_field_index *cvy_read_index_type(cvy_batch *batch, const cvy_type *type, const char *field)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &reading_index, &(cvy_result){CVY_OK});
    if (!grant) {
        return NULL;
    }
    const cvy_call *call = cvy_call_of(batch);
    for (size_t i = 0; field && i < call->system->declared.indexes.count; i++) {
        cvy_field_index *index = call->system->declared.indexes.items[i];
        if (index->subscriber.component == grant->component && strcmp(index->field->name, field) == 0) {
            /* An exclusive system may have changed the world since it started. */
            return call->system->is_direct && cvy_field_index_open_for_host(index) ? NULL : index;
        }
    }
    cvy_fail(call->context, CVY_ERROR_ACCESS,
             "system \"%s\" asked to read the index of %s.%.255s, which it did not declare with CVY_INDEX",
             call->system->item.name, type->name, field ? field : "(null)");
    return NULL;
}
