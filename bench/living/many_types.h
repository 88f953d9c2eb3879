/* What `get-many`, `has` and `set` do to one entity: one call for each of the 16 types that have fields. Two
 * source files compile these, each with its own descriptors, and take turns. */
#ifndef BENCH_MANY_TYPES_H
#define BENCH_MANY_TYPES_H

#include "aged_world.h"

static inline uint64_t get_all(cvy_world *world, cvy_entity entity)
{
    uint64_t sum = 0;
#define GET(T, words) sum += aged_scalar(cvy_get(world, entity, T)->x);
    AGED_EACH_DESCRIBED(GET)
#undef GET
    return sum;
}

/* Returns a bit for each type. */
static inline uint64_t has_all(cvy_world *world, cvy_entity entity)
{
    uint64_t bits = 0;
#define HAS(T, words) bits = 2 * bits + cvy_has(world, entity, T);
    AGED_EACH_DESCRIBED(HAS)
#undef HAS
    return bits;
}

static inline void set_all(cvy_world *world, cvy_entity entity, uint32_t value)
{
#define SET(T, words) cvy_set(world, entity, T, {.x = value++});
    AGED_EACH_DESCRIBED(SET)
#undef SET
}

/* The same, in the second file. */
uint64_t get_all_elsewhere(cvy_world *world, cvy_entity entity);
uint64_t has_all_elsewhere(cvy_world *world, cvy_entity entity);
void set_all_elsewhere(cvy_world *world, cvy_entity entity, uint32_t value);

#endif
