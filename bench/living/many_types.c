/* The cases in which the host names many types from two source files: Covey's sides, and the rows. The load's
 * variant is the number of those types that every entity has. */
#include "many_types.h"

#include "living.h"
#include "peers/peers.h"

static void *create(const bench_load *load)
{
    return aged_world_create(load, (aged_world_desc){.common = (size_t)load->variant});
}

static void get_each(void *state)
{
    aged_world *self = state;
    uint64_t seen = 0;
    for (size_t slot = 0; slot < self->base.load.entities; slot++) {
        const cvy_entity entity = self->base.handles[slot];
        seen += aged_weigh(slot,
                           slot % 2 ? get_all_elsewhere(self->world, entity) : get_all(self->world, entity));
    }
    self->base.tally += seen;
}

static void has_each(void *state)
{
    aged_world *self = state;
    uint64_t seen = 0;
    for (size_t slot = 0; slot < self->base.load.entities; slot++) {
        const cvy_entity entity = self->base.handles[slot];
        seen += aged_weigh(slot,
                           slot % 2 ? has_all_elsewhere(self->world, entity) : has_all(self->world, entity));
    }
    self->base.tally += seen;
}

static void set_each(void *state)
{
    aged_world *self = state;
    uint32_t value = draw_word(&self->base.stream);
    for (size_t slot = 0; slot < self->base.load.entities; slot++, value++) {
        if (slot % 2)
            set_all_elsewhere(self->world, self->base.handles[slot], value);
        else
            set_all(self->world, self->base.handles[slot], value);
    }
}

static uint64_t checksum(void *state)
{
    return aged_checksum(state, AGED_DESCRIBED);
}

static const bench_side covey_get_many = AGED_SIDE(create, NULL, get_each, checksum);
static const bench_side covey_has = AGED_SIDE(create, NULL, has_each, checksum);
static const bench_side covey_set = AGED_SIDE(create, NULL, set_each, checksum);

void bench_list_many_types(bench_suite *suite)
{
    bench_row row = {.name = "get-many", .load = {.entities = 10000, .variant = AGED_DESCRIBED}};
    row.ours = &covey_get_many;
    row.note =
        "16 calls for each entity, one for each type. \"EnTT registry\" finds the storage in each call.";
    bench_add_at(suite, row, 1, ENTT(get_many), 1.2);
    bench_add_at(suite, row, 1, ENTT_REGISTRY(get_many), 0);

    row.name = "has";
    row.ours = &covey_has;
    row.load.variant = 0;
    bench_add_at(suite, row, 1, ENTT(has), 1.5);
    bench_add_at(suite, row, 1, ENTT_REGISTRY(has), 0);

    row.name = "set";
    row.ours = &covey_set;
    row.load.variant = AGED_DESCRIBED;
    bench_add_at(suite, row, 1, ENTT(set), 1.5);
    bench_add_at(suite, row, 1, ENTT_REGISTRY(set), 0);
}
