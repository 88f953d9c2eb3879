/* Entity jobs and the host's iteration, both of which are systems with a single update. Started jobs are
 * ordered by the same conflicts as systems; each conflict becomes a dependency between the pool's jobs. */
#include "schedule/call.h"

#include <string.h>

static void free_job(const cvy_schedule *schedule, cvy_entity_job_record *job)
{
    cvy_system_release(&job->system);
    CVY_DELETE(&schedule->context->allocator, cvy_entity_job_record, job);
}

/* Queues the job's commands for the next sync point. They outlast its record, which has its name. */
static void queue_job_output(cvy_schedule *schedule, cvy_entity_job_record *job)
{
    cvy_queue_keep_source(schedule->queue, &job->system.update.output, job->system.item.name);
    cvy_recordings_append(&schedule->queue->waiting, &job->system.update.output);
}

/* Queues the job's commands, and keeps its record as a spare. */
static void retire_job(cvy_schedule *schedule, cvy_entity_job_record *job)
{
    queue_job_output(schedule, job);
    cvy_system_undeclare(&job->system);
    if (!CVY_PUSH(&schedule->context->allocator, &schedule->spare_jobs, job)) {
        free_job(schedule, job);
    }
}

static cvy_result check_job(cvy_store *store, const cvy_entity_job_desc *desc, const char *name)
{
    cvy_result code = CVY_OK;
    const char *fault = cvy_name_fault(name, &code);
    if (fault) {
        return cvy_fail(&store->context, code, "the name of entity job \"%.40s\" %s", name, fault);
    }
    if (desc->local && store->context.borrower) {
        return cvy_fail(&store->context, CVY_ERROR_ACCESS,
                        "system \"%s\" is not local, so it cannot run local job \"%s\"",
                        store->context.borrower, name);
    }
    const size_t dependencies = cvy_jobs_count(desc->after);
    if (!desc->each || (dependencies && !desc->after->items) || dependencies > UINT32_MAX) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                        "\"%s\" has no callback, or an overlong .after, or one whose items are null", name);
    }
    return CVY_OK;
}

/* Reuses a spare record and its memory, so that a job started every frame allocates nothing. */
static cvy_result make_job(cvy_schedule *schedule, const cvy_entity_job_desc *desc, bool on_host,
                           cvy_entity_job_record **out)
{
    const char *name = desc->name ? desc->name : on_host ? "host iteration" : "entity job";
    cvy_result result = check_job(schedule->store, desc, name);
    if (result) {
        return result;
    }
    cvy_entity_job_record *job = schedule->spare_jobs.count
                                     ? schedule->spare_jobs.items[--schedule->spare_jobs.count]
                                     : CVY_NEW(&schedule->context->allocator, cvy_entity_job_record);
    if (!job) {
        return cvy_fail_memory(schedule->context, "making an entity job");
    }
    job->system.item.schedule = schedule;
    job->system.item.kind = CVY_SYSTEM_EACH;
    memcpy(job->system.item.name, name, strlen(name) + 1);
    for (size_t i = 0; job->system.dispatch.each != desc->each && i < CVY_COSTED_CALLS; i++) {
        atomic_store_explicit(&job->system.row_costs[i], 0, memory_order_relaxed);
    }
    job->system.dispatch.each = desc->each;
    job->system.dispatch.context = desc->context;
    job->system.grain = desc->grain;
    job->moment = (cvy_moment){schedule->frame, schedule->frame, desc->dt};
    job->system.update.moment = &job->moment;
    job->system.update.runs = true;
    job->system.is_direct = on_host;
    job->system.pinned = false;
    cvy_declare_desc terms = {desc->terms, desc->query, .scatter = desc->scatter, .is_job = true,
                              .is_local = desc->local};
    result = cvy_system_declare(&job->system, &terms);
    /* The host's own callback refreshes each query that it uses. */
    result = result || on_host ? result : cvy_catalog_refresh(schedule->catalog);
    if (result) {
        retire_job(schedule, job);
        return result;
    }
    cvy_watcher *watcher = schedule->context->watcher;
    job->system.declared.is_watched = watcher && watcher->admit_job(watcher, &job->system);
    job->system.pinned = on_host;
    job->system.permit.since = job->system.declared.query->last_version;
    job->system.update.version = schedule->context->version + 1;
    *out = job;
    return CVY_OK;
}

/* Takes the version that make_job foresaw, once it is certain that the job will run. */
static void take_job_version(cvy_schedule *schedule, const cvy_entity_job_record *job)
{
    job->system.declared.query->last_version = cvy_version_take(schedule->context);
    cvy_queue_note_driver(schedule->queue);
}

static void run_job_update(cvy_entity_job_record *job)
{
    cvy_slot *slot = cvy_pool_enter(job->system.item.schedule->context->executor.pool);
    cvy_call call;
    cvy_call_begin(&call, job->system.item.schedule, slot);
    cvy_update_plan(&call, &job->system);
    cvy_update_open(&call, &job->system);
    if (job->system.update.runs) {
        cvy_dispatch_run(&job->system.dispatch, slot, &job->system.row_costs[CVY_COSTED_CALLS - 1]);
    }
    cvy_update_close(&call, &job->system);
    cvy_call_end(&call);
    cvy_pool_leave(slot);
}

static void run_started_job(void *context)
{
    cvy_entity_job_record *job = context;
    run_job_update(job);
    atomic_fetch_add_explicit(&job->system.item.schedule->jobs_done, 1, memory_order_relaxed);
}

static bool add_dependency(void *context, uint32_t from, const cvy_touch *cause, bool own_rows)
{
    (void)cause;
    (void)own_rows;
    cvy_schedule *schedule = context;
    return CVY_PUSH(&schedule->context->allocator, &schedule->job_dependencies,
                    schedule->jobs.items[from]->handle);
}

static bool list_dependencies(cvy_schedule *schedule, const cvy_entity_job_record *job,
                              const cvy_entity_job_desc *desc)
{
    const cvy_allocator *allocator = &schedule->context->allocator;
    schedule->job_dependencies.count = 0;
    for (size_t i = 0; i < cvy_jobs_count(desc->after); i++) {
        if (!CVY_PUSH(allocator, &schedule->job_dependencies, desc->after->items[i])) {
            return false;
        }
    }
    return CVY_RESERVE(allocator, &schedule->jobs, schedule->jobs.count + 1) &&
           cvy_conflicts_add(&schedule->job_conflicts, schedule->store, &job->system, true,
                             (uint32_t)schedule->jobs.count, add_dependency, schedule);
}

static bool uses_an_index(const cvy_terms *terms)
{
    for (size_t i = 0; terms && terms->items && i < CVY_MIN(terms->count, CVY_MAX_TERMS); i++) {
        if (terms->items[i].access == CVY_ACCESS_INDEX) {
            return true;
        }
    }
    return false;
}

cvy_job cvy_jobs_start(cvy_schedule *schedule, const cvy_entity_job_desc *desc)
{
    cvy_store *store = schedule->store;
    /* Making an index marks the tables of its type, which the jobs that are under way read. */
    if (atomic_load_explicit(&schedule->jobs_done, memory_order_relaxed) == schedule->jobs.count ||
        uses_an_index(desc->terms)) {
        cvy_jobs_settle(schedule);
    }
    cvy_entity_job_record *job = NULL;
    if (make_job(schedule, desc, false, &job) || !job) {
        return 0;
    }
    job->handle = 0;
    atomic_store_explicit(&schedule->starter, cvy_pool_current_task(schedule->context->executor.pool),
                          memory_order_relaxed);

    /* Shut the gate before the job can run, so that its callbacks never find it open. */
    unsigned gate = cvy_gate_swap(&store->context, cvy_gate_get(&store->context) | CVY_GATE_STARTED);
    cvy_queue_note_driver(schedule->queue);
    if (list_dependencies(schedule, job, desc)) {
        job->handle = cvy_job_start(store->context.executor.pool,
                                    &(cvy_job_desc){.run = run_started_job,
                                                    .context = job,
                                                    .after = &(cvy_jobs){schedule->job_dependencies.items,
                                                                         schedule->job_dependencies.count}});
    }
    if (!job->handle) {
        /* The tracker may have dropped earlier jobs that this one covers, so finish those first. */
        cvy_gate_swap(&store->context, gate);
        cvy_jobs_settle(schedule);
        cvy_conflicts_clear(&schedule->job_conflicts);
        cvy_fail(
            &store->context, cvy_jobs_count(desc->after) ? CVY_ERROR_ARGUMENT : CVY_ERROR_MEMORY,
            "entity job \"%s\" could not start: out of memory, or .after names no job of the world's pool",
            job->system.item.name);
        retire_job(schedule, job);
        return 0;
    }
    take_job_version(schedule, job);
    schedule->jobs.items[schedule->jobs.count++] = job;
    return job->handle;
}

void cvy_jobs_settle(cvy_schedule *schedule)
{
    if (!schedule->jobs.count) {
        return;
    }
    unsigned gate = cvy_gate_swap(schedule->context, CVY_GATE_DRIVING);
    for (size_t i = 0; i < schedule->jobs.count; i++) {
        cvy_job_wait(schedule->context->executor.pool, schedule->jobs.items[i]->handle);
    }
    for (size_t i = 0; i < schedule->jobs.count; i++) {
        queue_job_output(schedule, schedule->jobs.items[i]);
    }
    /* Retire the last job first, so that each job gets the same record again in the next frame. */
    while (schedule->jobs.count) {
        retire_job(schedule, schedule->jobs.items[--schedule->jobs.count]);
    }
    atomic_store_explicit(&schedule->jobs_done, 0, memory_order_relaxed);
    cvy_conflicts_clear(&schedule->job_conflicts);
    cvy_queue_recycle(schedule->queue);
    cvy_gate_swap(schedule->context, gate & ~(unsigned)CVY_GATE_STARTED);
}

cvy_result cvy_jobs_run(cvy_schedule *schedule, const cvy_entity_job_desc *desc, bool on_host)
{
    cvy_store *store = schedule->store;
    cvy_entity_job_record *job = NULL;
    cvy_result result = make_job(schedule, desc, on_host, &job);
    for (size_t i = 0; i < cvy_jobs_count(desc->after) && !result; i++) {
        result = cvy_job_wait(store->context.executor.pool, desc->after->items[i]);
    }
    if (result || !job) {
        if (job) {
            retire_job(schedule, job);
        }
        return result;
    }
    /* This call returns only the job's own error. Keep any earlier one for the step or sync to return. */
    cvy_failure earlier;
    earlier.code = store->context.failures.first.code;
    if (earlier.code) {
        earlier = store->context.failures.first;
        store->context.failures.first.code = CVY_OK;
    }
    take_job_version(schedule, job);
    unsigned gate = cvy_gate_swap(&store->context, cvy_gate_get(&store->context) |
                                                       (on_host ? CVY_GATE_ITERATING : CVY_GATE_DRIVING));
    schedule->queue->holders++;
    run_job_update(job);
    schedule->queue->holders--;
    cvy_gate_swap(&store->context, gate);
    retire_job(schedule, job);
    cvy_queue_recycle(schedule->queue);
    result = cvy_failures_take(&store->context.failures);
    if (earlier.code) {
        store->context.failures.first = earlier;
    } else if (store->context.failures.stepping) {
        store->context.failures.first.code = result;
    }
    return result;
}

void cvy_jobs_trim(cvy_schedule *schedule)
{
    const cvy_allocator *allocator = &schedule->context->allocator;
    while (schedule->spare_jobs.count) {
        free_job(schedule, schedule->spare_jobs.items[--schedule->spare_jobs.count]);
    }
    CVY_FREE(allocator, &schedule->spare_jobs);
    CVY_FREE(allocator, &schedule->jobs);
    CVY_FREE(allocator, &schedule->job_dependencies);
    cvy_conflicts_free(&schedule->job_conflicts, allocator);
}
