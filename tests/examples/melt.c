/* The physics of the melt example, on its smallest lattice. check.py compares its hashes. */
#include "melt/components.h"
#include "support/suite.h"

#include <math.h>

enum {
    ATOMS = 864,
    STEPS = 2 * MELT_REBUILD_STEPS
};

static void start(cvy_world *world)
{
    melt_create_systems(world);
    melt_spawn(world, ATOMS, 1);
    assert_ok(cvy_world_error(world, NULL));
    assert_int_equal(cvy_world_count(world), ATOMS);
}

WORLD_TEST(the_lattice_has_the_published_energy)
{
    start(world);
    const Thermo thermo = melt_thermo(world);
    assert_true(fabs(thermo.pair_energy - -6.7733681) < 5e-8);
    assert_true(fabs(thermo.temperature - 1.44) < 1e-12);
    assert_true(fabs(thermo.total_energy - thermo.pair_energy - 1.44 * 1.5 * (ATOMS - 1) / ATOMS) < 1e-12);
}

/* The potential is not shifted, so the total changes a little whenever a pair crosses the cut-off. */
WORLD_TEST_AT(melting_conserves_energy_and_momentum, 2)
{
    start(world);
    const double before = melt_thermo(world).total_energy;
    for (int step = 0; step < 100; step++) {
        assert_ok(cvy_group_run(world, CVY_FRAME, 1, MELT_TIME_STEP));
        assert_true(fabs(melt_thermo(world).total_energy - before) < 0.02);
    }
    assert_true(fabs(melt_thermo(world).temperature - 0.76) < 0.05);

    cvy_entity atoms[ATOMS];
    cvy_query_entities(world, cvy_query_create(world, NULL), atoms, ATOMS);
    Vector momentum = {0};
    for (size_t i = 0; i < ATOMS; i++) {
        const Velocity *velocity = cvy_get(world, atoms[i], Velocity);
        momentum = (Vector){momentum.x + velocity->x, momentum.y + velocity->y, momentum.z + velocity->z};
    }
    assert_true(fabs(momentum.x) + fabs(momentum.y) + fabs(momentum.z) < 1e-8);
}

WORLD_TEST_AT(fresh_lists_give_the_energy_of_all_pairs, 2)
{
    start(world);
    assert_ok(cvy_group_run(world, CVY_FRAME, STEPS, MELT_TIME_STEP));

    cvy_entity atoms[ATOMS];
    Position at[ATOMS];
    cvy_query_entities(world, cvy_query_create(world, NULL), atoms, ATOMS);
    const double side = cvy_get_resource(world, Box)->side;
    double energy = 0;
    for (size_t i = 0; i < ATOMS; i++) {
        at[i] = *cvy_get(world, atoms[i], Position);
        for (size_t j = 0; j < i; j++) {
            const double x = remainder(at[i].x - at[j].x, side), y = remainder(at[i].y - at[j].y, side);
            const double z = remainder(at[i].z - at[j].z, side), squared = x * x + y * y + z * z;
            energy += squared < 2.5 * 2.5 ? 4 * (pow(squared, -6) - pow(squared, -3)) : 0;
        }
        assert_true(i == 0 ||
                    cvy_get(world, atoms[i - 1], Cell)->index <= cvy_get(world, atoms[i], Cell)->index);
    }
    assert_true(fabs(melt_thermo(world).pair_energy - energy / ATOMS) < 1e-10);
}
