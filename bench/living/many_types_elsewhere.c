/* The second source file that uses the types of many_types.h. */
#include "many_types.h"

uint64_t get_all_elsewhere(cvy_world *world, cvy_entity entity)
{
    return get_all(world, entity);
}

uint64_t has_all_elsewhere(cvy_world *world, cvy_entity entity)
{
    return has_all(world, entity);
}

void set_all_elsewhere(cvy_world *world, cvy_entity entity, uint32_t value)
{
    set_all(world, entity, value);
}
