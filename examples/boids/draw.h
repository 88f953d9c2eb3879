/* Draws the flock into pixels, for both the picture and the window. */
#ifndef BOIDS_DRAW_H
#define BOIDS_DRAW_H

#include "boids.h"

enum {
    CANVAS_WIDTH = 900,
    CANVAS_HEIGHT = 760
};

/* Too large for the stack. */
typedef struct Canvas {
    float cube_side;
    uint8_t pixels[CANVAS_HEIGHT][CANVAS_WIDTH][3];
    float depths[CANVAS_HEIGHT][CANVAS_WIDTH];
} Canvas;

/* Leaves only the edges of the cube. */
void canvas_clear(Canvas *canvas, const Rules *rules);

/* Draws a batch of Boids.all onto the Canvas that is its context. Batches must take turns. */
void canvas_draw_boids(cvy_batch *batch);

#endif
