/* The aged world in flecs. Its systems have cached queries, and its entities are spawned straight into tables
 * that were found beforehand. */
#include "living/aged.h"
#include "peers.h"

#include <flecs.h>
#include <string.h>

typedef struct scene {
    aged base;
    ecs_world_t *world;
    ecs_entity_t
        components[AGED_COMPONENTS];      /* ascending, so a table's columns are in its archetype's order */
    ecs_table_t *tables[AGED_ARCHETYPES]; /* each is null until it gets an entity */
} scene;

static ecs_table_t *find_table(const scene *self, const aged_archetype *layout)
{
    ecs_id_t ids[AGED_MOST_WIDTH];
    for (size_t i = 0; i < layout->width; i++)
        ids[i] = self->components[layout->components[i]];
    return ecs_table_find(self->world, ids, (int32_t)layout->width);
}

static uint64_t spawn(aged *base, size_t archetype, const uint32_t *values)
{
    scene *self = (scene *)base;
    const aged_archetype *layout = &base->archetypes[archetype];
    if (!self->tables[archetype])
        self->tables[archetype] = find_table(self, layout);
    ecs_table_t *table = self->tables[archetype];
    const int32_t row = ecs_table_count(table);
    const ecs_entity_t entity = ecs_new_w_table(self->world, table);
    for (size_t i = 0; i < layout->width; i++) {
        const size_t component = layout->components[i];
        memcpy(ecs_table_get_column(table, (int32_t)i, row), &values[component],
               aged_words[component] * sizeof *values);
    }
    return entity;
}

static void destroy_entity(aged *base, uint64_t handle)
{
    ecs_delete(((scene *)base)->world, handle);
}

static const void *read_value(aged *base, uint64_t handle, size_t component)
{
    const scene *self = (scene *)base;
    return ecs_get_id(self->world, handle, self->components[component]);
}

static void apply(ecs_iter_t *it, const aged_system *system)
{
    while (ecs_query_next(it))
        aged_apply(system, ecs_field_w_size(it, system->written_words * sizeof(uint32_t), 0),
                   ecs_field_w_size(it, system->read_words * sizeof(uint32_t), 1), (size_t)it->count);
}

static void run_system(ecs_iter_t *it)
{
    apply(it, it->ctx);
}

static void set_terms(const scene *self, const aged_system *system, ecs_query_desc_t *query)
{
    query->terms[0].id = self->components[system->written];
    query->terms[1].id = self->components[system->read];
    query->terms[1].inout = EcsIn;
    if (system->excludes) {
        query->terms[2].id = self->components[system->excluded];
        query->terms[2].oper = EcsNot;
    }
}

static scene *create(const bench_load *load, size_t systems)
{
    static const aged_store store = {.spawn = spawn, .destroy = destroy_entity, .read = read_value};
    scene *self = bench_array(1, sizeof *self);
    aged_draw(&self->base, load, &store, 0);
    self->world = ecs_mini();
    ECS_IMPORT(self->world, FlecsPipeline);
    for (size_t i = 0; i < AGED_COMPONENTS; i++) {
        self->components[i] =
            ecs_component(self->world, {.entity = ecs_new_low_id(self->world),
                                        .type = {.size = 4 * aged_words[i], .alignment = 4}});
    }
    for (size_t i = 0; i < systems; i++) {
        ecs_system_desc_t desc = {.phase = EcsOnUpdate, .run = run_system, .ctx = &self->base.systems[i]};
        desc.query.cache_kind = EcsQueryCacheAuto;
        set_terms(self, &self->base.systems[i], &desc.query);
        ecs_system_init(self->world, &desc);
    }
    aged_populate(&self->base);
    return self;
}

static void *create_with_systems(const bench_load *load)
{
    return create(load, AGED_SYSTEMS);
}

static void *create_without_systems(const bench_load *load)
{
    return create(load, 0);
}

static void run_frame(void *state)
{
    aged_churn(state);
    ecs_progress(((scene *)state)->world, BENCH_DT);
}

static void respawn(void *state)
{
    aged *world = state;
    aged_respawn(world, world->load.entities);
}

static void query_once(void *state)
{
    const scene *self = state;
    for (size_t i = 0; i < AGED_SYSTEMS; i++) {
        ecs_query_desc_t desc = {.cache_kind = EcsQueryCacheNone};
        set_terms(self, &self->base.systems[i], &desc);
        ecs_query_t *query = ecs_query_init(self->world, &desc);
        ecs_iter_t it = ecs_query_iter(self->world, query);
        apply(&it, &self->base.systems[i]);
        ecs_query_fini(query);
    }
}

static uint64_t checksum(void *state)
{
    return aged_checksum(state, AGED_COMPONENTS);
}

static void destroy(void *state)
{
    scene *self = state;
    ecs_fini(self->world);
    aged_release(&self->base);
    bench_release(self);
}

#define FLECS_SIDE(create_scene, run_round)                                                                  \
    {                                                                                                        \
        .name = "flecs", .create = (create_scene), .run = (run_round), .checksum = checksum,                 \
        .destroy = destroy                                                                                   \
    }

const bench_side peer_flecs_aged_frame = FLECS_SIDE(create_with_systems, run_frame);
const bench_side peer_flecs_respawn = FLECS_SIDE(create_with_systems, respawn);
const bench_side peer_flecs_query_once = FLECS_SIDE(create_without_systems, query_once);
