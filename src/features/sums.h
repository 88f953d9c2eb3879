/* What one system has accumulated onto one type, and has yet to add to the components.
 *
 * Each thread adds into blocks of its own, which shadow consecutive rows and are made when first needed.
 * Integer sums do not depend on order, so it cannot be told which thread added what. */
#ifndef COVEY_FEATURES_SUMS_H
#define COVEY_FEATURES_SUMS_H

#include "tables/store.h"

typedef struct cvy_sums cvy_sums;

/* Null, or why values of the type cannot be accumulated, as words to follow "which". */
const char *cvy_sums_fault(const cvy_type *type);

/* Null if memory runs out. */
cvy_sums *cvy_sums_create(cvy_store *store, const cvy_component *component);
void cvy_sums_destroy(cvy_sums *self);
void cvy_sums_trim(cvy_sums *self);

/* Comes before the first addition of an update, and no row moves from then until the last settling. Reports
 * failure, after which additions do nothing. */
void cvy_sums_open(cvy_sums *self);

/* Any thread, with its own slot's index. Reports failure, after which the settling adds nothing at all. */
cvy_result cvy_sums_add(cvy_sums *self, size_t slot, const cvy_entity *entities, const void *values,
                        size_t count);

/* Adds the sums to the components, as writes of this version, and starts again from zero. */
void cvy_sums_settle(cvy_sums *self, uint64_t version, const struct cvy_system_record *system);

#endif
