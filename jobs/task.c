/* Starts, runs and finishes tasks.
 *
 * A task is cut into one contiguous share for each worker, and a worker takes the share of its lane if that
 * is still open, so frame after frame it meets the same data. While it runs a share, the part that it has not
 * claimed is on offer, and thieves take the back half and offer it in turn. */
#include "jobs/pool.h"

enum {
    DEFAULT_RANGES = 8,      /* a small count is cut into about this many */
    LARGE_COUNT_GRAIN = 1024 /* a larger grain would save no more overhead */
};

size_t cvy_default_grain(size_t count)
{
    size_t grain = 1;
    while ((grain < LARGE_COUNT_GRAIN && grain * DEFAULT_RANGES < count) || count / grain >= UINT32_MAX)
        grain *= 2;
    return grain;
}

CVY_INLINE void cut_shares(const cvy_pool *pool, cvy_task *task)
{
    size_t shares = 1;
    if (task->count / 2 >= task->step) {
        const size_t workers = (size_t)cvy_pool_workers(pool);
        shares = CVY_MIN(task->count / task->step, CVY_MIN(workers, CVY_MAX_SHARES));
        atomic_init(&task->remaining, task->count);
    }
    task->share_count = (uint32_t)shares;
    task->open_shares = UINT64_MAX >> (CVY_MAX_SHARES - shares);
}

CVY_INLINE void push_task(cvy_slot *slot, cvy_task *task, size_t open_shares)
{
    cvy_pool *pool = slot->pool;
    if (CVY_UNLIKELY(pool->host.enqueue))
        cvy_host_task_queued(pool);
    cvy_deque_push(&slot->deque, task);
    cvy_wake_for_work(pool, open_shares);
}

const void *cvy_pool_current_task(const cvy_pool *pool)
{
    const cvy_slot *slot = cvy_pool_held_slot(pool);
    return slot ? slot->frame : NULL;
}

void cvy_task_queue(cvy_slot *slot, cvy_task *task)
{
    cut_shares(slot->pool, task);
    push_task(slot, task, task->share_count);
}

void cvy_task_start(cvy_slot *slot, cvy_task *task)
{
    cvy_task_adopt(slot, task);
    if (slot->frame && slot->frame->finishing)
        task->lineage = slot->frame->lineage;
    cvy_task_queue(slot, task);
}

/* True if these were the task's last pieces. Otherwise the task may be gone. */
static CVY_NOINLINE bool run_shared_pieces(cvy_slot *slot, cvy_work *work)
{
    cvy_task *task = work->task;
    const bool awaited = !task->finish;
    size_t done = 0;
    cvy_open_range range;
    const bool offered = (work->end - work->begin) / 2 >= task->step;
    if (offered) {
        cvy_range_offer(&slot->deque, &range, work);
        cvy_wake_for_work(slot->pool, 1);
    }
    do {
        task->run(task, slot, work->begin, work->end);
        done += work->end - work->begin;
    } while (offered && cvy_range_claim(&slot->deque, &range, work));

    if (atomic_fetch_sub(&task->remaining, done) != done)
        return false;
    if (awaited)
        cvy_slot_notify(slot);
    return true;
}

void cvy_work_run(cvy_slot *slot, cvy_work *work)
{
    cvy_task *task = work->task;
    void (*finish)(cvy_task *, cvy_slot *) = task->finish;
    slot->moment += CVY_MOMENT_TICK;
    cvy_frame frame = {
        .outer = slot->frame, .root = task->root, .lineage = task->lineage, .entered = slot->moment};
    slot->frame = &frame;
    const cvy_float_mode own_mode = cvy_float_mode_get();
    const bool other_mode = task->float_mode != own_mode;
    if (CVY_UNLIKELY(other_mode))
        cvy_float_mode_set(task->float_mode);

    bool last = true;
    if (task->share_count == 1)
        task->run(task, slot, work->begin, work->end);
    else
        last = run_shared_pieces(slot, work);

    if (last && finish) {
        const bool hosted = slot->pool->host.enqueue != NULL;
        frame.root = NULL;
        frame.finishing = true;
        if (CVY_UNLIKELY(hosted))
            cvy_host_task_finishing(slot->pool);
        finish(task, slot);
        if (CVY_UNLIKELY(hosted))
            cvy_host_task_finished(slot->pool);
    }
    if (CVY_UNLIKELY(other_mode))
        cvy_float_mode_set(own_mode);
    slot->frame = frame.outer;
}

static bool no_piece_remains(void *context)
{
    const cvy_task *task = context;
    return atomic_load(&task->remaining) == 0;
}

void cvy_task_run(cvy_slot *slot, cvy_task *task)
{
    cvy_pool *pool = slot->pool;
    cvy_task_adopt(slot, task);
    task->root = slot->frame ? slot->frame->root : NULL;
    task->finish = NULL;
    cut_shares(pool, task);
    cvy_work work = cvy_task_take_share(task, slot->lane);
    if (task->share_count == 1) {
        cvy_work_run(slot, &work);
        return;
    }
    push_task(slot, task, task->share_count - 1);
    cvy_work_run(slot, &work);
    cvy_slot_help_until(slot, no_piece_remains, task);
    if (pool->host.enqueue) {
        cvy_host_task_finishing(pool);
        cvy_host_task_finished(pool);
    }
}
