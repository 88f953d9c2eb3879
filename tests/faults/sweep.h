/* Runs a scenario again and again, and fails the first, the second, and so on to the last of its allocations.
 */
#ifndef COVEY_TESTS_SWEEP_H
#define COVEY_TESTS_SWEEP_H

#include "faults/calls.h"

/* One run of a scenario, which calls starve and then relent, and returns its outcome. */
typedef struct trial {
    const public_call *call;
    int workers;
    size_t nth;
    void (*failure)(counting_allocator *, size_t);
    bool reached;
} trial;

/* Asserts the same outcome whichever allocation fails, or none. Returns how many were refused. */
size_t sweep(trial attempt, uint64_t (*scenario)(trial *));

void starve(const trial *attempt, fixture *test);

/* A failure must have been reported as a lack of memory, and a success not at all. */
void relent(trial *attempt, fixture *test, bool succeeded);

#endif
