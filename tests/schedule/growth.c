/* Operations whose cost must follow the work at hand, and not all that came before. */
#include "schedule/chain.h"
#include "support/scene.h"
#include "world/world.h"

enum {
    TAGS = 12
};

/* Makes, and empties again, a table of Number for each set of `tags` tags. */
static void leave_empty_tables(cvy_world *world, size_t tags)
{
    static const char *const names[TAGS] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"};
    static cvy_type types[TAGS];
    for (size_t set = 0; set < (size_t)1 << tags; set++) {
        cvy_value values[1 + TAGS] = {CVY_ZERO(Number)};
        size_t count = 1;
        for (size_t i = 0; i < tags; i++) {
            types[i] = (cvy_type){.name = names[i], .alignment = 1};
            if (set >> i & 1) {
                values[count++] = (cvy_value){.type = &types[i]};
            }
        }
        assert_ok(cvy_destroy(world, made(cvy_spawn_values(world, values, count))));
    }
}

SINGLE_TEST(tables_that_stay_empty_leave_every_query_and_route)
{
    atomic_size_t rows = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = count_rows, .context = &rows);
    const cvy_query query = QUERY(world, CVY_READ(Number));
    leave_empty_tables(world, TAGS);
    for (int frame = 0; frame < 40; frame++) {
        SPAWN(world, CVY_ZERO(Number));
        assert_steps(world);
    }
    assert_int_equal(rows, 40 * 41 / 2);
    const cvy_query_record *record = cvy_map_find(&world->catalog.by_handle, query);
    assert_int_equal(record->tables.count, 1);
    assert_int_equal(world->schedule.top->program->nodes.items[0].chain->stops.count, 1);
    /* One that was retired comes back with its first row. */
    leave_empty_tables(world, 1);
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Red));
    assert_int_equal(cvy_query_count(world, query), 41);
}

static void look_up_own_number(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_lookup(batch, batch->entities[i], Number) == &cvy_read(batch, Number)[i]);
    }
}

WORLD_TEST(a_trim_frees_the_tables_in_which_neither_the_world_nor_a_snapshot_has_rows)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP(Number)), .each = look_up_own_number);
    const cvy_query query = QUERY(world, CVY_READ(Number));
    cvy_snapshot *early = cvy_snapshot_create(world), *late = cvy_snapshot_create(world);
    size_t bytes[2] = {0};
    for (size_t round = 0; round < CVY_LENGTH(bytes); round++) {
        leave_empty_tables(world, round ? TAGS : 1);
        const cvy_entity kept = SPAWN(world, CVY_VALUE(Number, {1}), CVY_ZERO(Red));
        assert_ok(cvy_snapshot_take(world, early));
        const uint64_t early_hash = cvy_world_hash(world);
        assert_ok(cvy_add(world, kept, Blue));
        assert_ok(cvy_add(world, kept, Mass));
        assert_ok(cvy_remove(world, kept, Mass));
        assert_steps(world);
        assert_ok(cvy_snapshot_take(world, late));
        const uint64_t late_hash = cvy_world_hash(world);

        assert_ok(cvy_world_trim(world));
        bytes[round] = test->memory.live_bytes;
        assert_int_equal(world->store.tables.count, 3); /* nowhere, and one for each snapshot */
        assert_ok(cvy_world_validate(world));
        assert_int_equal(cvy_world_hash(world), late_hash);
        assert_int_equal(cvy_get(world, kept, Number)->value, 1);
        assert_ok(cvy_add(world, kept, Mass));
        assert_steps(world);
        assert_ok(cvy_snapshot_restore(world, early));
        assert_int_equal(cvy_world_hash(world), early_hash);
        assert_steps(world);
        assert_ok(cvy_snapshot_restore(world, late));
        assert_int_equal(cvy_world_hash(world), late_hash);
        assert_int_equal(cvy_query_count(world, query), 1);
        assert_ok(cvy_destroy(world, kept));
    }
    assert_in_range(bytes[1], bytes[0], bytes[0] + 8192); /* the tags' own descriptions */
}

SINGLE_TEST(a_query_keeps_its_tables_in_order_whether_they_come_singly_or_in_thousands)
{
    const cvy_query query = QUERY(world, CVY_READ(Number));
    const cvy_query_record *record = cvy_map_find(&world->catalog.by_handle, query);
    for (size_t tags = 0; tags <= TAGS; tags++) {
        leave_empty_tables(world, tags);
        assert_int_equal(cvy_query_count(world, query), 0);
        assert_int_equal(record->tables.count, (size_t)1 << tags);
        for (size_t i = 1; i < record->tables.count; i++) {
            assert_true(record->tables.items[i - 1]->signature < record->tables.items[i]->signature);
        }
    }
}

static void count_other_query(cvy_batch *batch)
{
    CHECK(cvy_query_count(batch->world, *(const cvy_query *)batch->context) == 1);
}

SINGLE_TEST(a_host_iteration_matches_only_the_queries_that_it_uses)
{
    const cvy_query iterated = QUERY(world, CVY_READ(Number)), unused = QUERY(world, CVY_READ(Number));
    cvy_query counted = QUERY(world, CVY_READ(Mass));
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Mass));
    assert_ok(cvy_query_each(world, iterated, count_other_query, &counted));
    const cvy_query_record *record = cvy_map_find(&world->catalog.by_handle, counted);
    assert_int_equal(record->tables.count, 1);
    record = cvy_map_find(&world->catalog.by_handle, unused);
    assert_int_equal(record->tables.count, 0);
    assert_int_equal(cvy_query_count(world, unused), 1);
}

static void spawn_by_command(cvy_batch *batch)
{
    CHECK(cvy_defer_spawn(batch->commands, CVY_ZERO(Red)));
}

WORLD_TEST(an_iteration_or_job_does_not_walk_the_commands_that_are_waiting)
{
    SPAWN(world, CVY_ZERO(Number));
    const cvy_query query = QUERY(world, CVY_READ(Number));
    assert_ok(cvy_query_each(world, query, spawn_by_command, NULL));
    assert_ok(cvy_query_each(world, query, spawn_by_command, NULL));
    /* Whatever walked the queue would now follow a wild pointer. */
    cvy_recording *first = world->queue.waiting.first;
    cvy_recording *second = first->next;
    first->next = (cvy_recording *)(uintptr_t)sizeof(cvy_recording);
    const cvy_entity_job_desc job = {.query = query, .each = spawn_by_command};
    assert_ok(cvy_query_each(world, query, spawn_by_command, NULL));
    assert_ok(cvy_entity_job_run(world, &job));
    made(cvy_entity_job_start(world, &job));
    assert_ok(cvy_system_destroy(world, SYSTEM(world, .run = do_nothing)));
    first->next = second;
    assert_ok(cvy_world_sync(world));
    assert_int_equal(MATCHES(world, CVY_WITH(Red)), 5);
}

enum {
    LOOPS = 500,
    ITEMS_PER_LOOP = 16,
    KEYS = 5
};

typedef struct collecting {
    int loop, first_watched;
    const cvy_list *unwatched; /* the list, as seen without asking for it */
    size_t sorted;             /* items, over all the sorts so far */
} collecting;

static void collect_one_loop(cvy_batch *batch)
{
    const collecting *self = batch->context;
    if (self->loop >= self->first_watched) {
        CHECK(cvy_collected(batch, Mass)->count == (size_t)self->loop * ITEMS_PER_LOOP);
    }
    const int value = self->loop * ITEMS_PER_LOOP + (int)batch->first;
    CHECK(!cvy_collect_by_key(batch, Mass, (uint64_t)value % KEYS, {value}));
}

static void collect_in_many_loops(cvy_batch *batch)
{
    collecting *self = batch->context;
    for (self->loop = 0; self->loop < LOOPS; self->loop++) {
        const size_t before = self->unwatched->count;
        CHECK(!cvy_parallel_for(
            batch, &(cvy_parallel_for_desc){.each = collect_one_loop, .count = ITEMS_PER_LOOP, .grain = 1}));
        self->sorted += self->unwatched->count == before ? 0 : self->unwatched->count;
    }
}

WORLD_TEST(many_keyed_parallel_fors_sort_each_item_a_few_times_and_show_a_whole_list)
{
    collecting self = {0};
    const cvy_system handle = SYSTEM(world, .terms = CVY_TERMS(CVY_COLLECT_BY_KEY(Mass)),
                                     .run = collect_in_many_loops, .context = &self);
    const cvy_system_record *system = cvy_as_system(cvy_schedule_find(&world->schedule, handle));
    const cvy_list *list = &system->declared.emitters.items[0].shared.list->list;
    for (int watches = 0; watches <= 1; watches++) {
        self = (collecting){.first_watched = LOOPS - 3 * watches, .unwatched = list};
        assert_ok(cvy_world_set_chaos(world, (uint64_t)watches));
        assert_steps(world);
        assert_in_range(self.sorted, 1, (2 + 3 * (size_t)watches) * LOOPS * ITEMS_PER_LOOP);
        assert_int_equal(list->count, LOOPS * ITEMS_PER_LOOP);
        const size_t per_key = list->count / KEYS;
        for (size_t i = 0; i < list->count; i++) {
            assert_int_equal(((const Mass *)list->items)[i].value, i / per_key + i % per_key * KEYS);
        }
    }
}

SINGLE_TEST(destroying_a_system_moves_few_of_its_siblings)
{
    enum {
        SYSTEMS = 1000
    };
    atomic_size_t calls = 0;
    cvy_system systems[SYSTEMS];
    for (size_t i = 0; i < SYSTEMS; i++) {
        systems[i] = SYSTEM(world, .run = count_calls, .context = &calls);
    }
    const cvy_item *last = cvy_schedule_find(&world->schedule, systems[SYSTEMS - 1]);
    size_t moved = 0;
    for (size_t i = 0; i < SYSTEMS - 10; i++) {
        const size_t before = last->place;
        assert_ok(cvy_system_destroy(world, systems[i]));
        moved += last->place == before ? 0 : last->place + 1;
    }
    assert_in_range(moved, 1, SYSTEMS);
    assert_steps(world);
    assert_int_equal(calls, 10);
}
