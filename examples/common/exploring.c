/* Runs the explorer between an example's frames, or says that the build lacks it. */
#include "common/exploring.h"

#ifdef HAVE_EXPLORER

#include "common/stopwatch.h"

#include <covey/explorer.h>

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#define REWIND_BYTES ((size_t)256 << 20)

struct Exploring {
    cvy_explorer *explorer;
    double due; /* the time of the next frame */
};

/* Relaxed: it publishes nothing. The handler may run on a thread of OpenMP's or SDL's. */
static atomic_bool interrupted;

static void interrupt(int number)
{
    (void)number;
    atomic_store_explicit(&interrupted, true, memory_order_relaxed);
}

Exploring *exploring_start(cvy_world *world, Example *example)
{
    static Exploring exploring;
    exploring.explorer =
        cvy_explorer_create(world, &(cvy_explorer_desc){
                                       .allow_edits = true,
                                       .paused = example->paused,
                                       .rewind_bytes = example->cannot_rewind ? 0 : REWIND_BYTES,
                                   });
    if (!exploring.explorer) {
        return NULL;
    }
    /* A second Ctrl-C ends the program at once, should the frame be a long one. */
    const struct sigaction action = {.sa_handler = interrupt, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    printf("explore at %s\n", cvy_explorer_url(exploring.explorer));
    fflush(stdout);
    exploring.due = stopwatch_now();
    return &exploring;
}

bool exploring_await_frame(Exploring *exploring)
{
    for (bool may_step = !exploring; !may_step;) {
        if (atomic_load_explicit(&interrupted, memory_order_relaxed)) {
            return false;
        }
        /* A frame that is late starts now, and later ones do not hurry to catch up. */
        const double now = stopwatch_now();
        const double spare = exploring->due > now ? exploring->due - now : 0;
        may_step = cvy_explorer_poll(exploring->explorer, spare);
        exploring->due = now + spare + EXAMPLE_DT;
    }
    return true;
}

void exploring_stop(Exploring *exploring)
{
    if (exploring) {
        cvy_explorer_destroy(exploring->explorer);
    }
}

#else

Exploring *exploring_start(cvy_world *world, Example *example)
{
    (void)world;
    example_fail(example,
                 "--explore needs CivetWeb and Jansson (Debian's libcivetweb-dev and libjansson-dev), "
                 "and this program was built without them");
    return NULL;
}

bool exploring_await_frame(Exploring *exploring)
{
    (void)exploring;
    return true;
}

void exploring_stop(Exploring *exploring)
{
    (void)exploring;
}

#endif
