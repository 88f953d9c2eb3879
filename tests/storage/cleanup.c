/* Components that outlast cvy_destroy. */
#include "support/scene.h"

CVY_TAG(Listed, .kind = CVY_CLEANUP);
CVY_BUFFER(Leases, int, 1, .kind = CVY_CLEANUP);

static cvy_entity spawn_destroyed(cvy_world *world)
{
    const cvy_entity e =
        SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(Red), CVY_VALUE(Handle, {1}), CVY_VALUE(Socket, {2}));
    assert_ok(cvy_destroy(world, e));
    return e;
}

SINGLE_TEST(destroy_keeps_cleanup_components_and_strips_the_rest)
{
    const cvy_entity e = spawn_destroyed(world);
    assert_true(cvy_alive(world, e));
    assert_true(cvy_has(world, e, cvy_destroyed));
    assert_false(cvy_has(world, e, Mass) || cvy_has(world, e, Red));
    assert_value(world, e, Handle, 1);
    assert_value(world, e, Socket, 2);
    assert_int_equal(cvy_world_count(world), 1);
    assert_rows(world, QUERY(world, CVY_READ(Handle), CVY_WITHOUT(Mass)), e);
    assert_rows(world, QUERY(world, CVY_WITH(cvy_destroyed)), e);
}

SINGLE_TEST(tags_and_buffers_can_be_cleanup_components)
{
    int leases[] = {4, 5, 6};
    const cvy_entity e = SPAWN(world, CVY_ZERO(Listed), CVY_VALUE(Leases, CVY_ITEMS(leases, 3)));
    assert_ok(cvy_destroy(world, e));
    assert_memory_equal(cvy_items(cvy_get(world, e, Leases)), leases, sizeof leases);
    assert_ok(cvy_remove(world, e, Leases));
    assert_true(cvy_alive(world, e));
    assert_ok(cvy_remove(world, e, Listed));
    assert_false(cvy_alive(world, e));
}

SINGLE_TEST(a_hidden_entity_is_found_once_it_awaits_cleanup)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Handle), CVY_ZERO(cvy_disabled), CVY_ZERO(cvy_prefab));
    assert_ok(cvy_destroy(world, e));
    assert_int_equal(MATCHES(world, CVY_READ(Handle)), 1);
}

SINGLE_TEST(removing_a_cleanup_component_does_not_end_the_living)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Handle));
    assert_ok(cvy_remove(world, e, Handle));
    assert_true(cvy_alive(world, e));
}

WORLD_TEST(removing_the_last_cleanup_component_ends_the_entity_by_every_route)
{
    const cvy_query handles = QUERY(world, CVY_WITH(Handle));
    cvy_commands *commands = cvy_commands_create(world);
    for (int route = 0; route < 4; route++) {
        const cvy_entity e = spawn_destroyed(world);
        assert_ok(cvy_remove(world, e, Socket));
        assert_true(cvy_alive(world, e));
        assert_ok(route == 0   ? cvy_remove(world, e, Handle)
                  : route == 1 ? cvy_remove_all(world, handles, Handle)
                  : route == 2 ? cvy_defer_remove(commands, e, Handle)
                               : cvy_defer_remove_all(commands, handles, Handle));
        assert_applies(world, commands);
        assert_false(cvy_alive(world, e));
        assert_int_equal(cvy_world_count(world), 0);
    }
    assert_int_equal(cvy_world_skipped(world), 0);
}

SINGLE_TEST(an_id_is_recycled_only_when_cleanup_is_over)
{
    fixture *twin = fixture_open(1);
    const cvy_entity plain = SPAWN(twin->world);
    const cvy_entity e = spawn_destroyed(world);
    assert_int_equal(cvy_spawn(world), cvy_spawn(twin->world));
    assert_ok(cvy_destroy(twin->world, plain));
    assert_ok(cvy_remove(world, e, Handle));
    assert_ok(cvy_remove(world, e, Socket));
    assert_int_equal(cvy_spawn(world), cvy_spawn(twin->world));
    fixture_close(twin);
}

SINGLE_TEST(an_entity_that_awaits_cleanup_cannot_be_made_to_linger)
{
    const cvy_entity e = spawn_destroyed(world), other = SPAWN(world);
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_destroy(world, e));
    assert_ok(cvy_destroy_many(world, &e, 1));
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Handle))));
    assert_fails(test, cvy_add(world, e, Red), CVY_ERROR_DEAD, "cleanup");
    assert_fails(test, cvy_set(world, e, Mass, {1}), CVY_ERROR_DEAD, "cleanup");
    assert_fails(test, cvy_append(world, e, Path, &(int){1}, 1), CVY_ERROR_DEAD, "cleanup");
    assert_fails(test, cvy_set_parent(world, e, other), CVY_ERROR_DEAD, "cleanup");
    assert_fails(test, cvy_set_parent(world, other, e), CVY_ERROR_DEAD, "cleanup");
    assert_fails(test, cvy_instantiate(world, e, 1, NULL), CVY_ERROR_DEAD, "cleanup");
    assert_int_equal(cvy_world_hash(world), hash);
}

WORLD_TEST(an_ordinary_component_for_one_that_awaits_cleanup_is_skipped)
{
    const cvy_entity earlier = spawn_destroyed(world), now = SPAWN(world, CVY_ZERO(Handle));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_destroy(commands, now));
    assert_ok(cvy_defer_set(commands, now, Mass, {1}));
    assert_ok(cvy_defer_add(commands, earlier, Red));
    assert_ok(cvy_defer_set(commands, earlier, Handle, {7}));
    assert_applies(world, commands);
    assert_int_equal(cvy_world_skipped(world), 2);
    assert_false(cvy_has(world, now, Mass) || cvy_has(world, earlier, Red));
    assert_value(world, earlier, Handle, 7);
}

WORLD_TEST(a_whole_query_add_gives_nothing_to_those_that_await_cleanup)
{
    const cvy_entity dying = spawn_destroyed(world), living = SPAWN(world, CVY_ZERO(Handle));
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_add_all(commands, QUERY(world, CVY_WITH(Handle)), Blue));
    assert_applies(world, commands);
    assert_true(cvy_has(world, living, Blue));
    assert_false(cvy_has(world, dying, Blue));
    assert_int_equal(cvy_world_skipped(world), 1);
}

WORLD_TEST(destroying_a_query_keeps_cleanup_values)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    for (int i = 0; i < MANY; i += 2) {
        assert_ok(cvy_set(world, e[i], Handle, {i}));
        assert_ok(i % 4 ? cvy_add(world, e[i], Red) : CVY_OK);
    }
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Number))));
    assert_int_equal(cvy_world_count(world), MANY / 2);
    for (int i = 0; i < MANY; i += 2) {
        assert_value(world, e[i], Handle, i);
    }
}

static atomic_size_t opened, closed;

static void open_handles(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_set(batch->commands, batch->entities[i], Handle, {1});
        opened++;
    }
}

static void expire(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        if ((uint64_t)number[i].value % 3 == batch->frame) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
        }
    }
}

static void close_handles(cvy_batch *batch)
{
    const Handle *handle = cvy_read(batch, Handle);
    for (size_t i = 0; i < batch->count; i++) {
        closed += (size_t)handle[i].value;
        cvy_defer_remove(batch->commands, batch->entities[i], Handle);
    }
}

WORLD_TEST(what_is_opened_is_closed_even_if_it_dies_in_the_same_frame)
{
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number), CVY_WITHOUT(Handle)), .each = open_handles);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = expire);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Handle), CVY_WITHOUT(Number)), .each = close_handles);
    for (int frame = 0; frame < 4; frame++) {
        assert_steps(world);
    }
    assert_int_equal(take(&opened), MANY);
    assert_int_equal(take(&closed), MANY);
    assert_int_equal(cvy_world_count(world), 0);
}
