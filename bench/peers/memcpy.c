/* The limit for snapshots: memcpy between two sets of plain arrays. */
#include "arrays.h"
#include "peers.h"

#include <string.h>

typedef struct copies {
    arrays *live, *kept;
} copies;

static void *create(const bench_load *load)
{
    copies *self = bench_array(1, sizeof *self);
    self->live = arrays_create_iterate(load);
    self->kept = arrays_create_iterate(load);
    return self;
}

static void change(void *state)
{
    const arrays *live = ((copies *)state)->live;
    for (size_t i = 0; i < live->load.entities; i++)
        nudge(&live->position[i], &live->velocity[i]);
}

static void copy(const arrays *to, const arrays *from)
{
    memcpy(to->position, from->position, from->load.entities * sizeof(vector));
    memcpy(to->velocity, from->velocity, from->load.entities * sizeof(vector));
}

static void take(void *state)
{
    const copies *self = state;
    copy(self->kept, self->live);
}

static void restore(void *state)
{
    const copies *self = state;
    copy(self->live, self->kept);
}

static uint64_t sum_kept(void *state)
{
    return arrays_checksum(((copies *)state)->kept);
}

static uint64_t sum_live(void *state)
{
    return arrays_checksum(((copies *)state)->live);
}

static void destroy(void *state)
{
    copies *self = state;
    arrays_release(self->live);
    arrays_release(self->kept);
    bench_release(self);
}

const bench_side memcpy_take = {.name = "memcpy",
                                .create = create,
                                .prepare = change,
                                .run = take,
                                .checksum = sum_kept,
                                .destroy = destroy};
const bench_side memcpy_restore = {.name = "memcpy",
                                   .create = create,
                                   .prepare = change,
                                   .run = restore,
                                   .checksum = sum_live,
                                   .destroy = destroy};
