/* Collections against a reference sort, for keys of many revisions, however the work is cut up. */
#include "features/lists.h"

#include "support/allocator.h"
#include "support/check.h"

#include <stdlib.h>
#include <string.h>

typedef enum key_revision {
    ALL_EQUAL,
    FEW,
    GRID,
    THIN_GRID,
    AT_THE_TOP,
    ACROSS_A_POWER_OF_TWO,
    DESCENDING,
    PACKED,
    SIGNED,
    ONE_OUTLIER,
    EVERY_MAGNITUDE,
    RANDOM,
    KEY_SHAPES
} key_revision;

static uint64_t make_key(key_revision revision, size_t index, size_t count)
{
    uint64_t random = cvy_mix(index + 977 * count);
    const uint64_t keys[KEY_SHAPES] = {
        [ALL_EQUAL] = 42,
        [FEW] = random % 3,
        [GRID] = 1000 + random % (count / 2 + 1),
        [THIN_GRID] = random % (7 * count),
        [AT_THE_TOP] = UINT64_MAX - random % count,
        [ACROSS_A_POWER_OF_TWO] = (UINT64_C(1) << 40) - 3 * count + random % (6 * count),
        [DESCENDING] = 9 * (count - index),
        [PACKED] = random & UINT64_C(0x0000001f0000003f),
        [SIGNED] = random % 101 - 50,
        [ONE_OUTLIER] = index == count / 3 ? UINT64_MAX : random % count,
        [EVERY_MAGNITUDE] = random >> (cvy_mix(random) % 64),
        [RANDOM] = random,
    };
    return keys[revision];
}

typedef struct reference {
    uint64_t key;
    size_t index;
} reference;

typedef struct trial {
    cvy_executor executor;
    counting_allocator memory;
    cvy_list_record record;
    bool keyed;
    size_t item_size, item_alignment, count;
    char *block, *keys, *items; /* the last two start at odd addresses */
    reference *expected;
} trial;

static const char *item_at(const trial *self, size_t index)
{
    return self->items + index * self->item_size;
}

static void make_records(trial *self, key_revision revision, size_t count)
{
    free(self->block);
    free(self->expected);
    self->count = count;
    self->block = malloc(count * (sizeof(uint64_t) + self->item_size) + 1);
    self->expected = calloc(count, sizeof *self->expected);
    self->keys = self->block + 1;
    char *to = self->items = self->keys + count * sizeof(uint64_t);
    for (size_t i = 0; i < count; i++) {
        self->expected[i] = (reference){self->keyed ? make_key(revision, i, count) : 0, i};
        memcpy(self->keys + i * sizeof(uint64_t), &self->expected[i].key, sizeof(uint64_t));
        for (size_t byte = 0; byte < self->item_size; byte++) {
            *to++ = (char)((i >> (byte % 3 * 8)) + byte);
        }
    }
}

/* Appends the items [begin, end), in slices of uneven lengths, empty ones among them. */
static cvy_result append(trial *self, size_t begin, size_t end)
{
    cvy_slice slices[40];
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        size_t count = i + 1 == COUNT_OF(slices) ? end - begin
                       : i % 4                   ? (size_t)(cvy_mix(i) % ((end - begin) / 8 + 1))
                                                 : 0;
        slices[i] = (cvy_slice){item_at(self, begin),
                                self->keyed ? self->keys + begin * sizeof(uint64_t) : NULL, count};
        begin += count;
    }
    return cvy_list_append(&self->record, &self->memory.allocator, &self->executor,
                           &(cvy_list_input){.slices = slices,
                                             .slice_count = COUNT_OF(slices),
                                             .item_size = self->item_size,
                                             .item_alignment = self->item_alignment,
                                             .keyed = self->keyed});
}

static int compare_references(const void *left, const void *right)
{
    const reference *a = left;
    const reference *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->index > b->index) - (a->index < b->index);
}

static void assert_finds(const trial *self, const cvy_list *list, uint64_t first, uint64_t last)
{
    size_t below = 0;
    size_t within = 0;
    for (size_t i = 0; i < list->count; i++) {
        below += self->expected[i].key < first;
        within += self->expected[i].key >= first && self->expected[i].key <= last;
    }
    cvy_range range = cvy_list_find(list, first, last);
    assert_int_equal(range.end - range.begin, within);
    assert_true(range.end <= list->count && (!within || range.begin == below));
}

/* Asserts that the list holds the first `count` items. */
static void assert_holds(trial *self, size_t count)
{
    const cvy_list list = self->record.list;
    const reference *expected = self->expected;
    qsort(self->expected, count, sizeof *expected, compare_references);
    assert_int_equal(list.count, count);
    assert_int_equal((uintptr_t)list.items % self->item_alignment, 0);
    size_t keys = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(!memcmp((const char *)list.items + i * self->item_size, item_at(self, expected[i].index),
                            self->item_size));
        if (self->keyed && (!i || expected[i].key != expected[i - 1].key)) {
            cvy_range range = cvy_list_find(&list, expected[i].key, expected[i].key);
            assert_true(keys < list.key_count && list.keys[keys] == expected[i].key &&
                        list.starts[keys] == i);
            assert_true(range.begin == i && range.end == list.starts[keys + 1]);
            keys++;
        }
    }
    assert_int_equal(list.key_count, keys);
    if (keys) {
        assert_int_equal(list.starts[keys], count);
        assert_finds(self, &list, 0, UINT64_MAX);
        assert_finds(self, &list, 0, expected[0].key - 1);
        assert_finds(self, &list, expected[count - 1].key + 1, UINT64_MAX);
        for (uint64_t i = 0; i < 9; i++) {
            assert_finds(self, &list, expected[cvy_mix(i) % count].key + i % 3 - 1,
                         expected[cvy_mix(i + 9) % count].key + i / 3 - 1);
        }
    }
}

static void assert_collects(trial *self, key_revision revision, size_t count)
{
    make_records(self, revision, count);
    cvy_list_clear(&self->record);
    assert_ok(append(self, 0, count));
    assert_holds(self, count);
}

static int open_trial(void **state)
{
    trial *self = *state = calloc(1, sizeof *self);
    self->executor.pool = cvy_pool_create(&(cvy_pool_desc){.workers = 2});
    self->keyed = true;
    self->item_size = 12;
    self->item_alignment = 4;
    counting_allocator_init(&self->memory);
    return 0;
}

static int close_trial(void **state)
{
    trial *self = *state;
    cvy_list_release(&self->record, &self->memory.allocator);
    bool clean = !self->memory.live_blocks && !take_failed_checks();
    cvy_pool_destroy(self->executor.pool);
    free(self->block);
    free(self->expected);
    free(self);
    return clean ? 0 : -1;
}

static void keys_sort_stably_at_any_worker_count(void **state)
{
    trial *self = *state;
    for (int workers = 1; workers <= 8; workers *= workers + 1) {
        assert_ok(cvy_pool_set_workers(self->executor.pool, workers));
        for (key_revision revision = 0; revision < KEY_SHAPES; revision++) {
            assert_collects(self, revision, 25000);
        }
    }
}

static void keys_sort_stably_however_they_are_cut_up(void **state)
{
    trial *self = *state;
    const size_t counts[] = {1, 2, 3, 7, 48, 49, 300, 2500};
    for (size_t round = 0; round < 4; round++) {
        self->executor.chaotic = round;
        for (size_t i = 0; i < COUNT_OF(counts) * KEY_SHAPES; i++) {
            assert_collects(self, (key_revision)(i % KEY_SHAPES), counts[i / KEY_SHAPES]);
        }
    }
}

static void keys_may_drift_or_jump_from_one_frame_to_the_next(void **state)
{
    trial *self = *state;
    const size_t counts[] = {1000, 1000, 1010, 1060, 1200, 400, 30, 1000};
    for (size_t i = 0; i < COUNT_OF(counts) * KEY_SHAPES; i++) {
        self->executor.chaotic = i % 3;
        assert_collects(self, (key_revision)(i / COUNT_OF(counts)), counts[i % COUNT_OF(counts)]);
    }
}

static void items_of_any_size_and_alignment_arrive_whole(void **state)
{
    trial *self = *state;
    const size_t sizes[] = {0, 1, 3, 4, 6, 8, 15, 16, 20, 32, 33, 256};
    self->executor.chaotic = true;
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        cvy_list_release(&self->record, &self->memory.allocator);
        self->keyed = i % 2;
        self->item_size = sizes[i / 2];
        self->item_alignment = self->item_size == 256 ? 256 : 1;
        assert_collects(self, GRID, 200);
        assert_collects(self, RANDOM, 200);
    }
}

static void later_appends_come_behind_earlier_ones(void **state)
{
    trial *self = *state;
    const size_t ends[] = {0, 1, 30, 30, 31, 900, 1000};
    self->executor.chaotic = true;
    for (key_revision revision = 0; revision <= KEY_SHAPES; revision++) {
        self->keyed = revision < KEY_SHAPES;
        make_records(self, revision, 1000);
        cvy_list_clear(&self->record);
        for (size_t i = 1; i < COUNT_OF(ends); i++) {
            assert_ok(append(self, ends[i - 1], ends[i]));
            assert_holds(self, ends[i]);
        }
    }
}

static void a_steady_frame_allocates_nothing(void **state)
{
    trial *self = *state;
    assert_collects(self, GRID, 10000);
    assert_collects(self, RANDOM, 10000);
    size_t calls = self->memory.calls;
    assert_collects(self, GRID, 9900);
    assert_collects(self, RANDOM, 9900);
    assert_int_equal(self->memory.calls, calls);
}

static void a_failed_allocation_leaves_the_list_as_it_was(void **state)
{
    trial *self = *state;
    for (key_revision revision = 0; revision <= KEY_SHAPES; revision++) {
        self->keyed = revision < KEY_SHAPES;
        size_t nth = 0;
        for (cvy_result result = CVY_ERROR_MEMORY; result;) {
            cvy_list_release(&self->record, &self->memory.allocator);
            make_records(self, revision, 500);
            assert_ok(append(self, 0, 20));
            counting_allocator_fail_nth(&self->memory, ++nth);
            result = append(self, 20, 500);
            counting_allocator_fail_nth(&self->memory, 0);
            if (result) {
                assert_int_equal(result, CVY_ERROR_MEMORY);
                assert_holds(self, 20);
                assert_ok(append(self, 20, 500));
            }
            assert_holds(self, 500);
        }
        assert_true(nth > 1);
    }
}

static void too_many_items_are_refused_before_any_is_read(void **state)
{
    trial *self = *state;
    assert_collects(self, GRID, 10);
    const cvy_slice slice = {.count = UINT32_MAX - 9};
    const cvy_list_input input = {
        .slices = &slice, .slice_count = 1, .item_size = 12, .item_alignment = 4, .keyed = true};
    assert_int_equal(cvy_list_append(&self->record, &self->memory.allocator, &self->executor, &input),
                     CVY_ERROR_LIMIT);
    assert_holds(self, 10);
}

static void a_list_without_keys_finds_nothing(void **state)
{
    trial *self = *state;
    assert_int_equal(cvy_list_find(NULL, 0, UINT64_MAX).end, 0);
    assert_collects(self, GRID, 10);
    cvy_list_clear(&self->record);
    assert_int_equal(cvy_list_find(&self->record.list, 0, UINT64_MAX).end, 0);
    self->keyed = false;
    assert_collects(self, GRID, 10);
    assert_int_equal(cvy_list_find(&self->record.list, 0, UINT64_MAX).end, 0);
}

#define TRIAL(name) cmocka_unit_test_setup_teardown(name, open_trial, close_trial)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(keys_sort_stably_at_any_worker_count),
        TRIAL(keys_sort_stably_however_they_are_cut_up),
        TRIAL(keys_may_drift_or_jump_from_one_frame_to_the_next),
        TRIAL(items_of_any_size_and_alignment_arrive_whole),
        TRIAL(later_appends_come_behind_earlier_ones),
        TRIAL(a_steady_frame_allocates_nothing),
        TRIAL(a_failed_allocation_leaves_the_list_as_it_was),
        TRIAL(too_many_items_are_refused_before_any_is_read),
        TRIAL(a_list_without_keys_finds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
