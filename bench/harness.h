/* What a benchmark case gives the harness: rows, each of which sets Covey's side against another's.
 *
 * A row runs in a process of its own. Both sides are made once and then take turns, and each does the same
 * number of rounds, so their checksums must agree at the end. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <covey/world.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BENCH_DT (1.0f / 60)

/* In a row's load: the row is repeated for each count above one that --workers lists. */
#define BENCH_MANY (-1)

typedef struct bench_load {
    size_t entities; /* --quick lowers it */
    int workers;     /* 1 or BENCH_MANY in a row; the real count by the time that a side sees it */
    int variant;     /* for the case to interpret */
    uint64_t seed;   /* set by --seed; the living worlds are drawn from it */
    bool quick;      /* set by --quick, for work that does not follow `entities` */
} bench_load;

/* One way to do a case's work. A side with only a name stands for a peer that is not installed. */
typedef struct bench_side {
    const char *name;
    void *(*create)(const bench_load *load); /* returns the state that the others get */
    void (*prepare)(void *state);            /* optional; before each round, untimed */
    void (*run)(void *state);                /* one round */
    uint64_t (*checksum)(void *state);       /* null if the work has no result */
    void (*destroy)(void *state);
    cvy_world *(*world)(void *state); /* optional; lets the harness profile a round */
    double (*figure)(
        void *state); /* optional; the last round's result in the row's unit, in place of its time */
} bench_side;

typedef enum bench_unit {
    BENCH_NS_EACH, /* nanoseconds for each of load.entities */
    BENCH_US,      /* the time of a round */
    BENCH_MS,
    BENCH_BYTES_EACH, /* the resident memory that a first round adds, in a fresh process */
    BENCH_CALLS       /* a count, from `figure`; the worst sample stands for all */
} bench_unit;

typedef struct bench_row {
    const char *name;
    bench_load load;
    const bench_side *ours;
    const bench_side *theirs; /* null if there is nothing to compare with */
    bench_unit unit;
    double target;   /* the highest ratio that meets it; zero if the row only informs */
    bool absolute;   /* the target bounds Covey's own figure instead, and may be zero */
    bool excess;     /* with `absolute`: it bounds Covey's figure less the other's */
    bool best_count; /* their side also runs on one worker, and its better result counts */
    bool setup;      /* times `create` and the first round, in a fresh process */
    bool whole_runs; /* a round is long and starts afresh, so only one is spent on warming up */
    /* The ratio is to Covey itself at a tenth of `entities` and `variant`. What their side loses over the
     * same step replaces the target, if it is more. */
    bool growth;
    /* Profiles Covey's side, and sets a round's critical path against its work. */
    bool projection;
    const char *note; /* optional; printed under the table, as when a case sets `grain` */
} bench_row;

typedef struct bench_suite bench_suite;

/* Copies the row into the suite, if the flags select it. */
void bench_add(bench_suite *suite, const bench_row *row);

/* The same, with these members replaced. */
void bench_add_at(bench_suite *suite, bench_row row, int workers, const bench_side *theirs, double target);

/* Zeroed memory on huge pages where the OS has them, aligned to 64. Ends the row on failure. */
void *bench_array(size_t count, size_t size);
void bench_release(void *array);

/* Ends the row, with a message that names `what`. */
__attribute__((noreturn)) void bench_fail(const char *what);

static inline void bench_require(bool ok, const char *what)
{
    if (!ok)
        bench_fail(what);
}

/* An error callback that does the same, so that a timed loop need check no result. */
void bench_end_on_error(cvy_result code, const char *message, void *context);

/* A hash of the bytes. Summed over entities, it gives a checksum that ignores their order. */
uint64_t bench_hash(const void *bytes, size_t size);

/* Nanoseconds on the monotonic clock. */
double bench_now(void);

/* Each adds the rows of the file that it is named for. */
void bench_list_frames(bench_suite *suite);
void bench_list_changes(bench_suite *suite);
void bench_list_deferred(bench_suite *suite);
void bench_list_snapshots(bench_suite *suite);
void bench_list_migrating(bench_suite *suite);
void bench_list_jobs(bench_suite *suite);
void bench_list_memory(bench_suite *suite);
void bench_list_growth(bench_suite *suite);
void bench_list_profiled(bench_suite *suite);
void bench_list_melt(bench_suite *suite);
void bench_list_wolf_sheep(bench_suite *suite);
void bench_list_sorting(bench_suite *suite);
void bench_list_json(bench_suite *suite);
void bench_list_cpp(bench_suite *suite);
void bench_list_compile_cpp(bench_suite *suite);
void bench_list_explorer(bench_suite *suite);

/* Adds the rows of boids.c. The harness also profiles its Covey side, at other sizes too. */
void bench_list_boids(bench_suite *suite);
extern const bench_side bench_boids_covey;

#ifdef __cplusplus
}
#endif

#endif
