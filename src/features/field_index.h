/* Indexes on fields. An index is a cache: it remembers the values that each entity had when it last looked,
 * and a refresh looks again at those that may have changed. The journal names the entities that the host and
 * merges moved or wrote, and stamps name the chunks that systems wrote. */
#ifndef COVEY_FEATURES_FIELD_INDEX_H
#define COVEY_FEATURES_FIELD_INDEX_H

#include "change/journal.h"
#include "features/holders.h"
#include "state/kind.h"

#include <covey/index.h>

/* The distinct values under which one id is listed. It is all zero if there are none. */
typedef struct cvy_listing {
    cvy_entity entity;
    size_t count;
    union {
        uint64_t only;
        uint64_t *many; /* ascending */
    };
} cvy_listing;

struct cvy_field_index {
    cvy_holder_table holders;
    cvy_pages listings; /* by entity id */
    size_t listed;      /* the ids that have values */
    cvy_store *store;
    cvy_subscriber subscriber; /* has the component */
    const cvy_field *field;
    /* Readers of the type may start at once, and each refreshes the index under this lock. Only the first
     * finds anything to change, since the graph keeps writers away until all are done. The others write
     * nothing that is read without the lock, such as `is_stale`. */
    cvy_mutex lock;
    /* Some list may be unsorted. A started job sorts them while the host still holds the index, so the
     * release that clears this pairs with the acquire in cvy_holders, and publishes the sorted lists. */
    atomic_bool has_notes;
    uint64_t failed_segment;  /* see cvy_field_index_open_for_system */
    uint64_t seen;            /* systems' writes up to this version are in it */
    bool is_stale;            /* anything may have changed, and the next two lists are void */
    cvy_entity_list suspects; /* the entities to look at again */
    cvy_entity_list
        dead_targets; /* of a relation: all that it lists and that are destroyed, and perhaps others */
    CVY_VECTOR(uint64_t) found; /* working memory */
};

/* The data of the kind below, which is there to free them: no hash, snapshot or save has any of it. */
typedef struct cvy_field_indexes {
    CVY_VECTOR(cvy_field_index *) all;
    CVY_VECTOR(cvy_field_index *) relations; /* by the type's key, and then by field */
    size_t types_searched;                   /* for relations, by id */
    cvy_entity_list doomed;                  /* working memory */
} cvy_field_indexes;

extern const cvy_state_kind cvy_field_indexes_kind;

static inline const uint64_t *cvy_listing_values(const cvy_listing *listing)
{
    return listing->count > 1 ? listing->many : &listing->only;
}

/* Finds a field whose values can be compared. Otherwise reports why, in a message that `owner` opens. */
const cvy_field *cvy_comparable_field(cvy_context *context, const cvy_component *component, const char *name,
                                      const char *owner);

/* Finds or makes the index on such a field, which lasts as long as the store. Null after a reported failure.
 */
cvy_field_index *cvy_field_index_keep(cvy_store *store, cvy_component *component, const cvy_field *field);

/* Brings the index up to date, but leaves long lists unsorted. No system of this `version` or an earlier one
 * will write the type again, unless `may_be_written`. Reports failure, which leaves the index empty. */
cvy_result cvy_field_index_refresh(cvy_field_index *index, uint64_t version, bool may_be_written);

/* The same under the lock, and with every list sorted, so that batches read it with no lock. A system goes on
 * to read an index that it has left empty for lack of memory, so the others of its segment fail too, and do
 * not rebuild it meanwhile. `segment` is the world's version while they run, or zero if no other reader can
 * be running. */
void cvy_field_index_open_for_system(cvy_field_index *index, uint64_t version, uint64_t segment);

/* Refreshes it for the driver, while no system runs. A long list is then sorted only if it is read. An
 * iteration may go on writing at a version that has passed. */
static inline cvy_result cvy_field_index_open_for_host(cvy_field_index *index)
{
    const cvy_context *context = &index->store->context;
    return cvy_field_index_refresh(index, context->version, cvy_gate_get(context) & CVY_GATE_ITERATING);
}

/* One entry of what cvy_holders gives, or null past the end. It does not sort a list whose changes all lie
 * behind that place. */
cvy_entity cvy_holder_at(const cvy_field_index *index, uint64_t value, size_t place);

/* Empties an index for which memory has run out. Reports that, and returns the error. */
cvy_result cvy_field_index_fail(cvy_field_index *index);

#endif
