/* The aged world in Covey. Its components are declared in this header, as a program's would be, so every file
 * that includes it has descriptors of its own. */
#ifndef BENCH_AGED_WORLD_H
#define BENCH_AGED_WORLD_H

#include "aged.h"

#include <covey/covey.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AGED_FIELD(T, member) CVY_FIELD(T, member, CVY_U32)
#define AGED_FIELDS_1(T) AGED_FIELD(T, x)
#define AGED_FIELDS_2(T) AGED_FIELDS_1(T), AGED_FIELD(T, y)
#define AGED_FIELDS_3(T) AGED_FIELDS_2(T), AGED_FIELD(T, z)
#define AGED_FIELDS_4(T) AGED_FIELDS_3(T), AGED_FIELD(T, w)
#define AGED_FIELDS_6(T) AGED_FIELDS_2(T), AGED_FIELD(T, rest)
#define AGED_FIELDS_8 AGED_FIELDS_6
#define AGED_FIELDS_16 AGED_FIELDS_6

#define AGED_DECLARE_DESCRIBED(T, count)                                                                     \
    typedef words##count T;                                                                                  \
    CVY_COMPONENT(T, .fields = CVY_FIELDS(AGED_FIELDS_##count(T)));
#define AGED_DECLARE_PLAIN(T, count)                                                                         \
    typedef words##count T;                                                                                  \
    CVY_COMPONENT(T);
AGED_EACH_DESCRIBED(AGED_DECLARE_DESCRIBED)
AGED_EACH_PLAIN(AGED_DECLARE_PLAIN)

enum {
    AGED_MOST_EXTRAS = 2,
    AGED_MOST_VALUES = AGED_MOST_WIDTH + AGED_MOST_EXTRAS
};

/* What a case wants of its world. Zero gives the ordinary aged world. */
typedef struct aged_world_desc {
    size_t size;   /* of the side's state, where that is a larger struct that begins with an aged_world */
    size_t common; /* as in aged_draw */
    const cvy_type *extras[AGED_MOST_EXTRAS]; /* every entity also has these, zeroed */
    bool no_systems;                          /* for a case that steps a system of its own */
} aged_world_desc;

typedef struct aged_world {
    aged base;
    cvy_world *world;
    aged_world_desc desc;
} aged_world;

/* Returns a populated aged_world. */
void *aged_world_create(const bench_load *load, aged_world_desc desc);

/* Lists the values with which to spawn an entity, and returns their number. `list` has room for
 * AGED_MOST_VALUES. */
size_t aged_world_values(const aged_world *self, size_t archetype, const uint32_t *values, cvy_value *list);

/* The terms of a system, which are kept in `items`. */
cvy_terms aged_world_terms(const aged_system *system, cvy_term items[3]);

/* The callback of every system. Its context is the aged_system. */
void aged_world_apply(cvy_batch *batch);

/* Members for a bench_side. */
void aged_world_step(void *state);
uint64_t aged_world_checksum(void *state);
void aged_world_destroy(void *state);

#define AGED_SIDE(create_world, prepare_round, run_round, sum)                                               \
    {                                                                                                        \
        .name = "Covey", .create = (create_world), .prepare = (prepare_round), .run = (run_round),           \
        .checksum = (sum), .destroy = aged_world_destroy                                                     \
    }

#ifdef __cplusplus
}
#endif

#endif
