/* A refusal must leave the world as it was. Whatever applies must leave it valid, and able to go on. */
#include "parcels/trial.h"

#include <stdlib.h>
#include <string.h>

static void ignore_error(cvy_result code, const char *message, void *context)
{
    (void)code;
    (void)message;
    (void)context;
}

void sample_parcels(kept_parcel out[SAMPLE_PARCELS])
{
    static const enum cvy_parcel_kind kinds[] = {CVY_PARCEL_WHOLE, CVY_PARCEL_CHANGES, CVY_PARCEL_COPY};
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
    sample_build(world);
    cvy_endpoint *endpoint = sample_endpoint(world);
    for (size_t i = 0; i < SAMPLE_PARCELS; i++) {
        cvy_parcel parcel;
        if (i == SAMPLE_CHANGES) {
            sample_change(world);
        }
        if (cvy_parcel_make(endpoint, kinds[i], &parcel) || parcel.size > MOST_SAMPLE_BYTES) {
            abort();
        }
        memcpy(out[i].bytes, parcel.bytes, parcel.size);
        out[i].size = parcel.size;
    }
    cvy_world_destroy(world);
}

static const char *try_on(cvy_world *world, cvy_endpoint *endpoint, cvy_endpoint *taker, const char *bytes,
                          size_t size, cvy_result *result)
{
    const uint64_t before = cvy_world_hash(world);
    *result = cvy_parcel_apply(taker, bytes, size);
    if (cvy_world_validate(world)) {
        return "the world is not valid";
    }
    if (*result) {
        return cvy_world_hash(world) != before ? "a refusal changed the world"
               : cvy_parcel_check(endpoint)    ? "a refusal changed the baseline"
                                               : NULL;
    }
    cvy_parcel parcel;
    if (cvy_world_step(world, 1) || cvy_parcel_make(endpoint, CVY_PARCEL_MOVE, &parcel) ||
        cvy_parcel_apply(endpoint, parcel.bytes, parcel.size) || cvy_world_validate(world)) {
        return "what arrived cannot leave and come back";
    }
    return NULL;
}

const char *try_parcel(const kept_parcel *whole, const char *bytes, size_t size, cvy_result *result)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1, .on_error = ignore_error});
    cvy_endpoint *endpoint = sample_endpoint(world);
    cvy_endpoint *open = cvy_endpoint_create(world, &(cvy_endpoint_desc){0});
    const bool is_for_open = size > 6 && bytes[6] == CVY_PARCEL_COPY && size % 2;
    const char *fault = cvy_parcel_apply(endpoint, whole->bytes, whole->size)
                            ? "the sample does not apply"
                            : try_on(world, endpoint, is_for_open ? open : endpoint, bytes, size, result);
    cvy_world_destroy(world);
    return fault;
}
