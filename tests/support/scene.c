/* The shorthands of scene.h. */
#include "support/scene.h"

enum {
    MOST_NUMBERED = 1 << 17,
    MOST_TYPES = 8
};

uint64_t made(uint64_t handle)
{
    assert_int_not_equal(handle, 0);
    return handle;
}

const cvy_entity *spawn_numbered(cvy_world *world, size_t count, const cvy_type *const *types)
{
    static cvy_entity entities[MOST_NUMBERED];
    static Number numbers[MOST_NUMBERED];
    assert_in_range(count, 0, MOST_NUMBERED);
    for (size_t i = 0; i < count; i++) {
        numbers[i].value = (int)i;
    }
    cvy_value values[MOST_TYPES] = {CVY_ARRAY(Number, numbers)};
    size_t value_count = 1;
    for (; *types; types++) {
        assert_true(value_count < MOST_TYPES);
        values[value_count++].type = *types;
    }
    assert_ok(cvy_spawn_many_values(world, count, entities, values, value_count));
    return entities;
}

size_t count_matches(cvy_world *world, const cvy_terms *terms)
{
    const cvy_query query = made(cvy_query_create(world, terms));
    const size_t count = cvy_query_count(world, query);
    assert_ok(cvy_query_destroy(world, query));
    return count;
}

bool rows_are(cvy_world *world, cvy_query query, const cvy_entity *expected, size_t count)
{
    cvy_entity *found = calloc(count + 1, sizeof *found);
    assert_non_null(found);
    const bool same = cvy_query_entities(world, query, found, count + 1) == count &&
                      memcmp(found, expected, count * sizeof *found) == 0;
    free(found);
    return same;
}

void do_nothing(cvy_batch *batch)
{
    (void)batch;
}

void count_rows(cvy_batch *batch)
{
    atomic_fetch_add_explicit((atomic_size_t *)batch->context, batch->count, memory_order_relaxed);
}

void count_calls(cvy_batch *batch)
{
    atomic_fetch_add_explicit((atomic_size_t *)batch->context, 1, memory_order_relaxed);
}

void increment_numbers(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value++;
    }
}

size_t take(atomic_size_t *counter)
{
    return atomic_exchange(counter, 0);
}

void meet_another(cvy_batch *batch)
{
    rendezvous_meet(batch->context, 2);
}
