/* Checks descriptors, compares them, and copies them into a world. */
#include "storage/component.h"

#include "storage/resources.h"
#include "storage/store.h"
#include "storage/values.h"

#include <string.h>

uint64_t cvy_type_key(const char *name)
{
    if (!name) {
        return 0;
    }
    uint64_t key = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; *name || i < CVY_KEY_SPAN_; i++) {
        key = (key ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
        name += *name != 0;
    }
    return key;
}

static size_t field_count(const cvy_type *type)
{
    return type->fields ? type->fields->count : 0;
}

static uint64_t field_end(const cvy_field *field)
{
    return field->offset + (uint64_t)field->count * (field->kind & 0xffU);
}

static bool field_kind_exists(uint32_t kind)
{
    static const uint32_t kinds[] = {CVY_I8,  CVY_I16, CVY_I32, CVY_I64,  CVY_U8,   CVY_U16,   CVY_U32,
                                     CVY_U64, CVY_F32, CVY_F64, CVY_BOOL, CVY_CHAR, CVY_ENTITY};
    for (size_t i = 0; i < CVY_LENGTH(kinds); i++) {
        if (kinds[i] == kind) {
            return true;
        }
    }
    return false;
}

static const char *fields_fault(const cvy_type *type, cvy_result *code)
{
    if (field_count(type) > CVY_MAX_FIELDS) {
        *code = CVY_ERROR_LIMIT;
        return "has more than CVY_MAX_FIELDS fields";
    }
    if (field_count(type) && !type->fields->items) {
        return "has a null list of fields";
    }
    for (size_t i = 0; i < field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        cvy_result name_code = CVY_OK;
        if (cvy_name_fault(field->name, &name_code)) {
            *code = name_code;
            return "has a field whose name is empty or longer than CVY_MAX_NAME bytes";
        }
        if (!field_kind_exists(field->kind) || !field->count || field->reserved) {
            return "has a field of no known kind, or smaller than its kind";
        }
        if (field_end(field) > (type->item_size ? type->item_size : type->size)) {
            return "has a field that reaches past its end";
        }
        for (const cvy_field *other = type->fields->items; other < field; other++) {
            if (strcmp(other->name, field->name) == 0 ||
                (other->offset < field_end(field) && field->offset < field_end(other))) {
                return "has two fields that overlap or share a name";
            }
        }
    }
    return NULL;
}

static const char *layout_fault(const cvy_type *type, cvy_result *code)
{
    if (type->size > CVY_MAX_COMPONENT_SIZE || type->alignment > CVY_MAX_ALIGNMENT) {
        *code = CVY_ERROR_LIMIT;
        return "is past CVY_MAX_COMPONENT_SIZE or CVY_MAX_ALIGNMENT";
    }
    if (type->size &&
        (!type->alignment || (type->alignment & (type->alignment - 1)) || type->size % type->alignment)) {
        return "needs an alignment that is a power of two and divides its size";
    }
    if (!type->size && (cvy_type_owns(type) || type->save || type->load)) {
        return "is a tag, which can have no hooks or items";
    }
    if (type->size && (type->kind & CVY_INHERITED)) {
        return "has data, and only a tag can be inherited";
    }
    if (!type->item_size) {
        return type->inline_capacity ? "has an inline capacity but no item size" : NULL;
    }
    if (type->copy || type->destroy || type->save || type->load) {
        return "is a buffer, which can have no hooks";
    }
    uint64_t room = CVY_MAX((uint64_t)type->item_size * type->inline_capacity, sizeof(void *));
    bool fits = type->alignment >= _Alignof(void *) && type->item_size <= CVY_MAX_COMPONENT_SIZE &&
                cvy_buffer_offset(type) + room <= type->size;
    return fits ? NULL : "is not laid out as CVY_BUFFER lays out a buffer";
}

const char *cvy_type_fault(const cvy_type *type, cvy_result *code)
{
    *code = CVY_ERROR_ARGUMENT;
    cvy_type known;
    if (type->descriptor_size && (type->descriptor_size < CVY_LEAST_TYPE_SIZE ||
                                  !cvy_descriptor_read(&known, sizeof known, type, type->descriptor_size))) {
        return "has a descriptor of a size that this version of Covey does not know";
    }
    if (cvy_name_fault(type->name, code)) {
        return "has a name that is empty or longer than CVY_MAX_NAME bytes";
    }
    *code = CVY_ERROR_ARGUMENT;
    if (type->key && type->key != cvy_type_key(type->name)) {
        return "has a key that is not cvy_type_key of its name";
    }
    if (type->kind >= 2 * CVY_MANAGED_ || ((type->kind & CVY_CLEANUP) && (type->kind & CVY_INHERITED))) {
        return "is of no known kind";
    }
    const char *fault = layout_fault(type, code);
    return fault ? fault : fields_fault(type, code);
}

const char *cvy_component_conflict(const cvy_component *component, const cvy_type *type)
{
    const cvy_type *known = &component->type;
    if (strcmp(known->name, type->name) != 0) {
        return "name with the same hash";
    }
    if (known->size != type->size) {
        return "size";
    }
    if (known->size && known->alignment != type->alignment) {
        return "alignment";
    }
    if (known->kind != type->kind || known->item_size != type->item_size ||
        known->inline_capacity != type->inline_capacity) {
        return "kind";
    }
    if (!known->copy != !type->copy || !known->destroy != !type->destroy || !known->save != !type->save ||
        !known->load != !type->load) {
        return "set of hooks";
    }
    if (field_count(known) != field_count(type)) {
        return "list of fields";
    }
    for (size_t i = 0; i < field_count(type); i++) {
        const cvy_field *ours = &known->fields->items[i];
        const cvy_field *theirs = &type->fields->items[i];
        if (ours->kind != theirs->kind || ours->offset != theirs->offset || ours->count != theirs->count ||
            strcmp(ours->name, theirs->name) != 0) {
            return "list of fields";
        }
    }
    return NULL;
}

cvy_result cvy_fail_type(cvy_store *store, const cvy_component *component, const cvy_type *type)
{
    if (!type) {
        return cvy_fail(store, CVY_ERROR_ARGUMENT, "the type is null");
    }
    cvy_result code = CVY_OK;
    const char *fault = cvy_type_fault(type, &code);
    if (fault || !component) {
        return cvy_fail(store, code, "type %.255s %s", type->name ? type->name : "(null)",
                        fault ? fault : "is unknown");
    }
    const char *conflict = cvy_component_conflict(component, type);
    return cvy_fail(store, CVY_ERROR_TYPE,
                    "type %s (%u bytes) has another %s than the %s (%u bytes) that this world met first",
                    type->name, type->size, conflict ? conflict : "definition", component->type.name,
                    component->type.size);
}

static bool copy_fields(cvy_store *store, cvy_component *component, const cvy_type *type)
{
    size_t count = field_count(type);
    if (!count) {
        return true;
    }
    cvy_field *fields = cvy_allocate_zeroed(&store->allocator, count * sizeof *fields, _Alignof(cvy_field));
    if (!fields) {
        return false;
    }
    component->fields = (cvy_fields){fields, count};
    component->type.fields = &component->fields;
    for (size_t i = 0; i < count; i++) {
        fields[i] = type->fields->items[i];
        fields[i].name = cvy_text_copy(&store->allocator, fields[i].name);
        if (!fields[i].name) {
            return false;
        }
        component->has_entities |= fields[i].kind == CVY_ENTITY;
    }
    return true;
}

static cvy_component *make_component(cvy_store *store, const cvy_type *type)
{
    const cvy_allocator *allocator = &store->allocator;
    if (!CVY_RESERVE(allocator, &store->components, store->components.count + 1) ||
        !cvy_map_reserve(allocator, &store->components_by_key, 1)) {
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
    if (!component->type.name || !copy_fields(store, component, type)) {
        cvy_component_release(store, component);
        return NULL;
    }
    component->id = (uint32_t)store->components.count;
    component->owns = cvy_type_owns(type);
    store->has_hooks |= type->copy || type->destroy;
    store->components.items[store->components.count++] = component;
    cvy_map_insert(&store->components_by_key, component->type.key, component);
    return component;
}

cvy_result cvy_component_register(cvy_store *store, const cvy_type *type, cvy_component **out)
{
    cvy_result code = CVY_OK;
    /* The world's own copy has been checked, which takes long for a type of many fields. */
    *out = type && type->key ? cvy_map_find(&store->components_by_key, type->key) : NULL;
    if (*out && type == &(*out)->type) {
        return CVY_OK;
    }
    *out = NULL;
    if (!type || cvy_type_fault(type, &code)) {
        return cvy_fail_type(store, NULL, type);
    }
    cvy_component *component = cvy_map_find(&store->components_by_key, cvy_key_of(type));
    if (component && cvy_component_conflict(component, type)) {
        return cvy_fail_type(store, component, type);
    }
    if (!component) {
        if (store->components.count == CVY_MAX_TYPES) {
            return cvy_fail(store, CVY_ERROR_LIMIT, "type %s is one more than CVY_MAX_TYPES", type->name);
        }
        if ((type->kind & CVY_MANAGED_) && store->links) {
            return cvy_fail(store, CVY_ERROR_TYPE, "type %s claims to be built in", type->name);
        }
        component = make_component(store, type);
        if (!component) {
            return cvy_fail(store, CVY_ERROR_MEMORY, "out of memory while registering type %s", type->name);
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

cvy_result cvy_component_resolve(cvy_store *store, const cvy_type *type, cvy_component **out)
{
    *out = type && type->key ? cvy_map_find(&store->components_by_key, type->key) : NULL;
    return *out && cvy_component_recognises(*out, type) ? CVY_OK : cvy_component_register(store, type, out);
}

cvy_result cvy_component_make_channel(cvy_store *store, cvy_component *component)
{
    if (component->owns || !component->type.size) {
        return cvy_fail(
            store, CVY_ERROR_TYPE,
            "%s cannot be sent, collected or reduced: that takes plain data, not a tag, a buffer or "
            "a type with hooks",
            component->type.name);
    }
    if (!component->is_channel) {
        component->is_channel = true;
        component->next_channel = store->channels;
        store->channels = component;
    }
    return CVY_OK;
}

void cvy_component_release(cvy_store *store, cvy_component *component)
{
    const cvy_allocator *allocator = &store->allocator;
    CVY_FREE(allocator, &component->columns);
    CVY_FREE(allocator, &component->tables);
    cvy_resource_rebind(store, component, NULL);
    cvy_events_free_items(store, component);
    CVY_FREE(allocator, &component->events.cursors);
    cvy_collection_release(&component->collection, allocator);
    for (size_t i = 0; i < component->fields.count; i++) {
        cvy_text_release(allocator, (char *)component->fields.items[i].name);
    }
    cvy_release(allocator, (void *)component->fields.items, component->fields.count * sizeof(cvy_field),
                _Alignof(cvy_field));
    cvy_text_release(allocator, (char *)component->type.name);
    CVY_DELETE(allocator, cvy_component, component);
}
