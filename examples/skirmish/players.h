/* Stands in for the two players, and for the network that brings their orders. */
#ifndef SKIRMISH_PLAYERS_H
#define SKIRMISH_PLAYERS_H

#include "components.h"

typedef struct {
    cvy_query squads;
    cvy_query armies[FACTION_COUNT]; /* each faction's units */
} Players;

Players players_create(cvy_world *world);

/* Sends the orders for the next frame. They depend on the simulated state alone. */
void players_send_orders(const Players *players, cvy_world *world);

/* Sends orders that the players never gave, a recruit and a barrage among them. Each `guess` gives others. */
void players_send_wrong_orders(const Players *players, cvy_world *world, uint64_t guess);

#endif
