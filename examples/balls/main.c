/* Balls bounce in the unit square. One system moves them on all workers, and another draws them. */
#include "common/example.h"
#include "common/picture.h"

#include <math.h>
#include <stdlib.h>

enum {
    PICTURE_SIDE = 800
};

typedef struct {
    float x, y;
} Position;
typedef struct {
    float x, y;
} Velocity;
typedef float Radius;
typedef struct {
    uint8_t rgb[3];
} Colour;
typedef struct {
    uint8_t pixels[PICTURE_SIDE][PICTURE_SIDE][3];
} Canvas;

CVY_COMPONENT(Position,
              .fields = CVY_FIELDS(CVY_FIELD(Position, x, CVY_F32), CVY_FIELD(Position, y, CVY_F32)));
CVY_COMPONENT(Velocity,
              .fields = CVY_FIELDS(CVY_FIELD(Velocity, x, CVY_F32), CVY_FIELD(Velocity, y, CVY_F32)));
CVY_COMPONENT(Radius, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F32)));
CVY_COMPONENT(Colour, .fields = CVY_FIELDS(CVY_FIELD(Colour, rgb, CVY_U8)));
CVY_COMPONENT(Canvas);

static float clamp(float value, float least, float most)
{
    value = value < least ? least : value;
    return value > most ? most : value;
}

/* Mirrors whatever part of the step went past a wall. With no branch, the loop around it vectorises. */
static void bounce(float *place, float *speed, float radius, float dt)
{
    const float unhindered = *place + *speed * dt;
    const float overshoot = unhindered - clamp(unhindered, radius, 1 - radius);
    *speed = overshoot != 0 ? -*speed : *speed;
    *place = unhindered - 2 * overshoot;
}

static void move(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    Velocity *velocity = cvy_write(batch, Velocity);
    const Radius *radius = cvy_read(batch, Radius);
    const float dt = batch->dt;

    for (size_t i = 0; i < batch->count; i++) {
        bounce(&position[i].x, &velocity[i].x, radius[i], dt);
        bounce(&position[i].y, &velocity[i].y, radius[i], dt);
    }
}

static int pixel_at(float place)
{
    return (int)clamp(place, 0, PICTURE_SIDE - 1);
}

/* A pixel takes as much of the colour as the disc covers of it. */
static void draw_disc(Canvas *canvas, float x, float y, float radius, const Colour *colour)
{
    for (int row = pixel_at(y - radius - 1); row <= pixel_at(y + radius + 1); row++) {
        for (int column = pixel_at(x - radius - 1); column <= pixel_at(x + radius + 1); column++) {
            const float dx = (float)column + 0.5f - x;
            const float dy = (float)row + 0.5f - y;
            const float cover = clamp(radius + 0.5f - sqrtf(dx * dx + dy * dy), 0, 1);
            uint8_t *pixel = canvas->pixels[row][column];
            for (int channel = 0; channel < 3; channel++) {
                pixel[channel] = (uint8_t)((float)pixel[channel] * (1 - cover) +
                                           (float)colour->rgb[channel] * cover + 0.5f);
            }
        }
    }
}

/* Writing a resource makes these batches run in order, so the same ball always ends up on top. */
static void draw(cvy_batch *batch)
{
    Canvas *canvas = cvy_write_resource(batch, Canvas);
    const Position *position = cvy_read(batch, Position);
    const Radius *radius = cvy_read(batch, Radius);
    const Colour *colour = cvy_read(batch, Colour);

    for (size_t i = 0; i < batch->count; i++) {
        draw_disc(canvas, position[i].x * PICTURE_SIDE, position[i].y * PICTURE_SIDE,
                  radius[i] * PICTURE_SIDE, &colour[i]);
    }
}

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "move",
                          .terms = CVY_TERMS(CVY_WRITE(Position), CVY_WRITE(Velocity), CVY_READ(Radius)),
                          .each = move,
                      });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "draw",
                                 .terms = CVY_TERMS(CVY_READ(Position), CVY_READ(Radius), CVY_READ(Colour),
                                                    CVY_WRITE_RESOURCE(Canvas)),
                                 .each = draw,
                                 .group = CVY_PRESENTATION,
                             });
    /* Only the last frame is drawn. */
    cvy_system_enable(world, cvy_system_find(world, "draw"), false);
}

/* The balls start as a swirl, coloured by place, which shows even when each is smaller than a pixel. */
static void spawn(cvy_world *world, Example *example)
{
    const float largest = clamp(0.4f / sqrtf((float)example->entities + 1), 0, 0.05f);
    for (uint64_t i = 0; i < example->entities; i++) {
        cvy_random random = cvy_random_stream(example->seed, 0, i);
        const float radius = largest * (0.4f + 0.6f * cvy_random_float(&random));
        const float x = radius + (1 - 2 * radius) * cvy_random_float(&random);
        const float y = radius + (1 - 2 * radius) * cvy_random_float(&random);
        const float spin = 0.2f + 0.1f / (0.1f + (x - 0.5f) * (x - 0.5f) + (y - 0.5f) * (y - 0.5f));
        if (!cvy_spawn(world, CVY_VALUE(Position, {x, y}),
                       CVY_VALUE(Velocity, {(0.5f - y) * spin, (x - 0.5f) * spin}), CVY_COPY(Radius, &radius),
                       CVY_VALUE(Colour, {{(uint8_t)(55 + 200 * x), (uint8_t)(55 + 200 * y),
                                           (uint8_t)(255 - 200 * x)}}))) {
            return;
        }
    }
}

static void write_picture(cvy_world *world, Example *example)
{
    const char *const *path = example->context;
    if (!*path) {
        return;
    }
    Canvas *canvas = calloc(1, sizeof *canvas);
    if (!canvas) {
        example_fail(example, "there is no memory for the picture");
        return;
    }
    cvy_bind_resource(world, Canvas, canvas);
    cvy_system_enable(world, cvy_system_find(world, "draw"), true);
    cvy_group_step(world, CVY_PRESENTATION, 0);
    cvy_remove_resource(world, Canvas);
    example_write_png(example, *path, (const uint8_t *)canvas, PICTURE_SIDE, PICTURE_SIDE);
    free(canvas);
}

int main(int argc, char **argv)
{
    const char *png = NULL;
    Example example = {
        .name = "balls",
        .about = "Balls bounce in a square.",
        .flags = (const Flag[]){{"png", "draw the last frame", .text = &png}, {0}},
        .context = &png,
        .landmark = CVY_TYPE(Radius),
        .may_be_empty = true,
        .create_systems = create_systems,
        .spawn = spawn,
        .finish = write_picture,
        .entities = 10000,
        .frames = 100,
        .seed = 1,
    };
    example_parse(&example, argc, argv);
    return example_run(&example);
}
