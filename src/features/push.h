/* Makes a cvy_edit, directly or for a command. It goes breadth first from the edited entity through those
 * that derive from it, each one's heirs in order of id, so what it does follows from the state alone. */
#ifndef COVEY_FEATURES_PUSH_H
#define COVEY_FEATURES_PUSH_H

#include "features/lineage.h"

/* The arguments of cvy_edit_type. */
typedef struct cvy_edit_request {
    uint32_t edit;
    cvy_entity entity;
    const cvy_type *type;
    const char *field;
    const void *data;
} cvy_edit_request;

/* Null, or what is wrong with a request in any world, as a sentence. Any thread may ask. */
const char *cvy_edit_fault(const cvy_edit_request *request);

/* Reports failure, which changes nothing, except as CVY_PUSH_CHILD says. */
cvy_result cvy_edit_apply(cvy_store *store, const cvy_edit_request *request);

/* The edited entity, and then those that derive from it. */
typedef struct cvy_descent {
    cvy_family family;
    cvy_entity_list entities;
    CVY_VECTOR(uint32_t) bases; /* for each, the place of its base in `entities` */
} cvy_descent;

/* push_value.c: makes an edit that has a type, whose descriptor and value have been checked. */
cvy_result cvy_push_component(cvy_descent *descent, const cvy_edit_request *request,
                              cvy_component *component);

#endif
