/* A plan lists the batches of one pass over a query, and is fixed before the first is called. It depends only
 * on the world's state and the grain, which is the most rows in a batch. */
#ifndef COVEY_QUERY_PLAN_H
#define COVEY_QUERY_PLAN_H

#include "query/filter.h"
#include "query/levels.h"

/* A read or write term's column in one table. */
typedef struct cvy_binding {
    uint64_t key;      /* cvy_component_quick_key */
    char *data;        /* null if the table lacks the component, or it is a tag */
    cvy_stamp *stamps; /* the column's for the first chunk; null unless `data` may be written */
    uint32_t size;
    unsigned column : 24; /* its index in the table; zero if it has no `data` */
    unsigned access : 6, writes : 1;
    unsigned repeats : 1; /* in a chain: an earlier system binds the same column */
} cvy_binding;

/* Makes a binding for each of the query's columns. */
void cvy_bind_columns(const cvy_query_record *query, const cvy_table *table, cvy_binding *bindings);

/* Points bindings at their table's memory, which may have moved. */
static inline void cvy_bindings_follow(cvy_binding *bindings, size_t count, const cvy_table *table)
{
    for (cvy_binding *binding = bindings; table->count && binding < bindings + count; binding++) {
        const cvy_column *column = &table->columns[binding->column];
        binding->data = binding->column ? column->data : NULL;
        binding->stamps = binding->writes ? cvy_table_stamp(table, column, 0) : NULL;
    }
}

/* An extent is a matching table, which may be empty. Each has `column_count` of the plan's bindings, in
 * order. */
typedef struct cvy_extent {
    const cvy_entity *entities;
    cvy_table *table;
    uint64_t signature;
    uint32_t stamp_stride;
    uint32_t count;
} cvy_extent;

static inline cvy_extent cvy_extent_of(cvy_table *table)
{
    return (cvy_extent){cvy_table_entities(table), table, table->signature, table->stored, table->count};
}

#define CVY_NO_MASK UINT32_MAX
#define CVY_LEVEL_MASK (UINT32_MAX - 1) /* the piece has a cvy_level_piece, which says which rows pass */

/* A piece is what replay orders and workers steal: the rows between two multiples of the grain in a chunk. If
 * it has a mask, only some of those rows pass: see schedule/scattered.c. */
typedef struct cvy_piece {
    uint32_t extent;
    uint32_t row, count;
    uint32_t first; /* the rows that pass before it */
    uint32_t mask;
} cvy_piece;

typedef CVY_VECTOR(cvy_piece) cvy_pieces;

typedef struct cvy_plan {
    uint64_t revision;         /* the store's when this was last known to hold; zero if it does not */
    uint64_t extents_revision; /* the store's when the extents and bindings last followed their tables */
    size_t total;              /* rows that pass */
    size_t grain;
    size_t asked_grain;
    size_t column_count; /* the query's */
    cvy_pieces pieces;   /* by table and row; with levels, by depth first */
    CVY_VECTOR(cvy_extent) extents;
    CVY_VECTOR(cvy_binding) bindings;
    CVY_VECTOR(cvy_mask) masks;
    cvy_levels levels; /* empty unless parents come first */
    /* Null, or the index for the query's first value filter, which is up to date whenever the plan is made.
     */
    const struct cvy_field_index *index;
    CVY_VECTOR(cvy_mask) candidates; /* working memory: see narrow_search */
    CVY_VECTOR(size_t) first_chunks;
} cvy_plan;

/* Returns the grain for a query that matches `rows` rows before filtering. If none is asked for, a small
 * query still makes a few batches, so that expensive entities spread over a few workers. */
static inline size_t cvy_plan_grain(size_t asked, size_t rows)
{
    enum {
        LEAST_GRAIN = 64,
        FEW_BATCHES = 4
    };
    size_t doublings = 0;
    for (size_t grain = LEAST_GRAIN; grain < CVY_CHUNK_ROWS; grain *= 2) {
        doublings += grain * FEW_BATCHES < rows;
    }
    return asked ? CVY_MIN(asked, CVY_CHUNK_ROWS) : (size_t)LEAST_GRAIN << doublings;
}

cvy_result cvy_plan_rebuild(cvy_store *store, cvy_plan *plan, cvy_view view, size_t grain,
                            cvy_ancestry *ancestry);

/* Makes the plan fit the world as it is. `grain` may be zero. Given an ancestry, parents come first. A
 * failure is reported and empties the plan. */
static inline cvy_result cvy_plan_refresh(cvy_store *store, cvy_plan *plan, cvy_view view, size_t grain,
                                          cvy_ancestry *ancestry)
{
    bool holds = plan->revision == store->tables.revision && plan->asked_grain == grain;
    return CVY_LIKELY(holds) ? CVY_OK : cvy_plan_rebuild(store, plan, view, grain, ancestry);
}

/* Prefetches the first rows of an extent, if the plan has it, since the processor cannot guess where the next
 * table's columns lie. For cached data every fourth line is enough; data in memory needs every line. */
CVY_INLINE void cvy_plan_prefetch(const cvy_plan *plan, size_t extent, bool is_cold)
{
    enum {
        STRIDE = 4 * CVY_CACHE_LINE,
        MOST_BYTES = 5 * STRIDE,
        MOST_CACHED_ROWS = 1 << 18
    };
    if (extent >= plan->extents.count) {
        return;
    }
    const size_t stride = is_cold || plan->total > MOST_CACHED_ROWS ? CVY_CACHE_LINE : STRIDE;
    const size_t rows = plan->extents.items[extent].count;
    const cvy_binding *binding = plan->bindings.items + extent * plan->column_count;
    for (const cvy_binding *end = binding + plan->column_count; binding != end; binding++) {
        CVY_PREFETCH(binding->stamps);
        const size_t bytes = CVY_MIN(rows * binding->size, MOST_BYTES);
        for (size_t at = 0; at < bytes; at += stride) {
            CVY_PREFETCH((const void *)((uintptr_t)binding->data + at));
        }
    }
}

/* Empties the plan and keeps its memory, so that it can serve another query. */
void cvy_plan_clear(cvy_plan *plan);
void cvy_plan_free(cvy_store *store, cvy_plan *plan);

#endif
