/* Paints smooth-edged shapes into pixels, for both the picture and the window. Shapes are given in metres. */
#ifndef SKIRMISH_CANVAS_H
#define SKIRMISH_CANVAS_H

#include "vector.h"

#include <stdint.h>

enum {
    CANVAS_WIDTH = 1200,
    CANVAS_HEIGHT = 800
};

/* Too large for the stack. */
typedef struct Canvas {
    float scale; /* pixels to a metre */
    uint8_t pixels[CANVAS_HEIGHT][CANVAS_WIDTH][3];
} Canvas;

typedef struct {
    uint8_t red, green, blue;
    float opacity;
} Colour;

/* Fills the canvas, and scales it to show a field of this size. */
void canvas_clear(Canvas *canvas, Vector size, Colour colour);

/* A box that reaches `half.x` along `heading` and `half.y` across it, and then `rounding` further all round.
 */
void canvas_box(Canvas *canvas, Vector centre, Vector heading, Vector half, float rounding, Colour colour);
void canvas_disc(Canvas *canvas, Vector centre, float radius, Colour colour);
void canvas_line(Canvas *canvas, Vector from, Vector to, float width, Colour colour);

#endif
