/* Immutable data that entities share. */
#include "support/scene.h"

SINGLE_TEST(a_blob_is_an_aligned_copy)
{
    char text[] = "mesh";
    const cvy_blob blob = made(cvy_blob_acquire(world, text, sizeof text));
    text[0] = 'x';
    size_t size = 0;
    const char *bytes = cvy_blob_get(world, blob, &size);
    assert_string_equal(bytes, "mesh");
    assert_int_equal(size, sizeof text);
    assert_int_equal((uintptr_t)bytes % 64, 0);
}

SINGLE_TEST(a_blob_handle_derives_from_the_content_alone)
{
    fixture *twin = fixture_open(1);
    const cvy_blob shorter = made(cvy_blob_acquire(twin->world, "a", 1));
    assert_int_equal(cvy_blob_acquire(world, "a", 2), cvy_blob_acquire(twin->world, "a", 2));
    assert_int_not_equal(cvy_blob_acquire(world, "a", 2), shorter);
    assert_non_null(cvy_blob_get(world, made(cvy_blob_acquire(world, "", 0)), NULL));
    fixture_close(twin);
}

SINGLE_TEST(a_blob_needs_as_many_releases_as_creations)
{
    const cvy_blob blob = made(cvy_blob_acquire(world, "a", 1));
    const void *bytes = cvy_blob_get(world, blob, NULL);
    assert_int_equal(cvy_blob_acquire(world, "a", 1), blob);
    assert_ok(cvy_blob_release(world, blob));
    assert_ptr_equal(cvy_blob_get(world, blob, NULL), bytes);
    assert_ok(cvy_blob_release(world, blob));
    assert_null(cvy_blob_get(world, blob, NULL));
    assert_null(cvy_blob_get(world, 0, NULL));
    assert_fails(test, cvy_blob_release(world, blob), CVY_ERROR_STALE, "blob");
}

static void read_blobs(cvy_batch *batch)
{
    const cvy_blob *blobs = batch->context;
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const int *bytes = cvy_blob_get(batch->world, blobs[number[i].value], NULL);
        number[i].value = bytes ? -*bytes : 0;
    }
}

WORLD_TEST(workers_read_blobs_and_get_null_for_stale_ones)
{
    static cvy_blob blobs[MANY];
    for (int i = 0; i < MANY; i++) {
        blobs[i] = made(cvy_blob_acquire(world, &i, sizeof i));
    }
    for (int i = 0; i < MANY; i += 3) {
        assert_ok(cvy_blob_release(world, blobs[i]));
    }
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = read_blobs, .context = blobs);
    assert_steps(world);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[i], Number, i % 3 ? -i : 0);
    }
}
