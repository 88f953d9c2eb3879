/* One type of each form that a parcel can carry. format-1.cvp was made from these, so they never change. */
#ifndef COVEY_TESTS_PARCELS_SAMPLE_H
#define COVEY_TESTS_PARCELS_SAMPLE_H

#include <covey/covey.h>

typedef struct Place {
    int32_t x, y, z;
} Place;
CVY_COMPONENT(Place, .fields = CVY_FIELDS(CVY_FIELD(Place, x, CVY_I32), CVY_FIELD(Place, y, CVY_I32),
                                          CVY_FIELD(Place, z, CVY_I32)));

/* Has padding, which differs between 32-bit and 64-bit machines, and all that is more than its bytes. */
typedef struct Odd {
    uint8_t bits; /* a field has the three from bit 1 on */
    double weight;
    char text[6];
    bool flag;
    uint8_t which;
    union {
        int64_t number;
        cvy_entity other;
    } as;
} Odd;
CVY_COMPONENT(Odd, .fields = CVY_FIELDS(CVY_BIT_FIELD(level, CVY_UNSIGNED_BITS, 1, 3),
                                        CVY_FIELD(Odd, weight, CVY_F64), CVY_FIELD(Odd, text, CVY_CHAR),
                                        CVY_FIELD(Odd, flag, CVY_BOOL), CVY_FIELD(Odd, which, CVY_U8),
                                        CVY_FIELD(Odd, as.number, CVY_I64 | CVY_WHEN(0)),
                                        CVY_FIELD(Odd, as.other, CVY_ENTITY | CVY_WHEN(1))));

typedef struct Lamp {
    int32_t watts;
} Lamp;
CVY_COMPONENT(Lamp, .kind = CVY_ENABLEABLE);

typedef struct Aim {
    cvy_entity target;
    int32_t range;
} Aim;
CVY_COMPONENT(Aim, .kind = CVY_SPARSE,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Aim, target), CVY_FIELD(Aim, range, CVY_I32)));

typedef struct Leash {
    cvy_entity owner;
} Leash;
CVY_COMPONENT(Leash, .fields = CVY_FIELDS(CVY_RELATION(Leash, owner, CVY_THEN_DESTROY)));

typedef struct Friend {
    int16_t trust;
    cvy_entity who;
} Friend;
CVY_BUFFER(Friends, Friend, 2,
           .fields = CVY_FIELDS(CVY_FIELD(Friend, trust, CVY_I16), CVY_ENTITY_FIELD(Friend, who)));

/* Owns a number on the heap, so that the sanitizers see a leak or a second destruction. */
typedef struct Boxed {
    int32_t *number;
    cvy_entity maker;
} Boxed;
void boxed_copy(void *to, const void *from, void *context);
void boxed_destroy(void *value, void *context);
size_t boxed_save(const void *value, void *bytes, size_t capacity, void *context);
bool boxed_load(void *value, const void *bytes, size_t size, void *context);
CVY_COMPONENT(Boxed, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Boxed, maker)), .copy = boxed_copy,
              .destroy = boxed_destroy, .save = boxed_save, .load = boxed_load);
Boxed boxed(int32_t number, cvy_entity maker);

typedef struct Scratch {
    int32_t junk;
} Scratch;
CVY_COMPONENT(Scratch, .kind = CVY_TRANSIENT);

CVY_TAG(Seen);
CVY_TAG(Hurt, .kind = CVY_SPARSE);

/* All of these, and the hierarchy. */
extern const cvy_types every_type;

uint64_t id_of(cvy_world *world, cvy_entity entity);

/* The sample is a world, and then a change of every kind to it. Its parcels have what is `Seen`. */
void sample_build(cvy_world *world);
void sample_change(cvy_world *world);
cvy_endpoint *sample_endpoint(cvy_world *world);

/* Gives bytes the size and the checksum of a parcel, so that damage gets past those. */
void seal_parcel(char *bytes, size_t size);

#endif
