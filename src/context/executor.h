/* A world's use of its pool: spreading the library's own work, shuffling choices in chaos mode, and telling
 * an observer where the time goes. None of it may change a result. */
#ifndef COVEY_CONTEXT_EXECUTOR_H
#define COVEY_CONTEXT_EXECUTOR_H

#include "base/compiler.h"
#include "jobs/task.h"

#include <stdatomic.h>

#define CVY_MAX_PARTS 256

/* A span is a piece of work that the profiler times. The spans of one slot nest. */
typedef enum cvy_span_kind {
    CVY_SPAN_SYNC,    /* a sync point that has commands */
    CVY_SPAN_SERIAL,  /* a system's work that cannot be split: planning, publishing, a `run` callback */
    CVY_SPAN_FORK,    /* the enclosing span waits here for pieces, on this slot and others */
    CVY_SPAN_PIECES,  /* some of a fork's pieces, which could all have run at once */
    CVY_SPAN_BATCHES, /* likewise, some of an `each` system's own pieces */
} cvy_span_kind;

struct cvy_system_record;
struct cvy_segment;

/* The profiler's callbacks. All slots may call `begin` and `end` at once. A sync point has no `system`. */
typedef struct cvy_observer {
    void (*begin)(struct cvy_observer *observer, size_t slot, cvy_span_kind kind,
                  const struct cvy_system_record *system);
    /* `count` is the pieces of the last three kinds, or the commands of a CVY_SPAN_SYNC. */
    void (*end)(struct cvy_observer *observer, size_t slot, cvy_span_kind kind,
                const struct cvy_system_record *system, size_t count);
    /* These three run while no system does. A step's begin is where to make room for the pool's slots. If
     * that returns false, the observer hears no more of the step. */
    bool (*begin_step)(struct cvy_observer *observer);
    void (*end_step)(struct cvy_observer *observer);
    void (*segment)(struct cvy_observer *observer, const struct cvy_segment *segment, bool begins);
    void (*release)(struct cvy_observer *observer); /* when the world is destroyed */
    bool cuts_finely; /* it is shown how finely work can be cut, not how finely this pool needs it */
} cvy_observer;

typedef struct cvy_executor {
    cvy_pool *pool;
    cvy_observer *observer; /* set only while a step runs, and null inside exclusive systems and hooks */
    bool chaotic;
    bool isolated; /* the caller holds a lock that other jobs may want, so it runs none of them meanwhile */
    bool unfused;  /* for tests: the plain order, one system at a time, with nothing split */
    /* Chaos mode's random counter. Relaxed: any thread draws from it, and it publishes nothing. */
    _Atomic uint64_t chaos;
} cvy_executor;

/* Returns how many parts to cut `count` items into: at most CVY_MAX_PARTS, each of at least `least` items.
 * The answer varies with the worker count, so the result of the work must not depend on it. */
size_t cvy_count_parts(cvy_executor *executor, size_t count, size_t least);

/* Returns where part `part` of `parts` begins in [0, count). */
static inline size_t cvy_part_begin(size_t count, size_t parts, size_t part)
{
    return (size_t)((uint64_t)count * part / parts);
}

/* Calls `work` for each part, in any order and on any thread, and returns when all are done. An observer
 * books the time to `system`, which may be null. */
void cvy_spread(cvy_executor *executor, const struct cvy_system_record *system, size_t parts,
                void (*work)(void *context, size_t part), void *context);

/* Returns chaos mode's next random number below `bound`. */
size_t cvy_chaos_draw(cvy_executor *executor, size_t bound);

/* A permutation of [0, count): the identity, unless the executor is chaotic. */
typedef struct cvy_shuffle {
    uint64_t stride, offset, count;
} cvy_shuffle;

cvy_shuffle cvy_chaos_shuffle(cvy_executor *executor, size_t count);

static inline size_t cvy_shuffled(const cvy_shuffle *shuffle, size_t index)
{
    return (size_t)((index * shuffle->stride + shuffle->offset) % shuffle->count);
}

static inline void cvy_span_begin(const cvy_executor *executor, const cvy_slot *slot, cvy_span_kind kind,
                                  const struct cvy_system_record *system)
{
    if (CVY_UNLIKELY(executor->observer)) {
        executor->observer->begin(executor->observer, cvy_slot_index(slot), kind, system);
    }
}

static inline void cvy_span_end(const cvy_executor *executor, const cvy_slot *slot, cvy_span_kind kind,
                                const struct cvy_system_record *system, size_t count)
{
    if (CVY_UNLIKELY(executor->observer)) {
        executor->observer->end(executor->observer, cvy_slot_index(slot), kind, system, count);
    }
}

#endif
