/* For kinds of state that keep one record for each type that uses them, such as its event log. Such a kind
 * says what to do with one record, and this module supplies the kind's operations as loops over all of them.
 *
 * A record is a struct whose first member is a `const cvy_component *`. It starts otherwise zeroed, and stays
 * at one address until the world ends. So a system finds its records once, when it is declared, and the host
 * may add others while that system runs. */
#ifndef COVEY_STATE_TYPE_RECORDS_H
#define COVEY_STATE_TYPE_RECORDS_H

#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

/* The kind's data, and also a snapshot's copy of it. */
typedef struct cvy_type_records {
    CVY_VECTOR(void *) by_id;  /* null for a type that has no record */
    CVY_VECTOR(void *) by_key; /* ascending: the order for hooks and saves, since ids depend on history */
} cvy_type_records;

/* Those with a namesake in cvy_state_kind have its contract. None may be null. */
typedef struct cvy_record_operations {
    size_t size;
    /* Null, or which invariant is broken, as words to follow "type NAME". */
    const char *(*fault)(const void *record);
    cvy_result (*plan_copy)(const cvy_mirror *mirror, void *to, const void *from);
    void (*commit_copy)(cvy_store *store, void *to, const void *from);
    /* A record that is saved gets one section. These two write and read what follows the type's key in it. */
    bool (*is_saved)(const void *record);
    void (*encode)(cvy_encoder *encoder, const void *record);
    void (*decode)(cvy_decoder *decoder, cvy_saved_type *saved, void *record);
    /* `loaded` is null if the file has no record of the type. */
    void (*install)(cvy_store *store, void *record, void *loaded);
    /* Only for a record whose type changes. */
    cvy_result (*retype)(struct cvy_retyping *retyping, void *record);
    void (*trim)(cvy_store *store, void *record);
    void (*release)(cvy_store *store, void *record);
} cvy_record_operations;

/* Initialises all members of a cvy_state_kind but its name, its tag, and those that hash and compare. */
#define CVY_RECORD_FOR_EACH_TYPE(operations)                                                                 \
    .records = (operations), .size = sizeof(cvy_type_records), .validate = cvy_records_validate,             \
    .copy_size = sizeof(cvy_type_records), .plan_copy = cvy_records_plan_copy,                               \
    .commit_copy = cvy_records_commit_copy, .trim_copy = cvy_records_trim_copy,                              \
    .release_copy = cvy_records_release, .mark_types = cvy_records_mark_types, .encode = cvy_records_encode, \
    .decode = cvy_records_decode, .prepare_install = cvy_records_prepare_install,                            \
    .install = cvy_records_install, .retype = cvy_records_retype, .trim = cvy_records_trim,                  \
    .release = cvy_records_release

bool cvy_records_validate(const cvy_state *state, cvy_flaw *flaw);
cvy_result cvy_records_plan_copy(cvy_state *state, void *copies, const cvy_mirror *mirror);
void cvy_records_commit_copy(cvy_state *state, void *copies, const cvy_mirror *mirror);
void cvy_records_mark_types(const cvy_state *state, bool *used);
void cvy_records_encode(const cvy_state *state, cvy_encoder *encoder);
void cvy_records_decode(cvy_state *loaded, cvy_decoder *decoder);
cvy_result cvy_records_prepare_install(cvy_state *live, cvy_state *loaded);
void cvy_records_install(cvy_state *live, cvy_state *loaded);
cvy_result cvy_records_retype(cvy_state *state, void *copies, struct cvy_retyping *retyping);
void cvy_records_trim_copy(cvy_state *state, void *copies);
void cvy_records_trim(cvy_state *state);
void cvy_records_release(cvy_state *state, void *data);

/* Finds or makes the type's record. Reports failure, and returns null. */
void *cvy_type_record_keep(const cvy_state *state, const cvy_component *component);

/* Null if the type has no record. */
static inline void *cvy_type_record_find(const cvy_type_records *records, const cvy_component *component)
{
    return component->id < records->by_id.count ? records->by_id.items[component->id] : NULL;
}

static inline void *cvy_type_record_at(const cvy_type_records *records, size_t place)
{
    return place < records->by_key.count ? records->by_key.items[place] : NULL;
}

/* Declares `type *record`, and runs the statement that follows for each record, in order of key. A `break`
 * in that statement acts as a `continue`. */
#define CVY_EACH_RECORD(type, record, records)                                                               \
    for (size_t record##_place = 0; cvy_type_record_at(records, record##_place); record##_place++)           \
        for (type *record = cvy_type_record_at(records, record##_place); record; record = NULL)

#endif
