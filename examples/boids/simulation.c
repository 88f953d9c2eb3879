/* The frame, and the systems that all plans share: building the grid, steering and moving. */
#include "systems.h"

enum {
    AHEAD = 16 /* how many boids early a place is prefetched */
};

static void shape_grid(cvy_batch *batch)
{
    *cvy_write_resource(batch, Grid) = grid_for(cvy_read_resource(batch, Rules));
}

/* The grid is filled in two passes over the boids: one finds their cells, and once those are sorted, the
 * other writes each boid in its place. */
typedef struct Filling {
    uint64_t *cells;
    uint32_t *places;
    Resident *residents;
} Filling;

static void find_cells(cvy_batch *batch)
{
    const Grid grid = *cvy_read_resource(batch, Grid);
    const Position *position = cvy_read(batch, Position);
    uint64_t *cells = ((const Filling *)batch->context)->cells + batch->first;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        cells[i] = grid_cell(grid, position[i]);
    }
}

static void house_boids(cvy_batch *batch)
{
    const Filling filling = *(const Filling *)batch->context;
    const uint32_t *places = filling.places + batch->first;
    const Position *position = cvy_read(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    const bool fused = !plan_has_buffer((Plan)cvy_read_resource(batch, Flock)->plan);
    for (size_t i = 0, first = batch->first, count = batch->count; i < count; i++) {
        __builtin_prefetch(&filling.residents[places[i + AHEAD < count ? i + AHEAD : i]], 1);
        filling.residents[places[i]] =
            (Resident){position[i], velocity[i], fused ? first + i : batch->entities[i]};
    }
}

static void fill_grid(cvy_batch *batch)
{
    const cvy_query boids = batch->queries[0];
    const size_t count = cvy_query_count(batch->world, boids);
    Filling filling = {.cells = cvy_scratch(batch, uint64_t, count),
                       .places = cvy_scratch(batch, uint32_t, count)};
    if (!filling.cells || !filling.places ||
        cvy_parallel_for(batch, &(cvy_parallel_for_desc){
                                    .each = find_cells, .query = boids, .context = &filling}) != CVY_OK) {
        return;
    }
    filling.residents = cvy_collect_in_place(batch, Resident, filling.cells, count, filling.places);
    if (filling.residents) {
        cvy_parallel_for(batch,
                         &(cvy_parallel_for_desc){.each = house_boids, .query = boids, .context = &filling});
    }
}

static void align(cvy_batch *batch)
{
    const Rules *rules = cvy_read_resource(batch, Rules);
    const Neighbours *neighbours = cvy_read(batch, Neighbours);
    const Velocity *velocity = cvy_read(batch, Velocity);
    Acceleration *acceleration = cvy_write(batch, Acceleration);
    for (size_t i = 0; i < batch->count; i++) {
        Vector sum = {0};
        for (size_t j = 0; j < neighbours[i].count; j++) {
            sum = plus(sum, *cvy_lookup(batch, cvy_items(&neighbours[i])[j], Velocity));
        }
        acceleration[i] =
            plus(acceleration[i], alignment_force(rules, sum, (float)neighbours[i].count, velocity[i]));
    }
}

/* Accelerates each boid along the mean of the offsets to its neighbours, or of their directions. */
static inline void steer_by_offsets(cvy_batch *batch, float weight, bool directions)
{
    const Neighbours *neighbours = cvy_read(batch, Neighbours);
    const Position *position = cvy_read(batch, Position);
    Acceleration *acceleration = cvy_write(batch, Acceleration);
    for (size_t i = 0; i < batch->count; i++) {
        Vector sum = {0};
        for (size_t j = 0; j < neighbours[i].count; j++) {
            Vector offset = minus(*cvy_lookup(batch, cvy_items(&neighbours[i])[j], Position), position[i]);
            sum = plus(sum, directions ? unit(offset) : offset);
        }
        acceleration[i] = plus(acceleration[i], weighted_mean(sum, (float)neighbours[i].count, weight));
    }
}

static void cohere(cvy_batch *batch)
{
    steer_by_offsets(batch, cvy_read_resource(batch, Rules)->cohesion, false);
}

static void separate(cvy_batch *batch)
{
    steer_by_offsets(batch, -cvy_read_resource(batch, Rules)->separation, true);
}

static void avoid_walls(cvy_batch *batch)
{
    apply_walls(*cvy_read_resource(batch, Rules), batch->count, cvy_read(batch, Position),
                cvy_write(batch, Acceleration));
}

static void advance(cvy_batch *batch)
{
    apply_motion(*cvy_read_resource(batch, Rules), batch->dt, batch->count, cvy_write(batch, Position),
                 cvy_write(batch, Velocity), cvy_write(batch, Acceleration));
}

#define STEER_BY(T)                                                                                          \
    CVY_TERMS(CVY_READ(Neighbours), CVY_READ(T), CVY_LOOKUP(T), CVY_WRITE(Acceleration),                     \
              CVY_READ_RESOURCE(Rules))

Boids boids_create_systems(cvy_world *world)
{
    create_manager_systems(world);
    cvy_group grid = cvy_group_create(world, &(cvy_group_desc){.name = "build grid"});
    create_plan_systems(world);
    cvy_group steer = cvy_group_create(world, &(cvy_group_desc){.name = "steer"});
    cvy_group move = cvy_group_create(world, &(cvy_group_desc){.name = "move"});

    cvy_query flying =
        cvy_query_create(world, CVY_TERMS(CVY_READ(Position), CVY_READ(Velocity), CVY_WITH(Acceleration)));
    const cvy_system_desc systems[] = {
        {.name = "shape grid",
         .group = grid,
         .terms = CVY_TERMS(CVY_READ_RESOURCE(Rules), CVY_WRITE_RESOURCE(Grid)),
         .run = shape_grid},
        {.name = "fill grid",
         .group = grid,
         .terms = CVY_TERMS(CVY_READ_RESOURCE(Grid), CVY_READ_RESOURCE(Flock), CVY_COLLECT_BY_KEY(Resident)),
         .queries = CVY_QUERIES(flying),
         .run = fill_grid},
        {.name = "align", .group = steer, .terms = STEER_BY(Velocity), .each = align},
        {.name = "cohere", .group = steer, .terms = STEER_BY(Position), .each = cohere},
        {.name = "separate", .group = steer, .terms = STEER_BY(Position), .each = separate},
        {.name = "avoid walls",
         .group = steer,
         .last = true,
         .terms = CVY_TERMS(CVY_READ(Position), CVY_WRITE(Acceleration), CVY_READ_RESOURCE(Rules)),
         .each = avoid_walls},
        {.name = "advance",
         .group = move,
         .terms = CVY_TERMS(CVY_WRITE(Position), CVY_WRITE(Velocity), CVY_WRITE(Acceleration),
                            CVY_READ_RESOURCE(Rules)),
         .each = advance},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        cvy_system_create(world, &systems[i]);
    }

    Boids boids = {.world = world};
    boids.all = cvy_query_create(world, CVY_TERMS(CVY_READ(Position), CVY_READ(Velocity)));
    boids.outcomes = cvy_query_create(world, CVY_TERMS(CVY_READ(Outcome)));
    return boids;
}
