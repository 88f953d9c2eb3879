/* Spreads the library's own work over a pool. */
#include "context/executor.h"

#include "base/assert.h"

typedef struct spread {
    cvy_task task;
    cvy_executor *executor;
    const struct cvy_system_record *system;
    cvy_shuffle shuffle;
    void (*work)(void *context, size_t part);
    void *context;
} spread;

size_t cvy_chaos_draw(cvy_executor *executor, size_t bound)
{
    CVY_ASSERT(bound > 0);
    return (size_t)(cvy_mix(atomic_fetch_add_explicit(&executor->chaos, 1, memory_order_relaxed)) % bound);
}

cvy_shuffle cvy_chaos_shuffle(cvy_executor *executor, size_t count)
{
    /* A stride that shares no factor with the count visits every index once. */
    static const uint64_t primes[] = {7, 31, 127, 1009, 7919, 104729, 15485863, 2147483647};
    cvy_shuffle shuffle = {.stride = 1, .count = CVY_MAX(count, 1)};
    if (executor->chaotic) {
        uint64_t prime = primes[cvy_chaos_draw(executor, CVY_LENGTH(primes))];
        shuffle.stride = shuffle.count % prime ? prime : shuffle.count - 1;
        shuffle.offset = cvy_chaos_draw(executor, (size_t)shuffle.count);
    }
    return shuffle;
}

size_t cvy_count_parts(cvy_executor *executor, size_t count, size_t least)
{
    if (executor->chaotic && count > 1) {
        return 1 + cvy_chaos_draw(executor, CVY_MIN(count, 8));
    }
    if (count < 2 * least || executor->unfused) {
        return 1;
    }
    size_t workers = (size_t)cvy_pool_workers(executor->pool);
    size_t wanted = executor->observer && executor->observer->cuts_finely ? CVY_MAX_PARTS
                    : workers == 1                                        ? 1
                                   : CVY_MIN(4 * workers, CVY_MAX_PARTS);
    return CVY_MIN(count / least, wanted);
}

static void run_parts(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    const spread *self = CVY_CONTAINER(task, spread, task);
    cvy_span_begin(self->executor, slot, CVY_SPAN_PIECES, self->system);
    for (size_t part = begin; part < end; part++) {
        self->work(self->context, cvy_shuffled(&self->shuffle, part));
    }
    cvy_span_end(self->executor, slot, CVY_SPAN_PIECES, self->system, end - begin);
}

typedef struct enclosure {
    cvy_task task;
    cvy_task *inner;
} enclosure;

/* A thread that waits inside a task runs only that task's descendants. */
static void run_enclosed(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)begin, (void)end;
    cvy_task_run(slot, CVY_CONTAINER(task, enclosure, task)->inner);
}

void cvy_spread(cvy_executor *executor, const struct cvy_system_record *system, size_t parts,
                void (*work)(void *context, size_t part), void *context)
{
    if (parts < 2) {
        if (parts) {
            work(context, 0);
        }
        return;
    }
    spread self = {
        .task = {.run = run_parts, .count = parts, .step = 1},
        .executor = executor,
        .system = system,
        .shuffle = cvy_chaos_shuffle(executor, parts),
        .work = work,
        .context = context,
    };
    cvy_slot *slot = cvy_pool_enter(executor->pool);
    cvy_span_begin(executor, slot, CVY_SPAN_FORK, system);
    if (executor->isolated) {
        enclosure outer = {.task = {.run = run_enclosed, .count = 1, .step = 1}, .inner = &self.task};
        cvy_task_run(slot, &outer.task);
    } else {
        cvy_task_run(slot, &self.task);
    }
    cvy_span_end(executor, slot, CVY_SPAN_FORK, system, parts);
    cvy_pool_leave(slot);
}
