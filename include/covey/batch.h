/* What a system's callback can do. Each call names the term that allows it; without that term it reports an
 * error, returns null or false, and fails the step. What these return is valid until the callback returns. */
#ifndef COVEY_BATCH_H
#define COVEY_BATCH_H

#include <covey/commands.h>
#include <covey/finder.h>
#include <covey/shared.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_NESTING 16 /* parallel-fors inside one another */

/* Not part of the API: lets cvy_read_parent find one type without a call. A library may leave it all zero. */
typedef struct cvy_parents_ {
    uint64_t key_plus_size;
    const void *const *values; /* the parent's, or null, for each of `rows` */
    size_t rows;
} cvy_parents_;

/* Some rows of one chunk, or a range of indexes. A `run` or exclusive system gets one with no rows.
 * Only the library makes these. */
struct cvy_batch {
    size_t count;
    const cvy_entity *entities; /* null for a range of indexes */
    size_t first;               /* the index of the first row within the whole query or range */
    size_t total;               /* the rows of the whole query or range */
    cvy_commands *commands;
    cvy_world *world;         /* for exclusive systems, and for calls marked "or system" */
    void *context;            /* the user's pointer: shared by parallel batches, and unknown to the graph */
    void *state;              /* the system's own state: shared likewise */
    const cvy_query *queries; /* the system's `queries`, in their order; null if none */
    uint64_t frame; /* from zero; each step of the simulation group, with what presents it, is one */
    uint64_t tick;  /* earlier steps of the nearest group with a fixed step or `every`; otherwise `frame` */
    float dt;
    const cvy_finder_ *finder_;
    /* For entities: the `count` rows to visit, ascending. They index `entities` and the columns, and are what
     * the calls below take as a row. Without CVY_ROW_LIST they are 0, 1, 2 and so on. */
    const uint16_t *rows;
    cvy_parents_ parents_;
    double dt_double; /* the step as it was given; `dt` is this, rounded */
};

/* System, CVY_READ or CVY_WRITE. The batch's values, as an array by row; null for an absent optional term. */
#define cvy_read(batch, T) CVY_CAST_(const T *, cvy_read_type(batch, CVY_TYPE(T)))
#define cvy_write(batch, T) CVY_CAST_(T *, cvy_write_type(batch, CVY_TYPE(T)))
CVY_API const void *cvy_read_type(cvy_batch *batch, const cvy_type *type);
CVY_API void *cvy_write_type(cvy_batch *batch, const cvy_type *type);

/* System, CVY_WRITE or CVY_READ. Switches, or asks about, an enableable component of the batch's row. The
 * rows that this run of the system visits stay as they were when it started. */
#define cvy_row_enable(batch, row, T, on) cvy_row_enable_type(batch, row, CVY_TYPE(T), on)
#define cvy_row_enabled(batch, row, T) cvy_row_enabled_type(batch, row, CVY_TYPE(T))
CVY_API cvy_result cvy_row_enable_type(cvy_batch *batch, size_t row, const cvy_type *type, bool on);
CVY_API bool cvy_row_enabled_type(cvy_batch *batch, size_t row, const cvy_type *type);

/* System, CVY_LOOKUP or CVY_LOOKUP_WRITE. Any entity's component; null if absent, dead or pending. With
 * CVY_LOOKUP_IN or CVY_LOOKUP_WRITE_IN, every lookup call takes it to be absent outside the query. */
#define cvy_lookup(batch, entity, T) CVY_CAST_(const T *, cvy_lookup_(batch, entity, CVY_TYPE(T)))
#define cvy_lookup_write(batch, entity, T) CVY_CAST_(T *, cvy_lookup_write_type(batch, entity, CVY_TYPE(T)))
CVY_API const void *cvy_lookup_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type);
CVY_API void *cvy_lookup_write_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type);
static inline const void *cvy_lookup_(cvy_batch *batch, cvy_entity entity, const cvy_type *type)
{
    const void *value = CVY_NULL_;
    return CVY_RARELY_(!batch || !cvy_find_value_(batch->finder_, CVY_BATCH_SHORTCUTS_, entity, type, &value))
               ? cvy_lookup_type(batch, entity, type)
               : value;
}

/* System, CVY_LOOKUP or CVY_LOOKUP_WRITE. Fills `values`, an array of `count` pointers, with what cvy_lookup
 * would give for each entity, and starts to fetch those values from memory. For scattered entities this is
 * quicker than a call for each. The pointers are valid until the callback returns. */
#define cvy_lookup_many(batch, entities, count, T, values)                                                   \
    cvy_lookup_many_type(batch, entities, count, CVY_TYPE(T), CVY_POINTERS_(T, values))
CVY_API cvy_result cvy_lookup_many_type(cvy_batch *batch, const cvy_entity *entities, size_t count,
                                        const cvy_type *type, const void **values);

/* System, CVY_LOOKUP_WRITE or CVY_LOOKUP. Switches, or asks about, any entity's enableable component. */
#define cvy_lookup_enable(batch, entity, T, on) cvy_lookup_enable_type(batch, entity, CVY_TYPE(T), on)
#define cvy_lookup_enabled(batch, entity, T) cvy_lookup_enabled_type(batch, entity, CVY_TYPE(T))
CVY_API cvy_result cvy_lookup_enable_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type, bool on);
CVY_API bool cvy_lookup_enabled_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type);

/* System, CVY_PARENT. The component of the row's parent, which this system has finished with; null if there
 * is no parent or it has none. */
#define cvy_read_parent(batch, row, T) CVY_CAST_(const T *, cvy_read_parent_(batch, row, CVY_TYPE(T)))
CVY_API const void *cvy_read_parent_type(cvy_batch *batch, size_t row, const cvy_type *type);
static inline const void *cvy_read_parent_(cvy_batch *batch, size_t row, const cvy_type *type)
{
    if (CVY_RARELY_(!batch || row >= batch->parents_.rows ||
                    batch->parents_.key_plus_size != cvy_key_(type) + type->size)) {
        return cvy_read_parent_type(batch, row, type);
    }
    return batch->parents_.values[row];
}

/* System, with leave to write the buffer. Appends items; or sets the count, zeroing new items. */
#define cvy_buffer_append(batch, T, buffer, items, count)                                                    \
    cvy_buffer_append_type(batch, CVY_TYPE(T), CVY_MUTABLE_(T, buffer),                                      \
                           CVY_POINTER_(cvy_item_of_##T, items), count)
#define cvy_buffer_resize(batch, T, buffer, count)                                                           \
    cvy_buffer_resize_type(batch, CVY_TYPE(T), CVY_MUTABLE_(T, buffer), count)
CVY_API cvy_result cvy_buffer_append_type(cvy_batch *batch, const cvy_type *type, void *buffer,
                                          const void *items, size_t count);
CVY_API cvy_result cvy_buffer_resize_type(cvy_batch *batch, const cvy_type *type, void *buffer, size_t count);

/* System, CVY_READ_RESOURCE or CVY_WRITE_RESOURCE. The resource, or null if the world has none. */
#define cvy_read_resource(batch, T) CVY_CAST_(const T *, cvy_read_resource_type(batch, CVY_TYPE(T)))
#define cvy_write_resource(batch, T) CVY_CAST_(T *, cvy_write_resource_type(batch, CVY_TYPE(T)))
CVY_API const void *cvy_read_resource_type(cvy_batch *batch, const cvy_type *type);
CVY_API void *cvy_write_resource_type(cvy_batch *batch, const cvy_type *type);

/* What a system sends, collects or reduces is published, in replay order, when the system ends; in a `run`
 * system, also when one of its parallel-fors returns. Such types are plain data: no hooks, no buffers. A list
 * holds at most UINT32_MAX items. */

/* System, CVY_SEND. Sends events. */
#define cvy_send(batch, T, ...) cvy_send_type(batch, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__), 1)
#define cvy_send_many(batch, T, events, count)                                                               \
    cvy_send_type(batch, CVY_TYPE(T), CVY_POINTER_(T, events), count)
CVY_API cvy_result cvy_send_type(cvy_batch *batch, const cvy_type *type, const void *events, size_t count);

/* System, CVY_RECEIVE. The events published since this system's last turn; the same in each of its batches.
 * In an exclusive system, cvy_world_send may move them. */
#define cvy_receive(batch, T, count) CVY_CAST_(const T *, cvy_receive_type(batch, CVY_TYPE(T), count))
CVY_API const void *cvy_receive_type(cvy_batch *batch, const cvy_type *type, size_t *count);

/* System, CVY_COLLECT, or CVY_COLLECT_BY_KEY with one key for each item. Adds to the list of T, which the
 * system emptied when it started, unless its term has CVY_APPEND. A key is a uint64_t: make one from a
 * signed or floating-point number with cvy_signed_key or cvy_float_key. */
#define cvy_collect(batch, T, ...) cvy_collect_many(batch, T, CVY_LITERAL_(T, __VA_ARGS__), 1)
#define cvy_collect_many(batch, T, items, count)                                                             \
    cvy_collect_type(batch, CVY_TYPE(T), CVY_NULL_, CVY_POINTER_(T, items), count)
#define cvy_collect_by_key(batch, T, key, ...)                                                               \
    cvy_collect_many_by_key(batch, T, CVY_LITERAL_(uint64_t, {CVY_NUMBER_(uint64_t, key)}),                  \
                            CVY_LITERAL_(T, __VA_ARGS__), 1)
#define cvy_collect_many_by_key(batch, T, keys, items, count)                                                \
    cvy_collect_type(batch, CVY_TYPE(T), keys, CVY_POINTER_(T, items), count)
CVY_API cvy_result cvy_collect_type(cvy_batch *batch, const cvy_type *type, const uint64_t *keys,
                                    const void *items, size_t count);

/* A `run` system's own callback, CVY_COLLECT_BY_KEY with no flag. Spares large items a copy: replaces the
 * list of T by one item for each key, and returns those, not zeroed and valid until the next such call. The
 * system must write every one, that of keys[i] at the index places[i], and collect no others of T in this
 * turn. Neither array may lie in the old list. Null if `count` is zero, or on failure. */
#define cvy_collect_in_place(batch, T, keys, count, places)                                                  \
    CVY_CAST_(T *, cvy_collect_in_place_type(batch, CVY_TYPE(T), keys, count, places))
CVY_API void *cvy_collect_in_place_type(cvy_batch *batch, const cvy_type *type, const uint64_t *keys,
                                        size_t count, uint32_t *places);

/* System, CVY_READ_COLLECTED or either collecting term. The list of T as last published. */
#define cvy_collected(batch, T) cvy_collected_type(batch, CVY_TYPE(T))
CVY_API const cvy_list *cvy_collected_type(cvy_batch *batch, const cvy_type *type);

/* Folds `part` into `total`. `context` is the system's. */
typedef void (*cvy_combine_fn)(void *total, const void *part, void *context);

/* System, CVY_REDUCE. Gives one part of the resource T, which becomes the first part with each later one
 * combined into it, or zero if there is none. With CVY_APPEND, the parts of all such systems in a tick
 * count. The system may read it with cvy_read_resource. */
#define cvy_reduce(batch, T, combine, ...)                                                                   \
    cvy_reduce_type(batch, CVY_TYPE(T), combine, CVY_LITERAL_(T, __VA_ARGS__))
CVY_API cvy_result cvy_reduce_type(cvy_batch *batch, const cvy_type *type, cvy_combine_fn combine,
                                   const void *part);

/* System. Room for `count` values of any C type, not zeroed, until the callback returns. Null on failure. */
#define cvy_scratch(batch, T, count)                                                                         \
    CVY_CAST_(T *, cvy_scratch_bytes(batch, sizeof(T), CVY_ALIGNOF_(T), count))
CVY_API void *cvy_scratch_bytes(cvy_batch *batch, size_t size, size_t alignment, size_t count);

typedef struct cvy_parallel_for_desc {
    cvy_batch_fn each;
    cvy_query query; /* one of a `run` system's `queries`; without it, the indexes [0, count) */
    size_t count;
    size_t grain;  /* most rows in a batch; the default depends on their number alone */
    void *context; /* default: the caller's */
} cvy_parallel_for_desc;

/* System. Calls `each` for every batch of a query or range, and returns when all are done. They have the
 * system's declarations, their commands take this call's place in replay order, and they run in parallel
 * unless those declarations let them race (see cvy_system_desc.scatter). Each must use its own batch. */
CVY_API cvy_result cvy_parallel_for_sized(cvy_batch *batch, const cvy_parallel_for_desc *desc,
                                          size_t desc_size);
static inline cvy_result cvy_parallel_for(cvy_batch *batch, const cvy_parallel_for_desc *desc)
{
    return cvy_parallel_for_sized(batch, desc, sizeof *desc);
}

#ifdef __cplusplus
}
#endif

#endif
