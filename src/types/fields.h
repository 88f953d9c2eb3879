/* Reads the fields that a descriptor lists. Any thread may.
 *
 * cvy_field is frozen, so its `kind` holds all that is known about a field. From the lowest bit up:
 *   8 bits   the bytes that one element touches
 *   4 bits   the family: signed, unsigned, float and so on
 *   3 bits   a bitfield's first bit within its first byte
 *   5 bits   a bitfield's width, less one
 *   12 bits  for a union's member, one more than the value of its selector; otherwise zero */
#ifndef COVEY_TYPES_FIELDS_H
#define COVEY_TYPES_FIELDS_H

#include <covey/type.h>

/* The cvy_field_kind, apart from a bitfield's size. */
static inline uint32_t cvy_field_base(const cvy_field *field)
{
    const uint32_t family = field->kind & 0xf00U;
    return family >= CVY_UNSIGNED_BITS ? family : field->kind & 0xfffU;
}

static inline bool cvy_field_is_bits(const cvy_field *field)
{
    return cvy_field_base(field) >= CVY_UNSIGNED_BITS;
}

static inline bool cvy_field_is_signed(const cvy_field *field)
{
    return cvy_field_base(field) <= CVY_I64 || cvy_field_base(field) == CVY_SIGNED_BITS;
}

static inline uint32_t cvy_field_case(const cvy_field *field)
{
    return field->kind >> 20;
}

static inline size_t cvy_element_size(const cvy_field *field)
{
    return field->kind & 0xffU;
}

static inline size_t cvy_field_size(const cvy_field *field)
{
    return field->count * cvy_element_size(field);
}

bool cvy_field_kind_exists(const cvy_field *field);

/* The bits in one element. */
unsigned cvy_field_width(const cvy_field *field);

/* True if two fields hold the same values, wherever they lie. */
bool cvy_fields_are_alike(const cvy_field *a, const cvy_field *b);

/* The selector of a field in a sound list, or null if the field is no union's member. */
static inline const cvy_field *cvy_field_selector(const cvy_field *field)
{
    const cvy_field *selector = field;
    while (cvy_field_case(selector)) {
        selector--;
    }
    return selector == field ? NULL : selector;
}

/* The bits of one element of a field in a value or item, extended by their sign if they have one. */
uint64_t cvy_field_read(const cvy_field *field, const char *item, size_t element);

/* Writes the low bits of a number to one element, and leaves the bits around a bitfield alone. */
void cvy_field_store(const cvy_field *field, char *item, size_t element, uint64_t bits);

/* False if the field is a member of a union that holds another now. `selector` may be null. */
static inline bool cvy_field_is_selected(const cvy_field *field, const cvy_field *selector, const char *item)
{
    return !selector || cvy_field_read(selector, item, 0) == cvy_field_case(field) - 1;
}

/* The same, for a field in a sound list. */
static inline bool cvy_field_exists(const cvy_field *field, const char *item)
{
    return cvy_field_is_selected(field, cvy_field_selector(field), item);
}

/* Null if the type declares no such field, or the name is null. */
const cvy_field *cvy_field_named(const cvy_type *type, const char *name);

/* Null, or what is wrong with a descriptor's fields, as words to follow "type NAME". May change `code`. */
const char *cvy_fields_fault(const cvy_type *type, cvy_result *code);

/* The same for one field's rule, which the type's kind may forbid. */
const char *cvy_rule_fault(const cvy_type *type, const cvy_field *field);

#endif
