/* A second world that runs no system, and follows the match through parcels, as a remote viewer's would. */
#ifndef SKIRMISH_SPECTATOR_H
#define SKIRMISH_SPECTATOR_H

#include "common/example.h"

typedef struct {
    cvy_world *world;
    cvy_query sent, received;
    cvy_endpoint *sender, *receiver;
    uint64_t joined;         /* the frame of the first parcel */
    size_t first_bytes;      /* of that parcel, which is whole */
    uint64_t parcels, bytes; /* of the later ones, which have only changes */
} Spectator;

/* Sends the spectator what has changed, or everything if this is the first call, with a zeroed `spectator`.
 * Fails the example if the two worlds then differ. */
void spectator_update(Spectator *spectator, cvy_world *match, Example *example);

void spectator_print_summary(const Spectator *spectator);
void spectator_close(Spectator *spectator);

#endif
