/* The entry point of covey/reload.h. */
#include "schedule/reload.h"
#include "state/retyping.h"
#include "world/world.h"

cvy_result cvy_world_replace_types(cvy_world *world, const cvy_types *types)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    if (result) {
        return result;
    }
    if (world->queue.waiting.first) {
        return cvy_fail(
            &world->store.context, CVY_ERROR_BUSY,
            "cannot replace types while commands wait for a sync point: call cvy_world_sync first");
    }
    cvy_reload_forget(&world->store);
    cvy_retyping retyping = {.store = &world->store, .snapshots = &world->snapshots};
    result = cvy_retyping_open(&retyping, types);
    if (!result && retyping.by_id.count) {
        /* Entering again makes this call, and not the trim, the author of what watches see next. */
        result = cvy_world_trim(world);
        result = result ? result : cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    }
    result = result ? result : cvy_retyping_run(&retyping);
    cvy_retyping_close(&retyping);
    return result;
}
