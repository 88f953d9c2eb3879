/* The record of a system, a group or an entity job, and what its declarations amount to. */
#ifndef COVEY_SCHEDULE_SYSTEM_H
#define COVEY_SCHEDULE_SYSTEM_H

#include "commands/emitter.h"
#include "commands/queue.h"
#include "query/plan.h"

#include <covey/system.h>

typedef enum cvy_system_kind {
    CVY_SYSTEM_EACH,
    CVY_SYSTEM_RUN,
    CVY_SYSTEM_EXCLUSIVE,
    CVY_SYSTEM_GROUP,
} cvy_system_kind;

/* The separate things that one type can name. */
typedef enum cvy_space {
    CVY_SPACE_COMPONENT,
    CVY_SPACE_RESOURCE,
    CVY_SPACE_EVENTS,
    CVY_SPACE_LIST,
    CVY_SPACE_THREAD,     /* no type: the stepping thread, which pinned systems share */
    CVY_SPACE_CONSTRAINT, /* no type: on edges only, a before, after, first or last */
} cvy_space;

/* One thing that a system reads or writes. */
typedef struct cvy_touch {
    const cvy_component *component;
    const cvy_query_record *query; /* the entities on which; null for any */
    cvy_space space;
    bool writes;
    bool local;   /* only through the rows of the batch at hand */
    bool filters; /* it decides which rows the system gets */
} cvy_touch;

/* The terms that only declare, for one type. */
typedef struct cvy_grant {
    uint64_t key;
    uint32_t size;
    uint32_t allows; /* a bit for each cvy_access */
    cvy_component *component;
    const cvy_column_list *column_list; /* if the system looks the type up */
    uint64_t turn_end;                  /* the end of the log when the turn began */
    uint64_t cursor;                    /* with CVY_ACCESS_RECEIVE: the first event not yet seen */
} cvy_grant;

#define CVY_ALLOWS(access) (1U << CVY_ACCESS_##access)

typedef struct cvy_moment {
    uint64_t frame, tick;
    float dt;
} cvy_moment;

/* Pieces to run: those of an `each` system, or of a parallel-for. */
typedef struct cvy_dispatch {
    struct cvy_system_record *system;
    cvy_batch_fn each;
    void *context;
    const cvy_query_record *query; /* null for a range of indexes */
    const cvy_plan *plan;
    const cvy_origin *caller;
    cvy_inbox inbox;
    size_t count, grain; /* of a range */
} cvy_dispatch;

typedef struct cvy_constraint {
    char *name;
    bool before, warned;
} cvy_constraint;

typedef CVY_VECTOR(struct cvy_system_record *) cvy_system_list;

enum {
    CVY_COSTED_CALLS = 4
};

/* What every turn reads comes before `grants`, and is prefetched. */
typedef struct cvy_system_record {
    cvy_system_kind kind;
    bool active;  /* it and all groups above it are enabled */
    bool runs;    /* in the turn at hand */
    bool running; /* it ran at its last turn; kept only if it has start or stop hooks */
    bool pinned;
    bool parents_first;
    bool is_direct; /* its callback uses the world as the host does */
    bool has_channels;
    bool looks_up;
    bool enabled;
    uint64_t version; /* of the turn at hand */
    CVY_VECTOR(cvy_query_record *) needs;
    cvy_permit permit; /* its `queries`, and the version of its last run */
    struct cvy_schedule *schedule;
    const cvy_moment *moment;
    /* Why its batches run in order on one worker, as "writes resource" for `serial_component`; or null. */
    const char *serial_reason;
    char *name;
    void *state;
    CVY_VECTOR(cvy_query) query_handles; /* of permit.queries */
    size_t grain;
    cvy_query_record *query; /* `own_query`, or an entity job's handle's */
    cvy_dispatch dispatch;   /* holds the callback and context, of every kind */
    cvy_recordings output;   /* what the turn at hand has recorded, in replay order */
    cvy_plan plan;

    CVY_VECTOR(cvy_grant) grants;
    cvy_finder_ finder; /* for its lookups in the turn at hand */
    CVY_VECTOR(cvy_emitter) emitters;
    CVY_VECTOR(cvy_plan) query_plans; /* one for each of permit.queries */
    CVY_VECTOR(cvy_touch) touches;
    const cvy_component *serial_component;
    /* Picoseconds a row in its first few parallel-fors, or zero. Relaxed: a hint that publishes nothing. */
    _Atomic uint64_t row_costs[CVY_COSTED_CALLS];
    cvy_query_record own_query;
    uint64_t terms_fingerprint;
    size_t state_size;
    cvy_hook_fn destroy, start, stop;

    cvy_system handle;
    struct cvy_system_record *parent;
    size_t depth;
    int tier; /* -1 for first, 1 for last */
    CVY_VECTOR(cvy_constraint) constraints;
    cvy_system_list predecessors, successors; /* siblings, by the constraints that hold */
    size_t unsorted;                          /* working memory of sorting */
    uint32_t exit_node;                       /* working memory of building a program */

    /* Groups. */
    cvy_system_list children; /* in schedule order, once sorted */
    struct cvy_program *program;
    bool sync;
    float fixed_dt;
    int max_steps, steps_left;
    double leftover; /* time that has not made a whole step */
    uint64_t tick;
    cvy_moment outer_moment;

    /* Entity jobs. */
    cvy_job job;
    cvy_moment own_moment;
} cvy_system_record;

/* What a system and an entity job both declare. */
typedef struct cvy_declaration {
    const cvy_terms *terms;
    cvy_query query;
    const cvy_queries *queries, *needs;
    bool scatter, is_job;
} cvy_declaration;

/* A record with room for any name. Null if memory runs out. */
cvy_system_record *cvy_system_new(struct cvy_schedule *schedule);

/* Fills in the query, grants, emitters and touches of a record that has its schedule, name, kind and
 * `pinned`. Reports failure; undeclare it then too. */
cvy_result cvy_system_declare(cvy_system_record *system, const cvy_declaration *declaration);

/* Gives up its holds on queries and event logs, and keeps its memory for another declaration. */
void cvy_system_undeclare(cvy_system_record *system);

/* Undeclares and frees the record. Runs no hook. */
void cvy_system_free(cvy_system_record *system);

static inline cvy_grant *cvy_system_grant(const cvy_system_record *system, uint64_t key)
{
    for (size_t i = 0; i < system->grants.count; i++) {
        if (system->grants.items[i].key == key) {
            return &system->grants.items[i];
        }
    }
    return NULL;
}

#endif
