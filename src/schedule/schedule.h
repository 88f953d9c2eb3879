/* A world's systems and groups, the step that is under way, and its entity jobs. */
#ifndef COVEY_SCHEDULE_SCHEDULE_H
#define COVEY_SCHEDULE_SCHEDULE_H

#include "schedule/conflicts.h"
#include "schedule/program.h"

/* One thread at a time holds a step and advances it: the driver, or after a started step's segment, whichever
 * worker ended that. */
typedef struct cvy_step {
    cvy_program *program; /* null while none is under way */
    size_t next;          /* instruction */
    cvy_segment *segment; /* the one that is running on the pool */
    bool is_started;      /* by cvy_world_start */
    bool counts_frame;
    cvy_result result; /* of a started step that is over, until it is asked for */
    /* These two hand work to the driver. Sequentially consistent, as cvy_slot_help_until requires: the store
     * releases all that the step has done, and the driver's load acquires it. */
    atomic_bool needs_driver;
    _Atomic(cvy_node *) pinned; /* edges order pinned systems, so at most one is ready */
    cvy_task sweep;             /* runs the segment's cheap roots */
    /* Nodes not yet done, and one for each launcher. Every decrement releases, and the last acquires. */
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
    cvy_world *world; /* only handed to callbacks */
    cvy_moment moment;
    uint64_t frame;
    cvy_observer *observer; /* the executor's during steps */

    cvy_group_record *top;      /* the parent of the root groups; stepping it is a frame */
    cvy_map by_handle, by_name; /* to cvy_item */
    cvy_system last_handle;
    uint64_t revision;        /* counts changes that outdate programs */
    uint64_t sorted_revision; /* when the groups were last sorted */
    size_t lent; /* hooks, exclusive systems and visits that have the world: they may not step it */

    /* The pool's task, if any, inside which the host started the step or jobs that are under way. Relaxed: it
     * is only compared. */
    _Atomic(const void *) starter;
    CVY_VECTOR(cvy_entity_job_record *) jobs; /* started and not yet settled, in order */
    atomic_size_t jobs_done;                  /* relaxed: a hint that settling would not wait */
    CVY_VECTOR(cvy_entity_job_record *) spare_jobs;
    cvy_conflicts job_conflicts;
    CVY_VECTOR(cvy_job) job_dependencies;

    cvy_step step;
} cvy_schedule;

/* registry.c. The schedule is zeroed but for its first four members. Release it even on failure. */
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

/* order.c. Sorts every group's children. Warns of constraints that it ignores, and reports a cycle. */
cvy_result cvy_schedule_sort(cvy_schedule *schedule);

/* step.c. All for the driving thread. */
cvy_result cvy_schedule_step(cvy_schedule *schedule, cvy_group_record *group, float dt);
cvy_result cvy_schedule_start(cvy_schedule *schedule, float dt);
bool cvy_schedule_poll(cvy_schedule *schedule);
cvy_result cvy_schedule_sync(cvy_schedule *schedule);
/* Finishes the started step and entity jobs. */
void cvy_schedule_settle(cvy_schedule *schedule);
/* Runs a system's hook, which may be null, with the world lent to it. */
void cvy_schedule_call_hook(cvy_system_record *system, cvy_hook_fn hook);

/* entity_jobs.c. */
cvy_job cvy_jobs_start(cvy_schedule *schedule, const cvy_entity_job_desc *desc);
/* `on_host`: in order on this thread, and with the world's values in reach. */
cvy_result cvy_jobs_run(cvy_schedule *schedule, const cvy_entity_job_desc *desc, bool on_host);
void cvy_jobs_settle(cvy_schedule *schedule);
void cvy_jobs_trim(cvy_schedule *schedule);

#endif
