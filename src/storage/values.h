/* Values that are more than their bytes: buffers, types with hooks, and entity fields.
 *
 * A value that the user hands over is adopted: the world takes its bytes, and with them the duty to destroy
 * it. A buffer is the exception: its items are copied, and the user keeps the original. */
#ifndef COVEY_STORAGE_VALUES_H
#define COVEY_STORAGE_VALUES_H

#include "storage/store.h"

#include <string.h>

/* How CVY_BUFFER's struct begins. The items, or a pointer to them, follow at cvy_buffer_offset. */
typedef struct cvy_buffer {
    uint32_t count;
    uint32_t spilled; /* the capacity on the heap, or zero while the items are inline */
} cvy_buffer;

static inline size_t cvy_buffer_offset(const cvy_type *type)
{
    return CVY_MAX(sizeof(cvy_buffer), type->alignment);
}

static inline char *cvy_buffer_items(const cvy_type *type, const void *buffer)
{
    char *items = (char *)buffer + cvy_buffer_offset(type);
    if (((const cvy_buffer *)buffer)->spilled) {
        memcpy(&items, (const void *)items, sizeof(void *));
    }
    return items;
}

static inline void cvy_buffer_point(const cvy_type *type, void *buffer, char *items, uint32_t capacity)
{
    ((cvy_buffer *)buffer)->spilled = capacity;
    memcpy((char *)buffer + cvy_buffer_offset(type), &items, sizeof items);
}

/* Appends items, or zeros if `items` is null. They may be the buffer's own. Any thread; reports failure. */
cvy_result cvy_buffer_extend(cvy_store *store, const cvy_type *type, void *buffer, const void *items,
                             size_t count);

/* Null, or what is wrong with a buffer that the user wrote. */
const char *cvy_buffer_fault(const cvy_type *type, const void *buffer);

/* Small copies, without the call. Null `from` is zero. */
CVY_INLINE void cvy_bytes_copy(void *to, const void *from, size_t size)
{
    static const char zeros[16];
    const char *source = from ? from : zeros;
    if (size == 12) {
        memcpy(to, source, 12);
    } else if (size == 4) {
        memcpy(to, source, 4);
    } else if (size == 8) {
        memcpy(to, source, 8);
    } else if (size == 16) {
        memcpy(to, source, 16);
    } else if (from && size > 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy((char *)to + size - 16, source + size - 16, 16);
    } else if (from) {
        memcpy(to, from, size);
    } else {
        memset(to, 0, size);
    }
}

/* Copies `middle` to `to`, and then `from` to `middle`. Any two may be the same. */
CVY_INLINE void cvy_bytes_shift(void *to, void *middle, const void *from, size_t size)
{
    if (size == 12) {
        memmove(to, middle, 8);
        memmove((char *)to + 8, (char *)middle + 8, 4);
        memmove(middle, from, 8);
        memmove((char *)middle + 8, (const char *)from + 8, 4);
    } else if (size == 4) {
        memmove(to, middle, 4);
        memmove(middle, from, 4);
    } else if (size == 8) {
        memmove(to, middle, 8);
        memmove(middle, from, 8);
    } else {
        memmove(to, middle, size);
        memmove(middle, from, size);
    }
}

/* Later versions may give meaning to what this refuses. */
static inline bool cvy_value_has_unknown_bits(const cvy_value *value)
{
    return ((uint64_t)value->reserved << 32 | value->is_array) > 1;
}

#define CVY_UNKNOWN_VALUE_FORMAT "the value of %s has an is_array above 1, or sets `reserved`"

bool cvy_value_holds_pending(const cvy_type *type, const void *data);

/* Writes `count` copies of one value's bytes. */
void cvy_bytes_repeat(void *to, const void *from, size_t size, size_t count);

/* Checks a value from the user: a sound buffer, and no pending entity in its fields. Reports failure. */
cvy_result cvy_value_check(cvy_store *store, const cvy_component *component, const void *data);

/* Reports unless the type can be copied. `action` completes "cannot ...". */
cvy_result cvy_component_check_copy(cvy_store *store, const cvy_component *component, const char *action);

/* Makes values, each of which holds the bytes of an original, independent of it: spills buffers anew, and
 * runs the copy hook. Originals lie `stride` apart. Only buffers can fail, and are then all left empty. */
bool cvy_values_separate(cvy_store *store, const cvy_type *type, void *values, size_t count,
                         const void *originals, size_t stride);

/* Frees buffers, and runs the destroy hook. */
void cvy_values_drop(cvy_store *store, const cvy_type *type, void *values, size_t count);

/* Drops the values in some rows, except in the columns that `kept`, which may be null, has too. */
void cvy_rows_drop(cvy_store *store, const cvy_table *table, size_t row, size_t count, const cvy_table *kept);

/* Adopts a value, or zero, into raw memory. False if memory runs out. */
bool cvy_value_adopt(cvy_store *store, const cvy_component *component, void *to, const void *data);

/* Drops the value at `to` and adopts another. Reports failure, which changes nothing. */
cvy_result cvy_value_overwrite(cvy_store *store, const cvy_component *component, void *to, const void *data);

/* Replaces each entity field that is not null, in values or their items, with what `map` returns for it. It
 * writes only those that change, so with a `map` that changes none it only reads. */
void cvy_values_map_entities(const cvy_type *type, void *values, size_t count,
                             cvy_entity (*map)(void *context, cvy_entity entity), void *context);

#endif
