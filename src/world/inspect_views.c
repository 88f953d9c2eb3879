/* The host's calls that write views. Each gathers what it shows before it opens the output, so that lack of
 * memory leaves an earlier file whole. */
#include "inspect/report_page.h"
#include "world/inspect.h"

typedef enum view_kind {
    VIEW_SCHEDULE,
    VIEW_DOT,
    VIEW_TRACE,
    VIEW_REPORT,
    VIEW_PART
} view_kind;

typedef struct wanted_view {
    view_kind kind;
    uint32_t part; /* with `frame`, for VIEW_PART */
    uint64_t frame;
} wanted_view;

static cvy_result print_view(cvy_world *world, wanted_view view, const cvy_output *output,
                             const cvy_report_subject *report)
{
    static const cvy_dialect dialects[] = {CVY_DIALECT_TEXT, CVY_DIALECT_DOT, CVY_DIALECT_JSON,
                                           CVY_DIALECT_JSON, CVY_DIALECT_JSON};
    cvy_printer printer;
    cvy_result result = cvy_printer_open(&printer, &world->store, output, dialects[view.kind]);
    if (result) {
        return result;
    }
    switch (view.kind) {
    case VIEW_SCHEDULE:
        cvy_print_schedule(&printer, report->outline);
        break;
    case VIEW_DOT:
        cvy_print_dot(&printer, report->outline);
        break;
    case VIEW_TRACE:
        cvy_print_trace(&printer, report->schedule, report->name);
        break;
    case VIEW_REPORT:
        cvy_print_report(&printer, report);
        break;
    case VIEW_PART:
        cvy_print_part(&printer, report, (enum cvy_part)view.part, view.frame);
        break;
    }
    return cvy_printer_close(&printer);
}

static cvy_result write_view(cvy_world *world, wanted_view view, const cvy_output *output, const char *call)
{
    cvy_reading reading;
    cvy_result result = cvy_inspection_begin(world, call, &reading);
    if (result) {
        return result;
    }
    cvy_outline outline = {.store = &world->store};
    cvy_contents contents = {.store = &world->store};
    cvy_sample sample = {0};
    const bool is_part = view.kind == VIEW_PART;
    if (view.part > CVY_PART_TIMELINE) {
        result = cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s: %u is not a cvy_part", call,
                          (unsigned)view.part);
    } else if (is_part ? view.part == CVY_PART_SCHEDULE : view.kind != VIEW_TRACE) {
        result = cvy_outline_gather(&outline, &world->schedule);
    }
    if (!result && (is_part ? view.part == CVY_PART_TABLES : view.kind == VIEW_REPORT)) {
        result = cvy_contents_gather(&contents, &world->store);
    }
    if (!result && view.kind == VIEW_REPORT) {
        result = cvy_sample_reserve(&sample, &world->store);
    }
    const cvy_report_subject report = {world->name[0] ? world->name : "world", &world->schedule, &outline,
                                       &contents, &sample};
    result = result ? result : print_view(world, view, output, &report);
    cvy_sample_release(&sample, &world->store);
    cvy_contents_release(&contents);
    cvy_outline_release(&outline);
    cvy_reading_end(reading);
    return result;
}

cvy_result cvy_view_schedule(cvy_world *world, const cvy_output *output)
{
    return write_view(world, (wanted_view){.kind = VIEW_SCHEDULE}, output, __func__);
}

cvy_result cvy_view_dot(cvy_world *world, const cvy_output *output)
{
    return write_view(world, (wanted_view){.kind = VIEW_DOT}, output, __func__);
}

cvy_result cvy_view_trace(cvy_world *world, const cvy_output *output)
{
    return write_view(world, (wanted_view){.kind = VIEW_TRACE}, output, __func__);
}

cvy_result cvy_view_report(cvy_world *world, const cvy_output *output)
{
    return write_view(world, (wanted_view){.kind = VIEW_REPORT}, output, __func__);
}

cvy_result cvy_view_part(cvy_world *world, enum cvy_part part, uint64_t frame, const cvy_output *output)
{
    return write_view(world, (wanted_view){VIEW_PART, part, frame}, output, __func__);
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
