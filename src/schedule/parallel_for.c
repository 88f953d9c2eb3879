/* Runs a dispatch and waits for it: parallel-fors, entity jobs, and the levels of a hierarchy. */
#include "schedule/call.h"

#include "base/os.h"

typedef struct fork_task {
    cvy_task task;
    cvy_dispatch *dispatch;
    size_t first;
    bool timed, shuffled;
    cvy_shuffle shuffle;
    _Atomic uint64_t busy; /* relaxed: read after the join */
} fork_task;

static void run_forked_pieces(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    fork_task *self = CVY_CONTAINER(task, fork_task, task);
    cvy_system_record *system = self->dispatch->system;
    cvy_call call;
    cvy_call_begin(&call, system->item.schedule, slot);
    uint64_t started = self->timed ? cvy_os_nanoseconds() : 0;
    cvy_span_begin(&call.store->context.executor, slot, CVY_SPAN_PIECES, system);
    for (size_t at = begin; self->shuffled && at < end; at++) {
        size_t piece = self->first + cvy_shuffled(&self->shuffle, at);
        cvy_call_pieces(&call, self->dispatch, piece, piece + 1);
    }
    if (!self->shuffled) {
        cvy_call_pieces(&call, self->dispatch, self->first + begin, self->first + end);
    }
    cvy_span_end(&call.store->context.executor, slot, CVY_SPAN_PIECES, system, end - begin);
    if (self->timed) {
        atomic_fetch_add_explicit(&self->busy, cvy_os_nanoseconds() - started, memory_order_relaxed);
    }
    cvy_call_end(&call);
}

static size_t rows_of_pieces(const cvy_dispatch *dispatch, size_t pieces)
{
    return dispatch->plan ? pieces * dispatch->plan->total / dispatch->plan->pieces.count + 1
                          : dispatch->count;
}

/* Runs pieces [begin, end), on the pool if they cost enough, and measures their cost for the next time. */
static void fork_pieces(cvy_dispatch *dispatch, cvy_slot *slot, size_t begin, size_t end,
                        _Atomic uint64_t *row_cost)
{
    cvy_executor *executor = &dispatch->system->item.schedule->context->executor;
    size_t pieces = end - begin;
    size_t rows = rows_of_pieces(dispatch, pieces);
    uint64_t known = atomic_load_explicit(row_cost, memory_order_relaxed);
    uint64_t cost = known ? (uint64_t)CVY_MIN((double)known * (double)rows / 1000, 1e18) : CVY_UNKNOWN_COST;
    bool shares = pieces > 1 && !executor->unfused && cvy_pool_workers(executor->pool) > 1;
    fork_task self = {
        .task = {.run = run_forked_pieces, .count = pieces, .step = 1},
        .dispatch = dispatch,
        .first = begin,
        .timed = shares,
        .shuffled = executor->chaotic,
        .shuffle = cvy_chaos_shuffle(executor, pieces),
    };
    cvy_span_begin(executor, slot, CVY_SPAN_FORK, dispatch->system);
    if (shares && (executor->chaotic ||
                   (cost >= 2 * (uint64_t)CVY_WORTH_SHARING && cvy_pool_wake_pays(executor->pool, cost)))) {
        self.task.step = executor->chaotic ? 1 : cvy_claim_step(pieces, cost);
        cvy_task_run(slot, &self.task);
    } else {
        run_forked_pieces(&self.task, slot, 0, pieces);
    }
    cvy_span_end(executor, slot, CVY_SPAN_FORK, dispatch->system, pieces);
    if (shares) {
        uint64_t measured = atomic_load_explicit(&self.busy, memory_order_relaxed) * 1000 / rows + 1;
        atomic_store_explicit(row_cost, CVY_MAX(measured, known / 2), memory_order_relaxed);
    }
}

void cvy_dispatch_run(cvy_dispatch *dispatch, cvy_slot *slot, _Atomic uint64_t *row_cost)
{
    const cvy_system_record *system = dispatch->system;
    size_t pieces = cvy_dispatch_pieces(dispatch);
    if (system->declared.serial_reason || (system->pinned && !dispatch->caller)) {
        cvy_call call;
        cvy_call_begin(&call, system->item.schedule, slot);
        call.shares_stamps = system->is_direct;
        cvy_call_pieces(&call, dispatch, 0, pieces);
        cvy_call_end(&call);
        return;
    }
    size_t levels = dispatch->plan ? dispatch->plan->levels.ends.count : 0;
    for (size_t level = 0, begin = 0; begin < pieces; level++) {
        size_t end = level < levels ? dispatch->plan->levels.ends.items[level] : pieces;
        if (end > begin) {
            fork_pieces(dispatch, slot, begin, end, row_cost);
        }
        begin = end;
    }
}

static cvy_result plan_declared_query(cvy_call *call, const cvy_parallel_for_desc *desc,
                                      cvy_dispatch *dispatch)
{
    cvy_system_record *system = call->system;
    cvy_query_record *query = NULL;
    cvy_result result = cvy_catalog_find(system->item.schedule->catalog, desc->query, &query);
    if (result) {
        return result;
    }
    if (system->item.kind != CVY_SYSTEM_RUN || call->origin.caller) {
        return cvy_fail(
            call->context, CVY_ERROR_BUSY,
            "system \"%s\" asked for a parallel-for over a query, which only a `run` callback may",
            system->item.name);
    }
    for (size_t i = 0; i < system->permit.queries.count; i++) {
        if (system->permit.queries.items[i] == query) {
            dispatch->query = query;
            dispatch->plan = &system->query_plans.items[i];
            return cvy_plan_refresh(call->store, &system->query_plans.items[i],
                                    (cvy_view){query, system->permit.since}, desc->grain,
                                    cvy_system_ancestry(system));
        }
    }
    return cvy_fail(call->context, CVY_ERROR_ACCESS,
                    "system \"%s\" asked for a parallel-for over a query that it did not declare in .queries",
                    system->item.name);
}

static cvy_result check_parallel_for(cvy_call *call, const cvy_parallel_for_desc *desc,
                                     const cvy_dispatch *dispatch)
{
    const char *name = call->system->item.name;
    size_t depth = 0;
    for (const cvy_origin *level = call->origin.caller; level; level = level->caller) {
        depth++;
    }
    if (!desc->each || (desc->query && desc->count)) {
        return cvy_fail(call->context, CVY_ERROR_ARGUMENT,
                        "system \"%s\" gave a parallel-for no .each, or both .query and .count", name);
    }
    if (call->system->is_direct || call->commands.suspended) {
        return cvy_fail(call->context, CVY_ERROR_BUSY, "system \"%s\" asked for a parallel-for %s", name,
                        call->system->is_direct
                            ? "while it has the world; use cvy_entity_job_run or cvy_job_run"
                            : "with its caller's batch instead of its own");
    }
    if (depth == CVY_MAX_NESTING || cvy_divide_up(dispatch->count, dispatch->grain) > UINT32_MAX) {
        return cvy_fail(
            call->context, CVY_ERROR_LIMIT,
            "system \"%s\" asked for a parallel-for deeper than CVY_MAX_NESTING, or with more than "
            "UINT32_MAX batches",
            name);
    }
    return CVY_OK;
}

cvy_result cvy_parallel_for_sized(cvy_batch *batch, const cvy_parallel_for_desc *given, size_t desc_size)
{
    cvy_parallel_for_desc desc;
    if (!batch) {
        return cvy_report(NULL, CVY_ERROR_ARGUMENT, "cvy_parallel_for was given a null batch");
    }
    cvy_call *call = cvy_call_of(batch);
    cvy_system_record *system = call->system;
    if (!cvy_descriptor_read(&desc, sizeof desc, given, desc_size)) {
        return cvy_fail(call->context, CVY_ERROR_ARGUMENT,
                        "a cvy_parallel_for_desc sets a field that this Covey lacks");
    }
    cvy_dispatch dispatch = {
        .system = system,
        .each = desc.each,
        .context = desc.context ? desc.context : batch->context,
        .caller = &call->origin,
        .count = desc.count,
        .grain = desc.grain ? desc.grain : cvy_default_grain(desc.count),
    };
    cvy_result result = check_parallel_for(call, &desc, &dispatch);
    if (!result && desc.query) {
        result = plan_declared_query(call, &desc, &dispatch);
    }
    if (result) {
        return result;
    }
    cvy_call_close_writers(call);
    call->commands.in_use = call->commands.suspended = true;
    cvy_dispatch_run(&dispatch, call->slot, &system->row_costs[call->origin.calls % CVY_COSTED_CALLS]);
    call->commands.suspended = false;
    call->origin.calls++;
    cvy_inbox_empty(&dispatch.inbox, &call->commands.recordings);
    if (system->item.kind == CVY_SYSTEM_RUN && !call->origin.caller) {
        cvy_call_publish_so_far(call);
    }
    return CVY_OK;
}
