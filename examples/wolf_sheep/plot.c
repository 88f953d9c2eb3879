/* Draws the populations as three lines, over a grid with numbered axes. */
#include "wolf_sheep/plot.h"

#include "common/picture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 900,
    HEIGHT = 500,
    LEFT = 110, /* the edges of the area within the axes */
    RIGHT = WIDTH - 40,
    TOP = 50,
    BOTTOM = HEIGHT - 60,
    DOT = 3,           /* pixels across a line, and across a dot of a letter */
    ADVANCE = 4 * DOT, /* from one letter to the next */
    SERIES = 3
};

typedef struct {
    uint8_t rgb[3];
} Colour;
typedef struct {
    Colour pixels[HEIGHT][WIDTH];
} Canvas;

static const Colour ink = {{70, 70, 70}}, faint = {{225, 225, 225}};
static const char *const names[SERIES] = {"SHEEP", "WOLVES", "GRASS"};
static const Colour colours[SERIES] = {{{0, 114, 178}}, {{213, 94, 0}}, {{0, 158, 115}}};

static size_t population(const Census *census, int series)
{
    return (const size_t[SERIES]){census->sheep, census->wolves, census->grass}[series];
}

static void fill(Canvas *canvas, int left, int top, int width, int height, Colour colour)
{
    for (int y = top < 0 ? 0 : top; y < top + height && y < HEIGHT; y++) {
        for (int x = left < 0 ? 0 : left; x < left + width && x < WIDTH; x++) {
            canvas->pixels[y][x] = colour;
        }
    }
}

/* A letter is five rows of three dots, and each octal digit is a row. Only the chart's letters are here. */
static void write_text(Canvas *canvas, int left, int top, const char *text, Colour colour)
{
    static const char letters[] = "0123456789AEGHLOPRSTVW";
    static const uint16_t shapes[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111,
                                      075757, 075717, 025755, 074647, 034553, 055755, 044447, 025552,
                                      065644, 065655, 034216, 072222, 055552, 055775};
    for (; *text; text++, left += ADVANCE) {
        const unsigned shape = shapes[strchr(letters, *text) - letters];
        for (int dot = 0; dot < 15; dot++) {
            if (shape >> (14 - dot) & 1) {
                fill(canvas, left + dot % 3 * DOT, top + dot / 3 * DOT, DOT, DOT, colour);
            }
        }
    }
}

/* The least of 1, 2, 5, 10, 20 and so on that cuts `range` into at most six parts. */
static size_t tick_spacing(size_t range)
{
    size_t spacing = 1;
    for (int i = 0; 6 * spacing < range; i++) {
        spacing = i % 3 == 1 ? spacing / 2 * 5 : spacing * 2;
    }
    return spacing;
}

static int x_of(size_t step, size_t steps)
{
    return LEFT + (int)((RIGHT - LEFT) * step / steps);
}

static int y_of(size_t value, size_t highest)
{
    return BOTTOM - (int)((BOTTOM - TOP) * value / highest);
}

static void draw_axes(Canvas *canvas, uint64_t first_step, size_t steps, size_t highest)
{
    char label[24];
    for (size_t value = 0; value <= highest; value += tick_spacing(highest)) {
        const int y = y_of(value, highest), length = snprintf(label, sizeof label, "%zu", value);
        fill(canvas, LEFT, y, RIGHT - LEFT, 1, value ? faint : ink);
        write_text(canvas, LEFT - (length + 1) * ADVANCE, y - 2 * DOT, label, ink);
    }
    for (size_t step = 0; step <= steps; step += tick_spacing(steps)) {
        const int x = x_of(step, steps),
                  length = snprintf(label, sizeof label, "%" PRIu64, first_step + step);
        fill(canvas, x, TOP, 1, BOTTOM - TOP, step ? faint : ink);
        write_text(canvas, x - length * ADVANCE / 2, BOTTOM + ADVANCE, label, ink);
    }
    write_text(canvas, (LEFT + RIGHT) / 2 - 2 * ADVANCE, BOTTOM + 3 * ADVANCE, "STEP", ink);
}

static void draw_line(Canvas *canvas, int x, int y, int to_x, int to_y, Colour colour)
{
    const int dots = abs(to_x - x) + abs(to_y - y) + 1;
    for (int i = 0; i <= dots; i++) {
        fill(canvas, x + (to_x - x) * i / dots - DOT / 2, y + (to_y - y) * i / dots - DOT / 2, DOT, DOT,
             colour);
    }
}

void plot_write(Example *example, const char *path, const Census *history, size_t count, uint64_t first_step)
{
    Canvas *canvas = malloc(sizeof *canvas);
    if (!canvas) {
        example_fail(example, "there is no memory for the picture");
        return;
    }
    memset(canvas, 255, sizeof *canvas);

    const size_t steps = count > 1 ? count - 1 : 1;
    size_t highest = 1;
    for (size_t i = 0; i < count; i++) {
        for (int series = 0; series < SERIES; series++) {
            const size_t value = population(&history[i], series);
            highest = value > highest ? value : highest;
        }
    }
    draw_axes(canvas, first_step, steps, highest);
    for (int series = 0; series < SERIES; series++) {
        write_text(canvas, LEFT + series * 9 * ADVANCE, TOP - 10 * DOT, names[series], colours[series]);
        for (size_t i = 0; i < count; i++) {
            const size_t before = i ? i - 1 : 0;
            draw_line(canvas, x_of(before, steps), y_of(population(&history[before], series), highest),
                      x_of(i, steps), y_of(population(&history[i], series), highest), colours[series]);
        }
    }
    example_write_png(example, path, (const uint8_t *)canvas, WIDTH, HEIGHT);
    free(canvas);
}
