/* Units and their targets in flecs: an exclusive pair, and the iterator over one pair's holders. With
 * EcsDontFragment, flecs 4.1 searches every target's set for each entity that it deletes, and is no quicker.
 */
#include "living/targeting.h"
#include "peers.h"

#include <flecs.h>

typedef struct army {
    targeting base;
    ecs_world_t *world;
    ecs_entity_t health, aim;
} army;

static uint64_t spawn(targeting *base)
{
    return ecs_new_w_id(((army *)base)->world, ((army *)base)->health);
}

static void destroy_unit(targeting *base, uint64_t unit)
{
    ecs_delete(((army *)base)->world, unit);
}

static void aim(targeting *base, uint64_t unit, uint64_t target)
{
    ecs_add_pair(((army *)base)->world, unit, ((army *)base)->aim, target);
}

static uint64_t ask_all(targeting *base)
{
    const army *self = (army *)base;
    uint64_t sum = 0, sink = 0;
    for (size_t slot = 0; slot < base->targets; slot++) {
        ecs_iter_t it = ecs_children_w_rel(self->world, self->aim, base->units[slot]);
        while (ecs_children_next(&it)) {
            for (int i = 0; i < it.count; i++)
                sink += it.entities[i];
            sum += targeting_weigh(slot, (size_t)it.count);
        }
    }
    base->sink += sink;
    return sum;
}

static void *create(const bench_load *load)
{
    static const targeting_store store = {spawn, destroy_unit, aim, ask_all};
    army *self = bench_array(1, sizeof *self);
    self->world = ecs_mini();
    self->health = ecs_component(
        self->world, {.entity = ecs_new_low_id(self->world), .type = {.size = 4, .alignment = 4}});
    self->aim = ecs_new_low_id(self->world);
    ecs_add_id(self->world, self->aim, EcsExclusive);
    targeting_populate(&self->base, load, &store);
    return self;
}

static void destroy(void *state)
{
    army *self = state;
    ecs_fini(self->world);
    bench_release(self->base.units);
    bench_release(self);
}

const bench_side peer_flecs_relations = {"flecs",           create, NULL, targeting_frame, targeting_checksum,
                                         .destroy = destroy};
