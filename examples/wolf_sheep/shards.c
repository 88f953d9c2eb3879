/* Cuts the field into strips, and drives their worlds. */
#include "wolf_sheep/shards.h"

static void create(cvy_world *world, uint32_t shard, void *context)
{
    (void)shard, (void)context;
    wolf_sheep_create_systems(world);
}

/* The field does not wrap, so the first and last strips have one neighbour. */
static size_t list_neighbours(uint32_t shard, uint32_t count, uint32_t *out, void *context)
{
    (void)context;
    out[0] = shard > 0 ? shard - 1 : shard;
    out[1] = shard + 1 < count ? shard + 1 : shard;
    return 2;
}

cvy_shards_desc wolf_sheep_shards_desc(void)
{
    static const cvy_type *const named_by_no_system[] = {CVY_TYPE(Sheep)};
    static const cvy_types types = {named_by_no_system, 1};
    return (cvy_shards_desc){.create = create, .neighbours = list_neighbours, .types = &types};
}

/* The part of a total that lies in the strip, such that the parts add up. */
static uint32_t share(uint64_t total, Strip strip, uint32_t side)
{
    return (uint32_t)(total * (strip.first_row + strip.rows) / side - total * strip.first_row / side);
}

static void spawn(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)part;
    const uint64_t count = cvy_get_resource(world, cvy_shard)->count;
    Model model = *(const Model *)context;
    if (count > model.side) {
        if (shard == 0) {
            cvy_world_fail(world, "the field has fewer rows than there are shards: raise --entities");
        }
        return;
    }
    const uint32_t first_row = (uint32_t)(model.side * (uint64_t)shard / count);
    const Strip strip = {first_row, (uint32_t)(model.side * (shard + UINT64_C(1)) / count) - first_row};
    model.first_sheep = share(model.first_sheep, strip, model.side);
    model.first_wolves = share(model.first_wolves, strip, model.side);
    /* Handles repeat from one world to the next, so each needs a seed of its own for its streams. */
    cvy_random random = cvy_random_stream(model.seed, 0, shard);
    model.seed = cvy_random_next(&random);
    if (cvy_set_resource_from(world, Strip, &strip) == CVY_OK) {
        wolf_sheep_spawn(world, &model);
    }
}

cvy_result wolf_sheep_shards_spawn(cvy_shards *shards, const Model *model)
{
    Model whole = *model;
    return cvy_shards_each(shards, &(cvy_shards_each_desc){.each = spawn, .context = &whole});
}

cvy_result wolf_sheep_shards_step(cvy_shards *shards)
{
    cvy_result result = cvy_shards_run(shards, "initialization", 1);
    result = result ? result : cvy_shards_exchange(shards, CVY_MIGRANTS);
    return result ? result : cvy_shards_run(shards, "simulation", 1);
}

static void count_strip(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)shard, (void)context;
    *(Census *)part = wolf_sheep_census(world);
}

static void add_census(void *total, const void *part, void *context)
{
    (void)context;
    const Census a = *(Census *)total, b = *(const Census *)part;
    *(Census *)total = (Census){a.sheep + b.sheep, a.wolves + b.wolves, a.grass + b.grass};
}

Census wolf_sheep_shards_census(cvy_shards *shards)
{
    Census total = {0};
    cvy_shards_each(shards,
                    &(cvy_shards_each_desc){
                        .each = count_strip, .size = sizeof total, .combine = add_census, .total = &total});
    return total;
}
