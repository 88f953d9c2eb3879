/* The entities that have one set of components, with a contiguous column for each component. */
#ifndef COVEY_STORAGE_TABLE_H
#define COVEY_STORAGE_TABLE_H

#include "storage/component.h"

#include <covey/query.h>

#include <stdatomic.h>

typedef struct cvy_column {
    uint64_t key; /* the component's, or its cvy_switch_key */
    char *data;
    cvy_component *component; /* null for the entities' own column */
    uint32_t size;
    uint32_t capacity;
} cvy_column;

/* When one chunk of one column was last written. The mark of the entities' column says when the chunk was
 * last given rows, which writes every column; losing its last rows leaves no mark. Relaxed: batches that
 * share a chunk write the same values, and the graph orders them before any reader. */
typedef struct cvy_mark {
    _Atomic uint64_t version, stamp;
} cvy_mark;

/* Bits of cvy_table.traits. */
enum {
    CVY_TABLE_OWNS = 1,      /* some column has hooks or is a buffer */
    CVY_TABLE_CLEANUP = 2,   /* has cleanup components */
    CVY_TABLE_LINKS = 4,     /* has cvy_links */
    CVY_TABLE_DESTROYED = 8, /* has cvy_destroyed */
    CVY_TABLE_SWITCHES = 16, /* has enableable components */
    CVY_TABLE_POINTS = 32,   /* some column has entity fields */
    /* Destroying one of its entities takes more than removing a row. */
    CVY_TABLE_DELICATE = CVY_TABLE_OWNS | CVY_TABLE_CLEANUP | CVY_TABLE_LINKS,
};

enum {
    CVY_TABLE_EDGES = 4
};

/* The table that has one component more, or one less. */
typedef struct cvy_neighbour {
    const cvy_component *component;
    struct cvy_table *table;
    uint32_t column; /* the component's, in whichever of the two has it */
    bool adds;
    bool is_plain; /* moving between them takes only bytes, and shifts the columns after that one */
} cvy_neighbour;

typedef struct cvy_table {
    uint32_t count;
    uint32_t capacity;     /* the least of its columns' */
    uint32_t stored;       /* columns that have bytes */
    uint32_t column_count; /* and tags */
    uint32_t id;           /* depends on history: never an observable order */
    uint32_t traits;
    uint32_t lookup_mask;
    uint32_t mark_chunks;
    uint32_t *lookup; /* open addressing from key to column; zero is empty */
    cvy_mark *marks;  /* `stored` for each of `mark_chunks` */
    uint64_t shape;   /* the store's, when its rows or memory last changed */
    /* The sum of its components' mixed keys. It depends on their names alone, no two tables share one, and
     * every observable order of tables follows it. */
    uint64_t signature;
    uint64_t filter;                      /* a bit for each component's key, to dismiss queries quickly */
    char *packed;                         /* the one block that holds all columns of a small table */
    cvy_neighbour edges[CVY_TABLE_EDGES]; /* a cache for cvy_table_toggle */
    struct cvy_table *remains;            /* a cache for cvy_table_remains */
    uint64_t epoch;                       /* the next two hold while this is the store's */
    size_t expected;
    size_t departing; /* rows that a merge is taking out */
    /* The entities; then those with bytes, by key; then tags, by key. */
    cvy_column columns[];
} cvy_table;

struct cvy_store;

/* Makes the table that stands for nowhere. */
cvy_result cvy_tables_init(struct cvy_store *store);

/* These find or make a table. They report failure, and return null. */

/* For the components in store->component_list, which are distinct. */
cvy_table *cvy_table_of_list(struct cvy_store *store);
/* With the component added if it is absent, and removed if it is there. */
cvy_table *cvy_table_toggle(struct cvy_store *store, cvy_table *table, cvy_component *component);
/* Without the components of any of `kinds`, and without `also`, which may be null. */
cvy_table *cvy_table_without(struct cvy_store *store, const cvy_table *table, uint32_t kinds,
                             const cvy_component *also);
/* Where a destroyed entity goes: nowhere, unless it has cleanup components. */
cvy_table *cvy_table_remains(struct cvy_store *store, cvy_table *table);

/* Makes room for `rows` in all. Reports failure, after which the table holds what it did. */
cvy_result cvy_table_reserve(struct cvy_store *store, cvy_table *table, size_t rows);

/* Makes room for `extra` rows beyond those expected since store->epoch last advanced. */
cvy_result cvy_table_expect(struct cvy_store *store, cvy_table *table, size_t extra);

/* Gives the empty table `to` the memory of the columns that it shares with `from`, in exchange for its own.
 * False, with nothing done, if either is too small to have columns of its own. */
bool cvy_table_swap_columns(const struct cvy_store *store, cvy_table *to, cvy_table *from);

/* True if the address lies in one of its columns. */
bool cvy_table_holds(const cvy_table *table, const void *address);

/* Orders pointers to tables by signature, for cvy_sort. */
bool cvy_table_precedes(const void *a, const void *b);

/* Undoes the making of a table that no query, lookup or edge has met yet. */
void cvy_tables_remove_last(struct cvy_store *store);

void cvy_table_trim(struct cvy_store *store, cvy_table *table);
void cvy_table_free_columns(struct cvy_store *store, cvy_table *table);
void cvy_table_release(struct cvy_store *store, cvy_table *table);

/* What a component adds to a signature, and to a filter. */
static inline uint64_t cvy_key_signature(uint64_t key)
{
    return cvy_mix(key);
}

static inline uint64_t cvy_key_filter(uint64_t key)
{
    return UINT64_C(1) << (cvy_mix(key) & 63);
}

static inline uint32_t cvy_key_home(uint64_t key)
{
    return (uint32_t)(key >> 36);
}

CVY_INLINE cvy_column *cvy_table_column(const cvy_table *table, uint64_t key)
{
    for (uint32_t at = cvy_key_home(key);; at++) {
        uint32_t column = table->lookup[at & table->lookup_mask];
        if (!column) {
            return NULL;
        }
        if (CVY_LIKELY(table->columns[column].key == key)) {
            return (cvy_column *)&table->columns[column];
        }
    }
}

static inline bool cvy_table_has(const cvy_table *table, const cvy_component *component)
{
    return cvy_table_column(table, component->type.key) != NULL;
}

/* True for the one column that stands for each component: not the entities' column, and not a switch. */
static inline bool cvy_column_is_component(const cvy_column *column)
{
    return column->component && column->key == column->component->type.key;
}

static inline void *cvy_column_at(const cvy_column *column, size_t row)
{
    return column->data + row * column->size;
}

static inline cvy_entity *cvy_table_entities(const cvy_table *table)
{
    return (cvy_entity *)(void *)table->columns[0].data;
}

/* `column` has bytes. */
static inline cvy_mark *cvy_table_mark(const cvy_table *table, const cvy_column *column, size_t row)
{
    return &table->marks[row / CVY_CHUNK_ROWS * table->stored + (size_t)(column - table->columns)];
}

static inline uint64_t cvy_mark_version(const cvy_mark *mark)
{
    return atomic_load_explicit(&mark->version, memory_order_relaxed);
}

static inline void cvy_mark_set(cvy_mark *mark, uint64_t version, uint64_t stamp)
{
    atomic_store_explicit(&mark->version, version, memory_order_relaxed);
    atomic_store_explicit(&mark->stamp, stamp, memory_order_relaxed);
}

/* The same, for writers that come back to one mark many times, from several threads. */
static inline void cvy_mark_refresh(cvy_mark *mark, uint64_t version, uint64_t stamp)
{
    if (cvy_mark_version(mark) != version ||
        atomic_load_explicit(&mark->stamp, memory_order_relaxed) != stamp) {
        cvy_mark_set(mark, version, stamp);
    }
}

/* True if an entity of the table may be given the component: one that awaits cleanup must not linger. */
static inline bool cvy_table_accepts(const cvy_table *table, const cvy_type *type)
{
    return !(table->traits & CVY_TABLE_DESTROYED) || (type->kind & CVY_CLEANUP);
}

#endif
