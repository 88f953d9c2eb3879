/* A plugin that holds its own copy of Covey, and more thread-local data than any loader keeps spare. If one
 * variable in it needed static thread-local storage, all of them would, and it could not be loaded. */
#include <covey/covey.h>

enum {
    ENTITIES = 5000
};

typedef struct {
    int count;
} Visits;
CVY_COMPONENT(Visits);

static _Thread_local volatile unsigned char ones[1 << 16];

static void visit(cvy_batch *batch)
{
    Visits *visits = cvy_write(batch, Visits);
    for (size_t i = 0; i < batch->count; i++) {
        ones[i] = 1;
        visits[i].count += ones[i];
    }
}

/* True if a step visits every entity once. */
__attribute__((visibility("default"))) bool run_private_copy(int workers);

bool run_private_copy(int workers)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = workers});
    cvy_entity entities[ENTITIES];
    bool right =
        world && cvy_spawn_many(world, ENTITIES, entities, CVY_ZERO(Visits)) == CVY_OK &&
        cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Visits)), .each = visit}) &&
        cvy_world_step(world, 1) == CVY_OK;
    for (size_t i = 0; right && i < ENTITIES; i++) {
        right = cvy_get(world, entities[i], Visits)->count == 1;
    }
    cvy_world_destroy(world);
    return right;
}
