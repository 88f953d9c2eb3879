/* The battle's simulation, which uses most of the scheduler, on every kind of host pool. */
#include "../jobs/mock_host.h"
#include "battle/simulation.h"
#include "support/suite.h"

enum {
    UNITS = 5000,
    FRAMES = 50
};

static uint64_t fight(cvy_world *world)
{
    battle_create_systems(world);
    battle_spawn(world, UNITS, 1);
    for (int frame = 0; frame < FRAMES; frame++) {
        assert_ok(cvy_world_step(world, 1.0f / 60));
    }
    return cvy_world_hash(world);
}

SINGLE_TEST(every_kind_of_host_pool_gives_the_same_hash)
{
    const uint64_t expected = fight(world);
    for (host_kind kind = INLINE; kind < HOST_KINDS; kind++) {
        cvy_pool *pool = open_host(kind, 4);
        fixture *hosted = fixture_open_on(pool);
        assert_int_equal(fight(hosted->world), expected);
        fixture_close(hosted);
        close_host(pool);
    }
}

/* Counts the projectiles whose owner and target both still live. */
static void check_projectiles(cvy_batch *batch)
{
    const Projectile *projectile = cvy_read(batch, Projectile);
    for (size_t i = 0; i < batch->count; i++) {
        const Team *owner = cvy_get(batch->world, projectile[i].owner, Team);
        const Team *target = cvy_get(batch->world, projectile[i].target, Team);
        if (owner && target) {
            CHECK(*owner != *target);
            ++*(size_t *)batch->context;
        }
    }
}

static void add_kills(cvy_batch *batch)
{
    const Weapon *weapon = cvy_read(batch, Weapon);
    for (size_t i = 0; i < batch->count; i++) {
        *(uint64_t *)batch->context += weapon[i].kills;
    }
}

WORLD_TEST_AT(owners_shoot_at_enemies_and_are_credited_with_kills, 3)
{
    fight(world);
    size_t projectiles = 0;
    assert_ok(cvy_query_each(world, cvy_query_create(world, CVY_TERMS(CVY_READ(Projectile))),
                             check_projectiles, &projectiles));
    assert_true(projectiles > UNITS / 10);

    const cvy_query units = cvy_query_create(world, CVY_TERMS(CVY_READ(Weapon)));
    const Score *score = cvy_get_resource(world, Score);
    uint64_t kills = 0;
    assert_ok(cvy_query_each(world, units, add_kills, &kills));
    assert_in_range(kills, 1, score->fallen[0] + score->fallen[1]);
    assert_int_equal(cvy_query_count(world, units), UNITS);
}
