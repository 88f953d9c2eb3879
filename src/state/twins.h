/* The twins of a posted type: the types whose logs keep its events between the exchanges of shards. A twin is
 * named by its original and a suffix, and follows the original through a load and a retyping. */
#ifndef COVEY_STATE_TWINS_H
#define COVEY_STATE_TWINS_H

#include "state/retyping.h"

/* A twin's descriptor, which points to its own name. */
typedef struct cvy_twin_type {
    cvy_type type;
    char name[CVY_MAX_NAME + 1];
} cvy_twin_type;

/* Gives a layout a name and a suffix, which begins with its only underscore. False if that is too long. */
bool cvy_twin_describe(cvy_twin_type *twin, const cvy_type *layout, const char *name, const char *suffix);

/* The key that a twin had while its original had this name. */
uint64_t cvy_twin_former_key(const cvy_component *twin, const char *name);

/* The first entity field. Null if there is none, or if it is in a union. */
const cvy_field *cvy_addressee_field(const cvy_type *type);

/* True if a descriptor that has led to this component is that of a twin. CVY_POSTABLE gives T_posted the
 * former names of T, so it may lead to the original. */
bool cvy_describes_twin(const cvy_type *type, const cvy_component *component);

/* Adds to a retyping the twins of a component that is to become `type`. Reports failure. */
cvy_result cvy_retyping_add_twins(cvy_retyping *retyping, const cvy_component *original,
                                  const cvy_type *type);

#endif
