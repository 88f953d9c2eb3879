/* The rules of the game. Their systems know no kind of unit and no level, and a frame runs them in this
 * order:
 *
 *   grid.c      survey     files each unit by faction and place;
 *   orders.c    obey       carries out the players' orders;
 *   movement.c  pin        marks the soldiers at whom many weapons aim;
 *               steer      heads each unit for its leader or its squad's goal;
 *               move       moves those that are not pinned;
 *   medkits.c   pick_up, carry and heal;
 *   combat.c    aim        each weapon chooses a target, turns to it and fires;
 *               fly        shots home in on their targets;
 *               wound      units take their damage, and may die;
 *               tally, disband and weather count the dead, and clear away empty squads and old craters. */
#ifndef SKIRMISH_SIMULATION_H
#define SKIRMISH_SIMULATION_H

#include "components.h"

/* This frame's damage, collected by victim. */
typedef Threat Wound;
CVY_COMPONENT(Wound,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Wound, attacker), CVY_FIELD(Wound, damage, CVY_I32)));

/* For a system with CVY_SEND(Sound). */
static inline void make_sound(cvy_batch *batch, SoundKind kind, Vector place, cvy_entity source)
{
    cvy_send(batch, Sound, {kind, (int32_t)place.x, (int32_t)place.y, source});
}

void grid_create_systems(cvy_world *world);
void orders_create_systems(cvy_world *world);
void movement_create_systems(cvy_world *world);
void medkits_create_systems(cvy_world *world);
void combat_create_systems(cvy_world *world);

static inline void simulation_create_systems(cvy_world *world)
{
    grid_create_systems(world);
    orders_create_systems(world);
    movement_create_systems(world);
    medkits_create_systems(world);
    combat_create_systems(world);
}

#endif
