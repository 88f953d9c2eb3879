/* The cases in which a parallel system records commands for random entities of the aged world: Covey's sides,
 * the same changes as direct calls, and the rows. A round is a whole step, so it covers recording and
 * merging. */
#include "aged_world.h"
#include "changes.h"
#include "living.h"
#include "peers/peers.h"

typedef struct Label {
    uint32_t *words;
} Label;

static void free_label(void *value, void *context)
{
    (void)context;
    free(((Label *)value)->words);
}

CVY_COMPONENT(Label, .destroy = free_label);
CVY_BUFFER(Inbox, uint32_t, 4);
CVY_TAG(Alert);

/* In `defer-mixed`, the change at index i is of kind i % KINDS. */
enum kind {
    SET,
    APPEND,
    SET_HOOKED,
    SET_PARENT, /* its value is the parent */
    FLIP,       /* its value says whether the tag is added or removed */
    KINDS
};

typedef struct commander {
    aged_world live;
    cvy_batch_fn record;
    change *changes;
    bool *alert; /* whether each slot has the tag, once the changes have been made */
} commander;

static void record_all(cvy_batch *batch)
{
    const commander *self = batch->context;
    cvy_parallel_for(batch,
                     &(cvy_parallel_for_desc){.each = self->record, .count = self->live.base.load.entities});
}

static commander *create(const bench_load *load, cvy_batch_fn record)
{
    commander *self = aged_world_create(load, (aged_world_desc){.size = sizeof *self,
                                                                .common = 1,
                                                                .extras = {CVY_TYPE(Inbox), CVY_TYPE(Label)},
                                                                .no_systems = true});
    self->record = record;
    self->changes = bench_array(load->entities, sizeof *self->changes);
    self->alert = bench_array(load->entities, sizeof *self->alert);
    cvy_system_create(self->live.world, &(cvy_system_desc){.run = record_all, .context = self});
    return self;
}

static const change *changes_of(const cvy_batch *batch)
{
    return ((const commander *)batch->context)->changes + batch->first;
}

static void record_appends(cvy_batch *batch)
{
    const change *changes = changes_of(batch);
    for (size_t i = 0; i < batch->count; i++)
        cvy_defer_append(batch->commands, changes[i].handle, Inbox, &(uint32_t){(uint32_t)changes[i].value},
                         1);
}

static void *create_append(const bench_load *load)
{
    return create(load, record_appends);
}

static void record_labels(cvy_batch *batch)
{
    const change *changes = changes_of(batch);
    for (size_t i = 0; i < batch->count; i++)
        cvy_defer_set(batch->commands, changes[i].handle, Label, {make_label((uint32_t)changes[i].value)});
}

static void *create_hook(const bench_load *load)
{
    return create(load, record_labels);
}

static void record_mixed(cvy_batch *batch)
{
    const change *changes = changes_of(batch);
    cvy_commands *commands = batch->commands;
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity entity = changes[i].handle;
        const uint32_t value = (uint32_t)changes[i].value;
        switch ((batch->first + i) % KINDS) {
        case SET:
            cvy_defer_set(commands, entity, Position, {.x = value});
            break;
        case APPEND:
            cvy_defer_append(commands, entity, Inbox, &value, 1);
            break;
        case SET_HOOKED:
            cvy_defer_set(commands, entity, Label, {make_label(value)});
            break;
        case SET_PARENT:
            cvy_defer_set_parent(commands, entity, changes[i].value);
            break;
        default:
            if (value)
                cvy_defer_add(commands, entity, Alert);
            else
                cvy_defer_remove(commands, entity, Alert);
        }
    }
}

static void make_mixed_directly(void *state)
{
    const commander *self = state;
    cvy_world *world = self->live.world;
    for (size_t i = 0; i < self->live.base.load.entities; i++) {
        const cvy_entity entity = self->changes[i].handle;
        const uint32_t value = (uint32_t)self->changes[i].value;
        switch (i % KINDS) {
        case SET:
            cvy_set(world, entity, Position, {.x = value});
            break;
        case APPEND:
            cvy_append(world, entity, Inbox, &value, 1);
            break;
        case SET_HOOKED:
            cvy_set(world, entity, Label, {make_label(value)});
            break;
        case SET_PARENT:
            cvy_set_parent(world, entity, self->changes[i].value);
            break;
        default:
            if (value)
                cvy_add(world, entity, Alert);
            else
                cvy_remove(world, entity, Alert);
        }
    }
}

/* The first tenth of the slots are parents and the rest are children, so that there is no cycle. */
static size_t parent_count(const aged *base)
{
    return base->load.entities / 10;
}

static cvy_entity draw_parent(aged *base)
{
    return base->handles[draw_below(&base->stream, parent_count(base))];
}

/* Every child has a parent and half of the entities have the tag, as they would after many rounds. */
static void *create_mixed(const bench_load *load)
{
    commander *self = create(load, record_mixed);
    aged *base = &self->live.base;
    for (size_t slot = 0; slot < load->entities; slot++) {
        if (slot >= parent_count(base))
            cvy_set_parent(self->live.world, base->handles[slot], draw_parent(base));
        self->alert[slot] = slot % 2;
        if (self->alert[slot])
            cvy_add(self->live.world, base->handles[slot], Alert);
    }
    return self;
}

/* Tallies what the last round left in the buffers and labels, and empties the buffers. */
static void collect(commander *self)
{
    aged *base = &self->live.base;
    for (size_t slot = 0; slot < base->load.entities; slot++) {
        const uint32_t *label = cvy_get(self->live.world, base->handles[slot], Label)->words;
        Inbox *inbox = cvy_modify(self->live.world, base->handles[slot], Inbox);
        base->tally += sum_owned(slot, cvy_items(inbox), inbox->count, label);
        inbox->count = 0;
    }
}

static void draw_uniform(void *state)
{
    commander *self = state;
    collect(self);
    for (size_t i = 0; i < self->live.base.load.entities; i++)
        self->changes[i] = draw_change(&self->live.base);
}

static void draw_mixed(void *state)
{
    commander *self = state;
    aged *base = &self->live.base;
    const size_t count = base->load.entities, parents = parent_count(base);
    draw_uniform(self);
    for (size_t i = SET_PARENT; i < count; i += KINDS) {
        self->changes[i].handle = base->handles[parents + draw_below(&base->stream, count - parents)];
        self->changes[i].value = draw_parent(base);
    }
    for (size_t i = FLIP; i < count; i += KINDS) {
        const size_t slot = draw_below(&base->stream, count);
        self->alert[slot] = !self->alert[slot];
        self->changes[i] = (change){base->handles[slot], self->alert[slot]};
    }
}

static uint64_t sum_uniform(void *state)
{
    collect(state);
    return aged_checksum(state, AGED_DESCRIBED);
}

/* Both sides are worlds of Covey with the same ids, so their links can be compared. */
static uint64_t sum_mixed(void *state)
{
    commander *self = state;
    uint64_t sum = sum_uniform(self);
    for (size_t slot = 0; slot < self->live.base.load.entities; slot++) {
        const cvy_entity entity = self->live.base.handles[slot];
        const cvy_links links = cvy_get_links(self->live.world, entity);
        sum += aged_weigh(slot, bench_hash(&links, sizeof links) + cvy_has(self->live.world, entity, Alert));
    }
    return sum;
}

static void destroy(void *state)
{
    commander *self = state;
    bench_release(self->changes);
    bench_release(self->alert);
    aged_world_destroy(self);
}

#define COMMANDER_SIDE(text, create_world, draw, run_round, sum)                                             \
    {                                                                                                        \
        .name = (text), .create = (create_world), .prepare = (draw), .run = (run_round), .checksum = (sum),  \
        .destroy = destroy                                                                                   \
    }

static const bench_side covey_mixed =
    COMMANDER_SIDE("Covey", create_mixed, draw_mixed, aged_world_step, sum_mixed);
static const bench_side direct_mixed =
    COMMANDER_SIDE("direct calls", create_mixed, draw_mixed, make_mixed_directly, sum_mixed);
static const bench_side covey_append =
    COMMANDER_SIDE("Covey", create_append, draw_uniform, aged_world_step, sum_uniform);
static const bench_side covey_hook =
    COMMANDER_SIDE("Covey", create_hook, draw_uniform, aged_world_step, sum_uniform);

void bench_list_commands(bench_suite *suite)
{
    bench_row row = {.name = "defer-mixed", .load = {.entities = 100000}, .ours = &covey_mixed};
    row.note = "a set, an append, a hooked value, a re-parenting and a tag flip take turns.";
    bench_add_at(suite, row, 1, &direct_mixed, 1.3);
    bench_add_at(suite, row, BENCH_MANY, &direct_mixed, 0.9);

    row = (bench_row){.name = "defer-append", .load = row.load, .ours = &covey_append};
    row.note = "EnTT appends directly, on one thread, to a `std::vector` that keeps its capacity.";
    bench_add_at(suite, row, 1, ENTT(append), 2.0);
    bench_add_at(suite, row, BENCH_MANY, ENTT(append), 2.0);

    row = (bench_row){.name = "defer-hook", .load = row.load, .ours = &covey_hook};
    row.note =
        "each value owns a block from `malloc`. EnTT assigns a `std::unique_ptr` directly, on one thread.";
    bench_add_at(suite, row, 1, ENTT(hook), 2.0);
    bench_add_at(suite, row, BENCH_MANY, ENTT(hook), 2.0);
}
