/* Medkits lie about until a unit picks one up. Nothing here drops them: the rule of Carried does that. */
#include "grid.h"
#include "simulation.h"

#define REACH 1.5f

enum {
    FRAMES_TO_NOTICE = 16, /* on average */
    FRAMES_PER_POINT = 4
};

/* A faction notices a medkit only now and then, so that a heap of them does not all go to one unit. */
static void pick_up(cvy_batch *batch)
{
    const Position *position = cvy_read(batch, Position);
    const cvy_field_index *carried = cvy_read_index(batch, Carried, by);
    const uint64_t seed = cvy_read_resource(batch, Battle)->seed;
    const Grid grid = grid_read(batch);

    for (size_t i = 0; i < batch->count; i++) {
        cvy_random random = cvy_random_stream(seed, batch->tick, batch->entities[i]);
        const uint32_t faction = cvy_random_next(&random) % FRAMES_TO_NOTICE;
        const cvy_entity unit =
            faction < FACTION_COUNT ? grid_nearest(&grid, faction, position[i], REACH) : 0;
        if (unit && cvy_holders(carried, unit).count == 0) {
            cvy_defer_set(batch->commands, batch->entities[i], Carried, {unit});
        }
    }
}

static void carry(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    const Carried *carried = cvy_read(batch, Carried);

    for (size_t i = 0; i < batch->count; i++) {
        const Position *carrier = cvy_lookup(batch, carried[i].by, Position);
        position[i] = carrier ? *carrier : position[i];
    }
}

static void heal(cvy_batch *batch)
{
    if (batch->tick % FRAMES_PER_POINT != 0) {
        return;
    }
    Health *health = cvy_write(batch, Health);
    const cvy_field_index *carried = cvy_read_index(batch, Carried, by);

    for (size_t i = 0; i < batch->count; i++) {
        if (health[i].points < health[i].full && cvy_holders(carried, batch->entities[i]).count > 0) {
            health[i].points++;
        }
    }
}

void medkits_create_systems(cvy_world *world)
{
    /* `carry` writes the positions of items and looks up only those of units, so it can run in parallel. */
    const cvy_query units = cvy_query_create(world, CVY_TERMS(CVY_WITH(Body)));
    const cvy_system_desc systems[] = {
        {.name = "pick_up",
         .each = pick_up,
         .terms = CVY_TERMS(CVY_READ(Position), CVY_WITH(Medkit), CVY_WITHOUT(Carried),
                            CVY_INDEX(Carried, by), GRID_TERMS)},
        {.name = "carry",
         .each = carry,
         .terms = CVY_TERMS(CVY_WRITE(Position), CVY_READ(Carried), CVY_WITHOUT(Body),
                            CVY_LOOKUP_IN(Position, units))},
        {.name = "heal", .each = heal, .terms = CVY_TERMS(CVY_WRITE(Health), CVY_INDEX(Carried, by))},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        cvy_system_create(world, &systems[i]);
    }
}
