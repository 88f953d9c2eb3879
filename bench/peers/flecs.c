/* flecs's sides, through its C API, in a world with only the modules that they need. */
#include "peers.h"
#include "workload.h"

#include <flecs.h>

typedef struct scene {
    bench_load load;
    ecs_world_t *world;
    ecs_entity_t position, velocity, health;
    ecs_entity_t *entities;
    ecs_query_t *movers;
    uint64_t tally;
} scene;

static ecs_entity_t make_component(ecs_world_t *world, ecs_size_t size)
{
    return ecs_component(world, {.entity = ecs_new_low_id(world), .type = {.size = size, .alignment = 4}});
}

static void *create_empty(const bench_load *load)
{
    scene *self = bench_array(1, sizeof *self);
    self->load = *load;
    self->entities = bench_array(load->entities, sizeof *self->entities);
    self->world = ecs_mini();
    ECS_IMPORT(self->world, FlecsPipeline);
    self->position = make_component(self->world, sizeof(vector));
    self->velocity = make_component(self->world, sizeof(vector));
    self->health = make_component(self->world, sizeof(Health));
    return self;
}

/* Spawns the load's entities in equal shares, each with the tags of its archetype's number. */
static void fill(scene *self, size_t archetypes)
{
    ecs_entity_t tags[BENCH_TAG_BITS];
    for (size_t bit = 0; bit < BENCH_TAG_BITS; bit++)
        tags[bit] = (archetypes - 1) >> bit ? ecs_new_low_id(self->world) : 0;
    for (size_t archetype = 0; archetype < archetypes; archetype++) {
        ecs_id_t ids[2 + BENCH_TAG_BITS] = {self->position, self->velocity};
        int32_t id_count = 2;
        for (size_t bit = 0; bit < BENCH_TAG_BITS; bit++)
            if (archetype >> bit & 1)
                ids[id_count++] = tags[bit];
        ecs_table_t *table = ecs_table_find(self->world, ids, id_count);
        const size_t end = share_start(self->load.entities, archetypes, archetype + 1);
        for (size_t i = share_start(self->load.entities, archetypes, archetype); i < end; i++) {
            const vector position = first_position(i), velocity = first_velocity(i);
            self->entities[i] = ecs_new_w_table(self->world, table);
            ecs_set_id(self->world, self->entities[i], self->position, sizeof position, &position);
            ecs_set_id(self->world, self->entities[i], self->velocity, sizeof velocity, &velocity);
        }
    }
}

static uint64_t count_with(const scene *self, ecs_entity_t component)
{
    return (uint64_t)ecs_count_id(self->world, component);
}

static uint64_t sum_column(const scene *self, ecs_entity_t component)
{
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_each_id(self->world, component); ecs_each_next(&it);)
        sum += bench_sum(ecs_field(&it, vector, 0), (size_t)it.count, sizeof(vector));
    return sum;
}

static uint64_t checksum(void *state)
{
    const scene *self = state;
    return self->tally + sum_column(self, self->position) + sum_column(self, self->velocity) +
           count_with(self, self->health);
}

static void destroy(void *state)
{
    scene *self = state;
    ecs_fini(self->world);
    bench_release(self->entities);
    bench_release(self);
}

static void *create_fragmented(const bench_load *load)
{
    scene *self = create_empty(load);
    fill(self, (size_t)load->variant);
    self->movers =
        ecs_query(self->world, {.terms = {{.id = self->position}, {.id = self->velocity, .inout = EcsIn}},
                                .cache_kind = EcsQueryCacheAuto});
    return self;
}

static void move(void *state)
{
    const scene *self = state;
    for (ecs_iter_t it = ecs_query_iter(self->world, self->movers); ecs_query_next(&it);)
        add_scaled(ecs_field(&it, vector, 0), ecs_field(&it, vector, 1), BENCH_DT, (size_t)it.count);
}

static void fill_archetypes(void *state)
{
    scene *self = state;
    fill(self, self->load.entities);
}

static void *create_filled(const bench_load *load)
{
    scene *self = create_empty(load);
    fill(self, 1);
    return self;
}

static void add_remove_each(void *state)
{
    scene *self = state;
    for (size_t i = 0; i < self->load.entities; i++)
        ecs_add_id(self->world, self->entities[i], self->health);
    self->tally += count_with(self, self->health);
    for (size_t i = 0; i < self->load.entities; i++)
        ecs_remove_id(self->world, self->entities[i], self->health);
    self->tally += count_with(self, self->health);
}

static scene *with_recorder(scene *self, ecs_iter_action_t record, ecs_entity_t matched, int threads)
{
    ecs_system(self->world, {.phase = EcsOnUpdate,
                             .query.terms = {{.id = matched, .inout = EcsInOutNone}},
                             .callback = record,
                             .ctx = self,
                             .multi_threaded = threads > 1});
    if (threads > 1)
        ecs_set_threads(self->world, threads);
    return self;
}

static void step(void *state)
{
    ecs_progress(((scene *)state)->world, BENCH_DT);
}

static void record_adds(ecs_iter_t *it)
{
    const scene *self = it->ctx;
    for (int32_t i = 0; i < it->count; i++)
        ecs_add_id(it->world, it->entities[i], self->health);
}

static void *create_defer_add(const bench_load *load)
{
    scene *self = create_filled(load);
    return with_recorder(self, record_adds, self->position, load->workers);
}

static void undo_adds(void *state)
{
    scene *self = state;
    self->tally += count_with(self, self->health);
    for (size_t i = 0; i < self->load.entities; i++)
        ecs_remove_id(self->world, self->entities[i], self->health);
}

/* Deferred, this takes half the time of ecs_insert. */
static void record_spawns(ecs_iter_t *it)
{
    const scene *self = it->ctx;
    for (size_t i = 0; i < (size_t)it->count; i++) {
        const vector position = first_position(i), velocity = first_velocity(i);
        const ecs_entity_t entity = ecs_new(it->world);
        ecs_set_id(it->world, entity, self->position, sizeof position, &position);
        ecs_set_id(it->world, entity, self->velocity, sizeof velocity, &velocity);
    }
}

static void *create_defer_spawn(const bench_load *load)
{
    scene *self = create_empty(load);
    const ecs_entity_t spawner = ecs_new_low_id(self->world);
    ecs_bulk_new_w_id(self->world, spawner, (int32_t)load->entities);
    return with_recorder(self, record_spawns, spawner, 1);
}

/* One by one, since deleting by component would also free the table, which Covey's side keeps. */
static void clear(void *state)
{
    scene *self = state;
    size_t count = 0;
    for (ecs_iter_t it = ecs_each_id(self->world, self->position); ecs_each_next(&it);)
        for (int32_t i = 0; i < it.count; i++)
            self->entities[count++] = it.entities[i];
    while (count > 0)
        ecs_delete(self->world, self->entities[--count]);
}

static void record_destroys(ecs_iter_t *it)
{
    for (int32_t i = 0; i < it->count; i++)
        ecs_delete(it->world, it->entities[i]);
}

static void *create_defer_destroy(const bench_load *load)
{
    scene *self = create_empty(load);
    return with_recorder(self, record_destroys, self->position, load->workers);
}

static void refill(void *state)
{
    scene *self = state;
    fill(self, 1);
    self->tally += count_with(self, self->position);
}

#define FLECS_SIDE(create_scene, prepare_round, run_round)                                                   \
    {                                                                                                        \
        .name = "flecs", .create = (create_scene), .prepare = (prepare_round), .run = (run_round),           \
        .checksum = checksum, .destroy = destroy                                                             \
    }

const bench_side peer_flecs_fragmented = FLECS_SIDE(create_fragmented, NULL, move);
const bench_side peer_flecs_archetypes = FLECS_SIDE(create_empty, NULL, fill_archetypes);
const bench_side peer_flecs_add_remove = FLECS_SIDE(create_filled, NULL, add_remove_each);
const bench_side peer_flecs_defer_add = FLECS_SIDE(create_defer_add, undo_adds, step);
const bench_side peer_flecs_defer_spawn = FLECS_SIDE(create_defer_spawn, clear, step);
const bench_side peer_flecs_defer_destroy = FLECS_SIDE(create_defer_destroy, refill, step);
