/* The WolfSheep model as it is defined, in plain C: the animals act one at a time, in shuffled order. The
 * tests compare the example's populations with it, and the benchmarks its speed. */
#ifndef COVEY_TESTS_SEQUENTIAL_H
#define COVEY_TESTS_SEQUENTIAL_H

#include "wolf_sheep/model.h"

typedef struct sequential sequential;

/* These abort if memory runs out. */
sequential *sequential_create(const Model *model);
void sequential_step(sequential *self);

Census sequential_census(const sequential *self);
void sequential_destroy(sequential *self);

#endif
