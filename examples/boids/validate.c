/* Checks a plan against `direct` in every frame. A fused plan keeps no neighbours, but since the sums are
 * taken in one order, its steering must be exactly what the right neighbours give. */
#include "systems.h"

static bool same(Vector a, Vector b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* `direct` takes its candidates from the grid too, so the grid needs a check of its own. */
static bool is_at_home(const cvy_list *list, Grid grid, Position position, Velocity velocity)
{
    const Resident *residents = list->items;
    const cvy_range cell = cvy_list_find(list, grid_cell(grid, position), grid_cell(grid, position));
    for (size_t at = cell.begin; at < cell.end; at++) {
        if (same(residents[at].position, position) && same(residents[at].velocity, velocity)) {
            return true;
        }
    }
    return false;
}

static void validate(cvy_batch *batch)
{
    const cvy_list *list = cvy_collected(batch, Resident);
    const Resident *residents = list->items;
    const Rules *rules = cvy_read_resource(batch, Rules);
    const Grid grid = *cvy_read_resource(batch, Grid);
    const Sight sight = sight_of(rules);
    const Position *position = cvy_read(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    const Acceleration *acceleration = cvy_read(batch, Acceleration);
    const Neighbours *neighbours = cvy_read(batch, Neighbours);
    for (size_t i = 0; i < batch->count; i++) {
        Company company = {0};
        size_t count = 0;
        bool agrees = list->count == batch->total && is_at_home(list, grid, position[i], velocity[i]);
        for (size_t at = 0;
             (at = next_seen(sight, position[i], velocity[i], residents, at, list->count)) < list->count;
             at++, count++) {
            join_company(&company, minus(residents[at].position, position[i]), residents[at].velocity);
            agrees &= !neighbours ||
                      (count < neighbours[i].count && cvy_items(&neighbours[i])[count] == residents[at].boid);
        }
        Vector expected = steering(rules, &company, velocity[i]);
        agrees &= !neighbours || count == neighbours[i].count;
        agrees &= same(expected, acceleration[i]);
        if (!agrees) {
            cvy_send(batch, Mismatch, {batch->entities[i]});
        }
    }
}

void boids_add_validation(const Boids *boids)
{
    /* It comes behind the three rules and ahead of the walls, which are last in the group. */
    cvy_system_create(
        boids->world,
        &(cvy_system_desc){
            .name = "validate",
            .group = cvy_system_find(boids->world, "steer"),
            .terms = CVY_TERMS(CVY_READ(Position), CVY_READ(Velocity), CVY_READ(Acceleration),
                               CVY_READ(Neighbours, CVY_OPTIONAL), CVY_READ_COLLECTED(Resident),
                               CVY_READ_RESOURCE(Rules), CVY_READ_RESOURCE(Grid), CVY_SEND(Mismatch)),
            .each = validate,
        });
}
