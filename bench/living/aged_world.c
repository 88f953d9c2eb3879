/* Keeps the aged world's entities and systems in Covey. */
#include "aged_world.h"

#define DESCRIPTOR(T, words) CVY_TYPE(T),
static const cvy_type *const types[AGED_COMPONENTS] = {AGED_EACH(DESCRIPTOR)};

size_t aged_world_values(const aged_world *self, size_t archetype, const uint32_t *values, cvy_value *list)
{
    const aged_archetype *layout = &self->base.archetypes[archetype];
    size_t count = 0;
    for (size_t i = 0; i < layout->width; i++) {
        const size_t component = aged_scalar(layout->components[i]);
        list[count++] = (cvy_value){.type = types[component], .data = &values[component]};
    }
    for (size_t i = 0; i < AGED_MOST_EXTRAS && self->desc.extras[i]; i++)
        list[count++] = (cvy_value){.type = self->desc.extras[i]};
    return count;
}

static uint64_t spawn(aged *base, size_t archetype, const uint32_t *values)
{
    const aged_world *self = (aged_world *)base;
    cvy_value list[AGED_MOST_VALUES];
    return cvy_spawn_values(self->world, list, aged_world_values(self, archetype, values, list));
}

static void destroy(aged *base, uint64_t handle)
{
    cvy_destroy(((aged_world *)base)->world, handle);
}

static const void *read_value(aged *base, uint64_t handle, size_t component)
{
    return cvy_get_type(((aged_world *)base)->world, handle, types[component]);
}

static void *modify_value(aged *base, uint64_t handle, size_t component)
{
    return cvy_modify_type(((aged_world *)base)->world, handle, types[component]);
}

cvy_terms aged_world_terms(const aged_system *system, cvy_term items[3])
{
    items[0] = (cvy_term){.type = types[system->written], .access = CVY_ACCESS_WRITE};
    items[1] = (cvy_term){.type = types[system->read], .access = CVY_ACCESS_READ};
    items[2] = (cvy_term){.type = types[system->excluded], .access = CVY_ACCESS_WITHOUT};
    return (cvy_terms){items, system->excludes ? 3 : 2};
}

void aged_world_apply(cvy_batch *batch)
{
    const aged_system *system = batch->context;
    aged_apply(system, cvy_write_type(batch, types[system->written]),
               cvy_read_type(batch, types[system->read]), batch->count);
}

void *aged_world_create(const bench_load *load, aged_world_desc desc)
{
    static const aged_store store = {spawn, destroy, read_value, modify_value};
    aged_world *self = bench_array(1, desc.size ? desc.size : sizeof *self);
    aged_draw(&self->base, load, &store, desc.common);
    self->desc = desc;
    self->world =
        cvy_world_create(&(cvy_world_desc){.workers = load->workers, .on_error = bench_end_on_error});
    for (size_t i = 0; i < AGED_SYSTEMS && !desc.no_systems; i++) {
        aged_system *system = &self->base.systems[i];
        cvy_term items[3];
        const cvy_terms terms = aged_world_terms(system, items);
        cvy_system_create(self->world,
                          &(cvy_system_desc){.each = aged_world_apply, .terms = &terms, .context = system});
    }
    aged_populate(&self->base);
    return self;
}

void aged_world_step(void *state)
{
    cvy_world_step(((aged_world *)state)->world, BENCH_DT);
}

uint64_t aged_world_checksum(void *state)
{
    aged_world *self = state;
    bench_require(cvy_world_count(self->world) == self->base.load.entities, "counting the entities");
    return aged_checksum(&self->base, AGED_COMPONENTS);
}

void aged_world_destroy(void *state)
{
    aged_world *self = state;
    cvy_world_destroy(self->world);
    aged_release(&self->base);
    bench_release(self);
}
