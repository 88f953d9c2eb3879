/* Sorting rows, against qsort; and what follows the rows that it moves. */
#include "sorting/types.h"

#include <math.h>

enum {
    MOST_ROWS = 40000 /* enough for several parts */
};

typedef struct keyed {
    int32_t key;
    size_t row;
    cvy_entity entity;
} keyed;

static cvy_entity listed[MOST_ROWS];
static keyed expected[MOST_ROWS];

static int compare_keyed(const void *a, const void *b)
{
    const keyed *left = a, *right = b;
    return left->key != right->key ? (left->key > right->key) - (left->key < right->key)
                                   : (left->row > right->row) - (left->row < right->row);
}

/* The query matches one table, whose entities have their index as their Number. */
static void assert_sorts_like_qsort(cvy_world *world, cvy_query query)
{
    const size_t count = cvy_query_entities(world, query, listed, MOST_ROWS);
    for (size_t i = 0; i < count; i++) {
        expected[i] = (keyed){cvy_get(world, listed[i], Cell)->value, i, listed[i]};
    }
    qsort(expected, count, sizeof *expected, compare_keyed);
    assert_ok(sort_by_cell(world, query));
    assert_int_equal(cvy_query_entities(world, query, listed, MOST_ROWS), count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(listed[i], expected[i].entity);
        assert_value(world, listed[i], Cell, expected[i].key);
        assert_value(world, listed[i], Number, cvy_entity_index(listed[i]));
    }
}

static void move_some(cvy_world *world, size_t count, size_t moved, uint64_t span, cvy_random *stream)
{
    for (size_t i = 0; i < moved; i++) {
        assert_ok(cvy_set(world, listed[draw(stream, count)], Cell,
                          {(int32_t)draw(stream, span) - (int32_t)(span / 2)}));
    }
}

SINGLE_TEST(small_tables_sort_stably_whatever_share_of_their_rows_is_out_of_place)
{
    const cvy_query query = QUERY(world, CVY_WITH(Cell));
    cvy_random stream = {1};
    for (size_t count = 1; count < 150; count++) {
        SPAWN(world, CVY_VALUE(Number, {(int)count - 1}), CVY_ZERO(Cell));
        for (int round = 0; round < 6; round++) {
            assert_sorts_like_qsort(world, query);
            move_some(world, count, (size_t)draw(&stream, round % 2 ? count : count / 8 + 2),
                      count % 3 ? 1000000 : 5, &stream);
        }
    }
}

WORLD_TEST(a_large_table_sorts_stably_and_snapshots_and_hashes_follow)
{
    SPAWN_NUMBERED(world, MOST_ROWS, CVY_TYPE(Cell), CVY_TYPE(Switch));
    const cvy_query query = QUERY(world, CVY_WITH(Cell));
    cvy_query_entities(world, query, listed, MOST_ROWS);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    cvy_random stream = {2};
    for (size_t moved = MOST_ROWS; moved; moved /= 30) {
        move_some(world, MOST_ROWS, moved, 3000, &stream);
        assert_ok(cvy_snapshot_take(world, snapshot));
        const uint64_t before = cvy_world_hash(world);
        assert_sorts_like_qsort(world, query);
        const uint64_t after = cvy_world_hash(world);
        assert_int_not_equal(after, before);
        assert_ok(cvy_snapshot_restore(world, snapshot));
        assert_ok(cvy_world_validate(world));
        assert_int_equal(cvy_world_hash(world), before);
        assert_ok(sort_by_cell(world, query));
        assert_ok(cvy_world_trim(world));
        assert_int_equal(cvy_world_hash(world), after);
    }
    assert_ok(cvy_snapshot_destroy(world, snapshot));
}

SINGLE_TEST(each_table_is_sorted_with_its_buffers_and_switches_and_one_without_the_key_stays)
{
    static const int items[] = {1, 2, 3, 4, 5, 6};
    cvy_entity with_path[6], red[6], bare[6];
    for (int i = 0; i < 6; i++) {
        with_path[i] =
            SPAWN(world, CVY_VALUE(Cell, {-i}), CVY_VALUE(Path, CVY_ITEMS(items, i + 1)), CVY_ZERO(Lit));
        assert_ok(cvy_enable(world, with_path[i], Lit, i < 2));
        red[i] = SPAWN(world, CVY_VALUE(Cell, {-i}), CVY_ZERO(Red));
        bare[i] = SPAWN(world, CVY_ZERO(Blue));
    }
    assert_ok(sort_by_cell(world, made(cvy_query_create(world, NULL))));
    assert_int_equal(cvy_query_entities(world, QUERY(world, CVY_WITH(Lit)), listed, 6), 2);
    assert_true(listed[0] == with_path[1] && listed[1] == with_path[0]);
    cvy_query_entities(world, QUERY(world, CVY_WITH(Red)), listed, 6);
    cvy_query_entities(world, QUERY(world, CVY_WITH(Blue)), listed + 6, 6);
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(listed[i], red[5 - i]);
        assert_int_equal(listed[6 + i], bare[i]);
        assert_int_equal(cvy_items(cvy_get(world, with_path[i], Path))[i], i + 1);
    }
}

typedef struct Mixed {
    double wide;
    int64_t large;
    uint64_t huge;
    float narrow;
    uint32_t plain;
    int8_t tiny;
    float pair[2];
} Mixed;
CVY_COMPONENT(Mixed, .fields = CVY_FIELDS(CVY_FIELD(Mixed, wide, CVY_F64), CVY_FIELD(Mixed, large, CVY_I64),
                                          CVY_FIELD(Mixed, huge, CVY_U64), CVY_FIELD(Mixed, narrow, CVY_F32),
                                          CVY_FIELD(Mixed, plain, CVY_U32), CVY_FIELD(Mixed, tiny, CVY_I8),
                                          CVY_FIELD(Mixed, pair, CVY_F32)));

static uint64_t key_of_mixed(const void *value, void *sign)
{
    return cvy_signed_key(*(const int *)sign * (int64_t)((const Mixed *)value)->tiny);
}

SINGLE_TEST(every_kind_of_number_and_a_function_give_the_order_of_the_numbers)
{
    const cvy_entity high =
        SPAWN(world, CVY_VALUE(Mixed, {NAN, INT64_MAX, UINT64_MAX, INFINITY, UINT32_MAX, 127, {0}}));
    const cvy_entity low = SPAWN(world, CVY_VALUE(Mixed, {-1e300, INT64_MIN, 0, -2, 0, -128, {0}}));
    const cvy_entity middle = SPAWN(world, CVY_VALUE(Mixed, {-0.0, -1, 5, -1, 7, -1, {0}}));
    const cvy_query query = QUERY(world, CVY_WITH(Mixed));
    const char *const fields[] = {"wide", "large", "huge", "narrow", "plain", "tiny"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        assert_ok(cvy_query_sort(
            world, &(cvy_sort_desc){
                       .query = query, .type = CVY_TYPE(Mixed), .key = key_of_mixed, .context = &(int){-1}}));
        cvy_query_entities(world, query, listed, 3);
        assert_true(listed[0] == high && listed[1] == middle && listed[2] == low);
        assert_ok(cvy_query_sort(
            world, &(cvy_sort_desc){.query = query, .type = CVY_TYPE(Mixed), .field = fields[i]}));
        cvy_query_entities(world, query, listed, 3);
        assert_true(listed[0] == low && listed[1] == middle && listed[2] == high);
    }
}

static void count_depth(cvy_batch *batch)
{
    Mass *depth = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        const Mass *above = cvy_read_parent(batch, i, Mass);
        depth[i].value = above ? above->value + 1 : 0;
    }
}

WORLD_TEST(sorting_by_depth_puts_parents_first_and_a_system_that_reads_parents_follows)
{
    const cvy_entity *nodes = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass), CVY_TYPE(Cell));
    cvy_random stream = {3};
    for (size_t i = 0; i + 1 < MANY; i++) {
        assert_ok(cvy_set_parent(world, nodes[i], nodes[i + 1 + draw(&stream, i + 100 < MANY ? 99 : 1)]));
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_PARENT(Mass)), .each = count_depth);
    const cvy_query query = QUERY(world, CVY_WITH(Mass));
    for (int round = 0; round < 3; round++) {
        assert_steps(world);
        assert_ok(cvy_query_sort(world, &(cvy_sort_desc){.query = query, .by_depth = true}));
        assert_ok(cvy_set_all(world, query, Mass, {-5}));
        assert_steps(world);
        cvy_query_entities(world, query, listed, MANY);
        for (size_t i = 1; i < MANY; i++) {
            const int depth = cvy_get(world, listed[i], Mass)->value;
            assert_true(depth >= cvy_get(world, listed[i - 1], Mass)->value);
            assert_value(world, cvy_get_links(world, listed[i]).parent, Mass, depth - 1);
        }
        assert_ok(cvy_set_parent(world, nodes[round], nodes[MANY - 1]));
    }
}

SINGLE_TEST(only_chunks_whose_rows_move_count_as_changed_and_no_reaction_follows)
{
    const cvy_entity *all = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Cell));
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_set(world, all[i], Cell, {i == 10 ? 20 : i}));
    }
    const cvy_query changed = QUERY(world, CVY_READ(Number, CVY_CHANGED));
    assert_int_equal(cvy_world_reactions(world, Cell)->added_count, MANY);
    assert_int_equal(cvy_holders(cvy_get_index(world, Cell, value), 20).count, 2);
    for (int round = 0; round < 2; round++) {
        assert_ok(cvy_query_each(world, changed, do_nothing, NULL));
        assert_ok(sort_by_cell(world, changed));
        assert_int_equal(cvy_query_count(world, changed), round ? 0 : CVY_CHUNK_ROWS);
    }
    const cvy_reactions *reactions = cvy_world_reactions(world, Cell);
    assert_int_equal(reactions->added_count + reactions->removed_count, 0);
    assert_int_equal(cvy_holders(cvy_get_index(world, Cell, value), 20).count, 2);
}

static void spawn_sort_and_set(cvy_batch *batch)
{
    const cvy_entity first = cvy_defer_spawn(batch->commands, CVY_VALUE(Cell, {-1}));
    cvy_defer_query_sort(
        batch->commands,
        &(cvy_sort_desc){.query = *(cvy_query *)batch->context, .type = CVY_TYPE(Cell), .field = "value"});
    cvy_defer_set(batch->commands, first, Cell, {9});
    cvy_defer_spawn(batch->commands, CVY_VALUE(Cell, {-2}));
}

WORLD_TEST(the_command_sorts_at_its_place_among_the_others)
{
    SPAWN(world, CVY_VALUE(Cell, {3}));
    SPAWN(world, CVY_VALUE(Cell, {2}));
    cvy_query query = QUERY(world, CVY_WITH(Cell));
    SYSTEM(world, .run = spawn_sort_and_set, .context = &query);
    assert_steps(world);
    const int values[] = {9, 2, 3, -2};
    assert_int_equal(cvy_query_entities(world, query, listed, 9), 4);
    for (size_t i = 0; i < 4; i++) {
        assert_value(world, listed[i], Cell, values[i]);
    }
}

static void refuse_sort(fixture *test, cvy_sort_desc desc, cvy_result code, const char *words)
{
    cvy_commands *commands = cvy_commands_create(test->world);
    assert_fails(test, cvy_query_sort(test->world, &desc), code, words);
    assert_fails(test, cvy_defer_query_sort(commands, &desc), code, words);
    cvy_commands_destroy(commands);
}

SINGLE_TEST(a_sort_with_no_one_key_is_refused_by_name)
{
    const cvy_query query = QUERY(world, CVY_WITH(Cell));
    refuse_sort(test, (cvy_sort_desc){.query = query}, CVY_ERROR_ARGUMENT, ".by_depth");
    refuse_sort(test, (cvy_sort_desc){.query = query, .field = "value"}, CVY_ERROR_ARGUMENT, ".type");
    refuse_sort(test, (cvy_sort_desc){.query = query, .type = CVY_TYPE(Cell), .by_depth = true},
                CVY_ERROR_ARGUMENT, "alone");
    refuse_sort(test, (cvy_sort_desc){.query = query, .type = CVY_TYPE(Cell), .field = "valve"},
                CVY_ERROR_TYPE, "Cell.valve");
    refuse_sort(test, (cvy_sort_desc){.query = query, .type = CVY_TYPE(Mixed), .field = "pair"},
                CVY_ERROR_TYPE, "array");
    refuse_sort(test, (cvy_sort_desc){.query = query, .type = CVY_TYPE(Bruise), .field = "value"},
                CVY_ERROR_TYPE, "sparse");
    refuse_sort(test, (cvy_sort_desc){.by_depth = true}, CVY_ERROR_STALE, "query");
}

static void sort_by_command(cvy_batch *batch)
{
    cvy_defer_query_sort(batch->commands,
                         &(cvy_sort_desc){.query = *(cvy_query *)batch->context, .by_depth = true});
}

SINGLE_TEST(a_local_system_cannot_sort_and_a_destroyed_query_names_the_system)
{
    cvy_query query = QUERY(world, CVY_WITH(Cell));
    const cvy_system local =
        SYSTEM(world, .name = "client", .local = true, .run = sort_by_command, .context = &query);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "client", "local");
    assert_ok(cvy_system_destroy(world, local));
    assert_ok(cvy_query_destroy(world, query));
    SYSTEM(world, .name = "late", .run = sort_by_command, .context = &query);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_STALE, "late", "query");
}
