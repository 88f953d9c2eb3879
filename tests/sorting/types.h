/* The types that the tests of sorting, sums and bids share. */
#ifndef COVEY_TESTS_SORTING_TYPES_H
#define COVEY_TESTS_SORTING_TYPES_H

#include "support/scene.h"

typedef struct {
    int32_t value;
} Cell, Damage, Bruise, Faction;
#define ONE_INTEGER(T) .fields = CVY_FIELDS(CVY_FIELD(T, value, CVY_I32))
CVY_COMPONENT(Cell, ONE_INTEGER(Cell));
CVY_COMPONENT(Damage, ONE_INTEGER(Damage));
CVY_COMPONENT(Bruise, .kind = CVY_SPARSE, ONE_INTEGER(Bruise));
CVY_COMPONENT(Faction, .kind = CVY_SPARSE, ONE_INTEGER(Faction));

CVY_BID(Seat);
CVY_BID(Berth, .kind = CVY_ENABLEABLE);

static inline uint64_t draw(cvy_random *stream, uint64_t bound)
{
    return cvy_random_below(stream, bound);
}

static inline cvy_result sort_by_cell(cvy_world *world, cvy_query query)
{
    return cvy_query_sort(world, &(cvy_sort_desc){.query = query, .type = CVY_TYPE(Cell), .field = "value"});
}

#endif
