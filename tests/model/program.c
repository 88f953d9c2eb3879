/* Runs a random program from start to end. */
#include "model/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAMES = 6
};

typedef struct worker_pools {
    cvy_pool *one, *two, *eight;
} worker_pools;

void allow_spawns(program *self)
{
    /* A run of a system adds a few entities for each hundred that it sees. */
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        other->spawns = self->now.model.count < MOST_ENTITIES / 4;
    }
}

void step_all(program *self, uint32_t time)
{
    float dt = (float)time * TIME_UNIT;
    allow_spawns(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        bool started = other != self->sides && choose(&self->random, 4) == 0 &&
                       cvy_world_start(other->world, dt) == CVY_OK;
        cvy_result result = started ? cvy_world_wait(other->world) : cvy_world_step(other->world, dt);
        fold(&other->seen.results, (uint64_t)result);
    }
    reference_step(self, time);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_fold_logs(other, 0, self->system_count);
    }
}

static void begin_program(program *self, int level_number, uint64_t seed, const worker_pools *pools)
{
    self->level = level_numbered(level_number);
    self->random = cvy_random_stream(seed, 0, 0);
    self->fault = NULL;
    self->action_count = 0;
    memset(&self->now, 0, offsetof(history, events));
    for (int which = 0; which < LISTS; which++) {
        memset(&self->now.lists[which], 0, offsetof(list, items));
    }
    memset(&self->now.model, 0, offsetof(reference, things));
    reference_conceive(&self->now.model, 0, 0);
    choose_schedule(self);
    cvy_pool *const chosen[WORLDS] = {pools->one, seed % 8 == 7 ? pools->two : pools->one,
                                      seed % 2 ? pools->eight : pools->two};
    for (int i = 0; i < WORLDS; i++) {
        side *other = &self->sides[i];
        other->pool = chosen[i];
        other->chaos = i == 1 || (i == 2 && seed % 4 < 2) ? seed + 1 : 0;
        other->is_server = self->level->beyond_tables && i == (seed % 3 ? 1 : 2);
        other->saved = (save){0};
        other->seen_locally = 0;
        other->seen = (digests){0};
        other->error = CVY_OK;
        atomic_store(&other->tokens, 0);
        side_open(other, self);
    }
}

static void end_program(program *self)
{
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        free(other->saved.bytes);
        side_drop_snapshots(other);
        side_destroy_world(other, other->world);
        expect(self, !atomic_load(&other->tokens), "hooks ran too often or too seldom");
    }
}

static const char *run_program(int level_number, uint64_t seed, const worker_pools *pools, digests *seen)
{
    static program self;
    begin_program(&self, level_number, seed, pools);
    host_populate(&self);
    for (int frame = 0; frame < FRAMES && !self.fault; frame++) {
        for (uint32_t left = choose(&self.random, 12); left && !self.fault; left--) {
            host_play(&self);
        }
        step_all(&self, choose(&self.random, 8));
        /* Every program saves at least once. */
        for (side *other = self.sides; frame == FRAMES - 1 && other < self.sides + WORLDS; other++) {
            free(side_save(other).bytes);
        }
        compare_with_reference(&self);
    }
    end_program(&self);
    *seen = self.sides[0].seen;
    return self.fault;
}

bool programs_agree(int level_number, uint64_t first_seed, uint64_t count, digests *seen)
{
    const worker_pools pools = {cvy_pool_create(&(cvy_pool_desc){.workers = 1}),
                                cvy_pool_create(&(cvy_pool_desc){.workers = 2}),
                                cvy_pool_create(&(cvy_pool_desc){.workers = 8})};
    const char *fault = NULL;
    for (uint64_t i = 0; i < count && !fault; i++) {
        uint64_t seed = first_seed + i;
        digests unwanted;
        fault = run_program(level_number, seed, &pools, seen ? &seen[i] : &unwanted);
        if (fault) {
            (void)fprintf(stderr, "seed %" PRIu64 ": %s; repeat it with: soak 1 %" PRIu64 " %d\n", seed,
                          fault, seed, level_number);
        }
    }
    cvy_pool_destroy(pools.one);
    cvy_pool_destroy(pools.two);
    cvy_pool_destroy(pools.eight);
    return !fault;
}
