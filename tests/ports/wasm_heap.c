/* WebAssembly's memory never shrinks, so a destroyed world must give all of it back to malloc. */
#include <covey/covey.h>

#ifdef __EMSCRIPTEN__

#include <malloc.h>
#include <stdio.h>

typedef struct Cargo {
    char bytes[64];
} Cargo;
CVY_COMPONENT(Cargo);

/* Its columns pass the size from which other systems map a block. */
static bool use_a_large_world(void)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
    bool worked = world != NULL;
    for (int i = 0; worked && i < 4; i++) {
        worked = cvy_spawn_many(world, 50000, NULL, CVY_ZERO(Cargo)) == CVY_OK;
    }
    cvy_world_destroy(world);
    return worked;
}

int main(void)
{
    bool worked = use_a_large_world();
    const size_t before = (size_t)mallinfo().uordblks;
    for (int i = 0; worked && i < 10; i++) {
        worked = use_a_large_world();
    }
    const size_t after = (size_t)mallinfo().uordblks;
    printf("bytes in use after one world: %zu; after ten more: %zu\n", before, after);
    return !worked || after > before;
}

#endif
