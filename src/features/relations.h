/* Applies the rules of relations whose targets are destroyed.
 *
 * What happens follows from the world's state alone, and not from when an index was last refreshed or in
 * which order the targets died. A pass takes relations in order of their type's key and then of field, and
 * for each makes one change to all its holders of destroyed targets, in order of id. Passes over the
 * relations that destroy repeat until one does nothing, so a cascade takes a pass for each level, and no
 * stack. Passes over the other relations follow. */
#ifndef COVEY_FEATURES_RELATIONS_H
#define COVEY_FEATURES_RELATIONS_H

#include "tables/store.h"

cvy_result cvy_relations_apply_rules(cvy_store *store, bool only_local);

/* Ends a sync point, or a direct call that may have destroyed entities and came to `result`. While ids are
 * reserved for commands that wait, a relation may name an entity that is yet to live, so the rules wait too.
 */
static inline cvy_result cvy_relations_settle(cvy_store *store, cvy_result result)
{
    return CVY_UNLIKELY(store->types.has_relations) && !result && !store->index.reserved
               ? cvy_relations_apply_rules(store, false)
               : result;
}

#endif
