/* Eight 16-bit numbers that are added at once: a vector in GNU C, and a loop for other compilers. */
#ifndef COVEY_BASE_LANES_H
#define COVEY_BASE_LANES_H

#include "base/compiler.h"

/* clang-format off */
#ifdef CVY_GNU_C

typedef uint16_t cvy_lanes __attribute__((vector_size(16)));

#define CVY_LANES(...) {__VA_ARGS__}
#define cvy_lanes_all(value) ((cvy_lanes){0} + (uint16_t)(value))
#define cvy_lanes_add(first, second) ((first) + (second))

#else

#define CVY_LANES(...) {{__VA_ARGS__}}
/* clang-format on */

typedef struct cvy_lanes {
    uint16_t values[8];
} cvy_lanes;

CVY_INLINE cvy_lanes cvy_lanes_all(uint16_t value)
{
    return (cvy_lanes){{value, value, value, value, value, value, value, value}};
}

CVY_INLINE cvy_lanes cvy_lanes_add(cvy_lanes first, cvy_lanes second)
{
    for (size_t lane = 0; lane < CVY_LENGTH(first.values); lane++)
        first.values[lane] = (uint16_t)(first.values[lane] + second.values[lane]);
    return first;
}

#endif

#endif
