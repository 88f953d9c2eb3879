/* One change, made to one entity or to many. Each reserves all that it needs first, so a failure, which it
 * reports, changes nothing. */
#ifndef COVEY_CHANGE_CHANGE_H
#define COVEY_CHANGE_CHANGE_H

#include "tables/store.h"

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

/* A verb for messages. */
const char *cvy_change_verb(cvy_change_kind kind);

/* Null, or why the change cannot be made with this type, to follow its name. Any thread. */
const char *cvy_change_fault(cvy_change_kind kind, const cvy_type *type);

/* Resolves the type into change->component, and checks it and the value. */
cvy_result cvy_change_prepare(cvy_store *store, cvy_change *change, const cvy_type *type);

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

/* For change_many.c: where the change takes an entity of this table, or null on failure. */
cvy_table *cvy_change_destination(cvy_store *store, cvy_table *table, const cvy_change *change);

/* For change_many.c: takes an entity to another table, which has room, or nowhere. */
void cvy_change_move(cvy_store *store, cvy_entity entity, cvy_table *to);

static inline bool cvy_change_reaches_descendants(const cvy_change *change)
{
    return !change->component ||
           ((change->component->type.kind & CVY_INHERITED) && change->kind <= CVY_CHANGE_REMOVE);
}

#endif
