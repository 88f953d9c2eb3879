/* A system takes other terms in place, when it is asked to. */
#include "reload/units.h"

#define REDECLARE(world, system, ...)                                                                        \
    cvy_system_replace(world, system, &(cvy_system_desc){.redeclare = true, __VA_ARGS__})

static void double_numbers(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value *= 2;
    }
}

static void add_masses(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    const Mass *mass = cvy_read(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value += mass[i].value;
    }
}

WORLD_TEST(a_system_with_new_terms_keeps_its_handle_its_state_and_its_order)
{
    const cvy_system first = SYSTEM(world, .name = "first", .each = increment_numbers,
                                    .terms = CVY_TERMS(CVY_WRITE(Number)), .state_size = 4);
    SYSTEM(world, .each = double_numbers, .terms = CVY_TERMS(CVY_WRITE(Number)));
    const cvy_entity heavy = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Mass, {10}));
    const cvy_entity light = SPAWN(world, CVY_ZERO(Number));
    int *state = cvy_system_state(world, first);
    *state = 77;
    assert_steps(world);

    const cvy_system_desc next = {.each = add_masses, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_READ(Mass))};
    assert_fails(test, cvy_system_replace(world, first, &next), CVY_ERROR_ARGUMENT, "first", ".redeclare");
    assert_ok(REDECLARE(world, first, .each = next.each, .terms = next.terms));
    assert_steps(world);
    assert_value(world, heavy, Number, 24);
    assert_value(world, light, Number, 4);
    assert_int_equal(cvy_system_find(world, "first"), first);
    assert_true(cvy_system_state(world, first) == state && *state == 77);
    assert_ok(cvy_system_replace(world, first, &next));
}

static void write_heat(cvy_batch *batch)
{
    Heat *heat = cvy_write(batch, Heat);
    for (size_t i = 0; i < batch->count; i++) {
        heat[i].value++;
    }
}

static void look_up_heat(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value = cvy_lookup(batch, batch->entities[i], Heat)->value;
    }
}

WORLD_TEST(a_new_term_orders_the_system_after_those_that_it_now_conflicts_with)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Heat));
    SYSTEM(world, .each = write_heat, .terms = CVY_TERMS(CVY_WRITE(Heat)));
    const cvy_system reader = SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_WRITE(Number)));
    assert_steps(world);
    assert_ok(REDECLARE(world, reader, .each = look_up_heat,
                        .terms = CVY_TERMS(CVY_WRITE(Number), CVY_LOOKUP(Heat))));
    assert_ok(cvy_world_set_chaos(world, 5));
    for (int frame = 2; frame < 8; frame++) {
        assert_steps(world);
        assert_value(world, entities[0], Number, frame);
        assert_value(world, entities[MANY - 1], Number, frame);
    }
}

WORLD_TEST(a_change_filter_goes_on_from_the_last_update)
{
    atomic_size_t visited = 0;
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_READ(Number)));
    const cvy_system system =
        SYSTEM(world, .each = count_rows, .context = &visited, .terms = CVY_TERMS(CVY_READ(Number)));
    assert_steps(world);
    assert_int_equal(take(&visited), MANY);
    assert_ok(cvy_set(world, entities[0], Mass, {1}));
    assert_ok(REDECLARE(world, system, .terms = CVY_TERMS(CVY_READ(Mass, CVY_CHANGED))));
    assert_steps(world);
    assert_int_equal(take(&visited), CVY_CHUNK_ROWS);
}

typedef struct news {
    size_t events, added;
} news;

static void read_news(cvy_batch *batch)
{
    news *heard = batch->context;
    cvy_receive(batch, Number, &heard->events);
    heard->added = cvy_read_reactions(batch, Mass)->added_count;
}

static void send_three(cvy_batch *batch)
{
    for (int i = 0; i < 3; i++) {
        cvy_send(batch, Number, {i});
    }
}

WORLD_TEST(events_and_reactions_go_on_where_they_were_and_snapshots_still_fit)
{
    news heard = {0};
    const cvy_system system = SYSTEM(world, .run = read_news, .context = &heard,
                                     .terms = CVY_TERMS(CVY_RECEIVE(Number), CVY_REACT(Mass)));
    SPAWN_NUMBERED(world, 5, CVY_TYPE(Mass));
    /* A new receiver would miss these, since they were sent before the end of the last step. */
    const cvy_system sender = SYSTEM(world, .run = send_three, .terms = CVY_TERMS(CVY_SEND(Number)));
    assert_steps(world);
    assert_ok(cvy_system_destroy(world, sender));
    SPAWN(world, CVY_ZERO(Mass));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));

    assert_ok(REDECLARE(
        world, system,
        .terms = CVY_TERMS(CVY_RECEIVE(Heat), CVY_LOOKUP(Red), CVY_REACT(Mass), CVY_RECEIVE(Number))));
    for (int restored = 0; restored < 2; restored++) {
        assert_steps(world);
        assert_true(heard.events == 3 && heard.added == 1);
        assert_steps(world);
        assert_true(heard.events == 0 && heard.added == 0);
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

static void count_first_query(cvy_batch *batch)
{
    *(size_t *)batch->context = cvy_query_count(batch->world, batch->queries[0]);
}

WORLD_TEST(new_queries_take_the_place_of_the_old)
{
    size_t count = 0;
    const cvy_query red = QUERY(world, CVY_WITH(Red)), blue = QUERY(world, CVY_WITH(Blue));
    SPAWN_NUMBERED(world, 3, CVY_TYPE(Blue));
    const cvy_system system = SYSTEM(world, .run = count_first_query, .context = &count,
                                     .queries = CVY_QUERIES(red), .needs = CVY_QUERIES(red));
    assert_ok(REDECLARE(world, system, .queries = CVY_QUERIES(blue)));
    assert_ok(cvy_query_destroy(world, red));
    assert_steps(world);
    assert_int_equal(count, 3);
    assert_fails(test, cvy_query_destroy(world, blue), CVY_ERROR_BUSY, "quer");
}

static int destroyed_by;

static void note_destroyer(void *value, void *context)
{
    (void)value;
    destroyed_by = *(int *)context;
}

WORLD_TEST(refused_terms_leave_the_system_and_the_hooks_as_they_were)
{
    static int old_code = 1, new_code = 2;
    const cvy_type old_sound = {
        .name = "Sound", .size = 4, .alignment = 4, .destroy = note_destroyer, .context = &old_code};
    cvy_type new_sound = old_sound;
    new_sound.context = &new_code;
    const cvy_term writes = UNIT_TERM(&new_sound, WRITE);
    const cvy_entity first = SPAWN(world, CVY_ZERO(Number)), second = SPAWN(world, CVY_ZERO(Number));
    assert_ok(cvy_add_type(world, first, &old_sound));
    assert_ok(cvy_add_type(world, second, &old_sound));
    const cvy_system system =
        SYSTEM(world, .name = "count", .each = increment_numbers, .terms = CVY_TERMS(CVY_WRITE(Number)));
    const cvy_type local = with_kind(&old_unit, CVY_LOCAL);

    assert_fails(test, REDECLARE(world, system, .each = do_nothing, .terms = CVY_TERMS(writes, writes)),
                 CVY_ERROR_ARGUMENT, "count", "Sound");
    assert_fails(
        test,
        REDECLARE(world, system, .terms = CVY_TERMS(writes, CVY_REACT(Mass), UNIT_TERM(&local, LOOKUP))),
        CVY_ERROR_ACCESS, "count", "local");
    assert_fails(test, REDECLARE(world, system, .terms = CVY_TERMS(writes), .queries = CVY_QUERIES(12345)),
                 CVY_ERROR_STALE, "count");
    assert_fails(test, REDECLARE(world, system, .terms = &(cvy_terms){NULL, 1}), CVY_ERROR_ARGUMENT, "count");
    assert_fails(test, REDECLARE(world, system, .state_size = 8), CVY_ERROR_ARGUMENT, "state_size");
    assert_steps(world);
    assert_value(world, first, Number, 1);
    assert_ok(cvy_destroy(world, first));
    assert_int_equal(destroyed_by, old_code);

    assert_ok(REDECLARE(world, system, .each = do_nothing, .terms = CVY_TERMS(writes)));
    assert_ok(cvy_destroy(world, second));
    assert_int_equal(destroyed_by, new_code);
}
