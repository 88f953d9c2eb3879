/* Checks the operations that src/base/ writes once in GNU C and once for MSVC. */
#include "base/compiler.h"
#include "base/lanes.h"

#include <stdio.h>
#include <string.h>

static int failures;

#define EXPECT(condition) expect(condition, #condition)
static void expect(bool holds, const char *condition)
{
    if (!holds) {
        failures++;
        (void)fprintf(stderr, "failed: %s\n", condition);
    }
}

static void the_lowest_and_highest_bits_are_found(void)
{
    for (unsigned low = 0; low < 64; low++) {
        for (unsigned high = low; high < 64; high++) {
            const uint64_t bits = UINT64_C(1) << low | UINT64_C(1) << high;
            EXPECT(cvy_lowest_bit(bits) == low && cvy_highest_bit(bits) == high);
        }
    }
}

static void bits_are_counted_in_a_constant_expression(void)
{
    static const int counts[] = {CVY_COUNT_BITS(0U), CVY_COUNT_BITS(UINT32_MAX)};
    EXPECT(counts[0] == 0 && counts[1] == 32);
    for (uint32_t step = 0; step < 100000; step++) {
        const uint32_t bits = step * 0x9e3779b9U;
        EXPECT((size_t)CVY_COUNT_BITS(bits) == cvy_count_bits(bits));
    }
}

static void an_overflowing_product_is_noticed(void)
{
    uint64_t product = 1;
    EXPECT(!cvy_product_overflows(UINT64_MAX, 0, &product) && product == 0);
    EXPECT(!cvy_product_overflows(UINT64_MAX / 3, 3, &product) && product == UINT64_MAX);
    EXPECT(cvy_product_overflows(UINT64_MAX / 3 + 1, 3, &product));
    EXPECT(cvy_product_overflows(UINT64_C(1) << 32, UINT64_C(1) << 32, &product));
}

static void lanes_are_added_one_by_one(void)
{
    static const cvy_lanes lanes = CVY_LANES(0, 1, 2, 3, 4, 5, 6, UINT16_MAX);
    static const uint16_t expected[] = {8, 9, 10, 11, 12, 13, 14, 7};
    const cvy_lanes sum = cvy_lanes_add(lanes, cvy_lanes_all(8));
    EXPECT(sizeof sum == sizeof expected && memcmp((const void *)&sum, expected, sizeof expected) == 0);
}

int main(void)
{
    the_lowest_and_highest_bits_are_found();
    bits_are_counted_in_a_constant_expression();
    an_overflowing_product_is_noticed();
    lanes_are_added_one_by_one();
    return failures != 0;
}
