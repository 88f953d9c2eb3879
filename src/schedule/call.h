/* The one path by which callbacks are called: what lies behind a cvy_batch, and the loop over pieces. */
#ifndef COVEY_SCHEDULE_CALL_H
#define COVEY_SCHEDULE_CALL_H

#include "schedule/schedule.h"

enum {
    CVY_MOST_OPEN_WRITERS = 4
};

/* Lives on the stack of the thread that runs some pieces. */
typedef struct cvy_call {
    cvy_batch batch; /* first: the calls of batch.h get here from it */
    const cvy_binding *bindings, *bindings_end;
    size_t row;
    size_t stamp; /* how far the chunk's stamps lie from the first chunk's */
    uint64_t epoch;
    bool shares_stamps; /* a writer with a later version may have marked the same chunk */
    const cvy_extent *extent;
    cvy_system_record *system;
    const cvy_dispatch *dispatch;
    cvy_store *store;
    cvy_slot *slot;
    cvy_origin origin;
    cvy_origin *outer; /* what cvy_running was */
    cvy_commands commands;
    cvy_block *scratch; /* the blocks that it has taken, newest first */
    char *scratch_cursor;
    size_t emitter_count;
    cvy_writer emitters[CVY_MOST_OPEN_WRITERS];
} cvy_call;

static inline cvy_call *cvy_call_of(cvy_batch *batch)
{
    return (cvy_call *)(void *)batch;
}

/* Makes this thread a callback of the schedule's world until cvy_call_end. */
void cvy_call_begin(cvy_call *call, cvy_schedule *schedule, cvy_slot *slot);

static inline void cvy_call_end(const cvy_call *call)
{
    cvy_running = call->outer;
}

/* Runs some pieces in order, and drops what they recorded in the inbox. */
void cvy_call_pieces(cvy_call *call, cvy_dispatch *dispatch, size_t begin, size_t end);

/* Runs a `run` or exclusive system's callback, recording into the system's output. */
void cvy_call_once(cvy_call *call, cvy_system_record *system);

/* Ends the runs that the callback is writing. */
void cvy_call_close_writers(cvy_call *call);

/* Makes errors name the system, for work around its callbacks: before its first piece, or after its last. */
void cvy_call_blame(cvy_call *call, const cvy_system_record *system, bool after);

static inline size_t cvy_dispatch_pieces(const cvy_dispatch *dispatch)
{
    return dispatch->plan ? dispatch->plan->pieces.count : cvy_divide_up(dispatch->count, dispatch->grain);
}

/* Runs all pieces, level by level if there are levels, and returns when they are done. Spreads them unless
 * the system is serial or they are too cheap, which `row_cost` remembers. */
void cvy_dispatch_run(cvy_dispatch *dispatch, cvy_slot *slot, _Atomic uint64_t *row_cost);

/* An update is: plan, open, the callbacks, close. A system that does not run has only its close. */
static inline void cvy_update_plan(cvy_call *call, cvy_system_record *system)
{
    if (system->update.runs && system->declared.query &&
        system->plan.revision != call->store->tables.revision) {
        cvy_call_blame(call, system, false);
        cvy_view view = {system->declared.query, system->permit.since};
        system->update.runs = !cvy_plan_refresh(call->store, &system->plan, view, system->grain,
                                                system->declared.parents_first);
    }
}

void cvy_update_open_lookups(cvy_system_record *system);
void cvy_update_open_channels(cvy_call *call, cvy_system_record *system);
void cvy_update_close_channels(cvy_call *call, cvy_system_record *system);

static inline void cvy_update_open(cvy_call *call, cvy_system_record *system)
{
    /* A callback that has the world can outdate shortcuts. */
    if (system->declared.looks_up && system->update.runs && !system->is_direct) {
        cvy_update_open_lookups(system);
    }
    if (system->declared.has_channels && system->update.runs) {
        cvy_update_open_channels(call, system);
    }
}

/* Leaves the update's commands in system->update.output. */
static inline void cvy_update_close(cvy_call *call, cvy_system_record *system)
{
    if (atomic_load_explicit(&system->dispatch.inbox, memory_order_relaxed)) {
        cvy_inbox_empty(&system->dispatch.inbox, &system->update.output);
    }
    if (system->declared.has_channels) {
        cvy_update_close_channels(call, system);
    }
    if (system->update.runs) {
        system->permit.since = system->update.version;
    }
}

/* Work below these many nanoseconds is not worth sharing with workers that are awake, or asleep. */
enum {
    CVY_WORTH_SHARING = 8000,
    CVY_WORTH_WAKING = 40000,
    CVY_CLAIM_NANOSECONDS = 2000
};

/* The fewest pieces to claim at once, of `pieces` that take `cost` in all. */
static inline size_t cvy_claim_step(size_t pieces, uint64_t cost)
{
    return cost == CVY_UNKNOWN_COST
               ? 1
               : (size_t)CVY_MIN(pieces * (uint64_t)CVY_CLAIM_NANOSECONDS / (cost + 1) + 1, pieces);
}

#endif
