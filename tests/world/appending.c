/* Lists and totals that several systems add to. */
#include "support/scene.h"

#include <covey/inspect.h>

typedef struct {
    int value;
} Hit, Least;
CVY_COMPONENT(Hit);
CVY_COMPONENT(Least);

#define SHARING CVY_COLLECT(Hit, CVY_APPEND), CVY_REDUCE(Least, CVY_APPEND)

static void keep_least(void *total, const void *part, void *context)
{
    (void)context;
    Least *least = total;
    *least = ((const Least *)part)->value < least->value ? *(const Least *)part : *least;
}

/* The context is a digit, as a string. */
static void give_digit(cvy_batch *batch)
{
    const int digit = *(const char *)batch->context - '0';
    cvy_collect(batch, Hit, {digit});
    cvy_reduce(batch, Least, keep_least, {digit});
}

#define GIVER(world, digit, ...)                                                                             \
    SYSTEM(world, .run = give_digit, .context = digit, .terms = CVY_TERMS(SHARING), __VA_ARGS__)

static void assert_given(cvy_world *world, const char *digits, int least)
{
    char found[32] = "";
    const cvy_list *list = cvy_world_collected(world, Hit);
    for (size_t i = 0; i < list->count && i + 1 < sizeof found; i++) {
        found[i] = (char)('0' + ((const Hit *)list->items)[i].value);
    }
    assert_string_equal(found, digits);
    assert_int_equal(cvy_get_resource(world, Least)->value, least);
}

static void assert_step_gives(cvy_world *world, float dt, const char *digits, int least)
{
    assert_ok(cvy_world_step(world, dt));
    assert_given(world, digits, least);
}

WORLD_TEST(systems_add_in_schedule_order_and_start_afresh_each_frame)
{
    GIVER(world, "7", .group = CVY_PRESENTATION);
    GIVER(world, "3", .name = "three");
    assert_step_gives(world, 1, "37", 3);
    assert_step_gives(world, 1, "37", 3);
    const cvy_system early = GIVER(world, "5", .before = CVY_NAMES("three"));
    SYSTEM(world, .exclusive = give_digit, .context = "2", .terms = CVY_TERMS(SHARING));
    assert_step_gives(world, 1, "5327", 2);
    assert_ok(cvy_system_destroy(world, early));
    assert_step_gives(world, 1, "327", 2);
}

WORLD_TEST(a_skipped_system_leaves_nothing_of_the_last_frame)
{
    const cvy_entity red = SPAWN(world, CVY_VALUE(Number, {0}));
    const cvy_group group = GROUP(world, .name = "first");
    GIVER(world, "1", .group = group, .needs = CVY_QUERIES(QUERY(world, CVY_WITH(Number))));
    const cvy_system second = GIVER(world, "4", .name = "second");
    assert_step_gives(world, 1, "14", 1);
    assert_ok(cvy_system_enable(world, group, false));
    assert_step_gives(world, 1, "4", 4);
    assert_ok(cvy_system_enable(world, group, true));
    assert_ok(cvy_destroy(world, red));
    assert_step_gives(world, 1, "4", 4);
    assert_ok(cvy_system_enable(world, second, false));
    assert_step_gives(world, 1, "", 0);
}

WORLD_TEST(a_fused_system_that_is_skipped_or_matches_nothing_still_empties)
{
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Number, {0}));
    SYSTEM(world, .each = increment_numbers, .terms = CVY_TERMS(CVY_WRITE(Number)));
    const cvy_system giver =
        SYSTEM(world, .each = give_digit, .context = "6", .terms = CVY_TERMS(CVY_READ(Number), SHARING));
    for (int frame = 0; frame < 5; frame++) {
        assert_ok(cvy_system_enable(world, giver, frame % 2 == 0));
        assert_step_gives(world, 1, frame % 2 ? "" : "6", frame % 2 ? 0 : 6);
    }
    assert_ok(cvy_destroy(world, entity));
    assert_step_gives(world, 1, "", 0);
}

WORLD_TEST(the_tick_is_that_of_the_innermost_fixed_group_that_holds_them_all)
{
    const cvy_group outer = GROUP(world, .fixed_dt = 2);
    const cvy_group inner = GROUP(world, .fixed_dt = 1, .group = GROUP(world, .group = outer));
    GIVER(world, "3", .group = inner);
    GIVER(world, "4", .group = inner);
    assert_step_gives(world, 4, "34", 3);
    assert_step_gives(world, 0, "34", 3);

    GIVER(world, "5", .group = outer);
    assert_step_gives(world, 4, "34345", 3);

    GIVER(world, "6", .name = "each frame");
    assert_step_gives(world, 4, "34345343456", 3);
    assert_step_gives(world, 0, "6", 6);
    assert_ok(cvy_system_enable(world, outer, false));
    assert_step_gives(world, 4, "6", 6);
    assert_ok(cvy_system_enable(world, outer, true));

    GIVER(world, "7", .group = CVY_INITIALIZATION);
    assert_step_gives(world, 2, "7343456", 3);
    assert_step_gives(world, 0, "76", 6);
}

static void give_rows(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const int value = number[i].value + (batch->context ? MANY : 0);
        cvy_collect_by_key(batch, Hit, cvy_signed_key(value % 10 - 5), {value});
    }
}

static void give_rows_twice(cvy_batch *batch)
{
    for (int i = 0; i < 2; i++) {
        cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = give_rows, .query = batch->queries[0]});
        CHECK(cvy_collected(batch, Hit)->count == (size_t)(i + 2) * MANY);
    }
}

WORLD_TEST(a_keyed_list_is_sorted_by_key_and_then_by_system_and_row)
{
    SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_world_set_chaos(world, 7));
    SYSTEM(world, .each = give_rows, .grain = 100,
           .terms = CVY_TERMS(CVY_READ(Number), CVY_COLLECT_BY_KEY(Hit, CVY_APPEND)));
    SYSTEM(world, .run = give_rows_twice, .context = world,
           .queries = CVY_QUERIES(QUERY(world, CVY_READ(Number))),
           .terms = CVY_TERMS(CVY_COLLECT_BY_KEY(Hit, CVY_APPEND)));
    for (int frame = 0; frame < 2; frame++) {
        assert_steps(world);
        const cvy_list *list = cvy_world_collected(world, Hit);
        assert_int_equal(list->count, 3 * MANY);
        const Hit *hit = list->items;
        for (int key = 0; key < 10; key++) {
            for (int pass = 0; pass < 3; pass++) {
                for (int value = key; value < MANY; value += 10) {
                    assert_int_equal(hit++->value, value + (pass ? MANY : 0));
                }
            }
        }
    }
}

/* The context is a digit, as a string, which is also the key. */
static void give_keyed_digit(cvy_batch *batch)
{
    const int digit = *(const char *)batch->context - '0';
    cvy_collect_by_key(batch, Hit, (uint64_t)digit, {digit});
}

static int digits_of(const cvy_list *list)
{
    int digits = 0;
    for (size_t i = 0; i < list->count; i++) {
        digits = 10 * digits + ((const Hit *)list->items)[i].value;
    }
    return digits;
}

static void note_digits(cvy_batch *batch)
{
    *(int *)batch->context = digits_of(cvy_collected(batch, Hit));
}

#define KEYED_TERMS CVY_TERMS(CVY_READ(Number), CVY_COLLECT_BY_KEY(Hit, CVY_APPEND))
#define KEYED_GIVER(world, digit, ...)                                                                       \
    SYSTEM(world, .each = give_keyed_digit, .context = digit, .terms = KEYED_TERMS, __VA_ARGS__)

WORLD_TEST(whoever_looks_at_a_keyed_list_between_its_systems_finds_it_whole_and_sorted)
{
    SPAWN_NUMBERED(world, 1);
    int reader = 0, appender = 0, grouped = 0;
    KEYED_GIVER(world, "8", .name = "first");
    KEYED_GIVER(world, "4", .name = "second");
    SYSTEM(world, .run = note_digits, .context = &reader, .terms = CVY_TERMS(CVY_READ_COLLECTED(Hit)));
    KEYED_GIVER(world, "6", .name = "third");
    SYSTEM(world, .each = note_digits, .context = &appender, .terms = KEYED_TERMS);
    KEYED_GIVER(world, "2", .name = "fourth");
    const cvy_group group = GROUP(world, .name = "between");
    SYSTEM(world, .run = note_digits, .context = &grouped, .group = group,
           .terms = CVY_TERMS(CVY_READ_COLLECTED(Hit)));
    KEYED_GIVER(world, "5", .name = "fifth");
    const cvy_system last = KEYED_GIVER(world, "1", .name = "last");
    for (int frame = 0; frame < 4; frame++) {
        assert_ok(cvy_system_enable(world, last, frame % 2 == 0));
        assert_steps(world);
        assert_int_equal(reader, 48);
        assert_int_equal(appender, 468);
        assert_int_equal(grouped, 2468);
        assert_int_equal(digits_of(cvy_world_collected(world, Hit)), frame % 2 ? 24568 : 124568);
    }
}

static void check_earlier_rows(cvy_batch *batch)
{
    const cvy_list *list = cvy_collected(batch, Hit);
    CHECK(list->count == 2 * (size_t)MANY && list->key_count == 10);
    cvy_collect_by_key(batch, Hit, 0, {0});
}

/* The first batch to ask sorts the list, while the others wait or have already collected. */
WORLD_TEST(every_batch_of_an_appending_system_sees_just_the_earlier_systems_items)
{
    SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_world_set_chaos(world, 11));
    SYSTEM(world, .each = give_rows, .terms = KEYED_TERMS);
    SYSTEM(world, .each = give_rows, .terms = KEYED_TERMS);
    SYSTEM(world, .each = check_earlier_rows, .grain = 100, .terms = KEYED_TERMS);
    for (int frame = 0; frame < 3; frame++) {
        assert_steps(world);
        assert_int_equal(cvy_world_collected(world, Hit)->key_count, 11);
    }
}

static void give_by_job(cvy_world *world, const char *digit)
{
    assert_ok(
        cvy_entity_job_run(world, &(cvy_entity_job_desc){.each = give_digit,
                                                         .context = (void *)(uintptr_t)digit,
                                                         .terms = CVY_TERMS(CVY_READ(Number), SHARING)}));
}

WORLD_TEST(an_entity_job_only_adds_and_a_term_without_the_flag_replaces)
{
    SPAWN_NUMBERED(world, 1);
    give_by_job(world, "8");
    give_by_job(world, "9");
    assert_given(world, "89", 8);
    GIVER(world, "4", .name = "adds");
    assert_step_gives(world, 1, "4", 4);
    give_by_job(world, "9");
    assert_given(world, "49", 4);
    SYSTEM(world, .run = give_digit, .context = "6", .terms = CVY_TERMS(CVY_COLLECT(Hit), CVY_REDUCE(Least)));
    GIVER(world, "7", .name = "adds more");
    assert_step_gives(world, 1, "67", 6);
}

static void write_least(cvy_batch *batch)
{
    cvy_write_resource(batch, Least)->value = 2;
}

WORLD_TEST(a_value_written_into_an_empty_total_counts_as_a_part)
{
    SYSTEM(world, .run = do_nothing, .terms = CVY_TERMS(SHARING));
    SYSTEM(world, .run = write_least, .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Least)));
    GIVER(world, "4", .name = "adds");
    assert_step_gives(world, 1, "4", 2);
}

static cvy_system add_givers_in_two_roots(cvy_world *world)
{
    GIVER(world, "5", .name = "late");
    return GIVER(world, "0", .name = "early", .group = CVY_INITIALIZATION);
}

/* A total of zero that has had a part differs from one that has had none, though their bytes are the same. */
WORLD_TEST(snapshots_and_saves_resume_in_the_middle_of_a_tick)
{
    const cvy_system early = add_givers_in_two_roots(world);
    for (int given = 0; given < 2; given++) {
        assert_ok(cvy_system_enable(world, early, given));
        assert_ok(cvy_group_step(world, CVY_INITIALIZATION, 1));
        cvy_snapshot *snapshot = cvy_snapshot_create(world);
        assert_ok(cvy_snapshot_take(world, snapshot));
        char bytes[4096];
        const size_t size = cvy_world_save_memory(world, bytes, sizeof bytes);
        assert_in_range(size, 1, sizeof bytes);
        fixture *other = fixture_open(2);
        add_givers_in_two_roots(other->world);
        assert_ok(cvy_world_load_memory(other->world, bytes, size, NULL));

        assert_ok(cvy_system_enable(world, early, !given));
        assert_ok(cvy_group_step(world, CVY_INITIALIZATION, 1));
        assert_ok(cvy_snapshot_restore(world, snapshot));
        cvy_world *const worlds[] = {world, other->world};
        for (size_t i = 0; i < 2; i++) {
            assert_ok(cvy_group_step(worlds[i], CVY_SIMULATION, 1));
            assert_given(worlds[i], given ? "05" : "5", given ? 0 : 5);
        }
        assert_int_equal(cvy_world_hash(world), cvy_world_hash(other->world));
        assert_ok(cvy_snapshot_destroy(world, snapshot));
        fixture_close(other);
    }
}

static void give_keyed(cvy_batch *batch)
{
    cvy_collect_by_key(batch, Hit, 1, {1});
}

static void give_in_place(cvy_batch *batch)
{
    uint32_t place = 0;
    CHECK(!cvy_collect_in_place(batch, Hit, (const uint64_t[]){1}, 1, &place));
}

WORLD_TEST(keyed_and_unkeyed_items_do_not_mix)
{
    GIVER(world, "3", .name = "plain");
    const cvy_terms *keyed = CVY_TERMS(CVY_COLLECT_BY_KEY(Hit, CVY_APPEND));
    cvy_system system = SYSTEM(world, .name = "sorter", .run = give_keyed, .terms = keyed);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ARGUMENT, "sorter", "Hit", "by key");
    assert_given(world, "3", 3);
    assert_ok(cvy_system_destroy(world, system));

    system = SYSTEM(world, .run = give_keyed, .terms = keyed, .first = true);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ARGUMENT, "plain", "Hit", "without keys");
    assert_given(world, "1", 3);
    assert_ok(cvy_system_destroy(world, system));

    SYSTEM(world, .name = "placer", .run = give_in_place, .terms = keyed);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ARGUMENT, "placer", "Hit", "in place");
    assert_given(world, "3", 3);
}

SINGLE_TEST(the_flag_is_refused_where_it_means_nothing)
{
    cvy_system_desc desc = {.each = do_nothing, .terms = CVY_TERMS(CVY_READ(Hit, CVY_APPEND))};
    assert_refused(test, cvy_system_create(world, &desc), CVY_ERROR_ARGUMENT, "Hit", "CVY_APPEND");
    desc.terms = CVY_TERMS(CVY_COLLECT(Hit, CVY_APPEND | CVY_OPTIONAL));
    assert_refused(test, cvy_system_create(world, &desc), CVY_ERROR_ARGUMENT, "Hit", "flags");
    desc.terms = CVY_TERMS(CVY_COLLECT(Hit), CVY_COLLECT(Hit, CVY_APPEND));
    assert_refused(test, cvy_system_create(world, &desc), CVY_ERROR_ARGUMENT, "Hit", "with and without");
}

static void count_appending_terms(const cvy_system_info *system, void *context)
{
    for (size_t i = 0; i < system->terms.count; i++) {
        *(int *)context += system->terms.items[i].flags == CVY_APPEND;
    }
}

static bool keep_text(const char *bytes, size_t size, void *context)
{
    char *text = context;
    (void)snprintf(text + strlen(text), 4096 - strlen(text), "%.*s", (int)size, bytes);
    return true;
}

SINGLE_TEST(listings_and_views_show_the_flag)
{
    SYSTEM(world, .run = do_nothing, .terms = CVY_TERMS(SHARING, CVY_READ_COLLECTED(Hit), CVY_REDUCE(Hit)));
    int count = 0;
    assert_ok(cvy_inspect_systems(world, count_appending_terms, &count));
    assert_int_equal(count, 2);
    char text[4096] = "";
    assert_ok(cvy_view_schedule(world, &(cvy_output){.write = keep_text, .context = text}));
    assert_true(strstr(text, "collect Hit (append)") && strstr(text, "reduce Least (append)"));
}
