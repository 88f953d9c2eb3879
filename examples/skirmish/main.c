/* A small lockstep strategy game: its flags and its loop. Start reading at components.h and simulation.h.
 *
 * The closing hash is the same with a client or a spectator as without, and whether or not frames are
 * mispredicted. */
#include "client.h"
#include "common/picture.h"
#include "draw.h"
#include "level.h"
#include "players.h"
#include "simulation.h"
#include "spectator.h"
#include "window.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_WRONG_FRAMES = 3,
    FRAMES_PER_CLICK = 25,
    SPECTATOR_DELAY = 10 /* frames before it joins */
};

typedef struct {
    bool has_client, has_spectator, rollback, live;
    const char *png, *sounds;
    Level level;
    Players players;
    cvy_query own_tanks;
    cvy_snapshot *snapshot; /* the world frees it */
    uint64_t frames, undone_frames;
    Spectator spectator;
    Client *client;
    Window *window;
    Canvas canvas;
} Program;

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    simulation_create_systems(world);
}

static void spawn(cvy_world *world, Example *example)
{
    Level *level = &((Program *)example->context)->level;
    level->units = example->entities;
    level->seed = example->seed;
    example->failed |= !level_load(level, world);
}

/* The client joins a world that is already full of units. */
static void start(cvy_world *world, Example *example)
{
    Program *program = example->context;
    program->players = players_create(world);
    program->own_tanks =
        cvy_query_create(world, CVY_TERMS(CVY_WITH(Hull), CVY_WHERE(Faction, number, CLIENT_FACTION)));
    if (program->rollback) {
        program->snapshot = cvy_snapshot_create(world);
    }
    if (program->has_client) {
#ifdef HAVE_CHIPMUNK
        program->client = client_open(example, world, program->sounds);
#else
        example_fail(example, "--client needs Chipmunk (Debian's libchipmunk-dev), which was not installed "
                              "when this program was built");
#endif
    }
    if (program->live) {
#ifdef HAVE_SDL
        program->window = window_open(example, world, &program->canvas, program->has_client);
#else
        example_fail(example, "--window needs SDL2, which was not installed when this program was built");
#endif
    }
    if (program->window && !example->load) {
        printf("save %s to start the battle again with your changes\n", program->level.path);
        fflush(stdout);
    }
}

/* A file that is faulty, or only half written, leaves the battle running. */
static void follow_level(cvy_world *world, Program *program)
{
    if (level_has_changed(&program->level)) {
        printf(level_load(&program->level, world) ? "reloaded %s\n" : "kept the old level in place of %s\n",
               program->level.path);
        fflush(stdout);
    }
}

/* With no window, this stands in for the mouse. */
static void pretend_to_click(cvy_world *world, const Program *program)
{
    cvy_entity tank = 0;
    if (cvy_query_entities(world, program->own_tanks, &tank, 1) > 0 && cvy_has(world, tank, Position)) {
        const Position place = *cvy_get(world, tank, Position);
        cvy_world_send(world, Drag, {place, place});
    }
}

/* Runs ahead on wrong guesses, as a peer does while orders are late, and then takes it all back. */
static void mispredict(cvy_world *world, Program *program)
{
    const uint64_t frame = cvy_world_frame(world);
    if (cvy_snapshot_take(world, program->snapshot) != CVY_OK) {
        return;
    }
    for (uint64_t ahead = 0; ahead <= frame % MOST_WRONG_FRAMES; ahead++) {
        players_send_wrong_orders(&program->players, world, frame);
        cvy_world_step(world, EXAMPLE_DT);
        program->undone_frames++;
    }
    cvy_snapshot_restore(world, program->snapshot);
}

static void step(cvy_world *world, Example *example)
{
    Program *program = example->context;
#ifdef HAVE_SDL
    if (program->window) {
        window_update(program->window);
    }
#endif
    if (program->window && !example->load) {
        follow_level(world, program);
    }
    if (program->client && !program->window && cvy_world_frame(world) % FRAMES_PER_CLICK == 0) {
        pretend_to_click(world, program);
    }
    if (program->rollback) {
        mispredict(world, program);
    }
    players_send_orders(&program->players, world);
    cvy_world_step(world, EXAMPLE_DT);
    if (program->has_spectator && ++program->frames >= SPECTATOR_DELAY) {
        spectator_update(&program->spectator, world, example);
    }
}

static void finish(cvy_world *world, Example *example)
{
    Program *program = example->context;
    const Casualties *casualties = cvy_get_resource(world, Casualties);
    for (int faction = 0; faction < FACTION_COUNT; faction++) {
        printf("%s: %zu standing, %" PRIu32 " fallen\n", faction == RED ? "red" : "blue",
               cvy_query_count(world, program->players.armies[faction]), casualties->fallen[faction]);
    }
    if (program->rollback) {
        printf("mispredicted frames: %" PRIu64 "\n", program->undone_frames);
    }
    if (program->has_spectator) {
        spectator_print_summary(&program->spectator);
    }
#ifdef HAVE_CHIPMUNK
    if (program->client) {
        client_print_summary(program->client, world);
    }
#endif
    if (program->png) {
        draw_battle(&program->canvas, world);
        example_write_png(example, program->png, (const uint8_t *)program->canvas.pixels, CANVAS_WIDTH,
                          CANVAS_HEIGHT);
        if (!example->failed) {
            printf("the picture is in %s\n", program->png);
        }
    }
}

static void close_viewers(cvy_world *world, Example *example)
{
    (void)world;
    spectator_close(&((Program *)example->context)->spectator);
#ifdef HAVE_CHIPMUNK
    client_close(((Program *)example->context)->client, example);
#endif
#ifdef HAVE_SDL
    window_close(((Program *)example->context)->window);
#endif
}

int main(int argc, char **argv)
{
    static Program program;
    program.png = argc == 1 ? "skirmish.png" : NULL;
    program.level.path = DEFAULT_LEVEL;
    const Flag flags[] = {
        {"scene", "the units and the level; under --window, reloaded when it changes",
         .text = &program.level.path},
        {"spectator", "keep a second world in step by parcels, from a late join on",
         .on = &program.has_spectator},
        {"client", "add a selection, sounds and a mirror in Chipmunk", .on = &program.has_client},
        {"rollback", "mispredict and roll back before each frame", .on = &program.rollback},
        {"sounds", "list the sounds that the client hears", .text = &program.sounds},
        {"png", "draw the last frame (with no flags at all: into skirmish.png)", .text = &program.png},
        {"window", "show the battle live; with --client, the mouse commands red", .on = &program.live},
        {0},
    };
    Example example = {
        .name = "skirmish",
        .about = "A small lockstep strategy game. Unless it is 0, --entities puts that many units in ranks, "
                 "in whole "
                 "squads,\nin place of those that the level has.",
        .flags = flags,
        .context = &program,
        .landmark = CVY_TYPE(Battle),
        .create_systems = create_systems,
        .spawn = spawn,
        .start = start,
        .step = step,
        .finish = finish,
        .close = close_viewers,
        .frames = 600,
        .seed = 1,
    };
    /* The first reading finds the mode, which has its own default; the second lets --frames override that. */
    example_parse(&example, argc, argv);
    example.frames = program.live ? UINT64_MAX : example.frames;
    example_parse(&example, argc, argv);
    if (program.sounds && !program.has_client) {
        example_fail(&example, "--sounds needs --client");
        return 2;
    }
    return example_run(&example);
}
