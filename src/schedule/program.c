/* Flattens a group into a program, and builds each segment's graph. */
#include "schedule/program.h"

#include "schedule/chain.h"

/* A sender whose events no join publishes yet. */
typedef struct held_send {
    const cvy_touch *touch;
    uint32_t node;
    uint32_t next; /* of the same type: an index from one, or zero */
} held_send;

/* The senders of one type since its last receiver, in the open segment. */
typedef struct event_senders {
    size_t past_latest;   /* one past the latest one's node, or zero */
    uint32_t first, last; /* those that hold their events, as `next` */
} event_senders;

typedef struct builder {
    cvy_schedule *schedule;
    const cvy_allocator *allocator;
    cvy_program *program;
    cvy_conflicts conflicts;
    size_t segment_begin; /* the first node of the open segment */
    size_t edges_begin;   /* the first edge to the node that is being made */
    /* For each node, its latest edge out. */
    CVY_VECTOR(size_t) latest_edges;
    CVY_VECTOR(event_senders) senders; /* by component id */
    CVY_VECTOR(held_send) held_sends;
    bool failed;
} builder;

/* Adds an edge to the node that comes next. A sync point has already ordered those of earlier segments. */
static void add_edge(builder *self, cvy_edge edge)
{
    cvy_program *program = self->program;
    if (self->failed || edge.from == CVY_NO_NODE || edge.from < self->segment_begin) {
        return;
    }
    edge.to = (uint32_t)program->nodes.count;
    CVY_ASSERT(edge.from < edge.to);
    size_t *latest = &self->latest_edges.items[edge.from];
    if (*latest >= self->edges_begin && *latest < program->edges.count) {
        cvy_edge *known = &program->edges.items[*latest];
        *known = known->own_rows && !edge.own_rows ? edge : *known;
        return;
    }
    *latest = program->edges.count;
    self->failed = !CVY_PUSH(self->allocator, &program->edges, edge);
}

static bool add_conflict(void *context, uint32_t from, const cvy_touch *cause, bool own_rows)
{
    builder *self = context;
    add_edge(
        self,
        (cvy_edge){.from = from, .component = cause->component, .space = cause->space, .own_rows = own_rows});
    return !self->failed;
}

static void add_constraint(builder *self, uint32_t from)
{
    add_edge(self, (cvy_edge){.from = from, .space = CVY_SPACE_CONSTRAINT});
}

/* Adds a node with the edges added since the last node, and returns its index. A join of fewer than two edges
 * is left out unless it publishes: the result is then its one predecessor, or CVY_NO_NODE. */
static uint32_t add_node(builder *self, const cvy_item *item, const cvy_component *publishes)
{
    cvy_program *program = self->program;
    size_t edge_count = program->edges.count - self->edges_begin;
    if (cvy_is_group(item) && edge_count < 2 && !publishes) {
        uint32_t only = edge_count ? program->edges.items[--program->edges.count].from : CVY_NO_NODE;
        if (edge_count) {
            self->latest_edges.items[only] = SIZE_MAX;
        }
        return only;
    }
    uint32_t index = (uint32_t)program->nodes.count;
    cvy_node node = {
        .system = cvy_is_group(item) ? NULL : cvy_as_system(item),
        .item = item,
        .publishes = publishes,
        .head = index,
        .next_fused = CVY_NO_NODE,
        .first_edge = (uint32_t)self->edges_begin,
        .edge_count = (uint32_t)edge_count,
        .cost = CVY_UNKNOWN_COST,
    };
    self->failed = self->failed || !CVY_PUSH(self->allocator, &self->latest_edges, SIZE_MAX) ||
                   !CVY_PUSH(self->allocator, &program->nodes, node);
    if (self->failed) {
        return CVY_NO_NODE;
    }
    self->edges_begin = program->edges.count;
    return index;
}

/* Adds the join that publishes the held events of one type, if there are any. */
static void join_senders(builder *self, const cvy_component *component, const cvy_item *group)
{
    event_senders *senders = &self->senders.items[component->id];
    const cvy_touch *touch = NULL;
    for (uint32_t at = senders->first; at; at = self->held_sends.items[at - 1].next) {
        touch = self->held_sends.items[at - 1].touch;
        add_conflict(self, self->held_sends.items[at - 1].node, touch, false);
    }
    *senders = (event_senders){0};
    if (touch && !self->failed) {
        self->failed = !cvy_conflicts_add_touch(&self->conflicts, self->schedule->store, touch,
                                                (uint32_t)self->program->nodes.count, add_conflict, self);
        add_node(self, group, component);
    }
}

/* Publishes what the system receives, and notes what it sends. Returns true if it must hold its events. */
static bool order_events(builder *self, const cvy_system_record *system)
{
    const cvy_touch *touches = system->declared.touches.items;
    const size_t count = system->declared.touches.count;
    for (size_t i = 0; i < count; i++) {
        if (touches[i].space == CVY_SPACE_EVENTS && !touches[i].writes) {
            join_senders(self, touches[i].component, system->item.parent);
        }
    }
    bool holds = false;
    for (size_t i = 0; i < count; i++) {
        holds |= cvy_touch_sends(&touches[i]) &&
                 self->senders.items[touches[i].component->id].past_latest > self->segment_begin;
    }
    const uint32_t node = (uint32_t)self->program->nodes.count;
    for (size_t i = 0; i < count && !self->failed; i++) {
        if (!cvy_touch_sends(&touches[i])) {
            continue;
        }
        event_senders *senders = &self->senders.items[touches[i].component->id];
        senders->past_latest = node + (size_t)1;
        self->failed =
            holds && !CVY_PUSH(self->allocator, &self->held_sends, (held_send){&touches[i], node, 0});
        if (holds && !self->failed) {
            *(senders->last ? &self->held_sends.items[senders->last - 1].next : &senders->first) =
                (uint32_t)self->held_sends.count;
            senders->last = (uint32_t)self->held_sends.count;
        }
    }
    return holds;
}

/* Closes the open segment, and adds an instruction behind it. */
static void add_instruction(builder *self, cvy_instruction instruction)
{
    cvy_program *program = self->program;
    for (size_t i = 0; i < self->held_sends.count && !self->failed; i++) {
        const cvy_item *last = program->nodes.items[program->nodes.count - 1].item;
        join_senders(self, self->held_sends.items[i].touch->component,
                     cvy_is_group(last) ? last : last->parent);
    }
    self->held_sends.count = 0;
    if (!self->failed && program->nodes.count > self->segment_begin) {
        cvy_segment segment = {
            .schedule = self->schedule,
            .program = program,
            .first_node = (uint32_t)self->segment_begin,
            .node_count = (uint32_t)(program->nodes.count - self->segment_begin),
            .cost = CVY_UNKNOWN_COST,
        };
        self->failed =
            !CVY_PUSH(self->allocator, &program->instructions,
                      (cvy_instruction){.kind = CVY_DO_SEGMENT, .index = program->segments.count}) ||
            !CVY_PUSH(self->allocator, &program->segments, segment);
        self->segment_begin = program->nodes.count;
        cvy_conflicts_clear(&self->conflicts);
    }
    size_t count = program->instructions.count;
    bool repeats = instruction.kind == CVY_DO_SYNC && count &&
                   program->instructions.items[count - 1].kind == CVY_DO_SYNC;
    self->failed =
        self->failed || (!repeats && !CVY_PUSH(self->allocator, &program->instructions, instruction));
}

static void add_sync(builder *self)
{
    add_instruction(self, (cvy_instruction){.kind = CVY_DO_SYNC});
}

static uint32_t join_children(builder *self, cvy_group_record *group, uint32_t after, size_t begin,
                              size_t end)
{
    add_constraint(self, after);
    for (size_t i = begin; i < end; i++) {
        add_constraint(self, group->children.items[i]->exit_node);
    }
    return add_node(self, &group->item, NULL);
}

static void add_item(builder *self, cvy_item *item, uint32_t after, bool wants_exit);

/* Adds a group's children. Each tier (first, ordinary, last) waits for the whole of the tier before it. */
static uint32_t add_children(builder *self, cvy_group_record *group, uint32_t after, bool wants_exit)
{
    cvy_item **children = group->children.items;
    size_t count = group->children.count;
    size_t tier_begin = 0;
    for (size_t i = 0; i < count; i++) {
        if (children[i]->tier != children[tier_begin]->tier) {
            after = join_children(self, group, after, tier_begin, i);
            tier_begin = i;
        }
        add_item(self, children[i], after,
                 wants_exit || children[i]->successors.count ||
                     children[i]->tier != children[count - 1]->tier);
    }
    return wants_exit ? join_children(self, group, after, tier_begin, count) : CVY_NO_NODE;
}

static void add_group(builder *self, cvy_group_record *group, uint32_t after, bool wants_exit)
{
    cvy_program *program = self->program;
    size_t loop = 0;
    if (cvy_group_loops(group)) {
        add_instruction(self, (cvy_instruction){.kind = CVY_DO_FIXED_BEGIN, .item = &group->item});
        loop = program->instructions.count - 1;
    }
    group->item.exit_node = add_children(self, group, after, wants_exit);
    if (group->fixed_dt > 0 && !group->is_local) {
        add_sync(self);
    }
    if (cvy_group_loops(group)) {
        add_instruction(self,
                        (cvy_instruction){.kind = CVY_DO_FIXED_END, .index = loop, .item = &group->item});
        if (!self->failed) {
            program->instructions.items[loop].index = program->instructions.count - 1;
        }
    }
    if (group->sync) {
        add_sync(self);
    }
}

/* Adds an item that waits for the node `after`. With `wants_exit`, something will wait for the item, so its
 * exit_node must be a node that is done only when the whole item is, or CVY_NO_NODE if none is needed. */
static void add_item(builder *self, cvy_item *item, uint32_t after, bool wants_exit)
{
    item->exit_node = CVY_NO_NODE;
    if (item->kind == CVY_SYSTEM_EXCLUSIVE) {
        add_sync(self);
        add_instruction(self, (cvy_instruction){.kind = CVY_DO_EXCLUSIVE, .item = item});
        add_sync(self);
        return;
    }
    const bool holds_events = !cvy_is_group(item) && !self->failed && order_events(self, cvy_as_system(item));
    add_constraint(self, after);
    for (size_t i = 0; i < item->predecessors.count; i++) {
        add_constraint(self, item->predecessors.items[i]->exit_node);
    }
    if (cvy_is_group(item)) {
        add_group(self, cvy_as_group(item), add_node(self, item, NULL), wants_exit);
        return;
    }
    self->failed =
        self->failed ||
        !cvy_conflicts_add(&self->conflicts, self->schedule->store, cvy_as_system(item), !holds_events,
                           (uint32_t)self->program->nodes.count, add_conflict, self);
    item->exit_node = add_node(self, item, NULL);
    if (!self->failed) {
        self->program->nodes.items[item->exit_node].holds_events = holds_events;
    }
}

static bool survey_group(builder *self, const cvy_group_record *group)
{
    bool ok = true;
    for (size_t i = 0; i < group->children.count && ok; i++) {
        const cvy_item *child = group->children.items[i];
        ok = cvy_is_group(child)
                 ? survey_group(self, cvy_as_group(child))
                 : cvy_conflicts_survey(&self->conflicts, self->schedule->store, cvy_as_system(child));
    }
    return ok;
}

/* Start and stop hooks run before a segment. A local group's loop cuts a segment on one client only, so the
 * first part takes the hooks of the later ones. */
static void gather_hooks(const cvy_program *program)
{
    cvy_segment *first = NULL;
    for (size_t at = 0; at < program->instructions.count; at++) {
        const cvy_instruction *instruction = &program->instructions.items[at];
        if (instruction->kind == CVY_DO_FIXED_BEGIN && cvy_item_is_local(instruction->item)) {
            at = instruction->index;
            continue;
        }
        cvy_segment *segment =
            instruction->kind == CVY_DO_SEGMENT ? &program->segments.items[instruction->index] : NULL;
        first = first && segment ? first : segment;
        for (uint32_t i = 0; segment && i < segment->node_count; i++) {
            const cvy_system_record *system = program->nodes.items[segment->first_node + i].system;
            if (system && cvy_system_has_hooks(system)) {
                first->hooked_nodes = segment->first_node + i + 1 - first->first_node;
            }
        }
    }
}

/* Lists the successors of each node, and points nodes at their segments, now that no array will move. */
static bool link_program(builder *self)
{
    cvy_program *program = self->program;
    cvy_node *nodes = program->nodes.items;
    if (!CVY_RESERVE(self->allocator, &program->successors, program->edges.count) ||
        !CVY_RESERVE(self->allocator, &program->heads, program->nodes.count) ||
        !CVY_RESERVE(self->allocator, &program->ready, program->nodes.count)) {
        return false;
    }
    for (size_t i = 0; i < program->edges.count; i++) {
        nodes[program->edges.items[i].from].successor_count++;
    }
    for (size_t i = 0; i < program->nodes.count; i++) {
        nodes[i].first_successor = (uint32_t)program->successors.count;
        program->successors.count += nodes[i].successor_count;
        nodes[i].successor_count = 0;
    }
    for (size_t i = 0; i < program->edges.count; i++) {
        cvy_node *from = &nodes[program->edges.items[i].from];
        program->successors.items[from->first_successor + from->successor_count++] =
            program->edges.items[i].to;
    }
    for (size_t i = 0; i < program->segments.count; i++) {
        cvy_segment *segment = &program->segments.items[i];
        for (size_t at = segment->first_node; at < segment->first_node + (size_t)segment->node_count; at++) {
            nodes[at].segment = segment;
            const cvy_system_record *system = nodes[at].system;
            nodes[at].version_offset = CVY_VERSION_STEP * segment->system_count;
            segment->system_count += system != NULL;
            segment->has_pinned |= system && system->pinned;
        }
        if (!cvy_segment_fuse(segment)) {
            return false;
        }
    }
    gather_hooks(program);
    return true;
}

cvy_result cvy_program_prepare(cvy_schedule *schedule, cvy_group_record *group)
{
    if (CVY_LIKELY(group->program && group->program->revision == schedule->revision)) {
        return CVY_OK;
    }
    cvy_result result = cvy_schedule_sort(schedule);
    if (result) {
        return result;
    }
    cvy_chains_settle_versions(schedule);
    cvy_program_free(schedule->store, group->program);
    const cvy_allocator *allocator = &schedule->context->allocator;
    group->program = CVY_NEW(allocator, cvy_program);
    builder self = {.schedule = schedule, .allocator = allocator, .program = group->program};
    self.failed = !self.program || !survey_group(&self, group) ||
                  !CVY_EXTEND(allocator, &self.senders, schedule->store->types.count);
    if (!self.failed) {
        add_sync(&self);
        add_group(&self, group, CVY_NO_NODE, false);
        add_sync(&self);
    }
    cvy_conflicts_free(&self.conflicts, allocator);
    CVY_FREE(allocator, &self.latest_edges);
    CVY_FREE(allocator, &self.senders);
    CVY_FREE(allocator, &self.held_sends);
    if (self.failed || !group->program || !link_program(&self)) {
        return cvy_fail_memory(schedule->context, "building the schedule");
    }
    group->program->revision = schedule->revision;
    return CVY_OK;
}

void cvy_program_free(cvy_store *store, cvy_program *program)
{
    if (!program) {
        return;
    }
    for (size_t i = 0; i < program->nodes.count; i++) {
        cvy_chain_free(program->nodes.items[i].chain);
    }
    CVY_FREE(&store->context.allocator, &program->instructions);
    CVY_FREE(&store->context.allocator, &program->segments);
    CVY_FREE(&store->context.allocator, &program->nodes);
    CVY_FREE(&store->context.allocator, &program->edges);
    CVY_FREE(&store->context.allocator, &program->successors);
    CVY_FREE(&store->context.allocator, &program->heads);
    CVY_FREE(&store->context.allocator, &program->ready);
    CVY_DELETE(&store->context.allocator, cvy_program, program);
}
