/* The systems of the melt. A frame is one step of velocity Verlet:
 *
 *   drift     gives each atom half of the step's impulse, and moves it;
 *             (the systems of neighbours.c follow)
 *   interact  works out each pair's force once, and adds it to both atoms;
 *   kick      gives each atom the other half, from the new force;
 *   measure   sums the kinetic energy. */
#include "melt/components.h"

#include <math.h>
#include <string.h>

#define DENSITY 0.8442
#define START_TEMPERATURE 1.44

enum {
    BLOCK = 128, /* neighbours that are worked on at once */
    ATOMS_IN_UNIT_CELL = 4,
    LEAST_UNIT_CELLS = 6 /* across the box; with fewer, a neighbour search would meet a cell twice */
};

static void add(void *total, const void *part, void *context)
{
    (void)context;
    *(double *)total += *(const double *)part;
}

static Velocity accelerated(Velocity velocity, Force force, double time)
{
    const Vector scaled = {(double)force.x, (double)force.y, (double)force.z};
    return plus(velocity, times(scaled, time / FORCE_SCALE));
}

static void drift(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    Velocity *velocity = cvy_write(batch, Velocity);
    Force *force = cvy_write(batch, Force);
    const double dt = batch->dt_double;
    for (size_t i = 0; i < batch->count; i++) {
        velocity[i] = accelerated(velocity[i], force[i], dt / 2);
        position[i] = plus(position[i], times(velocity[i], dt));
        force[i] = (Force){0};
    }
}

/* Adds the forces between one atom of a half shell and at most BLOCK others to `sums`, and returns their
 * energy. Three short loops without branches are quicker than one long one. */
static double interact_with(const Resident *shell, Vector *sums, size_t atom, const uint16_t *others,
                            size_t count)
{
    /* Each neighbour is written, and kept only by counting it. */
    const Position own = shell[atom].position;
    uint16_t within[BLOCK];
    double squared[BLOCK];
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++) {
        const double distance2 = squared_length(minus(shell[others[i]].position, own));
        within[pairs] = others[i];
        squared[pairs] = distance2;
        pairs += distance2 < MELT_CUTOFF * MELT_CUTOFF;
    }

    /* This loop vectorises. */
    double strength[BLOCK], energy[BLOCK];
    for (size_t i = 0; i < pairs; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): pairs is at most count */
        const double inverse2 = 1 / squared[i];
        const double inverse6 = inverse2 * inverse2 * inverse2;
        strength[i] = 48 * inverse2 * inverse6 * (inverse6 - 0.5);
        energy[i] = inverse6 * (inverse6 - 1);
    }

    Vector reaction = {0};
    double total = 0;
    for (size_t i = 0; i < pairs; i++) {
        const Vector force = times(minus(shell[within[i]].position, own), strength[i]);
        sums[within[i]] = plus(sums[within[i]], force);
        reaction = minus(reaction, force);
        total += energy[i];
    }
    sums[atom] = plus(sums[atom], reaction);
    return 4 * total;
}

/* A batch has one order, so it can sum its own forces as doubles. Other batches add to the same atoms at any
 * time, so those sums are handed over in fixed point, with one call. */
static void interact(cvy_batch *batch)
{
    HalfShell shell;
    if (!melt_gather_half_shell(batch, &shell)) {
        return;
    }
    Vector *sums = cvy_scratch(batch, Vector, shell.count);
    cvy_entity *atoms = cvy_scratch(batch, cvy_entity, shell.count);
    uint16_t *touched = cvy_scratch(batch, uint16_t, shell.count);
    Force *forces = cvy_scratch(batch, Force, shell.count);
    if (!sums || !touched || !atoms || !forces) {
        return;
    }
    memset(sums, 0, shell.count * sizeof *sums);

    const Neighbours *neighbours = cvy_read(batch, Neighbours);
    double energy = 0;
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t done = 0; done < neighbours[i].count; done += BLOCK) {
            const size_t left = neighbours[i].count - done;
            energy += interact_with(shell.residents, sums, shell.first + i, cvy_items(&neighbours[i]) + done,
                                    left < BLOCK ? left : BLOCK);
        }
    }
    cvy_reduce(batch, PairEnergy, add, {energy});

    /* Much of the shell is out of every atom's reach, and is left out. */
    size_t count = 0;
    for (size_t i = 0; i < shell.count; i++) {
        touched[count] = (uint16_t)i;
        count += squared_length(sums[i]) > 0;
    }
    for (size_t i = 0; i < count; i++) {
        const Vector scaled = times(sums[touched[i]], FORCE_SCALE);
        atoms[i] = shell.residents[touched[i]].atom;
        forces[i] = (Force){(int64_t)scaled.x, (int64_t)scaled.y, (int64_t)scaled.z};
    }
    cvy_accumulate_many(batch, atoms, count, Force, forces);
}

static void kick(cvy_batch *batch)
{
    Velocity *velocity = cvy_write(batch, Velocity);
    const Force *force = cvy_read(batch, Force);
    const double dt = batch->dt_double;
    for (size_t i = 0; i < batch->count; i++) {
        velocity[i] = accelerated(velocity[i], force[i], dt / 2);
    }
}

static void measure(cvy_batch *batch)
{
    const Velocity *velocity = cvy_read(batch, Velocity);
    double energy = 0;
    for (size_t i = 0; i < batch->count; i++) {
        energy += squared_length(velocity[i]) / 2;
    }
    cvy_reduce(batch, KineticEnergy, add, {energy});
}

void melt_create_systems_in(cvy_world *world, const Phases *phases)
{
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "drift",
                          .terms = CVY_TERMS(CVY_WRITE(Position), CVY_WRITE(Velocity), CVY_WRITE(Force)),
                          .each = drift,
                          .group = phases->move,
                      });

    const cvy_group forces =
        phases->forces ? phases->forces : cvy_group_create(world, &(cvy_group_desc){.name = "forces"});
    melt_create_neighbour_systems(world, &(Phases){phases->move, phases->locate, forces});
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "interact",
                                 .terms = CVY_TERMS(HALF_SHELL_TERMS, CVY_READ(Neighbours),
                                                    CVY_ACCUMULATE(Force), CVY_REDUCE(PairEnergy)),
                                 .each = interact,
                                 .group = forces,
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "kick",
                                 .terms = CVY_TERMS(CVY_WRITE(Velocity), CVY_READ(Force)),
                                 .each = kick,
                             });

    const cvy_group thermo = cvy_group_create(world, &(cvy_group_desc){.name = "thermo"});
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "measure",
                                 .terms = CVY_TERMS(CVY_READ(Velocity), CVY_REDUCE(KineticEnergy)),
                                 .each = measure,
                                 .group = thermo,
                             });
}

void melt_create_systems(cvy_world *world)
{
    melt_create_systems_in(world, &(Phases){0});
}

/* The total momentum is zero, which takes three degrees of freedom. */
static double temperature(double kinetic_energy, size_t atoms)
{
    return 2 * kinetic_energy / (3 * (double)atoms - 3);
}

Sums melt_sums(cvy_world *world)
{
    const cvy_query atoms = cvy_query_create(world, NULL);
    const Sums sums = {cvy_query_count(world, atoms), *cvy_get_resource(world, PairEnergy),
                       *cvy_get_resource(world, KineticEnergy)};
    cvy_query_destroy(world, atoms);
    return sums;
}

Thermo melt_thermo_of(Sums sums)
{
    const double atoms = (double)sums.atoms;
    return (Thermo){temperature(sums.kinetic, sums.atoms), sums.pair / atoms,
                    (sums.pair + sums.kinetic) / atoms};
}

Thermo melt_thermo(cvy_world *world)
{
    return melt_thermo_of(melt_sums(world));
}

/* Face-centred cubic: an atom at a corner of each unit cell, and one on each face that meets there. */
Position melt_lattice_site(const Lattice *lattice, size_t atom)
{
    const size_t across = lattice->across;
    const double spacing = lattice->spacing;
    static const Vector basis[ATOMS_IN_UNIT_CELL] = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}};
    const Vector within = basis[atom % ATOMS_IN_UNIT_CELL];
    const size_t unit = atom / ATOMS_IN_UNIT_CELL;
    const size_t x = unit % across, y = unit / across % across, z = unit / across / across;
    return (Position){spacing * ((double)x + within.x), spacing * ((double)y + within.y),
                      spacing * ((double)z + within.z)};
}

/* The same for each call with one seed and atom. */
static Velocity draw_velocity(uint64_t seed, size_t atom)
{
    cvy_random random = cvy_random_stream(seed, 0, atom);
    const double x = cvy_random_double(&random);
    const double y = cvy_random_double(&random);
    const double z = cvy_random_double(&random);
    return (Velocity){x, y, z};
}

/* The cube root of the unit cell's volume, by Newton's method: cbrt differs between C libraries. */
static double lattice_spacing(void)
{
    double spacing = 1;
    for (int i = 0; i < 10; i++) {
        spacing = (2 * spacing + ATOMS_IN_UNIT_CELL / DENSITY / (spacing * spacing)) / 3;
    }
    return spacing;
}

Lattice melt_lattice(size_t atoms, uint64_t seed)
{
    size_t across = LEAST_UNIT_CELLS;
    while (ATOMS_IN_UNIT_CELL * across * across * across < atoms) {
        across++;
    }
    atoms = ATOMS_IN_UNIT_CELL * across * across * across;
    const double spacing = lattice_spacing(), side = spacing * (double)across;
    const Box box = {side, (int64_t)(side / (MELT_CUTOFF + MELT_SKIN))};

    /* Uniform velocities, less their mean, and scaled to the temperature. */
    Vector sum = {0};
    for (size_t i = 0; i < atoms; i++) {
        sum = plus(sum, draw_velocity(seed, i));
    }
    const Vector mean = times(sum, 1 / (double)atoms);
    double energy = 0;
    for (size_t i = 0; i < atoms; i++) {
        energy += squared_length(minus(draw_velocity(seed, i), mean)) / 2;
    }
    const double scale = sqrt(START_TEMPERATURE / temperature(energy, atoms));
    return (Lattice){box, atoms, across, spacing, seed, mean, scale};
}

cvy_entity melt_spawn_atom(cvy_world *world, const Lattice *lattice, size_t atom)
{
    const Position position = melt_lattice_site(lattice, atom);
    const Velocity velocity = times(minus(draw_velocity(lattice->seed, atom), lattice->mean), lattice->scale);
    return cvy_spawn(world, CVY_COPY(Position, &position), CVY_COPY(Velocity, &velocity), CVY_ZERO(Force),
                     CVY_ZERO(Cell), CVY_ZERO(Neighbours));
}

void melt_spawn(cvy_world *world, size_t atoms, uint64_t seed)
{
    const Lattice lattice = melt_lattice(atoms, seed);
    cvy_set_resource_from(world, Box, &lattice.box);
    for (size_t atom = 0; atom < lattice.atoms; atom++) {
        if (!melt_spawn_atom(world, &lattice, atom)) {
            return;
        }
    }
    /* The first step needs forces, and step 0 has energies too. */
    cvy_group_step(world, cvy_system_find(world, "forces"), 0);
    cvy_group_step(world, cvy_system_find(world, "thermo"), 0);
}
