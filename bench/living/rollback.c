/* The cases that keep the aged world in snapshots or in its saved form: Covey's sides, and the rows. */
#include "aged_world.h"
#include "history.h"
#include "living.h"
#include "peers/peers.h"

typedef struct keeper {
    aged_world live;
    history history;
    cvy_snapshot *ring[HISTORY_RING];
    void *saved;
    size_t saved_size, capacity;
} keeper;

static void take(aged *base, size_t copy)
{
    const keeper *self = (keeper *)base;
    cvy_snapshot_take(self->live.world, self->ring[copy]);
}

static void restore(aged *base, size_t copy)
{
    const keeper *self = (keeper *)base;
    cvy_snapshot_restore(self->live.world, self->ring[copy]);
}

static void *create_ring(const bench_load *load)
{
    keeper *self = aged_world_create(load, (aged_world_desc){.size = sizeof *self});
    for (size_t i = 0; i < HISTORY_RING; i++)
        self->ring[i] = cvy_snapshot_create(self->live.world);
    self->history = (history){.world = &self->live.base, .keep = take, .bring_back = restore};
    history_start(&self->history);
    return self;
}

static void save_world(aged *base, size_t copy)
{
    keeper *self = (keeper *)base;
    (void)copy;
    self->saved_size = cvy_world_save_memory(self->live.world, self->saved, self->capacity);
    bench_require(self->saved_size <= self->capacity, "fitting the saved world");
}

static void load_world(aged *base, size_t copy)
{
    const keeper *self = (keeper *)base;
    (void)copy;
    cvy_world_load_memory(self->live.world, self->saved, self->saved_size, NULL);
}

static void *create_saver(const bench_load *load)
{
    keeper *self = aged_world_create(load, (aged_world_desc){.size = sizeof *self});
    self->capacity = 2 * cvy_world_save_memory(self->live.world, NULL, 0);
    self->saved = bench_array(self->capacity, 1);
    self->history = (history){.world = &self->live.base, .keep = save_world, .bring_back = load_world};
    history_start(&self->history);
    return self;
}

static void run_frame(void *state)
{
    history_frame(state);
}

static void keep(void *state)
{
    history_keep(&((keeper *)state)->history);
}

static void run_ahead(void *state)
{
    history_run_ahead(&((keeper *)state)->history);
}

static void go_back(void *state)
{
    history_go_back(&((keeper *)state)->history);
}

static uint64_t sum_latest(void *state)
{
    return history_sum_latest(&((keeper *)state)->history);
}

static void destroy(void *state)
{
    bench_release(((keeper *)state)->saved);
    aged_world_destroy(state);
}

#define KEEPER_SIDE(create_keeper, prepare_round, run_round, sum)                                            \
    {                                                                                                        \
        .name = "Covey", .create = (create_keeper), .prepare = (prepare_round), .run = (run_round),          \
        .checksum = (sum), .destroy = destroy                                                                \
    }

static const bench_side covey_take = KEEPER_SIDE(create_ring, run_frame, keep, sum_latest);
static const bench_side covey_restore = KEEPER_SIDE(create_ring, run_ahead, go_back, aged_world_checksum);
static const bench_side covey_save = KEEPER_SIDE(create_saver, run_frame, keep, sum_latest);
static const bench_side covey_load = KEEPER_SIDE(create_saver, run_ahead, go_back, aged_world_checksum);

void bench_list_rollback(bench_suite *suite)
{
    bench_row row = {.name = "rollback", .load = {.entities = 100000, .variant = HISTORY_RING}};
    row.unit = BENCH_MS;
    row.ours = &covey_take;
    row.note =
        "a take into a ring of 8, after random writes to 1% of the entities and 10 respawns. memcpy copies "
        "every value, and 8 bytes for each handle, in one call on one thread.";
    bench_add_at(suite, row, 1, &memcpy_aged_keep, 0.15);
    row.name = "rollback-restore";
    row.ours = &covey_restore;
    row.note = "goes back 7 such frames.";
    bench_add_at(suite, row, 1, &memcpy_aged_go_back, 0.5);

    row.load.variant = 1;
    row.note = NULL;
    row.name = "save";
    row.ours = &covey_save;
    bench_add_at(suite, row, BENCH_MANY, &memcpy_aged_keep, 1.5);
    row.name = "load";
    row.ours = &covey_load;
    bench_add_at(suite, row, BENCH_MANY, &memcpy_aged_go_back, 2.0);
}
