/* cvy_collect_in_place gives the list that collecting the same items by key would. */
#include "support/scene.h"

typedef struct grouping {
    size_t count;
    uint64_t spread; /* between neighbouring keys */
    uint64_t *keys;
    uint32_t *places;
    Number *items;
} grouping;

static uint64_t key_of(const grouping *self, size_t index)
{
    return (7 + index * 7919 % (self->count / 3 + 1)) * self->spread;
}

static void collect_copies(cvy_batch *batch)
{
    const grouping *self = batch->context;
    for (size_t i = 0; i < self->count; i++) {
        cvy_collect_by_key(batch, Mass, key_of(self, i), {(int)i});
    }
}

static void write_items(cvy_batch *batch)
{
    const grouping *self = batch->context;
    for (size_t i = batch->first; i < batch->first + batch->count; i++) {
        self->items[self->places[i]].value = (int)i;
    }
}

static void collect_in_place(cvy_batch *batch)
{
    grouping *self = batch->context;
    self->keys = cvy_scratch(batch, uint64_t, self->count);
    self->places = cvy_scratch(batch, uint32_t, self->count);
    for (size_t i = 0; i < self->count; i++) {
        self->keys[i] = key_of(self, i);
    }
    self->items = cvy_collect_in_place(batch, Number, self->keys, self->count, self->places);
    if (CHECK(!self->items == !self->count)) {
        cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = write_items, .count = self->count});
    }
}

WORLD_TEST(dense_and_sparse_keys_give_the_list_that_copying_gives)
{
    grouping self = {0};
    SYSTEM(world, .terms = CVY_TERMS(CVY_COLLECT_BY_KEY(Mass)), .run = collect_copies, .context = &self);
    SYSTEM(world, .terms = CVY_TERMS(CVY_COLLECT_BY_KEY(Number)), .run = collect_in_place, .context = &self);
    const size_t counts[] = {1, 30, 20000, 20000, 0, 500};
    for (size_t i = 0; i < 4 * COUNT_OF(counts); i++) {
        self = (grouping){.count = counts[i % COUNT_OF(counts)],
                          .spread = i / COUNT_OF(counts) % 2 ? 1000003 : 1};
        assert_ok(cvy_world_set_chaos(world, i / (2 * COUNT_OF(counts))));
        assert_steps(world);
        const cvy_list *copied = cvy_world_collected(world, Mass);
        const cvy_list *placed = cvy_world_collected(world, Number);
        assert_int_equal(placed->count, self.count);
        assert_int_equal(placed->key_count, copied->key_count);
        for (size_t at = 0; at < self.count; at++) {
            assert_int_equal(((const Number *)placed->items)[at].value,
                             ((const Mass *)copied->items)[at].value);
        }
        for (size_t key = 0; key < copied->key_count; key++) {
            const cvy_range range = cvy_list_find(placed, copied->keys[key], copied->keys[key]);
            assert_true(range.begin == copied->starts[key] && range.end == copied->starts[key + 1]);
        }
    }
    assert_ok(cvy_world_validate(world));
}

static void place_two(cvy_batch *batch)
{
    uint32_t places[2];
    Number *items = cvy_collect_in_place(batch, Number, ((const uint64_t[]){9, 3}), 2, places);
    if (items) {
        /* Its return would publish what was collected by copy. */
        cvy_parallel_for(
            batch, &(cvy_parallel_for_desc){
                       .each = batch->context ? *(cvy_batch_fn *)batch->context : do_nothing, .count = 1});
        items[places[0]].value = 90;
        items[places[1]].value = 30;
    }
}

static void collect_one(cvy_batch *batch)
{
    cvy_collect_by_key(batch, Number, 5, {50});
}

static void collect_and_place(cvy_batch *batch)
{
    collect_one(batch);
    place_two(batch);
}

SINGLE_TEST(items_collected_beside_those_in_place_are_refused_and_move_none)
{
    cvy_batch_fn inner = collect_one;
    for (int before = 0; before < 2; before++) {
        const cvy_system system =
            SYSTEM(world, .name = "sorter", .terms = CVY_TERMS(CVY_COLLECT_BY_KEY(Number)),
                   .run = before ? collect_and_place : place_two, .context = before ? NULL : (void *)&inner);
        assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_BUSY, "sorter", "Number", "in place");
        const cvy_list *list = cvy_world_collected(world, Number);
        const Number expected[] = {{30}, {90}};
        assert_int_equal(list->count, COUNT_OF(expected));
        assert_memory_equal(list->items, expected, sizeof expected);
        assert_ok(cvy_system_destroy(world, system));
    }
}

static void place_in_a_parallel_for(cvy_batch *batch)
{
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = place_two, .count = 1});
}

static void place_without_keys(cvy_batch *batch)
{
    CHECK(!cvy_collect_in_place(batch, Number, NULL, 1, &(uint32_t){0}));
}

static void place_by_own_keys(cvy_batch *batch)
{
    place_two(batch);
    CHECK(!cvy_collect_in_place(batch, Number, cvy_collected(batch, Number)->keys + 1, 1, &(uint32_t){0}));
}

SINGLE_TEST(keys_from_the_list_itself_are_refused)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_COLLECT_BY_KEY(Number)), .run = place_by_own_keys);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ARGUMENT, "Number", "lie in the list");
    assert_int_equal(cvy_world_collected(world, Number)->count, 2);
}

SINGLE_TEST(only_a_run_callback_that_declared_it_and_has_keys_may_collect_in_place)
{
    SPAWN(world, CVY_ZERO(Red));
    const cvy_terms *keyed = CVY_TERMS(CVY_COLLECT_BY_KEY(Number));
    const struct {
        cvy_system_desc desc;
        cvy_result code;
    } cases[] = {
        {{.terms = CVY_TERMS(CVY_WITH(Red), CVY_COLLECT_BY_KEY(Number)), .each = place_two}, CVY_ERROR_BUSY},
        {{.terms = keyed, .run = place_in_a_parallel_for}, CVY_ERROR_BUSY},
        {{.terms = CVY_TERMS(CVY_COLLECT(Number)), .run = place_two}, CVY_ERROR_ACCESS},
        {{.terms = keyed, .run = place_without_keys}, CVY_ERROR_ARGUMENT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cvy_system_desc desc = cases[i].desc;
        desc.name = "sorter";
        const cvy_system system = cvy_system_create(world, &desc);
        assert_fails(test, cvy_world_step(world, 1), cases[i].code, "sorter", "Number");
        assert_int_equal(cvy_world_collected(world, Number)->count, 0);
        assert_ok(cvy_system_destroy(world, system));
    }
}
