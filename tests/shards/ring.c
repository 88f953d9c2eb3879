/* The systems of the ring. */
#include "shards/ring.h"

/* A resource that follows the order of the pokes. */
typedef uint64_t Heard;
CVY_COMPONENT(Heard, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U64)));

static void hear(cvy_batch *batch)
{
    size_t count = 0;
    const Poke *poke = cvy_receive(batch, Poke, &count);
    Heard *heard = cvy_write_resource(batch, Heard);
    for (size_t i = 0; i < count; i++) {
        *heard = *heard * 31 + poke[i].value;
        cvy_defer_set(batch->commands, poke[i].to, Friend, {poke[i].from});
    }
}

static void walk(cvy_batch *batch)
{
    const cvy_shard here = *cvy_read_resource(batch, cvy_shard);
    Walker *walker = cvy_write(batch, Walker);
    const Friend *friends = cvy_read(batch, Friend);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity self = batch->entities[i];
        cvy_random random = cvy_random_stream(walker[i].luck, batch->tick, self);
        walker[i].luck = cvy_random_next(&random);
        const uint32_t beside = (here.index + (walker[i].luck & 1 ? 1 : here.count - 1)) % here.count;
        const uint64_t whim = cvy_random_below(&random, 16);
        if (whim < 4) {
            cvy_migrate(batch, self, beside);
            cvy_defer_append(batch->commands, self, Trail, &here.index, 1);
        } else if (whim < 9) {
            cvy_mirror_entity(batch, self, beside);
        } else if (whim == 9) {
            cvy_defer_destroy(batch->commands, self);
        } else if (whim == 10) {
            cvy_defer_spawn(batch->commands, CVY_VALUE(Walker, {~walker[i].luck}), CVY_VALUE(Friend, {self}),
                            CVY_ZERO(Trail));
        }
        cvy_post(batch, Poke, {friends[i].entity, self, walker[i].luck});
    }
}

static void poke_ghosts(cvy_batch *batch)
{
    const Walker *walker = cvy_read(batch, Walker);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_post(batch, Poke, {batch->entities[i], batch->entities[0], walker[i].luck});
    }
}

static void create(cvy_world *world, uint32_t shard, void *context)
{
    (void)shard, (void)context;
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "hear",
                                 .terms = CVY_TERMS(CVY_RECEIVE(Poke), CVY_WRITE_RESOURCE(Heard)),
                                 .run = hear,
                             });
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "walk",
                          .terms = CVY_TERMS(CVY_WRITE(Walker), CVY_READ(Friend), CVY_POST(Poke),
                                             CVY_READ_RESOURCE(cvy_shard), CVY_SEND(cvy_migrate_request),
                                             CVY_SEND(cvy_mirror_request)),
                          .each = walk,
                          .grain = 16,
                      });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "poke ghosts",
                                 .terms = CVY_TERMS(CVY_WITH(cvy_ghost), CVY_READ(Walker), CVY_POST(Poke)),
                                 .each = poke_ghosts,
                             });
}

static size_t list_neighbours(uint32_t shard, uint32_t count, uint32_t *out, void *context)
{
    (void)context;
    out[0] = (shard + 1) % count;
    out[1] = (shard + count - 1) % count;
    return 2;
}

cvy_shards_desc ring_desc(uint32_t count, int workers)
{
    static const cvy_type *const mirrored[] = {CVY_TYPE(Walker)}, *const posted[] = {CVY_TYPE(Poke)};
    static const cvy_type *const carried[] = {CVY_TYPE(Friend), CVY_TYPE(Trail)};
    static const cvy_types ghosts = {mirrored, 1}, events = {posted, 1}, types = {carried, 2};
    return (cvy_shards_desc){.count = count,
                             .workers = workers,
                             .create = create,
                             .neighbours = list_neighbours,
                             .ghosts = &ghosts,
                             .events = &events,
                             .types = &types,
                             .name = "ring"};
}

static void spawn(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)part;
    cvy_set_resource(world, Heard, {0});
    cvy_entity last = 0;
    for (size_t i = 0; i < *(const size_t *)context; i++) {
        last = cvy_spawn(world, CVY_VALUE(Walker, {shard}), CVY_VALUE(Friend, {last}), CVY_ZERO(Trail));
    }
}

cvy_result ring_spawn(cvy_shards *shards, size_t walkers_in_each)
{
    return cvy_shards_each(shards, &(cvy_shards_each_desc){.each = spawn, .context = &walkers_in_each});
}

uint64_t ring_run(cvy_shards *shards, int steps)
{
    for (int step = 0; step < steps; step++) {
        if (cvy_shards_step(shards, 1)) {
            return 0;
        }
    }
    return cvy_shards_hash(shards);
}
