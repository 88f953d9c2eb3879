/* One script, played on fresh slots and on recycled ones, leaves worlds that differ only in generations. */
#include "support/scene.h"

enum {
    SLOTS = 400,
    CAST = 100
};

static void follow_aims(cvy_batch *batch)
{
    const Aim *aim = cvy_read(batch, Aim);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity e = batch->entities[i];
        const Number *number = cvy_lookup(batch, aim[i].target, Number);
        const cvy_entity child = cvy_defer_spawn(batch->commands, CVY_VALUE(Aim, {e}));
        CHECK(cvy_defer_set(batch->commands, child, Number, {number ? number->value : -1}) == CVY_OK);
        CHECK(cvy_defer_set_parent(batch->commands, child, e) == CVY_OK);
        CHECK(cvy_defer_append(batch->commands, e, Friends, &child, 1) == CVY_OK);
        CHECK(cvy_defer_enable(batch->commands, e, Lit, false) == CVY_OK);
        CHECK(cvy_defer_remove(batch->commands, e, Red) == CVY_OK);
    }
}

static void play(cvy_world *world)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, CAST, CVY_TYPE(Lit), CVY_TYPE(Red));
    for (size_t i = 0; i < CAST; i += 5) {
        assert_ok(cvy_set(world, e[i], Aim, {e[i + 1]}));
        assert_ok(cvy_set_parent(world, e[i + 1], e[i]));
        assert_ok(cvy_add(world, e[i + 2], Handle));
        assert_ok(cvy_enable(world, e[i + 3], Lit, false));
        assert_ok(cvy_append(world, e[i + 3], Friends, e, 3));
        assert_ok(cvy_remove(world, e[i + 4], Red));
        cvy_modify(world, e[i + 1], Number)->value *= 2;
    }
    assert_ok(cvy_instantiate(world, e[0], 3, NULL));
    assert_ok(cvy_destroy_many(world, e + 5, 10));
    assert_ok(cvy_remove(world, e[7], Handle));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Red))));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Aim), CVY_LOOKUP(Number)), .each = follow_aims, .grain = 4);
    assert_steps(world);
    assert_steps(world);
    assert_ok(cvy_add_all(world, QUERY(world, CVY_WITH(Friends)), Blue));
    assert_ok(cvy_add(world, e[20], cvy_disabled));
}

/* The handle of the same entity in the recycled world. */
static cvy_entity aged(cvy_entity entity)
{
    return entity ? entity + (UINT64_C(1) << 32) : 0;
}

static void assert_alike(cvy_world *fresh, cvy_world *recycled, cvy_entity e)
{
    const cvy_type *const types[] = {CVY_TYPE(Red),     CVY_TYPE(Blue),         CVY_TYPE(Lit),
                                     CVY_TYPE(Handle),  CVY_TYPE(Aim),          CVY_TYPE(Number),
                                     CVY_TYPE(Friends), CVY_TYPE(cvy_disabled), CVY_TYPE(cvy_destroyed)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_int_equal(cvy_has_type(recycled, aged(e), types[i]), cvy_has_type(fresh, e, types[i]));
    }
    assert_int_equal(cvy_enabled(recycled, aged(e), Lit), cvy_enabled(fresh, e, Lit));
    assert_int_equal(cvy_get_links(recycled, aged(e)).parent, aged(cvy_get_links(fresh, e).parent));
    if (cvy_has(fresh, e, Number)) {
        assert_value(recycled, aged(e), Number, cvy_get(fresh, e, Number)->value);
    }
    if (cvy_has(fresh, e, Aim)) {
        assert_int_equal(cvy_get(recycled, aged(e), Aim)->target, aged(cvy_get(fresh, e, Aim)->target));
    }
    const Friends *friends = cvy_get(fresh, e, Friends);
    for (size_t i = 0; friends && i < friends->count; i++) {
        assert_int_equal(cvy_items(cvy_get(recycled, aged(e), Friends))[i], aged(cvy_items(friends)[i]));
    }
}

WORLD_TEST(every_operation_does_on_recycled_ids_what_it_does_on_fresh_ones)
{
    /* Destroyed from the last, the slots come back in their first order. */
    const cvy_entity *old = SPAWN_NUMBERED(world, SLOTS, CVY_TYPE(Lit), CVY_TYPE(Blue));
    for (size_t i = SLOTS; i-- > 0;) {
        assert_ok(cvy_destroy(world, old[i]));
    }
    fixture *fresh = fixture_open(1);
    play(world);
    play(fresh->world);
    size_t compared = 0;
    for (uint64_t generation = 1; generation <= 2; generation++) {
        for (uint64_t slot = 0; slot < SLOTS; slot++) {
            const cvy_entity e = generation << 32 | slot;
            assert_int_equal(cvy_alive(world, aged(e)), cvy_alive(fresh->world, e));
            assert_alike(fresh->world, world, e);
            compared += cvy_alive(world, aged(e));
        }
    }
    assert_true(compared > CAST);
    assert_int_equal(compared, cvy_world_count(world));
    fixture_close(fresh);
}
