/* Whole columns for the host and for bindings: one component of all of a query's matches at once, and a
 * world's types by name.
 *
 * Values come in the order of cvy_query_entities, and none of these calls moves the query's change filter on.
 * T need not be one of the query's terms. Whether T is switched off matters only as far as the query says. */
#ifndef COVEY_COLUMNS_H
#define COVEY_COLUMNS_H

#include <covey/query.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reader. Copies T of every match into an array of `count` values, which must be cvy_query_count. A match
 * that lacks T gives zero bytes. T is no tag or buffer, and has no copy or destroy hook. */
#define cvy_copy_out(world, query, T, values, count)                                                         \
    cvy_copy_out_type(world, query, CVY_TYPE(T), CVY_MUTABLE_(T, values), count)
CVY_API cvy_result cvy_copy_out_type(cvy_world *world, cvy_query query, const cvy_type *type, void *values,
                                     size_t count);

/* Host. Overwrites T of every match from such an array, which counts as a change. A match that lacks T stays
 * without it, and its value is ignored. T is not built in either, and no value may hold a pending entity. */
#define cvy_copy_in(world, query, T, values, count)                                                          \
    cvy_copy_in_type(world, query, CVY_TYPE(T), CVY_NULLABLE_(T, values), count)
CVY_API cvy_result cvy_copy_in_type(cvy_world *world, cvy_query query, const cvy_type *type,
                                    const void *values, size_t count);

/* Matches that lie side by side: a whole table, unless a filter leaves gaps. A sparse value lies alone. */
typedef struct cvy_column_span {
    void *values; /* `count` of them; null if these entities lack the type */
    const cvy_entity *entities;
    size_t count;
} cvy_column_span;

/* Lends the world's own values of T, which is no tag. Fills in up to `capacity` spans, in order, and returns
 * how many there are; zero on failure. They are valid until the next structural change, step, restore, load
 * or trim.
 *
 * Reader, for cvy_borrow, whose values must not be written. Host, for cvy_borrow_write, which takes the types
 * that cvy_copy_in does and counts the spans that it fills in as changed. Write before the next call on the
 * world, other than those of this header. */
#define cvy_borrow(world, query, T, spans, capacity)                                                         \
    cvy_borrow_type(world, query, CVY_TYPE(T), false, spans, capacity)
#define cvy_borrow_write(world, query, T, spans, capacity)                                                   \
    cvy_borrow_type(world, query, CVY_TYPE(T), true, spans, capacity)
CVY_API size_t cvy_borrow_type(cvy_world *world, cvy_query query, const cvy_type *type, bool writes,
                               cvy_column_span *spans, size_t capacity);

/* Reader. The world's own descriptor of the type of that name, which serves wherever CVY_TYPE does and is
 * valid as long as the world. Null if the world has not met the type. */
CVY_API const cvy_type *cvy_type_find(cvy_world *world, const char *name);

/* Reader. Copies up to `capacity` such descriptors, in strcmp's order of their names, and returns how many
 * there are; zero on failure. Built-in types count, and a restore or load forgets none. */
CVY_API size_t cvy_world_types(cvy_world *world, const cvy_type **types, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
