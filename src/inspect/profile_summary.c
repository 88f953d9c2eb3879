/* Turns logged spans into work, paths and a timeline.
 *
 * A span's path is its own time plus the paths of its forks. The path of a fork, or of a system's batches, is
 * that of the mean piece: the longest would measure the operating system's interruptions. A fork takes that
 * mean from the pieces that its own thread ran, as a stolen piece does not say which fork it is from. */
#include "inspect/profile.h"

#include <string.h>

#define NO_STAGE UINT32_MAX
#define SYNC_KEY_BIT (UINT64_C(1) << 63)

enum {
    MOST_OPEN_SPANS = 4 * CVY_MAX_NESTING + 8,
    MOST_KEPT_INTERVALS = 4096, /* in a frame, and one for each worker */
    INTERVAL_GAP = 1000,        /* nanoseconds between a stage's intervals that are not worth showing */
};

static uint64_t key_of_stage(cvy_system system, cvy_system after)
{
    return system ? system : after | SYNC_KEY_BIT;
}

static bool add_stage(cvy_profile *profile, const cvy_system_record *system, cvy_system after)
{
    const cvy_allocator *allocator = &profile->schedule->context->allocator;
    cvy_kept_frame *frame = profile->frame;
    const char *prefix = system ? "" : after ? "sync after " : "sync at the start";
    const char *name = system ? system->item.name : after ? profile->latest->item.name : "";
    size_t prefix_size = strlen(prefix), name_size = strlen(name) + 1, at = frame->names.count;
    if (!cvy_map_reserve(allocator, &profile->stage_by_key, 1) ||
        !CVY_RESERVE(allocator, &frame->names, at + prefix_size + name_size) ||
        !CVY_RESERVE(allocator, &frame->stages, frame->stages.count + 1) ||
        !CVY_PUSH(allocator, &frame->notes, (cvy_stage_notes){.after = after, .name_at = at})) {
        return false;
    }
    memcpy(frame->names.items + at, prefix, prefix_size + 1);
    memcpy(frame->names.items + at + prefix_size, name, name_size);
    frame->names.count += prefix_size + name_size;
    frame->stages.items[frame->stages.count++] =
        (cvy_stage_profile){.system = system ? system->item.handle : 0};
    return true;
}

/* Finds or adds the stage of a system, or with null, of the sync point at hand. */
static uint32_t stage_of(cvy_profile *profile, const cvy_system_record *system)
{
    cvy_system after = !system && profile->latest ? profile->latest->item.handle : 0;
    uint64_t key = key_of_stage(system ? system->item.handle : 0, after);
    uintptr_t found = (uintptr_t)cvy_map_find(&profile->stage_by_key, key);
    if (!found) {
        if (!add_stage(profile, system, after)) {
            cvy_profile_lose(profile);
            return NO_STAGE;
        }
        found = profile->frame->stages.count;
        cvy_map_insert(&profile->stage_by_key, key, (void *)found);
    }
    return (uint32_t)(found - 1);
}

static void add_work(cvy_profile *profile, cvy_span_lane *lane, uint32_t stage, uint64_t begin, uint64_t end)
{
    cvy_kept_frame *frame = profile->frame;
    frame->stages.items[stage].work += end - begin;
    frame->figures.work += end - begin;

    lane->worker = lane->worker ? lane->worker : ++profile->workers_seen;
    cvy_interval interval = {begin - CVY_MIN(begin, frame->began), end - CVY_MIN(end, frame->began), stage,
                             lane->worker - 1};
    cvy_interval *earlier = profile->intervals.items;
    size_t last = lane->last_interval - 1;
    if (lane->last_interval && earlier[last].stage == stage &&
        interval.begin - earlier[last].end < INTERVAL_GAP) {
        earlier[last].end = interval.end;
    } else if (CVY_PUSH(&profile->schedule->context->allocator, &profile->intervals, interval)) {
        lane->last_interval = profile->intervals.count;
    } else {
        cvy_profile_lose(profile);
    }
}

typedef struct open_span {
    uint32_t stage;
    cvy_span_kind kind;
    uint64_t path;   /* so far; of a fork, the sum over its pieces */
    uint64_t pieces; /* of a fork, that ran on this thread */
} open_span;

static void close_span(cvy_kept_frame *frame, const open_span *span, open_span *outer, size_t count)
{
    cvy_stage_profile *stage = &frame->stages.items[span->stage];
    cvy_stage_notes *notes = &frame->notes.items[span->stage];
    bool is_inner = outer && outer->stage == span->stage;
    switch (span->kind) {
    case CVY_SPAN_PIECES:
        stage->pieces += count;
        if (is_inner) {
            outer->path += span->path;
            outer->pieces += count;
        }
        break;
    case CVY_SPAN_BATCHES:
        stage->pieces += count;
        notes->batch_path += span->path;
        notes->batches += count;
        notes->batch_spans++;
        break;
    case CVY_SPAN_FORK:
        *(is_inner ? &outer->path : &notes->serial_path) += span->path / CVY_MAX(span->pieces, 1);
        break;
    case CVY_SPAN_SYNC:
    case CVY_SPAN_SERIAL:
        stage->commands += count;
        *(is_inner ? &outer->path : &notes->serial_path) += span->path;
        break;
    }
}

/* Adds one slot's events to the frame. Stops if a lost event has left spans that do not nest. */
static void summarize_lane(cvy_profile *profile, cvy_span_lane *lane)
{
    open_span open[MOST_OPEN_SPANS];
    size_t depth = 0;
    for (size_t i = 0; i < lane->events.count; i++) {
        const cvy_span_event *event = &lane->events.items[i];
        open_span *span = depth ? &open[depth - 1] : NULL;
        if (span && span->kind != CVY_SPAN_FORK) {
            span->path += event->time - event[-1].time;
            add_work(profile, lane, span->stage, event[-1].time, event->time);
        }
        if (event->begins) {
            uint32_t stage = stage_of(profile, event->system);
            if (stage == NO_STAGE || depth == MOST_OPEN_SPANS) {
                return;
            }
            open[depth++] = (open_span){.stage = stage, .kind = event->kind};
        } else if (span) {
            depth--;
            close_span(profile->frame, span, depth ? span - 1 : NULL, event->count);
        }
    }
}

/* Returns the stage's path in the log just summarized. A fused system's piece is its part of one tile. */
static uint64_t update_path(const cvy_stage_notes *notes, bool fused)
{
    return notes->serial_path + notes->batch_path / CVY_MAX(fused ? notes->batch_spans : notes->batches, 1);
}

static void account_update(cvy_kept_frame *frame, uint32_t index, bool fused, bool critical)
{
    cvy_stage_notes *notes = &frame->notes.items[index];
    uint64_t path = update_path(notes, fused);
    frame->stages.items[index].path += path;
    frame->stages.items[index].critical += critical ? path : 0;
    frame->figures.critical_path += critical ? path : 0;
    *notes = (cvy_stage_notes){.after = notes->after, .name_at = notes->name_at};
}

static uint32_t stage_of_node(cvy_profile *profile, const cvy_node *node)
{
    uintptr_t found = (uintptr_t)cvy_map_find(&profile->stage_by_key, node->item->handle);
    return found ? (uint32_t)(found - 1) : NO_STAGE;
}

static bool was_fused(const cvy_node *nodes, uint32_t index)
{
    return nodes[nodes[index].head].fused && nodes[nodes[index].head].chain_length > 1;
}

/* Returns the node that finishes last. With unlimited workers, the members of a chain that do not depend on
 * one another would overlap, so a path follows the edges and not the chains. */
static uint32_t find_longest_path(cvy_profile *profile, const cvy_segment *segment)
{
    const cvy_program *program = segment->program;
    const cvy_node *nodes = program->nodes.items;
    cvy_path_node *path = profile->path.items;
    uint32_t last = segment->first_node;
    for (uint32_t i = segment->first_node; i < segment->first_node + segment->node_count; i++) {
        path[i] = (cvy_path_node){.previous = CVY_NO_NODE};
        for (size_t k = 0; k < nodes[i].edge_count; k++) {
            uint32_t from = program->edges.items[nodes[i].first_edge + k].from;
            if (path[from].finish >= path[i].finish) {
                path[i] = (cvy_path_node){path[from].finish, from};
            }
        }
        uint32_t stage = stage_of_node(profile, &nodes[i]);
        if (stage != NO_STAGE) {
            path[i].finish += update_path(&profile->frame->notes.items[stage], was_fused(nodes, i));
        }
        last = path[i].finish >= path[last].finish ? i : last;
    }
    return last;
}

static void account_segment(cvy_profile *profile, const cvy_segment *segment)
{
    const cvy_node *nodes = segment->program->nodes.items;
    uint32_t critical = CVY_NO_NODE;
    if (CVY_RESERVE(&profile->schedule->context->allocator, &profile->path, segment->program->nodes.count)) {
        critical = find_longest_path(profile, segment);
    } else {
        cvy_profile_lose(profile);
    }
    for (uint32_t i = segment->first_node + segment->node_count; i-- > segment->first_node;) {
        uint32_t stage = stage_of_node(profile, &nodes[i]);
        if (stage != NO_STAGE) {
            account_update(profile->frame, stage, was_fused(nodes, i), i == critical);
        }
        critical = i == critical ? profile->path.items[i].previous : critical;
    }
}

/* Outside segments, systems and sync points run one at a time, so all are on the critical path. */
static void account_sequence(cvy_profile *profile, const cvy_span_lane *lane)
{
    for (size_t i = 0; i < lane->events.count; i++) {
        const cvy_span_event *event = &lane->events.items[i];
        if (event->begins && (event->kind == CVY_SPAN_SYNC || event->kind == CVY_SPAN_SERIAL)) {
            uint32_t stage = stage_of(profile, event->system);
            if (stage != NO_STAGE) {
                account_update(profile->frame, stage, false, true);
            }
            profile->latest = event->system ? event->system : profile->latest;
        }
    }
}

void cvy_profile_summarize(cvy_profile *profile, const cvy_segment *segment)
{
    /* Stages go in schedule order, not in the order in which the lanes mention them. */
    for (size_t i = 0; segment && i < segment->node_count; i++) {
        const cvy_system_record *system = cvy_segment_nodes(segment)[i].system;
        if (system) {
            stage_of(profile, system);
        }
    }
    for (size_t i = 0; i < profile->lanes.count; i++) {
        summarize_lane(profile, &profile->lanes.items[i]);
    }
    for (size_t i = 0; i < profile->lanes.count; i++) {
        if (!segment) {
            account_sequence(profile, &profile->lanes.items[i]);
        }
        profile->lanes.items[i].events.count = 0;
    }
    if (segment) {
        account_segment(profile, segment);
        profile->latest = cvy_segment_last_system(segment);
    }
}

/* Merges each interval into the one before on its worker, while together they stay within the resolution. Any
 * two that remain side by side then span more than it, which bounds their number. */
static void coarsen_intervals(cvy_profile *profile, uint64_t resolution)
{
    cvy_interval *intervals = profile->intervals.items;
    size_t kept = 0;
    for (size_t i = 0; i < profile->intervals.count; i++) {
        /* There are at least as many lanes as workers, and their places are free by now. */
        size_t *last = &profile->lanes.items[intervals[i].worker].last_interval;
        if (*last && intervals[i].end - intervals[*last - 1].begin <= resolution) {
            intervals[*last - 1].end = intervals[i].end;
        } else {
            intervals[kept++] = intervals[i];
            *last = kept;
        }
    }
    profile->intervals.count = kept;
}

static void forget_last_intervals(cvy_profile *profile)
{
    for (size_t i = 0; i < profile->lanes.count; i++) {
        profile->lanes.items[i].last_interval = 0;
    }
}

void cvy_profile_finish_frame(cvy_profile *profile)
{
    cvy_kept_frame *frame = profile->frame;
    for (size_t i = 0; i < frame->stages.count; i++) {
        cvy_stage_profile *stage = &frame->stages.items[i];
        stage->name = frame->names.items + frame->notes.items[i].name_at;
        cvy_map_remove(&profile->stage_by_key, key_of_stage(stage->system, frame->notes.items[i].after));
    }
    frame->figures.stages = frame->stages.items;
    frame->figures.stage_count = frame->stages.count;

    forget_last_intervals(profile);
    frame->resolution = 0;
    if (profile->intervals.count > MOST_KEPT_INTERVALS) {
        frame->resolution = 2 * frame->figures.duration * profile->workers_seen / MOST_KEPT_INTERVALS + 1;
        coarsen_intervals(profile, frame->resolution);
        forget_last_intervals(profile);
    }
    size_t count = profile->intervals.count;
    if (!CVY_RESERVE(&profile->schedule->context->allocator, &frame->intervals, count)) {
        cvy_profile_lose(profile);
    } else if (count) {
        memcpy(frame->intervals.items, profile->intervals.items, count * sizeof(cvy_interval));
        frame->intervals.count = count;
    }
    profile->intervals.count = 0;
}
