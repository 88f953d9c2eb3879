/* The tables as a kind of state: every living entity's row, components and switches. The operations take
 * several files, and tables.c gathers them. */
#ifndef COVEY_STATE_KINDS_TABLES_H
#define COVEY_STATE_KINDS_TABLES_H

#include "state/diff.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

/* tables_hash.c */
uint64_t cvy_tables_hash(cvy_state *state, cvy_hasher *hasher);
uint64_t cvy_tables_hash_type(cvy_state *state, cvy_hasher *hasher, const cvy_component *component);
bool cvy_tables_diff(cvy_state *const sides[2], cvy_comparison *self);

/* tables_validate.c */
bool cvy_tables_validate(const cvy_state *state, cvy_flaw *flaw);

/* tables_copy.c */
typedef struct cvy_table_pair {
    cvy_table *live;
    cvy_table *copy; /* null until the table has had rows at a take; borrows the live table's `lookup` */
} cvy_table_pair;

/* A snapshot's copy of the tables. It is in order of signature, since hooks show the order. */
typedef CVY_VECTOR(cvy_table_pair) cvy_table_pairs;

cvy_result cvy_tables_plan_copy(cvy_state *state, void *copy, const cvy_mirror *mirror);
void cvy_tables_commit_copy(cvy_state *state, void *copy, const cvy_mirror *mirror);
void cvy_tables_release_copy(cvy_state *state, void *copy);

#endif
