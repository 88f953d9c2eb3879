/* How units get about: they keep formation, halt before an enemy, and cannot move under heavy fire. */
#include "grid.h"
#include "simulation.h"

#define HALTING_RANGE 7.5f
#define TURN_RATE 2.5f
#define ELBOW_ROOM 0.4f

enum {
    WEAPONS_TO_PIN = 3
};

/* The index answers "who targets me?". */
static void pin(cvy_batch *batch)
{
    const cvy_field_index *targets = cvy_read_index(batch, Target, unit);

    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity soldier = batch->entities[i];
        const bool under_fire = cvy_holders(targets, soldier).count >= WEAPONS_TO_PIN;
        const bool pinned = cvy_has(batch->world, soldier, Pinned);
        if (under_fire && !pinned) {
            cvy_defer_add(batch->commands, soldier, Pinned);
        } else if (pinned && !under_fire) {
            cvy_defer_remove(batch->commands, soldier, Pinned);
        }
    }
}

/* Away from the friends that stand too close. A unit finds itself too, which pushes it in no direction. */
static Vector jostle(const Grid *grid, uint32_t faction, Vector position, float radius)
{
    Vector push = {0, 0};
    Search search = grid_search(grid, faction, position, radius + LARGEST_RADIUS + ELBOW_ROOM);
    for (const Sighting *other; (other = grid_next(&search));) {
        const Vector away = minus(position, other->position);
        const float overlap = radius + other->radius + ELBOW_ROOM - length(away);
        if (overlap > 0) {
            push = plus(push, times(direction(away), 4 * overlap * other->radius / radius));
        }
    }
    return push;
}

static void steer(cvy_batch *batch)
{
    Velocity *velocity = cvy_write(batch, Velocity);
    Heading *heading = cvy_write(batch, Heading);
    const Position *position = cvy_read(batch, Position);
    const Body *body = cvy_read(batch, Body);
    const Faction *faction = cvy_read(batch, Faction);
    const Follows *follows = cvy_read(batch, Follows);
    const cvy_links *links = cvy_read(batch, cvy_links);
    const Grid grid = grid_read(batch);

    for (size_t i = 0; i < batch->count; i++) {
        const Position *leader = follows ? cvy_lookup(batch, follows[i].leader, Position) : NULL;
        const Squad *squad = leader ? NULL : cvy_lookup(batch, links[i].parent, Squad);
        const Vector goal = leader ? plus(*leader, follows[i].offset) : squad ? squad->goal : position[i];
        velocity[i] = jostle(&grid, faction[i].number, position[i], body[i].radius);
        if (!within(position[i], goal, body[i].radius) &&
            !grid_nearest(&grid, enemy_of(faction[i].number), position[i], HALTING_RANGE)) {
            heading[i] = turn_towards(heading[i], direction(minus(goal, position[i])), TURN_RATE * batch->dt);
            velocity[i] = plus(velocity[i], times(heading[i], body[i].speed));
        }
    }
}

/* Pinned soldiers stay in their rows, so the batch lists the rows between them. */
static void move(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);

    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        position[i] = plus(position[i], times(velocity[i], batch->dt));
    }
}

void movement_create_systems(cvy_world *world)
{
    const cvy_system_desc systems[] = {
        {.name = "pin",
         .each = pin,
         .terms = CVY_TERMS(CVY_WITH(Body), CVY_WITHOUT(Hull), CVY_INDEX(Target, unit))},
        {.name = "steer",
         .each = steer,
         .terms = CVY_TERMS(CVY_WRITE(Velocity), CVY_WRITE(Heading), CVY_READ(Position), CVY_READ(Body),
                            CVY_READ(Faction), CVY_READ(Follows, CVY_OPTIONAL), CVY_READ(cvy_links),
                            CVY_LOOKUP(Position), CVY_LOOKUP(Squad), GRID_TERMS)},
        {.name = "move",
         .each = move,
         .terms = CVY_TERMS(CVY_WRITE(Position, CVY_ROW_LIST), CVY_READ(Velocity), CVY_WITHOUT(Pinned))},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        cvy_system_create(world, &systems[i]);
    }
}
