/* Keeps the finders of covey/finder.h, through which the inline cvy_get, cvy_has and cvy_lookup reach a
 * component without a call. A finder leads from a type to its column list: the address of the type's column
 * in each table. Lists change only when tables do, so reading never writes, and any number of threads may
 * read. */
#ifndef COVEY_TABLES_FINDER_H
#define COVEY_TABLES_FINDER_H

#include "tables/table.h"

/* The first three members make it a vector, by table id, of the type's column or null. It covers every table.
 * Its items move only when a table is made, or at a trim. */
typedef struct cvy_column_list {
    char **items;
    size_t count, capacity;
    const cvy_component *component;
    bool is_for_systems; /* then it is kept however few tables have the type */
} cvy_column_list;

/* A list costs a pointer for every table, so a type that very few of very many tables have goes without. */
typedef struct cvy_column_lists {
    CVY_VECTOR(cvy_column_list *) by_type; /* by component id */
    size_t length;                         /* of each list */
} cvy_column_lists;

/* Readies the lists for one more table, of the components in the store's workspace. False if memory runs out.
 */
bool cvy_column_lists_reserve(struct cvy_store *store);

/* Returns the column list for a type that a system looks up, which lasts as long as the store. Null if memory
 * runs out. */
const cvy_column_list *cvy_column_lists_keep(struct cvy_store *store, const cvy_component *component);

/* Whatever makes a table or moves its columns calls this afterwards. */
void cvy_column_lists_follow(const struct cvy_store *store, const cvy_table *table);

/* These undo a failed load: the first before it removes a table, and the second after it has removed types.
 */
void cvy_column_lists_forget(struct cvy_store *store, const cvy_table *table);
void cvy_column_lists_drop_newest(struct cvy_store *store);

/* Refills and shortens the lists, after tables have been freed and the others given new ids. */
void cvy_column_lists_renumber(struct cvy_store *store);

/* For the validator: false if the column's type has a list that gives another address for this table. */
bool cvy_column_is_listed(const struct cvy_store *store, const cvy_table *table, const cvy_column *column);

void cvy_column_lists_release(struct cvy_store *store);

/* What serves the lookups of one system. */
typedef struct cvy_lookup_finder {
    cvy_finder_ finder;
    cvy_shortcut_ shortcuts[CVY_BATCH_SHORTCUTS_];
} cvy_lookup_finder;

/* For the systems that declare no lookup. */
extern const cvy_lookup_finder cvy_empty_finder;

/* Adds or refreshes a shortcut among `count`, unless they are crowded there. It holds until a list moves.
 */
void cvy_shortcuts_add(cvy_shortcut_ *shortcuts, size_t count, const cvy_column_list *list);

/* Does the work of cvy_get_many and cvy_lookup_many. `component` is null if the world has not met the type.
 */
cvy_result cvy_values_find(struct cvy_store *store, const cvy_component *component,
                           const cvy_entity *entities, size_t count, const void **values);

#endif
