/* The `relations` cases: their frame, Covey's side, and the rows. */
#include "targeting.h"

#include "living.h"
#include "peers/peers.h"

#include <covey/covey.h>

static void aim_at_random(targeting *world, size_t slot)
{
    const size_t other = draw_below(&world->stream, world->targets - 1);
    world->store->aim(world, world->units[slot], world->units[other + (other >= slot)]);
}

void targeting_populate(targeting *world, const bench_load *load, const targeting_store *store)
{
    *world = (targeting){store, load->entities, load->entities / (size_t)load->variant, .stream = load->seed};
    world->units = bench_array(world->count, sizeof *world->units);
    for (size_t slot = 0; slot < world->count; slot++)
        world->units[slot] = store->spawn(world);
    for (size_t slot = 0; slot < world->count; slot++)
        aim_at_random(world, slot);
}

void targeting_frame(void *state)
{
    targeting *world = state;
    for (size_t i = 0; i < world->count / 100; i++)
        aim_at_random(world, draw_below(&world->stream, world->count));
    for (size_t i = 0; i < world->targets / 1000; i++) {
        const size_t slot = draw_below(&world->stream, world->targets);
        world->store->destroy(world, world->units[slot]);
        world->units[slot] = world->store->spawn(world);
        aim_at_random(world, slot);
    }
    world->tally = 3 * world->tally + world->store->ask_all(world);
}

uint64_t targeting_checksum(void *state)
{
    return ((targeting *)state)->tally;
}

typedef struct Health {
    int points;
} Health;
typedef struct Aim {
    cvy_entity target;
} Aim;
CVY_COMPONENT(Health);
CVY_COMPONENT(Aim, .fields = CVY_FIELDS(CVY_RELATION(Aim, target, CVY_THEN_REMOVE)));

typedef struct army {
    targeting base;
    cvy_world *world;
} army;

static uint64_t spawn(targeting *base)
{
    return cvy_spawn(((army *)base)->world, CVY_ZERO(Health));
}

static void destroy_unit(targeting *base, uint64_t unit)
{
    cvy_destroy(((army *)base)->world, unit);
}

static void aim(targeting *base, uint64_t unit, uint64_t target)
{
    cvy_set(((army *)base)->world, unit, Aim, {target});
}

static uint64_t ask_all(targeting *base)
{
    const cvy_field_index *index = cvy_get_index(((army *)base)->world, Aim, target);
    uint64_t sum = 0, sink = 0;
    for (size_t slot = 0; slot < base->targets; slot++) {
        const cvy_entities holders = cvy_holders(index, base->units[slot]);
        for (size_t i = 0; i < holders.count; i++)
            sink += holders.items[i];
        sum += targeting_weigh(slot, holders.count);
    }
    base->sink += sink;
    return sum;
}

static void *create(const bench_load *load)
{
    static const targeting_store store = {spawn, destroy_unit, aim, ask_all};
    army *self = bench_array(1, sizeof *self);
    self->world =
        cvy_world_create(&(cvy_world_desc){.workers = load->workers, .on_error = bench_end_on_error});
    targeting_populate(&self->base, load, &store);
    return self;
}

static void destroy(void *state)
{
    army *self = state;
    cvy_world_destroy(self->world);
    bench_release(self->base.units);
    bench_release(self);
}

void bench_list_targeting(bench_suite *suite)
{
    static const bench_side ours = {"Covey",           create, NULL, targeting_frame, targeting_checksum,
                                    .destroy = destroy};
    bench_row row = {
        .name = "relations", .load = {.entities = 200000, .variant = 1}, .ours = &ours, .unit = BENCH_US};
    row.note =
        "every unit targets another. In a frame 1% retarget, 0.1% die, and each asks who targets it, all by "
        "direct calls. flecs uses an exclusive pair.";
    bench_add_at(suite, row, 1, FLECS(relations), 0.5);
    row.name = "relations-few";
    row.load.variant = 20;
    row.note = "the same, where only one unit in twenty can be a target.";
    bench_add_at(suite, row, 1, FLECS(relations), 0.5);
}
