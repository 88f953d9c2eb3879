/* Keeps a Chipmunk body for each unit, as a game does for picking, debris or ragdolls. */
#ifndef SKIRMISH_MIRROR_H
#define SKIRMISH_MIRROR_H

#include "components.h"

#include <chipmunk/chipmunk.h>

/* A local resource, which is bound since the world must not copy what it points to. */
typedef struct {
    cpSpace *space;
    cpShape **shapes; /* by cvy_entity_index; null where there is no unit */
    size_t capacity;
    uint64_t added, removed, checks;
} Mirror;
CVY_COMPONENT(Mirror, .kind = CVY_LOCAL);

/* Binds `mirror`, which is zeroed, and adds two local systems: one that keeps it up to date, and one that
 * fails the step if it then differs from the world. */
void mirror_open(Mirror *mirror, cvy_world *world);

/* Calls `visit` for each of the faction's units whose bounds meet the box that has these corners. */
void mirror_pick(const Mirror *mirror, uint32_t faction, Vector from, Vector to,
                 void (*visit)(cvy_entity unit, void *context), void *context);

/* Frees what the mirror holds. The world must not be stepped again. */
void mirror_close(Mirror *mirror);

#endif
