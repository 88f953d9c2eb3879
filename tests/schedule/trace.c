/* Writes and reads the trace. */
#include "schedule/trace.h"

static void extend(Trace *trace, const char *text)
{
    const size_t length = strlen(trace->text);
    snprintf(trace->text + length, sizeof trace->text - length, "%s", text);
}

static Trace *trace_of(cvy_world *world)
{
    if (!cvy_get_resource(world, Trace)) {
        CHECK(cvy_set_resource(world, Trace, {""}) == CVY_OK);
    }
    return cvy_modify_resource(world, Trace);
}

void trace_context(cvy_batch *batch)
{
    extend(cvy_write_resource(batch, Trace), batch->context);
}

void trace_from_host(cvy_world *world, const char *text)
{
    extend(trace_of(world), text);
}

cvy_system add_tracer(cvy_world *world, cvy_system_desc desc)
{
    trace_of(world);
    desc.terms = CVY_TERMS(CVY_WRITE_RESOURCE(Trace));
    desc.run = trace_context;
    desc.context = (void *)desc.name;
    return made(cvy_system_create(world, &desc));
}

const char *take_trace(cvy_world *world)
{
    static Trace taken;
    taken = *trace_of(world);
    *trace_of(world) = (Trace){""};
    return taken.text;
}
