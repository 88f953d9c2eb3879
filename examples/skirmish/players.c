/* Each player keeps sending squads to the middle of the field, replaces losses and now and then shells an
 * enemy. A player is outside the simulation: it looks at the world, and changes it only through orders. */
#include "players.h"

#define ARRIVAL_RANGE 4.0f

/* On average, for each squad. */
enum {
    FRAMES_PER_MARCH = 60,
    FRAMES_PER_BARRAGE = 4000
};

enum {
    FRAMES_PER_RECRUIT = 20
};

Players players_create(cvy_world *world)
{
    Players players = {.squads = cvy_query_create(world, CVY_TERMS(CVY_WITH(Squad)))};
    for (uint32_t faction = 0; faction < FACTION_COUNT; faction++) {
        players.armies[faction] = cvy_query_create(world, CVY_TERMS(CVY_WHERE(Faction, number, faction)));
    }
    return players;
}

/* Between two fractions of the way from the faction's own edge of the field to the enemy's. */
static Vector random_place(cvy_world *world, cvy_random *random, uint32_t faction, float least, float most)
{
    const Vector size = cvy_get_resource(world, Battle)->size;
    const float forward = least + (most - least) * cvy_random_float(random);
    const float across = 0.1f + 0.8f * cvy_random_float(random);
    return (Vector){size.x * (faction == RED ? forward : 1 - forward), size.y * across};
}

/* A squad keeps its goal until it has arrived, so an order from the mouse stands too. */
static void consider_squad(cvy_world *world, cvy_entity entity, void *seed)
{
    const Squad squad = *cvy_get(world, entity, Squad);
    const Position *first_unit = cvy_get(world, cvy_get_links(world, entity).first_child, Position);
    if (!first_unit) {
        return;
    }
    const Position place = *first_unit;
    cvy_random random = cvy_random_stream(*(const uint64_t *)seed, cvy_world_frame(world), entity);
    if (cvy_random_next(&random) % FRAMES_PER_MARCH == 0 && within(place, squad.goal, ARRIVAL_RANGE)) {
        const Vector goal = random_place(world, &random, squad.faction, 0.5f, 0.7f);
        cvy_world_send(world, Order, {squad.faction, ORDER_MARCH, goal, entity});
    }
    if (cvy_random_next(&random) % FRAMES_PER_BARRAGE == 0) {
        cvy_world_send(world, Order, {enemy_of(squad.faction), ORDER_BARRAGE, place, 0});
    }
}

static void send_orders(const Players *players, cvy_world *world, uint64_t seed)
{
    cvy_query_visit(world, players->squads, consider_squad, &seed);

    const uint64_t frame = cvy_world_frame(world);
    for (uint32_t faction = 0; faction < FACTION_COUNT && frame % FRAMES_PER_RECRUIT == 0; faction++) {
        const uint32_t strength = cvy_get_resource(world, Battle)->strengths[faction];
        if (cvy_query_count(world, players->armies[faction]) < strength) {
            cvy_random random = cvy_random_stream(seed, frame, faction);
            const Vector camp = random_place(world, &random, faction, 0.05f, 0.15f);
            cvy_world_send(world, Order, {faction, ORDER_RECRUIT, camp, 0});
        }
    }
}

void players_send_orders(const Players *players, cvy_world *world)
{
    send_orders(players, world, cvy_get_resource(world, Battle)->seed);
}

void players_send_wrong_orders(const Players *players, cvy_world *world, uint64_t guess)
{
    cvy_random random =
        cvy_random_stream(~cvy_get_resource(world, Battle)->seed, cvy_world_frame(world), guess);
    send_orders(players, world, cvy_random_next(&random));

    const uint32_t faction = cvy_random_next(&random) % FACTION_COUNT;
    const Vector camp = random_place(world, &random, faction, 0.05f, 0.15f);
    const Vector front = random_place(world, &random, faction, 0.5f, 0.7f);
    cvy_world_send(world, Order, {faction, ORDER_RECRUIT, camp, 0});
    cvy_world_send(world, Order, {faction, ORDER_BARRAGE, front, 0});
}
