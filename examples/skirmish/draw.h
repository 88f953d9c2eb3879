/* Draws the battle from above. */
#ifndef SKIRMISH_DRAW_H
#define SKIRMISH_DRAW_H

#include "canvas.h"

#include <covey/covey.h>

/* For the host, between steps. */
void draw_battle(Canvas *canvas, cvy_world *world);

#endif
