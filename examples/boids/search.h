/* The grid, and the inner loops that find who sees whom in it. They work on a plain array of residents that
 * is sorted by cell, and call nothing of Covey's. */
#ifndef BOIDS_SEARCH_H
#define BOIDS_SEARCH_H

#include "rules.h"

#include <covey/shared.h>

/* A boid, as the grid holds it. */
typedef struct Resident {
    Vector position, velocity;
    uint64_t boid; /* its entity; or its row, under a fused plan */
} Resident;

/* A cell's key counts along x, then y, then z, so three cells side by side are one run of residents. Keys
 * leave room for empty cells all round, which spares every search a test for the edge. */
typedef struct Grid {
    uint32_t side;   /* cells along an edge of the cube */
    uint32_t stride; /* the same with the empty ones: one before, and two behind for blocks that stick out */
    float cells_per_unit;
} Grid;

Grid grid_for(const Rules *rules);

static inline uint32_t grid_key(Grid grid, uint32_t x, uint32_t y, uint32_t z)
{
    return (z * grid.stride + y) * grid.stride + x;
}

/* From 1 to `side`: a boid outside the cube belongs to the nearest cell. */
static inline uint32_t grid_coordinate(Grid grid, float coordinate)
{
    float side = (float)grid.side;
    return 1 + (uint32_t)(int32_t)at_most(at_least(coordinate * grid.cells_per_unit + side / 2, 0), side - 1);
}

static inline uint32_t grid_cell(Grid grid, Vector position)
{
    return grid_key(grid, grid_coordinate(grid, position.x), grid_coordinate(grid, position.y),
                    grid_coordinate(grid, position.z));
}

enum {
    ROWS_AROUND = 9
};

/* The first key of one of the rows, each three cells long, that cover a cell and all around it. */
static inline uint64_t row_around(Grid grid, uint64_t cell, uint32_t row)
{
    return cell - grid_key(grid, 1, 1, 1) + grid_key(grid, 0, row % 3, row / 3);
}

enum {
    SEARCH_LANES = 32, /* candidates tested at once */
    SEARCH_CANDIDATES = 512,
    SEARCH_SIGHTINGS = 2048
};

/* Columns. Whole sets of lanes are read, so there is room past the last candidate. */
typedef struct Candidates {
    uint32_t index[SEARCH_CANDIDATES + 2 * SEARCH_LANES];
    float x[SEARCH_CANDIDATES + SEARCH_LANES];
    float y[SEARCH_CANDIDATES + SEARCH_LANES];
    float z[SEARCH_CANDIDATES + SEARCH_LANES];
} Candidates;

/* Its memory is fixed, and small enough for the stack: a crowd is gathered and delivered in instalments. */
typedef struct Search {
    const Resident *residents;
    Sight sight;
    /* Takes the sightings so far. Each seer's come in the order in which its candidates were given. */
    void (*deliver)(const struct Search *search);
    void *context;

    /* The resident seers[i] sees the resident seen[i]. */
    size_t sighting_count;
    uint32_t seers[SEARCH_SIGHTINGS], seen[SEARCH_SIGHTINGS];
    _Alignas(64) Candidates candidates;
} Search;

void search_begin(Search *search, const Resident *residents, const Rules *rules,
                  void (*deliver)(const Search *search), void *context);

/* Delivers the sightings that are left. */
void search_flush(Search *search);

/* Takes as many candidates from the front of the runs as fit, and returns how many. */
size_t search_gather(Search *search, cvy_range *runs, size_t run_count);

/* Tests residents against the gathered candidates [from, to). */
void search_gathered(Search *search, cvy_range seers, size_t from, size_t to);

/* Tests a cell's residents against the rows around it, which it uses up. */
void search_cell(Search *search, cvy_range seers, cvy_range rows[ROWS_AROUND]);

/* Tests residents against others where they are, with no gathering. */
void search_pair(Search *search, cvy_range seers, cvy_range others);

/* Sums for the residents from `first` on. */
typedef struct Companies {
    Company *items;
    size_t first;
} Companies;

/* A `deliver` whose context is Companies. */
void sum_companies(const Search *search);

/* Stores the steering of `count` residents in `forces`, by row. */
void store_forces(const Rules *rules, const Resident *residents, const Company *companies, size_t count,
                  Vector *forces);

#endif
