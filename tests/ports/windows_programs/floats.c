/* Checks that every worker computes in the floating-point mode of the thread that started its job. It needs
 * neither cmocka nor C11's atomics, so that MSVC compiles it with no flag. */
#include <covey/covey.h>

#ifdef _WIN32

#include <float.h>
#include <stdio.h>
#include <windows.h>
#include <xmmintrin.h>

typedef struct probe {
    int workers;
    volatile LONG arrived;
    volatile LONG flushed;
    volatile LONG rounded_up;
} probe;

/* No call ends before all have begun, so each is on a thread of its own. */
static void compute(size_t begin, size_t end, void *context)
{
    probe *self = context;
    InterlockedExchangeAdd(&self->arrived, (LONG)(end - begin));
    while (self->arrived < self->workers)
        SwitchToThread();
    volatile float tiny = FLT_MIN;
    volatile float half = tiny / 3;
    volatile float sum = 1 + tiny;
    InterlockedExchangeAdd(&self->flushed, half == 0);
    InterlockedExchangeAdd(&self->rounded_up, sum > 1);
}

static bool workers_follow(cvy_pool *pool, bool special)
{
    const unsigned normal = _mm_getcsr();
    probe self = {.workers = cvy_pool_workers(pool)};
    _mm_setcsr(special ? normal | _MM_FLUSH_ZERO_ON | _MM_ROUND_UP : normal);
    const cvy_job job = cvy_job_start(
        pool, &(cvy_job_desc){.range = compute, .context = &self, .count = (size_t)self.workers, .grain = 1});
    _mm_setcsr(normal);
    cvy_job_wait(pool, job);

    const int expected = special ? self.workers : 0;
    const int flushed = (int)self.flushed;
    const int rounded_up = (int)self.rounded_up;
    if (flushed == expected && rounded_up == expected)
        return true;
    printf("of %d workers, %d flushed to zero and %d rounded up; expected %d\n", self.workers, flushed,
           rounded_up, expected);
    return false;
}

int main(void)
{
    bool passed = true;
    for (int workers = 1; workers <= 8; workers *= 2) {
        cvy_pool *pool = cvy_pool_create(&(cvy_pool_desc){.workers = workers});
        passed = passed && pool && workers_follow(pool, true) && workers_follow(pool, false);
        cvy_pool_destroy(pool);
    }
    return !passed;
}

#endif
