/* oneTBB's sides of the job cases. */
#include "peers.h"
#include "workload.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace
{

struct Scheduler {
    explicit Scheduler(int workers)
        : limit(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(workers)), arena(workers)
    {
    }
    tbb::global_control limit;
    tbb::task_arena arena;
};

void *create(const bench_load *load)
{
    return bench_jobs_create(load, new Scheduler(load->workers));
}

void destroy(void *state)
{
    delete static_cast<Scheduler *>(static_cast<bench_jobs *>(state)->scheduler);
    bench_jobs_destroy(state);
}

template <void (*round)(bench_jobs &)> void in_arena(void *state)
{
    bench_jobs &jobs = *static_cast<bench_jobs *>(state);
    static_cast<Scheduler *>(jobs.scheduler)->arena.execute([&] { round(jobs); });
}

void run_tasks(bench_jobs &jobs)
{
    tbb::task_group group;
    for (size_t i = 0; i < jobs.load.entities; i++)
        group.run([runs = &jobs.runs[i]] { ++*runs; });
    group.wait();
}

/* parallel_invoke, which allocates no task, is faster here than a task_group. */
int fib(int argument)
{
    if (argument < 2)
        return argument;
    int forked = 0, own = 0;
    tbb::parallel_invoke([&] { forked = fib(argument - 1); }, [&] { own = fib(argument - 2); });
    return forked + own;
}

void run_fib(bench_jobs &jobs)
{
    jobs.total += static_cast<uint64_t>(fib(bench_fib_argument(&jobs)));
}

void occupy_workers(bench_jobs &jobs)
{
    tbb::parallel_for(size_t{0}, static_cast<size_t>(jobs.load.workers),
                      [&](size_t i) { bench_idle_job(&jobs, i); });
}

void run_idle(void *state)
{
    in_arena<occupy_workers>(state);
    bench_idle_rest(static_cast<bench_jobs *>(state));
}

} // namespace

const bench_side tbb_tasks = JOBS_SIDE("oneTBB", create, in_arena<run_tasks>, destroy, nullptr);
const bench_side tbb_fib = JOBS_SIDE("oneTBB", create, in_arena<run_fib>, destroy, nullptr);
const bench_side tbb_idle = JOBS_SIDE("oneTBB", create, run_idle, destroy, bench_idle_figure);
