/* Visits in a seeded random order. */
#include "support/scene.h"

/* Appends the entity's Number, as a digit, to the context. */
static void note_digit(cvy_world *world, cvy_entity entity, void *context)
{
    uint64_t *digits = context;
    *digits = *digits * 10 + (uint64_t)cvy_get(world, entity, Number)->value;
}

static uint64_t order_for(cvy_world *world, cvy_query query, uint64_t seed)
{
    uint64_t digits = 0;
    assert_ok(cvy_query_visit_shuffled(world, query, seed, note_digit, &digits));
    return digits;
}

WORLD_TEST(a_seed_always_gives_the_same_order)
{
    const cvy_query query = QUERY(world, CVY_READ(Number));
    assert_int_equal(order_for(world, query, 1), 0);
    SPAWN_NUMBERED(world, 10);
    assert_int_equal(order_for(world, query, 1), UINT64_C(4073186592));
    assert_int_not_equal(order_for(world, query, 0), 123456789);
    assert_steps(world);
    assert_int_equal(order_for(world, query, 1), UINT64_C(4073186592));
}

SINGLE_TEST(every_order_is_as_likely_as_the_others)
{
    static int seen[3211];
    const cvy_query query = QUERY(world, CVY_READ(Number));
    SPAWN_NUMBERED(world, 4);
    for (uint64_t seed = 0; seed < 24000; seed++) {
        seen[order_for(world, query, seed)]++;
    }
    int orders = 0;
    double chi_square = 0;
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        orders += seen[i] > 0;
        chi_square += seen[i] ? (seen[i] - 1000) * (seen[i] - 1000) / 1000.0 : 0;
    }
    assert_int_equal(orders, 24);
    assert_true(chi_square < 50); /* chance exceeds this once in a thousand times */
}

static void replace_everyone(cvy_world *world, cvy_entity entity, void *context)
{
    (void)entity;
    CHECK(!cvy_destroy_all(world, *(cvy_query *)context) &&
          cvy_spawn(world, CVY_ZERO(Number), CVY_ZERO(Red)) && cvy_spawn(world, CVY_ZERO(Mass)));
}

SINGLE_TEST(a_shuffled_visit_skips_the_dead_and_the_newborn)
{
    cvy_query query = QUERY(world, CVY_READ(Number));
    SPAWN_NUMBERED(world, 100);
    assert_ok(cvy_query_visit_shuffled(world, query, 5, replace_everyone, &query));
    assert_int_equal(MATCHES(world, CVY_WITH(Mass)), 1);
}
