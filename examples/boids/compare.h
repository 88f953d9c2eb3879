/* Times every plan on the same flock. */
#ifndef BOIDS_COMPARE_H
#define BOIDS_COMPARE_H

#include "boids.h"
#include "common/example.h"

/* Lets the flock fly for the example's frames, then prints the table. False after an error in a world. */
bool compare_plans(const Example *example, const Boids *boids);

#endif
