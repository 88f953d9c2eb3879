/* What the systems of the melt keep for themselves. */
#ifndef EXAMPLES_MELT_COMPONENTS_H
#define EXAMPLES_MELT_COMPONENTS_H

#include "melt/simulation.h"

/* Fixed point, in units of 1 / FORCE_SCALE. A sum of integers is the same in any order, so any worker may add
 * to any atom. */
#define FORCE_SCALE 0x1p36
typedef struct {
    int64_t x, y, z;
} Force;

/* The cell that held the atom when the neighbour lists were built. */
typedef struct {
    uint32_t index;
} Cell;

/* Resources: sums over all atoms. */
typedef double PairEnergy;
typedef double KineticEnergy;

CVY_COMPONENT(Force, .fields = XYZ_FIELDS(Force, CVY_I64));
CVY_COMPONENT(Cell, .fields = CVY_FIELDS(CVY_FIELD(Cell, index, CVY_U32)));
CVY_COMPONENT(PairEnergy, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F64)));
CVY_COMPONENT(KineticEnergy, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F64)));

/* Collected by cell in every step. Between rebuilds no atom changes its cell or its row, so each keeps its
 * place in the list. */
typedef struct {
    cvy_entity atom;
    Position position;
} Resident;
CVY_COMPONENT(Resident,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Resident, atom), CVY_FIELD(Resident, position, CVY_F64)));

/* The atoms of a cell, then those of 13 of the 26 cells around it: one of each two that lie opposite. Where a
 * cell lies across a face of the box, the positions are those of its image on this side. */
typedef struct {
    size_t count;
    size_t first; /* the index of the batch's first atom; its others follow */
    const Resident *residents;
} HalfShell;

/* Indexes into the atom's half shell. Of two atoms that are near each other, only one lists the other. */
CVY_BUFFER(Neighbours, uint16_t, 80, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U16)));

/* The terms of a system that gathers half shells. Each of its batches holds atoms of one cell. */
#define HALF_SHELL_TERMS                                                                                     \
    CVY_GROUP_BY(Cell, index), CVY_READ(Cell), CVY_READ_COLLECTED(Resident), CVY_READ_RESOURCE(Box)

/* Copies the batch's half shell into scratch memory. False if that runs out. */
bool melt_gather_half_shell(cvy_batch *batch, HalfShell *shell);

/* Brings a position back into the box, and returns its cell. */
Cell melt_locate(Position *position, const Box *box);

static inline bool melt_rebuilds(uint64_t frame)
{
    return (frame + 1) % MELT_REBUILD_STEPS == 0;
}

/* The groups of the systems that come before the kick. Shards have exchanges between these. Zero is where one
 * world has them. */
typedef struct {
    cvy_group move, locate, forces;
} Phases;

void melt_create_systems_in(cvy_world *world, const Phases *phases);

/* Makes the systems that keep the residents and the neighbour lists. */
void melt_create_neighbour_systems(cvy_world *world, const Phases *phases);

/* The crystal at the start. */
typedef struct {
    Box box;
    size_t atoms, across; /* the second counts unit cells */
    double spacing;
    uint64_t seed;
    Vector mean;  /* of the velocities as they are drawn */
    double scale; /* that gives them the temperature */
} Lattice;

Lattice melt_lattice(size_t atoms, uint64_t seed);
Position melt_lattice_site(const Lattice *lattice, size_t atom);
cvy_entity melt_spawn_atom(cvy_world *world, const Lattice *lattice, size_t atom);

/* Over the atoms that one world owns. */
typedef struct {
    uint64_t atoms;
    double pair, kinetic;
} Sums;

Sums melt_sums(cvy_world *world);
Thermo melt_thermo_of(Sums sums);

static inline double squared_length(Vector vector)
{
    return vector.x * vector.x + vector.y * vector.y + vector.z * vector.z;
}

static inline Vector plus(Vector a, Vector b)
{
    return (Vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vector minus(Vector a, Vector b)
{
    return (Vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vector times(Vector vector, double factor)
{
    return (Vector){vector.x * factor, vector.y * factor, vector.z * factor};
}

#endif
