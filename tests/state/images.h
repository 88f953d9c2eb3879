/* Saves and first hashes look at every byte of a world, so the tests compare takes, restores and cached
 * hashes with them. */
#ifndef COVEY_TESTS_STATE_IMAGES_H
#define COVEY_TESTS_STATE_IMAGES_H

#include "state/sample.h"

static inline bool load_box(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    int32_t number = 0;
    memcpy(&number, bytes, size);
    *(Box *)value = size ? make_box(number) : (Box){0};
    return true;
}

typedef Box Crate;
CVY_COMPONENT(Crate, .copy = copy_box, .destroy = destroy_box, .save = save_box, .load = load_box);

#define ALL_TYPES CVY_TYPES(CVY_TYPE(Crate))

typedef struct image {
    char *bytes;
    size_t size;
} image;

static inline void retake_image(cvy_world *world, image *self)
{
    free(self->bytes);
    self->size = cvy_world_save_memory(world, NULL, 0);
    self->bytes = malloc(self->size);
    assert_int_equal(cvy_world_save_memory(world, self->bytes, self->size), self->size);
}

static inline uint64_t first_hash_of(cvy_world *world)
{
    image saved = {0};
    retake_image(world, &saved);
    cvy_world *fresh = cvy_world_create(&(cvy_world_desc){.workers = 1});
    assert_ok(cvy_world_load_memory(fresh, saved.bytes, saved.size, ALL_TYPES));
    const uint64_t hash = cvy_world_hash(fresh);
    cvy_world_destroy(fresh);
    free(saved.bytes);
    return hash;
}

#endif
