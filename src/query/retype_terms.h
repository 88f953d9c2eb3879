/* Writes out compiled terms as a user would give them for the types of a retyping, to be compiled again. */
#ifndef COVEY_QUERY_RETYPE_TERMS_H
#define COVEY_QUERY_RETYPE_TERMS_H

#include "query/query.h"
#include "state/retyping.h"

/* The caller sets the first two members, and zeroes the rest. After a failure, which is reported, adding does
 * nothing. */
typedef struct cvy_new_terms {
    cvy_retyping *retyping;
    const char *owner; /* as in `system "move"` */
    cvy_result result;
    CVY_VECTOR(cvy_term) terms;
    CVY_VECTOR(cvy_field_value) values; /* one for each term */
} cvy_new_terms;

/* The term's field, if it has one, is of the old description. A lookup's `value` is its query. */
void cvy_new_terms_add(cvy_new_terms *self, const cvy_term_record *term);
void cvy_new_terms_add_query(cvy_new_terms *self, const cvy_query_record *query);

/* Valid until the next addition. */
cvy_terms cvy_new_terms_list(const cvy_new_terms *self);

void cvy_new_terms_free(cvy_new_terms *self);

/* The `retype` of the catalog's kind of state. Each query keeps its address, its handle and its progress. */
cvy_result cvy_queries_retype(cvy_state *state, void *copy, cvy_retyping *retyping);

#endif
