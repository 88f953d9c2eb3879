/* What the files of the simulation offer one another. */
#ifndef BOIDS_SYSTEMS_H
#define BOIDS_SYSTEMS_H

#include "boids.h"

void create_manager_systems(cvy_world *world);
void create_plan_systems(cvy_world *world);

/* The tag that selects a plan's system. */
const cvy_type *plan_tag(Plan plan);

/* Whether a plan fills Neighbours, rather than steering by itself. */
bool plan_has_buffer(Plan plan);

/* The first of the residents [at, end) that the boid sees, or `end`. Over the whole list, this is `direct`.
 */
static inline size_t next_seen(Sight sight, Vector position, Vector velocity, const Resident *residents,
                               size_t at, size_t end)
{
    for (; at < end; at++) {
        Vector offset = minus(residents[at].position, position);
        if (dot(offset, offset) < sight.range && sees(sight, position, velocity, residents[at].position)) {
            break;
        }
    }
    return at;
}

#endif
