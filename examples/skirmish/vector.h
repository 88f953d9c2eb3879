/* Vectors in the plane. They need only arithmetic and square roots, which every platform rounds alike. */
#ifndef SKIRMISH_VECTOR_H
#define SKIRMISH_VECTOR_H

#include <math.h>
#include <stdbool.h>

typedef struct Vector {
    float x, y;
} Vector;

static inline Vector plus(Vector a, Vector b)
{
    return (Vector){a.x + b.x, a.y + b.y};
}

static inline Vector minus(Vector a, Vector b)
{
    return (Vector){a.x - b.x, a.y - b.y};
}

static inline Vector times(Vector a, float factor)
{
    return (Vector){a.x * factor, a.y * factor};
}

static inline Vector perpendicular(Vector a)
{
    return (Vector){-a.y, a.x};
}

static inline float dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y;
}

static inline float length(Vector a)
{
    return sqrtf(dot(a, a));
}

static inline bool within(Vector a, Vector b, float range)
{
    return dot(minus(a, b), minus(a, b)) <= range * range;
}

/* Of length one, or zero if `a` is. */
static inline Vector direction(Vector a)
{
    const float size = length(a);
    return size > 0 ? times(a, 1 / size) : a;
}

/* Turns one direction towards another, by at most about `angle` radians. */
static inline Vector turn_towards(Vector heading, Vector wanted, float angle)
{
    const float sideways = dot(perpendicular(heading), wanted);
    if (dot(heading, wanted) > 0 && fabsf(sideways) <= angle) {
        return wanted;
    }
    return direction(plus(heading, times(perpendicular(heading), sideways < 0 ? -angle : angle)));
}

#endif
