/* Runs an example: reads the common flags, makes its world, steps it and prints the summary. */
#include "common/example.h"

#include "common/exploring.h"
#include "common/stopwatch.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void example_parse(Example *example, int argc, char **argv)
{
    const Flag common[] = {
        {"entities", "how many entities to spawn", .number = &example->entities, .most = CVY_MAX_ENTITIES},
        {"frames", "how many frames to run", .number = &example->frames},
        {"workers", "threads that work (default, or 0: one for each CPU)", .number = &example->workers,
         .most = CVY_MAX_WORKERS},
        {"seed", "of the random numbers", .number = &example->seed},
        {"chaos", "shuffle the scheduler's choices; the hash must not change", .number = &example->chaos,
         .value_name = "SEED"},
        {"save", "save the world after the last frame", .text = &example->save},
        {"load", "load a saved world, in place of spawning by --entities and --seed", .text = &example->load},
        {"schedule", "print the schedule", .on = &example->schedule},
        {"dot", "write the schedule as a Graphviz graph", .text = &example->dot},
        {"trace", "write the last frames as a Chrome trace", .text = &example->trace},
        {"report", "write the HTML report", .text = &example->report},
        {"explore", "show the world in a browser, in real time, until Ctrl-C", .on = &example->explore},
        {"paused", "like --explore, but wait before the first frame", .on = &example->paused},
        {0},
    };
    flags_parse(example->name, example->about, (const Flag *const[]){common, example->flags, NULL}, argc,
                argv);
    example->explore |= example->paused;
    for (int i = 1; i < argc; i++) {
        const size_t length = strcspn(argv[i], "=");
        example->has_frames_flag |= length == strlen("--frames") && strncmp(argv[i], "--frames", length) == 0;
    }
}

void example_fail(Example *example, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", example->name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    example->failed = true;
}

/* The world has already printed its own errors. */
static bool going_well(cvy_world *world, const Example *example)
{
    return !example->failed && cvy_world_error(world, NULL) == CVY_OK;
}

static bool has_landmark(cvy_world *world, const cvy_type *landmark)
{
    const cvy_query holders =
        cvy_query_create(world, CVY_TERMS({.type = landmark, .access = CVY_ACCESS_WITH}));
    const bool found = cvy_get_resource_type(world, landmark) || cvy_query_count(world, holders);
    cvy_query_destroy(world, holders);
    return found;
}

static void load_world(cvy_world *world, Example *example)
{
    if (cvy_world_load(world, example->load, NULL) == CVY_OK && !has_landmark(world, example->landmark) &&
        (cvy_world_count(world) || !example->may_be_empty)) {
        example_fail(example, "\"%s\" was saved by another program: it has no %s", example->load,
                     example->landmark->name);
    }
}

cvy_world *example_create_world(Example *example, int workers)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){
        .name = example->name,
        .workers = example->pool ? 0 : workers,
        .pool = example->pool,
    });
    if (!world) {
        return NULL;
    }
    cvy_world_set_chaos(world, example->chaos);
    example->create_systems(world, example);
    if (example->load) {
        load_world(world, example);
    } else {
        example->spawn(world, example);
    }
    if (!going_well(world, example)) {
        cvy_world_destroy(world);
        return NULL;
    }
    return world;
}

static void run_frames(cvy_world *world, Example *example)
{
    Exploring *exploring =
        example->explore && going_well(world, example) ? exploring_start(world, example) : NULL;
    Stopwatch watch = stopwatch_create(example->frames);
    watch.on_terminal &= !exploring; /* a run that can pause has no time to go */
    while (watch.laps < example->frames && !example->stop && going_well(world, example) &&
           exploring_await_frame(exploring)) {
        stopwatch_start(&watch);
        if (example->step) {
            example->step(world, example);
        } else {
            cvy_world_step(world, EXAMPLE_DT);
        }
        stopwatch_stop(&watch);
    }
    stopwatch_end(&watch);
    exploring_stop(exploring);

    const int workers = cvy_pool_workers(cvy_world_pool(world));
    printf("%s: %zu entities after %" PRIu64 " frame%s, %d worker%s\n", example->name, cvy_world_count(world),
           watch.laps, watch.laps == 1 ? "" : "s", workers, workers == 1 ? "" : "s");
    if (watch.laps) {
        printf("frame time: median %.3f ms, 99th percentile %.3f ms\n",
               stopwatch_percentile(&watch, 50) * 1e3, stopwatch_percentile(&watch, 99) * 1e3);
    }
}

static void write_views(cvy_world *world, const Example *example)
{
    if (example->schedule) {
        cvy_view_schedule(world, NULL);
    }
    if (example->dot) {
        cvy_view_dot(world, CVY_FILE(example->dot));
    }
    if (example->trace) {
        cvy_view_trace(world, CVY_FILE(example->trace));
    }
    if (example->report) {
        cvy_view_report(world, CVY_FILE(example->report));
    }
}

int example_run(Example *example)
{
    cvy_world *world = example_create_world(example, (int)example->workers);
    if (!world) {
        return EXIT_FAILURE;
    }

    if (example->explore && !example->has_frames_flag) {
        example->frames = UINT64_MAX;
    }
    if (example->start) {
        example->start(world, example);
    }
    if (example->trace || example->report) {
        cvy_profile_start(world, NULL);
    }
    run_frames(world, example);
    const bool simulated = going_well(world, example);
    if (example->finish && simulated) {
        example->finish(world, example);
    }
    /* A picture that could not be written must not cost the run. */
    if (example->save && simulated) {
        cvy_world_save(world, example->save);
    }
    /* These come after a failure too, which they may help to explain. */
    write_views(world, example);
    const uint64_t hash = cvy_world_hash(world);
    if (example->close) {
        example->close(world, example);
    }
    if (going_well(world, example)) {
        printf("hash %016" PRIx64 "\n", hash);
    }
    if (fflush(stdout) != 0) {
        example_fail(example, "cannot write to standard output");
    }

    const int status = going_well(world, example) ? EXIT_SUCCESS : EXIT_FAILURE;
    cvy_world_destroy(world);
    return status;
}
