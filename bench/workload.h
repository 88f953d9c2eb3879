/* The data and the loops of the cases. Every side includes them, so that all do the same arithmetic on the
 * same values, compiled with the same flags. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vector {
    float x, y, z;
} vector;

typedef struct Health {
    int points;
} Health;

typedef struct Work {
    uint32_t steps, value;
} Work;

enum {
    BENCH_TAG_BITS = 14, /* archetype k has a tag for each bit of k */
    BENCH_CHAIN_LENGTH = 100
};

static inline vector first_position(size_t index)
{
    const vector position = {(float)(index & 1023), (float)(index >> 10), 1};
    return position;
}

static inline vector first_velocity(size_t index)
{
    const vector velocity = {1, (float)(index & 15), -2};
    return velocity;
}

/* The first tenth of the entities has nine tenths of the steps. */
static inline Work first_work(size_t index, size_t count)
{
    const Work work = {index < count / 10 ? 162U : 2U, (uint32_t)index};
    return work;
}

/* Where one of `parts` equal shares of `count` begins. */
static inline size_t share_start(size_t count, size_t parts, size_t part)
{
    return count * part / parts;
}

static inline void add_scaled(vector *__restrict to, const vector *__restrict from, float scale, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i].x += from[i].x * scale;
        to[i].y += from[i].y * scale;
        to[i].z += from[i].z * scale;
    }
}

static inline void set_offset(vector *__restrict to, const vector *__restrict from, float offset,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i].x = from[i].x + offset;
        to[i].y = from[i].y + offset;
        to[i].z = from[i].z + offset;
    }
}

static inline void set_gravity(vector *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i].x = 0;
        to[i].y = -9.81f;
        to[i].z = 0;
    }
}

static inline void warm(float *heat, size_t count)
{
    for (size_t i = 0; i < count; i++)
        heat[i] = 0.99f * heat[i] + 1;
}

static inline void nudge(vector *position, vector *velocity)
{
    position->x += 1;
    velocity->y += 1;
}

/* This is compiled once, so that no side gains from where its copy of a tight loop happens to lie. */
void bench_toil(Work *work, size_t count);

/* Holds the thread for that long. */
void bench_spin(double microseconds);

/* The sum of the items' hashes. */
uint64_t bench_sum(const void *items, size_t count, size_t size);

/* The state of a side of the job cases, with the work that they hand out. */
typedef struct bench_jobs {
    bench_load load;
    void *scheduler;
    uint32_t *runs; /* how often each job has run */
    size_t count;
    uint64_t total; /* of the rounds' own results */
    double idle_milliseconds;
} bench_jobs;

bench_jobs *bench_jobs_create(const bench_load *load, void *scheduler);
uint64_t bench_jobs_checksum(void *state);
void bench_jobs_destroy(void *state);
int bench_fib_argument(const bench_jobs *jobs);
void bench_fork_job(bench_jobs *jobs, size_t index);

/* A round of `idle` runs one such job for each worker and then rests, which takes the figure. */
void bench_idle_job(bench_jobs *jobs, size_t index);
void bench_idle_rest(bench_jobs *jobs);
double bench_idle_figure(void *state);

#define JOBS_SIDE(name, create, run, destroy, figure)                                                        \
    {                                                                                                        \
        name, create, NULL, run, bench_jobs_checksum, destroy, NULL, figure                                  \
    }

#ifdef __cplusplus
}
#endif

#endif
