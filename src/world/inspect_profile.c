/* The host's calls for the profiler. */
#include "inspect/profile.h"
#include "world/inspect.h"

cvy_result cvy_profile_start_sized(cvy_world *world, const cvy_profile_desc *desc, size_t desc_size)
{
    static const char call[] = "cvy_profile_start";
    cvy_profile_desc ours = {0};
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, call);
    if (!result && desc) {
        result =
            cvy_world_read_desc(world, &ours, offsetof(cvy_profile_desc, reserved), desc, desc_size, call);
    }
    return result ? result : cvy_profile_install(&world->schedule, &ours);
}

cvy_result cvy_profile_stop(cvy_world *world)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    if (!result) {
        cvy_profile_remove(&world->schedule);
    }
    return result;
}

const cvy_frame_profile *cvy_profile_frame(cvy_world *world, size_t age)
{
    cvy_reading reading;
    if (cvy_inspection_begin(world, __func__, &reading)) {
        return NULL;
    }
    const cvy_kept_frame *frame = cvy_kept_frame_at(&world->schedule, age);
    cvy_reading_end(reading);
    return frame ? &frame->figures : NULL;
}
