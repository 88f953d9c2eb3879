/* The battle as an example, which battle, host_pool and rollback all start from. */
#ifndef EXAMPLES_BATTLE_EXAMPLE_H
#define EXAMPLES_BATTLE_EXAMPLE_H

#include "common/example.h"

/* Its `finish` prints the score. */
Example battle_example(const char *name, const char *about);

#endif
