/* The part of a plan that runs parents before their children. A level is all the pieces of one depth. */
#ifndef COVEY_QUERY_LEVELS_H
#define COVEY_QUERY_LEVELS_H

#include "query/ancestry.h"
#include "query/catalog.h"

/* One chunk of a matching table. */
typedef struct cvy_level_chunk {
    const cvy_table *table;
    cvy_ancestry_table *known; /* null if the table has no links, so that all its rows are roots */
    uint32_t extent, row, rows;
    uint32_t passed;        /* how many of its rows pass the filters */
    uint32_t first;         /* the rows that pass in earlier chunks */
    unsigned fetched_words; /* for which cvy_pass_descendants has prefetched the parents' places */
    bool is_due;            /* it passes the change filter as a whole, or there is none */
    cvy_mask *passing;      /* which rows pass, unless that is all or none; null if the query has no filter */
} cvy_level_chunk;

/* One layer of such a chunk. */
typedef struct cvy_level_layer {
    const cvy_layer *layer; /* null if the table has no links */
    uint32_t depth, chunk;
} cvy_level_layer;

typedef CVY_VECTOR(cvy_level_layer) cvy_level_layers;

/* What a piece of a level has beyond its cvy_piece. Its rows are those that both masks have. */
typedef struct cvy_level_piece {
    const cvy_mask *layer, *passing;  /* `passing` is null for all */
    const void *const *parent_values; /* from the chunk's first row */
    size_t first_batch;               /* the batches of earlier pieces */
} cvy_level_piece;

/* Returns the piece's rows, for which it may use `room`. */
static inline const cvy_mask *cvy_level_piece_rows(const cvy_level_piece *piece, cvy_mask *room)
{
    if (!piece->passing) {
        return piece->layer;
    }
    cvy_mask_intersect(room, piece->layer, piece->passing);
    return room;
}

typedef struct cvy_levels {
    /* When the plan was last known to hold. Parents change without the store's revision changing, so the
     * plan's own `revision` stays zero. */
    uint64_t store_revision, ancestry_revision;
    CVY_VECTOR(uint32_t) ends;          /* where the pieces of each level end */
    CVY_VECTOR(cvy_level_piece) pieces; /* one for each of the plan's */
    CVY_VECTOR(cvy_level_chunk) chunks; /* by table and row */
    cvy_level_layers layers;            /* by depth, and then by chunk */
    cvy_level_layers unsorted;
} cvy_levels;

struct cvy_plan;

/* Makes the pieces of a plan that has its extents and its grain, from a fresh ancestry. False if memory runs
 * out. */
bool cvy_plan_by_depth(const cvy_store *store, struct cvy_plan *plan, cvy_view view, cvy_ancestry *ancestry);

/* For a query with a change filter: adds to the rows that pass those whose parent has changed, or passes. */
void cvy_pass_descendants(const cvy_store *store, cvy_levels *levels, cvy_view view, cvy_ancestry *ancestry);

void cvy_levels_free(const cvy_store *store, cvy_levels *levels);

#endif
