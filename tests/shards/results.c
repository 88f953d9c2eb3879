/* Totals and hashes, and that nothing but the model decides them. */
#include "shards/rig.h"

#include <stdlib.h>

enum {
    SHARDS = 5,
    WALKERS = 60,
    STEPS = 24
};

static void open_ring(rig *self, int workers)
{
    rig_open(self, ring_desc(SHARDS, workers));
    assert_ok(ring_spawn(self->shards, WALKERS));
}

static uint64_t plain_hash(void)
{
    static uint64_t hash;
    if (!hash) {
        rig r;
        open_ring(&r, 1);
        hash = ring_run(r.shards, STEPS);
        const cvy_shard_info info = r.shards->shard[0];
        rig_close(&r);
        assert_true(hash && info.migrants && info.ghosts && info.events);
    }
    return hash;
}

WORLD_TEST_AT(any_workers_and_any_chaos_give_one_hash, 1, 2, 3, 8)
{
    rig r;
    open_ring(&r, test->workers);
    for (uint32_t shard = 0; shard < SHARDS; shard++) {
        cvy_world_set_chaos(r.shards->shard[shard].world, shard % 2 * (uint64_t)test->workers);
    }
    assert_int_equal(ring_run(r.shards, STEPS), plain_hash());
    rig_close(&r);
}

WORLD_TEST_AT(saves_of_the_worlds_continue_to_the_same_hash, 2)
{
    rig first, second;
    open_ring(&first, test->workers);
    rig_open(&second, ring_desc(SHARDS, 1));
    ring_run(first.shards, STEPS / 2 - 1);
    assert_ok(cvy_shards_run(first.shards, NULL, 1)); /* so requests are waiting */
    for (uint32_t shard = 0; shard < SHARDS; shard++) {
        cvy_world *from = first.shards->shard[shard].world;
        const size_t size = cvy_world_save_memory(from, NULL, 0);
        void *bytes = malloc(size);
        cvy_world_save_memory(from, bytes, size);
        cvy_world_load_memory(second.shards->shard[shard].world, bytes, size, NULL);
        free(bytes);
    }
    rig_exchange(&second);
    assert_int_equal(ring_run(second.shards, STEPS / 2), plain_hash());
    rig_close(&first);
    rig_close(&second);
}

WORLD_TEST_AT(snapshots_of_the_worlds_roll_back_to_the_same_hash, 2)
{
    rig r;
    open_ring(&r, test->workers);
    ring_run(r.shards, STEPS / 2);
    cvy_snapshot *snapshots[SHARDS];
    for (uint32_t shard = 0; shard < SHARDS; shard++) {
        snapshots[shard] = cvy_snapshot_create(r.shards->shard[shard].world);
        cvy_snapshot_take(r.shards->shard[shard].world, snapshots[shard]);
    }
    ring_run(r.shards, 5);
    for (uint32_t shard = 0; shard < SHARDS; shard++) {
        cvy_snapshot_restore(r.shards->shard[shard].world, snapshots[shard]);
    }
    assert_int_equal(ring_run(r.shards, STEPS / 2), plain_hash());
    rig_close(&r);
}

WORLD_TEST(the_hash_follows_every_shard)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    for (uint32_t shard = 0; shard < RIG_WORLDS; shard++) {
        const uint64_t before = cvy_shards_hash(r.shards);
        spawn_walker(r.world[shard], 1);
        assert_int_not_equal(cvy_shards_hash(r.shards), before);
    }
    rig_close(&r);
}

static void give_digit(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)context;
    CHECK(*(uint64_t *)part == 0 && cvy_get_resource(world, cvy_shard)->index == shard);
    *(uint64_t *)part = shard + 1;
}

static void append_digit(void *total, const void *part, void *context)
{
    (void)context;
    *(uint64_t *)total = *(uint64_t *)total * 10 + *(const uint64_t *)part;
}

WORLD_TEST(a_total_folds_in_shard_order)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    for (int i = 0; i < 2; i++) {
        uint64_t total = 99;
        assert_ok(cvy_shards_each(
            r.shards, &(cvy_shards_each_desc){give_digit, NULL, sizeof total, append_digit, &total}));
        assert_int_equal(total, 1234);
    }
    rig_close(&r);
}

WORLD_TEST(one_shard_runs_on_a_pool_of_the_hosts)
{
    rig r;
    cvy_shards_desc desc = ring_desc(1, 0);
    desc.pool = cvy_world_pool(world);
    rig_open(&r, desc);
    assert_ok(ring_spawn(r.shards, WALKERS));
    assert_int_not_equal(ring_run(r.shards, 3), 0);
    assert_ptr_equal(cvy_world_pool(r.world[0]), desc.pool);
    assert_int_equal(r.shards->shard[0].messages, 0);
    rig_close(&r);
}

/* Zero if the run has failed. */
static uint64_t run_briefly(rig *self)
{
    return rig_start(self, ring_desc(2, 1)) && !ring_spawn(self->shards, 8) ? ring_run(self->shards, 3) : 0;
}

SINGLE_TEST(any_allocation_may_fail)
{
    rig r;
    rig_init(&r);
    const uint64_t expected = run_briefly(&r);
    const size_t calls = r.memory.calls;
    rig_close(&r);
    assert_int_not_equal(expected, 0);
    for (size_t nth = 1; nth <= calls; nth++) {
        rig_init(&r);
        counting_allocator_fail_nth(&r.memory, nth);
        const uint64_t hash = run_briefly(&r);
        counting_allocator_fail_nth(&r.memory, 0);
        if (hash) {
            assert_int_equal(hash, expected);
        } else {
            assert_true(r.errors.count > 0);
            assert_int_equal(r.errors.entries[0].code, CVY_ERROR_MEMORY);
            r.errors.count = 0;
        }
        rig_close(&r);
    }
}
