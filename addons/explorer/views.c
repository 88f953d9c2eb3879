/* Passes on what the core's views write, and runs the profiler only while a client is there to see it. */
#include "explorer.h"

#define PROFILE_IDLE_SECONDS 10.0

enum {
    PROFILED_FRAMES = 600,
    /* The profiler takes some microseconds in a frame, however short, which would show at a higher pace. */
    PROFILED_FRAMES_PER_SECOND = 500
};

static void answer_with_part(cvy_explorer *explorer, cvx_request *request, enum cvy_part part, uint64_t frame)
{
    cvy_view_part(explorer->world, part, frame, &(cvy_output){.write = cvx_write_bytes, .context = request});
}

void cvx_get_page(cvy_explorer *explorer, cvx_request *request)
{
    request->is_html = true;
    answer_with_part(explorer, request, CVY_PART_PAGE, 0);
}

void cvx_get_schedule(cvy_explorer *explorer, cvx_request *request)
{
    answer_with_part(explorer, request, CVY_PART_SCHEDULE, 0);
}

void cvx_get_tables(cvy_explorer *explorer, cvx_request *request)
{
    answer_with_part(explorer, request, CVY_PART_TABLES, 0);
}

/* A profiler of the host's shows only once it has recorded a frame, and starting another would replace it. */
static void start_profiler(cvy_world *world, void *context)
{
    cvy_explorer *explorer = context;
    if (!explorer->owns_profiler && explorer->has_seen_step && !cvy_profile_frame(world, 0)) {
        const cvy_profile_desc desc = {
            .frames = PROFILED_FRAMES, .per_second = PROFILED_FRAMES_PER_SECOND, .coarse = true};
        explorer->owns_profiler = cvy_profile_start(world, &desc) == CVY_OK;
    }
}

void cvx_tend_profiler(cvy_explorer *explorer)
{
    if (!explorer->wants_profile) {
        return;
    }
    if (cvx_seconds_now() - explorer->last_request < PROFILE_IDLE_SECONDS) {
        cvy_world_try(explorer->world, start_profiler, explorer, NULL);
        return;
    }
    if (explorer->owns_profiler) {
        cvy_profile_stop(explorer->world);
    }
    explorer->wants_profile = explorer->owns_profiler = false;
}

/* A request for standby is from a client that does not show times now, but may want these frames later. */
void cvx_get_frames(cvy_explorer *explorer, cvx_request *request)
{
    uint64_t since = 0;
    if (!cvx_number_argument(request, "since", INT64_MAX, &since)) {
        return;
    }
    explorer->wants_profile = true;
    start_profiler(explorer->world, explorer);
    answer_with_part(explorer, request, CVY_PART_FRAMES,
                     cvx_has_argument(request, "standby") ? UINT64_MAX : since);
}

void cvx_get_timeline(cvy_explorer *explorer, cvx_request *request)
{
    uint64_t frame = 0;
    if (cvx_text_argument(request, "frame") && cvx_number_argument(request, "frame", INT64_MAX, &frame)) {
        answer_with_part(explorer, request, CVY_PART_TIMELINE, frame);
    }
}
