/* The cases that work out each node's global transform from its parent's: Covey's sides, and the rows. */
#include "forest.h"
#include "living.h"
#include "peers/peers.h"

#include <covey/covey.h>

typedef transform Local, Global;
typedef forest_mesh Mesh;
typedef forest_light Light;
CVY_COMPONENT(Local);
CVY_COMPONENT(Global);
CVY_COMPONENT(Mesh);
CVY_COMPONENT(Light);

typedef struct forest_world {
    forest base;
    cvy_world *world;
} forest_world;

static cvy_world *world_of(forest *base)
{
    return ((forest_world *)base)->world;
}

static uint64_t spawn(forest *base, unsigned archetype, const transform *local, uint64_t parent)
{
    cvy_value values[4] = {CVY_COPY(Local, local), CVY_ZERO(Global)};
    size_t count = 2;
    if (archetype & 1)
        values[count++] = CVY_ZERO(Mesh);
    if (archetype & 2)
        values[count++] = CVY_ZERO(Light);
    const cvy_entity node = cvy_spawn_values(world_of(base), values, count);
    if (parent)
        cvy_set_parent(world_of(base), node, parent);
    return node;
}

static void set_parent(forest *base, uint64_t child, uint64_t parent)
{
    cvy_set_parent(world_of(base), child, parent);
}

static void set_local(forest *base, uint64_t node, const transform *local)
{
    cvy_set_from(world_of(base), node, Local, local);
}

static const transform *get_global(forest *base, uint64_t node)
{
    return cvy_get(world_of(base), node, Global);
}

static forest_world *create(const bench_load *load, const cvy_system_desc *system)
{
    static const forest_store store = {spawn, set_parent, set_local, get_global};
    forest_world *self = bench_array(1, sizeof *self);
    self->world =
        cvy_world_create(&(cvy_world_desc){.workers = load->workers, .on_error = bench_end_on_error});
    cvy_system_create(self->world, system);
    forest_plant(&self->base, load, &store);
    cvy_world_step(self->world, BENCH_DT);
    return self;
}

static void destroy(void *state)
{
    cvy_world_destroy(world_of(state));
    forest_release(state);
    bench_release(state);
}

/* `transforms` and `transforms-still` keep to the API of release 1.0. */

static void propagate(cvy_batch *batch)
{
    Global *global = cvy_write(batch, Global);
    const Local *local = cvy_read(batch, Local);
    for (size_t i = 0; i < batch->count; i++) {
        const Global *parent = cvy_read_parent(batch, i, Global);
        global[i] = parent ? compose(*parent, local[i]) : local[i];
    }
}

static void *create_plain(const bench_load *load)
{
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Global), CVY_READ(Local), CVY_PARENT(Global));
    return create(load, &(cvy_system_desc){.each = propagate, .terms = terms});
}

/* The system must also visit the descendants of a node whose Local has changed. */
static void *create_filtered(const bench_load *load)
{
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Global), CVY_READ(Local, CVY_CHANGED), CVY_PARENT(Global));
    return create(load, &(cvy_system_desc){.each = propagate, .terms = terms});
}

/* `transforms-best` takes row lists, as docs/entities.md advises. */

static void propagate_listed(cvy_batch *batch)
{
    Global *global = cvy_write(batch, Global);
    const Local *local = cvy_read(batch, Local);
    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        const Global *parent = cvy_read_parent(batch, i, Global);
        global[i] = parent ? compose(*parent, local[i]) : local[i];
    }
}

static void *create_best(const bench_load *load)
{
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Global, CVY_ROW_LIST), CVY_READ(Local), CVY_PARENT(Global));
    return create(load, &(cvy_system_desc){.each = propagate_listed, .terms = terms});
}

static void reshape_and_step(void *state)
{
    forest_reshape(state);
    cvy_world_step(world_of(state), BENCH_DT);
}

static void move_and_step(void *state)
{
    forest_move(state);
    cvy_world_step(world_of(state), BENCH_DT);
}

#define FOREST_SIDE(text, create_world, run_round)                                                           \
    {                                                                                                        \
        .name = (text), .create = (create_world), .run = (run_round), .checksum = forest_checksum,           \
        .destroy = destroy                                                                                   \
    }

static const bench_side covey_plain = FOREST_SIDE("Covey", create_plain, reshape_and_step);
static const bench_side covey_best = FOREST_SIDE("Covey", create_best, reshape_and_step);
static const bench_side covey_still = FOREST_SIDE("Covey", create_filtered, move_and_step);
static const bench_side unfiltered_still = FOREST_SIDE("no filter", create_plain, move_and_step);

void bench_list_transforms(bench_suite *suite)
{
    bench_row row = {.name = "transforms", .load = {.entities = 50000}, .ours = &covey_plain};
    row.note =
        "a forest spawned depth first over 4 archetypes, with a spawn and 10 re-parentings in each frame. "
        "flecs uses its `Parent` storage.";
    bench_add_at(suite, row, 1, FLECS(transforms), 1.5);

    row = (bench_row){.name = "transforms-best", .load = row.load, .ours = &covey_best};
    row.note = "the same forest, with the row lists that the manual advises.";
    bench_add_at(suite, row, 1, FLECS(transforms), 0.5);

    row = (bench_row){.name = "transforms-still", .load = {.entities = 500000}, .ours = &covey_still};
    row.note = "10 subtrees move in each frame, and the system has a change filter.";
    bench_add_at(suite, row, 1, &unfiltered_still, 0.15);
}
