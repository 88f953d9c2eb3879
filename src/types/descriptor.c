/* Checks descriptors, and compares them. */
#include "types/descriptor.h"

#include "context/failure.h"
#include "types/details.h"
#include "types/values.h"

uint64_t cvy_text_hash(const char *text, size_t size)
{
    const size_t length = size ? strnlen(text, size) : 0;
    uint64_t key = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < CVY_MAX(length, CVY_KEY_SPAN_); i++) {
        key = (key ^ (i < length ? (unsigned char)text[i] : 0U)) * UINT64_C(0x100000001b3);
    }
    return key;
}

uint64_t cvy_type_key(const char *name)
{
    return name ? cvy_text_hash(name, strlen(name)) : 0;
}

uint64_t cvy_key_compute(const cvy_type *type)
{
    uint64_t key = cvy_known_key_of(type);
    if (!key) {
        key = cvy_type_key(type->name);
        _Atomic uint64_t *cache = cvy_key_cache_of(type);
        if (cache) {
            atomic_store_explicit(cache, key, memory_order_relaxed);
        }
    }
    return key;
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
    /* Every machine leaves room for a 64-bit pointer, so that the others can read its saves. */
    uint64_t room = CVY_MAX((uint64_t)type->item_size * type->inline_capacity, sizeof(uint64_t));
    bool fits = type->alignment >= sizeof(uint64_t) && type->item_size <= CVY_MAX_COMPONENT_SIZE &&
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
    if (type->kind >= 2 * CVY_LOCAL || ((type->kind & CVY_CLEANUP) && (type->kind & CVY_INHERITED))) {
        return "is of no known kind";
    }
    if (cvy_type_is_sparse(type) && (type->kind & ~(uint32_t)(CVY_SPARSE | CVY_LOCAL | CVY_TRANSIENT))) {
        return "is sparse or local, so it cannot be a cleanup, enableable or inherited type";
    }
    const char *fault = layout_fault(type, code);
    fault = fault ? fault : cvy_fields_fault(type, code);
    return fault ? fault : cvy_details_fault(type, code);
}

static const char *fields_conflict(const cvy_type *known, const cvy_type *type)
{
    if (cvy_details_of(known).count || cvy_details_of(type).count) {
        const uint64_t ours = cvy_enums_digest(known), theirs = cvy_enums_digest(type);
        return cvy_fields_digest(known) != cvy_fields_digest(type) ? "list of fields"
               : ours && theirs && ours != theirs                  ? "list of constants for an enum"
                                                                   : NULL;
    }
    if (cvy_field_count(known) != cvy_field_count(type)) {
        return "list of fields";
    }
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        const cvy_field *ours = &known->fields->items[i];
        const cvy_field *theirs = &type->fields->items[i];
        if (ours->kind != theirs->kind || ours->offset != theirs->offset || ours->count != theirs->count ||
            strcmp(ours->name, theirs->name) != 0) {
            return "list of fields";
        }
        if (ours->reserved != theirs->reserved) {
            return "rule for a relation in its list of fields";
        }
    }
    return NULL;
}

const char *cvy_type_conflict(const cvy_type *known, const cvy_type *type)
{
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
    if (cvy_hook_set_of(known) != cvy_hook_set_of(type)) {
        return "set of hooks";
    }
    if (CVY_LATER_MEMBER(known, version) != CVY_LATER_MEMBER(type, version)) {
        return "version";
    }
    const char *conflict = fields_conflict(known, type);
    return conflict ? conflict : cvy_defaults_agree(known, type) ? NULL : "default value";
}
