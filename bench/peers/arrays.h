/* Plain arrays on huge pages, with a hand-written loop for each system. OpenMP's sides share them out. */
#ifndef BENCH_ARRAYS_H
#define BENCH_ARRAYS_H

#include "workload.h"

typedef struct arrays arrays;
typedef void (*arrays_loop)(const arrays *self, size_t begin, size_t count);

/* The columns that a case does not use are null. */
struct arrays {
    bench_load load;
    vector *position, *velocity, *acceleration, *low, *high;
    float *heat;
    Work *work;
    const arrays_loop *loops; /* of a round, in order, up to a null */
};

void *arrays_create_iterate(const bench_load *load);
void *arrays_create_frame(const bench_load *load);
void *arrays_create_skewed(const bench_load *load);
uint64_t arrays_checksum(void *state);
void arrays_release(void *state);

#define ARRAYS_SIDE(text, create_arrays, run_round)                                                          \
    {                                                                                                        \
        .name = (text), .create = (create_arrays), .run = (run_round), .checksum = arrays_checksum,          \
        .destroy = arrays_release                                                                            \
    }

#endif
