/* Spreads the library's own work over a pool. */
#include "storage/crew.h"

typedef struct spread {
    cvy_task task;
    cvy_crew *crew;
    const struct cvy_system_record *system;
    cvy_shuffle shuffle;
    void (*work)(void *context, size_t part);
    void *context;
} spread;

size_t cvy_crew_draw(cvy_crew *crew, size_t bound)
{
    return (size_t)(cvy_mix(atomic_fetch_add_explicit(&crew->chaos, 1, memory_order_relaxed)) % bound);
}

cvy_shuffle cvy_crew_shuffle(cvy_crew *crew, size_t count)
{
    /* A stride that shares no factor with the count visits every index once. */
    static const uint64_t primes[] = {7, 31, 127, 1009, 7919, 104729, 15485863, 2147483647};
    cvy_shuffle shuffle = {.stride = 1, .count = CVY_MAX(count, 1)};
    if (crew->chaotic) {
        uint64_t prime = primes[cvy_crew_draw(crew, CVY_LENGTH(primes))];
        shuffle.stride = shuffle.count % prime ? prime : shuffle.count - 1;
        shuffle.offset = cvy_crew_draw(crew, (size_t)shuffle.count);
    }
    return shuffle;
}

size_t cvy_crew_parts(cvy_crew *crew, size_t count, size_t least)
{
    if (crew->chaotic && count > 1) {
        return 1 + cvy_crew_draw(crew, CVY_MIN(count, 8));
    }
    if (count < 2 * least || crew->unfused) {
        return 1;
    }
    /* An observer is shown how finely the work can be cut, not how finely this pool needs it. */
    size_t workers = (size_t)cvy_pool_workers(crew->pool);
    size_t wanted = crew->observer ? CVY_MAX_PARTS : workers == 1 ? 1 : CVY_MIN(4 * workers, CVY_MAX_PARTS);
    return CVY_MIN(count / least, wanted);
}

static void run_parts(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    const spread *self = CVY_CONTAINER(task, spread, task);
    cvy_span_begin(self->crew, slot, CVY_SPAN_PIECES, self->system);
    for (size_t part = begin; part < end; part++) {
        self->work(self->context, cvy_shuffled(&self->shuffle, part));
    }
    cvy_span_end(self->crew, slot, CVY_SPAN_PIECES, self->system, end - begin);
}

void cvy_crew_spread(cvy_crew *crew, const struct cvy_system_record *system, size_t parts,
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
        .crew = crew,
        .system = system,
        .shuffle = cvy_crew_shuffle(crew, parts),
        .work = work,
        .context = context,
    };
    cvy_slot *slot = cvy_pool_enter(crew->pool);
    cvy_span_begin(crew, slot, CVY_SPAN_FORK, system);
    cvy_task_run(slot, &self.task);
    cvy_span_end(crew, slot, CVY_SPAN_FORK, system, parts);
    cvy_pool_leave(slot);
}
