/* One change, made to one entity or to many. Each function reserves all that it needs first, so a failure,
 * which it reports, changes nothing. */
#ifndef COVEY_CHANGE_CHANGE_H
#define COVEY_CHANGE_CHANGE_H

#include "change/commit.h"

typedef enum cvy_change_kind {
    CVY_CHANGE_ADD,
    CVY_CHANGE_SET,
    CVY_CHANGE_APPEND, /* single entities only */
    CVY_CHANGE_REMOVE,
    CVY_CHANGE_ENABLE,
    CVY_CHANGE_DISABLE,
    CVY_CHANGE_DESTROY,
} cvy_change_kind;

typedef struct cvy_change {
    cvy_change_kind kind;
    cvy_component *component; /* null to destroy */
    const void *data;         /* the value to set, or the items to append */
    size_t count;             /* of those items */
} cvy_change;

static inline bool cvy_change_gives(cvy_change_kind kind)
{
    return kind == CVY_CHANGE_ADD || kind == CVY_CHANGE_SET || kind == CVY_CHANGE_APPEND;
}

/* True if the change decides whether the entity has the component. */
static inline bool cvy_change_gives_or_takes(cvy_change_kind kind)
{
    return cvy_change_gives(kind) || kind == CVY_CHANGE_REMOVE;
}

/* The change as a verb, for messages. */
const char *cvy_change_verb(cvy_change_kind kind);

/* Null, or why the change cannot be made with this type, as words to follow "which". Any thread may ask. */
static inline const char *cvy_change_fault(cvy_change_kind kind, const cvy_type *type)
{
    if (type->kind & CVY_MANAGED_) {
        return "is built in, and only the library changes it";
    }
    if (kind == CVY_CHANGE_APPEND && !type->item_size) {
        return "is not a buffer";
    }
    if ((kind == CVY_CHANGE_ENABLE || kind == CVY_CHANGE_DISABLE) && !(type->kind & CVY_ENABLEABLE)) {
        return "is not enableable: declare it with .kind = CVY_ENABLEABLE";
    }
    return NULL;
}

/* Sets or appends to a value that the entity has already. The data has been checked. */
CVY_INLINE cvy_result cvy_change_cell(cvy_store *store, cvy_cell cell, cvy_change_kind kind, const void *data,
                                      size_t count)
{
    const cvy_component *component = cell.column->component;
    void *value = cvy_cell_value(cell);
    const cvy_result result = kind == CVY_CHANGE_APPEND
                                  ? cvy_buffer_add(&store->context, &component->type, value, data, count)
                                  : cvy_value_overwrite(&store->context, component, value, data);
    if (!result) {
        cvy_cell_stamp(store, cell);
    }
    return result;
}

/* Resolves the type into change->component, and checks it and the value. */
cvy_result cvy_change_prepare(cvy_store *store, cvy_change *change, const cvy_type *type);

/* Makes a prepared change to one entity, and to its descendants if the change reaches them. */
cvy_result cvy_change_entity(cvy_store *store, cvy_entity entity, const cvy_change *change);

/* All the rows that a table has now, or else a list of entities. */
typedef struct cvy_selection {
    cvy_table *table;
    const cvy_entity *entities;
    size_t count;
} cvy_selection;

typedef CVY_VECTOR(cvy_selection) cvy_selections;

/* Passes over entities that are dead or refuse the change, and counts them in `skipped` unless that is null.
 * A value to set is copied to each, and then destroyed. */
cvy_result cvy_change_many(cvy_store *store, const cvy_selection *selections, size_t count,
                           const cvy_change *change, uint64_t *skipped);

/* Decides where a change takes an entity of this table, which may be that same table or nowhere. `has` says
 * whether the table has the component of this key. If the destination does not exist yet, `may_make`
 * makes it, and the result is null only after a reported failure. Without `may_make`, the result is null and
 * nothing is written, so the parts of a merge can ask at once. */
CVY_INLINE cvy_table *cvy_destination(cvy_store *store, cvy_table *table, cvy_change_kind kind, uint64_t key,
                                      bool has, bool may_make)
{
    if (kind == CVY_CHANGE_DESTROY) {
        return !(table->traits & CVY_TABLE_CLEANUP) ? cvy_nowhere(store)
               : may_make                           ? cvy_table_remains(store, table)
                                                    : table->remains;
    }
    if (cvy_change_gives(kind) ? has : kind != CVY_CHANGE_REMOVE || !has) {
        return table;
    }
    cvy_table *to = may_make ? cvy_table_toggle(store, table, cvy_component_find(&store->types, key))
                             : cvy_table_neighbour(&store->tables, table, key, has);
    const bool is_cleaned_up =
        has && to && (to->traits & (CVY_TABLE_DESTROYED | CVY_TABLE_CLEANUP)) == CVY_TABLE_DESTROYED;
    return CVY_UNLIKELY(is_cleaned_up) ? cvy_nowhere(store) : to;
}

/* cvy_destination for a prepared change, on the driving thread. */
cvy_table *cvy_change_destination(cvy_store *store, cvy_table *table, const cvy_change *change);

/* Lets go of the parent and the values that an entity cannot take to another table, or to nowhere, and
 * commits its move. That table has room. */
void cvy_change_move(cvy_store *store, cvy_entity entity, cvy_table *to);

static inline bool cvy_change_reaches_descendants(const cvy_change *change)
{
    return !change->component ||
           ((change->component->type.kind & CVY_INHERITED) && cvy_change_gives_or_takes(change->kind));
}

/* The next two serve the direct calls in the common case that needs no preparing: the type is plain, and the
 * world recognises its descriptor. Otherwise they change nothing, and return false. */

/* Sets a component that the entity has. */
CVY_INLINE bool cvy_try_overwrite(const cvy_store *store, cvy_cell cell, const cvy_type *type,
                                  const void *data)
{
    if (CVY_UNLIKELY(!cell.column->size || !cvy_value_is_ready(cell.column->component, type, data))) {
        return false;
    }
    /* Stores that miss the cache wait their turn, but prefetches overlap. */
    void *value = cvy_cell_value(cell);
    CVY_PREFETCH(value);
    cvy_cell_stamp(store, cell);
    cvy_bytes_copy(value, data, type->size);
    return true;
}

/* Fills the table's edge for a key, if the destination exists and differs by one column and no more. */
bool cvy_edge_find(cvy_store *store, cvy_table *table, uint64_t key, cvy_table_edge *edge);

/* Removes a component that the entity has, or else adds one that it lacks with this value, if the destination
 * exists and has room. */
CVY_INLINE bool cvy_try_toggle(cvy_store *store, cvy_entity entity, cvy_table *from, size_t row,
                               cvy_change_kind kind, const cvy_type *type, const void *data)
{
    const bool removes = kind == CVY_CHANGE_REMOVE;
    const uint64_t key = cvy_known_key_of(type);
    cvy_table_edge *edge = &from->edges[cvy_key_home(key) % CVY_TABLE_EDGES];
    if (CVY_UNLIKELY(!edge->column || edge->column->key != key) && !cvy_edge_find(store, from, key, edge)) {
        return false;
    }
    cvy_table *to = edge->table;
    const cvy_column *odd = edge->column;
    if (CVY_UNLIKELY(removes != (to->column_count < from->column_count) || to->count == to->capacity ||
                     !cvy_value_is_ready(odd->component, type, data))) {
        return false;
    }
    if (!removes && odd->size) {
        cvy_bytes_copy(cvy_column_at(odd, to->count), kind == CVY_CHANGE_ADD ? odd->component->initial : data,
                       odd->size);
    }
    cvy_row_shift_values(from, row, to, odd, removes);
    CVY_ASSUME(from->id && to->id && from != to);
    cvy_commit_one(store, entity, from, row, to, CVY_ROWS_SHIFTED);
    return true;
}

#endif
