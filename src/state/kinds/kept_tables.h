/* The memory in which a snapshot keeps the rows of tables.
 *
 * It is one slab, with a piece for each table. A take writes to rows that lie far apart, which is several
 * times as quick on the huge pages that a large allocation gets. A table that outgrows its piece takes a new
 * one from the end of the slab, and when that is used up, all tables are packed into a new slab. */
#ifndef COVEY_STATE_KINDS_KEPT_TABLES_H
#define COVEY_STATE_KINDS_KEPT_TABLES_H

#include "tables/store.h"

typedef struct cvy_kept_table {
    cvy_table *live;
    /* Its piece, or null: the address of each stored column, then the versions, and then the values. */
    char **columns;
    uint32_t count, capacity;
    bool differs; /* from the plan of a take or restore until its commit */
} cvy_kept_table;

typedef struct cvy_table_order {
    uint64_t signature;
    size_t id;
} cvy_table_order;

/* Zeroed, it has no tables. */
typedef struct cvy_kept_tables {
    CVY_VECTOR(cvy_kept_table) tables; /* by id */
    CVY_VECTOR(cvy_table_order) order; /* by signature, since hooks show the order */
    char *slab;
    size_t slab_size, slab_used;
    size_t most_needed; /* the most bytes that a packing has needed for its rows since the last trim */
} cvy_kept_tables;

/* They lie as the live table's stamps do. */
static inline uint64_t *cvy_kept_versions(const cvy_kept_table *kept)
{
    return (void *)((char *)kept->columns +
                    cvy_round_up(kept->live->stored * sizeof(char *), sizeof(uint64_t)));
}

/* These two keep every value, and return false if memory runs out. The first lists the store's new tables,
 * and the second gives each table room for the rows that the live one has. */
bool cvy_kept_tables_list(cvy_store *store, cvy_kept_tables *self);
bool cvy_kept_tables_reserve(cvy_store *store, cvy_kept_tables *self);

/* Gives tables that have no memory yet at least the `capacity` that the caller has set. False if memory runs
 * out. */
bool cvy_kept_tables_allocate(cvy_store *store, cvy_kept_tables *self);

void cvy_kept_tables_trim(cvy_store *store, cvy_kept_tables *self);

/* Destroys the values too. */
void cvy_kept_tables_release(cvy_store *store, cvy_kept_tables *self);

/* The column's type if its values have hooks or are buffers, and otherwise null. */
static inline const cvy_component *cvy_column_owner(const cvy_table *table, const cvy_column *column)
{
    return (table->traits & CVY_TABLE_OWNS) && cvy_column_is_component(column) && column->component->owns
               ? column->component
               : NULL;
}

#endif
