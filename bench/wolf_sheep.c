/* The wolf_sheep example against the sequential model of the tests, and in shards against one world. A round
 * is a whole run from a fresh field. The sides draw other random numbers, so there is no checksum; the tests
 * compare their populations. */
#include "harness.h"
#include "tests/examples/sequential.h"
#include "wolf_sheep/simulation.h"

#ifdef BENCH_WOLF_SHEEP
#include "mpirun.h"

#include <inttypes.h>
#include <stdlib.h>
#endif

typedef struct run {
    Model model;
    int workers, steps;
    cvy_world *world;    /* on Covey's side */
    sequential *field;   /* on the other */
    double milliseconds; /* of the last job under mpirun */
} run;

static void *create(const bench_load *load)
{
    run *self = bench_array(1, sizeof *self);
    *self = (run){.model = wolf_sheep_model(load->entities, load->seed),
                  .workers = load->workers,
                  .steps = load->quick ? 10 : load->variant};
    return self;
}

static void clear(run *self)
{
    cvy_world_destroy(self->world);
    if (self->field)
        sequential_destroy(self->field);
}

static void prepare_world(void *state)
{
    run *self = state;
    clear(self);
    self->world =
        cvy_world_create(&(cvy_world_desc){.workers = self->workers, .on_error = bench_end_on_error});
    wolf_sheep_create_systems(self->world);
    wolf_sheep_spawn(self->world, &self->model);
}

static void step_world(void *state)
{
    const run *self = state;
    for (int step = 0; step < self->steps; step++)
        cvy_world_step(self->world, 1);
}

static void prepare_field(void *state)
{
    run *self = state;
    clear(self);
    self->field = sequential_create(&self->model);
}

static void step_field(void *state)
{
    const run *self = state;
    for (int step = 0; step < self->steps; step++)
        sequential_step(self->field);
}

static void destroy(void *state)
{
    clear(state);
    bench_release(state);
}

static const bench_side covey_side = {
    .name = "Covey", .create = create, .prepare = prepare_world, .run = step_world, .destroy = destroy};
static const bench_side sequential_side = {.name = "sequential C",
                                           .create = create,
                                           .prepare = prepare_field,
                                           .run = step_field,
                                           .destroy = destroy};

#ifdef BENCH_WOLF_SHEEP
/* The example times its own steps, up to when the slowest rank has done the last. */
static void step_on_ranks(void *state)
{
    run *self = state;
    char arguments[128], ranks[32], line[256];
    snprintf(arguments, sizeof arguments, "--shards 8 --workers 1 --entities %u --frames %d --seed %" PRIu64,
             self->model.first_sheep + self->model.first_wolves, self->steps, self->model.seed);
    snprintf(ranks, sizeof ranks, " on %d ranks ", self->workers);
    FILE *output = bench_mpirun(self->workers, BENCH_WOLF_SHEEP, arguments);
    int found = 0;
    while (fgets(line, sizeof line, output)) {
        found += strstr(line, ranks) != NULL;
        if (strstr(line, " ms in all") && strchr(line, ';')) {
            self->milliseconds = strtod(strchr(line, ';') + 1, NULL);
            found++;
        }
    }
    bench_require(pclose(output) == 0 && found == 2, "running wolf_sheep under Open MPI");
}

static double time_on_ranks(void *state)
{
    return ((const run *)state)->milliseconds;
}

static const bench_side ranks_side = {
    .name = "Covey", .create = create, .run = step_on_ranks, .destroy = destroy, .figure = time_on_ranks};
#endif

static void list_shards(bench_suite *suite)
{
    bench_row row = {.name = "shards", .load = {.entities = 1000000, .variant = 20}, .unit = BENCH_MS};
    row.whole_runs = true;
    row.note = "20 steps of wolf_sheep in 8 shards, with an MPI rank of one worker for each worker.";
    static bench_side other;
#ifdef BENCH_WOLF_SHEEP
    row.ours = &ranks_side;
    other = covey_side;
    other.name = "one world";
#else
    row.ours = &covey_side;
    other.name = "MPI";
#endif
    bench_add_at(suite, row, BENCH_MANY, &other, 1.15);
}

void bench_list_wolf_sheep(bench_suite *suite)
{
    bench_row row = {.name = "wolf-sheep", .load = {.entities = 100000, .variant = 100}, .unit = BENCH_MS};
    row.ours = &covey_side;
    row.whole_runs = true;
    row.note = "100 steps from that many animals, against plain C on one thread.";
    bench_add_at(suite, row, BENCH_MANY, &sequential_side, 1.5);
    list_shards(suite);
}
