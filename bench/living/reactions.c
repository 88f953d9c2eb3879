/* The case that shows what a reader of reactions adds to respawning by command: both sides, and the row. */
#include "aged_world.h"
#include "living.h"

enum {
    FRAMES = 100 /* a round, in each of which 1% of the entities are replaced */
};

/* Tells the next frame who is in a slot, once the sync point has put the real entity for the pending one. */
typedef struct Birth {
    cvy_entity entity;
    uint64_t slot;
} Birth;
CVY_COMPONENT(Birth, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Birth, entity), CVY_FIELD(Birth, slot, CVY_U64)));

typedef struct respawner {
    aged_world live;
    size_t mirrored; /* the entities that the reader knows */
    uint32_t sink;
    bool reads;
} respawner;

static void respawn_some(cvy_batch *batch)
{
    respawner *self = batch->context;
    aged *base = &self->live.base;
    size_t count = 0;
    const Birth *births = cvy_receive(batch, Birth, &count);
    for (size_t i = 0; i < count; i++)
        base->handles[births[i].slot] = births[i].entity;
    /* One slot from each hundred, so that none comes twice in a frame. */
    for (size_t first = 0; first < base->load.entities; first += FRAMES) {
        const size_t slot = first + draw_below(&base->stream, FRAMES);
        const uint8_t archetype = base->tickets[draw_below(&base->stream, AGED_TICKETS)];
        cvy_value list[AGED_MOST_VALUES];
        const size_t width = aged_world_values(
            &self->live, archetype, &base->first_values[draw_below(&base->stream, AGED_FIRST_VALUES)], list);
        base->slot_archetypes[slot] = archetype;
        cvy_defer_destroy(batch->commands, base->handles[slot]);
        cvy_send(batch, Birth, {cvy_defer_spawn_values(batch->commands, list, width), slot});
    }
}

static void read_reactions(cvy_batch *batch)
{
    respawner *self = batch->context;
    const cvy_reactions *told = cvy_read_reactions(batch, Position);
    const Position *last = told->last_values;
    for (size_t i = 0; i < told->removed_count; i++)
        self->sink += cvy_entity_index(told->removed[i]) + last[i].x;
    for (size_t i = 0; i < told->added_count; i++)
        self->sink += cvy_entity_index(told->added[i]);
    self->mirrored += told->added_count - told->removed_count;
}

static void *create_without(const bench_load *load)
{
    respawner *self =
        aged_world_create(load, (aged_world_desc){.size = sizeof *self, .common = 1, .no_systems = true});
    cvy_system_create(self->live.world,
                      &(cvy_system_desc){.run = respawn_some,
                                         .context = self,
                                         .terms = CVY_TERMS(CVY_SEND(Birth), CVY_RECEIVE(Birth))});
    return self;
}

static void *create_with(const bench_load *load)
{
    respawner *self = create_without(load);
    self->reads = true;
    cvy_system_create(self->live.world, &(cvy_system_desc){.run = read_reactions,
                                                           .context = self,
                                                           .local = true,
                                                           .terms = CVY_TERMS(CVY_REACT(Position))});
    return self;
}

static void run_frames(void *state)
{
    for (size_t frame = 0; frame < FRAMES; frame++)
        aged_world_step(state);
}

static uint64_t checksum(void *state)
{
    const respawner *self = state;
    bench_require(!self->reads || self->mirrored == self->live.base.load.entities, "following the entities");
    return cvy_world_hash(self->live.world);
}

void bench_list_reactions(bench_suite *suite)
{
    static const bench_side with = AGED_SIDE(create_with, NULL, run_frames, checksum);
    static const bench_side without = {"no reader", create_without, NULL,
                                       run_frames,  checksum,       .destroy = aged_world_destroy};
    bench_row row = {.name = "reactions", .load = {.entities = 10000}, .ours = &with};
    row.note =
        "in each step, 1% of the entities are destroyed and spawned by command. A local system reads who "
        "gained and lost a type that all of them have, with its last values.";
    bench_add_at(suite, row, 1, &without, 1.15);
}
