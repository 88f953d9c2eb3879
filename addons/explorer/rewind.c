/* Keeps a snapshot of each of the latest frames, within a bound on their memory. Once the bound is near, the
 * oldest snapshot is taken again, which allocates nothing and copies only what has changed since. */
#include "explorer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static cvx_kept_frame unlist_frame(cvx_rewind *rewind, size_t index)
{
    const cvx_kept_frame kept = rewind->frames[index];
    memmove(rewind->frames + index, rewind->frames + index + 1, (--rewind->count - index) * sizeof kept);
    rewind->bytes -= kept.bytes;
    return kept;
}

static void forget_frame(cvx_rewind *rewind, cvy_world *world, size_t index)
{
    cvy_snapshot_destroy(world, unlist_frame(rewind, index).snapshot);
}

void cvx_rewind_forget(cvx_rewind *rewind, cvy_world *world)
{
    while (rewind->count) {
        forget_frame(rewind, world, rewind->count - 1);
    }
    rewind->problem[0] = 0;
}

/* Gives up the frames from `frame` on, or else the oldest if there is no room, and returns one to use again.
 */
static cvx_kept_frame make_room(cvx_rewind *rewind, cvy_world *world, uint64_t frame)
{
    cvx_kept_frame spare = {0};
    while (rewind->count && rewind->frames[rewind->count - 1].frame >= frame) {
        cvy_snapshot_destroy(world, spare.snapshot);
        spare = unlist_frame(rewind, rewind->count - 1);
    }
    const bool is_full =
        rewind->count == rewind->most_frames ||
        (rewind->count && rewind->bytes + rewind->frames[rewind->count - 1].bytes > rewind->limit);
    return !spare.snapshot && is_full ? unlist_frame(rewind, 0) : spare;
}

static void take_snapshot(cvy_world *world, void *context)
{
    cvx_kept_frame *kept = context;
    kept->snapshot = kept->snapshot ? kept->snapshot : cvy_snapshot_create(world);
    if (kept->snapshot) {
        cvy_snapshot_take(world, kept->snapshot);
    }
}

void cvx_rewind_keep(cvx_rewind *rewind, cvy_world *world)
{
    if (!rewind->is_on) {
        return;
    }
    const uint64_t frame = cvy_world_frame(world);
    cvx_kept_frame kept = make_room(rewind, world, frame);
    cvy_outcome outcome;
    const cvy_result result = cvy_world_try(world, take_snapshot, &kept, &outcome);
    memcpy(rewind->problem, outcome.message, strlen(outcome.message) + 1);
    if (result != CVY_OK) {
        cvy_snapshot_destroy(world, kept.snapshot);
        return;
    }
    kept.frame = frame;
    kept.bytes += outcome.memory;
    rewind->frames[rewind->count++] = kept;
    rewind->bytes += kept.bytes;
    while (rewind->bytes > rewind->limit) {
        forget_frame(rewind, world, 0);
    }
    if (!rewind->count) {
        rewind->is_on = false;
        (void)snprintf(rewind->problem, sizeof rewind->problem,
                       "one frame needs %" PRId64 " bytes, and the program allows %" PRId64 " for rewinding",
                       kept.bytes, rewind->limit);
    }
}

static void restore_snapshot(cvy_world *world, void *snapshot)
{
    cvy_snapshot_restore(world, snapshot);
}

bool cvx_rewind_seek(cvx_rewind *rewind, cvy_world *world, cvx_request *request, uint64_t frame)
{
    size_t end = rewind->count;
    while (end && rewind->frames[end - 1].frame > frame) {
        end--;
    }
    if (!end) {
        return cvx_refuse(request, CVX_NOT_FOUND, "frame %" PRIu64 " is not kept%s", frame,
                          rewind->is_on ? "" : ", since rewinding is off");
    }
    cvy_outcome outcome;
    return cvy_world_try(world, restore_snapshot, rewind->frames[end - 1].snapshot, &outcome) == CVY_OK ||
           cvx_refuse(request, CVX_BAD_REQUEST, "cannot go back to frame %" PRIu64 ": %s", frame,
                      outcome.message);
}

json_t *cvx_rewind_json(const cvx_rewind *rewind)
{
    const size_t count = rewind->frames ? rewind->count : 0;
    /* clang-format off */
    return json_pack("{sb sb so so sI sI sI so}",
        "available", rewind->frames != NULL,
        "on", rewind->is_on,
        "first", count ? json_integer((json_int_t)rewind->frames[0].frame) : json_null(),
        "last", count ? json_integer((json_int_t)rewind->frames[count - 1].frame) : json_null(),
        "frames", (json_int_t)count,
        "bytes", (json_int_t)rewind->bytes,
        "limit", (json_int_t)rewind->limit,
        "problem", cvx_text(*rewind->problem ? rewind->problem : NULL));
    /* clang-format on */
}
