/* The format, and what becomes of bytes that do not follow it. */
#include "parcels/trial.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static kept_parcel samples[SAMPLE_PARCELS];

static size_t size_of_parcel(const char *bytes)
{
    uint64_t size = 0;
    memcpy(&size, bytes + 8, sizeof size);
    return (size_t)size;
}

/* The file has the sample's three parcels, one after another. */
static void read_committed_sample(kept_parcel out[SAMPLE_PARCELS])
{
    static char bytes[SAMPLE_PARCELS * MOST_SAMPLE_BYTES];
    FILE *file = fopen(PARCEL_TESTS_FOLDER "/format-1.cvp", "rb");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_ok(fclose(file));
    size_t at = 0;
    for (size_t i = 0; i < SAMPLE_PARCELS; at += out[i++].size) {
        out[i].size = size_of_parcel(bytes + at);
        assert_in_range(out[i].size, 1, MOST_SAMPLE_BYTES);
        memcpy(out[i].bytes, bytes + at, out[i].size);
    }
    assert_int_equal(at, size);
}

SINGLE_TEST(every_machine_writes_the_bytes_of_the_committed_sample)
{
    static kept_parcel committed[SAMPLE_PARCELS];
    read_committed_sample(committed);
    sample_parcels(samples);
    for (size_t i = 0; i < SAMPLE_PARCELS; i++) {
        assert_int_equal(samples[i].size, committed[i].size);
        assert_memory_equal(samples[i].bytes, committed[i].bytes, samples[i].size);
    }
}

SINGLE_TEST(the_committed_sample_applies)
{
    read_committed_sample(samples);
    cvy_endpoint *in = sample_endpoint(world);
    assert_ok(cvy_parcel_apply(in, samples[SAMPLE_WHOLE].bytes, samples[SAMPLE_WHOLE].size));
    const cvy_entity first = cvy_find_id(world, 2);
    const cvy_entity second = cvy_find_id(world, 3);
    const Odd *odd = cvy_get(world, first, Odd);
    assert_true(odd->bits == 5 << 1 && odd->weight == 0.5 && odd->flag && !strcmp(odd->text, "odd"));
    assert_true(cvy_has(world, odd->as.other, cvy_stand_in));
    assert_int_equal(cvy_get(world, second, Scratch)->junk, 0);
    assert_false(cvy_enabled(world, second, Lamp));
    assert_int_equal(id_of(world, cvy_get_links(world, first).first_child), 5);

    assert_ok(cvy_parcel_apply(in, samples[SAMPLE_CHANGES].bytes, samples[SAMPLE_CHANGES].size));
    assert_ok(cvy_parcel_check(in));
    assert_int_equal(cvy_get(world, first, Place)->y, 1000);
    assert_int_equal(cvy_get(world, first, Odd)->as.number, -7);
    assert_int_equal(*cvy_get(world, first, Boxed)->number, 78);
    assert_int_equal(cvy_items(cvy_get(world, first, Friends))[3].who, second);
    assert_int_equal(cvy_get(world, second, Aim)->target, 0);
    assert_int_equal(id_of(world, cvy_get_links(world, first).first_child), 4);
    assert_int_equal(cvy_find_id(world, 6), 0);
}

SINGLE_TEST(every_truncation_and_flipped_bit_is_refused_and_changes_nothing)
{
    sample_parcels(samples);
    cvy_endpoint *in = sample_endpoint(world);
    assert_ok(cvy_parcel_apply(in, samples[SAMPLE_WHOLE].bytes, samples[SAMPLE_WHOLE].size));
    const uint64_t hash = cvy_world_hash(world);
    kept_parcel *parcel = &samples[SAMPLE_CHANGES];
    for (size_t at = 0; at < parcel->size; at++) {
        assert_fails(test, cvy_parcel_apply(in, parcel->bytes, at), CVY_ERROR_FORMAT, "truncated");
        for (int bit = 0; bit < 8; bit++) {
            parcel->bytes[at] = (char)(parcel->bytes[at] ^ 1 << bit);
            assert_fails(test, cvy_parcel_apply(in, parcel->bytes, parcel->size), CVY_ERROR_FORMAT, "parcel");
            parcel->bytes[at] = (char)(parcel->bytes[at] ^ 1 << bit);
        }
    }
    assert_fails(test, cvy_parcel_apply(in, parcel->bytes, parcel->size + 1), CVY_ERROR_FORMAT, "too long");
    assert_int_equal(cvy_world_hash(world), hash);
    assert_ok(cvy_parcel_apply(in, parcel->bytes, parcel->size));
}

SINGLE_TEST(a_later_format_is_refused_by_its_number)
{
    sample_parcels(samples);
    kept_parcel *parcel = &samples[SAMPLE_COPY];
    parcel->bytes[4] = CVY_PARCEL_FORMAT + 1;
    seal_parcel(parcel->bytes, parcel->size);
    assert_fails(test, cvy_parcel_apply(sample_endpoint(world), parcel->bytes, parcel->size),
                 CVY_ERROR_FORMAT, "format 2");
}

SINGLE_TEST(a_count_that_the_bytes_cannot_hold_takes_no_memory)
{
    sample_parcels(samples);
    cvy_endpoint *in = sample_endpoint(world);
    assert_ok(cvy_parcel_apply(in, samples[SAMPLE_WHOLE].bytes, samples[SAMPLE_WHOLE].size));
    const size_t before = test->memory.live_bytes;
    const kept_parcel *good = &samples[SAMPLE_CHANGES];
    for (size_t at = 48; at + 13 < good->size; at++) {
        kept_parcel bad = *good;
        memcpy(bad.bytes + at, "\xff\xff\xff\x7f", 4); /* about 2 to the 28, wherever a number may be */
        bad.bytes[bad.size++ - 8] = 1;                 /* so that it is refused even if that was a value */
        seal_parcel(bad.bytes, bad.size);
        assert_int_not_equal(cvy_parcel_apply(in, bad.bytes, bad.size), CVY_OK);
        test->errors.count = 0;
        assert_true(test->memory.live_bytes < before + 65536);
    }
}

SINGLE_TEST(mutated_parcels_are_refused_or_leave_a_valid_world)
{
    enum {
        TRIALS = 1500,
        HEADER = 48
    };
    sample_parcels(samples);
    size_t applied = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        cvy_random random = cvy_random_stream(seed, 0, 0);
        kept_parcel parcel = samples[seed % 4 ? SAMPLE_CHANGES : seed % 8 ? SAMPLE_WHOLE : SAMPLE_COPY];
        for (uint64_t edits = 1 + cvy_random_below(&random, 3); edits; edits--) {
            char *at = parcel.bytes + HEADER + cvy_random_below(&random, parcel.size - HEADER - 8);
            const uint64_t how = cvy_random_below(&random, 8);
            if (how) {
                *at = (char)(how < 4 ? cvy_random_below(&random, 12) : cvy_random_next(&random));
            } else {
                memmove(at, at + 1, (size_t)(parcel.bytes + --parcel.size - at));
            }
        }
        seal_parcel(parcel.bytes, parcel.size);
        cvy_result result = CVY_OK;
        const char *fault = try_parcel(&samples[SAMPLE_WHOLE], parcel.bytes, parcel.size, &result);
        if (fault) {
            fail_msg("seed %d: %s", (int)seed, fault);
        }
        applied += !result;
    }
    assert_in_range(applied, TRIALS / 50, TRIALS - TRIALS / 4);
}

/* Refuses the nth allocation of each call in turn, alone or with all later ones. */
static bool starve_sample(size_t nth, void (*failure)(counting_allocator *, size_t))
{
    fixture *from = fixture_open(1);
    fixture *to = fixture_open(1);
    sample_build(from->world);
    cvy_endpoint *out = sample_endpoint(from->world);
    failure(&to->memory, nth);
    cvy_endpoint *in = cvy_endpoint_create(to->world, &(cvy_endpoint_desc){.types = &every_type});
    failure(&to->memory, 0);
    if (!in) {
        assert_errors(to, CVY_ERROR_MEMORY, "memory");
        in = sample_endpoint(to->world);
    }
    for (int round = 0; round < 3; round++) {
        const enum cvy_parcel_kind kind = round < 2 ? CVY_PARCEL_CHANGES : CVY_PARCEL_MOVE;
        if (round == 1) {
            sample_change(from->world);
        }
        cvy_parcel parcel;
        uint64_t hash = cvy_world_hash(from->world);
        failure(&from->memory, nth);
        cvy_result result = cvy_parcel_make(out, kind, &parcel);
        failure(&from->memory, 0);
        if (result) {
            assert_errors(from, CVY_ERROR_MEMORY, "memory");
            assert_int_equal(cvy_world_hash(from->world), hash);
            assert_ok(cvy_parcel_make(out, kind, &parcel));
        }
        hash = cvy_world_hash(to->world);
        failure(&to->memory, nth);
        result = cvy_parcel_apply(in, parcel.bytes, parcel.size);
        failure(&to->memory, 0);
        if (to->errors.count) { /* the rules of relations may have to wait */
            assert_errors(to, CVY_ERROR_MEMORY, "memory");
        }
        if (result) {
            assert_int_equal(result, CVY_ERROR_MEMORY);
            assert_int_equal(cvy_world_hash(to->world), hash);
            assert_ok(cvy_parcel_apply(in, parcel.bytes, parcel.size));
        }
        assert_ok(cvy_parcel_check(in));
    }
    const bool reached = from->memory.refusals || to->memory.refusals;
    fixture_close(from);
    fixture_close(to);
    return reached;
}

SINGLE_TEST(a_failed_allocation_changes_nothing_and_the_call_can_be_repeated)
{
    size_t nth = 1;
    while (starve_sample(nth, counting_allocator_fail_nth)) {
        starve_sample(nth++, counting_allocator_fail_from);
    }
    assert_true(nth > 20);
}
