/* Times the frames of a run, and shows on a terminal how far a long run has come. */
#ifndef EXAMPLES_STOPWATCH_H
#define EXAMPLES_STOPWATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    STOPWATCH_SAMPLES = 8192
};

typedef struct Stopwatch {
    uint64_t laps, expected_laps;
    double created, started, next_progress;
    bool on_terminal, showing_progress;
    /* Every lap until it is full, and from then on an even sample of all of them. */
    float samples[STOPWATCH_SAMPLES];
} Stopwatch;

/* On the monotonic clock. */
double stopwatch_now(void);

Stopwatch stopwatch_create(uint64_t expected_laps);
void stopwatch_start(Stopwatch *watch);
void stopwatch_stop(Stopwatch *watch);

/* Clears the progress line, and readies the percentiles. */
void stopwatch_end(Stopwatch *watch);

/* In seconds. Needs at least one lap, and stopwatch_end. */
double stopwatch_percentile(const Stopwatch *watch, size_t percent);

#endif
