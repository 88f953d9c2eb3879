/* Shards for a test: their errors are captured, their memory is counted, and closing them checks both. */
#ifndef COVEY_TESTS_RIG_H
#define COVEY_TESTS_RIG_H

#include "shards/ring.h"
#include "support/suite.h"

enum {
    RIG_WORLDS = 4
};

typedef struct rig {
    cvy_shards *shards;
    cvy_world *world[RIG_WORLDS]; /* of the first shards */
    counting_allocator memory;
    error_log errors;
} rig;

/* Readies the rig for rig_start, so that a test can make its allocator fail first. */
void rig_init(rig *self);

/* False if the shards could not be made. */
bool rig_start(rig *self, cvy_shards_desc desc);

/* Both, and asserts that they succeed. */
void rig_open(rig *self, cvy_shards_desc desc);

/* A ring of RIG_WORLDS shards with no systems, for the test to drive as their host. */
cvy_shards_desc idle_ring(int workers);

void rig_exchange(rig *self);

/* Validates the worlds and destroys them. Asserts that no error is left unexpected and nothing leaked. */
void rig_close(rig *self);

void ask_to_migrate(cvy_world *world, cvy_entity entity, uint32_t shard);
void ask_to_mirror(cvy_world *world, cvy_entity entity, uint32_t shard);

/* A walker with an id. */
cvy_entity spawn_walker(cvy_world *world, uint64_t luck);

/* The entity, ghost or stand-in in `to` that has the id of an entity of `from`, or zero. */
cvy_entity counterpart(cvy_world *to, cvy_world *from, cvy_entity entity);

/* What a query with no terms matches. */
size_t count_owned(cvy_world *world);

#endif
