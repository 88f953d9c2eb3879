/* Hashing the aged world after each frame, against hashing the same state in a world that has never been
 * hashed: both sides, and the row. The checksum is the sum of the hashes. */
#include "aged_world.h"
#include "history.h"
#include "living.h"

typedef struct hasher {
    aged_world live;
    cvy_world *copy; /* for the first hash */
} hasher;

static void *create(const bench_load *load)
{
    return aged_world_create(load, (aged_world_desc){.size = sizeof(hasher)});
}

static void run_frame(void *state)
{
    history_frame(state);
}

static void hash_again(void *state)
{
    hasher *self = state;
    self->live.base.tally += cvy_world_hash(self->live.world);
}

static void run_frame_and_copy(void *state)
{
    hasher *self = state;
    history_frame(&self->live.base);
    const size_t size = cvy_world_save_memory(self->live.world, NULL, 0);
    void *saved = bench_array(size, 1);
    cvy_world_save_memory(self->live.world, saved, size);
    cvy_world_destroy(self->copy);
    self->copy = cvy_world_create(
        &(cvy_world_desc){.workers = self->live.base.load.workers, .on_error = bench_end_on_error});
    cvy_world_load_memory(self->copy, saved, size, NULL);
    bench_release(saved);
}

static void hash_copy(void *state)
{
    hasher *self = state;
    self->live.base.tally += cvy_world_hash(self->copy);
}

static void destroy_with_copy(void *state)
{
    cvy_world_destroy(((hasher *)state)->copy);
    aged_world_destroy(state);
}

static const bench_side covey_rehash = AGED_SIDE(create, run_frame, hash_again, aged_world_checksum);
static const bench_side first_hash = {.name = "a first hash",
                                      .create = create,
                                      .prepare = run_frame_and_copy,
                                      .run = hash_copy,
                                      .checksum = aged_world_checksum,
                                      .destroy = destroy_with_copy};

void bench_list_rehash(bench_suite *suite)
{
    bench_row row = {.name = "rehash", .load = {.entities = 100000}, .ours = &covey_rehash, .unit = BENCH_MS};
    row.note = "after a frame of `rollback`. The first hash is of the same state, loaded into a new world.";
    bench_add_at(suite, row, 1, &first_hash, 0.2);
}
