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
    return kind <= CVY_CHANGE_APPEND;
}

/* The change as a verb, for messages. */
const char *cvy_change_verb(cvy_change_kind kind);

/* Null, or why the change cannot be made with this type, as words to follow "which". Any thread may ask. */
const char *cvy_change_fault(cvy_change_kind kind, const cvy_type *type);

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
           ((change->component->type.kind & CVY_INHERITED) && change->kind <= CVY_CHANGE_REMOVE);
}

/* Adds, sets or removes a plain type, for the direct calls, in the common case that needs no preparing: the
 * world recognises the descriptor, and the destination exists and has room. Otherwise this changes nothing,
 * and returns false. */
CVY_INLINE bool cvy_change_try(cvy_store *store, cvy_entity entity, cvy_change_kind kind,
                               const cvy_type *type, const void *data)
{
    const cvy_record *record = cvy_index_find(&store->index, entity);
    if (CVY_UNLIKELY(!record || !type)) {
        return false;
    }
    cvy_table *from = cvy_table_of_record(store, record);
    cvy_column *column = cvy_table_column(from, type->key);
    if (kind == CVY_CHANGE_SET && column) {
        if (CVY_UNLIKELY(!column->size || !cvy_value_is_ready(column->component, type, data))) {
            return false;
        }
        cvy_cell_stamp(store, (cvy_cell){from, column, record->row});
        cvy_bytes_copy(cvy_column_at(column, record->row), data, column->size);
        return true;
    }
    const bool removes = kind == CVY_CHANGE_REMOVE;
    if (removes != (column != NULL) || CVY_UNLIKELY(from->traits & CVY_TABLE_DESTROYED)) {
        return false;
    }
    cvy_table *to = cvy_destination(store, from, kind, type->key, removes, false);
    if (CVY_UNLIKELY(!to || to->count == to->capacity)) {
        return false;
    }
    column = removes ? column : cvy_table_column(to, type->key);
    if (CVY_UNLIKELY(!column || !cvy_value_is_ready(column->component, type, data))) {
        return false;
    }
    const bool writes = kind == CVY_CHANGE_SET && column->size;
    if (writes) {
        cvy_bytes_copy(cvy_column_at(column, to->count), data, column->size);
    }
    CVY_ASSUME(from->id && to->id && from != to);
    cvy_commit_one(
        store,
        (cvy_move){from, to, {.first = record->row}, .entities = &entity, .written = writes ? column : NULL});
    return true;
}

#endif
