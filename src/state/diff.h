/* Finds where two worlds differ, and puts that into words. Values are compared by their terms of the hash, so
 * a comparison and the hashes cannot disagree. */
#ifndef COVEY_STATE_DIFF_H
#define COVEY_STATE_DIFF_H

#include "state/hash.h"

#include <covey/state.h>

typedef struct cvy_comparison {
    cvy_hasher sides[2];
    const cvy_state_kind *kind; /* the one that is being compared */
    cvy_difference *out;
} cvy_comparison;

/* A value on each side. */
typedef struct cvy_value_pair {
    const cvy_type *types[2];
    const char *values[2];
    cvy_entity owner;
} cvy_value_pair;

/* Starts the description anew, with the entity and the type that it is about. Either may be null. */
void cvy_diff_name_place(cvy_comparison *self, cvy_entity entity, const cvy_type *type);

/* These two add to the description, and return true. `first` tells in which world the thing is `so`. */
CVY_PRINTF(2) bool cvy_diff_say(cvy_difference *out, const char *format, ...);
bool cvy_diff_say_either(cvy_difference *out, bool first, const char *so, const char *otherwise);

/* If the values differ, describes them down to the field and element. */
bool cvy_values_differ(cvy_comparison *self, const cvy_value_pair *pair);

/* cvy_world_diff. `out` is zeroed. */
bool cvy_states_differ(cvy_store *first, cvy_store *second, cvy_difference *out);

#endif
