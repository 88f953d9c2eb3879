/* The slow path of cvy_world_enter: decides whether a call may go ahead while something else is under way. */
#include "world/world.h"

static cvy_result refuse_call(cvy_world *world, const char *call, const char *reason)
{
    /* A thread that is not in a callback has no place in replay order, so it fails nobody's step. */
    if (cvy_running_in(&world->store.context)) {
        return cvy_fail(&world->store.context, CVY_ERROR_BUSY, "%s %s", call, reason);
    }
    /* A type's hook in a merge would be refused once for each value. */
    cvy_failures *failures = &world->store.context.failures;
    if ((cvy_gate_get(&world->store.context) & CVY_GATE_HOOK) && cvy_queue_is_driver(&world->queue) &&
        failures->stepping) {
        return cvy_failures_refuse(failures, call, reason);
    }
    return cvy_report(&failures->reporter, CVY_ERROR_BUSY, "%s %s", call, reason);
}

/* True if the caller is a system or one of the pool's jobs, on any thread. Neither may wait for a started
 * step or entity job, since it may be part of that work or hold it up. */
static bool runs_beside_host(const cvy_world *world, unsigned gate)
{
    const cvy_origin *origin = cvy_running_in(&world->store.context);
    const void *task =
        gate & CVY_GATE_STARTED ? cvy_pool_current_task(world->store.context.executor.pool) : NULL;
    return (origin && origin->permit) ||
           (task && task != atomic_load_explicit(&world->schedule.starter, memory_order_relaxed));
}

cvy_result cvy_world_check_caller(cvy_world *world, cvy_need need, const char *call)
{
    if (!world) {
        return cvy_report(NULL, CVY_ERROR_ARGUMENT, "%s was given a null world", call);
    }
    unsigned gate = cvy_gate_get(&world->store.context);
    if ((gate & CVY_GATE_READING) && !cvy_world_is_reader(world)) {
        /* The world is at rest, and the other bits are about another reader's hooks and visitors. */
        gate = 0;
    }
    if (gate & CVY_GATE_HOOK) {
        return refuse_call(world, call, "cannot be called from a type's hook or a sort's key function");
    }
    if (need == CVY_NEED_STRUCTURE) {
        return CVY_OK;
    }
    if (runs_beside_host(world, gate) || (gate & CVY_GATE_DRIVING)) {
        return refuse_call(world, call,
                           need == CVY_NEED_IDLE
                               ? "cannot be called during a step or an entity job"
                               : "is for the host and exclusive systems; while systems run, use the batch's "
                                 "lookups and commands");
    }
    if (need >= CVY_NEED_CHANGE && (gate & CVY_GATE_ITERATING)) {
        return refuse_call(
            world, call,
            "is a structural change, which batch iteration does not allow: use cvy_query_visit, or "
            "record commands in batch->commands");
    }
    if (need == CVY_NEED_IDLE && world->schedule.lent) {
        return refuse_call(world, call, "cannot be called during a step, a system's hook or a visit");
    }
    return CVY_OK;
}

cvy_result cvy_world_admit(cvy_world *world, cvy_need need, const char *call)
{
    cvy_result result = cvy_world_check_caller(world, need, call);
    if (result || !world) {
        return result;
    }
    cvy_context *context = &world->store.context;
    if ((cvy_gate_get(context) & CVY_GATE_STARTED) &&
        (need != CVY_NEED_STRUCTURE ||
         (cvy_queue_is_driver(&world->queue) && !runs_beside_host(world, CVY_GATE_STARTED)))) {
        cvy_schedule_settle(&world->schedule);
    }
    if (need != CVY_NEED_STRUCTURE && context->watcher) {
        context->watcher->begin_call(context->watcher, call);
    }
    return CVY_OK;
}

cvy_result cvy_world_read_desc(cvy_world *world, void *ours, size_t our_size, const void *theirs,
                               size_t their_size, const char *call)
{
    if (!cvy_descriptor_read(ours, our_size, theirs, their_size) || !theirs) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "the descriptor given to %s %s", call,
                        theirs ? "sets a field that this version of Covey lacks" : "is null");
    }
    return CVY_OK;
}
