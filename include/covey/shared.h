/* The host's side of data that belongs to no entity: resources, events, collected lists and blobs. */
#ifndef COVEY_SHARED_H
#define COVEY_SHARED_H

#include <covey/world.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Host. Makes or overwrites the resource T, held by value. */
#define cvy_set_resource(world, T, ...)                                                                      \
    cvy_set_resource_type(world, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_set_resource_from(world, T, pointer)                                                             \
    cvy_set_resource_type(world, CVY_TYPE(T), CVY_NULLABLE_(T, pointer))
CVY_API cvy_result cvy_set_resource_type(cvy_world *world, const cvy_type *type, const void *data);

/* Host. Makes the host's own object, which is not null, the resource T: the world orders access to it, and
 * never copies, hashes or frees it. */
#define cvy_bind_resource(world, T, pointer)                                                                 \
    cvy_bind_resource_type(world, CVY_TYPE(T), CVY_MUTABLE_(T, pointer))
CVY_API cvy_result cvy_bind_resource_type(cvy_world *world, const cvy_type *type, void *pointer);

/* Host. Removes the resource, of either sort, if there is one. */
#define cvy_remove_resource(world, T) cvy_remove_resource_type(world, CVY_TYPE(T))
CVY_API cvy_result cvy_remove_resource_type(cvy_world *world, const cvy_type *type);

/* Reader. The resource; null if there is none. Valid until it is bound, removed, restored or loaded. */
#define cvy_get_resource(world, T) CVY_CAST_(const T *, cvy_get_resource_type(world, CVY_TYPE(T)))
CVY_API const void *cvy_get_resource_type(cvy_world *world, const cvy_type *type);

/* Reader. True if there is such a resource, and it is the host's own object. */
#define cvy_resource_is_bound(world, T) cvy_resource_is_bound_type(world, CVY_TYPE(T))
CVY_API bool cvy_resource_is_bound_type(cvy_world *world, const cvy_type *type);

/* Host. Like cvy_get_resource, for writing. */
#define cvy_modify_resource(world, T) CVY_CAST_(T *, cvy_modify_resource_type(world, CVY_TYPE(T)))
CVY_API void *cvy_modify_resource_type(cvy_world *world, const cvy_type *type);

/* Host. Sends events to every reader of T. */
#define cvy_world_send(world, T, ...) cvy_world_send_type(world, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__), 1)
#define cvy_world_send_many(world, T, events, count)                                                         \
    cvy_world_send_type(world, CVY_TYPE(T), CVY_POINTER_(T, events), count)
CVY_API cvy_result cvy_world_send_type(cvy_world *world, const cvy_type *type, const void *events,
                                       size_t count);

/* Host. The events since the last such call, in order; the first call reaches back to the start of the latest
 * step. From then on the world keeps events of T until the host asks. Valid until the next step or send. */
#define cvy_world_receive(world, T, count)                                                                   \
    CVY_CAST_(const T *, cvy_world_receive_type(world, CVY_TYPE(T), count))
CVY_API const void *cvy_world_receive_type(cvy_world *world, const cvy_type *type, size_t *count);

/* What was collected, in replay order; if by key, sorted by key and then in replay order. */
typedef struct cvy_list {
    const void *items;
    size_t count;
    size_t key_count;       /* distinct keys; zero unless collected by key */
    const uint64_t *keys;   /* ascending */
    const uint32_t *starts; /* keys[k] has the items [starts[k], starts[k + 1]) */
    /* For cvy_list_find. below_[i] items have a key below lowest_ + i, for i up to span_, which may be zero.
     */
    const uint32_t *below_;
    uint64_t lowest_, span_;
} cvy_list;

/* The items [begin, end) of a list. */
typedef struct cvy_range {
    size_t begin, end;
} cvy_range;

/* Reader. The list of T: empty if nothing was collected, null on failure. Valid until T is next collected or
 * emptied. */
#define cvy_world_collected(world, T) cvy_world_collected_type(world, CVY_TYPE(T))
CVY_API const cvy_list *cvy_world_collected_type(cvy_world *world, const cvy_type *type);

/* Whoever holds the list. The items whose keys lie from `first` to `last`, both included. Constant time where
 * keys are dense, as those of a grid are, and logarithmic otherwise. Bindings, which cannot use an inline
 * function, call cvy_list_search. */
CVY_API cvy_range cvy_list_search(const cvy_list *list, uint64_t first, uint64_t last);
static inline cvy_range cvy_list_find(const cvy_list *list, uint64_t first, uint64_t last)
{
    const uint64_t width = last - first;
    if (CVY_RARELY_(!list || width >= list->span_ || first - list->lowest_ >= list->span_ - width)) {
        return cvy_list_search(list, first, last);
    }
    const uint32_t *below = list->below_ + (first - list->lowest_);
    return CVY_STRUCT_(cvy_range, below[0], below[width + 1]);
}

/* Any thread. Keys that sort as the numbers do, for collecting and for finding. The second takes a float or a
 * double. Both zeros have one key, and every NaN has the highest. */
static inline uint64_t cvy_signed_key(int64_t number)
{
    return CVY_NUMBER_(uint64_t, number) ^ UINT64_C(1) << 63;
}
static inline uint64_t cvy_float_key(double number)
{
    const uint64_t sign = UINT64_C(1) << 63, infinity = UINT64_C(0x7ff) << 52;
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    const uint64_t size = bits & ~sign;
    return size > infinity ? UINT64_MAX : bits & sign ? sign - size : sign + size;
}

/* Names immutable bytes, and derives from them alone. Zero is null. */
typedef uint64_t cvy_blob;

/* Host. Copies bytes into the world. The same bytes give the same blob, which then needs as many releases.
 * Zero on failure. */
CVY_API cvy_blob cvy_blob_acquire(cvy_world *world, const void *bytes, size_t size);
CVY_API cvy_result cvy_blob_release(cvy_world *world, cvy_blob blob);

/* Reader or system. The bytes, aligned to 64 and valid until the last release, or null if the handle is
 * stale. `size` may be null. */
CVY_API const void *cvy_blob_get(cvy_world *world, cvy_blob blob, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
