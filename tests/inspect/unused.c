/* A program that steps a world and inspects nothing. tools.py looks at what it links. */
#include <covey/covey.h>

int main(void)
{
    cvy_world *world = cvy_world_create(NULL);
    bool failed = !cvy_spawn(world) || cvy_world_step(world, 1);
    cvy_world_destroy(world);
    return failed;
}
