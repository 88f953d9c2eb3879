/* Copies descriptors into a world. */
#include "types/registry.h"

cvy_result cvy_fail_type(cvy_context *context, const cvy_component *component, const cvy_type *type)
{
    if (!type) {
        return cvy_fail(context, CVY_ERROR_ARGUMENT, "the type is null");
    }
    cvy_result code = CVY_OK;
    const char *fault = cvy_type_fault(type, &code);
    if (fault || !component) {
        return cvy_fail(context, code, "type %.255s %s", type->name ? type->name : "(null)",
                        fault ? fault : "is unknown");
    }
    const char *conflict = cvy_type_conflict(&component->type, type);
    return cvy_fail(context, CVY_ERROR_TYPE,
                    "type %s (%u bytes) has another %s than the %s (%u bytes) that this world met first",
                    type->name, type->size, conflict ? conflict : "definition", component->type.name,
                    component->type.size);
}

static bool copy_fields(cvy_context *context, cvy_component *component, const cvy_type *type)
{
    size_t count = cvy_field_count(type);
    if (!count) {
        return true;
    }
    cvy_field *fields = cvy_allocate_zeroed(&context->allocator, count * sizeof *fields, _Alignof(cvy_field));
    if (!fields) {
        return false;
    }
    component->fields = (cvy_fields){fields, count};
    component->type.fields = &component->fields;
    for (size_t i = 0; i < count; i++) {
        fields[i] = type->fields->items[i];
        fields[i].name = cvy_text_copy(&context->allocator, fields[i].name);
        if (!fields[i].name) {
            return false;
        }
        component->has_entities |= fields[i].kind == CVY_ENTITY;
    }
    return true;
}

static void delete_component(cvy_context *context, cvy_component *component)
{
    const cvy_allocator *allocator = &context->allocator;
    for (size_t i = 0; i < component->fields.count; i++) {
        cvy_text_release(allocator, (char *)component->fields.items[i].name);
    }
    cvy_release(allocator, (void *)component->fields.items, component->fields.count * sizeof(cvy_field),
                _Alignof(cvy_field));
    cvy_text_release(allocator, (char *)component->type.name);
    CVY_DELETE(allocator, cvy_component, component);
}

static cvy_component *make_component(cvy_registry *registry, const cvy_type *type)
{
    const cvy_allocator *allocator = &registry->context->allocator;
    if (!CVY_RESERVE(allocator, registry, registry->count + 1) ||
        !cvy_map_reserve(allocator, &registry->by_key, 1)) {
        return NULL;
    }
    cvy_component *component = CVY_NEW(allocator, cvy_component);
    if (!component) {
        return NULL;
    }
    component->type = cvy_type_read(type);
    component->type.descriptor_size = sizeof *type;
    component->type.key = cvy_key_of(type);
    component->type.alignment = type->size ? type->alignment : 1;
    component->type.fields = NULL;
    component->type.name = cvy_text_copy(allocator, type->name);
    if (!component->type.name || !copy_fields(registry->context, component, type)) {
        delete_component(registry->context, component);
        return NULL;
    }
    component->id = (uint32_t)registry->count;
    component->owns = cvy_type_owns(type);
    registry->has_hooks |= type->copy || type->destroy;
    registry->items[registry->count++] = component;
    cvy_map_insert(&registry->by_key, component->type.key, component);
    return component;
}

cvy_result cvy_component_register(cvy_registry *registry, const cvy_type *type, cvy_component **out)
{
    cvy_result code = CVY_OK;
    /* The world's own copy has been checked, which takes long for a type of many fields. */
    *out = type && type->key ? cvy_component_find(registry, type->key) : NULL;
    if (*out && type == &(*out)->type) {
        return CVY_OK;
    }
    *out = NULL;
    if (!type || cvy_type_fault(type, &code)) {
        return cvy_fail_type(registry->context, NULL, type);
    }
    cvy_component *component = cvy_component_find(registry, cvy_key_of(type));
    if (component && cvy_type_conflict(&component->type, type)) {
        return cvy_fail_type(registry->context, component, type);
    }
    if (!component) {
        if (registry->count == CVY_MAX_TYPES) {
            return cvy_fail(registry->context, CVY_ERROR_LIMIT, "type %s is one more than CVY_MAX_TYPES",
                            type->name);
        }
        if ((type->kind & CVY_MANAGED_) && registry->links) {
            return cvy_fail(registry->context, CVY_ERROR_TYPE, "type %s claims to be built in", type->name);
        }
        component = make_component(registry, type);
        if (!component) {
            return cvy_fail(registry->context, CVY_ERROR_MEMORY, "out of memory while registering type %s",
                            type->name);
        }
    }
    component->seen_fields = type->fields;
    if (cvy_type_owns(type) || type->save || type->load || type->context) {
        component->type.copy = type->copy;
        component->type.destroy = type->destroy;
        component->type.save = type->save;
        component->type.load = type->load;
        component->type.context = type->context;
    }
    *out = component;
    return CVY_OK;
}

cvy_result cvy_component_resolve(cvy_registry *registry, const cvy_type *type, cvy_component **out)
{
    *out = type && type->key ? cvy_component_find(registry, type->key) : NULL;
    return *out && cvy_component_recognises(*out, type) ? CVY_OK
                                                        : cvy_component_register(registry, type, out);
}

cvy_result cvy_component_check_channel(cvy_context *context, const cvy_component *component)
{
    if (component->owns || !component->type.size) {
        return cvy_fail(
            context, CVY_ERROR_TYPE,
            "%s cannot be sent, collected or reduced: that takes plain data, not a tag, a buffer or "
            "a type with hooks",
            component->type.name);
    }
    return CVY_OK;
}

cvy_result cvy_registry_init(cvy_registry *registry, cvy_context *context)
{
    const struct {
        const cvy_type *type;
        cvy_component **component;
    } built_in[] = {
        {CVY_TYPE(cvy_prefab), &registry->prefab},
        {CVY_TYPE(cvy_disabled), &registry->disabled},
        {CVY_TYPE(cvy_destroyed), &registry->destroyed},
        {CVY_TYPE(cvy_links), &registry->links},
    };
    registry->context = context;
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < CVY_LENGTH(built_in) && !result; i++) {
        result = cvy_component_register(registry, built_in[i].type, built_in[i].component);
    }
    return result;
}

void cvy_registry_remove_last(cvy_registry *registry)
{
    CVY_ASSERT(registry->count > registry->links->id + (size_t)1);
    cvy_component *component = registry->items[--registry->count];
    cvy_map_remove(&registry->by_key, component->type.key);
    delete_component(registry->context, component);
}

void cvy_registry_release(cvy_registry *registry)
{
    if (!registry->context) {
        return;
    }
    for (size_t i = 0; i < registry->count; i++) {
        delete_component(registry->context, registry->items[i]);
    }
    CVY_FREE(&registry->context->allocator, registry);
    cvy_map_release(&registry->context->allocator, &registry->by_key);
}
