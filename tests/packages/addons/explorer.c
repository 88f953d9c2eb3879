/* A user of the explorer, which listens on a free port of this machine and stops again. */
#include <covey/explorer.h>

#include <stdio.h>
#include <string.h>

int main(void)
{
    cvy_world *world = cvy_world_create(NULL);
    cvy_explorer *explorer = cvy_explorer_create(world, NULL);
    if (strstr(cvy_explorer_url(explorer), "127.0.0.1") && cvy_explorer_poll(explorer, 0)) {
        puts("explorer works");
    }
    cvy_explorer_destroy(explorer);
    cvy_world_destroy(world);
    return 0;
}
