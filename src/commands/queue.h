/* A world's commands: the buffers that record them, and the queue in which they wait for a sync point. */
#ifndef COVEY_COMMANDS_QUEUE_H
#define COVEY_COMMANDS_QUEUE_H

#include "commands/command.h"
#include "commands/recordings.h"
#include "query/catalog.h"

#include <covey/commands.h>

typedef struct cvy_queue {
    cvy_recordings waiting; /* in replay order */
    /* Some arena may have slabs. Relaxed: it is read only while no callback runs. */
    atomic_bool arenas_used;
    /* How many callbacks on the driving thread are still recording. While any is, no slab may be recycled.
     */
    size_t holders;
    uint64_t skipped; /* the commands that were ever skipped */
    uint64_t applied; /* the commands that were ever merged, the skipped ones included */

    cvy_store *store;
    cvy_catalog *catalog;
    /* The schedule lies above this layer, so it gives the function that applies its command. */
    struct cvy_schedule *schedule;
    cvy_result (*enable_system)(struct cvy_schedule *schedule, const cvy_enabling *enabling);
    cvy_arena *arenas; /* one for each of CVY_MAX_SLOTS */
    struct cvy_merge *merge;
    /* Tells the thread that last drove the world from others. Relaxed: it is only compared. */
    _Atomic(const void *) driver;
    cvy_arena submitted; /* holds the slabs of submitted buffers */
    cvy_slabs slabs;
    struct cvy_host_buffer *buffers; /* under the lock of `slabs` */
    uint64_t buffers_made;           /* under the same lock */
} cvy_queue;

struct cvy_commands {
    cvy_writer writer;
    bool in_use;    /* a writer or scratch slab is open, or spawns were counted */
    bool suspended; /* its callback is waiting in a parallel-for */
    size_t spawned;
    cvy_recordings recordings;
    cvy_queue *queue;
    cvy_arena *arena;
    const cvy_origin *origin; /* null for a host thread's buffer */
    uint64_t identity;        /* of such a buffer's current filling */
};

/* The caller has zeroed the queue, and releases it even on failure. */
cvy_result cvy_queue_init(cvy_queue *queue, cvy_store *store, cvy_catalog *catalog);
void cvy_queue_release(cvy_queue *queue);

/* Drops the waiting commands unapplied, and frees the ids that an interrupted merge had taken for them. */
void cvy_queue_discard(cvy_queue *queue);

/* While no system or job runs, recycles the arenas' slabs, unless something still needs them. */
void cvy_queue_recycle(cvy_queue *queue);

/* Gives some recordings a copy of a system's name, which is about to be freed. If memory runs out, they
 * are left with no name. */
void cvy_queue_keep_source(cvy_queue *queue, const cvy_recordings *recordings, const char *name);

void cvy_queue_trim(cvy_queue *queue);

static inline void cvy_queue_note_driver(cvy_queue *queue)
{
    atomic_store_explicit(&queue->driver, &cvy_running, memory_order_relaxed);
}

static inline bool cvy_queue_is_driver(const cvy_queue *queue)
{
    return atomic_load_explicit(&queue->driver, memory_order_relaxed) == &cvy_running;
}

cvy_commands *cvy_queue_make_buffer(cvy_queue *queue);
cvy_result cvy_queue_submit(cvy_queue *queue, cvy_commands *commands);

/* Notes that a writer or scratch is about to take a slab. */
static inline void cvy_commands_touch(cvy_commands *commands)
{
    commands->in_use = true;
    if (commands->origin && !atomic_load_explicit(&commands->queue->arenas_used, memory_order_relaxed)) {
        atomic_store_explicit(&commands->queue->arenas_used, true, memory_order_relaxed);
    }
}

/* Reports an error through the running callback. An error in a host thread's buffer fails nobody's step. */
CVY_PRINTF(3)
cvy_result cvy_commands_fail(const cvy_commands *commands, cvy_result code, const char *format, ...);

/* The sync point. It returns the first error that it reports. If memory runs out, the commands that it has
 * not applied stay in the queue. */
cvy_result cvy_queue_merge(cvy_queue *queue);

/* True if merging could run a hook. */
bool cvy_queue_may_run_hooks(const cvy_queue *queue);

#endif
