/* The kept frames as Chrome trace JSON: one track of frames, and one for each worker. */
#include "inspect/profile.h"

#include <inttypes.h>

void cvy_print_frame_figures(cvy_printer *printer, const cvy_frame_profile *figures)
{
    cvy_print(printer,
              "\"number\":%" PRIu64 ",\"duration\":%" PRIu64 ",\"work\":%" PRIu64 ",\"path\":%" PRIu64
              ",\"idle\":%" PRIu64 ",\"applied\":%" PRIu64 ",\"skipped\":%" PRIu64 ",\"steals\":%" PRIu64
              ",\"workers\":%d,\"incomplete\":%d",
              figures->number, figures->duration, figures->work, figures->critical_path, figures->idle,
              figures->commands_applied, figures->commands_skipped, figures->steals, figures->workers,
              figures->incomplete);
}

/* Leaves the event open for its name. The format counts in microseconds. */
static void open_trace_span(cvy_printer *printer, unsigned track, uint64_t begin, uint64_t duration)
{
    cvy_print(printer, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%.*g,\"dur\":%.*g,\"name\":", track, 15,
              (double)begin / 1e3, 15, (double)duration / 1e3);
}

static void open_track_name(cvy_printer *printer, unsigned track)
{
    cvy_print(printer,
              ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":", track);
}

void cvy_print_trace(cvy_printer *printer, const cvy_schedule *schedule, const char *name)
{
    /* Track zero is left out, as viewers take it for a kernel's idle thread. */
    enum {
        FRAME_TRACK = 1,
        FIRST_WORKER_TRACK
    };
    cvy_print(
        printer,
        "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"%s\"}}",
        name);
    open_track_name(printer, FRAME_TRACK);
    cvy_print(printer, "\"frames\"}}");
    size_t count = cvy_kept_frame_count(schedule);
    unsigned named = 0;
    for (size_t age = count; age-- > 0;) {
        const cvy_kept_frame *frame = cvy_kept_frame_at(schedule, age);
        uint64_t began = frame->began - cvy_kept_frame_at(schedule, count - 1)->began;
        open_trace_span(printer, FRAME_TRACK, began, frame->figures.duration);
        cvy_print(printer, "\"frame %" PRIu64 "\",\"args\":{", frame->figures.number);
        cvy_print_frame_figures(printer, &frame->figures);
        cvy_print(printer, "}}");
        for (size_t i = 0; i < frame->intervals.count; i++) {
            const cvy_interval *interval = &frame->intervals.items[i];
            for (; named <= interval->worker; named++) {
                open_track_name(printer, FIRST_WORKER_TRACK + named);
                cvy_print(printer, "\"worker %u\"}}", named);
            }
            open_trace_span(printer, FIRST_WORKER_TRACK + interval->worker, began + interval->begin,
                            interval->end - interval->begin);
            cvy_print(printer, "\"%s\"}", frame->stages.items[interval->stage].name);
        }
    }
    cvy_print(printer, "\n]}\n");
}
