/* The components of the explorer's tests: one of each sort that it must show, search and edit. */
#ifndef COVEY_TESTS_EXPLORER_TYPES_H
#define COVEY_TESTS_EXPLORER_TYPES_H

#include "client.h"

#include <covey/details.h>

#include <stdio.h>

typedef struct Health {
    int32_t points;
} Health;
CVY_COMPONENT(Health, .fields = CVY_FIELDS(CVY_FIELD(Health, points, CVY_I32)),
              .defaults = CVY_DEFAULTS(Health, {100}));

typedef struct Weapon {
    float range;
    uint32_t kills;
} Weapon;
CVY_COMPONENT(Weapon, .kind = CVY_ENABLEABLE,
              .fields = CVY_FIELDS(CVY_FIELD(Weapon, range, CVY_F32), CVY_FIELD(Weapon, kills, CVY_U32)));

enum {
    IDLE,
    ATTACK
};

typedef struct Unit {
    uint64_t serial;
    cvy_entity target;
    float xy[2];
    Weapon gun;
    char call_sign[6];
    uint8_t stance;
    bool veteran;
} Unit;
CVY_COMPONENT(Unit,
              .fields = CVY_FIELDS(CVY_FIELD(Unit, serial, CVY_U64), CVY_ENTITY_FIELD(Unit, target),
                                   CVY_FIELD(Unit, xy, CVY_F32), CVY_FIELD(Unit, call_sign, CVY_CHAR),
                                   CVY_FIELD(Unit, stance, CVY_U8), CVY_FIELD(Unit, veteran, CVY_BOOL)),
              .details = CVY_DETAILS(CVY_NESTED(Unit, gun, Weapon),
                                     CVY_ENUM(stance, {"idle", IDLE}, {"attack", ATTACK})));

/* `mode` selects a member of the union. */
typedef struct Order {
    uint32_t mode : 2;
    int32_t priority : 4;
    union {
        double wait;
        cvy_entity follow;
    };
} Order;
CVY_COMPONENT(Order, .fields = CVY_FIELDS(CVY_BIT_FIELD(priority, CVY_SIGNED_BITS, 2, 4),
                                          CVY_BIT_FIELD(mode, CVY_UNSIGNED_BITS, 0, 2),
                                          CVY_FIELD(Order, wait, CVY_F64 | CVY_WHEN(0)),
                                          CVY_FIELD(Order, follow, CVY_ENTITY | CVY_WHEN(1))));

CVY_BUFFER(Friends, cvy_entity, 2, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_ENTITY)));

typedef struct Mark {
    cvy_entity by;
} Mark;
CVY_COMPONENT(Mark, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Mark, by)));

CVY_TAG(Burning);

static inline void burn(cvy_batch *batch)
{
    Health *health = cvy_write(batch, Health);
    for (size_t i = 0; i < batch->count; i++) {
        health[i].points--;
    }
}

/* Takes a point from each burning entity in each frame. */
static inline void create_burning(cvy_world *world)
{
    assert_true(cvy_system_create(
        world, &(cvy_system_desc){
                   .name = "burn", .each = burn, .terms = CVY_TERMS(CVY_WRITE(Health), CVY_WITH(Burning))}));
}

static inline cvy_entity named(cvy_world *world, const char *name, cvy_entity entity)
{
    assert_ok(cvy_set_name(world, entity, name));
    return entity;
}

#endif
