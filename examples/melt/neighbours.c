/* Keeps track of which atoms are near each other:
 *
 *   plan    switches "locate", "sort" and "search" on for every twentieth step;
 *   locate  finds each atom's cell;
 *   sort    orders the atoms by cell, so that a batch can be one cell;
 *   survey  collects all positions by cell, a shard's ghosts included;
 *   search  lists each atom's neighbours. */
#include "melt/components.h"

#include <math.h>
#include <string.h>

#define REACH (MELT_CUTOFF + MELT_SKIN)

enum {
    HALF_SHELL_CELLS = 14
};

/* What a command has switched is saved with the world. These apply as soon as the system ends. */
static void plan(cvy_batch *batch)
{
    const bool rebuilds = melt_rebuilds(batch->frame);
    cvy_defer_system_enable(batch->commands, cvy_system_find(batch->world, "cells"), rebuilds);
    cvy_defer_system_enable(batch->commands, cvy_system_find(batch->world, "search"), rebuilds);
}

/* Brings a coordinate back into the box, and returns that of its cell. */
static int64_t wrap(double *place, const Box *box)
{
    *place -= box->side * floor(*place / box->side);
    const int64_t cell = (int64_t)(*place / box->side * (double)box->cells_across);
    return cell < box->cells_across ? cell : box->cells_across - 1;
}

Cell melt_locate(Position *position, const Box *box)
{
    const int64_t x = wrap(&position->x, box);
    const int64_t y = wrap(&position->y, box);
    const int64_t z = wrap(&position->z, box);
    return (Cell){(uint32_t)((z * box->cells_across + y) * box->cells_across + x)};
}

static void locate(cvy_batch *batch)
{
    const Box *box = cvy_read_resource(batch, Box);
    Position *position = cvy_write(batch, Position);
    Cell *cell = cvy_write(batch, Cell);
    for (size_t i = 0; i < batch->count; i++) {
        cell[i] = melt_locate(&position[i], box);
    }
}

static void sort(cvy_batch *batch)
{
    cvy_defer_query_sort(
        batch->commands,
        &(cvy_sort_desc){.query = batch->queries[0], .type = CVY_TYPE(Cell), .field = "index"});
}

static void survey(cvy_batch *batch)
{
    const Position *position = cvy_read(batch, Position);
    const Cell *cell = cvy_read(batch, Cell);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_collect_by_key(batch, Resident, cell[i].index, {batch->entities[i], position[i]});
    }
}

/* Brings a cell's coordinate back into the box, and returns how far its image lies from it. */
static double wrap_cell(int64_t *cell, const Box *box)
{
    const int64_t boxes = (*cell >= box->cells_across) - (*cell < 0);
    *cell -= boxes * box->cells_across;
    return (double)boxes * box->side;
}

bool melt_gather_half_shell(cvy_batch *batch, HalfShell *shell)
{
    const cvy_list *list = cvy_collected(batch, Resident);
    const Box *box = cvy_read_resource(batch, Box);
    const int64_t across = box->cells_across, cell = cvy_read(batch, Cell)->index;
    const int64_t own_x = cell % across, own_y = cell / across % across, own_z = cell / across / across;

    /* Of the 27 cells, in the order of their indexes, these are the middle one and those after it. */
    cvy_range ranges[HALF_SHELL_CELLS];
    Vector shifts[HALF_SHELL_CELLS];
    size_t count = 0;
    for (int i = 0; i < HALF_SHELL_CELLS; i++) {
        const int offset = 27 - HALF_SHELL_CELLS + i;
        int64_t x = own_x + offset % 3 - 1, y = own_y + offset / 3 % 3 - 1, z = own_z + offset / 9 - 1;
        shifts[i] = (Vector){wrap_cell(&x, box), wrap_cell(&y, box), wrap_cell(&z, box)};
        const uint64_t key = (uint64_t)((z * across + y) * across + x);
        ranges[i] = cvy_list_find(list, key, key);
        count += ranges[i].end - ranges[i].begin;
    }

    Resident *residents = cvy_scratch(batch, Resident, count);
    if (!residents) {
        return false;
    }
    Resident *to = residents;
    for (int i = 0; i < HALF_SHELL_CELLS; i++) {
        const size_t length = ranges[i].end - ranges[i].begin;
        memcpy(to, (const Resident *)list->items + ranges[i].begin, length * sizeof *to);
        if (squared_length(shifts[i]) > 0) {
            for (size_t j = 0; j < length; j++) {
                to[j].position = plus(to[j].position, shifts[i]);
            }
        }
        to += length;
    }
    /* A cell whose atoms lie in two chunks has two batches. */
    size_t first = 0;
    while (first < count && residents[first].atom != batch->entities[0]) {
        first++;
    }
    *shell = (HalfShell){count, first, residents};
    return first < count;
}

static void search(cvy_batch *batch)
{
    HalfShell shell;
    uint16_t *found =
        melt_gather_half_shell(batch, &shell) ? cvy_scratch(batch, uint16_t, shell.count) : NULL;
    if (!found) {
        return;
    }
    Neighbours *neighbours = cvy_write(batch, Neighbours);
    for (size_t i = 0; i < batch->count; i++) {
        const Position own = shell.residents[shell.first + i].position;
        size_t count = 0;
        /* Each candidate is written, and kept only by counting it: a branch would often be mispredicted. */
        for (size_t other = shell.first + i + 1; other < shell.count; other++) {
            found[count] = (uint16_t)other;
            count += squared_length(minus(shell.residents[other].position, own)) <= REACH * REACH;
        }
        neighbours[i].count = 0;
        cvy_buffer_append(batch, Neighbours, &neighbours[i], found, count);
    }
}

void melt_create_neighbour_systems(cvy_world *world, const Phases *phases)
{
    const cvy_group parent = phases->forces;
    cvy_system_create(
        world, &(cvy_system_desc){.name = "plan", .exclusive = plan, .group = phases->move, .first = true});
    /* The sort happens at the sync point that follows this group. */
    const cvy_group cells =
        cvy_group_create(world, &(cvy_group_desc){.name = "cells", .group = parent, .sync = true});
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "locate",
                          .terms = CVY_TERMS(CVY_WRITE(Position), CVY_WRITE(Cell), CVY_READ_RESOURCE(Box)),
                          .each = locate,
                          .group = phases->locate ? phases->locate : cells,
                      });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "sort",
                                 .queries = CVY_QUERIES(cvy_query_create(world, CVY_TERMS(CVY_WITH(Cell)))),
                                 .run = sort,
                                 .group = cells,
                             });
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "survey",
                          .terms = CVY_TERMS(CVY_READ(Position), CVY_READ(Cell),
                                             CVY_WITH(cvy_ghost, CVY_OPTIONAL), CVY_COLLECT_BY_KEY(Resident)),
                          .each = survey,
                          .group = parent,
                      });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "search",
                                 .terms = CVY_TERMS(HALF_SHELL_TERMS, CVY_WRITE(Neighbours)),
                                 .each = search,
                                 .group = parent,
                             });
}
