/* The distributions of random numbers. The golden program pins their bits on every platform. */
#include "support/suite.h"

#include <fenv.h>
#include <math.h>

enum {
    DRAWS = 2000000
};

/* The mean of the draws is within 4.5 standard errors of what it should be. */
#define assert_mean(sum, expected, variance)                                                                 \
    assert_true(fabs((double)(sum) / DRAWS - (expected)) <= 4.5 * sqrt((double)(variance) / DRAWS))
#define assert_share(count, chance) assert_mean(count, chance, (chance) * (1 - (chance)))

SINGLE_TEST(doubles_are_uniform_from_zero_to_below_one)
{
    cvy_random stream = cvy_random_stream(1, 0, 0);
    double sum = 0, squares = 0;
    int low = 0, high = 0, odd = 0;
    for (int i = 0; i < DRAWS; i++) {
        const double x = cvy_random_double(&stream);
        assert_true(x >= 0 && x < 1);
        sum += x;
        squares += x * x;
        low += x < 1e-4;
        high += x >= 1 - 1e-4;
        odd += (int)((uint64_t)(x * 0x1p53) & 1);
    }
    assert_mean(sum, 0.5, 1.0 / 12);
    assert_mean(squares, 1.0 / 3, 4.0 / 45);
    assert_share(low, 1e-4);
    assert_share(high, 1e-4);
    assert_share(odd, 0.5);
}

/* With the large bounds, a plain remainder would favour the lowest third, and a product the multiples of 3.
 */
SINGLE_TEST(bounded_integers_have_no_bias)
{
    const uint64_t bounds[] = {3, UINT64_C(3) << 30, UINT64_C(3) << 62};
    cvy_random stream = cvy_random_stream(2, 0, 0);
    for (size_t b = 0; b < COUNT_OF(bounds); b++) {
        int lowest_third = 0, multiples = 0;
        for (int i = 0; i < DRAWS; i++) {
            const uint64_t x = cvy_random_below(&stream, bounds[b]);
            assert_true(x < bounds[b]);
            lowest_third += x < bounds[b] / 3;
            multiples += x % 3 == 0;
        }
        assert_share(lowest_third, 1.0 / 3);
        assert_share(multiples, 1.0 / 3);
    }
    assert_int_equal(cvy_random_below(&stream, 0), 0);
    assert_int_equal(cvy_random_below(&stream, 1), 0);
}

SINGLE_TEST(normals_have_the_moments_and_both_tails_of_the_bell_curve)
{
    enum {
        MARKS = 19 /* a quarter of a deviation apart */
    };
    cvy_random stream = cvy_random_stream(3, 0, 0);
    double powers[4] = {0}, lagged = 0, previous = 0;
    int beyond[2][MARKS] = {{0}};
    for (int i = 0; i < DRAWS; i++) {
        const double x = cvy_random_normal(&stream);
        powers[0] += x;
        powers[1] += x * x;
        powers[2] += x * x * x;
        powers[3] += x * x * x * x;
        lagged += x * previous;
        previous = x;
        for (int mark = 0; mark < MARKS && fabs(x) > mark / 4.0; mark++) {
            beyond[x < 0][mark]++;
        }
    }
    assert_mean(powers[0], 0, 1);
    assert_mean(powers[1], 1, 2);
    assert_mean(powers[2], 0, 15);
    assert_mean(powers[3], 3, 96);
    assert_mean(lagged, 0, 1);
    for (int mark = 0; mark < MARKS; mark++) {
        const double chance = erfc(mark / 4.0 / sqrt(2)) / 2;
        assert_share(beyond[0][mark], chance);
        assert_share(beyond[1][mark], chance);
    }
}

SINGLE_TEST(the_rounding_mode_changes_no_normal)
{
    cvy_random nearest = cvy_random_stream(4, 0, 0), upward = nearest;
    for (int i = 0; i < 20000; i++) {
        const double expected = cvy_random_normal(&nearest);
        fesetround(FE_UPWARD);
        const double drawn = cvy_random_normal(&upward);
        fesetround(FE_TONEAREST);
        assert_true(drawn == expected);
    }
}

SINGLE_TEST(a_null_stream_gives_zero)
{
    assert_true(cvy_random_double(NULL) == 0 && cvy_random_normal(NULL) == 0 && !cvy_random_below(NULL, 9));
}
