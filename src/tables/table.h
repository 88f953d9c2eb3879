/* The entities that have one set of components, with a contiguous column for each component. */
#ifndef COVEY_TABLES_TABLE_H
#define COVEY_TABLES_TABLE_H

#include "types/values.h"

#include <covey/query.h>

#include <stdatomic.h>

typedef struct cvy_column {
    uint64_t key; /* the component's, or its cvy_switch_key */
    char *data;
    cvy_component *component; /* null for the entities' own column */
    uint32_t size;
    uint32_t capacity;
} cvy_column;

/* When one chunk of one column was last written. The stamp of the entities' column says when the chunk was
 * last given rows, which writes every column; losing its last rows leaves no stamp. Every write sets the
 * version, but a write to single rows may set dirty bits instead of the epoch: see writes.h. Relaxed: batches
 * that share a chunk write the same values, and the graph orders them before any reader. */
typedef struct cvy_stamp {
    _Atomic uint64_t version, epoch;
} cvy_stamp;

/* A block is the rows that share a word of dirty bits, and a sum in the cache of the hash. */
#define CVY_BLOCK_ROWS ((size_t)64)
#define CVY_CHUNK_BLOCKS (CVY_CHUNK_ROWS / CVY_BLOCK_ROWS)

/* A bit for each row of the block that lies below `row`. */
static inline uint64_t cvy_block_rows_below(size_t block, size_t row)
{
    const size_t rows = row - CVY_MIN(row, block * CVY_BLOCK_ROWS);
    return rows < CVY_BLOCK_ROWS ? (UINT64_C(1) << rows) - 1 : UINT64_MAX;
}

/* The rows of a table that were written singly in this epoch. Relaxed: writers only set bits and flags, and
 * the end of their step or spread orders that before the driving thread collects them. */
typedef struct cvy_dirty_rows {
    _Atomic uint64_t *bits;   /* `stored` words for each block */
    _Atomic uint16_t *chunks; /* for each chunk, a flag for each of its blocks in which some bit is set */
    uint64_t epoch;           /* no entry of the write log for this table is later */
} cvy_dirty_rows;

/* Bits of cvy_table.traits. */
enum {
    CVY_TABLE_OWNS = 1,           /* some column has hooks or is a buffer */
    CVY_TABLE_CLEANUP = 2,        /* has cleanup components */
    CVY_TABLE_LINKS = 4,          /* has cvy_links */
    CVY_TABLE_DESTROYED = 8,      /* has cvy_destroyed */
    CVY_TABLE_SWITCHES = 16,      /* has enableable components */
    CVY_TABLE_ENTITY_FIELDS = 32, /* some column has entity fields */
    CVY_TABLE_SOMEWHERE = 64,     /* is not the table that stands for nowhere */
    CVY_TABLE_NOWHERE = 128,      /* is that table */
    CVY_TABLE_PREFAB = 256,       /* has cvy_prefab */
    CVY_TABLE_DISABLED = 512,     /* has cvy_disabled */
    CVY_TABLE_FOLLOWED = 1024,    /* one of its types has, or has had, subscribers of its own */
    CVY_TABLE_IDS = 2048,         /* has cvy_id */
    CVY_TABLE_GHOST = 4096,       /* has cvy_ghost */
    CVY_TABLE_GONE = CVY_TABLE_NOWHERE | CVY_TABLE_DESTROYED, /* whoever comes here was destroyed */
    /* Destroying one of its entities takes more than removing a row. */
    CVY_TABLE_NEEDS_TEARDOWN = CVY_TABLE_OWNS | CVY_TABLE_CLEANUP | CVY_TABLE_LINKS,
};

/* Where adding or removing one plain component led. */
typedef struct cvy_table_edge {
    struct cvy_table *table;
    cvy_column *column; /* the component's, in whichever of the two tables has it */
} cvy_table_edge;

enum {
    CVY_TABLE_EDGES = 4
};

typedef struct cvy_table {
    uint32_t count;
    uint32_t capacity;     /* the rows for which every column has room */
    uint32_t stored;       /* how many columns have bytes, the entities' column included */
    uint32_t column_count; /* those and the tags */
    uint32_t id;           /* it depends on history, so no observable order may follow it */
    uint32_t traits;
    uint32_t lookup_mask;
    uint32_t tracked_rows; /* the first rows, which have dirty bits; none until a snapshot or hash asks */
    uint32_t *lookup;      /* open addressing from key to column; zero is empty */
    cvy_stamp *stamps;     /* `stored` for each of `stamp_chunks` */
    uint64_t revision;     /* the store's, when its rows or memory last changed */
    uint64_t active_since; /* the store's revision when it became active (active.h); zero if it is not */
    /* The sum of its components' mixed keys. It depends on their names alone, no two tables share one, and
     * every observable order of tables follows it. */
    uint64_t signature;
    uint64_t filter;                       /* a bit for each component's key, to dismiss queries quickly */
    char *packed;                          /* the one block that holds all columns of a small table */
    cvy_table_edge edges[CVY_TABLE_EDGES]; /* a cache for the direct calls, by key */
    struct cvy_table *remains;             /* a cache for cvy_table_remains */
    uint64_t reservation;                  /* the next two members hold only while this equals the store's */
    size_t expected;                       /* rows that the current operation will append */
    size_t departing;                      /* rows that a merge is taking out */
    uint32_t stamp_chunks;
    cvy_dirty_rows dirty;
    /* First comes the entities' column, then the columns that have bytes in order of key, and then the tags
     * in order of key. */
    cvy_column columns[];
} cvy_table;

typedef CVY_VECTOR(uint32_t) cvy_table_ids;

/* All the tables of a store. The first three members make it a vector of them, by id. Only a trim
 * removes tables (renumber.h). The first stands for nowhere: it has no components and no rows, and the
 * records of dead entities point to it. */
typedef struct cvy_tables {
    cvy_table **items;
    size_t count, capacity;
    /* Counts changes to any table's rows or memory. Caches compare it, and nothing observable does. */
    uint64_t revision;
    uint64_t reservation;           /* counts the operations that use cvy_table_expect */
    CVY_VECTOR(cvy_table *) active; /* in order of active_since */
    uint64_t active_revision;       /* the revision when that list last changed */
    uint64_t retired_revision;      /* and when tables last left it */
    uint64_t census_revision;       /* and when its empty tables were last counted */
    size_t steps_since_census;
    cvy_map by_signature;
    CVY_VECTOR(cvy_table_ids) by_type; /* by component id: the tables that have it, ascending */
    bool any_needs_teardown;
} cvy_tables;

static inline cvy_table_ids cvy_tables_with(const cvy_tables *tables, const cvy_component *component)
{
    return component->id < tables->by_type.count ? tables->by_type.items[component->id] : (cvy_table_ids){0};
}

/* The key of the hidden column that holds an enableable type's switches: a byte a row, zero for on. */
static inline uint64_t cvy_switch_key(uint64_t key)
{
    return ~key;
}

struct cvy_store;

/* Makes the table that stands for nowhere. */
cvy_result cvy_tables_init(struct cvy_store *store);

/* Destroys every value, and frees every table. */
void cvy_tables_release(struct cvy_store *store);

/* These find or make a table. They report failure, and return null. */

/* For the components in store->workspace.components, which are distinct. */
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

/* Gives a table that has no memory room for exactly `rows`, in as few allocations as it can. False if memory
 * runs out. */
bool cvy_table_allocate(struct cvy_store *store, cvy_table *table, size_t rows);

/* Makes room for `extra` rows beyond those expected since store->tables.reservation last advanced. */
cvy_result cvy_table_expect(struct cvy_store *store, cvy_table *table, size_t extra);

/* Gives the empty table `to` the memory of the columns that it shares with `from`, in exchange for
 * its own.
 * False, with nothing done, if either is too small to have columns of its own. */
bool cvy_table_swap_columns(const struct cvy_store *store, cvy_table *to, cvy_table *from);

/* Drops the values in some rows, except in the columns that `kept`, which may be null, has too. */
void cvy_rows_drop(struct cvy_store *store, const cvy_table *table, size_t row, size_t count,
                   const cvy_table *kept);

/* True if the address lies in one of its columns. */
bool cvy_table_holds(const cvy_table *table, const void *address);

/* Orders pointers to tables by signature, for cvy_sort. */
bool cvy_table_precedes(const void *a, const void *b);

/* Undoes the making of a table that no query or lookup has met yet. */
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

/* The table that has the component of this key too or, if this table `has` it, lacks it. Null if there is no
 * such table yet. Any thread may ask. */
CVY_INLINE cvy_table *cvy_table_neighbour(const cvy_tables *tables, const cvy_table *table, uint64_t key,
                                          bool has)
{
    const uint64_t step = cvy_key_signature(key);
    return cvy_map_find(&tables->by_signature, has ? table->signature - step : table->signature + step);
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
static inline cvy_stamp *cvy_table_stamp(const cvy_table *table, const cvy_column *column, size_t row)
{
    return &table->stamps[row / CVY_CHUNK_ROWS * table->stored + (size_t)(column - table->columns)];
}

static inline uint64_t cvy_stamp_version(const cvy_stamp *stamp)
{
    return atomic_load_explicit(&stamp->version, memory_order_relaxed);
}

static inline uint64_t cvy_stamp_epoch(const cvy_stamp *stamp)
{
    return atomic_load_explicit(&stamp->epoch, memory_order_relaxed);
}

static inline void cvy_stamp_set(cvy_stamp *stamp, uint64_t version, uint64_t epoch)
{
    atomic_store_explicit(&stamp->version, version, memory_order_relaxed);
    atomic_store_explicit(&stamp->epoch, epoch, memory_order_relaxed);
}

/* The same, for writers that come back to one stamp many times, from several threads. */
static inline void cvy_stamp_refresh(cvy_stamp *stamp, uint64_t version, uint64_t epoch)
{
    if (cvy_stamp_version(stamp) != version || cvy_stamp_epoch(stamp) != epoch) {
        cvy_stamp_set(stamp, version, epoch);
    }
}

/* True if an entity of the table may be given the component: one that awaits cleanup must not linger. */
static inline bool cvy_table_accepts(const cvy_table *table, const cvy_type *type)
{
    return !(table->traits & CVY_TABLE_DESTROYED) || (type->kind & CVY_CLEANUP);
}

#endif
