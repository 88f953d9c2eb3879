/* Takes, restores and hashes work from what was written. These tests count how much they touch. */
#include "state/images.h"

#include "world/world.h"

/* Changes a value without telling the world, which shows whether something later looks at its row. */
static void tamper(cvy_world *world, cvy_entity entity, int value)
{
    ((Number *)cvy_get(world, entity, Number))->value = value;
}

WORLD_TEST(a_ring_copies_only_the_rows_that_were_written_or_moved)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    cvy_snapshot *ring[3];
    for (size_t i = 0; i < COUNT_OF(ring); i++) {
        ring[i] = cvy_snapshot_create(world);
        assert_ok(cvy_snapshot_take(world, ring[i]));
        assert_ok(cvy_set(world, entities[100 * i], Number, {-1}));
        assert_ok(cvy_destroy(world, entities[100 * i + 50]));
    }
    size_t skipped = 0;
    for (size_t i = 0; i < MANY; i++) {
        if (cvy_alive(world, entities[i])) {
            tamper(world, entities[i], -2);
        }
    }
    assert_ok(cvy_snapshot_restore(world, ring[0]));
    for (size_t i = 0; i < MANY; i++) {
        skipped += cvy_get(world, entities[i], Number)->value == -2;
    }
    /* Three writes, three holes, and the three last rows that filled them. */
    assert_int_equal(MANY - skipped, 9);
}

WORLD_TEST(a_snapshot_older_than_the_write_log_is_still_exact)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    const uint64_t hash = cvy_world_hash(world);
    cvy_snapshot *old = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, old));
    const size_t bytes = test->memory.live_bytes;
    const size_t capacity = world->store.writes.capacity;
    for (size_t i = 0; i < 3 * capacity; i++) {
        assert_ok(cvy_set(world, entities[i * 7 % MANY], Number, {-1}));
        assert_int_not_equal(cvy_world_hash(world), hash);
        assert_steps(world);
    }
    assert_true(world->store.writes.begin >= 2 * capacity);
    assert_in_range(test->memory.live_bytes, 0, bytes + 4096);
    assert_ok(cvy_snapshot_restore(world, old));
    assert_int_equal(first_hash_of(world), hash);
    assert_int_equal(cvy_world_hash(world), hash);
}

WORLD_TEST(a_second_hash_reads_only_the_blocks_that_were_written)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    const uint64_t before = cvy_world_hash(world);
    assert_ok(cvy_set(world, entities[70], Number, {-1}));
    const uint64_t after = first_hash_of(world);
    for (size_t i = 0; i < MANY; i++) {
        if (i / CVY_BLOCK_ROWS != 70 / CVY_BLOCK_ROWS) {
            tamper(world, entities[i], -2);
        }
    }
    assert_int_not_equal(after, before);
    assert_int_equal(cvy_world_hash(world), after);
    assert_ok(cvy_world_trim(world));
    assert_int_equal(cvy_world_hash(world), first_hash_of(world));
}

WORLD_TEST(a_hash_sees_writes_through_a_pointer_that_is_still_valid)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    for (size_t round = 0; round < 3; round++) {
        Number *kept = cvy_modify(world, entities[1500 * round], Number);
        for (size_t i = 0; i < 3; i++) {
            kept->value++;
            cvy_modify(world, entities[200 * i + 100], Number)->value++;
            assert_int_equal(cvy_world_hash(world), first_hash_of(world));
        }
        kept->value++;
        assert_steps(world);
        assert_int_equal(cvy_world_hash(world), first_hash_of(world));
    }
}

typedef struct hash_trail {
    cvy_world *world;
    uint64_t last;
} hash_trail;

static void expect_new_hash(hash_trail *trail)
{
    const uint64_t hash = cvy_world_hash(trail->world);
    CHECK(hash && hash != trail->last);
    trail->last = hash;
}

static void write_between_hashes(cvy_batch *batch)
{
    Number *numbers = cvy_write(batch, Number);
    for (size_t i = 0; i < 3; i++) {
        numbers[i].value++;
        expect_new_hash(batch->context);
    }
    numbers[0].value++;
}

static void hash_in_step(cvy_batch *batch)
{
    expect_new_hash(batch->context);
}

WORLD_TEST(a_hash_within_an_iteration_or_a_step_hides_no_later_write)
{
    hash_trail trail = {.world = world};
    SPAWN_NUMBERED(world, MANY);
    expect_new_hash(&trail);
    assert_ok(cvy_query_each(world, QUERY(world, CVY_WRITE(Number)), write_between_hashes, &trail));
    assert_int_equal(cvy_world_hash(world), first_hash_of(world));
    for (size_t i = 0; i < 2; i++) {
        SYSTEM(world, .each = increment_numbers, .terms = CVY_TERMS(CVY_WRITE(Number)));
        SYSTEM(world, .exclusive = hash_in_step, .context = &trail);
    }
    for (size_t frame = 0; frame < 4; frame++) {
        assert_steps(world);
        assert_int_equal(trail.last, first_hash_of(world));
    }
}

WORLD_TEST(a_saved_form_is_hashed_anew_though_nothing_was_written)
{
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Crate, {make_box(1).number}));
    const uint64_t before = cvy_world_hash(world);
    assert_steps(world);
    *cvy_get(world, entity, Crate)->number = 2;
    assert_int_not_equal(cvy_world_hash(world), before);
    assert_int_equal(cvy_world_hash(world), first_hash_of(world));
}

WORLD_TEST(a_world_that_never_asks_follows_no_rows)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_set(world, entities[0], Number, {1}));
    assert_steps(world);
    assert_true(cvy_world_save_memory(world, NULL, 0));
    assert_null(cvy_table_of_entity(&world->store, entities[0])->dirty.bits);
    assert_null(world->store.writes.entries);
    assert_null(world->store.index.fine_epochs.items);
}
