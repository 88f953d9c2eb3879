/* The forest in flecs, as its manual advises for deep hierarchies: in the `Parent` storage, with a cached
 * query that is grouped by depth. */
#include "living/forest.h"
#include "peers.h"

#include <flecs.h>

typedef struct scene {
    forest base;
    ecs_world_t *world;
    ecs_entity_t local, global, mesh, light;
    ecs_query_t *roots, *children;
} scene;

static void set_parent(forest *base, uint64_t child, uint64_t parent)
{
    ecs_set(((scene *)base)->world, child, EcsParent, {parent});
}

static uint64_t spawn(forest *base, unsigned archetype, const transform *local, uint64_t parent)
{
    const scene *self = (scene *)base;
    const ecs_entity_t node = parent ? ecs_new_w_parent(self->world, parent, NULL) : ecs_new(self->world);
    ecs_set_id(self->world, node, self->local, sizeof *local, local);
    ecs_add_id(self->world, node, self->global);
    if (archetype & 1)
        ecs_add_id(self->world, node, self->mesh);
    if (archetype & 2)
        ecs_add_id(self->world, node, self->light);
    return node;
}

static const transform *get_global(forest *base, uint64_t node)
{
    const scene *self = (scene *)base;
    return ecs_get_id(self->world, node, self->global);
}

static ecs_entity_t make_component(ecs_world_t *world, ecs_size_t size)
{
    return ecs_component(world, {.entity = ecs_new_low_id(world), .type = {.size = size, .alignment = 4}});
}

static void *create(const bench_load *load)
{
    static const forest_store store = {.spawn = spawn, .set_parent = set_parent, .global = get_global};
    scene *self = bench_array(1, sizeof *self);
    self->world = ecs_mini();
    self->local = make_component(self->world, sizeof(transform));
    self->global = make_component(self->world, sizeof(transform));
    self->mesh = make_component(self->world, sizeof(forest_mesh));
    self->light = make_component(self->world, sizeof(forest_light));
    ecs_query_desc_t desc = {.terms = {{.id = self->global},
                                       {.id = self->local, .inout = EcsIn},
                                       {.id = ecs_id(EcsParent), .oper = EcsNot}},
                             .cache_kind = EcsQueryCacheAuto};
    self->roots = ecs_query_init(self->world, &desc);
    desc.terms[2] = (ecs_term_t){.id = ecs_id(EcsParent), .inout = EcsIn};
    desc.group_by = EcsParentDepth;
    desc.flags = EcsQueryGroupByOrdered;
    self->children = ecs_query_init(self->world, &desc);
    forest_plant(&self->base, load, &store);
    return self;
}

static void run_frame(void *state)
{
    scene *self = state;
    forest_reshape(&self->base);
    for (ecs_iter_t it = ecs_query_iter(self->world, self->roots); ecs_query_next(&it);) {
        transform *global = ecs_field(&it, transform, 0);
        const transform *local = ecs_field(&it, transform, 1);
        for (int32_t i = 0; i < it.count; i++)
            global[i] = local[i];
    }
    for (ecs_iter_t it = ecs_query_iter(self->world, self->children); ecs_query_next(&it);) {
        transform *global = ecs_field(&it, transform, 0);
        const transform *local = ecs_field(&it, transform, 1);
        const EcsParent *parents = ecs_field(&it, EcsParent, 2);
        for (int32_t i = 0; i < it.count; i++)
            global[i] = compose(*get_global(&self->base, parents[i].value), local[i]);
    }
}

static void destroy(void *state)
{
    scene *self = state;
    ecs_fini(self->world);
    forest_release(&self->base);
    bench_release(self);
}

const bench_side peer_flecs_transforms = {
    .name = "flecs", .create = create, .run = run_frame, .checksum = forest_checksum, .destroy = destroy};
