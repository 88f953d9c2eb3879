/* The eight ways to find neighbours: one system each, selected by the tag that the boids carry. Each gives a
 * boid its neighbours in the order of the grid's list. */
#include "systems.h"

#include <string.h>

enum {
    FRAMES_BETWEEN_SORTS = 32,
    PLACES_IN_A_BATCH = 128
};

CVY_TAG(DirectPlan);
CVY_TAG(EntityPlan);
CVY_TAG(CellPlan);
CVY_TAG(CellPairsPlan);
CVY_TAG(FusedPlan);
CVY_TAG(FusedPairsPlan);
CVY_TAG(MergedPlan);
CVY_TAG(SortedPlan);

const char *const plan_names[PLAN_COUNT + 1] = {"direct", "entity",      "cell",   "cell-pairs",
                                                "fused",  "fused-pairs", "merged", "sorted"};

static void forget_neighbours(cvy_batch *batch)
{
    Neighbours *neighbours = cvy_write(batch, Neighbours);
    for (size_t i = 0; i < batch->count; i++) {
        neighbours[i].count = 0;
    }
}

/* Parallel over boids. */

static void find_rows_around(const cvy_list *list, Grid grid, uint64_t cell,
                             cvy_range rows[restrict ROWS_AROUND])
{
#pragma GCC unroll 9
    for (uint32_t row = 0; row < ROWS_AROUND; row++) {
        uint64_t first = row_around(grid, cell, row);
        rows[row] = cvy_list_find(list, first, first + 2);
    }
}

static void search_by_boid(cvy_batch *batch, bool with_grid)
{
    const cvy_list *list = cvy_collected(batch, Resident);
    const Resident *residents = list->items;
    const Grid grid = *cvy_read_resource(batch, Grid);
    const Sight sight = sight_of(cvy_read_resource(batch, Rules));
    const Position *position = cvy_read(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    Neighbours *neighbours = cvy_write(batch, Neighbours);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_range runs[ROWS_AROUND] = {{0, list->count}};
        if (with_grid) {
            find_rows_around(list, grid, grid_cell(grid, position[i]), runs);
        }
        for (size_t run = 0; run < ROWS_AROUND; run++) {
            size_t end = runs[run].end;
            for (size_t at = runs[run].begin;
                 (at = next_seen(sight, position[i], velocity[i], residents, at, end)) < end; at++) {
                cvy_buffer_append(batch, Neighbours, &neighbours[i], &residents[at].boid, 1);
            }
        }
    }
}

static void find_direct(cvy_batch *batch)
{
    search_by_boid(batch, false);
}

static void find_by_entity(cvy_batch *batch)
{
    search_by_boid(batch, true);
}

/* Parallel over cells or blocks. A boid lives in one of them, so no two batches write to the same boid. */

/* Searches for the residents of one occupied cell, or of one block. */
typedef void (*Visit)(Search *search, const cvy_list *list, Grid grid, size_t index);

static cvy_range residents_of(const cvy_list *list, size_t occupied)
{
    return (cvy_range){list->starts[occupied], list->starts[occupied + 1]};
}

static void visit_cell(Search *search, const cvy_list *list, Grid grid, size_t occupied)
{
    cvy_range rows[ROWS_AROUND];
    find_rows_around(list, grid, list->keys[occupied], rows);
    search_cell(search, residents_of(list, occupied), rows);
}

static void visit_cell_pairs(Search *search, const cvy_list *list, Grid grid, size_t occupied)
{
    for (uint32_t row = 0; row < ROWS_AROUND; row++) {
        uint64_t first = row_around(grid, list->keys[occupied], row);
        for (uint64_t cell = first; cell <= first + 2; cell++) {
            search_pair(search, residents_of(list, occupied), cvy_list_find(list, cell, cell));
        }
    }
}

static uint32_t blocks_a_side(Grid grid)
{
    return (grid.side + 1) / 2;
}

static size_t within(size_t value, size_t begin, size_t end)
{
    return value < begin ? begin : value > end ? end : value;
}

/* The 4x4x4 cells around a block are gathered in four layers. The block's lower cells need the first three of
 * them, and its upper cells the last three. */
static void visit_block(Search *search, const cvy_list *list, Grid grid, size_t index)
{
    uint32_t side = blocks_a_side(grid);
    uint32_t block = (uint32_t)index;
    uint64_t corner = 2 * grid_key(grid, block % side, block / side % side, block / side / side);
    cvy_range rows[16];
    size_t layer_begins[5] = {0};
    for (uint32_t row = 0, total = 0; row < 16; row++) {
        uint64_t first = corner + grid_key(grid, 0, row % 4, row / 4);
        rows[row] = cvy_list_find(list, first, first + 3);
        total += (uint32_t)(rows[row].end - rows[row].begin);
        layer_begins[row / 4 + 1] = total;
    }
    for (size_t done = 0, end = 0; done < layer_begins[4]; done = end) {
        end = done + search_gather(search, rows, 16);
        for (uint32_t row = 0; row < 4; row++) {
            uint32_t layer = row / 2;
            uint64_t first = corner + grid_key(grid, 1, 1 + row % 2, 1 + layer);
            search_gathered(search, cvy_list_find(list, first, first + 1),
                            within(layer_begins[layer], done, end) - done,
                            within(layer_begins[layer + 3], done, end) - done);
        }
    }
}

typedef struct PlanSystem {
    const cvy_type *tag;
    cvy_batch_fn each_boid; /* or else: */
    Visit visit;
    bool fused;
} PlanSystem;

static const PlanSystem plan_systems[PLAN_COUNT] = {
    [PLAN_DIRECT] = {CVY_TYPE(DirectPlan), .each_boid = find_direct},
    [PLAN_ENTITY] = {CVY_TYPE(EntityPlan), .each_boid = find_by_entity},
    [PLAN_CELL] = {CVY_TYPE(CellPlan), .visit = visit_cell},
    [PLAN_CELL_PAIRS] = {CVY_TYPE(CellPairsPlan), .visit = visit_cell_pairs},
    [PLAN_FUSED] = {CVY_TYPE(FusedPlan), .visit = visit_cell, .fused = true},
    [PLAN_FUSED_PAIRS] = {CVY_TYPE(FusedPairsPlan), .visit = visit_cell_pairs, .fused = true},
    [PLAN_MERGED] = {CVY_TYPE(MergedPlan), .visit = visit_block},
    [PLAN_SORTED] = {CVY_TYPE(SortedPlan), .visit = visit_cell, .fused = true},
};

const cvy_type *plan_tag(Plan plan)
{
    return plan_systems[plan].tag;
}

bool plan_has_buffer(Plan plan)
{
    return !plan_systems[plan].fused;
}

static void visit_range(cvy_batch *batch, Visit visit, void (*deliver)(const Search *search), void *context)
{
    const cvy_list *list = cvy_collected(batch, Resident);
    const Grid grid = *cvy_read_resource(batch, Grid);
    Search search;
    search_begin(&search, list->items, cvy_read_resource(batch, Rules), deliver, context);
    for (size_t i = 0; i < batch->count; i++) {
        visit(&search, list, grid, batch->first + i);
    }
    search_flush(&search);
}

static void append_neighbours(const Search *search)
{
    cvy_batch *batch = search->context;
    for (size_t i = 0; i < search->sighting_count; i++) {
        Neighbours *neighbours =
            cvy_lookup_write(batch, search->residents[search->seers[i]].boid, Neighbours);
        cvy_buffer_append(batch, Neighbours, neighbours, &search->residents[search->seen[i]].boid, 1);
    }
}

static void fill_buffers(cvy_batch *batch)
{
    const PlanSystem *plan = batch->context;
    visit_range(batch, plan->visit, append_neighbours, batch);
}

static void find_by_place(cvy_batch *batch)
{
    const PlanSystem *plan = batch->context;
    size_t side = blocks_a_side(*cvy_read_resource(batch, Grid));
    size_t count =
        plan->visit == visit_block ? side * side * side : cvy_collected(batch, Resident)->key_count;
    cvy_parallel_for(
        batch, &(cvy_parallel_for_desc){.each = fill_buffers, .count = count, .grain = PLACES_IN_A_BATCH});
}

/* The fused plans leave their forces in an array by row, and then add that to the boids. It costs one cache
 * miss a boid, where a lookup by entity costs two. */

typedef struct Fusion {
    Visit visit;
    Vector *forces;
} Fusion;

static void sum_forces(cvy_batch *batch)
{
    const Fusion *fusion = batch->context;
    const cvy_list *list = cvy_collected(batch, Resident);
    size_t first = list->starts[batch->first];
    size_t count = list->starts[batch->first + batch->count] - first;
    Company *companies = cvy_scratch(batch, Company, count);
    if (companies) {
        memset(companies, 0, count * sizeof *companies);
        visit_range(batch, fusion->visit, sum_companies, &(Companies){companies, first});
        store_forces(cvy_read_resource(batch, Rules), (const Resident *)list->items + first, companies, count,
                     fusion->forces);
    }
}

static void add_forces(cvy_batch *batch)
{
    const Vector *forces = (const Vector *)batch->context + batch->first;
    Acceleration *acceleration = cvy_write(batch, Acceleration);
    for (size_t i = 0; i < batch->count; i++) {
        acceleration[i] = plus(acceleration[i], forces[i]);
    }
}

static void steer_at_once(cvy_batch *batch)
{
    const PlanSystem *plan = batch->context;
    const cvy_list *list = cvy_collected(batch, Resident);
    Fusion fusion = {plan->visit, cvy_scratch(batch, Vector, list->count)};
    if (fusion.forces && cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = sum_forces,
                                                                          .count = list->key_count,
                                                                          .grain = PLACES_IN_A_BATCH,
                                                                          .context = &fusion}) == CVY_OK) {
        cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = add_forces,
                                                         .query = batch->queries[0],
                                                         .context = fusion.forces});
    }
}

/* The plan `sorted` is `fused` on rows that are nearly in order of cell, which makes that miss a rare one. */

static uint64_t cell_of_position(const void *position, void *grid)
{
    return grid_cell(*(const Grid *)grid, *(const Position *)position);
}

static void sort_by_cell(cvy_batch *batch)
{
    if (batch->frame % FRAMES_BETWEEN_SORTS == 0) {
        Grid *grid = batch->state; /* which lasts until the sync point */
        *grid = *cvy_read_resource(batch, Grid);
        cvy_defer_query_sort(batch->commands, &(cvy_sort_desc){.query = batch->queries[0],
                                                               .type = CVY_TYPE(Position),
                                                               .key = cell_of_position,
                                                               .context = grid});
    }
}

#define READ_GRID CVY_READ_COLLECTED(Resident), CVY_READ_RESOURCE(Grid), CVY_READ_RESOURCE(Rules)

static void create_plan_system(cvy_world *world, cvy_group group, Plan index)
{
    const PlanSystem *plan = &plan_systems[index];
    const cvy_term tagged = {.type = plan->tag, .access = CVY_ACCESS_WITH};
    cvy_system_desc desc = {.name = plan_names[index], .group = group, .context = (void *)plan};
    if (plan->each_boid) {
        desc.terms =
            CVY_TERMS(tagged, CVY_READ(Position), CVY_READ(Velocity), CVY_WRITE(Neighbours), READ_GRID);
        desc.each = plan->each_boid;
        cvy_system_create(world, &desc);
        return;
    }
    cvy_query selected = cvy_query_create(world, CVY_TERMS(tagged));
    desc.needs = CVY_QUERIES(selected);
    if (!plan->fused) {
        desc.terms = CVY_TERMS(CVY_LOOKUP_WRITE(Neighbours), READ_GRID);
        desc.run = find_by_place;
        desc.scatter = true;
        cvy_system_create(world, &desc);
        return;
    }
    /* It matches what "fill grid" matches, so the two number the rows alike. */
    cvy_query boids =
        cvy_query_create(world, CVY_TERMS(CVY_WITH(Position), CVY_WITH(Velocity), CVY_WRITE(Acceleration)));
    desc.terms = CVY_TERMS(READ_GRID);
    desc.queries = CVY_QUERIES(boids);
    desc.run = steer_at_once;
    cvy_system_create(world, &desc);
}

void create_plan_systems(cvy_world *world)
{
    cvy_group group = cvy_group_create(world, &(cvy_group_desc){.name = "find neighbours"});
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "forget neighbours",
                                 .group = group,
                                 .terms = CVY_TERMS(CVY_WRITE(Neighbours)),
                                 .each = forget_neighbours,
                             });
    for (Plan plan = 0; plan < PLAN_COUNT; plan++) {
        create_plan_system(world, group, plan);
    }
    const cvy_query sorted = cvy_query_create(world, CVY_TERMS(CVY_WITH(SortedPlan)));
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "sort by cell",
                                 .group = group,
                                 .terms = CVY_TERMS(CVY_READ_RESOURCE(Grid)),
                                 .queries = CVY_QUERIES(sorted),
                                 .needs = CVY_QUERIES(sorted),
                                 .state_size = sizeof(Grid),
                                 .run = sort_by_cell,
                             });
}
