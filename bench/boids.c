/* The boids row: a frame of the example's `fused` plan, against the same algorithm on plain arrays with
 * OpenMP. Both sides run the example's inner loops, so the difference is in building the grid, finding cells
 * in it, reaching a boid from its cell, and scheduling. */
#include "harness.h"

#include "examples/boids/boids.h"

#include <string.h>

#define BOIDS_DT (1.0f / 60)

static uint64_t hash_boids(const Position *position, const Velocity *velocity, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const Vector both[] = {position[i], velocity[i]};
        sum += bench_hash(both, sizeof both);
    }
    return sum;
}

static void *create_covey(const bench_load *load)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = load->workers});
    bench_require(world, "a world");
    Boids *boids = bench_array(1, sizeof *boids);
    *boids = boids_create_systems(world);
    boids_spawn(boids, (uint32_t)load->entities, PLAN_FUSED, 1);
    bench_require(cvy_world_error(world, NULL) == CVY_OK, "spawning the flock");
    return boids;
}

static cvy_world *covey_world(void *state)
{
    return ((Boids *)state)->world;
}

static void run_covey(void *state)
{
    bench_require(cvy_world_step(covey_world(state), BOIDS_DT) == CVY_OK, "a frame");
}

static void hash_batch(cvy_batch *batch)
{
    *(uint64_t *)batch->context +=
        hash_boids(cvy_read(batch, Position), cvy_read(batch, Velocity), batch->count);
}

static uint64_t checksum_covey(void *state)
{
    uint64_t sum = 0;
    cvy_query_each(covey_world(state), ((Boids *)state)->all, hash_batch, &sum);
    return sum;
}

static void destroy_covey(void *state)
{
    cvy_world_destroy(covey_world(state));
    bench_release(state);
}

const bench_side bench_boids_covey = {
    .name = "Covey",
    .create = create_covey,
    .run = run_covey,
    .checksum = checksum_covey,
    .destroy = destroy_covey,
    .world = covey_world,
};

#ifdef _OPENMP
#include <omp.h>

enum {
    AHEAD = 16,
    CELLS_AT_ONCE = 256,
    BOIDS_AT_ONCE = 1024
};

typedef struct flock_arrays {
    size_t count, cells, threads;
    Rules rules;
    Grid grid;
    Vector *position, *velocity, *acceleration;
    uint32_t *cell_of;
    uint32_t *counters; /* of each thread, for each cell */
    uint32_t *totals;   /* of each thread's share of the cells */
    uint32_t *starts;   /* of each cell, in `residents` */
    Resident *residents;
    Company *companies; /* room for all boids for each thread; only the front is ever touched */
} flock_arrays;

static void copy_batch(cvy_batch *batch)
{
    flock_arrays *flock = batch->context;
    memcpy(flock->position + batch->first, cvy_read(batch, Position), batch->count * sizeof(Position));
    memcpy(flock->velocity + batch->first, cvy_read(batch, Velocity), batch->count * sizeof(Velocity));
}

static void *create_arrays(const bench_load *load)
{
    Boids *start = create_covey(&(bench_load){.entities = load->entities, .workers = 1});
    flock_arrays *flock = bench_array(1, sizeof *flock);
    flock->count = load->entities;
    flock->threads = (size_t)load->workers;
    flock->rules = *cvy_get_resource(start->world, Rules);
    flock->grid = grid_for(&flock->rules);
    flock->cells = grid_key(flock->grid, 0, 0, flock->grid.stride);
    flock->position = bench_array(flock->count, sizeof(Vector));
    flock->velocity = bench_array(flock->count, sizeof(Vector));
    flock->acceleration = bench_array(flock->count, sizeof(Vector));
    flock->cell_of = bench_array(flock->count, sizeof(uint32_t));
    flock->counters = bench_array(flock->threads * flock->cells, sizeof(uint32_t));
    flock->totals = bench_array(flock->threads, sizeof(uint32_t));
    flock->starts = bench_array(flock->cells + 1, sizeof(uint32_t));
    flock->residents = bench_array(flock->count, sizeof(Resident));
    flock->companies = bench_array(flock->threads * flock->count, sizeof(Company));
    flock->starts[flock->cells] = (uint32_t)flock->count;
    cvy_query_each(start->world, start->all, copy_batch, flock);
    destroy_covey(start);
    return flock;
}

/* A stable counting sort, with each thread on its share of the boids and then of the cells. */
static void sort_into_cells(const flock_arrays flock, size_t thread)
{
    size_t begin = flock.count * thread / flock.threads;
    size_t end = flock.count * (thread + 1) / flock.threads;
    uint32_t *counters = memset(flock.counters + thread * flock.cells, 0, flock.cells * sizeof *counters);
    for (size_t i = begin; i < end; i++) {
        flock.cell_of[i] = grid_cell(flock.grid, flock.position[i]);
    }
    for (size_t i = begin; i < end; i++) {
        counters[flock.cell_of[i]]++;
    }
#pragma omp barrier
    size_t first_cell = flock.cells * thread / flock.threads;
    size_t end_cell = flock.cells * (thread + 1) / flock.threads;
    uint32_t total = 0;
    for (size_t other = 0; other < flock.threads; other++) {
        for (size_t cell = first_cell; cell < end_cell; cell++) {
            total += flock.counters[other * flock.cells + cell];
        }
    }
    flock.totals[thread] = total;
#pragma omp barrier
    uint32_t place = 0;
    for (size_t other = 0; other < thread; other++) {
        place += flock.totals[other];
    }
    for (size_t cell = first_cell; cell < end_cell; cell++) {
        flock.starts[cell] = place;
        for (size_t other = 0; other < flock.threads; other++) {
            uint32_t count = flock.counters[other * flock.cells + cell];
            flock.counters[other * flock.cells + cell] = place;
            place += count;
        }
    }
#pragma omp barrier
    for (size_t i = begin; i < end; i++) {
        __builtin_prefetch(&flock.residents[counters[flock.cell_of[i + AHEAD < end ? i + AHEAD : i]]], 1);
        flock.residents[counters[flock.cell_of[i]]++] = (Resident){flock.position[i], flock.velocity[i], i};
    }
#pragma omp barrier
}

static void steer_cells(const flock_arrays flock, Company *companies, size_t begin, size_t end)
{
    uint32_t occupied[CELLS_AT_ONCE];
    size_t occupied_count = 0;
    for (size_t cell = begin; cell < end; cell++) {
        occupied[occupied_count] = (uint32_t)cell;
        occupied_count += flock.starts[cell] != flock.starts[cell + 1];
    }
    size_t first = flock.starts[begin];
    size_t count = flock.starts[end] - first;
    Companies sums = {memset(companies, 0, count * sizeof *companies), first};
    Search search;
    search_begin(&search, flock.residents, &flock.rules, sum_companies, &sums);
    for (size_t i = 0; i < occupied_count; i++) {
        cvy_range rows[ROWS_AROUND];
        for (uint32_t row = 0; row < ROWS_AROUND; row++) {
            const uint32_t *starts = flock.starts + row_around(flock.grid, occupied[i], row);
            rows[row] = (cvy_range){starts[0], starts[3]};
        }
        search_cell(&search, (cvy_range){flock.starts[occupied[i]], flock.starts[occupied[i] + 1]}, rows);
    }
    search_flush(&search);
    store_forces(&flock.rules, flock.residents + first, companies, count, flock.acceleration);
}

static void run_arrays(void *state)
{
    const flock_arrays flock = *(flock_arrays *)state;
#pragma omp parallel num_threads((int)flock.threads)
    {
        size_t thread = (size_t)omp_get_thread_num();
        bench_require((size_t)omp_get_num_threads() == flock.threads, "a thread of OpenMP for each worker");
        sort_into_cells(flock, thread);
#pragma omp for schedule(dynamic)
        for (size_t cell = 0; cell < flock.cells; cell += CELLS_AT_ONCE) {
            steer_cells(flock, flock.companies + thread * flock.count, cell,
                        flock.cells - cell < CELLS_AT_ONCE ? flock.cells : cell + CELLS_AT_ONCE);
        }
#pragma omp for schedule(static) nowait
        for (size_t at = 0; at < flock.count; at += BOIDS_AT_ONCE) {
            size_t count = flock.count - at < BOIDS_AT_ONCE ? flock.count - at : BOIDS_AT_ONCE;
            apply_walls(flock.rules, count, flock.position + at, flock.acceleration + at);
            apply_motion(flock.rules, BOIDS_DT, count, flock.position + at, flock.velocity + at,
                         flock.acceleration + at);
        }
    }
}

static uint64_t checksum_arrays(void *state)
{
    const flock_arrays *flock = state;
    return hash_boids(flock->position, flock->velocity, flock->count);
}

static void destroy_arrays(void *state)
{
    flock_arrays *flock = state;
    void *arrays[] = {
        flock->position, flock->velocity, flock->acceleration, flock->cell_of,   flock->counters,
        flock->totals,   flock->starts,   flock->residents,    flock->companies, flock};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        bench_release(arrays[i]);
    }
}

static const bench_side arrays_side = {
    .name = "OpenMP",
    .create = create_arrays,
    .run = run_arrays,
    .checksum = checksum_arrays,
    .destroy = destroy_arrays,
};

#else
static const bench_side arrays_side = {.name = "OpenMP"};
#endif

void bench_list_boids(bench_suite *suite)
{
    bench_add(suite, &(bench_row){
                         .name = "boids",
                         .load = {.entities = 100000, .workers = BENCH_MANY},
                         .ours = &bench_boids_covey,
                         .theirs = &arrays_side,
                         .unit = BENCH_MS,
                         .target = 1.05,
                         .note = "the example's search sets a grain of 128 cells.",
                     });
}
