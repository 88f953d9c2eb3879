/* Changes to the hierarchy that move rows. change/links.h has those that do not. */
#ifndef COVEY_FEATURES_HIERARCHY_H
#define COVEY_FEATURES_HIERARCHY_H

#include "change/links.h"

extern const struct cvy_state_kind cvy_hierarchy_kind; /* hierarchy_state.c */

/* Does the work of cvy_set_parent, directly or for a command. It reports a failure, which changes nothing. */
cvy_result cvy_tree_attach(cvy_store *store, cvy_entity child, cvy_entity parent);

#endif
