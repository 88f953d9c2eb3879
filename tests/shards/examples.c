/* The two sharded examples against what one world gives. */
#include "melt/shards.h"
#include "shards/rig.h"
#include "wolf_sheep/shards.h"

#include <math.h>

/* The shards sum in another order, and so differ by rounding. The steps include a rebuild, with migrants. */
static void compare_melts(cvy_world *world, uint32_t count)
{
    rig r;
    cvy_shards_desc desc = melt_shards_desc();
    desc.count = count;
    desc.pool = cvy_world_pool(world);
    rig_open(&r, desc);
    assert_ok(melt_shards_spawn(r.shards, 864, 1));
    melt_create_systems(world);
    melt_spawn(world, 864, 1);
    for (uint64_t frame = 0; frame < MELT_REBUILD_STEPS + 2; frame++) {
        assert_ok(melt_shards_step(r.shards, frame));
        assert_ok(cvy_group_run(world, CVY_FRAME, 1, MELT_TIME_STEP));
        const Thermo whole = melt_thermo(world), cut = melt_shards_thermo(r.shards);
        assert_true(fabs(whole.temperature - cut.temperature) < 1e-9);
        assert_true(fabs(whole.pair_energy - cut.pair_energy) < 1e-9);
    }
    assert_true(r.shards->shard[0].migrants > 0);
    assert_int_equal(r.shards->shard[0].undelivered, 0);
    rig_close(&r);
}

WORLD_TEST_AT(the_melt_keeps_its_energies_in_slabs, 1)
{
    compare_melts(world, 3);
}

WORLD_TEST_AT(the_melt_keeps_its_energies_in_blocks, 8)
{
    compare_melts(world, 8);
}

static void assert_close(size_t a, size_t b)
{
    assert_true(fabs((double)a - (double)b) < 0.05 * (double)a);
}

/* Strips draw other random numbers, so only the populations are alike. */
WORLD_TEST_AT(wolves_and_sheep_in_strips_have_the_populations_of_one_field, 2)
{
    rig r;
    cvy_shards_desc desc = wolf_sheep_shards_desc();
    desc.count = 8;
    desc.pool = cvy_world_pool(world);
    rig_open(&r, desc);
    const Model model = wolf_sheep_model(30000, 1);
    assert_ok(wolf_sheep_shards_spawn(r.shards, &model));
    assert_int_equal(wolf_sheep_shards_census(r.shards).wolves, model.first_wolves);
    wolf_sheep_create_systems(world);
    wolf_sheep_spawn(world, &model);
    for (int step = 0; step < 8; step++) {
        assert_ok(wolf_sheep_shards_step(r.shards));
        assert_ok(cvy_world_step(world, 1));
    }
    const Census whole = wolf_sheep_census(world), cut = wolf_sheep_shards_census(r.shards);
    assert_close(whole.sheep, cut.sheep);
    assert_close(whole.wolves, cut.wolves);
    assert_close(whole.grass, cut.grass);
    assert_true(r.shards->shard[0].migrants > 0);
    rig_close(&r);
}
