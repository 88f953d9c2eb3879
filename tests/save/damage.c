/* Damaged and hostile files, and failed allocations: a clear error, and a world that is as it was. */
#include "save/saved.h"
#include "save/seal.h"

#include <stdlib.h>
#include <string.h>

static cvy_result load(cvy_world *world, saved file)
{
    return cvy_world_load_memory(world, file.bytes, file.size, HARBOUR_TYPES);
}

/* The first section with this tag. */
static char *find_section(saved file, const char *tag)
{
    size_t at = sizeof(cvy_save_header);
    for (uint64_t length = 0; memcmp(file.bytes + at, tag, CVY_TAG_SIZE) != 0; at += 12 + (size_t)length) {
        memcpy(&length, file.bytes + at + CVY_TAG_SIZE, sizeof length);
        assert_true(at + 12 + length + 12 < file.size);
    }
    return file.bytes + at;
}

static saved saved_harbour(void)
{
    fixture *source = fixture_open(1);
    assert_true(sample_build_harbour(source->world));
    saved file = save(source->world);
    fixture_close(source);
    find_section(file, "QURY");
    find_section(file, "SPRS");
    find_section(file, "RCTN");
    return file;
}

/* A sealed copy with more bytes at `at`. */
static saved with_insertion(saved file, size_t at, const void *bytes, size_t size)
{
    saved longer = {malloc(file.size + size), file.size + size};
    memcpy(longer.bytes, file.bytes, at);
    memcpy(longer.bytes + at, bytes, size);
    memcpy(longer.bytes + at + size, file.bytes + at, file.size - at);
    seal(longer.bytes, longer.size);
    return longer;
}

SINGLE_TEST(every_truncation_and_every_flipped_bit_is_refused)
{
    saved file = saved_sample();
    assert_true(sample_build(world, 9, 2));
    saved before = save(world);
    for (size_t size = 0; size < file.size; size++) {
        saved part = saved_copy(file.bytes, size);
        assert_fails(test, load(world, part), CVY_ERROR_FORMAT, size ? "truncated" : "empty");
        free(part.bytes);
    }
    unsigned char *bytes = (unsigned char *)file.bytes;
    for (size_t bit = 0; bit < file.size * 8; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        assert_fails(test, load(world, file), CVY_ERROR_FORMAT,
                     bit / 8 < sizeof(cvy_save_header) ? "load" : "checksum");
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    assert_saves(world, before);
    free(before.bytes);
    free(file.bytes);
}

/* Flips a bit of each byte in turn, and frees the file. */
static void load_with_damage(fixture *test, saved file)
{
    cvy_world *world = test->world;
    saved before = save(world);
    size_t refused = 0;
    for (size_t at = sizeof(cvy_save_header); at < file.size - sizeof(uint64_t); at++) {
        saved damaged = saved_copy(file.bytes, file.size);
        ((unsigned char *)damaged.bytes)[at] ^= (unsigned char)(1U << at / 4 % 8);
        seal(damaged.bytes, damaged.size);
        cvy_result result = load(world, damaged);
        if (result) {
            refused++;
            assert_error(test, result, "cannot load");
            assert_saves(world, before);
        } else {
            if (test->errors.count) {
                assert_errors(test, CVY_WARNING, "type ");
            }
            assert_ok(cvy_world_validate(world));
            free(before.bytes);
            before = save(world);
        }
        free(damaged.bytes);
    }
    assert_in_range(refused, file.size / 4, file.size - 100);
    free(before.bytes);
    free(file.bytes);
}

SINGLE_TEST(damage_behind_a_good_checksum_gives_a_valid_world_or_changes_nothing)
{
    assert_true(sample_build(world, 9, 2));
    load_with_damage(test, saved_sample());
}

SINGLE_TEST(damage_to_sparse_sets_reactions_rules_and_filters_gives_a_valid_world_or_changes_nothing)
{
    assert_true(sample_build_harbour(world));
    load_with_damage(test, saved_harbour());
}

/* A world that has not met the types takes their rules and fields from the file. */
SINGLE_TEST(a_damaged_harbour_that_a_new_world_accepts_can_be_stepped_and_emptied)
{
    saved file = saved_harbour();
    for (size_t at = sizeof(cvy_save_header); at < file.size - sizeof(uint64_t); at++) {
        saved damaged = saved_copy(file.bytes, file.size);
        ((unsigned char *)damaged.bytes)[at] ^= (unsigned char)(1U << at / 4 % 3);
        seal(damaged.bytes, damaged.size);
        fixture *fresh = fixture_open(1);
        const cvy_result result = load(fresh->world, damaged);
        if (result) {
            assert_error(fresh, result, "cannot load");
        } else {
            if (fresh->errors.count) {
                assert_errors(fresh, CVY_WARNING, "type ");
            }
            assert_true(sample_step(fresh->world, 1));
            assert_ok(cvy_destroy_all(fresh->world, cvy_query_create(fresh->world, NULL)));
        }
        fixture_close(fresh);
        free(damaged.bytes);
    }
    free(file.bytes);
}

SINGLE_TEST(foreign_newer_and_overlong_files_say_so)
{
    saved file = saved_sample();
    assert_fails(test, cvy_world_load_memory(world, "\211PNG\r\n\032\n", 8, NULL), CVY_ERROR_FORMAT,
                 "not a saved");
    saved longer = with_insertion(file, file.size, "x", 1);
    memcpy(longer.bytes, file.bytes, file.size);
    assert_fails(test, load(world, longer), CVY_ERROR_FORMAT, "goes on past");
    file.bytes[offsetof(cvy_save_header, format)] = CVY_SAVE_FORMAT + 1;
    assert_fails(test, load(world, file), CVY_ERROR_FORMAT, "newer");
    free(longer.bytes);
    free(file.bytes);
}

SINGLE_TEST(a_file_handled_as_text_says_so)
{
    const char *const openings[] = {"\211CVY\n\032\n\1", "\211CVY\r\r\n\032\r\n", "\211CVY\r\n\032\r\n",
                                    "\211CVY\n", "\357\277\275CVY\r\n\032\n"};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        assert_fails(test, cvy_world_load_memory(world, openings[i], strlen(openings[i]), NULL),
                     CVY_ERROR_FORMAT, "text mode");
    }
}

SINGLE_TEST(optional_additions_are_skipped_and_required_ones_refused)
{
    saved file = saved_sample();
    assert_true(sample_create_systems(world));
    size_t at = (size_t)(find_section(file, "TABL") - file.bytes);
    saved optional = with_insertion(file, at, "note\2\0\0\0\0\0\0\0hi", 14);
    saved required = with_insertion(file, at, "NOTE\2\0\0\0\0\0\0\0hi", 14);
    assert_fails(test, load(world, required), CVY_ERROR_FORMAT, "newer");
    assert_ok(load(world, optional));
    assert_saves(world, file);

    saved unsealed = saved_copy(file.bytes, file.size);
    find_section(unsealed, "WRLD")[CVY_TAG_SIZE] += 2;
    saved extended = with_insertion(unsealed, (size_t)(find_section(file, "SLOT") - file.bytes), "hi", 2);
    assert_ok(load(world, extended));
    assert_saves(world, file);
    const saved files[] = {file, optional, required, unsealed, extended};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        free(files[i].bytes);
    }
}

static void *allocate_little(size_t size, size_t alignment, void *context)
{
    const counting_allocator *counter = context;
    return CHECK(size < 1 << 20) ? counter->allocator.allocate(size, alignment, context) : NULL;
}

SINGLE_TEST(huge_declared_sizes_take_no_memory)
{
    const cvy_type types[] = {
        {.name = "Huge", .size = 1, .alignment = 1},
        {.name = "Huge", .size = 1, .alignment = 1, .kind = CVY_TRANSIENT},
        {.name = "Huge", .size = 1, .alignment = 1, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U8))},
    };
    cvy_allocator frugal = test->memory.allocator;
    frugal.allocate = allocate_little;
    cvy_world *target = cvy_world_create(&(cvy_world_desc){
        .workers = 1, .allocator = &frugal, .on_error = error_log_record, .error_context = &test->errors});
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        fixture *source = fixture_open(1);
        assert_ok(cvy_spawn_many_values(source->world, 100, NULL, &(cvy_value){.type = &types[i]}, 1));
        saved file = save(source->world);
        /* Past the section's opening, the name and the kind. */
        memcpy(find_section(file, "TYPE") + 12 + 8 + 4, &(uint32_t){CVY_MAX_COMPONENT_SIZE},
               sizeof(uint32_t));
        seal(file.bytes, file.size);
        assert_fails(test, load(target, file), i == 1 ? CVY_ERROR_LIMIT : CVY_ERROR_FORMAT,
                     i == 1 ? "Huge" : "too short");
        memset(find_section(file, "SLOT") + 12, 0x3f, sizeof(uint32_t));
        seal(file.bytes, file.size);
        assert_fails(test, load(target, file), CVY_ERROR_FORMAT, "too short");
        free(file.bytes);
        fixture_close(source);
    }
    cvy_world_destroy(target);
}

/* Fails each allocation of a load in turn, until the load needs no more. Frees the file. */
static void load_under_failing_allocations(fixture *test, saved file)
{
    saved before = save(test->world);
    long titles = sample_live_titles;
    size_t nth = 1;
    for (;; nth++) {
        counting_allocator_fail_nth(&test->memory, nth);
        cvy_result result = load(test->world, file);
        counting_allocator_fail_nth(&test->memory, 0);
        if (!result) {
            break;
        }
        assert_int_equal(result, CVY_ERROR_MEMORY);
        assert_error(test, CVY_ERROR_MEMORY, "memory");
        assert_ok(cvy_world_validate(test->world));
        assert_saves(test->world, before);
        assert_int_equal(sample_live_titles, titles);
    }
    assert_true(nth > 50);
    assert_saves(test->world, file);
    assert_true(sample_step(test->world, 2));
    free(before.bytes);
    free(file.bytes);
}

WORLD_TEST_AT(a_failed_allocation_leaves_a_new_world_as_it_was, 1, 2)
{
    assert_true(sample_create_systems(world));
    load_under_failing_allocations(test, saved_sample());
}

WORLD_TEST_AT(a_failed_allocation_leaves_a_running_world_as_it_was, 1, 2)
{
    assert_true(sample_build(world, 30, 7));
    load_under_failing_allocations(test, saved_sample());
}

WORLD_TEST_AT(a_failed_allocation_leaves_a_world_without_the_harbour, 1, 2)
{
    assert_true(sample_create_harbour_systems(world));
    assert_true(cvy_spawn(world, CVY_VALUE(Venom, {1})));
    load_under_failing_allocations(test, saved_harbour());
}
