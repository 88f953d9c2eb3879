/* Saves the old game to the file that its argument names. old-game.cvy comes from this program, built against
 * release 1.0, and must never be written again. */
#include "versions/old_game.h"

int main(int argc, char **argv)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
    build_old_game(world);
    const bool failed = argc != 2 || cvy_world_error(world, NULL) || cvy_world_save(world, argv[1]);
    cvy_world_destroy(world);
    return failed;
}
