/* Carries terms, and the queries that have handles, through a retyping. */
#include "query/retype_terms.h"

#include "query/catalog.h"

#include <stdio.h>

void cvy_new_terms_add(cvy_new_terms *self, const cvy_term_record *term)
{
    cvy_context *context = &self->retyping->store->context;
    const cvy_type *type = &term->component->type;
    const cvy_retype *retype = cvy_retype_of(self->retyping, term->component);
    uint64_t value = term->value;
    const cvy_field *field = term->field;
    if (field && retype) {
        const bool filters = cvy_term_filters_values(term);
        field = cvy_migration_follow(retype->migration, field->name, filters ? &value : NULL);
        value = filters ? value : 0;
    }
    if (!self->result && term->field && !field) {
        const bool has_field = retype && cvy_migration_follow(retype->migration, term->field->name, NULL);
        self->result = cvy_fail(context, CVY_ERROR_TYPE,
                                "cannot replace type %s, since %s has a term for its field %s, "
                                "%s is gone: take the term away first, or give the former name",
                                type->name, self->owner, term->field->name,
                                has_field ? "with a constant that" : "which");
    }
    if (!self->result &&
        !(CVY_PUSH(&context->allocator, &self->values,
                   (cvy_field_value){field ? field->name : NULL, value}) &&
          CVY_PUSH(&context->allocator, &self->terms, (cvy_term){type, term->access, term->flags, value}))) {
        self->result = cvy_retyping_fail_memory(self->retyping);
    }
}

void cvy_new_terms_add_query(cvy_new_terms *self, const cvy_query_record *query)
{
    for (size_t i = 0; i < query->terms.count && !query->terms.items[i].implicit; i++) {
        cvy_new_terms_add(self, &query->terms.items[i]);
    }
}

cvy_terms cvy_new_terms_list(const cvy_new_terms *self)
{
    for (size_t i = 0; i < self->terms.count; i++) {
        if (self->values.items[i].field) {
            self->terms.items[i].reserved = (uintptr_t)&self->values.items[i];
        }
    }
    return (cvy_terms){self->terms.items, self->terms.count};
}

void cvy_new_terms_free(cvy_new_terms *self)
{
    CVY_FREE(&self->retyping->store->context.allocator, &self->terms);
    CVY_FREE(&self->retyping->store->context.allocator, &self->values);
}

static void release_query_terms(cvy_store *store, void *query)
{
    cvy_query_free(store, query);
}

static cvy_result retype_query(cvy_retyping *retyping, cvy_query_record *query)
{
    const cvy_query_record *old = cvy_retyping_set_aside(retyping, query, sizeof *query, release_query_terms);
    if (!old) {
        return CVY_ERROR_MEMORY;
    }
    *query = (cvy_query_record){0};
    char owner[sizeof "query 0123456789abcdef"];
    (void)snprintf(owner, sizeof owner, "query %016llx", (unsigned long long)old->handle);
    cvy_new_terms fresh = {.retyping = retyping, .owner = owner};
    cvy_new_terms_add_query(&fresh, old);
    const cvy_terms terms = cvy_new_terms_list(&fresh);
    cvy_result result = fresh.result ? fresh.result : cvy_terms_check(retyping->store, &terms, owner);
    result = result ? result : cvy_query_compile(retyping->store, query, &terms, owner);
    cvy_new_terms_free(&fresh);
    query->handle = old->handle;
    query->last_version = old->last_version;
    query->users = old->users;
    query->remade = old->remade;
    return result;
}

cvy_result cvy_queries_retype(cvy_state *state, void *copy, cvy_retyping *retyping)
{
    const cvy_map *queries = &((cvy_catalog *)state->owner)->by_handle;
    cvy_result result = CVY_OK;
    for (size_t i = 0; !copy && i < queries->capacity && !result; i++) {
        result = queries->buckets[i].value ? retype_query(retyping, queries->buckets[i].value) : CVY_OK;
    }
    return result;
}
