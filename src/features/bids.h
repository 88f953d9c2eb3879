/* Ranks the bids of one type. It sorts them by key as a collected list is sorted, and then ranks each key's
 * bids apart from the others'. Every step is spread over the pool. */
#ifndef COVEY_FEATURES_BIDS_H
#define COVEY_FEATURES_BIDS_H

#include "features/lists.h"

typedef struct cvy_ranking cvy_ranking;

/* Null, or why the type holds no bids that can be ranked, as words to follow "which". */
const char *cvy_bids_fault(const cvy_type *type);

/* A ranking holds only working memory. Null if there is none. */
cvy_ranking *cvy_ranking_create(cvy_store *store, const cvy_component *component);
void cvy_ranking_destroy(cvy_ranking *self);
void cvy_ranking_trim(cvy_ranking *self);

/* Writes the result into every bid, as a write of this version. Reports failure, after which none has a
 * partner or rivals. */
void cvy_ranking_settle(cvy_ranking *self, uint64_t version, const struct cvy_system_record *system);

#endif
