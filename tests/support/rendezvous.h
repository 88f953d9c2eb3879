/* Proves that things run at once by making each wait for the others. A wait that can end does so however slow
 * the machine is; a long watchdog only turns a hang into a failed CHECK. */
#ifndef COVEY_TESTS_RENDEZVOUS_H
#define COVEY_TESTS_RENDEZVOUS_H

#include <stdbool.h>
#include <stddef.h>

/* Zero is a rendezvous that nobody has reached. */
typedef struct rendezvous {
    size_t arrived;
    bool abandoned; /* the watchdog fired, so later waits end at once */
} rendezvous;

/* Any thread. Counts an arrival, and returns how many there have been. */
size_t rendezvous_arrive(rendezvous *point);

/* Any thread. The arrivals so far. */
size_t rendezvous_count(rendezvous *point);

/* Any thread. Waits until there have been `count` arrivals. */
void rendezvous_await(rendezvous *point, size_t count);

/* Any thread. Arrives, then waits. */
void rendezvous_meet(rendezvous *point, size_t count);

#endif
