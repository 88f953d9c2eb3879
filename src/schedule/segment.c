/* Decides, from measured costs, how a segment's nodes are spread. No result depends on any of it. */
#include "schedule/segment.h"

#include "base/os.h"

/* The nodes that one thread has made ready and will run itself, and what it has finished. */
typedef struct runner {
    cvy_call call;
    cvy_schedule *schedule;
    cvy_node *kept;
    uint64_t kept_cost;
    size_t done;
    uint64_t busy;
} runner;

static cvy_node *nodes_of(const cvy_segment *segment)
{
    return segment->program->nodes.items + segment->first_node;
}

static cvy_schedule *schedule_of(const cvy_node *node)
{
    return node->segment->schedule;
}

static void begin_runner(runner *self, cvy_schedule *schedule, cvy_slot *slot)
{
    cvy_call_begin(&self->call, schedule, slot);
    self->schedule = schedule;
    self->kept = NULL;
    self->kept_cost = self->busy = 0;
    self->done = 0;
}

static void close_node(cvy_call *call, cvy_node *node)
{
    if (cvy_node_close(call, node)) {
        atomic_store_explicit(&schedule_of(node)->step.has_output, true, memory_order_relaxed);
    }
}

enum {
    PREFETCH_STAGES = 2,
    /* A chain is split for a while once a single tile has held up its workers in a few updates in a row. */
    LOPSIDED_NANOSECONDS = 100000,
    MOST_LOPSIDED_UPDATES = 3,
    SPLIT_UPDATES = 200
};

/* In a frame of many small systems, their rows push their records out of the cache. So prefetch a system, and
 * the plan of the one before it. */
static void prefetch_ahead(const cvy_node *next, const cvy_node *second)
{
    for (size_t at = offsetof(cvy_system_record, item.schedule);
         at < offsetof(cvy_system_record, declared.grants); at += CVY_CACHE_LINE) {
        CVY_PREFETCH((const void *)((uintptr_t)second->item + at)); /* harmless if the node is a join */
    }
    if (next->system) {
        CVY_PREFETCH(next->system->plan.pieces.items);
        CVY_PREFETCH(next->system->plan.extents.items);
        CVY_PREFETCH(next->system->plan.bindings.items);
    }
}

/* Is given each node that has nothing more to wait for. */
typedef void (*ready_fn)(void *context, cvy_node *node);

/* Fuses the chain that a ready node heads, or else makes its members nodes that wait for their inner edges.
 */
static void fuse_or_split(cvy_call *call, cvy_node *node, size_t workers, ready_fn ready, void *context)
{
    cvy_node_fuse(call, node, workers);
    if (!cvy_node_is_split(node)) {
        return;
    }
    for (cvy_node *member = cvy_next_fused(node); member; member = cvy_next_fused(member)) {
        atomic_store_explicit(&member->waiting, member->inner_edges, memory_order_relaxed);
    }
    for (cvy_node *member = cvy_next_fused(node); member; member = cvy_next_fused(member)) {
        if (!member->inner_edges) {
            ready(context, member);
        }
    }
}

static void run_whole_node(cvy_call *call, cvy_node *node)
{
    cvy_node_open(call, node);
    cvy_node_run(call, node, 0, node->pieces);
    close_node(call, node);
}

/* Counts the node as done for its successors, and passes on those that it was the last to hold up. An edge
 * into another chain holds up that chain's head. Returns how many nodes are done. */
static size_t release_successors(cvy_node *node, ready_fn ready, void *context)
{
    const cvy_program *program = node->segment->program;
    const cvy_node *member = node->fused && !node->has_outer_successors ? NULL : node;
    for (; member; member = node->fused ? cvy_next_fused(member) : NULL) {
        for (size_t i = 0; i < member->successor_count; i++) {
            cvy_node *next = &program->nodes.items[program->successors.items[member->first_successor + i]];
            const bool is_inner = next->head == node->head;
            next = is_inner ? next : &program->nodes.items[next->head];
            if (!(is_inner && node->fused) &&
                atomic_fetch_sub_explicit(&next->waiting, 1, memory_order_acq_rel) == 1) {
                ready(context, next);
            }
        }
    }
    return node->fused ? node->chain_length : 1;
}

static void make_ready(void *context, cvy_node *node);

static void complete_node(runner *self, cvy_node *node, uint64_t busy)
{
    node->cost = busy;
    self->busy += busy;
    self->done += release_successors(node, make_ready, self);
}

static void run_here(runner *self, cvy_node *node)
{
    uint64_t started = cvy_os_nanoseconds();
    fuse_or_split(&self->call, node, 1, make_ready, self);
    run_whole_node(&self->call, node);
    complete_node(self, node, cvy_os_nanoseconds() - started);
}

/* Runs the nodes that the runner kept, and subtracts them and `holds` from step.remaining. Returns true if
 * that ended the segment. */
static bool end_runner(runner *self, size_t holds)
{
    cvy_step *step = &self->schedule->step;
    while (self->kept) {
        cvy_node *node = self->kept;
        self->kept = node->next_ready;
        self->kept_cost -= CVY_MIN(self->kept_cost, node->cost);
        run_here(self, node);
    }
    cvy_call_end(&self->call);
    size_t done = self->done + holds;
    atomic_fetch_add_explicit(&step->busy, self->busy, memory_order_relaxed);
    return atomic_fetch_sub_explicit(&step->remaining, done, memory_order_acq_rel) == done;
}

/* True if one tile could be holding up work that the chain's members would share if it were split. */
static bool may_be_lopsided(const cvy_node *node)
{
    return node->fused && !node->is_sequence && node->cost > LOPSIDED_NANOSECONDS;
}

static void run_node_share(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    cvy_node *node = CVY_CONTAINER(task, cvy_node, task);
    cvy_call call;
    cvy_call_begin(&call, schedule_of(node), slot);
    end = CVY_MIN(end, node->pieces);
    const size_t step = may_be_lopsided(node) ? task->step : end - begin;
    const uint64_t started = cvy_os_nanoseconds();
    uint64_t now = started;
    for (size_t at = begin; at < end; at += step) {
        const uint64_t before = now;
        cvy_node_run(&call, node, at, CVY_MIN(at + step, end));
        now = cvy_os_nanoseconds();
        /* Of two threads that raise it at once, either may win. */
        if (now - before >
            CVY_MAX(LOPSIDED_NANOSECONDS, atomic_load_explicit(&node->longest, memory_order_relaxed))) {
            atomic_store_explicit(&node->longest, now - before, memory_order_relaxed);
        }
    }
    atomic_fetch_add_explicit(&node->busy, now - started, memory_order_relaxed);
    cvy_call_end(&call);
}

static void judge_balance(cvy_node *node, uint64_t busy)
{
    const uint64_t share = busy / (uint64_t)cvy_pool_workers(schedule_of(node)->context->executor.pool);
    const uint64_t longest = atomic_load_explicit(&node->longest, memory_order_relaxed);
    const bool is_lopsided = may_be_lopsided(node) && longest > share + share / 4 + LOPSIDED_NANOSECONDS;
    node->lopsided_updates = is_lopsided ? node->lopsided_updates + 1 : 0;
    if (node->lopsided_updates == MOST_LOPSIDED_UPDATES) {
        node->lopsided_updates--;
        node->split_updates = SPLIT_UPDATES;
    }
}

static void finish_node_task(cvy_task *task, cvy_slot *slot)
{
    cvy_node *node = CVY_CONTAINER(task, cvy_node, task);
    runner self;
    begin_runner(&self, schedule_of(node), slot);
    close_node(&self.call, node);
    const uint64_t busy = atomic_load_explicit(&node->busy, memory_order_relaxed);
    if (node->fused) {
        judge_balance(node, busy);
    }
    complete_node(&self, node, busy);
    if (end_runner(&self, 0)) {
        cvy_step_resume(self.schedule, slot);
    }
}

static void start_node(runner *self, cvy_node *node)
{
    cvy_executor *executor = &self->call.store->context.executor;
    fuse_or_split(&self->call, node, (size_t)cvy_pool_workers(executor->pool), make_ready, self);
    cvy_node_open(&self->call, node);
    atomic_store_explicit(&node->longest, 0, memory_order_relaxed);
    atomic_store_explicit(&node->busy, 0, memory_order_relaxed);
    /* Even with no pieces it goes through the pool, so that a long line of such nodes takes no stack. */
    node->task.run = run_node_share;
    node->task.finish = finish_node_task;
    node->task.count = CVY_MAX(node->pieces, 1);
    node->task.step = executor->chaotic ? 1 : cvy_claim_step(node->task.count, node->cost);
    cvy_task_start(self->call.slot, &node->task);
}

static bool is_cheap(const cvy_node *node)
{
    const cvy_system_record *system = node->system;
    if (!system || (!system->item.active && node->chain_length <= 1)) {
        return true;
    }
    /* The cost of a chain that was split is only its head's. */
    return node->cost < CVY_WORTH_SHARING && !node->segment->costs_stale && !system->pinned &&
           !cvy_node_is_split(node) && !system->item.schedule->context->executor.chaotic;
}

static void make_ready(void *context, cvy_node *node)
{
    runner *self = context;
    if (is_cheap(node) && self->kept_cost < CVY_WORTH_SHARING) {
        self->kept_cost += CVY_MIN(node->cost, CVY_WORTH_SHARING);
        node->next_ready = self->kept;
        self->kept = node;
    } else if (node->system && node->system->pinned && node->system->item.active) {
        atomic_store(&self->schedule->step.pinned, node);
        cvy_slot_notify(self->call.slot);
    } else {
        start_node(self, node);
    }
}

void cvy_segment_run_pinned(cvy_schedule *schedule, cvy_node *node, cvy_slot *slot)
{
    runner self;
    begin_runner(&self, schedule, slot);
    run_here(&self, node);
    if (end_runner(&self, 0)) {
        cvy_step_resume(schedule, slot);
    }
}

/* The sweep holds the segment open, so no share of it can end that. */
static void sweep_roots(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    cvy_schedule *schedule = CVY_CONTAINER(task, cvy_schedule, step.sweep);
    runner self;
    begin_runner(&self, schedule, slot);
    /* Read the clock once for all roots. If they take too long together, each is timed alone next frame. */
    cvy_node **roots = schedule->step.program->ready.items;
    uint64_t started = cvy_os_nanoseconds();
    for (size_t i = begin; i < end; i++) {
        if (i + PREFETCH_STAGES < end) {
            prefetch_ahead(roots[i + 1], roots[i + 2]);
        }
        fuse_or_split(&self.call, roots[i], 1, make_ready, &self);
        run_whole_node(&self.call, roots[i]);
        self.done += release_successors(roots[i], make_ready, &self);
    }
    uint64_t busy = cvy_os_nanoseconds() - started;
    uint64_t expected = CVY_WORTH_SHARING;
    for (size_t i = begin; i < end; i++) {
        expected += 2 * CVY_MIN(roots[i]->cost, CVY_WORTH_SHARING);
    }
    for (size_t i = begin; busy > expected && i < end; i++) {
        roots[i]->cost = CVY_UNKNOWN_COST;
    }
    self.busy += busy;
    end_runner(&self, 0);
}

static void finish_sweep(cvy_task *task, cvy_slot *slot)
{
    cvy_schedule *schedule = CVY_CONTAINER(task, cvy_schedule, step.sweep);
    if (atomic_fetch_sub_explicit(&schedule->step.remaining, 1, memory_order_acq_rel) == 1) {
        cvy_step_resume(schedule, slot);
    }
}

static void reset_waiting(const cvy_segment *segment)
{
    for (size_t i = 0; i < segment->head_count; i++) {
        cvy_node *head = segment->heads[i];
        if (head->outer_edges) {
            atomic_store_explicit(&head->waiting, head->outer_edges, memory_order_relaxed);
        }
    }
}

static bool launch_segment(cvy_schedule *schedule, cvy_segment *segment, cvy_slot *slot)
{
    cvy_step *step = &schedule->step;
    cvy_node **cheap_roots = segment->program->ready.items;
    size_t cheap_count = 0;
    uint64_t cheap_cost = 0;
    reset_waiting(segment);
    atomic_store_explicit(&step->busy, 0, memory_order_relaxed);
    atomic_store_explicit(&step->remaining, segment->node_count + (size_t)2, memory_order_relaxed);
    runner self;
    begin_runner(&self, schedule, slot);
    cvy_shuffle order = cvy_chaos_shuffle(&schedule->context->executor, segment->head_count);
    for (size_t i = 0; i < segment->head_count; i++) {
        cvy_node *node = segment->heads[schedule->context->executor.chaotic ? cvy_shuffled(&order, i) : i];
        if (!node->outer_edges && is_cheap(node)) {
            cheap_roots[cheap_count++] = node;
            cheap_cost += CVY_MIN(node->cost, CVY_WORTH_SHARING);
        } else if (!node->outer_edges) {
            make_ready(&self, node);
        }
    }
    if (cheap_count) {
        step->sweep.run = sweep_roots;
        step->sweep.finish = finish_sweep;
        step->sweep.count = cheap_count;
        step->sweep.step = cvy_claim_step(cheap_count, cheap_cost);
        cvy_task_start(slot, &step->sweep);
    }
    return end_runner(&self, cheap_count ? 1 : 2);
}

static void list_as_ready(void *context, cvy_node *node)
{
    cvy_program *program = node->segment->program;
    fuse_or_split(context, node, 1, list_as_ready, context);
    program->ready.items[program->ready.count++] = node;
}

/* For chaos mode: runs the nodes in a random order that the graph allows. */
static void run_in_random_order(cvy_call *call, const cvy_segment *segment)
{
    cvy_program *program = segment->program;
    reset_waiting(segment);
    for (size_t i = 0; i < segment->head_count; i++) {
        if (!segment->heads[i]->outer_edges) {
            list_as_ready(call, segment->heads[i]);
        }
    }
    while (program->ready.count) {
        cvy_node **drawn =
            &program->ready.items[cvy_chaos_draw(&call->store->context.executor, program->ready.count)];
        cvy_node *node = *drawn;
        *drawn = program->ready.items[--program->ready.count];
        run_whole_node(call, node);
        release_successors(node, list_as_ready, call);
    }
}

static void run_heads_in_order(cvy_call *call, const cvy_segment *segment)
{
    for (size_t i = 0; i < segment->head_count; i++) {
        if (i + PREFETCH_STAGES < segment->head_count) {
            prefetch_ahead(segment->heads[i + 1], segment->heads[i + 2]);
        }
        cvy_node_fuse(call, segment->heads[i], 1);
        for (cvy_node *node = segment->heads[i]; node; node = node->fused ? NULL : cvy_next_fused(node)) {
            run_whole_node(call, node);
        }
    }
}

static void run_on_this_thread(cvy_schedule *schedule, const cvy_segment *segment, cvy_slot *slot)
{
    cvy_call call;
    cvy_call_begin(&call, schedule, slot);
    if (CVY_UNLIKELY(schedule->context->executor.chaotic)) {
        run_in_random_order(&call, segment);
    } else if (CVY_UNLIKELY(schedule->context->executor.unfused)) {
        for (size_t i = 0; i < segment->node_count; i++) {
            cvy_node_fuse(&call, &nodes_of(segment)[i], 1);
            run_whole_node(&call, &nodes_of(segment)[i]);
        }
    } else {
        run_heads_in_order(&call, segment);
    }
    cvy_call_end(&call);
}

static void note_segment_cost(const cvy_schedule *schedule, cvy_segment *segment, uint64_t cost)
{
    /* The estimate falls slowly, so that an occasional expensive frame still gets the workers. */
    segment->cost =
        segment->cost == CVY_UNKNOWN_COST ? cost : CVY_MAX(cost, segment->cost - segment->cost / 4);
    segment->cost_entities = schedule->store->index.alive;
}

static bool is_small(const cvy_schedule *schedule, cvy_segment *segment)
{
    if (schedule->store->index.alive / 2 > segment->cost_entities) {
        segment->costs_stale = true;
        return false;
    }
    return segment->cost < CVY_WORTH_SHARING ||
           !cvy_pool_wake_pays(schedule->context->executor.pool, segment->cost);
}

/* True if the segment is one system that runs on one worker. Its parallel-fors wake workers for themselves.
 */
static bool is_indivisible(const cvy_segment *segment)
{
    return segment->node_count == 1 && nodes_of(segment)->in_order;
}

bool cvy_segment_run(cvy_schedule *schedule, cvy_segment *segment, cvy_slot *slot, cvy_holder holder)
{
    cvy_executor *executor = &schedule->context->executor;
    bool may_stay = holder == CVY_HELD_BY_DRIVER || (holder == CVY_HELD_BY_WORKER && !segment->has_pinned);
    bool alone = executor->unfused || cvy_pool_workers(executor->pool) == 1 ||
                 (executor->chaotic && !cvy_chaos_draw(executor, 4));
    schedule->step.segment = NULL;
    if (may_stay && alone && !schedule->step.is_started) {
        run_on_this_thread(schedule, segment, slot);
        return true;
    }
    if (may_stay && !executor->chaotic &&
        ((is_indivisible(segment) && !schedule->step.is_started) || is_small(schedule, segment))) {
        const uint64_t started = cvy_os_nanoseconds();
        run_on_this_thread(schedule, segment, slot);
        const uint64_t cost = cvy_os_nanoseconds() - started;
        /* Its nodes were not timed, so they may all have grown. */
        segment->costs_stale |= cost > 2 * (uint64_t)CVY_WORTH_SHARING;
        note_segment_cost(schedule, segment, cost);
        return true;
    }
    schedule->step.segment = segment;
    return launch_segment(schedule, segment, slot);
}

void cvy_segment_gather(cvy_schedule *schedule, cvy_segment *segment)
{
    cvy_step *step = &schedule->step;
    if (step->segment) {
        note_segment_cost(schedule, segment, atomic_load_explicit(&step->busy, memory_order_relaxed));
        segment->costs_stale = false;
        step->segment = NULL;
    }
    if (atomic_load_explicit(&step->has_output, memory_order_relaxed)) {
        atomic_store_explicit(&step->has_output, false, memory_order_relaxed);
        for (cvy_node *node = nodes_of(segment); node < nodes_of(segment) + segment->node_count; node++) {
            if (node->system) {
                cvy_recordings_append(&schedule->queue->waiting, &node->system->update.output);
            }
        }
    }
}
