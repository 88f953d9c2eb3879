/* Plain jobs: tasks that the pool owns, with handles and dependencies.
 *
 * A job that cannot start hangs on one dependency at a time, its blocker, and moves on to the next when that
 * one ends. A job that falls asleep in a wait names the awaited job as its blocker too. So what a waiter
 * needs first is at the end of one chain of blockers: it may run that job even if it is no descendant, and a
 * chain that comes back to the waiter is a deadlock, which is reported. */
#include "jobs/pool.h"

#include <inttypes.h>

typedef struct job_wait {
    cvy_slot *slot;
    cvy_job_node *node;
    cvy_job job;
    bool deadlocked;
} job_wait;

static uint64_t job_generation(uint64_t handle_or_state)
{
    return handle_or_state & ~CVY_JOB_INDEX_MASK;
}

static bool job_is_done(const cvy_job_node *node, cvy_job job)
{
    return job_generation(atomic_load(&node->state)) != job_generation(job);
}

static CVY_NOINLINE void refuse_job_handle(cvy_pool *pool, const cvy_job_node *node, cvy_job job)
{
    const bool dropped =
        node && atomic_load(&node->state) == job_generation(job) - CVY_JOB_GENERATION + CVY_JOB_DROPPED;
    cvy_report(&pool->reporter, CVY_ERROR_STALE, "%#" PRIx64 " %s", job,
               dropped ? "names a job that was unfinished at a fork, and goes on only in the parent"
                       : "is not the handle of a job of this pool");
}

/* Null, with a report, if the pool never gave out this handle, or a fork dropped its job. */
CVY_INLINE cvy_job_node *find_job(cvy_pool *pool, cvy_job job)
{
    cvy_job_node *node = cvy_job_store_find(&pool->jobs, job);
    if (CVY_LIKELY(node && (job & CVY_JOB_GENERATION) && job_generation(job) <= atomic_load(&node->state)))
        return node;
    refuse_job_handle(pool, node, job);
    return NULL;
}

/* Under the graph lock. The node of a job that is not done, now watched; otherwise null. */
static cvy_job_node *watch_job(cvy_pool *pool, cvy_job job)
{
    if (!job)
        return NULL;
    cvy_job_node *node = cvy_job_store_find(&pool->jobs, job);
    uint64_t state = job_generation(job);
    const uint64_t watched = state | CVY_JOB_WATCHED;
    return atomic_compare_exchange_strong(&node->state, &state, watched) || state == watched ? node : NULL;
}

static void recycle_job_node(cvy_slot *slot, cvy_job_node *node)
{
    cvy_job_node_recycle(&slot->pool->jobs, &slot->job_cache, node);
}

CVY_INLINE cvy_result take_job_node(cvy_slot *slot, cvy_job_node **node)
{
    const cvy_result result = cvy_job_node_take(&slot->pool->jobs, &slot->job_cache, node);
    if (CVY_UNLIKELY(result != CVY_OK))
        cvy_report(&slot->pool->reporter, result, "%s",
                   result == CVY_ERROR_LIMIT ? "too many jobs are unfinished" : "no memory for another job");
    return result;
}

/* Zero when the job has no more. */
static cvy_job pop_dependency(cvy_slot *slot, cvy_job_node *node)
{
    cvy_job_node *part = node->after;
    if (!part)
        return 0;
    const cvy_job dependency = part->handles[--part->handle_count];
    if (!part->handle_count) {
        node->after = part->more;
        recycle_job_node(slot, part);
    }
    return dependency;
}

static cvy_result push_dependency(cvy_slot *slot, cvy_job_node *node, cvy_job dependency)
{
    cvy_job_node *part = node->after;
    if (!part || part->handle_count == CVY_HANDLES_PER_NODE) {
        const cvy_result result = take_job_node(slot, &part);
        if (result != CVY_OK)
            return result;
        part->more = node->after;
        part->handle_count = 0;
        node->after = part;
    }
    part->handles[part->handle_count++] = dependency;
    return CVY_OK;
}

/* Keeps those that are not done. On failure the job is left with none. */
static cvy_result copy_dependencies(cvy_slot *slot, cvy_job_node *node, const cvy_job_desc *desc)
{
    cvy_result result = CVY_OK;
    for (size_t index = 0; index < desc->after->count && result == CVY_OK; index++) {
        const cvy_job job = desc->after->items[index];
        if (!job)
            continue;
        const cvy_job_node *dependency = find_job(slot->pool, job);
        if (!dependency)
            result = CVY_ERROR_STALE;
        else if (!job_is_done(dependency, job))
            result = push_dependency(slot, node, job);
    }
    while (result != CVY_OK && pop_dependency(slot, node)) {
    }
    return result;
}

/* Under the graph lock. Hangs a job on its next unfinished dependency. False if it has none, and can run. */
static bool block_job(cvy_slot *slot, cvy_job_node *node)
{
    while ((node->blocker = pop_dependency(slot, node))) {
        cvy_job_node *blocker = watch_job(slot->pool, node->blocker);
        if (blocker) {
            node->next_dependent = blocker->dependents;
            blocker->dependents = node;
            return true;
        }
    }
    return false;
}

static CVY_NOINLINE void release_dependents(cvy_slot *slot, cvy_job_node *node)
{
    cvy_job_node *runnable = NULL;
    cvy_mutex_lock(&slot->pool->graph_lock);
    while (node->dependents) {
        cvy_job_node *dependent = node->dependents;
        node->dependents = dependent->next_dependent;
        if (!block_job(slot, dependent)) {
            dependent->next_dependent = runnable;
            runnable = dependent;
        }
    }
    cvy_mutex_unlock(&slot->pool->graph_lock);
    while (runnable) {
        cvy_task *task = &runnable->body.task;
        runnable = runnable->next_dependent;
        cvy_task_queue(slot, task);
    }
    cvy_slot_notify(slot);
}

static void finish_job(cvy_task *task, cvy_slot *slot)
{
    cvy_job_node *node = CVY_CONTAINER(task, cvy_job_node, body.task);
    /* Relaxed: nobody else changes the generation of a running job. */
    const uint64_t ended =
        job_generation(atomic_load_explicit(&node->state, memory_order_relaxed)) + CVY_JOB_GENERATION;
    if (atomic_exchange(&node->state, ended) & CVY_JOB_WATCHED)
        release_dependents(slot, node);
    if (CVY_LIKELY(cvy_job_node_is_reusable(ended)))
        recycle_job_node(slot, node);
}

static void run_job_once(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)slot, (void)begin, (void)end;
    const cvy_job_body *body = CVY_CONTAINER(task, cvy_job_body, task);
    if (body->run)
        body->run(body->context);
}

static void run_job_ranges(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)slot;
    const cvy_job_body *body = CVY_CONTAINER(task, cvy_job_body, task);
    for (size_t piece = begin; piece < end; piece++) {
        const size_t first = piece * body->grain;
        body->range(first, first + CVY_MIN(body->grain, body->count - first), body->context);
    }
}

static size_t job_grain(const cvy_job_desc *desc)
{
    return desc->grain ? desc->grain : cvy_default_grain(desc->count);
}

CVY_INLINE void describe_job(cvy_job_body *body, const cvy_job_desc *desc)
{
    body->context = desc->context;
    body->task.step = 1;
    if (desc->range && desc->count) {
        body->range = desc->range;
        body->count = desc->count;
        body->grain = job_grain(desc);
        body->task.run = run_job_ranges;
        body->task.count = cvy_divide_up(body->count, body->grain);
    } else {
        body->run = desc->run;
        body->task.run = run_job_once;
        body->task.count = 1;
    }
}

/* Points `*desc` at a valid descriptor of today's size, which may be `copy`. */
CVY_INLINE cvy_result check_job_desc(cvy_pool *pool, const cvy_job_desc **desc, size_t size,
                                     cvy_job_desc *copy)
{
    if (CVY_UNLIKELY(!pool))
        return cvy_report(NULL, CVY_ERROR_ARGUMENT, "a job was given a null pool");
    cvy_reporter *reporter = &pool->reporter;
    if (CVY_UNLIKELY(!*desc))
        return cvy_report(reporter, CVY_ERROR_ARGUMENT, "a job was given a null descriptor");
    if (CVY_UNLIKELY(size != sizeof *copy)) {
        if (!cvy_descriptor_read(copy, sizeof *copy, *desc, size))
            return cvy_report(reporter, CVY_ERROR_ARGUMENT,
                              "a job's descriptor sets a field of a newer Covey");
        *desc = copy;
    }
    const cvy_job_desc *job = *desc;
    if (job->run && job->range)
        return cvy_report(reporter, CVY_ERROR_ARGUMENT, "a job has both run and range: give it one");
    if (job->count && !job->range)
        return cvy_report(reporter, CVY_ERROR_ARGUMENT, "a job has a count of %llu but no range callback",
                          (unsigned long long)job->count);
    if (cvy_jobs_count(job->after) && !job->after->items) {
        cvy_report(reporter, CVY_ERROR_ARGUMENT, "a job's .after has a count of %llu but its items are null",
                   (unsigned long long)job->after->count);
        return CVY_ERROR_ARGUMENT;
    }
    if (job->count > UINT32_MAX && cvy_divide_up(job->count, job_grain(job)) > UINT32_MAX)
        return cvy_report(reporter, CVY_ERROR_LIMIT,
                          "a job with count %llu and grain %llu has more than %" PRIu32 " ranges",
                          (unsigned long long)job->count, (unsigned long long)job->grain, UINT32_MAX);
    return CVY_OK;
}

CVY_INLINE cvy_result start_job(cvy_slot *slot, const cvy_job_desc *desc, cvy_job *job)
{
    cvy_job_node *node = NULL;
    cvy_result result = take_job_node(slot, &node);
    if (result != CVY_OK)
        return result;

    if (cvy_jobs_count(desc->after) && (result = copy_dependencies(slot, node, desc)) != CVY_OK) {
        recycle_job_node(slot, node);
        return result;
    }
    describe_job(&node->body, desc);
    node->body.task.finish = finish_job;
    cvy_task_adopt(slot, &node->body.task);
    /* Relaxed: the last write came to this thread with the node. */
    const uint64_t started = atomic_load_explicit(&node->state, memory_order_relaxed) + CVY_JOB_GENERATION;
    atomic_store_explicit(&node->state, started, memory_order_release);
    *job = started | node->index;

    bool blocked = false;
    if (cvy_jobs_count(desc->after) && node->after) {
        cvy_mutex_lock(&slot->pool->graph_lock);
        blocked = block_job(slot, node);
        cvy_mutex_unlock(&slot->pool->graph_lock);
    }
    if (!blocked)
        cvy_task_queue(slot, &node->body.task);
    return CVY_OK;
}

cvy_job cvy_job_start_sized(cvy_pool *pool, const cvy_job_desc *desc, size_t desc_size)
{
    cvy_job_desc copy;
    cvy_job job = 0;
    if (check_job_desc(pool, &desc, desc_size, &copy) == CVY_OK) {
        cvy_slot *held = cvy_pool_held_slot(pool); /* spares a job that forks two calls */
        cvy_slot *slot = held ? held : cvy_pool_take_guest_slot(pool);
        start_job(slot, desc, &job);
        if (!held)
            cvy_pool_leave(slot);
    }
    return job;
}

/* The innermost job that cannot end before the slot's present call does, or null. */
static cvy_job_node *enclosing_job(const cvy_slot *slot)
{
    for (const cvy_frame *frame = slot->frame; frame; frame = frame->outer) {
        if (frame->root && frame->root->finish == finish_job)
            return CVY_CONTAINER(frame->root, cvy_job_node, body.task);
    }
    return NULL;
}

static bool runs_beneath(const cvy_slot *slot, const cvy_job_node *node)
{
    const cvy_frame *frame = slot->frame;
    while (frame && frame->root != &node->body.task)
        frame = frame->outer;
    return frame != NULL;
}

/* Under the graph lock. The end of a job's chain of blockers, or `stop` if the chain meets it. Null if the
 * job is done. Of a circle it gives any member: the waiters in the circle report it. */
static cvy_job_node *first_needed_job(cvy_pool *pool, cvy_job job, const cvy_job_node *stop)
{
    cvy_job_node *node = watch_job(pool, job);
    const cvy_job_node *landmark = node;
    for (size_t steps = 1; node && node != stop; steps++) {
        cvy_job_node *blocker = watch_job(pool, node->blocker);
        if (!blocker || (blocker == landmark && blocker != stop))
            break;
        node = blocker;
        if ((steps & (steps - 1)) == 0)
            landmark = node;
    }
    return node;
}

static bool take_needed_job(void *context, cvy_work *work)
{
    job_wait *wait = context;
    cvy_slot *slot = wait->slot;
    cvy_job_node *waiter = enclosing_job(slot);
    cvy_mutex_lock(&slot->pool->graph_lock);
    const cvy_job_node *needed = first_needed_job(slot->pool, wait->job, waiter);
    wait->deadlocked = needed && runs_beneath(slot, needed);
    if (waiter)
        waiter->blocker = wait->deadlocked ? 0 : wait->job;
    /* Outside any task the slot has just looked for every job. */
    const bool found =
        needed && slot->frame && !wait->deadlocked && cvy_slot_take_task(slot, &needed->body.task, work);
    cvy_mutex_unlock(&slot->pool->graph_lock);
    return found;
}

static bool job_wait_is_over(void *context)
{
    const job_wait *wait = context;
    return job_is_done(wait->node, wait->job) || wait->deadlocked;
}

CVY_INLINE cvy_result wait_for_job(cvy_slot *slot, cvy_job_node *node, cvy_job job)
{
    job_wait wait = {.slot = slot, .node = node, .job = job};
    cvy_slot_help(slot, (cvy_wait){job_wait_is_over, take_needed_job, &wait, .idle = false});
    if (CVY_LIKELY(!wait.deadlocked))
        return CVY_OK;
    return cvy_report(&slot->pool->reporter, CVY_ERROR_CYCLE,
                      "a job waited for job %#" PRIx64 ", which cannot end until that wait does", job);
}

/* Null for job zero too, but then without a report. */
CVY_INLINE cvy_result find_awaited_job(cvy_pool *pool, cvy_job job, cvy_job_node **node)
{
    *node = NULL;
    if (CVY_UNLIKELY(!pool))
        return cvy_report(NULL, CVY_ERROR_ARGUMENT, "a wait or poll was given a null pool");
    cvy_pool_notice_fork(pool);
    *node = job ? find_job(pool, job) : NULL;
    return *node || !job ? CVY_OK : CVY_ERROR_STALE;
}

cvy_result cvy_job_wait(cvy_pool *pool, cvy_job job)
{
    cvy_job_node *node = NULL;
    cvy_result result = find_awaited_job(pool, job, &node);
    /* Even when the job is done, a host's tickets are left to finish. */
    if (!node || (job_is_done(node, job) && !pool->host.enqueue))
        return result;
    cvy_slot *held = cvy_pool_held_slot(pool);
    cvy_slot *slot = held ? held : cvy_pool_take_guest_slot(pool);
    result = wait_for_job(slot, node, job);
    if (!held)
        cvy_pool_leave(slot);
    return result;
}

/* A bad handle counts as done, so that a polling loop ends. */
bool cvy_job_poll(cvy_pool *pool, cvy_job job)
{
    cvy_job_node *node = NULL;
    find_awaited_job(pool, job, &node);
    if (!node)
        return true;
    cvy_slot *slot = cvy_pool_enter(pool);
    if (!job_is_done(node, job) && !cvy_slot_help_once(slot) && slot->frame) {
        cvy_work work;
        cvy_mutex_lock(&pool->graph_lock);
        const cvy_job_node *needed = first_needed_job(pool, job, NULL);
        const bool found = needed && cvy_slot_take_task(slot, &needed->body.task, &work);
        cvy_mutex_unlock(&pool->graph_lock);
        if (found)
            cvy_work_run(slot, &work);
    }
    const bool done = job_is_done(node, job);
    cvy_pool_leave(slot);
    return done;
}

/* Only the dependencies get a node. The job itself lives on this stack, so it never runs after a failure. */
cvy_result cvy_job_run_sized(cvy_pool *pool, const cvy_job_desc *desc, size_t desc_size)
{
    cvy_job_desc copy;
    cvy_result result = check_job_desc(pool, &desc, desc_size, &copy);
    if (result != CVY_OK)
        return result;
    cvy_slot *slot = cvy_pool_enter(pool);
    if (cvy_jobs_count(desc->after)) {
        cvy_job dependencies = 0;
        result = start_job(slot, &(cvy_job_desc){.after = desc->after}, &dependencies);
        if (result == CVY_OK)
            result = cvy_job_wait(pool, dependencies);
    }
    if (result == CVY_OK) {
        cvy_job_body body;
        describe_job(&body, desc);
        cvy_task_run(slot, &body.task);
    }
    cvy_pool_leave(slot);
    return result;
}
