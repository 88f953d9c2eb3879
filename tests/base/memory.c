/* Blocks of every size and alignment, through the default allocator and a user's. */
#define _GNU_SOURCE

#include "base/memory.h"
#include "base/compiler.h"
#include "base/os.h"
#include "support/allocator.h"
#include "support/check.h"
#include "support/mappings.h"

#include <string.h>
#include <sys/mman.h>

#define MIB ((size_t)1 << 20)

static const cvy_allocator standard = {0};
static bool mappings_fail;

static bool mapping_fails(void)
{
    return mappings_fail;
}

static void fill(unsigned char *memory, size_t size)
{
    for (size_t index = 0; index < size; index += 97)
        memory[index] = (unsigned char)cvy_mix(index);
}

static bool is_filled(const unsigned char *memory, size_t size)
{
    for (size_t index = 0; index < size; index += 97) {
        if (memory[index] != (unsigned char)cvy_mix(index))
            return false;
    }
    return true;
}

static void blocks_are_aligned_and_zeroed(void **state)
{
    (void)state;
    const size_t sizes[] = {1, 24, 5000, MIB - 1, MIB, 2 * MIB + 1};
    for (size_t index = 0; index < CVY_LENGTH(sizes); index++) {
        for (size_t alignment = 1; alignment <= 4096; alignment *= 4) {
            const size_t size = sizes[index];
            unsigned char *block = cvy_allocate_zeroed(&standard, size, alignment);
            assert_non_null(block);
            assert_int_equal((uintptr_t)block % (size >= MIB ? CVY_HUGE_PAGE : alignment), 0);
            assert_true(block[0] == 0 && memcmp(block, block + 1, size - 1) == 0);
            memset(block, 0xff, size);
            cvy_release(&standard, block, size, alignment);
        }
    }
}

static void resizing_keeps_contents_and_alignment(void **state)
{
    (void)state;
    const size_t sizes[] = {100, 9000, MIB, 2 * MIB, 3 * MIB, 9 * MIB, 17 * MIB, 5 * MIB, 11 * MIB, 700, 64};
    unsigned char *block = NULL;
    size_t size = 0;
    for (size_t index = 0; index < CVY_LENGTH(sizes); index++) {
        const size_t kept = CVY_MIN(size, sizes[index]);
        block = cvy_reallocate(&standard, block, size, sizes[index], kept, 128);
        size = sizes[index];
        assert_non_null(block);
        assert_int_equal((uintptr_t)block % (size >= MIB ? CVY_HUGE_PAGE : 128), 0);
        assert_true(is_filled(block, kept));
        fill(block, size);
    }
    cvy_release(&standard, block, size, 128);
}

#ifdef CVY_OS_LINUX
static void a_mapping_grows_without_a_copy(void **state)
{
    (void)state;
    unsigned char *block = cvy_allocate(&standard, 4 * MIB, 64);
    fill(block, 4 * MIB);
    /* A copy would keep nothing. */
    block = cvy_reallocate(&standard, block, 4 * MIB, 8 * MIB, 0, 64);
    assert_true(is_filled(block, 4 * MIB));
    cvy_release(&standard, block, 8 * MIB, 64);
}
#endif

static void a_failed_mapping_leaves_the_block(void **state)
{
    (void)state;
    for (size_t size = 1000; size < 4 * MIB; size *= 3000) {
        unsigned char *block = cvy_allocate(&standard, size, 64);
        fill(block, size);
        mappings_fail = true;
        const void *fresh = cvy_allocate_zeroed(&standard, 2 * MIB, 64);
        const void *grown = cvy_reallocate(&standard, block, size, 8 * MIB, size, 64);
        mappings_fail = false;
        assert_null(fresh);
        assert_null(grown);
        assert_true(is_filled(block, size));
        cvy_release(&standard, block, size, 64);
    }
}

static void sizes_that_would_overflow_fail(void **state)
{
    (void)state;
    assert_null(cvy_allocate(&standard, SIZE_MAX, 64));
    assert_null(cvy_allocate_zeroed(&standard, SIZE_MAX - MIB, 64));
    void *block = cvy_allocate(&standard, MIB, 64);
    assert_null(cvy_reallocate(&standard, block, MIB, SIZE_MAX, MIB, 64));
    cvy_release(&standard, block, MIB, 64);
}

static void a_users_allocator_serves_everything(void **state)
{
    (void)state;
    counting_allocator counter;
    counting_allocator_init(&counter);
    const cvy_allocator counted = counter.allocator;
    unsigned char *block = cvy_allocate_zeroed(&counted, 2 * MIB, 64);
    assert_int_equal(block[2 * MIB - 1], 0);
    fill(block, 2 * MIB);
    block = cvy_reallocate(&counted, block, 2 * MIB, 4 * MIB, 2 * MIB, 64);
    assert_true(is_filled(block, 2 * MIB));
    assert_int_equal(counter.live_bytes, 4 * MIB);
    char *text = cvy_text_copy(&counted, "name");
    assert_string_equal(text, "name");
    cvy_text_release(&counted, text);
    cvy_text_release(&counted, NULL);
    cvy_release(&counted, NULL, 8, 8);
    cvy_release(&counted, block, 4 * MIB, 64);
    assert_int_equal(counter.live_bytes, 0);
    assert_checks_held();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_aligned_and_zeroed),
        cmocka_unit_test(resizing_keeps_contents_and_alignment),
#ifdef CVY_OS_LINUX
        cmocka_unit_test(a_mapping_grows_without_a_copy),
#endif
        cmocka_unit_test(a_failed_mapping_leaves_the_block),
        cmocka_unit_test(sizes_that_would_overflow_fail),
        cmocka_unit_test(a_users_allocator_serves_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
