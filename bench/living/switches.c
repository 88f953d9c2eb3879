/* The cases that move the half of the entities that is switched on: Covey's side, and the rows. */
#include "switches.h"

#include "living.h"
#include "peers/peers.h"
#include "scene.h"

CVY_TAG(Active, .kind = CVY_ENABLEABLE);

static void move(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    const float dt = batch->dt;
    for (size_t n = 0; n < batch->count; n++)
        add_scaled(&position[batch->rows[n]], &velocity[batch->rows[n]], dt, 1);
}

static void add_system(cvy_world *world)
{
    const cvy_terms *terms =
        CVY_TERMS(CVY_WRITE(Position), CVY_READ(Velocity), CVY_WITH(Active, CVY_ROW_LIST));
    cvy_system_create(world, &(cvy_system_desc){.each = move, .terms = terms});
}

static void *create(const bench_load *load)
{
    scene *self = scene_create_with_handles(load);
    scene_spawn(self, 0, load->entities, CVY_TYPE(Position), &CVY_ZERO(Active), 1);
    uint64_t stream = load->seed;
    for (size_t i = 0; i < load->entities; i++)
        if (switched_off(load, i, &stream))
            cvy_enable(self->world, self->entities[i], Active, false);
    add_system(self->world);
    return self;
}

static const bench_side covey_switches = SCENE_SIDE(create, NULL, scene_step, scene_checksum);

void bench_list_switches(bench_suite *suite)
{
    bench_row row = {.name = "switches-random", .load = {.entities = 100000, .variant = SWITCHES_RANDOM}};
    row.ours = &covey_switches;
    row.note =
        "half of the entities are switched off. EnTT iterates a view that is led by a tag on the others.";
    bench_add_at(suite, row, 1, ENTT(switches), 1.0);
    row.name = "switches-alternating";
    row.load.variant = SWITCHES_ALTERNATING;
    bench_add_at(suite, row, 1, ENTT(switches), 1.0);
}
