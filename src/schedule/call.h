/* The one path by which callbacks are called: what lies behind a cvy_batch, and the loop over pieces. */
#ifndef COVEY_SCHEDULE_CALL_H
#define COVEY_SCHEDULE_CALL_H

#include "schedule/schedule.h"

enum {
    CVY_MOST_OPEN_WRITERS = 4
};

/* A call is the state behind a cvy_batch. It lives on the stack of the thread that runs the callbacks. */
typedef struct cvy_call {
    cvy_batch batch; /* first, so that cvy_call_of can find the call from it */
    const cvy_binding *bindings, *bindings_end;
    size_t row;
    const cvy_mask *listed; /* the rows in the batch's list; null if they are consecutive */
    size_t stamp_offset;    /* how far the chunk's stamps lie from the first chunk's */
    uint64_t epoch;
    bool shares_stamps; /* another writer may be stamping the same chunk */
    const cvy_extent *extent;
    cvy_system_record *system;
    const cvy_dispatch *dispatch;
    cvy_store *store;
    cvy_context *context;
    cvy_slot *slot;
    cvy_origin origin;
    cvy_origin *outer; /* cvy_running before cvy_call_begin */
    cvy_commands commands;
    cvy_slab *scratch; /* the slabs of scratch memory in use, newest first */
    char *scratch_cursor;
    size_t writer_count;
    cvy_writer writers[CVY_MOST_OPEN_WRITERS]; /* for the emitters that the piece has used */
} cvy_call;

static inline cvy_call *cvy_call_of(cvy_batch *batch)
{
    return (cvy_call *)(void *)batch;
}

/* Makes this thread a callback of the schedule's world until cvy_call_end. */
void cvy_call_begin(cvy_call *call, cvy_schedule *schedule, cvy_slot *slot);

static inline void cvy_call_end(const cvy_call *call)
{
    CVY_ASSERT(cvy_running == &call->origin && !call->scratch && !call->writer_count);
    cvy_running = call->outer;
}

static inline void cvy_call_bind_moment(cvy_call *call, const cvy_moment *moment)
{
    call->batch.frame = moment->frame;
    call->batch.tick = moment->tick;
    call->batch.dt = (float)moment->dt;
    call->batch.dt_double = moment->dt;
}

/* Calls the callback for pieces [begin, end) in order, and puts their recordings in the dispatch's inbox. */
void cvy_call_pieces(cvy_call *call, cvy_dispatch *dispatch, size_t begin, size_t end);

/* Calls the callback for a piece that has a mask, once the call is bound to its extent. */
void cvy_call_scattered(cvy_call *call, const cvy_piece *piece);

/* Resets what a piece used, so that no piece can tell which others ran before it on this thread. */
void cvy_call_end_piece(cvy_call *call);
void cvy_call_return_scratch(cvy_call *call);

/* Runs a `run` or exclusive system's callback, recording into the system's output. */
void cvy_call_once(cvy_call *call, cvy_system_record *system);

/* Ends the recordings of commands and of emitted items that the callback is writing. */
void cvy_call_close_writers(cvy_call *call);

/* Makes errors name the system during the work around its callbacks. In replay order such errors come before
 * its first piece, or with `after`, behind its last. */
void cvy_call_blame(cvy_call *call, const cvy_system_record *system, bool after);

static inline size_t cvy_dispatch_pieces(const cvy_dispatch *dispatch)
{
    return dispatch->plan ? dispatch->plan->pieces.count : cvy_divide_up(dispatch->count, dispatch->grain);
}

/* Runs all pieces, one hierarchy depth at a time if the plan has levels, and returns when they are done. They
 * stay on this thread if the system is serial, or if `row_cost` says that they are too cheap to share. */
void cvy_dispatch_run(cvy_dispatch *dispatch, cvy_slot *slot, _Atomic uint64_t *row_cost);

/* An update is decided, and then has four parts: plan, open, the callbacks, and close. A skipped update does
 * only its close. */
static inline void cvy_update_decide(cvy_system_record *system, uint64_t version, bool can_run)
{
    CVY_ASSERT(!system->update.output.first);
    /* A hook that syncs may have disabled a system whose own hooks had their turn before. */
    system->update.runs = can_run && (cvy_system_has_hooks(system) ? system->started && system->item.active
                                                                   : cvy_system_wants_to_run(system));
    system->update.version = version;
}

/* followers.c. Opening indexes again finds nothing to do. */
void cvy_update_open_indexes(cvy_call *call, cvy_system_record *system);
void cvy_update_open_readers(const cvy_system_record *system);
void cvy_update_close_readers(const cvy_system_record *system);

static inline void cvy_update_plan(cvy_call *call, cvy_system_record *system)
{
    if (system->update.runs && system->declared.query &&
        system->plan.revision != call->store->tables.revision) {
        if (system->plan.index) {
            cvy_update_open_indexes(call, system);
        }
        cvy_call_blame(call, system, false);
        cvy_view view = {system->declared.query, system->permit.since};
        system->update.runs =
            !cvy_plan_refresh(call->store, &system->plan, view, system->grain, cvy_system_ancestry(system));
    }
}

void cvy_update_open_lookups(cvy_system_record *system);
void cvy_update_open_channels(cvy_call *call, cvy_system_record *system);
void cvy_update_close_channels(cvy_call *call, cvy_system_record *system);

/* settling.c. Adds what the update has accumulated so far, and if it `ends`, ranks its bids. */
void cvy_update_settle(const cvy_system_record *system, bool ends);

/* Publishes the events of one type that a closed update holds, if any. */
void cvy_update_publish_events(cvy_call *call, cvy_system_record *system, const cvy_component *component);

/* Publishes lists and reductions when one of a `run` callback's own parallel-fors returns. */
void cvy_call_publish_so_far(cvy_call *call);

static inline void cvy_update_open(cvy_call *call, cvy_system_record *system)
{
    /* A callback that has the world could move rows, which would leave a finder stale. */
    if (system->declared.looks_up && system->update.runs && !system->is_direct) {
        cvy_update_open_lookups(system);
    }
    if (system->declared.has_channels && system->update.runs) {
        cvy_update_open_channels(call, system);
    }
    if (system->declared.has_followers && system->update.runs) {
        cvy_update_open_indexes(call, system);
        cvy_update_open_readers(system);
    }
}

static inline void cvy_update_take_inbox(cvy_system_record *system)
{
    if (atomic_load_explicit(&system->dispatch.inbox, memory_order_relaxed)) {
        cvy_inbox_empty(&system->dispatch.inbox, &system->update.output);
    }
}

/* Puts down to `cause`, a cvy_watch_cause, what the update has changed of watched values since it last did.
 */
static inline void cvy_update_tell_watcher(const cvy_system_record *system, uint32_t cause)
{
    if (CVY_UNLIKELY(system->declared.is_watched)) {
        cvy_watcher *watcher = system->item.schedule->context->watcher;
        watcher->look_after_system(watcher, system, cause);
    }
}

/* Leaves the update's commands in system->update.output, in replay order. */
static inline void cvy_update_close(cvy_call *call, cvy_system_record *system)
{
    cvy_update_take_inbox(system);
    if (system->declared.has_channels) {
        cvy_update_close_channels(call, system);
    }
    if (system->declared.has_followers || system->declared.is_watched) {
        cvy_update_close_readers(system);
        cvy_update_tell_watcher(system, CVY_BY_SYSTEM);
    }
    if (system->update.runs) {
        system->permit.since = system->update.version;
    }
}

/* In nanoseconds: the least work that is worth sharing with workers that are awake, and the least that a
 * worker should claim at once. */
enum {
    CVY_WORTH_SHARING = 8000,
    CVY_CLAIM_NANOSECONDS = 2000
};

/* Returns how many pieces a worker should claim at once, given that all `pieces` take `cost` together. */
static inline size_t cvy_claim_step(size_t pieces, uint64_t cost)
{
    return cost == CVY_UNKNOWN_COST
               ? 1
               : (size_t)CVY_MIN(pieces * (uint64_t)CVY_CLAIM_NANOSECONDS / (cost + 1) + 1, pieces);
}

#endif
