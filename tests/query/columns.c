/* Copying and borrowing whole columns, and finding types by name. */
#include "sparse/types.h"

typedef Number Team;
CVY_COMPONENT(Team, .fields = CVY_FIELDS(CVY_FIELD(Team, value, CVY_I32)));

enum {
    ALL = 2 * MANY
};
static cvy_entity matches[ALL];
static Number values[ALL];
static cvy_column_span spans[ALL];

/* Two tables, with gaps of one row, of whole chunks and across chunks' ends. */
static void populate(cvy_world *world)
{
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Switch), CVY_TYPE(Team));
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Switch), CVY_TYPE(Team), CVY_TYPE(Mass));
    cvy_query_entities(world, QUERY(world, CVY_READ(Number)), matches, ALL);
    for (int i = 0; i < ALL; i++) {
        assert_ok(cvy_enable(world, matches[i], Switch, i < MANY ? i % 7 != 0 : i < 6000 || i > 8100));
        assert_ok(cvy_set(world, matches[i], Team, {i / 700 % 2}));
        assert_ok(i % 5 < 2 ? cvy_set(world, matches[i], Poison, {i}) : CVY_OK);
    }
}

/* Every call agrees with cvy_query_entities and cvy_get, for a type that holds one int. */
static void check_column(cvy_world *world, cvy_query query, const cvy_type *type)
{
    const size_t count = cvy_query_entities(world, query, matches, ALL);
    const size_t span_count = cvy_borrow_type(world, query, type, false, spans, ALL);
    memset(values, 0xff, sizeof values);
    assert_ok(cvy_copy_out_type(world, query, type, values, count));
    size_t at = 0;
    for (const cvy_column_span *span = spans; span < spans + span_count; span++) {
        assert_true(span->count > 0);
        for (size_t i = 0; i < span->count; i++, at++) {
            const Number *held = cvy_get_type(world, matches[at], type);
            assert_int_equal(span->entities[i], matches[at]);
            assert_ptr_equal(span->values ? (Number *)span->values + i : NULL, held);
            assert_int_equal(values[at].value, held ? held->value : 0);
            values[at].value = held ? (int)at % 3 : -1;
        }
    }
    assert_int_equal(at, count);
    assert_ok(cvy_copy_in_type(world, query, type, values, count));
    for (size_t i = 0; i < count; i++) {
        const Number *held = cvy_get_type(world, matches[i], type);
        assert_int_equal(held ? held->value : -1, values[i].value);
    }
}

SINGLE_TEST(columns_follow_the_query_through_every_filter)
{
    populate(world);
    const cvy_query queries[] = {
        QUERY(world, CVY_READ(Number), CVY_READ(Mass, CVY_OPTIONAL)),
        QUERY(world, CVY_READ(Switch)),
        QUERY(world, CVY_READ(Switch, CVY_OFF)),
        QUERY(world, CVY_READ(Poison)),
        QUERY(world, CVY_WITH(Switch), CVY_WITHOUT(Poison)),
        QUERY(world, CVY_WHERE(Team, value, 1)),
        QUERY(world, CVY_WITH(Blue)),
    };
    const cvy_type *types[] = {CVY_TYPE(Number), CVY_TYPE(Mass), CVY_TYPE(Switch),
                               CVY_TYPE(Poison), CVY_TYPE(Heat), CVY_TYPE(Team)};
    for (size_t i = 0; i < COUNT_OF(queries) * COUNT_OF(types); i++) {
        check_column(world, queries[i % COUNT_OF(queries)], types[i / COUNT_OF(queries)]);
    }
}

SINGLE_TEST(a_span_is_as_long_as_it_can_be)
{
    populate(world);
    assert_int_equal(cvy_borrow(world, QUERY(world, CVY_READ(Number)), Number, spans, ALL), 2);
    assert_int_equal(spans[0].count, MANY);
    assert_int_equal(cvy_borrow(world, QUERY(world, CVY_READ(Switch)), Number, NULL, 0), (MANY + 6) / 7 + 2);
}

static void copy_ones_in(cvy_world *world, cvy_query query, const cvy_type *type)
{
    for (size_t i = 0; i < ALL; i++) {
        values[i].value = 1;
    }
    assert_ok(cvy_copy_in_type(world, query, type, values, cvy_query_count(world, query)));
}

static void write_ones_to_spans(cvy_world *world, cvy_query query, const cvy_type *type)
{
    const size_t count = cvy_borrow_type(world, query, type, true, spans, ALL);
    cvy_world_hash(world); /* which must not cache what is about to change */
    for (const cvy_column_span *span = spans; span < spans + count; span++) {
        for (size_t i = 0; span->values && i < span->count; i++) {
            ((Number *)span->values)[i].value = 1;
        }
    }
}

static void set_ones(cvy_world *world, cvy_query query, const cvy_type *type)
{
    const size_t count = cvy_query_entities(world, query, matches, ALL);
    for (size_t i = 0; i < count; i++) {
        assert_ok(cvy_has_type(world, matches[i], type) ? cvy_set_type(world, matches[i], type, &(Number){1})
                                                        : CVY_OK);
    }
}

static size_t ones_in_index(cvy_world *world)
{
    return cvy_holders(cvy_get_index(world, Team, value), 1).count;
}

typedef struct effects {
    uint64_t hash, changed, indexed;
} effects;

static effects effects_of(void (*write)(cvy_world *, cvy_query, const cvy_type *), const cvy_type *type)
{
    fixture *test = fixture_open(1);
    cvy_world *world = test->world;
    populate(world);
    const cvy_query changed = QUERY(world, {type, CVY_ACCESS_READ, CVY_CHANGED, 0});
    const cvy_query some = QUERY(world, CVY_READ(Switch));
    assert_ok(cvy_query_each(world, changed, do_nothing, NULL));
    assert_true(ones_in_index(world) > 0);
    cvy_snapshot *earlier = snapshot_of(world);
    cvy_snapshot *later = snapshot_of(world);
    const uint64_t before = cvy_world_hash(world);
    assert_true(cvy_borrow_type(world, some, type, false, spans, ALL));
    assert_true(cvy_borrow_type(world, some, type, true, NULL, 0));
    assert_int_equal(cvy_query_count(world, changed), 0);

    write(world, some, type);
    const effects seen = {cvy_world_hash(world), cvy_query_count(world, changed), ones_in_index(world)};
    assert_true(seen.hash != before && seen.changed);
    assert_ok(cvy_copy_out_type(world, changed, type, values, (size_t)seen.changed));
    assert_int_equal(cvy_query_count(world, changed), seen.changed);
    assert_ok(cvy_snapshot_take(world, later));
    assert_ok(cvy_snapshot_restore(world, earlier));
    assert_int_equal(cvy_world_hash(world), before);
    assert_ok(cvy_snapshot_restore(world, later));
    assert_int_equal(cvy_world_hash(world), seen.hash);
    fixture_close(test);
    return seen;
}

SINGLE_TEST(filters_snapshots_hashes_and_indexes_see_a_written_column_as_they_see_cvy_set)
{
    const cvy_type *types[] = {CVY_TYPE(Team), CVY_TYPE(Poison)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const effects expected = effects_of(set_ones, types[i]);
        const effects copied = effects_of(copy_ones_in, types[i]);
        const effects borrowed = effects_of(write_ones_to_spans, types[i]);
        assert_memory_equal(&copied, &expected, sizeof expected);
        assert_memory_equal(&borrowed, &expected, sizeof expected);
    }
}

SINGLE_TEST(what_is_more_than_bytes_can_only_be_borrowed_to_read)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Path), CVY_ZERO(Red));
    assert_ok(cvy_set_parent(world, entity, SPAWN(world)));
    const cvy_query query = QUERY(world, CVY_READ(Path));
    cvy_links links;
    assert_fails(test, cvy_copy_out(world, query, Path, &(Path){0}, 1), CVY_ERROR_TYPE, "Path", "buffer");
    assert_fails(test, cvy_copy_in(world, query, Deed, &(Deed){0}, 1), CVY_ERROR_TYPE, "Deed", "hook");
    assert_refused(test, cvy_borrow_write(world, query, Path, spans, 1), CVY_ERROR_TYPE, "Path");
    assert_refused(test, cvy_borrow(world, query, Red, spans, 1), CVY_ERROR_TYPE, "Red", "tag");
    assert_ok(cvy_copy_out(world, query, cvy_links, &links, 1));
    assert_fails(test, cvy_copy_in(world, query, cvy_links, &links, 1), CVY_ERROR_TYPE, "built in");
    assert_int_equal(cvy_borrow(world, query, Path, spans, 1), 1);
    assert_ptr_equal(spans[0].values, cvy_get(world, entity, Path));
}

SINGLE_TEST(a_wrong_array_is_refused_and_changes_nothing)
{
    const cvy_entity first = SPAWN(world, CVY_ZERO(Aim));
    SPAWN(world, CVY_ZERO(Aim));
    const cvy_query query = QUERY(world, CVY_READ(Aim));
    Aim aims[3] = {{first}, {made(cvy_defer_spawn(cvy_commands_create(world), CVY_ZERO(Red)))}};
    assert_fails(test, cvy_copy_in(world, query, Aim, aims, 2), CVY_ERROR_STALE, "Aim", "pending");
    assert_fails(test, cvy_copy_in(world, query, Aim, aims, 1), CVY_ERROR_ARGUMENT, "1 values", "2 entities");
    assert_fails(test, cvy_copy_out(world, query, Aim, aims, 3), CVY_ERROR_ARGUMENT, "3 values of Aim");
    assert_fails(test, cvy_copy_in_type(world, query, CVY_TYPE(Aim), NULL, 2), CVY_ERROR_ARGUMENT, "null");
    assert_int_equal(cvy_get(world, first, Aim)->target, 0);
    assert_int_equal(aims[0].target, first);
}

static void copy_glow_out(cvy_batch *batch)
{
    cvy_copy_out(batch->world, *(cvy_query *)batch->context, Glow, &(Glow){0}, 1);
}

SINGLE_TEST(a_local_column_is_for_the_host_and_not_for_an_exclusive_system)
{
    SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Glow, {4}));
    cvy_query query = QUERY(world, CVY_READ(Number));
    check_column(world, query, CVY_TYPE(Glow));
    SYSTEM(world, .exclusive = copy_glow_out, .context = &query);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "Glow");
}

SINGLE_TEST(a_type_found_by_name_serves_as_a_descriptor_for_as_long_as_the_world)
{
    assert_null(cvy_type_find(world, "Team"));
    assert_null(cvy_type_find(world, NULL));
    populate(world);
    const cvy_type *team = cvy_type_find(world, "Team");
    assert_ok(save_and_load(world, world, NULL));
    assert_ok(cvy_world_trim(world));
    assert_ptr_equal(cvy_type_find(world, "Team"), team);
    assert_string_equal(team->fields->items[0].name, "value");
    check_column(world, QUERY(world, {team, CVY_ACCESS_READ, 0, 0}), team);
}

SINGLE_TEST(types_are_listed_by_name_whatever_the_capacity)
{
    const size_t built_in = cvy_world_types(world, NULL, 0);
    SPAWN(world, CVY_ZERO(Switch), CVY_ZERO(Red), CVY_ZERO(Mass));
    const cvy_type *types[16] = {0};
    assert_int_equal(cvy_world_types(world, types, 2), built_in + 3);
    assert_string_equal(types[0]->name, "Mass");
    assert_string_equal(types[1]->name, "Red");
    assert_null(types[2]);
    assert_int_equal(cvy_world_types(world, types, COUNT_OF(types)), built_in + 3);
    for (size_t i = 1; i < built_in + 3; i++) {
        assert_true(strcmp(types[i - 1]->name, types[i]->name) < 0);
    }
}
