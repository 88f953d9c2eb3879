/* What the two files of the kind of state for sparse sets share. */
#ifndef COVEY_STATE_KINDS_SPARSE_H
#define COVEY_STATE_KINDS_SPARSE_H

#include "change/sparse.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"

static inline bool cvy_sparse_is_local(const cvy_sparse_set *set)
{
    return cvy_type_is_local(&set->component->type);
}

/* Once a restore or a load has replaced the entities, takes local values from those that are not the ones
 * that they were given to. `since` is as in cvy_state_kind.before_replacing. */
void cvy_sparse_settle_local(cvy_store *store, uint64_t since);

/* For a retyping, in the store or in the snapshot that it has come to. The first finds a type's set, if it
 * has one there. The second also makes it, or reports failure and returns null. */
cvy_sparse_set *cvy_sparse_set_in(const struct cvy_retyping *retyping, const cvy_component *component);
cvy_sparse_set *cvy_sparse_keep_set_in(const struct cvy_retyping *retyping, cvy_component *component);

/* Sets a set's holders and values aside, returns them, and leaves it room for `capacity` new ones. Its
 * `places` stay. Null after a reported failure. */
const cvy_sparse_set *cvy_sparse_renew(struct cvy_retyping *retyping, cvy_sparse_set *set, size_t capacity);

/* sparse_save.c: their namesakes in cvy_state_kind. */
void cvy_sparse_mark_types(const cvy_state *state, bool *used);
void cvy_sparse_encode(const cvy_state *state, cvy_encoder *encoder);
void cvy_sparse_decode(cvy_state *loaded, cvy_decoder *decoder);
cvy_result cvy_sparse_prepare_install(cvy_state *live, cvy_state *loaded);
void cvy_sparse_install(cvy_state *live, cvy_state *loaded);

/* Reads one value into the set of a type that is sparse now, wherever the file has that value. */
void cvy_sparse_decode_holder(cvy_decoder *decoder, cvy_saved_type *saved, cvy_entity entity,
                              uint64_t version);

#endif
