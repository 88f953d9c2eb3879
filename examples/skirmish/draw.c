/* The picture is made in layers, each of which is a query and a function that draws one entity. */
#include "draw.h"

#include "client.h"

enum {
    FIRE_FRAMES = 40, /* for which a new crater burns */
    HEAVY_DAMAGE = 30
};

static const Colour grass = {92, 108, 66, 1}, soot = {30, 26, 22, 1}, steel = {28, 30, 32, 1};
static const Colour white = {250, 250, 245, 1}, flame = {255, 140, 30, 1}, flash = {255, 236, 140, 1};
static const Colour green = {110, 235, 110, 1};
static const Colour dark_uniforms[FACTION_COUNT] = {{176, 44, 36, 1}, {36, 88, 184, 1}};
static const Colour light_uniforms[FACTION_COUNT] = {{244, 98, 78, 1}, {104, 168, 252, 1}};
static const Vector east = {1, 0};

static Colour faded(Colour colour, float opacity)
{
    colour.opacity = opacity;
    return colour;
}

static void draw_ground(Canvas *canvas, const Battle *battle)
{
    static const Colour patches[] = {{120, 120, 76, 0.12f}, {66, 92, 56, 0.14f}};
    canvas_clear(canvas, battle->size, grass);
    cvy_random random = cvy_random_stream(battle->seed, 0, 0);
    for (int i = 0; i < 120; i++) {
        const float x = cvy_random_float(&random) * battle->size.x;
        const float y = cvy_random_float(&random) * battle->size.y;
        canvas_disc(canvas, (Vector){x, y}, cvy_random_float(&random) * battle->size.y / 14, patches[i % 2]);
    }
}

static void draw_crater(cvy_world *world, cvy_entity entity, void *canvas)
{
    const Position place = *cvy_get(world, entity, Position);
    const Crater *crater = cvy_get(world, entity, Crater);
    const Colour scorch = faded(soot, 0.3f * (1 - (float)crater->age / CRATER_FRAMES));
    canvas_disc(canvas, place, crater->radius * 0.8f, scorch);
    canvas_disc(canvas, place, crater->radius * 0.45f, scorch);
}

static void draw_fire(cvy_world *world, cvy_entity entity, void *canvas)
{
    const Position place = *cvy_get(world, entity, Position);
    const Crater *crater = cvy_get(world, entity, Crater);
    const float heat = 1 - (float)crater->age / FIRE_FRAMES;
    if (heat > 0) {
        canvas_disc(canvas, place, crater->radius * (1.1f - 0.4f * heat), faded(flame, 0.8f * heat));
        canvas_disc(canvas, place, crater->radius * 0.5f * heat, faded(flash, heat));
    }
}

static void draw_selection(cvy_world *world, cvy_entity unit, void *canvas)
{
    canvas_disc(canvas, *cvy_get(world, unit, Position), cvy_get(world, unit, Body)->radius * 1.5f + 0.2f,
                faded(green, 0.6f));
}

static void draw_unit(cvy_world *world, cvy_entity unit, void *canvas)
{
    const Position place = *cvy_get(world, unit, Position);
    const Heading heading = *cvy_get(world, unit, Heading);
    const float radius = cvy_get(world, unit, Body)->radius;
    const Colour uniform = dark_uniforms[cvy_get(world, unit, Faction)->number];
    if (cvy_has(world, unit, Pinned)) {
        canvas_disc(canvas, place, radius * 1.9f, faded(flash, 0.45f));
    }
    if (cvy_has(world, unit, Hull)) {
        const Vector side = times(perpendicular(heading), 0.7f * radius);
        const Vector track = times((Vector){1.1f, 0.1f}, radius);
        canvas_box(canvas, plus(place, side), heading, track, 0.12f, steel);
        canvas_box(canvas, minus(place, side), heading, track, 0.12f, steel);
        canvas_box(canvas, place, heading, times((Vector){0.95f, 0.52f}, radius), 0.12f, uniform);
    } else {
        canvas_disc(canvas, place, radius + 0.06f, steel);
        canvas_disc(canvas, place, radius, uniform);
    }
}

static void draw_weapon(cvy_world *world, cvy_entity weapon, void *canvas)
{
    const cvy_entity unit = cvy_get_links(world, weapon).parent;
    const Position place = *cvy_get(world, unit, Position);
    const float radius = cvy_get(world, unit, Body)->radius;
    const Vector muzzle = plus(place, times(*cvy_get(world, weapon, Heading), 1.5f * radius + 0.3f));
    canvas_line(canvas, place, muzzle, 0.08f + 0.16f * radius, steel);
    canvas_disc(canvas, place, 0.1f + 0.38f * radius, light_uniforms[cvy_get(world, unit, Faction)->number]);
}

static void draw_health(cvy_world *world, cvy_entity unit, void *canvas)
{
    const Health *health = cvy_get(world, unit, Health);
    if (health->points < health->full) {
        const float radius = cvy_get(world, unit, Body)->radius;
        const Vector left = minus(*cvy_get(world, unit, Position), (Vector){radius, 1.3f * radius + 0.2f});
        const float part = (float)health->points / (float)health->full;
        canvas_line(canvas, left, plus(left, times(east, 2 * radius)), 0.2f, steel);
        canvas_line(canvas, left, plus(left, times(east, 2 * radius * part)), 0.14f, green);
    }
}

/* One that is carried is smaller, and beside its carrier. */
static void draw_medkit(cvy_world *world, cvy_entity medkit, void *canvas)
{
    static const Colour cross = {20, 150, 70, 1};
    const bool carried = cvy_has(world, medkit, Carried);
    const Position place = plus(*cvy_get(world, medkit, Position), times((Vector){0.45f, 0.45f}, carried));
    const float half = carried ? 0.2f : 0.32f;
    canvas_box(canvas, place, east, (Vector){half, half}, 0.08f, white);
    canvas_box(canvas, place, east, (Vector){0.7f * half, 0}, 0.07f, cross);
    canvas_box(canvas, place, east, (Vector){0, 0.7f * half}, 0.07f, cross);
}

static void draw_shot(cvy_world *world, cvy_entity shot, void *canvas)
{
    const Position place = *cvy_get(world, shot, Position);
    const Heading heading = *cvy_get(world, shot, Heading);
    const float width = cvy_get(world, shot, Shot)->damage >= HEAVY_DAMAGE ? 0.28f : 0.1f;
    canvas_line(canvas, place, minus(place, times(heading, 1.6f)), width, faded(flame, 0.5f));
    canvas_line(canvas, place, minus(place, times(heading, 0.6f)), width, flash);
}

void draw_battle(Canvas *canvas, cvy_world *world)
{
    const struct {
        cvy_term term;
        void (*draw)(cvy_world *world, cvy_entity entity, void *canvas);
    } layers[] = {
        {CVY_WITH(Crater), draw_crater}, {CVY_WITH(Selected), draw_selection}, {CVY_WITH(Body), draw_unit},
        {CVY_WITH(Weapon), draw_weapon}, {CVY_WITH(Medkit), draw_medkit},      {CVY_WITH(Shot), draw_shot},
        {CVY_WITH(Crater), draw_fire},   {CVY_WITH(Health), draw_health},
    };
    draw_ground(canvas, cvy_get_resource(world, Battle));
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++) {
        const cvy_query query = cvy_query_create(world, &(cvy_terms){&layers[i].term, 1});
        cvy_query_visit(world, query, layers[i].draw, canvas);
        cvy_query_destroy(world, query);
    }
}
