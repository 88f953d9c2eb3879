/* The profiler is an observer that logs spans, and summarizes them into a ring of frames. A frame has a stage
 * for each system and each sync point. A path is the time that work would take with unlimited workers.
 *
 * Each slot logs into a lane of its own, with no lock or atomic. The log is summarized and emptied at the end
 * of each segment, sync point and step, when the scheduler has waited for all the work that wrote it. */
#ifndef COVEY_INSPECT_PROFILE_H
#define COVEY_INSPECT_PROFILE_H

#include "inspect/outline.h"

/* A span's beginning or end. */
typedef struct cvy_span_event {
    uint64_t time;
    const cvy_system_record *system;
    size_t count;
    cvy_span_kind kind;
    bool begins;
} cvy_span_event;

typedef struct cvy_span_lane {
    CVY_VECTOR(cvy_span_event) events;
    uint32_t worker;                /* its row in timelines, from one; zero until it first works */
    size_t last_interval;           /* from one */
    char apart[2 * CVY_CACHE_LINE]; /* keeps neighbours' writes out of each other's cache lines */
} cvy_span_lane;

/* An interval, timed from the frame's start, in which one worker worked on one stage. No two of a worker's
 * intervals overlap. */
typedef struct cvy_interval {
    uint64_t begin, end;
    uint32_t stage;
    uint32_t worker;
} cvy_interval;

typedef CVY_VECTOR(cvy_interval) cvy_intervals;

/* The profiler's private data for a cvy_stage_profile. */
typedef struct cvy_stage_notes {
    cvy_system after; /* sync points: the system before, or zero */
    size_t name_at;
    /* For the log being summarized: the path of the serial work, and the sum of the paths of the batches. */
    uint64_t serial_path, batch_path, batches, batch_spans;
} cvy_stage_notes;

typedef struct cvy_kept_frame {
    cvy_frame_profile figures;
    uint64_t began;
    uint64_t world_frame; /* cvy_world_frame when it began */
    uint64_t resolution;  /* intervals within this time of one another were merged; zero if none were */
    CVY_VECTOR(cvy_stage_profile) stages;
    CVY_VECTOR(cvy_stage_notes) notes;
    CVY_VECTOR(char) names; /* copies, as a frame may outlast its systems */
    cvy_intervals intervals;
} cvy_kept_frame;

/* A node's place on the longest path to it. */
typedef struct cvy_path_node {
    uint64_t finish;
    uint32_t previous;
} cvy_path_node;

typedef struct cvy_profile {
    cvy_observer observer;
    cvy_schedule *schedule;
    cvy_profile_desc desc;
    CVY_VECTOR(cvy_span_lane) lanes; /* by slot */
    /* Something of this frame could not be recorded. Relaxed: read only when the work has been joined. */
    atomic_bool lost;

    CVY_VECTOR(cvy_kept_frame) frames; /* a ring */
    uint64_t recorded;
    uint64_t paid_off;     /* the time by which `per_second` allows for all the steps recorded so far */
    cvy_kept_frame *frame; /* the one being recorded */
    const cvy_system_record *latest;   /* the last system so far in this frame's order */
    uint64_t applied, skipped, steals; /* the running totals when the frame began */
    uint32_t workers_seen;

    /* Working memory for summarizing. */
    cvy_map stage_by_key; /* to an index, from one */
    cvy_intervals intervals;
    CVY_VECTOR(cvy_path_node) path;
} cvy_profile;

/* Replaces the schedule's profiler, if it has one. Reports failure, which changes nothing. */
cvy_result cvy_profile_install(cvy_schedule *schedule, const cvy_profile_desc *desc);
void cvy_profile_remove(cvy_schedule *schedule);

/* Returns the frame `age` frames before the latest, or null if it is not kept or there is no profiler. */
const cvy_kept_frame *cvy_kept_frame_at(const cvy_schedule *schedule, size_t age);
size_t cvy_kept_frame_count(const cvy_schedule *schedule);

static inline void cvy_profile_lose(cvy_profile *profile)
{
    atomic_store_explicit(&profile->lost, true, memory_order_relaxed);
}

/* profile_summary.c. Summarizes the log of a segment, or with null, of work that ran in sequence. */
void cvy_profile_summarize(cvy_profile *profile, const cvy_segment *segment);
/* Completes the frame's stages and timeline, once its duration is known. */
void cvy_profile_finish_frame(cvy_profile *profile);

/* trace.c. */
void cvy_print_trace(cvy_printer *printer, const cvy_schedule *schedule, const char *name);
/* Prints the frame's own figures, as members of a JSON object. */
void cvy_print_frame_figures(cvy_printer *printer, const cvy_frame_profile *figures);

#endif
