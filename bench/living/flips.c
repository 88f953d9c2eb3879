/* The case in which a system adds and removes a sparse tag by command: Covey's side, and the row. */
#include "flips.h"

#include "aged_world.h"
#include "living.h"
#include "peers/peers.h"

CVY_TAG(Marked, .kind = CVY_SPARSE);

typedef struct flipper {
    aged_world live;
    change *flips;
    uint8_t *has;
} flipper;

static void record_flips(cvy_batch *batch)
{
    const flipper *self = batch->context;
    const size_t count = self->live.base.load.entities / FLIP_FRAMES;
    const change *flips = self->flips + batch->frame % FLIP_FRAMES * count;
    for (size_t i = 0; i < count; i++) {
        if (flips[i].value)
            cvy_defer_add(batch->commands, flips[i].handle, Marked);
        else
            cvy_defer_remove(batch->commands, flips[i].handle, Marked);
    }
}

static void *create(const bench_load *load)
{
    flipper *self =
        aged_world_create(load, (aged_world_desc){.size = sizeof *self, .common = 1, .no_systems = true});
    self->flips = bench_array(load->entities, sizeof *self->flips);
    self->has = bench_array(load->entities, sizeof *self->has);
    cvy_system_create(self->live.world, &(cvy_system_desc){.run = record_flips, .context = self});
    return self;
}

static void draw(void *state)
{
    flipper *self = state;
    draw_flips(&self->live.base, self->flips, self->has);
}

static void run_frames(void *state)
{
    for (size_t frame = 0; frame < FLIP_FRAMES; frame++)
        aged_world_step(state);
}

static uint64_t checksum(void *state)
{
    const flipper *self = state;
    uint64_t sum = 0;
    for (size_t slot = 0; slot < self->live.base.load.entities; slot++)
        sum += aged_weigh(slot, cvy_has(self->live.world, self->live.base.handles[slot], Marked));
    return sum;
}

static void destroy(void *state)
{
    flipper *self = state;
    bench_release(self->flips);
    bench_release(self->has);
    aged_world_destroy(self);
}

void bench_list_flips(bench_suite *suite)
{
    static const bench_side ours = {"Covey", create, draw, run_frames, checksum, .destroy = destroy};
    bench_row row = {.name = "sparse-flip", .load = {.entities = 10000}, .ours = &ours};
    row.note =
        "in each step, 1% of the entities gain or lose a sparse tag by command. EnTT changes its storage "
        "directly. The figure is for one flip.";
    bench_add_at(suite, row, 1, ENTT(flip), 1.5);
}
