/* The cases that read the Position of entities all over the aged world, from the host and from a system:
 * Covey's sides, and the rows. */
#include "aged_world.h"
#include "living.h"
#include "peers/peers.h"

typedef cvy_entity Target;
CVY_COMPONENT(Target);

static void *create_get(const bench_load *load)
{
    return aged_world_create(load, (aged_world_desc){.common = 1});
}

static void get_each(void *state)
{
    aged_world *self = state;
    cvy_world *world = self->world;
    const cvy_entity *entities = self->base.handles;
    const size_t count = self->base.load.entities;
    uint64_t seen = 0;
    for (size_t slot = 0; slot < count; slot++)
        seen += aged_weigh(slot, aged_scalar(cvy_get(world, entities[slot], Position)->x));
    self->base.tally += seen;
}

/* Adds to the tally unguarded, which holds only at one worker. */
static void look_up_targets(cvy_batch *batch)
{
    const Target *targets = cvy_read(batch, Target);
    uint64_t seen = 0;
    for (size_t i = 0; i < batch->count; i++)
        seen += aged_scalar(cvy_lookup(batch, targets[i], Position)->x);
    ((aged *)batch->context)->tally += seen;
}

static void look_up_targets_at_once(cvy_batch *batch)
{
    const Position *positions[CVY_CHUNK_ROWS];
    cvy_lookup_many(batch, cvy_read(batch, Target), batch->count, Position, positions);
    uint64_t seen = 0;
    for (size_t i = 0; i < batch->count; i++)
        seen += aged_scalar(positions[i]->x);
    ((aged *)batch->context)->tally += seen;
}

/* Targets may repeat. If they were a permutation, finding the wrong entities could give the right sum. The
 * load's variant is 1 for the bulk lookup. */
static void *create_lookup(const bench_load *load)
{
    aged_world *self = aged_world_create(
        load, (aged_world_desc){.common = 1, .extras = {CVY_TYPE(Target)}, .no_systems = true});
    aged *base = &self->base;
    for (size_t slot = 0; slot < load->entities; slot++) {
        const Target target = base->handles[draw_below(&base->stream, load->entities)];
        cvy_set_from(self->world, base->handles[slot], Target, &target);
    }
    cvy_system_create(self->world,
                      &(cvy_system_desc){.each = load->variant ? look_up_targets_at_once : look_up_targets,
                                         .terms = CVY_TERMS(CVY_READ(Target), CVY_LOOKUP(Position)),
                                         .context = base});
    return self;
}

static uint64_t checksum(void *state)
{
    return aged_checksum(state, AGED_DESCRIBED);
}

static const bench_side covey_get = AGED_SIDE(create_get, NULL, get_each, checksum);
static const bench_side covey_lookup = AGED_SIDE(create_lookup, NULL, aged_world_step, checksum);

void bench_list_random_reads(bench_suite *suite)
{
    bench_row row = {.name = "get", .load = {.entities = 200000}, .ours = &covey_get};
    row.note = "\"EnTT\" keeps references to its storages, in this and every other case.";
    bench_add_at(suite, row, 1, ENTT(get), 1.1);
    row.name = "lookup";
    row.ours = &covey_lookup;
    bench_add_at(suite, row, 1, ENTT(lookup), 1.1);
    row.name = "lookup-many";
    row.load.variant = 1;
    row.note = "the same lookups, made by one `cvy_lookup_many` for each batch.";
    bench_add_at(suite, row, 1, ENTT(lookup), 0);
}
