/* Decides when empty tables stop being active. */
#include "tables/active.h"

enum {
    STEPS_PER_CENSUS = 16,
    /* Retiring makes every query start over, so it waits for this many tables, and this part of the list. */
    FEWEST_RETIRED = 32,
    LEAST_RETIRED_PART = 4
};

static bool is_empty_since(const cvy_table *table, uint64_t revision)
{
    return !table->count && table->revision <= revision;
}

static void retire_tables(cvy_tables *tables, uint64_t empty_since)
{
    size_t kept = 0;
    for (size_t i = 0; i < tables->active.count; i++) {
        cvy_table *table = tables->active.items[i];
        if (is_empty_since(table, empty_since)) {
            table->active_since = 0;
        } else {
            tables->active.items[kept++] = table;
        }
    }
    if (kept < tables->active.count) {
        tables->active.count = kept;
        tables->retired_revision = tables->active_revision = ++tables->revision;
    }
}

void cvy_tables_retire_empty(cvy_tables *tables)
{
    retire_tables(tables, tables->revision);
}

void cvy_tables_age(cvy_tables *tables)
{
    if (++tables->steps_since_census < STEPS_PER_CENSUS || tables->active.count < FEWEST_RETIRED) {
        return;
    }
    size_t idle = 0;
    for (size_t i = 0; i < tables->active.count; i++) {
        idle += is_empty_since(tables->active.items[i], tables->census_revision);
    }
    if (idle >= CVY_MAX(FEWEST_RETIRED, tables->active.count / LEAST_RETIRED_PART)) {
        retire_tables(tables, tables->census_revision);
    }
    tables->census_revision = tables->revision;
    tables->steps_since_census = 0;
}
