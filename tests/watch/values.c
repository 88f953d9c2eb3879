/* What a watch keeps of each kind of value, its limits, and its failures. */
#include "watch/changes.h"

CVY_BUFFER(Trail, Life, 1,
           .fields = CVY_FIELDS(CVY_FIELD(Life, points, CVY_I32), CVY_FIELD(Life, armour, CVY_I32)));

SINGLE_TEST(a_field_of_a_buffer_has_the_values_of_all_items)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Trail));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Trail), "armour");
    const Life items[] = {{1, 2}, {3, 4}};
    assert_ok(cvy_append(world, hero, Trail, items, 2));
    Trail *trail = cvy_modify(world, hero, Trail);
    cvy_items(trail)[0].points = 9;
    cvy_modify(world, hero, Trail)->count = 1;
    assert_changes(world, watch,
                   "0 written armour empty>2,4 host cvy_append\n0 written armour 2,4>2 host cvy_modify\n");
}

SINGLE_TEST(a_long_value_is_cut_but_a_change_in_its_rest_is_noticed)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Trail));
    const Life items[] = {{1, 0}, {2, 0}, {3, 0}};
    assert_ok(cvy_append(world, hero, Trail, items, 3));
    const cvy_watch watch = cvy_watch_start(world, &(cvy_watch_desc){hero, CVY_TYPE(Trail), .value_size = 8});
    Trail *trail = cvy_modify(world, hero, Trail);
    cvy_items(trail)[2].points = 4;
    assert_changes(world, watch, "0 written points 1,2...>1,2... host cvy_modify\n");
}

typedef struct {
    uint32_t bits;
    int32_t shape;
    union {
        int32_t radius, side;
    };
} Packed;
CVY_COMPONENT(Packed, .fields = CVY_FIELDS(CVY_BIT_FIELD(low, CVY_UNSIGNED_BITS, 0, 3),
                                           CVY_BIT_FIELD(high, CVY_SIGNED_BITS, 3, 7),
                                           CVY_FIELD(Packed, shape, CVY_I32),
                                           CVY_FIELD(Packed, radius, CVY_I32 | CVY_WHEN(0)),
                                           CVY_FIELD(Packed, side, CVY_I32 | CVY_WHEN(1))));

SINGLE_TEST(bitfields_and_the_members_of_a_union_change_apart)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Packed));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Packed), NULL);
    assert_ok(cvy_set(world, hero, Packed, {.bits = 0xfffffff8}));
    assert_ok(cvy_set(world, hero, Packed, {.bits = 0x3f8, .shape = 1, .side = 6}));
    assert_changes(world, watch,
                   "0 written high 0>-1 host cvy_set\n0 written shape 0>1 host cvy_set\n"
                   "0 written radius 0>- host cvy_set\n0 written side ->6 host cvy_set\n");
}

typedef struct {
    int32_t rank;
    Life lives[2];
} Cat;
CVY_COMPONENT(Cat, .fields = CVY_FIELDS(CVY_FIELD(Cat, rank, CVY_I32)),
              .details = CVY_DETAILS(CVY_NESTED(Cat, lives, Life)),
              .defaults = CVY_DEFAULTS(Cat, {1, {{2, 3}, {4, 5}}}));

SINGLE_TEST(a_nested_struct_is_watched_by_its_name_and_a_command_adds_the_default)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Red));
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Cat), "lives[1]");
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_add(commands, hero, Cat) || cvy_defer_set_from(commands, hero, Cat, NULL));
    assert_ok(cvy_commands_submit(world, commands) || cvy_world_sync(world));
    assert_changes(world, watch,
                   "0 added lives[1].points ->4 command cvy_defer_add\n0 added lives[1].armour ->5 command "
                   "cvy_defer_add\n"
                   "0 written lives[1].points 4>0 command cvy_defer_set\n0 written lives[1].armour 5>0 "
                   "command cvy_defer_set\n");
}

SINGLE_TEST(tags_cleanup_components_and_types_with_no_fields_are_watched)
{
    const cvy_entity hero = cvy_spawn(world, CVY_VALUE(Handle, {5}));
    const cvy_watch tag = watch_field(world, hero, CVY_TYPE(Red), NULL);
    const cvy_watch handle = watch_field(world, hero, CVY_TYPE(Handle), NULL);
    assert_ok(cvy_add(world, hero, Red));
    assert_ok(cvy_destroy(world, hero));
    assert_ok(cvy_remove(world, hero, Handle));
    assert_changes(world, tag, "0 added host cvy_add\n0 destroyed host cvy_destroy\n");
    assert_changes(world, handle, "0 destroyed 5>5 host cvy_destroy\n0 removed 5>- host cvy_remove\n");
}

SINGLE_TEST(a_full_watch_drops_its_oldest_changes_and_never_allocates)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_watch watch = cvy_watch_start(world, &(cvy_watch_desc){hero, CVY_TYPE(Score), .capacity = 2});
    const size_t calls = test->memory.calls;
    for (int i = 1; i <= 100; i++) {
        assert_ok(cvy_set(world, hero, Score, {i}));
    }
    assert_changes(world, watch,
                   "dropped 98\n0 written points 98>99 host cvy_set\n0 written points 99>100 host cvy_set\n");
    assert_int_equal(test->memory.calls, calls);
}

SINGLE_TEST(a_watch_takes_no_more_memory_than_the_manual_says_and_gives_it_back)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Life));
    const size_t before = test->memory.live_bytes;
    const cvy_watch watch = watch_field(world, hero, CVY_TYPE(Life), NULL);
    assert_in_range(test->memory.live_bytes - before, 1,
                    (256 + 2) * (2 * 256 + 1024) + 2 * (256 + 300) + 4096);
    assert_ok(cvy_watch_stop(world, watch));
    assert_int_equal(test->memory.live_bytes, before);
}

static void start_in_a_step(cvy_batch *batch)
{
    CHECK(!cvy_watch_start(batch->world, &(cvy_watch_desc){.type = CVY_TYPE(Score)}));
}

SINGLE_TEST(a_wrong_watch_is_refused_with_its_cause)
{
    const cvy_entity hero = cvy_spawn(world, CVY_ZERO(Score));
    const cvy_type *type = CVY_TYPE(Score);
    assert_refused(test, cvy_watch_start(world, NULL), CVY_ERROR_ARGUMENT, "cvy_watch_start", "null");
    assert_refused(test, cvy_watch_start(world, &(cvy_watch_desc){.entity = hero}), CVY_ERROR_ARGUMENT,
                   "null");
    assert_refused(test, cvy_watch_start(world, &(cvy_watch_desc){hero, type, .field = "point"}),
                   CVY_ERROR_ARGUMENT, "\"point\"", "Score");
    assert_refused(test, cvy_watch_start(world, &(cvy_watch_desc){hero, type, .value_size = 7}),
                   CVY_ERROR_ARGUMENT, "value_size");
    assert_refused(test, cvy_watch_start(world, &(cvy_watch_desc){hero, type, .capacity = SIZE_MAX}),
                   CVY_ERROR_LIMIT, "CVY_MAX_WATCH_BYTES");
    assert_refused(test, cvy_watch_start(world, &(cvy_watch_desc){.type = CVY_TYPE(Red)}), CVY_ERROR_TYPE,
                   "Red");
    assert_ok(cvy_destroy(world, hero));
    assert_refused(test, cvy_watch_start(world, &(cvy_watch_desc){.entity = hero, .type = type}),
                   CVY_ERROR_DEAD, "watch", "Score");
    const cvy_watch stopped = watch_field(world, 0, type, NULL);
    assert_ok(cvy_watch_stop(world, stopped));
    for (int i = 0; i < CVY_MAX_WATCHES; i++) {
        assert_true(cvy_watch_start(world, &(cvy_watch_desc){.type = type, .capacity = 1}));
    }
    assert_refused(test, cvy_watch_start(world, &(cvy_watch_desc){.type = type}), CVY_ERROR_LIMIT,
                   "CVY_MAX_WATCHES");
    assert_refused(test, cvy_watch_next(world, stopped), CVY_ERROR_STALE, "stopped");
    cvy_system_create(world, &(cvy_system_desc){"eager", .exclusive = start_in_a_step});
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_BUSY, "cvy_watch_start");
}

static void count_by_command(cvy_batch *batch)
{
    const int32_t points = ++cvy_write(batch, Score)->points;
    cvy_defer_remove(batch->commands, batch->entities[0], Score);
    cvy_defer_set(batch->commands, batch->entities[0], Curse, {points});
    cvy_defer_set(batch->commands, batch->entities[0], Score, {points + 1});
}

SINGLE_TEST(whichever_allocation_fails_the_changes_lead_to_the_value_in_the_world)
{
    size_t refused_starts = 0;
    for (size_t nth = 1, refusals = 1; refusals; nth++) {
        fixture *trial = fixture_open(1);
        const cvy_entity hero = cvy_spawn(trial->world, CVY_ZERO(Score));
        cvy_system_create(trial->world,
                          &(cvy_system_desc){"count", CVY_TERMS(CVY_WRITE(Score)), .each = count_by_command});
        counting_allocator_fail_nth(&trial->memory, nth);
        cvy_watch watch =
            cvy_watch_start(trial->world, &(cvy_watch_desc){.entity = hero, .type = CVY_TYPE(Score)});
        if (!watch) {
            refused_starts++;
            assert_error(trial, CVY_ERROR_MEMORY, "watch");
            watch = watch_field(trial->world, hero, CVY_TYPE(Score), NULL);
        }
        for (int frame = 0; frame < 3; frame++) {
            if (cvy_world_step(trial->world, 1)) {
                assert_errors(trial, CVY_ERROR_MEMORY, "memory");
            }
        }
        refusals = trial->memory.refusals;
        counting_allocator_fail_nth(&trial->memory, 0);
        int32_t value = 0; /* -1 while it is absent */
        for (const cvy_watch_change *change = NULL; (change = cvy_watch_next(trial->world, watch)) != NULL;) {
            assert_string_equal(change->name, "count");
            assert_int_equal(change->before.data ? *(const int32_t *)change->before.data : -1, value);
            value = change->after.data ? *(const int32_t *)change->after.data : -1;
        }
        const Score *score = cvy_get(trial->world, hero, Score);
        assert_int_equal(score ? score->points : -1, value);
        fixture_close(trial);
    }
    assert_true(refused_starts >= 4);
}
