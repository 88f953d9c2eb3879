/* Values that are more than their bytes: buffers, types with hooks, and entity fields.
 *
 * A value that the user hands over is adopted: the world takes its bytes, and with them the duty to destroy
 * it. A buffer is the exception: its items are copied, and the user keeps the original. */
#ifndef COVEY_TYPES_VALUES_H
#define COVEY_TYPES_VALUES_H

#include "base/bytes.h"
#include "types/registry.h"

/* The top bit of a handle says that it is pending: a command will spawn its entity at the next sync point. */
#define CVY_PENDING_BIT (UINT64_C(1) << 63)

static inline bool cvy_entity_is_pending(cvy_entity entity)
{
    return (entity & CVY_PENDING_BIT) != 0;
}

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
cvy_result cvy_buffer_extend(cvy_context *context, const cvy_type *type, void *buffer, const void *items,
                             size_t count);

/* The same, with no call if the items fit. */
CVY_INLINE cvy_result cvy_buffer_add(cvy_context *context, const cvy_type *type, void *buffer,
                                     const void *items, size_t count)
{
    cvy_buffer *header = buffer;
    const size_t used = header->count;
    if (CVY_UNLIKELY(used + count > (header->spilled ? header->spilled : type->inline_capacity))) {
        return cvy_buffer_extend(context, type, buffer, items, count);
    }
    header->count = (uint32_t)(used + count);
    cvy_bytes_copy(cvy_buffer_items(type, buffer) + used * type->item_size, items, count * type->item_size);
    return CVY_OK;
}

/* Frees the room that buffers have beyond their items, where memory allows. Other values stay as they are. */
void cvy_buffers_trim(const cvy_context *context, const cvy_type *type, void *values, size_t count);

/* Null, or what is wrong with a buffer that the user wrote. */
const char *cvy_buffer_fault(const cvy_type *type, const void *buffer);

/* Later versions may give meaning to what this refuses. */
static inline bool cvy_value_has_unknown_bits(const cvy_value *value)
{
    return ((uint64_t)value->reserved << 32 | value->is_array) > 1;
}

/* True for a CVY_DEFAULT that stands for the component's `initial`. It has unknown bits, to keep it from the
 * quick paths. */
static inline bool cvy_value_is_default(const cvy_value *value)
{
    return value->reserved == 1 && !value->is_array && !value->data && cvy_details_of(value->type).count;
}

#define CVY_UNKNOWN_VALUE_FORMAT "the value of %s has an is_array above 1, or sets `reserved`"

/* True if a value of a type that cvy_component_recognises_plain accepts has a pending entity. It makes no
 * call. */
CVY_INLINE bool cvy_plain_value_holds_pending(const cvy_component *component, const void *data)
{
    for (uint64_t words = component->entity_words; CVY_UNLIKELY(words) && data; words &= words - 1) {
        cvy_entity entity = 0;
        memcpy(&entity, (const char *)data + cvy_lowest_bit(words) * sizeof entity, sizeof entity);
        if (cvy_entity_is_pending(entity)) {
            return true;
        }
    }
    return false;
}

/* True if the value is of a plain type, and needs neither cvy_component_resolve nor cvy_value_check. */
CVY_INLINE bool cvy_value_is_ready(const cvy_component *component, const cvy_type *type, const void *data)
{
    return CVY_LIKELY(cvy_component_recognises_plain(component, type)) &&
           !cvy_plain_value_holds_pending(component, data);
}

/* Checks a value from the user: a sound buffer, and no pending entity in its fields. Reports failure. */
cvy_result cvy_value_check(cvy_context *context, const cvy_component *component, const void *data);

/* Reports unless the type can be copied. `action` completes "cannot ...". */
cvy_result cvy_component_check_copy(cvy_context *context, const cvy_component *component, const char *action);

/* Makes values, each of which holds the bytes of an original, independent of it: spills buffers anew, and
 * runs the copy hook. Originals lie `stride` apart. Only buffers can fail, and are then all left empty. */
bool cvy_values_separate(cvy_context *context, const cvy_type *type, void *values, size_t count,
                         const void *originals, size_t stride);

/* Runs the save hook, and returns the size that it gave. If the hook calls cvy_world_fail, which reports,
 * this sets `result` unless that holds an error already. */
size_t cvy_value_save(cvy_context *context, const cvy_type *type, const void *value, void *bytes,
                      size_t capacity, cvy_result *result);

/* Frees buffers, and runs the destroy hook. */
void cvy_values_drop(cvy_context *context, const cvy_type *type, void *values, size_t count);

/* Adopts a value, or zero, into raw memory. False if memory runs out. */
bool cvy_value_adopt(cvy_context *context, const cvy_component *component, void *to, const void *data);

/* Drops the value at `to` and adopts another. Reports failure, which changes nothing. */
cvy_result cvy_value_overwrite(cvy_context *context, const cvy_component *component, void *to,
                               const void *data);

/* Replaces each entity field that is not null, in values or their items, with what `map` returns for it. It
 * writes only those that change, so with a `map` that changes none it only reads. */
void cvy_values_map_entities(const cvy_type *type, void *values, size_t count,
                             cvy_entity (*map)(void *argument, cvy_entity entity), void *argument);

#endif
