/* Everything that a world stores: types, entities, tables, and the data that belongs to no entity.
 *
 * Its structure changes only on one thread at a time and while no system runs; the parts of a merge write
 * disjoint rows. So systems read all of this without synchronisation. */
#ifndef COVEY_STORAGE_STORE_H
#define COVEY_STORAGE_STORE_H

#include "base/array.h"
#include "base/map.h"
#include "storage/component.h"
#include "storage/crew.h"
#include "storage/failure.h"
#include "storage/index.h"
#include "storage/table.h"

/* Bits of cvy_store.gate: why a call from the host cannot simply go ahead. */
enum {
    CVY_GATE_HOOK = 1,      /* a type's hook is running */
    CVY_GATE_DRIVING = 2,   /* the host is inside a step, sync or wait, and not in an exclusive system */
    CVY_GATE_STARTED = 4,   /* a step or entity jobs were started and not waited for */
    CVY_GATE_ITERATING = 8, /* the host is iterating over batches */
};

typedef CVY_VECTOR(cvy_entity) cvy_entity_list;

enum {
    CVY_MAX_INGREDIENTS = 16,
    CVY_MAX_HOST_LOOKUPS = 64
};

typedef struct cvy_ingredient {
    cvy_type type; /* as the user gave it: compared, never followed */
    const cvy_column *column, *switches;
    bool is_special; /* it has switches or entity fields */
} cvy_ingredient;

/* The types of the last plain spawn, and where they went. */
typedef struct cvy_recipe {
    cvy_table *table;
    size_t count;
    cvy_ingredient ingredients[CVY_MAX_INGREDIENTS];
} cvy_recipe;

/* Entities that were spawned together have consecutive indexes and rows until they move. This is the table in
 * which most seem to lie so, if there is one. Nothing observable depends on it. */
typedef struct cvy_lineup {
    const cvy_table *table;
    size_t offset;  /* from an index to its row, modulo SIZE_MAX + 1 */
    uint64_t shape; /* the table's, when this was found */
    uint32_t calm;  /* steps for which that has lasted, up to the one that checks every row */
    uint32_t first_sure, sure_count; /* the rows of its longest run of consecutive handles, once checked */
} cvy_lineup;

typedef struct cvy_store {
    /* First, as the store is first in its world: cvy_get reads it without a call, and fills it when it
     * misses. Whatever shuts the gate, makes a table or may move the index closes it. */
    cvy_finder_ finder;
    /* Written by the driving thread alone. Relaxed: other threads read it only to be refused. */
    atomic_uint gate;

    cvy_index index;
    /* By id. Tables are never removed. The first stands for "nowhere": it has no components and no rows, and
     * the records of dead entities point to it. */
    CVY_VECTOR(cvy_table *) tables;

    /* The change version of whatever the host or a merge writes now: above that of every system so far. */
    uint64_t version;
    /* Goes with every write, like the version, but never rewinds. Snapshots advance it. */
    uint64_t stamp;
    /* Counts changes to any table's rows or memory. Cached plans compare it; nothing observable does. */
    uint64_t shape;
    uint64_t links_shape; /* `shape` when a parent last changed */
    uint64_t epoch;       /* counts the operations that use cvy_table_expect */

    cvy_map tables_by_signature;
    CVY_VECTOR(cvy_component *) components; /* by id, in order of first use: never an observable order */
    cvy_map components_by_key;
    cvy_component *prefab, *disabled, *destroyed, *links;
    cvy_component *channels; /* a list of the types that have carried events or collected items */
    bool has_hooks;          /* some type has a copy or destroy hook */
    bool has_delicate_tables;
    cvy_component *looked_up; /* a list of the types that systems look up */
    cvy_map blobs;

    /* Working memory, kept so that steady frames allocate nothing. */
    CVY_VECTOR(cvy_component *) component_list;
    cvy_entity_list entity_list;
    CVY_VECTOR(cvy_value) value_list;
    CVY_VECTOR(char) staging;
    /* A word for each entity index, all zero between operations; `count` of them are initialised. Relaxed:
     * the join of a spread orders its writes before the next pass. */
    CVY_VECTOR(_Atomic uint32_t) claims;

    cvy_recipe recipe;
    cvy_lineup lineup;
    size_t host_lookups; /* types whose columns are listed because the host gets them */

    cvy_allocator allocator;
    cvy_crew crew;
    cvy_failures failures;
} cvy_store;

/* The caller has zeroed the store and set its allocator, pool and reporter. Release it even on failure. */
cvy_result cvy_store_init(cvy_store *store);

/* Destroys every value, and frees the store's memory. */
void cvy_store_release(cvy_store *store);

/* Frees what is not in use, as far as memory allows. */
void cvy_store_trim(cvy_store *store);

/* Extends `claims` over every entity index. */
bool cvy_store_reserve_claims(cvy_store *store);

static inline uint32_t cvy_claim_get(const cvy_store *store, cvy_entity entity)
{
    return atomic_load_explicit(&store->claims.items[(uint32_t)entity], memory_order_relaxed);
}

static inline void cvy_claim_set(const cvy_store *store, cvy_entity entity, uint32_t claim)
{
    atomic_store_explicit(&store->claims.items[(uint32_t)entity], claim, memory_order_relaxed);
}

static inline unsigned cvy_gate_get(const cvy_store *store)
{
    return atomic_load_explicit(&store->gate, memory_order_relaxed);
}

/* Writes only if it is open, when no other thread reads it. */
static inline void cvy_finder_close(cvy_store *store)
{
    if (store->finder.record_count) {
        store->finder = (cvy_finder_){0};
    }
}

/* Gives the finder a shortcut to the component, as far as memory allows. The gate is open. */
void cvy_finder_learn(cvy_store *store, cvy_component *component);

/* Brings the lineup up to date, at the start of a step. */
void cvy_finder_survey(cvy_store *store);

/* Whatever moves a table's columns calls this afterwards. */
void cvy_finder_follow(const cvy_store *store, const cvy_table *table);

/* Sets the gate, and returns what it was. */
static inline unsigned cvy_gate_swap(cvy_store *store, unsigned gate)
{
    cvy_finder_close(store);
    unsigned before = cvy_gate_get(store);
    atomic_store_explicit(&store->gate, gate, memory_order_relaxed);
    return before;
}

/* A version of its own for one run of a system. */
static inline uint64_t cvy_store_deal_version(cvy_store *store)
{
    store->version += 2;
    return store->version - 1;
}

static inline cvy_table *cvy_nowhere(const cvy_store *store)
{
    return store->tables.items[0];
}

static inline cvy_table *cvy_table_of_record(const cvy_store *store, const cvy_record *record)
{
    return store->tables.items[record->table];
}

/* Where a component of an entity is. `column` is null if the entity is dead or has none. */
typedef struct cvy_cell {
    cvy_table *table;
    cvy_column *column;
    uint32_t row;
} cvy_cell;

CVY_INLINE cvy_cell cvy_cell_find(const cvy_store *store, cvy_entity entity, uint64_t key)
{
    const cvy_record *record = cvy_index_match(&store->index, entity);
    if (CVY_UNLIKELY(!record)) {
        return (cvy_cell){0};
    }
    cvy_table *table = cvy_table_of_record(store, record);
    return (cvy_cell){table, cvy_table_column(table, key), record->row};
}

static inline void *cvy_cell_value(cvy_cell cell)
{
    CVY_ASSUME(cell.column);
    return cvy_column_at(cell.column, cell.row);
}

/* True if the component is there, and not switched off. */
static inline bool cvy_cell_is_on(cvy_cell cell)
{
    const cvy_column *switches =
        cell.column ? cvy_table_column(cell.table, cvy_switch_key(cell.column->key)) : NULL;
    return cell.column && !(switches && switches->data[cell.row]);
}

/* Notes a write by the host or a merge. */
static inline void cvy_cell_mark(const cvy_store *store, cvy_cell cell)
{
    cvy_mark_set(cvy_table_mark(cell.table, cell.column, cell.row), store->version, store->stamp);
}

/* Reports why an entity that is not alive cannot be used for `action`, which a type name may follow. */
cvy_result cvy_fail_entity(cvy_store *store, cvy_entity entity, const char *action, const char *type_name);

#endif
