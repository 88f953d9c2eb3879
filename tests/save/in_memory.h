/* Saved worlds in memory, for tests to load, compare and damage. */
#ifndef COVEY_TESTS_SAVE_IN_MEMORY_H
#define COVEY_TESTS_SAVE_IN_MEMORY_H

#include "support/suite.h"

/* `bytes` is from malloc, and exactly `size` long, so that a sanitizer sees any overrun. */
typedef struct saved {
    char *bytes;
    size_t size;
} saved;

saved save(cvy_world *world);
saved saved_copy(const void *bytes, size_t size);

/* Saves one world and loads that into another. */
cvy_result transfer(cvy_world *from, cvy_world *to, const cvy_types *types);

/* Asserts that saving the world gives these bytes: more than its hash can tell. */
void assert_saves(cvy_world *world, saved expected);

#endif
