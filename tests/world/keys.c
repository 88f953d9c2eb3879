/* Keys that keep the order of signed and floating-point numbers. */
#include "support/scene.h"

#include <float.h>
#include <math.h>

SINGLE_TEST(signed_keys_ascend_with_their_numbers)
{
    const int64_t numbers[] = {INT64_MIN, INT32_MIN, -2, -1, 0, 1, INT32_MAX, INT64_MAX};
    for (size_t i = 1; i < COUNT_OF(numbers); i++) {
        assert_true(cvy_signed_key(numbers[i - 1]) < cvy_signed_key(numbers[i]));
    }
    /* Neighbours stay neighbours, so a grid around the origin still has dense keys. */
    assert_int_equal(cvy_signed_key(-1) + 1, cvy_signed_key(0));
}

SINGLE_TEST(float_keys_ascend_with_their_numbers)
{
    const double sizes[] = {0, DBL_TRUE_MIN,    DBL_MIN, FLT_TRUE_MIN, 0.25F,   0.5F,
                            1, 1 + DBL_EPSILON, FLT_MAX, DBL_MAX,      INFINITY};
    for (size_t i = 1; i < COUNT_OF(sizes); i++) {
        assert_true(cvy_float_key(sizes[i - 1]) < cvy_float_key(sizes[i]));
        assert_true(cvy_float_key(-sizes[i - 1]) > cvy_float_key(-sizes[i]));
    }
    assert_int_equal(cvy_float_key(-0.0), cvy_float_key(0.0));
    assert_int_equal(cvy_float_key(NAN), UINT64_MAX);
    assert_int_equal(cvy_float_key(-NAN), UINT64_MAX);
    assert_true(cvy_float_key(INFINITY) < UINT64_MAX);
    /* Saves hold keys, so their values never change. */
    assert_int_equal(cvy_float_key(1), UINT64_C(0xbff0000000000000));
    assert_int_equal(cvy_float_key(-1), UINT64_C(0x4010000000000000));
}

/* 7 and MANY share no factor, so this shuffles the numbers. */
static void collect_by_depth(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const int rank = number[i].value * 7 % MANY;
        cvy_collect_by_key(batch, Mass, cvy_float_key((float)(rank - 2000) / 1024), {rank});
    }
}

WORLD_TEST(a_list_sorts_and_finds_by_a_float)
{
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .each = collect_by_depth, .terms = CVY_TERMS(CVY_READ(Number), CVY_COLLECT_BY_KEY(Mass)));
    assert_steps(world);
    const cvy_list *list = cvy_world_collected(world, Mass);
    assert_int_equal(list->key_count, MANY);
    for (int i = 0; i < MANY; i++) {
        assert_int_equal(((const Mass *)list->items)[i].value, i);
    }
    const cvy_range near = cvy_list_find(list, cvy_float_key(-0.5), cvy_float_key(0.25F));
    assert_int_equal(near.begin, 2000 - 512);
    assert_int_equal(near.end, 2000 + 256 + 1);
}
