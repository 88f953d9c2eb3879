/* Converts the elements of one field into those of another kind, with the same result on every platform. */
#ifndef COVEY_TYPES_CONVERSION_H
#define COVEY_TYPES_CONVERSION_H

#include "types/fields.h"

static inline bool cvy_field_is_integer(const cvy_field *field)
{
    return cvy_field_base(field) <= CVY_U64 || cvy_field_is_bits(field);
}

/* True if an integer field has a value that cvy_field_read gives as these bits. */
bool cvy_field_holds(const cvy_field *field, uint64_t bits);

/* Numbers and bools convert into each other. An entity and a text convert only to and from integers of their
 * elements' size, bit for bit. */
bool cvy_field_converts(const cvy_field *from, const cvy_field *to);

/* Writes the value nearest to that of one element. False if that is another value, unless a double was only
 * rounded to a float. */
bool cvy_element_convert(const cvy_field *from, const char *old_item, const cvy_field *to, char *item,
                         size_t element);

/* Cuts a text between characters where it does not fit with its zero byte, and then returns false. */
bool cvy_text_convert(const char *from, size_t from_size, char *to, size_t to_size);

#endif
