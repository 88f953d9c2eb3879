/* Systems that write their names into a resource. They all conflict, so the text is the schedule's order. */
#ifndef COVEY_TESTS_TRACE_H
#define COVEY_TESTS_TRACE_H

#include "support/scene.h"

typedef struct {
    char text[256];
} Trace;
CVY_COMPONENT(Trace);

/* TRACER(world, name, members of its descriptor...) */
#define TRACER(world, ...) add_tracer(world, (cvy_system_desc){.name = __VA_ARGS__})
cvy_system add_tracer(cvy_world *world, cvy_system_desc desc);

/* The callback of such a system, which writes its context. */
void trace_context(cvy_batch *batch);

/* Host. Adds to the trace. */
void trace_from_host(cvy_world *world, const char *text);

/* What was traced since the last call. Valid until the next. */
const char *take_trace(cvy_world *world);

#define assert_frame(world, dt, expected)                                                                    \
    do {                                                                                                     \
        assert_ok(cvy_world_step(world, dt));                                                                \
        assert_string_equal(take_trace(world), expected);                                                    \
    } while (0)

#endif
