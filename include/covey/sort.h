/* Sorting puts the rows of each table in the order of a key, so that entities which are used together lie
 * together. Handles stay valid, and rows with equal keys keep their order. */
#ifndef COVEY_SORT_H
#define COVEY_SORT_H

#include <covey/commands.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The key is one of three things: `type` with `field`, `type` with `key`, or `by_depth`. */
typedef struct cvy_sort_desc {
    /* Every table that it matches is sorted whole and by itself, unless the table lacks `type`. */
    cvy_query query;
    bool by_depth;        /* in the hierarchy, so that parents come before their children */
    const cvy_type *type; /* not a sparse type or a tag */
    const char *field;    /* a declared field that is one number, bool or entity, and is not in a buffer */
    /* Gives the key of a value of `type`; see cvy_signed_key and cvy_float_key. It runs on many threads at
     * once, and must not call Covey. */
    uint64_t (*key)(const void *value, void *context);
    void *context;
} cvy_sort_desc;

/* Host. Sorts, lowest key first. This is a structural change, and a row that moves counts as changed. */
CVY_API cvy_result cvy_query_sort_sized(cvy_world *world, const cvy_sort_desc *desc, size_t desc_size);
static inline cvy_result cvy_query_sort(cvy_world *world, const cvy_sort_desc *desc)
{
    return cvy_query_sort_sized(world, desc, sizeof *desc);
}

/* Recorder. The same at the sync point, by the values of that time. The query and `context` must last until
 * then. */
CVY_API cvy_result cvy_defer_query_sort_sized(cvy_commands *commands, const cvy_sort_desc *desc,
                                              size_t desc_size);
static inline cvy_result cvy_defer_query_sort(cvy_commands *commands, const cvy_sort_desc *desc)
{
    return cvy_defer_query_sort_sized(commands, desc, sizeof *desc);
}

#ifdef __cplusplus
}
#endif

#endif
