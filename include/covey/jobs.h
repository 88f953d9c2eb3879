/* The work-stealing pool: jobs, dependencies and parallel-for over indexes. It needs no world. */
#ifndef COVEY_JOBS_H
#define COVEY_JOBS_H

#include <covey/macros.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_WORKERS 1024

typedef struct cvy_pool cvy_pool;

/* Names a started job. It needs no release, and stays usable for ever. Zero names no job: it counts as done.
 */
typedef uint64_t cvy_job;

typedef struct cvy_jobs {
    const cvy_job *items;
    size_t count;
} cvy_jobs;

/* A list of jobs. In C it lasts to the end of its block; in C++, until its line next runs on this thread. */
#define CVY_JOBS(...) CVY_LIST_(cvy_jobs, cvy_job, __VA_ARGS__)

typedef struct cvy_pool_desc {
    /* Threads that work, the calling one included. Default: the CPUs that the affinity mask and the cgroup's
     * quota allow. */
    int workers;
    /* How long an idle worker looks for work before it sleeps. Negative: not at all. */
    int spin_microseconds;
    const cvy_allocator *allocator; /* copied */
    cvy_error_fn on_error;          /* default: a line on stderr */
    void *error_context;

    /* With both of these the pool starts no thread and borrows the host's. `enqueue` arranges for one call of
     * `task(argument)`, at any time and on any thread, and returns a ticket without waiting for another
     * thread to make that call. `finish` gets each ticket once and returns when that call has returned. */
    void *(*enqueue)(void (*task)(void *argument), void *argument, void *context);
    void (*finish)(void *ticket, void *context);
    void *host_context;
} cvy_pool_desc;

/* A job has `run` or `range`, or neither, in which case it only combines its dependencies. */
typedef struct cvy_job_desc {
    void (*run)(void *context);
    /* Called in parallel for each range [k * grain, (k + 1) * grain) of [0, count). */
    void (*range)(size_t begin, size_t end, void *context);
    void *context;
    size_t count;
    size_t grain;          /* default: depends on `count` alone */
    const cvy_jobs *after; /* must be done first; copied */
} cvy_job_desc;

/* Any thread. Makes a pool, valid until destroyed. `desc` may be null. Null on failure. */
CVY_API cvy_pool *cvy_pool_create_sized(const cvy_pool_desc *desc, size_t desc_size);
static inline cvy_pool *cvy_pool_create(const cvy_pool_desc *desc)
{
    return cvy_pool_create_sized(desc, sizeof *desc);
}

/* Any thread, outside the pool's jobs, once its worlds are destroyed. Finishes all jobs first. Null is
 * allowed. */
CVY_API void cvy_pool_destroy(cvy_pool *pool);

/* Any thread. The worker count, the calling thread included. */
CVY_API int cvy_pool_workers(const cvy_pool *pool);

/* Any thread, outside the pool's jobs and between frames. Zero is the default count. */
CVY_API cvy_result cvy_pool_set_workers(cvy_pool *pool, int workers);

/* Any thread. Starts a job under the caller's floating-point mode. Zero on failure. */
CVY_API cvy_job cvy_job_start_sized(cvy_pool *pool, const cvy_job_desc *desc, size_t desc_size);
static inline cvy_job cvy_job_start(cvy_pool *pool, const cvy_job_desc *desc)
{
    return cvy_job_start_sized(pool, desc, sizeof *desc);
}

/* Any thread. Runs a job and returns when it is done: the blocking parallel-for. */
CVY_API cvy_result cvy_job_run_sized(cvy_pool *pool, const cvy_job_desc *desc, size_t desc_size);
static inline cvy_result cvy_job_run(cvy_pool *pool, const cvy_job_desc *desc)
{
    return cvy_job_run_sized(pool, desc, sizeof *desc);
}

/* Any thread. Works until the job is done. A job may wait only for jobs that it or its descendants started;
 * anything else belongs in `after`. A wait that could never end returns CVY_ERROR_CYCLE. */
CVY_API cvy_result cvy_job_wait(cvy_pool *pool, cvy_job job);

/* Any thread. Does a little work, so that a polling loop ends at one worker too; true if the job is done,
 * or the handle is bad. */
CVY_API bool cvy_job_poll(cvy_pool *pool, cvy_job job);

#ifdef __cplusplus
}
#endif

#endif
