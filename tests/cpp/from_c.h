/* Types and a program that are written in C, for the C++ tests to share and to compare with. */
#ifndef COVEY_TESTS_CPP_FROM_C_H
#define COVEY_TESTS_CPP_FROM_C_H

#include <covey/covey.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The struct's own name differs from the one that is declared. */
typedef struct shield_data {
    int32_t strength;
} Shield;
CVY_COMPONENT(Shield, .kind = CVY_ENABLEABLE, .fields = CVY_FIELDS(CVY_FIELD(Shield, strength, CVY_I32)),
              .defaults = CVY_DEFAULTS(Shield, {75}));

/* Spawns an entity with a Shield of 5, the tag Marked, and a Fuse of 9. Only C sees the last two declared. */
cvy_entity spawn_in_c(cvy_world *world);

/* Runs sparks that are replaced when their fuses burn down, and returns the hash. */
uint64_t run_sparks_in_c(int workers, int sparks, int frames);

#ifdef __cplusplus
}
#endif

#endif
