/* Lets a trim free the tables that no longer have rows, and gives the others consecutive ids in their old
 * order. Only the entity index and snapshots keep a table or its id across a trim: every cache has been freed
 * by then. The three calls come in this order, and none can fail. */
#ifndef COVEY_TABLES_RENUMBER_H
#define COVEY_TABLES_RENUMBER_H

#include "tables/store.h"

/* Sets the id of each empty table to zero. Whoever still needs one then calls cvy_table_hold. */
void cvy_tables_mark_unused(const cvy_store *store);

static inline void cvy_table_hold(cvy_table *table)
{
    table->id = 1;
}

/* Gives the tables that are in use their new ids. The store still lists every table under its old one. */
void cvy_tables_renumber(const cvy_store *store);

/* Between the previous call and the next, takes an index from the old ids to the new. */
void cvy_index_renumber_tables(const cvy_store *store, const cvy_index *index);

void cvy_tables_free_unused(cvy_store *store);

#endif
