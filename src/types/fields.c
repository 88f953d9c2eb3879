/* Checks lists of fields, and reads numbers through them. */
#include "types/fields.h"

#include "context/failure.h"
#include "types/descriptor.h"

static unsigned bit_shift_of(const cvy_field *field)
{
    return field->kind >> 12 & 7U;
}

unsigned cvy_field_width(const cvy_field *field)
{
    return cvy_field_is_bits(field) ? (field->kind >> 15 & 31U) + 1 : 8 * (unsigned)cvy_element_size(field);
}

bool cvy_fields_are_alike(const cvy_field *a, const cvy_field *b)
{
    return cvy_field_base(a) == cvy_field_base(b) && cvy_field_width(a) == cvy_field_width(b) &&
           cvy_field_case(a) == cvy_field_case(b) && a->count == b->count;
}

/* The lowest `width` bits, from 1 to 64. */
static uint64_t low_bits_mask(unsigned width)
{
    return UINT64_MAX >> ((64 - width) & 63);
}

uint64_t cvy_field_read(const cvy_field *field, const char *item, size_t element)
{
    uint64_t bits = 0;
    memcpy(&bits, item + field->offset + element * cvy_element_size(field), cvy_element_size(field));
    const uint64_t mask = low_bits_mask(cvy_field_width(field));
    const uint64_t sign = cvy_field_is_signed(field) ? mask - mask / 2 : 0;
    return ((bits >> bit_shift_of(field) & mask) ^ sign) - sign;
}

void cvy_field_store(const cvy_field *field, char *item, size_t element, uint64_t bits)
{
    item += element * cvy_element_size(field);
    const uint64_t mask = low_bits_mask(cvy_field_width(field)) << bit_shift_of(field);
    uint64_t word = 0;
    memcpy(&word, item + field->offset, cvy_element_size(field));
    word = (word & ~mask) | (bits << bit_shift_of(field) & mask);
    memcpy(item + field->offset, &word, cvy_element_size(field));
}

const cvy_field *cvy_field_named(const cvy_type *type, const char *name)
{
    for (size_t i = 0; name && i < cvy_field_count(type); i++) {
        if (strcmp(type->fields->items[i].name, name) == 0) {
            return &type->fields->items[i];
        }
    }
    return NULL;
}

bool cvy_field_kind_exists(const cvy_field *field)
{
    if (cvy_field_is_bits(field)) {
        return cvy_field_base(field) <= CVY_SIGNED_BITS && field->count == 1 &&
               cvy_element_size(field) == (bit_shift_of(field) + cvy_field_width(field) + 7) / 8;
    }
    static const uint32_t kinds[] = {CVY_I8,  CVY_I16, CVY_I32, CVY_I64,  CVY_U8,   CVY_U16,   CVY_U32,
                                     CVY_U64, CVY_F32, CVY_F64, CVY_BOOL, CVY_CHAR, CVY_ENTITY};
    for (size_t i = 0; i < CVY_LENGTH(kinds); i++) {
        if (kinds[i] == (field->kind & 0xfffffU)) {
            return true;
        }
    }
    return false;
}

static bool can_select(const cvy_field *field)
{
    const uint32_t base = cvy_field_base(field);
    return field->count == 1 && (base <= CVY_U64 || base == CVY_BOOL || cvy_field_is_bits(field));
}

static uint64_t first_bit_of(const cvy_field *field)
{
    return UINT64_C(8) * field->offset + bit_shift_of(field);
}

static uint64_t end_bit_of(const cvy_field *field)
{
    return first_bit_of(field) + (uint64_t)field->count * cvy_field_width(field);
}

const char *cvy_rule_fault(const cvy_type *type, const cvy_field *field)
{
    if (field->reserved == CVY_THEN_DESTROY && cvy_type_is_local(type)) {
        return "is local, so its relations cannot destroy their holders";
    }
    if (field->reserved > CVY_THEN_CLEAR && (type->kind & CVY_TRANSIENT) && !cvy_type_is_local(type)) {
        return "is transient, so a load clears its relations, which therefore take only CVY_THEN_CLEAR";
    }
    return NULL;
}

const char *cvy_fields_fault(const cvy_type *type, cvy_result *code)
{
    if (cvy_field_count(type) > CVY_MAX_FIELDS) {
        *code = CVY_ERROR_LIMIT;
        return "has more than CVY_MAX_FIELDS fields";
    }
    if (cvy_field_count(type) && !type->fields->items) {
        return "has a null list of fields";
    }
    const cvy_field *selector = NULL;
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        cvy_result name_code = CVY_OK;
        if (cvy_name_fault(field->name, &name_code)) {
            *code = name_code;
            return "has a field whose name is empty or longer than CVY_MAX_NAME bytes";
        }
        if (!cvy_field_kind_exists(field) || !field->count ||
            field->reserved > (cvy_field_base(field) == CVY_ENTITY ? CVY_THEN_DESTROY : 0)) {
            return "has a field of no known kind or rule, or smaller than its kind";
        }
        if (cvy_rule_fault(type, field)) {
            return cvy_rule_fault(type, field);
        }
        if (end_bit_of(field) > UINT64_C(8) * cvy_described_size(type)) {
            return "has a field that reaches past its end";
        }
        selector = cvy_field_case(field) ? selector : field;
        if (selector != field && !(selector && can_select(selector))) {
            return "has a field with CVY_WHEN that does not follow a selector: one integer, bool or bitfield";
        }
        for (const cvy_field *other = type->fields->items; other < field; other++) {
            const bool excludes = other > selector && cvy_field_case(other) != cvy_field_case(field);
            if (strcmp(other->name, field->name) == 0 ||
                (!excludes && first_bit_of(other) < end_bit_of(field) &&
                 first_bit_of(field) < end_bit_of(other))) {
                return "has two fields that overlap or share a name";
            }
        }
    }
    return NULL;
}
