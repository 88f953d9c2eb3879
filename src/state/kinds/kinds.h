/* The kinds of state that the store itself holds. */
#ifndef COVEY_STATE_KINDS_KINDS_H
#define COVEY_STATE_KINDS_KINDS_H

#include "state/kind.h"

extern const cvy_state_kind cvy_index_kind, cvy_types_kind, cvy_tables_kind, cvy_sparse_kind;

#endif
