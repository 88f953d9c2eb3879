/* Advances a program. It is a state machine, not a loop with waits in it, so that a started step goes on
 * without the host until it needs the stepping thread. */
#include "schedule/segment.h"

#include "schedule/pace.h"
#include "tables/active.h"

/* What the step sets aside while it lends the world to a hook or an exclusive system. */
typedef struct loan {
    unsigned gate;
    cvy_observer *observer;
} loan;

static loan lend_world(cvy_schedule *schedule)
{
    loan held = {cvy_gate_swap(schedule->context, 0), schedule->context->executor.observer};
    schedule->context->executor.observer = NULL;
    schedule->lent++;
    return held;
}

static void reclaim_world(cvy_schedule *schedule, loan held)
{
    cvy_jobs_settle(schedule);
    CVY_ASSERT(schedule->lent > 0);
    schedule->lent--;
    schedule->context->executor.observer = held.observer;
    cvy_gate_swap(schedule->context, held.gate);
}

void cvy_schedule_call_hook(cvy_system_record *system, cvy_hook_fn hook)
{
    if (hook) {
        loan held = lend_world(system->item.schedule);
        hook(system->item.schedule->world, system->state, system->dispatch.context);
        reclaim_world(system->item.schedule, held);
    }
}

CVY_INLINE void tell_watcher_of_step(const cvy_schedule *schedule, bool is_over)
{
    cvy_watcher *watcher = schedule->context->watcher;
    if (CVY_UNLIKELY(watcher)) {
        watcher->advance(watcher, is_over);
    }
}

/* Calls the hook of a system that is about to start or stop running. `system` is null for a join. */
static void call_start_or_stop(cvy_schedule *schedule, cvy_system_record *system)
{
    if (system && cvy_system_has_hooks(system) && !cvy_catalog_refresh(schedule->catalog) &&
        cvy_system_wants_to_run(system) != system->started) {
        system->started = !system->started;
        schedule->context->borrower = system->item.name;
        cvy_schedule_call_hook(system, system->started ? system->start : system->stop);
        schedule->context->borrower = NULL;
        tell_watcher_of_step(schedule, false);
    }
}

static bool begin_segment(cvy_schedule *schedule, cvy_segment *segment, cvy_slot *slot, cvy_holder holder)
{
    cvy_node *nodes = segment->program->nodes.items + segment->first_node;
    for (size_t i = 0; i < segment->hooked_nodes; i++) {
        call_start_or_stop(schedule, nodes[i].system);
    }
    segment->can_run = !cvy_catalog_refresh(schedule->catalog);
    segment->version = cvy_versions_take(schedule->context, segment->system_count);
    for (size_t i = 0; i < segment->head_count; i++) {
        cvy_chain *chain = segment->heads[i]->chain;
        if (chain && !chain->is_unsettled) {
            chain->is_unsettled = true;
            chain->next_unsettled = schedule->unsettled;
            schedule->unsettled = chain;
        }
    }
    cvy_observer *observer = schedule->context->executor.observer;
    if (observer) {
        observer->segment(observer, segment, true);
    }
    return cvy_segment_run(schedule, segment, slot, holder);
}

static void end_segment(cvy_schedule *schedule, cvy_segment *segment)
{
    cvy_segment_gather(schedule, segment);
    cvy_observer *observer = schedule->context->executor.observer;
    if (observer) {
        observer->segment(observer, segment, false);
    }
}

static void run_exclusive(cvy_schedule *schedule, cvy_system_record *system, cvy_slot *slot)
{
    call_start_or_stop(schedule, system);
    const bool can_run = !cvy_catalog_refresh(schedule->catalog);
    cvy_update_decide(system, cvy_version_take(schedule->context), can_run);
    cvy_call call;
    cvy_call_begin(&call, schedule, slot);
    cvy_update_open(&call, system);
    if (system->update.runs) {
        cvy_span_begin(&schedule->context->executor, slot, CVY_SPAN_SERIAL, system);
        schedule->queue->holders++;
        loan held = lend_world(schedule);
        schedule->context->borrower = system->item.name;
        cvy_call_once(&call, system);
        schedule->context->borrower = NULL;
        reclaim_world(schedule, held);
        schedule->queue->holders--;
        cvy_span_end(&schedule->context->executor, slot, CVY_SPAN_SERIAL, system, 0);
    }
    cvy_update_close(&call, system);
    cvy_call_end(&call);
    cvy_recordings_append(&schedule->queue->waiting, &system->update.output);
    /* Nothing else runs, so this needs no lock. The loops around a system that ran need no unwinding, since
     * none of their groups sits out. */
    if (system->stops_step && system->update.runs && schedule->context->failures.first.code) {
        schedule->step.next = schedule->step.program->instructions.count;
    }
}

/* True if `holder` must leave the instruction to the driver: it may run hooks or an exclusive system. */
static bool needs_driver(const cvy_schedule *schedule, const cvy_instruction *instruction, cvy_holder holder)
{
    if (holder == CVY_HELD_BY_DRIVER || instruction->kind == CVY_DO_EXCLUSIVE) {
        return holder != CVY_HELD_BY_DRIVER;
    }
    if (instruction->kind == CVY_DO_SEGMENT) {
        return schedule->step.program->segments.items[instruction->index].hooked_nodes != 0;
    }
    return instruction->kind == CVY_DO_SYNC && cvy_queue_may_run_hooks(schedule->queue);
}

static void hand_to_driver(cvy_schedule *schedule, cvy_slot *slot)
{
    atomic_store(&schedule->step.needs_driver, true);
    cvy_slot_notify(slot);
}

/* Runs instructions until the step is over or passes to another thread. Returns true if it is over, which
 * only the driver may be told: any other holder hands the step to the driver. */
static bool advance_step(cvy_schedule *schedule, cvy_slot *slot, cvy_holder holder)
{
    cvy_step *step = &schedule->step;
    cvy_program *program = step->program;
    if (step->segment) {
        end_segment(schedule, step->segment);
    }
    while (step->next < program->instructions.count &&
           !needs_driver(schedule, &program->instructions.items[step->next], holder)) {
        size_t at = step->next++;
        const cvy_instruction *instruction = &program->instructions.items[at];
        tell_watcher_of_step(schedule, false);
        switch (instruction->kind) {
        case CVY_DO_SYNC:
            cvy_queue_merge(schedule->queue);
            break;
        case CVY_DO_SEGMENT:
            if (!begin_segment(schedule, &program->segments.items[instruction->index], slot, holder)) {
                return false;
            }
            end_segment(schedule, &program->segments.items[instruction->index]);
            break;
        case CVY_DO_EXCLUSIVE:
            run_exclusive(schedule, cvy_as_system(instruction->item), slot);
            break;
        case CVY_DO_FIXED_BEGIN:
            cvy_loop_begin(schedule, cvy_as_group(instruction->item));
            step->next = cvy_loop_next(schedule, cvy_as_group(instruction->item), at, instruction->index);
            break;
        case CVY_DO_FIXED_END:
            step->next = cvy_loop_next(schedule, cvy_as_group(instruction->item), instruction->index, at);
            break;
        }
    }
    if (holder != CVY_HELD_BY_DRIVER) {
        hand_to_driver(schedule, slot);
    }
    return holder == CVY_HELD_BY_DRIVER;
}

void cvy_step_resume(cvy_schedule *schedule, cvy_slot *slot)
{
    if (schedule->step.is_started) {
        advance_step(schedule, slot, CVY_HELD_BY_WORKER);
    } else {
        hand_to_driver(schedule, slot);
    }
}

static bool driver_is_wanted(void *context)
{
    cvy_step *step = context;
    return atomic_load(&step->needs_driver) || atomic_load(&step->pinned);
}

/* Does the work that other threads have handed to the driver. Returns true if the step is over. */
static bool serve_step(cvy_schedule *schedule, cvy_slot *slot)
{
    cvy_step *step = &schedule->step;
    cvy_node *pinned = atomic_load(&step->pinned);
    if (pinned) {
        atomic_store_explicit(&step->pinned, NULL, memory_order_relaxed);
        cvy_segment_run_pinned(schedule, pinned, slot);
    }
    if (!atomic_load(&step->needs_driver)) {
        return false;
    }
    atomic_store_explicit(&step->needs_driver, false, memory_order_relaxed);
    return advance_step(schedule, slot, CVY_HELD_BY_DRIVER);
}

static void drive_to_end(cvy_schedule *schedule, cvy_slot *slot)
{
    do {
        cvy_slot_help_until(slot, driver_is_wanted, &schedule->step);
    } while (!serve_step(schedule, slot));
}

/* The call that asked for a step. */
typedef enum step_kind {
    STEP_PLAIN,
    STEP_STARTED,
    STEP_FORCED
} step_kind;

static cvy_result check_dt(cvy_schedule *schedule, double dt)
{
    return cvy_dt_is_sound(dt) ? CVY_OK
                               : cvy_fail(schedule->context, CVY_ERROR_ARGUMENT,
                                          "a step's dt must be finite and not negative, and fit a float");
}

static cvy_result open_step(cvy_schedule *schedule, cvy_group_record *group, double dt, step_kind kind)
{
    cvy_store *store = schedule->store;
    cvy_result result = check_dt(schedule, dt);
    result = result ? result : cvy_program_prepare(schedule, group);
    if (result) {
        return result;
    }
    cvy_step *step = &schedule->step;
    CVY_ASSERT(!step->program && !step->segment && !schedule->jobs.count);
    step->program = group->program;
    step->next = 0;
    step->is_started = kind == STEP_STARTED;
    step->forced = kind == STEP_FORCED ? group : NULL;
    step->result = CVY_OK;
    const cvy_item *root = &group->item;
    while (root->depth > 1) {
        root = root->parent;
    }
    /* A group that counts no ticks would be told the same one in every run, and draw the same numbers. */
    const bool needs_frames = step->forced && !(group->fixed_dt > 0) && !group->is_local;
    step->counts_frame =
        group == schedule->top || (needs_frames ? root : &group->item)->handle == CVY_SIMULATION;
    /* Presentation that is stepped alone belongs to the frame that the simulation has just counted. */
    uint64_t frame = schedule->frame - (root->handle == CVY_PRESENTATION && schedule->frame);
    schedule->moment = (cvy_moment){frame, frame, dt};
    cvy_queue_note_driver(schedule->queue);
    cvy_gate_swap(&store->context, CVY_GATE_DRIVING);
    store->context.failures.stepping = true;
    cvy_events_begin_step(store);
    cvy_tables_age(&store->tables);
    if (schedule->observer && schedule->observer->begin_step(schedule->observer)) {
        store->context.executor.observer = schedule->observer;
    }
    return CVY_OK;
}

static cvy_result close_step(cvy_schedule *schedule)
{
    cvy_store *store = schedule->store;
    if (store->context.executor.observer) {
        store->context.executor.observer->end_step(store->context.executor.observer);
        store->context.executor.observer = NULL;
    }
    tell_watcher_of_step(schedule, true);
    cvy_events_end_step(store);
    schedule->frame += schedule->step.counts_frame;
    CVY_ASSERT(!schedule->step.segment && schedule->step.next == schedule->step.program->instructions.count);
    schedule->step.program = NULL;
    schedule->has_unmerged = schedule->queue->waiting.first != NULL;
    store->context.failures.stepping = false;
    cvy_gate_swap(&store->context, 0);
    return cvy_failures_take(&store->context.failures);
}

static cvy_result take_step(cvy_schedule *schedule, cvy_group_record *group, double dt, step_kind kind)
{
    cvy_result result = open_step(schedule, group, dt, kind);
    if (result) {
        return result;
    }
    cvy_slot *slot = cvy_pool_enter(schedule->context->executor.pool);
    if (!advance_step(schedule, slot, CVY_HELD_BY_DRIVER)) {
        drive_to_end(schedule, slot);
    }
    cvy_pool_leave(slot);
    return close_step(schedule);
}

cvy_result cvy_schedule_step(cvy_schedule *schedule, cvy_group_record *group, float dt)
{
    return take_step(schedule, group, dt, STEP_PLAIN);
}

cvy_result cvy_schedule_run(cvy_schedule *schedule, cvy_group_record *group, uint64_t times, double dt)
{
    cvy_result result = check_dt(schedule, dt);
    for (; times && !result; times--) {
        result = take_step(schedule, group, dt > 0 ? dt : group->fixed_dt, STEP_FORCED);
    }
    return result;
}

cvy_result cvy_schedule_start(cvy_schedule *schedule, float dt)
{
    cvy_result result = open_step(schedule, schedule->top, dt, STEP_STARTED);
    if (!result) {
        atomic_store_explicit(&schedule->starter, cvy_pool_current_task(schedule->context->executor.pool),
                              memory_order_relaxed);
        cvy_slot *slot = cvy_pool_enter(schedule->context->executor.pool);
        advance_step(schedule, slot, CVY_HELD_BY_STARTER);
        cvy_pool_leave(slot);
        cvy_gate_swap(schedule->context, CVY_GATE_STARTED);
    }
    return result;
}

/* Works on the started step, briefly or to its end. Returns true if the step is over. */
static bool drive_started_step(cvy_schedule *schedule, bool to_end)
{
    cvy_gate_swap(schedule->context, CVY_GATE_DRIVING);
    cvy_queue_note_driver(schedule->queue);
    cvy_slot *slot = cvy_pool_enter(schedule->context->executor.pool);
    if (to_end) {
        drive_to_end(schedule, slot);
    } else if (!driver_is_wanted(&schedule->step)) {
        cvy_slot_help_once(slot);
    }
    bool over = to_end || serve_step(schedule, slot);
    cvy_pool_leave(slot);
    if (over) {
        schedule->step.result = close_step(schedule);
    } else {
        cvy_gate_swap(schedule->context, CVY_GATE_STARTED);
    }
    return over;
}

bool cvy_schedule_poll(cvy_schedule *schedule)
{
    return !schedule->step.program || drive_started_step(schedule, false);
}

void cvy_schedule_settle(cvy_schedule *schedule)
{
    if (schedule->jobs.count) {
        cvy_jobs_settle(schedule);
    } else if (schedule->step.program) {
        drive_started_step(schedule, true);
    }
}

cvy_result cvy_schedule_sync(cvy_schedule *schedule)
{
    cvy_store *store = schedule->store;
    bool in_step = store->context.failures.stepping;
    unsigned gate = cvy_gate_swap(&store->context, CVY_GATE_DRIVING);
    store->context.failures.stepping = true;
    cvy_result result = cvy_queue_merge(schedule->queue);
    store->context.failures.stepping = in_step;
    cvy_gate_swap(&store->context, gate);
    return in_step ? result : cvy_failures_take(&store->context.failures);
}
