/* A query: its matching terms, and the tables that they match. */
#ifndef COVEY_QUERY_QUERY_H
#define COVEY_QUERY_QUERY_H

#include "query/term_kinds.h"
#include "tables/store.h"

typedef struct cvy_term_record {
    cvy_component *component;
    uint32_t access;
    uint32_t flags;
    uint32_t alternative;   /* the index of the next term of its any-of set, or zero */
    bool writes, excludes;  /* from the traits of its kind */
    bool follows;           /* it is an earlier term's alternative */
    bool implicit;          /* the user did not write it; the query's `hidden_traits` do its matching */
    bool is_sparse;         /* so every table may have rows that match it, and rows that do not */
    const cvy_field *field; /* that it filters or groups by, or null */
    uint64_t value;
} cvy_term_record;

typedef struct cvy_query_record {
    /* Read and write terms, then with terms, then without terms; each in the user's order. */
    CVY_VECTOR(cvy_term_record) terms;
    size_t column_count;    /* where the with terms begin */
    size_t first_excluded;  /* where the without terms begin */
    uint64_t filter;        /* bits that every matching table's filter has */
    uint32_t hidden_traits; /* that no matching table has */
    bool filters_changes, filters_switches;
    bool filters_rows;               /* some term is sparse, or names a field */
    bool has_sparse_columns;         /* some read or write term has sparse values */
    bool lists_rows;                 /* some term has CVY_ROW_LIST */
    const cvy_term_record *grouping; /* its CVY_GROUP_BY term, or null */
    const cvy_component *local_type; /* one of its local types, if it has any */

    CVY_VECTOR(cvy_table *) tables; /* the active tables that match, by signature; some may be empty */
    uint64_t seen;                  /* the tables' active_revision at the last refresh */

    cvy_query handle;      /* zero for a system's own */
    uint64_t last_version; /* of the host's last iteration or entity job */
    size_t users;          /* systems and iterations that keep it from being destroyed */
    size_t remade;         /* how often its handle was issued again; so many destroys leave it in place */
} cvy_query_record;

/* True if every matching entity has the type. */
static inline bool cvy_term_is_demanded(const cvy_term_record *term)
{
    return !term->excludes && !(term->flags & CVY_OPTIONAL) && term->flags < CVY_ANY_OF(1);
}

/* True if every matching table has the type. Only such a term keeps two systems apart: a sparse one would
 * leave them sharing chunks, and so stamps. */
static inline bool cvy_term_is_required(const cvy_term_record *term)
{
    return cvy_term_is_demanded(term) && !term->is_sparse;
}

/* The field and value of a term whose kind names a field. */
static inline const cvy_field_value *cvy_term_field_value(const cvy_term *term)
{
    return term->reserved && (cvy_traits_of(term->access).flags & CVY_TRAIT_NAMES_FIELD)
               ? (const void *)(uintptr_t)term->reserved
               : NULL;
}

static inline bool cvy_term_filters_values(const cvy_term_record *term)
{
    return term->access == CVY_ACCESS_WHERE;
}

static inline bool cvy_term_filters_switches(const cvy_term_record *term)
{
    return (term->component->type.kind & CVY_ENABLEABLE) && !term->excludes &&
           !(term->flags & (CVY_OPTIONAL | CVY_ON_OR_OFF));
}

/* True if which rows match depends on more than which tables do. */
static inline bool cvy_query_is_filtered(const cvy_query_record *query)
{
    return query->filters_changes || query->filters_switches || query->filters_rows;
}

/* Checks the form of every term of a list, which may be null, and registers their types. `owner` opens the
 * messages, as in `system "move"`. */
cvy_result cvy_terms_check(cvy_store *store, const cvy_terms *terms, const char *owner);

/* Returns the component of a term that cvy_terms_check has accepted. */
cvy_component *cvy_term_component(const cvy_store *store, const cvy_term *term);

/* Compiles the matching terms of a checked list into `query`, which is zeroed or was used before. */
cvy_result cvy_query_compile(cvy_store *store, cvy_query_record *query, const cvy_terms *terms,
                             const char *owner);

void cvy_query_free(cvy_store *store, cvy_query_record *query);

/* Forgets the tables that the query matched, since a trim may free them. */
void cvy_query_trim(cvy_store *store, cvy_query_record *query);

bool cvy_query_match_new_tables(cvy_store *store, cvy_query_record *query);

/* Matches the query against the tables that have become active since the last refresh. Writes nothing if the
 * active tables are the same. False if memory runs out. */
static inline bool cvy_query_try_refresh(cvy_store *store, cvy_query_record *query)
{
    return CVY_LIKELY(query->seen == store->tables.active_revision) ||
           cvy_query_match_new_tables(store, query);
}

/* The same, but reports failure. */
static inline cvy_result cvy_query_refresh(cvy_store *store, cvy_query_record *query)
{
    return cvy_query_try_refresh(store, query)
               ? CVY_OK
               : cvy_fail_memory(&store->context, "matching a query against new tables");
}

bool cvy_query_matches_table(const cvy_query_record *query, const cvy_table *table);

/* Counts the rows of the query's tables, ignoring its filters. */
size_t cvy_query_rows(const cvy_query_record *query);

#endif
