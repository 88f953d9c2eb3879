/* Terms for sparse types: what they match, and the batches that they give. */
#include "sparse/types.h"

/* Gives Poison, equal to its Number, to every `stride`th entity, last first. Returns how many got it. */
static size_t poison_some(cvy_world *world, const cvy_entity *e, int count, int stride)
{
    for (int i = (count - 1) / stride * stride; i >= 0; i -= stride) {
        assert_ok(cvy_set(world, e[i], Poison, {i}));
    }
    return (size_t)(count + stride - 1) / (size_t)stride;
}

WORLD_TEST(sparse_terms_match_by_entity_and_in_row_order)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 6);
    assert_ok(cvy_add(world, e[3], Poison));
    assert_ok(cvy_add(world, e[1], Poison));
    assert_ok(cvy_add(world, e[1], Stunned));
    assert_ok(cvy_add(world, e[2], Stunned));
    assert_rows(world, QUERY(world, CVY_READ(Poison)), e[1], e[3]);
    assert_rows(world, QUERY(world, CVY_WITH(Poison), CVY_WITH(Stunned)), e[1]);
    assert_rows(world, QUERY(world, CVY_WITH(Poison), CVY_WITHOUT(Stunned)), e[3]);
    assert_rows(world, QUERY(world, CVY_WITHOUT(Poison), CVY_WITHOUT(Stunned)), e[0], e[4], e[5]);
    assert_rows(world, QUERY(world, CVY_READ(Poison, CVY_ANY_OF(1)), CVY_WITH(Stunned, CVY_ANY_OF(1))), e[1],
                e[2], e[3]);
    assert_int_equal(MATCHES(world, CVY_READ(Poison, CVY_OPTIONAL)), 6);
    assert_int_equal(MATCHES(world, CVY_WITH(Bleed)), 0);
    assert_int_equal(MATCHES(world, CVY_WITHOUT(Bleed)), 6);
    assert_int_equal(cvy_query_chunks(world, QUERY(world, CVY_WITH(Poison))), 1);

    assert_ok(cvy_add(world, e[5], Lit));
    assert_ok(cvy_add(world, e[4], Lit));
    assert_ok(cvy_enable(world, e[4], Lit, false));
    assert_int_equal(MATCHES(world, CVY_WITH(Lit, CVY_ANY_OF(1)), CVY_WITH(Poison, CVY_ANY_OF(1))), 3);
    assert_int_equal(MATCHES(world, CVY_WITH(Poison, CVY_ANY_OF(1)), CVY_WITH(Red, CVY_ANY_OF(1))), 2);
    assert_ok(cvy_add(world, e[1], cvy_disabled));
    assert_rows(world, QUERY(world, CVY_READ(Poison)), e[3]);
}

typedef struct tally {
    atomic_size_t rows, values, calls;
} tally;

/* Each row is checked against its Number, and gains one in Mass. */
static void check_poison(cvy_batch *batch)
{
    tally *seen = batch->context;
    const Number *number = cvy_read(batch, Number);
    const Poison *poison = cvy_read(batch, Poison);
    Mass *mass = cvy_write(batch, Mass);
    CHECK(!poison || batch->count == 1);
    for (size_t i = 0; i < batch->count; i++) {
        const size_t row = batch->rows[i];
        CHECK(!poison || poison[row].value == number[row].value);
        CHECK(cvy_has(batch->world, batch->entities[row], Poison) == (poison != NULL));
        CHECK(cvy_row_enabled(batch, row, Poison) == (poison != NULL));
        mass[row].value++;
    }
    atomic_fetch_add(&seen->rows, batch->count);
    atomic_fetch_add(&seen->values, poison != NULL);
}

static void make_checker(cvy_world *world, tally *seen, uint32_t flags, size_t grain)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WRITE(Mass), CVY_READ(Poison, flags)),
           .each = check_poison, .context = seen, .grain = grain);
}

WORLD_TEST(a_batch_that_has_a_sparse_value_holds_that_one_row)
{
    const int strides[] = {1, 2, 7, 9, 1024, MANY};
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    tally required = {0}, optional = {0};
    make_checker(world, &required, 0, 0);
    make_checker(world, &required, CVY_ROW_LIST, 100);
    make_checker(world, &optional, CVY_OPTIONAL, 64);
    make_checker(world, &optional, CVY_OPTIONAL | CVY_ROW_LIST, 0);
    const cvy_query all = QUERY(world, CVY_WITH(Number));
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        assert_ok(cvy_remove_all(world, all, Poison));
        assert_ok(cvy_set_all(world, all, Mass, {0}));
        const size_t holders = poison_some(world, e, MANY, strides[i]);
        assert_ok(cvy_world_set_chaos(world, i % 2 * i));
        assert_steps(world);
        assert_int_equal(take(&required.rows), 2 * holders);
        assert_int_equal(take(&required.values), 2 * holders);
        assert_int_equal(take(&optional.rows), 2 * MANY);
        assert_int_equal(take(&optional.values), 2 * holders);
        for (int row = 0; row < MANY; row++) {
            assert_value(world, e[row], Mass, row % strides[i] ? 2 : 4);
        }
    }
}

static void number_by_place(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        mass[batch->rows[i]].value = (int)(batch->first + i);
    }
    CHECK(batch->total == MANY / 2);
}

WORLD_TEST(split_batches_count_their_first_row_among_those_that_match)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    poison_some(world, e, MANY, 5);
    for (size_t i = 0; i < MANY / 2; i++) {
        assert_ok(cvy_add(world, e[i / 4 * 8 + i % 4], Stunned));
    }
    for (uint32_t flags = 0; flags <= CVY_ROW_LIST; flags += CVY_ROW_LIST) {
        assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Mass)), Mass, {-1}));
        assert_ok(cvy_entity_job_run(
            world,
            &(cvy_entity_job_desc){
                .terms = CVY_TERMS(CVY_WRITE(Mass, flags), CVY_READ(Poison, CVY_OPTIONAL), CVY_WITH(Stunned)),
                .each = number_by_place}));
        for (int i = 0; i < MANY; i++) {
            assert_value(world, e[i], Mass, i % 8 < 4 ? i / 8 * 4 + i % 8 : -1);
        }
    }
}

static void tally_batches(cvy_batch *batch)
{
    atomic_fetch_add(&((tally *)batch->context)->rows, batch->count);
    atomic_fetch_add(&((tally *)batch->context)->calls, 1);
}

WORLD_TEST(a_sparse_tag_gives_runs_of_rows_or_one_list_for_a_chunk)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, CVY_CHUNK_ROWS);
    for (size_t i = 0; i < CVY_CHUNK_ROWS; i += 4) {
        assert_ok(cvy_add(world, e[i], Stunned));
    }
    tally runs = {0}, list = {0};
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WITHOUT(Stunned)), .each = tally_batches,
           .context = &runs, .grain = CVY_CHUNK_ROWS);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Stunned, CVY_ROW_LIST)), .each = tally_batches,
           .context = &list, .grain = CVY_CHUNK_ROWS);
    assert_steps(world);
    assert_true(runs.rows == 768 && runs.calls == 256);
    assert_true(list.rows == 256 && list.calls == 1);
}

typedef struct visit_log {
    cvy_entity entities[MANY];
    size_t count;
} visit_log;

static void log_rows(cvy_batch *batch)
{
    visit_log *log = batch->context;
    for (size_t i = 0; i < batch->count && CHECK(log->count < MANY); i++) {
        log->entities[log->count++] = batch->entities[batch->rows[i]];
    }
}

WORLD_TEST(short_and_long_lists_of_holders_are_visited_in_the_same_order_as_they_are_counted)
{
    enum {
        COUNT = 12000
    };
    static visit_log log;
    const cvy_entity *e = SPAWN_NUMBERED(world, COUNT);
    for (size_t i = 0; i < COUNT; i += 3) {
        assert_ok(cvy_add_type(world, e[i], i % 2 ? CVY_TYPE(Red) : CVY_TYPE(Blue)));
    }
    const cvy_query query = QUERY(world, CVY_READ(Poison), CVY_WITHOUT(Blue), CVY_WITHOUT(Stunned));
    assert_ok(cvy_add(world, e[1], Stunned));
    size_t expected = 0;
    for (size_t i = 0, next_look = 1; i < COUNT / 3; i++) {
        const size_t row = i * 7919 % COUNT + (i == 0);
        assert_ok(cvy_add(world, e[row], Poison));
        expected += row % 6 != 0 && row != 1;
        if (i == next_look) {
            next_look = 2 * next_look + 1;
            log.count = 0;
            assert_ok(cvy_query_each(world, query, log_rows, &log));
            assert_int_equal(log.count, expected);
            assert_true(rows_are(world, query, log.entities, log.count));
        }
    }
}

static void double_poison(cvy_batch *batch)
{
    cvy_write(batch, Poison)->value *= 2;
}

static void add_poison_to_mass(cvy_batch *batch)
{
    cvy_write(batch, Mass)->value += cvy_read(batch, Poison)->value + cvy_read(batch, Number)->value;
}

WORLD_TEST(a_fused_chain_passes_sparse_values_from_one_system_to_the_next)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    poison_some(world, e, MANY, 3);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Poison)), .each = double_poison, .grain = 50);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Poison), CVY_READ(Number), CVY_WRITE(Mass)),
           .each = add_poison_to_mass);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Poison)), .each = increment_numbers);
    assert_steps(world);
    assert_ok(cvy_remove(world, e[3], Poison));
    assert_ok(cvy_world_set_chaos(world, 5));
    assert_steps(world);
    assert_value(world, e[3], Mass, 10);
    for (int i = 4; i < MANY; i++) {
        assert_value(world, e[i], Mass, i % 3 ? 0 : 8 * i + 3);
        assert_value(world, e[i], Number, i % 3 ? i + 4 : i + 2);
    }
}

static void lengthen_trail(cvy_batch *batch)
{
    Trail *trail = cvy_write(batch, Trail);
    CHECK(!cvy_buffer_append(batch, Trail, trail, digits + trail->count, 3));
}

static void fan_out(cvy_batch *batch)
{
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = lengthen_trail, .query = batch->queries[0]});
    CHECK(cvy_query_count(batch->world, batch->queries[0]) == MANY);
}

WORLD_TEST(systems_and_parallel_fors_grow_sparse_buffers)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Trail));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Trail)), .each = lengthen_trail);
    SYSTEM(world, .queries = CVY_QUERIES(QUERY(world, CVY_WRITE(Trail))), .run = fan_out);
    assert_steps(world);
    for (size_t i = 0; i < MANY; i++) {
        assert_digits(world, e[i], Trail, 6);
    }
}

static void poison_by_lookup(cvy_batch *batch)
{
    const cvy_entity *target = batch->context;
    if (*target) {
        cvy_lookup_write(batch, *target, Poison)->value++;
    }
}

WORLD_TEST(a_changed_term_sees_the_chunks_whose_sparse_values_were_added_or_written)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 3 * CVY_CHUNK_ROWS);
    poison_some(world, e, 3 * CVY_CHUNK_ROWS, 512);
    atomic_size_t rows = 0;
    cvy_entity target = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Poison, CVY_CHANGED)), .each = count_rows, .context = &rows);
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP_WRITE(Poison)), .run = poison_by_lookup, .context = &target);
    cvy_commands *commands = cvy_commands_create(world);
    const size_t expected[] = {6, 0, 2, 2, 3, 2, 0, 2, 0, 7};
    for (size_t frame = 0; frame < COUNT_OF(expected); frame++) {
        target = frame == 6 ? e[2048] : 0;
        if (frame == 2) {
            assert_ok(cvy_set(world, e[0], Poison, {1}));
        } else if (frame == 3) {
            cvy_modify(world, e[1024], Poison)->value++;
        } else if (frame == 4) {
            assert_ok(cvy_add(world, e[1], Poison));
        } else if (frame == 5) {
            assert_ok(cvy_defer_set(commands, e[2048], Poison, {1}));
            assert_applies(world, commands);
        } else if (frame == 9) {
            assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Poison)), Poison, {1}));
        }
        assert_steps(world);
        assert_int_equal(take(&rows), expected[frame]);
    }
}

WORLD_TEST(a_system_does_not_see_its_own_sparse_writes_as_changes)
{
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Poison, {1}));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Poison, CVY_CHANGED)), .each = double_poison);
    assert_steps(world);
    assert_steps(world);
    assert_value(world, entity, Poison, 2);
}

static void double_poison_in_frame_one(cvy_batch *batch)
{
    if (batch->frame == 1) {
        double_poison(batch);
    }
}

/* The first writer shares no table with the other two, so it may be the last to run. */
WORLD_TEST(a_sparse_write_is_seen_though_an_earlier_system_writes_elsewhere_afterwards)
{
    for (uint64_t seed = 0; seed < 16; seed++) {
        fixture *other = fixture_open(test->workers);
        const cvy_type *early = seed % 2 ? CVY_TYPE(Red) : CVY_TYPE(Blue);
        const cvy_term with = {early, CVY_ACCESS_WITH, 0, 0}, without = {early, CVY_ACCESS_WITHOUT, 0, 0};
        SPAWN(other->world, CVY_ZERO(Poison), CVY_ZERO(Red));
        SPAWN(other->world, CVY_ZERO(Poison), CVY_ZERO(Blue));
        atomic_size_t rows = 0;
        SYSTEM(other->world, .terms = CVY_TERMS(CVY_WRITE(Poison), with), .each = double_poison_in_frame_one);
        SYSTEM(other->world, .terms = CVY_TERMS(CVY_READ(Poison, CVY_CHANGED), without), .each = count_rows,
               .context = &rows);
        SYSTEM(other->world, .terms = CVY_TERMS(CVY_WRITE(Poison), without),
               .each = double_poison_in_frame_one);
        assert_ok(cvy_world_set_chaos(other->world, seed / 2));
        for (int frame = 0; frame < 4; frame++) {
            assert_steps(other->world);
            assert_int_equal(take(&rows), frame % 2 == 0);
        }
        fixture_close(other);
    }
}

static void sum_poison_downwards(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    const Poison *poison = cvy_read(batch, Poison);
    for (size_t i = 0; i < batch->count; i++) {
        const Mass *above = cvy_read_parent(batch, batch->rows[i], Mass);
        mass[batch->rows[i]].value = (above ? above->value : 0) + (poison ? poison->value : 1);
    }
}

WORLD_TEST(a_system_that_runs_parents_first_reads_sparse_values_and_follows_their_changes)
{
    enum {
        COUNT = 3000
    };
    const cvy_entity *e = SPAWN_NUMBERED(world, COUNT, CVY_TYPE(Mass));
    for (size_t i = COUNT; --i > 0;) {
        assert_ok(cvy_set_parent(world, e[i], e[(i - 1) / 3]));
    }
    poison_some(world, e, COUNT, 4);
    for (uint32_t flags = 0; flags <= CVY_ROW_LIST; flags += CVY_ROW_LIST) {
        const cvy_system system =
            SYSTEM(world, .each = sum_poison_downwards,
                   .terms = CVY_TERMS(CVY_WRITE(Mass, flags), CVY_READ(Poison, CVY_OPTIONAL | CVY_CHANGED),
                                      CVY_PARENT(Mass)));
        for (int frame = 0; frame < 2; frame++) {
            assert_ok(cvy_set(world, e[0], Poison, {(int)flags + frame}));
            assert_steps(world);
            for (int i = 1; i < COUNT; i++) {
                assert_value(world, e[i], Mass,
                             cvy_get(world, e[(i - 1) / 3], Mass)->value + (i % 4 ? 1 : i));
            }
            assert_value(world, e[0], Mass, (int)flags + frame);
        }
        assert_ok(cvy_system_destroy(world, system));
    }
}

WORLD_TEST(a_system_that_runs_parents_first_follows_sparse_tags_as_they_come_and_go)
{
    const cvy_entity root = SPAWN(world, CVY_ZERO(Mass));
    const cvy_entity child = made(cvy_spawn_child(world, root, CVY_ZERO(Mass)));
    atomic_size_t rows = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Stunned), CVY_PARENT(Mass)), .each = count_rows,
           .context = &rows);
    for (size_t frame = 0; frame < 4; frame++) {
        assert_ok(frame % 2 ? cvy_add(world, child, Stunned) : cvy_remove(world, child, Stunned));
        assert_steps(world);
        assert_int_equal(take(&rows), frame % 2);
    }
    assert_refused(test,
                   cvy_system_create(
                       world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_PARENT(Poison)), .each = do_nothing}),
                   CVY_ERROR_TYPE, "Poison", "sparse");
}

/* The context lists a red holder, another holder, an entity with no Poison and a dead one. */
static void look_up_anywhere(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    const Poison *found[4];
    CHECK(!cvy_lookup_many(batch, e, 4, Poison, found));
    for (size_t i = 0; i < 4; i++) {
        CHECK(cvy_lookup(batch, e[i], Poison) == found[i] && (found[i] != NULL) == (i < 2));
        CHECK(cvy_lookup_write(batch, e[i], Poison) == found[i]);
        CHECK(cvy_lookup_enabled(batch, e[i], Poison) == (i < 2));
        CHECK(cvy_lookup_enabled(batch, e[i], Stunned) == (i == 2));
        CHECK(!cvy_lookup(batch, e[i], Bleed));
    }
    cvy_lookup_write(batch, e[1], Poison)->value += 10;
}

static void look_up_among_the_red(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    const Poison *found[4];
    CHECK(!cvy_lookup_many(batch, e, 4, Poison, found));
    for (size_t i = 0; i < 4; i++) {
        CHECK(cvy_lookup(batch, e[i], Poison) == found[i] && (found[i] != NULL) == (i == 0));
        CHECK(cvy_lookup_write(batch, e[i], Poison) == found[i]);
        CHECK(cvy_lookup_enabled(batch, e[i], Poison) == (i == 0));
    }
    cvy_lookup_write(batch, e[0], Poison)->value += 20;
}

WORLD_TEST(lookups_find_sparse_values_anywhere_or_within_their_query)
{
    cvy_entity e[] = {0, 0, 0, SPAWN(world, CVY_ZERO(Poison))};
    assert_ok(cvy_destroy(world, e[3]));
    e[0] = SPAWN(world, CVY_ZERO(Red), CVY_VALUE(Poison, {1}));
    e[1] = SPAWN(world, CVY_VALUE(Poison, {2}));
    e[2] = SPAWN(world, CVY_ZERO(Red), CVY_ZERO(Stunned));
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP_WRITE(Poison), CVY_LOOKUP(Stunned), CVY_LOOKUP(Bleed)),
           .run = look_up_anywhere, .context = e);
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP_WRITE_IN(Poison, QUERY(world, CVY_WITH(Red)))),
           .run = look_up_among_the_red, .context = e);
    assert_steps(world);
    assert_value(world, e[0], Poison, 21);
    assert_value(world, e[1], Poison, 12);
    assert_refused(test,
                   cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_LOOKUP_IN(
                                                                   Mass, QUERY(world, CVY_WITH(Stunned)))),
                                                               .run = do_nothing}),
                   CVY_ERROR_ARGUMENT, "sparse");
}

static void count_hook(cvy_world *world, void *state, void *context)
{
    (void)world, (void)state;
    *(atomic_size_t *)context += 10;
}

WORLD_TEST(a_system_that_needs_a_sparse_type_runs_only_while_a_visible_entity_has_it)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 2);
    atomic_size_t runs = 0, calm = 0;
    SYSTEM(world, .needs = CVY_QUERIES(QUERY(world, CVY_WITH(Stunned), CVY_WITH(Number))), .run = count_calls,
           .start = count_hook, .context = &runs);
    SYSTEM(world, .needs = CVY_QUERIES(QUERY(world, CVY_WITHOUT(Stunned))), .each = count_calls,
           .terms = CVY_TERMS(CVY_READ(Number)), .context = &calm);
    assert_steps(world);
    assert_true(take(&runs) == 0 && take(&calm) == 1);
    assert_ok(cvy_add(world, e[0], Stunned));
    assert_steps(world);
    assert_true(take(&runs) == 11 && take(&calm) == 1);
    assert_ok(cvy_add(world, e[1], Stunned));
    assert_steps(world);
    assert_true(take(&runs) == 1 && take(&calm) == 0);
    assert_ok(cvy_remove(world, e[0], Stunned));
    assert_ok(cvy_add(world, e[1], cvy_disabled));
    assert_steps(world);
    assert_true(take(&runs) == 0 && take(&calm) == 1);
}

static void overstep(cvy_batch *batch)
{
    CHECK(batch->frame != 0 || !cvy_write(batch, Poison));
    CHECK(batch->frame != 1 || !cvy_lookup(batch, batch->entities[0], Poison));
    CHECK(batch->frame != 2 || !cvy_query_count(batch->world, *(cvy_query *)batch->context));
}

WORLD_TEST(a_system_gets_no_more_of_a_sparse_type_than_it_declared)
{
    SPAWN(world, CVY_ZERO(Poison));
    cvy_query query = QUERY(world, CVY_WITH(Poison));
    SYSTEM(world, .name = "greedy", .terms = CVY_TERMS(CVY_READ(Poison)), .each = overstep,
           .context = &query);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "greedy", "Poison", "read-only");
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "greedy", "Poison", "CVY_LOOKUP");
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "greedy", "sparse", ".queries");
}
