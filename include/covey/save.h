/* Saving a world, and loading it in any process, with the same hash and the same future. docs/saving.md says
 * what a file holds, and describes its format. */
#ifndef COVEY_SAVE_H
#define COVEY_SAVE_H

#include <covey/world.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The format that this version writes. It reads this one and every earlier one. */
#define CVY_SAVE_FORMAT 1

typedef struct cvy_types {
    const cvy_type *const *items;
    size_t count;
} cvy_types;

/* CVY_TYPES(CVY_TYPE(Position), CVY_TYPE(Name)). It lasts as long as CVY_TERMS does. */
#define CVY_TYPES(...) CVY_LIST_(cvy_types, const cvy_type *, __VA_ARGS__)

/* List this tag in a load to say that the program has no types but those that it has listed or met. Each
 * other type of the file then gets a warning, and one that had hooks becomes a tag. A tool that opens any
 * file lists instead a type of this name that has hooks, which then serves for all such types. */
CVY_TAG(cvy_other_types);
#define CVY_OTHER_TYPES "cvy_other_types"

/* Reader, between steps. Writes the world to a file. A failure leaves an earlier file of that name whole.
 * Refused while commands wait for a sync point: call cvy_world_sync first. */
CVY_API cvy_result cvy_world_save(cvy_world *world, const char *path);

/* Reader, between steps. The same, to memory. Returns the size of the saved form, which `bytes` then holds if
 * that is at most `capacity`; so a capacity of zero measures. Zero on failure. */
CVY_API size_t cvy_world_save_memory(cvy_world *world, void *bytes, size_t capacity);

/* Host, between steps. Replaces the world's contents with a file's; create the systems first. Pointers to
 * components, resources, events, lists and blobs are invalid afterwards. A failure leaves the world as it
 * was. Refused while commands wait for a sync point.
 *
 * `types`, which may be null, lists types that the world may not have met yet. One that has hooks, or that
 * has changed since the save, must be known to the world or listed. Others load as the file describes. Values
 * migrate as docs/versions.md says, with a CVY_WARNING for each field that loses data. */
CVY_API cvy_result cvy_world_load(cvy_world *world, const char *path, const cvy_types *types);

/* Host, between steps. The same, from memory, which need not be aligned and is not kept. */
CVY_API cvy_result cvy_world_load_memory(cvy_world *world, const void *bytes, size_t size,
                                         const cvy_types *types);

#ifdef __cplusplus
}
#endif

#endif
