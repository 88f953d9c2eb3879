/* What the melt needs beyond one world. A step runs these groups, with exchanges between them:
 *
 *   move     the atoms drift;
 *   leave    when the lists are to be rebuilt: an atom whose cell is another shard's migrates;
 *            (an exchange of migrants)
 *   border   an atom is mirrored to each shard that has its cell in a half shell;
 *            (an exchange of ghosts)
 *   forces   as in one world, and then the force on each ghost is posted to its owner;
 *            (an exchange of events)
 *   pushes   the owners add those forces;
 *
 * and then the simulation group, which kicks and measures. */
#include "melt/shards.h"

#include "melt/components.h"

typedef struct {
    cvy_entity atom;
    Force force;
} Push;
CVY_POSTABLE(Push, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Push, atom), CVY_FIELD(Push, force, CVY_I64)));

typedef struct {
    int64_t x, y, z;
} Triple;

/* How many blocks lie along each axis: three factors of the count, with the least surface between blocks. */
static Triple count_blocks(int64_t shards)
{
    Triple best = {1, 1, shards};
    for (int64_t x = 1; x * x * x <= shards; x++) {
        for (int64_t y = x; x * y * y <= shards; y++) {
            const int64_t z = shards / (x * y);
            if (x * y * z == shards && x + y + z < best.x + best.y + best.z) {
                best = (Triple){x, y, z};
            }
        }
    }
    return best;
}

static Triple coordinates(int64_t index, Triple size)
{
    return (Triple){index % size.x, index / size.x % size.y, index / size.x / size.y};
}

/* One of the 27 places around `middle`, in the order of their indexes, in a grid that wraps. */
static Triple around(Triple middle, int offset, Triple size)
{
    return (Triple){(middle.x + offset % 3 - 1 + size.x) % size.x,
                    (middle.y + offset / 3 % 3 - 1 + size.y) % size.y,
                    (middle.z + offset / 9 - 1 + size.z) % size.z};
}

static uint32_t index_of(Triple place, Triple size)
{
    return (uint32_t)((place.z * size.y + place.y) * size.x + place.x);
}

static size_t list_neighbours(uint32_t shard, uint32_t count, uint32_t *out, void *context)
{
    (void)context;
    const Triple blocks = count_blocks(count);
    for (int offset = 0; offset < 27; offset++) {
        out[offset] = index_of(around(coordinates(shard, blocks), offset, blocks), blocks);
    }
    return 27;
}

typedef struct {
    Triple cells, blocks;
    uint32_t own;
} Grid;

static Grid grid_of(const Box *box, const cvy_shard *shard)
{
    const int64_t across = box->cells_across;
    return (Grid){{across, across, across}, count_blocks(shard->count), shard->index};
}

static uint32_t owner_of(const Grid *grid, Triple cell)
{
    const Triple block = {cell.x * grid->blocks.x / grid->cells.x, cell.y * grid->blocks.y / grid->cells.y,
                          cell.z * grid->blocks.z / grid->cells.z};
    return index_of(block, grid->blocks);
}

static void emigrate(cvy_batch *batch)
{
    const Grid grid = grid_of(cvy_read_resource(batch, Box), cvy_read_resource(batch, cvy_shard));
    const Cell *cell = cvy_read(batch, Cell);
    for (size_t i = 0; i < batch->count; i++) {
        const uint32_t owner = owner_of(&grid, coordinates(cell[i].index, grid.cells));
        if (owner != grid.own) {
            cvy_migrate(batch, batch->entities[i], owner);
        }
    }
}

/* A batch is one cell, which is in the half shells of the 13 cells before it. */
static void mirror(cvy_batch *batch)
{
    const Grid grid = grid_of(cvy_read_resource(batch, Box), cvy_read_resource(batch, cvy_shard));
    const Triple cell = coordinates(cvy_read(batch, Cell)->index, grid.cells);
    uint32_t served[14] = {grid.own};
    size_t count = 1;
    for (int offset = 0; offset < 13; offset++) {
        const uint32_t owner = owner_of(&grid, around(cell, offset, grid.cells));
        bool is_new = true;
        for (size_t i = 0; i < count; i++) {
            is_new &= served[i] != owner;
        }
        for (size_t i = 0; is_new && i < batch->count; i++) {
            cvy_mirror_entity(batch, batch->entities[i], owner);
        }
        served[count] = owner;
        count += is_new;
    }
}

/* A ghost's force is this shard's own sum, and no copy of the owner's. */
static void equip(cvy_batch *batch)
{
    cvy_defer_add_all(batch->commands, batch->queries[0], Force);
}

static void push_back(cvy_batch *batch)
{
    Force *force = cvy_write(batch, Force);
    for (size_t i = 0; i < batch->count; i++) {
        if (force[i].x | force[i].y | force[i].z) {
            cvy_post(batch, Push, {batch->entities[i], force[i]});
        }
        force[i] = (Force){0};
    }
}

static void take_pushes(cvy_batch *batch)
{
    size_t count = 0;
    const Push *push = cvy_receive(batch, Push, &count);
    for (size_t i = 0; i < count; i++) {
        cvy_accumulate_many(batch, &push[i].atom, 1, Force, &push[i].force);
    }
}

/* The groups lie in the initialization group, where running one counts no frame. */
static cvy_group create_phase(cvy_world *world, const char *name)
{
    return cvy_group_create(world, &(cvy_group_desc){.name = name, .group = CVY_INITIALIZATION});
}

static void create(cvy_world *world, uint32_t shard, void *context)
{
    (void)shard, (void)context;
    const cvy_group move = create_phase(world, "move"), leave = create_phase(world, "leave");
    const cvy_group border = create_phase(world, "border"), forces = create_phase(world, "forces");
    melt_create_systems_in(world, &(Phases){.move = move, .locate = leave, .forces = forces});
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "emigrate",
                          .terms = CVY_TERMS(CVY_READ(Cell), CVY_READ_RESOURCE(Box),
                                             CVY_READ_RESOURCE(cvy_shard), CVY_SEND(cvy_migrate_request)),
                          .each = emigrate,
                          .group = leave,
                      });
    cvy_system_create(
        world, &(cvy_system_desc){
                   .name = "mirror",
                   .terms = CVY_TERMS(CVY_GROUP_BY(Cell, index), CVY_READ(Cell), CVY_READ_RESOURCE(Box),
                                      CVY_READ_RESOURCE(cvy_shard), CVY_SEND(cvy_mirror_request)),
                   .each = mirror,
                   .group = border,
               });
    const cvy_query new_ghosts = cvy_query_create(world, CVY_TERMS(CVY_WITH(cvy_ghost), CVY_WITHOUT(Force)));
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "equip",
                                 .queries = CVY_QUERIES(new_ghosts),
                                 .run = equip,
                                 .group = cvy_system_find(world, "cells"),
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "push back",
                                 .terms = CVY_TERMS(CVY_WITH(cvy_ghost), CVY_WRITE(Force), CVY_POST(Push)),
                                 .each = push_back,
                                 .group = forces,
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "take pushes",
                                 .terms = CVY_TERMS(CVY_RECEIVE(Push), CVY_ACCUMULATE(Force)),
                                 .run = take_pushes,
                                 .group = create_phase(world, "pushes"),
                             });
}

cvy_shards_desc melt_shards_desc(void)
{
    static const cvy_type *const mirrored[] = {CVY_TYPE(Position), CVY_TYPE(Cell)};
    static const cvy_type *const posted[] = {CVY_TYPE(Push)};
    static const cvy_types ghosts = {mirrored, 2}, events = {posted, 1};
    return (cvy_shards_desc){
        .create = create, .neighbours = list_neighbours, .ghosts = &ghosts, .events = &events};
}

static cvy_result find_forces(cvy_shards *shards, bool rebuilds)
{
    cvy_result result = rebuilds ? cvy_shards_run(shards, "leave", 0) : CVY_OK;
    result = result || !rebuilds ? result : cvy_shards_exchange(shards, CVY_MIGRANTS);
    result = result ? result : cvy_shards_run(shards, "border", 0);
    result = result ? result : cvy_shards_exchange(shards, CVY_GHOSTS);
    result = result ? result : cvy_shards_run(shards, "forces", 0);
    result = result ? result : cvy_shards_exchange(shards, CVY_EVENTS);
    return result ? result : cvy_shards_run(shards, "pushes", 0);
}

cvy_result melt_shards_step(cvy_shards *shards, uint64_t frame)
{
    cvy_result result = cvy_shards_run(shards, "move", MELT_TIME_STEP);
    result = result ? result : find_forces(shards, melt_rebuilds(frame));
    return result ? result : cvy_shards_run(shards, "simulation", MELT_TIME_STEP);
}

static void spawn(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)part;
    const Lattice *lattice = context;
    const Grid grid = grid_of(&lattice->box, cvy_get_resource(world, cvy_shard));
    if (grid.blocks.z > grid.cells.z) {
        if (shard == 0) {
            cvy_world_fail(world, "the box has too few cells across for this many shards: raise --entities");
        }
        return;
    }
    cvy_set_resource_from(world, Box, &lattice->box);
    for (size_t atom = 0; atom < lattice->atoms; atom++) {
        Position site = melt_lattice_site(lattice, atom);
        const Triple cell = coordinates(melt_locate(&site, &lattice->box).index, grid.cells);
        if (owner_of(&grid, cell) == shard && !melt_spawn_atom(world, lattice, atom)) {
            return;
        }
    }
}

static void measure_start(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)shard, (void)part, (void)context;
    cvy_group_step(world, cvy_system_find(world, "thermo"), 0);
}

cvy_result melt_shards_spawn(cvy_shards *shards, size_t atoms, uint64_t seed)
{
    Lattice lattice = melt_lattice(atoms, seed);
    cvy_result result = cvy_shards_each(shards, &(cvy_shards_each_desc){.each = spawn, .context = &lattice});
    result = result ? result : find_forces(shards, true);
    return result ? result : cvy_shards_each(shards, &(cvy_shards_each_desc){.each = measure_start});
}

static void sum_block(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)shard, (void)context;
    *(Sums *)part = melt_sums(world);
}

static void add_sums(void *total, const void *part, void *context)
{
    (void)context;
    const Sums a = *(Sums *)total, b = *(const Sums *)part;
    *(Sums *)total = (Sums){a.atoms + b.atoms, a.pair + b.pair, a.kinetic + b.kinetic};
}

Thermo melt_shards_thermo(cvy_shards *shards)
{
    Sums total = {0};
    cvy_shards_each(shards,
                    &(cvy_shards_each_desc){
                        .each = sum_block, .size = sizeof total, .combine = add_sums, .total = &total});
    return melt_thermo_of(total);
}
