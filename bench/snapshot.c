/* The snapshot cases: Covey's sides, and the rows. Before each round, all values change in one chunk of every
 * `variant`. */
#include "peers/peers.h"
#include "scene.h"

enum {
    DELTA_STRIDE = 100
};

static bool changes(const scene *self, size_t index)
{
    return index / CVY_CHUNK_ROWS % (size_t)self->load.variant == 0;
}

/* Asks to write every chunk, so the whole world counts as changed whatever the variant. */
static void change_batch(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    Velocity *velocity = cvy_write(batch, Velocity);
    if (changes(batch->context, batch->first))
        for (size_t i = 0; i < batch->count; i++)
            nudge(&position[i], &velocity[i]);
}

/* Leaves the other chunks untouched. */
static void change_few(void *state)
{
    scene *self = state;
    for (size_t i = 0; i < self->load.entities; i++) {
        if (!changes(self, i))
            continue;
        Position position = *cvy_get(self->world, self->entities[i], Position);
        Velocity velocity = *cvy_get(self->world, self->entities[i], Velocity);
        nudge(&position, &velocity);
        cvy_set_from(self->world, self->entities[i], Position, &position);
        cvy_set_from(self->world, self->entities[i], Velocity, &velocity);
    }
}

static void take(void *state)
{
    scene *self = state;
    cvy_snapshot_take(self->world, self->snapshot);
}

static void restore(void *state)
{
    scene *self = state;
    cvy_snapshot_restore(self->world, self->snapshot);
}

static void *create(const bench_load *load)
{
    scene *self = scene_create_with_handles(load);
    scene_fill(self);
    cvy_system_create(self->world,
                      &(cvy_system_desc){.each = change_batch,
                                         .terms = CVY_TERMS(CVY_WRITE(Position), CVY_WRITE(Velocity)),
                                         .context = self});
    self->snapshot = cvy_snapshot_create(self->world);
    take(self);
    return self;
}

/* What the snapshot holds shows only in a world that it has replaced. */
static uint64_t sum_snapshot(void *state)
{
    scene_clear(state);
    restore(state);
    return scene_checksum(state);
}

static const bench_side take_all = SCENE_SIDE(create, scene_step, take, sum_snapshot);
static const bench_side restore_all = SCENE_SIDE(create, scene_step, restore, scene_checksum);
static const bench_side take_few = SCENE_SIDE(create, change_few, take, sum_snapshot);
static const bench_side restore_few = SCENE_SIDE(create, change_few, restore, scene_checksum);

void bench_list_snapshots(bench_suite *suite)
{
    bench_row row = {.name = "snapshot-take", .load = {.entities = 1000000, .variant = 1}, .ours = &take_all};
    row.note = "every position and velocity has changed, and memcpy copies those 24 bytes an entity.";
    bench_add_at(suite, row, 1, &memcpy_take, 1.3);
    row.name = "snapshot-restore";
    row.ours = &restore_all;
    bench_add_at(suite, row, 1, &memcpy_restore, 1.3);

    static bench_side full_take, full_restore;
    full_take = take_all;
    full_restore = restore_all;
    full_take.name = full_restore.name = "all chunks";
    row.load.variant = DELTA_STRIDE;
    row.note = "one chunk in a hundred has changed.";
    row.name = "snapshot-delta-take";
    row.ours = &take_few;
    bench_add_at(suite, row, 1, &full_take, 0.05);
    row.name = "snapshot-delta-restore";
    row.ours = &restore_few;
    bench_add_at(suite, row, 1, &full_restore, 0.05);
}
