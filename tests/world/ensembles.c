/* Many worlds on one pool, each stepped by one of its jobs. */
#include "world/colony.h"

enum {
    MEMBERS = 6
};

/* Each member takes another step, so that two which were mixed up would show. */
static void run_members(size_t begin, size_t end, void *context)
{
    fixture **members = context;
    for (size_t i = begin; i < end; i++) {
        CHECK(!cvy_group_run(members[i]->world, CVY_FRAME, 2, COLONY_DT * (double)(i + 1) / MEMBERS));
        CHECK(cvy_world_hash(members[i]->world));
    }
}

WORLD_TEST(worlds_stepped_as_jobs_of_their_pool_hash_as_they_do_alone)
{
    fixture *alone[MEMBERS], *together[MEMBERS];
    for (size_t i = 0; i < MEMBERS; i++) {
        alone[i] = fixture_open(1);
        together[i] = fixture_open_on(cvy_world_pool(world));
        colony_found(alone[i]->world);
        colony_found(together[i]->world);
    }
    const cvy_job_desc job = {
        .range = run_members, .context = (void *)together, .count = MEMBERS, .grain = 1};
    for (int round = 0; round < 2; round++) {
        run_members(0, MEMBERS, (void *)alone);
        assert_ok(cvy_job_run(cvy_world_pool(world), &job));
        for (size_t i = 0; i < MEMBERS; i++) {
            assert_int_equal(cvy_world_hash(together[i]->world), cvy_world_hash(alone[i]->world));
        }
    }
    assert_int_not_equal(cvy_world_hash(alone[0]->world), cvy_world_hash(alone[MEMBERS - 1]->world));
    for (size_t i = 0; i < MEMBERS; i++) {
        fixture_close(alone[i]);
        fixture_close(together[i]);
    }
}

typedef struct short_lives {
    cvy_pool *pool; /* null for one worker each */
    uint64_t hashes[4 * MEMBERS];
} short_lives;

static void live_and_end(size_t begin, size_t end, void *context)
{
    short_lives *lives = context;
    for (size_t i = begin; i < end; i++) {
        cvy_world *world = cvy_world_create(&(cvy_world_desc){.pool = lives->pool, .workers = !lives->pool});
        const cvy_system_desc system = {.terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers};
        CHECK(!cvy_spawn_many(world, MANY, NULL, CVY_VALUE(Number, {(int)i})) &&
              cvy_system_create(world, &system) && !cvy_group_run(world, CVY_FRAME, 5, 1));
        lives->hashes[i] = cvy_world_hash(world);
        cvy_world_destroy(world);
    }
}

WORLD_TEST(a_job_may_make_step_and_destroy_a_world_on_its_own_pool)
{
    short_lives alone = {0}, together = {.pool = cvy_world_pool(world)};
    const size_t count = COUNT_OF(alone.hashes);
    live_and_end(0, count, &alone);
    assert_ok(cvy_job_run(
        together.pool,
        &(cvy_job_desc){.range = live_and_end, .context = &together, .count = count, .grain = 1}));
    assert_memory_equal(together.hashes, alone.hashes, sizeof alone.hashes);
}
