/* The live view, through SDL2. */
#ifndef SKIRMISH_WINDOW_H
#define SKIRMISH_WINDOW_H

#include "canvas.h"
#include "common/example.h"

typedef struct Window Window;

/* The mouse works only with a client. On failure, fails the example and returns null. */
Window *window_open(Example *example, cvy_world *world, Canvas *canvas, bool has_client);

/* Shows the world, waits until the next frame is due, and sends the player's input to the world as events. */
void window_update(Window *window);

/* Null is allowed. */
void window_close(Window *window);

#endif
