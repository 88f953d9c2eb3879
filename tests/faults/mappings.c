/* Fails each mapping in turn, in a world that has the default allocator. */
#define _GNU_SOURCE

#include "support/mappings.h"
#include "support/scene.h"

#include <stdatomic.h>

static atomic_long mappings_left = -1;

/* Once one has failed, all do, so that no second attempt can hide it. */
static bool mapping_fails(void)
{
    long left = atomic_load(&mappings_left);
    while (left > 0 && !atomic_compare_exchange_weak(&mappings_left, &left, left - 1)) {
    }
    return left == 0;
}

enum {
    BATCH_OF_SPAWNS = 150000
};

static void redden(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_add(batch->commands, batch->entities[i], Red);
    }
}

static void count_failure(cvy_result code, const char *message, void *context)
{
    (void)message;
    CHECK(code == CVY_ERROR_MEMORY);
    ++*(int *)context;
}

/* Returns how many errors the world met, and in `hash` how it ended once they were made good. */
static int grow_and_merge(long mappings, uint64_t *hash)
{
    int errors = 0;
    cvy_world *world = cvy_world_create(
        &(cvy_world_desc){.workers = 2, .on_error = count_failure, .error_context = &errors});
    atomic_store(&mappings_left, mappings);
    for (size_t round = 0; round < 2; round++) {
        if (cvy_spawn_many(world, BATCH_OF_SPAWNS, NULL, CVY_ZERO(Aim))) {
            atomic_store(&mappings_left, -1);
            assert_int_equal(cvy_world_count(world), round * BATCH_OF_SPAWNS);
            assert_ok(cvy_spawn_many(world, BATCH_OF_SPAWNS, NULL, CVY_ZERO(Aim)));
        }
    }
    assert_ok(cvy_entity_job_run(world, &(cvy_entity_job_desc){.each = redden}));
    const cvy_result result = cvy_world_sync(world);
    atomic_store(&mappings_left, -1);
    assert_true(result == CVY_OK || errors);
    assert_ok(cvy_world_validate(world));
    assert_ok(cvy_world_sync(world));
    *hash = cvy_world_hash(world);
    cvy_world_destroy(world);
    return errors;
}

SINGLE_TEST(a_failed_mapping_is_reported_and_loses_nothing)
{
    uint64_t expected = 0;
    assert_int_equal(grow_and_merge(-1, &expected), 0);
    long mappings = 0;
    for (uint64_t hash = 0; grow_and_merge(mappings, &hash); mappings++) {
        assert_int_equal(hash, expected);
    }
    assert_true(mappings > 3);
}
