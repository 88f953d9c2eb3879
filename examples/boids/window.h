/* The live view, through SDL2. */
#ifndef BOIDS_WINDOW_H
#define BOIDS_WINDOW_H

#include "common/example.h"
#include "draw.h"

typedef struct Window Window;

/* Opens a window and adds the system that draws into it. On failure, fails the example and returns null. */
Window *window_open(Example *example, const Boids *boids, Canvas *canvas);

/* Obeys the keys, runs a frame unless paused, and shows it. */
void window_step(Window *window);

/* Null is allowed. */
void window_close(Window *window);

#endif
