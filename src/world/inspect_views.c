/* The host's calls that write views. Each gathers what it shows before it opens the output, so that lack of
 * memory leaves an earlier file whole. */
#include "inspect/report_page.h"
#include "world/inspect.h"

typedef enum view_kind {
    VIEW_SCHEDULE,
    VIEW_DOT,
    VIEW_TRACE,
    VIEW_REPORT
} view_kind;

static cvy_result print_view(cvy_world *world, view_kind kind, const cvy_output *output, cvy_outline *outline,
                             cvy_contents *contents)
{
    static const cvy_dialect dialects[] = {CVY_DIALECT_TEXT, CVY_DIALECT_DOT, CVY_DIALECT_JSON,
                                           CVY_DIALECT_JSON};
    cvy_printer printer;
    cvy_result result = cvy_printer_open(&printer, &world->store, output, dialects[kind]);
    if (result) {
        return result;
    }
    const char *name = world->name[0] ? world->name : "world";
    switch (kind) {
    case VIEW_SCHEDULE:
        cvy_print_schedule(&printer, outline);
        break;
    case VIEW_DOT:
        cvy_print_dot(&printer, outline);
        break;
    case VIEW_TRACE:
        cvy_print_trace(&printer, &world->schedule, name);
        break;
    case VIEW_REPORT:
        cvy_print_report(&printer, &world->schedule, outline, contents, name);
        break;
    }
    return cvy_printer_close(&printer);
}

static cvy_result write_view(cvy_world *world, view_kind kind, const cvy_output *output, const char *call)
{
    cvy_reading reading;
    cvy_result result = cvy_inspection_begin(world, call, &reading);
    if (result) {
        return result;
    }
    cvy_outline outline = {.store = &world->store};
    cvy_contents contents = {.store = &world->store};
    result = kind == VIEW_TRACE ? CVY_OK : cvy_outline_gather(&outline, &world->schedule);
    if (!result && kind == VIEW_REPORT) {
        result = cvy_contents_gather(&contents, &world->store);
    }
    result = result ? result : print_view(world, kind, output, &outline, &contents);
    cvy_contents_release(&contents);
    cvy_outline_release(&outline);
    cvy_reading_end(reading);
    return result;
}

cvy_result cvy_view_schedule(cvy_world *world, const cvy_output *output)
{
    return write_view(world, VIEW_SCHEDULE, output, __func__);
}

cvy_result cvy_view_dot(cvy_world *world, const cvy_output *output)
{
    return write_view(world, VIEW_DOT, output, __func__);
}

cvy_result cvy_view_trace(cvy_world *world, const cvy_output *output)
{
    return write_view(world, VIEW_TRACE, output, __func__);
}

cvy_result cvy_view_report(cvy_world *world, const cvy_output *output)
{
    return write_view(world, VIEW_REPORT, output, __func__);
}

cvy_result cvy_view_entity(cvy_world *world, cvy_entity entity, const cvy_output *output)
{
    cvy_reading reading;
    cvy_result result = cvy_inspection_begin(world, __func__, &reading);
    if (!result) {
        result = cvy_entity_write(&world->store, entity, output);
        cvy_reading_end(reading);
    }
    return result;
}
