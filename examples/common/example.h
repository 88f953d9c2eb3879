/* The frame around every example: the common flags, the loop with its timing, and the closing hash.
 *
 * An example fills in an Example, and calls example_parse and then example_run. Its callbacks need not check
 * their calls on the world: the world keeps its last error, and the run stops at the first. */
#ifndef EXAMPLES_EXAMPLE_H
#define EXAMPLES_EXAMPLE_H

#include "common/flags.h"

#include <covey/covey.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EXAMPLE_DT (1.0f / 60)

typedef struct Example Example;
typedef void (*ExampleFn)(cvy_world *world, Example *example);

struct Example {
    const char *name;
    const char *about; /* for the help */
    const Flag *flags; /* the example's own, or null */
    void *context;
    /* A resource or component that `spawn` sets. --load refuses a world without it, as another program's. */
    const cvy_type *landmark;
    bool may_be_empty;  /* a world with no entity needs no landmark */
    bool cannot_rewind; /* it keeps state outside the world, which a restore would not match */

    ExampleFn create_systems;
    /* Makes the entities and resources. --load takes its place, so nothing else may use `entities` or `seed`.
     */
    ExampleFn spawn;
    ExampleFn start;  /* before the first frame, or null */
    ExampleFn step;   /* one frame; default: cvy_world_step by EXAMPLE_DT */
    ExampleFn finish; /* after the last frame and before the hash is taken, or null */
    ExampleFn close;  /* before the world is destroyed, even after a failure; or null */

    /* Defaults, which example_parse overwrites from the command line. */
    uint64_t entities, frames, workers, seed, chaos;
    const char *load, *save, *dot, *trace, *report;
    bool schedule, explore, paused;
    bool has_frames_flag; /* without --frames, --explore runs until Ctrl-C */

    cvy_pool *pool; /* may be set before example_run, in place of `workers` */
    bool stop;      /* set by `step` to end the run early, and well */
    bool failed;    /* set by example_fail */
};

/* Reads the command line. Exits after --help, and with status 2 after a bad flag or value. */
void example_parse(Example *example, int argc, char **argv);

/* Makes the world, runs the frames and prints the summary. Returns the exit status. */
int example_run(Example *example);

/* Makes a world with the example's systems, and spawns or loads its entities. Null on failure. */
cvy_world *example_create_world(Example *example, int workers);

/* Prints a line on stderr, and makes the run stop with status 1. */
__attribute__((format(printf, 2, 3))) void example_fail(Example *example, const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif
