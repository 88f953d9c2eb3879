/* Every shape is a rounded box. A pixel's distance from its edge says how much of the pixel is covered. */
#include "canvas.h"

#include <string.h>

static float clamp(float value, float least, float most)
{
    return value > least ? (value < most ? value : most) : least;
}

static void blend(uint8_t pixel[3], Colour colour, float cover)
{
    const uint8_t paint[3] = {colour.red, colour.green, colour.blue};
    for (int i = 0; i < 3; i++) {
        pixel[i] = (uint8_t)lrintf((float)pixel[i] + (float)(paint[i] - pixel[i]) * cover);
    }
}

void canvas_clear(Canvas *canvas, Vector size, Colour colour)
{
    canvas->scale = fminf(CANVAS_WIDTH / size.x, CANVAS_HEIGHT / size.y);
    for (int x = 0; x < CANVAS_WIDTH; x++) {
        blend(canvas->pixels[0][x], colour, 1);
    }
    for (int y = 1; y < CANVAS_HEIGHT; y++) {
        memcpy(canvas->pixels[y], canvas->pixels[0], sizeof canvas->pixels[0]);
    }
}

void canvas_box(Canvas *canvas, Vector centre, Vector heading, Vector half, float rounding, Colour colour)
{
    centre = times(centre, canvas->scale);
    half = times(half, canvas->scale);
    rounding *= canvas->scale;
    const float reach = length(half) + rounding + 2;
    const int left = (int)clamp(centre.x - reach, 0, CANVAS_WIDTH);
    const int right = (int)clamp(centre.x + reach, 0, CANVAS_WIDTH);
    const int top = (int)clamp(centre.y - reach, 0, CANVAS_HEIGHT);
    const int bottom = (int)clamp(centre.y + reach, 0, CANVAS_HEIGHT);

    for (int y = top; y < bottom; y++) {
        for (int x = left; x < right; x++) {
            const Vector offset = minus((Vector){(float)x + 0.5f, (float)y + 0.5f}, centre);
            const Vector outside = {clamp(fabsf(dot(offset, heading)) - half.x, 0, reach),
                                    clamp(fabsf(dot(offset, perpendicular(heading))) - half.y, 0, reach)};
            const float cover = clamp(rounding + 0.5f - length(outside), 0, 1);
            if (cover > 0) {
                blend(canvas->pixels[y][x], colour, cover * colour.opacity);
            }
        }
    }
}

void canvas_disc(Canvas *canvas, Vector centre, float radius, Colour colour)
{
    canvas_box(canvas, centre, (Vector){1, 0}, (Vector){0, 0}, radius, colour);
}

void canvas_line(Canvas *canvas, Vector from, Vector to, float width, Colour colour)
{
    const Vector half = times(minus(to, from), 0.5f);
    if (length(half) > 0) {
        canvas_box(canvas, plus(from, half), direction(half), (Vector){length(half), 0}, width / 2, colour);
    }
}
