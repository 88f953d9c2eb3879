/* The types that the tests and the fuzzer load: one of each sort that a scene can hold. */
#ifndef COVEY_TESTS_JSON_TYPES_H
#define COVEY_TESTS_JSON_TYPES_H

#include "save/title.h"

#include <covey/covey.h>

typedef struct Position {
    float x, y;
} Position;
CVY_COMPONENT(Position,
              .fields = CVY_FIELDS(CVY_FIELD(Position, x, CVY_F32), CVY_FIELD(Position, y, CVY_F32)));

enum {
    SINGLE,
    BURST = 3
};
typedef struct Gun {
    float damage, range;
    int32_t mode;
} Gun;
CVY_COMPONENT(Gun,
              .fields = CVY_FIELDS(CVY_FIELD(Gun, damage, CVY_F32), CVY_FIELD(Gun, range, CVY_F32),
                                   CVY_FIELD(Gun, mode, CVY_I32)),
              .details = CVY_DETAILS(CVY_ENUM(mode, {"single", SINGLE}, {"burst", BURST}),
                                     CVY_FORMERLY(range, "reach")),
              .defaults = CVY_DEFAULTS(Gun, {.damage = 1, .range = 20}),
              .former_names = CVY_FORMER_NAMES("Cannon"));

typedef struct Ship {
    Gun bow, sides[2];
    uint16_t slots[3];
    char call[8];
    bool docked;
} Ship;
CVY_COMPONENT(Ship,
              .fields = CVY_FIELDS(CVY_FIELD(Ship, slots, CVY_U16), CVY_FIELD(Ship, call, CVY_CHAR),
                                   CVY_FIELD(Ship, docked, CVY_BOOL)),
              .details = CVY_DETAILS(CVY_NESTED(Ship, bow, Gun), CVY_NESTED(Ship, sides, Gun)));

/* It has no padding. */
typedef struct Numbers {
    double f64;
    int64_t i64;
    uint64_t u64;
    float f32;
    int16_t i16;
    int8_t i8;
    uint8_t u8;
} Numbers;
CVY_COMPONENT(Numbers,
              .fields = CVY_FIELDS(CVY_FIELD(Numbers, f64, CVY_F64), CVY_FIELD(Numbers, i64, CVY_I64),
                                   CVY_FIELD(Numbers, u64, CVY_U64), CVY_FIELD(Numbers, f32, CVY_F32),
                                   CVY_FIELD(Numbers, i16, CVY_I16), CVY_FIELD(Numbers, i8, CVY_I8),
                                   CVY_FIELD(Numbers, u8, CVY_U8)));

typedef struct Order {
    unsigned kind : 2;
    signed urgency : 4;
    union {
        float wait;
        cvy_entity follow;
    };
} Order;
CVY_COMPONENT(Order, .fields = CVY_FIELDS(CVY_BIT_FIELD(urgency, CVY_SIGNED_BITS, 2, 4),
                                          CVY_BIT_FIELD(kind, CVY_UNSIGNED_BITS, 0, 2),
                                          CVY_FIELD(Order, wait, CVY_F32 | CVY_WHEN(1)),
                                          CVY_FIELD(Order, follow, CVY_ENTITY | CVY_WHEN(2))));

typedef struct Aim {
    cvy_entity target;
} Aim, Docked, Leader;
CVY_COMPONENT(Aim, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Aim, target)));
CVY_COMPONENT(Docked, .fields = CVY_FIELDS(CVY_RELATION(Aim, target, CVY_THEN_DESTROY)));
CVY_COMPONENT(Leader, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Aim, target)));

typedef struct Bond {
    cvy_entity to;
    int64_t strength;
} Bond;
CVY_BUFFER(Bonds, Bond, 1,
           .fields = CVY_FIELDS(CVY_RELATION(Bond, to, CVY_THEN_REMOVE), CVY_FIELD(Bond, strength, CVY_I64)),
           .defaults = CVY_DEFAULTS(Bond, {.strength = 7}));
CVY_BUFFER(Route, int32_t, 2, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));
CVY_BUFFER(Motto, char, 8, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_CHAR)));

typedef int32_t Health, Shield, Poison, Ticket, Cache, Selected, Raw;
#define INT_FIELD CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32))
CVY_COMPONENT(Health, .fields = INT_FIELD);
CVY_COMPONENT(Shield, .kind = CVY_ENABLEABLE, .fields = INT_FIELD);
CVY_COMPONENT(Poison, .kind = CVY_SPARSE, .fields = INT_FIELD);
CVY_COMPONENT(Ticket, .kind = CVY_CLEANUP, .fields = INT_FIELD);
CVY_COMPONENT(Cache, .kind = CVY_TRANSIENT, .fields = INT_FIELD);
CVY_COMPONENT(Selected, .kind = CVY_LOCAL, .fields = INT_FIELD);
CVY_COMPONENT(Raw);
CVY_TAG(Boss);
CVY_TAG(Hidden, .kind = CVY_INHERITED);

typedef cvy_blob Mesh;
CVY_COMPONENT(Mesh, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U64)));

#define SCENE_TYPES                                                                                          \
    CVY_TYPES(CVY_TYPE(Position), CVY_TYPE(Gun), CVY_TYPE(Ship), CVY_TYPE(Numbers), CVY_TYPE(Order),         \
              CVY_TYPE(Aim), CVY_TYPE(Docked), CVY_TYPE(Leader), CVY_TYPE(Bonds), CVY_TYPE(Route),           \
              CVY_TYPE(Motto), CVY_TYPE(Health), CVY_TYPE(Shield), CVY_TYPE(Poison), CVY_TYPE(Ticket),       \
              CVY_TYPE(Cache), CVY_TYPE(Selected), CVY_TYPE(Raw), CVY_TYPE(Boss), CVY_TYPE(Hidden),          \
              CVY_TYPE(Mesh), CVY_TYPE(Title))

#endif
