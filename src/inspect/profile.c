/* Installs the profiler, and records what the scheduler tells it. */
#include "inspect/profile.h"

#include "base/os.h"

#include <string.h>

enum {
    DEFAULT_KEPT_FRAMES = 120
};

static cvy_profile *profile_of(cvy_observer *observer)
{
    return CVY_CONTAINER(observer, cvy_profile, observer);
}

static void log_span_event(cvy_profile *profile, size_t slot, cvy_span_event event)
{
    if (slot >= profile->lanes.count ||
        !CVY_PUSH(&profile->schedule->context->allocator, &profile->lanes.items[slot].events, event)) {
        cvy_profile_lose(profile);
    }
}

/* A fork is only a wait, inside a span that the hooks have been told of. */
static void call_profile_hook(const cvy_profile *profile, void (*hook)(const char *, void *),
                              cvy_span_kind kind, const cvy_system_record *system)
{
    if (hook && kind != CVY_SPAN_FORK) {
        hook(system ? system->item.name : "sync point", profile->desc.context);
    }
}

static void observe_begin(cvy_observer *observer, size_t slot, cvy_span_kind kind,
                          const cvy_system_record *system)
{
    cvy_profile *profile = profile_of(observer);
    if (kind == CVY_SPAN_SYNC) {
        cvy_profile_summarize(profile, NULL);
    }
    call_profile_hook(profile, profile->desc.begin, kind, system);
    log_span_event(profile, slot, (cvy_span_event){cvy_os_nanoseconds(), system, 0, kind, true});
}

static void observe_end(cvy_observer *observer, size_t slot, cvy_span_kind kind,
                        const cvy_system_record *system, size_t count)
{
    cvy_profile *profile = profile_of(observer);
    log_span_event(profile, slot, (cvy_span_event){cvy_os_nanoseconds(), system, count, kind, false});
    call_profile_hook(profile, profile->desc.end, kind, system);
    if (kind == CVY_SPAN_SYNC) {
        cvy_profile_summarize(profile, NULL);
    }
}

static void observe_segment(cvy_observer *observer, const cvy_segment *segment, bool begins)
{
    cvy_profile_summarize(profile_of(observer), begins ? NULL : segment);
}

/* Each recorded step is paid off at the rate that was asked for, and a full ring's worth may be owed. */
static bool can_afford_step(cvy_profile *profile)
{
    const uint64_t price = UINT64_C(1000000000) / profile->desc.per_second;
    const uint64_t now = cvy_os_nanoseconds();
    const uint64_t paid_off = CVY_MAX(profile->paid_off, now) + price;
    if (paid_off - now > price * profile->frames.count) {
        return false;
    }
    profile->paid_off = paid_off;
    return true;
}

static bool begin_profiled_frame(cvy_observer *observer)
{
    cvy_profile *profile = profile_of(observer);
    if (profile->desc.per_second && !can_afford_step(profile)) {
        return false;
    }
    const cvy_schedule *schedule = profile->schedule;
    const cvy_pool *pool = schedule->context->executor.pool;
    size_t slots = cvy_pool_slot_count(pool);
    bool has_lanes = CVY_RESERVE(&schedule->context->allocator, &profile->lanes, slots);
    while (has_lanes && profile->lanes.count < slots) {
        profile->lanes.items[profile->lanes.count++] = (cvy_span_lane){0};
    }
    atomic_store_explicit(&profile->lost, !has_lanes, memory_order_relaxed);

    cvy_kept_frame *frame = &profile->frames.items[profile->recorded % profile->frames.count];
    frame->figures = (cvy_frame_profile){.number = profile->recorded, .workers = cvy_pool_workers(pool)};
    frame->stages.count = frame->notes.count = frame->names.count = frame->intervals.count = 0;
    profile->frame = frame;
    profile->latest = NULL;
    profile->applied = schedule->queue->applied;
    profile->skipped = schedule->queue->skipped;
    profile->steals = cvy_pool_steals(pool);
    frame->world_frame = schedule->frame;
    frame->began = cvy_os_nanoseconds();
    return true;
}

static void end_profiled_frame(cvy_observer *observer)
{
    cvy_profile *profile = profile_of(observer);
    const cvy_schedule *schedule = profile->schedule;
    cvy_frame_profile *figures = &profile->frame->figures;
    figures->duration = cvy_os_nanoseconds() - profile->frame->began;
    cvy_profile_summarize(profile, NULL);
    cvy_profile_finish_frame(profile);

    uint64_t offered = figures->duration * (uint64_t)figures->workers;
    figures->idle = offered - CVY_MIN(offered, figures->work);
    uint64_t taken = schedule->queue->applied - profile->applied;
    figures->commands_skipped = schedule->queue->skipped - profile->skipped;
    figures->commands_applied = taken - CVY_MIN(taken, figures->commands_skipped);
    figures->steals = cvy_pool_steals(schedule->context->executor.pool) - profile->steals;
    figures->incomplete = atomic_load_explicit(&profile->lost, memory_order_relaxed);
    profile->recorded++;
}

static void release_profile(cvy_observer *observer)
{
    cvy_profile *profile = profile_of(observer);
    const cvy_allocator *allocator = &profile->schedule->context->allocator;
    for (size_t i = 0; i < profile->lanes.count; i++) {
        CVY_FREE(allocator, &profile->lanes.items[i].events);
    }
    for (size_t i = 0; i < profile->frames.count; i++) {
        cvy_kept_frame *frame = &profile->frames.items[i];
        CVY_FREE(allocator, &frame->stages);
        CVY_FREE(allocator, &frame->notes);
        CVY_FREE(allocator, &frame->names);
        CVY_FREE(allocator, &frame->intervals);
    }
    CVY_FREE(allocator, &profile->lanes);
    CVY_FREE(allocator, &profile->frames);
    CVY_FREE(allocator, &profile->intervals);
    CVY_FREE(allocator, &profile->path);
    cvy_map_release(allocator, &profile->stage_by_key);
    CVY_DELETE(allocator, cvy_profile, profile);
}

cvy_result cvy_profile_install(cvy_schedule *schedule, const cvy_profile_desc *desc)
{
    cvy_store *store = schedule->store;
    if (!desc->begin != !desc->end) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                        "a profiler needs both its `begin` and `end` hooks, or neither");
    }
    size_t frames = desc->frames ? desc->frames : DEFAULT_KEPT_FRAMES;
    cvy_profile *profile = CVY_NEW(&store->context.allocator, cvy_profile);
    if (!profile || !CVY_RESERVE(&store->context.allocator, &profile->frames, frames)) {
        CVY_DELETE(&store->context.allocator, cvy_profile, profile);
        return cvy_fail_memory(&store->context, "starting the profiler");
    }
    memset(profile->frames.items, 0, frames * sizeof(cvy_kept_frame));
    profile->frames.count = frames;
    profile->observer = (cvy_observer){.begin = observe_begin,
                                       .end = observe_end,
                                       .begin_step = begin_profiled_frame,
                                       .end_step = end_profiled_frame,
                                       .segment = observe_segment,
                                       .release = release_profile,
                                       .cuts_finely = !desc->coarse};
    profile->schedule = schedule;
    profile->desc = *desc;
    cvy_profile_remove(schedule);
    schedule->observer = &profile->observer;
    return CVY_OK;
}

void cvy_profile_remove(cvy_schedule *schedule)
{
    if (schedule->observer) {
        release_profile(schedule->observer);
        schedule->observer = NULL;
    }
}

size_t cvy_kept_frame_count(const cvy_schedule *schedule)
{
    if (!schedule->observer) {
        return 0;
    }
    const cvy_profile *profile = profile_of(schedule->observer);
    return (size_t)CVY_MIN(profile->recorded, profile->frames.count);
}

const cvy_kept_frame *cvy_kept_frame_at(const cvy_schedule *schedule, size_t age)
{
    if (age >= cvy_kept_frame_count(schedule)) {
        return NULL;
    }
    const cvy_profile *profile = profile_of(schedule->observer);
    return &profile->frames.items[(profile->recorded - 1 - age) % profile->frames.count];
}
