/* Batches that span the rows that do not pass, and list those that do. */
#include "support/scene.h"

static atomic_size_t batches;
static cvy_entity packed[MANY];

/* Every third entity is lit. */
static const cvy_entity *spawn_lit(cvy_world *world)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Lit), CVY_TYPE(Mass));
    for (size_t i = 0; i < MANY; i++) {
        assert_ok(cvy_enable(world, e[i], Lit, i % 3 == 1));
    }
    batches = 0;
    return e;
}

static void weigh_and_pack(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    CHECK(batch->count && batch->first + batch->count <= batch->total && batch->total == (MANY + 1) / 3);
    for (size_t n = 0; n < batch->count; n++) {
        mass[batch->rows[n]].value++;
        packed[batch->first + n] = batch->entities[batch->rows[n]];
    }
    atomic_fetch_add(&batches, 1);
}

static void assert_weighed(cvy_world *world, const cvy_entity *e, int times, size_t expected_batches)
{
    for (size_t i = 0; i < MANY; i++) {
        assert_value(world, e[i], Mass, i % 3 == 1 ? times : 0);
        assert_true(i % 3 != 1 || packed[i / 3] == e[i]);
    }
    memset(packed, 0, sizeof packed);
    assert_int_equal(take(&batches), expected_batches);
}

static void weigh_declared_query(cvy_batch *batch)
{
    CHECK(!cvy_parallel_for(
        batch, &(cvy_parallel_for_desc){.query = batch->queries[0], .each = weigh_and_pack, .grain = 100}));
}

WORLD_TEST(systems_jobs_parallel_fors_and_the_host_get_one_batch_for_each_piece)
{
    const cvy_entity *e = spawn_lit(world);
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Mass), CVY_WITH(Lit, CVY_ROW_LIST));
    const cvy_query lit = made(cvy_query_create(world, terms));
    assert_ok(cvy_query_each(world, lit, weigh_and_pack, NULL));
    assert_weighed(world, e, 1, 5);
    assert_ok(cvy_entity_job_run(
        world, &(cvy_entity_job_desc){.terms = terms, .each = weigh_and_pack, .grain = 512}));
    assert_weighed(world, e, 2, 10);
    const cvy_system system = SYSTEM(world, .terms = terms, .each = weigh_and_pack);
    assert_steps(world);
    assert_weighed(world, e, 3, 5);
    assert_ok(cvy_system_destroy(world, system));
    SYSTEM(world, .run = weigh_declared_query, .queries = CVY_QUERIES(lit));
    assert_steps(world);
    assert_weighed(world, e, 4, 4 * 11 + 10);
}

WORLD_TEST(a_callback_that_uses_the_list_also_works_without_the_flag)
{
    const cvy_entity *e = spawn_lit(world);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_WITH(Lit)), .each = weigh_and_pack);
    assert_steps(world);
    assert_weighed(world, e, 1, (MANY + 1) / 3);
}

static void switch_listed_off(cvy_batch *batch)
{
    for (size_t n = 0; n < batch->count; n++) {
        CHECK(cvy_row_enabled(batch, batch->rows[n], Lit));
        CHECK(!cvy_row_enable(batch, batch->rows[n], Lit, false));
    }
}

WORLD_TEST(the_listed_rows_can_be_switched)
{
    spawn_lit(world);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Lit, CVY_ROW_LIST)), .each = switch_listed_off, .grain = 100);
    assert_steps(world);
    assert_int_equal(MATCHES(world, CVY_WITH(Lit, CVY_OFF)), MANY);
}

static void switch_unlisted_on(cvy_batch *batch)
{
    if (!batch->first) {
        cvy_row_enable(batch, *(const size_t *)batch->context, Lit, true);
    }
}

SINGLE_TEST(a_row_that_is_not_in_the_list_is_refused)
{
    spawn_lit(world);
    static size_t row;
    SYSTEM(world, .name = "igniter", .terms = CVY_TERMS(CVY_WRITE(Lit, CVY_ROW_LIST)),
           .each = switch_unlisted_on, .context = &row, .grain = 100);
    row = 2;
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ARGUMENT, "igniter", "row 2", "list");
    row = 100; /* it is lit, but belongs to the next batch */
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ARGUMENT, "igniter", "row 100", "list");
    assert_int_equal(MATCHES(world, CVY_WITH(Lit)), (MANY + 1) / 3);
}

static void pack_entities(cvy_batch *batch)
{
    for (size_t n = 0; n < batch->count; n++) {
        packed[batch->first + n] = batch->entities[batch->rows[n]];
    }
    atomic_fetch_add(&batches, 1);
}

WORLD_TEST(a_chunk_is_one_batch_for_each_depth_and_first_counts_in_order_of_depth)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, CVY_CHUNK_ROWS);
    for (size_t i = 0; i < CVY_CHUNK_ROWS; i += 2) {
        assert_ok(cvy_set_parent(world, e[i + 1], e[i]));
    }
    batches = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number, CVY_ROW_LIST), CVY_PARENT(Number)),
           .each = pack_entities, .grain = CVY_CHUNK_ROWS);
    assert_steps(world);
    assert_int_equal(batches, 2);
    for (size_t i = 0; i < CVY_CHUNK_ROWS; i++) {
        assert_int_equal(packed[i / 2 + i % 2 * CVY_CHUNK_ROWS / 2], e[i]);
    }
}

static bool append_text(const char *bytes, size_t size, void *context)
{
    char *text = context;
    (void)snprintf(text + strlen(text), 4096 - strlen(text), "%.*s", (int)size, bytes);
    return true;
}

SINGLE_TEST(the_flag_shows_in_the_schedule_and_cannot_be_dropped_by_a_reload)
{
    const cvy_system system =
        SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Lit, CVY_ROW_LIST)), .each = do_nothing);
    char text[4096] = "";
    assert_ok(cvy_view_schedule(world, &(cvy_output){.write = append_text, .context = text}));
    assert_non_null(strstr(text, "Lit (row list)"));
    assert_fails(
        test,
        cvy_system_replace(world, system,
                           &(cvy_system_desc){.terms = CVY_TERMS(CVY_WITH(Lit)), .each = do_nothing}),
        CVY_ERROR_ARGUMENT, "terms");
}
