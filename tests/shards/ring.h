/* A model that uses all that shards can do. Walkers wander round a ring of shards, breed and die, show ghosts
 * to their neighbours, and poke their friends wherever those are. */
#ifndef COVEY_TESTS_RING_H
#define COVEY_TESTS_RING_H

#include <covey/covey.h>

typedef struct Walker {
    uint64_t luck;
} Walker;
CVY_COMPONENT(Walker, .fields = CVY_FIELDS(CVY_FIELD(Walker, luck, CVY_U64)));

typedef struct Friend {
    cvy_entity entity;
} Friend;
CVY_COMPONENT(Friend, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Friend, entity)));

/* The shards that a walker has left. */
CVY_BUFFER(Trail, uint32_t, 2, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U32)));

typedef struct Poke {
    cvy_entity to, from;
    uint64_t value;
} Poke;
CVY_POSTABLE(Poke, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Poke, to), CVY_ENTITY_FIELD(Poke, from),
                                        CVY_FIELD(Poke, value, CVY_U64)));

/* With `create` set to null, the shards have the same types and neighbours, and no systems. */
cvy_shards_desc ring_desc(uint32_t count, int workers);

cvy_result ring_spawn(cvy_shards *shards, size_t walkers_in_each);

/* Takes that many steps, and returns the hash; or zero after an error. */
uint64_t ring_run(cvy_shards *shards, int steps);

#endif
