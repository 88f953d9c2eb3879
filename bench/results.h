/* A measured row: how the harness obtains one, and the forms in which it reports a list of them. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "harness.h"

#include <stdio.h>

typedef enum bench_outcome {
    BENCH_MEASURED,
    BENCH_BUSY, /* measured, but short of cores, which can slow either side a hundredfold */
    BENCH_NO_PEER,
    BENCH_MISMATCH,
    BENCH_FAILED
} bench_outcome;

/* A figure that the row does not have is NaN. */
typedef struct bench_result {
    bench_row row;
    char label[96]; /* what --filter searches, as in "iterate 100k 2w OpenMP" */
    char size[24];  /* the entities, as in "100k" */
    const char *against;
    bench_outcome outcome;
    size_t pairs;
    double kept_waiting;         /* nanoseconds for which child processes waited for a core */
    double ours, theirs;         /* medians, in the row's unit */
    double ours_p99, theirs_p99; /* of single rounds */
    double ratio, low, high;     /* the median and quartiles of the pairs' ratios */
    double target;
    char longest[64]; /* of a projection: the stage with the largest part of the critical path */
} bench_result;

/* Fills in the outcome and figures of result->row. */
void bench_measure(bench_result *result);

/* Runs only Covey's side of the row, in this process, for a profiler to watch. */
void bench_run_alone(const bench_row *row, uint64_t rounds);

/* Writes a number of about three significant digits, or nothing for NaN, and returns `text`. */
const char *bench_number(char text[static 24], double value);

void bench_write_table(FILE *file, const bench_result *results, size_t count);
void bench_write_json(FILE *file, const bench_result *results, size_t count);
void bench_write_chart(FILE *file, const bench_result *results, size_t count);

#endif
