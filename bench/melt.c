/* The melt example as a side, and its rows against LAMMPS. */
#include "melt.h"

#include "peers/peers.h"

typedef struct run {
    bench_load load;
    cvy_world *world;
} run;

cvy_world *melt_create_world(const bench_load *load)
{
    cvy_world *world =
        cvy_world_create(&(cvy_world_desc){.workers = load->workers, .on_error = bench_end_on_error});
    melt_create_systems(world);
    melt_spawn(world, load->entities, load->seed);
    return world;
}

static void *create(const bench_load *load)
{
    run *self = bench_array(1, sizeof *self);
    self->load = *load;
    return self;
}

/* LAMMPS' loop time also leaves out the first lists and forces. */
static void prepare(void *state)
{
    run *self = state;
    cvy_world_destroy(self->world);
    self->world = melt_create_world(&self->load);
}

static void simulate(void *state)
{
    const run *self = state;
    cvy_group_run(self->world, CVY_FRAME, melt_steps(&self->load), MELT_TIME_STEP);
}

static uint64_t checksum(void *state)
{
    const run *self = state;
    return melt_checksum(melt_thermo(self->world));
}

static void destroy(void *state)
{
    run *self = state;
    cvy_world_destroy(self->world);
    bench_release(self);
}

static const bench_side covey_melt = {.name = "Covey",
                                      .create = create,
                                      .prepare = prepare,
                                      .run = simulate,
                                      .checksum = checksum,
                                      .destroy = destroy};

void bench_list_melt(bench_suite *suite)
{
    bench_row row = {.name = "melt", .load.entities = 32000, .ours = &covey_melt, .unit = BENCH_MS};
    row.whole_runs = true;
    row.note =
        "100 steps, against the loop time of LAMMPS with its OPT package and an MPI rank for each worker.";
    bench_add_at(suite, row, 1, LAMMPS(melt), 1.0);
    bench_add_at(suite, row, BENCH_MANY, LAMMPS(melt), 1.0);
}
