/* Adds and removes sparse components, and tells the journal.
 *
 * As new rows are built past the end of a table, new values are first staged past the end of their set. All
 * that can fail happens then, and committing them gives each a holder, in the order in which they were
 * staged.
 */
#ifndef COVEY_CHANGE_SPARSE_H
#define COVEY_CHANGE_SPARSE_H

#include "change/change.h"
#include "tables/id_arrays.h"

/* Once a store has a sparse set, this follows the journal, and takes the values of destroyed entities. */
typedef struct cvy_sparse_keeper {
    cvy_subscriber subscriber;
    cvy_store *store;
    cvy_id_epochs births; /* once there is a local set: when each id was last given to an entity, or freed */
} cvy_sparse_keeper;

/* Makes the keeper, and room in the store's list for `extra` more sets. False if memory runs out. */
bool cvy_sparse_expect_sets(cvy_store *store, size_t extra);

/* Lists a set that there is room for, as the component's. */
void cvy_sparse_adopt_set(cvy_store *store, cvy_sparse_set *set, cvy_component *component);

/* Null if there is none. Unlike the registry, the list of sets does not grow while an entity job runs. */
const cvy_sparse_set *cvy_sparse_set_of(const cvy_store *store, uint64_t key);

/* Finds or makes the type's set. Reports failure, and returns null. */
cvy_sparse_set *cvy_sparse_keep(cvy_store *store, cvy_component *component);

/* Reports that memory ran out, and returns that error. */
cvy_result cvy_sparse_fail(cvy_store *store, const cvy_component *component);

/* Makes sure that `count` entities could join the set: those listed, or else the next to be spawned. */
cvy_result cvy_sparse_expect(cvy_store *store, cvy_sparse_set *set, const cvy_entity *entities, size_t count);

/* Stages `count` values with the bytes of the value or array at `data`, which may be null or lie in the set.
 * Buffers get items of their own, but no hook runs. Reports failure. */
cvy_result cvy_sparse_stage(cvy_store *store, cvy_sparse_set *set, const void *data, size_t count,
                            bool is_array);

/* Undoes the staging in every set of the store. */
void cvy_sparse_unstage(cvy_store *store);

/* Gives the first staged value to an entity that was expected, and lives in `table`. */
CVY_INLINE void cvy_sparse_commit(cvy_store *store, cvy_sparse_set *set, cvy_entity entity,
                                  const cvy_table *table)
{
    uint32_t *slot = cvy_sparse_slot(set, entity);
    CVY_ASSUME(slot);
    CVY_ASSERT(set->staged && !*slot);
    const size_t place = set->count++;
    set->staged--;
    *slot = (uint32_t)place + 1;
    set->entities[place] = entity;
    cvy_sparse_stamp(set, place, store->context.version, store->epoch);
    cvy_journal_tell(set->component, CVY_NEWS_GAINED, entity, table, NULL);
}

/* Takes the value at a place from its holder, and fills the place with the last. Without a `table`, which is
 * the holder's, it tells nobody. Unless it `drops` the value, the caller has taken that over. */
CVY_INLINE void cvy_sparse_remove(cvy_store *store, cvy_sparse_set *set, size_t place, const cvy_table *table,
                                  bool drops)
{
    CVY_ASSERT(!set->staged && place < set->count);
    const cvy_component *component = set->component;
    const size_t size = component->type.size;
    const cvy_entity entity = set->entities[place];
    if (table) {
        cvy_journal_tell(component, CVY_NEWS_LOST, entity, table, cvy_sparse_value(set, place));
    }
    if (CVY_UNLIKELY(component->owns && drops)) {
        cvy_values_drop(&store->context, &component->type, cvy_sparse_value(set, place), 1);
    }
    const size_t last = --set->count;
    if (size) {
        cvy_bytes_move(set->values + place * size, set->values + last * size, size);
    }
    set->entities[place] = set->entities[last];
    set->versions[place] = set->versions[last];
    uint32_t *moved = cvy_sparse_slot(set, set->entities[last]);
    uint32_t *left = cvy_sparse_slot(set, entity);
    CVY_ASSUME(moved && left);
    *moved = (uint32_t)place + 1;
    *left = 0;
    cvy_epoch_set(&set->epoch, store->epoch);
}

/* Returns an entity's value of any type, and counts it as written by the driver. Null if there is none. */
void *cvy_value_edit(cvy_store *store, cvy_entity entity, const cvy_component *component);

typedef struct cvy_tag_change {
    uint32_t *slot; /* the entity's, in the set */
    cvy_entity entity;
    bool removes;
} cvy_tag_change;

/* Adds and removes a tag, and tells nobody. The caller stamps the set, which has room for `count` more. */
void cvy_sparse_change_tags(cvy_sparse_set *set, const cvy_tag_change *changes, size_t count,
                            uint64_t version);

/* cvy_change_entity for a sparse type, and an entity of `table` that accepts the change. */
cvy_result cvy_sparse_change(cvy_store *store, cvy_entity entity, const cvy_table *table,
                             const cvy_change *change);

/* Frees the store's sets and their keeper, and destroys the values. */
void cvy_sparse_release(cvy_store *store);

#endif
