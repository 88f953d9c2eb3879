/* Repeated direct calls take short ways, which must do what the general ones do. */
#include "support/ledger.h"
#include "support/scene.h"

enum {
    FEW = 4 /* enough for a call to have been learnt, and too few to fill a table */
};

typedef struct {
    unsigned char bytes[3];
} Narrow;
typedef struct {
    unsigned char bytes[75];
} Broad;
CVY_COMPONENT(Narrow);
CVY_COMPONENT(Broad);

/* Makes one drawn call on a drawn entity. */
static void change_at_random(cvy_world *world, const cvy_type *types, cvy_entity *entities, size_t count,
                             unsigned seed)
{
    cvy_random stream = cvy_random_stream(seed, 0, 0);
    unsigned char bytes[sizeof(Broad) + 1];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)cvy_random_next(&stream);
    }
    const unsigned drawn = (unsigned)cvy_random_next(&stream);
    cvy_entity *entity = &entities[cvy_random_below(&stream, count)];
    const cvy_type *type = &types[drawn / 8 % 5];
    const cvy_value values[] = {{.type = type, .data = drawn & 64 ? NULL : bytes + 1},
                                {.type = &types[5], .data = bytes}};
    if (!*entity) {
        *entity = made(cvy_spawn_values(world, values, drawn & 1 ? 2 : 1));
    } else if (drawn % 8 == 0) {
        assert_ok(cvy_destroy(world, *entity));
        *entity = 0;
    } else if (drawn % 8 < 4) {
        assert_ok(cvy_remove_type(world, *entity, type));
    } else {
        assert_ok(drawn % 8 == 4 ? cvy_add_type(world, *entity, type)
                                 : cvy_set_type(world, *entity, type, values[0].data));
    }
}

/* No short way knows a descriptor that has no key. */
SINGLE_TEST(drawn_calls_do_the_same_with_and_without_keys_across_growth_trims_and_restores)
{
    const cvy_type keyed[] = {*CVY_TYPE(Mass), *CVY_TYPE(Narrow), *CVY_TYPE(Broad),
                              *CVY_TYPE(Red),  *CVY_TYPE(Switch), *CVY_TYPE(Number)};
    cvy_type keyless[COUNT_OF(keyed)];
    for (size_t i = 0; i < COUNT_OF(keyed); i++) {
        keyless[i] = keyed[i];
        keyless[i].key = 0;
    }
    fixture *general = fixture_open(1);
    struct {
        cvy_world *world;
        const cvy_type *types;
        cvy_snapshot *snapshot;
        cvy_entity entities[600], kept[600];
    } sides[] = {
        {.world = world, .types = keyed, .snapshot = cvy_snapshot_create(world)},
        {.world = general->world, .types = keyless, .snapshot = cvy_snapshot_create(general->world)}};
    for (unsigned round = 0; round < 24; round++) {
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            for (unsigned call = 0; call < 500; call++) {
                change_at_random(sides[i].world, sides[i].types, sides[i].entities,
                                 COUNT_OF(sides[i].entities), round * 500 + call);
            }
            if (round % 4 == 0) {
                assert_ok(cvy_snapshot_take(sides[i].world, sides[i].snapshot));
                memcpy(sides[i].kept, sides[i].entities, sizeof sides[i].kept);
            } else if (round % 4 == 1) {
                assert_ok(cvy_snapshot_restore(sides[i].world, sides[i].snapshot));
                memcpy(sides[i].entities, sides[i].kept, sizeof sides[i].kept);
            } else if (round % 4 == 2) {
                assert_ok(cvy_world_trim(sides[i].world));
            }
        }
        assert_ok(cvy_world_validate(world));
        assert_int_equal(cvy_world_hash(world), cvy_world_hash(general->world));
    }
    fixture_close(general);
}

SINGLE_TEST(a_repeated_spawn_inherits_no_value_or_switch_from_its_row)
{
    for (int i = 0; i < FEW; i++) {
        const cvy_entity e = SPAWN(world, CVY_ZERO(Mass), CVY_VALUE(Switch, {i}));
        assert_value(world, e, Mass, 0);
        assert_true(cvy_enabled(world, e, Switch));
        assert_ok(cvy_set(world, e, Mass, {7}));
        assert_ok(cvy_enable(world, e, Switch, false));
        assert_ok(cvy_destroy(world, e));
    }
}

SINGLE_TEST(a_repeated_call_still_refuses_a_pending_entity_in_a_field)
{
    const cvy_entity pending = made(cvy_defer_spawn(cvy_commands_create(world)));
    for (int i = 0; i < FEW; i++) {
        const cvy_entity e = SPAWN(world, CVY_ZERO(Aim));
        assert_refused(test, cvy_spawn(world, CVY_VALUE(Aim, {pending})), CVY_ERROR_STALE, "Aim");
        assert_fails(test, cvy_set(world, e, Aim, {pending}), CVY_ERROR_STALE, "Aim");
        assert_ok(cvy_remove(world, e, Aim));
        assert_fails(test, cvy_set(world, e, Aim, {pending}), CVY_ERROR_STALE, "Aim");
        assert_ok(cvy_set(world, e, Aim, {e}));
    }
    assert_int_equal(cvy_world_count(world), FEW);
}

SINGLE_TEST(a_refused_spawn_does_not_misdirect_the_next)
{
    cvy_type wrong = *CVY_TYPE(Heat);
    wrong.size *= 2;
    SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(Heat));
    for (int i = 0; i < FEW; i++) {
        SPAWN(world, CVY_ZERO(Number));
        assert_refused(test, cvy_spawn_values(world, (cvy_value[]){CVY_ZERO(Mass), {.type = &wrong}}, 2),
                       CVY_ERROR_TYPE, "Heat");
        const cvy_entity e = SPAWN(world, CVY_VALUE(Mass, {i}));
        assert_value(world, e, Mass, i);
        assert_false(cvy_has(world, e, Number));
    }
}

SINGLE_TEST(repeated_calls_run_every_hook)
{
    ledger_open();
    for (int i = 0; i < FEW; i++) {
        const cvy_entity e = SPAWN(world, CVY_VALUE(Unique, {3 * i + 1}));
        assert_ok(cvy_set(world, e, Unique, {3 * i + 2}));
        assert_ok(cvy_add(world, e, Red));
        assert_ok(cvy_remove(world, e, Unique));
        assert_ok(cvy_set(world, e, Unique, {3 * i + 3}));
        assert_ok(cvy_destroy(world, e));
    }
    assert_destroyed(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
}

static void add_up_rows(cvy_batch *batch)
{
    *(size_t *)batch->context += batch->count;
}

SINGLE_TEST(repeated_calls_mark_what_they_change)
{
    const cvy_query changed = QUERY(world, CVY_READ(Mass, CVY_CHANGED));
    for (size_t i = 1; i <= FEW; i++) {
        size_t rows = 0;
        const cvy_entity e = SPAWN(world, CVY_ZERO(Mass));
        assert_ok(cvy_query_each(world, changed, add_up_rows, &rows));
        assert_int_equal(rows, 1);
        assert_ok(cvy_add(world, e, Red));
        assert_ok(cvy_query_each(world, changed, add_up_rows, &rows));
        assert_int_equal(rows, 1 + i);
        assert_ok(cvy_set(world, e, Mass, {1}));
        assert_ok(cvy_query_each(world, changed, add_up_rows, &rows));
        assert_int_equal(rows, 1 + 2 * i);
    }
}

static void repeat_from_the_wrong_place(cvy_batch *batch)
{
    CHECK(!cvy_spawn(batch->world, CVY_ZERO(Mass)));
    CHECK(cvy_add(batch->world, batch->entities[0], Red) == CVY_ERROR_BUSY);
    CHECK(cvy_remove(batch->world, batch->entities[0], Mass) == CVY_ERROR_BUSY);
    CHECK(cvy_destroy(batch->world, batch->entities[0]) == CVY_ERROR_BUSY);
}

WORLD_TEST(a_repeated_call_is_still_refused_in_a_system_or_an_iteration)
{
    for (int i = 0; i < FEW; i++) {
        const cvy_entity e = SPAWN(world, CVY_ZERO(Mass));
        assert_ok(cvy_add(world, e, Red));
        assert_ok(cvy_remove(world, e, Red));
        assert_ok(cvy_remove(world, e, Mass));
        assert_ok(cvy_add(world, e, Mass));
    }
    const cvy_query query = QUERY(world, CVY_READ(Mass));
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Mass)), .each = repeat_from_the_wrong_place);
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_BUSY);
    assert_errors(test, CVY_ERROR_BUSY, "cvy_");
    assert_int_equal(cvy_query_each(world, query, repeat_from_the_wrong_place, NULL), CVY_ERROR_BUSY);
    assert_errors(test, CVY_ERROR_BUSY, "structural");
    assert_int_equal(MATCHES(world, CVY_WITH(Mass), CVY_WITHOUT(Red)), FEW);
    assert_int_equal(cvy_world_count(world), FEW);
}
