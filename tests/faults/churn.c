/* Memory stays flat under endless churn, and comes back after a peak. COVEY_CHURN_FRAMES lengthens the run.
 */
#include "support/scene.h"

enum {
    POPULATION = 64,
    LIFE = 8,
    WARM_UP = 1000
};

/* Each entity gains a tag, a parent and a spilled buffer, sends and collects, and is then replaced. */
static void live(cvy_batch *batch)
{
    Number *age = cvy_write(batch, Number);
    Path *path = cvy_write(batch, Path);
    cvy_commands *commands = batch->commands;
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity entity = batch->entities[i];
        switch (age[i].value++ % LIFE) {
        case 1:
            cvy_defer_add(commands, entity, Red);
            cvy_defer_set_parent(commands, cvy_defer_spawn(commands, CVY_ZERO(Blue)), entity);
            break;
        case 3:
            cvy_buffer_resize(batch, Path, &path[i], 40);
            cvy_collect_by_key(batch, Mass, batch->frame, {1});
            break;
        case LIFE - 1:
            cvy_defer_destroy(commands, entity);
            cvy_send(batch, Aim, {cvy_defer_spawn(commands, CVY_ZERO(Number), CVY_ZERO(Path))});
            break;
        default:
            break;
        }
    }
}

static void listen(cvy_batch *batch)
{
    cvy_receive(batch, Aim, &(size_t){0});
    CHECK(cvy_scratch(batch, int, 100));
}

static void add_systems(cvy_world *world)
{
    SYSTEM(world, .each = live,
           .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WRITE(Path), CVY_SEND(Aim), CVY_COLLECT_BY_KEY(Mass)));
    SYSTEM(world, .run = listen, .terms = CVY_TERMS(CVY_RECEIVE(Aim)));
}

static void churn(cvy_world *world, long frames)
{
    for (long frame = 0; frame < frames; frame++) {
        assert_steps(world);
        assert_ok(cvy_blob_release(world, cvy_blob_acquire(world, &frame, sizeof frame)));
        assert_ok(cvy_query_destroy(world, QUERY(world, CVY_WITH(Red))));
    }
}

/* One worker: with more, which of them hold blocks at a given moment depends on stealing. */
SINGLE_TEST(endless_churn_keeps_memory_flat)
{
    const char *setting = getenv("COVEY_CHURN_FRAMES");
    const long frames = setting ? strtol(setting, NULL, 10) : 5000;
    add_systems(world);
    SPAWN_NUMBERED(world, POPULATION, CVY_TYPE(Path));
    churn(world, WARM_UP);
    const size_t warm = test->memory.live_bytes;
    churn(world, frames);
    assert_int_equal(MATCHES(world, CVY_WITH(Number)), POPULATION);
    assert_int_equal(test->memory.live_bytes, warm);
}

WORLD_TEST(trimming_gives_back_the_memory_of_a_peak)
{
    enum {
        PEAK = 50000,
        /* Stale handles must stay dead, so the index stays: 16 bytes an id, grown by doubling. */
        KEPT_FOR_AN_ID = 32
    };
    add_systems(world);
    churn(world, 2);
    const size_t before = test->memory.live_bytes;
    SPAWN_NUMBERED(world, PEAK, CVY_TYPE(Path));
    churn(world, 4);
    const size_t ids = cvy_world_count(world);
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Number))));
    churn(world, 2);
    const size_t peak = test->memory.live_bytes;
    const uint64_t hash = cvy_world_hash(world);

    assert_ok(cvy_world_trim(world));
    assert_int_equal(cvy_world_hash(world), hash);
    assert_in_range(test->memory.live_bytes, 0, before + ids * KEPT_FOR_AN_ID);
    assert_in_range(test->memory.live_bytes, 0, peak / 2);
    SPAWN_NUMBERED(world, POPULATION, CVY_TYPE(Path));
    churn(world, LIFE);
    assert_int_equal(MATCHES(world, CVY_WITH(Number)), POPULATION);
}
