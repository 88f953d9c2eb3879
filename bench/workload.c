/* The parts of the workloads that all sides call rather than inline. */
#include "workload.h"

#include <time.h>

void bench_toil(Work *work, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t value = work[i].value;
        for (uint32_t step = 0; step < work[i].steps; step++)
            value = (value ^ (value >> 15)) * 0x2c1b3c6dU + 1;
        work[i].value = value;
    }
}

void bench_spin(double microseconds)
{
    const double end = bench_now() + microseconds * 1e3;
    while (bench_now() < end) {
    }
}

uint64_t bench_sum(const void *items, size_t count, size_t size)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += bench_hash((const char *)items + i * size, size);
    return sum;
}

bench_jobs *bench_jobs_create(const bench_load *load, void *scheduler)
{
    bench_jobs *jobs = bench_array(1, sizeof *jobs);
    *jobs =
        (bench_jobs){.load = *load, .scheduler = scheduler, .count = load->entities + (size_t)load->workers};
    jobs->runs = bench_array(jobs->count, sizeof *jobs->runs);
    return jobs;
}

uint64_t bench_jobs_checksum(void *state)
{
    const bench_jobs *jobs = state;
    return bench_hash(jobs->runs, jobs->count * sizeof *jobs->runs) + jobs->total;
}

void bench_jobs_destroy(void *state)
{
    bench_jobs *jobs = state;
    bench_release(jobs->runs);
    bench_release(jobs);
}

int bench_fib_argument(const bench_jobs *jobs)
{
    return jobs->load.quick ? 20 : 30;
}

void bench_fork_job(bench_jobs *jobs, size_t index)
{
    jobs->runs[index]++;
    bench_spin(50);
}

static double cpu_milliseconds(clockid_t clock)
{
    struct timespec used;
    clock_gettime(clock, &used);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

void bench_idle_job(bench_jobs *jobs, size_t index)
{
    jobs->runs[index]++;
    bench_spin(2000);
    /* Linux books a running thread's time at each tick, or when it is asked. Unasked, it would book this job
     * during the rest. */
    cpu_milliseconds(CLOCK_THREAD_CPUTIME_ID);
}

void bench_idle_rest(bench_jobs *jobs)
{
    const double start = cpu_milliseconds(CLOCK_PROCESS_CPUTIME_ID);
    nanosleep(&(struct timespec){.tv_nsec = jobs->load.quick ? 1000000 : 100000000}, NULL);
    jobs->idle_milliseconds = cpu_milliseconds(CLOCK_PROCESS_CPUTIME_ID) - start;
}

double bench_idle_figure(void *state)
{
    return ((const bench_jobs *)state)->idle_milliseconds;
}
