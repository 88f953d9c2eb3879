/* A world's entities and their components: the types, the entity index and the tables.
 *
 * The structure of a store changes only while no system runs, and only under one thread, though that thread
 * may spread a change over parts that write disjoint rows. So systems read all of this with no
 * synchronisation. */
#ifndef COVEY_TABLES_STORE_H
#define COVEY_TABLES_STORE_H

#include "tables/finder.h"
#include "tables/index.h"
#include "tables/sparse_set.h"
#include "tables/table.h"
#include "tables/writes.h"

typedef CVY_VECTOR(cvy_entity) cvy_entity_list;

/* The inherited tags in which all of an entity's descendants are known to agree with it: see change/tree.h.
 */
typedef struct cvy_uniform_tree {
    uint32_t generation; /* the entry is void for any other entity of this id */
    uint32_t tags;
} cvy_uniform_tree;

typedef struct cvy_uniform_trees {
    cvy_uniform_tree *items; /* by entity id; it may not reach the newest ids */
    size_t count, capacity;
    uint64_t tag_keys[32]; /* the tag that each bit stands for, or zero */
} cvy_uniform_trees;

/* Memory that any one operation may use while it runs. It is kept so that steady frames allocate nothing. */
typedef struct cvy_workspace {
    CVY_VECTOR(cvy_component *) components;
    cvy_entity_list entities;
    CVY_VECTOR(cvy_value) values;
    CVY_VECTOR(char) bytes;
    /* A mark is a word for each entity id, which an operation sets as it likes and zeroes before it ends.
     * Relaxed: the join of a spread orders one pass's writes before the next pass. */
    CVY_VECTOR(_Atomic uint32_t) marks;
} cvy_workspace;

/* Who wants to hear of structural changes. change/journal.h explains it. */
typedef struct cvy_journal {
    struct cvy_subscriber *subscribers;
    uint32_t watched_traits; /* the tables whose rows some subscriber follows have one of these */
} cvy_journal;

/* What a world remembers of its ids. change/ids.h explains these three. */
typedef struct cvy_id_state {
    uint64_t last;           /* the last id given; before the first, the birth shard with a count of zero */
    uint64_t stand_ins_kept; /* by the last search for those that nothing refers to */
} cvy_id_state;

typedef struct cvy_birth {
    uint64_t id;
    cvy_entity entity;
} cvy_birth;

typedef struct cvy_ids {
    cvy_id_state state;
    uint64_t key;     /* of cvy_id */
    bool is_adopting; /* the entities that are being spawned bring their ids */
    bool is_cached;
    CVY_VECTOR(cvy_birth) births;
    cvy_map others;
} cvy_ids;

/* A descriptor as a spawn gave it, and the column for its value. */
typedef struct cvy_spawn_place {
    uint64_t key, layout;
    const cvy_fields *fields; /* never dereferenced */
    const cvy_column *column;
    uint32_t kind;
} cvy_spawn_place;

/* The table for one list of plain types, and the place of each. change/spawn_one.c makes and uses these. */
typedef struct cvy_spawn_layout {
    cvy_table *table;
    size_t count;
    cvy_spawn_place places[];
} cvy_spawn_layout;

static inline size_t cvy_spawn_layout_bytes(size_t count)
{
    return sizeof(cvy_spawn_layout) + count * sizeof(cvy_spawn_place);
}

typedef struct cvy_store {
    cvy_context context; /* first, as the store is first in its world: see cvy_context.finder */
    cvy_index index;
    cvy_tables tables;
    /* Every write is stamped with the epoch, and each take, restore and hash begins a new one.
     * Unlike the version, it never goes back. */
    uint64_t epoch;
    cvy_journal journal;
    uint64_t replaced_epoch; /* that of the latest restore or load */
    size_t snapshot_count;
    CVY_VECTOR(cvy_sparse_set *) sparse_sets; /* by key */
    struct cvy_sparse_keeper *sparse_keeper;  /* see change/sparse.h */
    cvy_registry types;
    cvy_column_lists column_lists;
    cvy_map spawn_layouts; /* by a hash of their descriptors' addresses */
    cvy_write_log writes;
    cvy_workspace workspace;
    cvy_uniform_trees uniform_trees;
    CVY_VECTOR(struct cvy_state) states; /* what higher layers keep for this store: see state/kind.h */
    cvy_ids ids;
} cvy_store;

/* The caller has zeroed the store, and set its allocator, pool and reporter. Release it even on failure. */
cvy_result cvy_store_init(cvy_store *store);

/* Destroys every value, and frees the store's memory. */
void cvy_store_release(cvy_store *store);

/* Frees the workspace and all that follows single rows and ids, and forgets which trees are uniform. */
void cvy_store_trim(cvy_store *store);

void cvy_spawn_layouts_release(cvy_store *store);

/* Frees the cache that finds entities by their cvy_id. */
void cvy_ids_forget(cvy_store *store);

/* Makes sure that every entity id has a mark. False if memory runs out. */
bool cvy_store_reserve_marks(cvy_store *store);

static inline uint32_t cvy_mark_get(const cvy_store *store, cvy_entity entity)
{
    CVY_ASSERT((uint32_t)entity < store->workspace.marks.count);
    return atomic_load_explicit(&store->workspace.marks.items[(uint32_t)entity], memory_order_relaxed);
}

static inline void cvy_mark_set(const cvy_store *store, cvy_entity entity, uint32_t mark)
{
    CVY_ASSERT((uint32_t)entity < store->workspace.marks.count);
    atomic_store_explicit(&store->workspace.marks.items[(uint32_t)entity], mark, memory_order_relaxed);
}

/* The table that stands for no table: an entity comes from it when it is spawned, and goes to it when it
 * ends. */
static inline cvy_table *cvy_nowhere(const cvy_store *store)
{
    return store->tables.items[0];
}

static inline cvy_table *cvy_table_of_record(const cvy_store *store, const cvy_record *record)
{
    CVY_ASSERT(record->table < store->tables.count);
    return store->tables.items[record->table];
}

/* Null unless the entity is alive. */
static inline cvy_table *cvy_table_of_entity(const cvy_store *store, cvy_entity entity)
{
    const cvy_record *record = cvy_index_find(&store->index, entity);
    return record ? cvy_table_of_record(store, record) : NULL;
}

/* True if the entity is alive, and does not await cleanup. */
static inline bool cvy_entity_is_whole(const cvy_store *store, cvy_entity entity)
{
    const cvy_table *table = cvy_table_of_entity(store, entity);
    return table && !(table->traits & CVY_TABLE_DESTROYED);
}

/* Where one component of one entity is. `column` is null if the entity is dead or lacks the component. */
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
    CVY_ASSERT(cell.column->size && cell.row < cell.table->capacity);
    return cvy_column_at(cell.column, cell.row);
}

/* True if the component is there, and not switched off. */
static inline bool cvy_cell_is_on(cvy_cell cell)
{
    const cvy_column *switches =
        cell.column ? cvy_table_column(cell.table, cvy_switch_key(cell.column->key)) : NULL;
    return cell.column && !(switches && switches->data[cell.row]);
}

/* One component of one entity, in a table or a sparse set. `value` is null if it is absent or a tag. */
typedef struct cvy_held {
    bool is_held;
    void *value;
} cvy_held;

static inline cvy_held cvy_held_find(const cvy_store *store, cvy_entity entity,
                                     const cvy_component *component)
{
    if (cvy_type_is_sparse(&component->type)) {
        const size_t place = cvy_sparse_place(component->set, entity);
        return (cvy_held){place != CVY_NO_PLACE, cvy_sparse_value(component->set, place)};
    }
    const cvy_cell cell = cvy_cell_find(store, entity, component->type.key);
    return (cvy_held){cell.column != NULL, cell.column && cell.column->size ? cvy_cell_value(cell) : NULL};
}

/* Notes that one or more rows of a column were written at some version. Parts and batches may call it at
 * once, if they give the same version. */
CVY_INLINE void cvy_rows_stamp_at(const cvy_store *store, const cvy_table *table, const cvy_column *column,
                                  size_t row, size_t count, uint64_t version)
{
    CVY_ASSERT(count && row + count <= table->capacity);
    if (CVY_UNLIKELY(row + count <= table->tracked_rows)) {
        cvy_writes_stamp(table, column, row, count, version);
        return;
    }
    cvy_stamp *stamp = cvy_table_stamp(table, column, row);
    for (size_t chunk = row / CVY_CHUNK_ROWS; chunk <= (row + count - 1) / CVY_CHUNK_ROWS; chunk++) {
        cvy_stamp_refresh(stamp, version, store->epoch);
        stamp += table->stored;
    }
}

/* The same, for the host and merges. */
CVY_INLINE void cvy_rows_stamp(const cvy_store *store, const cvy_table *table, const cvy_column *column,
                               size_t row, size_t count)
{
    cvy_rows_stamp_at(store, table, column, row, count, store->context.version);
}

/* Reports why `action`, which a type's name may follow, cannot be done to an entity that is dead, pending or
 * awaiting cleanup. */
cvy_result cvy_fail_entity(cvy_store *store, cvy_entity entity, const char *action, const char *type_name);

#endif
