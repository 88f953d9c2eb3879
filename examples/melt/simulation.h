/* A crystal of Lennard-Jones atoms that melts in a periodic box: see simulation.c for its systems. Units are
 * the reduced ones, in which an atom's mass and diameter and the depth of the potential are all 1. */
#ifndef EXAMPLES_MELT_SIMULATION_H
#define EXAMPLES_MELT_SIMULATION_H

#include <covey/covey.h>

#define MELT_TIME_STEP 0.005
#define MELT_CUTOFF 2.5
#define MELT_SKIN 0.3 /* neighbour lists reach this much further, so that they last for some steps */
#define MELT_REBUILD_STEPS 20

typedef struct {
    double x, y, z;
} Vector;
typedef Vector Position;
typedef Vector Velocity;

/* A resource. The box is a cube, cut into cells that are at least as wide as a neighbour list reaches. */
typedef struct {
    double side;
    int64_t cells_across;
} Box;

#define XYZ_FIELDS(T, kind) CVY_FIELDS(CVY_FIELD(T, x, kind), CVY_FIELD(T, y, kind), CVY_FIELD(T, z, kind))

CVY_COMPONENT(Position, .fields = XYZ_FIELDS(Position, CVY_F64));
CVY_COMPONENT(Velocity, .fields = XYZ_FIELDS(Velocity, CVY_F64));
CVY_COMPONENT(Box,
              .fields = CVY_FIELDS(CVY_FIELD(Box, side, CVY_F64), CVY_FIELD(Box, cells_across, CVY_I64)));

/* The energies are for one atom. */
typedef struct {
    double temperature, pair_energy, total_energy;
} Thermo;

/* After either of these, cvy_world_error tells whether it failed. The second needs the systems, and spawns
 * the smallest lattice that has as many atoms, and no fewer than 864. */
void melt_create_systems(cvy_world *world);
void melt_spawn(cvy_world *world, size_t atoms, uint64_t seed);

Thermo melt_thermo(cvy_world *world);

#endif
