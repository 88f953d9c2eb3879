/* Records and applies the command that sets one member of a component, and finds the entities in it. */
#include "commands/set_field.h"

#include "change/sparse.h"
#include "commands/record.h"

static const char *field_write_fault(const cvy_type *type)
{
    if (!type->size) {
        return "is a tag";
    }
    if (cvy_type_owns(type)) {
        return type->item_size ? "is a buffer" : "has a copy or destroy hook";
    }
    return NULL;
}

cvy_result cvy_defer_set_field_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                                    size_t offset, size_t size, const void *data)
{
    cvy_result result = cvy_record_check_type(commands, type);
    if (result) {
        return result;
    }
    const char *fault = field_write_fault(type);
    if (fault) {
        return cvy_commands_fail(commands, CVY_ERROR_TYPE, "cannot set a field of %s, which %s", type->name,
                                 fault);
    }
    if (!size || offset > type->size || size > type->size - offset) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT,
                                 "cannot set a field of %zu bytes at offset %zu of %s, which has %u bytes",
                                 size, offset, type->name, (unsigned)type->size);
    }
    cvy_field_write *write =
        cvy_record_complex(commands, CVY_COMMAND_SET_FIELD, entity, type, sizeof *write + size, &result);
    if (write) {
        *write = (cvy_field_write){type, (uint32_t)offset, (uint32_t)size};
        cvy_bytes_copy(write->data, data, size);
    }
    return result;
}

static bool write_covers(const cvy_field_write *write, size_t offset, size_t size)
{
    return offset >= write->offset && offset + size <= (size_t)write->offset + write->size;
}

static void map_entity_field(cvy_field_write *write, const cvy_field *field, uint32_t base,
                             cvy_field_map_fn map, void *context)
{
    const cvy_field *selector = cvy_field_selector(field);
    const bool is_certain =
        !selector || write_covers(write, (size_t)base + selector->offset, cvy_field_size(selector));
    if (selector && is_certain) {
        cvy_field written = *selector;
        written.offset += base - write->offset;
        if (!cvy_field_is_selected(field, &written, write->data)) {
            return;
        }
    }
    const size_t begin = (size_t)base + field->offset;
    for (size_t at = begin; at < begin + cvy_field_size(field); at += sizeof(cvy_entity)) {
        if (write_covers(write, at, sizeof(cvy_entity))) {
            cvy_entity entity = 0;
            memcpy(&entity, write->data + (at - write->offset), sizeof entity);
            entity = map(context, entity, is_certain);
            memcpy(write->data + (at - write->offset), &entity, sizeof entity);
        }
    }
}

/* A struct of this type lies at `base` in the value. */
static void map_struct_entities(cvy_field_write *write, const cvy_type *type, uint32_t base,
                                cvy_field_map_fn map, void *context)
{
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        if (cvy_field_base(&type->fields->items[i]) == CVY_ENTITY) {
            map_entity_field(write, &type->fields->items[i], base, map, context);
        }
    }
    const cvy_details details = cvy_details_of(type);
    for (size_t i = 0; i < details.count; i++) {
        const cvy_detail *detail = &details.items[i];
        for (uint32_t k = 0; detail->nested && k < detail->count; k++) {
            map_struct_entities(write, detail->nested, base + detail->offset + k * detail->nested->size, map,
                                context);
        }
    }
}

void cvy_field_write_map_entities(cvy_field_write *write, cvy_field_map_fn map, void *context)
{
    map_struct_entities(write, write->type, 0, map, context);
}

bool cvy_field_write_apply(cvy_store *store, cvy_entity entity, const cvy_field_write *write)
{
    char *value = cvy_value_edit(store, entity, cvy_component_find(&store->types, cvy_key_of(write->type)));
    if (value) {
        cvy_bytes_move(value + write->offset, write->data, write->size);
    }
    return value != NULL;
}
