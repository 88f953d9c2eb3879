/* Opens and closes the shards of a test. */
#include "shards/rig.h"

void rig_init(rig *self)
{
    memset(self, 0, sizeof *self);
    counting_allocator_init(&self->memory);
}

bool rig_start(rig *self, cvy_shards_desc desc)
{
    desc.allocator = desc.allocator ? desc.allocator : &self->memory.allocator;
    desc.on_error = error_log_record;
    desc.error_context = &self->errors;
    self->shards = cvy_shards_create(&desc);
    for (uint32_t i = 0; self->shards && i < desc.count && i < RIG_WORLDS; i++) {
        self->world[i] = self->shards->shard[i].world;
    }
    return self->shards != NULL;
}

void rig_open(rig *self, cvy_shards_desc desc)
{
    rig_init(self);
    const bool started = rig_start(self, desc);
    assert_nothing_logged(&self->errors);
    assert_true(started);
}

cvy_shards_desc idle_ring(int workers)
{
    cvy_shards_desc desc = ring_desc(RIG_WORLDS, workers);
    desc.create = NULL;
    return desc;
}

void rig_exchange(rig *self)
{
    const cvy_result result = cvy_shards_exchange(self->shards, CVY_ALL_CARGO);
    assert_nothing_logged(&self->errors);
    assert_ok(result);
}

void rig_close(rig *self)
{
    for (uint32_t i = 0; self->shards && i < self->shards->count; i++) {
        if (self->shards->shard[i].world) {
            cvy_world_validate(self->shards->shard[i].world);
        }
    }
    cvy_shards_destroy(self->shards);
    assert_nothing_logged(&self->errors);
    assert_int_equal(self->memory.live_blocks, 0);
}

void ask_to_migrate(cvy_world *world, cvy_entity entity, uint32_t shard)
{
    assert_ok(cvy_world_send(world, cvy_migrate_request, {entity, shard}));
}

void ask_to_mirror(cvy_world *world, cvy_entity entity, uint32_t shard)
{
    assert_ok(cvy_world_send(world, cvy_mirror_request, {entity, shard}));
}

cvy_entity spawn_walker(cvy_world *world, uint64_t luck)
{
    return cvy_spawn(world, CVY_VALUE(Walker, {luck}), CVY_ZERO(cvy_id));
}

cvy_entity counterpart(cvy_world *to, cvy_world *from, cvy_entity entity)
{
    const cvy_id *id = cvy_get(from, entity, cvy_id);
    assert_non_null(id);
    return cvy_find_id(to, id->value);
}

size_t count_owned(cvy_world *world)
{
    const cvy_query all = cvy_query_create(world, NULL);
    const size_t count = cvy_query_count(world, all);
    cvy_query_destroy(world, all);
    return count;
}
