/* Checks a descriptor's details, defaults and former names. */
#include "context/failure.h"
#include "types/conversion.h"
#include "types/details.h"

static const char *constants_fault(const cvy_field *field, const cvy_constants *constants, cvy_result *code)
{
    if (!field || !cvy_field_is_integer(field)) {
        return "has an enum that is not an integer among its `fields`";
    }
    if (constants->count > CVY_MAX_CONSTANTS) {
        *code = CVY_ERROR_LIMIT;
        return "has an enum with more than CVY_MAX_CONSTANTS constants";
    }
    if (!constants->count || !constants->items) {
        return "has an enum with no constants";
    }
    for (size_t i = 0; i < constants->count; i++) {
        const cvy_constant *constant = &constants->items[i];
        if (cvy_name_fault(constant->name, &(cvy_result){CVY_OK})) {
            return "has a constant whose name is empty or longer than CVY_MAX_NAME bytes";
        }
        if (!cvy_field_holds(field, (uint64_t)constant->value)) {
            return "has a constant that does not fit its field";
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(constants->items[earlier].name, constant->name) == 0) {
                return "has two constants of one name in an enum";
            }
        }
    }
    return NULL;
}

/* True if the name is the member's, or that of something within it. */
static bool lies_in_member(const char *name, const char *member)
{
    const size_t length = strlen(member);
    return strncmp(name, member, length) == 0 && strchr(".[", name[length]);
}

static bool clashes_with_nested(const cvy_detail *detail, const char *name, uint64_t begin, uint64_t size)
{
    return lies_in_member(name, detail->member) || lies_in_member(detail->member, name) ||
           (begin < detail->offset + (uint64_t)detail->count * detail->nested->size &&
            detail->offset < begin + size);
}

static const char *placement_fault(const cvy_type *type, const cvy_detail *detail)
{
    if (!detail->count ||
        detail->offset + (uint64_t)detail->count * detail->nested->size > cvy_described_size(type)) {
        return "has a nested member that is smaller than its struct, or reaches past its end";
    }
    bool clashes = false;
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        clashes |= clashes_with_nested(detail, field->name, field->offset, cvy_field_size(field));
    }
    for (const cvy_detail *other = cvy_details_of(type).items; other < detail; other++) {
        clashes |= other->nested && clashes_with_nested(detail, other->member, other->offset,
                                                        (uint64_t)other->count * other->nested->size);
    }
    return clashes ? "has a nested member that overlaps another member, or is among its `fields` too" : NULL;
}

static bool has_nested_member(const cvy_type *type, const char *member)
{
    const cvy_details details = cvy_details_of(type);
    for (size_t i = 0; i < details.count; i++) {
        if (details.items[i].nested && details.items[i].member &&
            strcmp(details.items[i].member, member) == 0) {
            return true;
        }
    }
    return false;
}

static const char *struct_fault(const cvy_type *type, size_t depth, uint64_t *fields, cvy_result *code);

static const char *nested_fault(const cvy_type *type, const cvy_detail *detail, size_t depth,
                                uint64_t *fields, cvy_result *code)
{
    const cvy_type *nested = detail->nested;
    if (depth == CVY_MAX_STRUCT_DEPTH) {
        *code = CVY_ERROR_LIMIT;
        return "nests structs deeper than CVY_MAX_STRUCT_DEPTH";
    }
    if (cvy_fields_fault(nested, code) || nested->item_size || cvy_type_has_hooks(nested)) {
        return "nests a struct that is a buffer, has hooks or has a faulty list of fields";
    }
    uint64_t inner = 0;
    const char *fault = struct_fault(nested, depth + 1, &inner, code);
    *fields += inner * detail->count;
    return fault ? fault : inner ? placement_fault(type, detail) : "nests a struct that has no `fields`";
}

static const char *member_fault(const cvy_type *type, const cvy_detail *detail, cvy_result *code)
{
    const cvy_field *field = cvy_field_named(type, detail->member);
    if (detail->constants) {
        return cvy_constants_of(type, detail->member) == detail->constants
                   ? constants_fault(field, detail->constants, code)
                   : "has two enums for one field";
    }
    if (cvy_name_fault(detail->former_name, &(cvy_result){CVY_OK})) {
        return "has a former name that is empty or longer than CVY_MAX_NAME bytes";
    }
    return field || has_nested_member(type, detail->member)
               ? NULL
               : "has a former name for a member that is neither among its `fields` nor nested";
}

/* Counts the flat fields as it goes, so that it never does more work than the limit on those allows. */
static const char *struct_fault(const cvy_type *type, size_t depth, uint64_t *fields, cvy_result *code)
{
    const cvy_details details = cvy_details_of(type);
    *fields = cvy_field_count(type);
    if (details.count > CVY_MAX_DETAILS) {
        *code = CVY_ERROR_LIMIT;
        return "has more than CVY_MAX_DETAILS details";
    }
    const char *fault = details.count && !details.items ? "has a null list of details" : NULL;
    for (size_t i = 0; i < details.count && !fault; i++) {
        const cvy_detail *detail = &details.items[i];
        if (cvy_name_fault(detail->member, &(cvy_result){CVY_OK}) || detail->reserved ||
            !detail->nested + !detail->constants + !detail->former_name != 2) {
            return "has a detail that names no member, or is not one nested struct, enum or former name";
        }
        fault = detail->nested ? nested_fault(type, detail, depth, fields, code)
                               : member_fault(type, detail, code);
        if (!fault && *fields > CVY_MAX_FIELDS) {
            *code = CVY_ERROR_LIMIT;
            return "has more than CVY_MAX_FIELDS fields, with those of its nested structs";
        }
    }
    return fault;
}

typedef struct flat_check {
    const cvy_type *type;
    size_t details;
    const char *fault;
} flat_check;

static bool count_former_name(void *context, const char *name)
{
    (void)name;
    return ++((flat_check *)context)->details <= CVY_MAX_DETAILS;
}

/* The defaults that count are those of the outermost struct that has any. */
static bool has_entity_by_default(const cvy_flat_field *flat)
{
    const cvy_member_step *step = flat->path, *outermost = NULL;
    size_t offset = 0;
    for (; step; step = step->inner) {
        outermost = outermost || !CVY_LATER_MEMBER(step->owner, defaults) ? outermost : step;
        const cvy_details details = cvy_details_of(step->owner);
        for (size_t i = 0; outermost && step->inner && i < details.count; i++) {
            const cvy_detail *detail = &details.items[i];
            if (detail->nested && detail->member == step->member) {
                offset += detail->offset + (size_t)(step->element - !!step->element) * detail->nested->size;
            }
        }
        if (outermost && !step->inner) {
            const char *item = (const char *)outermost->owner->defaults + offset;
            const cvy_field *field = cvy_field_named(step->owner, step->member);
            for (size_t k = 0; k < field->count && cvy_field_exists(field, item); k++) {
                if (cvy_field_read(field, item, k)) {
                    return true;
                }
            }
        }
    }
    return false;
}

static bool check_flat_field(void *context, const cvy_flat_field *flat)
{
    flat_check *self = context;
    self->details += flat->constants != NULL;
    self->fault = cvy_field_base(&flat->field) == CVY_ENTITY && has_entity_by_default(flat)
                      ? "has a default that names an entity"
                      : cvy_rule_fault(self->type, &flat->field);
    return !self->fault && self->details <= CVY_MAX_DETAILS &&
           cvy_each_former_name(flat, count_former_name, self);
}

const char *cvy_details_fault(const cvy_type *type, cvy_result *code)
{
    const cvy_names *former_names = CVY_LATER_MEMBER(type, former_names);
    for (size_t i = 0; former_names && i < former_names->count; i++) {
        if (i == CVY_MAX_DETAILS || !former_names->items ||
            cvy_name_fault(former_names->items[i], &(cvy_result){CVY_OK})) {
            return "has too many former names, or one that is empty or longer than CVY_MAX_NAME bytes";
        }
    }
    if (!CVY_LATER_MEMBER(type, details) && !CVY_LATER_MEMBER(type, defaults)) {
        return NULL;
    }
    const char *fault = struct_fault(type, 0, &(uint64_t){0}, code);
    if (fault) {
        return fault;
    }
    if ((!type->size || type->copy || type->destroy) && cvy_type_has_defaults(type)) {
        return "has defaults, which a tag or a type with a copy or destroy hook cannot have";
    }
    flat_check check = {.type = type};
    if (cvy_each_flat_field(type, check_flat_field, &check) || check.fault) {
        return check.fault;
    }
    *code = CVY_ERROR_LIMIT;
    return "has, with its nested structs, more than CVY_MAX_DETAILS details or a name longer than "
           "CVY_MAX_NAME bytes";
}
