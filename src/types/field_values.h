/* Reads a field in the form in which indexes and value filters compare it: each element of each item is one
 * 64-bit value, and a whole text is its hash. Any thread may. */
#ifndef COVEY_TYPES_FIELD_VALUES_H
#define COVEY_TYPES_FIELD_VALUES_H

#include "types/values.h"

/* A pass over the values of one field in one component. */
typedef struct cvy_field_pass {
    const cvy_field *field;
    const char *item;
    size_t items_left, item_size;
    size_t element;
    size_t text_size; /* of a field that is text */
} cvy_field_pass;

CVY_INLINE cvy_field_pass cvy_field_pass_begin(const cvy_type *type, const cvy_field *field,
                                               const void *value)
{
    if (!type->item_size) {
        return (cvy_field_pass){field, value, 1, 0, 0, field->count};
    }
    const size_t count = ((const cvy_buffer *)value)->count;
    const bool is_one_text = type->item_size == 1 && cvy_field_base(field) == CVY_CHAR;
    return (cvy_field_pass){
        field, cvy_buffer_items(type, value),     is_one_text ? 1 : count, type->item_size,
        0,     is_one_text ? count : field->count};
}

/* False if no value is left. */
CVY_INLINE bool cvy_field_pass_next(cvy_field_pass *pass, uint64_t *value)
{
    const cvy_field *field = pass->field;
    for (; pass->items_left; pass->items_left--, pass->item += pass->item_size, pass->element = 0) {
        if (pass->element == field->count ||
            (cvy_field_case(field) && !cvy_field_exists(field, pass->item))) {
            continue;
        }
        if (cvy_field_base(field) == CVY_CHAR) {
            *value = cvy_text_hash(pass->item + field->offset, pass->text_size);
            pass->element = field->count;
        } else if (cvy_element_size(field) == sizeof *value) {
            memcpy(value, pass->item + field->offset + pass->element++ * sizeof *value, sizeof *value);
        } else {
            *value = cvy_field_read(field, pass->item, pass->element++);
        }
        return true;
    }
    return false;
}

/* Null, or why the type has no such field with values to compare, as words to follow "which". */
static inline const char *cvy_field_value_fault(const cvy_field *field)
{
    return !field ? "is not among the type's declared `fields`"
           : cvy_field_base(field) == CVY_F32 || cvy_field_base(field) == CVY_F64
               ? "is a floating-point number, and not an entity, an integer, a bool or text"
               : NULL;
}

#endif
