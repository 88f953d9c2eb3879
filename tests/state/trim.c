/* The memory of snapshots stays bounded, and a trim gives back what a world kept from its peak. */
#include "state/sample.h"

enum {
    CROWD = 40000,
    INDEX_BYTES_PER_ID = 32, /* which a world keeps for ever, and so does each snapshot */
    ODDS_AND_ENDS = 16384
};

static size_t bytes_after_trim(fixture *test)
{
    assert_ok(cvy_world_trim(test->world));
    assert_ok(cvy_world_validate(test->world));
    return test->memory.live_bytes;
}

/* Gives every entity the tags whose bits are set. */
static void pass_into_table(cvy_world *world, cvy_query all, size_t bits)
{
    static const char *const names[] = {"A", "B", "C", "D", "E", "F"};
    static cvy_type tags[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        tags[i] = (cvy_type){.name = names[i], .key = cvy_type_key(names[i]), .alignment = 1};
        assert_ok((bits >> i & 1 ? cvy_add_all_type : cvy_remove_all_type)(world, all, &tags[i]));
    }
}

SINGLE_TEST(a_ring_stays_bounded_while_entities_pass_through_many_tables)
{
    SPAWN_NUMBERED(world, 1);
    assert_ok(cvy_spawn_many(world, CROWD, NULL, CVY_ZERO(Number), CVY_ZERO(Position)));
    const cvy_query all = QUERY(world, CVY_WITH(Position));
    cvy_snapshot *ring[4];
    for (size_t i = 0; i < COUNT_OF(ring); i++) {
        ring[i] = cvy_snapshot_create(world);
        assert_ok(cvy_snapshot_take(world, ring[i]));
    }
    const size_t first = bytes_after_trim(test);
    for (size_t phase = 1; phase < 64; phase++) {
        pass_into_table(world, all, phase);
        for (size_t i = 0; i < COUNT_OF(ring); i++) {
            assert_ok(cvy_snapshot_take(world, ring[i]));
        }
    }
    /* The world's own tables keep their room until a trim, so only a snapshot's share is bounded before. */
    const size_t with_snapshot = test->memory.live_bytes;
    assert_ok(cvy_snapshot_destroy(world, ring[0]));
    assert_in_range(with_snapshot - test->memory.live_bytes, 1, first);
    assert_ok(cvy_snapshot_take(world, cvy_snapshot_create(world)));
    assert_in_range(bytes_after_trim(test), first, first + first / 10);
}

SINGLE_TEST(a_snapshot_stops_allocating_though_entities_go_to_and_fro)
{
    assert_ok(cvy_spawn_many(world, CROWD, NULL, CVY_ZERO(Position)));
    const cvy_query all = QUERY(world, CVY_WITH(Position));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    size_t calls = 0;
    for (size_t round = 0; round < 12; round++) {
        pass_into_table(world, all, round % 2);
        calls = round == 4 ? test->memory.calls : calls;
        assert_ok(cvy_snapshot_take(world, snapshot));
    }
    assert_int_equal(test->memory.calls, calls);
}

static void send_and_collect(cvy_batch *batch)
{
    const size_t count = *(const size_t *)batch->context;
    for (size_t i = 0; i < count; i++) {
        cvy_send(batch, Mass, {(int)i});
        cvy_collect_by_key(batch, Heat, i * i, {(int)i});
    }
}

static void receive_masses(cvy_batch *batch)
{
    size_t count = 0;
    cvy_receive(batch, Mass, &count);
}

/* Makes everything that a world can hold `size` times over, and then leaves a little of each. */
static void swell_and_shrink(cvy_world *world, cvy_snapshot *snapshot, size_t *sent, size_t size)
{
    cvy_entity *entities = calloc(size, sizeof *entities);
    uint64_t *handles = calloc(size, sizeof *handles);
    int *items = calloc(size, sizeof *items);
    assert_ok(cvy_spawn_many(world, size, entities, CVY_ZERO(Number), CVY_ZERO(Path)));
    assert_ok(cvy_append(world, entities[0], Path, items, size));
    assert_ok(cvy_set_resource(world, Path, CVY_ITEMS(items, (uint32_t)size)));
    for (size_t i = 0; i < size; i++) {
        handles[i] = i % 8 ? made(cvy_blob_acquire(world, &i, sizeof i)) : QUERY(world, CVY_WITH(Number));
        assert_ok(i > 1 && i % 2 ? cvy_set_parent(world, entities[i], entities[i - 1]) : CVY_OK);
    }
    cvy_commands *commands = cvy_commands_create(world);
    for (size_t i = 0; i < size; i++) {
        assert_ok(cvy_defer_set(commands, entities[i], Switch, {1}));
    }
    for (size_t i = 0; i < size; i += 3) {
        assert_ok(cvy_defer_enable(commands, entities[i], Switch, false));
    }
    assert_ok(cvy_commands_submit(world, commands));
    cvy_commands_destroy(commands);
    *sent = size;
    assert_steps(world);
    assert_ok(cvy_entity_job_run(
        world, &(cvy_entity_job_desc){.terms = CVY_TERMS(CVY_READ(Switch)), .each = do_nothing}));
    assert_true(cvy_world_hash(world));
    assert_ok(cvy_snapshot_take(world, snapshot));

    for (size_t i = size; i-- > 2;) {
        assert_ok(cvy_destroy(world, entities[i]));
        assert_ok(i % 8 ? cvy_blob_release(world, handles[i]) : cvy_query_destroy(world, handles[i]));
    }
    assert_ok(cvy_set(world, entities[0], Path, CVY_ITEMS(items, 5)));
    assert_ok(cvy_set_resource(world, Path, CVY_ITEMS(items, 1)));
    *sent = 3;
    assert_steps(world);
    assert_steps(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    free(entities);
    free(handles);
    free(items);
}

static void inherit_nothing(cvy_batch *batch)
{
    cvy_write(batch, Number);
}

WORLD_TEST(a_world_that_was_large_keeps_only_its_entity_index)
{
    static size_t sent;
    SYSTEM(world, .run = send_and_collect, .context = &sent,
           .terms = CVY_TERMS(CVY_SEND(Mass), CVY_COLLECT_BY_KEY(Heat)));
    SYSTEM(world, .run = receive_masses, .terms = CVY_TERMS(CVY_RECEIVE(Mass)));
    SYSTEM(world, .each = inherit_nothing, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_PARENT(Number)));
    SYSTEM(world, .each = increment_numbers, .terms = CVY_TERMS(CVY_WRITE(Number, CVY_CHANGED)));
    SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_READ(Switch, CVY_ROW_LIST)));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    /* A power of two, with the ids that are left over, leaves the index no spare room to hide a leak in. */
    const size_t large = 32768 - 2;
    swell_and_shrink(world, snapshot, &sent, 10);
    const size_t small = bytes_after_trim(test);
    swell_and_shrink(world, snapshot, &sent, large);
    const uint64_t hash = cvy_world_hash(world);
    assert_in_range(bytes_after_trim(test), small,
                    small + 2 * (INDEX_BYTES_PER_ID / 2) * large + ODDS_AND_ENDS);

    const cvy_list *list = cvy_world_collected(world, Heat);
    assert_int_equal(((const Heat *)list->items)[cvy_list_find(list, 4, 4).begin].value, 2);
    assert_int_equal(cvy_world_hash(world), hash);
    assert_steps(world);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(cvy_world_hash(world), hash);
}
