/* Worlds: making them, stepping them, and asking how they are.
 *
 * One thread at a time drives a world. Its calls first wait for the world's started step and entity jobs.
 * A call that fails reports to the error callback and, unless it is a step, changes nothing. */
#ifndef COVEY_WORLD_H
#define COVEY_WORLD_H

#include <covey/jobs.h>
#include <covey/type.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvy_world cvy_world;

typedef struct cvy_world_desc {
    const char *name; /* copied; opens the default error line */
    int workers;      /* of the world's own pool; default: one for each CPU that the process may use */
    cvy_pool *pool;   /* instead of a pool of its own; must outlast the world */
    const cvy_allocator *allocator; /* copied */
    cvy_error_fn on_error;          /* default: a line on stderr */
    void *error_context;
    /* Opens each id that the world gives (covey/parcels.h). Worlds that give ids and exchange parcels need
     * different ones. Below CVY_MAX_ID_SHARDS. */
    uint64_t birth_shard;
} cvy_world_desc;

/* Any thread. Makes a world, valid until destroyed. `desc` may be null. Null on failure. */
CVY_API cvy_world *cvy_world_create_sized(const cvy_world_desc *desc, size_t desc_size);
static inline cvy_world *cvy_world_create(const cvy_world_desc *desc)
{
    return cvy_world_create_sized(desc, sizeof *desc);
}

/* Host, between steps. Waits for the world's jobs, runs its hooks and frees it. Null is allowed. */
CVY_API void cvy_world_destroy(cvy_world *world);

/* Any thread. The world's name and pool, valid as long as the world. */
CVY_API const char *cvy_world_name(const cvy_world *world);
CVY_API cvy_pool *cvy_world_pool(const cvy_world *world);

/* Host, between steps. Runs one frame: the initialization, simulation and presentation groups. An error in a
 * system does not cancel the frame; the step returns the error that is first in replay order. */
CVY_API cvy_result cvy_world_step(cvy_world *world, float dt);

/* Host, between steps. Starts a frame on the workers and returns. Pinned and exclusive systems, and hooks,
 * run inside cvy_world_poll or cvy_world_wait. */
CVY_API cvy_result cvy_world_start(cvy_world *world, float dt);

/* Host. Does a little of the started frame's work; true when it is over. */
CVY_API bool cvy_world_poll(cvy_world *world);

/* Host. Finishes the started frame and returns what cvy_world_step would have. The errors of entity jobs,
 * which it also waits for, are for the next sync point to return. */
CVY_API cvy_result cvy_world_wait(cvy_world *world);

/* Host. A sync point: applies submitted commands and those of entity jobs. Returns the first error of these.
 */
CVY_API cvy_result cvy_world_sync(cvy_world *world);

/* Reader or system. The living entities, hidden ones and those that await cleanup included. */
CVY_API size_t cvy_world_count(cvy_world *world);

/* Reader or system. How often the simulation group has been stepped; cvy_group_run counts frames too. */
CVY_API uint64_t cvy_world_frame(cvy_world *world);

/* Reader. How many commands have been skipped so far because their entity was dead or awaited cleanup. */
CVY_API uint64_t cvy_world_skipped(cvy_world *world);

/* Reader. The world's last error; after a step, the one that it returned. `message` may be null. What it gets
 * is valid until the next error. */
CVY_API cvy_result cvy_world_error(cvy_world *world, const char **message);

/* Host or system, and their hooks. Reports `message`, which is copied, as CVY_ERROR_CALLBACK and returns
 * that. The step, sync or entity job that runs the caller goes on to its end and fails, as after any other
 * error. */
CVY_API cvy_result cvy_world_fail(cvy_world *world, const char *message);

/* What became of a cvy_world_try. */
typedef struct cvy_outcome {
    int64_t memory; /* the bytes that Covey allocated on this thread meanwhile, less those that it freed */
    char message[1024]; /* of the first error, or empty */
} cvy_outcome;

/* Host. For a tool that shares a world with its program, such as an editor or a console. Calls `attempt`, and
 * returns the first error that the world reports on this thread meanwhile. Those errors reach neither the
 * error callback nor cvy_world_error. Nothing is undone, and `attempt` must not destroy the world. Calls
 * nest, and `outcome` may be null. */
CVY_API cvy_result cvy_world_try(cvy_world *world, void (*attempt)(cvy_world *world, void *context),
                                 void *context, cvy_outcome *outcome);

/* Host, between steps. With a seed other than zero, shuffles every choice that the scheduler is free to make,
 * on one worker too. A result that changes with the seed shows an undeclared dependency. */
CVY_API cvy_result cvy_world_set_chaos(cvy_world *world, uint64_t seed);

/* Host, between steps. Makes the world run the hooks of this declaration of T until T is claimed again, and
 * checks it against the world's. Whoever owns a type with hooks calls this, each time that it is loaded.
 *
 * An unclaimed type runs the hooks of the declaration that last wrote it by a direct call or a term. Reading
 * never takes the hooks, except from the same system's old code in cvy_system_replace. */
#define cvy_claim_hooks(world, T) cvy_claim_hooks_type(world, CVY_TYPE(T))
CVY_API cvy_result cvy_claim_hooks_type(cvy_world *world, const cvy_type *type);

/* Host, between steps. Gives back the memory that the world keeps from its peak. */
CVY_API cvy_result cvy_world_trim(cvy_world *world);

#ifdef __cplusplus
}
#endif

#endif
