/* Both ends list what a viewer needs. Velocities, threats and the chain of command stay with the match. */
#include "spectator.h"

#include "components.h"

#include <inttypes.h>
#include <stdio.h>

static void join(Spectator *spectator, cvy_world *match)
{
    const cvy_types *types =
        CVY_TYPES(CVY_TYPE(cvy_links), CVY_TYPE(Position), CVY_TYPE(Heading), CVY_TYPE(Body),
                  CVY_TYPE(Faction), CVY_TYPE(Health), CVY_TYPE(Hull), CVY_TYPE(Pinned), CVY_TYPE(Target),
                  CVY_TYPE(Shot), CVY_TYPE(Crater), CVY_TYPE(Medkit), CVY_TYPE(Carried));
    spectator->sent = cvy_query_create(match, CVY_TERMS(CVY_WITH(cvy_id)));
    spectator->sender =
        cvy_endpoint_create(match, &(cvy_endpoint_desc){.query = spectator->sent, .types = types});

    spectator->received = cvy_query_create(spectator->world, CVY_TERMS(CVY_WITH(cvy_id)));
    spectator->receiver = cvy_endpoint_create(spectator->world, &(cvy_endpoint_desc){.types = types});
    spectator->joined = cvy_world_frame(match);
}

static uint64_t id_of_target(cvy_world *world, cvy_entity entity)
{
    const Target *target = cvy_get(world, entity, Target);
    return target && target->unit ? cvy_get(world, target->unit, cvy_id)->value : 0;
}

typedef struct {
    cvy_world *copy;
    size_t wrong;
} Comparison;

/* A real viewer has only cvy_parcel_check. With both worlds at hand, this one can also look for itself. */
static void compare(cvy_world *match, cvy_entity entity, void *context)
{
    Comparison *comparison = context;
    cvy_world *copy = comparison->copy;
    const cvy_entity twin = cvy_find_id(copy, cvy_get(match, entity, cvy_id)->value);
    const Position *here = cvy_get(match, entity, Position),
                   *there = twin ? cvy_get(copy, twin, Position) : NULL;
    const bool is_in_place = here && there ? here->x == there->x && here->y == there->y : here == there;
    comparison->wrong += !twin || !is_in_place || id_of_target(match, entity) != id_of_target(copy, twin);
}

void spectator_update(Spectator *spectator, cvy_world *match, Example *example)
{
    const bool is_new = !spectator->world;
    if (is_new &&
        (spectator->world = cvy_world_create(&(cvy_world_desc){.name = "spectator", .workers = 1}))) {
        join(spectator, match);
    }
    cvy_parcel parcel;
    if (!spectator->sender || !spectator->receiver ||
        cvy_parcel_make(spectator->sender, CVY_PARCEL_CHANGES, &parcel) != CVY_OK ||
        cvy_parcel_apply(spectator->receiver, parcel.bytes, parcel.size) != CVY_OK) {
        example_fail(example, "the spectator got no parcel in frame %" PRIu64, cvy_world_frame(match));
        return;
    }
    if (is_new) {
        spectator->first_bytes = parcel.size;
    } else {
        spectator->parcels++;
        spectator->bytes += parcel.size;
    }

    Comparison comparison = {.copy = spectator->world};
    cvy_query_visit(match, spectator->sent, compare, &comparison);
    if (cvy_parcel_check(spectator->receiver) != CVY_OK || comparison.wrong ||
        cvy_query_count(spectator->world, spectator->received) != cvy_query_count(match, spectator->sent)) {
        example_fail(example, "the spectator differs from the match in frame %" PRIu64,
                     cvy_world_frame(match));
    }
}

void spectator_print_summary(const Spectator *spectator)
{
    if (!spectator->world) {
        puts("spectator: the match ended before it joined");
        return;
    }
    printf("spectator: joined in frame %" PRIu64 " with %zu bytes, then %" PRIu64
           " bytes a frame; equal to the match in %" PRIu64 " frames\n",
           spectator->joined, spectator->first_bytes,
           spectator->parcels ? spectator->bytes / spectator->parcels : 0, spectator->parcels + 1);
}

/* Each world frees its own end. */
void spectator_close(Spectator *spectator)
{
    cvy_world_destroy(spectator->world);
}
