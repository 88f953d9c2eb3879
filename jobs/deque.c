/* Queues tasks, and divides tasks and ranges between their owner and thieves. */
#include "jobs/deque.h"

#include "base/assert.h"
#include "base/os.h"
#include "base/os_thread.h"

enum {
    LOCK_SPINS = 128,   /* then the holder has probably lost its CPU */
    GLANCE_LENGTH = 16, /* the most tasks that a glance looks at */
    LONGEST_WALK = 16,  /* tasks that a thief counts off: the victim is locked out meanwhile */
    CLAIM_DIVISOR = 8   /* a claim is at most this part of what is left, since thieves cannot have it */
};

static bool deque_try_lock(cvy_deque *deque)
{
    return !atomic_exchange_explicit(&deque->locked, true, memory_order_acquire);
}

static CVY_NOINLINE void deque_await_lock(cvy_deque *deque)
{
    for (unsigned spins = 0;
         atomic_load_explicit(&deque->locked, memory_order_relaxed) || !deque_try_lock(deque); spins++) {
        if (spins < LOCK_SPINS)
            cvy_pause();
        else
            cvy_os_yield();
    }
}

static void deque_lock(cvy_deque *deque)
{
    if (CVY_UNLIKELY(!deque_try_lock(deque)))
        deque_await_lock(deque);
}

static void deque_unlock(cvy_deque *deque)
{
    atomic_store_explicit(&deque->locked, false, memory_order_release);
}

static void count_add(atomic_size_t *count, ptrdiff_t change)
{
    atomic_store_explicit(count, cvy_deque_count(count) + (size_t)change, memory_order_relaxed);
}

/* Adds the chain from `oldest` to `newest` at the new end of a list. */
static void links_append(cvy_link *list, cvy_link *oldest, cvy_link *newest)
{
    oldest->older = list->older;
    newest->newer = list;
    list->older->newer = oldest;
    list->older = newest;
}

static void links_remove(cvy_link *oldest, cvy_link *newest)
{
    oldest->older->newer = newest->newer;
    newest->newer->older = oldest->older;
}

void cvy_deque_init(cvy_deque *deque)
{
    *deque = (cvy_deque){.tasks = {&deque->tasks, &deque->tasks}, .ranges = {&deque->ranges, &deque->ranges}};
}

CVY_INLINE void append_tasks(cvy_deque *deque, cvy_link *oldest, cvy_link *newest, size_t count)
{
    deque_lock(deque);
    links_append(&deque->tasks, oldest, newest);
    count_add(&deque->task_count, (ptrdiff_t)count);
    const size_t total = cvy_deque_count(&deque->task_count);
    if (CVY_UNLIKELY(total >= LONGEST_WALK && (total & (total - 1)) == 0)) {
        deque->boundary = newest;
        deque->boundary_exponent = (uint8_t)cvy_lowest_bit(total);
    }
    deque_unlock(deque);
}

void cvy_deque_push(cvy_deque *deque, cvy_task *task)
{
    append_tasks(deque, &task->link, &task->link, 1);
}

static bool moment_follows(uint64_t moment, uint64_t ancestor)
{
    return moment >= ancestor && (moment - ancestor) % CVY_MOMENT_TICK == 0;
}

static bool search_accepts(const cvy_search *search, const cvy_task *task)
{
    if (search->wanted)
        return task == search->wanted;
    return !search->ancestor || moment_follows(task->lineage.born, search->ancestor) ||
           moment_follows(task->lineage.foreign, search->ancestor);
}

cvy_work cvy_task_take_share(cvy_task *task, unsigned lane)
{
    const uint64_t shares = task->share_count;
    if (shares == 1) {
        task->open_shares = 0;
        return (cvy_work){task, 0, task->count};
    }
    uint64_t share = lane % shares;
    if (!(task->open_shares >> share & 1U))
        share = cvy_lowest_bit(task->open_shares);
    task->open_shares &= ~(UINT64_C(1) << share);
    return (cvy_work){task, (size_t)(task->count * share / shares),
                      (size_t)(task->count * (share + 1) / shares)};
}

/* A task stays queued until its last share is taken. */
CVY_INLINE void take_queued_share(cvy_deque *deque, cvy_task *task, unsigned lane, cvy_work *work)
{
    CVY_ASSERT(task->open_shares && cvy_deque_count(&deque->task_count));
    *work = cvy_task_take_share(task, lane);
    if (!task->open_shares) {
        if (deque->boundary == &task->link || deque->tasks.older != &task->link)
            deque->boundary = NULL;
        links_remove(&task->link, &task->link);
        count_add(&deque->task_count, -1);
    }
}

/* Searches from the new end, where descendants are. Goes on to `reach` entries for an older one. */
CVY_INLINE bool take_suitable(cvy_deque *deque, const cvy_search *search, size_t reach, cvy_work *work)
{
    cvy_link *found = &deque->tasks;
    size_t seen = 0;
    for (cvy_link *link = deque->tasks.older; link != &deque->tasks; link = link->older) {
        if (search_accepts(search, CVY_CONTAINER(link, cvy_task, link)))
            found = link;
        seen++;
        if (found != &deque->tasks ? seen >= reach : seen >= GLANCE_LENGTH && search->effort == CVY_GLANCE)
            break;
    }
    if (found == &deque->tasks)
        return false;
    take_queued_share(deque, CVY_CONTAINER(found, cvy_task, link), search->lane, work);
    return true;
}

CVY_INLINE bool lock_for_search(cvy_deque *deque, const atomic_size_t *count, const cvy_search *search)
{
    if (!cvy_deque_count(count) && search->effort != CVY_LAST_LOOK)
        return false;
    if (search->effort == CVY_GLANCE)
        return deque_try_lock(deque);
    deque_lock(deque);
    return true;
}

bool cvy_deque_pop(cvy_deque *deque, const cvy_search *search, cvy_work *work)
{
    /* Only the slot's holder adds tasks, so it never reads a false zero. */
    if (!cvy_deque_count(&deque->task_count))
        return false;
    deque_lock(deque);
    bool found = take_suitable(deque, search, 1, work);
    deque_unlock(deque);
    return found;
}

/* The newest of the tasks that a thief should take from a deque that has some, and their number. */
static cvy_link *batch_end(const cvy_deque *deque, size_t *count)
{
    if (deque->boundary) {
        *count = (size_t)1 << deque->boundary_exponent;
        return deque->boundary;
    }
    const size_t half = cvy_deque_count(&deque->task_count) / 2;
    cvy_link *link = deque->tasks.newer;
    for (*count = 1; *count < CVY_MIN(half, LONGEST_WALK); ++*count)
        link = link->newer;
    return link;
}

bool cvy_deque_steal(cvy_deque *deque, cvy_deque *own, const cvy_search *search, cvy_work *work)
{
    if (!lock_for_search(deque, &deque->task_count, search))
        return false;
    if (search->ancestor || search->wanted || !cvy_deque_count(&deque->task_count)) {
        bool found = take_suitable(deque, search, GLANCE_LENGTH, work);
        deque_unlock(deque);
        return found;
    }
    size_t moved = 0;
    cvy_link *newest = batch_end(deque, &moved);
    CVY_ASSERT(moved && moved <= cvy_deque_count(&deque->task_count));
    cvy_link *first = deque->tasks.newer;
    take_queued_share(deque, CVY_CONTAINER(first, cvy_task, link), search->lane, work);
    cvy_link *oldest = first->newer;
    if (--moved) {
        deque->boundary = NULL;
        links_remove(oldest, newest);
        count_add(&deque->task_count, -(ptrdiff_t)moved);
    }
    deque_unlock(deque);
    if (moved)
        append_tasks(own, oldest, newest, moved);
    return true;
}

static uint64_t range_bounds(size_t begin, size_t end)
{
    return (uint64_t)end << 32U | begin;
}

/* Under the lock. Both the runner and a thief may find a range empty, so this can be repeated. */
static void range_unlist(cvy_deque *deque, cvy_open_range *range)
{
    if (!range->link.newer)
        return;
    links_remove(&range->link, &range->link);
    range->link.newer = NULL;
    count_add(&deque->range_count, -1);
}

/* Cuts up to `most` pieces, and at most one part in `divisor`, off one end, but never takes or leaves less
 * than a step. Returns how many pieces it left. The cut is empty if the range was. */
static size_t range_cut(cvy_open_range *range, bool front, size_t divisor, size_t most, cvy_work *cut)
{
    const size_t step = range->task->step;
    uint64_t bounds = atomic_load_explicit(&range->bounds, memory_order_relaxed);
    for (;;) {
        const size_t begin = (uint32_t)bounds;
        const size_t end = (size_t)(bounds >> 32U);
        size_t size = CVY_MAX(CVY_MIN((end - begin) / divisor, most), step);
        if (size > end - begin || end - begin - size < step)
            size = end - begin;
        const size_t middle = front ? begin + size : end - size;
        *cut = front ? (cvy_work){range->task, begin, middle} : (cvy_work){range->task, middle, end};
        const uint64_t rest = front ? range_bounds(middle, end) : range_bounds(begin, middle);
        if (!size || atomic_compare_exchange_weak_explicit(&range->bounds, &bounds, rest,
                                                           memory_order_relaxed, memory_order_relaxed))
            return end - begin - size;
    }
}

bool cvy_deque_split(cvy_deque *deque, const cvy_search *search, cvy_work *work)
{
    if (!lock_for_search(deque, &deque->range_count, search))
        return false;
    bool found = false;
    for (cvy_link *link = deque->ranges.newer; link != &deque->ranges && !found;) {
        cvy_open_range *range = CVY_CONTAINER(link, cvy_open_range, link);
        link = link->newer;
        if (!search_accepts(search, range->task))
            continue;
        const bool slow = !search->brisk && atomic_load_explicit(&range->slow, memory_order_relaxed);
        if (!range_cut(range, slow, 2, slow ? 0 : SIZE_MAX, work))
            range_unlist(deque, range);
        found = work->begin < work->end;
    }
    deque_unlock(deque);
    return found;
}

void cvy_range_offer(cvy_deque *deque, cvy_open_range *range, cvy_work *work)
{
    const size_t kept_end = work->begin + work->task->step;
    range->task = work->task;
    atomic_init(&range->bounds, range_bounds(kept_end, work->end));
    atomic_init(&range->slow, true);
    range->claimed_at = cvy_os_nanoseconds();
    work->end = kept_end;
    deque_lock(deque);
    links_append(&deque->ranges, &range->link, &range->link);
    count_add(&deque->range_count, 1);
    deque_unlock(deque);
}

/* Claims double, so that many cheap pieces cost few swaps, and shrink as the runner or thieves eat the range.
 */
bool cvy_range_claim(cvy_deque *deque, cvy_open_range *range, cvy_work *work)
{
    bool slow = atomic_load_explicit(&range->slow, memory_order_relaxed);
    if (slow) {
        const uint64_t now = cvy_os_nanoseconds();
        slow = now - range->claimed_at >= CVY_SLOW_STEP_NANOSECONDS;
        range->claimed_at = now;
        atomic_store_explicit(&range->slow, slow, memory_order_relaxed);
    }
    range_cut(range, true, CLAIM_DIVISOR, slow ? 0 : 2 * (work->end - work->begin), work);
    if (work->begin < work->end)
        return true;
    deque_lock(deque);
    range_unlist(deque, range);
    deque_unlock(deque);
    return false;
}
