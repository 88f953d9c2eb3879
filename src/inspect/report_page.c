/* Assembles the report, and writes its schedule and frames. A stage's key, by which the page joins the two,
 * is its system's handle, or "sync " and the handle of the system before. */
#include "inspect/report_page.h"

#include "page_bytes.h"

#include <inttypes.h>
#include <string.h>

/* Frames are taken from the latest back, while they fit. */
enum {
    MOST_REPORTED_FRAMES = 240,
    MOST_REPORTED_STAGES = 8000,
    MOST_REPORTED_INTERVALS = 20000,
};

static void report_systems(cvy_printer *printer, cvy_outline *outline)
{
    cvy_print(printer, "\"systems\":[");
    for (size_t i = 0; i < outline->items.count; i++) {
        cvy_system_info info = cvy_outline_describe(outline, outline->items.items[i].record);
        cvy_print(printer,
                  "%s{\"id\":\"%" PRIu64 "\",\"parent\":\"%" PRIu64 "\",\"name\":\"%s\",\"kind\":\"%s\","
                  "\"enabled\":%d,\"local\":%d,\"entities\":%zu,\"serial\":\"%s\",\"terms\":[",
                  cvy_separator(i, ","), info.system, info.group, info.name, info.kind, info.enabled,
                  info.local, info.entities, info.serial ? info.serial : "");
        for (size_t k = 0; k < info.terms.count; k++) {
            cvy_print(printer, "%s\"", cvy_separator(k, ","));
            cvy_print_term(printer, &info.terms.items[k]);
            cvy_print(printer, "\"");
        }
        cvy_print(printer, "]}\n");
    }
    cvy_print(printer, "],");
}

/* A node is its index, that of its fused chain's head, and its system, or null for a join. */
static void report_segment(cvy_printer *printer, const cvy_segment *segment)
{
    const cvy_program *program = segment->program;
    const cvy_node *nodes = program->nodes.items;
    uint32_t first = segment->first_node, end = first + segment->node_count;
    cvy_print(printer, ",{\"nodes\":[");
    for (uint32_t i = first; i < end; i++) {
        cvy_print(printer, "%s[%u,%u,", cvy_separator(i - first, ","), (unsigned)i, (unsigned)nodes[i].head);
        cvy_print(printer, nodes[i].system ? "\"%" PRIu64 "\"]" : "null]", nodes[i].item->handle);
    }
    cvy_print(printer, "],\"edges\":[");
    size_t edges = 0;
    for (uint32_t i = first; i < end; i++) {
        for (size_t k = 0; k < nodes[i].edge_count; k++) {
            const cvy_edge *edge = &program->edges.items[nodes[i].first_edge + k];
            cvy_print(printer, "%s[%u,%u,\"", cvy_separator(edges++, ","), (unsigned)edge->from, (unsigned)i);
            cvy_print_cause(printer, edge);
            cvy_print(printer, "\"]");
        }
    }
    cvy_print(printer, "]}\n");
}

/* Prints one instruction. Returns the last system so far, after which a following sync point is named. */
static const cvy_item *report_instruction(cvy_printer *printer, const cvy_program *program,
                                          const cvy_instruction *instruction, const cvy_item *before)
{
    switch (instruction->kind) {
    case CVY_DO_SYNC:
        cvy_print(printer,
                  before ? ",{\"kind\":\"sync\",\"key\":\"sync %" PRIu64 "\"}" : ",{\"kind\":\"sync\"}",
                  before ? before->handle : 0);
        return NULL;
    case CVY_DO_SEGMENT:
        report_segment(printer, &program->segments.items[instruction->index]);
        return &cvy_segment_last_system(&program->segments.items[instruction->index])->item;
    case CVY_DO_EXCLUSIVE:
        cvy_print(printer, ",{\"nodes\":[[0,0,\"%" PRIu64 "\"]],\"edges\":[]}", instruction->item->handle);
        return instruction->item;
    case CVY_DO_FIXED_BEGIN:
        cvy_print(printer, ",{\"kind\":\"loop\",\"group\":\"%" PRIu64 "\",\"pace\":\"",
                  instruction->item->handle);
        cvy_print_pace(printer, cvy_as_group(instruction->item));
        cvy_print(printer, "\"}");
        break;
    case CVY_DO_FIXED_END:
        cvy_print(printer, ",{\"kind\":\"repeat\"}");
        break;
    }
    return before;
}

/* Each root group is shown from the sync point before it, whose time stays with the group that it ends. */
static void report_program(cvy_printer *printer, const cvy_program *program)
{
    const cvy_item *root = NULL, *before = NULL;
    cvy_print(printer, "\"program\":[");
    for (size_t at = 0; at < program->instructions.count; at++) {
        const cvy_instruction *instruction = &program->instructions.items[at];
        const cvy_item *opened = cvy_root_opened(program, instruction, root);
        if (opened) {
            cvy_print(printer,
                      "%s{\"group\":\"%" PRIu64 "\",\"operations\":[{\"kind\":\"sync\",\"key\":\"%s\"}",
                      root ? "]}," : "", opened->handle, root ? "" : "sync 0");
            root = opened;
        }
        before = root ? report_instruction(printer, program, instruction, before) : NULL;
    }
    cvy_print(printer, "%s],", root ? "]}" : "");
}

typedef struct reported_conflicts {
    cvy_printer *printer;
    size_t count;
} reported_conflicts;

static bool report_conflict(const cvy_conflict_info *conflict, void *context)
{
    reported_conflicts *reported = context;
    if (reported->count < CVY_MOST_CONFLICTS_SHOWN) {
        cvy_print(reported->printer, "%s[\"%s\",\"%s\",\"%s\"]", cvy_separator(reported->count, ","),
                  conflict->first_name, conflict->second_name, conflict->type->name);
    }
    return reported->count++ < CVY_MOST_CONFLICTS_SHOWN;
}

static void report_schedule(cvy_printer *printer, cvy_outline *outline, const char *name)
{
    cvy_print(printer, "\"name\":\"%s\",", name);
    report_systems(printer, outline);
    report_program(printer, outline->program);
    reported_conflicts conflicts = {printer, 0};
    cvy_print(printer, "\"conflicts\":[");
    cvy_outline_conflicts(outline, report_conflict, &conflicts);
    cvy_print(printer, "],\"moreConflicts\":%d", conflicts.count > CVY_MOST_CONFLICTS_SHOWN);
}

static void report_frame(cvy_printer *printer, const cvy_schedule *schedule, size_t age, bool with_timeline)
{
    const cvy_kept_frame *frame = cvy_kept_frame_at(schedule, age);
    cvy_print(printer, "{");
    cvy_print_frame_figures(printer, &frame->figures);
    cvy_print(printer, ",\"worldFrame\":%" PRIu64 ",\"resolution\":%" PRIu64 ",\"coarse\":%d,\"stages\":[",
              frame->world_frame, frame->resolution, !schedule->observer->cuts_finely);
    for (size_t i = 0; i < frame->stages.count; i++) {
        const cvy_stage_profile *stage = &frame->stages.items[i];
        cvy_print(printer,
                  "%s{\"key\":\"%s%" PRIu64 "\",\"name\":\"%s\",\"sync\":%d,\"work\":%" PRIu64
                  ",\"path\":%" PRIu64 ",\"critical\":%" PRIu64 ",\"pieces\":%" PRIu64
                  ",\"commands\":%" PRIu64 "}",
                  cvy_separator(i, ","), stage->system ? "" : "sync ",
                  stage->system ? stage->system : frame->notes.items[i].after, stage->name, !stage->system,
                  stage->work, stage->path, stage->critical, stage->pieces, stage->commands);
    }
    cvy_print(printer, with_timeline ? "],\"intervals\":[" : "");
    for (size_t i = 0; with_timeline && i < frame->intervals.count; i++) {
        const cvy_interval *interval = &frame->intervals.items[i];
        cvy_print(printer, "%s[%u,%u,%" PRIu64 ",%" PRIu64 "]", cvy_separator(i, ","),
                  (unsigned)interval->worker, (unsigned)interval->stage, interval->begin,
                  interval->end - interval->begin);
    }
    cvy_print(printer, "]}\n");
}

/* Prints the latest frames from number `first` on. The slowest has its timeline, and so do the latest ones
 * until they hold `most_intervals`. */
static void report_frames(cvy_printer *printer, const cvy_schedule *schedule, uint64_t first,
                          size_t most_intervals)
{
    size_t kept = cvy_kept_frame_count(schedule);
    size_t shown = 0, with_timelines = 0, slowest = 0, stages = 0, intervals = 0;
    for (; shown < CVY_MIN(kept, MOST_REPORTED_FRAMES) && stages < MOST_REPORTED_STAGES; shown++) {
        const cvy_kept_frame *frame = cvy_kept_frame_at(schedule, shown);
        if (frame->figures.number < first) {
            break;
        }
        with_timelines += intervals < most_intervals;
        stages += frame->stages.count;
        intervals += CVY_MAX(frame->intervals.count, 1);
        slowest = frame->figures.duration > cvy_kept_frame_at(schedule, slowest)->figures.duration ? shown
                                                                                                   : slowest;
    }
    cvy_print(printer, "\"recorded\":%" PRIu64 ",\"frameCount\":%zu,\"frames\":[",
              kept ? cvy_kept_frame_at(schedule, 0)->figures.number + 1 : 0, kept);
    for (size_t age = shown; age-- > 0;) {
        report_frame(printer, schedule, age, age < with_timelines || age == slowest);
        cvy_print(printer, "%s", cvy_separator(age, ","));
    }
    cvy_print(printer, "]");
}

static void report_timeline(cvy_printer *printer, const cvy_schedule *schedule, uint64_t number)
{
    const cvy_kept_frame *frame = cvy_kept_frame_at(schedule, 0);
    if (frame && number <= frame->figures.number &&
        frame->figures.number - number < cvy_kept_frame_count(schedule)) {
        report_frame(printer, schedule, (size_t)(frame->figures.number - number), true);
    } else {
        cvy_print(printer, "null");
    }
}

/* Prints the page up to its next gap, and returns what follows that. */
static const char *print_until_gap(cvy_printer *printer, const char *page)
{
    const char *gap = strstr(page, "@@");
    cvy_print_verbatim(printer, page, gap ? (size_t)(gap - page) : strlen(page));
    return gap ? gap + 2 : "";
}

void cvy_print_report(cvy_printer *printer, const cvy_report_subject *report)
{
    const char *page = print_until_gap(printer, (const char *)cvy_page_html);
    cvy_print(printer, report ? "'none'" : "'self'");
    page = print_until_gap(printer, page);
    cvy_print_verbatim(printer, (const char *)cvy_page_css, sizeof cvy_page_css - 1);
    page = print_until_gap(printer, page);
    if (report) {
        cvy_print(printer, "{");
        report_schedule(printer, report->outline, report->name);
        cvy_print(printer, ",");
        report_frames(printer, report->schedule, 0, MOST_REPORTED_INTERVALS);
        cvy_print(printer, ",");
        cvy_report_tables(printer, report->contents);
        cvy_print(printer, ",");
        cvy_report_entities(printer, report->contents, report->sample);
    }
    cvy_print(printer, report ? "}" : "null");
    page = print_until_gap(printer, page);
    cvy_print_verbatim(printer, (const char *)cvy_page_js, sizeof cvy_page_js - 1);
    print_until_gap(printer, page);
}

void cvy_print_part(cvy_printer *printer, const cvy_report_subject *report, enum cvy_part part,
                    uint64_t frame)
{
    const bool has_members = part != CVY_PART_PAGE && part != CVY_PART_TIMELINE;
    cvy_print(printer, "%s", has_members ? "{" : "");
    switch (part) {
    case CVY_PART_PAGE:
        cvy_print_report(printer, NULL);
        break;
    case CVY_PART_SCHEDULE:
        report_schedule(printer, report->outline, report->name);
        break;
    case CVY_PART_TABLES:
        cvy_report_tables(printer, report->contents);
        break;
    case CVY_PART_FRAMES:
        report_frames(printer, report->schedule, frame, 1);
        break;
    case CVY_PART_TIMELINE:
        report_timeline(printer, report->schedule, frame);
        break;
    }
    cvy_print(printer, "%s", has_members ? "}" : "");
}
