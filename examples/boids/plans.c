/* The seven ways to find neighbours: one system each, selected by the tag that the boids carry. Each gives a
 * boid its neighbours in the order of the grid's list. */
#include "systems.h"

#include <string.h>

CVY_TAG(DirectPlan);
CVY_TAG(EntityPlan);
CVY_TAG(CellPlan);
CVY_TAG(CellPairsPlan);
CVY_TAG(FusedPlan);
CVY_TAG(FusedPairsPlan);
CVY_TAG(MergedPlan);

const char *const plan_names[PLAN_COUNT + 1] = {"direct", "entity",      "cell",  "cell-pairs",
                                                "fused",  "fused-pairs", "merged"};

static void forget_neighbours(cvy_batch *batch)
{
    Neighbours *neighbours = cvy_write(batch, Neighbours);
    for (size_t i = 0; i < batch->count; i++) {
        neighbours[i].count = 0;
    }
}

/* Parallel over boids. */

static void find_rows_around(const cvy_list *list, Grid grid, uint64_t cell, cvy_range rows[ROWS_AROUND])
{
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
                cvy_buffer_append(batch, Neighbours, &neighbours[i], &residents[at].entity, 1);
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
};

const cvy_type *plan_tag(Plan plan)
{
    return plan_systems[plan].tag;
}

bool plan_has_buffer(Plan plan)
{
    return !plan_systems[plan].fused;
}

static void visit_range(cvy_batch *batch, void (*deliver)(const Search *search), void *context)
{
    const PlanSystem *plan = batch->context;
    const cvy_list *list = cvy_collected(batch, Resident);
    const Grid grid = *cvy_read_resource(batch, Grid);
    Search search;
    search_begin(&search, list->items, cvy_read_resource(batch, Rules), deliver, context);
    for (size_t i = 0; i < batch->count; i++) {
        plan->visit(&search, list, grid, batch->first + i);
    }
    search_flush(&search);
}

static void append_neighbours(const Search *search)
{
    cvy_batch *batch = search->context;
    for (size_t i = 0; i < search->sighting_count; i++) {
        Neighbours *neighbours =
            cvy_lookup_write(batch, search->residents[search->seers[i]].entity, Neighbours);
        cvy_buffer_append(batch, Neighbours, neighbours, &search->residents[search->seen[i]].entity, 1);
    }
}

static void fill_buffers(cvy_batch *batch)
{
    visit_range(batch, append_neighbours, batch);
}

static void steer_at_once(cvy_batch *batch)
{
    const cvy_list *list = cvy_collected(batch, Resident);
    size_t first = list->starts[batch->first];
    size_t count = list->starts[batch->first + batch->count] - first;
    const Resident *residents = (const Resident *)list->items + first;
    Company *companies = cvy_scratch(batch, Company, count);
    Acceleration **accelerations = cvy_scratch(batch, Acceleration *, count);
    if (!companies || !accelerations) {
        return;
    }
    memset(companies, 0, count * sizeof *companies);
    visit_range(batch, sum_companies, &(Companies){companies, first});

    /* Neighbours in space are far apart in memory. In a loop of their own, the cache misses overlap. */
    for (size_t i = 0; i < count; i++) {
        accelerations[i] = cvy_lookup_write(batch, residents[i].entity, Acceleration);
        __builtin_prefetch(accelerations[i], 1);
    }
    const Rules rules = *cvy_read_resource(batch, Rules);
    for (size_t i = 0; i < count; i++) {
        *accelerations[i] = steered(&rules, *accelerations[i], &companies[i], residents[i].velocity);
    }
}

static void find_by_place(cvy_batch *batch)
{
    const PlanSystem *plan = batch->context;
    size_t side = blocks_a_side(*cvy_read_resource(batch, Grid));
    cvy_parallel_for(batch,
                     &(cvy_for_desc){
                         .each = plan->fused ? steer_at_once : fill_buffers,
                         .count = plan->visit == visit_block ? side * side * side
                                                             : cvy_collected(batch, Resident)->key_count,
                         .grain = 128,
                     });
}

#define READ_GRID CVY_READ_COLLECTED(Resident), CVY_READ_RESOURCE(Grid), CVY_READ_RESOURCE(Rules)

void create_plan_systems(cvy_world *world)
{
    cvy_group group = cvy_group_create(world, &(cvy_group_desc){.name = "find neighbours"});
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "forget neighbours",
                                 .group = group,
                                 .terms = CVY_TERMS(CVY_WRITE(Neighbours)),
                                 .each = forget_neighbours,
                             });
    for (Plan index = 0; index < PLAN_COUNT; index++) {
        const PlanSystem *plan = &plan_systems[index];
        const cvy_term tagged = {.type = plan->tag, .access = CVY_ACCESS_WITH};
        if (plan->each_boid) {
            cvy_system_create(world, &(cvy_system_desc){
                                         .name = plan_names[index],
                                         .group = group,
                                         .terms = CVY_TERMS(tagged, CVY_READ(Position), CVY_READ(Velocity),
                                                            CVY_WRITE(Neighbours), READ_GRID),
                                         .each = plan->each_boid,
                                     });
        } else {
            cvy_query selected = cvy_query_create(world, CVY_TERMS(tagged));
            cvy_system_create(world,
                              &(cvy_system_desc){
                                  .name = plan_names[index],
                                  .group = group,
                                  .needs = CVY_QUERIES(selected),
                                  .terms = plan->fused ? CVY_TERMS(CVY_LOOKUP_WRITE(Acceleration), READ_GRID)
                                                       : CVY_TERMS(CVY_LOOKUP_WRITE(Neighbours), READ_GRID),
                                  .run = find_by_place,
                                  .context = (void *)plan,
                                  .scatter = true,
                              });
        }
    }
}
