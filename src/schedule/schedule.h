/* A world's systems and groups, the step that is under way, and its entity jobs. */
#ifndef COVEY_SCHEDULE_SCHEDULE_H
#define COVEY_SCHEDULE_SCHEDULE_H

#include "schedule/conflicts.h"
#include "schedule/program.h"

/* The step that is under way. One thread at a time holds it and advances it. That is the driver (the host's
 * thread, which asked for the step), or in a started step, whichever worker finished the last segment. */
typedef struct cvy_step {
    cvy_program *program; /* null while none is under way */
    size_t next;          /* the index of the next instruction */
    cvy_segment *segment; /* the segment that is running on the pool, or null */
    bool is_started;      /* by cvy_world_start */
    bool counts_frame;
    const cvy_group_record *forced; /* by cvy_group_run to run once, whatever its pace; or null */
    cvy_result result;              /* of a started step that is over, until it is asked for */
    /* These two hand work to the driver. Sequentially consistent, as cvy_slot_help_until requires: the store
     * releases all that the step has done, and the driver's load acquires it. */
    atomic_bool needs_driver;
    _Atomic(cvy_node *) pinned; /* edges order pinned systems, so at most one is ready */
    cvy_task sweep;             /* runs the segment's cheap nodes that wait for no other */
    /* The segment's nodes that are not done, plus one for the thread that launches it and one for `sweep`.
     * Every decrement releases, and the last acquires. */
    _Alignas(CVY_CACHE_LINE) atomic_size_t remaining;
    _Atomic uint64_t busy;  /* relaxed: ordered by `remaining` */
    atomic_bool has_output; /* likewise */
} cvy_step;

/* An entity job is an `each` system that lies in no group and has one update. */
typedef struct cvy_entity_job_record {
    cvy_system_record system;
    cvy_job handle; /* of the pool's job that runs it, if it was started */
    cvy_moment moment;
} cvy_entity_job_record;

/* How far an item has got, as snapshots and saves keep it. A receiver's cursors are in cvy_grants_of. */
typedef struct cvy_item_progress {
    uint64_t since, tick; /* a system has `since` and `started`, a group `tick` and `leftover` */
    double leftover;
    bool started;
} cvy_item_progress;

typedef struct cvy_schedule {
    cvy_store *store;
    cvy_catalog *catalog;
    cvy_queue *queue;
    cvy_world *world;     /* only handed to callbacks */
    cvy_context *context; /* the store's */
    cvy_moment moment;
    uint64_t frame;
    cvy_observer *observer; /* the profiler, which the executor is given during steps */

    cvy_group_record *top;      /* the parent of the root groups; stepping it is a frame */
    cvy_map by_handle, by_name; /* to cvy_item */
    uint64_t items_made[2];   /* the local ones apart, so that they shift no other's handle or default name */
    uint64_t revision;        /* counts changes that outdate programs */
    uint64_t sorted_revision; /* when the groups were last sorted */
    uint64_t enablings;       /* counts changes to which items are active */
    struct cvy_chain *unsettled; /* a list: see cvy_chains_settle_versions */
    bool has_unmerged;           /* the last step left commands in the queue, as memory ran out */
    size_t lent;                 /* how many hooks, exclusive systems and visits have the world now */

    /* The pool's task, if any, from which the host started the current step or jobs. Relaxed: it is only
     * compared, never followed. */
    _Atomic(const void *) starter;
    CVY_VECTOR(cvy_entity_job_record *) jobs; /* started and not yet settled */
    atomic_size_t jobs_done;                  /* relaxed: a hint that settling would not wait */
    CVY_VECTOR(cvy_entity_job_record *) spare_jobs;
    cvy_conflicts job_conflicts;
    CVY_VECTOR(cvy_job) job_dependencies;

    cvy_step step;
} cvy_schedule;

/* registry.c. The caller zeroes the schedule and sets its first five members. Release it even on failure. */
cvy_result cvy_schedule_init(cvy_schedule *schedule);
void cvy_schedule_release(cvy_schedule *schedule);
void cvy_schedule_trim(cvy_schedule *schedule);
cvy_system cvy_schedule_add_system(cvy_schedule *schedule, const cvy_system_desc *desc);
cvy_group cvy_schedule_add_group(cvy_schedule *schedule, const cvy_group_desc *desc);
cvy_item *cvy_schedule_named(const cvy_schedule *schedule, const char *name);
cvy_item *cvy_schedule_find(const cvy_schedule *schedule, cvy_system handle); /* reports if null */
void cvy_schedule_enable(cvy_item *item, bool on);
void cvy_schedule_remove(cvy_schedule *schedule, cvy_item *item);
cvy_item_progress cvy_item_get_progress(const cvy_item *item);
void cvy_item_set_progress(cvy_item *item, cvy_item_progress progress);
cvy_result cvy_schedule_replace(cvy_schedule *schedule, cvy_item *item, const cvy_system_desc *desc);

/* enabling.c. The merge calls this, at a sync point, where no segment is running. */
cvy_result cvy_schedule_apply_enabling(cvy_schedule *schedule, const cvy_enabling *enabling);

/* order.c. Sorts every group's children. Warns of constraints that it ignores, and reports a cycle. */
cvy_result cvy_schedule_sort(cvy_schedule *schedule);

/* emptiers.c. The last part of sorting: decides who empties each list and total with CVY_APPEND. */
cvy_result cvy_schedule_choose_emptiers(cvy_schedule *schedule);

/* step.c. Only the driver calls these. */
cvy_result cvy_schedule_step(cvy_schedule *schedule, cvy_group_record *group, float dt);
cvy_result cvy_schedule_run(cvy_schedule *schedule, cvy_group_record *group, uint64_t times, double dt);
cvy_result cvy_schedule_start(cvy_schedule *schedule, float dt);
bool cvy_schedule_poll(cvy_schedule *schedule);
cvy_result cvy_schedule_sync(cvy_schedule *schedule);
/* Finishes the started step and entity jobs. */
void cvy_schedule_settle(cvy_schedule *schedule);
/* Runs a system's hook, which may be null, with the world lent to it. */
void cvy_schedule_call_hook(cvy_system_record *system, cvy_hook_fn hook);

/* entity_jobs.c. */
cvy_job cvy_jobs_start(cvy_schedule *schedule, const cvy_entity_job_desc *desc);
/* With `on_host`, the batches run in order on this thread, and the callback may use the world's values. */
cvy_result cvy_jobs_run(cvy_schedule *schedule, const cvy_entity_job_desc *desc, bool on_host);
void cvy_jobs_settle(cvy_schedule *schedule);
void cvy_jobs_trim(cvy_schedule *schedule);

#endif
