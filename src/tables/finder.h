/* Fills the finders of covey/finder.h, through which the inline cvy_get and cvy_lookup reach a component
 * without a call. A finder needs a type's column list: the address of the type's column in each table. */
#ifndef COVEY_TABLES_FINDER_H
#define COVEY_TABLES_FINDER_H

#include "tables/table.h"

/* The first three members make it a vector, by table id, of the type's column or null. It may not reach the
 * newest tables yet. A list never moves, since entity jobs read theirs while the host makes others. */
typedef struct cvy_column_list {
    char **items;
    size_t count, capacity;
    const cvy_component *component;
    bool is_for_systems;
    struct cvy_column_list *next_for_systems;
} cvy_column_list;

typedef struct cvy_column_lists {
    CVY_VECTOR(cvy_column_list *) by_type; /* by component id; null for most */
    cvy_column_list *for_systems;          /* the first of those that systems use */
    size_t for_host;                       /* how many were made because the host gets the type */
} cvy_column_lists;

/* Returns the column list for a type that a system looks up. Null if memory runs out. */
const cvy_column_list *cvy_column_lists_keep(struct cvy_store *store, const cvy_component *component);

/* Extends the lists that systems use over every table. False if memory runs out. */
bool cvy_column_lists_extend(struct cvy_store *store);

/* Whatever moves a table's columns calls this afterwards. */
void cvy_column_lists_follow(const struct cvy_store *store, const cvy_table *table);

/* For the validator: false if the column's type has a list that gives another address for this table. */
bool cvy_column_is_listed(const struct cvy_store *store, const cvy_table *table, const cvy_column *column);

void cvy_column_lists_release(struct cvy_store *store);

/* Gives a system's finder the entity index as it is now, and a shortcut to a type whose column list covers
 * every table. Both hold until the next structural change. */
void cvy_finder_add(cvy_finder_ *finder, const struct cvy_store *store, const cvy_column_list *list);

/* Gives the host's finder a shortcut to the type, as far as memory allows. The gate must be open. */
void cvy_finder_learn(struct cvy_store *store, const cvy_component *component);

#endif
