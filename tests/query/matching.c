/* Which entities a list of terms matches, and in what order. */
#include "support/scene.h"

/* One entity for each subset of Number (bit 0), Mass, Red and Blue. */
static void spawn_subsets(cvy_world *world, cvy_entity out[16])
{
    const cvy_type *types[] = {CVY_TYPE(Number), CVY_TYPE(Mass), CVY_TYPE(Red), CVY_TYPE(Blue)};
    for (size_t subset = 0; subset < 16; subset++) {
        out[subset] = SPAWN(world);
        for (size_t t = 0; t < 4; t++) {
            assert_ok(subset >> t & 1 ? cvy_add_type(world, out[subset], types[t]) : CVY_OK);
        }
    }
}

/* A bit for each subset that matches. */
static unsigned matched_subsets(cvy_world *world, cvy_query query, const cvy_entity subsets[16])
{
    cvy_entity found[16];
    const size_t count = cvy_query_entities(world, query, found, 16);
    assert_int_equal(cvy_query_count(world, query), count);
    unsigned bits = 0;
    for (size_t i = 0; i < count; i++) {
        for (unsigned subset = 0; subset < 16; subset++) {
            bits ^= (unsigned)(found[i] == subsets[subset]) << subset;
        }
    }
    return bits;
}

SINGLE_TEST(terms_match_alike_in_tables_made_before_and_after_the_query)
{
    enum {
        NUMBER = 0xaaaa,
        MASS = 0xcccc,
        RED = 0xf0f0,
        BLUE = 0xff00,
        ALL = 0xffff
    };
    const struct {
        const cvy_terms *terms;
        unsigned expected;
    } cases[] = {
        {NULL, ALL},
        {CVY_TERMS(CVY_READ(Number)), NUMBER},
        {CVY_TERMS(CVY_WRITE(Number), CVY_READ(Mass), CVY_WITH(Red)), NUMBER & MASS & RED},
        {CVY_TERMS(CVY_WITHOUT(Red)), ALL & ~RED},
        {CVY_TERMS(CVY_WITH(Mass), CVY_WITHOUT(Number), CVY_WITHOUT(Heat)), MASS & ~NUMBER},
        {CVY_TERMS(CVY_READ(Heat)), 0},
        {CVY_TERMS(CVY_READ(Heat, CVY_OPTIONAL), CVY_WRITE(Mass, CVY_OPTIONAL)), ALL},
        {CVY_TERMS(CVY_READ(Number, CVY_ANY_OF(1)), CVY_WITH(Red, CVY_ANY_OF(1))), NUMBER | RED},
        {CVY_TERMS(CVY_READ(Number, CVY_ANY_OF(1)), CVY_WITH(Red, CVY_ANY_OF(65535)),
                   CVY_READ(Mass, CVY_ANY_OF(1)), CVY_WITH(Blue, CVY_ANY_OF(65535))),
         (NUMBER | MASS) & (RED | BLUE)},
        {CVY_TERMS(CVY_WITH(Red, CVY_ANY_OF(2)), CVY_WITHOUT(Blue)), RED & ~BLUE},
    };
    cvy_query early[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        early[i] = made(cvy_query_create(world, cases[i].terms));
    }
    cvy_entity subsets[16];
    spawn_subsets(world, subsets);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(matched_subsets(world, early[i], subsets), cases[i].expected);
        assert_int_equal(matched_subsets(world, cvy_query_create(world, cases[i].terms), subsets),
                         cases[i].expected);
    }
}

enum {
    WIDE = 300
};

static void read_every_column(cvy_batch *batch)
{
    const cvy_type *types = batch->context;
    for (int t = 0; t < WIDE; t++) {
        int *column = cvy_write_type(batch, &types[t]);
        CHECK(column && (*column)++ == t);
    }
}

WORLD_TEST(a_query_takes_hundreds_of_terms)
{
    static char names[WIDE][8];
    static cvy_type types[WIDE];
    static cvy_term terms[WIDE];
    static cvy_value values[WIDE];
    static int numbers[WIDE];
    for (int t = 0; t < WIDE; t++) {
        snprintf(names[t], sizeof names[t], "c%hu", (unsigned short)t);
        types[t] =
            (cvy_type){.descriptor_size = sizeof(cvy_type), .name = names[t], .size = 4, .alignment = 4};
        terms[t] = (cvy_term){.type = &types[t], .access = CVY_ACCESS_WRITE};
        numbers[t] = t;
        values[t] = (cvy_value){.type = &types[t], .data = &numbers[t]};
    }
    const cvy_entity full = made(cvy_spawn_values(world, values, WIDE));
    made(cvy_spawn_values(world, values, WIDE - 1));
    assert_int_equal(count_matches(world, &(cvy_terms){terms, WIDE}), 1);
    SYSTEM(world, .terms = &(cvy_terms){terms, WIDE}, .each = read_every_column, .context = types);
    assert_steps(world);
    assert_int_equal(*(const int *)cvy_get_type(world, full, &types[WIDE - 1]), WIDE);
}

SINGLE_TEST(chunks_are_counted_table_by_table)
{
    const cvy_query numbers = QUERY(world, CVY_READ(Number));
    assert_int_equal(cvy_query_chunks(world, numbers), 0);
    SPAWN_NUMBERED(world, CVY_CHUNK_ROWS);
    assert_int_equal(cvy_query_chunks(world, numbers), 1);
    SPAWN_NUMBERED(world, 1);
    const cvy_entity red = SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Red));
    assert_int_equal(cvy_query_chunks(world, numbers), 3);
    assert_ok(cvy_destroy(world, red));
    assert_int_equal(cvy_query_chunks(world, numbers), 2);
    assert_int_equal(cvy_query_count(world, numbers), CVY_CHUNK_ROWS + 1);
}

SINGLE_TEST(copying_matches_stops_at_the_capacity)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    const cvy_query numbers = QUERY(world, CVY_READ(Number));
    cvy_entity out[4] = {0};
    assert_int_equal(cvy_query_entities(world, numbers, NULL, 0), MANY);
    assert_int_equal(cvy_query_entities(world, numbers, out, 3), MANY);
    assert_memory_equal(out, e, 3 * sizeof *e);
    assert_int_equal(out[3], 0);
}

SINGLE_TEST(the_order_of_tables_does_not_depend_on_when_they_were_made)
{
    fixture *twin = fixture_open(1);
    const cvy_query ours = made(cvy_query_create(world, NULL));
    const cvy_type *types[] = {CVY_TYPE(Number), CVY_TYPE(Mass), CVY_TYPE(Red), CVY_TYPE(Blue)};
    cvy_entity e[16];
    assert_ok(cvy_spawn_many(twin->world, 16, e));
    for (size_t t = 4; t-- > 0;) {
        for (size_t subset = 16; subset-- > 0;) {
            assert_ok(subset >> t & 1 ? cvy_add_type(twin->world, e[subset], types[t]) : CVY_OK);
        }
    }
    spawn_subsets(world, e);
    assert_int_equal(cvy_query_entities(twin->world, cvy_query_create(twin->world, NULL), e, 16), 16);
    assert_true(rows_are(world, ours, e, 16));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(twin->world));
    fixture_close(twin);
}

SINGLE_TEST(a_released_query_is_an_error_even_when_its_slot_is_reused)
{
    SPAWN_NUMBERED(world, 3);
    const cvy_query stale = QUERY(world, CVY_READ(Number));
    assert_ok(cvy_query_destroy(world, stale));
    assert_int_not_equal(QUERY(world, CVY_READ(Number)), stale);
    assert_refused(test, cvy_query_count(world, stale), CVY_ERROR_STALE, "query");
    assert_refused(test, cvy_query_chunks(world, stale), CVY_ERROR_STALE, "query");
    assert_refused(test, cvy_query_entities(world, stale, NULL, 0), CVY_ERROR_STALE, "query");
    assert_fails(test, cvy_query_each(world, stale, do_nothing, NULL), CVY_ERROR_STALE, "query");
    assert_fails(test, cvy_add_all(world, stale, Red), CVY_ERROR_STALE, "query");
    assert_fails(test, cvy_destroy_all(world, stale), CVY_ERROR_STALE, "query");
    assert_fails(test, cvy_defer_destroy_all(cvy_commands_create(world), stale), CVY_ERROR_STALE, "query");
    assert_fails(test, cvy_query_destroy(world, stale), CVY_ERROR_STALE, "query");
    assert_int_equal(cvy_world_count(world), 3);
}

SINGLE_TEST(a_query_cannot_be_released_while_a_system_uses_it)
{
    const cvy_query used = QUERY(world, CVY_READ(Number)), needed = QUERY(world, CVY_READ(Mass));
    const cvy_system user =
        SYSTEM(world, .run = do_nothing, .queries = CVY_QUERIES(used), .needs = CVY_QUERIES(needed));
    assert_fails(test, cvy_query_destroy(world, used), CVY_ERROR_BUSY, "query");
    assert_fails(test, cvy_query_destroy(world, needed), CVY_ERROR_BUSY, "query");
    assert_ok(cvy_system_destroy(world, user));
    assert_ok(cvy_query_destroy(world, used));
    assert_ok(cvy_query_destroy(world, needed));
}
