/* What a system may touch, and what becomes of its errors. */
#include "support/scene.h"

enum {
    READ,
    WRITE,
    ROW_ENABLE,
    ROW_ENABLED,
    LOOKUP,
    LOOKUP_WRITE,
    LOOKUP_ENABLE,
    LOOKUP_ENABLED,
    READ_PARENT,
    READ_RESOURCE,
    WRITE_RESOURCE,
    SEND,
    RECEIVE,
    COLLECT,
    COLLECT_BY_KEY,
    COLLECTED,
    REDUCE,
    CALLS
};

typedef struct attempt {
    int call;
    bool worked;
} attempt;

static void keep_first(void *total, const void *part, void *context)
{
    (void)total, (void)part, (void)context;
}

static bool make_call(cvy_batch *batch, int call)
{
    const cvy_entity e = batch->entities[0];
    size_t count = 0;
    switch (call) {
    case READ:
        return cvy_read(batch, Switch);
    case WRITE:
        return cvy_write(batch, Switch);
    case ROW_ENABLE:
        return cvy_row_enable(batch, 0, Switch, true) == CVY_OK;
    case ROW_ENABLED:
        return cvy_row_enabled(batch, 0, Switch);
    case LOOKUP:
        return cvy_lookup(batch, e, Switch);
    case LOOKUP_WRITE:
        return cvy_lookup_write(batch, e, Switch);
    case LOOKUP_ENABLE:
        return cvy_lookup_enable(batch, e, Switch, true) == CVY_OK;
    case LOOKUP_ENABLED:
        return cvy_lookup_enabled(batch, e, Switch);
    case READ_PARENT:
        return cvy_read_parent(batch, 0, Switch);
    case READ_RESOURCE:
        return cvy_read_resource(batch, Switch);
    case WRITE_RESOURCE:
        return cvy_write_resource(batch, Switch);
    case SEND:
        return cvy_send(batch, Switch, {1}) == CVY_OK;
    case RECEIVE:
        return cvy_receive(batch, Switch, &count) && count > 0;
    case COLLECT:
        return cvy_collect(batch, Switch, {1}) == CVY_OK;
    case COLLECT_BY_KEY:
        return cvy_collect_by_key(batch, Switch, 1, {1}) == CVY_OK;
    case COLLECTED:
        return cvy_collected(batch, Switch);
    default:
        return cvy_reduce(batch, Switch, keep_first, {1}) == CVY_OK;
    }
}

static void try_call(cvy_batch *batch)
{
    attempt *made_now = batch->context;
    made_now->worked = make_call(batch, made_now->call);
}

WORLD_TEST(each_term_allows_its_own_calls_and_no_others)
{
    const struct {
        cvy_term term;
        unsigned allowed;
    } cases[] = {
        {CVY_WRITE(Mass), 0},
        {CVY_WITH(Switch), 0},
        {CVY_READ(Switch), 1 << READ | 1 << ROW_ENABLED},
        {CVY_WRITE(Switch), 1 << READ | 1 << ROW_ENABLED | 1 << WRITE | 1 << ROW_ENABLE},
        {CVY_LOOKUP(Switch), 1 << LOOKUP | 1 << LOOKUP_ENABLED},
        {CVY_LOOKUP_WRITE(Switch),
         1 << LOOKUP | 1 << LOOKUP_ENABLED | 1 << LOOKUP_WRITE | 1 << LOOKUP_ENABLE},
        {CVY_PARENT(Switch), 1 << READ_PARENT},
        {CVY_READ_RESOURCE(Switch), 1 << READ_RESOURCE},
        {CVY_WRITE_RESOURCE(Switch), 1 << READ_RESOURCE | 1 << WRITE_RESOURCE},
        {CVY_REDUCE(Switch), 1 << READ_RESOURCE | 1 << REDUCE},
        {CVY_SEND(Switch), 1 << SEND},
        {CVY_RECEIVE(Switch), 1 << RECEIVE},
        {CVY_COLLECT(Switch), 1 << COLLECT | 1 << COLLECTED},
        {CVY_COLLECT_BY_KEY(Switch), 1 << COLLECT_BY_KEY | 1 << COLLECTED},
        {CVY_READ_COLLECTED(Switch), 1 << COLLECTED},
    };
    assert_ok(cvy_set_parent(world, SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(Switch), CVY_ZERO(Red)),
                             SPAWN(world, CVY_ZERO(Switch))));
    assert_ok(cvy_set_resource(world, Switch, {1}));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        attempt next;
        const cvy_system system =
            SYSTEM(world, .name = "prowler", .terms = CVY_TERMS(CVY_WITH(Red), cases[i].term),
                   .each = try_call, .context = &next);
        unsigned worked = 0;
        for (next.call = 0; next.call < CALLS; next.call++) {
            assert_ok(cvy_world_send(world, Switch, {1}));
            const cvy_result result = cvy_world_step(world, 1);
            worked |= (unsigned)next.worked << next.call;
            assert_int_equal(result, next.worked ? CVY_OK : CVY_ERROR_ACCESS);
            if (result != CVY_OK) {
                assert_error(test, CVY_ERROR_ACCESS, "prowler", "Switch");
            }
        }
        assert_int_equal(worked, cases[i].allowed);
        assert_ok(cvy_system_destroy(world, system));
    }
}

static void write_mass(cvy_batch *batch)
{
    CHECK(!cvy_write(batch, Mass));
    CHECK(cvy_defer_spawn(batch->commands, CVY_ZERO(Red)));
}

WORLD_TEST(an_error_names_the_culprit_and_does_not_cancel_the_frame)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Mass));
    const cvy_system steer =
        SYSTEM(world, .name = "steer", .terms = CVY_TERMS(CVY_READ(Mass)), .each = write_mass);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers,
           .group = CVY_PRESENTATION);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "system \"steer\"", "write Mass",
                 "read-only");
    assert_value(world, e, Number, 1);
    assert_int_equal(cvy_world_count(world), 2);
    assert_int_equal(cvy_world_frame(world), 1);
    assert_ok(cvy_system_enable(world, steer, false));
    assert_steps(world);
}

static void grow_read_only_buffer(cvy_batch *batch)
{
    Path *path = (Path *)cvy_read(batch, Path);
    CHECK(cvy_buffer_append(batch, Path, path, &(int){1}, 1) == CVY_ERROR_ACCESS);
    CHECK(cvy_buffer_resize(batch, Path, path, 9) == CVY_ERROR_ACCESS);
    CHECK(path->count == 0);
}

SINGLE_TEST(growing_a_buffer_needs_leave_to_write_it)
{
    SPAWN(world, CVY_ZERO(Path));
    SYSTEM(world, .name = "walker", .terms = CVY_TERMS(CVY_READ(Path)), .each = grow_read_only_buffer);
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_ACCESS);
    assert_errors(test, CVY_ERROR_ACCESS, "walker", "Path");
}

typedef struct failures {
    rendezvous later;
    size_t awaited;
} failures;

/* The batch that fails first in replay order is made to fail last in time. */
static void fail_in_two_batches(cvy_batch *batch)
{
    failures *order = batch->context;
    if (batch->first == CVY_CHUNK_ROWS) {
        rendezvous_await(&order->later, order->awaited);
        cvy_read(batch, Mass);
        cvy_read(batch, Aim);
    } else if (batch->first + batch->count == batch->total) {
        cvy_read(batch, Heat);
        rendezvous_arrive(&order->later);
    }
}

static void fail_at_once(cvy_batch *batch)
{
    cvy_read_resource(batch, Heat);
    rendezvous_arrive(&((failures *)batch->context)->later);
}

WORLD_TEST(a_step_returns_the_error_that_is_first_in_replay_order)
{
    failures order = {.awaited = test->workers > 1 ? 2 : 0};
    SPAWN_NUMBERED(world, 16 * CVY_CHUNK_ROWS);
    SYSTEM(world, .name = "earlier", .terms = CVY_TERMS(CVY_READ(Number)), .each = fail_in_two_batches,
           .context = &order);
    SYSTEM(world, .name = "later", .run = fail_at_once, .context = &order);
    for (uint64_t seed = 0; seed < 8; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_ACCESS);
        assert_errors(test, CVY_ERROR_ACCESS, "system");
        const char *message = NULL;
        assert_int_equal(cvy_world_error(world, &message), CVY_ERROR_ACCESS);
        assert_true(strstr(message, "earlier") && strstr(message, "Mass"));
    }
}

static void fail_in_every_batch(cvy_batch *batch)
{
    cvy_read(batch, Mass);
}

WORLD_TEST(the_error_callback_is_called_one_at_a_time)
{
    /* The log has no lock, so ThreadSanitizer is the judge. */
    SPAWN_NUMBERED(world, MANY);
    for (int i = 0; i < 4; i++) {
        SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = fail_in_every_batch, .grain = 50);
    }
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_ACCESS);
    assert_errors(test, CVY_ERROR_ACCESS, "Mass");
}

static void call_the_world(cvy_batch *batch)
{
    cvy_world *world = batch->world;
    const cvy_entity e = batch->entities[0];
    CHECK(cvy_spawn(world) == 0);
    CHECK(cvy_destroy(world, e) == CVY_ERROR_BUSY);
    CHECK(cvy_set(world, e, Number, {1}) == CVY_ERROR_BUSY);
    CHECK(!cvy_get(world, e, Number));
    CHECK(!cvy_get_resource(world, Mass));
    CHECK(cvy_world_sync(world) == CVY_ERROR_BUSY);
    CHECK(cvy_world_step(world, 1) == CVY_ERROR_BUSY);
    CHECK(!cvy_system_create(world, &(cvy_system_desc){.run = do_nothing}));

    CHECK(cvy_alive(world, e) && cvy_has(world, e, Number) && !cvy_has(world, e, Aim));
    CHECK(cvy_world_count(world) == 1 && cvy_get_links(world, e).parent == 0);
    CHECK(cvy_query_count(world, *(const cvy_query *)batch->context) == 1);
}

WORLD_TEST(a_system_may_ask_the_world_but_not_change_it_directly)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    assert_ok(cvy_set_resource(world, Mass, {1}));
    cvy_query numbers = QUERY(world, CVY_READ(Number));
    SYSTEM(world, .name = "meddler", .terms = CVY_TERMS(CVY_WRITE(Number)), .each = call_the_world,
           .context = &numbers);
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_BUSY);
    assert_int_equal(test->errors.count, 8);
    assert_errors(test, CVY_ERROR_BUSY, "meddler");
    assert_value(world, e, Number, 0);
}

static void look_at_targets(cvy_batch *batch)
{
    const Aim *aim = cvy_read(batch, Aim);
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const Switch *found = cvy_lookup(batch, aim[i].target, Switch);
        number[i].value = found ? found->value : -1;
    }
}

WORLD_TEST(a_lookup_finds_hidden_entities_and_gives_null_for_the_absent_or_dead)
{
    const cvy_entity dead = SPAWN(world, CVY_VALUE(Switch, {9}));
    assert_ok(cvy_destroy(world, dead));
    const cvy_entity targets[] = {SPAWN(world, CVY_VALUE(Switch, {0})),
                                  SPAWN(world, CVY_VALUE(Switch, {1})),
                                  SPAWN(world, CVY_VALUE(Switch, {2}), CVY_ZERO(cvy_prefab)),
                                  SPAWN(world),
                                  dead,
                                  0};
    assert_ok(cvy_enable(world, targets[1], Switch, false));
    const cvy_entity *e = SPAWN_NUMBERED(world, COUNT_OF(targets));
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        assert_ok(cvy_set(world, e[i], Aim, {targets[i]}));
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Aim), CVY_WRITE(Number), CVY_LOOKUP(Switch)),
           .each = look_at_targets);
    assert_steps(world);
    for (int i = 0; i < (int)COUNT_OF(targets); i++) {
        assert_value(world, e[i], Number, i < 3 ? i : -1);
    }
}

static void add_numbers_to_resource(cvy_batch *batch)
{
    Mass *total = cvy_write_resource(batch, Mass);
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; total && i < batch->count; i++) {
        total->value += number[i].value;
    }
}

WORLD_TEST(a_resource_is_absent_held_by_value_or_the_hosts_own)
{
    SPAWN_NUMBERED(world, 1000);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WRITE_RESOURCE(Mass)),
           .each = add_numbers_to_resource);
    assert_steps(world);
    assert_null(cvy_get_resource(world, Mass));
    assert_ok(cvy_set_resource_from(world, Mass, &(Mass){1}));
    const Mass *held = cvy_get_resource(world, Mass);
    assert_ok(cvy_set_resource(world, Heat, {0}));
    assert_ok(cvy_set_resource(world, Mass, {2}));
    assert_steps(world);
    assert_int_equal(held->value, 499502);

    Mass hosts = {3};
    assert_ok(cvy_bind_resource(world, Mass, &hosts));
    assert_steps(world);
    assert_int_equal(hosts.value, 499503);
    const uint64_t hash = cvy_world_hash(world);
    hosts.value = 0;
    assert_int_equal(cvy_world_hash(world), hash);
    assert_ok(cvy_remove_resource(world, Mass));
    assert_steps(world);
    assert_int_equal(hosts.value, 0);
}
