/* The model's one use of the library's internals. */
#include "world/world.h"

#include "model/program.h"

void switch_off_fusing(cvy_world *world)
{
    world->store.context.executor.unfused = true;
}
