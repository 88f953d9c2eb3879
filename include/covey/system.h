/* Systems, the groups that order them, and entity jobs, which are systems that run once. */
#ifndef COVEY_SYSTEM_H
#define COVEY_SYSTEM_H

#include <covey/batch.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_SYSTEMS 65536 /* groups included */
#define CVY_MAX_GROUP_DEPTH 64

/* Names a system or a group. Zero is null, and a destroyed one's handle is an error for ever. */
typedef uint64_t cvy_system;
typedef cvy_system cvy_group;

/* The root groups, in order, named "initialization", "simulation" and "presentation". */
#define CVY_INITIALIZATION UINT64_C(1)
#define CVY_SIMULATION UINT64_C(2)
#define CVY_PRESENTATION UINT64_C(3)

/* For cvy_group_run only: the three root groups, as cvy_world_step runs them. */
#define CVY_FRAME (UINT64_C(1) << 63)

typedef struct cvy_queries {
    const cvy_query *items;
    size_t count;
} cvy_queries;

/* Lists for descriptors. They last as long as CVY_TERMS does. */
#define CVY_NAMES(...) CVY_LIST_(cvy_names, const char *, __VA_ARGS__)
#define CVY_QUERIES(...) CVY_LIST_(cvy_queries, cvy_query, __VA_ARGS__)

/* Runs on the thread that drives the world, and may use the world as an exclusive system does. */
typedef void (*cvy_hook_fn)(cvy_world *world, void *state, void *context);

/* The world copies the names and lists. */
typedef struct cvy_system_desc {
    const char *name; /* unique among systems and groups; default: "system" and a number */
    const cvy_terms *terms;

    /* Exactly one of these three. */
    cvy_batch_fn each;      /* once for each batch that the terms match, in parallel */
    cvy_batch_fn run;       /* once; its terms only declare, and it matches through `queries` */
    cvy_batch_fn exclusive; /* once, alone on the stepping thread between two sync points, with the world */

    void *context;
    size_t grain;               /* most rows in a batch; the default depends on their number alone */
    const cvy_queries *queries; /* for cvy_parallel_for; their terms count as the system's */
    const cvy_queries *needs;   /* it runs only if each matches, ignoring switches, values and changes */

    cvy_group group;         /* default: CVY_SIMULATION */
    const cvy_names *before; /* siblings that this one precedes */
    const cvy_names *after;  /* siblings that this one follows */
    bool first, last;        /* ahead of, or behind, all siblings that do not say the same */

    bool pinned; /* runs on the stepping thread, in order with other pinned systems */
    /* Batches that write a resource, write by lookup, or look up what they also write, run in order on one
     * worker. This lifts that: your word that no batch writes a value that another reads or writes. */
    bool scatter;

    size_t state_size;   /* bytes of batch->state: zeroed, and aligned to 64 */
    cvy_hook_fn create;  /* in cvy_system_create */
    cvy_hook_fn destroy; /* when the system or its world is destroyed */
    cvy_hook_fn start;   /* at the sync point before it runs, if it did not run at its last turn */
    cvy_hook_fn stop;    /* likewise before it is first skipped; and before `destroy`, if it was running */

    /* For drawing, audio and whatever else only some clients run. It may read anything, but writes and
     * commands only CVY_LOCAL types, which other systems may not touch. A restore does not rewind it, and it
     * hears each event once. It cannot be exclusive, or have a start or stop hook. */
    bool local;
    bool redeclare; /* only for cvy_system_replace, which then takes other terms */
    /* Exclusive systems only. If the step has failed by the time that this one returns, it ends there: no
     * later system, hook or sync point runs. The frame counts, and commands wait for the next sync point. */
    bool stops_step;
    bool reserved[5];
} cvy_system_desc;

typedef struct cvy_group_desc {
    const char *name; /* unique among systems and groups; default: "group" and a number */
    cvy_group group;  /* its parent; default: CVY_SIMULATION */
    bool sync;        /* a sync point follows it */
    /* Runs once for each whole `fixed_dt` of time that has passed, with a sync point after each. */
    float fixed_dt;
    int max_steps;    /* most fixed steps in one turn; time beyond them is dropped. Default: 8 */
    bool first, last; /* these four as in cvy_system_desc */
    const cvy_names *before;
    const cvy_names *after;
    /* For a group that only some clients have. Its members are all local. It has no sync points, even if it
     * takes fixed steps, and a restore does not rewind it. */
    bool local;
    double fixed_dt_double; /* instead of `fixed_dt`, for a step that a float would round */
    /* Instead of a fixed step: runs when the tick around it is a multiple of this, zero included. Inside, the
     * tick is divided by this and dt is multiplied by it. It adds no sync point. */
    int64_t every;
} cvy_group_desc;

/* Host, between steps. Makes a system, valid until destroyed. Zero on failure. */
CVY_API cvy_system cvy_system_create_sized(cvy_world *world, const cvy_system_desc *desc, size_t desc_size);
static inline cvy_system cvy_system_create(cvy_world *world, const cvy_system_desc *desc)
{
    return cvy_system_create_sized(world, desc, sizeof *desc);
}

/* Host, between steps. Makes a group, valid until destroyed. Zero on failure. */
CVY_API cvy_group cvy_group_create_sized(cvy_world *world, const cvy_group_desc *desc, size_t desc_size);
static inline cvy_group cvy_group_create(cvy_world *world, const cvy_group_desc *desc)
{
    return cvy_group_create_sized(world, desc, sizeof *desc);
}

/* Reader. The system or group of that name, or zero. */
CVY_API cvy_system cvy_system_find(cvy_world *world, const char *name);

/* Host, between steps. Lets a system, or all in a group, run or not. Its sync points stay. */
CVY_API cvy_result cvy_system_enable(cvy_world *world, cvy_system system, bool on);

/* Recorder. The same at the next sync point, in the middle of a step too, where a stale handle is an error.
 * What a command set last is saved with the world; what the host set is not. */
CVY_API cvy_result cvy_defer_system_enable(cvy_commands *commands, cvy_system system, bool on);

/* Host, between steps. Destroys a system, or a group and all in it. */
CVY_API cvy_result cvy_system_destroy(cvy_world *world, cvy_system system);

/* Host, between steps. For hot reload: takes the callback, hooks and context that `desc` sets, and keeps all
 * else, state included. Terms or a state_size that differ from the system's are refused, as is a type that
 * the terms now declare otherwise. The hooks of their types follow too: see cvy_claim_hooks.
 *
 * With `redeclare`, it also takes `terms`, `queries`, `needs`, `grain`, `pinned` and `scatter`, even those
 * that are zero. The system keeps its handle, its order, and the changes, events and reactions that it has
 * yet to see. A failure leaves it as it was. */
CVY_API cvy_result cvy_system_replace_sized(cvy_world *world, cvy_system system, const cvy_system_desc *desc,
                                            size_t desc_size);
static inline cvy_result cvy_system_replace(cvy_world *world, cvy_system system, const cvy_system_desc *desc)
{
    return cvy_system_replace_sized(world, system, desc, sizeof *desc);
}

/* Reader. The system's state, valid until it is destroyed; null if it has none. */
CVY_API void *cvy_system_state(cvy_world *world, cvy_system system);

/* Host, between steps. Like cvy_world_step, for one group, with a sync point on each side. */
CVY_API cvy_result cvy_group_step(cvy_world *world, cvy_group group, float dt);

/* Host, between steps. Runs a group, or CVY_FRAME, exactly `times` times, each a step of `dt` with a sync
 * point on each side. The group's own fixed step, `max_steps` and `every` decide nothing, and its leftover
 * time stays; the groups inside it keep their own pace. A `dt` of zero means the group's fixed step, if it
 * has one. Each run is a tick of a fixed-step group, and a frame for any other group of the simulation that
 * is not local. It stops after the first run that fails, and returns that error. */
CVY_API cvy_result cvy_group_run(cvy_world *world, cvy_group group, int64_t times, double dt);

/* Reader or system. The part of a step, from 0 to below 1, that a fixed-step group has left over. */
CVY_API float cvy_group_fraction(cvy_world *world, cvy_group group);

typedef struct cvy_entity_job_desc {
    const char *name; /* for messages */
    const cvy_terms *terms;
    cvy_query query; /* matches in place of the terms, which then only declare */
    cvy_batch_fn each;
    void *context;
    size_t grain;
    float dt;
    bool scatter;
    const cvy_jobs *after; /* jobs of the world's pool that must be done first; copied */
    bool local;            /* as in cvy_system_desc */
    bool reserved[7];
} cvy_entity_job_desc;

/* Host. Starts a parallel-for over entities, behind the earlier ones that it conflicts with, and waits for
 * none, unless it declares CVY_INDEX. The handle is a job of cvy_world_pool; zero on failure. Its commands
 * apply at the next sync point, and that sync or step returns its error. */
CVY_API cvy_job cvy_entity_job_start_sized(cvy_world *world, const cvy_entity_job_desc *desc,
                                           size_t desc_size);
static inline cvy_job cvy_entity_job_start(cvy_world *world, const cvy_entity_job_desc *desc)
{
    return cvy_entity_job_start_sized(world, desc, sizeof *desc);
}

/* Host. The same, but returns when it is done, with its first error. */
CVY_API cvy_result cvy_entity_job_run_sized(cvy_world *world, const cvy_entity_job_desc *desc,
                                            size_t desc_size);
static inline cvy_result cvy_entity_job_run(cvy_world *world, const cvy_entity_job_desc *desc)
{
    return cvy_entity_job_run_sized(world, desc, sizeof *desc);
}

#ifdef __cplusplus
}
#endif

#endif
