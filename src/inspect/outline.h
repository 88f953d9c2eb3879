/* An outline is the schedule prepared for showing: its tree as a flat list, and the program of a frame. */
#ifndef COVEY_INSPECT_OUTLINE_H
#define COVEY_INSPECT_OUTLINE_H

#include "inspect/printer.h"
#include "schedule/schedule.h"

typedef struct cvy_outline_item {
    const cvy_item *record;
    size_t end;     /* the index of the first item that is not within this one */
    size_t follows; /* while listing conflicts: the last search that found it constrained */
} cvy_outline_item;

/* Holds all the memory that showing the schedule takes, so that nothing fails once a view has begun. */
typedef struct cvy_outline {
    cvy_store *store;
    const cvy_program *program;
    CVY_VECTOR(cvy_outline_item) items; /* in schedule order, a group before its members */
    cvy_map by_handle;                  /* to items */
    /* Room to describe any one system. */
    CVY_VECTOR(cvy_term) terms;
    CVY_VECTOR(cvy_field_value) fields; /* at the places of the terms that name them */
    char serial[CVY_MAX_NAME + 64];
} cvy_outline;

/* Makes the outline, building the frame's program if need be. On failure it reports, and needs no release. */
cvy_result cvy_outline_gather(cvy_outline *outline, cvy_schedule *schedule);
void cvy_outline_release(cvy_outline *outline);

/* Describes a system or group. The result points into the outline, and is valid until the next such call. */
cvy_system_info cvy_outline_describe(cvy_outline *outline, const cvy_item *item);

/* Visits the conflicting pairs of systems that no constraint orders, until `visit` returns false. */
void cvy_outline_conflicts(cvy_outline *outline, bool (*visit)(const cvy_conflict_info *, void *),
                           void *context);

/* Returns an instruction's root group, or null for a sync point or if that group is `current`. */
const cvy_item *cvy_root_opened(const cvy_program *program, const cvy_instruction *instruction,
                                const cvy_item *current);

static inline const cvy_node *cvy_segment_nodes(const cvy_segment *segment)
{
    return segment->program->nodes.items + segment->first_node;
}

/* Returns the segment's last system, after which the next sync point is named. */
const cvy_system_record *cvy_segment_last_system(const cvy_segment *segment);

void cvy_print_term(cvy_printer *printer, const cvy_term *term);
void cvy_print_cause(cvy_printer *printer, const cvy_edge *edge);

/* schedule_text.c and schedule_dot.c. */
void cvy_print_schedule(cvy_printer *printer, cvy_outline *outline);
void cvy_print_dot(cvy_printer *printer, cvy_outline *outline);

/* Views that list conflicts stop after this many: they can be quadratic in the systems. */
enum {
    CVY_MOST_CONFLICTS_SHOWN = 200
};

/* Says how often a group that loops runs. */
void cvy_print_pace(cvy_printer *printer, const cvy_group_record *group);

#endif
