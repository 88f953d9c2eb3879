/* What only a player's machine has: a selection, sounds, and a mirror in a physics engine. All of its types
 * and systems are local, so the library refuses anything here that could change the simulation. */
#ifndef SKIRMISH_CLIENT_H
#define SKIRMISH_CLIENT_H

#include "common/example.h"
#include "components.h"

enum {
    CLIENT_FACTION = RED
};

CVY_TAG(Selected, .kind = CVY_LOCAL);

/* An event that replaces the selection: the mouse was pressed at one place and released at the other. */
typedef struct {
    Vector from, to;
} Drag;
CVY_COMPONENT(Drag, .kind = CVY_LOCAL);

typedef struct Client Client;

/* Adds the client's systems. It lists its sounds in the file `sounds_path`, unless that is null. On failure,
 * fails the example and returns null. */
Client *client_open(Example *example, cvy_world *world, const char *sounds_path);

void client_print_summary(const Client *client, cvy_world *world);

/* The world must not be stepped again. Null is allowed. */
void client_close(Client *client, Example *example);

#endif
