/* The boids program: its flags, and what it does around the simulation. */
#include "common/picture.h"
#include "compare.h"
#include "window.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Program {
    int plan;
    bool plan_given, compare, validate, live;
    const char *png;
    Boids boids;
    Window *window;
    Canvas canvas;
} Program;

static void create_systems(cvy_world *world, Example *example)
{
    Program *program = example->context;
    program->boids = boids_create_systems(world);
    if (program->validate) {
        boids_add_validation(&program->boids);
    }
}

static void spawn(cvy_world *world, Example *example)
{
    (void)world;
    Program *program = example->context;
    boids_spawn(&program->boids, (uint32_t)example->entities, (Plan)program->plan, example->seed);
}

/* A loaded flock keeps its plan unless the command line names one. */
static void start(cvy_world *world, Example *example)
{
    const Program *program = example->context;
    if (program->plan_given && cvy_get_resource(world, Flock)->plan != (uint32_t)program->plan) {
        boids_request_plan(&program->boids, (Plan)program->plan);
        boids_obey_now(&program->boids);
    }
}

static void step_live(Example *example, Program *program)
{
#ifdef HAVE_SDL
    if (program->window || (program->window = window_open(example, &program->boids, &program->canvas))) {
        window_step(program->window);
    }
#else
    (void)program;
    example_fail(example, "--window needs SDL2, which was not installed when this program was built");
#endif
}

static void step(cvy_world *world, Example *example)
{
    Program *program = example->context;
    if (program->live) {
        step_live(example, program);
    } else {
        cvy_world_step(world, EXAMPLE_DT);
    }
    size_t count = 0;
    const Mismatch *mismatches = program->validate ? cvy_world_receive(world, Mismatch, &count) : NULL;
    if (count) {
        example_fail(example,
                     "in frame %" PRIu64
                     ", plan %s differs from direct for %zu boids, first for entity %#" PRIx64,
                     cvy_world_frame(world), plan_names[cvy_get_resource(world, Flock)->plan], count,
                     mismatches->boid);
    }
}

static void finish(cvy_world *world, Example *example)
{
    Program *program = example->context;
    const Flock *flock = cvy_get_resource(world, Flock);
    const Rules *rules = cvy_get_resource(world, Rules);
    printf("%" PRIu32 " boid%s in a cube of side %.1f, plan %s%s\n", flock->count,
           flock->count == 1 ? "" : "s", rules->cube_side, plan_names[flock->plan],
           program->validate ? ", which agreed with direct in every frame" : "");
    if (program->png) {
        canvas_clear(&program->canvas, rules);
        cvy_query_each(world, program->boids.all, canvas_draw_boids, &program->canvas);
        example_write_png(example, program->png, (const uint8_t *)program->canvas.pixels, CANVAS_WIDTH,
                          CANVAS_HEIGHT);
        if (!example->failed) {
            printf("the picture is in %s\n", program->png);
        }
    }
}

static int compare(Example *example, const Program *program)
{
    if (program->live || program->validate || program->png || example->save || example->dot ||
        example->trace || example->report || example->schedule || example->explore) {
        example_fail(example, "--compare only prints its table: it cannot validate, draw, save or inspect");
        return 2;
    }
    cvy_world *world = example_create_world(example, (int)example->workers);
    bool done = world && compare_plans(example, &program->boids);
    cvy_world_destroy(world);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    Program *program = calloc(1, sizeof *program);
    if (!program) {
        perror("boids");
        return EXIT_FAILURE;
    }
    program->plan = PLAN_FUSED;
    program->png = argc == 1 ? "boids.png" : NULL;
    const Flag flags[] = {
        {"plan", "how to find neighbours", .choice = &program->plan, .choices = plan_names},
        {"compare", "time every plan on the same flock", .on = &program->compare},
        {"validate", "check each frame's neighbours against direct", .on = &program->validate},
        {"png", "draw the last frame (with no flags at all: into boids.png)", .text = &program->png},
        {"window", "show the flock live", .on = &program->live},
        {0},
    };
    Example example = {
        .name = "boids",
        .about = "A flock in a cube, with seven ways to find neighbours.",
        .flags = flags,
        .context = program,
        .landmark = CVY_TYPE(Flock),
        .create_systems = create_systems,
        .spawn = spawn,
        .start = start,
        .step = step,
        .finish = finish,
        .entities = 20000,
        .frames = 1800,
        .seed = 1,
    };
    /* The first reading finds the mode, which has its own default; the second lets --frames override that. */
    example_parse(&example, argc, argv);
    example.frames = program->live                           ? UINT64_MAX
                     : program->compare || program->validate ? 120
                                                             : example.frames;
    program->plan = PLAN_COUNT;
    example_parse(&example, argc, argv);
    program->plan_given = program->plan != PLAN_COUNT;
    program->plan = program->plan_given ? program->plan : PLAN_FUSED;

    int status = program->compare ? compare(&example, program) : example_run(&example);
#ifdef HAVE_SDL
    window_close(program->window);
#endif
    free(program);
    return status;
}
