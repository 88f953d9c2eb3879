/* The cases of the job system alone: Covey's sides, and the rows. */
#include "peers/peers.h"
#include "workload.h"

#include <covey/jobs.h>

typedef struct scheduler {
    cvy_pool *pool;
    cvy_job *handles;
} scheduler;

static cvy_pool *pool_of(const bench_jobs *jobs)
{
    return ((const scheduler *)jobs->scheduler)->pool;
}

static void *create_pool(const bench_load *load)
{
    scheduler *self = bench_array(1, sizeof *self);
    self->pool = cvy_pool_create(&(cvy_pool_desc){.workers = load->workers, .on_error = bench_end_on_error});
    self->handles = bench_array(load->entities, sizeof *self->handles);
    return bench_jobs_create(load, self);
}

static void destroy_pool(void *state)
{
    scheduler *self = ((bench_jobs *)state)->scheduler;
    cvy_pool_destroy(self->pool);
    bench_release(self->handles);
    bench_release(self);
    bench_jobs_destroy(state);
}

static void fork_range(size_t begin, size_t end, void *context)
{
    (void)end;
    bench_fork_job(context, begin);
}

static void run_fork(void *state)
{
    cvy_job_run(pool_of(state),
                &(cvy_job_desc){.range = fork_range, .context = state, .count = 2, .grain = 1});
}

static void count_run(void *context)
{
    ++*(uint32_t *)context;
}

static void run_tasks(void *state)
{
    bench_jobs *jobs = state;
    const scheduler *self = jobs->scheduler;
    for (size_t i = 0; i < jobs->load.entities; i++)
        self->handles[i] =
            cvy_job_start(self->pool, &(cvy_job_desc){.run = count_run, .context = &jobs->runs[i]});
    for (size_t i = jobs->load.entities; i-- > 0;)
        cvy_job_wait(self->pool, self->handles[i]);
}

/* `value` is the argument before the call, and the result after it. */
typedef struct fib_call {
    cvy_pool *pool;
    int value;
} fib_call;

static void fib(void *context)
{
    fib_call *call = context;
    if (call->value < 2)
        return;
    fib_call forked = {call->pool, call->value - 1}, own = {call->pool, call->value - 2};
    const cvy_job job = cvy_job_start(call->pool, &(cvy_job_desc){.run = fib, .context = &forked});
    fib(&own);
    cvy_job_wait(call->pool, job);
    call->value = forked.value + own.value;
}

static void run_fib(void *state)
{
    bench_jobs *jobs = state;
    fib_call call = {pool_of(jobs), bench_fib_argument(jobs)};
    cvy_job_run(call.pool, &(cvy_job_desc){.run = fib, .context = &call});
    jobs->total += (uint64_t)call.value;
}

static void idle_range(size_t begin, size_t end, void *context)
{
    (void)end;
    bench_idle_job(context, begin);
}

static void run_idle(void *state)
{
    bench_jobs *jobs = state;
    cvy_job_run(pool_of(jobs),
                &(cvy_job_desc){
                    .range = idle_range, .context = jobs, .count = (size_t)jobs->load.workers, .grain = 1});
    bench_idle_rest(jobs);
}

static const bench_side covey_fork = JOBS_SIDE("Covey", create_pool, run_fork, destroy_pool, NULL);
static const bench_side covey_tasks = JOBS_SIDE("Covey", create_pool, run_tasks, destroy_pool, NULL);
static const bench_side covey_fib = JOBS_SIDE("Covey", create_pool, run_fib, destroy_pool, NULL);
static const bench_side covey_idle =
    JOBS_SIDE("Covey", create_pool, run_idle, destroy_pool, bench_idle_figure);

void bench_list_jobs(bench_suite *suite)
{
    bench_row row = {.name = "fork", .ours = &covey_fork, .unit = BENCH_US};
    row.note = "both sides make the two jobs with a parallel-for, Covey's with `grain` 1.";
    bench_add_at(suite, row, BENCH_MANY, OPENMP(fork), 1.03);

    row = (bench_row){.name = "tasks", .load = {.entities = 1000000}, .ours = &covey_tasks};
    bench_add_at(suite, row, BENCH_MANY, TBB(tasks), 0.4);

    row = (bench_row){.name = "fib", .ours = &covey_fib, .unit = BENCH_MS};
    bench_add_at(suite, row, BENCH_MANY, TBB(fib), 0.45);

    row = (bench_row){.name = "idle", .ours = &covey_idle, .unit = BENCH_MS, .absolute = true};
    row.note = "the CPU time of the 100 ms that follow a parallel-for with `grain` 1.";
    bench_add_at(suite, row, BENCH_MANY, TBB(idle), 0.3);
    bench_add_at(suite, row, BENCH_MANY, OPENMP(idle), 0.3);
}
