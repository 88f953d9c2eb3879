/* Parallel-fors inside systems, and the deterministic building blocks: reduce, collect, scratch and random.
 */
#include "support/scene.h"

typedef struct ranges {
    size_t count, grain;
    size_t count_at[MANY];
} ranges;

static void note_range(cvy_batch *batch)
{
    ranges *seen = batch->context;
    CHECK(!batch->entities && batch->total == seen->count && batch->dt == 1 && batch->state);
    seen->count_at[batch->first] += batch->count;
}

static void loop_over_range(cvy_batch *batch)
{
    const ranges *seen = batch->context;
    CHECK(cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = note_range,
                                                           .count = seen->count,
                                                           .grain = seen->grain}) == CVY_OK);
}

WORLD_TEST(a_parallel_for_sees_fixed_ranges)
{
    static ranges seen;
    SYSTEM(world, .run = loop_over_range, .context = &seen, .state_size = 1);
    const size_t cases[][2] = {{0, 0},      {0, 5},       {1, 0},           {MANY, 1},
                               {MANY, 333}, {MANY, 2000}, {MANY, SIZE_MAX}, {MANY, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        seen = (ranges){.count = cases[i][0], .grain = cases[i][1]};
        assert_steps(world);
        const size_t grain = seen.grain ? seen.grain : seen.count_at[0];
        assert_true(grain > 0 || seen.count == 0);
        for (size_t first = 0; first < MANY; first++) {
            const size_t left = first < seen.count && first % grain == 0 ? seen.count - first : 0;
            assert_int_equal(seen.count_at[first], left < grain ? left : grain);
        }
    }
}

static void loop_and_meet(cvy_batch *batch)
{
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = meet_another, .count = 2, .grain = 1});
}

WORLD_TEST_AT(a_parallel_for_inside_a_system_is_parallel, 2, 8)
{
    rendezvous point = {0};
    SYSTEM(world, .run = loop_and_meet, .context = &point);
    assert_steps(world);
    assert_int_equal(point.arrived, 2);
}

static void copy_looked_up_number(cvy_batch *batch)
{
    const Aim *aim = cvy_read(batch, Aim);
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        mass[i].value =
            cvy_lookup(batch, aim[i].target, Number)->value + cvy_read_resource(batch, Heat)->value;
    }
}

static void run_two_queries(cvy_batch *batch)
{
    const cvy_query *queries = batch->context ? batch->context : batch->queries;
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.query = queries[0], .each = increment_numbers});
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.query = queries[1], .each = copy_looked_up_number});
}

WORLD_TEST(a_system_runs_several_queries_with_its_lookups_and_resources)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    const cvy_entity follower = SPAWN(world, CVY_VALUE(Aim, {e[MANY - 1]}), CVY_ZERO(Mass));
    assert_ok(cvy_set_resource(world, Heat, {1}));
    cvy_query queries[] = {QUERY(world, CVY_WRITE(Number)), QUERY(world, CVY_READ(Aim), CVY_WRITE(Mass))};
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP(Number), CVY_READ_RESOURCE(Heat)),
           .queries = CVY_QUERIES(queries[0], queries[1]), .run = run_two_queries);
    assert_steps(world);
    assert_value(world, follower, Mass, MANY + 1);
}

SINGLE_TEST(a_system_cannot_run_a_query_that_it_did_not_declare)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Number));
    cvy_query queries[] = {QUERY(world, CVY_WRITE(Number)), QUERY(world, CVY_READ(Aim))};
    SYSTEM(world, .name = "sneak", .queries = CVY_QUERIES(queries[1]), .run = run_two_queries,
           .context = queries);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "sneak", "query");
    assert_value(world, e, Number, 0);
}

typedef struct {
    float value;
} Sum;
CVY_COMPONENT(Sum);

static void add_floats(void *total, const void *part, void *context)
{
    CHECK(context == &cvy_type_of_Sum);
    ((Sum *)total)->value += ((const Sum *)part)->value;
}

/* Spread over many magnitudes, so that another order of addition gives another sum. */
static float addend(size_t index)
{
    return (index % 2 ? -1.0F : 1.1F) * (float)(1U << index * 7 % 23) / (float)(index + 3);
}

static float serial_sum(size_t count)
{
    float sum = addend(0);
    for (size_t i = 1; i < count; i++) {
        sum += addend(i);
    }
    return sum;
}

static void reduce_addends(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_reduce(batch, Sum, add_floats, {addend(batch->first + i)}) == CVY_OK);
    }
}

WORLD_TEST(a_float_sum_is_the_serial_one_and_zero_when_there_is_no_part)
{
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number), CVY_REDUCE(Sum)), .each = reduce_addends, .grain = 50,
           .context = (void *)CVY_TYPE(Sum));
    for (uint64_t seed = 0; seed < 4; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
        assert_true(cvy_get_resource(world, Sum)->value == serial_sum(MANY));
    }
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Number))));
    assert_steps(world);
    assert_true(cvy_get_resource(world, Sum)->value == 0);
}

static void keep_least(void *total, const void *part, void *context)
{
    (void)context;
    Mass *least = total;
    *least = ((const Mass *)part)->value < least->value ? *(const Mass *)part : *least;
}

static void reduce_and_collect_indexes(cvy_batch *batch)
{
    for (size_t i = batch->first; i < batch->first + batch->count; i++) {
        cvy_reduce(batch, Mass, keep_least, {1000 - (int)i});
        cvy_collect(batch, Heat, {(int)i});
    }
}

static void use_results_at_once(cvy_batch *batch)
{
    CHECK(cvy_collected(batch, Heat)->count == 0);
    for (size_t round = 1; round <= 2; round++) {
        cvy_parallel_for(batch, &(cvy_parallel_for_desc){
                                    .each = reduce_and_collect_indexes, .count = 500 / round, .grain = 9});
        CHECK(cvy_read_resource(batch, Mass)->value == 501);
        CHECK(cvy_collected(batch, Heat)->count == 250 + 250 * round);
    }
}

WORLD_TEST(a_run_system_reads_its_results_when_a_parallel_for_returns)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_REDUCE(Mass), CVY_COLLECT(Heat)), .run = use_results_at_once);
    assert_steps(world);
    assert_steps(world);
    assert_int_equal(cvy_world_collected(world, Heat)->count, 750);
}

static void collect_multiples(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        if (number[i].value % (int)(batch->frame + 2) == 0) {
            CHECK(cvy_collect(batch, Heat, {number[i].value}) == CVY_OK);
        }
    }
}

WORLD_TEST(a_list_holds_one_frames_items_in_row_order)
{
    assert_int_equal(cvy_world_collected(world, Heat)->count, 0);
    SPAWN_NUMBERED(world, 6000);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_COLLECT(Heat)), .each = collect_multiples,
           .grain = 40);
    for (size_t step = 2; step <= 5; step++) {
        assert_ok(cvy_world_set_chaos(world, step - 2));
        assert_steps(world);
        const cvy_list *list = cvy_world_collected(world, Heat);
        assert_int_equal(list->count, 6000 / step);
        assert_int_equal(list->key_count, 0);
        for (size_t i = 0; i < list->count; i++) {
            assert_int_equal(((const Heat *)list->items)[i].value, i * step);
        }
    }
    assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Number))));
    assert_steps(world);
    assert_int_equal(cvy_world_collected(world, Heat)->count, 0);
}

enum {
    KEYS = 50
};

static void collect_by_remainder(cvy_batch *batch)
{
    const uint64_t stride = *(const uint64_t *)batch->context;
    for (size_t i = batch->first; i < batch->first + batch->count; i++) {
        CHECK(cvy_collect_by_key(batch, Heat, (KEYS - 1 - i % KEYS) * stride, {(int)i}) == CVY_OK);
    }
}

WORLD_TEST(items_are_grouped_by_dense_or_sparse_keys_in_row_order)
{
    uint64_t stride;
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number), CVY_COLLECT_BY_KEY(Heat)),
           .each = collect_by_remainder, .context = &stride, .grain = 70);
    const uint64_t strides[] = {2, UINT64_MAX / KEYS};
    for (size_t s = 0; s < COUNT_OF(strides); s++) {
        stride = strides[s];
        assert_steps(world);
        const cvy_list *list = cvy_world_collected(world, Heat);
        assert_int_equal(list->key_count, KEYS);
        for (size_t k = 0; k < KEYS; k++) {
            const cvy_range found = cvy_list_find(list, k * stride, k * stride);
            const cvy_range gap = cvy_list_find(list, k * stride + 1, k * stride + 1);
            assert_int_equal(list->keys[k], k * stride);
            assert_true(found.begin == list->starts[k] && found.end == list->starts[k + 1] &&
                        gap.begin == gap.end);
            assert_int_equal(found.end - found.begin, MANY / KEYS);
            for (size_t i = found.begin; i < found.end; i++) {
                assert_int_equal(((const Heat *)list->items)[i].value,
                                 (i - found.begin) * KEYS + KEYS - 1 - k);
            }
        }
        assert_int_equal(cvy_list_find(list, 0, UINT64_MAX).end, MANY);
    }
}

static void fill_scratch(cvy_batch *batch)
{
    typedef struct {
        _Alignas(256) size_t value;
    } wide;
    char *odd = cvy_scratch(batch, char, 3);
    wide *aligned = cvy_scratch(batch, wide, 1);
    const size_t count = batch->first % 5 ? 10 : 40000;
    size_t *large = cvy_scratch(batch, size_t, count);
    if (!CHECK(odd && aligned && large && (uintptr_t)aligned % 256 == 0)) {
        return;
    }
    memcpy(odd, "ab", 3);
    aligned->value = batch->first;
    for (size_t i = 0; i < count; i++) {
        large[i] = batch->first + i;
    }
    if (batch->entities) {
        cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = fill_scratch, .count = 4, .grain = 1});
    }
    CHECK(strcmp(odd, "ab") == 0 && aligned->value == batch->first && large[0] == batch->first);
    CHECK(large[count - 1] == batch->first + count - 1);
}

WORLD_TEST(scratch_is_private_aligned_and_given_back_after_each_callback)
{
    SPAWN_NUMBERED(world, 100);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = fill_scratch, .grain = 1);
    const size_t before = test->memory.live_bytes;
    assert_steps(world);
    assert_steps(world);
    assert_in_range(test->memory.live_bytes - before, 0, (size_t)test->workers << 22);
}

SINGLE_TEST(a_random_stream_depends_on_its_seed_frame_and_entity_alone)
{
    uint64_t firsts[4 * 4 * 4];
    for (uint64_t i = 0; i < COUNT_OF(firsts); i++) {
        cvy_random one = cvy_random_stream(i % 4, i / 4 % 4, i / 16),
                   two = cvy_random_stream(i % 4, i / 4 % 4, i / 16);
        firsts[i] = cvy_random_next(&one);
        assert_int_equal(cvy_random_next(&two), firsts[i]);
        const uint64_t second = cvy_random_next(&one);
        for (size_t j = 0; j < i; j++) {
            assert_true(firsts[j] != firsts[i] && firsts[j] != second);
        }
    }
}

SINGLE_TEST(the_first_floats_of_neighbouring_entities_are_uniform)
{
    size_t buckets[10] = {0};
    for (cvy_entity e = 0; e < 100000; e++) {
        cvy_random stream = cvy_random_stream(0, 0, e);
        const float value = cvy_random_float(&stream);
        assert_true(value >= 0 && value < 1);
        buckets[(size_t)((double)value * 10)]++;
    }
    for (size_t i = 0; i < COUNT_OF(buckets); i++) {
        assert_in_range(buckets[i], 9500, 10500);
    }
}
