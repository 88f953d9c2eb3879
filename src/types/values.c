/* Copies, destroys and rewrites values. */
#include "types/values.h"

static void free_spill(const cvy_context *context, const cvy_type *type, const cvy_buffer *buffer)
{
    if (buffer->spilled) {
        cvy_release(&context->allocator, cvy_buffer_items(type, buffer),
                    (size_t)buffer->spilled * type->item_size, type->alignment);
    }
}

cvy_result cvy_buffer_extend(cvy_context *context, const cvy_type *type, void *buffer, const void *items,
                             size_t count)
{
    cvy_buffer *header = buffer;
    if (count > CVY_MAX_BUFFER_ITEMS - header->count) {
        return cvy_fail(context, CVY_ERROR_LIMIT,
                        "%zu more items in buffer %s would pass CVY_MAX_BUFFER_ITEMS", count, type->name);
    }
    size_t used = (size_t)header->count * type->item_size;
    size_t capacity = header->spilled ? header->spilled : type->inline_capacity;
    char *target = cvy_buffer_items(type, buffer);
    bool grows = header->count + count > capacity;
    if (grows) {
        capacity = CVY_MIN(CVY_MAX(header->count + count, 2 * capacity), CVY_MAX_BUFFER_ITEMS);
        char *grown =
            cvy_allocate(&context->allocator, cvy_block_bytes(0, capacity, type->item_size), type->alignment);
        if (!grown) {
            return cvy_fail(context, CVY_ERROR_MEMORY, "out of memory while growing buffer %s to %zu items",
                            type->name, header->count + count);
        }
        target = memcpy(grown, target, used);
    }
    cvy_bytes_copy(target + used, items, count * type->item_size);
    if (grows) {
        free_spill(context, type, header);
        cvy_buffer_point(type, buffer, target, (uint32_t)capacity);
    }
    header->count += (uint32_t)count;
    return CVY_OK;
}

const char *cvy_buffer_fault(const cvy_type *type, const void *buffer)
{
    const cvy_buffer *header = buffer;
    if (header->count > CVY_MAX_BUFFER_ITEMS) {
        return "has more than CVY_MAX_BUFFER_ITEMS items";
    }
    if (!header->spilled && header->count > type->inline_capacity) {
        return "has a count above its inline capacity; write it with CVY_ITEMS";
    }
    return header->count && !cvy_buffer_items(type, buffer) ? "has a count, but its items are null" : NULL;
}

static cvy_entity notice_pending(void *found, cvy_entity entity)
{
    *(bool *)found |= cvy_entity_is_pending(entity);
    return entity;
}

static bool value_holds_pending(const cvy_type *type, const void *data)
{
    bool pending = false;
    cvy_values_map_entities(type, (void *)data, 1, notice_pending, &pending);
    return pending;
}

cvy_result cvy_value_check(cvy_context *context, const cvy_component *component, const void *data)
{
    const cvy_type *type = &component->type;
    const char *fault = data && type->item_size ? cvy_buffer_fault(type, data) : NULL;
    if (fault) {
        bool too_long = ((const cvy_buffer *)data)->count > CVY_MAX_BUFFER_ITEMS;
        return cvy_fail(context, too_long ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT, "buffer %s %s", type->name,
                        fault);
    }
    bool pending = data && component->has_entities && value_holds_pending(type, data);
    return pending ? cvy_fail(context, CVY_ERROR_STALE,
                              "a value of %s holds a pending entity: only commands and events can carry one, "
                              "until its sync point",
                              type->name)
                   : CVY_OK;
}

cvy_result cvy_component_check_copy(cvy_context *context, const cvy_component *component, const char *action)
{
    if (component->type.destroy && !component->type.copy) {
        return cvy_fail(context, CVY_ERROR_TYPE, "cannot %s: %s has a destroy hook but no copy hook", action,
                        component->type.name);
    }
    return CVY_OK;
}

static bool separate_buffer(const cvy_context *context, const cvy_type *type, cvy_buffer *buffer)
{
    if (!buffer->spilled) {
        return true;
    }
    const char *items = cvy_buffer_items(type, buffer);
    size_t size = (size_t)buffer->count * type->item_size;
    buffer->spilled = 0;
    if (buffer->count > type->inline_capacity) {
        char *spill = cvy_allocate(&context->allocator, size, type->alignment);
        if (!spill) {
            return false;
        }
        cvy_buffer_point(type, buffer, spill, buffer->count);
    }
    cvy_bytes_copy(cvy_buffer_items(type, buffer), items, size);
    return true;
}

void cvy_buffers_trim(const cvy_context *context, const cvy_type *type, void *values, size_t count)
{
    for (size_t i = 0; type->item_size && i < count; i++) {
        cvy_buffer *buffer = (void *)((char *)values + i * type->size);
        const uint32_t spilled = buffer->spilled;
        if (spilled <= buffer->count) {
            continue;
        }
        char *items = cvy_buffer_items(type, buffer);
        if (separate_buffer(context, type, buffer)) {
            cvy_release(&context->allocator, items, (size_t)spilled * type->item_size, type->alignment);
        } else {
            buffer->spilled = spilled;
        }
    }
}

bool cvy_values_separate(cvy_context *context, const cvy_type *type, void *values, size_t count,
                         const void *originals, size_t stride)
{
    char *bytes = values;
    for (size_t i = 0; type->item_size && i < count; i++) {
        if (!separate_buffer(context, type, (cvy_buffer *)(void *)(bytes + i * type->size))) {
            cvy_values_drop(context, type, values, i);
            memset(values, 0, count * type->size);
            return false;
        }
    }
    if (type->copy) {
        unsigned gate = cvy_gate_shut_for_hooks(context);
        for (size_t i = 0; i < count; i++) {
            type->copy(bytes + i * type->size, (const char *)originals + i * stride, type->context);
        }
        cvy_gate_swap(context, gate);
    }
    return true;
}

size_t cvy_value_save(cvy_context *context, const cvy_type *type, const void *value, void *bytes,
                      size_t capacity, cvy_result *result)
{
    const unsigned raised = cvy_failures_raised(&context->failures);
    char no_room = 0; /* so that a hook never sees null */
    const size_t size = type->save(value, capacity ? bytes : &no_room, capacity, type->context);
    if (!*result && cvy_failures_raised(&context->failures) != raised) {
        *result = CVY_ERROR_CALLBACK;
    }
    return size;
}

void cvy_values_drop(cvy_context *context, const cvy_type *type, void *values, size_t count)
{
    char *bytes = values;
    for (size_t i = 0; type->item_size && i < count; i++) {
        free_spill(context, type, (cvy_buffer *)(void *)(bytes + i * type->size));
    }
    if (type->destroy) {
        unsigned gate = cvy_gate_shut_for_hooks(context);
        for (size_t i = 0; i < count; i++) {
            type->destroy(bytes + i * type->size, type->context);
        }
        cvy_gate_swap(context, gate);
    }
}

bool cvy_value_adopt(cvy_context *context, const cvy_component *component, void *to, const void *data)
{
    const cvy_type *type = &component->type;
    cvy_bytes_copy(to, data, type->size);
    return !type->item_size || cvy_values_separate(context, type, to, 1, data, 0);
}

cvy_result cvy_value_overwrite(cvy_context *context, const cvy_component *component, void *to,
                               const void *data)
{
    const cvy_type *type = &component->type;
    if (to == data) {
        return CVY_OK;
    }
    if (!type->item_size) {
        cvy_values_drop(context, type, to, 1);
        cvy_bytes_copy(to, data, type->size);
        return CVY_OK;
    }
    /* A buffer keeps its memory. The new items may be some of the old, which then fit. */
    cvy_buffer *buffer = to;
    uint32_t count = data ? ((const cvy_buffer *)data)->count : 0;
    uint32_t old_count = buffer->count;
    if (count <= (buffer->spilled ? buffer->spilled : type->inline_capacity)) {
        if (count) {
            memmove(cvy_buffer_items(type, to), cvy_buffer_items(type, data),
                    (size_t)count * type->item_size);
        }
        buffer->count = count;
        return CVY_OK;
    }
    buffer->count = 0;
    cvy_result result = cvy_buffer_extend(context, type, to, cvy_buffer_items(type, data), count);
    buffer->count = result ? old_count : count;
    return result;
}

static void map_fields(const cvy_type *type, char *items, size_t count, size_t size,
                       cvy_entity (*map)(void *argument, cvy_entity entity), void *argument)
{
    const cvy_details details = cvy_details_of(type);
    for (const cvy_detail *detail = details.items; detail && detail < details.items + details.count;
         detail++) {
        for (size_t k = 0; detail->nested && count && k < detail->count; k++) {
            map_fields(detail->nested, items + detail->offset + k * detail->nested->size, count, size, map,
                       argument);
        }
    }
    for (size_t index = 0; index < cvy_field_count(type); index++) {
        const cvy_field *field = &type->fields->items[index];
        for (size_t i = 0; cvy_field_base(field) == CVY_ENTITY && i < count; i++) {
            if (!cvy_field_exists(field, items + i * size)) {
                continue;
            }
            char *at = items + i * size + field->offset;
            for (uint32_t left = field->count; left; left--, at += sizeof(cvy_entity)) {
                cvy_entity entity = 0;
                memcpy(&entity, at, sizeof entity);
                cvy_entity mapped = entity ? map(argument, entity) : 0;
                if (mapped != entity) {
                    memcpy(at, &mapped, sizeof mapped);
                }
            }
        }
    }
}

void cvy_values_map_entities(const cvy_type *type, void *values, size_t count,
                             cvy_entity (*map)(void *argument, cvy_entity entity), void *argument)
{
    if (!type->fields && !cvy_details_of(type).count) {
        return;
    }
    if (!type->item_size) {
        map_fields(type, values, count, type->size, map, argument);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const cvy_buffer *buffer = (const cvy_buffer *)(const void *)((char *)values + i * type->size);
        map_fields(type, cvy_buffer_items(type, buffer), buffer->count, type->item_size, map, argument);
    }
}
