/* OpenMP's sides: the loops of arrays.c on several threads, and the job cases. */
#include "arrays.h"
#include "peers.h"

enum {
    ALIGNED_ROWS = 16, /* shares start on a cache line */
    DYNAMIC_ROWS = 256
};

/* One parallel region serves the whole round. Each thread keeps its share, so no barrier parts the loops. */
static void run_static(void *state)
{
    const arrays *self = state;
    const size_t threads = (size_t)self->load.workers, count = self->load.entities;
#pragma omp parallel num_threads(self->load.workers)
    for (const arrays_loop *loop = self->loops; *loop; loop++) {
#pragma omp for schedule(static) nowait
        for (size_t share = 0; share < threads; share++) {
            const size_t begin = share_start(count / ALIGNED_ROWS, threads, share) * ALIGNED_ROWS;
            const size_t next = share_start(count / ALIGNED_ROWS, threads, share + 1) * ALIGNED_ROWS;
            (*loop)(self, begin, (share + 1 == threads ? count : next) - begin);
        }
    }
}

static void run_dynamic(void *state)
{
    const arrays *self = state;
    const size_t count = self->load.entities;
#pragma omp parallel for schedule(dynamic) num_threads(self->load.workers)
    for (size_t begin = 0; begin < count; begin += DYNAMIC_ROWS)
        bench_toil(self->work + begin, count - begin < DYNAMIC_ROWS ? count - begin : DYNAMIC_ROWS);
}

static void *create_jobs(const bench_load *load)
{
    return bench_jobs_create(load, NULL);
}

static void run_fork(void *state)
{
#pragma omp parallel for schedule(static) num_threads(2)
    for (size_t i = 0; i < 2; i++)
        bench_fork_job(state, i);
}

static void run_idle(void *state)
{
    bench_jobs *jobs = state;
#pragma omp parallel for schedule(static) num_threads(jobs->load.workers)
    for (size_t i = 0; i < (size_t)jobs->load.workers; i++)
        bench_idle_job(jobs, i);
    bench_idle_rest(jobs);
}

const bench_side openmp_iterate = ARRAYS_SIDE("OpenMP", arrays_create_iterate, run_static);
const bench_side openmp_frame = ARRAYS_SIDE("OpenMP", arrays_create_frame, run_static);
const bench_side openmp_skewed = ARRAYS_SIDE("OpenMP", arrays_create_skewed, run_dynamic);
const bench_side openmp_fork = JOBS_SIDE("OpenMP", create_jobs, run_fork, bench_jobs_destroy, NULL);
const bench_side openmp_idle =
    JOBS_SIDE("OpenMP", create_jobs, run_idle, bench_jobs_destroy, bench_idle_figure);
