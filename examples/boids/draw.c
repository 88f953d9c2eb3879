/* Each boid is a streak whose colour shows its heading, so a flock is a patch of one colour. Far ones fade.
 */
#include "draw.h"

static const Vector background = {10, 13, 22};
static const Vector edge_colour = {90, 100, 130};

/* From the cube of side 1 to pixels, with the depth in z. */
static Vector project(Vector point)
{
    static const Vector right = {0.9210f, 0, -0.3894f};
    static const Vector up = {-0.0963f, 0.9689f, -0.2279f};
    static const Vector toward_eye = {0.3773f, 0.2474f, 0.8924f};
    const float eye_distance = 2.6f;
    float depth = -dot(point, toward_eye);
    float zoom = 1.8f * CANVAS_HEIGHT / at_least(eye_distance + depth, 0.5f);
    return (Vector){0.5f * CANVAS_WIDTH + dot(point, right) * zoom,
                    0.42f * CANVAS_HEIGHT - dot(point, up) * zoom, depth};
}

static void paint(uint8_t pixel[3], Vector colour)
{
    pixel[0] = (uint8_t)colour.x;
    pixel[1] = (uint8_t)colour.y;
    pixel[2] = (uint8_t)colour.z;
}

static void plot(Canvas *canvas, Vector at, Vector colour)
{
    if (at.x >= 0 && at.x < CANVAS_WIDTH && at.y >= 0 && at.y < CANVAS_HEIGHT &&
        at.z < canvas->depths[(int)at.y][(int)at.x]) {
        canvas->depths[(int)at.y][(int)at.x] = at.z;
        paint(canvas->pixels[(int)at.y][(int)at.x], colour);
    }
}

/* The first `thick` part of the line is two pixels wide. */
static void draw_line(Canvas *canvas, Vector from, Vector to, Vector colour, float thick)
{
    from = project(from);
    Vector along = minus(project(to), from);
    bool steep = fabsf(along.y) > fabsf(along.x);
    int steps = 1 + (int)at_most(fabsf(steep ? along.y : along.x), CANVAS_WIDTH);
    for (int step = 0; step <= steps; step++) {
        float part = (float)step / (float)steps;
        Vector at = plus(from, times(along, part));
        float light = at_most(at_least(0.72f - 1.1f * at.z, 0.2f), 1);
        Vector lit = plus(times(colour, light), times(background, 1 - light));
        plot(canvas, at, lit);
        if (part < thick) {
            plot(canvas, plus(at, steep ? (Vector){1, 0, 0} : (Vector){0, 1, 0}), lit);
        }
    }
}

void canvas_clear(Canvas *canvas, const Rules *rules)
{
    canvas->cube_side = rules->cube_side;
    for (int y = 0; y < CANVAS_HEIGHT; y++) {
        for (int x = 0; x < CANVAS_WIDTH; x++) {
            paint(canvas->pixels[y][x], background);
            canvas->depths[y][x] = INFINITY;
        }
    }
    for (int edge = 0; edge < 4; edge++) {
        float a = edge % 2 ? 0.5f : -0.5f;
        float b = edge / 2 ? 0.5f : -0.5f;
        draw_line(canvas, (Vector){-0.5f, a, b}, (Vector){0.5f, a, b}, edge_colour, 0);
        draw_line(canvas, (Vector){a, -0.5f, b}, (Vector){a, 0.5f, b}, edge_colour, 0);
        draw_line(canvas, (Vector){a, b, -0.5f}, (Vector){a, b, 0.5f}, edge_colour, 0);
    }
}

static Vector colour_of(Vector heading)
{
    Vector colour = plus((Vector){1, 1, 1}, times(heading, 0.85f));
    colour = (Vector){colour.x * colour.x, colour.y * colour.y, colour.z * colour.z};
    return plus((Vector){40, 40, 40}, times(colour, 214 / at_least(colour.x, at_least(colour.y, colour.z))));
}

void canvas_draw_boids(cvy_batch *batch)
{
    Canvas *canvas = batch->context;
    const Position *position = cvy_read(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    for (size_t i = 0; i < batch->count; i++) {
        Vector heading = unit(velocity[i]);
        Vector head = times(position[i], 1 / canvas->cube_side);
        Vector tail = minus(head, times(heading, 0.5f / canvas->cube_side));
        draw_line(canvas, head, tail, colour_of(heading), 0.5f);
    }
}
