/* Batches that each hold one key. */
#include "sorting/types.h"

#include <stdatomic.h>

static atomic_size_t batches;
static atomic_int slots[MANY];

/* Changes the keys too, which must not change the batches. */
static void check_one_key(cvy_batch *batch)
{
    Cell *cell = cvy_write(batch, Cell);
    Number *visits = cvy_write(batch, Number);
    const int32_t key = cell[batch->rows[0]].value;
    batches++;
    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        CHECK(cell[i].value == key && (!n || i > batch->rows[n - 1]));
        CHECK(cvy_row_enabled(batch, i, Switch) &&
              cvy_get_links(batch->world, batch->entities[i]).parent == 0);
        cell[i].value++;
        visits[i].value++;
        slots[batch->first + n]++;
    }
}

/* Returns how many batches there were. */
static size_t assert_visits_each_once(cvy_world *world, uint32_t flags, size_t rows)
{
    const cvy_query all = QUERY(world, CVY_WITH(Cell));
    assert_ok(cvy_set_all(world, all, Number, {0}));
    const cvy_system system = SYSTEM(world, .each = check_one_key, .grain = CVY_CHUNK_ROWS,
                                     .terms = CVY_TERMS(CVY_WRITE(Cell, flags), CVY_WRITE(Number),
                                                        CVY_READ(Switch), CVY_GROUP_BY(Cell, value)));
    batches = 0;
    assert_steps(world);
    assert_ok(cvy_system_destroy(world, system));
    static cvy_entity listed[MANY];
    cvy_query_entities(world, all, listed, MANY);
    for (size_t i = 0; i < MANY; i++) {
        assert_value(world, listed[i], Number, cvy_enabled(world, listed[i], Switch));
        assert_int_equal(atomic_exchange(&slots[i], 0), i < rows);
    }
    return batches;
}

WORLD_TEST(batches_are_runs_of_one_key_or_with_row_lists_all_of_a_chunk_that_have_it)
{
    const cvy_entity *all = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Cell), CVY_TYPE(Switch));
    const size_t chunks = (MANY + CVY_CHUNK_ROWS - 1) / CVY_CHUNK_ROWS;
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_set(world, all[i], Cell, {i % 7}));
    }
    assert_int_equal(assert_visits_each_once(world, 0, MANY), MANY);
    assert_int_equal(assert_visits_each_once(world, CVY_ROW_LIST, MANY), 7 * chunks);
    assert_ok(sort_by_cell(world, QUERY(world, CVY_WITH(Cell))));
    assert_int_equal(assert_visits_each_once(world, 0, MANY), 7 + chunks - 1);
    for (int i = 0; i < MANY; i++) {
        assert_ok(cvy_enable(world, all[i], Switch, i % 2));
        assert_ok(cvy_set(world, all[i], Cell, {i < MANY / 2 ? i : -1}));
    }
    assert_true(assert_visits_each_once(world, 0, MANY / 2) >= MANY / 4);
    assert_true(assert_visits_each_once(world, CVY_ROW_LIST, MANY / 2) >= MANY / 4);
}

static void count_faction(cvy_batch *batch)
{
    size_t *sizes = batch->context;
    const int32_t faction = cvy_get(batch->world, batch->entities[batch->rows[0]], Faction)->value;
    sizes[faction] = 100 * sizes[faction] + batch->count;
}

SINGLE_TEST(the_host_can_group_by_a_sparse_key_and_a_save_keeps_the_query)
{
    const cvy_entity *all = SPAWN_NUMBERED(world, 40);
    for (int i = 0; i < 30; i++) {
        assert_ok(cvy_set(world, all[i], Faction, {i % 3 == 0}));
    }
    const cvy_query query = QUERY(world, CVY_WITH(Number, CVY_ROW_LIST), CVY_GROUP_BY(Faction, value));
    static char bytes[1 << 14];
    const size_t size = cvy_world_save_memory(world, bytes, sizeof bytes);
    fixture *other = fixture_open(1);
    assert_ok(cvy_world_load_memory(other->world, bytes, size, NULL));
    size_t sizes[2] = {0};
    assert_ok(cvy_query_each(other->world, query, count_faction, sizes));
    assert_true(sizes[0] == 20 && sizes[1] == 10);
    fixture_close(other);
}

static void check_parent_and_key(cvy_batch *batch)
{
    const Cell *cell = cvy_read(batch, Cell);
    Mass *inherited = cvy_write(batch, Mass);
    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        const Number *above = cvy_read_parent(batch, i, Number);
        CHECK(cell[i].value == cell[batch->rows[0]].value);
        inherited[i].value = above ? above->value : -1;
    }
}

WORLD_TEST(groups_keep_each_row_with_its_parent)
{
    const cvy_entity *all = SPAWN_NUMBERED(world, 600, CVY_TYPE(Cell), CVY_TYPE(Mass));
    for (int i = 1; i < 600; i++) {
        assert_ok(cvy_set_parent(world, all[i], all[i / 2]));
        assert_ok(cvy_set(world, all[i], Cell, {i / 3 % 4}));
    }
    for (uint32_t flags = 0; flags <= CVY_ROW_LIST; flags += CVY_ROW_LIST) {
        assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Mass)), Mass, {-9}));
        assert_ok(cvy_entity_job_run(
            world,
            &(cvy_entity_job_desc){.each = check_parent_and_key,
                                   .terms = CVY_TERMS(CVY_READ(Cell, flags), CVY_WRITE(Mass),
                                                      CVY_PARENT(Number), CVY_GROUP_BY(Cell, value))}));
        for (int i = 0; i < 600; i++) {
            assert_value(world, all[i], Mass, i ? i / 2 : -1);
        }
    }
}

SINGLE_TEST(a_query_groups_by_one_field_that_has_one_value)
{
    assert_refused(test,
                   cvy_query_create(world, CVY_TERMS(CVY_GROUP_BY(Cell, value), CVY_GROUP_BY(Damage, value))),
                   CVY_ERROR_ARGUMENT, "second", "Damage");
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_GROUP_BY(Friends, value))), CVY_ERROR_ARGUMENT,
                   "buffer", "Friends");
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_GROUP_BY(Cell, valve))), CVY_ERROR_TYPE,
                   "Cell.valve");
}
