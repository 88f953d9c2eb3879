/* Keeps the list of active tables: those that have rows, or had some lately. Queries match only these, so a
 * table that stays empty costs a frame nothing. A table that is emptied and filled again and again stays on
 * the list, so that costs no query anything either. */
#ifndef COVEY_TABLES_ACTIVE_H
#define COVEY_TABLES_ACTIVE_H

#include "tables/table.h"

/* Is called when a table gets its first rows or loses its last. The list has room for every table. */
static inline void cvy_table_activate(cvy_tables *tables, cvy_table *table)
{
    if (!table->active_since) {
        CVY_ASSERT(tables->active.count < tables->active.capacity);
        tables->active.items[tables->active.count++] = table;
        table->active_since = tables->active_revision = tables->revision;
    }
}

/* Takes every empty table off the list. Each query must then match the list afresh. */
void cvy_tables_retire_empty(cvy_tables *tables);

/* Is called before each step. Retires the tables that have long been empty, once they are many. */
void cvy_tables_age(cvy_tables *tables);

#endif
