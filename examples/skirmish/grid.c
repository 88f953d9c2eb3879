/* The grid is a list of sightings, sorted by faction, row and column, and collected afresh in each frame. */
#include "grid.h"

#include "simulation.h"

#define CELL_SIDE 4.0f

static Grid empty_grid(const Battle *battle)
{
    return (Grid){NULL, 1 + (uint32_t)(battle->size.x / CELL_SIDE),
                  1 + (uint32_t)(battle->size.y / CELL_SIDE)};
}

/* The row or column of a coordinate. Whoever strays off the field counts as on its edge. */
static uint32_t cell_of(float coordinate, uint32_t cells)
{
    const float cell = coordinate > 0 ? coordinate / CELL_SIDE : 0;
    return cell < (float)cells ? (uint32_t)cell : cells - 1;
}

static uint64_t key_of(const Grid *grid, uint32_t faction, uint32_t row, uint32_t column)
{
    return ((uint64_t)faction * grid->rows + row) * grid->columns + column;
}

static void survey(cvy_batch *batch)
{
    const Position *position = cvy_read(batch, Position);
    const Faction *faction = cvy_read(batch, Faction);
    const Body *body = cvy_read(batch, Body);
    const Grid grid = empty_grid(cvy_read_resource(batch, Battle));

    for (size_t i = 0; i < batch->count; i++) {
        const uint64_t key = key_of(&grid, faction[i].number, cell_of(position[i].y, grid.rows),
                                    cell_of(position[i].x, grid.columns));
        cvy_collect_by_key(batch, Sighting, key, {batch->entities[i], position[i], body[i].radius});
    }
}

void grid_create_systems(cvy_world *world)
{
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "survey",
                                 .each = survey,
                                 .terms = CVY_TERMS(CVY_READ(Position), CVY_READ(Faction), CVY_READ(Body),
                                                    CVY_READ_RESOURCE(Battle), CVY_COLLECT_BY_KEY(Sighting)),
                             });
}

Grid grid_read(cvy_batch *batch)
{
    Grid grid = empty_grid(cvy_read_resource(batch, Battle));
    grid.sightings = cvy_collected(batch, Sighting);
    return grid;
}

Search grid_search(const Grid *grid, uint32_t faction, Vector centre, float range)
{
    return (Search){
        .grid = grid,
        .faction = faction,
        .centre = centre,
        .range = range,
        .left = cell_of(centre.x - range, grid->columns),
        .right = cell_of(centre.x + range, grid->columns),
        .next_row = cell_of(centre.y - range, grid->rows),
        .last_row = cell_of(centre.y + range, grid->rows),
    };
}

const Sighting *grid_next(Search *search)
{
    const Grid *grid = search->grid;
    const Sighting *sightings = grid->sightings->items;
    for (;;) {
        while (search->in_row.begin < search->in_row.end) {
            const Sighting *sighting = &sightings[search->in_row.begin++];
            if (within(sighting->position, search->centre, search->range)) {
                return sighting;
            }
        }
        if (search->next_row > search->last_row) {
            return NULL;
        }
        const uint64_t row_start = key_of(grid, search->faction, search->next_row++, 0);
        search->in_row = cvy_list_find(grid->sightings, row_start + search->left, row_start + search->right);
    }
}

cvy_entity grid_nearest(const Grid *grid, uint32_t faction, Vector centre, float range)
{
    cvy_entity nearest = 0;
    Search search = grid_search(grid, faction, centre, range);
    for (const Sighting *found; (found = grid_next(&search));) {
        nearest = found->unit;
        search.range = length(minus(found->position, centre));
    }
    return nearest;
}
