/* The rules of flocking, as plain arithmetic. Every plan adds up the same neighbours in the same order
 * with these functions, so all plans give the same flock, bit for bit. */
#ifndef BOIDS_RULES_H
#define BOIDS_RULES_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Vector {
    float x, y, z;
} Vector;

static inline Vector plus(Vector a, Vector b)
{
    return (Vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vector minus(Vector a, Vector b)
{
    return (Vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vector times(Vector a, float factor)
{
    return (Vector){a.x * factor, a.y * factor, a.z * factor};
}

static inline float dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* Unlike fminf and fmaxf, these two are one instruction each. They give `limit` for a NaN. */
static inline float at_least(float value, float limit)
{
    return value > limit ? value : limit;
}

static inline float at_most(float value, float limit)
{
    return value < limit ? value : limit;
}

/* Never zero, so that it can be divided by. */
static inline float length(Vector a)
{
    return sqrtf(at_least(dot(a, a), 1e-30f));
}

static inline Vector unit(Vector a)
{
    return times(a, 1 / length(a));
}

typedef struct Rules {
    float cube_side; /* centred on the origin; set from the next two whenever the count changes */
    float density, least_cube_side;
    float initial_speed, least_speed, most_speed;
    float range;
    float view_degrees; /* half of the field of view */
    float alignment, cohesion, separation;
    float wall_strength, recall;
    float cell_ranges; /* about how many ranges a cell of the grid is wide */
} Rules;

static const Rules default_rules = {
    .cube_side = 10,
    .density = 0.4f,
    .least_cube_side = 10,
    .initial_speed = 3,
    .least_speed = 2,
    .most_speed = 7,
    .range = 1.2f,
    .view_degrees = 90,
    .alignment = 1.5f,
    .cohesion = 3,
    .separation = 9,
    .wall_strength = 2,
    .recall = 200,
    .cell_ranges = 1.5f,
};

/* The range and the cosine of the view, squared with their signs kept, so that `sees` needs no root. */
typedef struct Sight {
    float range, cosine;
} Sight;

static inline Sight sight_of(const Rules *rules)
{
    /* The sine of the complement is exactly zero at a right angle. */
    float cosine = (float)sin((90 - rules->view_degrees) * (3.14159265358979323846 / 180));
    return (Sight){rules->range * fabsf(rules->range), cosine * fabsf(cosine)};
}

/* Has no branch, so that a loop over `other` vectorises. */
static inline bool sees(Sight sight, Vector position, Vector velocity, Vector other)
{
    Vector offset = minus(other, position);
    float distance = dot(offset, offset);
    float ahead = dot(offset, velocity);
    float least_ahead = sight.cosine * dot(velocity, velocity) * distance;
    return (distance < sight.range) & (distance > 0) & (ahead * fabsf(ahead) >= least_ahead);
}

/* Sums over a boid's neighbours. */
typedef struct Company {
    Vector velocity;
    float count;
    Vector offset; /* from the boid to them */
    Vector away;
} Company;

static inline void join_company(Company *company, Vector offset, Vector velocity)
{
    company->velocity = plus(company->velocity, velocity);
    company->count += 1;
    company->offset = plus(company->offset, offset);
    company->away = minus(company->away, unit(offset));
}

/* The weighted mean of a sum over `count` neighbours; zero if there are none. */
static inline Vector weighted_mean(Vector sum, float count, float weight)
{
    return times(sum, weight * (1 / at_least(count, 1)));
}

static inline Vector alignment_force(const Rules *rules, Vector velocities, float count, Vector own)
{
    return weighted_mean(minus(velocities, times(own, count)), count, rules->alignment);
}

/* What the three steering systems add up, in their order. */
static inline Vector steering(const Rules *rules, const Company *company, Vector velocity)
{
    Vector force = alignment_force(rules, company->velocity, company->count, velocity);
    force = plus(force, weighted_mean(company->offset, company->count, rules->cohesion));
    return plus(force, weighted_mean(company->away, company->count, rules->separation));
}

static inline float wall_push(const Rules *rules, float coordinate)
{
    float distance = at_least(rules->cube_side / 2 - fabsf(coordinate), 0.01f);
    return copysignf(1, -coordinate) * rules->wall_strength / distance;
}

static inline void apply_walls(Rules rules, size_t count, const Vector *restrict positions,
                               Vector *restrict accelerations)
{
    for (size_t i = 0; i < count; i++) {
        Vector at = positions[i];
        Vector push = {wall_push(&rules, at.x), wall_push(&rules, at.y), wall_push(&rules, at.z)};
        Vector inside = plus(accelerations[i], push);
        Vector outside = times(unit(at), -rules.recall);
        bool out = at_least(fabsf(at.x), at_least(fabsf(at.y), fabsf(at.z))) > rules.cube_side / 2;
        accelerations[i] =
            (Vector){out ? outside.x : inside.x, out ? outside.y : inside.y, out ? outside.z : inside.z};
    }
}

static inline void apply_motion(Rules rules, float dt, size_t count, Vector *restrict positions,
                                Vector *restrict velocities, Vector *restrict accelerations)
{
    for (size_t i = 0; i < count; i++) {
        Vector velocity = plus(velocities[i], times(accelerations[i], dt));
        float speed = length(velocity);
        velocity = times(velocity, at_most(at_least(speed, rules.least_speed), rules.most_speed) / speed);
        velocities[i] = velocity;
        positions[i] = plus(positions[i], times(velocity, dt));
        accelerations[i] = (Vector){0, 0, 0};
    }
}

#endif
