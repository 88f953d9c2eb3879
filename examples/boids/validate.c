/* Checks a plan against `direct` in every frame. A fused plan keeps no neighbours, but since the sums are
 * taken in one order, its steering must be exactly what the right neighbours give. */
#include "systems.h"

static void validate(cvy_batch *batch)
{
    const cvy_list *list = cvy_collected(batch, Resident);
    const Resident *residents = list->items;
    const Rules *rules = cvy_read_resource(batch, Rules);
    const Sight sight = sight_of(rules);
    const Position *position = cvy_read(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    const Acceleration *acceleration = cvy_read(batch, Acceleration);
    const Neighbours *neighbours = cvy_read(batch, Neighbours);
    for (size_t i = 0; i < batch->count; i++) {
        Company company = {0};
        size_t count = 0;
        bool agrees = true;
        for (size_t at = 0;
             (at = next_seen(sight, position[i], velocity[i], residents, at, list->count)) < list->count;
             at++, count++) {
            join_company(&company, minus(residents[at].position, position[i]), residents[at].velocity);
            agrees &= !neighbours ||
                      (count < neighbours[i].count && cvy_items(&neighbours[i])[count] == residents[at].boid);
        }
        Vector expected = steering(rules, &company, velocity[i]);
        agrees &= !neighbours || count == neighbours[i].count;
        agrees &= expected.x == acceleration[i].x && expected.y == acceleration[i].y &&
                  expected.z == acceleration[i].z;
        if (!agrees) {
            cvy_send(batch, Mismatch, {batch->entities[i]});
        }
    }
}

void boids_add_validation(const Boids *boids)
{
    /* It comes behind the three rules and ahead of the walls, which are last in the group. */
    cvy_system_create(boids->world,
                      &(cvy_system_desc){
                          .name = "validate",
                          .group = cvy_system_find(boids->world, "steer"),
                          .terms = CVY_TERMS(CVY_READ(Position), CVY_READ(Velocity), CVY_READ(Acceleration),
                                             CVY_READ(Neighbours, CVY_OPTIONAL), CVY_READ_COLLECTED(Resident),
                                             CVY_READ_RESOURCE(Rules), CVY_SEND(Mismatch)),
                          .each = validate,
                      });
}
