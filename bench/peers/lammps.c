/* The melt in LAMMPS. Each round starts the program on the example's own first positions and velocities, and
 * its figure is the loop time that LAMMPS reports. */
#include "../melt.h"
#include "../mpirun.h"
#include "peers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct run {
    char atoms[32], script[32]; /* temporary files */
    int ranks;
    double seconds;
    Thermo last;
} run;

static FILE *open_temporary(char *path)
{
    FILE *file = fdopen(mkstemp(path), "w");
    bench_require(file, "making a file for LAMMPS");
    return file;
}

static void write_vectors(FILE *file, cvy_world *world, const cvy_type *type, const char *atom_type)
{
    const size_t count = cvy_world_count(world);
    cvy_entity *atoms = bench_array(count, sizeof *atoms);
    cvy_query_entities(world, cvy_query_create(world, NULL), atoms, count);
    for (size_t i = 0; i < count; i++) {
        const Vector *vector = cvy_get_type(world, atoms[i], type);
        fprintf(file, "%zu %s %.17g %.17g %.17g\n", i + 1, atom_type, vector->x, vector->y, vector->z);
    }
    bench_release(atoms);
}

static void write_atoms(run *self, const bench_load *load)
{
    cvy_world *world = melt_create_world(load);
    FILE *file = open_temporary(self->atoms);
    fprintf(file, "The melt at step 0\n\n%zu atoms\n1 atom types\n", cvy_world_count(world));
    for (const char *axis = "xyz"; *axis; axis++)
        fprintf(file, "0 %.17g %clo %chi\n", cvy_get_resource(world, Box)->side, *axis, *axis);
    fputs("\nAtoms\n\n", file);
    write_vectors(file, world, CVY_TYPE(Position), "1");
    fputs("\nVelocities\n\n", file);
    write_vectors(file, world, CVY_TYPE(Velocity), "");
    bench_require(fclose(file) == 0, "writing the atoms for LAMMPS");
    cvy_world_destroy(world);
}

static void write_script(run *self, const bench_load *load)
{
    FILE *file = open_temporary(self->script);
    fprintf(file,
            "units lj\n"
            "read_data %s\n"
            "mass 1 1\n"
            "pair_style lj/cut/opt %g\n"
            "pair_coeff 1 1 1 1\n"
            "neighbor %g bin\n"
            "neigh_modify every %d delay 0 check no\n"
            "timestep %g\n"
            "fix verlet all nve\n"
            "run %d\n"
            "print \"Last: $(temp) $(epair) $(etotal)\"\n",
            self->atoms, MELT_CUTOFF, MELT_SKIN, MELT_REBUILD_STEPS, MELT_TIME_STEP, melt_steps(load));
    bench_require(fclose(file) == 0, "writing the script for LAMMPS");
}

static void *create(const bench_load *load)
{
    run *self = bench_array(1, sizeof *self);
    *self =
        (run){.atoms = "/tmp/melt-atoms-XXXXXX", .script = "/tmp/melt-script-XXXXXX", .ranks = load->workers};
    write_atoms(self, load);
    write_script(self, load);
    return self;
}

static void simulate(void *state)
{
    run *self = state;
    char arguments[128], line[256];
    snprintf(arguments, sizeof arguments, "-log none -nocite -in %s", self->script);
    FILE *output = bench_mpirun(self->ranks, BENCH_LAMMPS, arguments);
    int found = 0;
    while (fgets(line, sizeof line, output)) {
        char *rest = line;
        if (strncmp(line, "Loop time of ", strlen("Loop time of ")) == 0) {
            self->seconds = strtod(line + strlen("Loop time of "), NULL);
            found++;
        } else if (strncmp(line, "Last: ", strlen("Last: ")) == 0) {
            self->last.temperature = strtod(line + strlen("Last: "), &rest);
            self->last.pair_energy = strtod(rest, &rest);
            self->last.total_energy = strtod(rest, NULL);
            found++;
        } else if (strncmp(line, "ERROR", strlen("ERROR")) == 0) {
            fputs(line, stderr);
        }
    }
    bench_require(pclose(output) == 0 && found == 2, "running LAMMPS");
}

static double milliseconds(void *state)
{
    const run *self = state;
    return self->seconds * 1e3;
}

static uint64_t checksum(void *state)
{
    const run *self = state;
    return melt_checksum(self->last);
}

static void destroy(void *state)
{
    run *self = state;
    unlink(self->atoms);
    unlink(self->script);
    bench_release(self);
}

const bench_side lammps_melt = {.name = "LAMMPS",
                                .create = create,
                                .run = simulate,
                                .checksum = checksum,
                                .destroy = destroy,
                                .figure = milliseconds};
