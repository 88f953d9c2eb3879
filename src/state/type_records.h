/* For kinds of state that keep one record for each type that uses them, such as its event log.
 *
 * A record is a struct whose first member is a `const cvy_component *`. It starts otherwise zeroed, and stays
 * at one address until the world ends. So a system finds its records once, when it is declared, and the host
 * may add others while that system runs. */
#ifndef COVEY_STATE_TYPE_RECORDS_H
#define COVEY_STATE_TYPE_RECORDS_H

#include "state/kind.h"

typedef struct cvy_type_records {
    CVY_VECTOR(void *) by_id;  /* null for a type that has no record */
    CVY_VECTOR(void *) by_key; /* ascending: the order for hooks and saves, since ids depend on history */
} cvy_type_records;

static inline void *cvy_type_record_at(const cvy_type_records *records, size_t place)
{
    return place < records->by_key.count ? records->by_key.items[place] : NULL;
}

/* Declares `type *record`, and runs the statement that follows for each record, in order of key. A `break`
 * in that statement acts as a `continue`. */
#define CVY_EACH_RECORD(type, record, records)                                                               \
    for (size_t record##_place = 0; cvy_type_record_at(records, record##_place); record##_place++)           \
        for (type *record = cvy_type_record_at(records, record##_place); record; record = NULL)

/* Null if the type has no record. */
static inline void *cvy_type_record_find(const cvy_type_records *records, const cvy_component *component)
{
    return component->id < records->by_id.count ? records->by_id.items[component->id] : NULL;
}

/* Finds the type's record, or makes one of `size` bytes. Reports failure, and returns null. */
void *cvy_type_record_keep(cvy_store *store, cvy_type_records *records, const cvy_component *component,
                           size_t size);

/* Calls `empty` on each record, and frees them all. */
void cvy_type_records_release(cvy_store *store, cvy_type_records *records, size_t size,
                              void (*empty)(cvy_store *store, void *record));

/* The rest is for kinds whose data is a cvy_type_records. This is their `prepare_install`. */
cvy_result cvy_type_records_prepare_install(cvy_state *live, cvy_state *loaded);

/* Calls `replace` on each live record, with the loaded record of its type or null. Then moves the loaded
 * records of the remaining types into the live store. */
void cvy_type_records_install(cvy_state *live, cvy_state *loaded,
                              void (*replace)(cvy_store *store, void *record, void *loaded_record));

#endif
