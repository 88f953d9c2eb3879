/* The tables as a kind of state: every living entity's row, components and switches. The operations take
 * several files, and tables.c gathers them. */
#ifndef COVEY_STATE_KINDS_TABLES_H
#define COVEY_STATE_KINDS_TABLES_H

#include "state/diff.h"
#include "state/kinds/kept_tables.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

/* One table's terms of the latest hash. */
typedef struct cvy_table_sums {
    /* For each block and then each column, one more than the sum of its terms; zero if that is not known. */
    CVY_VECTOR(uint64_t) blocks;
    size_t rows;
} cvy_table_sums;

/* The kind's data. */
typedef struct cvy_tables_data {
    CVY_VECTOR(cvy_table_sums) sums; /* by id; a table for which there was no memory has none */

    /* Only a load uses the rest. */
    size_t count_before;           /* how many tables the live store had before the load */
    cvy_sorted_map before;         /* those tables, in the order in which hooks see their values dropped */
    CVY_VECTOR(cvy_table *) homes; /* the live table for each loaded one, by the id of that */
} cvy_tables_data;

/* True if a whole chunk of a column counts as written after the epoch `since`. */
static inline bool cvy_chunk_is_newer(const cvy_table *table, size_t chunk, size_t column, uint64_t since)
{
    const cvy_stamp *stamps = &table->stamps[chunk * table->stored];
    return cvy_stamp_epoch(&stamps[0]) > since || cvy_stamp_epoch(&stamps[column]) > since;
}

/* True if that holds for some column of some chunk of the first `rows` rows. */
static inline bool cvy_table_has_newer_chunk(const cvy_table *table, size_t rows, uint64_t since)
{
    const cvy_stamp *stamps = table->stamps;
    const size_t count = CVY_MIN(cvy_divide_up(rows, CVY_CHUNK_ROWS), table->stamp_chunks) * table->stored;
    size_t at = 0;
    while (at < count && cvy_stamp_epoch(&stamps[at]) <= since) {
        at++;
    }
    return at < count;
}

/* tables_hash.c */
uint64_t cvy_tables_hash(cvy_state *state, cvy_hasher *hasher);
uint64_t cvy_tables_hash_type(cvy_state *state, cvy_hasher *hasher, const cvy_component *component);
void cvy_tables_forget_sums(cvy_state *state);
/* The terms of one chunk, which may have no rows: their order, values and switches. It uses no cache. */
uint64_t cvy_chunk_hash(cvy_hasher *hasher, const cvy_table *table, size_t chunk);

/* tables_diff.c */
bool cvy_tables_diff(cvy_state *const sides[2], cvy_comparison *self);

/* tables_validate.c */
bool cvy_tables_validate(const cvy_state *state, cvy_flaw *flaw);

/* tables_retype.c */
cvy_result cvy_tables_retype(cvy_state *state, void *copy, struct cvy_retyping *retyping);
void cvy_tables_after_retyping(cvy_state *state, void *copy);

/* tables_copy.c */
cvy_result cvy_tables_plan_copy(cvy_state *state, void *copy, const cvy_mirror *mirror);
void cvy_tables_commit_copy(cvy_state *state, void *copy, const cvy_mirror *mirror);
void cvy_tables_trim_copy(cvy_state *state, void *copy);
void cvy_tables_release_copy(cvy_state *state, void *copy);

/* tables_save.c: their namesakes in cvy_state_kind. */
void cvy_tables_mark_types(const cvy_state *state, bool *used);
void cvy_tables_encode(const cvy_state *state, cvy_encoder *encoder);
void cvy_tables_decode(cvy_state *loaded, cvy_decoder *decoder);

#endif
