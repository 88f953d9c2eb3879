/* The C side of the tests that mix the two languages. */
#include "from_c.h"

typedef struct {
    float x, y;
} Position, Velocity;
typedef struct {
    int frames;
} Fuse;
CVY_COMPONENT(Position);
CVY_COMPONENT(Velocity);
CVY_COMPONENT(Fuse);
CVY_TAG(Marked);

cvy_entity spawn_in_c(cvy_world *world)
{
    return cvy_spawn(world, CVY_VALUE(Shield, {5}), CVY_ZERO(Marked), CVY_VALUE(Fuse, {9}));
}

static void move(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    for (size_t i = 0; i < batch->count; i++) {
        position[i].x += velocity[i].x * batch->dt;
        position[i].y += velocity[i].y * batch->dt;
    }
}

static void burn(cvy_batch *batch)
{
    Fuse *fuse = cvy_write(batch, Fuse);
    const Position *position = cvy_read(batch, Position);
    for (size_t i = 0; i < batch->count; i++) {
        if (--fuse[i].frames <= 0) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_COPY(Position, &position[i]),
                            CVY_VALUE(Velocity, {-position[i].y, position[i].x}), CVY_VALUE(Fuse, {3}));
        }
    }
}

uint64_t run_sparks_in_c(int workers, int sparks, int frames)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = workers});
    for (int i = 0; i < sparks; i++) {
        cvy_spawn(world, CVY_ZERO(Position), CVY_VALUE(Velocity, {(float)(i % 100), (float)(i % 7)}),
                  CVY_VALUE(Fuse, {1 + i % 6}));
    }
    cvy_system_create(
        world, &(cvy_system_desc){.each = move, .terms = CVY_TERMS(CVY_WRITE(Position), CVY_READ(Velocity))});
    cvy_system_create(
        world, &(cvy_system_desc){.each = burn, .terms = CVY_TERMS(CVY_WRITE(Fuse), CVY_READ(Position))});
    cvy_group_run(world, CVY_FRAME, frames, 0.25);
    const uint64_t hash = cvy_world_hash(world);
    cvy_world_destroy(world);
    return hash;
}
